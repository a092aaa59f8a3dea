"""How much each reviewed segment teaches: the review queue against random order.

A simulated curator confirms segments with the labels in train.sentences.jsonl. After each round
the model is updated, and its predicted sentence labels are scored against dev.sentences.jsonl.
"""

import argparse
import json
import random
import shutil
import statistics
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.corpus_folder import require
from benchmarks.curator_plot import plot
from benchmarks.peers.measure import Row, read_rows
from benchmarks.reporting import run
from laff_core import Project
from laff_core.corpus.records import Span, Split
from laff_core.engine.results import Prediction, Segment
from laff_core.evaluation.metrics import micro_f1
from laff_core.progress import ignore
from laff_core.services.curation.corrections.service import Edit

ORDERS = ("queue", "random")
ROUNDS = (250, 500, 1000, 1500, 2000)

Sentences = Mapping[str, list[Row]]
Place = tuple[str, Span]


def read_sentences(path: Path) -> Sentences:
    return {str(row["id"]): row["segments"] for row in read_rows(str(path))}


def answer(sentences: Sequence[Row], span: Span) -> list[str]:
    """The labels of the sentences that the segment mostly covers, or mostly lies in."""
    labels: set[str] = set()
    for sentence in sentences:
        shorter = min(span.end - span.start, sentence["end"] - sentence["start"])
        if 2 * _overlap(sentence, span.start, span.end) > shorter:
            labels.update(sentence["labels"])
    return sorted(labels)


def nearest_segment(prediction: Prediction, sentence: Row) -> Segment:
    """The segment that overlaps a labelled sentence most."""
    segments = [segment for segment in prediction.segments if segment.field == "text"]
    return max(segments, key=lambda segment: _overlap(sentence, segment.start, segment.end))


def sentence_f1(project: Project, gold: Sentences) -> float:
    pairs = []
    for prediction in project.predictions.examples(project.documents.examples(["dev"]), "latest"):
        for sentence in gold.get(prediction.id, ()):
            nearest = nearest_segment(prediction, sentence)
            pairs.append((sentence["labels"], [x.id for x in nearest.predicted if x.selected]))
    return round(micro_f1(pairs), 2)


def from_queue(project: Project, count: int, seed: int) -> list[Place]:
    """The top of a fresh queue. Titles are passed over, as the sentence files label none."""
    project.jobs.run("review", {}, ignore)
    items = project.review.find(limit=2 * count).items
    return [(item.document, item.span) for item in items if item.span.field == "text"][:count]


def at_random(project: Project, count: int, seed: int) -> list[Place]:
    places = [
        (example.id, span)
        for example in project.documents.examples(["train"])
        for position, span in enumerate(example.spans)
        if span.field == "text" and position not in example.corrections
    ]
    return random.Random(f"{seed} {len(places)}").sample(places, min(count, len(places)))


def curate(
    project: Project, order: str, rounds: Sequence[int], seed: int, gold: Mapping[str, Sentences]
) -> list[tuple[int, float]]:
    """The F1 after each round, with the number of segments reviewed by then."""
    choose = from_queue if order == "queue" else at_random
    curve = [(0, sentence_f1(project, gold["dev"]))]
    for total in rounds:
        places = choose(project, total - curve[-1][0], seed)
        edits = [
            Edit("confirm", id, span, answer(gold["train"].get(id, ()), span))
            for id, span in places
        ]
        project.corrections.record(edits, user="simulated curator")
        # Activated whatever dev says, so that both orders always build on their latest model.
        project.models.activate(project.train({"seed": seed}, update=True).number)
        curve.append((curve[-1][0] + len(places), sentence_f1(project, gold["dev"])))
        print(f"seed {seed}, {order}: {curve[-1][1]} after {curve[-1][0]}", file=sys.stderr)
    return curve


def main(arguments: list[str] | None = None) -> None:
    options = _options(arguments)
    folder, settings = options.corpus, dict(x.partition("=")[::2] for x in options.set)
    splits: tuple[Split, ...] = ("train", "dev")
    gold: dict[str, Sentences] = {
        split: read_sentences(require(folder, f"{split}.sentences.jsonl")) for split in splits
    }
    curves: dict[str, list[list[tuple[int, float]]]] = {order: [] for order in ORDERS}
    for seed in range(options.seeds):
        with TemporaryDirectory(prefix="laff-curator-") as scratch:
            base = Project.open(Path(scratch, "base"), create=True)
            base.imports.run(vocabulary=require(folder, "labels.tsv"))
            for split in splits:
                base.imports.run([require(folder, f"{split}.jsonl")], split=split)
            base.train({**settings, "seed": seed})
            base.close()
            for order in ORDERS:
                project = Project.open(shutil.copytree(base.workspace, Path(scratch, order)))
                curves[order].append(curate(project, order, options.rounds, seed, gold))
                project.close()

    means = {order: _mean(runs) for order, runs in curves.items()}
    result = {"corpus": folder.name, "settings": settings, "means": means, "runs": curves}
    options.output.mkdir(parents=True, exist_ok=True)
    stem = options.output / f"{folder.name}-curator"
    Path(f"{stem}.json").write_text(json.dumps(result, indent=1))
    Path(f"{stem}.svg").write_text(plot(means, curves), encoding="utf-8")
    print(_table(means))


def _overlap(sentence: Row, start: int, end: int) -> int:
    return int(min(sentence["end"], end) - max(sentence["start"], start))


def _mean(runs: Sequence[Sequence[tuple[int, float]]]) -> list[tuple[int, float]]:
    return [
        (round(statistics.mean(n for n, _ in step)), round(statistics.mean(f for _, f in step), 2))
        for step in zip(*runs, strict=True)
    ]


def _table(means: Mapping[str, Sequence[tuple[int, float]]]) -> str:
    lines = ["| Segments reviewed | Queue | Random order |", "| ---: | ---: | ---: |"]
    for (reviewed, queue), (total, chance) in zip(means["queue"], means["random"], strict=True):
        short = f" (it held {reviewed:,})" if reviewed < total else ""
        lines.append(f"| {total:,} | {queue:.1f}{short} | {chance:.1f} |")
    total, target = means["random"][-1]
    needed = next((reviewed for reviewed, f1 in means["queue"] if f1 >= target), None)
    outcome = "never reaches it" if needed is None else f"has reached it after {needed:,}"
    return "\n".join(
        [*lines, "", f"Random order gives {target:.1f} after {total:,}. The queue {outcome}."]
    )


def _options(arguments: list[str] | None) -> Any:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.curator", description=__doc__)
    parser.add_argument("corpus", type=Path, help="a corpus folder with sentence labels")
    parser.add_argument("--rounds", type=int, nargs="+", default=ROUNDS, help="running totals")
    parser.add_argument("--seeds", type=int, default=3, help="runs to average")
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="a training setting"
    )
    parser.add_argument("--output", type=Path, default=Path("build/benchmarks"))
    return parser.parse_args(arguments)


if __name__ == "__main__":
    run(main)
