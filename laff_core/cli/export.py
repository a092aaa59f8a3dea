"""`laff export`."""

from collections import defaultdict
from contextlib import nullcontext
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from laff_core.cli import output
from laff_core.cli.options import (
    FileFormat,
    Format,
    ModelOption,
    OutputOption,
    ProjectOption,
    WorkspaceOption,
    open_project,
    switch,
    value,
)
from laff_core.errors import InputError
from laff_core.progress import ignore

if TYPE_CHECKING:
    from laff_core.services.exports.service import Exports


class Kind(StrEnum):
    documents = "documents"
    records = "records"
    sentences = "sentences"
    ground_truth = "ground-truth"
    predictions = "predictions"
    findings = "findings"
    quotes = "quotes"
    corrections = "corrections"
    vocabulary = "vocabulary"
    activity = "activity"
    report = "report"
    model = "model"


class ExportFormat(StrEnum):
    table = "table"
    jsonl = "jsonl"
    csv = "csv"
    xlsx = "xlsx"
    parquet = "parquet"
    html = "html"
    marcxml = "marcxml"
    marc = "marc"
    mrk = "mrk"
    dc = "dc"
    ris = "ris"


class Split(StrEnum):
    train = "train"
    dev = "dev"
    test = "test"
    inbox = "inbox"


# What fits on a terminal.
_BRIEF = {
    "documents": ("id", "title", "label_names", "split"),
    "sentences": ("document", "quote", "assigned", "noise", "origin"),
    "ground-truth": ("document", "text", "label_names", "origins"),
    "predictions": ("document", "name", "score", "selected"),
    "findings": ("document", "checked", "imported", "suggested"),
    "quotes": ("document", "name", "quote", "origin", "score"),
    "corrections": ("time", "user", "document", "action", "labels", "quote"),
    "vocabulary": ("id", "name", "parents", "synonyms"),
    "activity": ("month", "person", "documents", "median_seconds", "accepted_unchanged"),
}


def export(
    kind: Annotated[Kind, typer.Argument(metavar="KIND", help=f"One of: {', '.join(Kind)}.")],
    split: Annotated[Split | None, value("SPLIT", "Only train, dev, test or inbox.")] = None,
    confirmed: Annotated[
        bool, switch("--confirmed", "Only documents that a person confirmed.")
    ] = False,
    since: Annotated[
        str | None, value("DATE", "Only what was confirmed or corrected from then on.")
    ] = None,
    unexported: Annotated[
        bool,
        switch(
            "--unexported", "Only what is finished and not yet exported. It then counts as such."
        ),
    ] = False,
    again: Annotated[bool, switch("--again", "What the last --unexported wrote.")] = False,
    document: Annotated[str | None, value("ID", "The document of a report.")] = None,
    month: Annotated[
        str | None, value("MONTH", "The month of the activity's web page, such as 2025-03.")
    ] = None,
    label: Annotated[
        list[str] | None, value("LABEL", "Only this label's findings or quotes. May be repeated.")
    ] = None,
    checked: Annotated[
        bool, switch("--checked", "Only the findings or quotes that a person checked.")
    ] = False,
    model: ModelOption = None,
    format: Annotated[
        ExportFormat | None,
        value(
            "FORMAT",
            "table, jsonl, csv, xlsx or parquet; for a catalogue marcxml, marc, mrk, dc or ris; "
            "for a report html.",
            "by the ending of --output, else table on a terminal, else jsonl",
            "Results",
        ),
    ] = None,
    file: OutputOption = None,
    workspace: WorkspaceOption = None,
    project: ProjectOption = "default",
) -> None:
    """Write out stored data, a report or a model.

    \b
    laff export documents --confirmed --since 2025-03-01 -o indexed.csv
    laff export records --unexported -o indexed.mrc
    laff export findings --split inbox -o findings.xlsx
    laff export report --document d1 -o report.html
    laff export activity --month 2025-03 -o march.html
    laff export model -o model.laff
    """
    if (kind == Kind.report) != (document is not None):
        raise InputError("`laff export report` takes --document ID, and no other export does.")
    if kind in (Kind.report, Kind.model) and (
        split or confirmed or since or label or checked or unexported or again
    ):
        raise InputError(f"A {kind} is exported whole. Leave out the filters.")
    if kind in (Kind.report, Kind.model) and format and (kind, format) != ("report", "html"):
        raise InputError(f"A {kind} has only one format. Leave out --format.")
    as_page = format == "html" if format else file and file.suffix.lower() in (".html", ".htm")
    is_month_report = kind == Kind.activity and as_page
    if month is not None and not is_month_report:
        raise InputError("--month is for `laff export activity --format html`. Rows take --since.")
    exports = open_project(workspace, project).exports
    if is_month_report:
        if split or confirmed or since or label or checked or model or unexported or again:
            raise InputError("The page is of one whole month. Choose it with --month alone.")
        page = exports.month_report(month)
        with output.destination(file) as stream:
            stream.write(page.encode())
        return
    if kind == Kind.model:
        with output.destination(file, is_text=False) as stream:
            exports.model(stream, model)
        return
    if document is not None:
        with output.destination(file) as stream:
            stream.write(exports.report(document, model).encode())
        return

    choices: dict[str, Any] = {"split": split and split.value, "since": _moment(since)}
    choices |= {"confirmed": confirmed, "model": model, "labels": label or (), "checked": checked}
    if unexported and _is_for_the_eye(kind, format, file):
        raise InputError("A table is no export. Name a file with --output, or another --format.")
    with exports.batch(kind.value, unexported, again, **choices) as choices:
        _write(exports, kind, format, file, choices)
    if unexported and not choices["within"].ids:
        output.warn("No finished document was waiting. For the last batch, use --again.")


