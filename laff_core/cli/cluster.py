"""The options by which `laff train` and `laff predict` use a Ray cluster."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import Annotated

from laff_core.cli.options import value
from laff_core.context import NO_JOB, RunContext
from laff_core.errors import InputError

_HEADING = "On a Ray cluster"

RayOption = Annotated[
    str | None,
    value("ADDRESS", "Its HOST:PORT, auto, or local to start one here.", heading=_HEADING),
]
WorkersOption = Annotated[
    int | None,
    value("N", "How many share the work.", "to suit the cluster", _HEADING, min=1, max=1024),
]


def cluster_at(address: str | None, workers: int | None) -> AbstractContextManager[None]:
    """A block that is connected, if there is an address."""
    if address is None:
        if workers is not None:
            raise InputError("--workers is for a Ray cluster. Add --ray ADDRESS, or --ray local.")
        return nullcontext()
    from laff_core.distributed.connection import connected

    return connected(address, workers)


@contextmanager
def training_on(address: str | None, workers: int | None) -> Iterator[RunContext]:
    """A context whose trainings run on the cluster, if there is an address."""
    with cluster_at(address, workers):
        if address is None:
            yield NO_JOB
            return
        from laff_core.distributed.training import train_together

        yield RunContext(trainer=partial(train_together, workers))
