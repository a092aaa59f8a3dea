from playwright.sync_api import expect

from laff_core import Project
from laff_core.corpus.records import Document
from tests import corpora, german
from tests.browser.pages import main_area, press, settle, upload, visit
from tests.browser.reader import Reader
from tests.conftest import OFFLINE
from tests.eurlex_host import write_downloads


def uploader(page, number):
    return page.get_by_test_id("stFileUploader").nth(number)


def pick(page, label, start):
    """Choose the option that starts so, and wait for the preview that follows."""
    page.get_by_role("combobox", name=label, exact=True).fill(start)
    page.get_by_role("option", name=start).first.click()
    page.keyboard.press("Escape")
    expect(main_area(page)).to_contain_text(f"{label.lower()} from {start}")
    settle(page)


def test_german_files_go_from_no_project_through_training_to_inspect(page, app, tmp_path):
    visit(page, app.url("start", new=1))
    press(page, "Create project")
    expect(main_area(page)).to_contain_text("Give the project a name")
    page.get_by_label("Project name").fill("rat")
    pick_language = page.get_by_role("combobox", name="Language of the documents")
    pick_language.fill("German")
    page.get_by_role("option", name="German (de)").click()
    press(page, "Create project")
    expect(page).to_have_url(app.url("start", project="rat"))
    expect(page.get_by_role("button", name="Train a model")).to_be_disabled()

    upload(uploader(page, 0), german.write_notices(tmp_path / "rat.csv"))
    upload(uploader(page, 1), german.write_thesaurus(tmp_path / "themen.ttl"))
    expect(main_area(page)).to_contain_text("How the vocabulary is read")
    settle(page)
    columns = {"Text": "Wortlaut", "Labels": "Sachgebiete", "Title": "Betreff", "Id": "Az."}
    for field, column in columns.items():
        pick(page, field, column)
    expect(main_area(page)).to_contain_text("Gewässerschutz")
    project = Project.open(app.workspace, "rat")
    assert project.documents.count() == 0
    press(page, "Import")
    expect(page.get_by_test_id("stMetric").last).to_contain_text(str(len(german.TOPICS)))
    expect(page.locator('[data-testid="stFileChip"]:visible')).to_have_count(0)
    assert project.documents.get("001").example.title.startswith("Mitteilung aus")

    press(page, "Train a model")
    expect(main_area(page)).to_contain_text("Model 1 is ready", timeout=180_000)
    page.get_by_role("link", name="Inspect").click()
    page.get_by_role("button", name="Upload or paste").click()
    (tmp_path / "neu.html").write_text(f"<p>{german.UNSEEN}</p>", encoding="utf-8")
    page.get_by_role("dialog").locator('input[type="file"]').set_input_files(tmp_path / "neu.html")
    reader = Reader(page)
    expect(reader.segments).to_have_count(2)
    expect(reader.segments.last).to_contain_text("Am 3. Mai fehlte es u. a. an Güterzügen")
    expect(page.locator(".label").first).to_contain_text("Eisenbahn")
    links = page.locator(".reader header nav").bounding_box()
    assert page.get_by_test_id("stToast").first.bounding_box()["y"] > links["y"] + links["height"]


def test_with_no_labelled_documents_the_way_leads_to_review(page, app, own_project, dummy_recipe):
    report = Document("report", "", "Notes on this year's honey\nThe bees did well. So did we.")
    own_project.imports.add([report], corpora.LABELS)
    own_project.train(OFFLINE)
    visit(page, app.url("start", project=own_project.name))
    expect(page.get_by_test_id("stMetricLabel")).to_have_text(["Inbox", "Labels"])
    expect(page.get_by_role("link", name="Teach it in Review")).to_be_visible()
    page.get_by_role("link", name="Read its suggestions").click()
    expect(page.locator(".heading h1")).to_have_text("Notes on this year's honey")


def test_an_imported_model_leads_to_the_inbox(page, app, own_project, trained_project, tmp_path):
    trained_project.exports.model(tmp_path / "a.laff")
    own_project.imports.model(tmp_path / "a.laff")
    own_project.imports.add(corpora.documents("inbox", 1))
    visit(page, app.url("start", project=own_project.name))
    expect(page.get_by_role("link", name="Tag new documents")).to_be_visible()


def test_eurlex57k_is_set_up_from_uploaded_files(page, app, tmp_path):
    folder = write_downloads(tmp_path / "downloads")
    visit(page, app.url("start", new=1))
    page.get_by_role("button", name="I have its files").click()
    upload(uploader(page, 0), folder / "dataset.zip")
    upload(uploader(page, 1), folder / "eurovoc_concepts.jsonl")
    press(page, "Use these files")
    expect(main_area(page)).to_contain_text("Getting the documents · Done")
    project = Project.open(app.workspace, "eurlex57k")
    for job in project.jobs.unfinished():
        project.jobs.cancel(job.id)
    assert project.documents.count() == 17


def test_bad_files_are_explained_and_nothing_is_half_stored(page, app, own_project, tmp_path):
    own_project.imports.add([], corpora.LABELS)
    good = corpora.write_documents(tmp_path / "good.jsonl", corpora.documents("train", 3))
    (tmp_path / "empty.jsonl").touch()
    (tmp_path / "broken.jsonl").write_text(good.read_text() + '{"id": "cut\n')
    corpora.write_documents(tmp_path / "odd.jsonl", [Document("d", "", "Text.", ("unicorns",))])
    for name, cause in [("empty", "is empty"), ("broken", "line 4"), ("odd", "unicorns")]:
        visit(page, app.url("start", project=own_project.name))
        upload(uploader(page, 0), tmp_path / f"{name}.jsonl")
        expect(page.get_by_test_id("stAlert")).to_contain_text(f"{name}.jsonl")
        expect(page.get_by_test_id("stAlert")).to_contain_text(cause)
        assert own_project.documents.count() == 0

    expect(page.get_by_role("button", name="Import", exact=True)).to_be_disabled()
    page.get_by_text("Add the unknown labels").click()
    expect(main_area(page)).to_contain_text("1 new label")
    press(page, "Import")
    expect(page.get_by_test_id("stAlertContentSuccess")).to_be_visible()
    assert own_project.vocabulary.name("unicorns") == "unicorns"
