"""How long `laff demo` takes from its start, with empty caches, to a suggestion on screen.

    python -m benchmarks.first_run [--laff EXECUTABLE] [--screenshot FILE]

The abstracts and the encoder are downloaded beforehand. The encoder's preparation and the compiled
kernels start from nothing. Processor time is that of the server and all that it starts: on a busy
machine it is the steadier figure, though it does not reward work that is done side by side.
"""

import argparse
import shutil
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from huggingface_hub import constants
from playwright.sync_api import sync_playwright

from benchmarks.reporting import run, table
from laff_core.cache import cache_folder
from laff_core.corpus.package_file import fetch
from laff_core.engine.encoders import hub
from laff_core.engine.settings import DEFAULT_ENCODER
from laff_core.errors import LaffError
from laff_core.samples import demo
from tests.browser import chromium
from tests.browser.pages import VIEWPORT
from tests.browser.server import LAFF, Server

PATIENCE_MS = 3_600_000


def empty_caches(folder: Path) -> dict[str, str]:
    """The environment of a machine that has the downloads, and nothing made from them."""
    fetch(demo.SOURCE, folder)
    if not hub.is_available(DEFAULT_ENCODER):
        raise LaffError(f"The encoder {DEFAULT_ENCODER} could not be downloaded.")
    wheel = Path("downloads", f"{demo.SOURCE.sha256}.whl")
    (folder / "cache" / wheel).parent.mkdir(parents=True)
    shutil.copy(cache_folder() / wheel, folder / "cache" / wheel)
    return {
        "LAFF_CACHE": str(folder / "cache"),
        "NUMBA_CACHE_DIR": str(folder / "kernels"),
        "HF_HOME": constants.HF_HOME,
    }


def processor_seconds(pid: int) -> float:
    """The time of a process and all its descendants, those that have ended included."""
    root, seconds = psutil.Process(pid), 0.0
    for process in (root, *root.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            used = process.cpu_times()
            seconds += used.user + used.system + used.children_user + used.children_system
    return seconds


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--laff", type=Path, help="another release's command, to time instead")
    parser.add_argument("--screenshot", type=Path, help="where to save the page that was reached")
    options = parser.parse_args(arguments)
    program = [str(options.laff.absolute())] if options.laff else LAFF
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        env = empty_caches(Path(folder))
        page = chromium.launch(playwright).new_page(viewport=VIEWPORT)
        started = time.monotonic()
        with Server(Path(folder, "workspace"), command="demo", program=program, env=env) as server:
            page.goto(server.url())
            page.locator(".label-list .label").first.wait_for(timeout=PATIENCE_MS)
            times = time.monotonic() - started, processor_seconds(server.process.pid)
            if options.screenshot:
                page.screenshot(path=options.screenshot)
    row = [str(options.laff or "This checkout"), *(f"{seconds:.0f}" for seconds in times)]
    print(table(["LAFF", "To a suggestion, s", "Processor time, s"], [row]))


if __name__ == "__main__":
    run(main)
