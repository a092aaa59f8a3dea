import gzip
import json
import os
import sys
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from laff_core.corpus.readers import read, read_documents, read_vocabulary
from laff_core.corpus.records import Document, Label
from laff_core.errors import InputError
from tests import corpora

PUBMED = """<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE PubmedArticleSet PUBLIC "-//NLM//DTD PubMedArticle//EN" "pubmed.dtd">
<PubmedArticleSet>
<PubmedArticle><MedlineCitation><PMID>11</PMID>
  <Article><ArticleTitle>Hives of <i>Apis</i> in winter.</ArticleTitle><Abstract>
    <AbstractText Label="AIM">We measured CO
      <sub>2</sub> &amp; heat.</AbstractText>
    <AbstractText Label="RESULTS">Both <b>rose</b>.</AbstractText>
    <CopyrightInformation>Ours.</CopyrightInformation></Abstract></Article>
  <CommentsCorrectionsList><CommentsCorrections><PMID>99</PMID></CommentsCorrections>
  </CommentsCorrectionsList>
  <MeshHeadingList><MeshHeading><DescriptorName UI="D1">Bees</DescriptorName>
    <QualifierName UI="Q1">physiology</QualifierName></MeshHeading></MeshHeadingList>
</MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID>12</PMID>
  <Article><ArticleTitle>Not yet indexed.</ArticleTitle></Article>
</MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID>13</PMID>
  <Article><ArticleTitle/><VernacularTitle>Bienen.</VernacularTitle></Article>
  <MeshHeadingList><MeshHeading><DescriptorName UI="D1">Bees</DescriptorName></MeshHeading>
  </MeshHeadingList>
</MedlineCitation></PubmedArticle>
</PubmedArticleSet>"""


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.mark.parametrize("name", ["corpus.jsonl", "corpus.jsonl.gz", "corpus.json", "corpus"])
def test_json_lines_by_any_name(tmp_path, name):
    assert list(read_documents(corpora.write_documents(tmp_path / name))) == corpora.corpus()


@settings(max_examples=60, derandomize=True, deadline=None)
@given(text=st.text().filter(str.strip), title=st.text(), escape=st.booleans())
def test_text_is_read_exactly(tmp_path_factory, text, title, escape):
    path = tmp_path_factory.getbasetemp() / "exact.jsonl"
    row = {"id": "a", "title": title, "text": text}
    path.write_bytes(json.dumps(row, ensure_ascii=escape).encode())
    assert list(read_documents(path)) == [Document("a", title, text)]


@pytest.mark.parametrize(
    ("fields", "labels", "complete"),
    [
        ({}, None, True),
        ({"labels": None}, None, True),
        ({"labels": []}, (), True),
        ({"labels": [7, "007", " a ", "a"]}, ("7", "007", "a"), True),
        ({"Labels": "a|b"}, ("a", "b"), True),
        ({"labels": [{"id": "a", "name": "A"}]}, ("a",), True),
        ({"labels": ["a"], "labels_complete": False}, ("a",), False),
        ({"labels": [{"id": "a", "score": 0.9, "selected": True}]}, None, True),
    ],
)
def test_labels_are_unknown_complete_or_partial(write, fields, labels, complete):
    (document,) = read_documents(write("a.jsonl", json.dumps({"id": 5, "text": "Hi.", **fields})))
    assert document == Document("5", "", "Hi.", labels, complete)


def test_a_missing_id_comes_from_the_content(write):
    first = [d.id for d in read_documents(write("a.jsonl", '{"text": "A"}\n\n{"text": "B"}\n'))]
    second = [d.id for d in read_documents(write("b.jsonl", '{"text": "B"}\n{"text": "A"}'))]
    assert first == second[::-1] != second


def test_reading_for_text_alone_ignores_bad_labels_and_splits(write):
    path = write("a.jsonl", '{"id": "a", "text": "A", "labels": true, "split": "spare"}')
    assert list(read_documents(path, text_only=True)) == [Document("a", "", "A")]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems keep names in Unicode")
