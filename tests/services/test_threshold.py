"""The fewer/more control, and NOISE that admits doubt."""

from itertools import combinations

import pytest
from lxml import html

from laff_core import Document, InputError, Project
from laff_core.store.project_store import open_project
from tests import corpora, trained
from tests.cli.running import run


def with_a_close_call(project, *lines):
    """These sentences, and one more with a label that only "more" selects."""
    words = (word for id in ("fishing", "cheese", "tax") for word in corpora.sentence(id).split())
    for first, second in combinations(dict.fromkeys(x.strip(".") for x in words), 2):
        text = " ".join([*lines, f"The {first} and the {second} came up."])
        fewer, more = (
            project.predictions.document(trained.document(text), more=x).segments[-1]
            for x in (-1, 1)
        )
        if fewer.noise and fewer.predicted and not fewer.is_sure_noise and not more.noise:
            return text
    raise AssertionError("The model is sure of every sentence.")


def chosen(project):
    """What is selected for the test documents and for their segments, and all of the scores."""
    found = list(project.predictions.examples(project.documents.examples(["test"]), top=10))
    labels = {(x.id, y.id) for x in found for y in x.labels if y.selected}
    segments = [(x.id, segment) for x in found for segment in x.segments]
    assert all(x.noise != any(y.selected for y in x.predicted) for _, x in segments)
    placed = {(id, x.field, x.start, y.id) for id, x in segments for y in x.predicted if y.selected}
    return labels, placed, [(y.id, y.score) for x in found for y in x.labels]


@pytest.mark.parametrize("strategy", [None, "voting"])
def test_it_selects_fewer_or_more_and_moves_no_score(trained_project, strategy):
    text, found = with_a_close_call(trained_project, corpora.sentence("honey")), []
    trained_project.imports.add([Document("close", "", text, ("honey",))], split="test")
    for more in (-1, 0, 1):
        trained_project.configure(more=more, strategy=strategy)
        found.append(chosen(trained_project))
    fewer, usual, more = found
    for level in (0, 1):
        assert fewer[level] <= usual[level] <= more[level]
    assert fewer[1] < more[1]
    assert fewer[0] < more[0] or not strategy
    assert fewer[2] == usual[2] == more[2]


def test_everything_stored_follows_it(trained_project):
    project = trained_project
    project.jobs.run("report", {"model": 1, "split": "test"})
    before = project.evaluate()
    [row] = run("configure", "more=-1", "--workspace", project.workspace).rows
    assert row["more"] == -1
    assert "fewer/more control from 0 to -1" in project.history.timeline().rows[0].message
    assert project.predictions.missing(["inbox"]) == len(corpora.documents("inbox"))
    assert project.reports.get(1, "test") is None
    assert project.reports.scoreboard().pending == [1]

    after = project.evaluate()
    assert (after["more"], after["RP@5"]) == (-1, before["RP@5"])
    project.jobs.run("report", {"model": 1, "split": "test"})
    report = project.reports.get(1, "test")
    assert report.strategies["learned"].scores.items() <= after.items()
    assert report.dials == "the dial at 0, and fewer/more at -1"
    project.predictions.tag(["test"])
    stored = {
        (row.id, x.id)
        for row in project.documents.find(limit=1000).rows
        for x in row.suggestions or ()
        if x.selected
    }
    rows = project.exports.rows("predictions", split="test")
    assert stored == {(x["id"], y["id"]) for x in rows for y in x["labels"] if y["selected"]}
    assert stored == chosen(project)[0]


def test_it_travels_with_a_model(trained_project, tmp_path):
    trained_project.configure(more=0.7)
    trained_project.exports.model(tmp_path / "a.laff")
    copy = Project(open_project(trained_project.store.workspace, "copy", create=True))
    copy.imports.model(tmp_path / "a.laff")
    assert copy.settings().more == 0.7


@pytest.mark.parametrize("wrong", ["1.5", "nan", "lots", None])
def test_a_bad_value_is_refused(project, wrong):
    with pytest.raises(InputError, match="from -1 to 1"):
        project.configure(more=wrong)


def test_a_report_dims_only_what_is_sure_to_be_noise(trained_project):
    project = trained_project
    project.configure(more=-1)
    text = with_a_close_call(project, corpora.NOISE[0], corpora.sentence("honey"))
    project.imports.add([Document("new", "", text)])
    sure, labelled, doubtful = project.predictions.document("new").segments
    assert [x.noise for x in (sure, labelled, doubtful)] == [True, False, True]
    assert doubtful.relevance >= doubtful.predicted[0].score
    page = html.fromstring(project.exports.report("new"))
    assert page.xpath("//div[contains(@class, ' noise')]/@id") == ["segment-1"]
    facts = page.get_element_by_id("segment-3").text_content()
    assert f"too little evidence: perhaps {doubtful.predicted[0].name}" in facts
    assert "NOISE" not in facts

    chips = html.fromstring(project.exports.report("test-1")).find_class("chip")
    assert {(chip.get("class"), chip.text[-1]) for chip in chips} == {("chip derived", "≈")}
