"""One sparse linear classifier a label, each trained only against its hard negatives."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from laff_core.engine import spill
from laff_core.engine.arrays import Array, Rows, kernel
from laff_core.progress import Listener, Progress

COST = 1.0
PASSES = 6
BIAS_FEATURE = 0.5
SMALLEST_WEIGHT = 0.055
MAX_WEIGHTS = 3_000
LABELS_A_TASK = 128


def fit_linear(
    documents: Rows, examples: Rows, width: int, threads: int, listener: Listener
) -> Rows:
    """Weights by label, with the bias in column `width`.

    `examples` lists each label's documents, with +1 for a positive and -1 for a negative.
    A label that lacks either gets no classifier.
    """

    def solve(first: int) -> Rows:
        last = min(first + LABELS_A_TASK, examples.height)
        return Rows(*_solve(documents, examples, first, last, width))

    def solved() -> Iterator[Rows]:
        for done, part in enumerate(pool.map(solve, range(0, examples.height, LABELS_A_TASK)), 1):
            yield part
            share = min(1, done * LABELS_A_TASK / examples.height)
            listener(Progress("Learning word weights", share))

    pool = ThreadPoolExecutor(threads)
    try:
        return spill.stacked(solved(), spill.MODEL_ROOM)
    finally:
        pool.shutdown(cancel_futures=True)


@kernel
def linear_scores(weights: Rows, documents: Rows, candidates: Array, width: int) -> Array:
    """[documents, candidates] margins. A label that has no classifier gets -2."""
    scores = np.full(candidates.shape, -2, np.float32)
    dense = np.zeros(width + 1, np.float32)
    dense[width] = BIAS_FEATURE
    for row in range(len(candidates)):
        for at in range(documents.starts[row], documents.starts[row + 1]):
            dense[documents.columns[at]] = documents.values[at]
        for place, label in enumerate(candidates[row]):
            if weights.starts[label] < weights.starts[label + 1]:
                scores[row, place] = _dot(weights, label, dense)
        for at in range(documents.starts[row], documents.starts[row + 1]):
            dense[documents.columns[at]] = 0
    return scores


@kernel
def _dot(rows: Rows, row: int, dense: Array) -> float:
    columns = rows.columns[rows.starts[row] : rows.starts[row + 1]]
    values = rows.values[rows.starts[row] : rows.starts[row + 1]]
    total = np.float32(0)
    for at in range(len(columns)):
        # Unsigned, so that the loop needs no test for negative indices.
        total += values[at] * dense[np.uint32(columns[at])]
    return float(total)


@kernel
def _solve(
    documents: Rows, examples: Rows, first: int, last: int, width: int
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
        rows = examples.columns[examples.starts[label] : examples.starts[label + 1]]
        signs = examples.values[examples.starts[label] : examples.starts[label + 1]]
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
                        for at in range(documents.starts[row], documents.starts[row + 1]):
                            dense[np.uint32(documents.columns[at])] += change * documents.values[at]
                    # Examples that stay well past the margin are not looked at again.
                    if round_ == 0 or duals[example] > 0 or margin < 1.1:
                        active[kept] = example
                        kept += 1
                active = active[:kept]

            count = 0
            for row in rows[used]:
                for column in documents.columns[documents.starts[row] : documents.starts[row + 1]]:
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
