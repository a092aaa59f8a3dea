"""The signs that memory has run out."""

from contextlib import suppress

from laff_core import scratch

HALVINGS_A_KILL, MOST_KILLS = 2, 8

# torch's allocators for the CPU, CUDA and MPS, and the libraries below them.
_SIGNS = (
    "out of memory",
    "can't allocate memory",
    "not enough memory",
    "invalid buffer size",
    "_alloc_failed",
    "bad_alloc",
)


def is_out_of_memory(error: BaseException) -> bool:
    """Whether the same work might succeed in smaller parts."""
    worded = isinstance(error, RuntimeError) and any(x in str(error).lower() for x in _SIGNS)
    return worded or isinstance(error, MemoryError)


def first_halvings() -> int:
    """How often to halve this job's work at once, since the system kills for want of memory."""
    if (folder := scratch.current()) is not None:
        with suppress(OSError, ValueError):
            return HALVINGS_A_KILL * min(int((folder / "kills").read_text()), MOST_KILLS)
    return 0
