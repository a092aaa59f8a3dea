"""Large changes: whole or absent wherever they stop, and never long in the way of a correction."""

import threading
from contextlib import contextmanager
from dataclasses import replace
from itertools import count

import pytest

from laff_core import Document, Label, Project
from laff_core.corpus.records import Span
from laff_core.errors import LaffError, NotFoundError, UnavailableError
from laff_core.services.curation.corrections.service import Edit
from laff_core.services.documents import DocumentFilter
from laff_core.services.imports import feed
from laff_core.services.writing import backlog, bulk_change
from laff_core.store import deleting, documents, freshness, labels, pacing
from laff_core.store.leases import Expiry
from laff_core.store.project_store import ProjectStore, open_project
from tests import corpora

OLD = corpora.documents(count=24)
NEW = [replace(x, id=f"new-{x.id}") for x in corpora.documents(count=24, seed=3)]
AMENDED = [replace(x, text=f"{x.text} Amended.", labels=("wax",)) for x in OLD]
SECOND_EDITION = [Label("wax", "wax"), *(replace(x, name=x.name.upper()) for x in corpora.LABELS)]
TABLES = ("contents", "documents", "labels", "backlog", "bulk_changes")


@pytest.fixture(autouse=True)
def small_steps(monkeypatch):
    for name in ("FEWEST", "FIRST", "MOST"):
        monkeypatch.setattr(pacing, name, 12)
    monkeypatch.setattr(pacing, "PAUSE_SECONDS", 0)
    monkeypatch.setattr(bulk_change, "DONE_AT_ONCE", 5)
    monkeypatch.setattr("laff_core.services.curation.corrections.service.DONE_AT_ONCE", 5)


@contextmanager
def watched(project, before=lambda: None, inside=lambda db: None):
    """Calls `before` ahead of each write transaction, and `inside` at its start and its end."""
    workspace = project.store.workspace
    write = workspace.write

    @contextmanager
    def watching():
        workspace.write = write
        try:
            before()
        finally:
            workspace.write = watching
        with write() as db:
            inside(db)
            yield db
            inside(db)

    workspace.write = watching
    try:
        yield
    finally:
        del workspace.write


def full_after(writes):
    """From then on nothing is written, which also is all that a killed process leaves."""
    left = count(writes, -1)

    def before():
        if next(left) <= 0:
            raise UnavailableError("The disk is full.")

    return before


def shown(project):
    """What lists, counts and searches say, without waiting for anything."""
    store = project.store
    with store.read() as db:
        stored = (
            documents.counts(db, store.id),
            len(documents.headers(db, store.id)),
            len(list(documents.families(db, store.id))),
            sorted(documents.titles(db, store.id, [x.id for x in OLD + NEW])),
            sorted(freshness.newer_than(db, store.id, 0)),
            labels.companions(db, store.id, "honey", 50),
            labels.sample_documents(db, store.id, "honey", 50),
        )
    fresh = Project(ProjectStore(store.workspace, store.id, store.name))
    return (
        stored,
        [(x.id, x.split, x.labels) for x in fresh.documents.find(limit=100).rows],
        fresh.documents.count(DocumentFilter(search="amended")),
        fresh.vocabulary.labels(),
        fresh.vocabulary.counts(None),
        fresh.corrections.history().total,
    )


def rows(project):
    with project.store.read() as db:
        query = "SELECT count(*) FROM {} WHERE project_id = " + str(project.store.id)
        return {table: db.exec_driver_sql(query.format(table)).scalar() for table in TABLES}


def sentence_labels(folder, among):
    lines = [{"id": x.id, "segments": [{"start": 0, "end": 3, "labels": ["wine"]}]} for x in among]
    return corpora.write_jsonl(folder / "sentences.jsonl", lines)


CHANGES = {
    "import": lambda project, _: project.imports.add(NEW + AMENDED, SECOND_EDITION),
    "merge": lambda project, _: project.vocabulary.merge("honey", "wine"),
    "corrections": lambda project, folder: project.imports.corrections(
        sentence_labels(folder, OLD)
    ),
}


