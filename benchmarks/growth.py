"""Accuracy and training time as a project grows, from a bare vocabulary to the whole corpus.

Each project has a random sample of train, and a tenth as many documents from one half of dev.
All are scored on the other half.
"""

import random
import time

from benchmarks import engine
from benchmarks.reporting import corpus_parser, run, table
from laff_core.corpus.examples import TrainingSet
from laff_core.engine.recipes import train
from laff_core.engine.settings import Settings

METRICS = ("P@1", "RP@5", "microF1")


def main(arguments: list[str] | None = None) -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", help="default: 0, 50, 500, a tenth, all")
    parser.add_argument("--encoder", default=Settings().encoder)
    options = parser.parse_args(arguments)
    labels, settings = engine.vocabulary(options.corpus), Settings(encoder=options.encoder)
    documents, dev = (engine.examples(options.corpus, split) for split in ("train", "dev"))
    for split in (documents, dev):
        random.Random(0).shuffle(split)
    # Untimed, so that no row pays for the download or for compiling.
    train(TrainingSet(labels, documents[:5], dev[:40]), settings)

    rows = []
    for size in options.sizes or sorted({0, 50, 500, len(documents) // 10, len(documents)}):
        data = TrainingSet(labels, documents[:size], dev[0::2][: size // 10])
        started = time.perf_counter()
        model = train(data, settings)
        seconds = time.perf_counter() - started
        figures = engine.cells(model, engine.answers(model, dev[1::2]), METRICS)
        rows.append([f"{len(data.train):,}", *figures, f"{seconds:.0f}"])
    print(table(["Documents", *METRICS, "Training, s"], rows))


if __name__ == "__main__":
    run(main)
