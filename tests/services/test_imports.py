from dataclasses import replace

import pytest

from laff_core import Document, InputError, Label
from laff_core.corpus.records import Span
from laff_core.errors import CancelledError
from laff_core.services.curation.corrections.service import Edit
from laff_core.services.documents import DocumentFilter
from laff_core.services.imports import feed
from tests import corpora

HONEY = Document("d", "Honey", "Ghana sent a plan. Done at Brussels.", ("honey", "ghana"))
FIRST, SECOND = Span("text", 0, 18), Span("text", 19, 36)


def stored_texts(project):
    with project.store.read() as db:
        return db.exec_driver_sql("SELECT count(*) FROM contents").scalar()


def test_the_report_says_what_was_read_and_a_second_import_changes_nothing(project, tmp_path):
    files = [corpora.write_documents(tmp_path / "all.jsonl.gz")]
    vocabulary = corpora.write_vocabulary(tmp_path / "labels.tsv")
    report = project.imports.run(files, vocabulary)
    assert report.summary() == (
        "Read 250 documents (250 new): 160 in train, 60 in dev, 30 in test. "
        "Read 22 labels (22 new)."
    )
    assert project.documents.get("dev-1").example == corpora.examples("dev")[0]
    assert list(project.vocabulary.labels()) == corpora.LABELS

    settings = project.settings()
    again = project.imports.run(files, vocabulary)
    assert (again.added, again.updated, again.unchanged, again.labels_updated) == (0, 0, 250, 0)
    assert (project.settings(), stored_texts(project)) == (settings, 250)


def test_a_missing_list_is_unknown_and_an_empty_one_is_complete(project):
    documents = [
        Document("unknown", "", "One."),
        Document("none", "", "Two.", ()),
        Document("partial", "", "Three.", ("a",), labels_complete=False),
    ]
    project.imports.add(documents)
    states = [project.documents.get(document.id) for document in documents]
    assert [(x.split, x.example.labels.complete) for x in states] == [
        ("inbox", False),
        ("train", True),
        ("inbox", False),
    ]
    assert "inbox instead of test" in project.imports.add(documents[:1], split="test").notes[0]
    project.imports.add([Document("none", "", "Two, amended.")])
    assert project.documents.get("none").example.labels.complete


def test_labels_without_a_vocabulary_make_their_own_until_one_arrives(project):
    assert "Made 2 labels" in project.imports.add([HONEY]).summary()
    report = project.imports.add([], [Label("honey", "bee honey"), Label("wax", "wax")])
    assert (report.labels_added, report.labels_updated) == (1, 1)
    assert project.vocabulary.name("honey") == "bee honey"
    assert project.documents.get("d").example.labels.later == set()
    project.imports.add([], [Label("silk", "silk")])
    assert project.documents.get("d").example.labels.later == {"silk"}


def test_an_unknown_label_is_named_with_its_line_and_nothing_is_stored(project, tmp_path):
    rows = [{"id": n, "text": "Hives.", "labels": [x]} for n, x in enumerate(["honey", "honney"])]
    path = corpora.write_jsonl(tmp_path / "a.jsonl", rows)
    vocabulary = corpora.write_vocabulary(tmp_path / "labels.tsv")
    with pytest.raises(InputError, match=r"a.jsonl, line 2: .*'honney'.*'honey'.*--add-labels"):
        project.imports.run([path], vocabulary)
    assert (project.vocabulary.labels(), stored_texts(project)) == ((), 0)
    assert project.imports.run([path], vocabulary, add_labels=True).labels_added == 23


@pytest.mark.parametrize(
    ("documents", "labels", "message"),
    [
        ([replace(HONEY, labels="honey")], [], "as a list"),
        ([replace(HONEY, labels=(1907,))], [], "1907 is not valid in labels"),
        ([replace(HONEY, labels=("",))], [], "cannot be empty"),
        ([replace(HONEY, split="holdout")], [], "no split called 'holdout'"),
        ([replace(HONEY, id=" d")], [], "white space"),
        ([replace(HONEY, title=None)], [], "None is not valid in title"),
        ([replace(HONEY, text="\ud83d")], [], "half a character"),
        ([Document("d", " ", "")], [], "needs a title or some text"),
        ([{"id": "d", "text": "Hives."}], [], "not as a dict"),
        ([], [Label("wax", "")], "not valid in name"),
        ([], [Label("wax", "wax", synonyms="beeswax")], "synonyms as a list"),
        ([], ["wax"], "not as a str"),
    ],
)
def test_a_bad_record_from_python_is_refused(project, documents, labels, message):
    with pytest.raises(InputError, match=message):
        project.imports.add([Document("good", "", "Hives."), *documents], labels)
    assert (stored_texts(project), project.vocabulary.labels()) == (0, ())


