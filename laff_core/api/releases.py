"""Releasing documents without review, reading the audits, and taking a release back."""

from datetime import datetime
from typing import Annotated

from fastapi import Path
from pydantic import Field, StrictBool

from laff_core.api import limits
from laff_core.api.projects import OneProject, project_router, require_model
from laff_core.api.schemas import BODY_FAILURES, Name, RequestModel, ResponseModel, Rows
from laff_core.services.release.audit import Outcome

router = project_router("Releases")

Share = Annotated[float, Field(ge=0, le=1, strict=True)]


class Target(RequestModel):
    precision: Share
    recall: Share | None = None
    ids: list[Name] | None = Field(None, description="Only these of the waiting documents.")
    audit: Share | None = Field(None, description="By default 0.05, and at least 10 documents.")
    dry_run: StrictBool = False


class Estimate(ResponseModel):
    """A share from 0 to 1. Each bound holds with 90% confidence in a rule, and 95% in an audit."""

    low: float
    value: float
    high: float


class Rule(ResponseModel):
    least_quality: float
    least_score: float
    precision: Estimate
    recall: Estimate


class ReleasedDocument(ResponseModel):
    id: str
    labels: list[str]
    scores: list[float]
    quality: float
    audit: bool


class CurvePoint(ResponseModel):
    precision: float
    passing: int = Field(description="How many documents would be released.")
    likely: int = Field(description="How many meet the target by the estimate.")
    most: int = Field(description="How many meet it by the upper bound.")


class Released(ResponseModel):
    number: int | None = Field(description="Null if nothing was released.")
    summary: str
    notes: list[str]
    candidates: int
    calibration_size: int
    rule: Rule | None
    documents: list[ReleasedDocument]
    curve: list[CurvePoint]


class Audit(ResponseModel):
    documents: int
    precision: Estimate
    recall: Estimate
    outcome: Outcome


class Release(ResponseModel):
    number: int
    user: str
    created_at: datetime
    model: int
    precision: float
    recall: float | None
    documents: int
    out: int = Field(description="Those that are neither taken back nor confirmed.")
    to_audit: int
    audit: Audit | None


class Releases(Rows[Release]):
    warnings: list[str]


class TakenBack(ResponseModel):
    documents: int


@router.post("/releases", responses=BODY_FAILURES)
def release(project: OneProject, given: Target) -> Released:
    """Release the waiting documents that meet a target. Only a dry run needs no admin."""
    require_model(project)
    target = given.precision, given.recall, given.ids
    if given.dry_run:
        return Released.model_validate(project.releases.preview(*target))
    return Released.model_validate(project.releases.release(*target, given.audit))


@router.get("/releases")
def list_releases(project: OneProject) -> Releases:
    """Each release's promise beside its audit, newest first."""
    service = project.releases
    return Releases.model_validate({"rows": service.all(), "warnings": service.warnings()})


@router.post("/releases/{number}/take-back")
def take_back(
    project: OneProject, number: Annotated[int, Path(ge=1, le=limits.LARGEST_NUMBER)]
) -> TakenBack:
    """Return a release's documents to the inbox. It needs an admin."""
    return TakenBack(documents=project.releases.take_back(number))
