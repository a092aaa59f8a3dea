"""Adding and reading the documents and labels that corrections refer to."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import Query
from pydantic import AwareDatetime, BeforeValidator, Field, StrictBool

from laff_core.api import limits
from laff_core.api.projects import OneProject, PathName, project_router
from laff_core.api.schemas import (
    BODY_FAILURES,
    Fields,
    Known,
    Language,
    Name,
    Page,
    Paging,
    RequestModel,
    ResponseModel,
    Rows,
    Text,
    known,
)
from laff_core.corpus.examples import Verdict
from laff_core.corpus.records import Document, Split
from laff_core.corpus.records import Field as FieldName
from laff_core.services.documents import DocumentFilter

router = project_router("Documents")

Review = Literal["new", "started", "confirmed"]
# By itself, pydantic would take the year 2025 for a number of seconds.
Moment = Annotated[AwareDatetime, BeforeValidator(datetime.fromisoformat)]


class NewDocument(RequestModel):
    id: Name
    title: Text = ""
    text: Text = ""
    labels: list[Name] | None = Field(None, description="Without a list, it goes to the inbox.")
    labels_complete: StrictBool = True
    split: Split | None = None
    language: Language = None
    fields: Fields = Field({})


class NewDocuments(RequestModel):
    documents: list[NewDocument] = Field(min_length=1, max_length=limits.WRITTEN_AT_ONCE)
    assignee: Name | None = Field(None, description="Whose inbox new documents go to.")


class Imported(ResponseModel):
    added: int
    updated: int
    unchanged: int
    splits: dict[str, int]
    notes: list[str]


class DocumentChoices(Paging):
    search: str = Field("", max_length=limits.NAME_CHARACTERS)
    split: Split | None = None
    review: Review | None = None
    label: Name | None = None
    assignee: Name | None = None
    confirmed_since: Moment | None = None
    stage: Literal["waiting", "released", "audit"] | None = None
    order: Literal["oldest", "best", "worst"] = Field("oldest", description="By expected quality.")


class Listed(ResponseModel):
    id: str
    title: str
    split: Split
    review: str
    assignee: str | None
    labels: list[str]
    machine_labels: list[str] = Field(description="Released without review. Not among `labels`.")
    confirmed_at: datetime | None


class Row(Listed):
    quality: float | None = Field(description="The F1 that the model expects, once it is tagged.")


class StoredSegment(ResponseModel):
    field: FieldName
    start: int
    end: int
    corrected: Known | None


class StoredDocument(Listed, Known):
    text: str
    language: str
    fields: Fields
    trashed: bool
    trains: bool = Field(description="Whether corrections on it reach a model.")
    segments: list[StoredSegment]


class LabelChoices(RequestModel):
    search: Name = Field(description="The start of a name, a synonym or an id.")
    limit: int = Field(10, ge=1, le=limits.PAGE_ROWS)


class FoundLabel(ResponseModel):
    id: str
    name: str
    synonym: str | None = Field(description="The one that matched, when the name did not.")
    definition: str = Field(description="Empty if the label has none.")


@router.post("/documents", responses=BODY_FAILURES)
def add_documents(project: OneProject, given: NewDocuments) -> Imported:
    """Import documents: all of them or none. One whose id is there already is updated.

    A curator may add to the inbox. Labelled documents need an admin.
    """
    documents = [
        Document(
            x.id,
            x.title,
            x.text,
            None if x.labels is None else tuple(x.labels),
            x.labels_complete,
            x.split,
            language=x.language,
            fields=x.fields,
        )
        for x in given.documents
    ]
    return Imported.model_validate(project.imports.add(documents, assignee=given.assignee))


@router.get("/documents")
def list_documents(project: OneProject, given: Annotated[DocumentChoices, Query()]) -> Page[Row]:
    """By default best match first when searching, and otherwise in the order of import."""
    wanted = DocumentFilter(
        splits=(given.split,) if given.split else (),
        **given.model_dump(exclude={"split", "offset", "limit"}),
    )
    return Page[Row].model_validate(project.documents.find(wanted, given.offset, given.limit))


@router.get("/documents/{document_id}")
def show_document(project: OneProject, document_id: PathName) -> StoredDocument:
    """A document with its segments, as its corrections have left it. It needs no model."""
    state = project.documents.get(document_id)
    example = state.example
    segments = [
        StoredSegment(**span._asdict(), corrected=_known(example.corrections.get(position)))
        for position, span in enumerate(example.spans)
    ]
    return StoredDocument(
        id=example.id,
        title=example.title,
        text=example.text,
        language=example.language or project.settings().language,
        fields=dict(example.fields),
        labels=state.label_ids,
        machine_labels=[*state.machine_labels],
        rejected=sorted(example.labels.rejected),
        labels_complete=example.labels.complete,
        split=state.split,
        review=state.review,
        assignee=state.assignee,
        confirmed_at=state.confirmed_at,
        trashed=state.trashed,
        trains=state.trains,
        segments=segments,
    )


@router.get("/labels")
def find_labels(project: OneProject, given: Annotated[LabelChoices, Query()]) -> Rows[FoundLabel]:
    """The best labels for what a person has typed so far, despite typos."""
    found = project.label_search.find(given.search, given.limit)
    return Rows[FoundLabel].model_validate({"rows": found})


def _known(verdict: Verdict | None) -> Known | None:
    return None if verdict is None else Known(**known(verdict))
