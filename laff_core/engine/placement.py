"""Given that a document has a label, how likely is each segment to be a reason for it?"""

import numpy as np

from laff_core.engine.arrays import Array, kernel
from laff_core.engine.names import ABBREVIATED, NESTED
from laff_core.engine.scores import Scores

# Each cue's weight, until a project has enough corrections to fit its own. Where evidence
# stands in a document differs from one kind of text to another, so position starts at nothing.
CUES = {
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
DEFAULT_WEIGHTS = np.array(list(CUES.values()), np.float32)
SMALLEST_SPREAD = 4.0  # When all segments score alike, all are reasons.


def placement_cues(scores: Scores) -> Array:
    """[segments, candidates, CUES]"""
    weights = np.eye(len(CUES), dtype=np.float32)
    return np.stack([placement_logits(scores, cue) for cue in weights], axis=2)


@kernel
def placement_logits(scores: Scores, weights: Array) -> Array:
    """[segments, candidates] log odds.

    A segment's standing is 1 for the label's best segment, and 0 for an average one.
    """
    found = np.empty_like(scores.segment_logits)
    for document in range(len(scores.candidates)):
        first, end = scores.segment_starts[document], scores.segment_starts[document + 1]
        logits, kinds = scores.segment_logits[first:end], scores.kinds[first:end]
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
            common = weights[0] + weights[8] * (place + 0.5) / count + weights[9] * (place == 0)
            common += weights[10] * np.log(count)
            for slot in range(width):
                kind = kinds[place, slot]
                here = 0 <= kind <= ABBREVIATED
                found[first + place, slot] = (
                    common
                    + weights[1] * standing[place + 1, slot]
                    + weights[2] * min(max(logits[place, slot], -10), 10)
                    + weights[3] * here
                    + weights[4] * (named[slot] and not here)
                    + weights[5] * (kind > NESTED)
                    + weights[6] * standing[place, slot]
                    + weights[7] * standing[place + 2, slot]
                )
    return found
