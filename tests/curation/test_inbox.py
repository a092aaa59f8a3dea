from datetime import UTC, datetime

import pytest

from laff_core import Document, InputError
from laff_core.curation.corrections.service import Edit
from laff_core.curation.documents import DocumentFilter


def test_sharing_evens_out_workloads(corpus_project):
    inbox = corpus_project.inbox
    inbox.assign(["inbox-1", "inbox-2"], "ana")
    assert inbox.share(["ana", " ben ", ""]) == {"ana": 1, "ben": 3}
    assert inbox.assignees() == {"ana": 3, "ben": 3}
    inbox.assign(["inbox-1"], None)
    nobodys = DocumentFilter(splits=("inbox",), assignee="")
    assert corpus_project.documents.ids(nobodys) == ["inbox-1"]
    with pytest.raises(InputError, match="at least one"):
        inbox.share([" "])


def test_accepting_respects_earlier_corrections_and_is_one_undo(corpus_project):
    edits = [Edit("add", "inbox-1", labels=["wine"]), Edit("reject", "inbox-1", labels=["tax"])]
    corpus_project.corrections.record(edits)
    for _ in range(2):
        corpus_project.inbox.accept_selected("inbox-1", key="k", selected=["honey", "tax", "wine"])
    state = corpus_project.documents.get("inbox-1")
    assert (state.label_ids, state.split) == (["honey", "wine"], "train")
    assert not state.example.corrections
    corpus_project.corrections.undo()
    state = corpus_project.documents.get("inbox-1")
    assert (state.label_ids, state.split) == (["wine"], "inbox")


def test_what_was_confirmed_since_a_date_is_exported(trained_project):
    suggested = trained_project.predictions.stored(["inbox"])["inbox-2"]
    trained_project.inbox.accept_selected("inbox-1")
    since = datetime.now(UTC)
    [entry] = trained_project.inbox.accept_selected("inbox-2", "ana")
    [row] = trained_project.exports.rows("documents", since=since)
    assert (row["id"], row["labels_complete"], entry.model) == ("inbox-2", True, 1)
    assert set(row["labels"]) == {label.id for label in suggested if label.selected} != set()
    assert [trained_project.inbox.confirmed_count(x) for x in (None, since)] == [2, 1]


def test_stored_suggestions_go_with_the_text_or_strategy_that_made_them(trained_project):
    assert trained_project.predictions.missing(["inbox"]) == 0
    trained_project.imports.add([Document("inbox-1", "", "Quite another text.")])
    assert trained_project.predictions.missing(["inbox"]) == 1
    trained_project.configure(strategy="voting")
    assert trained_project.predictions.missing(["inbox"]) == 6
