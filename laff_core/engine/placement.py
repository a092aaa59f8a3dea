"""Placement: the chance that a segment is a reason for a label, if its document has the label."""

import numpy as np

from laff_core.engine.arrays import Array, kernel
from laff_core.engine.mentions import ABBREVIATED, NESTED

# Each feature's weight, until a project has enough corrections to fit its own. Where evidence
# stands in a document differs from one kind of text to another, so position starts at nothing.
FEATURES = {
    "always": -1.9,
    "standing": 3.0,
    "logit": 0.25,
    "named here": 4.0,
    "named only elsewhere": -0.2,
    "loosely named": 1.4,
    "standing of the segment before": 0.6,
    "standing of the segment after": 0.3,
    "position": 0.0,
    "first": 0.0,
    "length of the document": 0.0,
}
DEFAULT_WEIGHTS = np.array(list(FEATURES.values()), np.float32)
SMALLEST_SPREAD = 4.0  # When all segments score alike, all are reasons.


# The kernel's columns, by the features' names.
(
    _ALWAYS,
    _STANDING,
    _LOGIT,
    _NAMED_HERE,
    _NAMED_ELSEWHERE,
    _LOOSELY_NAMED,
    _STANDING_BEFORE,
    _STANDING_AFTER,
    _POSITION,
    _FIRST,
    _LENGTH,
) = range(len(FEATURES))


def placement_features(starts: Array, segment_logits: Array, mention_kinds: Array) -> Array:
    """[segments, candidates, FEATURES]"""
    columns = [
        placement_logits(starts, segment_logits, mention_kinds, weights)
        for weights in np.eye(len(FEATURES), dtype=np.float32)
    ]
    return np.stack(columns, axis=2)


@kernel
def placement_logits(
    starts: Array, segment_logits: Array, mention_kinds: Array, weights: Array
) -> Array:
    """[segments, candidates] log odds.

    A segment's standing is 1 for the label's best segment, and 0 for an average one.
    """
    found = np.empty_like(segment_logits)
    for document in range(len(starts) - 1):
        first, end = starts[document], starts[document + 1]
        logits, kinds = segment_logits[first:end], mention_kinds[first:end]
        count, width = logits.shape
        top, total, named = logits[0].copy(), np.zeros(width, np.float32), np.zeros(width, np.bool_)
        for place in range(count):
            for slot in range(width):
                top[slot] = max(top[slot], logits[place, slot])
                total[slot] += logits[place, slot]
                named[slot] |= 0 <= kinds[place, slot] <= ABBREVIATED
        spread = np.maximum(top - total / np.float32(count), np.float32(SMALLEST_SPREAD))
        standing = np.zeros((count + 2, width), np.float32)
        standing[1:-1] = 1 + (logits - top) / spread

        for place in range(count):
            common = (
                weights[_ALWAYS]
                + weights[_POSITION] * (place + 0.5) / count
                + weights[_FIRST] * (place == 0)
            )
            common += weights[_LENGTH] * np.log(count)
            for slot in range(width):
                kind = kinds[place, slot]
                here = 0 <= kind <= ABBREVIATED
                found[first + place, slot] = (
                    common
                    + weights[_STANDING] * standing[place + 1, slot]
                    + weights[_LOGIT] * min(max(logits[place, slot], -10), 10)
                    + weights[_NAMED_HERE] * here
                    + weights[_NAMED_ELSEWHERE] * (named[slot] and not here)
                    + weights[_LOOSELY_NAMED] * (kind > NESTED)
                    + weights[_STANDING_BEFORE] * standing[place, slot]
                    + weights[_STANDING_AFTER] * standing[place + 2, slot]
                )
    return found
