"""Files that are too big, too deep or broken get a clear refusal, and reach nothing else."""

import gzip
import io
import json
import random
import time
import zipfile

import pytest

from laff_core.corpus.readers import limits, read, read_documents
from laff_core.corpus.records import Document, Label, Rejected
from laff_core.errors import InputError
from tests.corpus import catalogues, files, ontologies
from tests.corpus.files import records, zipped

CITATION = (
    "<PubmedArticleSet><MedlineCitation><PMID>1</PMID><Article><ArticleTitle>A {}</ArticleTitle>"
    "</Article></MedlineCitation></PubmedArticleSet>"
)
LAUGHS = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("a.jsonl.gz", gzip.compress),
        ("a.zip", lambda data: zipped({"a.txt": "Fine.", "b.jsonl": data})),
        ("a.zip", lambda data: zipped({f"{n}.zip": zipped({"a": data[:600_000]}) for n in "ab"})),
        ("a.xls", lambda _: "<table><tr><th>text" + "<td colspan=1000>" * 9000),
        ("a.docx", lambda data: zipped({"word/document.xml": data})),
        ("a.xlsx", lambda data: zipped({"xl/workbook.xml": data})),
    ],
)
def test_unpacked_size(write, monkeypatch, name, make):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED", 1_000_000)
    with pytest.raises(limits.LimitError, match="unpacks to more than 200 times its size"):
        list(read(write(name, make(b"x" * 3_000_000))))


def test_nested_zips(write):
    content = zipped({"a.txt": "Deep."})
    for _ in range(limits.DEEPEST_ZIP - 1):
        content = zipped({"a.zip": content})
    assert records(write("a.zip", content), Document)[0].text == "Deep."
    with pytest.raises(limits.LimitError, match="nested more than 3 deep"):
        list(read(write("a.zip", zipped({"a.zip": content}))))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", "[" * 100_000, "nested too deeply"),
        ("a.json", '[{"text": ' + "[" * 100_000, "nested too deeply"),
        ("a.xml", CITATION.format("<i>" * 100_000), "nested more than 256 deep"),
        ("a.ttl", "<a> <b> " + "<<( <a> <b> " * 100_000, "more than 200 triple terms"),
        ("a.jsonld", '{"@graph": [' * 200 + "]}" * 200, "nested more than 100 deep"),
        ("a.html", "<div>" * 100_000 + "A", "nested more than 2,048 deep"),
        ("a.xls", "<table><tr><td>" * 10_000, "nested more than 2,048 deep"),
        ("a.mht", "Content-Type: message/rfc822\n\n" * 2_000, "nested too deeply"),
        ("a.xml", f"<!DOCTYPE x [{LAUGHS}]>{CITATION.format('&e10;')}", "entities expand"),
    ],
    ids=lambda value: value[:24],
)
def test_nesting(write, name, content, message):
    with pytest.raises(InputError, match=message):
        list(read_documents(write(name, content)))


def test_document_length(write):
    text = "a" * (limits.LONGEST_DOCUMENT + 1)
    with pytest.raises(InputError, match="more than 10,000,000 characters"):
        list(read(write("a.txt", text)))
    rejected, document = records(write("a.csv", f"id,text\na,{text}\nb,B"), Document | Rejected)
    assert "10,000,000" in rejected.reason and document.id == "b"


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [
        ("PDF_PAGE_SECONDS", 0.2, "more than 0.2 seconds for a page"),
        ("PDF_MEMORY", 10**8, "more than 0.1 GB of memory"),
    ],
)
def test_a_pdf_that_draws_for_ever_is_stopped(write, monkeypatch, limit, value, message):
    endless = write("a.pdf", files.pdf_of_nested_drawings(depth=12))
    with monkeypatch.context() as patch:
        patch.setattr(limits, limit, value)
        with pytest.raises(InputError, match=message):
            list(read(endless))
    assert (
        records(write("b.pdf", files.pdf([files.column(["Next."])])), Document)[0].text == "Next."
    )


def test_a_pdf_with_too_many_pages(write, monkeypatch):
    monkeypatch.setattr(limits, "MOST_PAGES", 2)
    with pytest.raises(InputError, match="more than 2 pages"):
        list(read(write("a.pdf", files.pdf([files.column(["A page."])] * 3))))


