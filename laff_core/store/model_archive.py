"""A model as one file: a zip of its folder, with a description of where it came from."""

import re
import shutil
import zipfile
import zlib
from pathlib import Path
from typing import IO

from laff_core.errors import InputError

DESCRIPTION = "laff-model.json"
LARGEST_DESCRIPTION = 500_000_000
LARGEST_MODEL = 20_000_000_000
# Only these names are ever unpacked: no path, and nothing that could hold code.
_MEMBER = re.compile(r"model/(\w[\w.-]{0,100}\.(?:json|safetensors))", re.ASCII)


def pack(stream: IO[bytes], folder: Path, description: bytes) -> None:
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        archive.writestr(DESCRIPTION, description)
        for path in sorted(folder.iterdir()):
            if _MEMBER.fullmatch(name := f"model/{path.name}"):
                # Weights hardly shrink, and trying takes long.
                stored = zipfile.ZIP_STORED if path.suffix == ".safetensors" else None
                archive.write(path, name, stored)


def unpack(path: Path, folder: Path) -> bytes:
    """Put the model's files in `folder`, and give the description."""
    if not path.is_file():
        raise InputError(f"There is no file at {path}. Check the path.")
    try:
        with zipfile.ZipFile(path) as archive:
            for member, name in _members(archive, path, folder):
                with archive.open(member) as packed, (folder / name).open("wb") as unpacked:
                    shutil.copyfileobj(packed, unpacked, 1 << 20)
            return archive.read(DESCRIPTION)
    # RuntimeError is how zipfile reports a password, and a compression that it lacks.
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise InputError(
            f"{path.name} is not a LAFF model, or is damaged or cut short. Export it again."
        ) from error


def _members(
    archive: zipfile.ZipFile, path: Path, folder: Path
) -> list[tuple[zipfile.ZipInfo, str]]:
    if DESCRIPTION not in archive.namelist():
        raise InputError(f"{path.name} is not a LAFF model. Use a file from `laff export model`.")
    members = []
    for member in archive.infolist():
        if match := _MEMBER.fullmatch(member.filename):
            members.append((member, match[1]))
        elif member.filename != DESCRIPTION and not member.is_dir():
            raise InputError(
                f"{path.name} holds {member.filename[:80]!r}, which is no part of a model. "
                "Export the model again."
            )
    size = sum(member.file_size for member, _ in members)
    limit = min(LARGEST_MODEL, shutil.disk_usage(folder).free)
    if size > limit or archive.getinfo(DESCRIPTION).file_size > LARGEST_DESCRIPTION:
        raise InputError(
            f"{path.name} unpacks to more than the {limit / 1e9:.1f} GB that there is room for."
        )
    return members
