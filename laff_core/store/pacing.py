"""Long writing in short transactions, with pauses between them for everyone else."""

import time
from collections.abc import Callable, Iterable
from itertools import islice
from typing import TypeVar

from laff_core.store.connection import Database, Write

T = TypeVar("T")

# What a step aims to spend before its commit, whose own time depends more on the disk.
STEP_SECONDS = 0.05
FEWEST, FIRST, MOST = 40, 100, 2000
# Long enough for a waiting writer to notice that the lock is free.
PAUSE_SECONDS = 0.003
# After having had to wait for the lock, this many steps leave others half of the time.
POLITE_STEPS = 10
SLOWEST_BEGINNING_SECONDS = 0.01


class Pace:
    """An adaptive batch size: how many items of one kind of work make a step."""

    def __init__(self, write: Write) -> None:
        self._write = write
        self._size = FIRST
        self._resume_at = 0.0
        self._polite = 0
        # Beginning takes some time even when the lock is free, above all over a network.
        self._quickest = SLOWEST_BEGINNING_SECONDS

    def run(self, items: Iterable[T], work: Callable[[Database, list[T]], object]) -> None:
        """Do `work` on all items, a transaction for each batch. Items are drawn between them."""
        source = iter(items)
        while batch := list(islice(source, self._size)):
            time.sleep(max(self._resume_at - time.monotonic(), 0))
            asked = time.monotonic()
            with self._write() as db:
                began = time.monotonic()
                work(db, batch)
                worked = time.monotonic() - began
            ended = time.monotonic()
            self._quickest = min(self._quickest, began - asked)
            waited = began - asked - self._quickest > PAUSE_SECONDS
            self._polite = POLITE_STEPS if waited else self._polite - 1
            self._resume_at = ended + (ended - began if self._polite > 0 else PAUSE_SECONDS)
            fitting = int(len(batch) * STEP_SECONDS / max(worked, 1e-6))
            self._size = min(max(fitting, FEWEST), 2 * self._size, MOST)


def in_steps(write: Write, items: Iterable[T], work: Callable[[Database, list[T]], object]) -> None:
    Pace(write).run(items, work)
