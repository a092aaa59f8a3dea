"""Works on several batches at once. Kernels and torch let other threads run meanwhile."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from threading import Thread
from typing import TypeVar

import torch

Item = TypeVar("Item")
Result = TypeVar("Result")

# About a quarter of the work holds the interpreter's lock, so more would only wait for it.
MOST_THREADS = 4


def in_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map`, on as many cores as torch may use. Only the caller's thread draws on `items`.

    It also does the first item itself, which builds what is cached, and may be the only one.
    """
    cores, items = torch.get_num_threads(), iter(items)
    yield from map(work, islice(items, 1 if cores > 1 else None))
    threads, pending = min(cores, MOST_THREADS), deque[Future[Result]]()
    pool = ThreadPoolExecutor(threads, "predict", _use_cores, (cores // threads, cores))
    try:
        while True:
            try:
                item = next(items)
            except Exception as end:
                # What came before a bad item is not lost.
                yield from (future.result() for future in pending)
                if isinstance(end, StopIteration):
                    return
                raise
            pending.append(pool.submit(work, item))
            if len(pending) > threads:
                yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _use_cores(own: int, usual: int) -> None:
    """Limit torch in this thread alone.

    A thread takes the number last set anywhere when it first asks, so another sets that back.
    """
    torch.get_num_threads()
    torch.set_num_threads(own)
    restorer = Thread(target=torch.set_num_threads, args=(usual,))
    restorer.start()
    restorer.join()
