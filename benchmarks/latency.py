"""How quickly the reader answers in Chromium, against a bare Streamlit button's round trip.

    python -m benchmarks.latency WORKSPACE [--project NAME] [--rounds N]

The project needs an active model. The benchmark edits a copy of the workspace. Each time runs, in
the browser, from the key or click to the first frame that shows the result. The button and the
reader take turns, so that both meet the same load.
"""

import argparse
import json
import random
import shutil
import socket
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from playwright.sync_api import Page, sync_playwright

from laff_core import Project
from laff_core.corpus.records import Document
from laff_core.services.documents import DocumentFilter
from tests.browser import chromium
from tests.browser.pages import VIEWPORT
from tests.browser.server import Server, free_port, wait_until

BARE = "bare button"
LIMITS = {"saved edit": 2, "label search": 2, "next document": 4, "next again at once": 4}
LONG_ID, LONG_SEGMENTS = "benchmark-long", 2000
WARM_UP_ROUNDS = 3
# As in assets/reader/palette.js.
TYPING_PAUSE_MS = 60
# A person looks before the next key. The reader uses that time to refresh and to fetch ahead.
GLANCE_MS = 600

_STOPWATCH = """([event, test]) => {
  const root = [...document.querySelectorAll("div")].find((node) =>
    node.shadowRoot?.querySelector(".reader"))?.shadowRoot ?? document;
  const done = new Function("$", `return ${test}`).bind(null, (s) => root.querySelector(s));
  window.lap = new Promise((resolve, reject) => {
    setTimeout(() => reject(new Error(`Gave up waiting for ${test}`)), 60000);
    addEventListener(event, ({ timeStamp }) => {
      const observer = new MutationObserver(() => {
        if (!done()) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - timeStamp)));
      });
      const all = { subtree: true, childList: true, attributes: true, characterData: true };
      observer.observe(root, all);
    }, { capture: true, once: true });
  });
}"""
# The reader stops the keys that it handles, so the stopwatch hears of them before it starts.
_RELAY_KEYS = """addEventListener("keydown", (key) => {
  const relayed = new Event("pressed");
  Object.defineProperty(relayed, "timeStamp", { value: key.timeStamp });
  dispatchEvent(relayed);
}, { capture: true });"""
_SAVED = '$(".saving").dataset.state === "saved"'


def timed(page: Page, act: Callable[[], None], until: str, event: str = "pressed") -> float:
    """Milliseconds from the event that `act` causes until the JavaScript test `until` holds."""
    page.evaluate(_STOPWATCH, [event, until])
    act()
    return page.evaluate("window.lap")


def key(page: Page, name: str) -> Callable[[], None]:
    return partial(page.keyboard.press, name)


def time_button(page: Page, presses: int) -> float:
    shown = f'$("[data-testid=stText]")?.textContent === "Pressed {presses}"'
    return timed(page, page.get_by_role("button", name="Press").click, shown, "click")


def time_search(page: Page, query: str) -> float:
    page.keyboard.press("/")
    found = f'$(".hits").dataset.query === {json.dumps(query)}'
    time = timed(page, partial(page.keyboard.insert_text, query), found, "input")
    page.keyboard.press("Escape")
    return time - TYPING_PAUSE_MS


def time_step(page: Page, name: str) -> float:
    leaving = json.dumps(page.locator(".reader").get_attribute("data-document"))
    return timed(page, key(page, name), f'$(".reader").dataset.document !== {leaving}')


def typed_query(project: Project, rng: random.Random) -> str:
    """The start of a label's name, every other time with two letters swapped."""
    letters = list(rng.choice(project.vocabulary.labels()).name[: rng.randint(3, 14)])
    if len(letters) > 4 and rng.random() < 0.5:
        letters[2:4] = letters[3], letters[2]
    return "".join(letters)


