"""`laff import`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, replace
from enum import StrEnum
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any

import typer

from laff_core.cli import output
from laff_core.cli.model_rows import model_row
from laff_core.cli.options import (
    READING,
    ColumnOption,
    DelimiterOption,
    EncodingOption,
    Format,
    FormatOption,
    ProjectOption,
    SheetOption,
    SkipRejectedOption,
    WorkspaceOption,
    column_choices,
    open_or_create,
    open_project,
    readable,
    reading_choices,
    switch,
    value,
)
from laff_core.errors import InputError
from laff_core.services.imports.report import ImportReport, Preview, describe_layout

if TYPE_CHECKING:
    from laff_core.project import Project

_NEW_LABELS_SHOWN = 20
_WHAT = "What to import"
_PLACING = "Where documents go"
_AGAIN = "Importing again"
_LABELS = "Labels"


class LabelledSplit(StrEnum):
    train = "train"
    dev = "dev"
    test = "test"
    date = "date"


def import_(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[PATH]...", help="Files, folders or zips, or - for standard input."
        ),
    ] = None,
    vocab: Annotated[
        Path | None, value("FILE", "A vocabulary, or a new edition of it.", heading=_WHAT)
    ] = None,
    corrections: Annotated[
        Path | None, value("FILE", "An exported log, or sentence labels.", heading=_WHAT)
    ] = None,
    model: Annotated[
        Path | None, value("FILE", "A file from `laff export model`.", heading=_WHAT)
    ] = None,
    dry_run: Annotated[
        bool, switch("--dry-run", "Show what would change, and store nothing.", _WHAT)
    ] = False,
    split: Annotated[
        LabelledSplit | None,
        value(
            "SPLIT",
            "For labelled documents: train, dev, test, or date to split them by date.",
            "the file's own, else automatic",
            _PLACING,
        ),
    ] = None,
    dev_from: Annotated[
        str | None, value("DATE", "Split by date, with dev from then.", heading=_PLACING)
    ] = None,
    test_from: Annotated[
        str | None, value("DATE", "Split by date, with test from then.", heading=_PLACING)
    ] = None,
    ignore_labels: Annotated[
        bool,
        switch("--ignore-labels", "Read only text, and put new documents in the inbox.", _PLACING),
    ] = False,
    hints: Annotated[
        bool, switch("--hints", "The same, but keep their labels in view, as hints.", _PLACING)
    ] = False,
    assignee: Annotated[
        str | None, value("NAME", "Who gets the new inbox documents.", heading=_PLACING)
    ] = None,
    keep_both: Annotated[
        bool,
        switch(
            "--keep-both", "Add a file that has a stored document's name and other text.", _AGAIN
        ),
    ] = False,
    match_similar: Annotated[
        bool,
        switch(
            "--match-similar",
            "Let rows without ids update documents of nearly the same text.",
            _AGAIN,
        ),
    ] = False,
    add_labels: Annotated[
        bool, switch("--add-labels", "Add labels that the vocabulary lacks.", _LABELS)
    ] = False,
    drop_labels: Annotated[
        bool, switch("--drop-labels", "Leave out labels that the vocabulary lacks.", _LABELS)
    ] = False,
    retire_missing: Annotated[
        bool, switch("--retire-missing", "Retire labels that this edition no longer has.", _LABELS)
    ] = False,
    language: Annotated[
        str | None,
        value(
            "CODE",
            "The language of the vocabulary's names. A new project takes it as its own.",
            "the project's",
            _LABELS,
        ),
    ] = None,
    skip_rejected: SkipRejectedOption = False,
    column: ColumnOption = None,
    sheet: SheetOption = None,
    encoding: EncodingOption = None,
    delimiter: DelimiterOption = None,
    separator: Annotated[
        str | None, value("TEXT", "What is between a cell's labels.", "detected", READING)
    ] = None,
    missing: Annotated[
        list[str] | None,
        value(
            "TEXT", "A cell that counts as empty, such as NA. It may be repeated.", heading=READING
        ),
    ] = None,
    strip_markup: Annotated[
        bool, switch("--strip-markup", "Remove HTML from the titles and texts of rows.", READING)
    ] = False,
    vocab_column: Annotated[
        list[str] | None, value("FIELD=NAME", "As --column, for the vocabulary.", heading=READING)
    ] = None,
    vocab_sheet: Annotated[
        str | None, value("NAME", "As --sheet, for the vocabulary.", heading=READING)
    ] = None,
    format: FormatOption = None,
    workspace: WorkspaceOption = None,
    project: ProjectOption = "default",
) -> None:
    """Import documents, a vocabulary, corrections or a model.

    Formats are detected. The first import creates the workspace and the project, and importing
    again updates. Documents without labels go to the inbox.

    \b
    laff import corpus.xlsx --vocab thesaurus.ttl --dry-run
    laff import corpus.csv --column text=Body --split train
    laff import new-documents/
    """
    format = output.chosen(format)
    given = {
        "split": split and split.value, "dev_from": dev_from, "test_from": test_from,
        "assignee": assignee, "add_labels": add_labels, "drop_labels": drop_labels,
        "retire_missing": retire_missing, "skip_rejected": skip_rejected, "language": language,
        "ignore_labels": ignore_labels, "hints": hints, "separator": separator,
        "missing": missing, "strip_markup": strip_markup,
        "keep_both": keep_both, "match_similar": match_similar,
        **reading_choices(column, sheet, encoding, delimiter),
        "vocabulary_columns": column_choices(vocab_column), "vocabulary_sheet": vocab_sheet,
    }  # fmt: skip
    choices: dict[str, Any] = {name: choice for name, choice in given.items() if choice}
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
        with _real_or_scratch(workspace, project) as opened:
            _dry_run(format, partial(opened.imports.preview, files, vocab, **choices))
    else:
        with open_or_create(workspace, project) as opened, output.progress() as listener:
            report = opened.imports.run(files, vocab, listener=listener, **choices)
        warnings = [*report.rejections(), *report.unknowns(), *report.resemblances(), *report.notes]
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


def _row(report: ImportReport) -> dict[str, Any]:
    return {name: x for name, x in report.as_dict().items() if name != "ids"}


def _report(format: Format, row: dict[str, Any], summary: str, warnings: list[str]) -> None:
    for warning in warnings:
        output.warn(warning)
    if format == Format.table:
        output.say(summary)
    else:
        output.show(format, [name for name in row if isinstance(row[name], int)], [row])


def _dry_run(format: Format, preview: Callable[..., Preview]) -> None:
    """A table's first rows are printed while the rest is still being read."""
    shown: list[Preview] = []
    with ExitStack() as stack:
        bars = [stack.enter_context(output.progress())]

        def first_rows(first: Preview) -> None:
            stack.close()
            shown.append(first)
            _show_first_rows(first, ("id", "title", "text", "labels"))
            bars.append(stack.enter_context(output.progress()))

        early = first_rows if format == Format.table else None
        whole = preview(listener=lambda now: bars[-1](now), first_rows=early)
    _show_preview(format, whole, shown[0] if shown else None)


