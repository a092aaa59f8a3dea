"""How soon a correction reaches another document's predictions, in a project with many.

It works on a copy of a trained workspace. The earlier corrections confirm what the model assigns.
"""

import argparse
import shutil
import statistics
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.reporting import run, table
from laff_core import Edit, Project, Span


def confirmations(project: Project) -> Iterator[Edit]:
    examples = project.documents.examples(["train"])
    for found in project.predictions.examples(examples, "latest", assign=True):
        for x in found.segments[::2]:
            yield Edit("confirm", found.id, Span(x.field, x.start, x.end), x.assigned or [])


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--corrections", type=int, nargs="+", default=[100, 1_000, 5_000])
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args(arguments)
    rows = []
    with TemporaryDirectory() as scratch:
        project = Project.open(shutil.copytree(options.workspace, Path(scratch, "copy")))
        count, other = max(options.corrections) + options.rounds, project.documents.ids()[-1]
        edits, done = list(islice(confirmations(project), count)), 0

        def seconds(model: str | None = None) -> float:
            started = time.perf_counter()
            project.predictions.document(other, model)
            return time.perf_counter() - started

        for size in options.corrections:
            project.corrections.record(edits[done:size])
            first, later = seconds(), []
            for edit in edits[size : size + options.rounds]:
                project.corrections.record([edit])
                later.append(seconds())
            done = size + options.rounds
            times = seconds("latest"), first, statistics.median(later), max(later)
            rows.append([f"{size:,}", *(f"{x:.2f}" for x in times)])
        project.close()
    print(table(["Corrections", "Stored model, s", "All at once", "One more", "At worst"], rows))


if __name__ == "__main__":
    run(main)
