"""`laff status`, and the small commands that change what it shows."""

from typing import TYPE_CHECKING, Annotated

import typer

from laff_core.cli import output
from laff_core.cli.model_rows import model_row, show_scoreboard
from laff_core.cli.options import (
    Format,
    FormatOption,
    ProjectOption,
    WorkspaceOption,
    open_or_create,
    open_project,
    pairs,
    switch,
)
from laff_core.cli.output import Row
from laff_core.services.setting_values import CHOICES, RULES

if TYPE_CHECKING:
    from laff_core.jobs.queue import Job, WorkerStatus
    from laff_core.services.models.scoreboard import Scoreboard


def status(
    score: Annotated[
        bool, switch("--score", "First score the models whose scores are out of date.")
    ] = False,
    format: FormatOption = None,
    workspace: WorkspaceOption = None,
    project: ProjectOption = "default",
) -> None:
    """Show a project's counts, models and jobs, and the workers."""
    opened, format = open_project(workspace, project), output.chosen(format)
    if score and (pending := opened.reports.scoreboard().pending):
        with output.progress() as listener:
            opened.jobs.run("report", {"models": pending}, listener)
    settings, models = opened.settings(), opened.models.all()
    documents = opened.documents.counts()
    counts = {
        "labels": len(opened.vocabulary.labels()),
        "corrections": opened.corrections.history(limit=0).total,
        "unlearned": opened.corrections.unlearned(),
    }
    jobs = [_job_row(job, opened.jobs.holdup(job)) for job in opened.jobs.recent(limit=10)]
    workers = [_worker_row(worker) for worker in opened.jobs.workers()]
    if format == Format.jsonl:
        whole = {
            "workspace": str(opened.workspace),
            "project": opened.name,
            "settings": {name: getattr(settings, name) for name in CHOICES},
            "documents": documents,
            **counts,
            "active_model": settings.active_model,
            "models": [model_row(info) for info in models],
            "scoreboard": _scoreboard_rows(opened.reports.scoreboard()),
            "jobs": jobs,
            "workers": workers,
        }
        output.show_json([whole])
        return
    row = documents | counts
    output.show(format, list(row), [row], f"{opened.name}, in {opened.workspace}")
    if format == Format.table:
        if models:
            show_scoreboard(format, models, opened.reports.scoreboard())
        else:
            output.say("No model yet. `laff train` makes one.")
        if jobs:
            noted = ({**job, "note": job["error"] or job["holdup"]} for job in jobs)
            output.show(format, ("id", "kind", "state", "fraction", "note"), noted, "Jobs")
        title = "Workers" if workers else "No worker is running. `laff serve` has one."
        busy = ({**x, "doing": list(map(_doing, x["jobs"]))} for x in workers)
        output.show(format, ("host", "pid", "device", "hardware", "state", "doing"), busy, title)


def activate(
    model: Annotated[str, typer.Argument(metavar="ID|latest", help="As `laff status` shows it.")],
    pin: Annotated[bool, typer.Option(help="Keep newer models from taking its place.")] = True,
    workspace: WorkspaceOption = None,
    project: ProjectOption = "default",
) -> None:
    """Make a model the active one."""
    models = open_project(workspace, project).models
    models.activate(model, pin)
    output.warn(f"Model {models.get().number} is active{', and pinned' if pin else ''}.")


def configure(
    choices: Annotated[
        list[str] | None,
        typer.Argument(metavar="[KEY=VALUE]...", help=f"Keys: {', '.join(CHOICES)}."),
    ] = None,
    format: FormatOption = None,
    workspace: WorkspaceOption = None,
    project: ProjectOption = "default",
) -> None:
    """Show or change a project's defaults.

    \b
    laff configure language=de rare=0.3
    laff configure "learn_fields=keywords|series"
    laff configure "exclude=D006801|D000818" max_labels=8
    """
    changes = pairs(choices or ())
    if changes:
        with open_or_create(workspace, project) as opened:
            opened.configure(**changes)
            if "learn_fields" in changes:
                for warning in opened.fields.warnings(opened.settings().learn_fields):
                    output.warn(warning)
    settings = open_project(workspace, project).settings()
    row, format = {x: getattr(settings, x) for x in CHOICES}, output.chosen(format)
    # A terminal has no room for rules that are not in use.
    shown = [x for x in CHOICES if row[x] or x not in RULES or format != Format.table]
    output.show(format, shown, [row])


def resegment(
    format: FormatOption = None,
    workspace: WorkspaceOption = None,
    project: ProjectOption = "default",
) -> None:
    """Segment the stored documents again.

    It uses the project's segmenter and language as they are now. Corrections are kept.
    """
    with output.progress() as listener:
        row = dict(
            open_project(workspace, project).jobs.run("resegment", {}, listener).result or {}
        )
    if warning := row.pop("warning", None):
        output.warn(warning)
    output.show(output.chosen(format), list(row), [row])


def _scoreboard_rows(board: "Scoreboard") -> list[Row]:
    shared = {"documents": len(board.documents), "rare": board.rare, "more": board.more}
    return [{"model": number, **shared, **row._asdict()} for number, row in board.rows.items()]


def _job_row(job: "Job", holdup: str | None) -> Row:
    names = (
        *("id", "kind", "state", "stage", "fraction", "seconds_left", "needs", "device"),
        *("attempt", "interruption", "created_at", "finished_at", "error"),
    )
    return {name: getattr(job, name) for name in names} | {"holdup": holdup}


def _worker_row(worker: "WorkerStatus") -> Row:
    jobs = [
        {"project": project, **{x: getattr(job, x) for x in ("id", "kind", "device", "fraction")}}
        for project, job in worker.jobs
    ]
    names = ("host", "pid", "device", "hardware", "state")
    return {name: getattr(worker, name) for name in names} | {"jobs": jobs}


def _doing(job: Row) -> str:
    return f"job {job['id']} ({job['kind']} in {job['project']}, {job['fraction']:.0%})"
