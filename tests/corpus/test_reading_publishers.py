"""PubMed's and Annif's own formats."""

import gzip
import json
from dataclasses import replace

import pytest

from laff_core.corpus.readers import read, read_documents, read_vocabulary
from laff_core.corpus.readers.options import ReadOptions
from laff_core.corpus.records import Deletion, Document, Label, Note, Translation
from tests.corpus.files import MEDLINE, PUBMED, records

HONEY, WAX = "http://example.org/honey", "http://example.org/wax"


@pytest.mark.parametrize(
    "content",
    [
        PUBMED.encode(),
        gzip.compress(PUBMED.encode()),
        f"\n{PUBMED}".encode("utf-16"),
        PUBMED.replace("utf-8", "ISO-8859-1").encode("latin-1"),
        PUBMED.replace("<PubmedArticleSet>", '<PubmedArticleSet xmlns="urn:x">').encode(),
    ],
    ids=["plain", "gzip", "utf-16", "latin-1", "namespace"],
)
def test_pubmed_xml(write, content):
    abstract = "AIM: We measured CO2 & heat.\nRESULTS: Both rose."
    _, *entries = read(write("efetch", content))
    assert [entry.record for entry in entries] == [
        Label("D1", "Bees"),
        Document(
            "11",
            "Hives of Apis in winter.",
            abstract,
            ("D1",),
            date="2019-03-04",
            fields={"journal": "Apiary", "keywords": ["hives"]},
        ),
        Document("12", "Not yet indexed.", "", None, date="1998-12"),
        Document("13", "Bienen über Land.", "", ("D1",)),
        Deletion("7"),
    ]
    assert entries[0].brought


@pytest.mark.parametrize(
    ("method", "columns", "is_truth"),
    [
        ("Automated", {}, False),
        ("Automated", {"labels": "machine subjects"}, True),
        ("Curated", {}, True),
    ],
)
def test_pubmed_headings_that_no_person_saw_are_no_labels(write, method, columns, is_truth):
    marked = PUBMED.replace("<MedlineCitation", f'<MedlineCitation IndexingMethod="{method}"')
    found = [x.record for x in read(write("efetch", marked), options=ReadOptions(columns))]
    first = next(x for x in found if isinstance(x, Document))
    notes = [x.text[:18] for x in found if isinstance(x, Note)]
    expected = (("D1",), None, []) if is_truth else (None, ["Bees"], ["2 of the citations"])
    assert (first.labels, first.fields.get("machine subjects"), notes) == expected


@pytest.mark.parametrize(
    ("name", "change"), [("a.nbib", ("\n", "\r\n")), ("pasted.txt", ("B  -", "B\xa0 –"))]
)
def test_medline(write, name, change):
    text, labels = "We measured heat - and damp.", ("Bees", "Aged, 80 and over")
    assert list(read_documents(write(name, MEDLINE.replace(*change)))) == [
        Document(
            "11", "Hives in winter.", text, labels, date="2019-03", fields={"keywords": ["hives"]}
        ),
        Document("12", "Bienen.", ""),
        Document("13", "A Book of Wax", ""),
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", f'"Bees", hives\t<{HONEY}> <{WAX}>\nTitle\t<{WAX}>\n'),
        ("a.tsv", f'"Bees", hives\t{HONEY} {WAX}\nTitle\t{WAX}\n'),
        ("a.csv", f'text,subject_uris\n"""Bees"", hives",<{HONEY}> <{WAX}>\nTitle,{WAX}\n'),
        (
            "a.jsonl",
            json.dumps({"text": '"Bees", hives', "subjects": [{"uri": HONEY}, {"uri": WAX}]})
            + "\n"
            + json.dumps({"text": "Title", "subjects": [{"uri": WAX, "label": "wax"}]}),
        ),
    ],
    ids=["tsv", "bare", "csv", "jsonl"],
)
def test_annif_short_texts(write, name, content):
    found = [(d.text, d.labels) for d in read_documents(write(name, content))]
    assert found == [('"Bees", hives', (HONEY, WAX)), ("Title", (WAX,))]


def test_annif_metadata(write):
    row = {"document_id": "d", "metadata": {"title": "T", "abstract": "A"}, "subjects": []}
    table = "document_id,text,subject_uris,title,abstract\nd,,,T,A"
    assert records(write("a.jsonl", json.dumps(row)), Document) == [Document("d", "T", "A", ())]
    assert records(write("a.csv", table), Document) == [Document("d", "T", "A")]


def test_annif_folder(write, tmp_path):
    write("a.txt", "A")
    write("a.tsv", f"<{HONEY}>\thoney\n<{WAX}>\twax\n".encode("utf-8-sig"))
    write("b.txt", "B")
    write("b.key", "title\nInfant, Newborn\n")
    write("c.txt", "C")
    write("d.json", json.dumps({"text": "D", "subjects": [{"label": "wax"}]}))
    assert records(tmp_path, Document | Label) == [
        Label(HONEY, "honey"),
        Label(WAX, "wax"),
        Document("a", "", "A", (HONEY, WAX)),
        Document("b", "", "B", ("title", "Infant, Newborn")),
        Document("c", "", "C"),
        Document("d", "", "D", ("wax",)),
    ]
    assert records([tmp_path / "a.tsv", tmp_path / "a.txt"], Document)[0].labels == (HONEY, WAX)


def test_annif_vocabularies(write):
    expected = [Label(HONEY, "hunaja", notation="01.2"), Label(WAX, WAX, deprecated=True)]
    assert read_vocabulary(write("a.tsv", f"<{HONEY}>\thunaja\t01.2\n<{WAX}>\t\t\n")) == expected
    path = write("a.csv", f"uri,notation,label_en,label_fi\n{HONEY},01.2,honey,hunaja\n{WAX},,,\n")
    finnish = replace(expected[0], language="fi", translations=(Translation("en", "honey"),))
    assert records(path, Label, language="fi") == [finnish, expected[1]]
    assert records(path, Label)[0].name == "honey"
