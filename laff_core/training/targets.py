"""Verdicts as arrays."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from laff_core.corpus.examples import Example, Verdict
from laff_core.models.arrays import Array, Rows, kernel, look_up, owners, starts_of

RIGHT, WRONG, UNKNOWN = 1, 0, -1


class Verdicts(NamedTuple):
    """One verdict a row. `stated` holds the exceptions to what `complete` implies."""

    complete: Array
    stated: Rows

    @classmethod
    def of(cls, verdicts: Sequence[Verdict], numbers: Mapping[str, int]) -> "Verdicts":
        """Labels that are not in `numbers` are left out."""
        lengths, columns, values = [], [], []
        for verdict in verdicts:
            states = dict.fromkeys(verdict.later, UNKNOWN)
            states |= dict.fromkeys(verdict.rejected, WRONG)
            states |= dict.fromkeys(verdict.accepted, RIGHT)
            row = sorted((numbers[id], state) for id, state in states.items() if id in numbers)
            lengths.append(len(row))
            columns += [number for number, _ in row]
            values += [state for _, state in row]
        stated = Rows(starts_of(lengths), np.array(columns, np.int32), np.array(values, np.float32))
        return cls(np.array([verdict.complete for verdict in verdicts], bool), stated)

    def states(self, rows: Array, labels: Array) -> Array:
        """RIGHT, WRONG or UNKNOWN for each of the [rows, n] labels."""
        return _states(self.stated, self.complete, rows, labels)

    def precisions(self, top: Array) -> Array:
        """Each row's R-precision, from [rows, n] ranked labels."""
        hits = (self.states(np.arange(len(top)), top) == RIGHT).sum(1)
        return np.asarray(hits / np.clip(np.diff(self.accepted().starts), 1, top.shape[1]))

    def wrong_counts(self, width: int) -> Array:
        """For each label, the rows where it is known to be wrong."""
        complete, wrong = self.complete[owners(self.stated.starts)], self.stated.values == WRONG
        changes = wrong.astype(np.int64) - complete
        return np.asarray(self.complete.sum() + np.bincount(self.stated.columns, changes, width))

    def accepted(self) -> Rows:
        """Each row's right labels."""
        right = self.stated.values == RIGHT
        starts = starts_of(right)[self.stated.starts]
        return Rows(starts, self.stated.columns[right], self.stated.values[right])


class Targets(NamedTuple):
    """What is known of some documents and their segments."""

    documents: Verdicts
    segments: Verdicts  # corrected segments only
    corrected: Array  # [all segments]: the row in `segments`, or -1

    @classmethod
    def of(cls, examples: Sequence[Example], numbers: Mapping[str, int]) -> "Targets":
        """The examples' labels and corrections."""
        starts = starts_of([len(example.spans) for example in examples])
        corrected = np.full(starts[-1], -1)
        verdicts: list[Verdict] = []
        for start, example in zip(starts, examples, strict=False):
            for place, verdict in sorted(example.corrections.items()):
                corrected[start + place] = len(verdicts)
                verdicts.append(verdict)
        documents = Verdicts.of([example.labels for example in examples], numbers)
        return cls(documents, Verdicts.of(verdicts, numbers), corrected)

    def segment_states(self, segment_starts: Array, candidates: Array) -> Array:
        """[segments, n]: what corrections say of each document's candidates."""
        states = np.full((segment_starts[-1], candidates.shape[1]), UNKNOWN, np.int8)
        corrected = self.corrected >= 0
        labels = candidates[owners(segment_starts)[corrected]]
        states[corrected] = self.segments.states(self.corrected[corrected], labels)
        return states

    def named(self, segment_starts: Array, width: int) -> Rows:
        """Each document's labels that its own verdict or a segment's accepts or rejects."""
        holders = owners(segment_starts)[self.corrected >= 0]
        parts = self.documents.stated, self.segments.stated
        rows = np.concatenate([owners(parts[0].starts), holders[owners(parts[1].starts)]])
        columns = np.concatenate([part.columns for part in parts])
        known = np.concatenate([part.values for part in parts]) != UNKNOWN
        entries = np.ones(known.sum()), (rows[known], columns[known])
        return Rows.of(sparse.coo_array(entries, shape=(len(segment_starts) - 1, width)))


@kernel
def _states(stated: Rows, complete: Array, rows: Array, labels: Array) -> Array:
    states = np.empty(labels.shape, np.int8)
    for at, row in enumerate(rows):
        for slot, label in enumerate(labels[at]):
            states[at, slot] = look_up(stated, row, label, WRONG if complete[row] else UNKNOWN)
    return states
