"""Zip files. Members are read in place, so no name in an archive ever becomes a path."""

import struct
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import IO

from laff_core.corpus.readers import limits
from laff_core.corpus.readers.source import DAMAGE, Member, Source

MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
# Of Office files before 2007, and of newer ones that have a password.
COMPOUND_MAGIC = b"\xd0\xcf\x11\xe0"

_BROKEN = (*DAMAGE, ValueError, OverflowError, NotImplementedError, OSError, struct.error)
_LOCKED, _UTF8_NAME = 0x1, 0x800


@contextmanager
def opened(source: Source) -> Iterator[zipfile.ZipFile]:
    """The archive, once its size is known to be within the limits."""
    with source.seekable() as file, _directory(source, file) as archive:
        members = archive.infolist()
        if len(members) > limits.MOST_FILES:
            raise limits.LimitError(
                f"{source.name}: it holds more than {limits.MOST_FILES:,} files, "
                "which is the limit. Divide it into parts."
            )
        if any(info.flag_bits & _LOCKED for info in members):
            raise source.error("it is locked with a password. Unpack it, and import the files.")
        # Reading a member stops at its stated size, so a false one gains nothing.
        source.allowance.spend(sum(info.file_size for info in members))
        yield archive


def holds(source: Source, *names: str) -> bool:
    """Whether the file is a zip with one of these members, as Office files are."""
    if not source.head.startswith(MAGIC) or source.suffix == ".zip":
        return False
    with source.seekable() as file, _directory(source, file) as archive:
        return not set(names).isdisjoint(archive.namelist())


def member(source: Source, archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Member:
    return Member(partial(_open_member, archive, info), info.file_size, source.allowance)


def part(source: Source, archive: zipfile.ZipFile, name: str) -> Source | None:
    """One of the XML files that an Office file is made of."""
    try:
        return Source(member(source, archive, archive.getinfo(name)), source.name)
    except KeyError:
        return None


def path_of(info: zipfile.ZipInfo) -> list[str]:
    """The parts of a member's name, without any that point outside the archive."""
    name = info.filename
    if not info.flag_bits & _UTF8_NAME:
        # macOS and Linux write UTF-8 without saying so.
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return [part for part in name.replace("\\", "/").split("/") if part not in ("", ".", "..")]


def _directory(source: Source, file: IO[bytes]) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(file)
    except _BROKEN:
        raise source.error("it is damaged or cut short. Copy it again.") from None


def _open_member(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> IO[bytes]:
    try:
        return archive.open(info)
    except NotImplementedError:
        raise OSError(0, "it is packed in an unusual way, so unpack the zip first") from None
    except _BROKEN as error:
        raise zipfile.BadZipFile from error
