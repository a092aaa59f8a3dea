"""A job in a process of its own: how a worker starts and watches it, and what it runs."""

import gc
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

from laff_core.child_process import POLL_SECONDS, ChildProcess, python_module, when_stdin_closes
from laff_core.errors import LaffError
from laff_core.jobs import claims, devices
from laff_core.jobs.claims import Interruption
from laff_core.jobs.running import Run
from laff_core.store import jobs
from laff_core.store.jobs import Job
from laff_core.store.project_store import all_projects
from laff_core.store.workspace import Workspace

# How long a cancelled job has to stop by itself.
GRACE_SECONDS = 2.0


def run_in_child(workspace: Workspace, job: Job, stopping: threading.Event) -> Interruption:
    """Run the job until its process ends. The answer is the cause, in case the job has not."""
    command = python_module(__name__, str(workspace.folder), str(job.id), str(job.attempt))
    env = {**os.environ, devices.VARIABLE: job.device or "cpu"}
    with ChildProcess(command, env=env) as child:
        deadline = float("inf")
        while child.poll() is None:
            is_over = stopping.wait(POLL_SECONDS) or time.monotonic() > deadline
            if is_over or child.has_hung():
                return claims.STOPPED if is_over else claims.STUCK
            if not _is_wanted(workspace, job):
                deadline = min(deadline, time.monotonic() + GRACE_SECONDS)
    if stopping.is_set():
        return claims.STOPPED
    if sys.platform != "win32" and child.returncode == -signal.SIGKILL:
        return claims.KILLED
    return claims.CRASHED if child.returncode else claims.DATABASE_AWAY


def _is_wanted(workspace: Workspace, job: Job) -> bool:
    try:
        with workspace.read() as db:
            current = jobs.get(db, job.id)
    except LaffError:
        return True
    if current is None or current.cancelling:
        return False
    return (current.state, current.attempt) == ("running", job.attempt)


def main(folder: str, id: str, attempt: str) -> None:
    when_stdin_closes(lambda: os._exit(1))
    # Importing torch and training make millions of objects and hardly any cycles.
    gc.set_threshold(50_000)
    # People at the app come first, for the processor and for memory.
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(5)
    if sys.platform == "linux":
        with suppress(OSError):
            Path("/proc/self/oom_score_adj").write_text("800")
    # The failure is in the job's record, or else the worker puts the job back.
    with suppress(LaffError):
        workspace = Workspace(folder)
        with workspace.read() as db:
            job = jobs.get(db, int(id))
        for store in all_projects(workspace):
            if job and (job.project_id, job.attempt) == (store.id, int(attempt)):
                Run(store, job).execute()
    # Python would spend a second on collecting them as it exits, while the lane stays taken.
    gc.freeze()


if __name__ == "__main__":
    main(*sys.argv[1:])
