"""`laff worker`."""

import os
import signal
from typing import Annotated

import typer

from laff_core.cli import output
from laff_core.cli.options import WorkspaceOption


def worker(
    device: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            envvar="LAFF_DEVICE",
            help="cpu, cuda:N or mps. auto is the first GPU, or else the CPU.",
        ),
    ] = "auto",
    workspace: WorkspaceOption = None,
    project: Annotated[str | None, typer.Option(hidden=True)] = None,
    once: Annotated[bool, typer.Option("--once", help="Stop when the queue is empty.")] = False,
    exit_with_stdin: Annotated[bool, typer.Option("--exit-with-stdin", hidden=True)] = False,
) -> None:
    """Run the queued jobs of every project in the workspace. Start one for each GPU."""
    from laff_core.jobs import devices
    from laff_core.jobs.child import when_stdin_closes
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
