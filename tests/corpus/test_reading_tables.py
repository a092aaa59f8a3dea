"""CSV, TSV, spreadsheets and Parquet, as people save them."""

import csv
import io
import json
from datetime import date, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from laff_core.corpus.list_cells import join_list, split_list
from laff_core.corpus.readers import LayoutError, dates, raw_rows, read, read_documents
from laff_core.corpus.records import Document, Label, Layout, Note, Rejected
from laff_core.errors import InputError
from tests.corpus.files import ods, parquet, records, xls, xlsx

ROWS = [["id", "text", "labels"], ["007", "Café, noir.", "1|NA"], ["NA", "Tea.", "2"]]
CLEAN = [Document("007", "", "Café, noir.", ("1", "NA")), Document("NA", "", "Tea.", ("2",))]


def table(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", table(ROWS).encode("utf-8-sig")),
        ("a.CSV", 'sep=;\nID;Text;Labels\n007;Café, noir.;"1; NA"\nNA;Tea.;2'.encode("cp1252")),
        ("a.csv", table([["Text"], ["By", "us"], [], *ROWS[:2], ["", "", ""], ROWS[0], ROWS[2]])),
        ("a.csv", 'Doc ID , Abstract , Tags\r007 , "Café, noir." , 1|NA\r"NA" ,"Tea.", 2,\r'),
        ("a.csv", ',id,text,Label 1,Label 2\n0,007,"Café, noir.",1,NA\n1,NA,Tea.,2'),
        ("a.csv", 'id,text,label\n007,"Café, noir.",1\n007,"Café, noir.",NA\nNA,Tea.,2'),
        ("a.txt", "\r\n".join(map("\t".join, [["Our list"], *ROWS])).encode("utf-16")),
        ("a.xlsx", xlsx({"About": [["Read me"]], "Data": [["Our list"], [], *ROWS]})),
        ("a.xlsx", xlsx({"A": [ROWS[0], [7, *ROWS[1][1:]], ["NA", "Tea.", 2.0]]}, {"A2": "000"})),
        ("a.xls", xls([*ROWS[:2], ["NA", "Tea.", 2]])),
        ("a.ods", ods(ROWS)),
        ("a.parquet", parquet([{"id": d.id, "text": d.text, "labels": d.labels} for d in CLEAN])),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 12 else "",
)
def test_each_gives_the_same_as_a_clean_file(write, name, content):
    assert list(read_documents(write(name, content))) == CLEAN


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["a||b c", "d; e"], [("a", "b c"), ("d; e",)]),
        (["Aged, 80; b", "Infant, Newborn"], [("Aged, 80", "b"), ("Infant, Newborn",)]),
        (["a\nb"], [("a", "b")]),
        (["wax, honey", "honey"], [("wax", "honey"), ("honey",)]),
        (["007,12", "D1, D2"], [("007", "12"), ("D1", "D2")]),
        (["007 12", "3"], [("007", "12"), ("3",)]),
        (["['a, b', \"it's\"]", "['x' 'y']", "[1, 2]"], [("a, b", "it's"), ("x", "y"), ("1", "2")]),
        (["<http://x/a,b> <http://x/c>"], [("http://x/a,b", "http://x/c")]),
        (["http://x/a, http://x/b"], [("http://x/a", "http://x/b")]),
    ],
)
def test_label_separators(write, cells, expected):
    path = write("a.csv", table([["text", "labels"], *enumerate(cells)]))
    assert [document.labels for document in read_documents(path)] == expected


def test_commas_that_could_be_either_are_settled_by_the_vocabulary_or_the_user(write):
    path = write("a.csv", 'text,labels\nA,Rats\nB,"Infant, Newborn, Mice"')
    with pytest.raises(LayoutError, match=r"line 3: 'Infant, Newborn, Mice' could be one label"):
        records(path, Document)
    known = {"Infant", "Infant, Newborn", "Mice"}.__contains__
    assert records(path, Document, known_label=known)[1].labels == ("Infant, Newborn", "Mice")
    assert records(path, Document, separator="comma")[1].labels == ("Infant", "Newborn", "Mice")
    assert records(path, Document, separator="none")[1].labels == ("Infant, Newborn, Mice",)


