"""The linear signal: a sparse SVM on TF-IDF for each label, trained against its hard negatives."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import torch
from scipy import sparse

from laff_core.engine import spill
from laff_core.engine.arrays import Array, Csr, indptr_of, kernel
from laff_core.engine.batch import Batch
from laff_core.engine.files import NamedArrays, StoredModel, csr_arrays
from laff_core.engine.lexicon import Lexicon
from laff_core.engine.scores import Scores
from laff_core.engine.settings import Settings
from laff_core.engine.signals.base import (
    Columns,
    TrainableSignal,
    TrainingData,
    TrainingDocuments,
    UpdateData,
)
from laff_core.engine.training.targets import WRONG
from laff_core.progress import Listener, Progress

COST = 1.0
PASSES = 6
BIAS_FEATURE = 0.5
SMALLEST_WEIGHT = 0.055
MAX_WEIGHTS = 3_000
LABELS_A_TASK = 128
# The commonest labels are most of the candidates, and have the most weights. Scoring all of them
# by a document's terms is quicker than reading each candidate's weights.
COMMON_LABELS = 1_024


@dataclass(frozen=True)
class LinearSignal(TrainableSignal):
    """One-versus-rest classifiers. `weights` is by label, with the bias in column `terms`."""

    weights: Csr
    terms: int
    counts: Array  # [labels]: training documents

    @classmethod
    def cost(cls, settings: Settings) -> float:
        return 0.15 if settings.encoding == "static" else 0.02

    @classmethod
    def fit(cls, data: TrainingData, listener: Listener) -> Self:
        terms, threads = len(data.documents.terms.idf), torch.get_num_threads()
        weights = fit_linear(data.tfidf, _examples(data), terms, threads, data.scratch, listener)
        return cls(weights, terms, data.documents.counts)

    def update(self, data: UpdateData, listener: Listener) -> Self:
        """Only labels that had no training document until now get a classifier."""
        old = self.weights.padded(data.documents.label_count)
        lacking = np.flatnonzero(np.diff(old.indptr) == 0)
        if not data.changed or not len(lacking):
            return type(self)(old, self.terms, data.documents.counts)
        examples = _examples(data).take(lacking)
        fitted = fit_linear(data.tfidf, examples, self.terms, 1, data.scratch, listener)
        lengths = np.zeros(old.height, np.int64)
        lengths[lacking] = np.diff(fitted.indptr)
        new = fitted._replace(indptr=indptr_of(lengths))

        def merged(first: int, end: int) -> Csr:
            both = Csr.stack([spill.between(part, first, end) for part in (old, new)])
            return both.take(np.arange(end - first) + (end - first) * (lengths[first:end] > 0))

        parts = (merged(*run) for run in spill.ranges(old.indptr + new.indptr))
        weights = spill.stacked(parts, data.scratch, spill.MODEL_IN_MEMORY)
        return type(self)(weights, self.terms, data.documents.counts)

    def features(self, batch: Batch, scores: Scores, earlier: Mapping[str, Array]) -> Columns:
        margins = self.margins(batch.tfidf, scores.candidates)
        return {
            "linear: margin": margins,
            "linear: behind best": scores.behind_best(margins),
            "linear: rank": scores.log_ranks(margins),
        }

    def margins(self, documents: Csr, candidates: Array) -> Array:
        """[documents, candidates]. A label that has no classifier gets -2."""
        places, by_term = self._common
        return _margins(self.weights, by_term, documents, candidates, places[candidates])

    @cached_property
    def _common(self) -> tuple[Array, Csr]:
        """Each label's place among the common ones or -1, and their weights by term."""
        common = np.argsort(-self.counts, kind="stable")[:COMMON_LABELS]
        places = np.full(len(self.counts), -1, np.int32)
        places[common] = np.arange(len(common))
        by_term = Csr.of(self.weights.take(common).matrix(self.terms + 1).T)
        return places, by_term._replace(columns=by_term.columns.astype(np.uint16))

    def save(self) -> NamedArrays:
        return csr_arrays("linear", self.weights)

    @classmethod
    def load(cls, stored: StoredModel, lexicon: Lexicon, documents: TrainingDocuments) -> Self:
        terms = len(documents.terms.idf)
        return cls(stored.csr("linear", stored.label_count, terms + 1), terms, documents.counts)