def test_a_file_name_that_is_not_utf8(write, tmp_path):
    write(os.fsdecode(b"caf\xe9.txt"), "Coffee.")
    assert [document.id for document in read_documents(tmp_path)] == ["caf\\xe9"]


def test_a_json_list(write):
    path = write(
        "a.json", json.dumps([{"id": "a", "text": "A"}, {"id": "b", "text": "B"}], indent=1)
    )
    assert [d.id for d in read_documents(path)] == ["a", "b"]


@pytest.mark.parametrize("name", ["labels.tsv", "labels.tsv.gz", "labels.txt"])
def test_vocabulary(tmp_path, name):
    assert read_vocabulary(corpora.write_vocabulary(tmp_path / name)) == corpora.LABELS


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", 'id\tname\n007\tcafé "noir"\nNA\tNamibia'),
        ("a.tsv", 'Our terms\r\n\r\nName \tID\r\n"café ""noir"""\t007\r\n\t\r\nNamibia\tNA\t\r\n'),
        ("a.tsv", 'id\tname\n007\tcafé "noir"\nNA\tNamibia'.encode("utf-16")),
        ("a.csv", 'id;name\n007;"café ""noir"""\nNA;Namibia\n'.encode("cp1252")),
        ("a.csv", 'id,name\r007,"café ""noir"""\rNA,Namibia\r'.encode("utf-8-sig")),
        ("a.jsonl", '{"id": "007", "name": "café \\"noir\\""}\n{"id": "NA", "title": "Namibia"}'),
    ],
)
def test_vocabularies_as_people_save_them(write, name, content):
    expected = [Label("007", 'café "noir"'), Label("NA", "Namibia")]
    assert read_vocabulary(write(name, content)) == expected


def test_tsv_cells_that_a_spreadsheet_quoted_and_quotes_that_are_only_text(write):
    rows = ['a\t"One\n\n""two""\tthree"\t"x\ny"', 'b\t"Open\tz', 'c\t"Big" and "small"\t5\0']
    path = write("a.tsv", "\n".join(["id\ttext\ttitle", *rows]))
    assert [(e.record.text, e.record.title, e.place) for e in read(path)] == [
        ('One\n\n"two"\tthree', "x\ny", "a.tsv, line 2"),
        ('"Open', "z", "a.tsv, line 6"),
        ('"Big" and "small"', "5\0", "a.tsv, line 7"),
    ]


def test_the_guard_that_exports_put_before_a_formula_is_taken_off(write):
    path = write("a.csv", "id,text\na,'=1+1\nb,'Tis true\n")
    assert [d.text for d in read_documents(path)] == ["=1+1", "'Tis true"]


def test_an_empty_labels_cell_is_unknown_unless_said_to_be_complete(write):
    path = write("a.csv", 'id,text,labels,labels_complete\na,"One,\ntwo",x|y,\nb,B,,\nc,C,,true\n')
    assert [(d.text, d.labels) for d in read_documents(path)] == [
        ("One,\ntwo", ("x", "y")),
        ("B", None),
        ("C", ()),
    ]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_pubmed(write, pack):
    abstract = "AIM: We measured CO2 & heat.\nRESULTS: Both rose."
    assert [entry.record for entry in read(write("efetch", pack(PUBMED.encode())))] == [
        Label("D1", "Bees"),
        Document("11", "Hives of Apis in winter.", abstract, ("D1",)),
        Document("12", "Not yet indexed.", "", None),
        Document("13", "Bienen.", "", ("D1",)),
    ]


def test_a_folder_of_mixed_files(write, tmp_path):
    write("b/note.txt", "Honey, bees.\r\nMore. 🐝".encode("utf-8-sig"))
    write("a.jsonl", '{"id": "j", "text": "J"}')
    write("c/note.txt", "Пчёлы делают мёд, и люди его очень любят.".encode("cp1251"))
    write(".DS_Store", b"\0\1")
    entries = list(read(tmp_path))
    assert [(e.record.id, e.record.text, e.place) for e in entries] == [
        ("j", "J", "a.jsonl, line 1"),
        ("b/note", "Honey, bees.\r\nMore. 🐝", "b/note.txt"),
        ("c/note", "Пчёлы делают мёд, и люди его очень любят.", "c/note.txt"),
    ]
    assert 0 < entries[0].fraction < entries[1].fraction < entries[2].fraction == 1


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=['{"id": "a", "text": "A"}'], daemon=True).start()
    assert list(read_documents(pipe)) == [Document("a", "", "A")]