def test_ids_are_measured_in_bytes(write):
    longest = "é" * (limits.LONGEST_NAME // 2)
    path = write("a.csv", f"id,text\n{longest},A\n{longest}é,B")
    document, rejected = records(path, Document | Rejected)
    assert document.id == longest and "2,000 bytes" in rejected.reason


def test_rdf_imports_no_other_file(write):
    other = write("other.ttl", files.TURTLE)
    content = (
        f"<x:v> <http://www.w3.org/2002/07/owl#imports> <{other.as_uri()}> .\n"
        "<x:a> a <http://www.w3.org/2004/02/skos/core#Concept> ;\n"
        '  <http://www.w3.org/2004/02/skos/core#prefLabel> "alone" .'
    )
    assert [label.name for label in records(write("a.ttl", content), Label)] == ["alone"]


def test_xml_reads_no_other_file(write):
    other, dtd = write("other.txt", "private"), write("other.dtd", '<!ENTITY e "private">')
    for doctype in (
        f'[<!ENTITY e SYSTEM "{other.as_uri()}">]',
        f'SYSTEM "{dtd.as_uri()}"',
        f'[<!ENTITY % p SYSTEM "{dtd.as_uri()}"> %p;]',
    ):
        path = write("a.xml", f"<!DOCTYPE x {doctype}>{CITATION.format('&e;')}")
        with pytest.raises(InputError, match="entity from outside the file"):
            list(read(path))


def test_names_in_a_zip_never_become_paths(write, tmp_path):
    path = write("in/a.zip", zipped({"../up.txt": "A", f"{tmp_path}/b.txt": "B", "..\\c.txt": "C"}))
    ids = [document.id for document in read_documents(path)]
    assert len(ids) == 3 and not any(id_.startswith(("/", ".")) for id_ in ids)
    assert sorted(tmp_path.rglob("*")) == [path.parent, path]


ROWS = [["id", "title", "text", "labels", "date"], ["1", "T", "One, two.", "a|b", "2024-01-02"]]
ROW = dict(zip(*ROWS, strict=True)) | {"labels": ["a", {"uri": "b"}], "metadata": {"year": 1}}
CHOICE = {"result": [{"value": {"choices": ["a"]}}]}
TASK = {"id": 1, "annotations": [CHOICE], "data": {"text": "<p>A</p>"}}
SAMPLES = {
    "a.csv": lambda: 'id,text,labels,date\n1,"A, ""b""\nc","x, y",1/2/2024\n2,é,[1]\n3,B,y',
    "a.tsv": lambda: 'id\tname\tparents\tlabel_fi\n1\t"a\nb"\t2|3\tx\n2\tc\t<http://x/1>\ty\n',
    "a.jsonl": lambda: f"{json.dumps(ROW)}\n" * 2,
    "a.json": lambda: json.dumps({"n": 1, "articles": [ROW, ROW]}),
    "a.xml": lambda: files.PUBMED,
    "a.nbib": lambda: files.MEDLINE,
    "a.mrc": lambda: catalogues.binary(catalogues.marc_records()),
    "b.mrc": lambda: catalogues.MARC_8,
    "m.xml": lambda: catalogues.marcxml(catalogues.marc_records()),
    "a.mrk": lambda: catalogues.MRK,
    "o.xml": lambda: catalogues.OAI,
    "a.ris": lambda: catalogues.RIS,
    "d.bin": lambda: files.MESH_ASCII,
    "d.xml": lambda: files.MESH_XML,
    "a.ttl": lambda: files.TURTLE,
    "a.jsonld": lambda: json.dumps(ontologies.SKOSMOS),
    "gnd.ttl": lambda: ontologies.GND,
    "owl.ttl": lambda: ontologies.OWL,
    "mesh.ttl": lambda: ontologies.MESH,
    "eurovoc.ttl": lambda: ontologies.EUROVOC,
    "eurovoc.csv": lambda: ontologies.EUROVOC_TABLE,
    "a.rdf": lambda: files.RDF_XML,
    "a.html": lambda: "<title>A</title><main><h1>B</h1><pre> c\n</pre><table><td><p>d<br></main>",
    "wos.txt": lambda: files.WEB_OF_SCIENCE,
    "html.xls": lambda: files.HTML_TABLE,
    "a.mht": lambda: files.MHTML,
    "tasks.json": lambda: json.dumps([TASK, TASK | {"id": 2}]),
    "cells.csv": lambda: (
        "dc.title[en],dc.subject,MeSH\nA,\"{'choices': ['a']}\",*B/blood\n"
        "B,\"c('a', 'b')\"\nC,a::1::600"
    ),
    "a.md": lambda: "---\ntitle: A\n---\n# B\n> - *c* [d](e)\n\n|f|\n|-|\n|<b>g|",
    "a.pdf": lambda: files.pdf([files.column(["One inter-", "national", "", "1"])] * 2),
    "a.docx": lambda: files.docx("<w:tr><w:p><w:r><w:t>A</w:t></w:r></w:p></w:tr>"),
    "a.xlsx": lambda: files.xlsx({"A": ROWS}),
    "a.xls": lambda: files.xls(ROWS),
    "a.ods": lambda: files.ods(ROWS),
    "a.parquet": lambda: files.parquet([dict(zip(*ROWS, strict=True))]),
    "a.zip": lambda: zipped(
        {"a.txt": "A", "a.tsv": "<x:a>\tb", "b.gz": gzip.compress(b"B", mtime=0)}
    ),
}
PIECES = [*(bytes([byte]) for byte in b"\0\xff\r\n\t\"',;|<>[]{}&\\-9"), b"\\ud800", b"9" * 30]


def mutated(data, chance):
    if data.startswith(b"PK") and chance.random() < 0.7:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        name = chance.choice(sorted(members))
        return zipped(members | {name: mutated(members[name], chance)})
    for _ in range(chance.randint(1, 4)):
        at, other = (chance.randrange(len(data) + 1) for _ in range(2))
        piece = chance.choice([b"", chance.choice(PIECES), chance.randbytes(1), data[other:][:20]])
        data = data[:at] + piece + data[at + chance.choice([0, len(piece), 7]) :]
    return data


@pytest.mark.parametrize("name", SAMPLES)
def test_damaged_files_neither_crash_nor_hang(write, name, rounds=40):
    sample, chance = SAMPLES[name](), random.Random(name)
    sample = write(name, sample).read_bytes()
    assert records(write(name, sample), Document | Label)
    for _ in range(rounds):
        path, start = write(name, mutated(sample, chance)), time.process_time()
        try:
            for record in records(path, Document | Label):
                assert record.id and record.id == record.id.strip()
        except InputError as error:
            assert str(error).startswith(name)
            str(error).encode()
        assert time.process_time() - start < 5
