from playwright.sync_api import expect

from laff_core.services.writing.bulk_change import bulk_change
from tests.browser.pages import main_area, press, settle, upload, visit
from tests.corpus.files import PUBMED


def test_no_dropped_file_is_lost_or_doubled_unseen(page, app, own_project):
    def drop(*files):
        given = [{"name": x, "mimeType": "text/plain", "buffer": y.encode()} for x, y in files]
        page.locator('[data-testid="stFileUploader"]:visible input').set_input_files(given)

    def wait_for_imports(count):
        for _ in range(1200):
            if len(own_project.jobs.unfinished("import")) == count:
                return
            page.wait_for_timeout(100)
        raise AssertionError(f"There were never {count} imports at once.")

    def stored():
        documents = own_project.documents
        return {id: documents.get(id).example.text for id in documents.ids()}

    visit(page, app.url("inbox", project=own_project.name))
    area = main_area(page)
    # Holding the project's turn keeps the first import going while the next file arrives.
    with bulk_change(own_project.store) as change:
        change.lock_project()
        drop(("a.txt", "Bees."), ("a.txt", "Wax."))
        wait_for_imports(1)
        drop(("a.txt", "Mead."))
        wait_for_imports(2)
    expect(area).to_contain_text("3 documents waiting")
    assert stored() == {"a": "Bees.", "a (2)": "Wax.", "a (3)": "Mead."}
    expect(page.locator('[data-testid="stFileChip"]:visible')).to_have_count(0)

    # This file is still on its way when the import before it ends and empties the uploader.
    held = []
    with bulk_change(own_project.store) as change:
        change.lock_project()
        drop(("sheet.csv", "text\nBees make hony. They hum.\nTrains were late."))
        wait_for_imports(1)
        page.route("**/upload_file/**", lambda route: held.append(route), times=1)
        drop(("slow.txt", "Owls hunt."))
    expect(area).to_contain_text("5 documents waiting")
    held[0].continue_()
    expect(area).to_contain_text("6 documents waiting")
    settle(page)

    drop(("a.txt", "Pollen."))
    expect(area).to_contain_text("other text under the name of 1 file")
    press(page, "Discard")
    expect(page.locator('[data-testid="stFileChip"]:visible')).to_have_count(0)

    drop(("sheet.csv", "text\nBees make honey. They hum.\nTrains were late."))
    expect(area).to_contain_text("nearly the text of a stored document")
    page.get_by_text("Match similar rows to the").click()
    expect(area).to_contain_text("1 with other text")
    press(page, "Import")
    expect(page.get_by_test_id("stAlertContentSuccess")).to_contain_text("1 with other text")
    assert len(stored()) == 6 and "Bees make honey. They hum." in stored().values()


def test_a_machines_headings_can_be_taken_as_labels(page, app, own_project):
    marked = PUBMED.replace("<MedlineCitation", '<MedlineCitation IndexingMethod="Automated"')
    area = main_area(visit(page, app.url("start", project=own_project.name)))
    upload(area, {"name": "a.xml", "mimeType": "text/xml", "buffer": marked.encode()})
    expect(area).to_contain_text("3 in inbox")
    expect(area).not_to_contain_text("--column")
    area.get_by_text("Take a machine's headings as labels").click()
    expect(area).to_contain_text("2 in train")
    settle(page)
    press(area, "Import")
    expect(page.get_by_test_id("stAlertContentSuccess")).to_contain_text("2 in train")
