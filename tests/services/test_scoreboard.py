"""Evaluate, Train and the commands give the same figures, whatever has changed."""

import shutil
from dataclasses import replace

import pytest

from laff_core import Document, LaffError
from laff_core.services.curation.corrections.service import Edit
from laff_core.services.models.held_out import held_out
from tests import corpora
from tests.cli.running import run
from tests.conftest import OFFLINE


def laff(project, line):
    return run(*line.split(), "--workspace", str(project.workspace))


def on_evaluate(project, model, split, beside=()):
    """What the page does: it takes the stored report, and asks for one only if there is none."""
    if project.reports.get(model, split, beside=beside) is None:
        project.jobs.run("report", {"model": model, "split": split, "beside": list(beside)})
    return project.reports.get(model, split, beside=beside)


def on_train(project):
    if pending := project.reports.scoreboard().pending:
        project.jobs.run("report", {"models": pending})
    return project.reports.scoreboard()


def agreed(project):
    """Each model's figures on dev and test, once every place has been found to give them."""
    board, figures = on_train(project), {}
    [status] = laff(project, "status --format jsonl").rows
    assert {x["model"]: x["scores"] for x in status["scoreboard"]} == {
        number: row.scores for number, row in board.rows.items()
    }
    for info in project.models.all():
        for split, flag in (("test", ""), ("dev", "--held-out")):
            [printed] = laff(project, f"evaluate --model {info.number} --split {split} {flag}").rows
            report = on_evaluate(project, info.number, split)
            shown = report.strategies[printed["strategy"]]
            assert shown.scores.items() <= printed.items()
            assert (shown.groups, report.documents) == (printed["groups"], printed["documents"])
            assert report.rare == printed["rare"] == board.rare
            figures[info.number, split] = shown.scores
        assert board.rows[info.number] == (printed["strategy"], figures[info.number, "dev"])
        assert len(board.documents) == printed["documents"]
        if comparison := project.reports.comparison(info):
            assert comparison.before == board.rows[comparison.against].scores
            assert comparison.after == board.rows[info.number].scores
    return figures


def test_every_place_agrees_after_each_kind_of_change(trained_project):
    project = trained_project
    first = agreed(project)

    more = [replace(x, labels=(*x.labels, "honey")) for x in corpora.documents(count=190)[160:]]
    project.imports.add(more)
    second = project.train(update=True)
    assert project.reports.scoreboard().pending == []
    grown = agreed(project)
    assert grown[1, "test"]["P@3"] == first[1, "test"]["P@3"]
    assert grown[1, "test"]["PSP@1"] != first[1, "test"]["PSP@1"]
    assert (second.comparison.before, second.scores) == (grown[1, "dev"], grown[2, "dev"])

    project.configure(strategy="voting", rare=1)
    stale = laff(project, "status --format table")
    assert "not been measured" in stale.err
    assert "scored on" not in stale.out
    scored = " ".join(laff(project, "status --score --format table").out.split())
    assert "held-out dev documents, with strategy voting and the dial at 1" in scored
    dialled = agreed(project)
    assert all(dialled[key] != grown[key] for key in grown)

    project.configure(rare=0.35)
    project.vocabulary.merge("wine", "cheese")
    third = project.train(update=True)
    merged = agreed(project)
    assert (third.strategy, third.rare, third.scores) == ("voting", 0.35, merged[3, "dev"])
    assert third.comparison.before == merged[third.comparison.against, "dev"]

    checked = next(iter(held_out(project.store, "dev").documents.values()))
    [document] = (x for x in corpora.documents("dev") if x.id == checked.id)
    project.imports.add([replace(document, text=corpora.sentence("railway"))])
    assert project.reports.scoreboard().pending == [3, 2, 1]
    assert agreed(project)[3, "dev"] != merged[3, "dev"]


def test_the_command_names_its_documents(trained_project):
    whole = laff(trained_project, "evaluate --split dev --format table")
    part = laff(trained_project, "evaluate --split dev --held-out --format table")
    checked = trained_project.models.get().checked
    assert f"on {len(corpora.documents('dev'))} dev documents" in whole.out
    assert f"on {checked} held-out dev documents, with strategy learned" in part.out
    assert ("--held-out" in whole.err, part.err) == (True, "")
    again = laff(trained_project, "train --update --format jsonl")
    assert (again.status, again.rows[0]["id"]) == (0, 1)
    assert "nothing new" in again.err


def test_models_side_by_side_share_their_documents(trained_project):
    project, documents = trained_project, held_out(trained_project.store, "dev").documents
    twin = project.documents.get(next(iter(documents.values())).id).example
    project.imports.add([Document("copy", twin.title, f"{twin.text} Amended.")])
    project.corrections.record([Edit("confirm", "copy", labels=sorted(twin.labels.accepted))])
    project.train(update=True)
    board = on_train(project)
    assert on_evaluate(project, 1, "dev").documents == len(documents)
    for model in (1, 2):
        report = on_evaluate(project, model, "dev", beside=[1, 2])
        assert report.documents == len(board.documents) == len(documents) - 1
        assert report.strategies["learned"].scores == board.rows[model].scores


def test_a_model_that_trained_on_the_documents_gets_no_scores(trained_project, dummy_recipe):
    project = trained_project
    project.documents.trash(x.id for x in corpora.documents("dev"))
    second = project.train(OFFLINE)
    board = on_train(project)
    assert (board.memorised, board.rows[2].scores) == ([1], second.scores)
    assert board.scope == f"{second.checked} held-out training documents"
    assert project.reports.comparison(second) is None


def test_a_damaged_model_does_not_keep_the_others_from_their_scores(trained_project):
    project = trained_project
    project.train({"seed": 1}, update=True)
    shutil.rmtree(project.store.folder / "models" / "2")
    project.configure(rare=0.5)
    with pytest.raises(LaffError, match="missing"):
        on_train(project)
    board = project.reports.scoreboard()
    assert (list(board.rows), board.pending) == ([1], [2])
