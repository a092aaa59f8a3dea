"""Feeds a corpus folder to the engine, and scores what comes back."""

from collections.abc import Sequence
from pathlib import Path

from benchmarks.corpus_folder import example, require
from laff_core.corpus.examples import Example
from laff_core.corpus.readers import read_documents, read_vocabulary
from laff_core.corpus.records import Label
from laff_core.engine.model import Model
from laff_core.engine.options import PredictOptions
from laff_core.evaluation.metrics import Answer, Frequencies, scores


def vocabulary(folder: Path) -> list[Label]:
    return read_vocabulary(require(folder, "labels.tsv"))


def examples(folder: Path, split: str) -> list[Example]:
    return [example(document) for document in read_documents(require(folder, f"{split}.jsonl"))]


def answers(model: Model, unseen: Sequence[Example], strategy: str | None = None) -> list[Answer]:
    predictions = model.predict(unseen, PredictOptions(strategy, segments=False))
    return [
        Answer(
            known.labels.accepted,
            [label.id for label in prediction.labels],
            frozenset(label.id for label in prediction.labels if label.selected),
        )
        for known, prediction in zip(unseen, predictions, strict=True)
    ]


def cells(model: Model, found: Sequence[Answer], metrics: Sequence[str]) -> list[str]:
    figures = scores(found, Frequencies(model.label_counts, model.train_size))
    return [f"{figures[metric]:.1f}" for metric in metrics]
