from dataclasses import replace

from playwright.sync_api import expect

from laff_core import Project
from laff_core.services.curation.review.service import REASONS
from tests.browser.pages import main_area, visit
from tests.browser.reader import Reader
from tests.corpora import documents


def test_the_queue_is_worked_through_with_reasons_progress_and_filters(page, url, served):
    mislabelled = [
        replace(one, id=f"odd-{one.id}", labels=("saffron",)) for one in documents(count=30, seed=9)
    ]
    served.imports.add(mislabelled)
    reader = Reader(page).open(url("review"))
    queue = served.review.find()
    first, second = queue.items[:2]
    total = queue.done + queue.left
    expect(page.locator(".reason")).to_have_text(first.explanation)
    expect(reader.current.locator(".text")).to_have_text(first.text)
    expect(page.locator(".place")).to_have_text(f"{queue.done} of {total} done")

    reader.press("c")
    expect(reader.current.locator(".text")).to_have_text(second.text)
    expect(page.locator(".place")).to_have_text(f"{queue.done + 1} of {total} done")
    reader.saved()
    assert first.key not in {item.key for item in served.review.find().items}
    reader.press("u")
    expect(reader.current.locator(".text")).to_have_text(first.text)

    # Past the end of a batch, the next one follows.
    following = served.review.find(skip={item.key for item in queue.items}).items[0]
    height = reader.root.evaluate("root => getComputedStyle(root).height")
    reader.press(*["n"] * len(queue.items))
    expect(reader.current.locator(".text")).to_have_text(following.text)
    expect(reader.root).to_have_css("height", height)

    page.get_by_role("button", name="Missing label").click()
    expect(page.locator(".facts .tag")).to_have_text(REASONS["missing"])
    expect(page.get_by_role("button", name="Applies")).to_be_visible()
    name = page.locator(".label.chosen .summary .name").inner_text()
    document = reader.root.get_attribute("data-document")
    reader.press("y")
    reader.saved()
    assert name in map(served.vocabulary.name, served.documents.get(document).label_ids)


def test_without_a_model_it_says_what_to_do(page, app, url):
    Project.open(app.workspace, "untrained", create=True)
    visit(page, url("review", project="untrained"))
    expect(main_area(page).get_by_role("link", name="Train a model")).to_be_visible()