_ids = st.text("ab1 ,;|[]<>'\"\\\n\t:/", min_size=1, max_size=6).filter(lambda x: x == x.strip())


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.lists(_ids, min_size=1, max_size=3, unique=True), min_size=1, max_size=3))
def test_any_list_survives_a_cell(tmp_path_factory, lists):
    path = tmp_path_factory.getbasetemp() / "lists.csv"
    path.write_bytes(table([["text", "labels"], *enumerate(map(join_list, lists))]).encode())
    assert [list(document.labels) for document in read_documents(path)] == lists
    assert [split_list(join_list(items)) for items in lists] == lists


def test_columns_are_mapped_by_name_or_number(write):
    path = write("a.csv", "Catalogue\nRef;Lead;Story;Wax;Honey\nd1;One.;Two.;0;1\n")
    with pytest.raises(LayoutError, match="line 2: it has no header") as error:
        records(path, Document)
    assert error.value.layout.columns == ("Ref", "Lead", "Story", "Wax", "Honey")
    assert error.value.layout.examples["Story"] == "Two."
    columns = {"id": ["1"], "text": ["lead", "Story"], "labels": ["Wax", "Honey"]}
    layout, document = records(path, Layout | Document, columns=columns)
    assert document == Document("d1", "", "One.\n\nTwo.", ("Honey",))
    assert (layout.format, layout.mapping["id"]) == ("CSV", ("Ref",))
    with pytest.raises(LayoutError, match="no column called 'Body', only: Ref, Lead"):
        records(path, Document, columns={"text": ["Body"]})


def test_a_file_without_a_header(write):
    path = write("a.csv", "1,honey\n2,wax\n")
    columns = {"id": ["1"], "name": ["2"]}
    assert records(path, Label, columns=columns) == [Label("1", "honey"), Label("2", "wax")]


def test_columns_that_were_not_read_are_pointed_out(write):
    notes = records(write("a.csv", f"text,more,theme\nA,{'so ' * 99},wax"), Note)
    assert ["more" in notes[0].text, "theme" in notes[1].text] == [True, True]


def test_a_column_that_could_be_the_ids_is_pointed_out(write):
    path = write("a.csv", "kind,Ref,text,labels\nletter,L-1,A,wax\nletter,L-2,B,wax\n")
    [note] = records(path, Note)
    assert "those in Ref, name it as the id" in note.text
    assert records(path, Note, columns={"id": ["Ref"]}) == []


def test_bad_rows_are_listed_with_their_lines(write):
    rows = ['a,"One,\ntwo",x', "b,B,x,y", "c,,x", 'd,"D" said,x', "e,E,#N/A", "f,F,x"]
    entries = list(read(write("a.csv", "\n".join(["id,text,labels", *rows]))))
    assert [e.record.id for e in entries if isinstance(e.record, Document)] == ["a", "f"]
    assert [(e.place, e.record.reason[:18]) for e in entries if isinstance(e.record, Rejected)] == [
        ("a.csv, line 4", "it has 4 cells, bu"),
        ("a.csv, line 5", "both its title and"),
        ("a.csv, line 6", "its quotation mark"),
        ("a.csv, line 7", "its labels is the "),
    ]


def test_tsv_cells_that_a_spreadsheet_quoted_and_quotes_that_are_only_text(write):
    rows = ['a\t"One\n\n""two""\tthree"\t"x\ny"', 'b\t"Open\tz', 'c\t"Big" and "small"\t5\0']
    path = write("a.tsv", "\n".join(["id\ttext\ttitle", *rows]))
    assert [(e.record.text, e.record.title, e.place) for e in list(read(path))[1:]] == [
        ('One\n\n"two"\tthree', "x\ny", "a.tsv, line 2"),
        ('"Open', "z", "a.tsv, line 6"),
        ('"Big" and "small"', "5\0", "a.tsv, line 7"),
    ]


