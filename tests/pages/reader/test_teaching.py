"""Corrections that teach without a retraining, and the pages that show it."""

import shutil
from contextlib import closing

from playwright.sync_api import expect

from laff_core import Project
from laff_core.corpus.records import Document
from tests import corpora
from tests.browser.pages import main_area, press, visit
from tests.browser.reader import Reader, verdicts
from tests.engine.learner.test_stack import SMUGGLING

OTHERS = ["Children playing near the weir dug up a zorblat.", "One zorblat was sold at the fair."]


def test_five_corrections_label_another_document_and_become_a_cue(
    page, app, own_project, trained_workspace, tmp_path
):
    project = own_project
    with closing(Project.open(shutil.copytree(trained_workspace, tmp_path / "source"))) as source:
        source.exports.model(tmp_path / "model.laff")
    project.imports.model(tmp_path / "model.laff")
    texts = {"first": SMUGGLING, "second": [corpora.NOISE[0], *OTHERS]}
    unlabelled = corpora.documents("inbox", 25)
    project.imports.add([*(Document(id, "", " ".join(x)) for id, x in texts.items()), *unlabelled])

    reader = Reader(page).open(app.url("inspect", project=project.name, document="first"))
    reader.press("End", "Home")
    for _ in SMUGGLING[:-1]:
        reader.add_label("public revenue")
        reader.press("j")
    # The last segment had its digits before this label was predicted for it.
    learned = reader.current.locator(".line.predicted .chip").filter(has_text="public revenue")
    expect(learned.locator("kbd")).to_be_visible()
    reader.add_label("public revenue")
    reader.saved()
    reader.open(app.url("inspect", project=project.name, document="second"))
    for number in (2, 3):
        expect(reader.names(number, "predicted")).to_have_text(["public revenue"])
    expect(reader.names(1, "predicted")).to_have_count(0)
    assert len(project.models.all()) == 1

    project.jobs.run("review")
    reader.open(app.url("review", project=project.name, label="tax"))
    expect(page.locator(".reason")).to_have_text("Is this sentence about “public revenue”?")
    asked, id = (
        reader.current.locator(".text").inner_text(),
        reader.root.get_attribute("data-document"),
    )
    reader.press("d")
    expect(reader.current.locator(".text")).not_to_have_text(asked)
    reader.saved()
    assert verdicts(project, id) == {asked: (set(), {"tax"}, False)}

    visit(page, app.url("labels", project=project.name, label="tax"))
    page.get_by_role("tab", name="Cues").click()
    row = page.get_by_test_id("stHorizontalBlock").filter(has_text="zorblat 5 of").last
    press(row, "Make a synonym")
    expect(main_area(page)).to_contain_text("Also called zorblat")
    press(row, "Ban")
    expect(main_area(page).get_by_role("button", name="Allow")).to_be_visible()
    assert project.vocabulary.banned_cues("tax") == ["zorblat"]

    rows = map(corpora.sentence_labels, unlabelled)
    project.imports.corrections(corpora.write_jsonl(tmp_path / "sentences.jsonl", rows))
    visit(page, app.url("train", project=project.name))
    f1 = project.progress.curve().points[-1][1].f1
    expect(page.get_by_test_id("stMetric").first).to_contain_text(f"Sentence F1{f1:.0f} ±")
