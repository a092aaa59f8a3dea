"""Reserving workers on a Ray cluster, and explaining their failures."""

import os
import re
import socket
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from laff_core.engine.out_of_memory import is_out_of_memory
from laff_core.errors import InputError, LaffError
from laff_core.progress import Listener, Progress

SECONDS_A_LOOK = 0.25
# Ray counts Apple's and Intel's GPUs too, while workers use CUDA alone.
_WITHOUT_CUDA = re.compile(r"accelerator_type:(M\d(-.+)?|Apple.*|Intel.*)")


class Node(NamedTuple):
    """The cores and CUDA cards of one machine of the cluster."""

    cores: int
    gpus: int

    @classmethod
    def of(cls, resources: Mapping[str, float]) -> "Node":
        gpus = 0 if any(map(_WITHOUT_CUDA.fullmatch, resources)) else resources.get("GPU", 0)
        return cls(int(resources["CPU"]), int(gpus))

    def places(self, cores: int, gpu: bool) -> int:
        """How many such workers it can hold."""
        return min(self.cores // cores, self.gpus) if gpu else self.cores // cores


def nodes() -> list[Node]:
    """The cluster's nodes that can run work."""
    import ray

    found = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    return [Node.of(x) for x in found if x.get("CPU", 0) >= 1]


def places(gpu: bool, cores: int = 1) -> int:
    """How many such workers the cluster can hold."""
    return sum(node.places(cores, gpu) for node in nodes())


@contextmanager
def reserved(workers: int, cores: int, gpu: bool, listener: Listener) -> Iterator[dict[str, Any]]:
    """Reserve workers, and give Ray's options for them. Their work is stopped afterwards."""
    from ray.util import placement_group, remove_placement_group
    from ray.util.scheduling_strategies import PlacementGroupSchedulingStrategy

    if not 0 < workers <= (most := places(gpu, cores)):
        raise InputError(
            f"The cluster has {most} {'CUDA cards' if gpu else 'cores'} for work, and each "
            "worker needs one. Ask for fewer workers, or add nodes."
        )
    # All or none, so that two trainings cannot each hold half of what both wait for.
    bundle = {"CPU": float(cores), "GPU": 1.0} if gpu else {"CPU": float(cores)}
    group = placement_group([bundle] * workers, "SPREAD")
    try:
        with explained():
            while not group.wait(4 * SECONDS_A_LOOK):
                listener(Progress("Waiting for room on the cluster", 0))
            strategy = PlacementGroupSchedulingStrategy(group)
            yield {"num_cpus": cores, "num_gpus": int(gpu), "scheduling_strategy": strategy}
    finally:
        remove_placement_group(group)


def first_ready(pending: Sequence[Any], meanwhile: Callable[[], object]) -> Any:
    """One of Ray's futures or streams that has something to give."""
    import ray

    while not (ready := ray.wait(list(pending), timeout=SECONDS_A_LOOK)[0]):
        meanwhile()
    return ready[0]


@contextmanager
def explained() -> Iterator[None]:
    """Raise a worker's error as it was there, and put Ray's own into words."""
    from ray import exceptions

    try:
        yield
    except exceptions.RayTaskError as error:
        cause = error.cause
        if isinstance(cause, LaffError | OSError) or is_out_of_memory(cause):
            raise cause from None
        raise LaffError(f"A worker failed ({type(cause).__name__}: {cause}).") from error
    except exceptions.OutOfMemoryError as error:
        raise LaffError("A node of the cluster ran out of memory. Use fewer workers.") from error
    except exceptions.RayError as error:
        raise LaffError(
            f"A worker died or could not start ({type(error).__name__}). Check that its node is "
            "up, has memory to spare, and has LAFF installed."
        ) from error


class Origin(NamedTuple):
    """The process that hands out the work."""

    version: str
    folder: Path

    @classmethod
    def here(cls) -> "Origin":
        return cls(version("laff"), Path.cwd())

    def adopt(self, *shared: Path) -> None:
        """On a worker: check that it is set up alike, and take relative paths to mean the same."""
        node = socket.gethostname()
        if (own := version("laff")) != self.version:
            raise LaffError(f"Node {node} has LAFF {own}, not {self.version}. Install the same.")
        for path in shared:
            if not path.exists():
                raise LaffError(
                    f"Node {node} cannot see {path}. Every node needs the workspace and the "
                    "input at the same paths."
                )
        if self.folder.is_dir():
            os.chdir(self.folder)
