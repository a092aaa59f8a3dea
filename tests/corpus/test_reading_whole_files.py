"""Structured files are read as records or refused by name, and side files are no documents."""

import pytest

from laff_core.corpus.readers import read_documents
from laff_core.corpus.records import Document, Label, Note, Rejected
from laff_core.errors import InputError
from tests.corpus.files import HTML_TABLE, MHTML, WEB_OF_SCIENCE, records

MOSS, FERN = "http://example.org/moss", "http://example.org/fern"


def found(path):
    return [(x.id, x.title, x.text, x.labels) for x in read_documents(path)]


def test_side_files_are_no_documents(write, tmp_path):
    write("a.txt", "A")
    write("a.key", "mosses")
    write("a.tsv", f"<{MOSS}>\tmoss")
    write("a.annif", f"<{FERN}>\tfern\t0.4")
    write("b.html", "<p>B</p>")
    write("b.tsv", f"<{FERN}>\tfern")
    write("b_files/menu.html", "<p>Home</p>")
    write("lost.key", "oak")
    assert found(tmp_path) == [("a", "", "A", (MOSS,)), ("b.html", "", "B", (FERN,))]
    assert [x.name for x in records(tmp_path, Label | Rejected)] == ["moss", "fern"]
    assert records(tmp_path, Note)[0].text.startswith("3 of the files")


@pytest.mark.parametrize(
    ("name", "header"), [("a.tsv", ""), ("a.txt", ""), ("a.tsv", "text\ttags\n")]
)
def test_stray_quotes_in_tsv_swallow_no_rows(write, name, header):
    texts = ['"Open, he said', "Between", 'A pipe of 3"']
    path = write(name, header + "".join(f"{text}\t<{MOSS}>\n" for text in texts))
    assert [x.text for x in read_documents(path)] == texts


def test_annif_has_no_quoting_unless_a_spreadsheet_saved_it(write):
    assert found(write("a.tsv", f'"Moss"\t<{MOSS}>\n'))[0][2] == '"Moss"'
    assert found(write("a.tsv", f'"Moss, fern"\t<{MOSS}>\n'))[0][2] == "Moss, fern"


@pytest.mark.parametrize(
    "content",
    [
        WEB_OF_SCIENCE.encode("utf-8-sig"),
        WEB_OF_SCIENCE.replace("\n", "\r\n").encode("utf-16"),
        WEB_OF_SCIENCE.replace("ER\n\nPT", "ER\nEF\ufeffFN Again\nVR 1.0\nPT"),
        (
            "PT\tAU\tTI\tDE\tID\tAB\tPY\tUT\r\n"
            'J\tOak, A; Elm, B\t"Moss" on old walls\tmoss; stone walls\tGROWTH\tIt is green.\t'
            "2019\tWOS:1\t\r\nJ\t\tFerns\t\tGROWTH\t\t\tWOS:2\t\r\n"
        ).encode("utf-16"),
    ],
    ids=["plain", "utf-16", "joined", "tabs"],
)
def test_web_of_science(write, content):
    path = write("savedrecs.txt", content)
    assert found(path) == [
        ("WOS:1", '"Moss" on old walls', "It is green.", ("moss", "stone walls")),
        ("WOS:2", "Ferns", "", None),
    ]
    first, _ = records(path, Document, columns={"labels": ["ID"]})
    assert (first.labels, first.date, first.fields["AU"]) == (("GROWTH",), "2019", "Oak, A; Elm, B")


@pytest.mark.parametrize("name", ["a.xls", "a.html"])
def test_a_table_in_html(write, name):
    assert found(write(name, HTML_TABLE)) == [
        ("007", "", "Moss & fern.\nBoth grow.", ("moss", "fern")),
        ("8", "", "Oaks.", ("moss", "fern")),
    ]


def test_a_page_with_a_table_is_one_document(write):
    page = HTML_TABLE.replace("<body>", f"<body><p>{'Plants grow. ' * 20}</p>")
    assert [x[0] for x in found(write("a.html", page))] == ["a.html"]


def test_mime(write):
    assert found(write("a.mht", MHTML)) == [("a.mht", "Mossa", "Grön på väggen.", None)]
    email = "To: a@example.org\nSubject: =?utf-8?q?Gr=C3=B6n?=\n\nMoss grows."
    assert found(write("a.eml", email)) == [("a.eml", "Grön", "Moss grows.", None)]
    sheet = f"MIME-Version: 1.0\nContent-Type: multipart/related; boundary=b\n\n--b\n{PART}\n--b--"
    assert len(found(write("a.xls", sheet))) == 2


PART = f"Content-Type: text/html\n\n{HTML_TABLE}"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "% Saved today\n@article{oak19,\n  title = {Moss}\n}", "BibTeX"),
        ("a.txt", "%0 Journal Article\r\n%T Moss\r\n%X Green.", "EndNote"),
        ("a.txt", "RT Journal Article\nT1 Moss\nAB Green.", "RefWorks"),
        ("a.txt", "__label__moss Green.\n__label__oak Tall.", "fastText"),
        ("a.txt", "1|t|Moss\n1|a|Green.\n", "PubTator"),
        ("a.txt", "UI - 1\nTI - Moss\nAB - Green.\nSH - moss\n\n" * 2, "a tag on each line"),
        ("a.txt", "Title: Moss\nAbstract: Green.\nTags: moss\n\n" * 2, "list of references"),
        ("a.txt", "1\tGreen.\tmoss\n2\tTall.\toak\n3\tWet.\tfern", "no header that LAFF knows"),
        ("a.txt", "<records>\n<record>Moss</record></records>", "XML"),
        ("a.txt", "Ref,Lead,Story\n1,A,B\n2,C,D\n", "no header that LAFF knows"),
        ("dump", "-- A dump\nCREATE TABLE texts (id int);", "SQL"),
        ("a.yaml", "- text: Moss", "YAML"),
        ("a.xls", '<?xml version="1.0"?>\n<Workbook><Worksheet/></Workbook>', "Excel 2003 XML"),
        ("a.xls", "<html><p>Please sign in.</p></html>", "a web page without a table"),
        ("a.txt", WEB_OF_SCIENCE.rpartition("ER")[0], "cut short"),
        ("a.mht", MHTML[:-30], "cut short"),
    ],
    ids=lambda value: value[:16],
)
def test_other_structures_are_refused_by_name(write, name, content, message):
    with pytest.raises(InputError, match=message):
        found(write(name, content))


@pytest.mark.parametrize(
    "text",
    [
        "Q - Is it green?\nA - Yes.\n" * 5,
        "From: Ann\nSubject: Moss\n\nIt is green.",
        "Moss, fern, oak\nElm, ash, yew\nFir, pine, larch\n",
        "1\tMoss grows.\n2\tFerns too.\n3\tOaks are slow.\n",
        "[1] Moss grows.\n<b>Very</b> slowly.",
    ],
)
def test_text_that_only_resembles_them(write, text):
    assert found(write("a.txt", text)) == [("a", "", text, None)]
