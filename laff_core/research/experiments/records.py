"""What experiments keep in a project's folder. Every file appears whole or not at all."""

import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import orjson
from filelock import FileLock, Timeout

from laff_core.corpus.writers import replacing
from laff_core.progress import Listener, Progress
from laff_core.store.project_store import ProjectStore

Record = dict[str, Any]


class Records:
    """The stored setups and runs of a project's experiments.

    A setup's record names its runs. A run's folder holds its result, or how far it has got.
    """

    def __init__(self, store: ProjectStore) -> None:
        self._store = store
        self._folder = store.folder / "experiments"

    def setups(self) -> list[Record]:
        found = map(read, (self._folder / "setups").glob("*.json"))
        return [record for record in found if record]

    def save_setup(self, key: str, record: Record) -> None:
        self._save(self._folder / "setups" / f"{key}.json", record)

    def remove_setup(self, key: str) -> None:
        (self._folder / "setups" / f"{key}.json").unlink(missing_ok=True)

    def run_folder(self, key: str) -> Path:
        return self._folder / "runs" / key

    def result(self, key: str) -> Record | None:
        return read(self.run_folder(key) / "result.json")

    def save_result(self, key: str, result: Record) -> None:
        self._save(self.run_folder(key) / "result.json", result)

    @contextmanager
    def holding(self, key: str, listener: Listener) -> Iterator[None]:
        """Lock a run for the block.

        Wait for any other process that is making this run. One that dies lets go.
        """
        lock = self._lock(key)
        while not lock.is_locked:
            try:
                lock.acquire(timeout=1)
            except Timeout:
                listener(Progress("Waiting for another experiment to finish this run", 0))
        try:
            yield
        finally:
            lock.release()

    def remove_runs(self, keys: Collection[str]) -> None:
        """Delete these runs, except for those that are being made."""
        for key in keys:
            with suppress(Timeout), self._lock(key).acquire(blocking=False):
                shutil.rmtree(self.run_folder(key), ignore_errors=True)

    def remove_unused_runs(self) -> None:
        # Folders are listed first, since a setup is recorded before its runs are begun.
        keys = {path.name for path in (self._folder / "runs").glob("*")}
        self.remove_runs(keys - {key for x in self.setups() for key in x["runs"].values()})

    def _save(self, path: Path, record: Record) -> None:
        """In a transaction, so that a job that has lost its claim cannot."""
        with self._store.write():
            write(path, record)

    def _lock(self, key: str) -> FileLock:
        (self._folder / "locks").mkdir(parents=True, exist_ok=True)
        return FileLock(self._folder / "locks" / key)


def read(path: Path) -> Record | None:
    """A record from its file. A damaged file counts as missing, so its work is done again."""
    try:
        record: Record = orjson.loads(path.read_bytes())
    except (FileNotFoundError, orjson.JSONDecodeError):
        return None
    return record


def write(path: Path, record: Record) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write(orjson.dumps(record, option=orjson.OPT_SERIALIZE_NUMPY))
