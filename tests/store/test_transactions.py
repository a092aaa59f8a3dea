import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select

from laff_core import Document, LaffError
from laff_core.errors import NotFoundError, UnavailableError
from laff_core.services.curation.corrections.service import Edit
from laff_core.services.documents import DocumentFilter
from laff_core.store.backends import base, fair_lock
from laff_core.store.tables import projects
from laff_core.store.workspace import Workspace

REVISION = select(projects.c.revision)


@pytest.fixture
def apart(monkeypatch):
    """Handles that are opened from now on share nothing, like those of different processes."""
    monkeypatch.setattr(fair_lock.FairLock, "of", lambda _: fair_lock.FairLock())


def test_a_read_is_one_view_and_holds_up_no_writer(project):
    with project.store.read() as db:
        before = db.scalar(REVISION)
        with project.store.write() as other:
            project.store.touch(other)
        assert db.scalar(REVISION) == before
    assert project.settings().revision == before + 1


def test_writers_are_alone(project, workspace, apart):
    def count_up(_):
        own = Workspace(workspace)
        for _ in range(10):
            with own.write() as db:
                project.store.change(db, revision=db.scalar(REVISION) + 1)
        own.close()

    before = project.settings().revision
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count_up, range(4)))
    assert project.settings().revision == before + 40


def test_a_writer_does_not_wait_for_ever(project, workspace, apart, monkeypatch):
    monkeypatch.setattr(base, "PATIENCE_SECONDS", 0.05)
    for other in (project.store.workspace, Workspace(workspace)):
        with project.store.write(), pytest.raises(UnavailableError, match="busy"), other.write():
            pass
        with other.write() as db:
            project.store.touch(db)


def test_threads_are_served_in_the_order_that_they_came():
    lock, served, threads = fair_lock.FairLock(), [], []

    def wait(number):
        with lock.hold(60):
            served.append(number)

    with lock.hold(60):
        for number in range(8):
            threads.append(threading.Thread(target=wait, args=[number]))
            threads[-1].start()
            while len(lock._waiting) < number + 2:
                threading.Event().wait(0.001)
    wait(8)
    assert served == list(range(9))


@pytest.mark.skipif(sys.platform == "win32", reason="There the turnstile is always open.")
def test_a_tireless_writer_lets_another_process_in(project, workspace, apart, monkeypatch):
    monkeypatch.setattr(fair_lock, "TURNSTILE_SECONDS", 60)
    other, entered = Workspace(workspace), threading.Event()

    def write_once():
        with other.write():
            entered.set()

    with ThreadPoolExecutor(1) as pool:
        with project.store.write():
            pool.submit(write_once)
            while not is_waiting(project.store.workspace):
                entered.wait(0.002)
        with project.store.write():
            assert entered.is_set()


def is_waiting(workspace):
    if workspace.database.kind == "SQLite":
        with fair_lock._opened(workspace.folder / ".turnstile") as try_to_enter:
            return not try_to_enter()
    with workspace.read() as db:
        return db.exec_driver_sql("SELECT count(*) FROM pg_locks WHERE NOT granted").scalar()


@pytest.mark.sqlite_only
def test_a_full_disk_is_put_into_words_and_loses_nothing(corpus_project):
    corpus_project.corrections.record([Edit("noise", "train-1")])
    with pytest.raises(LaffError, match="disk is full"), corpus_project.store.write() as db:
        db.exec_driver_sql("PRAGMA max_page_count = 1")
        db.exec_driver_sql("UPDATE projects SET uri_prefix = hex(zeroblob(5000000))")
    assert corpus_project.corrections.history().total == 1


def test_any_text_comes_back_as_it_was_and_in_the_same_order(project):
    odd = ["a\0b", "a\x01b", "a\x01\x01b", "a\x01\x02b", "Z", "a%s:x", "é", "a\\0", "z😀" * 400]
    project.imports.add([Document(x, x, f"{x} wax {x}.", (x,)) for x in odd])
    for text in odd:
        project.corrections.record([Edit("reject", text, labels=[text], key=text[:50])], text[:50])
        [entry] = project.corrections.history(document=text).rows
        assert (entry.labels, entry.key) == ((text,), text[:50])
    found = project.documents.find(DocumentFilter(search="wax"))
    assert {(row.id, row.title) for row in found.rows} == {(text, text) for text in odd}
    assert project.corrections.users() == sorted(text[:50] for text in odd)


def test_numbers_have_64_bits(corpus_project):
    assert corpus_project.documents.find(DocumentFilter(), 2**40, 5).rows == []
    assert corpus_project.corrections.history(offset=2**40).rows == []
    with pytest.raises(NotFoundError):
        corpus_project.jobs.get(2**40)
    with corpus_project.store.write() as db:
        corpus_project.store.workspace.database.skip_keys(db, {"corrections": 2**32})
    corpus_project.corrections.record([Edit("noise", "train-1")])
    assert corpus_project.corrections.history().rows[0].id == 2**32 + 1
    assert corpus_project.corrections.unlearned() == 1
