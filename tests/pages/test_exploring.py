import re

import pytest
from playwright.sync_api import expect

from laff_core import Project
from laff_core.corpus.records import Document, Label
from laff_core.progress import ignore
from laff_core.services.map import service as maps
from laff_core.services.models.evaluate import score_split
from tests import corpora
from tests.browser.pages import choose, main_area, press, settle, visit
from tests.browser.server import Server, wait_until
from tests.conftest import copy

# Where a trace's point is on screen, by Plotly's own axes.
SCREEN_PLACE = """([trace, index]) => {
  const plot = document.querySelector('.js-plotly-plot'), box = plot.getBoundingClientRect();
  const {xaxis, yaxis} = plot._fullLayout, data = plot._fullData.at(trace);
  return [box.left + xaxis._offset + xaxis.l2p(data.x[index]),
          box.top + yaxis._offset + yaxis.l2p(data.y[index])];
}"""


@pytest.fixture(scope="module")
def project(trained_workspace, tmp_path_factory):
    """Two models, the first of them active with a small map and a report on test."""
    project = Project.open(copy(trained_workspace, tmp_path_factory.mktemp("exploring")))
    project.train({"seed": 1}, update=True)
    project.models.activate(1)
    for model in (1, 2):
        project.jobs.run("report", {"model": model, "split": "test", "corrected": False}, ignore)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(maps, "MOST_SEGMENTS", 60)
        project.jobs.run("map", {}, ignore)
    yield project
    project.close()


@pytest.fixture(scope="module")
def server(project):
    with Server(project.workspace) as server:
        yield server


def follow(page, text):
    main_area(page).get_by_role("link").filter(has_text=re.compile(text)).first.click()


def expect_heading(page, name):
    expect(main_area(page).get_by_role("heading", name=name, exact=True)).to_be_visible()
    settle(page)


def test_each_page_of_an_empty_project_says_what_to_do(page, app, own_project):
    advice = {"labels": "No labels yet", "map": "No model yet", "evaluate": "No model to evaluate"}
    for name, text in advice.items():
        visit(page, app.url(name, project=own_project.name))
        expect(main_area(page)).to_contain_text(text)


def test_from_the_hierarchy_to_a_labels_evidence(page, server, project):
    visit(page, server.url("labels"))
    expect(main_area(page)).to_contain_text("The long tail")
    follow(page, r"food")
    expect_heading(page, "food")
    follow(page, r"honey")
    expect_heading(page, "honey")
    tally = project.reports.get(1, "test").tallies("learned")["honey"]
    expect(main_area(page)).to_contain_text(f"The label is true of {tally.true} and")
    page.get_by_role("tab", name="Occurs with").click()
    shared = project.label_profiles.companions("honey")[0][1]
    expect(page.get_by_text(re.compile(rf"^{shared} of \d+ documents")).first).to_be_visible()
    page.get_by_role("tab", name="Best evidence").click()
    best = project.label_profiles.evidence("honey")[0]
    page.locator(".st-key-laff_rows_evidence").get_by_role("link").first.click()
    page.wait_for_url(f"**/inspect?*document={best.document}&segment={best.quote.position + 1}*")


def test_labels_are_added_renamed_merged_retired_and_restored(page, app, own_project):
    def edit(tab):
        # Until the last step has closed its popover, a click on Edit would close it instead.
        expect(page.get_by_test_id("stPopoverBody")).to_have_count(0)
        settle(page)
        page.get_by_role("button", name="Edit").click()
        page.get_by_role("tab", name=tab).click()

    odd = "<b>wax</b> *and* :red[combs]"
    labels = [Label("h", "honey"), Label("w", odd, ("h",))]
    own_project.imports.add([Document("d", "", "Bees.", ("w",), split="train")], labels)
    visit(page, app.url("labels", project=own_project.name))
    page.get_by_placeholder("Name, id or definition").fill("combs")
    follow(page, "wax")
    expect_heading(page, odd)

    page.get_by_role("button", name="Edit").click()
    page.get_by_role("textbox", name="Name", exact=True).fill("Honey")
    press(page, "Save")
    expect(page.get_by_text("There is already a label called")).to_be_visible()
    page.get_by_role("textbox", name="Name", exact=True).fill("beeswax")
    press(page, "Save")
    expect_heading(page, "beeswax")

    edit("Define")
    page.get_by_role("textbox", name="Definition and scope notes").fill(f"Not {odd}.")
    press(page, "Save definition")
    expect(page.locator(".st-key-laff_definition")).to_contain_text("Not <b>wax</b> *and*")
    assert own_project.vocabulary.get("w").definition == f"Not {odd}."

    edit("Merge")
    page.get_by_label("Merge into").fill("hony")
    page.get_by_role("radiogroup").get_by_text("honey").click()
    page.get_by_role("button", name="Merge", exact=True).click()
    expect_heading(page, "honey")
    assert own_project.documents.get("d").label_ids == ["h"]

    page.get_by_role("button", name="Add a label").click()
    page.get_by_label("Name of the new label").fill("mead")
    page.get_by_text("Under honey").click()
    page.get_by_role("button", name="Add", exact=True).click()
    expect_heading(page, "mead")
    assert own_project.vocabulary.get("mead").parents == ("h",)

    edit("Retire")
    page.get_by_role("button", name="Retire", exact=True).click()
    expect(main_area(page)).to_contain_text("This label is retired")
    press(page, "Restore")
    wait_until(lambda: "mead" in own_project.vocabulary.by_id(), "the label to be restored")


