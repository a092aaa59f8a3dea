"""Segments as a model has read them: all that the sentence learner needs, without their text."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, groupby
from typing import Self

import numpy as np

from laff_core.corpus.examples import Verdict
from laff_core.engine.arrays import Array, Csr, gather, indptr_of, row_ids
from laff_core.engine.batch import Batch
from laff_core.engine.cues import Phrases, find_phrases
from laff_core.engine.files import NamedArrays, StoredModel, csr_arrays, require

# Uncorrected segments kept of each corrected document. They show what is usual in its text.
BACKGROUND = 12
PRIOR_LABELS = 10
_PART = "corrections"
_ARRAYS = "places", "vectors", "positions", "word_starts", "stems", "unseen", "absorbed"
_UNKNOWN = Verdict()


def top_priors(probabilities: Array, labels: Array) -> Csr:
    """Each segment's likeliest labels, from [segments, n] probabilities and their labels."""
    top = np.argsort(-probabilities, axis=1, kind="stable")[:, :PRIOR_LABELS]
    labels, values = (np.take_along_axis(x, top, 1) for x in (labels, probabilities))
    indptr = np.arange(len(top) + 1) * top.shape[1]
    return Csr(indptr, labels.ravel().astype(np.int32), values.ravel().astype(np.float32))


def relative_positions(segment_starts: Array) -> Array:
    """Where each segment stands in its document, from 0 to 1."""
    document = row_ids(segment_starts)
    number = np.arange(len(document)) - segment_starts[document]
    return np.asarray((number + 0.5) / np.diff(segment_starts)[document], np.float32)


