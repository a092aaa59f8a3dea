"""A key does what the screen says, however one came to the page and however slow the server is."""

import re

from playwright.sync_api import expect

from laff_core.corpus.records import Document
from tests.browser.pages import visit
from tests.browser.reader import Network, Reader, verdicts
from tests.corpora import sentence

NOISE = (set(), set(), True)


def test_keys_do_what_the_toolbar_says_after_arriving_by_the_sidebar(page, url, served):
    visit(page, url("history"))
    reader = Reader(page).open_by_sidebar("Inspect")
    first = reader.root.get_attribute("data-document")
    reader.press("l", "Space")
    expect(page.locator(".label.chosen")).to_have_class(re.compile("rejected"))
    reader.press("Space")
    # The link of the open page takes the focus too.
    reader.open_by_sidebar("Inspect").press("Enter")
    expect(page.locator(".label-actions")).to_contain_text("✓ Confirmed")
    reader.press("u", "u", "u")
    reader.saved()
    assert served.documents.get(first).review == "new"

    honey, plain = sentence("honey"), "Nothing else was said."
    served.imports.add([Document("said", "", f"{honey} {plain}")])
    reader.open(url("inspect", document="said"))
    reader.press("1", "x", "k")
    expect(reader.tool("x")).to_have_text("Not NOISE")
    reader.press("x")
    expect(reader.tool("x")).to_have_text("NOISE")
    reader.saved()
    assert verdicts(served, "said") == {honey: ({"honey"}, set(), False)}
    # What NOISE displaced is known after a reload too.
    reader.press("c", "k", "x")
    reader.saved()
    reader.open(url("inspect", document="said")).press("x")
    reader.saved()
    assert verdicts(served, "said") == {honey: ({"honey"}, set(), True)}

    expect(reader.tool("c")).to_have_text("Confirm honey")
    reader.label("honey").locator(".name").click()
    expect(reader.tool("c")).to_have_text("Confirm 1 ticked label")
    reader.press("?")
    expect(page.get_by_role("dialog", name="Keys")).to_contain_text("Reject “honey” on the doc")
    reader.press("Escape", "c")
    reader.saved()
    assert served.documents.get("said").review == "confirmed"

    reader.press("h")
    expect(page.locator(".ytick").filter(has_text="honey")).to_have_text("✓ honey")
    reader.press("d")
    expect(page.locator(".ytick").filter(has_text="honey")).to_have_text("× honey")


def test_keys_typed_ahead_act_in_order_on_what_then_shows(page, inspect, served):
    network = Network(page)
    gates = [Document(f"ahead-{n}", "", f"Gate {n} is shut. It rains.") for n in "12345"]
    served.imports.add(gates)
    reader = inspect("ahead-1")
    with network.slow():
        reader.press("/", *"crocus", "Enter", "a")
        # The fourth document has not been fetched, and these letters are all commands.
        reader.press("n", "n", "x", "/", *"chesx", "Backspace", "e", "Enter", "s", "Enter")
        expect(page.locator(".type-ahead")).to_contain_text("keys waiting")
        expect(page.locator(".palette input")).to_have_value("crocus")
    reader.shows("ahead-4")
    expect(reader.segments).to_have_count(3)
    reader.saved()
    state = served.documents.get("ahead-1")
    assert (state.review, "saffron" in state.label_ids) == ("confirmed", True)
    assert served.corrections.history("ahead-2").total == 0
    assert verdicts(served, "ahead-4") == {
        "Gate 4 is shut.": NOISE,
        "It": ({"cheese"}, set(), False),
        "rains.": ({"cheese"}, set(), False),
    }

    # An undo that only the server can make holds up the key after it.
    with network.slow():
        reader.press("u", "x")
    expect(reader.segments.last.locator(".flag")).to_have_text("NOISE ✎")
    reader.saved()
    assert verdicts(served, "ahead-4")["It rains."] == (set(), {"cheese"}, True)

    entries = served.corrections.last()
    with network.slow():
        reader.press("/", *"qqqzzz", "Enter", "a")
    expect(page.locator(".hits")).to_contain_text(re.compile("No label matches.*key was dropped"))
    reader.press("Escape")
    with network.slow():
        reader.press("/", *"wine", "Enter", "a", "Escape")
        expect(reader.toast).to_contain_text("2 waiting keys were dropped")
    expect(page.locator("dialog")).to_have_count(0)
    assert served.corrections.last() == entries


