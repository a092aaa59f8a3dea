"""The server's half of the reader, without a browser."""

import pytest

from laff_app.pages.reader import views
from laff_app.pages.reader.conversation import Conversation
from laff_core.errors import ForbiddenError, LaffError


def request(*actions, questions=()):
    return {
        "tab": "t",
        "number": 1,
        "showing": "inbox-1",
        "actions": list(actions),
        "questions": list(questions),
    }


def action(key, kind, *labels, document="inbox-1"):
    edit = {"action": kind, "document": document, "labels": list(labels)}
    return {"key": key, "model": None, "edits": [edit]}


def test_a_request_that_comes_again_in_a_new_session_changes_nothing(corpus_project):
    actions = action("a", "add", "honey"), action("b", "add", "wine"), action("c", "undo")
    for _ in range(2):
        conversation = Conversation(corpus_project)
        conversation.take(request(*actions), "curator-1")
        assert conversation.reply["acknowledged"] == ["a", "b", "c"]
        assert conversation.reply["states"]["inbox-1"]["labels"]["accepted"] == ["honey"]
        assert corpus_project.corrections.history().total == 3


@pytest.mark.parametrize("fault", [LaffError("The disk is full."), RuntimeError("A bug.")])
def test_what_could_not_be_stored_is_not_acknowledged(corpus_project, monkeypatch, fault):
    record = corpus_project.corrections.record

    def failing(edits, *arguments, **options):
        if edits[0].labels == ["wine"]:
            raise fault
        return record(edits, *arguments, **options)

    monkeypatch.setattr(corpus_project.corrections, "record", failing)
    conversation = Conversation(corpus_project)
    labels = ("honey", "wine", "cheese")
    question = {"id": "q", "kind": "labels", "given": {"query": "honey"}}
    actions = [action(label, "add", label) for label in labels]
    conversation.take(request(*actions, questions=[question]), "curator-1")
    assert conversation.reply["acknowledged"] == ["honey"]
    assert conversation.reply["fault"]["forbidden"] is False
    assert conversation.reply["answers"]["q"]["result"][0]["id"] == "honey"
    assert corpus_project.documents.get("inbox-1").label_ids == ["honey"]


def test_an_edit_to_a_document_that_is_gone_is_refused_once(corpus_project):
    conversation = Conversation(corpus_project)
    conversation.take(request(action("a", "add", "honey", document="gone")), "curator-1")
    assert conversation.reply["acknowledged"] == ["a"]
    [refusal] = conversation.reply["notices"]
    assert "'gone'" in refusal["message"]


def test_undoing_a_refused_edit_takes_back_no_other(corpus_project):
    undo = action("c", "undo", document="") | {"reverses": "b"}
    made = action("a", "add", "honey"), action("b", "add", "no such label"), undo
    conversation = Conversation(corpus_project)
    conversation.take(request(*made), "curator-1")
    assert conversation.reply["acknowledged"] == ["a", "b", "c"]
    assert corpus_project.documents.get("inbox-1").label_ids == ["honey"]


def test_an_edit_is_never_stored_under_another_name(corpus_project):
    conversation = Conversation(corpus_project)
    made = request(action("a", "add", "honey") | {"user": "curator-1"})
    conversation.refuse(made, ForbiddenError("Log in again."))
    assert conversation.reply["fault"] == {"message": "Log in again.", "forbidden": True}
    conversation.take(made, "curator-2", logged_in=True)
    assert (conversation.reply["acknowledged"], corpus_project.corrections.last()) == ([], 0)
    assert conversation.reply["fault"]["forbidden"]
    # Without accounts, the name in the sidebar may simply have changed since.
    conversation.take(made, "curator-2")
    assert corpus_project.corrections.users() == ["curator-1"]


def test_label_search_follows_the_vocabulary(corpus_project):
    assert corpus_project.label_search.find("woodland")[0].id == "forest"
    corpus_project.vocabulary.retire("forest")
    added = corpus_project.vocabulary.add("woodland birds")
    assert [hit.id for hit in corpus_project.label_search.find("woodland")] == [added.id]


def test_an_update_with_nothing_new_says_so(trained_project):
    trained_project.train(update=True)
    status = views.status(trained_project)
    assert status["model"] == 1
    assert status["job"]["text"] == "There was nothing new to learn since model 1."
