"""Writing to the log of corrections, and reading it."""

from datetime import datetime
from typing import Annotated, Self

from fastapi import Query
from pydantic import Field, model_validator

from laff_core.api import limits
from laff_core.api.access import Caller
from laff_core.api.projects import OneProject, project_router
from laff_core.api.schemas import (
    BODY_FAILURES,
    Known,
    Name,
    Page,
    Paging,
    RequestModel,
    ResponseModel,
    StrictCount,
    known,
)
from laff_core.corpus.examples import Verdict
from laff_core.corpus.records import Field as FieldName
from laff_core.corpus.records import Span
from laff_core.services.curation.corrections.service import Action, Conflict, Correction, Edit

router = project_router("Corrections")


class NewEdit(RequestModel):
    """An edit to store.

    Without `start` and `end`, it is about the document's own labels.
    """

    action: Action
    document: Name
    labels: list[Name] | None = Field(
        None, description="For `confirm`, the whole list. Null keeps those already accepted."
    )
    field: FieldName = "text"
    start: StrictCount | None = None
    end: StrictCount | None = None
    at: StrictCount | None = Field(None, description="Where `split` cuts the segment.")
    key: Name | None = Field(None, description="An edit with a key that came before is ignored.")
    seen: StrictCount | None = Field(
        None,
        description="The `id` of the document's newest entry that the person has seen, or 0. "
        "Without it, their own last edit in this place counts as that.",
    )
    suggested: list[Name] | None = Field(
        None, description="For a document's `confirm`: the labels that were ticked for the person."
    )
    seconds: float | None = Field(
        None, ge=0, description="For a document's `confirm`: the person's active time on it."
    )

    @model_validator(mode="after")
    def _has_both_ends_or_neither(self) -> Self:
        if (self.start is None) != (self.end is None) or (
            self.start is None and self.field != "text"
        ):
            raise ValueError("A segment needs both start and end")
        return self

    def edit(self) -> Edit:
        span = None
        if self.start is not None and self.end is not None:
            span = Span(self.field, self.start, self.end)
        return Edit(
            self.action,
            self.document,
            span,
            self.labels,
            self.at,
            self.key,
            suggested=self.suggested,
            seconds=self.seconds,
        )


class NewEdits(RequestModel):
    edits: list[NewEdit] = Field(max_length=limits.WRITTEN_AT_ONCE)
    model: StrictCount | None = Field(
        None, description="The model whose suggestions the person saw."
    )


class Entry(ResponseModel):
    """One entry of the log. An undo or redo repeats the segment and labels of its `target`."""

    id: int
    key: str
    group: str
    document: str
    action: Action
    labels: list[str]
    field: FieldName | None
    start: int | None
    end: int | None
    quote: str | None
    at: int | None
    target: str | None
    user: str
    model: int | None
    time: datetime
    undone: bool


class Standing(Known):
    """What is known of one segment, or without `start` and `end` of the document's own labels."""

    field: FieldName | None
    start: int | None
    end: int | None


class EarlierEdits(ResponseModel):
    """Entries in one place that the sender had not seen, or that these edits have overruled."""

    document: str
    theirs: list[Entry]
    overruled: bool
    stands: list[Standing]
    message: str = Field(description="All of this in words, to show to the person.")


class Recorded(ResponseModel):
    stored: list[Entry] = Field(description="The new entries. Repeated keys are left out.")
    conflicts: list[EarlierEdits] = Field(description="Also given again for repeated keys.")
    trashed: list[str] = Field(description="Those of the documents that are in the trash.")
    unlearned: int = Field(description="Corrections that the active model has yet to learn.")


class HistoryChoices(Paging):
    document: Name | None = None
    user: Name | None = None
    action: Action | None = None
    label: Name | None = None


@router.post("/corrections", responses=BODY_FAILURES)
def record_corrections(project: OneProject, user: Caller, given: NewEdits) -> Recorded:
    """Store all of the edits or none, as one step of undo. They are on disk before the answer."""
    edits = [edit.edit() for edit in given.edits]
    stored = project.corrections.record(edits, user, given.model, together=True)
    keys = {*(entry.key for entry in stored), *(edit.key for edit in edits if edit.key)}
    seen = {edit.document: edit.seen for edit in given.edits if edit.seen is not None}
    notices = project.corrections.notices(keys, seen)
    return Recorded(
        stored=list(map(_entry, stored)),
        conflicts=list(map(_conflict, notices.conflicts)),
        trashed=list(notices.trashed),
        unlearned=project.corrections.unlearned(),
    )


@router.get("/corrections")
def list_corrections(project: OneProject, given: Annotated[HistoryChoices, Query()]) -> Page[Entry]:
    """The log, newest first."""
    page = project.corrections.history(**given.model_dump())
    return Page[Entry](rows=list(map(_entry, page.rows)), total=page.total)


def _conflict(conflict: Conflict) -> EarlierEdits:
    return EarlierEdits(
        document=conflict.document,
        theirs=list(map(_entry, conflict.theirs)),
        overruled=conflict.overruled,
        stands=[_standing(span, verdict) for span, verdict in conflict.stands],
        message=conflict.message,
    )


def _standing(span: Span | None, verdict: Verdict) -> Standing:
    field, start, end = span or (None, None, None)
    return Standing(field=field, start=start, end=end, **known(verdict))


def _entry(x: Correction) -> Entry:
    field, start, end = x.span or (None, None, None)
    return Entry(
        id=x.id,
        key=x.key,
        group=x.group,
        document=x.document,
        action=x.action,
        labels=list(x.labels),
        field=field,
        start=start,
        end=end,
        quote=x.quote if x.span else None,
        at=x.at,
        target=x.target,
        user=x.user,
        model=x.model,
        time=x.created_at,
        undone=x.undone,
    )
