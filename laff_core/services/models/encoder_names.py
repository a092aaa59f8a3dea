"""Telling an encoder's name on the model hub from a path, which only the command line may give."""

import re
from pathlib import Path

_PART = r"[A-Za-z0-9][A-Za-z0-9_.-]{0,95}"


def could_be_path(encoder: object) -> bool:
    """Whether an encoder's name could be read as a path. A folder outranks a name on the hub."""
    name = str(encoder).strip()
    if name in ("auto", "corpus", "static"):
        return False
    return not re.fullmatch(rf"{_PART}(/{_PART})?", name) or ".." in name or Path(name).exists()
