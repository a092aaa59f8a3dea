"""`laff experiment`."""

from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from laff_core.cli import output
from laff_core.cli.options import (
    Format,
    FormatOption,
    ProjectOption,
    WorkspaceOption,
    open_project,
    pairs,
    switch,
    value,
)
from laff_core.errors import InputError, NotFoundError
from laff_core.research.experiments.catalogue import EXPERIMENTS

if TYPE_CHECKING:
    from laff_core.project import Project
    from laff_core.research.experiments.plan import Setup
    from laff_core.research.experiments.results import Result, ResultRow


class HeldOut(StrEnum):
    test = "test"
    dev = "dev"


class Corpus(StrEnum):
    eurlex57k = "eurlex57k"
    medline = "medline"
    none = "none"


def experiment(
    name: Annotated[
        str | None,
        typer.Argument(metavar="[NAME]", help=f"{', '.join(EXPERIMENTS)}. Omit it to list them."),
    ] = None,
    quick: Annotated[
        bool, switch("--quick", "Use a seeded subset of 2,000 training documents.")
    ] = False,
    documents: Annotated[int | None, value("N", "Use a seeded subset of this size.")] = None,
    set: Annotated[
        list[str] | None,
        value("KEY=VALUE", "A setting for every run, as in `laff train`. It may be repeated."),
    ] = None,
    split: Annotated[
        HeldOut | None, value("SPLIT", "The documents to score: dev or test.", "test, else dev")
    ] = None,
    again: Annotated[bool, switch("--again", "Train its finished runs again, too.")] = False,
    show: Annotated[
        bool, switch("--show", "Only show the stored results, and train nothing.")
    ] = False,
    published: Annotated[
        Corpus | None,
        value("CORPUS", "The published figures to show: eurlex57k, medline or none.", "both"),
    ] = None,
    export: Annotated[
        Path | None, value("DIR", "Also write tables and plots there.", file_okay=False)
    ] = None,
    format: FormatOption = None,
    workspace: WorkspaceOption = None,
    project: ProjectOption = "default",
) -> None:
    """Run or resume one of the papers' comparisons.

    It ignores corrections, and never changes the active model.

    \b
    laff experiment noise --quick --export results
    """
    format = output.chosen(format)
    if name is None:
        _list(format)
        return
    from laff_core.research.experiments import files
    from laff_core.research.experiments.data import QUICK_DOCUMENTS
    from laff_core.research.experiments.plan import Setup

    if again and show:
        raise InputError("--show trains nothing, so it cannot go with --again.")
    size = QUICK_DOCUMENTS if quick and documents is None else documents
    setup = Setup(name, size, split and split.value, pairs(set or ()))
    opened = open_project(workspace, project)
    if export:
        # A folder that cannot be made should not come to light hours later.
        export.mkdir(parents=True, exist_ok=True)
    if not show:
        _run(opened, setup, again)
    result = opened.experiments.result(setup)
    if result is None or not result.rows:
        raise NotFoundError(f"{name} has no results with these options. Run it without --show.")
    if published is None:
        beside = result.published()
    else:
        beside = result.published([] if published == Corpus.none else [published.value])
    _print(result, beside, format)
    if export:
        output.warn(f"Wrote {', '.join(map(str, files.export(result, beside, export)))}.")


def _list(format: Format) -> None:
    rows = (
        {"name": name, "runs": len(entry.arms), "compares": entry.title, "about": entry.about}
        for name, entry in EXPERIMENTS.items()
    )
    output.show(format, ["name", "runs", "compares"], rows)


def _run(opened: "Project", setup: "Setup", again: bool) -> None:
    # It raises whatever would keep the runs from being made, before any is discarded.
    opened.experiments.remaining(setup)
    earlier = opened.experiments.result(setup)
    if earlier and earlier.stale:
        output.warn("The project's documents or labels have changed since this was last run.")
    if again:
        opened.experiments.discard(setup)
    remaining = opened.experiments.remaining(setup)
    if done := [x.name for x in EXPERIMENTS[setup.experiment].arms if x.name not in remaining]:
        output.warn(f"Already run: {', '.join(done)}.")
    with output.progress() as listener:
        opened.jobs.run("experiment", setup.as_dict(), listener)


def _print(result: "Result", published: Sequence["ResultRow"], format: Format) -> None:
    from laff_core.research.experiments import tables

    if format != Format.table:
        for note in tables.notes(result):
            output.warn(note)
        output.show(format, *tables.flat_rows(result, published))
        return
    for line in (result.experiment.title, *tables.notes(result), ""):
        output.say(line)
    for title, columns, cells, _ in tables.tables(result, published):
        output.show(format, columns, (dict(zip(columns, row, strict=True)) for row in cells), title)
    if result.findings:
        output.say(tables.INTERVALS)
