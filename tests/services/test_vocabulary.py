import random
from contextlib import suppress
from graphlib import TopologicalSorter
from unicodedata import normalize

import pytest

from laff_core import Document, InputError, Label
from laff_core.services.curation.corrections.service import Edit
from laff_core.services.documents import DocumentFilter
from tests import corpora


def test_a_new_label_can_be_used_at_once(corpus_project):
    label = corpus_project.vocabulary.add(" Sea  salt ", parents=["food"], synonyms=["brine", " "])
    assert (label.id, label.name, label.synonyms) == ("sea-salt", "Sea salt", ("brine",))
    corpus_project.corrections.record([Edit("add", "train-1", labels=[label.id])])
    assert corpus_project.vocabulary.counts()[label.id] == 1


@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        ("add", ["HONEY"], "already a label"),
        ("add", ["mead", "honey"], "belongs to"),
        ("add", [" "], "needs a name"),
        ("rename", ["wine", "honey"], "already a label"),
        ("merge", ["wine", "wine"], "itself"),
        ("retire", ["silk"], "no label"),
    ],
)
def test_a_bad_edit_is_refused(corpus_project, method, arguments, message):
    with pytest.raises(InputError, match=message):
        getattr(corpus_project.vocabulary, method)(*arguments)
    assert list(corpus_project.vocabulary.labels()) == corpora.LABELS


def test_merging_and_retiring_lose_nothing_and_can_be_taken_back(corpus_project):
    vocabulary, documents = corpus_project.vocabulary, corpus_project.documents
    span = documents.get("train-1").example.spans[1]
    corpus_project.corrections.record([Edit("add", "train-1", span, ["solar"])])
    before, counts = list(documents.examples()), vocabulary.counts()
    either = {id for x in ("wind", "solar") for id in documents.ids(DocumentFilter(label=x))}

    vocabulary.merge("solar", "wind")
    vocabulary.merge("wind", "energy")
    assert vocabulary.aliases() == {"solar": "energy", "wind": "energy"}
    assert set(documents.ids(DocumentFilter(label="energy"))) == either
    assert documents.get("train-1").example.corrections[1].accepted == {"energy"}
    assert "photovoltaics" in vocabulary.get("energy").synonyms
    assert corpus_project.corrections.history(label="energy").total == 1
    with pytest.raises(InputError, match="was merged into"):
        vocabulary.merge("energy", "solar")

    vocabulary.retire("energy")
    assert not {"solar", "wind", "energy"} & {*vocabulary.counts(), *vocabulary.by_id()}
    with pytest.raises(InputError, match="retired"):
        corpus_project.corrections.record([Edit("add", "train-1", labels=["solar"])])

    for id in ("energy", "wind", "solar"):
        vocabulary.restore(id)
    assert (list(documents.examples()), vocabulary.counts()) == (before, counts)


@pytest.mark.parametrize(("right", "wrong"), [("a", "b"), ("b", "a")])
def test_a_rejection_from_before_a_merge_takes_no_right_label_away(project, right, wrong):
    project.imports.add([Document("d", "", "Some text.", ("a", "b"))])
    span = project.documents.get("d").example.spans[0]

    def after(*edits):
        project.corrections.record(Edit(action, "d", at, [id]) for action, at, id in edits)
        example = project.documents.get("d").example
        return example.labels.accepted, example.corrections[0].accepted

    after(("accept", span, right), ("reject", span, wrong), ("reject", None, wrong))
    project.vocabulary.merge("a", "b")
    assert after() == after(("confirm", None, "b")) == ({"b"}, {"b"})
    assert after(("reject", None, "b")) == (set(), set())


def test_importing_the_vocabulary_again_takes_back_no_edit(corpus_project):
    corpus_project.vocabulary.rename("honey", "bee honey")
    corpus_project.vocabulary.retire("wine")
    corpus_project.imports.add(corpora.corpus(), corpora.LABELS)
    assert corpus_project.vocabulary.name("honey") == "bee honey"
    assert "wine" not in corpus_project.vocabulary.counts()


def test_an_older_model_speaks_in_todays_labels(trained_project):
    text = " ".join(corpora.sentence(label) for label in ("honey", "railway", "fishing"))
    trained_project.vocabulary.rename("honey", "bee honey")
    trained_project.vocabulary.merge("railway", trained_project.vocabulary.add("trains").id)
    trained_project.vocabulary.retire("fishing")
    result = trained_project.predict(text)
    assert {label.name for label in result.labels[:2]} == {"bee honey", "trains"}
    said = [*result.labels, *(x for segment in result.segments for x in segment.predicted)]
    assert not {"railway", "fishing", "honey"} & {label.name for label in said}


