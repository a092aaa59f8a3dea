"""Queueing, watching and cancelling jobs, and the models that they make."""

from datetime import datetime
from typing import Annotated, Any, Literal
from urllib.parse import quote

from fastapi import Body, Path, Query, Response
from pydantic import Field, StrictBool

from laff_core.api import limits
from laff_core.api.access import PREFIX
from laff_core.api.projects import OneProject, project_router, require_model
from laff_core.api.schemas import BODY_FAILURES, Name, RequestModel, ResponseModel, Rows
from laff_core.corpus.records import Split
from laff_core.project import Project

router = project_router("Jobs")

JobId = Annotated[int, Path(ge=1, le=limits.LARGEST_NUMBER)]


class Training(RequestModel):
    kind: Literal["train"]
    update: StrictBool = Field(False, description="Continue from the active model.")
    settings: dict[Name, Name | bool | int | float] = Field(
        {}, description="`recipe`, and the keys of `laff train --set`. They need an admin."
    )


class Tagging(RequestModel):
    """A job that stores the active model's suggestions, for lists in the app."""

    kind: Literal["tag"]
    splits: list[Split] = Field(["inbox"], max_length=4, description="Empty for all of them.")


class JobChoices(RequestModel):
    kind: Name | None = None
    limit: int = Field(20, ge=1, le=limits.PAGE_ROWS)


class Job(ResponseModel):
    id: int
    kind: str
    state: Literal["queued", "running", "done", "failed", "cancelled"]
    cancelling: bool
    stage: str
    fraction: float
    seconds_left: float | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    device: str | None
    interruption: str | None = Field(description="Why it was last put back in the queue.")
    error: str | None
    result: dict[str, Any] | None = Field(description="For a training, `model` and `activated`.")


class Model(ResponseModel):
    id: int
    recipe: str
    base: int | None = Field(description="The model that it is an update of.")
    active: bool
    pinned: bool
    created_at: datetime
    documents: int
    scores: dict[str, float] = Field(description="In percent, on `checked` documents of dev.")
    checked: int
    notes: list[str]


@router.post("/jobs", status_code=202, responses=BODY_FAILURES)
def queue_job(
    project: OneProject,
    given: Annotated[Training | Tagging, Body(discriminator="kind")],
    response: Response,
) -> Job:
    """Queue a job, or give the same one if it is waiting already. `Location` names it.

    It needs a curator.
    """
    if isinstance(given, Tagging):
        require_model(project)
        job = project.jobs.tag(given.splits)
    else:
        if given.update:
            require_model(project)
        job = project.jobs.train(given.settings, given.update)
    response.headers["Location"] = address_of_job(project, job.id)
    return Job.model_validate(job)


@router.get("/jobs")
def list_jobs(project: OneProject, given: Annotated[JobChoices, Query()]) -> Rows[Job]:
    """The project's jobs, newest first."""
    return Rows[Job].model_validate({"rows": project.jobs.recent(given.kind, given.limit)})


@router.get("/jobs/{job_id}")
def show_job(project: OneProject, job_id: JobId) -> Job:
    """How far a job has got."""
    return Job.model_validate(project.jobs.get(job_id))


@router.post("/jobs/{job_id}/cancel")
def cancel_job(project: OneProject, job_id: JobId) -> Job:
    """Cancel a job.

    A waiting job ends at once, and a running one within seconds. A finished one is left.
    It needs a curator, or an admin if only an admin could have queued it.
    """
    project.jobs.cancel(job_id)
    return show_job(project, job_id)


@router.get("/models")
def list_models(project: OneProject) -> Rows[Model]:
    """The project's models, newest first."""
    return Rows[Model].model_validate({"rows": project.models.all()})


def address_of_job(project: Project, id: int) -> str:
    return f"{PREFIX}/projects/{quote(project.name, safe='')}/jobs/{id}"
