"""A workspace: one folder with models and logs, and a database in it or on a server."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from laff_core.errors import LaffError
from laff_core.progress import ignore
from laff_core.store import opening, schema
from laff_core.store.backends.sqlite import require_recent_library
from laff_core.store.connection import Database
from laff_core.store.location import is_workspace, workspace_folder

__all__ = ["Database", "Workspace"]


class Workspace:
    """An open workspace. Its schema is current, unless it is opened for `read_only`."""

    def __init__(
        self,
        folder: str | os.PathLike[str] | None = None,
        create: bool = False,
        read_only: bool = False,
    ) -> None:
        require_recent_library()
        self.folder = workspace_folder(folder)
        url = opening.url_from_environment()
        if create and not is_workspace(self.folder):
            self._create(url)
        self.database, self.version = opening.checked(self.folder, url, read_only)
        if self.version != schema.latest() and not read_only:
            self.version = schema.latest()
            try:
                self._upgrade()
            except BaseException:
                self.close()
                raise

    def read(self) -> AbstractContextManager[Database]:
        """One consistent view, which neither waits for writers nor holds them up."""
        return self.database.read()

    @contextmanager
    def write(self) -> Iterator[Database]:
        """An exclusive transaction. Its changes are on disk when the block ends."""
        with self.database.write() as db:
            if self.database.is_replaced(db) or schema.stored_version(db) != self.version:
                raise LaffError(
                    f"The workspace in {self.folder} has been moved, restored or upgraded since "
                    "it was opened, so this change was not saved. Start LAFF again."
                )
            yield db

    def close(self) -> None:
        self.database.close()

    def _create(self, url: str | None) -> None:
        opening.make_folder(self.folder)
        with opening.upkeep_lock(self.folder):
            if is_workspace(self.folder):
                return
            with opening.NewDatabase(self.folder, url) as new:
                with new.filling() as db:
                    schema.upgrade(db)
                new.install()

    def _upgrade(self) -> None:
        from laff_core.store import backup_file

        try:
            with opening.upkeep_lock(self.folder), self.database.overhaul() as db:
                found = opening.check(self.database, self.folder)
                if found != self.version:
                    backup = self.folder / backup_file.FOLDER / f"before-upgrade-{found}.zip"
                    backup_file.write(self.database, self.folder, backup, ignore)
                    schema.upgrade(db)
        except Exception as error:
            cause = str(error).partition("\n")[0]
            raise LaffError(
                f"The workspace in {self.folder} could not be upgraded, and was left as it was "
                f"for the version of LAFF that wrote it. The cause: {cause}"
            ) from error
