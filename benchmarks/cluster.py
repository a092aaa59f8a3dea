"""Training and bulk prediction on a Ray cluster, against one process."""

import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TypeVar

from benchmarks import reporting
from benchmarks.corpus_folder import require
from laff_core import Project
from laff_core.cli.cluster import cluster_at, training_on
from laff_core.cli.options import pairs
from laff_core.cli.predict import predict
from laff_core.corpus.readers import read_documents, read_vocabulary
from laff_core.corpus.writers import json_line
from laff_core.errors import LaffError
from laff_core.store.paging import batches

METRICS = ("P@1", "RP@5", "PSP@5", "microF1")
DOCUMENTS_A_FILE = 100

Result = TypeVar("Result")


def timed(work: Callable[[], Result]) -> tuple[Result, float]:
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def main() -> None:
    parser = reporting.corpus_parser(__doc__)
    parser.add_argument("--train", type=int, help="use only the first N training documents")
    parser.add_argument("--held-out", type=int, help="use only the first N of dev, and of test")
    parser.add_argument("--ray", default="local", help="the cluster's address")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--folder", type=Path, help="where to work, which all nodes must share")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    given = parser.parse_args()
    counts = {"train": given.train, "dev": given.held_out, "test": given.held_out}
    splits = {
        split: list(islice(read_documents(require(given.corpus, f"{split}.jsonl")), count))
        for split, count in counts.items()
    }
    with tempfile.TemporaryDirectory(dir=given.folder) as name:
        project = Project.open(Path(name, "workspace"), create=True)
        project.imports.add(
            [replace(x, split=split) for split, documents in splits.items() for x in documents],
            read_vocabulary(require(given.corpus, "labels.tsv")),
        )
        (files := Path(name, "files")).mkdir()
        for number, batch in enumerate(batches(splits["test"], DOCUMENTS_A_FILE)):
            lines = (json_line({"id": x.id, "title": x.title, "text": x.text}) for x in batch)
            (files / f"{number:06}.jsonl").write_bytes(b"".join(lines))

        def row(title: str, address: str | None, workers: int | None) -> tuple[list[str], bytes]:
            with training_on(address, workers) as context:
                info, training = timed(partial(project.running_in(context).train, pairs(given.set)))
            written = Path(name, "predicted.jsonl")
            options = {"ray": address, "workers": workers, "workspace": project.workspace}
            # Both predict with the first model, so that the two files can be compared.
            predicting = timed(partial(predict, [files], "1", file=written, **options))[1]
            scores = project.evaluate("test", info.number)
            cells = [f"{scores[metric]:.1f}" for metric in METRICS]
            return [title, *cells, f"{training:.0f}", f"{predicting:.0f}"], written.read_bytes()

        alone, expected = row("One process", None, None)
        with cluster_at(given.ray, given.workers):
            together, found = row(f"Ray, {given.workers} workers", given.ray, given.workers)
        project.close()
    print(", ".join(f"{len(documents):,} {split}" for split, documents in splits.items()))
    print(reporting.table(["", *METRICS, "Training (s)", "Predicting (s)"], [alone, together]))
    if found != expected:
        raise LaffError("The cluster's predictions differ from those of one process.")
    print(f"The {len(found.splitlines()):,} predictions are the same, byte for byte.")


if __name__ == "__main__":
    reporting.run(main)