def _examples(data: TrainingData) -> Csr:
    """For each label, +1 for its documents and -1 for those where it is a hard negative."""
    verdicts, top_labels, width = (
        data.targets.documents,
        data.top_labels,
        data.documents.label_count,
    )
    accepted, step = verdicts.accepted(), max(spill.BLOCK // max(top_labels.shape[1], 1), 1)

    def by_document(first: int) -> Csr:
        labels = top_labels[first : first + step].astype(np.int64)
        end = first + len(labels)
        rows, slots = np.nonzero(verdicts.states(np.arange(first, end), labels) == WRONG)
        entries = np.ones(len(rows), np.float32), (rows, labels[rows, slots])
        wrong = sparse.csr_array(entries, (len(labels), width))
        return Csr.of(spill.between(accepted, first, end).matrix(width) - wrong)

    signs = spill.stacked(map(by_document, range(0, len(top_labels), step)), data.scratch)
    return spill.transposed(signs, width, data.scratch)


def fit_linear(
    documents: Csr,
    examples: Csr,
    width: int,
    threads: int,
    scratch: Path | None,
    listener: Listener,
) -> Csr:
    """Weights by label, with the bias in column `width`.

    `examples` lists each label's documents, with +1 for a positive and -1 for a negative.
    A label that lacks either gets no classifier.
    """

    def solve(first: int) -> Csr:
        last = min(first + LABELS_A_TASK, examples.height)
        return Csr(*_solve(documents, examples, first, last, width))

    def solved() -> Iterator[Csr]:
        for done, part in enumerate(pool.map(solve, range(0, examples.height, LABELS_A_TASK)), 1):
            yield part
            share = min(1, done * LABELS_A_TASK / examples.height)
            listener(Progress("Learning word weights", share))

    pool = ThreadPoolExecutor(threads)
    try:
        return spill.stacked(solved(), scratch, spill.MODEL_IN_MEMORY)
    finally:
        pool.shutdown(cancel_futures=True)


@kernel
def _margins(weights: Csr, by_term: Csr, documents: Csr, candidates: Array, places: Array) -> Array:
    scores, bias = np.full(candidates.shape, -2, np.float32), len(by_term.indptr) - 2
    dense = np.zeros(bias + 1, np.float32)
    dense[bias] = BIAS_FEATURE
    for row in range(len(candidates)):
        common, end = np.zeros(COMMON_LABELS, np.float32), documents.indptr[row + 1]
        for at in range(documents.indptr[row], end):
            dense[documents.columns[at]] = documents.values[at]
        for at in range(documents.indptr[row], end + 1):
            term = documents.columns[at] if at < end else bias
            value = dense[term]
            for entry in range(
                np.uint64(by_term.indptr[term]), np.uint64(by_term.indptr[term + 1])
            ):
                common[by_term.columns[entry]] += value * by_term.values[entry]
        for slot, label in enumerate(candidates[row]):
            if weights.indptr[label] < weights.indptr[label + 1]:
                place = places[row, slot]
                scores[row, slot] = common[place] if place >= 0 else _dot(weights, label, dense)
        for at in range(documents.indptr[row], end):
            dense[documents.columns[at]] = 0
    return scores


@kernel
def _dot(rows: Csr, row: int, dense: Array) -> float:
    columns = rows.columns[rows.indptr[row] : rows.indptr[row + 1]]
    values = rows.values[rows.indptr[row] : rows.indptr[row + 1]]
    total = np.float32(0)
    for at in range(len(columns)):
        # Unsigned, so that the loop needs no test for negative indices.
        total += values[at] * dense[np.uint32(columns[at])]
    return float(total)


@kernel
def _solve(
    documents: Csr, examples: Csr, first: int, last: int, width: int
) -> tuple[Array, Array, Array]:
    """Dual coordinate descent on the squared hinge loss (Hsieh et al., 2008)."""
    starts = np.zeros(last - first + 1, np.int64)
    columns = np.empty((last - first) * (MAX_WEIGHTS + 1), np.int32)
    values = np.empty(len(columns), np.float32)
    dense = np.zeros(width, np.float32)
    touched = np.empty(width, np.int32)
    weights = np.empty(width, np.float32)
    ridge = 0.5 / COST
    size = 0
    for label in range(first, last):
        rows = examples.columns[examples.indptr[label] : examples.indptr[label + 1]]
        signs = examples.values[examples.indptr[label] : examples.indptr[label + 1]]
        if len(rows) and signs.max() > 0 > signs.min():
            np.random.seed(label)
            duals, used = np.zeros(len(rows)), np.zeros(len(rows), np.bool_)
            active = np.arange(len(rows))
            bias = 0.0
            for round_ in range(PASSES):
                np.random.shuffle(active)
                kept = 0
                for example in active:
                    row, sign = rows[example], signs[example]
                    margin = sign * (_dot(documents, row, dense) + bias * BIAS_FEATURE)
                    slope = margin - 1 + ridge * duals[example]
                    step = max(-duals[example], -slope / (1 + BIAS_FEATURE**2 + ridge))
                    if abs(step) > 0.01:
                        duals[example] += step
                        used[example] = True
                        bias += step * sign * BIAS_FEATURE
                        change = np.float32(step * sign)
                        for at in range(documents.indptr[row], documents.indptr[row + 1]):
                            dense[np.uint32(documents.columns[at])] += change * documents.values[at]
                    # Examples that stay well past the margin are not looked at again.
                    if round_ == 0 or duals[example] > 0 or margin < 1.1:
                        active[kept] = example
                        kept += 1
                active = active[:kept]

            count = 0
            for row in rows[used]:
                for column in documents.columns[documents.indptr[row] : documents.indptr[row + 1]]:
                    if abs(dense[column]) > SMALLEST_WEIGHT:
                        touched[count], weights[count] = column, dense[column]
                        count += 1
                    dense[column] = 0
            bar = np.float32(0)
            if count > MAX_WEIGHTS:
                bar = np.sort(np.abs(weights[:count]))[count - MAX_WEIGHTS - 1]
            for at in range(count):
                if abs(weights[at]) > bar:
                    columns[size], values[size] = touched[at], weights[at]
                    size += 1
            columns[size], values[size] = width, bias
            size += 1
        starts[label - first + 1] = size
    return starts, columns[:size].copy(), values[:size].copy()
