"""Definitions and scope notes, in tables, SKOS and MeSH."""

import pytest

from laff_core.corpus.readers import ReadOptions, read_vocabulary
from laff_core.corpus.records import Document, Label, Note
from tests.corpus.files import records

BOTH = "Made by bees.\nNot for syrup."
TURTLE = """@prefix s: <http://www.w3.org/2004/02/skos/core#> .
@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .
@prefix euvoc: <http://publications.europa.eu/ontology/euvoc#> .
<honey> a s:Concept ; s:prefLabel "honey"@en, "Honig"@de ; %s .
<note> rdf:value "Made by bees."@en, "Von Bienen."@de .
"""
RDF_XML = """<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
  xmlns:s="http://www.w3.org/2004/02/skos/core#" xml:lang="en">
<s:Concept rdf:about="honey"><s:prefLabel>honey</s:prefLabel>
  <s:scopeNote rdf:parseType="Resource"><rdf:value>Not for syrup.</rdf:value></s:scopeNote>
  <s:definition rdf:nodeID="n"/></s:Concept>
<rdf:Description rdf:nodeID="n"><rdf:value>Made by
  bees.</rdf:value></rdf:Description></rdf:RDF>"""
MESH_XML = """<DescriptorRecordSet><DescriptorRecord><DescriptorUI>D1</DescriptorUI>
<DescriptorName><String>Honey</String></DescriptorName><Annotation>For indexers.</Annotation>
<ConceptList><Concept PreferredConceptYN="N"><ScopeNote>A narrower one.</ScopeNote></Concept>
<Concept PreferredConceptYN="Y"><ScopeNote>Made by
   bees.
</ScopeNote></Concept></ConceptList></DescriptorRecord></DescriptorRecordSet>"""
SUPPLEMENT = """<SupplementalRecordSet><SupplementalRecord>
<SupplementalRecordUI>C1</SupplementalRecordUI><Note>Made by bees.</Note>
<SupplementalRecordName><String>Honey</String></SupplementalRecordName>
</SupplementalRecord></SupplementalRecordSet>"""


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", 'id,name,definition\n1,honey,"Made by  bees.\r\n\r\nNot for syrup. "', BOTH),
        ("a.tsv", "Term\tScope note\tDefinition\nhoney\tNot for syrup.\tMade by bees.", BOTH),
        ("a.csv", "id,name,SN\n1,honey,Made by bees.\n1,honey,Not for syrup.", BOTH),
        ("a.csv", "Code;Term;Description\n1;honey;a|b", "a|b"),
        ("a.csv", "id,name,description,definition\n1,honey,other,own", "own"),
        ("a.csv", "id,name,definition_de,definition_en\n1,honey,anders,own", "own"),
        ("a.jsonl", '{"id": 1, "name": "honey", "skos:scopeNote": ["a", "b"]}', "a\nb"),
        ("a.jsonl", '{"id": 1, "name": "honey", "definition": {"de": "a", "en": "b"}}', "b"),
        ("a.ttl", TURTLE % 's:scopeNote "Not for syrup." ; s:definition "Made by bees."@en', BOTH),
        ("a.ttl", TURTLE % 's:definition <note> ; s:scopeNote [rdf:value "Not for syrup."]', BOTH),
        (
            "a.ttl",
            TURTLE % 'euvoc:xlDefinition <note> ; s:definition "Made by bees."@en',
            BOTH[:13],
        ),
        ("a.ttl", TURTLE % 's:definition "British."@en-GB, "Untagged."', "British."),
        ("a.ttl", TURTLE % 's:definition "Von Bienen."@de, <http://example.org/a.pdf>', ""),
        ("a.rdf", RDF_XML, BOTH),
        ("d.xml", MESH_XML, "Made by bees."),
        ("c.xml", SUPPLEMENT, "Made by bees."),
        ("d.bin", "*NEWRECORD\nMH = Honey\nAN = other\nMS = If x = |y|.\nUI = D1", "If x = |y|."),
        ("c.bin", "*NEWRECORD\nNM = Honey\nNO = Made by bees.\nUI = C1", "Made by bees."),
    ],
)
def test_a_definition_is_read(write, name, content, expected):
    [label] = read_vocabulary(write(name, content), ReadOptions(usual_language="en"))
    assert label.definition == expected


def test_skos_notes_are_in_the_language_of_the_names(write):
    path = write("a.ttl", TURTLE % "s:definition <note>")
    [label] = read_vocabulary(path, ReadOptions(usual_language="de"))
    assert (label.name, label.definition) == ("Honig", "Von Bienen.")


def test_a_definition_that_is_not_text_is_left_out_with_a_note(write):
    path = write("a.jsonl", '{"id": "1", "name": "honey", "description": {"html": "<p>"}}')
    assert records(path, Label, "labels") == [Label("1", "honey")]
    assert "line 1 is not text" in records(path, Note, "labels")[0].text


def test_a_description_does_not_turn_documents_into_labels(write):
    path = write("a.csv", "id,title,description\n1,Honey,Made by bees.")
    assert records(path, Document) == [Document("1", "Honey", "Made by bees.")]
