import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from laff_core.corpus.records import Label
from laff_core.services.vocabulary.search import Hit, LabelSearch

LABELS = [
    Label("100", "food"),
    Label("007", "honey", parents=("100", "gone")),
    Label("8", "honey bee"),
    Label("9", "beekeeping", synonyms=("apiculture", "keeping of bees")),
    Label("10", "Côte d'Ivoire"),
    Label("11", "import licence"),
    Label("12", "import quota"),
    Label("13", "мёд"),
    Label("++", "++"),
    Label("14", "money"),
]
SEARCH = LabelSearch(LABELS, {"007": 3, "8": 900, "12": 400, "11": 2, "14": 90_000})


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("honey", "honey"),
        ("HON BEE", "honey bee"),
        ("bee honey", "honey bee"),
        ("apic", "beekeeping"),
        ("007", "honey"),
        ("++", "++"),
        ("cote divoire", "Côte d'Ivoire"),
        ("МЁД", "мёд"),
        ("hnoey", "honey"),
        ("beekeping", "beekeeping"),
        ("bekeep", "beekeeping"),
        ("epiculture", "beekeeping"),
        ("improt lic", "import licence"),
        ("import", "import quota"),
        ("008", None),
        ("  ", None),
    ],
)
def test_the_first_hit(query, name):
    assert next((hit.name for hit in SEARCH.find(query)), None) == name


def test_a_hit_gives_parents_frequency_and_the_synonym_that_matched():
    assert SEARCH.find("honey")[0] == Hit("007", "honey", None, ("food",), 3)
    assert SEARCH.find("apiculture") == [Hit("9", "beekeeping", "apiculture", (), 0)]


def test_what_was_typed_outranks_a_commoner_label_one_typo_away():
    assert [hit.name for hit in SEARCH.find("honey")] == ["honey", "honey bee", "money"]


def test_an_empty_vocabulary_finds_nothing():
    assert LabelSearch([], {}).find("honey") == []


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text(max_size=30) | st.text("beoh ny", max_size=8), st.integers(1, 3))
def test_any_query_gives_distinct_hits_within_the_limit(query, limit):
    ids = [hit.id for hit in SEARCH.find(query, limit)]
    assert len(ids) == len(set(ids)) <= limit
