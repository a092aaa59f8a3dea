"""Folders that are slow to make, kept on disk for all test processes and for later runs."""

import hashlib
import shutil
import sys
from datetime import date
from functools import cache
from pathlib import Path

from filelock import FileLock

ROOT = Path(__file__).parents[1]
FOLDER = ROOT / ".fixture_cache"
SOURCES = ("laff_core/**/*", "db/**/*", "tests/*.py")


def copy_cached(build, target):
    """Copy to `target` the folder that `build(folder)` fills, building it only if it is stale."""
    home = FOLDER / build.__name__
    with FileLock(home.with_suffix(".lock")):
        made = home / current_key()
        if not made.exists():
            shutil.rmtree(home, ignore_errors=True)
            (draft := home / "draft").mkdir(parents=True)
            build(draft)
            draft.rename(made)
        return shutil.copytree(made, target, dirs_exist_ok=True)


@cache
def current_key():
    """A hash of the source, the fixtures, the installed packages and the day.

    The day counts because a workspace records when things happened, and pages say how long ago.
    """
    packages = sorted(x.name for entry in sys.path for x in Path(entry).glob("*.dist-info"))
    digest = hashlib.sha256(repr((sys.version, packages, date.today())).encode())
    for path in sorted(path for pattern in SOURCES for path in ROOT.glob(pattern)):
        if path.is_file() and "__pycache__" not in path.parts:
            digest.update(bytes(path.relative_to(ROOT)) + path.read_bytes())
    return digest.hexdigest()[:16]
