from itertools import starmap

import requests
from playwright.sync_api import expect

from laff_core import Document, Label
from tests import corpora
from tests.browser.pages import choose, main_area, press, visit
from tests.browser.reader import Reader
from tests.cli.running import run
from tests.conftest import OFFLINE

SERIES = ["Alerts", "<b>Notices</b>"]


def record(number, source):
    """Only its series tells its label."""
    fields = {"series": SERIES[number % 2], "keywords": ["bees", f"issue {number}"]}
    labels = (["urgent", "routine"][number % 2],)
    return Document(f"d{number}", source.title, source.text, labels, fields=fields)


def test_fields_are_filtered_on_shown_chosen_and_learned_from(page, serve, project, tmp_path):
    labels = [Label("urgent", "urgent"), Label("routine", "routine")]
    *sources, unseen = corpora.documents("train", 91)
    project.imports.add(list(starmap(record, enumerate(sources))), labels, split="train")
    app = serve(project.workspace)

    main = main_area(visit(page, app.url("documents")))
    main.get_by_role("button", name="Fields").click()
    choose(page, "Field", "series")
    page.get_by_role("button", name="<b>Notices</b> 45").click()
    expect(main).to_contain_text("45 documents")

    Reader(page).open(app.url("inspect", document="d1"))
    page.locator(".fields summary").click()
    expect(page.locator(".fields dd")).to_have_text(["<b>Notices</b>", "bees; issue 1"])

    main = main_area(visit(page, app.url("settings")))
    choose(page, "Fields that models learn from", "series")
    page.keyboard.press("Escape")
    expect(main).to_contain_text("gives the answer away")
    press(page, "Save the fields")
    expect(page.get_by_test_id("stToast")).to_contain_text("Saved")

    assert any("gives the answer away" in x for x in project.train({**OFFLINE, "epochs": 1}).notes)
    text, routes = unseen.text, app.url("v1/projects/default/")
    for series, label in zip(SERIES, ["urgent", "routine"], strict=True):
        form, body = {"metadata_series": series}, {"fields": {"series": series}}
        annif = requests.post(f"{routes}suggest", {"text": text, **form}).json()
        own = requests.post(f"{routes}predict", json={"text": text, **body}).json()
        path = corpora.write_jsonl(tmp_path / "new.jsonl", [{"text": text, "series": series}])
        [row] = run("predict", path, "--workspace", project.workspace).rows
        firsts = annif["results"][0]["uri"], own["labels"][0]["id"], row["labels"][0]["id"]
        assert firsts == (label,) * 3
