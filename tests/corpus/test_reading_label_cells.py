"""Labels as repositories, databases and annotation tools write them."""

import json

import pytest

from laff_core.corpus.readers import LayoutError, read_documents
from laff_core.corpus.records import Document, Note, Rejected
from tests.corpus.files import records, xlsx
from tests.corpus.test_reading_tables import table


def labels(write, cells, header="labels", **options):
    path = write("a.csv", table([["text", header], *enumerate(cells)]))
    return [document.labels for document in records(path, Document, **options)]


def lines(write, *rows):
    return write("a.jsonl", "\n".join(map(json.dumps, rows)))


@pytest.mark.parametrize(
    "cell",
    [
        *("moss#tree fern", "[moss, tree fern]", "[moss; tree fern]", "(moss, tree fern)"),
        *('{moss,"tree fern"}', "('moss', 'tree fern')", "{'moss', 'tree fern'}"),
        *('c("moss", "tree fern")', "[u'moss', u'tree fern']", "frozenset({'moss', 'tree fern'})"),
        *("[np.str_('moss'), np.str_('tree fern')]", "array(['moss', 'tree fern'], dtype=object)"),
        *('"moss", "tree fern"', "'moss'; 'tree fern'", "[“moss”, “tree fern”]"),
        '{"choices": ["moss", "tree fern"]}',
        "{'choices': ['moss', 'tree fern']}",
        '[{"taxonomy": [["plants", "moss"], ["plants", "tree fern"]]}]',
        "[{'name': 'moss'}, {'tag': 'tree fern'}]",
        '{"moss": 1.0, "oak": 0, "tree fern": true}',
        '[[0, 4, "moss"], [5, 9, "tree fern"]]',
        "moss::http://x.org/1::600||tree fern::9f1c-77::-1",
        "12;#moss;#13;#tree fern",
        "moss::virtual::12::600||tree fern",
        "moss (http://x.org/1); tree fern (DE-588)4-X",
    ],
)
def test_list_forms(write, cell):
    assert labels(write, [cell]) == [("moss", "tree fern")]


@pytest.mark.parametrize(
    "names",
    [
        ["C#", "F#", "Part #3", "std::vector", "Plants::Mosses::Peat"],
        ["onto#Moss", "onto#Fern"],
        ["*nix", "A*", "C*"],
        ["art/history", "science/chemistry"],
        ["(none)", "(other)", "moss"],
        ["http://x.org/a#moss", "urn:x"],
        ["[unknown]", "(other)", "moss", "fern", "'t Hooft", "[3H]thymidine"],
        ["Art/history", "Input/output", "HIV/AIDS", "A17.0*"],
    ],
)
def test_names_that_only_resemble_them(write, names):
    assert labels(write, names) == [(name,) for name in names]


def test_the_vocabulary_and_the_user_have_the_last_word(write):
    known = {"a#b", "Aged, 80", "moss", "http://x.org/1"}.__contains__
    cells = ["[Aged, 80, moss]", "[moss]", "[a#b]"]
    assert labels(write, cells, known_label=known) == [("Aged, 80", "moss"), ("moss",), ("a#b",)]
    assert labels(write, ["Moos::http://x.org/1::600"], known_label=known) == [("http://x.org/1",)]
    assert labels(write, ["[a#b]"], separator="none") == [("[a#b]",)]


def test_brackets_and_entities_hold_a_name_together(write):
    assert labels(write, ["oak (Quercus, Fagaceae), moss", "moss"])[0][0].endswith("Fagaceae)")
    assert labels(write, ["R&amp;D; moss"]) == [("R&D", "moss")]


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        ("MeSH Terms", "Mosses/growth & development; Mice, Inbred C57BL/6"),
        ("MeSH Headings", "*Mosses/gd [Growth & Development]; Mice, Inbred C57BL/6/"),
        ("Tags", "Mosses/*chemistry/drug effects; *Mice, Inbred C57BL/6"),
        ("Keywords", "Mosses / chemistry*; Mice, Inbred C57BL/6*"),
    ],
)
def test_mesh_qualifiers_and_stars_are_left_out(write, header, cell):
    assert labels(write, [cell], header) == [("Mosses", "Mice, Inbred C57BL/6")]


