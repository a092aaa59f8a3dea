"""Columns are chosen by their values as well as their names, as other tools' exports need."""

import json

import pytest

from laff_core.corpus.readers import LayoutError, read_documents, read_vocabulary
from laff_core.corpus.records import Document, Label, Layout, Note
from laff_core.errors import InputError
from tests.corpus.files import records
from tests.corpus.test_reading_tables import table

MOSS = ["m1", "Moss", "Moss grows on walls.", "moss; walls"]


def found(path, **options):
    return [(x.id, x.title, x.text, x.labels) for x in records(path, Document, **options)]


@pytest.mark.parametrize(
    "header",
    [
        "id,dc.title[en_GB],dc.description.abstract[en_GB],dc.subject.lcsh[]",
        "id,dc.title.en_GB.,dc.description.abstract.en_GB.,dc.subject.en_GB.",
        "id,dc_title,dc_description_abstract,dc_subject_lcsh",
        "id,dc.title[fi],dc.description[fi],dc.subject[fi]",
        "dcterms:identifier,dcterms:title,dcterms:abstract,dcterms:subject",
        "Dublin Core:Identifier,Dublin Core:Title,Dublin Core:Description,Dublin Core:Subject",
        "id,Title Primary,Abstract (English),Author Keywords",
        "id,title_de,abstract_de,keywords_de",
        "id,title_en,description_en,subjects_en",
        "id,title_tesim,description_tesim,subject_ssim",
        "ID,Item Title,Author's abstract,Subject - LCSH",
        "UT,TI,AB,DE",
        "ID,TI,AB,KW",
    ],
)
def test_a_name_may_carry_a_schema_a_language_or_a_qualifier(write, header):
    path = write("a.csv", table([header.split(","), MOSS]))
    assert found(path) == [("m1", "Moss", "Moss grows on walls.", ("moss", "walls"))]


def test_a_qualifier_may_also_make_it_another_field(write):
    header = ["text", "Journal title", "Abstract length", "predicted labels", "dc.title.series"]
    [document] = read_documents(write("a.csv", table([header, ["A.", "J", "2", "x", "S"]])))
    assert (document.title, document.text, document.labels) == ("", "A.", None)


@pytest.mark.parametrize(
    "name, cell",
    [
        *(("Payment terms", "net 30"), ("Subject line", "Hello"), ("subject_age", "31")),
        *(("rejected_labels", "a|b"), ("model_labels", "a|b"), ("Machine keywords", "a|b")),
    ],
)
def test_a_word_of_a_name_does_not_make_labels(write, name, cell):
    path = write("a.csv", table([["id", "text", name], ["1", "A.", cell]]))
    assert found(path) == [("1", "", "A.", None)]


@pytest.mark.parametrize(
    "header, advice",
    [("id,text,Controlled terms", "labels"), ("author_id,text,labels", "id")],
)
def test_a_guessed_column_is_named(write, header, advice):
    path = write("a.csv", table([header.split(","), ["1", "A.", "a;b"], ["2", "A.", "a;b"]]))
    assert found(path) == [(id, "", "A.", ("a", "b")) for id in "12"]
    [note] = records(path, Note)
    assert note.text.endswith(f"(--column {advice}=).")


def test_the_columns_of_a_field_are_united(write):
    header = "id dc.title dc.title[sv] dc.description.abstract[en] dc.description.abstract[sv] "
    header += "dc.description.provenance dc.subject dc.subject[sv]"
    rows = [
        ["1", "Moss", "Mossa", "Green.", "Grön.", "Made available", "a||b", "c"],
        ["2", "", "Lav", "", "Grå.", "", "", "d"],
    ]
    path = write("a.csv", table([header.split(), *rows]))
    assert found(path) == [
        ("1", "Moss", "Green.\n\nGrön.", ("a", "b", "c")),
        ("2", "Lav", "Grå.", ("d",)),
    ]
    assert records(path, Document)[0].fields["dc.title[sv]"] == "Mossa"


def test_a_plain_description_and_a_year_stand_in(write):
    header = "dc.description,dc.description.abstract,Publication Date,Publication Year\n"
    documents = records(write("a.csv", f"{header}A thesis,Green.,MAR,2019\nTall.,,,2020"), Document)
    assert [(x.text, x.date) for x in documents] == [("Green.", "2019"), ("Tall.", "2020")]


