"""Options that several commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from laff_core.project import Project


class Format(StrEnum):
    table = "table"
    jsonl = "jsonl"
    csv = "csv"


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
PathsArgument = Annotated[
    list[Path],
    typer.Argument(metavar="PATH...", help="Files or folders, or - for standard input."),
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
        help="learned, attention, voting, probability or first-label.",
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
