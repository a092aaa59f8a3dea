"""A backup: one zip with a workspace's rows, its lasting files, and a checksum of each."""

import errno
import hashlib
import json
import os
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from importlib.metadata import version as version_of
from pathlib import Path
from typing import IO
from uuid import uuid4

from pydantic import TypeAdapter
from sqlalchemy import Connection, text

from laff_core.atomic_write import atomic_write, sync
from laff_core.errors import InputError, LaffError
from laff_core.progress import Listener, Progress, portion
from laff_core.store import copying, jobs, schema
from laff_core.store.backends.base import Backend
from laff_core.store.backends.sqlite import Sqlite
from laff_core.store.column_types import Json
from laff_core.store.tables import now

FORMAT = 1
MANIFEST, ROWS = "laff-backup.json", "rows.sqlite"
FOLDER = "backups"
DRAFT_PREFIX = ".laff-backup-"
# In a project's folder, these can be computed again or belong to unfinished work.
PASSING = ("derived", "drafts", "scratch")
_ATTEMPTS = 3
_LARGEST_MANIFEST = 200_000_000
_CHUNK = 1 << 20
# No part may be "." or "..", or hold what some system takes for a separator or a drive.
_FILE = re.compile(r"projects/\d+(/(?![. ]+(/|\Z))[^/\\:\0]+)+")


@dataclass(frozen=True, slots=True)
class Manifest:
    """What a backup holds."""

    format: int
    laff: str
    schema: str
    created_at: str
    rows: dict[str, int]
    # The SHA-256 of every other member.
    files: dict[str, str] = field(default_factory=dict)
    # Models and uploads that were on record but had no files.
    missing: list[str] = field(default_factory=list)


class _OvertakenError(Exception):
    """Files were deleted after the rows had been read, so the two no longer match."""


def write(database: Backend, folder: Path, path: Path, listener: Listener) -> Manifest:
    """Back up a workspace that may be in use. The file appears whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    for left in reversed(range(_ATTEMPTS)):
        # It holds every text, and the hashes of passwords.
        with suppress(_OvertakenError), atomic_write(path, DRAFT_PREFIX, private=True) as draft:
            draft.touch(0o600)
            return _write(database, folder, draft, listener, is_last=not left)
    raise LaffError("Models or projects kept being removed during the backup. Try again.")


def _write(
    database: Backend, folder: Path, draft: Path, listener: Listener, is_last: bool
) -> Manifest:
    rows = Sqlite(draft.with_name(uuid4().hex), "rwc")
    files: dict[str, str] = {}

    def pack(names: Iterable[str], fraction: float) -> None:
        for name in names:
            listener(Progress("Packing files", fraction))
            with suppress(FileNotFoundError):
                files[name] = _pack(archive, folder / name, name)

    def lacking(wanted: set[str]) -> list[str]:
        return sorted(wanted - files.keys() - {name.rpartition("/")[0] for name in files})

    with zipfile.ZipFile(draft, "w") as archive:
        with rows.overhaul() as new, database.read() as old:
            moment, version = now().isoformat(timespec="seconds"), str(schema.version(old))
            owned, uploads = _projects(old), _uploads(old)
            models = _models(old)
            # These go first, because an import deletes its upload as it ends.
            for project in sorted(owned):
                pack(_files(folder, project, ("models", *PASSING)), 0)
            if lacking(uploads) and not is_last:
                raise _OvertakenError
            counts = copying.copy((database, old), (rows, new), portion(listener, 0, 0.6), False)
        # A model's files are in place before its row is committed, and stay until the row is gone.
        for at, model in enumerate(sorted(models)):
            pack(_files(folder, model), 0.6 + 0.2 * at / len(models))
        with database.read() as db:
            if models - _models(db) or owned - _projects(db):
                raise _OvertakenError
        missing = lacking(models | uploads)
        listener(Progress("Packing the rows", 0.8))
        files[ROWS] = _pack(archive, rows.path, ROWS)
        manifest = Manifest(FORMAT, version_of("laff"), version, moment, counts, files, missing)
        archive.writestr(MANIFEST, json.dumps(asdict(manifest), indent=2), zipfile.ZIP_DEFLATED)
    return manifest


def _projects(db: Connection) -> set[str]:
    """The folders of the projects. One without a name is being deleted."""
    ids = db.scalars(text("SELECT id FROM projects WHERE name IS NOT NULL"))
    return {f"projects/{id}" for id in ids}


def _models(db: Connection) -> set[str]:
    query = """SELECT project_id, number FROM models JOIN projects ON projects.id = project_id
        WHERE name IS NOT NULL"""
    return {f"projects/{project}/models/{number}" for project, number in db.execute(text(query))}


def _uploads(db: Connection) -> set[str]:
    """The files in projects' folders that jobs have yet to import."""
    query = "SELECT params FROM jobs WHERE state IN ('queued', 'running') AND result IS NULL"
    waiting = db.scalars(text(query).columns(params=Json))
    paths = (Path(name).as_posix() for params in waiting for name in jobs.files_in(params))
    return set(filter(_FILE.fullmatch, paths))


