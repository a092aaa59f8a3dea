"""The process that a worker starts for one job. Its arguments are workspace, job and attempt."""

import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

from laff_core.errors import LaffError
from laff_core.jobs.running import Run
from laff_core.store import jobs
from laff_core.store.project_store import all_projects
from laff_core.store.workspace import Workspace


def when_stdin_closes(act: Callable[[], object]) -> None:
    """A pipe closes however its writer dies, so this is how a child outlives no parent."""

    def wait() -> None:
        while os.read(sys.stdin.fileno(), 1024):
            pass
        act()

    threading.Thread(target=wait, name="parent", daemon=True).start()


def main(folder: str, id: str, attempt: str) -> None:
    when_stdin_closes(lambda: os._exit(1))
    if sys.platform != "win32":
        # People at the app come first.
        os.nice(5)
    workspace = Workspace(folder)
    with workspace.read() as db:
        job = jobs.get(db, int(id))
    for store in all_projects(workspace):
        if job and (job.project_id, job.attempt) == (store.id, int(attempt)):
            with suppress(LaffError):
                Run(store, job).execute()


if __name__ == "__main__":
    main(*sys.argv[1:])
