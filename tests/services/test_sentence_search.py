import pytest

from laff_core import Document, Edit, Label
from laff_core.services.curation import sentence_search
from tests import corpora
from tests.conftest import OFFLINE

LINES = [
    "🐝 The bees were flying to the Café.",
    "A bee flies, and honey follows.",
    "Honey bees sleep.",
    "蜂蜜は甘いです。",
]


@pytest.fixture
def search(project):
    project.configure(segmenter="lines")
    documents = [Document("a", "", "\n".join(LINES)), Document("bees", "Wasps", "Bees sting.", ())]
    project.imports.add(documents, [Label("h", "honey")], split="test")
    return project.sentence_search


@pytest.mark.parametrize(
    ("query", "marked"),
    [
        ("bees", [["bees"], ["bee"], ["bees"], ["Bees"]]),
        ("honey bee", [["bee", "honey"], ["Honey", "bees"]]),
        ('"honey bee"', [["Honey bees"]]),
        ("cafe fl*", [["flying", "Café"]]),
        ("蜂蜜", [["蜂蜜"]]),
        ("wasps", [["Wasps"]]),
        ("sleep flying", []),
        ('" OR *', []),
        ("", []),
    ],
)
def test_a_sentence_must_have_every_word_itself(search, query, marked):
    hits = search.by_word(query).rows
    assert [[hit.text[start:end] for start, end in hit.marks] for hit in hits] == marked


def test_a_search_keeps_to_its_split_and_out_of_the_trash(project, search):
    assert {hit.document for hit in search.by_word("bees", ["inbox"]).rows} == {"a"}
    project.documents.trash(["a"])
    assert {hit.document for hit in search.by_word("bees").rows} == {"bees"}


def test_labelling_is_one_step_of_undo_and_leads_past_the_limit(project, search, monkeypatch):
    def rulings():
        return [hit.ruling("h") for hit in search.by_word("bees").rows]

    first, second, *_ = hits = search.by_word("bees").rows
    project.corrections.record(Edit("noise", "a", first.span))
    assert len(search.judge([second], "add", "h")) == 1
    assert rulings() == [False, True, None, None]
    with monkeypatch.context() as patch:
        patch.setattr(sentence_search, "MOST_BY_WORD", 2)
        assert search.by_word("bees").is_cut
        assert search.by_word("bees", open_for="h") == (hits[2:], False)
    stored = search.judge(search.by_word("bees").rows, "add", "h", "Ada")
    assert (len(stored), rulings()) == (3, [True] * 4)
    project.corrections.undo("Ada")
    assert rulings() == [False, True, None, None]
    search.judge(search.by_word("bees").rows, "reject", "h")
    assert rulings() == [False] * 4


def test_by_meaning_finds_other_words_in_one_split(trained_project):
    search = trained_project.sentence_search
    hits = search.by_meaning("hives and beekeepers", ["test"]).rows
    assert {hit.split for hit in hits} == {"test"}
    assert [hit.similarity for hit in hits] == sorted((x.similarity for x in hits), reverse=True)
    for hit in hits[:5]:
        assert "honey" in trained_project.documents.get(hit.document).imported.accepted
    search.judge(hits[:1], "add", "honey")
    assert search.by_meaning("hives and beekeepers", ["test"], "honey").rows[0] == hits[1]


def test_by_meaning_works_from_a_vocabulary_alone(project, dummy_recipe):
    lines = [corpora.sentence(id) for id in ("wine", "honey", "cheese")]
    project.imports.add([Document("a", "", " ".join(lines))], corpora.LABELS)
    project.train(OFFLINE)
    assert project.sentence_search.by_meaning(lines[1]).rows[0].text == lines[1]
