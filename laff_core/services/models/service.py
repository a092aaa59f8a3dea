"""A project's models: listing, loading, activating and removing them."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING

from laff_core.errors import InputError, NotFoundError
from laff_core.roles import allow
from laff_core.services.models.info import Comparison, LabelChange, ModelInfo
from laff_core.store import disk, jobs, model_files, models, predictions
from laff_core.store.pacing import in_steps
from laff_core.store.project_store import ProjectStore
from laff_core.store.workspace import Database

if TYPE_CHECKING:
    from laff_core.engine.model import Model

__all__ = ["Comparison", "LabelChange", "ModelInfo", "ModelName", "Models"]

# A number, "latest", or None for the active model.
ModelName = int | str | None
# The derived folder of the map, which needs its model only to be drawn.
MAP = "map"


class Models:
    """A project's trained models."""

    def __init__(self, store: ProjectStore) -> None:
        self._store = store

    @allow("viewer")
    def all(self) -> list[ModelInfo]:
        """Every model, newest first."""
        with self._store.read() as db:
            return self._infos(db)

    @allow("viewer")
    def active(self) -> ModelInfo | None:
        with self._store.read() as db:
            number = self._store.settings(db).active_model
            return self._infos(db, number)[0] if number else None

    @allow("viewer")
    def get(self, model: ModelName = None) -> ModelInfo:
        with self._store.read() as db:
            return self._get(db, model)

    @allow("viewer")
    def load(self, model: ModelName = None) -> "Model":
        """The one copy that all threads of this process share."""
        info = self.get(model)
        folder = model_files.model_folder(self._store, info.number)
        return model_files.load(folder, info.created_at, self._store.context.kills)

    @allow("viewer")
    def prepare(self) -> None:
        """Import the engine in the background, so that the first `load` need not wait for it."""
        # Not a daemon, since torch can crash a process that ends in the middle of its import.
        Thread(target=import_module, args=["laff_core.engine.model"], daemon=False).start()

    @allow("admin")
    def activate(self, model: int | str, pin: bool = True) -> None:
        """Make a model active. No newer one takes the place of a pinned model by itself."""
        with self._store.write() as db:
            info = self._get(db, model)
            if info.active:
                self._set_pinned(db, pin)
                return
            self._store.change(db, active_model=info.number, pinned=pin)
            message = f"Made model {info.number} active{', and pinned it' * pin}."
            self._store.record_event(db, "model", message, model=info.number)

    @allow("admin")
    def unpin(self) -> None:
        with self._store.write() as db:
            self._set_pinned(db, False)

    @allow("admin")
    def remove(self, model: int | str) -> None:
        with self._store.read() as db:
            info = self._removable(db, model)
            tagged = predictions.tagged(db, self._store.id)
        # Its suggestions go first, in steps, since there may be millions.
        in_steps(self._store.write, tagged, lambda db, x: predictions.forget(db, info.key, x))
        with self._store.write() as db:
            models.remove(db, self._removable(db, info.number).key)
            message = f"Removed model {info.number}."
            self._store.record_event(db, "model", message, model=info.number)
            self._keep_map(db, info.number)
        model_files.remove(self._store, info.number)

    def derived(self, name: str, model: ModelName = None) -> Path | None:
        """The folder that `deriving` made under this name, if there is one."""
        folder = model_files.derived_folder(self._store, self.get(model).number) / name
        return folder if folder.is_dir() else None

    @contextmanager
    def deriving(self, name: str, model: ModelName = None) -> Iterator[Path]:
        """An empty folder for data computed from a model. It appears once the block has ended."""
        number = self.get(model).number
        with model_files.draft(self._store) as folder:
            yield folder
            disk.flush(folder)
            # Holding the write lock keeps the model from being removed at this very moment.
            with self._store.write() as db:
                self._get(db, number)
                model_files.publish(folder, model_files.derived_folder(self._store, number) / name)

    def _set_pinned(self, db: Database, pinned: bool) -> None:
        settings = self._store.settings(db)
        if settings.pinned != pinned:
            self._store.change(db, pinned=pinned)
            message = f"{'Pinned' if pinned else 'Unpinned'} model {settings.active_model}."
            self._store.record_event(db, "model", message, model=settings.active_model)

    def _keep_map(self, db: Database, removed: int) -> None:
        """Hand a removed model's map to the active model, if it is the map on show."""
        active = self._store.settings(db).active_model
        newer = [info.number for info in self._infos(db) if info.number > removed]
        if active is None:
            return
        own, *preferred = (
            model_files.derived_folder(self._store, number) / MAP
            for number in (removed, active, *newer)
        )
        if own.is_dir() and not any(folder.is_dir() for folder in preferred):
            model_files.publish(own, preferred[0])

    def _removable(self, db: Database, model: ModelName) -> ModelInfo:
        info = self._get(db, model)
        if info.active:
            raise InputError(f"Model {info.number} is active. Make another active first.")
        for job in jobs.unfinished(db):
            if job.project_id == self._store.id and job.params.get("model") == info.number:
                raise InputError(f"Job {job.id} needs model {info.number}. Let it finish.")
        return info

    def _get(self, db: Database, model: ModelName) -> ModelInfo:
        wanted = self._store.settings(db).active_model if model in (None, "active") else model
        is_number = str(wanted).isdecimal() and len(str(wanted)) < 10
        if is_number and (found := self._infos(db, int(str(wanted)))):
            return found[0]
        every = self._infos(db)
        if not every:
            raise NotFoundError(
                f"The project {self._store.name!r} has no model yet. "
                "Train one on the Train page, or with `laff train`."
            )
        if model == "latest":
            return every[0]
        numbers = ", ".join(str(info.number) for info in reversed(every))
        raise NotFoundError(f"There is no model {wanted}. Use latest, or one of: {numbers}.")

    def _infos(self, db: Database, number: int | None = None) -> list[ModelInfo]:
        settings = self._store.settings(db)
        infos = []
        for record in models.records(db, self._store.id, number):
            active = record["number"] == settings.active_model
            record["comparison"] = record["comparison"] and Comparison.from_dict(
                record["comparison"]
            )
            infos.append(ModelInfo(**record, active=active, pinned=active and settings.pinned))
        return infos
