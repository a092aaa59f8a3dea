import csv
import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from laff_core import InputError
from laff_core.errors import CancelledError
from laff_core.research.experiments import label_tree
from laff_core.research.experiments.plan import Setup
from laff_core.research.experiments.running import METRICS
from tests import trained
from tests.cli.test_commands import laff  # noqa: F401

SMALL = {"encoder": "corpus", "epochs": "2", "batch": "20"}
FLAGS = "--set encoder=corpus --set epochs=2 --set batch=20"


@pytest.fixture(autouse=True)
def hurried(monkeypatch):
    trained.hurry(monkeypatch)


def run(project, name, listener=lambda progress: None, **options):
    setup = Setup(name, settings=SMALL, **options)
    return project.jobs.run("experiment", setup.as_dict(), listener).result


def test_runs_resume_are_shared_and_go_stale(trained_project):
    project, stages = trained_project, []

    def stop_in_the_second_scoring(progress):
        if "(without NOISE): Scoring probability" in progress.stage:
            raise CancelledError

    with pytest.raises(CancelledError):
        run(project, "noise", stop_in_the_second_scoring, documents=60)
    [partial] = project.experiments.results()
    assert (len(partial.rows), partial.missing, partial.findings) == (3, ["without NOISE"], [])

    resumed = run(project, "noise", lambda progress: stages.append(progress.stage), documents=60)
    assert resumed == {"made": ["without NOISE"], "reused": ["with NOISE"]}
    assert [stage.split(": ")[1] for stage in stages[1:]] == [
        "Scoring probability",
        "Scoring first-label",
    ]
    assert run(project, "strategies", documents=60) == {"made": [], "reused": ["with NOISE"]}
    strategies, noise = project.experiments.results()
    assert strategies.rows == partial.rows == noise.rows[:3]
    assert noise.rows[0].figures["labels_placed"] > 0 and not noise.stale
    gap = noise.rows[0].scores["PSP@3"] - noise.rows[3].scores["PSP@3"]
    assert noise.findings[0].gaps["PSP@3"].points == pytest.approx(gap)
    assert [(model.number, model.active) for model in project.models.all()] == [(1, True)]
    assert not list(project.store.folder.glob("experiments/runs/*/work"))

    project.experiments.remove(noise.setup)
    assert project.experiments.remaining(noise.setup) == ["without NOISE"]
    project.documents.trash(["test-1"])
    assert project.experiments.result(strategies.setup).stale
    assert project.experiments.remaining(strategies.setup) == ["with NOISE"]


def test_a_killed_process_lets_go_of_its_run(corpus_project):
    from laff_core.research.experiments.records import Records

    kept, waits = Records(corpus_project.store), []
    lock = kept._lock("run").lock_file
    script = "import filelock, sys; lock = filelock.FileLock(sys.argv[1]); lock.acquire(); "
    command = [sys.executable, "-c", script + "print(flush=True); sys.stdin.read()", lock]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        kept.save_result("run", {"seconds": 1})
        kept.remove_unused_runs()
        with kept.holding("run", lambda progress: (waits.append(progress.stage), other.kill())):
            assert "Waiting for another experiment" in waits[0]
    assert kept.result("run") == {"seconds": 1}
    kept.remove_unused_runs()
    assert kept.result("run") is None


@pytest.mark.slow
def test_the_command_gives_the_figures_of_train_and_evaluate(corpus_project, laff, tmp_path):  # noqa: F811
    assert laff(f"experiment strategies --show {FLAGS}").status == 2
    rows = laff(f"experiment strategies {FLAGS} --published medline --export {tmp_path}").rows
    assert [row["source"] for row in rows] == 3 * ["measured"] + 3 * ["thesis, Medline"]
    assert (rows[0]["train_documents"], rows[0]["scored_documents"]) == (160, 30)

    [estimate] = laff(f"train --recipe thesis {FLAGS} --estimate").rows
    assert estimate["seconds"] > 0 and corpus_project.models.all() == []
    assert "Training will take" in laff(f"train --recipe thesis {FLAGS}").err
    [scores] = laff(f"evaluate --strategy {rows[0]['strategy']}").rows
    assert {name: rows[0][name] for name in METRICS} == {name: scores[name] for name in METRICS}

    with (tmp_path / "strategies.csv").open(encoding="utf-8-sig") as file:
        assert [float(row["PSP@1"]) for row in csv.DictReader(file)] == [x["PSP@1"] for x in rows]
    assert list(map(json.loads, (tmp_path / "strategies.jsonl").read_bytes().splitlines())) == rows
    markdown = (tmp_path / "strategies.md").read_text(encoding="utf-8")
    assert "| ↳ thesis, Medline |  |  |  |  | 39.27 | 30.62 |" in markdown
    assert f"laff experiment strategies {FLAGS}" in markdown
    words = set(ElementTree.parse(tmp_path / "strategies.svg").getroot().itertext())
    assert {"with NOISE, voting", "thesis, Medline", "PSP@k (%)"} <= words
    assert (tmp_path / "strategies.png").read_bytes().startswith(b"\x89PNG")
    shown = laff(f"experiment strategies --show {FLAGS} --format table")
    assert f"{rows[0]['PSP@5']:.2f}" in shown.out and "voting beats probability" in shown.out


@pytest.mark.slow
def test_the_label_tree_stands_in(corpus_project):
    pytest.importorskip("napkinxc", reason="The label-tree extra is not installed.")
    run(corpus_project, "pfastrexml")
    [result] = corpus_project.experiments.results()
    names = [row.name for row in result.rows]
    assert names == ["document level", "label tree, plain", "label tree, reranked"]
    assert result.rows[1].scores["P@1"] > 80
    assert result.rows[2].scores["PSP@1"] >= result.rows[1].scores["PSP@1"]


def test_a_missing_extra_is_named_before_anything_trains(corpus_project, monkeypatch):
    monkeypatch.setattr(label_tree, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"needs napkinXC.*label-tree"):
        run(corpus_project, "pfastrexml")
    assert corpus_project.experiments.results() == []


@pytest.mark.slow
def test_a_subset_of_aplc(corpus_project):
    run(corpus_project, "aplc-proportions", documents=40)
    [result] = corpus_project.experiments.results("aplc-proportions")
    large, equal, small = (row.figures["parameters"] for row in result.rows)
    assert len({large, equal, small}) == 3 and result.scope.train == 40
