import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from laff_core import Document, InputError, Label, Project
from laff_core.corpus.examples import Verdict
from laff_core.corpus.records import Span
from laff_core.services.curation.corrections.service import Edit
from laff_core.services.documents import DocumentFilter

TEXT = "Ghana sent a plan for honey. Bees 🐝 make wax too. Done at Brussels."
A, B, C = Span("text", 0, 28), Span("text", 29, 49), Span("text", 50, 67)
AB = Span("text", 0, 49)


@pytest.fixture
def project(project):
    documents = [
        Document("d", "", TEXT, ("honey",), split="train"),
        Document("new", "", TEXT),
        Document("held", "", TEXT, ("honey",), split="dev"),
    ]
    project.imports.add(documents, [Label(x, x) for x in ("honey", "wax", "ghana")])
    return project


def do(project, action, span=None, *labels, document="d", user="ana", **more):
    project.corrections.record([Edit(action, document, span, labels, **more)], user)
    return project.documents.get(document)


def verdict(accepted="", rejected="", complete=False, later=""):
    sets = [frozenset(names.split()) for names in (accepted, rejected, later)]
    return Verdict(sets[0], sets[1], complete, sets[2])


def test_an_entry_says_who_when_what_and_which_model(project):
    project.corrections.record([Edit("add", "d", B, ["wax"])], "ana", model=7)
    [entry] = Project.open(project.workspace).corrections.history().rows
    assert (entry.user, entry.model, entry.labels) == ("ana", 7, ("wax",))
    assert (entry.span, entry.quote) == (B, "Bees 🐝 make wax too.")
    assert entry.created_at.utcoffset().total_seconds() == 0


def test_accept_and_reject_leave_other_labels_unknown(project):
    do(project, "accept", A, "honey")
    state = do(project, "reject", A, "wax")
    assert state.example.corrections == {0: verdict("honey", "wax")}
    assert state.review == "started"


def test_a_segments_label_joins_the_document_and_its_rejection_does_not_remove_it(project):
    assert do(project, "add", B, "wax").label_ids == ["honey", "wax"]
    assert do(project, "reject", B, "wax").label_ids == ["honey", "wax"]
    assert project.vocabulary.counts() == {"honey": 1, "wax": 1}


def test_a_label_that_the_document_loses_leaves_its_segments(project):
    do(project, "accept", A, "honey", "ghana")
    state = do(project, "reject", None, "honey")
    assert state.label_ids == ["ghana"]
    assert state.example.corrections == {0: verdict("ghana", "honey")}


def test_confirm_is_complete_for_the_vocabulary_as_it_then_was(project):
    do(project, "confirm", A, "honey")
    project.vocabulary.add("bees")
    state = do(project, "noise", C)
    assert state.example.corrections == {
        0: verdict("honey", complete=True, later="bees"),
        2: verdict(complete=True),
    }
    assert state.example.labels == verdict("honey", complete=True, later="bees")
    assert 2 not in do(project, "reopen", C).example.corrections


def test_confirm_without_a_list_keeps_what_was_accepted(project):
    edits = [Edit("add", "new", A, ["ghana"]), Edit("confirm", "new", A), Edit("confirm", "new")]
    project.corrections.record(edits)
    example = project.documents.get("new").example
    assert example.labels == example.corrections[0] == verdict("ghana", complete=True)


def test_an_inbox_document_joins_train_only_while_it_is_confirmed(project):
    state = do(project, "add", A, "honey", document="new")
    assert (state.split, state.example.labels.complete, state.trains) == ("inbox", False, True)
    state = do(project, "confirm", None, "honey", "wax", document="new")
    assert (state.split, state.review) == ("train", "confirmed")
    assert project.documents.counts()["train"] == 2
    project.corrections.undo("ana")
    assert project.documents.ids(DocumentFilter(splits=("inbox",), review="started")) == ["new"]


def test_a_merge_unites_positives_and_keeps_what_every_part_rejected(project):
    do(project, "accept", A, "honey")
    do(project, "reject", A, "wax", "ghana")
    do(project, "reject", B, "ghana", "honey")
    example = do(project, "merge", AB).example
    assert example.spans == [AB, C]
    assert example.corrections == {0: verdict("honey", "ghana")}


def test_noise_counts_as_rejecting_everything_in_a_merge(project):
    do(project, "reject", B, "ghana")
    do(project, "noise", C)
    merged = do(project, "merge", Span("text", 29, 67))
    assert merged.example.corrections == {1: verdict("", "ghana")}


def test_a_split_hands_down_rejections_and_noise_and_asks_about_positives(project):
    do(project, "noise", C)
    do(project, "split", C, at=54)
    do(project, "accept", A, "honey", "ghana")
    do(project, "reject", A, "wax")
    state = do(project, "split", A, at=6)
    quotes = [state.example.quote(span) for span in state.example.spans]
    assert quotes[:2] + quotes[3:] == ["Ghana", "sent a plan for honey.", "Done", "at Brussels."]
    no_wax, noise = verdict("", "wax"), verdict(complete=True)
    assert state.example.corrections == {0: no_wax, 1: no_wax, 3: noise, 4: noise}
    assert state.undecided == {0: {"honey", "ghana"}, 1: {"honey", "ghana"}}

    state = do(project, "accept", Span("text", 0, 5), "ghana")
    assert state.undecided == {0: {"honey"}, 1: {"honey"}}
    state = do(project, "merge", A)
    assert (state.example.corrections[0], state.undecided) == (verdict("honey ghana", "wax"), {})


