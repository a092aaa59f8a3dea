from playwright.sync_api import expect

from laff_core import Document
from laff_core.corpus.readers import raw_rows
from tests import corpora
from tests.browser.pages import main_area, press, settle, upload, visit
from tests.browser.server import wait_until


def downloaded(page, button, folder):
    with page.expect_download() as download:
        button.click()
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def test_ground_truth_and_a_model_are_taken_away_and_brought_in(page, app, own_project, tmp_path):
    visit(page, app.url("documents", project="default"))
    press(page, "Export")
    page.get_by_text("Sentence ground truth").click()
    expect(page.get_by_role("radio", name="Parquet")).to_be_checked()
    truth = downloaded(page, page.get_by_role("button", name="Download"), tmp_path)
    assert truth.name == "default-ground-truth.parquet"
    assert next(raw_rows(truth))[1]["document"] == "train-1"

    visit(page, app.url("train", project="default"))
    model = downloaded(page, page.get_by_role("button", name="Export").first, tmp_path)
    visit(page, app.url("start", project=own_project.name))
    page.get_by_role("button", name="Import a model").click()
    upload(page.get_by_test_id("stPopoverBody"), model)
    press(page, "Import the model")
    expect(main_area(page)).to_contain_text("Model 1 is ready")
    assert own_project.predict(corpora.sentence("honey")).labels[0].id == "honey"


def test_downloads_work_beside_a_progress_bar_and_say_what_went_wrong(
    new_page, app, own_project, tmp_path
):
    own_project.imports.add([Document("long", "", "Honey is sweet. " * 2100, ("honey",))])
    # No worker has this device, so the job waits.
    job = own_project.jobs.train({"device": "cuda:63"})
    page, other, runs = new_page(), new_page(), []
    other.on("websocket", lambda socket: socket.on("framesent", lambda frame: runs.append(frame)))
    visit(other, app.url("train", project=own_project.name))
    expect(other.get_by_role("progressbar").first).to_be_visible()

    visit(page, app.url("documents", project=own_project.name))
    press(page, "Export")
    dialog = page.get_by_role("dialog")
    dialog.get_by_role("radio", name="Excel").click()
    expect(dialog).to_contain_text("documents.xlsx")
    held = []
    page.route("**/downloads/*/start", lambda route: held.append(route), times=1)
    with page.expect_download() as download:
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        later = len(runs) + 3
        # Playwright hands over its events only during a call.
        wait_until(lambda: other.title() and held and len(runs) >= later, "the other tab's reruns")
        held[0].continue_()
    download.value.save_as(path := tmp_path / "a.xlsx")
    assert next(raw_rows(path))[1]["text"].endswith("[…cut]")
    expect(dialog.get_by_role("status")).to_contain_text("the text of 'long'")
    own_project.jobs.cancel(job.id)

    dialog.get_by_text("Sentence ground truth").click()
    expect(dialog).to_contain_text("ground-truth.")
    settle(page)
    press(dialog, "Download")
    expect(dialog.get_by_role("alert")).to_contain_text("was not saved. None of these documents")
    dialog.get_by_role("button", name="Dismiss").click()
    expect(dialog.get_by_role("alert")).to_have_count(0)
    expect(dialog.get_by_role("button", name="Download")).to_be_focused()