def add_long_document(project: Project) -> None:
    """The project's own sentences, a paragraph each."""
    sentences: list[str] = []
    for example in project.documents.examples(("train",)):
        quotes = (example.quote(span) for span in example.spans)
        sentences += [quote for quote in quotes if quote.endswith(".") and len(quote) > 40]
        if len(sentences) >= LONG_SEGMENTS:
            break
    project.imports.add([Document(LONG_ID, "A long document", "\n\n".join(sentences))])


@contextmanager
def bare_app() -> Iterator[str]:
    port = free_port()
    options = {
        "server.address": "127.0.0.1",
        "server.port": port,
        "server.headless": "true",
        "server.fileWatcherType": "none",
        "browser.gatherUsageStats": "false",
        "runner.postScriptGC": "false",
    }
    script = Path(__file__).with_name("bare_button.py")
    command = [sys.executable, "-m", "streamlit", "run", str(script)]
    command += [f"--{name}={value}" for name, value in options.items()]

    def listening() -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            wait_until(listening, "the bare app")
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def measure(project: Project, server: Server, bare: Page, page: Page, rounds: int) -> dict:
    times: defaultdict[str, list[float]] = defaultdict(list)
    rng = random.Random(0)

    def record(name: str, time: float) -> None:
        times[name].append(time)
        page.wait_for_timeout(GLANCE_MS)

    first = project.documents.find(DocumentFilter(splits=("train",)), limit=1).rows[0].id
    page.goto(server.url("inspect", project=project.name, document=first))
    page.locator(".segment.current").wait_for()
    for turn in range(1, WARM_UP_ROUNDS + rounds + 1):
        record(BARE, time_button(bare, turn))
        record("saved edit", timed(page, key(page, "c"), _SAVED))
        record("label search", time_search(page, typed_query(project, rng)))
        times["next document"].append(time_step(page, "a"))
        record("next again at once", time_step(page, "n"))
    for series in times.values():
        del series[:WARM_UP_ROUNDS]

    page.keyboard.press("o")
    page.keyboard.insert_text(LONG_ID)
    page.locator(".hit", has_text=LONG_ID).wait_for()
    record("long: open", time_step(page, "Enter"))
    for _ in range(max(rounds // 3, 1)):
        record("long: next segment", timed(page, key(page, "j"), "true"))
        record("long: saved edit", timed(page, key(page, "c"), _SAVED))
    return times


def report(times: dict[str, list[float]]) -> None:
    yardstick = np.percentile(times[BARE], 95)
    print("| Step | Times | Median, ms | p95, ms | p95 against the button's | Limit |")
    print("| --- | --- | --- | --- | --- | --- |")
    for name, series in times.items():
        median, p95 = np.percentile(series, [50, 95])
        figures = f"{len(series)} | {median:.0f} | {p95:.0f} | {p95 / yardstick:.2f}"
        print(f"| {name} | {figures} | {LIMITS.get(name, '')} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--project", default="default")
    parser.add_argument("--rounds", type=int, default=60)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        workspace = shutil.copytree(arguments.workspace, Path(folder, "workspace"))
        project = Project.open(workspace, arguments.project)
        project.models.get()
        add_long_document(project)
        with Server(workspace) as server, bare_app() as url, sync_playwright() as playwright:
            browser = chromium.launch(playwright)
            bare, page = browser.new_page(viewport=VIEWPORT), browser.new_page(viewport=VIEWPORT)
            # The first prediction may have to compile its kernels.
            page.set_default_timeout(300_000)
            page.add_init_script(_RELAY_KEYS)
            bare.goto(url)
            times = measure(project, server, bare, page, arguments.rounds)
        documents, labels = project.documents.count(), len(project.vocabulary.labels())
        segments = len(project.documents.get(LONG_ID).example.spans)
    print(f"{documents:,} documents, {labels:,} labels; the long one has {segments:,} segments.\n")
    report(times)


if __name__ == "__main__":
    main()
