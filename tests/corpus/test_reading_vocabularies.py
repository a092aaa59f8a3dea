"""SKOS, MeSH, and vocabularies in tables."""

from functools import partial

import pytest

from laff_core.corpus.readers import LayoutError, read_vocabulary
from laff_core.corpus.records import Label, Layout, Note, Rejected, Translation
from laff_core.errors import InputError
from tests import corpora
from tests.corpus.files import MESH_ASCII, MESH_XML, RDF_XML, TURTLE, records

FOOD, HONEY, WAX, PLAIN, OLDER, OLD = (
    f"http://example.org/{name}" for name in ("food", "honey", "wax", "plain", "older", "old")
)


@pytest.mark.parametrize("name", ["labels.tsv", "labels.tsv.gz", "labels.txt"])
def test_a_table(tmp_path, name):
    assert read_vocabulary(corpora.write_vocabulary(tmp_path / name)) == corpora.LABELS


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", 'id\tname\n007\tcafé "noir"\nNA\tNamibia'),
        ("a.tsv", 'Our terms\r\n\r\nName \tID\r\n"café ""noir"""\t007\r\n\t\r\nNamibia\tNA\t\r\n'),
        ("a.csv", 'Code;Term;Remark\n007;"café ""noir""";A drink\nNA;Namibia;\n'),
        ("a.jsonl", '{"id": "007", "name": "café \\"noir\\""}\n{"id": "NA", "title": "Namibia"}'),
        ("a.json", '{"007": {"label": "café \\"noir\\""}, "NA": {"label": "Namibia"}}'),
    ],
)
def test_as_people_save_them(write, name, content):
    expected = [Label("007", 'café "noir"'), Label("NA", "Namibia")]
    assert read_vocabulary(write(name, content)) == expected


def test_parents_by_name_repeated_rows_and_replacements(write):
    rows = [
        "id\tname\tbroader\tsynonyms\treplaced by",
        "1\tFood, raw",
        "2\twax\t3, 1",
        '3\thoney\tfood, raw\t["a|b"]',
        "3\thoney\t2\tmel; Honey, bee",
        "4\tnectar\t\t\t3",
    ]
    assert read_vocabulary(write("a.tsv", "\n".join(rows))) == [
        Label("1", "Food, raw"),
        Label("2", "wax", ("3", "1")),
        Label("3", "honey", ("1", "2"), ("a|b", "mel", "Honey, bee")),
        Label("4", "nectar", deprecated=True, replaced_by=("3",)),
    ]


def test_a_list_of_names(write):
    labels = read_vocabulary(write("a.txt", "Term\nInfant, Newborn\nRats\n"))
    assert [label.id for label in labels] == ["Infant, Newborn", "Rats"]


def test_turtle(write):
    english, german = partial(Label, language="en"), Translation("de", "Honig", ("Bienenhonig",))
    assert read_vocabulary(write("a.ttl", TURTLE)) == [
        english(FOOD, "food", (HONEY,), translations=(Translation("de", "Nahrung"),)),
        english(HONEY, "honey", (FOOD, WAX), ("bee honey", "mel"), "007", translations=(german,)),
        english(WAX, "wax"),
        english(PLAIN, "propolis"),
        english(OLDER, "nectar", deprecated=True, replaced_by=(HONEY,)),
        Label(OLD, OLD, deprecated=True, replaced_by=(HONEY,)),
    ]


def test_a_choice_of_language(write):
    path = write("export", TURTLE.encode("utf-8-sig"))
    layout, note, food, honey, wax, plain, *_ = records(path, Layout | Note | Label, language="DE")
    assert (layout.language, layout.languages) == ("de", ("de", "en", "en-gb"))
    assert [x.name for x in (food, honey, wax, plain)] == ["Nahrung", "Honig", "wax", "propolis"]
    assert honey.synonyms == ("Bienenhonig", "mel")
    assert note.text.startswith("1 of the labels had no name in 'de'")
    assert records(path, Label, usual_language="de")[0].name == "Nahrung"
    assert "none in 'fi'" in records(path, Note, usual_language="fi")[0].text
    with pytest.raises(LayoutError, match="no names in 'fi', only in: de, en"):
        records(path, Label, language="fi")


def test_rdf_xml(write):
    swedish = Translation("sv", "honung")
    write("more.rdf", RDF_XML.replace("honey", "wax"))
    assert sorted(read_vocabulary(write("a.xml", RDF_XML)), key=str) == [
        Label(FOOD, "ruoka", language="fi"),
        Label(HONEY, "hunaja", (FOOD,), ("mesi",), language="fi", translations=(swedish,)),
    ]


def test_a_concept_without_a_name_is_rejected(write):
    (rejected,) = records(write("a.ttl", TURTLE + ":x a s:Concept ."), Rejected)
    assert "no skos:prefLabel" in rejected.reason


@pytest.mark.parametrize(("name", "content"), [("d.bin", MESH_ASCII), ("d.xml", MESH_XML)])
def test_mesh(write, name, content):
    assert read_vocabulary(write(name, content)) == [
        Label("D1", "Bees", ("D2", "D3"), ("Apidae", "Bee"), related=("D9",) * (name == "d.xml")),
        Label("D2", "Animals"),
        Label("D3", "Livestock"),
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tsv", "1\thoney\n2\twax\n", "line 1: it has no header"),
        ("a.tsv", "id\tname\n", "holds no labels"),
        ("a.tsv", "id\tname\n1\thoney\n2\t\n", "line 3: the label '2' has no name"),
        ("a.tsv", "id\tname\n\thoney\n", "line 2: the label has no id"),
        ("a.tsv", "id\tname\n1\thoney\n1\twax\n", "line 3: the id '1' is also used on line 2"),
        ("a.tsv", "id\ttext\n1\tA sentence.\n", "documents, not a vocabulary"),
        ("a.ttl", TURTLE + ":x a nowhere:y .", "line 14: it is not valid Turtle"),
        ("a.rdf", RDF_XML[:-20], "not well-formed XML"),
    ],
    ids=lambda value: value[:24],
)
def test_bad_vocabularies_are_explained(write, name, content, message):
    with pytest.raises(InputError, match=message):
        read_vocabulary(write(name, content))
