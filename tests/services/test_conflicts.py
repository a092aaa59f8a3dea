"""Two people on one document: both edits stay, and the later person is told."""

import pytest

from laff_core import Document, InputError
from laff_core.corpus.records import Span
from laff_core.services.curation.corrections.service import Edit
from tests import corpora

TEXT = "Ghana sent a plan. Done at Brussels."
FIRST, SECOND, BOTH = Span("text", 0, 18), Span("text", 19, 36), Span("text", 0, 36)
ONE, TWO = "curator-1", "curator-2"


@pytest.fixture
def edit(project):
    """Stores an edit, and gives what its maker is told. `seen` is their screen's last entry."""
    project.imports.add([Document("d", "", TEXT)], corpora.LABELS)

    def make(user, action, span=None, *labels, seen=0, origin="", **more):
        made = Edit(action, "d", span, labels, **more)
        keys = [made.key, *(entry.key for entry in project.corrections.record([made], user))]
        shown = {} if seen is None else {"d": seen}
        return project.corrections.notices(filter(None, keys), shown, origin)

    return make


def told(notices):
    return [conflict.message for conflict in notices.conflicts]


def test_the_later_person_hears_who_did_what_and_what_stands(project, edit):
    assert told(edit(ONE, "accept", FIRST, "honey")) == []
    assert told(edit(TWO, "noise", SECOND)) == []
    for _ in range(2):
        assert told(edit(TWO, "confirm", FIRST, "wine", key="sent twice")) == [
            "On “Ghana sent a plan.”, curator-1 accepted honey. "
            "Your edit came later and overrules that. Now: wine (complete)."
        ]
    history = project.corrections.history("d").rows
    assert [entry.user for entry in history if entry.span == FIRST] == [TWO, ONE]


@pytest.mark.parametrize(
    ("first", "second", "seen", "overruled"),
    [
        (("accept", FIRST, "honey"), ("accept", FIRST, "wine"), 0, [False]),
        (("accept", FIRST, "honey"), ("accept", FIRST, "wine"), 1, []),
        (("accept", FIRST, "honey"), ("accept", FIRST, "wine"), None, [False]),
        (("accept", FIRST, "honey"), ("reject", FIRST, "honey"), 1, [True]),
        (("accept", FIRST, "honey"), ("accept", None, "wine"), 0, []),
        (("accept", FIRST, "honey"), ("confirm", None, "wine"), 0, [True]),
        (("reject", None, "honey"), ("add", FIRST, "honey"), 0, [True]),
        (("accept", None, "honey"), ("accept", None, "wine"), 0, [False]),
        (("confirm", None, "honey"), ("confirm", None, "wine"), 0, [True]),
        (("noise", FIRST), ("noise", FIRST), 0, [False]),
        (("merge", BOTH), ("noise", SECOND), 0, [True]),
    ],
)
def test_what_was_unseen_or_is_overruled_is_told(edit, first, second, seen, overruled):
    edit(ONE, *first)
    assert [x.overruled for x in edit(TWO, *second, seen=seen).conflicts] == overruled


def test_an_edit_across_a_split_joins_it_until_it_is_undone(project, edit):
    edit(ONE, "split", FIRST, at=6)
    [conflict] = edit(TWO, "accept", FIRST, "honey").conflicts
    assert "curator-1 made a split" in conflict.message and conflict.overruled
    assert [(span, verdict.accepted) for span, verdict in conflict.stands] == [(FIRST, {"honey"})]
    edit(TWO, "undo", seen=2)
    assert len(project.documents.get("d").example.spans) == 3


def test_undo_takes_back_only_ones_own_and_counts_as_an_edit(project, edit):
    edit(ONE, "accept", FIRST, "honey")
    edit(TWO, "accept", FIRST, "wine", seen=1)
    [message] = told(edit(ONE, "undo", seen=1))
    assert message.endswith("curator-2 accepted wine. Both edits are kept. Now: wine.")
    assert told(edit(ONE, "undo", seen=3)) == []
    assert project.documents.get("d").label_ids == ["wine"]
    [message] = told(edit(TWO, "accept", FIRST, "cheese", seen=2))
    assert "curator-1 undid “accepted honey”" in message
    # What came and went unseen is no news.
    assert "curator-1" not in told(edit("curator-3", "accept", FIRST, "forest"))[0]


def test_ones_own_edit_is_told_only_in_another_tab(edit):
    edit(ONE, "accept", FIRST, "honey", key="left-1", origin="left-")
    assert told(edit(ONE, "accept", FIRST, "wine", key="left-2", origin="left-")) == []
    [message] = told(edit(ONE, "noise", FIRST, key="right-1", origin="right-"))
    assert "you, from another tab or program, accepted honey and accepted wine" in message
    assert told(edit(ONE, "reopen", FIRST, seen=None)) == []


def test_an_edit_to_a_trashed_document_is_kept_and_says_so(project, edit):
    project.documents.trash(["d"])
    assert edit(ONE, "accept", FIRST, "honey").trashed == ["d"]
    project.documents.restore(["d"])
    assert project.documents.get("d").label_ids == ["honey"]


def test_an_edit_follows_its_quote_into_text_that_was_amended_meanwhile(project, edit):
    project.imports.add([Document("d", "", "Done at Brussels.")])
    edit(ONE, "noise", SECOND, quote="Done at Brussels.")
    edit(ONE, "accept", FIRST, "honey", quote="Ghana sent a plan.")
    state = project.documents.get("d")
    assert state.example.corrections[0].complete
    assert [entry.quote for entry in state.unanchored] == ["Ghana sent a plan."]
    with pytest.raises(InputError, match="does not fit"):
        edit(ONE, "noise", FIRST, quote="Short.")
