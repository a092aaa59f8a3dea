"""What SQLite needs on other systems."""

import sqlite3
import sys
from contextlib import closing
from pathlib import PureWindowsPath

import pytest

from laff_core import LaffError, Project
from laff_core.store.backends.sqlite import uri_of

pytestmark = pytest.mark.sqlite_only


def test_a_commit_asks_the_drive_to_empty_its_cache(project):
    with project.store.write() as db:
        asked = [db.exec_driver_sql(f"PRAGMA {x}").scalar() for x in ("synchronous", "fullfsync")]
    assert asked == [2, 1]


def test_an_old_library_is_refused_before_anything_is_made(workspace, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.34.1")
    with pytest.raises(LaffError, match=r"needs SQLite 3\.35 or newer.*has 3\.34\.1"):
        Project.open(workspace, create=True)
    assert not workspace.exists()


def test_a_drive_letter_follows_a_slash():
    assert uri_of(PureWindowsPath(r"C:\Åsa #1\laff.db")) == "file:///C:/%C3%85sa%20%231/laff.db"


@pytest.mark.skipif(sys.platform == "win32", reason="There it would take a real share.")
def test_a_windows_share_opens(tmp_path):
    # Here, the first folders of a path with two leading slashes stand in for server and share.
    share = PureWindowsPath(f"/{tmp_path}/what? 100%.db")
    assert share.drive.startswith("\\\\")
    with closing(sqlite3.connect(f"{uri_of(share)}?mode=rwc", uri=True)) as db:
        db.execute("CREATE TABLE made (here)")
    assert (tmp_path / "what? 100%.db").is_file()
