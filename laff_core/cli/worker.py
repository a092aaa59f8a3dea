"""`laff worker`."""

import os
import signal
from typing import Annotated

import typer

from laff_core.cli import output
from laff_core.cli.options import DeviceOption, WorkspaceOption, switch


def worker(
    device: DeviceOption = "auto",
    once: Annotated[bool, switch("--once", "Stop when the queue is empty.")] = False,
    workspace: WorkspaceOption = None,
    # Ignored, so that a script may give it to every command.
    project: Annotated[str | None, typer.Option(hidden=True)] = None,
    exit_with_stdin: Annotated[bool, typer.Option("--exit-with-stdin", hidden=True)] = False,
) -> None:
    """Run the queued jobs of every project.

    `laff serve` has one worker. Start a further one for each GPU.
    """
    from laff_core.child_process import when_stdin_closes
    from laff_core.jobs import devices
    from laff_core.jobs.worker import Worker
    from laff_core.store.location import is_workspace, workspace_folder

    offered = devices.device_named(device)
    # The GPU is for the jobs that are given it, each in a process of its own.
    os.environ[devices.VARIABLE] = "cpu"
    if not exit_with_stdin and not is_workspace(folder := workspace_folder(workspace)):
        output.warn(f"{folder} holds no workspace, so a new one is made. Is it the right folder?")
    running = Worker(workspace, offered, output.warn)
    if once:
        for job in running.drain():
            output.warn(f"Job {job.id} ({job.kind}): {job.state}. {job.error or ''}")
        return
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: running.stop())
    if exit_with_stdin:
        when_stdin_closes(running.stop)
    else:
        output.warn(
            f"Waiting for jobs, on {offered.name} ({offered.hardware}). Ctrl+C stops the worker."
        )
    running.serve()
