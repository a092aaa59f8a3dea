import csv
import io
import json
import os
import random
import subprocess
import sys
from dataclasses import replace
from uuid import uuid4

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from laff_core import Document, InputError, Label, Project
from laff_core.corpus.readers import raw_rows
from laff_core.corpus.records import Span
from laff_core.services.curation.corrections.service import Edit
from tests import corpora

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
LABELS = [
    Label("007", "=spy", (), ("+bond", "a|b"), "1.0"),
    Label("-1", "minus, less", ("007",)),
    Label("NA", "n/a"),
]
FORMATS = ["jsonl", "csv", "xlsx", "parquet"]


def fill(project, rng):
    documents = [
        Document(
            f"={number}",
            "".join(rng.choices(PIECES, k=3)),
            "".join(rng.choices(PIECES, k=12)) + "The end.",
            rng.choice([None, (), ("007",), ("NA", "-1")]),
            rng.random() < 0.8,
            rng.choice([None, "dev", "test"]),
            rng.choice([None, "2019", "2019-03-24"]),
            rng.choice([None, "@ana", "Bo"]),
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
        project.exports.save(kind, path)
    copy = Project.open(project.workspace, f"{project.name}-{format}", create=True)
    copy.imports.run([paths["documents"]], paths["vocabulary"])
    copy.imports.corrections(paths["corrections"])
    return copy


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("seed", range(2))
def test_an_export_imports_again_as_it_was(project, tmp_path, format, seed):
    fill(project, random.Random(seed))
    copy = copied(project, tmp_path, format)
    for kind in ("vocabulary", "documents", "corrections", "sentences"):
        assert list(copy.exports.rows(kind)) == list(project.exports.rows(kind))
    assert project.imports.corrections(tmp_path / f"corrections.{format}").stored == 0


@pytest.mark.parametrize("format", ["jsonl", "csv"])
def test_a_log_that_names_withdrawn_labels_imports_again(project, tmp_path, format):
    project.imports.add([Document("d", "", "Some text.", language="en")], LABELS)
    project.corrections.record(Edit("add", "d", Span("text", 0, 10), [x]) for x in ("007", "-1"))
    project.vocabulary.merge("007", "NA")
    project.vocabulary.retire("-1")
    copy = copied(project, tmp_path, format)
    # In a copy, the current labels count as imported.
    unedited = [replace(example, edited=False) for example in project.documents.examples()]
    assert list(copy.documents.examples()) == unedited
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


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("kind", ["sentences", "ground-truth"])
def test_exported_sentences_import_as_corrections(project, tmp_path, kind, format):
    document = Document("=d", "Bees", "Wax is soft. Honey is sweet. The end.", ("-1", "NA"))
    project.imports.add([document], LABELS)
    _, wax, honey, _ = project.documents.get("=d").example.spans
    project.corrections.record(
        [Edit("confirm", "=d", wax, ["-1", "NA"]), Edit("noise", "=d", honey)]
    )
    path = tmp_path / f"sentences.{format}"
    project.exports.save(kind, path)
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
    corpora.write_jsonl(path, [next(trained_project.exports.rows("sentences", "train"))])
    [note] = trained_project.imports.corrections(path).notes
    assert note.startswith(f"{len(example.spans)} segments had labels that a model derived")


def test_no_cell_is_a_formula(project, tmp_path):
    fill(project, random.Random(0))
    for kind in ("documents", "sentences", "ground-truth", "corrections", "vocabulary"):
        project.exports.save(kind, tmp_path / "a.csv")
        rows = csv.reader(io.StringIO((tmp_path / "a.csv").read_bytes().decode(), newline=""))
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


TEXTS = st.lists(st.sampled_from([*PIECES, "👩‍🔬", "\r", "_x000D_", "A b. "]) | st.text(max_size=3))


@settings(
    max_examples=6,
    deadline=None,
    derandomize=True,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.lists(TEXTS.map("".join).filter(str.strip), min_size=4, max_size=12))
def test_any_text_comes_back_with_its_offsets(project, tmp_path, texts):
    """Each segment is marked in one project, and has to quote the same text in the copies."""
    source = Project.open(project.workspace, uuid4().hex, create=True)
    documents = [Document(f"d{n}", "", text, ("NA",)) for n, text in enumerate(texts)]
    source.imports.add(documents, LABELS)
    examples = list(source.documents.examples())
    source.corrections.record(Edit("confirm", x.id, y, ["NA"]) for x in examples for y in x.spans)
    for row in source.exports.rows("ground-truth"):
        assert texts[int(row["document"][1:])][row["start"] : row["end"]] == row["text"]
    for format in FORMATS:
        copy = copied(source, tmp_path, format)
        for kind in ("sentences", "corrections"):
            assert list(copy.exports.rows(kind)) == list(source.exports.rows(kind)), format
        copy.close()
    source.close()


def test_hugging_face_datasets_loads_the_ground_truth(trained_project, tmp_path):
    example = trained_project.documents.get("train-160").example
    trained_project.corrections.record([Edit("add", example.id, example.spans[0], ["saffron"])])
    for format in ("jsonl", "parquet"):
        trained_project.exports.save("ground-truth", tmp_path / f"a.{format}")
    # Small chunks have it settle the types on a few lines, as it does for a large file.
    code = """
import json, datasets
for kind, file, more in ("json", "a.jsonl", {"chunksize": 4000}), ("parquet", "a.parquet", {}):
    print(json.dumps(datasets.load_dataset(kind, data_files=file, **more)["train"].to_list()))
"""
    offline = {**os.environ, "HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "1", "USE_TORCH": "0"}
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=offline)
    rows = list(trained_project.exports.rows("ground-truth"))
    assert [json.loads(line) for line in printed.splitlines()] == [rows, rows]
    title = next(row for row in rows if row["document"] == example.id)
    origins = dict(zip(title["labels"], title["origins"], strict=True))
    assert origins.pop("saffron") == "corrected"
    assert set(origins.values()) <= {"derived"}
    assert "inbox" not in {row["split"] for row in rows}


def test_ground_truth_that_would_be_empty_is_refused(corpus_project, tmp_path):
    with pytest.raises(InputError, match="train a model"):
        corpus_project.exports.save("ground-truth", tmp_path / "a.parquet")
    assert not (tmp_path / "a.parquet").exists()


def test_predictions_are_one_label_a_row_with_its_evidence(trained_project, tmp_path):
    text = f"=SUM(1) {corpora.sentence('007')}"
    trained_project.imports.add([Document("=d", "", text, ("007",))], split="test")
    trained_project.exports.save("predictions", tmp_path / "a.xlsx", split="test")
    best = next(row for _, row in raw_rows(tmp_path / "a.xlsx") if row["document"] == "=d")
    assert (best["id"], best["name"], best["evidence"]) == ("007", "aviation", text)