def test_labels_may_be_given_by_name(project):
    project.imports.add([Document("d", "", "Planes.", ("Aviation", "007"))], corpora.LABELS)
    assert project.documents.get("d").label_ids == ["007"]


def test_a_late_fault_or_a_cancel_leaves_nothing_behind(project, tmp_path, monkeypatch):
    monkeypatch.setattr(feed, "BATCH_DOCUMENTS", 20)
    path = corpora.write_documents(tmp_path / "a.jsonl")

    def cancel(progress):
        if progress.fraction > 0.5:
            raise CancelledError("Stop.")

    with pytest.raises(CancelledError):
        project.imports.run([path], listener=cancel)
    path.write_text(path.read_text() + '{"id": "broken\n')
    with pytest.raises(InputError, match="line 251"):
        project.imports.run([path])
    assert (project.documents.count(), stored_texts(project)) == (0, 0)


def test_importing_again_never_restores_a_rejected_label(project):
    project.imports.add([HONEY])
    project.corrections.record([Edit("reject", "d", labels=["ghana"])])
    assert project.imports.add([replace(HONEY, labels=("honey", "ghana", "wax"))]).updated == 1
    assert project.documents.find().rows[0].labels == ("honey", "wax")


def test_amended_text_keeps_unique_matches_and_queues_the_rest(project):
    project.imports.add([HONEY])
    edits = [Edit("accept", "d", FIRST, ["ghana"]), Edit("noise", "d", SECOND)]
    project.corrections.record(edits)
    text = "Done at Brussels. A note. Ghana sent a plan. Done at Brussels."
    report = project.imports.add([replace(HONEY, text=text)])
    assert (report.reanchored, report.unanchored, stored_texts(project)) == (1, 1, 1)
    assert project.documents.ids(DocumentFilter(search="note", review="unanchored")) == ["d"]

    state = project.documents.get("d")
    [position] = state.example.corrections
    assert state.example.quote(state.example.spans[position]) == "Ghana sent a plan."
    project.corrections.place(state.unanchored[0].key, state.example.spans[-1])
    state = project.documents.get("d")
    assert not state.unanchored
    assert state.example.corrections[4].complete


@pytest.mark.parametrize(
    ("amended", "anchored"),
    [
        ("Article 12\n\nHoney is sweet.", False),
        ("A note.\n\nArticle 12\n\nHoney is sweet.", False),
        ("Article 10\n\nWax is soft.\n\nArticle 1\n\nHoney is sweet.", True),
    ],
)
def test_a_quote_is_not_found_inside_a_longer_word(project, amended, anchored):
    project.imports.add([Document("d", "", "Article 1\n\nHoney is sweet.")])
    project.corrections.record([Edit("noise", "d", Span("text", 0, 9))])
    report = project.imports.add([Document("d", "", amended)])
    assert (report.reanchored, report.unanchored) == (anchored, not anchored)
    example = project.documents.get("d").example
    assert list(map(example.quote, example.spans)) == amended.split("\n\n")
    assert list(example.corrections) == ([2] if anchored else [])

    project.corrections.record([Edit("noise", "d", Span("text", 0, 1))])
    assert project.documents.get("d").example.spans[0] == Span("text", 0, 1)


def test_a_repeated_id_is_reported_and_the_last_kept(project):
    report = project.imports.add([HONEY, replace(HONEY, text="Second thoughts.")])
    assert (report.read, stored_texts(project)) == (1, 1)
    assert "'d'" in report.notes[0]
    assert project.documents.get("d").example.text == "Second thoughts."


