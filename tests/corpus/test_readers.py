"""JSON, folders, zips, and what every reader shares."""

import bz2
import gzip
import json
import lzma
import os
import sys
import threading
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from laff_core.corpus.readers import ReadOptions, read, read_documents, read_vocabulary, source
from laff_core.corpus.records import Document, Label, Layout, Note, Rejected
from laff_core.errors import InputError
from tests import corpora
from tests.corpus.files import PUBMED, pdf, records, zipped

A, B = {"id": "a", "text": "A"}, {"id": "b", "text": "B"}
GOOD = '{"text": "é"}\n'


@pytest.mark.parametrize("name", ["corpus.jsonl", "corpus.jsonl.gz", "corpus.json", "corpus"])
def test_json_lines_by_any_name(tmp_path, name):
    assert list(read_documents(corpora.write_documents(tmp_path / name))) == corpora.corpus()


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
def test_compressed_files(write, pack):
    assert records(write("a", pack(json.dumps(A).encode())), Document) == [Document("a", "", "A")]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    texts=st.lists(st.text().filter(str.strip), min_size=1, max_size=4),
    escape=st.booleans(),
    name=st.sampled_from(["exact.json", "exact.jsonl"]),
    block=st.integers(41, 99),
)
def test_text_is_read_exactly_wherever_blocks_end(tmp_path_factory, texts, escape, name, block):
    path = tmp_path_factory.getbasetemp() / name
    rows = [json.dumps({"id": n, "text": x}, ensure_ascii=escape) for n, x in enumerate(texts)]
    content = "\r\n".join(rows) if name.endswith("l") else f"[{', '.join(rows)}]"
    path.write_bytes(content.encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(source, "_BLOCK", block)
        assert [(d.id, d.text) for d in read_documents(path)] == [
            (str(n), text) for n, text in enumerate(texts)
        ]


@pytest.mark.parametrize(
    ("fields", "labels", "complete"),
    [
        ({}, None, True),
        ({"labels": None}, None, True),
        ({"labels": []}, (), True),
        ({"labels": [7, "007", " a ", "a", "x, y|z"]}, ("7", "007", "a", "x, y|z"), True),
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


@pytest.mark.parametrize(
    "content",
    [
        json.dumps([A, B], indent=1),
        json.dumps({"title": "Export", "count": 2, "documents": [A, B], "next": None}),
        json.dumps({"papers": [A, B]}),
        json.dumps({"a": {"text": "A"}, "b": {"text": "B"}}),
        json.dumps({"id": {"0": "a", "1": "b"}, "text": {"0": "A", "1": "B"}}),
        json.dumps(A, indent=1) + json.dumps(B, indent=1),
        json.dumps(A) + '\n{"ID": "b", "Abstract": "B"}',
        f"{{'articles'=[\n{json.dumps(A)},\n{json.dumps(B)}]}}",
    ],
)
def test_shapes_of_json(write, content):
    expected = [Document("a", "", "A"), Document("b", "", "B")]
    assert list(read_documents(write("a.json", content))) == expected


def test_bioasq_streams(write):
    row = {"abstractText": "A" * 999, "meshMajor": ["Aged, 80"], "pmid": "7", "year": "2013"}
    path = write("a.json", '{"articles":[' + f"{json.dumps(row)}," * 3000 + "cut short")
    entry = next(entry for entry in read(path) if isinstance(entry.record, Document))
    dated = {"date": "2013", "fields": {"year": "2013"}}
    assert entry.record == Document("7", "", "A" * 999, ("Aged, 80",), **dated)
    assert entry.fraction < 0.5


def test_bad_rows_are_rejected_and_the_rest_is_read(write):
    path = write("a.jsonl", f'{json.dumps(A)}\n{{"id": "x", "te\n\n{{"id": "y"}}\n{json.dumps(B)}')
    bad = []
    assert [d.id for d in read_documents(path, rejected=bad.append)] == ["a", "b"]
    assert [(entry.place, entry.record.excerpt) for entry in bad] == [
        ("a.jsonl, line 2", '{"id": "x", "te'),
        ("a.jsonl, line 4", "y"),
    ]


@pytest.mark.parametrize("form", ["folder", "zip", "zip of JSON Lines"])
def test_eurlex57k(write, tmp_path, form):
    act = {
        "celex_id": "31990R0001",
        "uri": "http://example.org/1",
        "title": "Regulation No 1/90 of 3 May 1990 on honey\n",
        "header": "THE COMMISSION",
        "recitals": ",\nWhereas bees;",
        "main_body": ["One.", "Two."],
        "attachments": "",
    }
    files = {"eurovoc_concepts.jsonl": '{"id": "007", "title": "honey"}'}
    for split in ("train", "test"):
        if form == "zip of JSON Lines":
            files[f"{split}.jsonl"] = json.dumps(act | {"eurovoc_concepts": ["007"]})
        else:
            files[f"dataset/{split}/31990R0001.json"] = json.dumps(act | {"concepts": ["007"]})
    for name, content in files.items() if form == "folder" else [("a.zip", zipped(files))]:
        write(name, content)
    title, text = act["title"].strip(), "THE COMMISSION,\nWhereas bees;\nOne.\nTwo."
    expected = Document("31990R0001", title, text, ("007",), date="1990-05-03")
    assert records(tmp_path, Document) == [replace(expected, split=x) for x in ("test", "train")]
    assert records(tmp_path, Label) == [Label("007", "honey")]


def test_one_folder_called_test_is_not_a_split(write, tmp_path):
    write("test/a.jsonl", json.dumps(A | {"labels": ["x"]}))
    assert records(tmp_path, Document)[0].split is None


@pytest.mark.parametrize("packed", [False, True])
def test_a_folder_of_mixed_files(write, tmp_path, packed):
    files = {
        "a.jsonl": '{"id": "j", "text": "J"}',
        "b/note.txt": "Honey, bees.\r\nMore. 🐝".encode("utf-8-sig"),
        "c/mëd.txt": "Пчёлы делают мёд, и люди его очень любят.".encode("cp1251"),
        "d.zip": zipped({"note.txt": "Inner."}),
        "photo.jpg": b"\xff\xd8\xff\0\0\0\1",
        "scan.pdf": pdf([None]),
        ".DS_Store": b"\0\1",
        "__MACOSX/b/note.txt": b"\0\1",
    }
    files = {f"in/{name}": content for name, content in files.items()}
    for name, content in [("in", zipped(files))] if packed else files.items():
        write(name, content)
    entries = list(read(tmp_path / "in"))
    assert [(d.id, d.text) for d in records(tmp_path / "in", Document)] == [
        ("j", "J"),
        ("b/note", "Honey, bees.\r\nMore. 🐝"),
        ("c/mëd", "Пчёлы делают мёд, и люди его очень любят."),
        ("d/note", "Inner."),
    ]
    rejected = [entry for entry in entries if isinstance(entry.record, Rejected)]
    assert [entry.place.rpartition("/")[2] for entry in rejected] == ["photo.jpg", "scan.pdf"]
    assert any("1251" in e.record.text for e in entries if isinstance(e.record, Note))
    layouts = [entry.record.format for entry in entries if isinstance(entry.record, Layout)]
    assert layouts == ["JSON Lines", "plain text"]
    fractions = [entry.fraction for entry in entries]
    assert fractions == sorted(fractions) and fractions[-1] == 1


def test_a_file_that_breaks_off_stops_its_folder(write, tmp_path):
    write("a.txt", "Fine.")
    write("b.xml", PUBMED.partition("<DeleteCitation>")[0])
    with pytest.raises(InputError, match=r"b.xml, line \d+: it is not well-formed"):
        list(read(tmp_path))


@pytest.mark.skipif(sys.platform != "linux", reason="other systems keep names in Unicode")
def test_a_file_name_that_is_not_utf8(write, tmp_path):
    write(os.fsdecode(b"caf\xe9.txt"), "Coffee.")
    assert [document.id for document in read_documents(tmp_path)] == ["caf\\xe9"]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=[json.dumps(A)], daemon=True).start()
    assert list(read_documents(pipe)) == [Document("a", "", "A")]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "café"),
        ("cp1252", "Größere Änderungen für Käse – „süß“ kostet 5 €."),
        ("cp1252", "Mehiläiset keräävät mettä päivällä, ja yöllä ne lepäävät."),
        ("cp1250", "Včely sbírají nektar a přeměňují jej v med, který ukládají do pláství."),
        ("cp1250", "Pszczoły zbierają nektar z kwiatów, a później przetwarzają go w słodki miód."),
        (
            "mac-roman",
            "Les abeilles récoltent le nectar des fleurs à la fin de l’été, près du pré.",
        ),
        ("cp1253", "Οι μέλισσες συλλέγουν νέκταρ από τα άνθη και το μετατρέπουν σε μέλι."),
        ("shift-jis", "ミツバチは花の蜜を集めて、巣の中で蜂蜜に変えます。"),
        ("utf-16-le", "Honey and wax 🐝"),
    ],
)
def test_encodings(write, encoding, text):
    assert records(write("a.txt", text.encode(encoding)), Document)[0].text == text


