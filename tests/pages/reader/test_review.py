import re
import shutil
from dataclasses import replace

from playwright.sync_api import expect

from laff_app.pages.reader.questions import BATCH
from laff_core import Project
from laff_core.corpus.records import Document
from laff_core.services.curation.review.pool import item_key
from laff_core.services.curation.review.service import REASONS
from tests.browser.pages import main_area, visit
from tests.browser.reader import Network, Reader, verdicts
from tests.corpora import documents

JOB_MS = 180_000


def test_the_queue_is_worked_through_with_reasons_progress_and_filters(page, url, served):
    mislabelled = [
        replace(one, id=f"odd-{one.id}", labels=("saffron",)) for one in documents(count=30, seed=9)
    ]
    served.imports.add(mislabelled)
    served.jobs.run("review")
    network = Network(page)
    reader = Reader(page).open(url("review"))
    queue = served.review.find(limit=BATCH)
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

    # Keys that would act on the whole document are no answers to a question about a segment.
    reader.press("d")
    expect(reader.toast).to_contain_text("Press the digits")
    expect(page.locator(".label.chosen, .notice")).to_have_count(0)
    expect(page.locator(".label-actions")).to_be_hidden()

    # A key that comes while the next batch is fetched goes to that batch's first item.
    last = queue.items[-1]
    height = reader.root.evaluate("root => getComputedStyle(root).height")
    reader.press(*["n"] * (len(queue.items) - 1))
    expect(reader.current.locator(".text")).to_have_text(last.text)
    with network.slow():
        reader.press("x", "x")
    expect(page.locator(".place")).to_have_text(f"{queue.done + 2} of {total} done")
    reader.saved()
    following, before = served.corrections.history(limit=2).rows
    assert (following.action, before.action, before.quote) == ("noise", "noise", last.text)
    assert following.quote not in {item.text for item in queue.items}
    expect(reader.root).to_have_css("height", height)
    reader.press("u", "u")
    expect(reader.current.locator(".text")).to_have_text(last.text)
    expect(page.locator(".place")).to_have_text(f"{queue.done} of {total} done")

    # Streamlit drops a click on a pill whose count is just being redrawn.
    reader.saved()
    pill = page.get_by_role("button", name="Missing label")
    expect(pill).to_have_text(f"Missing label {served.review.find(limit=0).by_reason['missing']}")
    pill.click()
    passed = {item.key for item in queue.items} | {item_key(following.document, following.span)}
    doubted = served.review.find(["missing"], skip=passed).items[0]
    reader.shows(doubted.document)
    expect(page.locator(".reason")).to_have_text(doubted.explanation)
    expect(page.locator(".facts .tag")).to_have_text(REASONS["missing"])
    expect(page.get_by_role("button", name="Applies")).to_be_visible()
    name = served.vocabulary.name(doubted.label)
    expect(page.locator(".label.chosen .summary .name")).to_have_text(name)
    reader.press("y")
    reader.saved()
    assert doubted.label in served.documents.get(doubted.document).label_ids


def test_similar_sentences_ticked_by_mouse_and_that_drawer_left_open_in_review(page, url, served):
    line = "The harbour master {} the mooring chains."
    verbs = ("counted", "greased", "weighed")
    served.imports.add([Document(f"chain-{x}", "", f"It is so. {line.format(x)}") for x in verbs])
    reader = Reader(page).open(url("inspect", document="chain-counted"))
    page.get_by_role("tab", name="Similar sentences").click()
    reader.segments.last.locator(".text").click()
    reader.press("x")
    expect(page.locator(".neighbour").first).to_contain_text("mooring chains")
    for box in page.locator('.neighbour [aria-checked="true"]').all()[::-1]:
        box.click()
    for verb in verbs[1:]:
        page.get_by_role("checkbox", name=line.format(verb)).click()
    expect(page.locator(".apply .primary")).to_have_text("Apply to 2 tickedEnter")
    reader.press("Enter")
    expect(reader.toast).to_contain_text("Applied to 2 sentences")
    reader.saved()
    for verb in verbs:
        assert verdicts(served, f"chain-{verb}") == {line.format(verb): (set(), set(), True)}

    served.jobs.run("review")
    reader.open_by_sidebar("Review")
    expect(reader.root).to_have_attribute("data-tab", "similar")
    first, second, third = served.review.find().items[:3]
    reader.press("x", "x")
    expect(reader.current.locator(".text")).to_have_text(third.text)
    reader.saved()
    newest = served.corrections.history(limit=2).rows
    assert [(x.action, x.quote) for x in newest] == [("noise", second.text), ("noise", first.text)]
    reader.press("u", "u")
    expect(reader.current.locator(".text")).to_have_text(first.text)
    reader.saved()


