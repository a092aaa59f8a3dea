from playwright.sync_api import expect

from laff_core.corpus.readers import raw_rows
from tests import corpora
from tests.browser.pages import main_area, press, upload, visit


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
