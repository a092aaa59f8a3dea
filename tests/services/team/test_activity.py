import json
from datetime import UTC, datetime

import pytest

from laff_core import Edit, InputError
from tests.cli.running import run


@pytest.fixture
def project(corpus_project, monkeypatch):
    def confirm(user, month, number, labels, seconds, suggested=("honey", "wine")):
        moment = datetime(2025, month, 15, tzinfo=UTC)
        monkeypatch.setattr("laff_core.services.writing.log_writer.now", lambda: moment)
        edit = Edit(
            "confirm", f"inbox-{number}", None, labels, suggested=suggested, seconds=seconds
        )
        corpus_project.corrections.record([edit], user)

    confirm("Ann", 3, 1, ["honey", "wine"], 10)
    confirm("Ann", 3, 2, ["honey", "wine"], 25)
    corpus_project.corrections.undo("Ann")
    confirm("Ann", 3, 2, ["honey", "cheese"], 5)
    confirm("Ann", 3, 3, ["tax"], None, None)
    confirm("<Bo>", 3, 4, ["honey"], 80)
    confirm("Ann", 4, 1, ["tax"], 99)
    confirm("Ann", 4, 5, ["honey", "wine"], 7)
    confirm("Ann", 4, 6, ["honey"], 7)
    corpus_project.corrections.undo("Ann")
    return corpus_project


def exported(project, *options):
    status, out, err = run("export", "activity", *options, "--workspace", project.workspace)
    assert status == 0, err
    return out


def test_one_row_for_each_month_and_person(project):
    rows = [tuple(json.loads(line).values()) for line in exported(project).splitlines()]
    assert rows == [
        ("2025-03", "<Bo>", 1, 1, 80, 80, 1, 0, ["wine"], []),
        ("2025-03", "Ann", 3, 2, 20, 40, 2, 0.5, ["wine"], ["cheese"]),
        ("2025-04", "Ann", 1, 1, 7, 7, 1, 1, [], []),
    ]
    assert len(exported(project, "--since", "2025-04-20").splitlines()) == 1


def test_the_months_page_and_the_switch_for_figures_by_person(project):
    page = exported(project, "--format", "html", "--month", "2025-03")
    assert all(text in page for text in ("March 2025", "&lt;Bo&gt;", "30 s", "33%", "cheese"))
    assert "April" not in page
    with pytest.raises(InputError, match="Use: 2025-03, 2025-04"):
        project.exports.month_report("March")

    run("configure", "figures_by_person=off", "--workspace", project.workspace)
    rows = [json.loads(line) for line in exported(project).splitlines()]
    assert [(x["person"], x["documents"], x["median_seconds"]) for x in rows] == [
        (None, 4, 30),
        (None, 1, 7),
    ]
    assert "Ann" not in project.exports.month_report("2025-03")


def test_a_program_that_names_its_model_gets_the_stored_suggestions(trained_project):
    selected = [x.id for x in trained_project.predictions.document("inbox-1").labels if x.selected]
    trained_project.corrections.record([Edit("confirm", "inbox-1", labels=selected)], model=1)
    [figures] = trained_project.activity.by_month()
    assert (figures.suggested, figures.unchanged, figures.timing) == (1, 1, None)


@pytest.mark.parametrize("seconds", [-1, float("nan"), float("inf"), "9"])
def test_a_time_that_is_none_is_refused(corpus_project, seconds):
    with pytest.raises(InputError, match="not a number of seconds"):
        corpus_project.corrections.record([Edit("confirm", "inbox-1", seconds=seconds)])
