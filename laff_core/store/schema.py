"""The version of a database's schema, and the migrations that raise it."""

import threading
from pathlib import Path

from sqlalchemy import Connection, inspect

import laff_app
from laff_core.errors import InputError, LaffError
from laff_core.store.backends.base import driver

MIGRATIONS = Path(laff_app.__path__[0], "db")
# Alembic keeps the running migration in globals.
_ALEMBIC = threading.Lock()


class NewerVersionError(InputError):
    """The data was written by a later version of LAFF."""


def known_versions() -> list[str]:
    return sorted(path.name[:4] for path in MIGRATIONS.glob("versions/[0-9]*.py"))


def latest() -> str:
    return known_versions()[-1]


def version(db: Connection) -> str | None:
    """The schema's version, or None for a database that LAFF has not set up."""
    return stored_version(db) if inspect(db).has_table("alembic_version") else None


def stored_version(db: Connection) -> str | None:
    """The schema's version, found more quickly, for a database that LAFF has set up."""
    rows = driver(db).execute("SELECT version_num FROM alembic_version").fetchall()
    return rows[0][0] if rows else None


def refuse_newer(found: str, what: str) -> None:
    if found not in known_versions():
        raise too_new(what)


def too_new(what: str) -> NewerVersionError:
    return NewerVersionError(
        f"{what} was written by a newer version of LAFF, and was left untouched. "
        "Upgrade LAFF to open it."
    )


def upgrade(db: Connection, target: str = "head") -> None:
    """Run migrations within the caller's transaction, which must be an overhaul."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    before = _broken_references(db)
    with _ALEMBIC:
        command.upgrade(config, target)
    if _broken_references(db) > before:
        raise LaffError("A migration left rows that refer to missing ones.")


def _broken_references(db: Connection) -> int:
    """How many rows refer to missing ones. PostgreSQL never stores any."""
    if db.dialect.name != "sqlite":
        return 0
    return db.exec_driver_sql("SELECT count(*) FROM pragma_foreign_key_check").scalar_one()
