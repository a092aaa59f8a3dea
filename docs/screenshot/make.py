"""Make the manual's screenshots: `python -m docs.screenshot.make`, from the repository's root.

It trains real models on invented notices, serves it, and follows the tutorial's steps.
"""

import io
import random
import tempfile
import tomllib
from dataclasses import replace
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, expect, sync_playwright

from laff_core import Document, Edit, Label, Project
from laff_core.jobs.worker import Worker
from tests.browser import chromium
from tests.browser.pages import settle, visit
from tests.browser.reader import Reader
from tests.browser.server import Server

HERE = Path(__file__).parent
NOTICES = tomllib.loads((HERE / "notices.toml").read_text(encoding="utf-8"))
IMAGES = HERE.parent / "images"
PATIENCE_MS = 180_000
# Its name is nowhere in the notice, so its evidence is all learned.
LABEL = "food inspection"
LABELS = [Label(name, name) for name in NOTICES["labels"]]
ANSWERS = 60


def compose(number: int) -> Document:
    """A notice with a sentence or two on each of its labels, between boilerplate."""
    rng = random.Random(number)
    topics, boilerplate = NOTICES["labels"], NOTICES["boilerplate"]
    labels = rng.sample(list(topics), rng.randint(1, 5))
    body = [
        s for label in labels for s in rng.sample(topics[label]["sentences"], rng.randint(1, 2))
    ]
    signature = f"Done at {rng.choice(boilerplate['places'])}, {rng.randint(1, 28)} May."
    sentences = [rng.choice(boilerplate["openings"]), *body, rng.choice(boilerplate["closings"])]
    title = "Order on " + " and ".join(topics[label]["subject"] for label in labels[:2])
    return Document(f"2030/{number}", title, " ".join([*sentences, signature]), tuple(labels))


def photograph(page: Page, name: str) -> None:
    page.mouse.move(0, 0)
    settle(page)
    picture = Image.open(io.BytesIO(page.screenshot(animations="disabled")))
    target = IMAGES / f"{name}.png"
    # A palette makes the file a third of the size, and a screen has few colours.
    picture.convert("RGB").quantize(256, dither=Image.Dither.NONE).save(target, optimize=True)
    print(f"Wrote {target.name}, {target.stat().st_size // 1000} kB.")


def library(workspace: str) -> str:
    """Make a project with labelled notices, and return the id of the new one that is shown."""
    shown, project = Document(**NOTICES["shown"]), Project.open(workspace, "notices", create=True)
    waiting = [replace(compose(number), labels=None) for number in range(801, 824)]
    project.imports.add([*map(compose, range(1, 801)), shown, *waiting], LABELS)
    project.jobs.train()
    Worker(project.workspace).drain()
    spans = project.documents.get(shown.id).example.spans
    edits = [
        Edit("accept", shown.id, spans[2], ["animal disease"]),
        Edit("add", shown.id, spans[3], ["health certificate"]),
    ]
    project.corrections.record(edits, user="indexer", model=1)
    return shown.id


def study(workspace: str) -> None:
    """Make a project from the vocabulary alone, and answer what Review asks there."""
    project = Project.open(workspace, "study", create=True)
    project.imports.add([replace(compose(x), labels=None) for x in range(1, 41)], LABELS)
    project.jobs.train()
    project.jobs.submit("review")
    Worker(project.workspace).drain()
    for _ in range(ANSWERS):
        [item] = project.review.find(limit=1).items
        labels = [
            id
            for id, topic in NOTICES["labels"].items()
            if item.text in topic["sentences"]
            or (item.span.field == "title" and topic["subject"] in item.text)
        ]
        edit = Edit("confirm" if labels else "noise", item.document, item.span, labels)
        project.corrections.record(edit, user="indexer", model=1)


def tour(page: Page, server: Server, document: str) -> None:
    visit(page, server.url("inspect", project="notices", document=document, segment=4, label=LABEL))
    page.get_by_text("Done at Aldmoor").first.wait_for()
    photograph(page, "inspect")

    Reader(page).open(server.url("review", project="study"))
    page.get_by_role("button", name="Rare label").click()
    page.locator(".reason").get_by_text("to learn from").wait_for()
    photograph(page, "review")

    visit(page, server.url("train", project="study"))
    page.locator(".scatterlayer .trace").first.wait_for()
    photograph(page, "train")

    visit(page, server.url("documents", project="study", view="findings"))
    page.locator(".findings table").wait_for()
    photograph(page, "findings")


def main() -> None:
    with tempfile.TemporaryDirectory() as workspace, sync_playwright() as playwright:
        shown = library(workspace)
        study(workspace)
        with Server(workspace, env={"LOGNAME": "indexer"}) as server:
            # Hinting spaces letters unevenly at this scale.
            flags = [*chromium.QUIET, "--font-render-hinting=none"]
            browser = playwright.chromium.launch(
                executable_path=chromium.find(playwright), args=flags
            )
            page = browser.new_page(
                viewport={"width": 1360, "height": 860}, device_scale_factor=1.5
            )
            page.set_default_timeout(PATIENCE_MS)
            expect.set_options(timeout=PATIENCE_MS)
            tour(page, server, shown)


if __name__ == "__main__":
    main()
