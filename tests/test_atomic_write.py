import errno
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from laff_core.atomic_write import PREFIX, atomic_write, remove_drafts, sync


def make(path, text, is_folder):
    if is_folder:
        (path / "inner").mkdir(parents=True)
    (path / "inner" / text if is_folder else path).write_text(text)


def texts_in(folder):
    return [x.read_text() for x in folder.rglob("*") if x.is_file()]


@pytest.mark.parametrize("is_folder", [False, True])
def test_the_target_changes_wholly_or_not_at_all(tmp_path, is_folder):
    target = tmp_path / "target"
    for text in ("first", "second"):
        with atomic_write(target) as draft:
            make(draft, text, is_folder)
            assert target.exists() == (text == "second")
        assert texts_in(tmp_path) == [text]
    with pytest.raises(KeyboardInterrupt), atomic_write(target) as draft:
        make(draft, "third", is_folder)
        raise KeyboardInterrupt
    assert texts_in(tmp_path) == ["second"] and list(tmp_path.iterdir()) == [target]


def test_a_folder_is_put_back_if_its_successor_cannot_be_renamed(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    make(tmp_path / "target", "old", is_folder=True)
    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(OSError), atomic_write(tmp_path / "target") as draft:
        make(draft, "new", is_folder=True)
    assert texts_in(tmp_path / "target") == ["old"]


def test_contents_are_synced_before_the_rename_and_the_name_after(tmp_path, monkeypatch):
    target, synced = tmp_path / "target", {}
    monkeypatch.setattr(os, "fsync", lambda x: synced.update({os.fstat(x).st_ino: target.exists()}))
    with atomic_write(target) as draft:
        make(draft, "text", is_folder=True)
    before = {x.stat().st_ino: False for x in (target, *target.rglob("*"))}
    assert synced == {**before, tmp_path.stat().st_ino: True}
    assert sync(target) == len("text")


def test_a_folder_that_has_been_taken_away_is_not_made_again(tmp_path):
    with pytest.raises(FileNotFoundError), atomic_write(tmp_path / "gone" / "target"):
        pass


def test_only_drafts_are_removed(tmp_path):
    make(tmp_path / f"{PREFIX}0", "cut short", is_folder=True)
    make(tmp_path / "target", "whole", is_folder=True)
    remove_drafts(tmp_path)
    assert texts_in(tmp_path) == ["whole"]


@pytest.mark.parametrize("can_flush", [True, False])
def test_a_mac_flushes_the_drives_cache_where_it_can(tmp_path, monkeypatch, can_flush):
    def control(descriptor, command):
        if not can_flush:
            raise OSError(errno.ENOTSUP, "Operation not supported")
        done.append(command)

    done, fcntl = [], SimpleNamespace(fcntl=control, F_FULLFSYNC="flush")
    (tmp_path / "file").write_text("text")
    monkeypatch.setattr("laff_core.atomic_write.sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setitem(sys.modules, "fcntl", fcntl)
    monkeypatch.setattr(os, "fsync", lambda _: done.append("sync"))
    sync(tmp_path / "file")
    assert done == ["flush" if can_flush else "sync"]
