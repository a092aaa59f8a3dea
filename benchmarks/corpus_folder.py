"""A benchmark corpus: SPLIT.jsonl, labels.tsv and perhaps SPLIT.sentences.jsonl, plain or gzip."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from benchmarks.peers.measure import Row, read_rows
from laff_core.corpus.examples import Example, Verdict
from laff_core.corpus.records import Document
from laff_core.errors import InputError
from laff_core.segmentation.document_segmenter import DocumentSegmenter

Sentences = Mapping[str, list[Row]]


def find(folder: Path, name: str) -> Path | None:
    """The file by that name, plain or gzip."""
    return next((path for path in (folder / name, folder / f"{name}.gz") if path.exists()), None)


def require(folder: Path, name: str) -> Path:
    if path := find(folder, name):
        return path
    raise InputError(f"{folder} has no {name} or {name}.gz. See docs/benchmarks.md for the layout.")


def read_sentences(folder: Path, split: str) -> Sentences:
    """People's sentences and their labels, by document."""
    rows = read_rows(str(require(folder, f"{split}.sentences.jsonl")))
    return {str(row["id"]): row["segments"] for row in rows}


def overlap(sentence: Row, start: int, end: int) -> int:
    """The characters that a sentence shares with a span."""
    return int(min(sentence["end"], end) - max(sentence["start"], start))


def example(document: Document) -> Example:
    """A document as the engine takes it."""
    labels = Verdict(frozenset(document.labels or ()), complete=document.labels is not None)
    return replace(DocumentSegmenter("auto", "en").example(document), labels=labels)
