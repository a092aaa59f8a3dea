from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from laff_core import Project
from laff_core.samples import demo
from laff_core.services.models import preliminary
from tests.browser.pages import main_area, press, visit
from tests.package_index import SOURCE, package_index


@pytest.fixture
def index(monkeypatch):
    with package_index(monkeypatch) as index:
        yield index


def test_it_shows_progress_then_lands_on_an_unseen_abstract(page, serve, index, workspace):
    project = Project.open(workspace, demo.PROJECT, create=True)
    demo.set_up(project.store, SOURCE)
    index.open.clear()
    server = serve(workspace, command="demo")
    visit(page, server.url())
    expect(main_area(page)).to_contain_text("Looking for harbour-notices")
    expect(main_area(page)).to_contain_text("National Library of Medicine")
    index.open.set()

    page.wait_for_url("**/inspect?*", timeout=180_000)
    state = project.documents.get(parse_qs(urlsplit(page.url).query)["document"][0])
    assert (state.split, state.trains, state.example.labels.accepted) == ("inbox", True, set())
    expect(main_area(page)).to_contain_text(state.example.title)
    assert project.documents.count() == 60

    demo.set_up(project.store, SOURCE)
    assert [len(project.jobs.recent(kind)) for kind in (demo.KIND, "train")] == [1, 1]


def test_without_the_package_it_says_so_and_offers_start(page, serve, index, workspace):
    server = serve(workspace, command="demo")
    visit(page, server.url())
    expect(main_area(page)).to_contain_text("Could not get the package pubmed-parser 0.5.1")
    assert index.requests == ["/simple/pubmed-parser/"]

    index.open.clear()
    press(page, "Try again")
    expect(main_area(page)).to_contain_text("Looking for pubmed-parser")
    index.open.set()
    page.get_by_role("link", name="Start with your own documents").click()
    expect(page.get_by_label("Project name")).to_be_visible()


@pytest.mark.usefixtures("dummy_recipe")
def test_a_preliminary_model_is_named_and_then_replaced(page, serve, corpus_project, monkeypatch):
    project, shown = corpus_project, []
    size = project.documents.counts()["train"] // preliminary.LEAST_RATIO
    monkeypatch.setattr(preliminary, "TRAINED", size)
    server = serve(project.workspace)

    def look(progress):
        if project.models.active() and not shown:
            for name in ("inbox", "inspect"):
                visit(page, server.url(name))
                expect(main_area(page)).to_contain_text(f"learned from only {size} documents")
                expect(main_area(page)).to_contain_text("The full model is training")
            shown.append(page.locator(".facts").inner_text())

    project.jobs.run("train", {"preliminary": True}, look)
    assert "model 1 (preliminary)" in shown[0]
    expect(page.locator(".facts")).to_contain_text("model 2 (active)")
    expect(main_area(page)).not_to_contain_text("preliminary")
