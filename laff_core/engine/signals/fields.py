"""The fields signal: which labels went with a field's values and words, and which it names.

It reads only the fields that a project has chosen, and has no features if there are none.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import islice
from typing import NamedTuple, Self
from zlib import crc32

import numpy as np
from scipy import sparse

from laff_core.corpus.examples import Example
from laff_core.corpus.record_fields import values_of
from laff_core.corpus.records import Span
from laff_core.engine.arrays import Array, Csr, gather, indptr_of, row_ids
from laff_core.engine.batch import Batch
from laff_core.engine.evidence import Explanation, Shown
from laff_core.engine.files import NamedArrays, StoredModel, csr_arrays, require
from laff_core.engine.lexicon import Lexicon
from laff_core.engine.mentions import NEAR, STEMMED
from laff_core.engine.results import Reason
from laff_core.engine.scores import Scores
from laff_core.engine.signals.base import (
    Columns,
    TrainableSignal,
    TrainingData,
    TrainingDocuments,
    UpdateData,
)
from laff_core.engine.tokens import WORD
from laff_core.progress import Listener

BUCKETS, MOST_WORDS = 1 << 31, 64
# A key's precision counts so many more misses than were seen. Below the least it is not kept.
UNSEEN_MISSES, LEAST_PRECISION, LEAST_SHOWN = 1.0, 0.02, 0.3
PROPOSAL_LOGITS = 8.0
# How sure a label's name is as a whole value, and as a part of one.
WHOLE, PART = 1.0, 0.5
# The ranker is fitted with the fields of one document in so many hidden, since a text may come
# without them.
HIDDEN_ONE_IN = 5


class Found(NamedTuple):
    """What one field says of a batch. The matrices are [documents, labels]."""

    by_value: sparse.csr_array  # the best precision among its values
    by_word: sparse.csr_array
    named: sparse.csr_array
    seen: Array  # [documents]: how often its commonest value was seen in training, or -1


@dataclass(frozen=True, eq=False)
class FieldsSignal(TrainableSignal):
    """Co-occurrence counts of labels with hashed keys: each field's values, and their words."""

    names: tuple[str, ...]
    keys: Csr  # by training document
    lexicon: Lexicon
    documents: TrainingDocuments

    @classmethod
    def fit(cls, data: TrainingData, listener: Listener) -> Self:
        names = data.setup.fields
        keys = _keys_of(data.dataset.examples if names else (), names)
        return cls(names, keys, data.setup.lexicon, data.documents)

    def update(self, data: UpdateData, listener: Listener) -> Self:
        keys = self.keys
        if self.names:
            changed = _keys_of(data.dataset.examples[: data.changed], self.names)
            keys = Csr.stack([keys.take(data.kept), changed])
        return replace(self, keys=keys, lexicon=data.setup.lexicon, documents=data.documents)

    def propose(self, batch: Batch) -> Csr | None:
        parts = [part for found in batch.cached(self._found) for part in found[:3]]
        return Csr.of(PROPOSAL_LOGITS * reduce(sparse.csr_array.maximum, parts)) if parts else None

    def features(self, batch: Batch, scores: Scores, earlier: Mapping[str, Array]) -> Columns:
        columns: Columns = {}
        cells = np.arange(len(scores.candidates))[:, None], scores.candidates
        for at, found in enumerate(batch.cached(self._found)):
            for name, part in zip(Found._fields[:3], found[:3], strict=True):
                columns[f"fields: {at} {name}"] = np.sqrt(part[cells].toarray())
            columns[f"fields: {at} seen"] = np.log(2 + found.seen)[:, None]
        return columns

    def explain(self, batch: Batch, scores: Scores, shown: Shown) -> Explanation:
        """Such as "series “Soil Science”: 14 of 15 documents"."""
        if not (self.names and len(shown.labels)):
            return {}
        reasons: list[list[Reason]] = [[] for _ in shown.labels]
        for name, found in zip(self.names, batch.cached(self._found), strict=True):
            named, sure = (x[shown.documents, shown.labels] for x in (found.named, found.by_value))
            for at in np.flatnonzero((named > 0) | (sure >= LEAST_SHOWN)):
                example, label = batch.examples[shown.documents[at]], shown.labels[at]
                text = f"its name is in {name}" if named[at] else self._record(example, name, label)
                reasons[at].append(Reason(text))
        return {"reasons": reasons}

    def save(self) -> NamedArrays:
        names = np.frombuffer(json.dumps(self.names).encode(), np.uint8)
        return {"fields/names": names} | csr_arrays("fields", self.keys) if self.names else {}

    @classmethod
    def load(cls, stored: StoredModel, lexicon: Lexicon, documents: TrainingDocuments) -> Self:
        if not stored.has("fields"):
            return cls((), Csr.marking([]), lexicon, documents)
        names = json.loads(stored.arrays["fields/names"].tobytes())
        require(isinstance(names, list) and all(isinstance(x, str) for x in names), "fields")
        keys = stored.csr("fields", len(documents.ids), BUCKETS)
        return cls(tuple(names), keys, lexicon, documents)

    @cached_property
    def _table(self) -> tuple[Array, Array, Csr]:
        """The distinct keys, how many documents have each, and [keys, labels] precisions."""
        keys, columns, totals = np.unique(
            self.keys.columns, return_inverse=True, return_counts=True
        )
        own = self.keys._replace(columns=columns.astype(np.int32)).matrix(len(keys))
        hits = sparse.csr_array(own.T @ self.documents.labels.matrix(self.documents.label_count))
        hits.data /= totals[row_ids(hits.indptr)] + UNSEEN_MISSES
        hits.data[hits.data < LEAST_PRECISION] = 0
        hits.eliminate_zeros()
        return keys, totals, Csr.of(hits)

    def _found(self, batch: Batch) -> list[Found]:
        """One for each field. Ask through `batch.cached`."""
        return [self._read(batch.examples, name) for name in self.names]

    def _read(self, examples: Sequence[Example], name: str) -> Found:
        values = [values_of(example.fields.get(name, "")) for example in examples]
        owners, rows = self._rows([_value_keys(name, own) for own in values])
        seen = np.array([-(not own) for own in values], np.float32)
        np.maximum.at(seen, owners, self._table[1][rows])
        by_word = self._best(len(values), *self._rows([_word_keys(name, own) for own in values]))
        return Found(
            self._best(len(values), owners, rows), by_word, self._named(examples, values), seen
        )

    def _rows(self, keys: Sequence[Sequence[int]]) -> tuple[Array, Array]:
        """For each known one of the documents' keys, its document and its row in the table."""
        known, wanted = self._table[0], Csr.marking(keys)
        rows = np.searchsorted(known, wanted.columns)
        is_known = rows < len(known)
        is_known[is_known] = known[rows[is_known]] == wanted.columns[is_known]
        return row_ids(wanted.indptr)[is_known], rows[is_known]

    def _best(self, height: int, owners: Array, rows: Array) -> sparse.csr_array:
        precisions = self._table[2]
        starts, entries = gather(precisions.indptr, rows)
        labels, values = precisions.columns[entries], precisions.values[entries]
        return self._maxima(height, owners[row_ids(starts)], labels, values)

    def _named(self, examples: Sequence[Example], values: Sequence[list[str]]) -> sparse.csr_array:
        """Each value is read as a segment, in its document's language."""
        filled = np.flatnonzero(list(map(len, values)))
        if not len(filled):
            return sparse.csr_array((len(values), self.documents.label_count), dtype=np.float32)
        tokens, read = self.lexicon.read(
            [_as_text(*x) for x in zip(examples, values, strict=True) if x[1]]
        )
        found, segments = read.mentions, row_ids(read.mentions.indptr)
        whole = (found.kinds <= STEMMED) & (found.lengths == np.diff(tokens.word_starts)[segments])
        sureness = np.where(whole, WHOLE, PART * (found.kinds <= NEAR)).astype(np.float32)
        owners = filled[row_ids(read.segment_starts)[segments]]
        return self._maxima(len(values), owners, found.labels, sureness)

    def _maxima(self, height: int, owners: Array, labels: Array, values: Array) -> sparse.csr_array:
        width, order = self.documents.label_count, np.argsort(-values, kind="stable")
        best = order[np.unique((owners * width + labels)[order], return_index=True)[1]]
        return sparse.csr_array((values[best], (owners[best], labels[best])), (height, width))

    def _record(self, example: Example, name: str, label: int) -> str:
        """The counts of the value that speaks most for the label."""
        values = values_of(example.fields[name])
        places, rows = self._rows([_value_keys(name, [value]) for value in values])
        precisions = self._best(len(values), places, rows)[:, [label]].toarray()[places, 0]
        best = precisions.argmax()
        total = self._table[1][rows[best]]
        hits = round(precisions[best] * (total + UNSEEN_MISSES))
        return f"{name} “{values[places[best]]}”: {hits} of {total} documents"


