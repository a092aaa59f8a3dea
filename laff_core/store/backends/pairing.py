"""Which folder a PostgreSQL database belongs to.

The folder's link and the database hold the same random id. A copy of the folder would too, so the
database also lists the places where the link really is. A place is known by the link's inode,
which moving and mounting keep and copying does not, or else by its host and path.
"""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, column, delete, insert, inspect, select, table

from laff_core.atomic_write import sync
from laff_core.errors import InputError, LaffError
from laff_core.host import this_host
from laff_core.store.backends.base import driver
from laff_core.store.column_types import Json, PlainText
from laff_core.store.location import LINK

TABLE = table("pairing", column("id", PlainText), column("places", Json))

Place = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Link:
    """A folder's record of its PostgreSQL database."""

    url: str
    id: str


def read_link(folder: Path) -> Link | None:
    path = folder / LINK
    try:
        found = json.loads(path.read_bytes())
        return Link(str(found["url"]), str(found["id"]))
    except FileNotFoundError:
        return None
    except (ValueError, LookupError, TypeError):
        raise LaffError(
            f"{path} is damaged. It should hold the url and the id of the workspace's database: "
            '{"url": "postgresql://…", "id": "…"}, with the id from the table `pairing`.'
        ) from None


def write_link(path: Path, link: Link, is_secret: bool) -> None:
    path.touch(0o600 if is_secret else 0o666, exist_ok=False)
    path.write_text(json.dumps(asdict(link), indent=2), encoding="utf-8")
    sync(path)


def place_of(link_file: Path, folder: Path | None = None) -> Place:
    """Where a link file is: its inode, host and folder.

    `folder` is the workspace's, if the link is a draft that lies elsewhere.
    """
    folder = folder or link_file.parent
    status = link_file.stat()
    return {"inode": status.st_ino, "host": this_host(), "folder": str(folder)}


def id_of(db: Connection) -> str | None:
    row = driver(db).execute("SELECT id FROM pairing").fetchone()
    return row[0] if row else None


def places(db: Connection) -> list[Place]:
    return db.scalar(select(TABLE.c.places)) or []


def pair(db: Connection, id: str, known: list[Place]) -> None:
    unpair(db)
    db.execute(insert(TABLE).values(id=id, places=known))


def unpair(db: Connection) -> None:
    db.execute(delete(TABLE))


def check_id(db: Connection, name: str, folder: Path, link: Link) -> None:
    if not inspect(db).has_table(TABLE.name) or id_of(db) != link.id:
        raise InputError(
            f"The database {name} does not belong to the workspace in {folder}. "
            "Check LAFF_DATABASE_URL and the folder, or restore a backup."
        )


def check_place(db: Connection, name: str, folder: Path) -> None:
    here, known = place_of(folder / LINK), places(db)
    for place in known:
        if place["inode"] == here["inode"] or {**place, "inode": here["inode"]} == here:
            return
    home = f"{known[-1]['folder']} on {known[-1]['host']}" if known else "another folder"
    raise InputError(
        f"{folder} looks like a copy of {home}, and two folders cannot share the database {name}. "
        "For a real copy, use `laff backup` and `laff restore`. If this is the same folder, moved "
        "or mounted elsewhere, run `laff move-database --adopt`."
    )
