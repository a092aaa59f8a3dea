import threading
from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

from laff_core.errors import CancelledError
from laff_core.services.curation.corrections.service import Edit
from laff_core.store import workers
from tests import corpora
from tests.browser.pages import choose, main_area, press, visit
from tests.browser.server import wait_until
from tests.jobs.stand_ins import announce, claim, release, seat

SIZES = {"train": 30, "dev": 40, "inbox": 2}


def row(page, number):
    return page.locator(f".st-key-model_{number}")


def test_train_update_compare_activate_and_remove(new_page, app, own_project):
    project, address = own_project, app.url("train", project=own_project.name)
    project.imports.add(
        [x for item in SIZES.items() for x in corpora.documents(*item)], corpora.LABELS
    )
    page = visit(new_page(), address)
    expect(page.get_by_role("button", name="Retrain")).to_be_disabled()
    page.get_by_role("button", name="Settings").click()
    choose(page, "Encoder", "From this corpus alone")
    page.keyboard.press("Escape")
    inbox = visit(new_page(), app.url("inbox", project=project.name))
    expect(main_area(inbox)).to_contain_text("Not tagged yet")
    press(page, "Train a model")
    expect(page.get_by_role("progressbar").first).to_be_visible()
    page.close()

    page = visit(new_page(), address)
    expect(row(page, 1)).to_contain_text("Active", timeout=180_000)
    expect(main_area(inbox)).not_to_contain_text("Not tagged yet")
    expect(main_area(inbox)).not_to_contain_text("Train a model")
    inbox.close()
    first = project.models.get(1)
    assert first.settings["encoder"] == "corpus"
    expect(row(page, 1)).to_contain_text(f"{first.scores['RP@5']:.1f}")

    span = project.documents.get("inbox-1").example.spans[2]
    project.corrections.record([Edit("add", "inbox-1", span, [corpora.UNSEEN])])
    press(row(page, 1), "Details")
    expect(main_area(page)).to_contain_text("1 correction since model 1")
    press(page, "Retrain")
    expect(main_area(page)).to_contain_text("What changed in model 2", timeout=180_000)
    expect(main_area(page)).to_contain_text("It has 1 corrected sentence")
    expect(row(page, 2)).to_contain_text("Active")
    expect(main_area(page)).to_contain_text("0 corrections since model 2")
    press(page, "Retrain")
    expect(main_area(page)).to_contain_text("nothing new to learn since model 2", timeout=180_000)

    press(row(page, 1), "Activate")
    expect(row(page, 1)).to_contain_text("Active, pinned")
    expect(row(page, 1).get_by_role("button", name="Remove")).to_be_disabled()
    press(row(page, 1), "Unpin")
    expect(row(page, 1)).not_to_contain_text("pinned")
    press(row(page, 2), "Remove")
    press(page.get_by_role("dialog"), "Remove model 2")
    expect(row(page, 2)).to_have_count(0)
    assert [(m.number, m.active, m.pinned) for m in project.models.all()] == [(1, True, False)]


def test_a_training_is_followed_live_and_cancelled(page, app, own_project):
    own_project.imports.add(corpora.corpus(), corpora.LABELS)
    seen = threading.Event()

    def dawdle(progress):
        if any(job.curves for job in own_project.jobs.unfinished("train")):
            seen.wait()
        elif progress.curves:
            # Progress is stored only every so often.
            seen.wait(0.5)

    with ThreadPoolExecutor() as pool:
        training = pool.submit(own_project.train, {"encoder": "corpus"}, listener=dawdle)
        try:
            wait_until(lambda: own_project.jobs.unfinished("train"), "the training")
            visit(page, app.url("train", project=own_project.name))
            expect(main_area(page)).to_contain_text("Training loss")
            press(page, "Cancel")
            expect(main_area(page)).to_contain_text("Stopping")
        finally:
            seen.set()
        assert isinstance(training.exception(), CancelledError)
    expect(main_area(page)).to_contain_text("The last training was cancelled")
    assert own_project.models.all() == []


def test_a_gpu_worker_is_shown_offered_and_missed(page, app, own_project):
    project, gpu = own_project, seat("cuda:1", host="*big* one")
    project.imports.add(corpora.documents("train", 20), corpora.LABELS)
    listed = page.locator(".st-key-laff_rows_workers")
    visit(page, app.url("train", project=project.name))
    expect(listed).to_contain_text("cpu")
    expect(main_area(page)).not_to_contain_text("Fine-tune a transformer")
    try:
        announce(project, gpu)
        page.reload()
        page.get_by_text("Fine-tune a transformer on the GPU").click()
        expect(main_area(page)).to_contain_text("recipe: transformer")
        announce(project, gpu)
        press(page, "Estimate the time")
        [queued] = wait_until(lambda: project.jobs.unfinished("estimate"), "the estimate")
        job = claim(project, gpu, busy_lanes=["quick", "analysis", "reports", "training"])
        assert (job.id, job.device) == (queued.id, "cuda:1")
        expect(listed).to_contain_text("*big* one")
        expect(listed).to_contain_text("Timing a training")
        release(project, job, fraction=0.4)
    finally:
        with project.store.write() as db:
            workers.remove(db, gpu.id)
    expect(main_area(page)).to_contain_text("Will resume after its worker died, with 40% done.")
    expect(main_area(page)).to_contain_text("Start one with laff worker --device cuda, or cancel")
    press(page, "Cancel")
    expect(main_area(page)).to_contain_text("The estimate was cancelled")
