"""Training targets: what is known of documents' and segments' labels, as arrays."""

from array import array
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse

from laff_core.corpus.examples import Example, Verdict
from laff_core.engine import spill
from laff_core.engine.arrays import Array, Csr, indptr_of, kernel, look_up, row_ids

RIGHT, WRONG, UNKNOWN = 1, 0, -1


class Verdicts(NamedTuple):
    """One verdict a row. `stated` holds the exceptions to what `complete` implies.

    A complete list says nothing of the labels in its row of `later`. Rows share those, since a
    new edition of a vocabulary can add thousands of labels to every list.
    """

    complete: Array
    stated: Csr
    eras: Array  # [rows]: the row in `later`
    later: Csr

    @classmethod
    def of(cls, verdicts: Iterable[Verdict], numbers: Mapping[str, int]) -> "Verdicts":
        """Verdicts as arrays, without the labels that `numbers` lacks."""
        complete, eras, starts = bytearray(), array("i"), array("q", [0])
        columns, values, laters = array("i"), array("f"), dict[frozenset[str], int]()
        for verdict in verdicts:
            states = dict.fromkeys(verdict.rejected, WRONG) | dict.fromkeys(verdict.accepted, RIGHT)
            row = sorted((numbers[id], state) for id, state in states.items() if id in numbers)
            columns.extend([number for number, _ in row])
            values.extend([state for _, state in row])
            starts.append(len(columns))
            complete.append(verdict.complete)
            eras.append(laters.setdefault(verdict.later, len(laters)))
        stated = Csr(np.array(starts, np.int64), np.array(columns), np.array(values))
        later = Csr.marking([[numbers[id] for id in ids if id in numbers] for ids in laters])
        return cls(np.array(complete, bool), stated, np.array(eras), later)

    @classmethod
    def stating(cls, complete: Array, stated: Csr) -> "Verdicts":
        """Verdicts with every exception in `stated`, where a label may be UNKNOWN."""
        return cls(complete, stated, np.zeros(len(complete), np.int32), Csr.marking([()]))

    def spelled_out(self, width: int) -> "Verdicts":
        """The same verdicts, with each row's later labels in `stated`."""
        if not len(self.later.columns):
            return self
        # Shifted above zero, and so that what was stated outweighs a later label's 1.
        said = self.stated._replace(values=self.stated.values + 1 - UNKNOWN)
        both = Csr.of(said.matrix(width).maximum(self.later.take(self.eras).matrix(width)))
        return self.stating(self.complete, both._replace(values=both.values - 1 + UNKNOWN))

    def states(self, rows: Array, labels: Array) -> Array:
        """RIGHT, WRONG or UNKNOWN for each of the [rows, n] labels."""
        return _states(self, rows, labels)

    def precisions(self, top: Array) -> Array:
        """Each row's R-precision, from [rows, n] ranked labels."""
        hits = (self.states(np.arange(len(top)), top) == RIGHT).sum(1)
        return np.asarray(hits / np.clip(np.diff(self.accepted().indptr), 1, top.shape[1]))

    def wrong_counts(self, width: int) -> Array:
        """For each label, the rows where it is known to be wrong."""
        lists = np.bincount(self.eras[self.complete], minlength=self.later.height)
        unknown = np.bincount(self.later.columns, lists[row_ids(self.later.indptr)], width)
        counts = self.complete.sum() - unknown.astype(np.float64)
        unstated = self._replace(stated=Csr.marking([]).padded(len(self.complete)))
        for first, end in spill.ranges(self.stated.indptr):
            starts, labels, states = spill.between(self.stated, first, end)
            implied = unstated.states(first + row_ids(starts), labels[:, None].astype(np.int64))
            changes = (states == WRONG).astype(np.int64) - (implied[:, 0] == WRONG)
            counts += np.bincount(labels, changes, width)
        return np.asarray(counts)

    def accepted(self) -> Csr:
        """Each row's right labels."""
        right = self.stated.values == RIGHT
        if right.all():
            return self.stated
        starts = indptr_of(right)[self.stated.indptr]
        return Csr(starts, self.stated.columns[right], self.stated.values[right])


class Targets(NamedTuple):
    """What is known of some documents and their segments."""

    documents: Verdicts
    segments: Verdicts  # corrected segments only
    corrected: Array  # [all segments]: the row in `segments`, or -1
    marked: Array  # [all segments]: whether it has such a row

    @classmethod
    def of(
        cls, examples: Iterable[Example], numbers: Mapping[str, int], scratch: Path | None = None
    ) -> "Targets":
        """The examples' labels and corrections, in one pass over them."""
        places, verdicts, size = array("q"), list[Verdict](), 0

        def labels() -> Iterator[Verdict]:
            nonlocal size
            for example in examples:
                for place, verdict in sorted(example.corrections.items()):
                    places.append(size + place)
                    verdicts.append(verdict)
                size += len(example.spans)
                yield example.labels

        documents = Verdicts.of(labels(), numbers)
        corrected, marked = spill.zeros(size, np.int64, scratch), spill.zeros(size, bool, scratch)
        corrected[:], at = -1, np.array(places, np.int64)
        corrected[at], marked[at] = np.arange(len(at)), True
        return cls(documents, Verdicts.of(verdicts, numbers), corrected, marked)

    def segment_states(self, segment_starts: Array, candidates: Array) -> Array:
        """[segments, n]: what corrections say of each document's candidates."""
        states = np.full((segment_starts[-1], candidates.shape[1]), UNKNOWN, np.int8)
        labels = candidates[row_ids(segment_starts)[self.marked]]
        states[self.marked] = self.segments.states(self.corrected[self.marked], labels)
        return states

    def named(self, segment_starts: Array, width: int) -> Csr:
        """Each document's labels that its own verdict or a segment's accepts or rejects."""
        holders = np.searchsorted(segment_starts, np.flatnonzero(self.marked), "right") - 1
        own, theirs = self.documents.stated, self.segments.stated
        entries = theirs.values != UNKNOWN, (holders[row_ids(theirs.indptr)], theirs.columns)
        said = own._replace(values=own.values != UNKNOWN).matrix(width)
        return Csr.of(said + sparse.csr_array(entries, shape=said.shape))


@kernel
def _states(verdicts: Verdicts, rows: Array, labels: Array) -> Array:
    states = np.empty(labels.shape, np.int8)
    for at, row in enumerate(rows):
        era = int(verdicts.eras[row])
        for slot, label in enumerate(labels[at]):
            wrong = verdicts.complete[row] and look_up(verdicts.later, era, label) == 0
            states[at, slot] = look_up(verdicts.stated, row, label, WRONG if wrong else UNKNOWN)
    return states
