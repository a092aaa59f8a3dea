"""Groups a stream of documents into batches of bounded size."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from laff_core.corpus.examples import Example

MAX_DOCUMENTS, MAX_SEGMENTS = 64, 1_500


def batches(examples: Iterable[Example], singly: bool = False) -> Iterator[list[Example]]:
    """Whole documents, in order. A document is never cut, however long."""
    batch: list[Example] = []
    segments = 0
    for example in examples:
        batch.append(example)
        segments += len(example.spans)
        if singly or len(batch) == MAX_DOCUMENTS or segments >= MAX_SEGMENTS:
            yield batch
            batch, segments = [], 0
    if batch:
        yield batch


@contextmanager
def uncollected() -> Iterator[None]:
    """Pause the cycle collector. A batch's results hold no cycles, yet would set it off often."""
    was_enabled = gc.isenabled()
    if was_enabled:
        gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