def test_a_persons_label_is_held_to_what_an_import_would_take(corpus_project):
    vocabulary = corpus_project.vocabulary
    label = vocabulary.add("bee wax", parents="honey", synonyms="cera")
    assert (label.parents, label.synonyms) == (("honey",), ("cera",))
    for name, complaint in (("n" * 5000, "the limit"), ("\ud800", "half a"), (None, "a string")):
        with pytest.raises(InputError, match=complaint):
            vocabulary.add(name)
        with pytest.raises(InputError, match=complaint):
            vocabulary.rename(label.id, name)


def test_a_synonym_from_a_merge_can_be_deleted_and_comes_back_with_its_label(project):
    vocabulary = project.vocabulary
    for name, synonyms in (("ale", ["bitter"]), ("beer", []), ("drink", ["beverage"])):
        vocabulary.add(name, synonyms=synonyms)
    vocabulary.merge("ale", "beer")
    vocabulary.merge("beer", "drink")
    vocabulary.rename("drink", "drink", ["beverage", "bitter", "tipple"])
    assert set(vocabulary.get("drink").synonyms) == {"beverage", "bitter", "tipple"}
    said = "Edited the synonyms of “drink”: added “tipple” and deleted “ale”, “beer”."
    assert project.history.timeline().rows[0].message == said
    vocabulary.restore("beer")
    assert vocabulary.get("drink").synonyms == ("beverage", "tipple")
    assert vocabulary.get("beer").synonyms == ("ale", "bitter")


def test_no_edits_lead_to_two_labels_in_use_with_one_name_or_to_a_cycle(project):
    vocabulary, rng = project.vocabulary, random.Random(1)
    names = ["caf\u00e9", "CAFE\u0301", "tea", "Tea", "mate", "cocoa"]
    ids = [vocabulary.add("tea").id]
    vocabulary.retire("tea")
    ids.append(vocabulary.add("Tea").id)
    with pytest.raises(InputError, match="Another label in use is called 'Tea'"):
        vocabulary.restore("tea")
    for _ in range(60):
        one, other, name = rng.choice(ids), rng.choice(ids), rng.choice(names)
        edit, *arguments = rng.choice(
            [
                ("add", name, None, [one]),
                ("rename", one, name),
                ("merge", one, other),
                ("retire", one),
                ("restore", one),
            ]
        )
        with suppress(InputError):
            if added := getattr(vocabulary, edit)(*arguments):
                ids.append(added.id)
        live = vocabulary.labels()
        assert len({normalize("NFC", x.name.casefold()) for x in live}) == len(live)
        TopologicalSorter({x.id: x.parents for x in live}).prepare()


def test_what_was_under_a_withdrawn_label_moves_up(project):
    vocabulary = project.vocabulary
    for name, parents in (("top", []), ("food", ["top"]), ("fruit", ["food"]), ("fig", ["fruit"])):
        vocabulary.add(name, parents=parents)

    def parents():
        return {x.id: x.parents for x in vocabulary.labels() if x.parents}

    before = parents()
    vocabulary.retire("fruit")
    assert parents() == {"food": ("top",), "fig": ("food",)}
    vocabulary.restore("fruit")
    vocabulary.merge("food", "fig")
    assert parents() == {"fruit": ("top",), "fig": ("fruit",)}
    vocabulary.restore("food")
    assert parents() == before


def test_namesakes_are_shown_with_their_parent_or_else_their_id(project):
    parents = [Label("buy", "Acquire"), Label("take", "Compromise")]
    places = {"a": ("buy",), "b": ("take",), "c": ("take",), "d": ()}
    project.imports.add(
        [], [*parents, *(Label(id, "Domains", parents=x) for id, x in places.items())]
    )
    assert project.vocabulary.display_names([*places, "buy"]) == {
        "a": "Domains (Acquire)",
        "b": "Domains (b)",
        "c": "Domains (c)",
        "d": "Domains (d)",
        "buy": "Acquire",
    }
    project.vocabulary.retire("c")
    assert project.vocabulary.name("b") == "Domains (Compromise)"
    assert project.vocabulary.get("b").name == "Domains"
    [narrower] = project.relatives.of(["take"], "any document")["take"]["narrower"]
    assert narrower.name == "Domains (Compromise)"
