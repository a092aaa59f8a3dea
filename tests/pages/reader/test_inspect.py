import re

import pytest
from playwright.sync_api import expect

from laff_core import Project
from laff_core.corpus.records import Document, Label
from tests.browser.pages import visit
from tests.browser.reader import Reader, verdicts
from tests.corpora import NAMES, NOISE, documents, sentence

MARKUP = '<img src=x onerror="document.title=1"> **bold** <b>[a](b)</b> :red[x]'


def test_a_document_is_curated_by_keyboard_alone(page, inspect, served):
    joined = "Wind farms rise offshore while the vineyards ripen inland."
    honey, railway, halves = (
        sentence("honey"),
        sentence("railway"),
        ["See annex B.", "It is short."],
    )
    served.imports.add(
        [
            Document("keys-1", "", " ".join(["Nothing to see.", honey, railway, joined, *halves])),
            Document("keys-2", "", sentence("wine")),
        ]
    )
    reader = inspect("keys-1")
    reader.press("?")
    expect(page.get_by_role("dialog", name="Keys")).to_contain_text("and open the next document")
    reader.press("Escape", "x", "1", "c", "Shift+Digit1")
    reader.add_label("chese")
    reader.saved()
    reader.press("u")
    expect(reader.toast).to_contain_text("Undone")
    expect(reader.names(3, "assigned")).to_have_count(0)
    reader.press("r")
    expect(reader.names(3, "assigned")).to_have_text(["cheese"])

    reader.press("j")
    reader.add_label("wine")
    reader.press("s", "1", "1", "Enter")
    reader.press("j", "j", "m")
    expect(reader.current.locator(".text")).to_have_text(" ".join(halves))

    reader.press("l")
    reader.add_label("woodland")
    ticked = page.locator('.label [aria-checked="true"]')
    names = {box.get_attribute("aria-label") for box in ticked.all()}
    reader.press("a")
    reader.shows("keys-2")
    reader.saved()

    assert verdicts(served, "keys-1") == {
        "Nothing to see.": (set(), set(), True),
        honey: ({"honey"}, set(), True),
        railway: ({"cheese"}, {"railway"}, False),
        "Wind farms rise offshore": (set(), {"wine"}, False),
        "while the vineyards ripen inland.": ({"wine"}, set(), False),
    }
    state = served.documents.get("keys-1")
    assert (state.split, state.review) == ("train", "confirmed")
    assert {NAMES[id] for id in state.label_ids} == names >= {"honey", "cheese", "wine", "forest"}

    reader.press("u")
    reader.shows("keys-1")
    assert served.documents.get("keys-1").split == "inbox"


def test_twenty_quick_edits_are_all_stored_and_keep_the_place(page, inspect, served):
    lines = [f"Berth number {number} was swept on Monday." for number in range(60)]
    reader = inspect("quick", *lines, segment=25)
    entries = page.evaluate("history.length")
    reader.press(*["x"] * 20)
    reader.saved()
    assert verdicts(served, "quick") == dict.fromkeys(lines[24:44], (set(), set(), True))
    assert served.corrections.history("quick").total == 20
    expect(page).to_have_url(re.compile("document=quick&segment=45"))
    expect(reader.current).to_be_in_viewport()
    assert page.evaluate("history.length") == entries
    assert page.evaluate("Object.keys(localStorage).filter(key => key.includes('outbox'))") == []

    place = reader.current.bounding_box()["y"]
    reader.add_label("seabirds")
    expect(reader.label("seabirds").locator(".score")).to_be_visible()
    assert reader.current.bounding_box()["y"] == pytest.approx(place, abs=30)

    reader.press("f")
    expect(page.locator(".fold").first).to_contain_text("NOISE segments")
    expect(page.get_by_text(lines[30])).to_have_count(0)


def test_a_suggestion_shows_its_evidence(page, inspect):
    reader = inspect("evidence", "🐝🐝 " + NOISE[0], NOISE[1], "🐝 " + sentence("honey"), NOISE[2])
    reader.label("honey").locator(".name").click()
    expect(reader.current.locator(".number")).to_have_text("3")
    expect(reader.current.locator("mark.match")).to_have_text("honey")
    expect(reader.current).to_have_css("--shade", "1")
    expect(page.locator('.evidence [data-kind="name"]')).to_have_text("honey")
    page.locator('.evidence [data-kind="similar"] button').first.click()
    expect(reader.root).not_to_have_attribute("data-document", "evidence")
    expect(reader.label("honey")).to_have_class(re.compile("agreed chosen"))
    page.go_back()
    reader.shows("evidence")


