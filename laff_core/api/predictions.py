"""Predictions with their segments and evidence.

The answers describe what `prediction_row` writes, with a default where it leaves a key out.
"""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from fastapi import Query
from pydantic import ConfigDict, Field, SerializerFunctionWrapHandler, model_serializer

from laff_core.api import limits
from laff_core.api.projects import OneProject, PathName, project_router, require_model
from laff_core.api.schemas import (
    BODY_FAILURES,
    Count,
    Fields,
    Language,
    Name,
    RequestModel,
    ResponseModel,
    Text,
)
from laff_core.corpus.records import Document
from laff_core.corpus.records import Field as FieldName
from laff_core.engine import results
from laff_core.errors import ForbiddenError, InputError
from laff_core.project import Project
from laff_core.services.exports.prediction_rows import prediction_row

router = project_router("Evidence")


class PredictChoices(RequestModel):
    model: Count | Literal["latest"] | None = Field(None, description="By default the active one.")
    strategy: Name | None = Field(None, description="By default the project's.")
    rare: float | None = Field(None, ge=0, le=1, description="How far rare labels move up.")
    top: int | None = Field(
        None,
        ge=1,
        le=limits.SUGGESTED_LABELS,
        description="Exactly this many labels, in place of ten and any others that are selected.",
    )


class Unseen(PredictChoices):
    id: str = Field("", description="It is only given back.")
    title: Text = ""
    text: Text = Field("", examples=["The harbour office counted the herring boats."])
    language: Language = None
    fields: Fields = Field({})


class Word(ResponseModel):
    """A word that drove a label. Offsets are into the field of segment number `segment`."""

    text: str
    segment: int
    start: int
    end: int
    weight: float


class Match(ResponseModel):
    """A place where the text uses the label's name or a synonym."""

    name: str
    segment: int
    start: int
    end: int


class Neighbour(ResponseModel):
    """A similar training document that has the label."""

    id: str
    similarity: float


class Sparse(ResponseModel):
    """An answer that leaves out the keys that it was not given."""

    model_config = ConfigDict(json_schema_serialization_defaults_required=False)

    # A return type would replace the fields in the OpenAPI description.
    @model_serializer(mode="wrap")
    def _given(self, dump: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        return {name: x for name, x in dump(self).items() if name in self.model_fields_set}


class Reason(Sparse):
    """Evidence in a sentence of its own, with the place in the text that it is about, if any."""

    text: str
    segment: int | None = None
    start: int | None = None
    end: int | None = None


class Evidence(Sparse):
    """Each list has its strongest item first. Segments count from 0."""

    segments: list[int]
    words: list[Word]
    matches: list[Match]
    neighbours: list[Neighbour]
    reasons: list[Reason] = Field([], description="Left out when there are none.")


class Scored(ResponseModel):
    id: str
    score: float
    selected: bool = Field(description="Whether it is over the model's tuned threshold.")


class Suggestion(Scored):
    name: str
    evidence: Evidence | None = None


class Segment(ResponseModel):
    """Offsets are code points into its field, as that was given."""

    field: FieldName
    start: int
    end: int
    noise: bool
    predicted: list[Scored]
    attention: dict[str, float] = Field(description="This segment's share of each label.")


class Prediction(ResponseModel):
    id: str
    title: str
    text: str
    model: int
    labels: list[Suggestion]
    segments: list[Segment] = Field([])


class AssignedSegment(Segment):
    assigned: list[str] | None = Field(None, description="Empty for NOISE, and null when unknown.")


class StoredPrediction(ResponseModel):
    id: str
    title: str
    text: str
    model: int
    labels: list[Suggestion]
    missed: list[Suggestion] = Field([], description="Its known labels that were not suggested.")
    segments: list[AssignedSegment] = Field([])


@router.post("/predict", responses=BODY_FAILURES)
def predict(project: OneProject, unseen: Unseen) -> Prediction:
    """Labels for a text, with the segments and words behind each. Nothing is stored."""
    if not unseen.title.strip() and not unseen.text.strip():
        raise InputError("There is no text to suggest labels for.")
    number, choices = _choices(project, unseen)
    document = Document(
        unseen.id, unseen.title, unseen.text, language=unseen.language, fields=unseen.fields
    )
    [found] = predict_unseen(project, [document], **choices)
    return Prediction(model=number, **prediction_row(found))


@router.get("/documents/{document_id}/prediction")
def predict_document(
    project: OneProject, document_id: PathName, given: Annotated[PredictChoices, Query()]
) -> StoredPrediction:
    """The same for a stored document, with the labels that are assigned to each segment.

    One that awaits its audit or its double indexing is refused.
    """
    if project.documents.is_blind(document_id):
        raise ForbiddenError(
            f"The document {document_id!r} is being indexed without suggestions, for an audit or "
            "by two people. It has predictions again once that is done."
        )
    example, (number, choices) = (
        project.documents.get(document_id).example,
        _choices(project, given),
    )
    found = project.predictions.document(example, **choices)
    return StoredPrediction(model=number, **prediction_row(found))


def predict_unseen(
    project: Project, documents: Sequence[Document], **choices: Any
) -> list[results.Prediction]:
    """No request waits while the segmenter learns from the project's text: a job does that."""
    require_model(project)
    unready = project.segmenting.must_learn(*(document.text for document in documents))
    if unready and not project.jobs.unfinished("segmenter"):
        project.jobs.submit("segmenter")
    return list(project.predictions.documents(documents, **choices))


def _choices(project: Project, given: PredictChoices) -> tuple[int, dict[str, Any]]:
    """The number of the model that will answer, and the arguments for it."""
    require_model(project)
    choices = given.model_dump(include={"model", "strategy", "rare", "top"})
    return project.models.get(given.model).number, choices
