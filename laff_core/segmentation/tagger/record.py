"""What a tagger's file says about it, which can be read without loading torch."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

# It changes with the network. A file in another format counts as missing, and is learned again.
FORMAT = "tagger 1"


@dataclass(frozen=True, slots=True)
class Record:
    """A tagger's metadata."""

    language: str
    words: int
    # Boundary F1, in percent, on the passages that were held out.
    score: float
    # The files that it learned from, if a person named them.
    corpus: str | None = None
    # Otherwise, how many texts its project had.
    texts: int = 0

    def as_metadata(self) -> dict[str, str]:
        return {FORMAT: json.dumps(asdict(self))}


def read_record(path: Path) -> Record | None:
    """A tagger file's record, or None if it is missing, damaged or in another format."""
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, "numpy") as file:
            return Record(**json.loads(file.metadata()[FORMAT]))
    except (OSError, SafetensorError, KeyError, TypeError, ValueError):
        return None
