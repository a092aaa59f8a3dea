"""Vocabularies in other ontologies than SKOS, in JSON-LD, and as bare lists."""

import json

import pytest

from laff_core.corpus.readers import LayoutError, read_vocabulary
from laff_core.corpus.records import UPPER_LEVELS, Label, Note
from laff_core.errors import InputError
from tests.corpus import ontologies
from tests.corpus.files import records, xlsx
from tests.corpus.ontologies import PREFIXES, PRODUCT, SKOS, WAX


@pytest.mark.parametrize(
    "name",
    ["GND", "OWL", "MESH", "SUBPROPERTIES", "SKOSMOS", "WITH_A_VOCAB", "EXPANDED", "JSKOS"],
)
def test_the_same_labels_from_every_publisher(write, name):
    content = getattr(ontologies, name)
    labels = read_vocabulary(
        write("export", content if type(content) is str else json.dumps(content))
    )
    assert {(x.id, x.name, x.parents, x.synonyms, x.definition) for x in labels} == {
        (WAX, "wax", (PRODUCT,), ("beeswax",), "What combs are made of."),
        (PRODUCT, "bee product", (), (), ""),
    }


def test_a_context_in_another_file_is_not_read(write):
    other = write("context.json", json.dumps({"@context": {"aka": f"{SKOS}altLabel"}}))
    node = {"@context": other.as_uri(), "@id": WAX, "prefLabel": "wax", "aka": "beeswax"}
    note, *_, label = records(write("a.jsonld", json.dumps(node)), Note | Label)
    assert "does not fetch" in note.text and label == Label(WAX, "wax")


def test_classes_are_labels_only_where_there_are_no_concepts(write):
    schema = f'{PREFIXES}:Term a owl:Class; rdfs:label "Term" . :wax s:prefLabel "wax" .'
    assert read_vocabulary(write("a.ttl", schema)) == [Label(WAX, "wax")]
    [bare] = read_vocabulary(write("a.ttl", f"{PREFIXES}:RoyalJelly a owl:Class ."))
    assert bare.name == "Royal Jelly"


@pytest.mark.parametrize("subject", ["<urn:x:wax> a", "# Ours\n<urn:x:wax>\n  a"])
def test_turtle_that_looks_like_xml(write, subject):
    content = f'{subject} <{SKOS}Concept>; <{SKOS}prefLabel> "wax" .'
    assert read_vocabulary(write("a.txt", content)) == [Label("urn:x:wax", "wax")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.ttl", f"{PREFIXES}:ann a :Person .", "no SKOS concepts, .* only: Person"),
        ("a.owl", "Prefix(:=<http://example.org/>)\nOntology()", "Save it as RDF/XML or Turtle"),
        ("a.owl", '<Ontology xmlns="x:owl"/>', "Save it as RDF/XML or Turtle"),
        ("a.jsonld", '{"@graph": [\n{', "line 2: it is not valid JSON"),
        (
            "a.csv",
            "term,use\nwax,\nhoney,\nmel,honey\ncera,wax\nx,gone",
            "line 6: it leads to 'gone'",
        ),
    ],
)
def test_what_cannot_be_read_is_named(write, name, content, message):
    with pytest.raises(InputError, match=message):
        read_vocabulary(write(name, content))


def test_the_upper_levels_of_eurovoc(write):
    labels = {x.name: x for x in read_vocabulary(write("a.ttl", ontologies.EUROVOC))}
    line = [labels[x] for x in ("wax", "bee product", "5631 farming", "56 AGRICULTURE")]
    assert [x.parents for x in line] == [*((x.id,) for x in line[1:]), ()]
    assert [UPPER_LEVELS in x.collections for x in line] == [False, False, True, True]
    assert len(labels) == 4


def test_entry_terms_become_synonyms(write):
    group = {"collections": ("5631 farming",)}
    expected = [Label("8", "drone", **group), Label("7", "wax", synonyms=("beeswax",), **group)]
    assert read_vocabulary(write("a.csv", ontologies.EUROVOC_TABLE)) == expected
    rows = [line.split(";") for line in ontologies.EUROVOC_TABLE.splitlines()]
    assert read_vocabulary(write("a.xlsx", xlsx({"en": rows}))) == expected
    usage = "Term,Use\nwax,For combs only\n"
    assert read_vocabulary(write("a.csv", usage)) == [Label("wax", "wax")]


TERMS = ["abstract", "Bees, Wild", "2,4-D", "title"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "\n".join(TERMS)),
        ("a.txt", "# Ours\r\n\r\n- abstract \r\n- Bees, Wild\r\n- 2,4-D\r\n- title\r\n- title"),
        ("a.csv", 'abstract\n"Bees, Wild"\n"2,4-D"\ntitle\n'),
        ("a.json", json.dumps(TERMS, indent=1)),
        ("a.xlsx", lambda: xlsx({"A": [[x] for x in ["wax", *TERMS]]})),
    ],
)
def test_a_list_of_terms(write, name, content):
    labels = read_vocabulary(write(name, content() if callable(content) else content))
    assert labels[-4:] == [Label(x, x) for x in TERMS]


def test_indented_terms_are_narrower_and_rows_are_no_terms(write):
    labels = read_vocabulary(write("a.txt", "food\n\thoney\n\t\tmead\n\tcod\nwax"))
    assert [x.parents for x in labels] == [(), ("food",), ("honey",), ("food",), ()]
    for content in (
        "1,honey\n2,wax",
        "A1, honey\nA2, wax",
        "h;honey\nw;wax",
        '// Ours\n{\n"a": 1\n}',
    ):
        with pytest.raises(LayoutError, match="no header"):
            read_vocabulary(write("a.txt", content))


def test_a_missing_parent_is_reported(project, write):
    report = project.imports.run([], write("a.csv", "id,name,parents\n1,wax,9\n2,comb,1"))
    assert report.notes == [
        "The vocabulary lacks a parent of 1 label, such as '9', the parent of 'wax'."
    ]