@pytest.mark.parametrize(
    "hot", [[0, 1, 0], [0.0, 1.0, 1.0], [True, False, False], "[0 1 1]", "0,1,1"]
)
def test_multi_hot_rows_are_refused_by_name(write, hot):
    path = lines(write, {"text": "A", "labels": hot})
    with pytest.raises(LayoutError, match="multi-hot"):
        records(path, Document)
    assert records(path, Document, columns={"labels": []})[0].labels is None


def test_only_an_accepted_answer_gives_labels(write):
    answers = ("accept", "reject", "ignore")
    path = lines(write, *({"text": x, "label": "moss", "answer": x} for x in answers))
    assert [x.labels for x in read_documents(path)] == [("moss",), None, None]
    assert records(path, Note)[0].text.startswith("2 of the rows")
    choice = {"text": "A", "options": [{"id": 0, "text": "moss"}], "accept": [0, "fern"]}
    path = lines(write, *(choice | {"answer": x} for x in answers[:2]))
    assert [x.labels for x in read_documents(path)] == [("moss", "fern"), None]


def test_label_studio_tasks(write):
    def annotation(*choices, **more):
        return {"result": [{"type": "choices", "value": {"choices": choices}}], **more}

    annotations = [
        [annotation("moss"), annotation("fern"), annotation("oak", was_cancelled=True)],
        [annotation("moss"), annotation("fern", ground_truth=True)],
        [],
    ]
    tasks = [
        {"id": n, "annotations": x, "predictions": [annotation("oak")], "data": {"text": f"T{n}"}}
        for n, x in enumerate(annotations)
    ]
    expected = [Document("0", "", "T0", ("moss", "fern")), Document("1", "", "T1", ("fern",))]
    found = list(read_documents(write("a.json", json.dumps(tasks))))
    assert found == [*expected, Document("2", "", "T2")]
    assert list(read_documents(write("1.json", json.dumps(tasks[1], indent=1)))) == expected[1:]


def test_records_inside_an_answer(write):
    row = {"id": "a", "text": "A"}
    frame = {"columns": [*row], "index": [0], "data": [[*row.values()]]}
    for content in ({"response": {"docs": [row]}}, {"hits": {"hits": [{"_source": row}]}}, frame):
        assert list(read_documents(write("a.json", json.dumps(content)))) == [
            Document("a", "", "A")
        ]


def test_a_record_inside_a_wrapper(write):
    row = {"key": "K", "data": {"title": "Moss", "tags": [{"tag": "moss", "type": 1}]}}
    assert list(read_documents(lines(write, row))) == [Document("K", "Moss", "", ("moss",))]


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("<jats:title>Aim</jats:title><jats:p>A <jats:bold>b</jats:bold>.</jats:p>", "Aim\n\nA b."),
        ("&lt;p&gt;Moss &amp;amp; fern&lt;/p&gt;", "Moss & fern"),
        ("<i>Bryum</i> if p < 0.05\nand so on", "Bryum if p < 0.05\nand so on"),
    ],
)
def test_markup_is_pointed_out_and_can_be_removed(write, cell, text):
    path = lines(write, {"text": cell}, {"text": "a < b & c > d"})
    assert records(path, Document)[0].text == cell
    assert records(path, Note)[0].text.startswith("1 of the documents")
    stripped = records(path, Document | Note, strip_markup=True)
    assert [x.text for x in stripped] == [text, "a < b & c > d"]


def test_formulas_that_were_never_computed(write):
    from openpyxl import Workbook

    book, path = Workbook(), write("a.xlsx", b"")
    for row in (["text", "labels"], ["Moss.", "=C2"], ['="a"&"b"', "fern"]):
        book.active.append(row)
    book.save(path)
    note, document, rejected = records(path, Note | Document | Rejected)
    assert note.text.startswith("2 of the cells, starting with B2") and document.labels is None
    assert "never computed" in rejected.reason
    assert not records(write("b.xlsx", xlsx({"A": [["text", "labels"], ["A", None]]})), Note)


def test_a_path_that_is_cut_like_an_authority_is_noted(write):
    def notes(cell, **options):
        path = write("a.csv", table([["text", "labels"], ["Bees.", cell]]))
        return [x.text for x in records(path, Note, **options)]

    [note] = notes("a::b::0")
    assert "'a::b::0' on line 2" in note
    assert labels(write, ["a::b::0"], separator="none") == [("a::b::0",)]
    assert notes("a::b::0", known_label={"b"}.__contains__) == notes("a::http://x.org/1::0") == []
