from playwright.sync_api import expect

from laff_core import Project
from laff_core.corpus.records import Document
from tests import corpora
from tests.browser.pages import main_area, press, upload, visit


def uploader(page, number):
    return page.get_by_test_id("stFileUploader").nth(number)


def test_from_no_project_to_a_model_with_five_documents(page, app, tmp_path):
    visit(page, app.url("start", new=1))
    press(page, "Create project")
    expect(main_area(page)).to_contain_text("Give the project a name")
    page.get_by_label("Project name").fill("harbour")
    press(page, "Create project")
    expect(page).to_have_url(app.url("start", project="harbour"))
    expect(page.get_by_role("button", name="Train a model")).to_be_disabled()

    five = corpora.documents("train", 5)
    upload(uploader(page, 0), corpora.write_documents(tmp_path / "five.jsonl", five, splits=False))
    upload(uploader(page, 1), corpora.write_vocabulary(tmp_path / "labels.tsv.gz"))
    press(page, "Import")
    expect(main_area(page)).to_contain_text(five[0].title)
    expect(page.get_by_test_id("stMetric").last).to_contain_text(str(len(corpora.LABELS)))
    expect(page.get_by_test_id("stFileChip")).to_have_count(0)

    press(page, "Train a model")
    expect(main_area(page)).to_contain_text("Model 1 is ready", timeout=180_000)
    result = Project.open(app.workspace, "harbour").predict(corpora.sentence(five[0].labels[0]))
    assert result.labels[0].id == five[0].labels[0]


def test_bad_files_are_explained_and_nothing_is_half_stored(page, app, own_project, tmp_path):
    own_project.imports.add([], corpora.LABELS)
    good = corpora.write_documents(tmp_path / "good.jsonl", corpora.documents("train", 3))
    (tmp_path / "empty.jsonl").touch()
    (tmp_path / "broken.jsonl").write_text(good.read_text() + '{"id": "cut\n')
    corpora.write_documents(tmp_path / "odd.jsonl", [Document("d", "", "Text.", ("unicorns",))])
    for name, cause in [("empty", "is empty"), ("broken", "line 4"), ("odd", "unicorns")]:
        visit(page, app.url("start", project=own_project.name))
        upload(uploader(page, 0), tmp_path / f"{name}.jsonl")
        press(page, "Import")
        expect(page.get_by_test_id("stAlert")).to_contain_text(f"{name}.jsonl")
        expect(page.get_by_test_id("stAlert")).to_contain_text(cause)
        assert own_project.documents.count() == 0

    page.get_by_text("Add labels that the vocabulary lacks").click()
    press(page, "Import")
    expect(page.get_by_test_id("stAlertContentSuccess")).to_be_visible()
    assert own_project.vocabulary.name("unicorns") == "unicorns"
