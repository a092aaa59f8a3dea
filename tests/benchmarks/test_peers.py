import json

import pytest

from benchmarks.peers.__main__ import main
from benchmarks.peers.quality import best_threshold, calibration, f1_at_five
from laff_core.errors import InputError
from laff_core.evaluation.metrics import Answer
from tests import corpora

TRUTHS = [frozenset("ab"), frozenset("c")]
RANKINGS = [
    [("a", 0.95, None), ("b", 0.35, None), ("x", 0.15, None)],
    [("x", 0.91, None), ("c", 0.31, None), ("y", 0.11, None)],
]


def test_a_peer_gets_its_best_threshold():
    assert best_threshold(TRUTHS, RANKINGS) == 0.31


def test_calibration_compares_scores_with_outcomes():
    result = calibration(TRUTHS, RANKINGS)
    assert [row["right"] for row in result["bins"]] == [0, 1, 0.5]
    assert result["error"] == pytest.approx(100 * (0.13 + 0.67 + 0.43) / 3)


def test_f1_at_five_is_a_mean_over_documents():
    answers = [
        Answer(frozenset("ab"), list("axyzwb"), frozenset()),
        Answer(TRUTHS[1], ["c"], set()),
    ]
    assert f1_at_five(answers) == pytest.approx(100 * (2 / 7 + 1) / 2)


def test_a_system_that_runs_out_of_time_is_named(tmp_path, capsys):
    folder = corpora.write_folder(tmp_path / "notices")
    main([str(folder), "--systems", "laff", "--minutes", "0.001", "--output", str(tmp_path)])
    assert "LAFF took over 0.001 minutes." in capsys.readouterr().out


def test_a_run_without_a_test_split_scores_dev_and_fits_nothing_on_it(tmp_path, capsys):
    folder = corpora.write_folder(tmp_path / "notices")
    (folder / "test.jsonl.gz").unlink()
    # Too few for a ranker, which keeps the run short.
    corpora.write_documents(folder / "train.jsonl.gz", corpora.documents(count=25))
    corpora.write_documents(
        folder / "dev.jsonl.gz", [*corpora.documents("dev", 20), *corpora.documents(count=3)]
    )
    main([str(folder), "--systems", "laff", "--set", "encoder=corpus", "--output", str(tmp_path)])
    run = json.loads((tmp_path / "notices.json").read_text())
    assert run["documents"] == {"train": 25, "dev": 0, "test": 23, "novel": 20}
    assert run["systems"]["laff"]["quality"]["all"]["P@1"] > 60
    assert {"documents_per_second", "documents_per_second_with_evidence"} <= {
        *run["systems"]["laff"]
    }
    assert capsys.readouterr().out.strip() == (tmp_path / "notices.md").read_text("utf-8").strip()


def test_a_folder_without_a_corpus_is_explained(tmp_path):
    with pytest.raises(InputError, match=r"has no train\.jsonl"):
        main([str(tmp_path)])
