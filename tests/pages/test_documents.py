import json

import pytest
from playwright.sync_api import expect

from laff_core import Project
from laff_core.corpus.records import Document
from laff_core.services.curation.corrections.service import Edit
from laff_core.services.documents import DocumentFilter
from tests import corpora
from tests.browser.pages import choose, main_area, press, settle, upload, visit

TRAIN = corpora.documents("train", 45)


@pytest.fixture
def project(own_project):
    own_project.imports.add([*TRAIN, *corpora.documents("inbox", 3)], corpora.LABELS)
    return own_project


def titles(page):
    return page.locator(".st-key-laff_rows_documents").get_by_role("link")


def expect_total(page, text):
    expect(main_area(page).get_by_text(text, exact=True)).to_be_visible()
    settle(page)


def test_paging_search_and_filters(page, app, project):
    project.corrections.record([Edit("add", "inbox-2", None, ["saffron"])])
    visit(page, app.url("documents", project=project.name))
    expect_total(page, "48 documents")
    page.get_by_role("button", name="Page 3").click()
    expect(titles(page)).to_have_count(8)

    page.get_by_placeholder("Search text").fill("trawlers")
    matching = [d for d in TRAIN + corpora.documents("inbox", 3) if "trawlers" in d.title + d.text]
    expect_total(page, f"{len(matching)} documents")
    page.get_by_placeholder("Search text").fill('" OR nothing*')
    expect(main_area(page)).to_contain_text("No document matches")
    press(page, "Clear the filters")
    expect_total(page, "48 documents")

    choose(page, "Split", "Inbox")
    expect_total(page, "3 documents")
    choose(page, "Review", "Started")
    expect_total(page, "1 document")
    page.get_by_role("button", name="Any label").click()
    page.get_by_label("Find a label").fill("safron")
    press(page, "saffron")
    expect(page).to_have_url(app.url("documents", project=project.name, label="saffron"))
    titles(page).click()
    page.wait_for_url("**/inspect?*document=inbox-2*")


def test_ticks_survive_paging_and_export_follows_them_and_the_search(page, app, project):
    def exported(scope):
        dialog = page.get_by_role("dialog")
        expect(dialog.get_by_role("radio", name=scope)).to_be_checked()
        with page.expect_download() as download:
            dialog.get_by_role("button", name="Download").press("Enter")
        page.keyboard.press("Escape")
        expect(dialog).to_have_count(0)
        return [json.loads(line)["id"] for line in download.value.path().read_text().splitlines()]

    page.emulate_media(color_scheme="dark")
    visit(page, app.url("documents", project=project.name))
    first = page.locator(".st-key-laff_rows_documents").get_by_role("checkbox").first
    first.press("Space")
    expect(main_area(page)).to_contain_text("1 selected")
    page.get_by_role("button", name="Page 3").click()
    expect(titles(page)).to_have_count(8)
    settle(page)
    first.press("Space")
    expect(main_area(page)).to_contain_text("2 selected")
    page.get_by_role("button", name="Page 1").click()
    expect(titles(page)).to_have_count(20)
    expect(first).to_be_checked()

    page.get_by_placeholder("Search text").fill("BOX-")
    expect(main_area(page)).to_contain_text("3 documents · 2 selected, 2 of them outside")
    press(page, "Export")
    assert exported("2 selected documents") == ["train-1", "train-41"]
    press(page, "Move to trash")
    expect_total(page, "3 documents")
    press(page, "Export")
    assert exported("3 matching documents") == ["inbox-1", "inbox-2", "inbox-3"]
    page.get_by_role("link", name="Trash (2)").click()
    expect_total(page, "2 documents")
    expect(page.get_by_placeholder("Search text")).to_have_value("")


def test_trash_restore_and_purge(page, app, project):
    visit(page, app.url("documents", project=project.name))
    press(page, "Select this page")
    press(page, "Move all 48 to trash")
    expect(main_area(page)).to_contain_text("No documents yet")
    page.get_by_role("link", name="Trash (48)").click()
    press(page, "Select this page")
    expect(main_area(page)).to_contain_text("20 selected")
    press(page, "Restore")
    expect_total(page, "28 documents")
    press(page, "Purge all 28")
    assert project.documents.counts()["trash"] == 28
    page.get_by_role("dialog").wait_for()
    press(page.get_by_role("dialog"), "Purge 28 documents")
    expect(main_area(page)).to_contain_text("The trash is empty")
    assert project.documents.ids() == [document.id for document in TRAIN[:20]]


def test_many_files_are_uploaded_at_once(page, app, project, tmp_path):
    paths = [tmp_path / f"letter {number}.txt" for number in range(12)]
    for number, path in enumerate(paths):
        path.write_text(f"Letter {number} is about puffins.")
    visit(page, app.url("documents", project=project.name))
    page.get_by_text("Upload documents").click()
    upload(page.get_by_test_id("stFileUploader"), *paths)
    press(page, "Import")
    expect_total(page, "60 documents")
    assert project.documents.count(DocumentFilter(search="letter", splits=("inbox",))) == 12


def test_errors_are_found_by_a_job_and_named(page, app):
    project = Project.open(app.workspace)
    text = corpora.sentence("honey")
    project.imports.add([Document("mislabelled", "Zebra file", text, ("railway",))], split="test")
    visit(page, app.url("documents", project=project.name))
    page.get_by_placeholder("Search text").fill("zebra")
    expect_total(page, "1 document")
    choose(page, "Split", "Test")
    choose(page, "Errors", "Missed labels")
    press(page, "Check now")
    expect(main_area(page)).to_contain_text("Missed railway Extra honey", timeout=120_000)
    project.documents.trash(["mislabelled"])
    project.documents.purge(["mislabelled"])