@dataclass(frozen=True)
class EncodedSegments:
    """Segments as a model reads them. Each field has a row for each, the oldest first."""

    documents: Sequence[str]  # The id of its document.
    places: Array  # Its position among that document's segments.
    verdicts: Sequence[Verdict]  # Empty for one that was not corrected.
    vectors: Array  # float16
    positions: Array
    word_starts: Array
    stems: Array
    # Its likeliest labels without the sentence learner, and whether the model that said so had
    # yet to see its document. Only then do they show how far that model can be trusted.
    priors: Csr
    unseen: Array
    # Whether the model has since been trained on it in full, and has made up for those priors.
    absorbed: Array

    def __len__(self) -> int:
        return len(self.documents)

    @cached_property
    def corrected(self) -> Array:
        """Whether each has a verdict."""
        return np.array([verdict != _UNKNOWN for verdict in self.verdicts], bool)

    def document_starts(self) -> Array:
        """The index pointer of their documents."""
        return indptr_of([len(list(run)) for _, run in groupby(self.documents)])

    def corrected_documents(self) -> frozenset[str]:
        return frozenset(compress(self.documents, self.corrected))

    def phrases(self) -> Phrases:
        return find_phrases(self.word_starts, self.stems)

    @classmethod
    def of(cls, batch: Batch, priors: Csr, unseen: Sequence[bool]) -> Self:
        """All of a batch's segments. `unseen` is by document."""
        document = row_ids(batch.segment_starts)
        return cls(
            [batch.examples[at].id for at in document],
            np.arange(len(document)) - batch.segment_starts[document],
            [x.corrections.get(at, _UNKNOWN) for x in batch.examples for at in range(len(x.spans))],
            batch.encoded.texts.astype(np.float16),
            relative_positions(batch.segment_starts),
            batch.tokens.word_starts,
            batch.tokens.stems,
            priors,
            np.array(unseen, bool)[document],
            np.zeros(len(document), bool),
        )

    def to_learn(self, every: bool = False) -> Self:
        """Of whole documents: the corrected segments, and a few others of theirs or of `every`."""
        starts = self.document_starts()
        strides = (np.diff(starts) // BACKGROUND + 1)[row_ids(starts)]
        touched = np.logical_or.reduceat(self.corrected, starts[:-1])[row_ids(starts)]
        others = (touched | every) & (self.places % strides == strides // 2)
        return self.take(np.flatnonzero(self.corrected | others))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(
            [id for part in parts for id in part.documents],
            np.concatenate([part.places for part in parts]),
            [verdict for part in parts for verdict in part.verdicts],
            np.concatenate([part.vectors for part in parts]),
            np.concatenate([part.positions for part in parts]),
            indptr_of(np.concatenate([np.diff(part.word_starts) for part in parts])),
            np.concatenate([part.stems for part in parts]),
            Csr.stack([part.priors for part in parts]),
            np.concatenate([part.unseen for part in parts]),
            np.concatenate([part.absorbed for part in parts]),
        )

    def take(self, rows: Array) -> Self:
        word_starts, words = gather(self.word_starts, rows)
        return replace(
            self,
            documents=[self.documents[row] for row in rows],
            places=self.places[rows],
            verdicts=[self.verdicts[row] for row in rows],
            vectors=self.vectors[rows],
            positions=self.positions[rows],
            word_starts=word_starts,
            stems=self.stems[words],
            priors=self.priors.take(rows),
            unseen=self.unseen[rows],
            absorbed=self.absorbed[rows],
        )

    def uncorrected(self) -> Self:
        return replace(self, verdicts=[_UNKNOWN] * len(self))

    def in_order_of(self, documents: Iterable[str]) -> Self:
        ranks = {id: rank for rank, id in enumerate(documents)}
        return self.take(np.argsort([ranks[id] for id in self.documents], kind="stable"))

    def without(self, documents: Container[str]) -> Self:
        others = (id not in documents for id in self.documents)
        return self.take(np.fromiter(compress(range(len(self)), others), np.int64))

    def describe(self) -> dict[str, object]:
        """The ids and verdicts, as JSON can hold them."""
        laters = {verdict.later: None for verdict in self.verdicts}
        eras = {later: number for number, later in enumerate(laters)}
        return {
            "documents": self.documents,
            "verdicts": [
                [sorted(x.accepted), sorted(x.rejected), x.complete, eras[x.later]]
                for x in self.verdicts
            ],
            "later": list(map(sorted, laters)),
        }

    def save(self) -> NamedArrays:
        arrays = {f"{_PART}/{name}": getattr(self, name) for name in _ARRAYS}
        return arrays | csr_arrays(f"{_PART}/priors", self.priors)

    @classmethod
    def of_arrays(
        cls, documents: Sequence[str], verdicts: Sequence[Verdict], arrays: NamedArrays
    ) -> Self:
        """From what `save` gave."""
        priors = Csr(*(arrays[f"{_PART}/priors/{x}"] for x in ("starts", "columns", "values")))
        own = {name: arrays[f"{_PART}/{name}"] for name in _ARRAYS}
        return cls(documents=documents, verdicts=verdicts, priors=priors, **own)

    @classmethod
    def load(cls, stored: StoredModel, width: int) -> Self | None:
        """Those of a stored model, if it has any. `width` is that of its encoder."""
        if (described := stored.description.get(_PART)) is None:
            return None
        size, laters = len(described["documents"]), list(map(frozenset, described["later"]))
        verdicts = [
            Verdict(frozenset(accepted), frozenset(rejected), bool(complete), laters[era])
            for accepted, rejected, complete, era in described["verdicts"]
        ]
        for name, kind in (("places", np.int64), ("unseen", bool), ("absorbed", bool)):
            array = stored.arrays[f"{_PART}/{name}"]
            require(array.dtype == kind and array.shape == (size,), _PART)
        stems = stored.arrays[f"{_PART}/stems"]
        require(stems.dtype == np.int64 and stems.ndim == 1 and len(verdicts) == size, _PART)
        stored.floats(f"{_PART}/vectors", size, width)
        stored.floats(f"{_PART}/positions", size)
        stored.indptr(f"{_PART}/word_starts", size, len(stems))
        stored.csr(f"{_PART}/priors", size, stored.label_count)
        return cls.of_arrays(list(map(str, described["documents"])), verdicts, stored.arrays)
