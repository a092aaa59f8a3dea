"""Several browsers that correct at once, each under its own name."""

from collections import Counter
from collections.abc import Sequence

from playwright.sync_api import Page, expect

from laff_core import Project
from tests.browser.reader import Reader
from tests.browser.server import Server


def join(page: Page, server: Server, project: Project, number: int) -> Reader:
    """Open the project's document with this number, as the curator with this number."""
    name = {"name": "laff_curator", "value": f"curator-{number}", "url": server.url()}
    page.context.add_cookies([name])
    [row] = project.documents.find(offset=number, limit=1).rows
    reader = Reader(page).open(server.url("inspect", project=project.name, document=row.id))
    expect(page.locator(".facts")).to_contain_text("(active)")
    return reader


def correct(readers: Sequence[Reader], project: Project, edits: int) -> Counter[str]:
    """All press keys in turn, and none waits for an answer. Gives how many each has in the log."""
    before = project.corrections.history().total
    for _ in range(edits):
        for reader in readers:
            reader.press("c")
    for reader in readers:
        reader.saved()
    added = project.corrections.history().total - before
    return Counter(entry.user for entry in project.corrections.history(limit=added).rows)
