"""One Chromium for the whole run, and tabs that fail their test if the app shows a fault."""

from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser import chromium
from tests.browser.pages import VIEWPORT
from tests.browser.server import Server

PATIENCE_MS = 90_000
# Reports an exception even if it is on screen only for a moment.
WATCH_FOR_EXCEPTIONS = """
new MutationObserver(() => {
  const shown = document.querySelector('[data-testid="stException"]:not([data-reported])');
  if (shown) {
    shown.dataset.reported = "";
    window.reportFault(shown.textContent);
  }
}).observe(document, {childList: true, subtree: true});
"""


@pytest.fixture(scope="session")
def browser():
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = chromium.launch(playwright)
        yield browser
        browser.close()


@pytest.fixture
def new_page(browser):
    """Opens tabs that share no storage. Options go to Playwright's `new_context`."""
    contexts, faults = [], []

    def open_tab(**options):
        usual = {"viewport": VIEWPORT, "reduced_motion": "reduce"}
        context = browser.new_context(**{**usual, **options})
        contexts.append(context)
        context.set_default_timeout(PATIENCE_MS)
        context.expose_function("reportFault", lambda text: faults.append(text))
        context.add_init_script(WATCH_FOR_EXCEPTIONS)
        context.on("weberror", lambda fault: faults.append(fault.error.stack or str(fault.error)))
        return context.new_page()

    yield open_tab
    for context in contexts:
        context.close()
    assert not faults, "\n\n".join(faults)


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def serve():
    """Starts servers that stop with the test: `serve(workspace)`."""
    with ExitStack() as servers:
        yield lambda *args, **options: servers.enter_context(Server(*args, **options))


@pytest.fixture(scope="session")
def app(usual_database, trained_workspace, tmp_path_factory):
    """One server for many tests. Those that write should make a project of their own."""
    workspace = usual_database.copy(trained_workspace, tmp_path_factory.mktemp("app") / "workspace")
    with Server(workspace) as server:
        yield server


@pytest.fixture
def own_project(app, request):
    """An empty project on `app`, named after the test."""
    from laff_core import Project

    name = request.node.name.removeprefix("test_")[:40]
    return Project.open(app.workspace, name, create=True)
