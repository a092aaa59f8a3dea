"""The signs that memory has run out."""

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


def first_halvings(kills: int) -> int:
    """How often to halve the size of a pass from the start, in a job that has been killed."""
    return HALVINGS_A_KILL * min(kills, MOST_KILLS)
