"""How often each phrase of the corrected segments went with each label."""

from typing import NamedTuple

import numpy as np

from laff_core.engine.arrays import Array, Csr, indptr_of, kernel, look_up, row_ids
from laff_core.engine.cues import MISSES_A_WORD, UNSEEN_MISSES

# Common words go with every label at less than this precision, and would be most of the work.
LEAST_PRECISION = 0.02


class Counted(NamedTuple):
    """Segments to count. Each counts against a cue by its weight in `misses`."""

    phrases: Csr
    labels: Csr
    misses: Array

    def take(self, rows: Array) -> "Counted":
        return Counted(self.phrases.take(rows), self.labels.take(rows), self.misses[rows])


class CueCounts(NamedTuple):
    """Counts by phrase."""

    hits: Csr  # The labels that it went with, and how often.
    weighted_hits: Array  # The same entries, each segment counted as it is in `occurrences`.
    occurrences: Array  # With the smoothing.

    @classmethod
    def of(cls, segments: Counted, lengths: Array, width: int, banned: Array) -> "CueCounts":
        """`lengths` has each phrase's words, and `banned` has rows of a phrase and a label."""
        phrases, accepted = segments.phrases.matrix(len(lengths)).T, segments.labels.matrix(width)
        hits = Csr.of(phrases @ accepted)
        weighted = Csr.of(phrases @ (accepted * segments.misses[:, None])).values
        occurrences = phrases @ segments.misses + UNSEEN_MISSES + MISSES_A_WORD * (lengths - 1)
        rows = row_ids(hits.indptr)
        kept = hits.values >= LEAST_PRECISION * occurrences[rows]
        kept &= ~np.isin(rows * width + hits.columns, banned @ np.array([width, 1]))
        hits = Csr(indptr_of(kept)[hits.indptr], hits.columns[kept], hits.values[kept])
        return cls(hits, weighted[kept], occurrences.astype(np.float32))


@kernel
def best_cues(indptr: Array, rows: Array, cues: CueCounts, width: int) -> Array:
    """[2, segments, labels]: the best cue's precision, and the best repeated one's."""
    found = np.zeros((2, len(indptr) - 1, width), np.float32)
    for segment in range(len(indptr) - 1):
        for row in rows[indptr[segment] : indptr[segment + 1]]:
            for entry in range(cues.hits.indptr[row], cues.hits.indptr[row + 1] if row >= 0 else 0):
                label, value = cues.hits.columns[entry], _precision(cues, row, entry)
                for kind in range(1 + (cues.hits.values[entry] > 1)):
                    found[kind, segment, label] = max(found[kind, segment, label], value)
    return found


@kernel
def left_out_cues(segments: Counted, groups: Array, cues: CueCounts, width: int) -> Array:
    """The same for the counted segments, each without its group. `groups` is an index pointer."""
    found, rows = (
        np.zeros((2, groups[-1], width), np.float32),
        segments.phrases.columns.astype(np.int64),
    )
    hits = Csr(cues.hits.indptr, cues.hits.columns, cues.hits.values.copy())
    cues = CueCounts(hits, cues.weighted_hits.copy(), cues.occurrences.copy())
    for group in range(len(groups) - 1):
        first, end = groups[group], groups[group + 1]
        _count(segments, first, end, cues, -1)
        found[:, first:end] = best_cues(segments.phrases.indptr[first : end + 1], rows, cues, width)
        _count(segments, first, end, cues, 1)
    return found


@kernel
def _count(segments: Counted, first: int, end: int, cues: CueCounts, sign: int) -> None:
    for segment in range(first, end):
        weight, (indptr, rows, _) = sign * segments.misses[segment], segments.phrases
        for row in rows[indptr[segment] : indptr[segment + 1]]:
            cues.occurrences[row] += weight
            for entry in range(cues.hits.indptr[row], cues.hits.indptr[row + 1]):
                if look_up(segments.labels, segment, cues.hits.columns[entry]):
                    cues.hits.values[entry] += sign
                    cues.weighted_hits[entry] += weight


@kernel
def _precision(cues: CueCounts, row: int, entry: int) -> float:
    hits = cues.hits.values[entry]
    # Half a hit is taken off, since the best of a segment's many phrases is partly luck.
    return float(max(hits - 0.5, 0) / (hits + cues.occurrences[row] - cues.weighted_hits[entry]))


def repeated_cues(cues: CueCounts, rows: Array, label: int) -> tuple[Array, Array]:
    """For some phrases, their hits and precision as a label's cues: zero below two hits."""
    hits, precisions = np.zeros((2, len(rows)))
    for at in np.flatnonzero(rows >= 0):
        first, end = cues.hits.indptr[rows[at] :][:2]
        for entry in first + np.flatnonzero(cues.hits.columns[first:end] == label):
            if cues.hits.values[entry] > 1:
                hits[at] = cues.hits.values[entry]
                precisions[at] = _precision(cues, rows[at], entry)
    return hits, precisions
