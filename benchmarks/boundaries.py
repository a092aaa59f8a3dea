"""Boundary F1 and speed of segmenters, on NAME.jsonl with NAME.sentences.jsonl beside it."""

import argparse
import time
from collections.abc import Iterable
from itertools import accumulate
from pathlib import Path

from benchmarks.corpus_folder import require
from benchmarks.peers.measure import read_rows
from benchmarks.reporting import run, table
from laff_core.evaluation.metrics import micro_f1
from laff_core.segmentation import Context, segment
from laff_core.segmentation.corpora import passages_in
from laff_core.segmentation.words import words_of

# A text, and where each of its sentences ends.
Case = tuple[str, list[int]]


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", type=Path, help="NAME.jsonl, plain or gzip")
    parser.add_argument("--segmenters", nargs="+", default=["auto"], metavar="NAME")
    parser.add_argument("--language", default="en")
    parser.add_argument("--learn-from", type=Path, help="punctuated text, for the tagger")
    parser.add_argument(
        "--strip",
        action="store_true",
        help="remove capitals and punctuation, and take the rules' sentences as the truth",
    )
    options = parser.parse_args(arguments)
    cases = stripped(options.texts, options.language) if options.strip else marked(options.texts)
    tagger = None
    if options.learn_from:
        from laff_core.segmentation.tagger.learning import learn

        started = time.perf_counter()
        tagger = learn(passages_in([options.learn_from], options.language), options.language)
        seconds = time.perf_counter() - started
        print(f"Learned from {tagger.record.words:,} words in {seconds:.0f} s\n")
    context = Context(options.language, lambda: tagger)
    rows = [[f"`{name}`", *measure(cases, name, context)] for name in options.segmenters]
    print(table(["Segmenter", "Boundary F1", "Segments", "ms a document"], rows))


def marked(path: Path) -> list[Case]:
    gold = require(path.parent, f"{path.name.partition('.jsonl')[0]}.sentences.jsonl")
    ends = {row["id"]: [x["end"] for x in row["segments"]] for row in read_rows(str(gold))}
    return [(row["text"], ends[row["id"]]) for row in read_rows(str(path)) if row["id"] in ends]


def stripped(path: Path, language: str) -> list[Case]:
    cases = []
    for row in read_rows(str(path)):
        spans = segment("", row["text"], "prose", Context(language))
        bare = [" ".join(words) for x in spans if (words := words_of(row["text"][x.start : x.end]))]
        cases.append((" ".join(bare), [end - 1 for end in accumulate(len(x) + 1 for x in bare)]))
    return cases


def measure(cases: list[Case], name: str, context: Context) -> list[str]:
    # Starting up is not timed.
    segment("", cases[0][0], name, context)
    started = time.perf_counter()
    found = [segment("", text, name, context) for text, _ in cases]
    milliseconds = 1000 * (time.perf_counter() - started) / len(cases)
    pairs = [
        (decisions(ends), decisions(span.end for span in spans))
        for (_, ends), spans in zip(cases, found, strict=True)
    ]
    return [f"{micro_f1(pairs):.1f}", f"{sum(map(len, found)):,}", f"{milliseconds:.2f}"]


def decisions(ends: Iterable[int]) -> list[str]:
    """A document's last end is no decision."""
    return [str(end) for end in sorted(ends)[:-1]]


if __name__ == "__main__":
    run(main)
