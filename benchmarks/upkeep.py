"""Times importing, searching, backing up, checking, restoring and moving, on both databases.

The corpus is generated. PostgreSQL is a throwaway server, with its default settings.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from benchmarks import reporting
from benchmarks.generated import Corpus
from laff_core import Project
from laff_core.services.curation.corrections.service import Edit
from laff_core.services.documents import DocumentFilter
from laff_core.upkeep import backups, doctor, moving
from tests import postgres


def seconds(work: Callable[[], object], times: int = 1) -> float:
    taken = []
    for _ in range(times):
        start = time.perf_counter()
        work()
        taken.append(time.perf_counter() - start)
    return statistics.median(taken)


def measure(corpus: Corpus, files: Path, home: str, new_url: Callable[[], str]) -> dict[str, str]:
    """`home` is "sqlite" or "postgres"."""
    own, other = (lambda: "sqlite", new_url) if home == "sqlite" else (new_url, lambda: "sqlite")
    folder, figures = files / home, {}
    Project.open(folder, create=True).close()
    if home != "sqlite":
        moving.move(folder, own())
    words = corpus.words
    searches = {
        "a rare word": words[20_000],
        "the commonest word": words[0],
        "two words": f"{words[50]} {words[300]}",
        "a phrase of common words": f'"{words[0]} {words[1]}"',
    }
    with closing(Project.open(folder)) as project:
        took = seconds(lambda: project.imports.run([files / "all.jsonl"], files / "labels.tsv"))
        figures["Import"] = f"{took:.1f} s"
        figures["Open a list"] = f"{1000 * seconds(project.documents.find, 5):.0f} ms"
        for name, search in searches.items():
            chosen = DocumentFilter(search=search)
            took = seconds(lambda chosen=chosen: project.documents.find(chosen), 3)
            found = project.documents.count(chosen)
            figures[f"Search for {name} ({found:,} hits)"] = f"{1000 * took:.0f} ms"
        ids = iter(project.documents.ids())
        took = seconds(lambda: project.corrections.record([Edit("noise", next(ids))]), 100)
        figures["Save a correction"] = f"{1000 * took:.1f} ms"
    backup = files / f"{home}.zip"
    for name, work in {
        "`laff backup`": lambda: backups.back_up(folder, backup),
        "`laff doctor`": lambda: doctor.examine(folder, machine=False),
        "`laff restore`": lambda: backups.restore(backup, files / f"{home}-2", database=own()),
        "`laff move-database`, to the other": lambda: moving.move(folder, other()),
    }.items():
        figures[name] = f"{seconds(work):.1f} s"
    return figures | {"Size of the backup": f"{backup.stat().st_size / 1e6:,.0f} MB"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=100_000, help="at least 100")
    parser.add_argument("--labels", type=int, default=10_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, postgres.running({}) as server:
        files, corpus = Path(name), Corpus(arguments.labels)
        corpus.write_labels(files / "labels.tsv")
        corpus.write_documents(files / "all.jsonl", arguments.documents)
        ours, theirs = (measure(corpus, files, x, server.new_url) for x in ("sqlite", "postgres"))
    # A search that found another number of hits would be missing from the second column.
    rows = [(name, figure, theirs[name]) for name, figure in ours.items()]
    print(reporting.table((f"{arguments.documents:,} documents", "SQLite", "PostgreSQL"), rows))


if __name__ == "__main__":
    reporting.run(main)
