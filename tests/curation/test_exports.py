import csv
import io
import random
from dataclasses import replace

import pytest

from laff_core import Document, InputError, Label, Project
from laff_core.corpus.records import Span
from laff_core.curation.corrections import Edit

PIECES = [
    "🐝",
    "e\u0301",
    "\r\n",
    "\n\n",
    '"',
    ",",
    "'",
    "=1+1",
    "-",
    "@a",
    " ",
    "Wax. ",
    "\t",
    "ß",
]
LABELS = [Label("007", "=spy", (), ("+bond",)), Label("-1", "minus", ("007",)), Label("NA", "n/a")]


def fill(project, rng):
    documents = [
        Document(
            f"={number}",
            "".join(rng.choices(PIECES, k=3)),
            "".join(rng.choices(PIECES, k=12)) + "The end.",
            rng.choice([None, (), ("007",), ("NA", "-1")]),
            rng.random() < 0.8,
            rng.choice([None, "dev", "test"]),
        )
        for number in range(12)
    ]
    project.imports.add(documents, LABELS)
    for _ in range(40):
        document = rng.choice(documents)
        end = len(document.text)
        action = rng.choice(["add", "reject", "confirm", "noise", "split", "merge", "undo", "redo"])
        span = Span("text", rng.randrange(end - 7), end)
        span = None if action not in ("split", "merge") and rng.random() < 0.4 else span
        edit = Edit(action, document.id, span, [rng.choice(LABELS).id], end - 4)
        project.corrections.record([edit], rng.choice(["", "@ana"]), rng.choice([None, 3]))


def copied(project, tmp_path, format):
    paths = {x: tmp_path / f"{x}.{format}" for x in ("vocabulary", "documents", "corrections")}
    for kind, path in paths.items():
        path.write_bytes(project.exports.text(kind, format).encode())
    copy = Project.open(project.workspace, "copy", create=True)
    copy.imports.run([paths["documents"]], paths["vocabulary"])
    copy.imports.corrections(paths["corrections"])
    return copy


@pytest.mark.parametrize("format", ["jsonl", "csv"])
@pytest.mark.parametrize("seed", range(3))
def test_an_export_imports_again_as_it_was(project, tmp_path, format, seed):
    fill(project, random.Random(seed))
    copy = copied(project, tmp_path, format)
    for kind in ("vocabulary", "documents", "corrections", "sentences"):
        assert list(copy.exports.rows(kind)) == list(project.exports.rows(kind))
    assert project.imports.corrections(tmp_path / f"corrections.{format}").stored == 0


@pytest.mark.parametrize("format", ["jsonl", "csv"])
def test_a_log_that_names_withdrawn_labels_imports_again(project, tmp_path, format):
    project.imports.add([Document("d", "", "Some text.")], LABELS)
    project.corrections.record(Edit("add", "d", Span("text", 0, 10), [x]) for x in ("007", "-1"))
    project.vocabulary.merge("007", "NA")
    project.vocabulary.retire("-1")
    copy = copied(project, tmp_path, format)
    assert list(copy.documents.examples()) == list(project.documents.examples())
    assert copy.corrections.history().total == 2


@pytest.mark.parametrize("format", ["jsonl", "csv"])
@pytest.mark.parametrize(("right", "wrong"), [("007", "NA"), ("NA", "007")])
def test_a_rejection_from_before_a_merge_takes_no_right_label_from_a_copy(
    project, tmp_path, format, right, wrong
):
    project.imports.add([Document(id, "", "Some text.", (right,)) for id in "de"], LABELS)
    span = Span("text", 0, 10)
    edits = [Edit("accept", "d", span, [right]), Edit("reject", "d", span, [wrong])]
    edits += [Edit("reject", "d", None, [wrong]), Edit("reject", "e", span, [wrong])]
    project.corrections.record(edits)
    project.vocabulary.merge("007", "NA")
    kept, rejected = copied(project, tmp_path, format).documents.examples()
    assert kept.labels.accepted == kept.corrections[0].accepted == {"NA"}
    assert rejected.corrections[0].rejected == {"NA"}


@pytest.mark.parametrize("format", ["jsonl", "csv"])
def test_exported_sentences_import_as_corrections(project, tmp_path, format):
    document = Document("=d", "Bees", "Wax is soft. Honey is sweet. The end.", ("-1", "NA"))
    project.imports.add([document], LABELS)
    _, wax, honey, _ = project.documents.get("=d").example.spans
    project.corrections.record(
        [Edit("confirm", "=d", wax, ["-1", "NA"]), Edit("noise", "=d", honey)]
    )
    path = tmp_path / f"sentences.{format}"
    path.write_bytes(project.exports.text("sentences", format).encode())
    copy = Project.open(project.workspace, "copy", create=True)
    copy.imports.add([document], LABELS)
    assert copy.imports.corrections(path).notes == []
    assert list(copy.documents.examples()) == list(project.documents.examples())
    copy.imports.add([replace(document, text=f"First. {document.text}")])
    with pytest.raises(InputError, match="has other text from 0 to 12"):
        copy.imports.corrections(path)


def test_confirming_what_a_model_derived_gets_a_warning(trained_project, tmp_path):
    example = trained_project.documents.get("train-1").example
    trained_project.corrections.record([Edit("reject", "train-1", example.spans[1], ["saffron"])])
    path = tmp_path / "sentences.jsonl"
    path.write_bytes(next(trained_project.exports.lines("sentences", split="train")))
    [note] = trained_project.imports.corrections(path).notes
    assert note.startswith(f"{len(example.spans)} segments had labels that a model derived")


def test_no_cell_is_a_formula(project):
    fill(project, random.Random(0))
    for kind in ("documents", "sentences", "corrections", "vocabulary"):
        rows = csv.reader(io.StringIO(project.exports.text(kind, "csv"), newline=""))
        assert not [cell for row in rows for cell in row if cell.lstrip().startswith(tuple("=+-@"))]


def test_sentences_have_derived_labels_unless_a_person_corrected_them(trained_project):
    example = trained_project.documents.get("train-1").example
    edits = [Edit("add", "train-1", example.spans[0], ["saffron"])]
    trained_project.corrections.record([*edits, Edit("noise", "train-1", example.spans[2])])
    segments = next(trained_project.exports.rows("sentences", "train"))["segments"]
    assert [x["origin"] for x in segments[:3]] == ["corrected", "derived", "corrected"]
    assert "saffron" in segments[0]["assigned"]
    assert segments[2]["assigned"] == []
    [unknown, *_] = trained_project.exports.rows("sentences", "inbox")
    assert "labels" not in unknown
    assert not any("assigned" in segment for segment in unknown["segments"])
