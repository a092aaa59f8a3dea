"""A workspace: one folder with the database, models and logs. Nothing in it names its own path."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

import orjson
from filelock import FileLock
from sqlalchemy import URL, Connection, Engine, create_engine, event, inspect, text
from sqlalchemy.exc import DatabaseError, IntegrityError

from laff_core.errors import InputError, LaffError, NotFoundError
from laff_core.store.location import DATABASE, workspace_folder

# How long a writer waits for its turn.
PATIENCE_SECONDS = 120

# Lets the layers above name the type without importing SQLAlchemy.
Database = Connection


class Workspace:
    """An open workspace, whose schema is current."""

    def __init__(self, folder: str | os.PathLike[str] | None = None, create: bool = False) -> None:
        self.folder = workspace_folder(folder)
        if not (self.folder / DATABASE).exists():
            if not create:
                raise NotFoundError(
                    f"There is no workspace in {self.folder}. `laff import` creates one."
                )
            try:
                self.folder.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise InputError(
                    f"{self.folder} cannot hold a workspace: {error.strerror}. "
                    "Choose a folder that you can write to."
                ) from error
        self._engine = _sqlite_engine(self.folder / DATABASE)
        try:
            self._migrate()
        except BaseException:
            self.close()
            raise

    def read(self) -> AbstractContextManager[Database]:
        """One consistent view, which neither waits for writers nor holds them up."""
        return self._transaction("BEGIN")

    def write(self) -> AbstractContextManager[Database]:
        """The only writer until the block ends. By then its changes are on disk."""
        return self._transaction("BEGIN IMMEDIATE")

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Database]:
        try:
            with self._engine.begin() as db:
                db.exec_driver_sql(begin)
                yield db
        except IntegrityError:
            raise
        except DatabaseError as error:
            raise LaffError(
                f"The database {self.folder / DATABASE} could not be used: {error.orig}."
            ) from error

    def _migrate(self) -> None:
        migrations = Path(str(files("laff_app") / "db"))
        known = sorted(path.name[:4] for path in migrations.glob("versions/[0-9]*.py"))
        with self.read() as db:
            version = _version(db)
        if version == known[-1]:
            return
        if version is not None and version not in known:
            raise InputError(
                f"The workspace in {self.folder} was written by a newer version of LAFF, "
                "and was left untouched. Upgrade LAFF to open it."
            )
        from alembic import command
        from alembic.config import Config

        config = Config()
        config.set_main_option("script_location", str(migrations).replace("%", "%%"))
        with FileLock(self.folder / ".migration.lock"):
            with self._engine.connect() as db:
                db.exec_driver_sql("PRAGMA journal_mode = WAL")
            with self.write() as db:
                config.attributes["connection"] = db
                command.upgrade(config, "head")


def _version(db: Database) -> str | None:
    if not inspect(db).has_table("alembic_version"):
        return None
    return db.scalar(text("SELECT version_num FROM alembic_version"))


def _sqlite_engine(path: Path) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        # The driver's own transactions cannot take the write lock as they begin.
        connect_args={"isolation_level": None, "timeout": PATIENCE_SECONDS},
        max_overflow=-1,
        json_serializer=_to_json,
        json_deserializer=orjson.loads,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        connection.execute("PRAGMA foreign_keys = ON")
        # An acknowledged correction must survive a power cut.
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA cache_size = -32000")
        connection.execute("PRAGMA journal_size_limit = 33554432")

    return engine


def _to_json(value: Any) -> str:
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).decode()
