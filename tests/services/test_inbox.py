from datetime import UTC, datetime

import pytest

from laff_core import Document, InputError
from laff_core.services.curation.corrections.service import Edit
from laff_core.services.documents import DocumentFilter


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


def test_a_confirmed_document_is_in_train_until_that_is_undone(corpus_project):
    corpus_project.corrections.record([Edit("add", "inbox-1", labels=["wine"])])
    corpus_project.corrections.record([Edit("confirm", "inbox-1", labels=["honey", "wine"])])
    state = corpus_project.documents.get("inbox-1")
    assert (state.label_ids, state.split) == (["honey", "wine"], "train")
    assert not state.example.corrections
    corpus_project.corrections.undo()
    state = corpus_project.documents.get("inbox-1")
    assert (state.label_ids, state.split) == (["wine"], "inbox")


def test_what_was_confirmed_since_a_date_is_exported(corpus_project):
    corpus_project.corrections.record([Edit("confirm", "inbox-1", labels=["wine"])])
    since = datetime.now(UTC)
    corpus_project.corrections.record([Edit("confirm", "inbox-2", labels=["honey"])])
    [row] = corpus_project.exports.rows("documents", since=since)
    assert (row["id"], row["labels"], row["labels_complete"]) == ("inbox-2", ["honey"], True)
    assert [corpus_project.inbox.confirmed_count(x) for x in (None, since)] == [2, 1]


def test_stored_suggestions_go_with_the_text_or_strategy_that_made_them(trained_project):
    assert trained_project.predictions.missing(["inbox"]) == 0
    trained_project.imports.add([Document("inbox-1", "", "Quite another text.")])
    assert trained_project.predictions.missing(["inbox"]) == 1
    trained_project.configure(strategy="voting")
    assert trained_project.predictions.missing(["inbox"]) == 6