def test_models_are_compared_and_the_defaults_chosen(page, server, project):
    visit(page, server.url("evaluate"))
    # The worker makes each report.
    expect(main_area(page)).to_contain_text("Ticked labels that are right")
    answers = project.reports.get(1, project.reports.largest_split()).answers("learned").values()
    right = sum(len(x.truth & x.selected) for x in answers)
    for whole in (sum(len(x.selected) for x in answers), sum(len(x.truth) for x in answers)):
        expect(main_area(page)).to_contain_text(f"{100 * right / whole:.0f} of 100")
    page.get_by_role("radio", name="Ranks and strategies").click()
    expect(main_area(page)).to_contain_text("the part of dev that no model is fitted on")
    page.get_by_role("radio", name="Test").click()
    choose(page, "Models", "Model 2")
    page.keyboard.press("Escape")
    page.get_by_role("radio", name="P", exact=True).click()
    row = page.get_by_role("row").filter(has_text="model 2 · attention").first
    figures = project.reports.get(2, "test").strategies["attention"]
    low, high = figures.intervals["P@3"]
    cell = f"{figures.scores['P@3']:.1f} ({low:.1f}–{high:.1f})"
    expect(row).to_contain_text(cell, use_inner_text=True)
    expect(main_area(page)).to_contain_text("too close to tell apart")

    page.get_by_role("tab", name="Rare-label dial").click()
    choose(page, "Strategy", "voting")
    page.get_by_role("slider").press("ArrowRight")
    settle(page)
    press(page, "Use these")
    expect(page.get_by_text("now use voting, with the dial at 0.1")).to_be_visible()
    assert (project.settings().strategy, project.settings().rare) == ("voting", 0.1)
    expect(main_area(page)).to_contain_text("test documents, with the dial at 0.1")
    expect(main_area(page)).to_contain_text("model 1 · voting (in use)")

    visit(page, server.url("train"))
    expect(main_area(page)).to_contain_text("with strategy voting and the dial at 0.1")
    for model in (1, 2):
        scores = score_split(project.store, "dev", model, held_out_only=True)
        figures = " ".join(f"{scores[x]:.1f}" for x in ("P@1", "RP@5", "PSP@5", "microF1"))
        expect(page.locator(f".st-key-model_{model}")).to_contain_text(figures, use_inner_text=True)
    project.configure(strategy=None, rare=0.0)


def test_a_click_on_the_map_opens_a_document_and_a_lasso_goes_to_review(page, server, project):
    segments = project.maps.get().segments
    visit(page, server.url("map"))
    page.get_by_role("radio", name="NOISE").click()
    noise = [point for point in segments if point.noise]
    expect(main_area(page)).to_contain_text(f"Predicted NOISE ({len(noise)})")
    assert {point.excerpt for point in noise} >= set(corpora.NOISE)
    settle(page)

    x, y = page.evaluate(SCREEN_PLACE, [0, 0])
    page.mouse.move(x, y, steps=3)
    page.locator(".hovertext").wait_for()
    page.mouse.click(x, y)
    page.wait_for_url("**/inspect?*")
    assert any(f"document={x.document}&segment={x.position + 1}" in page.url for x in noise)

    visit(page, server.url("map"))
    page.get_by_role("button", name="Lasso Select").click()
    box = page.locator(".nsewdrag").bounding_box()
    left, top = box["x"] + 3, box["y"] + 3
    right, bottom = left + box["width"] - 6, top + box["height"] - 6
    page.mouse.move(left, top)
    page.mouse.down()
    for corner in ((right, top), (right, bottom), (left, bottom), (left, top)):
        page.mouse.move(*corner, steps=4)
    page.mouse.up()
    press(page, "Review 60 segments")
    page.wait_for_url("**/review?*")
    expect(main_area(page)).to_contain_text("You chose it on the map")
