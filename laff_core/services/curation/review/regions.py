"""Regions: lists of segments picked on the Map, kept in files so that an address can name one."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from laff_core.atomic_write import atomic_write
from laff_core.corpus.records import Span
from laff_core.errors import NotFoundError
from laff_core.store import disk
from laff_core.store.project_store import ProjectStore

# A project keeps this many, the most recently picked.
MOST_REGIONS = 100
_KEY_LENGTH = 16


def save(store: ProjectStore, places: Iterable[tuple[str, Span]]) -> str:
    """Keep these segments, and return their key, which is a hash of them."""
    text = json.dumps([[document, *span] for document, span in places])
    key, folder = sha256(text.encode()).hexdigest()[:_KEY_LENGTH], _folder(store)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with atomic_write(folder / f"{key}.json") as draft:
            draft.write_text(text)
    except OSError as error:
        raise disk.unwritable("the region", error) from error
    # Another tab may be clearing them out too.
    with suppress(FileNotFoundError):
        newest_first = sorted(folder.glob("*.json"), key=lambda x: -x.stat().st_mtime_ns)
        for old in newest_first[MOST_REGIONS:]:
            old.unlink()
    return key


def load(store: ProjectStore, key: str) -> list[tuple[str, Span]]:
    if re.fullmatch(f"[0-9a-f]{{{_KEY_LENGTH}}}", key):
        with suppress(FileNotFoundError):
            rows = json.loads((_folder(store) / f"{key}.json").read_text())
            return [(document, Span(*span)) for document, *span in rows]
    raise NotFoundError("This project does not have that region. Draw it again on the Map.")


def _folder(store: ProjectStore) -> Path:
    return store.folder / "regions"
