"""Each benchmark runs end to end on the small corpus, and prints sane figures."""

import pytest

from benchmarks import ablation, clusters, growth, sentences, tagging, update
from tests import corpora, trained


@pytest.fixture
def printed(tmp_path, capsys):
    def run(benchmark, *flags, encoder=("--encoder", "corpus"), **sizes):
        corpora.write_folder(tmp_path / "corpus", **sizes)
        benchmark.main([str(tmp_path / "corpus"), *encoder, *flags])
        lines = capsys.readouterr().out.splitlines()[2:]
        rows = [[cell.strip() for cell in line.strip("|").split("|")] for line in lines]
        return {
            row[0]: [float(cell.split()[0].replace(",", "")) for cell in row[1:]] for row in rows
        }

    return run


def test_ablation(trained_project, monkeypatch, capsys):
    every = tuple(x for sources in ablation.LEFT_OUT.values() for x in sources)
    monkeypatch.setattr(ablation, "LEFT_OUT", {"any": every})
    ablation.main([str(trained_project.workspace)])
    _, whole, change = (float(x.split("|")[2]) for x in capsys.readouterr().out.splitlines()[2:])
    assert whole > 90
    assert change < -10


def test_growth(printed, monkeypatch):
    trained.hurry(monkeypatch)
    rows = printed(growth, "--sizes", "0", "20")
    assert rows["20"][1] > rows["0"][1] > 50


def test_sentences(printed):
    assert min(printed(sentences, train=80)["train"]) > 80


def test_tagging(printed, trained_project):
    workspace = str(trained_project.workspace)
    [figures] = printed(tagging, workspace, "--documents", "5", "--turn", "3", encoder=()).values()
    assert len(figures) == 3
    assert min(figures) > 0


def test_update(printed):
    before, after = printed(update, "--corrections", "2", train=30, dev=20)["Followed, of 2"]
    assert (before, after) == (0, 2)


def test_clusters(printed):
    assert printed(clusters, "--steps", "2", encoder=())["Flat"][0] == 768 * 16