def test_a_region_outlives_a_reload_and_its_end_can_be_undone(page, url, served):
    lines = ["The buoys were painted.", "The slipway was cleared.", "The flag was lowered."]
    served.imports.add([Document("region", "", " ".join(lines))])
    places = [("region", span) for span in served.documents.get("region").example.spans]
    reader = Reader(page).open(url("review", region=served.review.save_region(places)))
    reader.press("x")
    reader.saved()
    page.reload()
    expect(main_area(page)).to_contain_text("3 segments chosen on the Map")
    expect(reader.current).to_contain_text(lines[1])
    reader.press("n", "x")
    expect(page.locator(".blank")).to_contain_text("Nothing left in this region")
    reader.press("u")
    expect(reader.current).to_contain_text(lines[2])
    expect(page.locator(".place")).to_have_text("1 of 3 done")
    reader.press("x")
    page.get_by_role("button", name="Show the skipped segments again").click()
    expect(reader.current).to_contain_text(lines[1])

    visit(page, url("review", region="gone"))
    expect(main_area(page)).to_contain_text("does not have that region")
    page.get_by_role("button", name="Back to the whole queue").click()
    expect(page).not_to_have_url(re.compile("region"))


def test_the_first_visit_builds_the_queue_and_a_refresh_keeps_the_open_item(page, url, served):
    for folder in served.store.folder.glob("derived/*/review-pool"):
        shutil.rmtree(folder)
    page.goto(url("review"))
    reader = Reader(page)
    expect(reader.current).to_be_visible(timeout=JOB_MS)
    served.imports.paste("A late notice has come.")
    page.reload()
    reason = page.locator(".reason").inner_text()
    page.get_by_role("button", name="Refresh").click()
    expect(page.get_by_role("button", name="Refresh")).to_have_count(0, timeout=JOB_MS)
    assert not served.review.status().stale
    expect(page.locator(".reason")).to_have_text(reason)
    reader.press("n")
    following = served.review.find(skip={served.review.find().items[0].key}).items[0]
    expect(reader.current.locator(".text")).to_have_text(following.text)


def test_the_next_batch_is_there_before_it_is_needed(page, url, served):
    lines = [f"Buoy {number} was painted." for number in range(BATCH + 1)]
    served.imports.add([Document("long", "", " ".join(lines))])
    places = [("long", span) for span in served.documents.get("long").example.spans]
    network = Network(page)
    reader = Reader(page).open(url("review", region=served.review.save_region(places)))
    reader.press(*["n"] * (BATCH - 1))
    expect(reader.current).to_contain_text(lines[-2])
    # It is answered after all that was asked before it.
    reader.add_label("honey")
    with network.slow():
        reader.press("c")
        expect(reader.current).to_contain_text(lines[-1])
    expect(page.locator(".place")).to_have_text(f"1 of {BATCH + 1} done")
    reader.saved()


def test_a_label_that_is_newer_than_the_model_asks_for_a_retraining(page, url, served):
    served.jobs.run("review")
    visit(page, url("review", label=served.vocabulary.add("dredging").id))
    expect(main_area(page)).to_contain_text("A new label is learned at Retrain")


def test_without_a_model_it_says_what_to_do(page, app, url):
    Project.open(app.workspace, "untrained", create=True)
    visit(page, url("review", project="untrained"))
    expect(main_area(page).get_by_role("link", name="Train a model")).to_be_visible()