def test_a_test_document_with_its_heatmap_strategies_and_dial(page, inspect, served):
    document = documents("test")[0]
    truth = [NAMES[id] for id in document.labels]
    reader = inspect(document.id)
    expect(page.locator(".notice")).to_contain_text("never reach a model")
    assert set(page.locator(".line.assigned .name").all_inner_texts()) == set(truth)

    reader.press("t")
    strategies = served.models.load().strategies
    expect(page.locator(".strategy b")).to_have_text(list(strategies))
    assert set(page.locator(".column").first.locator(".true .name").all_inner_texts()) == set(truth)

    reader.press("h")
    expect(page.locator(".ytick text").first).to_contain_text(re.compile("|".join(truth)))

    reader.press("h", "]", "]", "]", "]")
    expect(page.locator(".js-plotly-plot")).to_have_count(0)
    prediction = served.predictions.document(document.id, rare=1)
    names = [label.name for label in prediction.labels + prediction.missed]
    expect(page.locator(".label .summary .name")).to_have_text(names)


def test_one_correction_goes_to_similar_sentences_and_is_undone_as_one(page, inspect, served):
    line = "The lamplighter shall trim every wick along the quay before dusk."
    copies = [Document(f"lamp-{n}", "", f"{sentence('wine')} Item {n}. {line}") for n in range(3)]
    served.imports.add(copies)
    reader = inspect("lamp-0", segment=3)
    reader.add_label("solar")
    reader.press("n")
    reader.shows("lamp-1")
    expect(reader.names(3, "predicted")).to_contain_text(["solar power"])

    reader.press("p")
    reader.shows("lamp-0")
    reader.press("End", "i")
    expect(page.get_by_role("button", name="Apply to 2 ticked")).to_be_enabled()
    reader.press("Enter")
    reader.saved()
    assert [verdicts(served, f"lamp-{n}")[line][0] for n in range(3)] == [{"solar"}] * 3
    reader.press("u")
    expect(reader.toast).to_have_text("Undone on 2 sentences.")
    assert [bool(verdicts(served, f"lamp-{n}")) for n in range(3)] == [True, False, False]


def test_markup_shows_as_text(page, inspect, served):
    served.vocabulary.rename("cycling", MARKUP)
    try:
        reader = inspect("<i>&id</i>", sentence("cycling"), MARKUP, title=MARKUP)
        expect(page.locator(".reader h1")).to_have_text(MARKUP)
        expect(reader.segments.first.locator(".text")).to_have_text(MARKUP)
        expect(reader.label(MARKUP)).to_be_visible()
        reader.press("h")
        expect(page.locator(".ytick").filter(has_text="<img src=x onerror")).to_have_count(1)
        reader.press("/")
        page.keyboard.type("bold")
        expect(page.locator(".hit .name")).to_have_text([MARKUP])
        expect(page.locator('img[src="x"]')).to_have_count(0)
    finally:
        served.vocabulary.rename("cycling", NAMES["cycling"])


def test_a_refused_edit_is_reported_and_holds_up_no_other(page, inspect, served):
    label = served.vocabulary.add("passing fancy")
    reader = inspect("refused", "One thing is said.", "Another thing is said.")
    reader.press("/")
    page.keyboard.type("fancy")
    expect(page.locator(".hit .name")).to_have_text(["passing fancy"])
    served.vocabulary.retire(label.id)
    reader.press("Enter", "j", "x")
    expect(page.locator(".alert")).to_contain_text(
        "Not saved. The label 'passing fancy' is retired"
    )
    reader.saved()
    assert list(verdicts(served, "refused")) == ["Another thing is said."]
    expect(page.locator(".chip.corrected")).to_have_count(0)


def test_an_unknown_document_says_so_and_another_can_be_picked(page, url):
    page.goto(url("inspect", document="nowhere"))
    expect(page.locator(".blank")).to_contain_text("nowhere")
    page.keyboard.press("o")
    page.keyboard.type("dev-12")
    page.keyboard.press("Enter")
    Reader(page).shows("dev-12")


def test_a_project_with_no_model_takes_text_labels_and_an_amendment(page, app, url):
    project = Project.open(app.workspace, "bare", create=True)
    project.imports.add([], [Label("1", "honey")])
    visit(page, url("inspect", project="bare"))
    page.get_by_role("button", name="Add and open").click()
    expect(page.get_by_role("alert")).to_contain_text("There is no text to add")
    page.get_by_label("Or paste its text").fill("Bees are busy.")
    page.get_by_role("button", name="Add and open").click()
    reader = Reader(page)
    expect(page.locator(".notice").first).to_contain_text("no model yet")
    reader.press("a")
    expect(reader.toast).to_contain_text("No label is ticked")
    reader.add_label("hon")
    reader.saved()
    [id] = project.documents.ids()
    assert verdicts(project, id) == {"Bees are busy.": ({"1"}, set(), False)}
    assert project.documents.get(id).review == "started"

    project.imports.add([Document(id, "", "Bees are very busy.")])
    page.reload()
    expect(page.locator(".notice.lost")).to_contain_text("Add honey: “Bees are busy.”")
    page.get_by_role("button", name="Move to this segment").click()
    expect(page.locator(".notice.lost")).to_have_count(0)
    assert verdicts(project, id) == {"Bees are very busy.": ({"1"}, set(), False)}
