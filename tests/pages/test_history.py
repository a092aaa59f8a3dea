import csv
import json
import re
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from laff_core import Document, Label, Project
from laff_core.corpus.records import Span
from laff_core.services.curation.corrections.service import Edit
from tests import corpora
from tests.browser.pages import choose, main_area, press, settle, visit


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
    expect(rows).to_contain_text(project.documents.get("inbox-2").example.title)
    choose(page, "Person", "*Ada*")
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


def test_every_change_shows_by_keyboard_until_the_project_is_replaced(new_page, app, own_project):
    project = own_project.acting_as("Ada")
    text = "Ghana sends honey and Chile sends wine."
    project.imports.add([Document(id, "", text) for id in "ab"], [Label("wine", "wine")])
    project.inbox.share(["Ada", "Ben"])
    project.documents.trash(["b"])
    project.documents.purge()
    project.vocabulary.retire("wine")
    project.vocabulary.add("Wine")
    project.corrections.record(Edit("split", "a", Span("text", 0, len(text)), at=17), "Ada")
    project.corrections.record(Edit("noise", "a", Span("text", 0, 17)), "Ada")

    page = new_page(color_scheme="dark")
    visit(page, app.url("labels", project=project.name, label="wine"))
    main = main_area(page)
    page.get_by_label("Your name").fill("Cleo")
    page.keyboard.press("Enter")
    settle(page)
    main.get_by_role("button", name="Restore").press("Enter")
    expect(main).to_contain_text("Another label in use is called")
    project.vocabulary.rename("wine-2", "Red wine")
    main.get_by_role("button", name="Restore").press("Enter")
    expect(main).to_contain_text("Training documents")
    settle(page)
    main.get_by_role("link", name="Its history").press("Enter")
    rows = page.locator(".st-key-laff_rows_history")
    expect(rows).to_contain_text(re.compile("Cleo.*Restored “wine”.*Ada.*Retired “wine”", re.S))

    page.get_by_test_id("stSidebar").get_by_role("link", name="History").press("Enter")
    expect(rows).to_contain_text("Shared out 2 documents: 1 to Ada, 1 to Ben.")
    expect(rows).to_contain_text("b (purged)")
    settle(page)
    rows.get_by_role("button", name="Revert").last.press("Enter")
    expect(page.get_by_test_id("stToast").filter(has_text="1 later correction")).to_be_visible()
    settle(page)

    project.delete()
    Project.open(app.workspace, project.name, create=True).close()
    rows.get_by_role("button", name="Revert").press("Enter")
    expect(main).to_contain_text("This project was deleted")
    main.get_by_role("link", name="Open the new one").press("Enter")
    expect(main).to_contain_text("1 change, newest first")
    expect(rows).to_contain_text("Created the project.")


def test_activity_is_plotted_from_the_second_month(page, app, own_project, monkeypatch):
    def confirm(month, user):
        moment = datetime(2025, month, 15, tzinfo=UTC)
        monkeypatch.setattr("laff_core.services.writing.log_writer.now", lambda: moment)
        own_project.corrections.record([Edit("confirm", f"inbox-{month}", labels=["wine"])], user)
        return main_area(visit(page, app.url("history", project=own_project.name, view="activity")))

    own_project.imports.add(corpora.documents("inbox", 2), corpora.LABELS)
    expect(confirm(1, "Ada")).to_contain_text("Confirmed by people")
    expect(page.get_by_test_id("stPlotlyChart")).to_have_count(0)
    chart = confirm(2, "<b>Ben</b>").get_by_test_id("stPlotlyChart")
    for words in ("January 2025", "February 2025", "Ada", "<b>Ben</b>"):
        expect(chart).to_contain_text(words)
