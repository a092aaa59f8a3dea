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
    """For results that may also go to a file."""

    table = "table"
    jsonl = "jsonl"
    csv = "csv"
    xlsx = "xlsx"
    parquet = "parquet"
    html = "html"


class SplitName(StrEnum):
    train = "train"
    dev = "dev"
    test = "test"
    inbox = "inbox"


WorkspaceOption = Annotated[
    Path | None,
    typer.Option(
        envvar="LAFF_WORKSPACE",
        metavar="DIR",
        show_default="your data folder",
        help="The folder with the database, models and logs.",
    ),
]
ProjectOption = Annotated[
    str, typer.Option(envvar="LAFF_PROJECT", metavar="NAME", help="A project of the workspace.")
]
FormatOption = Annotated[
    Format | None,
    typer.Option(show_default="table on a terminal, else jsonl", help="How to print results."),
]
FileFormatOption = Annotated[
    FileFormat | None,
    typer.Option(
        show_default="by --output, else table on a terminal, else jsonl",
        help="How to write results. html is for one document.",
    ),
]
OutputOption = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", help="Write to this file, whole or not at all."),
]
ColumnOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="FIELD=NAME",
        help="The column that holds a field, by name or number. Repeat it to join several.",
    ),
]
SheetOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="The sheet of a workbook to read.")
]
EncodingOption = Annotated[
    str | None, typer.Option(metavar="NAME", show_default="detected", help="Such as cp1250.")
]
DelimiterOption = Annotated[
    str | None, typer.Option(metavar="CHAR", show_default="detected", help="Between cells.")
]
PathsArgument = Annotated[
    list[Path],
    typer.Argument(metavar="PATH...", help="Files, folders or zips, or - for standard input."),
]
ModelOption = Annotated[
    str | None,
    typer.Option(metavar="ID|latest", show_default="the active one", help="The model to use."),
]
StrategyOption = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        show_default="the project's",
        help="learned, attention, document, voting, probability or first-label.",
    ),
]
RareOption = Annotated[
    float | None,
    typer.Option(
        min=0,
        max=1,
        metavar="R",
        show_default="the project's",
        help="From 0 to 1: how far rare labels move up. It changes the order only.",
    ),
]


def open_project(workspace: Path | None, name: str) -> "Project":
    from laff_core.project import Project

    return Project.open(workspace, name)


@contextmanager
def open_or_create(workspace: Path | None, name: str) -> Iterator["Project"]:
    """A first command that fails leaves no empty project behind."""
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


def column_choices(given: Sequence[str] | None) -> dict[str, list[str]]:
    """From FIELD=NAME. With no name, the field is not read at all."""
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