@pytest.mark.parametrize("kind", CHANGES)
def test_wherever_it_stops_it_is_whole_or_absent_and_leaves_nothing(project, tmp_path, kind):
    def filled(name):
        opened = Project(open_project(project.store.workspace, name, create=True))
        opened.imports.add(OLD, corpora.LABELS)
        return opened

    subject, finished = filled("first"), filled("finished")
    CHANGES[kind](finished, tmp_path)
    before, after = [(shown(x), rows(x)) for x in (subject, finished)]
    outcomes = []
    for writes in count():
        try:
            with watched(subject, full_after(writes)):
                CHANGES[kind](subject, tmp_path)
            expected = after
        except UnavailableError:
            expected = before
        stopped_early = rows(subject)["bulk_changes"]
        bulk_change.finish_committed(subject.store)
        assert shown(subject) == expected[0]
        bulk_change.tidy(subject.store)
        assert (shown(subject), rows(subject)) == expected
        outcomes.append(expected is after)
        if expected is after:
            if not stopped_early:
                break
            subject = filled(f"again {writes}")
    assert outcomes == sorted(outcomes)
    assert min(outcomes.count(False), outcomes.count(True)) > 3
    assert not any((project.workspace / "locks").iterdir())


def test_new_documents_show_all_at_once_while_corrections_go_on(project):
    project.imports.add(OLD, corpora.LABELS)
    views = [shown(project)[:-1]]

    def meanwhile():
        project.corrections.record([Edit("reject", OLD[0].id, labels=["saffron"])])
        views.append(shown(project)[:-1])

    with watched(project, meanwhile):
        project.imports.add(NEW, SECOND_EDITION)
    changed = [view != views[0] for view in views]
    assert changed == sorted(changed) and changed.count(False) > 8
    assert all(view == shown(project)[:-1] for view in views[changed.index(True) :])
    assert project.corrections.history().total == len(views) - 1


def test_an_import_takes_back_nothing_that_people_do_meanwhile(project):
    project.imports.add(OLD, corpora.LABELS)
    turns = iter(OLD)

    def meanwhile():
        id = next(turns).id
        project.corrections.record([Edit("add", id, labels=["saffron"])])
        project.inbox.assign([id], "curator-1")

    with watched(project, meanwhile):
        project.imports.add(AMENDED, [Label("wax", "wax")])
    touched = len(OLD) - len(list(turns))
    listed = [(x.labels, x.assignee) for x in project.documents.find().rows]
    assert listed[:touched] == [(("wax", "saffron"), "curator-1")] * touched
    assert listed[touched:] == [(("wax",), None)] * (len(OLD) - touched)


@pytest.mark.sqlite_only
def test_no_transaction_grows_with_the_size_of_a_change(project, tmp_path, monkeypatch):
    monkeypatch.setattr(feed, "BATCH_DOCUMENTS", 50)
    many = [Document(str(n), "", f"Lot {n} was sold.", ("honey", f"l{n}")) for n in range(200)]
    ids, totals = [x.id for x in many], []
    with watched(project, inside=lambda db: totals.append(db.connection.total_changes)):
        project.imports.add(many)
        project.imports.add([replace(x, text="Sold.", labels=("honey", "wine")) for x in many])
        project.vocabulary.merge("honey", "wine")
        project.imports.corrections(sentence_labels(tmp_path, many))
        undone = project.corrections.undo("import")
        assert len({entry.id for entry in undone}) == 200
        assert len(project.corrections.revert(undone[0].group)) == 200
        project.inbox.assign(ids, "curator-1")
        project.documents.trash(ids)
        assert project.documents.purge(ids[:150]) == 150
        project.delete()
    written = [end - start for start, end in zip(totals[::2], totals[1::2], strict=True)]
    assert max(written) < len(many) < sum(written) / 20


def test_a_deleted_project_is_gone_at_once_and_its_rows_follow(project):
    project.imports.add(OLD, corpora.LABELS)
    with watched(project, full_after(2)), pytest.raises(UnavailableError):
        project.delete()
    assert Project.names(project.workspace) == []
    with pytest.raises(NotFoundError, match="deleted"):
        project.corrections.record([Edit("noise", OLD[-1].id)])
    assert Project.open(project.workspace, create=True).documents.count() == 0
    deleting.finish(project.store.workspace)
    assert not any(rows(project).values())