def _show_first_rows(preview: Preview, columns: tuple[str, ...]) -> None:
    for place, layout in (*preview.vocabulary_layouts, *preview.layouts):
        output.say(f"{place}: {describe_layout(layout)}")
    if preview.documents:
        print()
        rows = (asdict(x) | {"title": x.title[:60], "text": x.text[:80]} for x in preview.documents)
        output.show(Format.table, columns, rows)
    sys.stdout.flush()


def _show_preview(format: Format, preview: Preview, shown: Preview | None) -> None:
    """It ends as the import would, with status 2 if that would be refused."""
    report, layouts = preview.report, [*preview.vocabulary_layouts, *preview.layouts]
    documents = [asdict(document) for document in preview.documents]
    if format == Format.table:
        if shown is None:
            _show_first_rows(preview, ("id", "title", "text", "labels", "split"))
        else:
            later = replace(preview, layouts=preview.layouts[len(shown.layouts) :], documents=[])
            _show_first_rows(replace(later, vocabulary_layouts=[]), ())
        if names := [label["name"] for label in report.new_labels[:_NEW_LABELS_SHOWN]]:
            more = report.labels_added - len(names)
            output.say(f"New labels: {'; '.join(names)}" + (f"; {more:,} more." if more else "."))
    faults = [*report.rejections(), *report.unknowns(), *report.resemblances()]
    row = _row(report) | {"refusal": preview.refusal, "documents": documents}
    row["layouts"] = [{"place": place, **asdict(layout)} for place, layout in layouts]
    summary = report.summary(done=False) if preview.finished else "It could not be read through."
    _report(format, row, f"{summary} Nothing was stored.", [*faults, *report.notes])
    if preview.refusal and preview.finished:
        raise InputError(f"The import would be refused. {' '.join(preview.remedies)}")
    if preview.refusal:
        raise InputError(preview.refusal)
