"""Model folders, which appear whole or not at all, and the one loaded copy of each."""

import shutil
import threading
import time
from collections import OrderedDict
from collections.abc import Container, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import uuid4

from laff_core import atomic_write
from laff_core.context import RunContext
from laff_core.errors import LaffError
from laff_core.store.project_store import ProjectStore

if TYPE_CHECKING:
    from laff_core.engine.model import Model

# A project's active model and one to compare it with, and a few projects' active ones.
CACHED_OF_A_PROJECT, CACHED_IN_ALL = 2, 4
ABANDONED_AFTER_SECONDS = 24 * 3600
DRAFTS = "drafts"

_loaded: "OrderedDict[tuple[Path, object], Model]" = OrderedDict()
_bookkeeping = threading.Lock()
_loading = threading.Lock()


def model_folder(store: ProjectStore, number: int) -> Path:
    return store.folder / "models" / str(number)


def derived_folder(store: ProjectStore, number: int) -> Path:
    """Where things computed from a model are kept. All of it can be computed again."""
    return store.folder / "derived" / str(number)


@contextmanager
def draft(store: ProjectStore) -> Iterator[Path]:
    """An empty folder, which is deleted afterwards unless it was published."""
    # What a killed job leaves in its own folder is deleted as soon as that is noticed.
    own = store.context.scratch
    within = own if own and own.is_relative_to(store.folder) else store.folder
    drafts = within / DRAFTS
    drafts.mkdir(parents=within == store.folder, exist_ok=True)
    remove_abandoned(drafts)
    folder = drafts / uuid4().hex
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def remove_abandoned(parent: Path, wanted: Container[Path] = ()) -> None:
    """Delete the folders in `parent` that a killed process left behind."""
    for folder in parent.iterdir():
        try:
            is_old = folder.stat().st_mtime < time.time() - ABANDONED_AFTER_SECONDS
            if is_old and folder not in wanted:
                shutil.rmtree(folder, ignore_errors=True)
        except FileNotFoundError:
            continue


def publish(folder: Path, target: Path) -> None:
    """Give a flushed draft its name for good, in place of whatever had it."""
    target.parent.mkdir(parents=True, exist_ok=True)
    atomic_write.publish(folder, target)
    # Up to the workspace, since any of these folders may be new.
    for parent in target.parents[1:4]:
        atomic_write.sync_names(parent)


def remove_unrecorded(store: ProjectStore) -> None:
    """Delete a model that was published by a transaction that then never committed."""
    if model_folder(store, store.settings().last_model + 1).exists():
        with store.write() as db:
            shutil.rmtree(model_folder(store, store.settings(db).last_model + 1), True)


def load(folder: Path, stamp: object, kills: int = 0) -> "Model":
    """The process's shared copy. `stamp` tells apart models that have had the same path."""
    key = (folder, stamp)
    if (model := _recall(key)) is not None:
        return model
    with _loading:
        if (model := _recall(key)) is not None:
            return model
        if not folder.is_dir():
            raise LaffError(
                f"The files of model {folder.name} are missing from {folder}. "
                "Put them back, make another model active, or train a new one."
            )
        from laff_core.engine.model import Model

        try:
            model = Model.load(folder, RunContext(kills=kills))
        except (LaffError, MemoryError):
            raise
        except Exception as error:
            raise LaffError(
                f"The files of model {folder.name} in {folder} are damaged. "
                "Make another model active, or train a new one."
            ) from error
        with _bookkeeping:
            _loaded[key] = model
            siblings = [other for other in _loaded if other[0].parent == folder.parent]
            for other in siblings[:-CACHED_OF_A_PROJECT]:
                del _loaded[other]
            while len(_loaded) > CACHED_IN_ALL:
                _loaded.popitem(last=False)
        return model


def _recall(key: tuple[Path, object]) -> "Model | None":
    with _bookkeeping:
        if key in _loaded:
            _loaded.move_to_end(key)
        return _loaded.get(key)


def remove(store: ProjectStore, number: int) -> None:
    folder = model_folder(store, number)
    with _bookkeeping:
        for key in [key for key in _loaded if key[0] == folder]:
            del _loaded[key]
    shutil.rmtree(folder, ignore_errors=True)
    shutil.rmtree(derived_folder(store, number), ignore_errors=True)
