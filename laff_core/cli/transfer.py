"""`laff import` and `laff export`."""

from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from laff_core.cli import output
from laff_core.cli.options import (
    Format,
    FormatOption,
    ProjectOption,
    SplitName,
    WorkspaceOption,
    open_or_create,
    open_project,
    readable,
)
from laff_core.errors import InputError


class Kind(StrEnum):
    documents = "documents"
    sentences = "sentences"
    corrections = "corrections"
    vocabulary = "vocabulary"


class LabelledSplit(StrEnum):
    train = "train"
    dev = "dev"
    test = "test"


# What fits on a terminal.
_BRIEF = {
    "documents": ("id", "title", "label_names", "split"),
    "sentences": ("document", "quote", "assigned", "noise", "origin"),
    "corrections": ("time", "user", "document", "action", "labels", "quote"),
    "vocabulary": ("id", "name", "parents", "synonyms"),
}


def import_(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATH]...", help="Files or folders, or - for standard input."),
    ] = None,
    vocab: Annotated[Path | None, typer.Option(metavar="FILE", help="A vocabulary.")] = None,
    split: Annotated[
        LabelledSplit | None,
        typer.Option(show_default="the file's, else automatic", help="For labelled documents."),
    ] = None,
    corrections: Annotated[
        Path | None, typer.Option(metavar="FILE", help="An exported log, or sentence labels.")
    ] = None,
    add_labels: Annotated[
        bool, typer.Option("--add-labels", help="Add labels that the vocabulary lacks.")
    ] = False,
    assignee: Annotated[
        str | None, typer.Option(metavar="NAME", help="Who gets the new inbox documents.")
    ] = None,
    format: FormatOption = None,
    workspace: WorkspaceOption = None,
    project: ProjectOption = "default",
) -> None:
    """Import documents, a vocabulary or corrections. Importing again updates."""
    if corrections and (paths or vocab or split or add_labels or assignee):
        raise InputError("Import corrections in a command of their own, after their documents.")
    if not (paths or vocab or corrections):
        raise InputError("There is nothing to import. Give files, --vocab or --corrections.")
    if corrections:
        counts = open_project(workspace, project).imports.corrections(readable(corrections))
        for note in counts.notes:
            output.warn(note)
        _report(output.chosen(format), counts.as_dict(), counts.summary())
        return
    with open_or_create(workspace, project) as opened, output.progress() as listener:
        report = opened.imports.run(
            [readable(path) for path in paths or ()],
            vocab and readable(vocab),
            split.value if split else None,
            add_labels,
            assignee,
            listener,
        )
    for note in report.notes:
        output.warn(note)
    row = {name: value for name, value in report.as_dict().items() if name != "ids"}
    _report(output.chosen(format), row, report.summary())


def export(
    kind: Annotated[Kind, typer.Argument(help="What to export.")],
    split: Annotated[SplitName | None, typer.Option(help="Only this split.")] = None,
    confirmed: Annotated[
        bool, typer.Option("--confirmed", help="Only documents that a person confirmed.")
    ] = False,
    since: Annotated[
        str | None,
        typer.Option(metavar="DATE", help="Only what was confirmed or corrected from then on."),
    ] = None,
    format: FormatOption = None,
    workspace: WorkspaceOption = None,
    project: ProjectOption = "default",
) -> None:
    """Print stored data, in a shape that imports again."""
    choices = {"split": split and split.value, "since": _moment(since), "confirmed": confirmed}
    exports, format = open_project(workspace, project).exports, output.chosen(format)
    if format == Format.table:
        output.show(format, _BRIEF[kind], exports.table(kind.value, **choices))
    else:
        output.write(exports.lines(kind.value, format.value, **choices))


def _report(format: Format, row: dict[str, Any], summary: str) -> None:
    if format == Format.table:
        output.say(summary)
    else:
        output.show(format, [name for name in row if isinstance(row[name], int)], [row])


def _moment(text: str | None) -> datetime | None:
    try:
        return None if text is None else datetime.fromisoformat(text).astimezone()
    except (ValueError, OverflowError):
        raise InputError(
            f"--since {text} is not a date. Write it as 2025-03-01, or as 2025-03-01T09:30."
        ) from None
