"""Data-parallel training. Every worker runs the whole recipe, and they share out its steps."""

import os
import tempfile
from collections import deque
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import psutil

from laff_core.context import NO_JOB, RunContext
from laff_core.corpus.examples import TrainingSet
from laff_core.corpus.training_set_files import open_training_set, save_training_set
from laff_core.distributed.workers import Origin, first_ready, nodes, places, reserved
from laff_core.engine.recipes import train
from laff_core.engine.settings import Settings
from laff_core.errors import InputError
from laff_core.progress import Listener, Progress, ignore

if TYPE_CHECKING:
    from laff_core.engine.model import Model


class Assignment(NamedTuple):
    """All that a worker is sent. The rest is in shared folders."""

    origin: Origin
    settings: Settings
    data: Path
    scratch: Path
    kills: int
    # This run's own, for the base model, the workers' first meeting and the new model.
    exchange: Path
    workers: int
    gpu: bool


def train_together(
    workers: int | None,
    data: TrainingSet,
    settings: Settings,
    listener: Listener = ignore,
    base: "Model | None" = None,
    context: RunContext = NO_JOB,
) -> "Model":
    """`recipes.train` on the connected cluster, by default with a worker for each GPU or node."""
    if settings.device not in ("auto", "cpu", "cuda"):
        raise InputError(f"A cluster picks its own devices. Leave out device={settings.device}.")
    gpu = settings.device == "cuda" or (settings.device == "auto" and places(gpu=True) > 0)
    workers = workers or (places(gpu) if gpu else len(nodes()))
    most = max((node.cores for node in nodes()), default=1)
    cores = next((x for x in range(most, 0, -1) if places(gpu, x) >= workers), 1)
    with (
        context.folder() as folder,
        tempfile.TemporaryDirectory(None, "cluster-", folder, ignore_cleanup_errors=True) as name,
    ):
        exchange = Path(name).absolute()
        spooled = data.folder or exchange / "data"
        if data.folder is None:
            save_training_set(data, spooled)
        if base is not None:
            (exchange / "base").mkdir()
            base.save(exchange / "base")
        device = "cuda" if gpu else "cpu"
        _run(
            Assignment(
                Origin.here(),
                replace(settings, device=device),
                spooled.absolute(),
                folder.absolute(),
                context.kills,
                exchange,
                workers,
                gpu,
            ),
            cores,
            listener,
        )
        from laff_core.engine.model import Model

        model = Model.load(exchange / "model")
    return replace(model, settings=model.settings | {"device": settings.device})


def _run(assignment: Assignment, cores: int, listener: Listener) -> None:
    import ray

    latest = Progress("Starting the workers", 0)
    with reserved(assignment.workers, cores, assignment.gpu, listener) as options:
        # A second thread answers for the first, which trains.
        kind = ray.remote(TrainingActor).options(**options, max_concurrency=2)
        members = [kind.remote() for _ in range(assignment.workers)]
        running = [member.train.remote(assignment, rank) for rank, member in enumerate(members)]
        leading, asked = running[0], members[0].reports.remote()

        def relay(patience: float | None = 0) -> None:
            nonlocal latest, asked
            if ray.wait([asked], timeout=patience)[0]:
                reports, asked = ray.get(asked), members[0].reports.remote()
                for report in reports:
                    listener(report)
                    latest = Progress(report.stage, report.fraction)
            listener(latest)  # Only so can it cancel.

        # Any member's failure ends the run. Once the leader is done, the rest do not matter.
        while leading in running:
            running.remove(ended := first_ready(running, relay))
            ray.get(ended)
        for _ in range(2):  # The question that is out may be older than the last report.
            relay(None)


class TrainingActor:
    """One worker, as a Ray actor."""

    def __init__(self) -> None:
        self._reports: deque[Progress] = deque()

    def reports(self) -> list[Progress]:
        """What is new: every point of a curve, and the latest progress."""
        new = [self._reports.popleft() for _ in range(len(self._reports))]
        return [report for report in new[:-1] if report.curves] + new[-1:]

    def train(self, assignment: Assignment, rank: int) -> None:
        """Run the recipe as this rank. The leader leaves the model in the exchange folder."""
        from laff_core.engine.model import Model
        from laff_core.engine.training.process_group import ProcessGroup, join

        exchange, group = assignment.exchange, ProcessGroup(rank, assignment.workers)
        assignment.origin.adopt(assignment.data, exchange)
        os.environ.pop("LAFF_DEVICE", None)  # Ray shows a worker only its own GPU.
        _use_the_clusters_network()
        base = Model.load(exchange / "base") if (exchange / "base").is_dir() else None
        listener = self._reports.append if group.is_leader else ignore
        join(group, exchange / "rendezvous", assignment.gpu)
        context = RunContext(assignment.scratch, assignment.kills, group.rank, group.size)
        model = train(
            open_training_set(assignment.data), assignment.settings, listener, base, context
        )
        if group.is_leader:
            (exchange / "model").mkdir()
            model.save(exchange / "model")


def _use_the_clusters_network() -> None:
    """torch would go by the host's name, which may stand for another interface than Ray's."""
    from ray.util import get_node_ip_address

    for interface, addresses in psutil.net_if_addrs().items():
        if get_node_ip_address() in (x.address for x in addresses):
            os.environ.setdefault("GLOO_SOCKET_IFNAME", interface)
            os.environ.setdefault("NCCL_SOCKET_IFNAME", f"={interface}")
