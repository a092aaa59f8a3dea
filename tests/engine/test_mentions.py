import pytest

from laff_core.corpus.records import Label
from laff_core.engine import mentions as names
from tests.trained import document, lexicon

LABELS = [
    Label("oil", "oil"),
    Label("olive", "olive oil"),
    Label("gull", "Gulls, Herring", synonyms=("sea mew",)),
    Label("county", "Århus (county)"),
    Label("harbour", "harbour dues"),
    Label("tide", "TIDE"),
    Label("twice", "door to door"),
    Label("empty", "***"),
]


def found(text, labels=LABELS, language="en"):
    mentions = lexicon(labels, language).read([document(text)])[1].mentions
    return [(labels[at].id, kind) for at, kind in zip(mentions.labels, mentions.kinds, strict=True)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("They sell oil.", [("oil", names.LITERAL)]),
        ("They sell OILS here.", [("oil", names.STEMMED)]),
        ("They sell olive-oil.", [("oil", names.NESTED), ("olive", names.LITERAL)]),
        ("Herring gulls nest here.", [("gull", names.LITERAL)]),
        ("A sea mew cried.", [("gull", names.LITERAL)]),
        ("We went to Arhus.", [("county", names.LITERAL)]),
        ("We went to A\u030arhus.", [("county", names.LITERAL)]),
        ("The dues of the harbour rose.", [("harbour", names.NEAR)]),
        ("The harbour was full and so its dues rose.", [("harbour", names.SCATTERED)]),
        ("The harbour was full. The dues rose.", []),
        ("The TIDE scheme.", [("tide", names.LITERAL)]),
        ("The tide turned.", [("tide", names.STEMMED)]),
        ("Go to the door.", []),
        ("They went door to door.", [("twice", names.LITERAL)]),
        ("Soil and toil ***.", []),
    ],
)
def test_finds_names_and_says_how(text, expected):
    assert found(text) == expected


def test_an_abbreviation_stands_for_its_name_in_that_document_only():
    defining = document("The harbour dues (HD) rose. Nobody likes HD.")
    mentions = lexicon(LABELS).read([defining, document("Nobody likes HD.")])[1].mentions
    assert mentions.indptr.tolist() == [0, 1, 2, 2]
    assert mentions.kinds.tolist() == [names.LITERAL, names.ABBREVIATED]


def test_stems_in_the_projects_language():
    labels = [Label("haus", "Haus")]
    assert found("Die Häuser stehen leer.", labels, "de") == [("haus", names.STEMMED)]
    assert found("Das Haus steht leer.", labels, "a language with no stemmer") == [("haus", 0)]


def test_a_vocabulary_with_no_words_matches_nothing():
    assert found("Some text.", [Label("1", "?")]) == []
