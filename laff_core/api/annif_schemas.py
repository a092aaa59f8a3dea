"""The requests and answers of Annif's API. As there, fields that are not known are ignored."""

from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from laff_core.api import limits
from laff_core.api.schemas import Count, ResponseModel, Text

Metadata = Annotated[
    dict[str, Text], Field(description="The text's `title`, `language` and fields.")
]


class Info(ResponseModel):
    title: str
    version: str


class Vocab(ResponseModel):
    vocab_id: str
    languages: list[str]
    size: int | None
    loaded: bool


class Vocabs(ResponseModel):
    vocabs: list[Vocab]


class Backend(ResponseModel):
    backend_id: str


class ProjectInfo(ResponseModel):
    project_id: str
    name: str
    language: str
    backend: Backend
    vocab: Vocab
    vocab_language: str
    is_trained: bool
    modification_time: datetime | None


class Projects(ResponseModel):
    projects: list[ProjectInfo]


class Choices(BaseModel):
    limit: Count = Field(
        10, description=f"The most labels to give. More than {limits.SUGGESTED_LABELS:,} never are."
    )
    threshold: float = Field(0.0, ge=0, le=1, description="The lowest score to give.")
    language: str = Field("", description="Of the labels' names. One of the vocabulary's.")


class SuggestForm(Choices):
    """Any other `metadata_NAME` is a field of the text."""

    model_config = ConfigDict(extra="allow")

    text: Text
    metadata_title: Text = ""
    metadata_language: Text = Field("", description="The text's. By default it is detected.")

    @property
    def metadata(self) -> dict[str, str]:
        """All that was sent as metadata_NAME."""
        prefix = "metadata_"
        return {x.removeprefix(prefix): y for x, y in self if x.startswith(prefix)}


class BatchText(BaseModel):
    text: Text
    document_id: str | None = None
    metadata: Metadata = {}


class Batch(BaseModel):
    documents: list[BatchText] = Field(max_length=limits.BATCH_DOCUMENTS)


class Result(ResponseModel):
    uri: str = Field(
        description="The label's id, after the project's `uri_prefix` if it is no URI."
    )
    label: str
    notation: str | None
    score: float


class Results(ResponseModel):
    results: list[Result]


class DocumentResults(Results):
    document_id: str | None


class Subject(BaseModel):
    uri: str = Field(max_length=limits.NAME_CHARACTERS)


class IndexedText(BaseModel):
    text: Text = ""
    metadata: Metadata = {}
    subjects: list[Subject] | None = Field(
        None, description="The whole list, even if empty. Without one, the text goes to the inbox."
    )


class LanguageQuestion(BaseModel):
    text: Text
    languages: list[Annotated[str, Field(min_length=2, max_length=3, examples=["en"])]] = Field(
        min_length=1, max_length=limits.CANDIDATE_LANGUAGES
    )


class Language(ResponseModel):
    language: str | None = Field(description="Null stands for words that none of them knows.")
    score: float


class Languages(ResponseModel):
    results: list[Language]
