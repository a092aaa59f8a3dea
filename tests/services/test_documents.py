import pytest

from laff_core import Document, InputError
from laff_core.services.curation.corrections.service import Edit
from laff_core.services.documents import DocumentFilter
from laff_core.store import events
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


@pytest.mark.parametrize(
    ("search", "ids"),
    [
        ("ärger-20", ["ÄRGER-2011.pdf", "Ärger-2011-annex"]),
        ("2011", ["ÄRGER-2011.pdf", "Ärger-2011-annex", "zh"]),
        ("annex", ["th", "Ärger-2011-annex"]),
        ('"annex"', ["th"]),
        ("pdfä", []),
        ("%", []),
        ("蜂蜜", ["ja", "zh"]),
        ("蜂蜜 进口", ["zh"]),
        ("蜂蜜 2011", ["zh"]),
        ("dna测序", ["zh"]),
        ("ハチミツ*", ["ja"]),
        ("น้ำผึ้ง", ["th"]),
        ("벌꿀", ["ko"]),
        ("蜜蜂", []),
    ],
)
def test_search_finds_parts_of_ids_and_of_unspaced_sentences(project, search, ids):
    project.imports.add(
        [Document("Ärger-2011-annex", "", "Wax."), Document("gone-2011", "", "蜂蜜")]
    )
    project.documents.trash(["gone-2011"])
    assert project.documents.ids(DocumentFilter(search="ÄRG")) == ["Ärger-2011-annex"]
    project.imports.add(
        [
            Document("zh", "", "我们从加纳进口蜂蜜并使用DNA测序。 2011"),
            Document("ja", "蜂蜜の輸入", "ガーナからハチミツを輸入する。"),
            Document("th", "Annex", "เรานำเข้าน้ำผึ้งจากกานา"),
            Document("ko", "", "가나에서 벌꿀을 수입한다."),
            Document("ÄRGER-2011.pdf", "", "Combs."),
        ]
    )
    page = project.documents.find(DocumentFilter(search=search))
    assert ([row.id for row in page.rows], page.total) == (ids, len(ids))


def test_an_export_keeps_to_a_filter(small):
    small.corrections.record([Edit("add", id, labels=["y"]) for id in ("a", "c/1(2)")])

    def exported(kind, column, **conditions):
        return [x[column] for x in small.exports.rows(kind, within=DocumentFilter(**conditions))]

    assert exported("documents", "id", search="wax", label="x") == ["a"]
    assert exported("documents", "id", ids=("c/1(2)", "b", "purged")) == ["b", "c/1(2)"]
    assert exported("documents", "id", ids=()) == []
    assert exported("corrections", "document", search="wax") == ["a"]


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


def test_each_move_and_purge_is_an_event_and_one_that_changes_nothing_is_none(small):
    for _ in range(2):
        small.documents.trash(["a", "b"])
    small.documents.restore(["b", "c/1(2)"])
    assert (small.documents.purge([]), small.documents.purge()) == (0, 1)
    with small.store.read() as db:
        recorded = events.everything(db, small.store.id)
    assert [(x.kind, x.message, x.documents) for x in recorded[-3:]] == [
        ("trash", "Moved 2 documents to the trash.", ["a", "b"]),
        ("restore", "Restored 1 document from the trash.", ["b"]),
        ("purge", "Purged 1 document.", ["a"]),
    ]
    assert sum(x.kind == "trash" for x in recorded) == 1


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
