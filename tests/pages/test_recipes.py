"""The pages with models of the papers' recipes, and those papers' experiments."""

import re

import pytest
from playwright.sync_api import expect

from laff_core import Project
from laff_core.frontend import REASONS
from tests import corpora
from tests.browser.pages import choose, main_area, press, settle, visit
from tests.browser.reader import Reader

THESIS, FOOD_ONLY = 1, 2
SMALL = {"encoder": "corpus", "epochs": "3"}


@pytest.fixture(scope="module")
def papers(app):
    project = Project.open(app.workspace, "papers", create=True)
    project.imports.add(corpora.corpus(), corpora.LABELS)
    project.train({"recipe": "thesis", **SMALL})
    project.train({"recipe": "thesis-document", "branches": "food", **SMALL})
    return project


def test_a_derived_label_leads_to_its_neighbours(page, app, papers):
    papers.models.activate(THESIS)
    segments = papers.predictions.document("test-1").segments
    position, segment = next((at, x) for at, x in enumerate(segments) if x.neighbours)
    address = app.url("inspect", project="papers", document="test-1", segment=position + 1)
    reader = Reader(page).open(address)
    with page.expect_download() as download:
        press(reader.root, "Report")
    assert "<html" in download.value.path().read_text(encoding="utf-8")
    nearest = max((found[0] for found in segment.neighbours.values()), key=lambda x: x.similarity)
    gave = {corpora.NAMES[id] for id, found in segment.neighbours.items() if nearest in found}
    assert set(reader.current.locator(".nearest .gave").first.inner_text().split(", ")) == gave
    reader.current.locator(".nearest .link").first.click()
    reader.shows(nearest.id)

    press(reader.root, "Retrain…")
    expect(main_area(page).get_by_role("button", name="Estimate the time")).to_be_visible()
    assert not papers.jobs.unfinished("train")
    papers.jobs.run("review")
    assert set(REASONS) - set(papers.review.status().reasons) == {"missing", "wrong"}


def test_a_document_model_of_one_branch_says_what_it_is(page, app, papers):
    papers.models.activate(FOOD_ONLY)
    document = next(x for x in corpora.documents("test") if "railway" in x.labels)
    reader = Reader(page).open(app.url("inspect", project="papers", document=document.id))
    expect(page.locator(".notices")).to_contain_text("scores each segment on its own")
    expect(reader.label("railway")).to_contain_text("not in model")
    reader.press("t")
    expect(page.locator(".strategy b")).to_have_text(list(papers.models.load().strategies))

    for model in (THESIS, FOOD_ONLY):
        papers.jobs.run("report", {"model": model, "split": "dev"})
    truths = [x.truth for x in papers.reports.get(FOOD_ONLY, "dev").answers("document").values()]
    food = {x.id for x in corpora.LABELS if "food" in x.parents}
    outside = sum(len(truth - food) for truth in truths) / sum(map(len, truths))
    visit(page, app.url("evaluate", project="papers", view="models"))
    choose(page, "Models", "Model 1 · thesis")
    expect(main_area(page)).to_contain_text(f"{outside:.1%} of their labels are unknown to model 2")
    expect(page.get_by_test_id("stTable").first).to_contain_text("model 1 · voting")
    expect(page.get_by_test_id("stTable").first).to_contain_text("model 2 · document")


def test_a_long_training_is_estimated_before_it_can_start(page, app, own_project):
    own_project.imports.add(corpora.documents(count=40), corpora.LABELS)
    visit(page, app.url("train", project=own_project.name))
    page.get_by_role("button", name="Settings").click()
    choose(page, "Recipe", "aplc")
    # Each recipe has inputs of its own, which come with its summary.
    expect(page.get_by_text("labels in clusters by frequency")).to_be_visible()
    settle(page)
    choose(page, "Encoder", "From this corpus alone")
    page.get_by_text("More settings").click()
    for value, shown in (("many", "must be a whole number"), ("3", "clusters: 3")):
        page.get_by_role("textbox", name="Clusters").fill(value)
        page.keyboard.press("Enter")
        expect(main_area(page)).to_contain_text(shown)
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Train a model")).to_have_count(0)
    press(page, "Estimate the time")
    expect(main_area(page)).to_contain_text(re.compile("will take .* on the CPU"))
    assert own_project.jobs.recent("train") == []
    press(page, "Train a model")
    press(page, "Cancel")
    [job] = own_project.jobs.recent("train")
    assert job.params["settings"] == {"recipe": "aplc", "encoder": "corpus", "clusters": "3"}


def test_an_experiment_is_run_read_and_exported(page, app, papers):
    papers.jobs.run("experiment", {"experiment": "sentence-level", "settings": SMALL})
    visit(page, app.url("evaluate", project="papers", view="experiments", experiment="strategies"))
    page.get_by_role("button", name="Settings").click()
    choose(page, "Encoder", "From this corpus alone")
    page.get_by_role("textbox", name="Epochs").fill(SMALL["epochs"])
    page.keyboard.press("Enter")
    expect(main_area(page)).to_contain_text("Nothing is left to train")
    page.keyboard.press("Escape")
    press(page, "Run")
    expect(main_area(page)).to_contain_text("voting beats probability")
    [result] = papers.experiments.results("strategies")
    expect(main_area(page)).to_contain_text(f"{result.rows[-1].scores['PSP@1']:.2f}")
    page.get_by_text("Thesis on EURLEX57K").click()
    expect(main_area(page)).to_contain_text("63.29")
    settle(page)
    page.get_by_role("button", name="Export").click()
    with page.expect_download() as download:
        press(page, "Markdown")
    assert "| ↳ thesis, EURLEX57K |" in download.value.path().read_text(encoding="utf-8")
    assert len(papers.models.all()) == 2