@pytest.mark.parametrize(
    ("declared", "encoding", "word"),
    [("iso-8859-2", "iso8859-2", "łódź"), ("latin1", "cp1252", "“5 €”"), ("latin1", "utf-8", "é")],
)
@pytest.mark.parametrize("padding", [0, 300_000])
def test_a_declared_encoding_is_used_unless_it_is_stale(write, declared, encoding, word, padding):
    page = f'<meta charset="{declared}">{" " * padding}<p>{word}</p>'.encode(encoding)
    [document] = records(write("a.html", page), Document | Note)
    assert document.text == word


@pytest.mark.parametrize("first", ["", "Crème. "], ids=["one encoding", "two"])
def test_a_guessed_encoding_is_named_in_a_note(write, first):
    path = write("a.txt", first.encode() + "Größere Änderungen für Käse.".encode("cp1252"))
    assert "not UTF-8 was read as" in records(path, Note)[0].text


def test_a_byte_order_mark_goes_before_a_named_encoding(write):
    path = write("a.txt", "café".encode("utf-8-sig"))
    assert records(path, Document, encoding="cp850")[0].text == "café"


def test_a_named_encoding_is_used(write):
    path = write("a.txt", "café".encode("cp850"))
    assert records(path, Document, encoding="cp850")[0].text == "café"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", " \n", "a.jsonl: it is empty"),
        ("a.json", "[]", "a.json: it holds no documents"),
        ("a.json", '[{"text": "A"},\n{"text": B}]', "a.json, line 2: it is not valid JSON"),
        ("a.json", '[{"text": "A"}', "cut short"),
        ("a.jsonl", GOOD + '\n{"text": "B', "a.jsonl, line 3: it is not valid JSON"),
        ("a.jsonl", "Hello", "line 1: it is not valid JSON"),
        ("a.jsonl", GOOD + "[1]", "line 2: it is not an object"),
        ("a.jsonl", '{"id": 1, "words": "A"}', "a.jsonl: it has no field called text, only: id"),
        ("a.jsonl", json.dumps({"title": "T", "main": "so " * 99}), "only: title, main"),
        ("a.jsonl", '{"id": 1, "segments": []}', "--corrections"),
        ("a.jsonl", '{"text": " "}', "title and its text are empty"),
        ("a.jsonl", '{"text": {"en": "A"}}', "its text is not text"),
        ("a.jsonl", '{"text": "A", "labels": [true]}', "True is not valid in labels"),
        ("a.jsonl", '{"text": "A", "split": "spare"}', "no split called 'spare'"),
        ("a.jsonl", '{"text": "A \\ud83d"}', r"half a character \(\\ud83d\)"),
        ("a.jsonl", GOOD.encode("utf-8-sig") + GOOD.encode("cp1252"), "line 2: it has bytes that"),
        ("a.jsonl.gz", gzip.compress(GOOD.encode() * 99, mtime=0)[:-9], "damaged or cut short"),
        ("a.tsv", "id\tname\n1\thoney", "labels but no documents"),
        ("a.xml", "<notes><note>A</note></notes>", "does not read this format"),
        ("a.pdf", b"%PDF-1.7\n", "a.pdf: it is damaged"),
        ("a.docx", b"PK\3\4\0", "a.docx: it is damaged"),
        ("a.docx", b"\xd0\xcf\x11\xe0" + bytes(99), "locked with a password"),
        ("a.doc", b"\xd0\xcf\x11\xe0" + bytes(99), "Save it as .docx"),
        ("a.zip", zipped({}), "holds no files"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_documents_are_explained(write, name, content, message):
    with pytest.raises(InputError, match=message):
        list(read_documents(write(name, content)))


def test_missing_paths_and_empty_folders_are_explained(tmp_path):
    with pytest.raises(InputError, match="no file or folder"):
        read_vocabulary(tmp_path / "absent.jsonl")
    with pytest.raises(InputError, match="holds no files"):
        list(read(tmp_path))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": {"body": ["a"]}}, "no field called 'body'"),
        ({"encoding": "base64"}, "no encoding called"),
        ({"delimiter": "ab"}, "cannot separate cells"),
    ],
)
def test_bad_options_are_explained(options, message):
    with pytest.raises(InputError, match=message):
        ReadOptions(**options)