GOOD = '{"text": "é"}\n'
ENTITY = '<!DOCTYPE x [<!ENTITY e "text">]><PubmedArticleSet>&e;</PubmedArticleSet>'


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", " \n", "a.jsonl: it is empty"),
        ("a.json", "[]", "a.json: it holds no documents"),
        ("a.jsonl", GOOD + '\n{"text": "B', "a.jsonl, line 3: it is not valid JSON"),
        ("a.jsonl", "Hello", "line 1: it is not valid JSON"),
        ("a.jsonl", GOOD + "[" * 100_000, "line 2: its JSON is nested too deeply"),
        ("a.jsonl", GOOD + "[1]", "line 2: it is not an object"),
        ("a.jsonl", '{"id": 1, "words": "A"}', "no field called text, only: id, words"),
        ("a.jsonl", json.dumps({"title": "T", "main": "so " * 99}), "only: title, main"),
        ("a.jsonl", '{"id": 1, "segments": []}', "--corrections"),
        ("a.jsonl", '{"text": " "}', "title and its text are empty"),
        ("a.jsonl", '{"text": ["A"]}', "its text is not text"),
        ("a.jsonl", '{"text": "A", "labels": [true]}', "True is not valid in labels"),
        ("a.jsonl", '{"text": "A", "split": "spare"}', "no split called 'spare'"),
        ("a.jsonl", '{"text": "A \\ud83d"}', r"half a character \(\\ud83d\)"),
        ("a.jsonl", GOOD.encode() + GOOD.encode("cp1252"), "line 2: it has bytes that are not"),
        ("a.jsonl.gz", gzip.compress(GOOD.encode() * 99)[:-9], "damaged or cut short"),
        ("a.csv", 'id,text\n1,A\n2,"B\n3,C\n', "line 3: its quotation marks do not match"),
        ("a.csv", "id,text\n1,A, and B\n", "line 2: it has 3 cells, but the header has 2"),
        ("a.csv", "document,part\nd1,text\nd2,text\n", "line 1: it has no header"),
        ("a.csv", "id,field,start,end,text\nd,text,0,2,Hi\n", "it lists segments or corrections"),
        ("a.tsv", "id\tname\n1\thoney", "labels but no documents"),
        ("a.xml", PUBMED[:700], r"a.xml, line \d+: it is not well-formed XML"),
        ("a.xml", ENTITY, "entities, which LAFF does not expand"),
        ("a.pdf", b"%PDF-1.7\n", "a.pdf: LAFF does not read this format"),
        ("a.docx", b"PK\3\4\0", "does not read this format"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_documents_are_explained(write, name, content, message):
    with pytest.raises(InputError, match=message):
        list(read_documents(write(name, content)))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1\thoney\n2\twax\n", "line 1: it has no header"),
        ("id\tname\n", "holds no labels"),
        ("id\tname\n1\thoney\n2\t\n", "line 3: the label '2' has no name"),
        ("id\tname\n\thoney\n", "line 2: the label has no id"),
        ("id\tname\n1\thoney\n1\twax\n", "line 3: the id '1' is also used at a.tsv, line 2"),
        ("id\tname\tname\n1\ta\tb\n", "two columns are called 'name'"),
        ("id\ttext\n1\tA sentence.\n", "documents, not a vocabulary"),
    ],
)
def test_bad_vocabularies_are_explained(write, content, message):
    with pytest.raises(InputError, match=message):
        read_vocabulary(write("a.tsv", content))


def test_missing_paths_and_empty_folders_are_explained(tmp_path):
    with pytest.raises(InputError, match="no file or folder"):
        list(read(tmp_path / "absent.jsonl"))
    with pytest.raises(InputError, match="holds no files"):
        list(read(tmp_path))
