"""`laff backup`, `restore`, `doctor` and `move-database`."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from laff_core.cli import output
from laff_core.cli.options import Format, FormatOption, WorkspaceOption, switch, value
from laff_core.cli.output import Row
from laff_core.errors import InputError
from laff_core.store.location import URL_VARIABLE

_COUNTED = ("projects", "documents", "corrections", "models")


def backup(
    file: Annotated[
        Path | None,
        typer.Argument(
            metavar="[FILE|DIR]",
            show_default="backups/ in the workspace",
            help="The file to write, or a folder to put a dated one in.",
        ),
    ] = None,
    format: FormatOption = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Save a whole workspace as one file. It may be in use meanwhile."""
    from laff_core.upkeep import backups

    with output.progress() as listener:
        path, manifest = backups.back_up(workspace, file, listener)
    _report(format, {"file": str(path), "size": path.stat().st_size}, manifest.rows)
    _warn_of(manifest.missing)


def restore(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file from `laff backup`.")],
    replace: Annotated[bool, switch("--replace", "Set aside the workspace that is there.")] = False,
    database: Annotated[
        str | None,
        value(
            "URL|sqlite",
            "An empty PostgreSQL database to restore into.",
            f"${URL_VARIABLE}, else sqlite",
        ),
    ] = None,
    format: FormatOption = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Make a workspace from a backup."""
    from laff_core.upkeep import backups

    with output.progress() as listener:
        done = backups.restore(file, workspace, replace, database, listener)
    row = {"workspace": str(done.workspace), "created_at": done.manifest.created_at}
    previous = done.previous and str(done.previous)
    _report(format, row, done.manifest.rows, database=done.database, previous=previous)
    _warn_of(done.manifest.missing)
    if previous:
        output.warn(f"The workspace that was there is now in {previous}.")
    _warn_of_variable(database)


def doctor(format: FormatOption = None, workspace: WorkspaceOption = None) -> None:
    """Check a workspace and this machine. It changes nothing, and exits with 1 on a fault."""
    from laff_core.upkeep.doctor import examine

    diagnoses, format = examine(workspace), output.chosen(format)
    if format == Format.table:
        # Lines, because a table would cut long paths short.
        for diagnosis in diagnoses:
            print(f"{diagnosis.level:<6}{diagnosis.check:<12}{output.printable(diagnosis.detail)}")
            if diagnosis.remedy:
                print(f"{'':<18}{output.printable(diagnosis.remedy)}")
    else:
        output.show(format, ("check", "level", "detail", "remedy"), map(asdict, diagnoses))
    if any(diagnosis.level == "fault" for diagnosis in diagnoses):
        raise typer.Exit(1)


def move_database(
    target: Annotated[
        str | None,
        typer.Argument(
            metavar="[URL|sqlite]",
            show_default=f"${URL_VARIABLE}",
            help="An empty database, as postgresql://USER:PASSWORD@HOST/DATABASE.",
        ),
    ] = None,
    adopt: Annotated[
        bool, switch("--adopt", "Move nothing, and tell the database that this is its folder now.")
    ] = False,
    format: FormatOption = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Move the database to PostgreSQL, or back to SQLite."""
    from laff_core.upkeep import moving

    if adopt:
        if target is not None:
            raise InputError(f"--adopt takes no URL. To use another address, set {URL_VARIABLE}.")
        output.warn(f"The database {moving.adopt(workspace)} now belongs to this folder.")
        return
    with output.progress() as listener:
        moved = moving.move(workspace, target, listener)
    _report(format, {"database": moved.database}, moved.rows, previous=moved.previous)
    output.warn(f"The old rows are still in {moved.previous}, which LAFF no longer uses.")
    _warn_of_variable(target)


def _report(format: Format | None, row: Row, rows: dict[str, int], **more: object) -> None:
    shown = {**row, **{name: rows.get(name, 0) for name in _COUNTED}}
    output.show(output.chosen(format), list(shown), [{**shown, **more}])


def _warn_of(missing: list[str]) -> None:
    for path in missing:
        output.warn(f"The backup lacks {path}, which was missing from the workspace.")


def _warn_of_variable(chosen: str | None) -> None:
    given = os.environ.get(URL_VARIABLE, "").strip()
    if given and chosen not in (None, given):
        output.warn(f"{URL_VARIABLE} names another database. Unset it, or change it.")
