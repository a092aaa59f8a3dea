"""Places a document's known labels on its segments. A person's correction always wins."""

from collections.abc import Mapping

import numpy as np

from laff_core.corpus.examples import Example, Verdict
from laff_core.engine.arrays import Array


def assign(example: Example, placement: Array, slots: Mapping[str, int]) -> list[list[str] | None]:
    """Each segment's labels: empty for NOISE, and None where too little is known.

    `placement` is [segments, candidates], and `slots` gives the column of each known label.
    """
    derived: list[list[str]] = [[] for _ in example.spans]
    for label in sorted(example.labels.accepted & slots.keys()):
        likelihood = placement[:, slots[label]].copy()
        placed = False
        for place, verdict in example.corrections.items():
            placed |= label in verdict.accepted
            if _settles(verdict, label):
                likelihood[place] = -1
        # A label that the document has must come from somewhere, unless nowhere has a chance.
        bar = 0.5 if placed or likelihood.max() <= 0 else min(0.5, likelihood.max())
        for place in np.flatnonzero(likelihood >= bar).tolist():
            derived[place].append(label)

    # A segment is NOISE only if every label of the document had its chance to land there.
    complete = example.labels.complete and example.labels.accepted <= slots.keys()
    assigned: list[list[str] | None] = []
    for place, labels in enumerate(derived):
        verdict = example.corrections.get(place, Verdict())
        labels += sorted(verdict.accepted)
        assigned.append(labels if labels or complete or verdict.complete else None)
    return assigned


def _settles(verdict: Verdict, label: str) -> bool:
    stated = label in verdict.accepted or label in verdict.rejected
    return stated or (verdict.complete and label not in verdict.later)
