import json

import pytest

from benchmarks import generated, scale
from benchmarks.generated import Corpus
from benchmarks.scale_steps import perform


@pytest.fixture(autouse=True)
def few_words(monkeypatch):
    monkeypatch.setattr(generated, "WORDS", 1_000)
    monkeypatch.setattr(generated, "_AT_ONCE", 20)


def test_longer_text_keeps_the_labels(tmp_path):
    rows = []
    for length in (1, 3):
        Corpus(50).write_documents(tmp_path / "documents.jsonl", 30, length)
        rows.append(
            [json.loads(x) for x in (tmp_path / "documents.jsonl").read_text().splitlines()]
        )
    assert [x.get("labels") for x in rows[0]] == [x.get("labels") for x in rows[1]]
    assert {(a["text"].count("."), b["text"].count(".")) for a, b in zip(*rows, strict=True)} == {
        (8, 24)
    }


def test_a_step_is_measured_in_a_process_of_its_own(tmp_path):
    Corpus(300).write_labels(tmp_path / "labels.tsv")
    figures = scale.measure("import_files", tmp_path / "workspace", labels=tmp_path / "labels.tsv")
    assert 10 < figures["own MB"] <= figures["resident MB"]
    found = perform("search", tmp_path / "workspace", names=[Corpus(300).name(299)])
    assert found["names found, %"] == 100


def test_documents_are_imported_predicted_and_browsed(monkeypatch, capsys, dummy_recipe):
    monkeypatch.setattr(scale, "measure", perform)
    scale.main(["documents", "--documents", "100", "--vocabulary", "12", "--sample", "25"])
    lines = capsys.readouterr().out.splitlines()
    assert "| Predict all: documents | 10.0 | 100.0 | 10.0 |" in lines
    assert any(line.startswith("| Browse: open a document, ms") for line in lines)
