"""A batch's candidate labels, and the network's logits for them."""

from dataclasses import dataclass, field

import numpy as np

from laff_core.engine.arrays import Array, Csr, kernel, row_ids, sigmoid
from laff_core.engine.placement import placement_logits
from laff_core.engine.results import Neighbour

CANDIDATES = 64
BALLOT = 9  # The labels that each segment votes for.


@dataclass(frozen=True)
class Scores:
    """Logits for each document's n candidates. Its segments share its row of candidates.

    The methods say how segments' probabilities follow, which another network may do otherwise.
    """

    segment_starts: Array  # [documents + 1]
    candidates: Array  # [documents, n]
    ranked: int  # The candidates after this many were forced in, and not found.
    document_logits: Array  # [documents, n]
    segment_logits: Array  # [segments, n]
    attention: Array  # [segments, n]
    mention_ids: Array  # [segments, n]: the segment's mention of the label, or -1
    mention_kinds: Array  # [segments, n]: that mention's kind, or -1
    # [segments, n]: what other signals add to the log odds of placement.
    placement_shifts: Array | float = field(default=0.0, kw_only=True)

    @property
    def usual(self) -> int:
        """How many candidates a label is compared with. Asking for more changes no score."""
        return min(CANDIDATES, self.ranked)

    def log_ranks(self, values: Array) -> Array:
        """For [documents, n] values, the log of one plus the usual candidates above each."""
        return np.asarray(np.log1p((values[:, None, : self.usual] > values[:, :, None]).sum(2)))

    def behind_best(self, values: Array) -> Array:
        """For [documents, n] values, how far each is from the best usual candidate's."""
        return np.asarray(values - values[:, : self.usual].max(1, keepdims=True))

    def placement(self, weights: Array) -> Array:
        """[segments, n]: the chance that the segment supports the label, if the document has it."""
        starts, logits, kinds = self.segment_starts, self.segment_logits, self.mention_kinds
        return sigmoid(placement_logits(starts, logits, kinds, weights) + self.placement_shifts)

    def segment_probabilities(self, document_logits: Array, placement: Array) -> Array:
        """[segments, n]: the chance that the segment has the label."""
        return np.asarray(sigmoid(document_logits)[row_ids(self.segment_starts)] * placement)

    def segment_thresholds(self, probabilities: Array, tuned: float) -> Array:
        """[segments, 1]: the probability from which each segment's labels are selected."""
        return np.full((len(probabilities), 1), tuned, np.float32)

    def sources(self, segment: int, slots: dict[str, int]) -> dict[str, list[Neighbour]] | None:
        """The training documents that a segment's assigned labels were taken from, if any were."""
        return None


@kernel
def extend(candidates: Array, forced: Csr) -> Array:
    """Append the forced labels that are missing. Spare room repeats the first candidate."""
    count = candidates.shape[1]
    extended = np.empty((len(candidates), count + np.diff(forced.indptr).max()), np.int64)
    widest = count
    for row in range(len(candidates)):
        extended[row] = candidates[row, 0]
        extended[row, :count] = candidates[row]
        size = count
        for label in forced.columns[forced.indptr[row] : forced.indptr[row + 1]]:
            if not (candidates[row] == label).any():
                extended[row, size] = label
                size += 1
        widest = max(widest, size)
    return extended[:, :widest].copy()


@kernel
def link_slots(labels: Array, slots: Array, repeats: Array) -> None:
    """Enter each of a document's candidates in `slots`, which has -1 for every label.

    `repeats` gets each one's next slot with the same label, or -1, since spare room repeats one.
    """
    for slot in range(len(labels) - 1, -1, -1):
        repeats[slot], slots[labels[slot]] = slots[labels[slot]], slot


def pool(logits: Array, starts: Array) -> tuple[Array, Array]:
    """Each document's log-sum-exp over its segments, and their softmax."""
    document = row_ids(starts)
    top = np.maximum.reduceat(logits, starts[:-1])
    shares = np.exp(logits - top[document])
    totals = np.add.reduceat(shares, starts[:-1])
    return top + np.log(totals), shares / totals[document]