def _is_for_the_eye(kind: Kind, asked: ExportFormat | None, file: Path | None) -> bool:
    """Whether it would be a brief table, in which a batch would be lost."""
    if asked or file or kind == Kind.records:
        return asked == ExportFormat.table
    return output.chosen(None) == Format.table


def _write(
    exports: "Exports",
    kind: Kind,
    asked: ExportFormat | None,
    file: Path | None,
    choices: dict[str, Any],
) -> None:
    from laff_core.services.exports.service import is_of_records

    is_named = file or kind == Kind.records
    name = asked.value if asked else exports.format_for(kind.value, file) if is_named else ""
    if is_of_records(kind.value, name):
        with (
            output.progress() if file else nullcontext(ignore) as listener,
            output.destination(file, is_text=name not in ("marc", "xlsx")) as stream,
        ):
            notes = exports.write(kind.value, stream, name, listener=listener, **choices)
        for note in notes:
            output.warn(note)
        return
    format = output.chosen_for(FileFormat(asked) if asked else None, file)
    if format == FileFormat.html:
        raise InputError("HTML is for one document, with `laff export report`, or for `activity`.")
    if format == FileFormat.table:
        rows = exports.rows(kind.value, flat=kind != Kind.findings, **choices)
        output.show(
            Format.table, _BRIEF[kind], map(_by_status, rows) if kind == Kind.findings else rows
        )
        return
    with (
        output.progress() if file else nullcontext(ignore) as listener,
        exports.sheets(kind.value, format.value, listener=listener, **choices) as sheets,
    ):
        output.save_sheets(format, file, sheets)


def _by_status(row: output.Row) -> output.Row:
    """A document's findings as lists of names, since a terminal has no room for their columns."""
    names = defaultdict(list)
    for label in row["labels"]:
        names[label["status"]].append(label["name"])
    return {"document": row["document"], **names}


def _moment(text: str | None) -> datetime | None:
    try:
        return None if text is None else datetime.fromisoformat(text).astimezone()
    except (ValueError, OverflowError):
        raise InputError(
            f"--since {text} is not a date. Write it as 2025-03-01, or as 2025-03-01T09:30."
        ) from None
