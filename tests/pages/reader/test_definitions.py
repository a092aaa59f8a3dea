from playwright.sync_api import expect

from laff_core import Document, Label
from tests.browser.reader import Reader

SCOPE = "A drink of fermented <b>honey</b>.\nNot for cider."


def test_a_label_is_found_and_chosen_by_its_definition(page, app, own_project):
    labels = [Label("m", "mead", definition=SCOPE), Label("f", "fermentation")]
    own_project.imports.add([Document("d", "", "They brewed it. It sold well.")], labels)
    reader = Reader(page).open(app.url("inspect", project=own_project.name, document="d"))
    reader.press("/")
    page.keyboard.type("ferment")
    expect(page.locator(".hit .name")).to_have_text(["fermentation", "mead"])
    expect(page.locator(".palette .definition")).to_have_text("It has no definition.")
    reader.press("ArrowDown")
    expect(page.locator(".palette .definition")).to_have_text(SCOPE)
    reader.press("Enter")
    reader.saved()

    page.reload()
    reader.label("mead").locator(".name").click()
    expect(page.locator(".evidence .definition")).to_have_text(SCOPE)
    assert SCOPE in reader.current.locator(".chip").first.get_attribute("title")


def test_a_long_name_breaks_only_between_words(page, app, own_project):
    word = "Landwirtschaftsbetriebsgrößenstrukturerhebungsverordnung"
    labels = [Label("w", word), Label("s", "Erhebung zur Struktur der Betriebe im ländlichen Raum")]
    own_project.imports.add([Document("d", "", "Die Ernte war gut.", ("w", "s"))], labels)
    Reader(page).open(app.url("inspect", project=own_project.name, document="d"))
    one, several = (page.locator(".summary .name", has_text=x.name) for x in labels)
    assert 1.5 * one.bounding_box()["height"] < several.bounding_box()["height"]
    assert one.get_attribute("title").startswith(word)
