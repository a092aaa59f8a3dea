"""Where long work keeps what it has done so far, so that it can go on after a crash."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

_folder: ContextVar[Path | None] = ContextVar("scratch", default=None)


def current() -> Path | None:
    """The running job's folder, which holds what its earlier attempts left. None outside a job.

    Never create it: it is taken away from an attempt that has been replaced, whose writes must
    then fail.
    """
    return _folder.get()


@contextmanager
def using(folder: Path | None) -> Iterator[None]:
    token = _folder.set(folder)
    try:
        yield
    finally:
        _folder.reset(token)


@contextmanager
def anywhere() -> Iterator[Path]:
    """The job's folder, or outside a job a temporary one."""
    if (folder := current()) is not None:
        yield folder
        return
    with tempfile.TemporaryDirectory(prefix="laff-", ignore_cleanup_errors=True) as name:
        yield Path(name)
