import csv
import json
import re
from datetime import timedelta

from playwright.sync_api import expect

from laff_core.services.curation.corrections.service import Edit
from tests import corpora
from tests.browser.pages import choose, main_area, press, visit


def test_filter_revert_reinstate_and_export(new_page, app, own_project):
    project = own_project
    project.imports.add(corpora.documents("inbox", 2), corpora.LABELS)
    example = project.documents.get("inbox-1").example
    span = example.spans[1]
    project.corrections.record([Edit("add", "inbox-1", span, ["saffron"])], user="*Ada*")
    project.corrections.record([Edit("reject", "inbox-2", None, ["wine"])], user="Ben")

    def has_saffron():
        return "saffron" in project.documents.find().rows[0].labels

    page = visit(new_page(timezone_id="Asia/Kolkata"), app.url("history", project=project.name))
    page.get_by_label("Your name").fill("Cleo")
    page.keyboard.press("Enter")
    rows = page.locator(".st-key-laff_rows_history")
    expect(rows).to_contain_text("Rejected wine on the whole document")
    choose(page, "Curator", "*Ada*")
    expect(rows).not_to_contain_text("Ben")
    expect(rows).to_contain_text("*Ada*")
    expect(rows).to_contain_text(example.text[span.start : span.end])
    expect(rows.get_by_role("link")).to_have_attribute("href", re.compile("inbox-1&segment=2"))
    made = project.corrections.history(user="*Ada*").rows[0].created_at
    expect(rows).to_contain_text(f"{made + timedelta(hours=5, minutes=30):%H:%M}")

    press(rows, "Revert")
    expect(rows).to_contain_text("undone")
    assert not has_saffron()
    assert project.corrections.history().rows[0].user == "Cleo"
    press(rows, "Reinstate")
    expect(rows).not_to_contain_text("undone")
    assert has_saffron()

    for name, parse in [
        ("JSON Lines", lambda lines: map(json.loads, lines)),
        ("CSV", csv.DictReader),
    ]:
        with page.expect_download() as download:
            press(main_area(page), f"Export {name}")
        entries = parse(download.value.path().read_text(encoding="utf-8-sig").splitlines())
        assert [entry["action"] for entry in entries] == ["add", "reject", "undo", "redo"]
