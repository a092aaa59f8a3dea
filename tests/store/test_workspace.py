import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import select
from sqlalchemy.exc import IntegrityError

from laff_core import Document, InputError, LaffError, Project
from laff_core.corpus.records import Span
from laff_core.corpus.spans import PackedSpans, pack
from laff_core.services.curation.corrections.service import Edit
from laff_core.services.documents import DocumentFilter
from laff_core.store import search_index


def test_looking_creates_nothing(workspace):
    assert Project.names(workspace) == []
    with pytest.raises(InputError, match="no workspace"):
        Project.open(workspace)
    assert not workspace.exists()


def test_a_file_that_is_not_a_database_gets_a_message(tmp_path):
    (tmp_path / "laff.db").write_text("My shopping list. " * 50)
    with pytest.raises(LaffError, match="not a database"):
        Project.open(tmp_path)
    with pytest.raises(InputError, match="cannot hold a workspace"):
        Project.open(tmp_path / "laff.db", create=True)


def test_several_openers_can_create_one_workspace_at_once(tmp_path):
    folder = tmp_path / "100% odd? name#é"
    with ThreadPoolExecutor(4) as pool:
        opened = list(pool.map(lambda _: Project.open(folder, create=True), range(4)))
    assert {project.store.id for project in opened} == {1}


def test_projects_share_nothing(corpus_project, workspace):
    other = Project.open(workspace, "../other", create=True)
    other.imports.add([Document("train-1", "", "Quite another text on honey.", ("x",))])
    other.corrections.record([Edit("reject", "train-1", labels=["x"], key="k")])
    assert corpus_project.corrections.record([Edit("noise", "train-1", key="k")])
    assert other.documents.ids(DocumentFilter(search="honey")) == ["train-1"]
    assert Project.names(workspace) == ["../other", "default"]

    other.delete()
    assert Project.names(workspace) == ["default"]
    assert corpus_project.corrections.history().total == 1
    with corpus_project.store.read() as db:
        hits = search_index.hits(db, search_index.phrases("quite"), ranked=False)
        assert db.execute(select(hits)).all() == []
    with pytest.raises(InputError, match="Its projects are: default"):
        Project.open(workspace, "../other")


def test_a_workspace_can_be_moved(trained_project, workspace, tmp_path):
    before = trained_project.predict("The plan for honey covers hives.")
    upload = trained_project.imports.keep_upload("new.txt", b"A survey of hives.")
    job = trained_project.jobs.import_files([upload])
    trained_project.close()
    moved = Project.open(shutil.move(workspace, tmp_path / "elsewhere"))
    assert moved.predict("The plan for honey covers hives.") == before
    assert moved.jobs.run("import", job.params).result["added"] == 1


def test_the_database_refuses_to_rewrite_the_log(corpus_project):
    corpus_project.corrections.record([Edit("noise", "train-1")], "ana")
    with pytest.raises(IntegrityError, match="append-only"), corpus_project.store.write() as db:
        db.exec_driver_sql("UPDATE corrections SET quote = 'ben'")


offsets = st.lists(st.tuples(st.integers(0, 2**31), st.integers(0, 2**31)), max_size=4)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(offsets, offsets)
def test_packed_spans_read_as_the_list_that_they_were(title, text):
    spans = [Span("title", *x) for x in title] + [Span("text", *x) for x in text]
    packed = PackedSpans(pack(spans))
    assert list(packed) == spans
    assert [packed[at] for at in range(-len(spans), len(spans))] == spans * 2
    assert packed[1:3] == spans[1:3]