def sometimes_without_fields(examples: Sequence[Example]) -> list[Example]:
    """The examples, some with their fields hidden. Each one's fate depends on its id alone."""
    return [
        replace(x, fields={}) if x.fields and _key(x.id) % HIDDEN_ONE_IN == 0 else x
        for x in examples
    ]


def _keys_of(examples: Iterable[Example], names: Sequence[str]) -> Csr:
    parts, source = [Csr.marking([])], iter(examples)
    while some := list(islice(source, 10_000)):
        parts.append(Csr.marking([_all_keys(example, names) for example in some]))
    return Csr.stack(parts)


def _all_keys(example: Example, names: Sequence[str]) -> list[int]:
    keys: set[int] = set()
    for name in names:
        values = values_of(example.fields.get(name, ""))
        keys.update(_value_keys(name, values), _word_keys(name, values))
    return list(keys)


def _value_keys(name: str, values: Iterable[str]) -> list[int]:
    return list({_key(f"{name}\0{value.casefold()}") for value in values})


def _word_keys(name: str, values: Iterable[str]) -> list[int]:
    words = dict.fromkeys(WORD.findall(" ".join(values).casefold()))
    return [_key(f"{name}\1{word}") for word in islice(words, MOST_WORDS)]


def _key(text: str) -> int:
    return crc32(text.encode(errors="replace")) % BUCKETS


def _as_text(example: Example, values: Sequence[str]) -> Example:
    starts = indptr_of([len(value) + 1 for value in values]).tolist()
    spans = [Span("text", at, at + len(x)) for at, x in zip(starts, values, strict=False)]
    return Example(example.id, "", "\n".join(values), spans, language=example.language)
