"""Finding and caching the files that are derived from a model."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from laff_core.services.models.service import Models
from laff_core.store.project_store import ProjectStore

T = TypeVar("T")


def newest(store: ProjectStore, name: str) -> tuple[int, Path] | None:
    """The active model's folder of this name or, until there is one, the newest other model's."""
    models = Models(store)
    for info in sorted(models.all(), key=lambda info: not info.active):
        if folder := models.derived(name, info.number):
            return info.number, folder
    return None


def stamp(folder: Path) -> tuple[Path, int, int]:
    """A cache key that differs whenever the folder has been built again."""
    status = folder.stat()
    return folder, status.st_ino, status.st_mtime_ns


def loaded(store: ProjectStore, name: str, folder: Path, load: Callable[[Path], T]) -> T:
    """What `load` makes of the folder. One is kept in memory under each name."""
    return store.cached(("derived", name), stamp(folder), lambda: load(folder))
