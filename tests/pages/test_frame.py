import re

from playwright.sync_api import expect

from laff_app.app import GROUPS
from laff_core.corpus.records import Document, Label
from tests.browser.pages import choose, main_area, settle, visit

PAGES = [entry.name for group in GROUPS.values() for entry in group]
MARKUP = "**b** <i>x</i> [a](/b) $x$ :red[r] :smile: :material/home: www.a.example a->b `c` \\ &lt;"


def menu_link(page, name):
    return page.get_by_test_id("stSidebar").get_by_role("link", name=name.title())


def test_every_page_of_an_empty_project_opens_and_keeps_the_project(page, app, own_project):
    visit(page, app.url("start", project=own_project.name))
    for name in PAGES:
        menu_link(page, name).click()
        expect(page).to_have_title(f"{name.title()} · LAFF")
        settle(page)
        expect(page).to_have_url(app.url(name, project=own_project.name))
        expect(main_area(page).get_by_role("heading").first).to_be_visible()


def test_an_unknown_project_is_named_and_the_switcher_leads_out(page, app, own_project):
    visit(page, app.url("history", project="*gone*"))
    expect(main_area(page)).to_contain_text("There is no project called “*gone*”")
    choose(page, "Project", own_project.name)
    expect(main_area(page)).to_contain_text("Created the project.")
    expect(page).to_have_url(app.url("history", project=own_project.name))


def test_the_curators_name_outlasts_a_reload(page, app):
    name = 'Zoë "</script>; O’Neil'
    visit(page, app.url("history"))
    page.get_by_label("Your name").fill(name)
    page.keyboard.press("Enter")
    page.wait_for_function("document.cookie.includes('Neil')")
    visit(page, app.url("history"))
    expect(page.get_by_label("Your name")).to_have_value(name)


def test_users_text_stays_text(page, app, own_project):
    label = Label("x", "] **a** :smile: $b$")
    own_project.imports.add([Document("d", MARKUP, "Text.", ("x",))], [label])
    visit(page, app.url("documents", project=own_project.name))
    rows = page.locator(".st-key-laff_rows_documents")
    shown = rows.inner_text().replace("\u2060", "")
    assert MARKUP in shown
    assert label.name in shown
    expect(rows.locator("a")).to_have_count(1)


def test_the_theme_follows_the_system_and_nothing_is_fetched_from_elsewhere(new_page, app):
    page, addresses = new_page(color_scheme="dark"), []
    page.on("request", lambda request: addresses.append(request.url))
    visit(page, app.url("history"))
    expect(page.get_by_test_id("stApp")).to_have_css("background-color", "rgb(18, 24, 26)")
    assert all(re.match(rf"{app.url()}|data:|blob:", address) for address in addresses)
