"""What sentence corrections teach: the scores after so many, drawn at random or from the queue.

A simulated curator confirms sentences with the labels and boundaries in train.sentences.jsonl.
Another split's sentences are then scored on people's boundaries, as the mean of several seeds.
Without --document-labels the project starts from the vocabulary and unlabelled documents.
"""

import argparse
import json
import random
import shutil
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.corpus_folder import Sentences, overlap, read_sentences, require
from benchmarks.reporting import corpus_parser, run, table
from laff_core import Project
from laff_core.corpus.examples import Example
from laff_core.corpus.readers import read_documents
from laff_core.corpus.records import Document, Span
from laff_core.evaluation.metrics import micro_f1
from laff_core.progress import ignore

COLUMNS = ("Corrections", "Sentence F1", "Its estimate", "Document F1", "MAP")
MAP_DEPTH, QUEUE_BATCH = 100, 20

# A document's id, and the number of one of its sentences.
Place = tuple[str, int]


def confirm(project: Project, gold: Sentences, places: Sequence[Place]) -> None:
    rows: dict[str, list[object]] = {}
    for id, number in sorted(places):
        rows.setdefault(id, []).append(gold[id][number])
    path = project.workspace / "sentences.jsonl"
    path.write_text("".join(json.dumps({"id": id, "segments": x}) + "\n" for id, x in rows.items()))
    project.imports.corrections(path)


def at_random(project: Project, gold: Sentences, seed: int) -> Iterator[list[Place]]:
    places = [(id, number) for id, rows in gold.items() for number in range(len(rows))]
    random.Random(seed).shuffle(places)
    yield places


def from_queue(project: Project, gold: Sentences, seed: int) -> Iterator[list[Place]]:
    """Batches of the sentences that the queue's segments overlap most. Titles have none."""
    project.jobs.run("review", {}, ignore)
    # Seeds differ by the items that the curator skips at first.
    passed = {item.key for item in project.review.find(limit=5 * seed).items}
    given: set[Place] = set()
    while items := project.review.find(skip=passed, limit=QUEUE_BATCH).items:
        passed.update(item.key for item in items)
        places = [
            (x.document, max(range(len(rows)), key=lambda at: overlap(rows[at], *x.span[1:])))
            for x in items
            if x.span.field == "text" and (rows := gold.get(x.document))
        ]
        yield [place for place in dict.fromkeys(places) if place not in given]
        given.update(places)


ORDERS = {"random": at_random, "queue": from_queue}


def scores(project: Project, documents: Sequence[Document], gold: Sentences) -> list[float]:
    """The latest model's figures, in the order of COLUMNS. The estimate is the Train page's."""
    examples = [
        Example(x.id, "", x.text, [Span("text", row["start"], row["end"]) for row in gold[x.id]])
        for x in documents
        if gold.get(x.id)
    ]
    sentences = [
        (row["labels"], [x.id for x in segment.predicted if x.selected])
        for found in project.predictions.examples(examples, "latest")
        for row, segment in zip(gold[found.id], found.segments, strict=True)
    ]
    ranked = project.predictions.documents(documents, "latest", top=MAP_DEPTH, segments=False)
    selections, precisions = [], []
    for document, found in zip(documents, ranked, strict=True):
        selections.append((document.labels or (), [x.id for x in found.labels if x.selected]))
        if truth := document.labels:
            ranks = [rank for rank, x in enumerate(found.labels, 1) if x.id in truth]
            precisions.append(sum(hits / rank for hits, rank in enumerate(ranks, 1)) / len(truth))
    points = project.progress.curve().points
    estimate = points[-1][1].f1 if points else float("nan")
    return [micro_f1(sentences), estimate, micro_f1(selections), 100 * statistics.mean(precisions)]


def teach(project: Project, options: argparse.Namespace, seed: int) -> Iterator[list[float]]:
    """A row of figures for each size."""
    gold, scored = (read_sentences(options.corpus, split) for split in ("train", options.split))
    documents = list(read_documents(require(options.corpus, f"{options.split}.jsonl")))
    settings = {"seed": seed, "encoder": options.encoder}
    if options.order == "queue":
        project.train(settings)
    batches, waiting, done = ORDERS[options.order](project, gold, seed), list[Place](), 0
    for size in options.sizes:
        while done < size and (waiting or (waiting := next(batches, []))):
            places, waiting = waiting[: size - done], waiting[size - done :]
            confirm(project, gold, places)
            done += len(places)
        project.models.activate(project.train(settings).number)
        yield [done, *scores(project, documents, scored)]


def main(arguments: list[str] | None = None) -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[0, 100, 400, 1600])
    parser.add_argument("--order", choices=ORDERS, default="random")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--split", default="test", help="the split to score")
    parser.add_argument("--document-labels", action="store_true")
    parser.add_argument("--language", default="en")
    parser.add_argument("--encoder", default="auto")
    options = parser.parse_args(arguments)
    runs = []
    with TemporaryDirectory(prefix="laff-teaching-") as scratch:
        base = Project.open(Path(scratch, "base"), create=True)
        base.configure(language=options.language)
        base.imports.run(vocabulary=require(options.corpus, "labels.tsv"))
        train = require(options.corpus, "train.jsonl")
        if not options.document_labels:
            base.imports.add([replace(x, labels=None) for x in read_documents(train)])
        else:
            base.imports.run(train, split="train")
            if options.split != "dev":
                base.imports.run(require(options.corpus, "dev.jsonl"), split="dev")
        base.close()
        for seed in range(options.seeds):
            project = Project.open(shutil.copytree(base.workspace, Path(scratch, str(seed))))
            runs.append(list(teach(project, options, seed)))
            project.close()
    means = [
        [statistics.mean(x) for x in zip(*rows, strict=True)] for rows in zip(*runs, strict=True)
    ]
    cells = [
        [f"{count:,.0f}", *(f"{x:.1f}".replace("nan", "") for x in rest)] for count, *rest in means
    ]
    print(table(COLUMNS, cells))


if __name__ == "__main__":
    run(main)
