"""What the routes' requests and answers have in common."""

from typing import Annotated, Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from laff_core.api import limits
from laff_core.api.problems import MEDIA_TYPE
from laff_core.corpus.examples import Verdict
from laff_core.corpus.readers.limits import LONGEST_DOCUMENT

T = TypeVar("T")

Name = Annotated[str, Field(min_length=1, max_length=limits.NAME_CHARACTERS)]
Text = Annotated[str, Field(max_length=LONGEST_DOCUMENT)]
Fields = Annotated[
    dict[Name, Text | list[Text]], Field(description="Its other columns, such as keywords.")
]
Language = Annotated[
    Name | None, Field(description="The text's, such as de. By default it is detected.")
]
Count = Annotated[int, Field(ge=0, le=limits.LARGEST_NUMBER)]
# For JSON, where true must not pass for 1.
StrictCount = Annotated[int, Field(ge=0, le=limits.LARGEST_NUMBER, strict=True)]

_MEANINGS = {
    400: "The request is wrong, and nothing was stored.",
    401: "The workspace has accounts, and the token is missing, wrong or revoked.",
    403: "The token's role does not allow it. Or it came from another web page, or to a host name "
    "that is not the server's.",
    404: "There is no such project, or it lacks something that the request names.",
    413: f"The body has more than {limits.BODY_BYTES:,} bytes or {limits.JSON_VALUES:,} values.",
    415: "The body has the wrong Content-Type.",
    503: "There is no model yet, or the workspace cannot be used just now.",
}


class RequestModel(BaseModel):
    """The base of every request's body or query.

    A misspelled field is refused, since ignoring it would give a wrong answer.
    """

    model_config = ConfigDict(extra="forbid")


class ResponseModel(BaseModel):
    """The base of every answer."""

    model_config = ConfigDict(
        from_attributes=True, json_schema_serialization_defaults_required=True
    )


class Paging(RequestModel):
    offset: Count = 0
    limit: int = Field(50, ge=0, le=limits.PAGE_ROWS)


class Rows(ResponseModel, Generic[T]):
    """A list, in an object so that keys can be added beside it."""

    rows: list[T]


class Page(Rows[T], Generic[T]):
    """Some rows, and how many there are in all."""

    total: int


class Known(ResponseModel):
    """What is known of a list of labels.

    Labels that are in neither list are wrong if `labels_complete`, and otherwise unknown.
    """

    labels: list[str]
    rejected: list[str]
    labels_complete: bool


def known(verdict: Verdict) -> dict[str, Any]:
    """The fields of `Known`."""
    accepted, rejected = sorted(verdict.accepted), sorted(verdict.rejected)
    return {"labels": accepted, "rejected": rejected, "labels_complete": verdict.complete}


def failures(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """The OpenAPI description of these problems."""
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {status: {"description": _MEANINGS[status], "content": content} for status in statuses}


BODY_FAILURES = failures(413, 415)
