"""`laff demo`: the app, on real data that it sets up by itself."""

import sys

from laff_core.cli.options import WorkspaceOption
from laff_core.cli.serve import (
    LOOPBACK,
    PORT,
    AllowHostOption,
    BrowserOption,
    HostOption,
    PortOption,
    listen,
    run_app,
)


def demo(
    workspace: WorkspaceOption = None,
    host: HostOption = LOOPBACK,
    port: PortOption = PORT,
    browser: BrowserOption = True,
    allow_host: AllowHostOption = None,
) -> None:
    """Serve the app, with a project of Medline abstracts.

    The first start downloads the abstracts and trains a model on them.
    """
    from laff_core.jobs.demo import CREDIT, PROJECT, set_up
    from laff_core.project import Project

    with listen(host, port) as listener:
        project = Project.open(workspace, PROJECT, create=True)
        set_up(project.store)
        print(CREDIT, file=sys.stderr)
        run_app(listener, project.workspace, PROJECT, browser, [host, *(allow_host or ())])
