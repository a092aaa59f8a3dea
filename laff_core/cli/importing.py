"""`laff import`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any

import typer

from laff_core.cli import output
from laff_core.cli.options import (
    ColumnOption,
    DelimiterOption,
    EncodingOption,
    Format,
    FormatOption,
    ProjectOption,
    SheetOption,
    WorkspaceOption,
    column_choices,
    open_or_create,
    open_project,
    readable,
)
from laff_core.cli.train import model_row
from laff_core.curation.imports.report import ImportReport, Preview, describe_layout
from laff_core.errors import InputError

if TYPE_CHECKING:
    from laff_core.project import Project

_NEW_LABELS_SHOWN = 20


class LabelledSplit(StrEnum):
    train = "train"
    dev = "dev"
    test = "test"
    date = "date"


def _switch(name: str, help: str) -> Any:
    return typer.Option(name, help=help)


def _value(metavar: str, help: str, default: str | bool = False) -> Any:
    return typer.Option(metavar=metavar, help=help, show_default=default)


def import_(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[PATH]...", help="Files, folders or zips, or - for standard input."
        ),
    ] = None,
    vocab: Annotated[Path | None, _value("FILE", "A vocabulary, or a new edition of it.")] = None,
    corrections: Annotated[
        Path | None, _value("FILE", "An exported log, or sentence labels.")
    ] = None,
    model: Annotated[Path | None, _value("FILE", "A file from `laff export model`.")] = None,
    dry_run: Annotated[
        bool, _switch("--dry-run", "Show what is read and what would change, and store nothing.")
    ] = False,
    split: Annotated[
        LabelledSplit | None,
        typer.Option(show_default="the file's, else automatic", help="For labelled documents."),
    ] = None,
    dev_from: Annotated[str | None, _value("DATE", "Split by date, with dev from then.")] = None,
    test_from: Annotated[str | None, _value("DATE", "Split by date, with test from then.")] = None,
    assignee: Annotated[str | None, _value("NAME", "Who gets the new inbox documents.")] = None,
    add_labels: Annotated[
        bool, _switch("--add-labels", "Add labels that the vocabulary lacks.")
    ] = False,
    drop_labels: Annotated[
        bool, _switch("--drop-labels", "Leave out labels that the vocabulary lacks.")
    ] = False,
    ignore_labels: Annotated[
        bool, _switch("--ignore-labels", "Read only the text, and put new documents in the inbox.")
    ] = False,
    retire_missing: Annotated[
        bool, _switch("--retire-missing", "Withdraw labels that this edition no longer has.")
    ] = False,
    skip_rejected: Annotated[
        bool, _switch("--skip-rejected", "List what cannot be read, and import the rest.")
    ] = False,
    language: Annotated[
        str | None,
        _value("CODE", "Of the vocabulary's names. An empty project takes it.", "the project's"),
    ] = None,
    column: ColumnOption = None,
    sheet: SheetOption = None,
    encoding: EncodingOption = None,
    delimiter: DelimiterOption = None,
    separator: Annotated[str | None, _value("TEXT", "Between a cell's labels.", "detected")] = None,
    vocab_column: Annotated[
        list[str] | None, _value("FIELD=NAME", "As --column, for the vocabulary.")
    ] = None,
    vocab_sheet: Annotated[str | None, _value("NAME", "As --sheet, for the vocabulary.")] = None,
    format: FormatOption = None,
    workspace: WorkspaceOption = None,
    project: ProjectOption = "default",
) -> None:
    """Import documents, a vocabulary, corrections or a model. Importing again updates."""
    format = output.chosen(format)
    given = {
        "split": split and split.value, "dev_from": dev_from, "test_from": test_from,
        "assignee": assignee, "add_labels": add_labels, "drop_labels": drop_labels,
        "retire_missing": retire_missing, "skip_rejected": skip_rejected, "language": language,
        "ignore_labels": ignore_labels,
        "columns": column_choices(column), "sheet": sheet, "encoding": encoding,
        "delimiter": delimiter, "separator": separator,
        "vocabulary_columns": column_choices(vocab_column), "vocabulary_sheet": vocab_sheet,
    }  # fmt: skip
    choices: dict[str, Any] = {name: value for name, value in given.items() if value}
    if not model and paths and len(paths) == 1 and paths[0].suffix == ".laff":
        model, paths = paths[0], None
    files, vocab = [readable(path) for path in paths or ()], vocab and readable(vocab)
    if corrections:
        if files or vocab or model or dry_run or choices:
            raise InputError("Import corrections in a command of their own, after their documents.")
        counts = open_project(workspace, project).imports.corrections(readable(corrections))
        _report(format, counts.as_dict(), counts.summary(), counts.notes)
    elif model:
        if files or vocab or dry_run or choices.keys() - {"add_labels"}:
            raise InputError("Import a model in a command of its own. It takes only --add-labels.")
        with open_or_create(workspace, project) as opened:
            info = opened.imports.model(model, add_labels)
        state = "It is active." if info.active else f"To use it: laff activate {info.number}"
        _report(format, dict(model_row(info)), f"It is model {info.number}. {state}", info.notes)
    elif not (files or vocab):
        raise InputError(
            "There is nothing to import. Give files, --vocab, --corrections or --model."
        )
    elif dry_run:
        with _real_or_scratch(workspace, project) as opened, output.progress() as listener:
            preview = opened.imports.preview(files, vocab, listener=listener, **choices)
        _show_preview(format, preview)
    else:
        with open_or_create(workspace, project) as opened, output.progress() as listener:
            _take_language(opened, language)
            report = opened.imports.run(files, vocab, listener=listener, **choices)
        warnings = [*report.rejections(), *report.unknowns(), *report.notes]
        _report(format, _row(report), report.summary(), warnings)


@contextmanager
def _real_or_scratch(workspace: Path | None, name: str) -> Iterator["Project"]:
    """A dry run creates no project."""
    from laff_core.project import Project

    if name in Project.names(workspace):
        yield open_project(workspace, name)
        return
    with TemporaryDirectory() as folder:
        scratch = Project.open(folder, name, create=True)
        try:
            yield scratch
        finally:
            scratch.close()


def _take_language(project: "Project", language: str | None) -> None:
    if language and not project.settings().revision:
        project.configure(language=language)


def _row(report: ImportReport) -> dict[str, Any]:
    return {name: value for name, value in report.as_dict().items() if name != "ids"}


def _report(format: Format, row: dict[str, Any], summary: str, warnings: list[str]) -> None:
    for warning in warnings:
        output.warn(warning)
    if format == Format.table:
        output.say(summary)
    else:
        output.show(format, [name for name in row if isinstance(row[name], int)], [row])


def _show_preview(format: Format, preview: Preview) -> None:
    """It ends as the import would, with status 2 if that would be refused."""
    report, layouts = preview.report, [*preview.vocabulary_layouts, *preview.layouts]
    documents = [asdict(document) for document in preview.documents]
    if format == Format.table:
        for place, layout in layouts:
            output.say(f"{place}: {describe_layout(layout)}")
        if documents:
            print()
            rows = ({**x, "title": x["title"][:60], "text": x["text"][:80]} for x in documents)
            output.show(format, ("id", "title", "text", "labels", "split"), rows)
        if names := [label["name"] for label in report.new_labels[:_NEW_LABELS_SHOWN]]:
            more = report.labels_added - len(names)
            output.say(f"New labels: {'; '.join(names)}" + (f"; {more:,} more." if more else "."))
    faults = [*report.rejections(), *report.unknowns()]
    row = _row(report) | {"refusal": preview.refusal, "documents": documents}
    row["layouts"] = [{"place": place, **asdict(layout)} for place, layout in layouts]
    summary = report.summary(done=False) if preview.finished else "It could not be read through."
    _report(format, row, f"{summary} Nothing was stored.", [*faults, *report.notes])
    if preview.refusal and preview.finished:
        raise InputError(f"The import would be refused. {' '.join(preview.remedies)}")
    if preview.refusal:
        raise InputError(preview.refusal)
