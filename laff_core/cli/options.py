"""Options that several commands share."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from laff_core.corpus.records import Document, Rejected
from laff_core.errors import InputError

if TYPE_CHECKING:
    from laff_core.project import Project


class Format(StrEnum):
    table = "table"
    jsonl = "jsonl"
    csv = "csv"


class FileFormat(StrEnum):
    """The output formats of results that may also go to a file."""

    table = "table"
    jsonl = "jsonl"
    csv = "csv"
    xlsx = "xlsx"
    parquet = "parquet"
    html = "html"


def switch(flag: str, help: str, heading: str | None = None) -> Any:
    """An option without a value, and with no --no- form."""
    return typer.Option(flag, help=help, rich_help_panel=heading)


def value(
    metavar: str, help: str, default: str | bool = True, heading: str | None = None, **more: Any
) -> Any:
    """An option with a value. `default` says in words what applies without it."""
    return typer.Option(
        metavar=metavar, help=help, show_default=default, rich_help_panel=heading, **more
    )


READING = "Reading files"
_RESULTS = "Results"
_WHERE = "Where"

WorkspaceOption = Annotated[
    Path | None,
    value(
        "DIR",
        "The folder with the database, models and logs.",
        "your data folder",
        _WHERE,
        envvar="LAFF_WORKSPACE",
    ),
]
ProjectOption = Annotated[
    str, value("NAME", "A project of the workspace.", "`default`", _WHERE, envvar="LAFF_PROJECT")
]
FormatOption = Annotated[
    Format | None,
    value("FORMAT", "table, jsonl or csv.", "table on a terminal, else jsonl", _RESULTS),
]
FileFormatOption = Annotated[
    FileFormat | None,
    value(
        "FORMAT",
        "table, jsonl, csv, xlsx, parquet or, for one document, html.",
        "by the ending of --output, else table on a terminal, else jsonl",
        _RESULTS,
    ),
]
OutputOption = Annotated[
    Path | None,
    typer.Option(
        "--output",
        "-o",
        metavar="FILE",
        help="Write to this file, whole or not at all.",
        rich_help_panel=_RESULTS,
    ),
]
SkipRejectedOption = Annotated[
    bool, switch("--skip-rejected", "List what cannot be read, and go on with the rest.", READING)
]
ColumnOption = Annotated[
    list[str] | None,
    value(
        "FIELD=NAME",
        "The column that holds a field, by name or number, as in text=Body. It may be repeated.",
        "detected",
        READING,
    ),
]
SheetOption = Annotated[str | None, value("NAME", "The sheet of a workbook.", heading=READING)]
EncodingOption = Annotated[
    str | None, value("NAME", "The text's encoding, such as cp1250.", "detected", READING)
]
DelimiterOption = Annotated[
    str | None, value("CHAR", "What is between cells.", "detected", READING)
]
DeviceOption = Annotated[
    str,
    value("NAME", "cpu, cuda, cuda:N, mps, or auto for the first GPU.", envvar="LAFF_DEVICE"),
]
PathsArgument = Annotated[
    list[Path],
    typer.Argument(metavar="PATH...", help="Files, folders or zips, or - for standard input."),
]
ModelOption = Annotated[str | None, value("ID|latest", "The model to use.", "the active one")]
StrategyOption = Annotated[
    str | None,
    value(
        "NAME",
        "How segments add up to a document's labels: learned, attention, document, voting, "
        "probability or first-label.",
        "the project's, else the model's",
    ),
]
RareOption = Annotated[
    float | None,
    value(
        "R",
        "From 0 to 1: how far rare labels move up. It changes the order only.",
        "the project's",
        min=0,
        max=1,
    ),
]


def open_project(workspace: Path | None, name: str) -> "Project":
    from laff_core.project import Project

    return Project.open(workspace, name)


@contextmanager
def open_or_create(workspace: Path | None, name: str) -> Iterator["Project"]:
    """Open a project, or create it.

    A first command that fails leaves no empty project behind.
    """
    from laff_core.project import Project

    existed = name in Project.names(workspace)
    project = Project.open(workspace, name, create=True)
    try:
        yield project
    except BaseException:
        if not existed and not project.settings().revision:
            project.delete()
        raise


def readable(path: Path) -> Path:
    return Path("/dev/stdin") if str(path) == "-" else path


def pairs(items: Sequence[str]) -> dict[str, str]:
    found = {}
    for item in items:
        key, equals, given = item.partition("=")
        if not equals or not key.strip():
            raise InputError(f"{item!r} is not a setting. Write it as KEY=VALUE.")
        found[key.strip()] = given.strip()
    return found


def reading_choices(
    column: Sequence[str] | None, sheet: str | None, encoding: str | None, delimiter: str | None
) -> dict[str, Any]:
    """The options that every command which reads documents has, as the readers name them."""
    columns = column_choices(column)
    return {"columns": columns, "sheet": sheet, "encoding": encoding, "delimiter": delimiter}


def column_choices(given: Sequence[str] | None) -> dict[str, list[str]]:
    """Parse FIELD=NAME options. With no name, the field is not read at all."""
    columns: dict[str, list[str]] = {}
    for choice in given or ():
        field, equals, name = (part.strip() for part in choice.partition("="))
        if not equals or not field:
            raise InputError(f"Write a column as FIELD=NAME, such as text=Body, not {choice!r}.")
        columns.setdefault(field.lower(), []).extend(filter(None, [name]))
    return columns


def documents_at(
    paths: Sequence[Path], skipped: Callable[[str], None] | None = None, **choices: Any
) -> Iterator[Document]:
    """Stream the text of files. A missing one is reported before any work is done.

    What cannot be read is an error, unless `skipped` takes the message.
    """
    from laff_core.corpus.readers import Entry, ReadOptions, read_documents

    def skip(entry: Entry) -> None:
        if skipped and isinstance(entry.record, Rejected):
            skipped(f"{entry.place}: {entry.record.reason}")

    files = [readable(path) for path in paths]
    for path in files:
        if not path.exists():
            raise InputError(f"There is no file or folder at {path}. Check the path.")
    return read_documents(files, True, ReadOptions(**choices), skip if skipped else None)
