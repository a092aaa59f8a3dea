"""How time and memory grow with the documents, the labels and the length of the text.

Each part runs on generated data at two sizes, and prints a table with their ratio. Of memory,
"own" is what the system cannot take back. "Resident" adds the pages of mapped files, which it
keeps only while it has room. Only Linux tells the two apart.
"""

import argparse
import json
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil

from benchmarks.generated import SENTENCES, Corpus
from benchmarks.reporting import run, table
from benchmarks.scale_steps import Figures
from laff_core.errors import LaffError

GROWTH, LONGER = 10, 8
WARM_UP = 80  # Documents: enough for a ranker, so that every kernel runs.
TYPED_NAMES = 20
SAMPLE_EVERY = 0.05

Steps = Iterator[tuple[str, Figures]]


def measure(step: str, workspace: Path, **arguments: Any) -> Figures:
    """Run a step in a new process, and watch its memory."""
    task = json.dumps({"step": step, "workspace": workspace, **arguments}, default=str)
    command = [sys.executable, "-m", "benchmarks.scale_steps", task]
    own = resident = 0
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        watched = psutil.Process(child.pid)
        while child.poll() is None:
            with suppress(psutil.Error):
                memory = watched.memory_info()
                own = max(own, memory.rss - getattr(memory, "shared", 0))
                resident = max(resident, memory.rss)
            time.sleep(SAMPLE_EVERY)
        printed = child.communicate()[0]
    if child.returncode:
        raise LaffError(f"The step {step} failed, with exit status {child.returncode}.")
    return {**json.loads(printed), "own MB": own / 1e6, "resident MB": resident / 1e6}


@dataclass
class Bench:
    """`folder` is emptied after each size."""

    options: argparse.Namespace
    folder: Path
    model: Path

    def generate(self, labels: int, documents: int, length: int = 1, seed: int = 0) -> Corpus:
        corpus = Corpus(labels, self.options.sentences)
        self.folder.mkdir()
        corpus.write_labels(self.folder / "labels.tsv")
        corpus.write_documents(self.folder / "documents.jsonl", documents, length, seed)
        return corpus

    def step(self, name: str, **arguments: Any) -> Figures:
        return measure(name, self.folder / "workspace", **arguments)

    def imported(self) -> Figures:
        files = {"documents": self.folder / "documents.jsonl", "labels": self.folder / "labels.tsv"}
        return self.step("import_files", **files)

    def trained(self, **arguments: Any) -> Figures:
        return self.step("train", encoder=self.options.encoder, **arguments)

    def prepare(self, documents: int) -> None:
        """Train on documents that no part has. That also compiles whatever is not yet compiled."""
        self.generate(self.options.vocabulary, documents, seed=1)
        self.imported()
        self.trained(export=self.model)
        shutil.rmtree(self.folder)

    def documents(self, count: int) -> Steps:
        corpus = self.generate(self.options.vocabulary, count)
        yield "Import", self.imported()
        if self.options.train_all:
            yield "Train", self.trained()
        else:
            self.step("adopt", model=self.model)
        yield "Predict all", self.step("tag")
        common, rare = corpus.words[[20, len(corpus.words) // 3]]
        yield "Browse", self.step("browse", common=common, rare=rare)

    def labels(self, count: int) -> Steps:
        corpus = self.generate(count, self.options.sample)
        yield "Import", self.imported()
        names = [corpus.name(label) for label in range(0, count, max(count // TYPED_NAMES, 1))]
        yield "Search", self.step("search", names=names)
        yield from self._learning()

    def text(self, length: int) -> Steps:
        self.generate(self.options.vocabulary, self.options.sample, length)
        yield "Import", self.imported()
        yield from self._learning()

    def _learning(self) -> Steps:
        yield "Train", self.trained()
        yield "Predict", self.step("predict", documents=self.folder / "documents.jsonl")


def compare(bench: Bench, part: Callable[[int], Steps], sizes: tuple[int, int], unit: str) -> str:
    """The part's table. Figures also go to stderr as they come."""
    columns: list[Figures] = []
    for size in sizes:
        columns.append({})
        for step, figures in part(size):
            columns[-1] |= {f"{step}: {name}": value for name, value in figures.items()}
            said = "; ".join(f"{name} {value:,.1f}" for name, value in figures.items())
            print(f"{size:,}{unit}, {step}: {said}", file=sys.stderr, flush=True)
        shutil.rmtree(bench.folder)
    small, large = columns
    rows = [
        [
            name,
            f"{value:,.1f}",
            f"{large[name]:,.1f}",
            f"{large[name] / value:.1f}" if value else "",
        ]
        for name, value in small.items()
    ]
    return table(["", *(f"{size:,}{unit}" for size in sizes), "Ratio"], rows)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("documents", "labels", "text"))
    parser.add_argument("--documents", type=int, default=450_000, help="of the part documents")
    parser.add_argument("--labels", type=int, default=100_000, help="of the part labels")
    parser.add_argument("--vocabulary", type=int, default=5_000, help="labels in the other parts")
    parser.add_argument("--sample", type=int, default=7_000, help="documents in the other parts")
    parser.add_argument(
        "--train-all", action="store_true", help="train on all the documents, not on a sample"
    )
    parser.add_argument("--sentences", type=int, default=SENTENCES, help="in each document")
    parser.add_argument("--encoder", default="corpus")
    parser.add_argument("--folder", help="where the temporary files go; it should be on disk")
    options = parser.parse_args(arguments)
    with TemporaryDirectory(dir=options.folder) as name:
        bench = Bench(options, Path(name) / "run", Path(name) / "model.zip")
        lends_model = options.part == "documents" and not options.train_all
        bench.prepare(options.sample if lends_model else WARM_UP)
        part, sizes, unit = {
            "documents": (bench.documents, _two(options.documents), " documents"),
            "labels": (bench.labels, _two(options.labels), " labels"),
            "text": (bench.text, (1, LONGER), "× the text"),
        }[options.part]
        print(compare(bench, part, sizes, unit))


def _two(size: int) -> tuple[int, int]:
    return size // GROWTH, size


if __name__ == "__main__":
    run(main)
