import openpyxl
from playwright.sync_api import expect

from laff_core import Document, Label
from tests.browser.pages import main_area, press, settle, visit

ODD = "<b>wax</b> :red[combs]"


def test_from_a_search_to_a_table_of_findings_with_no_model(page, app, own_project):
    project, main = own_project, main_area(page)
    texts = [f"Hive {n} has *bees*:bees{ODD}. Nothing else is in report {n}." for n in range(23)]
    documents = [Document(f"d{n}", f"Report {n}", text) for n, text in enumerate(texts)]
    imported = Document("old", "Old", "Boats.", ("f",), split="train")
    project.imports.add([*documents, imported], [Label("w", ODD), Label("f", "fishing")])

    visit(page, app.url("documents", project=project.name))
    page.get_by_role("radio", name="Sentences").click()
    page.get_by_placeholder("Search sentences").fill("bee")
    rows = page.locator(".st-key-laff_rows_sentences")
    expect(main).to_contain_text("23 sentences")
    assert f"Hive 0 has *bees*:bees{ODD}." in rows.text_content().replace("\u2060", "")
    page.get_by_role("button", name="Choose a label").click()
    expect(page.get_by_label("Find a label")).to_be_focused()
    press(page.get_by_test_id("stPopoverBody"), ODD)
    settle(page)
    press(main, "Tick this page")
    press(main, "Tick all 23")
    expect(main).to_contain_text("23 ticked")
    main.get_by_role("button", name="Apply").click()
    expect(main).to_contain_text("23 with the label")
    press(main, "Undo")
    expect(rows).not_to_contain_text("has the label")
    assert not project.label_profiles.sentences().accepted
    settle(page)
    press(main, "Tick this page")
    expect(main).to_contain_text("20 ticked")
    main.get_by_role("button", name="Apply").click()
    expect(rows.get_by_text("has the label")).to_have_count(20)

    page.get_by_role("radio", name="Findings").click()
    expect(page.locator(".findings .legend")).to_contain_text("20 documents · 1 label")
    page.locator(".findings tbody td button").first.click()
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("Hive 0 has")
    press(dialog, "Reject")
    expect(dialog).to_contain_text("No sentence has it")
    press(dialog, "Reject on the whole document")
    expect(dialog).to_contain_text("Nothing is left")
    page.keyboard.press("Escape")
    expect(page.locator(".findings .legend")).to_contain_text("19 documents")
    page.locator(".st-key-findings_drop_w").get_by_role("button").click()
    expect(page.locator(".findings tbody .imported")).to_have_count(1)
    main.get_by_text("Checked only").click()
    expect(page.locator(".findings .legend")).to_contain_text("19 documents · 1 label")
    settle(page)
    page.get_by_role("button", name="Export the table").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Excel").click()
    with download.value.path().open("rb") as file:
        assert openpyxl.load_workbook(file)["Quotes"].max_row == 1 + 19

    visit(page, app.url("labels", project=project.name, label="w"))
    expect(page.get_by_test_id("stMetric").filter(has_text="Checked sentences")).to_contain_text(
        "19"
    )