def test_a_very_long_cell(write):
    text = "Bees, and more bees.\n" * 50_000
    assert records(write("a.csv", table([["id", "text"], ["a", text]])), Document)[0].text == text


def test_the_guard_that_exports_put_before_a_formula_is_taken_off(write):
    path = write("a.csv", "id,text\na,'=1+1\nb,'Tis true\n")
    assert [d.text for d in read_documents(path)] == ["=1+1", "'Tis true"]


def test_an_empty_labels_cell_is_unknown_unless_said_to_be_complete(write):
    path = write("a.csv", "text,labels,labels_complete\nA,,\nB,,false\nC,,TRUE\n")
    assert [d.labels for d in read_documents(path)] == [None, None, ()]
    rows = [["text", "labels", "labels_complete"], ["A", None, False], ["B", None, True]]
    assert [d.labels for d in read_documents(write("a.xlsx", xlsx({"A": rows})))] == [None, ()]


def test_prose_with_commas_is_not_a_table(write):
    text = "Each paper has a name, title, abstract, and so on.\nThey vary."
    assert records(write("a.txt", text), Document) == [Document("a", "", text)]


def test_sheets(write):
    path = write("a.xlsx", xlsx({"Terms": [["id", "name"], [1, "wax"]], "Texts": ROWS}))
    assert records(path, Document) == CLEAN
    assert "not Terms" in records(path, Note)[0].text
    assert (
        records(path, Label, "labels") == records(path, Label, sheet="terms") == [Label("1", "wax")]
    )
    with pytest.raises(LayoutError, match="no sheet called 'x', only: Terms, Texts"):
        records(path, Document, sheet="x")
    assert list(raw_rows(path)) == [("row 2", {"id": 1, "name": "wax"})]


def test_an_id_that_a_spreadsheet_made_a_date(write):
    path = write("a.xlsx", xlsx({"A": [["id", "text"], [date(2024, 1, 2), "A"]]}))
    with pytest.raises(InputError, match="row 2: its id has become a date"):
        list(read_documents(path))


def test_labels_that_a_dataset_stores_as_numbers(write):
    features = {"labels": {"feature": {"names": ["wax", "honey"], "_type": "ClassLabel"}}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    path = write("a.parquet", parquet([{"text": "A", "labels": [1, 0]}], metadata))
    assert records(path, Document)[0].labels == ("honey", "wax")


@pytest.mark.parametrize(
    "value",
    [
        *("2024-02-13", "2024/2/13 10:00", "2024-02-13T23:00:00+02:00", "13.2.2024", "02/13/2024"),
        *("13 February 2024", "Feb 13, 2024", "2024 Feb 13", "13-Feb-2024", "20240213", 45335),
        *(1707782400, 1707782400000, datetime(2024, 2, 13, 9)),
    ],
)
def test_dates(value):
    assert dates.parse(value) == "2024-02-13"


def test_a_date_that_reads_two_ways_follows_its_column_or_keeps_its_year(write):
    path = write("a.csv", "text,date\nA,01/02/2024\nB,13/02/2024\nC,1999.0")
    assert [d.date for d in read_documents(path)] == ["2024-02-01", "2024-02-13", "1999"]
    path = write("a.csv", "text,date\nA,01/02/2024\nB,soon")
    assert [d.date for d in read_documents(path)] == ["2024", None]
    assert ["line 2" in x.text or "'soon'" in x.text for x in records(path, Note)] == [True, True]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('id,text\n1,A\n2,"B\n3,C\n', "line 3: its quotation marks do not match"),
        ("id,field,start,end,text\nd,text,0,2,Hi\n", "it lists segments or corrections"),
        ("id,text,text\n1,A,B\n", "two columns are called 'text'"),
        ("id,text\n", "holds no documents"),
    ],
)
def test_bad_tables_are_explained(write, content, message):
    with pytest.raises(InputError, match=message):
        list(read_documents(write("a.csv", content)))
