"""The options by which `laff train` and `laff predict` use a Ray cluster."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import Annotated

import typer

from laff_core.errors import InputError

RayOption = Annotated[
    str | None,
    typer.Option(
        "--ray",
        metavar="ADDRESS",
        help="Work on a Ray cluster: its HOST:PORT, auto, or local to start one here.",
    ),
]
WorkersOption = Annotated[
    int | None,
    typer.Option(
        min=1, max=1024, metavar="N", show_default="to suit the cluster", help="With --ray."
    ),
]


def cluster_at(address: str | None, workers: int | None) -> AbstractContextManager[None]:
    """A block that is connected, if there is an address."""
    if address is None:
        if workers is not None:
            raise InputError("--workers is for a Ray cluster. Add --ray ADDRESS, or --ray local.")
        return nullcontext()
    from laff_core.cluster.connection import connected

    return connected(address, workers)


@contextmanager
def training_on(address: str | None, workers: int | None) -> Iterator[None]:
    """Trainings in this block run there. The address is stored nowhere."""
    with cluster_at(address, workers):
        if address is None:
            yield
            return
        from laff_core.cluster.training import train_together
        from laff_core.training.recipes import delegating

        with delegating(partial(train_together, workers)):
            yield
