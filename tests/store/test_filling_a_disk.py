"""An import fills a real disk: a small tmpfs, mounted where only one process sees it."""

import json
import random
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import pytest

from laff_core import Document, Project
from laff_core.services.imports import feed
from laff_core.store.disk import DiskFullError
from laff_core.upkeep.doctor import examine

pytestmark = pytest.mark.sqlite_only

# With room for the log at its largest and the reserve for it, which vary with the pace of steps.
DISK_MEGABYTES = 32


def documents(prefix, count):
    chance = random.Random(0)
    words = [f"{chance.getrandbits(40):x}" for _ in range(20_000)]
    for number in range(count):
        yield Document(f"{prefix}{number}", "", " ".join(chance.choices(words, k=400)))


def crowded_out(folder):
    """How many texts are left when another program takes the last byte in mid-import."""

    def source():
        for number, document in enumerate(documents("huge", 100_000)):
            if number == 500:
                with suppress(OSError), (folder / "other").open("wb", buffering=0) as file:
                    while True:
                        file.write(bytes(4096))
            yield document

    with closing(Project.open(folder, create=True)) as project:
        with pytest.raises(DiskFullError):
            project.imports.add(source())
        assert (folder / "other").exists() and project.imports.paste("There is space again.")
        with project.store.read() as db:
            return db.exec_driver_sql("SELECT count(*) FROM contents").scalar() - 1


def fill(folder, can_shrink):
    """What the disk and the doctor say before and after an import that is too large."""
    Project.open(folder, create=True).close()
    if not can_shrink:
        with closing(sqlite3.connect(folder / "laff.db")) as db:
            db.executescript("PRAGMA auto_vacuum = NONE; VACUUM")
    with closing(Project.open(folder)) as project:
        project.imports.add(documents("old", 20))
        free = shutil.disk_usage(folder).free
        with pytest.raises(DiskFullError):
            project.imports.add(documents("huge", 100_000))
        with project.store.read() as db:
            texts = db.exec_driver_sql("SELECT count(*) FROM contents").scalar()
            reusable = project.store.workspace.database.reusable_bytes(db)
        lost = free - shutil.disk_usage(folder).free
        said = {x.check: (x.level, x.detail) for x in examine(folder, machine=False)}
        project.imports.add(documents("new", 200))
        stored = project.documents.count()
    shutil.rmtree(folder)
    return {"texts": texts, "lost": lost, "reusable": reusable, "said": said, "stored": stored}


def test_the_space_of_an_import_that_fills_the_disk_is_free_again(tmp_path):
    mount = f'mount -t tmpfs -o size={DISK_MEGABYTES}m small "$0" && "$@"'
    on_small_disk = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, tmp_path]
    if not shutil.which("unshare") or subprocess.run([*on_small_disk, "true"]).returncode:
        pytest.skip("This system lets no user mount a disk.")
    command = [*on_small_disk, sys.executable, "-m", __name__, tmp_path]
    root = Path(__file__).parents[2]
    new, old, left = json.loads(subprocess.run(command, cwd=root, stdout=subprocess.PIPE).stdout)
    assert left == 0
    for found in (new, old):
        assert (found["texts"], found["stored"]) == (20, 220)
        assert found["lost"] - found["reusable"] < 300_000
        assert found["said"]["changes"][0] == "ok"
        assert "fault" not in [level for level, _ in found["said"].values()]
    assert new["lost"] < 300_000
    assert old["reusable"] > 1_000_000
    assert "which it will reuse" in old["said"]["disk"][1]


if __name__ == "__main__":
    feed.BATCH_DOCUMENTS = 100
    workspace = Path(sys.argv[1], "workspace")
    print(json.dumps([fill(workspace, True), fill(workspace, False), crowded_out(workspace)]))