def test_a_second_import_waits_for_its_turn_and_an_index_misses_neither(project):
    project.imports.add(OLD, corpora.LABELS)
    store, waiting = project.store, threading.Event()

    def listener(progress):
        if progress.stage == "Waiting for another import":
            waiting.set()

    second = threading.Thread(target=project.imports.add, args=[NEW], kwargs={"listener": listener})
    with bulk_change.bulk_change(store) as first:
        first.lock_project()
        second.start()
        assert waiting.wait(60)
        bulk_change.tidy(store)
        assert rows(project)["bulk_changes"] == 2
    second.join()

    marks = []

    def paste(progress):
        if progress.stage == "Storing":
            project.imports.paste("Pasted after the import had stored its text.")
            with store.read() as db:
                marks.append(freshness.newest_content(db, store.id))

    project.imports.add([Document("late", "", "Read first, and whole last.")], listener=paste)
    with store.read() as db:
        assert "late" in freshness.newer_than(db, store.id, marks[0])


def test_a_frozen_import_loses_its_turn_and_then_stores_nothing(project, monkeypatch):
    project.imports.add(OLD, corpora.LABELS)

    def freeze():
        if rows(project)["documents"] > len(OLD) and bulk_change.EXPIRY.seconds:
            monkeypatch.setattr(bulk_change, "EXPIRY", Expiry(0, 45))
            # It may only have been asleep, along with whoever looks.
            bulk_change.tidy(project.store)
            assert rows(project)["documents"] > len(OLD)
            monkeypatch.setattr(bulk_change, "EXPIRY", Expiry(0, 0))
            project.imports.add(NEW[:1])

    with watched(project, freeze), pytest.raises(LaffError, match="took it over"):
        project.imports.add(NEW)
    bulk_change.tidy(project.store)
    assert project.documents.count() == rows(project)["contents"] == len(OLD) + 1


@pytest.mark.parametrize("reopened", [False, True])
def test_half_of_a_re_import_is_finished_by_an_export_or_the_next_command(project, reopened):
    project.imports.add(OLD, corpora.LABELS)

    def fail_when_half_done():
        if 0 < project.documents.count(DocumentFilter(search="amended")) < len(OLD):
            raise UnavailableError("The disk is full.")

    with watched(project, fail_when_half_done):
        assert project.imports.add(AMENDED, [Label("wax", "wax")]).amended == len(OLD)
    assert rows(project)["backlog"]
    if reopened:
        Project.open(project.workspace).close()
        assert not rows(project)["backlog"]
    assert [x.example.text for x in project.documents.states()] == [x.text for x in AMENDED]


def test_a_correction_comes_after_imported_ones_that_are_still_in_the_backlog(project, tmp_path):
    project.imports.add(OLD, corpora.LABELS)
    last, told = OLD[-1].id, []

    def meanwhile():
        if project.corrections.last() and not told:
            [entry] = project.corrections.record([Edit("noise", last, Span("text", 0, 3))], "me")
            told.extend(project.corrections.notices([entry.key]).conflicts)

    with watched(project, meanwhile):
        project.imports.corrections(sentence_labels(tmp_path, OLD))
    assert [entry.action for entry in project.corrections.history(last).rows] == [
        "noise",
        "confirm",
    ]
    assert [conflict.overruled for conflict in told] == [True]
    assert project.corrections.history().total == len(OLD) + 1


def test_a_task_that_can_never_be_done_blocks_no_other(project, tmp_path, monkeypatch, caplog):
    project.imports.add(OLD, corpora.LABELS)
    append = backlog._append_entries

    def faulty(store, db, entries):
        assert all(entry.document != OLD[13].id for entry in entries)
        append(store, db, entries)

    monkeypatch.setattr(backlog, "_append_entries", faulty)
    project.imports.corrections(sentence_labels(tmp_path, OLD))
    assert (project.corrections.history().total, rows(project)["bulk_changes"]) == (len(OLD) - 1, 0)
    assert OLD[13].id in caplog.text


def test_what_happens_between_reading_and_storing_is_not_overlooked(project):
    def before_storing(act):
        return lambda progress: progress.stage == "Storing" and act()

    plain = Document("d", "", "Article 1")
    project.imports.add([plain], corpora.LABELS)
    labelling = before_storing(
        lambda: project.imports.add([replace(plain, labels=("honey",), split="test")])
    )
    with pytest.raises(LaffError, match="Someone else changed"):
        project.imports.add([plain], listener=labelling)
    assert project.documents.get("d").split == "test"

    noise = before_storing(
        lambda: project.corrections.record([Edit("noise", "d", Span("text", 0, 9))])
    )
    project.imports.add([replace(plain, text="Article 12 is another.")], listener=noise)
    assert len(project.documents.get("d").unanchored) == 1
