import pytest

from laff_core import Document, InputError, Label
from laff_core.services.imports.edition import new_row
from laff_core.services.vocabulary.matching import LabelMatcher

SITE = "http://example.org/terms/"
LABELS = [
    Label(f"{SITE}p1", "Café", synonyms=("coffee house", "bar"), notation="64.1"),
    Label("D2", "Turkey", synonyms=("bar",)),
    Label("D3", "turkey"),
    Label("D4", "Wax, Sealing", synonyms=("Turkey",)),
]
MATCHER = LabelMatcher(new_row(label, 0, "vocabulary", 1) for label in LABELS)


@pytest.mark.parametrize(
    ("reference", "meant"),
    [
        (f"<{SITE}p1>", f"{SITE}p1"),
        ("https://example.org/terms/p1/", f"{SITE}p1"),
        ("p1", f"{SITE}p1"),
        ("64.1", f"{SITE}p1"),
        ("CAFE\u0301", f"{SITE}p1"),
        ("Coffee  house", f"{SITE}p1"),
        ("http://example.org/mesh#D2", "D2"),
        ("d4", "D4"),
        ("wax, sealing", "D4"),
        ("Turkey", "D2"),
        ("turkey", "D3"),
        ("TURKEY", None),
        ("bar", None),
        ("http://example.com/other/p1", None),
        ("", None),
    ],
)
def test_a_reference_finds_the_one_label_that_it_means(reference, meant):
    assert MATCHER.find(reference) == meant


def test_an_ambiguous_name_is_refused_with_its_candidates(project):
    with pytest.raises(InputError, match=r"'TURKEY' \(it could be D2 or D3\)"):
        project.imports.add([Document("d", "", "Text.", ("TURKEY",))], LABELS)


def test_labels_that_documents_made_keep_their_letter_case(project):
    for id, label in [("a", "NA"), ("b", "Na")]:
        project.imports.add([Document(id, "", "Text.", (label,))])
    assert list(project.vocabulary.by_id()) == ["NA", "Na"]


def test_the_name_of_a_merged_label_finds_its_successor(project):
    project.imports.add([], LABELS)
    project.vocabulary.merge("D4", "D3")
    assert project.vocabulary.find("Wax, sealing") == "D3"
