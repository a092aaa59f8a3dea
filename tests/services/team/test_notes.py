import pytest

from laff_core import InputError


def test_a_flag_is_stored_once_and_goes_with_its_document(corpus_project):
    project = corpus_project.acting_as("Ann")
    for id in ("inbox-1", "inbox-1", "inbox-2"):
        project.notes.flag(id, "It quotes the hives.", "Bo")
    first, second = project.notes.open()
    assert (first.document, first.user, first.recipient) == ("inbox-1", "Ann", "Bo")
    with pytest.raises(InputError, match="Write a note"):
        project.notes.flag("inbox-1", " ")

    project.notes.close(first.id)
    assert project.notes.open() == [second]
    project.documents.trash(["inbox-2"])
    assert project.notes.open() == []
    project.documents.purge()
    messages = [event.message for event in project.history.timeline(kind="note").rows]
    assert messages == ["Resolved a flag by Ann.", *["Flagged a document for Bo."] * 2]


def test_a_proposed_term_becomes_a_label(corpus_project):
    notes = corpus_project.notes
    with pytest.raises(InputError, match="already, as “railway”"):
        notes.propose("Railroad")
    notes.propose(" sea  salt", "For the new pans.", "inbox-1")
    notes.propose("Sea salt")
    notes.propose("kelp")
    label = notes.adopt(notes.open()[0].id)
    assert corpus_project.vocabulary.find("sea salt") == label.id
    assert [note.term for note in notes.open()] == ["kelp"]
