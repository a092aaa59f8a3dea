"""A map's file of points. It quotes documents, so a purge must reach it too."""

import json
import shutil
from collections.abc import Container
from pathlib import Path
from typing import Any

from laff_core.atomic_write import atomic_write
from laff_core.store.model_files import derived_folder
from laff_core.store.project_store import ProjectStore

_POINTS = "map.json"
# A point that keeps its row among the map's places, and is of no document.
_BLANK: list[Any] = ["", 0, "text", 0, 0, "", [], False, "unknown"]


def write(folder: Path, stored: dict[str, Any]) -> None:
    """`stored` has `segments`, which are rows that start with a document's id."""
    with atomic_write(folder / _POINTS) as draft:
        draft.write_text(json.dumps(stored))


def read(folder: Path) -> dict[str, Any]:
    return dict(json.loads((folder / _POINTS).read_text()))


def forget(store: ProjectStore, documents: Container[str]) -> None:
    """Blank these documents' points in every map of the project."""
    for file in derived_folder(store, 0).parent.glob(f"*/*/{_POINTS}"):
        try:
            stored = read(file.parent)
            points = [_BLANK if row[0] in documents else row for row in stored["segments"]]
            if points != stored["segments"]:
                write(file.parent, stored | {"segments": points})
        except (OSError, ValueError):
            # As on a full disk. A map can be drawn again.
            shutil.rmtree(file.parent, ignore_errors=True)
