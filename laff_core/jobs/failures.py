"""How a failure is put into words, for commands and jobs alike."""

import re

from laff_core.engine.out_of_memory import is_out_of_memory
from laff_core.errors import LaffError
from laff_core.store import disk

_NO_MEMORY = "LAFF ran out of memory. Close other programs, or use fewer documents."
_NO_GPU_MEMORY = (
    "The GPU ran out of memory. Stop other programs that use it, or set a smaller batch, a "
    "smaller window or a smaller encoder."
)
_GPU = re.compile(r"\b(CUDA|CUBLAS|CUDNN|HIP|MPS)")
# Libraries that are not written in Python report it only in the text of some other error.
_WORDS_FOR_NO_SPACE = re.compile(
    r"No space left on device|Disk quota exceeded|not enough space on the disk|File too large"
    r"|\d+ requested and \d+ written|PytorchStreamWriter failed writing"
)


def known_cause(error: Exception) -> str | None:
    """A message that a user can act on, or None if the failure is unexpected."""
    if isinstance(error, LaffError):
        return str(error)
    if is_out_of_memory(error):
        return _NO_GPU_MEMORY if _GPU.search(str(error)) else _NO_MEMORY
    has_no_space = isinstance(error, OSError) and error.errno in disk.NO_SPACE
    if has_no_space or _WORDS_FOR_NO_SPACE.search(str(error)):
        return str(disk.full("this work"))
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename or 'A file'} could not be used: {error.strerror}."
    return None
