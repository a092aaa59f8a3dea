"""Looking at a whole workspace, and tampering with one."""

import shutil
from contextlib import closing

from sqlalchemy import select

from laff_core.store import copying, opening, schema
from laff_core.store.tables import metadata
from laff_core.store.workspace import Workspace


def rows_of(folder):
    """Every row of every table."""
    with closing(Workspace(folder, read_only=True)) as workspace, workspace.read() as db:
        tables = [metadata.tables[table.name] for table in copying.tables(db)]
        return {x.name: db.execute(select(x).order_by(*x.primary_key)).all() for x in tables}


def bytes_of(folder):
    """SQLite's shared memory is no part of the data, and even a reader writes to it."""
    files = [path for path in folder.rglob("*") if path.is_file() and path.name != "laff.db-shm"]
    return {path.relative_to(folder): path.read_bytes() for path in files}


def tamper(folder, *statements):
    with closing(opening.find(folder, None)) as database, database.overhaul() as db:
        for statement in statements:
            db.exec_driver_sql(statement)


def add_migration(monkeypatch, folder, *lines):
    """Make this LAFF a later one, with one more migration. Gives the version that it was."""
    was = schema.latest()
    later = shutil.copytree(schema.MIGRATIONS, folder / "later")
    imports = "import sqlalchemy as sa\nfrom alembic import op"
    head = f"{imports}\nrevision = '0900'\ndown_revision = {was!r}"
    body = "".join(f"\n    {line}" for line in lines)
    (later / "versions" / "0900_later.py").write_text(f"{head}\ndef upgrade():{body}\n")
    monkeypatch.setattr(schema, "MIGRATIONS", later)
    return was