def test_pasting_twice_makes_one_document_even_from_the_trash(project):
    id = project.imports.paste("Ghana sent a plan.")
    project.documents.trash([id])
    assert project.imports.paste("Ghana sent a plan.") == id
    assert project.documents.ids(DocumentFilter(splits=("inbox",))) == [id]
    with pytest.raises(InputError, match="no text"):
        project.imports.paste(" \n")


@pytest.mark.parametrize("name", ["../../a.txt", "C:\\Users\\me\\a.txt", "a.txt"])
def test_an_upload_stays_in_the_workspace_until_it_is_imported(project, name):
    path = project.imports.keep_upload(name, b"Ghana sent a plan.")
    assert (path.name, path.parents[2]) == ("a.txt", project.store.folder)
    assert project.jobs.run("import", project.jobs.import_files([path]).params).result["read"] == 1
    assert not path.exists()


def test_sentence_labels_are_confirmed_with_their_own_boundaries(project, tmp_path):
    project.imports.add([HONEY])
    segments = [{"start": 0, "end": 5, "labels": ["ghana"]}, {"start": 6, "end": 36, "labels": []}]
    path = corpora.write_jsonl(tmp_path / "s.jsonl", [{"id": "d", "segments": segments}])
    assert project.imports.corrections(path).stored == 2
    assert project.imports.corrections(path).repeated == 2
    example = project.documents.get("d").example
    assert example.spans[1:] == [Span("text", 0, 5), Span("text", 6, 36)]
    found = {at: (x.accepted, x.complete) for at, x in example.corrections.items()}
    assert found == {1: ({"ghana"}, True), 2: (set(), True)}


def test_sentence_labels_that_were_reverted_can_be_imported_again(project, tmp_path):
    project.imports.add([HONEY])
    segments = [{"start": 0, "end": 18, "labels": ["ghana"]}, {"start": 19, "end": 36}]
    path = corpora.write_jsonl(tmp_path / "s.jsonl", [{"id": "d", "segments": segments}])
    for _ in range(3):
        assert [project.imports.corrections(path).stored for _ in range(2)] == [1, 0]
        assert project.documents.get("d").example.corrections[1].accepted == {"ghana"}
        project.corrections.revert(project.corrections.history().rows[0].group)


def test_a_log_that_a_spreadsheet_saved_again_still_imports(project, tmp_path):
    project.imports.add([HONEY])
    (tmp_path / "log.csv").write_text(
        "Key;Document;Action;Start;End;Quote;Labels\n;;\nk; d;add;0.0;18.0;Ghana sent a plan.;ghana"
    )
    assert project.imports.corrections(tmp_path / "log.csv").stored == 1
    assert project.documents.get("d").example.corrections[1].accepted == {"ghana"}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"id": "other", "segments": [{"start": 0, "end": 5}]}, "no document 'other'"),
        ({"id": "d", "segments": [{"start": 0, "end": 500, "labels": []}]}, "not within"),
        ({"id": "d", "segments": [{"start": 0, "end": 5, "labels": ["x"]}]}, "no label 'x'"),
        ({"id": "d", "segments": [{"start": 0, "labels": []}]}, "its end"),
        ({"id": "d", "segments": "none"}, "not a list"),
        ({"id": "d", "text": "A document."}, "neither"),
        ({"document": "d", "key": "k", "action": "undo", "target": "gone"}, "'gone'"),
        ({"document": "d", "key": "k", "action": "merge"}, "within a span"),
        ({"document": "d", "key": "k", "action": "noise", "time": "noon"}, "'noon'"),
        (
            {"document": "d", "key": "k", "action": "noise", "time": "0001-01-01T00:00+01:00"},
            "time",
        ),
        ({"document": "d", "key": "k" * 601, "action": "noise"}, "over 600"),
        ({"document": "d", "key": "k", "action": "noise", "end": 5}, "its start"),
        ({"document": "d", "key": "k", "action": "confirm"}, "which labels"),
        ([1], "neither"),
    ],
)
def test_a_bad_correction_is_named_with_its_line(project, tmp_path, row, message):
    project.imports.add([HONEY])
    good = {"id": "d", "segments": [{"start": 19, "end": 36, "labels": []}]}
    with pytest.raises(InputError, match=f"s.jsonl, line 2: .*{message}"):
        project.imports.corrections(corpora.write_jsonl(tmp_path / "s.jsonl", [good, row]))
    assert project.corrections.last() == 0
