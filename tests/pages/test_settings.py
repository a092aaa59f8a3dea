from playwright.sync_api import expect

from laff_core import Document, Project
from tests.browser.pages import main_area, press, visit


def test_the_language_is_changed_and_applied_and_the_project_deleted(page, app, own_project):
    # It is too short for its language to be detected.
    own_project.imports.add([Document("d", "", "Er kam am 3. Oktober heim.")])
    visit(page, app.url("settings", project=own_project.name))
    page.get_by_role("combobox", name="Language of the documents").fill("German")
    page.get_by_role("option", name="German (de)").click()
    press(page, "Save")
    expect(page.get_by_test_id("stToast")).to_contain_text("Saved")
    press(page, "Segment 1 document again")
    expect(main_area(page)).to_contain_text("1 document got other segments")
    assert len(own_project.documents.get("d").example.spans) == 1

    press(page, "Delete…")
    press(page, "Delete for good")
    expect(page.get_by_role("dialog")).to_contain_text("not the project's name")
    page.get_by_role("dialog").get_by_role("textbox").fill(own_project.name)
    press(page, "Delete for good")
    expect(page.get_by_label("Project name")).to_be_visible()
    assert own_project.name not in Project.names(app.workspace)
