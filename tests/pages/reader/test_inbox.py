import json
import re
from dataclasses import replace

from playwright.sync_api import expect

from laff_core import Project
from laff_core.services.documents import DocumentFilter
from tests.browser.pages import main_area, settle, visit
from tests.browser.reader import Reader
from tests.corpora import documents, write_documents


def test_documents_are_dropped_in_shared_out_confirmed_and_exported(page, url, served, tmp_path):
    served.documents.trash(served.documents.ids(DocumentFilter(splits=("inbox",))))
    visit(page, url("inbox"))
    expect(page.get_by_role("button", name="Start curating")).to_be_disabled()

    new = [replace(one, id=f"new-{one.id}") for one in documents("inbox", 24, seed=5)]
    page.locator('input[type="file"]').set_input_files(write_documents(tmp_path / "new.jsonl", new))
    expect(main_area(page)).to_contain_text("24 documents waiting")
    expect(main_area(page)).to_contain_text("Read 24 documents")
    expect(main_area(page)).not_to_contain_text("Not tagged yet")
    settle(page)

    page.get_by_role("button", name="Share out").click()
    page.get_by_role("textbox", name="Share 24 unassigned documents evenly").fill("Ann, Bo")
    page.get_by_role("button", name="Assign", exact=True).click()
    page.get_by_text("Bo · 12").click()
    settle(page)
    page.get_by_role("button", name="Start curating").click()

    reader = Reader(page)
    rows = served.documents.find(DocumentFilter(splits=("inbox",), assignee="Bo"), limit=3).rows
    for row in rows[:2]:
        reader.shows(row.id)
        reader.press("a")
    reader.shows(rows[2].id)
    reader.saved()
    expect(page.locator(".facts")).to_contain_text("assigned to Bo")
    expect(page.locator(".facts")).to_contain_text("10 waiting")

    page.get_by_role("link", name="Inbox").click()
    expect(main_area(page)).to_contain_text("All · 22")
    expect(main_area(page)).not_to_contain_text("Read 24 documents")
    page.get_by_role("button", name="Export").click()
    confirmed = {row.id: {x.id for x in row.suggestions if x.selected} for row in rows[:2]}
    # The batch, and then what was confirmed since a date, which has those that were exported too.
    for name in (re.compile("Download$"), "JSON Lines"):
        with page.expect_download() as download:
            page.get_by_role("button", name=name).click()
        exported = map(json.loads, download.value.path().read_text().splitlines())
        found = {row["id"]: set(row["labels"]) for row in exported if row["id"].startswith("new-")}
        assert found == confirmed


def test_a_broken_file_is_named_and_stores_nothing(page, app, url, tmp_path):
    project = Project.open(app.workspace, "broken", create=True)
    broken = tmp_path / "broken.jsonl"
    broken.write_text('{"id": "fine", "text": "Fine."}\n{"id": \n')
    visit(page, url("inbox", project="broken"))
    page.locator('input[type="file"]').set_input_files(broken)
    expect(page.get_by_role("alert")).to_contain_text("broken.jsonl, line 2")
    expect(main_area(page)).to_contain_text("The inbox is empty")
    assert project.documents.count() == 0
