"""A team on one `laff serve`: browsers that share a model, and clients during heavy work.

    python -m benchmarks.team [CORPUS] [--documents N] [--clients N] [--corrections N]

The project starts with a model of a few thousand documents. First, browsers correct at once. Then
clients write corrections over HTTP: on the idle server, and during an import and a training. The
import is a corpus's train split, or else generated documents.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import threading
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import expect, sync_playwright

from benchmarks import team_browsers
from benchmarks.corpus_folder import require
from benchmarks.generated import Corpus
from benchmarks.reporting import run, table
from benchmarks.team_clients import Crowd, Outcome
from laff_core import Project
from laff_core.errors import LaffError
from tests.browser import chromium
from tests.browser.pages import VIEWPORT
from tests.browser.server import LAFF, Server

EDITS_A_BROWSER = 20
LOADED = "A model is being loaded."
# `laff`, saying so whenever the server loads a model.
COUNTING_LAFF = f"""
import runpy
from laff_core.engine.model import Model
load = Model.load
Model.load = lambda *given: print({LOADED!r}, flush=True) or load(*given)
runpy.run_module("laff_core", run_name="__main__")
"""


def prepare(folder: Path, given: argparse.Namespace) -> tuple[Project, Path]:
    """A trained project, and the file to import."""
    if given.corpus:
        names = ("labels.tsv", "dev.jsonl", "train.jsonl")
        labels, first, source = (require(given.corpus, name) for name in names)
    else:
        labels, first, source = (folder / x for x in ("labels.tsv", "first.jsonl", "more.jsonl"))
        corpus = Corpus(given.labels)
        corpus.write_labels(labels)
        corpus.write_documents(first, given.first_documents, seed=1)
        corpus.write_documents(source, given.documents)
    project = Project.open(folder / "workspace", create=True)
    project.imports.run([first], labels, split="train")
    project.train({"encoder": "corpus"})
    project.predictions.tag()
    return project, source


def browse(server: Server, project: Project, browsers: int) -> str:
    rows, readers = [], []
    expect.set_options(timeout=120_000)
    with sync_playwright() as playwright:
        for wanted in sorted({1, browsers}):
            while len(readers) < wanted:
                page = chromium.launch(playwright).new_page(viewport=VIEWPORT)
                readers.append(team_browsers.join(page, server, project, len(readers) + 1))
            stored = team_browsers.correct(readers, project, EDITS_A_BROWSER).total()
            memory = psutil.Process(server.process.pid).memory_info().rss / 1e6
            figures = (wanted, wanted * EDITS_A_BROWSER, stored, server.log.count(LOADED), memory)
            rows.append([f"{figure:,.0f}" for figure in figures])
    return table(["Browsers", "Edits", "Stored", "Model loads so far", "Server's memory, MB"], rows)


def train_apart(project: Project, stop: threading.Event) -> None:
    """As `laff train`, since a queued training would wait for the import."""
    command = [*LAFF, "train", "--workspace", str(project.workspace), "--set", "encoder=corpus"]
    with tempfile.TemporaryFile("w+") as log:
        with subprocess.Popen(command, stdout=log, stderr=log) as training:
            while training.poll() is None:
                if stop.wait(0.1):
                    training.kill()
                    return
        if training.returncode:
            log.seek(0)
            raise LaffError(f"The training failed: {log.read()[-500:]}")


def figures(name: str, outcome: Outcome) -> list[str]:
    counts = (len(outcome.seconds), outcome.overlapped, outcome.lost, len(outcome.errors))
    times = 1000 * np.percentile(outcome.seconds, [50, 99, 100])
    speed = len(outcome.seconds) / outcome.elapsed
    return [name, *(f"{figure:,.0f}" for figure in (*counts, outcome.conflicts, speed, *times))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path, nargs="?", help="a corpus folder")
    parser.add_argument("--documents", type=int, default=100_000, help="generated, to import")
    parser.add_argument("--first-documents", type=int, default=3000, help="generated, to train on")
    parser.add_argument("--labels", type=int, default=2000, help="generated")
    parser.add_argument("--browsers", type=int, default=5)
    parser.add_argument("--clients", type=int, default=20)
    parser.add_argument("--corrections", type=int, default=10_000)
    parser.add_argument("--idle-corrections", type=int, default=2000)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        project, source = prepare(Path(folder), given)
        size = project.models.get().size / 1e6
        print(f"{project.documents.count():,} documents, a model of {size:,.0f} MB, ", end="")
        print(f"and {os.cpu_count()} cores.\n")
        with Server(project.workspace, program=(sys.executable, "-c", COUNTING_LAFF)) as server:
            if given.browsers:
                print(browse(server, project, given.browsers), end="\n\n", flush=True)
            crowd = Crowd(server, project, given.clients)
            idle = crowd.when_idle(given.idle_corrections)
            busy = crowd.when_busy(given.corrections, source, partial(train_apart, project))
    counts = ["Corrections", "During both", "Lost", "Errors", "Told of another's", "A second"]
    header = [f"{given.clients} clients", *counts, "Median, ms", "p99, ms", "Worst, ms"]
    print(table(header, [figures("Idle server", idle), figures("Import and training", busy)]))
    print(f"\n{busy.imported:,} documents were imported in those {busy.elapsed:,.0f} seconds.")
    if errors := idle.errors + busy.errors:
        raise LaffError(f"The first error was: {errors[0]}")
    if idle.lost or busy.lost:
        raise LaffError("Corrections that were acknowledged are not in the log.")


if __name__ == "__main__":
    run(main)
