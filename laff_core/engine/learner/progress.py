"""The sentence learner's learning curve, by cross-validation over documents."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from laff_core.corpus.examples import Verdict
from laff_core.engine.arrays import Array, row_ids
from laff_core.engine.learner.segments import EncodedSegments

if TYPE_CHECKING:
    from laff_core.engine.model import Model

FOLDS, POINTS, FEWEST_A_POINT = 5, 5, 15
# Folds are scored until they have given this many segments, which is plenty.
ENOUGH_TO_SCORE = 800


class Outcome(NamedTuple):
    """A confirmed segment's row, and its selected labels after each number of corrections."""

    row: int
    selected: list[frozenset[str]]


def learning_curve(
    model: "Model", segments: EncodedSegments, times: Array, aliases: Mapping[str, str | None]
) -> tuple[list[int], list[Outcome]]:
    """Some numbers of corrections, and how learners of that many did on documents new to them.

    `times` puts the corrected segments in order. Only those that the model has not memorised, and
    whose list is complete, can be scored.
    """
    order = np.flatnonzero(segments.corrected)
    order = order[np.argsort(times[order], kind="stable")]
    halves = [len(order) >> step for step in reversed(range(POINTS))]
    sizes = sorted({0, len(order), *(size for size in halves if size >= FEWEST_A_POINT)})
    starts = segments.document_starts()
    document = row_ids(starts)
    # With few documents, each is cut into runs of sentences.
    runs = (
        document
        if len(starts) > FOLDS
        else np.cumsum(segments.corrected) * FOLDS // (len(order) + 1)
    )
    scorable = segments.unseen & np.array([x.complete for x in segments.verdicts])
    ids = [*(aliases.get(id, id) for id in model.label_ids), None]
    outcomes: list[Outcome] = []
    for fold in range(FOLDS):
        hidden = runs % FOLDS == fold
        rows = np.flatnonzero(hidden & scorable)
        if len(outcomes) >= ENOUGH_TO_SCORE or not len(rows):
            continue
        scored, found = segments.take(rows), [Outcome(row, []) for row in rows.tolist()]
        for size in sizes:
            known = np.isin(np.arange(len(segments)), order[:size]) & ~hidden
            verdicts = [
                x if kept else Verdict() for x, kept in zip(segments.verdicts, known, strict=True)
            ]
            kept = known | (~segments.corrected & np.isin(document, document[known]))
            # With no correction, any one segment gives a learner that repeats the model.
            kept[0] |= not kept.any()
            learner = model.learner_of(
                replace(segments, verdicts=verdicts).take(np.flatnonzero(kept))
            )
            labels, chances, _ = learner.estimate_encoded(scored)
            chosen = np.where(chances >= learner.threshold, labels, -1).tolist()
            for outcome, numbers in zip(found, chosen, strict=True):
                outcome.selected.append(frozenset(id for at in numbers if (id := ids[at])))
        outcomes += found
    return sizes, outcomes