def test_offline_each_key_works_or_says_why_not(page, inspect, served):
    network = Network(page)
    lines = ["The ferry left.", "The tide turned.", "The bell rang."]
    served.imports.add([Document(f"cut-{n}", "", " ".join(lines)) for n in "1234"])
    reader = inspect("cut-1")
    marked = page.locator(".flag", has_text="NOISE ✎")
    reader.add_label("crocus")
    reader.saved()
    with network.offline():
        reader.press("u")
        expect(reader.toast).to_contain_text("only unsaved edits can be undone")
        reader.press("j", "x", "x", "u")
        expect(marked).to_have_count(1)
        expect(reader.toast).to_have_text("Undone: your edit to “The bell rang.”")
        reader.press("r")
        expect(marked).to_have_count(2)
        reader.press("u", "k", "m")
        expect(reader.segments).to_have_count(2)
        reader.press("u")
        expect(reader.segments).to_have_count(3)

        reader.press("/", *"qqq")
        expect(page.locator(".hits")).to_contain_text("The connection is lost")
        expect(page.locator(".hit")).to_have_count(0)
        reader.press(*["Backspace"] * 3, *"saff")
        expect(page.locator(".hit .name")).to_have_text(["saffron"])
        reader.press("Escape", "a")
        # The next two documents may have been fetched ahead, but the one after them has not.
        if reader.root.get_attribute("data-document") == "cut-2":
            reader.press("n", "/", *"saff", "Enter", "a")
        expect(reader.toast).to_contain_text(re.compile("Confirmed.*no other document can be"))
        reader.press("End")
        expect(reader.current).to_contain_text(lines[2])
    reader.saved()
    assert verdicts(served, "cut-1") == {lines[0]: ({"saffron"}, set(), False), lines[1]: NOISE}
    assert served.documents.get("cut-1").review == "confirmed"
    assert served.corrections.history("cut-4").total == 0


def test_the_keyboard_alone_keeps_its_place_in_a_narrow_window(page, inspect, tmp_path):
    page.set_viewport_size({"width": 820, "height": 800})
    reader = inspect("narrow", sentence("honey"), sentence("wine"), sentence("forest"))
    assert reader.current.locator(".text").bounding_box()["width"] > 350
    tools = page.locator(".tools button")
    assert tools.evaluate_all("all => all.every(x => x.scrollWidth <= x.clientWidth)")
    assert reader.root.evaluate("root => root.scrollWidth <= root.clientWidth")

    focused = page.locator(".reader :focus")
    tick = page.get_by_role("checkbox").first
    stops = []
    while not tick.evaluate("x => x.matches(':focus')"):
        reader.press("Tab")
        stops.append(focused.inner_text())
        expect(focused).to_have_css("outline-style", "solid")
        assert len(stops) < 25, stops
    assert stops[0] == "Open"
    reader.press("Space")
    expect(tick).to_have_attribute("aria-checked", "false")
    expect(tick).to_be_focused()
    reader.press("?", "Escape")
    expect(reader.root).to_be_focused()

    broken = tmp_path / "broken.jsonl"
    broken.write_text('{"id": \n')
    dialog = page.get_by_role("dialog")
    page.get_by_role("button", name="Upload or paste").click()
    dialog.locator('input[type="file"]').set_input_files(broken)
    expect(dialog).to_contain_text("line 1")
    reader.press("Escape")
    expect(dialog).to_have_count(0)
    reader.press("j")
    expect(reader.current.locator(".number")).to_have_text("2")
    page.get_by_role("button", name="Upload or paste").click()
    expect(dialog.get_by_label("Or paste its text")).to_be_visible()
    expect(dialog).not_to_contain_text("broken.jsonl")
