from playwright.sync_api import expect

from laff_core import Document
from tests.browser.pages import choose, main_area, visit
from tests.browser.reader import Reader
from tests.conftest import OFFLINE
from tests.services.test_translations import HONEY, SKOS


def test_a_german_project_is_searched_read_and_tagged_in_english(page, serve, project, tmp_path):
    (tmp_path / "a.ttl").write_text(SKOS, encoding="utf-8")
    project.imports.run([], tmp_path / "a.ttl", language="de")
    project.imports.add(Document("english", "", "The farmer said that rats had eaten the poisons."))
    project.train(OFFLINE)
    project.imports.add(Document("d", "", "Die Ernte war gut. Der Preis fiel."))

    app = serve(project.workspace)
    reader = Reader(page).open(app.url("inspect", document="d"))
    reader.press("/")
    page.keyboard.type("honey")
    expect(page.locator(".hit .name").first).to_have_text("Honighoney")
    reader.press("Enter")
    reader.saved()
    choose(page, "Language of the labels", "Labels in English")
    expect(reader.names(1, "assigned")).to_have_text(["honey"])

    main = main_area(visit(page, app.url("labels", label=HONEY)))
    expect(main.get_by_role("heading", name="honey")).to_be_visible()
    expect(main).to_contain_text("German Honig; Bienenhonig · Swedish honung")
    expect(main.get_by_role("link", name="bees", exact=True)).to_be_visible()
    main.get_by_role("button", name="Food 2 labels").click()
    expect(page.get_by_test_id("stPopoverBody").get_by_role("link")).to_have_text(["honey", "Met"])

    reader.open(app.url("inspect", document="english"))
    expect(page.locator(".facts")).to_contain_text("in English")
    reader.label("poison").locator(".name").click()
    expect(page.locator(".label .name").first).to_have_text("poison")