def test_undo_and_redo_step_through_one_users_edits_by_adding_entries(project):
    states = [project.documents.get("d").example]
    states += [do(project, *x).example for x in [("add", B, "wax"), ("merge", AB), ("noise", C)]]
    assert project.corrections.undo("ben") == []
    for expected in reversed(states[:-1]):
        assert do(project, "undo").example == expected
    assert project.corrections.undo("ana") == []
    for expected in states[1:]:
        assert do(project, "redo").example == expected
    assert project.corrections.history().total == 9

    do(project, "undo")
    do(project, "add", C, "ghana")
    assert project.corrections.redo("ana") == []


def test_a_group_is_undone_as_one_across_documents(project):
    edits = [Edit("noise", id, C) for id in ("d", "new")]
    [first, _] = project.corrections.record(edits, "ana", together=True)
    undos = project.corrections.undo("ana", "d")
    assert not any(example.corrections for example in project.documents.examples())
    project.corrections.revert(undos[0].group, "ben")
    assert [x.id for x in project.documents.examples() if x.corrections] == ["d", "new"]
    project.corrections.revert(first.group, "ben")
    assert [entry.undone for entry in project.corrections.history(action="noise").rows] == [1, 1]
    assert len(project.corrections.reinstate(first.group)) == 2


def test_a_repeated_delivery_is_stored_once(project):
    edits = [
        Edit("undo", "d", key="1"),
        Edit("add", "d", A, ["wax"], key="2"),
        Edit("noise", "d", C, key="3"),
        Edit("undo", "d", key="4"),
    ]
    assert len(project.corrections.record(edits + edits)) == 3
    assert project.corrections.record(edits) == []
    assert project.documents.get("d").example.corrections == {0: verdict("wax")}


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (Edit("add", "d", A, ["silk"]), "no label 'silk'"),
        (Edit("add", "nobody", A, ["wax"]), "no document 'nobody'"),
        (Edit("add", "d", A), "which label"),
        (Edit("noise", "d", Span("text", 60, 99)), "not within the text"),
        (Edit("noise", "d", Span("text", 28, 29)), "white space"),
        (Edit("split", "d", A, at=28), "both sides"),
        (Edit("merge", "d"), "needs the span"),
        (Edit("bless", "d"), "not a correction"),
    ],
)
def test_one_bad_edit_stores_none(project, edit, message):
    with pytest.raises(InputError, match=message):
        project.corrections.record([Edit("noise", "d", C), edit])
    assert project.corrections.last() == 0


def test_only_standing_corrections_that_may_train_count_as_unlearned(project):
    assert not do(project, "noise", C, document="held").trains
    do(project, "noise", C)
    do(project, "noise", B)
    do(project, "undo")
    assert project.corrections.unlearned() == 1


def test_history_filters_and_pages(project):
    do(project, "add", A, "ghana")
    do(project, "add", B, "wax", user="ben")
    do(project, "noise", C, document="new")
    history = project.corrections.history
    assert [history(user="ana").total, history(document="new").total] == [2, 1]
    assert [entry.user for entry in history(label="wax").rows] == ["ben"]
    assert history(label="Wax").total == history(label="wa").total == 0
    assert [entry.labels for entry in history(offset=1, limit=1).rows] == [("wax",)]
    assert project.corrections.users() == ["ana", "ben"]


def test_people_who_edit_at_once_lose_nothing(project):
    def curate(user):
        own = Project.open(project.workspace)
        for number in range(10):
            own.corrections.record([Edit("add", "d", A, ["wax"], key=f"{user}{number}")], user)

    with ThreadPoolExecutor(5) as pool:
        list(pool.map(curate, "abcde"))
    assert project.corrections.history().total == 50


@pytest.mark.parametrize("seed", range(6))
def test_any_edits_keep_the_segments_sound_and_can_all_be_undone(project, seed):
    rng, seen = random.Random(seed), [project.documents.get("d").example]
    for _ in range(20):
        words = [at for at, character in enumerate(TEXT) if not character.isspace()]
        start, at, last = sorted(rng.sample(words, 3))
        action = rng.choice(["add", "reject", "confirm", "noise", "reopen", "split", "merge"])
        span = Span("text", start, last + 1)
        if action not in ("split", "merge"):
            span = rng.choice([span, None, *seen[-1].spans])
        example = do(project, action, span, rng.choice(["honey", "wax", "ghana"]), at=at).example

        quotes = [example.quote(span) for span in example.spans]
        assert all(quote and quote == quote.strip() for quote in quotes)
        assert "".join(quotes).replace(" ", "") == TEXT.replace(" ", "")
        for known in example.corrections.values():
            assert known.accepted <= example.labels.accepted
            assert not known.accepted & known.rejected
        assert set(project.documents.find().rows[0].labels) == example.labels.accepted
        seen.append(example)
    for expected in reversed(seen[:-1]):
        assert do(project, "undo").example == expected


def test_a_value_of_the_wrong_type_never_reaches_the_log(project):
    edit = Edit("noise", "d")
    for wrong, choices, complaint in (
        (edit, {"model": "latest"}, "'latest' is not valid in model"),
        (edit, {"user": None}, "None is not valid in user"),
        (edit, {"user": "\ud800"}, "half a character"),
        ({"action": "noise"}, {}, "as an Edit"),
        (Edit("noise", "d", key="k" * 601), {}, "key has over 600"),
        (Edit("noise", "d", (0, 3)), {}, "give its span as"),
        (Edit("noise", "d", ("text", "0", 3)), {}, "'0' is not valid in span"),
        (Edit("noise", "d", ("text", 2**70, 2**70 + 2), quote="ab"), {}, "nine digits"),
        (Edit("split", "d", C, at=5.5), {}, "5.5 is not valid in at"),
    ):
        with pytest.raises(InputError, match=complaint):
            project.corrections.record([wrong], **choices)
    assert [entry.id for entry in project.corrections.record(edit)] == [1]
