"""`laff demo`: the app, on real data that it sets up by itself."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from laff_core.cli.options import WorkspaceOption, value
from laff_core.cli.serve import (
    LOOPBACK,
    PORT,
    AllowHostOption,
    BrowserOption,
    HostOption,
    PortOption,
    accounts_for,
    listen,
    run_app,
)
from laff_core.errors import InputError


class Corpus(StrEnum):
    medline = "medline"
    eurlex57k = "eurlex57k"


def demo(
    corpus: Annotated[
        Corpus, typer.Argument(metavar="[CORPUS]", help="medline, or eurlex57k for EU laws.")
    ] = Corpus.medline,
    files: Annotated[
        list[Path] | None,
        value("PATH", "EURLEX57K's files or their folder, if you have them. It may be repeated."),
    ] = None,
    host: HostOption = LOOPBACK,
    port: PortOption = PORT,
    browser: BrowserOption = True,
    allow_host: AllowHostOption = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Set up a project of real documents, and serve the app.

    The first start downloads the documents and trains a model on them. A preliminary model makes
    suggestions until that is ready.
    """
    from laff_core.project import Project
    from laff_core.samples import eurlex
    from laff_core.samples.service import DEMO, EURLEX57K

    if files and corpus != Corpus.eurlex57k:
        raise InputError("--files goes with `laff demo eurlex57k`.")
    if files:
        eurlex.own_files(files)
    sample = EURLEX57K if corpus == Corpus.eurlex57k else DEMO
    accounts = accounts_for(workspace, host, allow_host or ())
    with listen(host, port) as listener:
        project = Project.open(workspace, sample.project, create=True)
        project.samples.set_up(sample, files or ())
        print(sample.credit, file=sys.stderr)
        run_app(listener, accounts, project.name, browser, [host, *(allow_host or ())])
