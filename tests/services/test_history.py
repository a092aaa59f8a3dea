import random

import pytest

from laff_core import Document, InputError, Label
from laff_core.corpus.records import Span
from laff_core.services.curation.corrections.history import Event
from laff_core.services.curation.corrections.service import Edit
from laff_core.store.events import KINDS
from laff_core.store.log_entries import ACTIONS

TEXT = "Ghana sends honey and Chile sends wine. Done at Brussels."
WHOLE, HALF = Span("text", 0, 39), Span("text", 0, 17)


@pytest.fixture
def ann(project):
    labels = [Label(id, id) for id in ("honey", "wine", "mead")]
    project.imports.add([Document(id, "", f"{TEXT} {id}") for id in ("a", "ab", "b")], labels)
    return project.acting_as("Ann")


def told(project, **filters):
    rows = project.history.timeline(**filters).rows
    return [x.message if isinstance(x, Event) else x.action for x in rows]


def test_corrections_and_events_share_one_order_and_one_set_of_filters(ann):
    ann.corrections.record(Edit("add", "a", labels=["mead"]), "Ann")
    ann.vocabulary.merge("mead", "wine")
    ann.vocabulary.merge("wine", "honey")
    ann.acting_as("Ben").inbox.share(["Ann", "Ben"], ["ab", "b"])
    ann.corrections.record(Edit("noise", "b"), "Ben")
    ann.inbox.assign(["a"], "Ann")
    ann.inbox.assign(["a"], "Ann")
    shared, assigned = "Shared out 2 documents: 1 to Ann, 1 to Ben.", "Assigned 1 document to Ann."
    merges = ["Merged “wine” into “honey”.", "Merged “mead” into “wine”."]
    imported = "Imported 3 new documents and 3 new labels."
    assert told(ann, limit=7) == [assigned, "noise", shared, *merges, "add", imported]
    assert told(ann, user="Ben") == ["noise", shared]
    assert told(ann, document="a") == [assigned, "add", imported]
    assert told(ann, label="honey") == told(ann, label="wine") == [*merges, "add", imported]
    assert told(ann, user="Ann", label="honey") == [*merges, "add"]
    assert told(ann, kind="assign", document="b") == [shared]
    assert told(ann, kind="noise") == ["noise"]
    assert {"Ann", "Ben"} <= set(ann.history.users())
    assert not set(KINDS) & set(ACTIONS), "One filter takes both."


def test_pages_add_up_to_the_order_in_which_things_happened(ann):
    rng, expected = random.Random(0), told(ann)
    for number in range(20):
        if rng.random() < 0.5:
            ann.vocabulary.add(f"x{number}")
            expected.insert(0, f"Added the label “x{number}”.")
        else:
            expected.insert(0, action := rng.choice(["noise", "reopen"]))
            ann.corrections.record(Edit(action, "a"))
    assert [x for at in range(0, 30, 3) for x in told(ann, offset=at, limit=3)] == expected


def test_a_purge_takes_corrections_and_leaves_events_in_order(ann):
    ann.corrections.record(Edit("noise", "a", WHOLE), "Ann")
    ann.inbox.assign(["a"], "Ben")
    ann.documents.trash(["a"])
    ann.documents.purge()
    ann.vocabulary.retire("wine")
    story = told(ann, user="Ann")
    assert (story[0], story[-1]) == ("Retired “wine”.", "Assigned 1 document to Ben.")


def test_a_revert_that_later_corrections_overrule_says_so(ann):
    [split] = ann.corrections.record(Edit("split", "a", WHOLE, at=17))
    [noise] = ann.corrections.record(Edit("noise", "a", HALF))
    assert ann.history.revert(split.group) == (1, {"a": 1})
    assert ann.history.revert(noise.group) == (1, {})
    assert ann.documents.get("a").example.spans[0] == WHOLE
    assert ann.history.revert(noise.group).corrections == 0
    assert ann.history.reinstate(split.group) == (1, {})

    [add] = ann.corrections.record(Edit("add", "b", labels=["wine"]))
    ann.history.revert(add.group)
    ann.vocabulary.retire("wine")
    assert ann.history.reinstate(add.group) == (1, {"b": 0})


def test_reinstating_a_moved_correction_takes_it_from_its_old_place_again(ann):
    [old] = ann.corrections.record(Edit("noise", "a", WHOLE))
    group = ann.corrections.place(old.key, Span("text", 40, 57))[0].group
    moved = ann.documents.get("a").example
    ann.history.revert(group)
    ann.history.reinstate(group)
    assert ann.documents.get("a").example == moved


def test_a_huge_number_never_overflows(ann):
    ann.corrections.record(Edit("noise", "a"))
    assert len(ann.corrections.history(limit=2**70).rows) == 1
    assert told(ann, limit=2**70) == told(ann)
    assert told(ann, offset=2**70) == ann.label_profiles.companions("honey", 2**70) == []


@pytest.mark.sqlite_only
def test_a_huge_id_is_refused_in_words(ann):
    for call in (ann.jobs.get, ann.jobs.cancel, ann.corrections.unlearned):
        with pytest.raises(InputError):
            call(2**70)