def _files(folder: Path, top: str, left_out: tuple[str, ...] = ()) -> Iterator[str]:
    for parent, folders, files in os.walk(folder / top):
        if Path(parent) == folder / top:
            folders[:] = [name for name in folders if name not in left_out]
        names = (Path(parent, name).relative_to(folder).as_posix() for name in sorted(files))
        yield from filter(_FILE.fullmatch, names)


def _pack(archive: zipfile.ZipFile, path: Path, name: str) -> str:
    # Weights hardly shrink, and trying takes long.
    archive.compression = (
        zipfile.ZIP_STORED if path.suffix == ".safetensors" else zipfile.ZIP_DEFLATED
    )
    archive.compresslevel = 1
    with path.open("rb") as source, archive.open(name, "w", force_zip64=True) as target:
        return _pour(source, target)


def _pour(source: IO[bytes], target: IO[bytes]) -> str:
    digest = hashlib.sha256()
    while chunk := source.read(_CHUNK):
        digest.update(chunk)
        target.write(chunk)
    return digest.hexdigest()


def describe(path: Path) -> Manifest:
    """Refuse what is plainly no backup that this version can restore."""
    with _opened(path) as archive:
        return _manifest(archive, path)


def unpack(path: Path, folder: Path, listener: Listener) -> None:
    """Put every member in an empty folder, and check each against its checksum."""
    with _opened(path) as archive:
        files = _manifest(archive, path).files
        size, free = sum(x.file_size for x in archive.infolist()), shutil.disk_usage(folder).free
        if size > free:
            raise InputError(
                f"{path.name} unpacks to {size / 1e9:,.1f} GB, and the disk has {free / 1e9:,.1f} "
                "GB free. Free some space, or restore it elsewhere."
            )
        for at, (name, checksum) in enumerate(files.items()):
            listener(Progress("Checking the backup", at / len(files)))
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with archive.open(name) as source, (folder / name).open("xb") as target:
                if _pour(source, target) != checksum:
                    raise damaged(path)
        sync(folder)


def damaged(path: Path) -> InputError:
    return InputError(
        f"{path.name} is not a LAFF backup, or is damaged or cut short. Nothing was changed. "
        "Use another file from `laff backup`."
    )


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    if not path.is_file():
        raise InputError(f"There is no file at {path}. Check the path.")
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    # RuntimeError is how zipfile reports a password, and a compression that it lacks.
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, KeyError) as error:
        raise damaged(path) from error
    except OSError as error:
        # An offset that points nowhere, or a name that is both a file's and a folder's.
        if error.errno in (None, errno.EINVAL, errno.EEXIST, errno.ENOTDIR):
            raise damaged(path) from error
        raise


def _manifest(archive: zipfile.ZipFile, path: Path) -> Manifest:
    if archive.getinfo(MANIFEST).file_size > _LARGEST_MANIFEST:
        raise damaged(path)
    found = json.loads(archive.read(MANIFEST))
    if not isinstance(found, dict) or not isinstance(found.get("format"), int):
        raise damaged(path)
    if found["format"] > FORMAT:
        raise schema.too_new(path.name)
    schema.refuse_newer(str(found["schema"]), path.name)
    manifest = TypeAdapter(Manifest).validate_python(found)
    listed = sorted(archive.namelist()) == sorted([MANIFEST, *manifest.files])
    if not listed or {x for x in manifest.files if not _FILE.fullmatch(x)} != {ROWS}:
        raise damaged(path)
    return manifest