def test_a_translation_only_stands_in_for_an_empty_cell(write):
    rows = [["id", "text", "text_en", "tags", "tags_en"], [1, "Moos", "moss", "a", "b"]]
    path = write("a.csv", table([*rows, [2, "", "fern", "", "c"]]))
    assert found(path) == [("1", "", "Moos", ("a",)), ("2", "", "fern", ("c",))]


def test_a_table_of_texts_is_never_silently_a_vocabulary(write):
    path = write("a.csv", "id,collection,dc.title[de],dc.description.abstract[de]\n1,7,Moos,Grün.")
    with pytest.raises(InputError, match="documents, not a vocabulary"):
        read_vocabulary(path)
    path = write("a.csv", "id,parentId,title,subject headings\n1,,Letters,moss\n2,1,Maps,ferns")
    assert [x.labels for x in read_documents(path)] == [("moss",), ("ferns",)]
    path = write("a.csv", "id,name,description\n1,Moss,It is green.")
    assert "--column text=NAME" in records(path, Note)[0].text
    assert found(path, columns={"text": ["description"]})[0][2] == "It is green."
    path = write(
        "a.csv", "review,label\nIt is as green as it gets.,moss\nIt is a bit too soft.,moss"
    )
    with pytest.raises(LayoutError, match="no field called text, only: review, label"):
        found(path)
    path = write("a.csv", "id,label_en,description_en,content_de\n1,moss,A plant.,x")
    assert [x.name for x in records(path, Label, "labels")] == ["moss"]


@pytest.mark.parametrize(
    ("columns", "ids"),
    [
        ({"PMID": [0, 0, 0], "Record no. (local id)": "xyz"}, "xyz"),
        ({"PMID": ["", 5, ""], "DOI": ["d", "", "f"], "EID": "xyz"}, "xyz"),
        ({"code": "aab", "url": "xyz"}, "xyz"),
        ({"DOI": "def", "EID": "xyz"}, "def"),
        ({"Accession": "xyz"}, "xyz"),
    ],
)
@pytest.mark.parametrize("as_json", [False, True])
def test_an_id_is_filled_and_unique(write, columns, ids, as_json):
    columns = columns | {"title": ["Editorial", "Moss", "Editorial"]}
    rows = list(zip(*columns.values(), strict=True))
    lines = "\n".join(json.dumps(dict(zip(columns, row, strict=True))) for row in rows)
    path = write("a.jsonl", lines) if as_json else write("a.csv", table([columns, *rows]))
    assert [x.id for x in read_documents(path)] == list(ids)


def test_a_placeholder_is_no_id(write):
    ids = [x.id for x in read_documents(write("a.csv", "id,text\n+,A\n7,B\n+,C\n"))]
    assert (ids[1], len({*ids})) == ("7", 3)


def test_an_empty_column_is_no_candidate_and_other_likely_ones_are_named(write):
    header = ["Title", "Full text", "Abstract", "MeSH Terms", "Index Terms", "Automatic Tags"]
    path = write("a.csv", table([header, ["Moss", "https://x.org/1", "Green.", "", "a", "b"]]))
    layout, note, document = records(path, Layout | Note | Document)
    assert (document.text, document.labels) == ("Green.", ("a",))
    assert "not from Automatic Tags" in note.text and layout.mapping["labels"] == ("Index Terms",)
    assert found(path, columns={"labels": ["Automatic Tags"]})[0][3] == ("b",)


def test_the_vocabulary_shows_which_column_has_the_labels(write):
    path = write("a.csv", "dc.title,dc.subject,dc.subject.yso,dc.subject.ddc\nMoss,green,moss,588")
    assert found(path, known_label={"moss"}.__contains__)[0][3] == ("moss",)


def test_the_owner_of_a_patent_is_not_to_review_it(write):
    [patent] = read_documents(write("a.csv", "title,Inventor,Assignee\nA trap,Ann,Bob"))
    [task] = read_documents(write("a.csv", "title,Assignee\nA trap,Bob"))
    assert (patent.assignee, patent.fields["Assignee"], task.assignee) == (None, "Bob", "Bob")


def test_unknown_names_are_still_a_question(write):
    with pytest.raises(LayoutError, match="no header that LAFF knows"):
        records(write("a.csv", "Funding text,Source title\nA grant.,A journal"), Document)
