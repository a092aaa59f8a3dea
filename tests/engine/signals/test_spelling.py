import pytest

from laff_core.corpus.records import Label
from laff_core.engine.signals.spelling import SpellingSignal
from tests.trained import document, lexicon, model, predict

LABELS = [
    Label("water", "Grundwasser"),
    Label("fees", "jäsenmaksut"),
    Label("chinese", "地下水"),
    Label("seat", "Bank (Möbel)"),
    Label("lender", "Bank (Kreditinstitut)"),
]


def features(text):
    """Of LABELS, which stand in for the tiny model's first ones."""
    scorer = model().scorer
    signal = SpellingSignal(lexicon([*LABELS, *scorer.lexicon.labels[len(LABELS) :]]))
    batch = scorer.encode([document(text)])
    scores = scorer.score(batch)
    slots = scores.candidates[0].argsort()[: len(LABELS)]
    found = {key: x[0, slots].tolist() for key, x in signal.features(batch, scores, {}).items()}
    return [LABELS[at].id for at in signal.propose(batch).columns if at < len(LABELS)], found


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("Der Grundwasserschutz kostet viel.", "water"),
        ("Kysymys koskee jäsenmaksuja.", "fees"),
        ("我们必须保护地下水资源。", "chinese"),
        ("Nothing here (.) ...", None),
    ],
)
def test_a_name_is_found_in_a_compound_an_inflection_and_a_script_without_spaces(text, label):
    proposed, found = features(text)
    close = [x.id for x, share in zip(LABELS, found["spelling: best"], strict=True) if share > 0.6]
    assert proposed == close == [label] * bool(label)


def test_names_too_short_for_an_ngram_are_never_found():
    index = lexicon([Label("a", "a"), Label("mark", "?")]).ngrams
    assert index.find(index.read(["a ? another"]), 0.6).indptr.tolist() == [0, 0]


def test_a_qualifier_tells_two_labels_of_one_name_apart():
    _, found = features("Die Bank steht im Garten. Solche Möbel halten lange.")
    assert found["spelling: best"][3:] == pytest.approx([1, 1])
    assert found["spelling: qualifier"][3:] == pytest.approx([1, 0])


def test_the_word_that_holds_a_name_is_evidence():
    example = document("All is well. The cheesemongers met.")
    cheese = next(x for x in predict(example, top=30).labels if x.id == "cheese")
    [reason] = cheese.evidence.reasons
    assert (reason.text, reason.segment) == ("“cheesemongers” resembles its name", 1)
    assert example.text[reason.start : reason.end] == "cheesemongers"
