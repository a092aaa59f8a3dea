"""How a failure is put into words, for commands and jobs alike."""

from laff_core.errors import LaffError


def known_cause(error: Exception) -> str | None:
    """A message that a user can act on, or None if the failure is unexpected."""
    if isinstance(error, LaffError):
        return str(error)
    if isinstance(error, MemoryError):
        return "LAFF ran out of memory. Close other programs, or use fewer documents."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename or 'A file'} could not be used: {error.strerror}."
    return None
