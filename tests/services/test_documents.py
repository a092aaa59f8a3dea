import pytest

from laff_core import Document, InputError
from laff_core.services.curation.corrections.service import Edit
from laff_core.services.documents import DocumentFilter
from tests import corpora


@pytest.fixture
def small(project):
    project.imports.add(
        [
            Document("a", "Wax", "Imports of honey from Curaçao, and NOT of wax.", ("x",)),
            Document("b", "Honey", "Imported wax and honey.", ("y",)),
            Document("c/1(2)", "Other", "Honeycombs."),
        ]
    )
    return project


@pytest.mark.parametrize(
    ("search", "ids"),
    [
        ("honey", ["b", "a"]),
        ("importing curacao", ["a"]),
        ('"wax and honey"', ["b"]),
        ("honeyc*", ["c/1(2)"]),
        ("c/1(2)", ["c/1(2)"]),
        ("honey NOT wax", ["a"]),
        ('"wax (honey', ["b", "a"]),
        ("title:wax", []),
        ("* \0 -", []),
        ("  ", ["a", "b", "c/1(2)"]),
    ],
)
def test_search_takes_whatever_is_typed_as_words(small, search, ids):
    page = small.documents.find(DocumentFilter(search=search))
    assert ([row.id for row in page.rows], page.total) == (ids, len(ids))


def test_filters_combine_and_pages_cover_them(corpus_project):
    wanted = [x.id for x in corpora.documents("dev") if "honey" in x.labels]
    chosen = DocumentFilter(label="honey", splits=("dev",))
    pages = [corpus_project.documents.find(chosen, at, 7) for at in range(0, len(wanted), 7)]
    assert [row.id for page in pages for row in page.rows] == wanted
    assert {page.total for page in pages} == {len(wanted)}


def test_neighbours_still_work_for_a_document_that_has_left_the_filter(corpus_project):
    inbox = DocumentFilter(splits=("inbox",))
    corpus_project.corrections.record([Edit("noise", "inbox-2")])
    assert corpus_project.documents.neighbours("inbox-2", inbox) == ("inbox-1", "inbox-3")
    assert corpus_project.documents.neighbours("inbox-1", inbox) == (None, "inbox-3")


def test_the_trash_hides_a_document_and_only_purging_loses_it(small):
    documents = small.documents
    small.corrections.record([Edit("add", "a", labels=["y"])])
    with pytest.raises(InputError, match="not in the trash"):
        documents.purge(["a"])
    documents.trash(["a"])
    assert documents.ids(DocumentFilter(search="wax")) == ["b"]
    assert documents.ids(DocumentFilter(trashed=True, label="x")) == ["a"]
    assert (small.vocabulary.counts(), small.corrections.unlearned()) == ({"y": 1}, 0)
    assert documents.titles(["a", "b", "z"]) == {"b": "Honey"}

    documents.restore(["a"])
    assert small.vocabulary.counts() == {"x": 1, "y": 2}
    documents.trash(["a"])
    assert documents.purge() == 1
    assert (documents.counts()["trash"], small.corrections.history().total) == (0, 0)
    with pytest.raises(InputError, match="no document"):
        documents.get("a")


def test_the_error_filter_follows_corrections(trained_project):
    documents = trained_project.documents
    assert trained_project.predictions.tag(["train", "test"]) == 190
    assert trained_project.predictions.missing(["train", "test"]) == 0
    rows = documents.find(DocumentFilter(splits=("test",))).rows
    right = next(row for row in rows if not row.missed and not row.extra)
    assert {label.id for label in right.suggestions if label.selected} == set(right.labels)

    def kinds():
        errors = ("any", "missed", "extra")
        return [x for x in errors if right.id in documents.ids(DocumentFilter(errors=x))]

    assert kinds() == []
    trained_project.corrections.record([Edit("add", right.id, labels=["saffron"])])
    assert kinds() == ["any", "missed"]
    trained_project.corrections.record([Edit("noise", right.id)])
    assert kinds() == ["any", "extra"]
