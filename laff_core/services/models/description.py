"""What an exported model says of itself: its record, and the labels that it needs elsewhere."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import BaseModel, Field, JsonValue

from laff_core.corpus.records import LABEL_STATUS, Label

FORMAT = 1

Name = Annotated[str, Field(min_length=1)]
Count = Annotated[int, Field(ge=0, lt=2**31)]
Figure = Annotated[float, Field(allow_inf_nan=False, ge=0, lt=1e9)]
Dial = Annotated[float, Field(ge=0, le=1)]
More = Annotated[float, Field(ge=-1, le=1)]
Strategy = Annotated[str, Field(pattern=r"^[a-z][a-z0-9-]{0,40}$")]


class Version(BaseModel):
    format: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Term(Label):
    """A label, and what has become of it in its project."""

    id: Name
    name: Name
    withdrawn: bool
    # The label in use that it was merged into.
    successor: str | None


class Record(BaseModel):
    recipe: Annotated[str, Field(pattern=r"^[a-z-]+$")]
    settings: dict[str, JsonValue]
    seconds: Figure
    documents: Count
    scores: dict[str, Figure]
    checked: Count
    notes: list[str]
    strategy: Strategy | None = None
    rare: Dial = 0.0
    more: More = 0.0


class Description(Version):
    project: str
    number: int
    language: Annotated[str, Field(pattern=r"^[a-z]{2,3}$")]
    segmenter: str
    # How the model ranked in its project. Files of release 0.1 do not say.
    strategy: Strategy | None = None
    rare: Dial | None = None
    learn_fields: Annotated[list[Name], Field(max_length=10)] = []
    more: More = 0.0
    record: Record
    labels: list[Term]
    # The ids of the documents that it has memorised.
    trained_on: list[str]
    # Those of the dev documents that it was fitted to.
    fitted_to: list[str] = []

    def encode(self) -> bytes:
        return self.model_dump_json(exclude={"labels": {"__all__": set(LABEL_STATUS)}}).encode()
