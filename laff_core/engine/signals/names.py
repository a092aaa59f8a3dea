"""The names signal: how a label's names occur in the text, and how often that was right before."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from laff_core.corpus.translations import names_for
from laff_core.engine import spill
from laff_core.engine.arrays import Array, best, kernel, row_ids
from laff_core.engine.batch import Batch, Dataset
from laff_core.engine.evidence import Chunks, Explanation, Shown, locate_chunks, named_tuples
from laff_core.engine.files import NamedArrays, StoredModel
from laff_core.engine.lexicon import Lexicon
from laff_core.engine.mentions import ABBREVIATED, KINDS, SCATTERED, Mentions
from laff_core.engine.results import Match
from laff_core.engine.scores import Scores
from laff_core.engine.signals.base import (
    Columns,
    TrainableSignal,
    TrainingData,
    TrainingDocuments,
    UpdateData,
)
from laff_core.engine.training.targets import RIGHT, UNKNOWN, Verdicts
from laff_core.progress import Listener

MATCHES_SHOWN = 3
LONGEST_NAME = 6  # In words. A longer one is no surer.
FEATURES = (
    *(f"kind {kind}" for kind in KINDS),
    "in title",
    "loosely in title",
    "first position",
    "last position",
    "share of segments",
    "length",
    "preferred",
)
_KIND_COUNT = len(KINDS)
_IN_TITLE, _LOOSELY_IN_TITLE, _FIRST, _LAST, _SHARE, _LENGTH, _PREFERRED = range(
    _KIND_COUNT, len(FEATURES)
)
# The columns of the match record: documents that name a label, those of them that have it, and
# the same for titles.
_NAMED, _RIGHT, _TITLED, _TITLE_RIGHT = _RECORD = range(4)


@dataclass(frozen=True)
class NamesSignal(TrainableSignal):
    """Lexical matching of the labels' names and synonyms, which engine/mentions.py finds."""

    lexicon: Lexicon
    counts: Array  # [labels]: training documents
    record: Array  # [labels, _RECORD]

    leave_one_out_sources = ("names",)

    @classmethod
    def fit(cls, data: TrainingData, listener: Listener) -> Self:
        lexicon = data.setup.lexicon
        record = _match_record(data.dataset, data.targets.documents, len(lexicon.labels))
        return cls(lexicon, data.documents.counts, record)

    def update(self, data: UpdateData, listener: Listener) -> Self:
        """The record stays, and is empty for new labels."""
        lexicon = data.setup.lexicon
        record = np.pad(self.record, ((0, len(lexicon.labels) - len(self.record)), (0, 0)))
        return replace(self, lexicon=lexicon, counts=data.documents.counts, record=record)

    def features(self, batch: Batch, scores: Scores, earlier: Mapping[str, Array]) -> Columns:
        found = _describe(batch.segment_starts, batch.in_title, batch.mentions, scores.mention_ids)
        named, right, titled, title_right = np.moveaxis(self.record[scores.candidates], 2, 0)
        # In a long document, shares would squeeze the first few segments and mentions together.
        lengths = np.diff(batch.segment_starts)[:, None]
        counts, before = np.log1p(found[:, :, _SHARE] * lengths), found[:, :, _FIRST] * lengths
        return {
            "names: segments": counts,
            "names: segments behind most": scores.behind_best(counts),
            "names: segments before": np.log1p(before) + (counts == 0),
            "names: earliness": (counts > 0) / (1 + before),
            **{f"names: {name}": found[:, :, at] for at, name in enumerate(FEATURES)},
            "record: precision": (right + 0.3) / (named + 1),
            "record: title precision": (title_right + 0.6) / (titled + 1),
            "record: recall": (right + 0.5) / (self.counts[scores.candidates] + 1),
            "record: matches": np.log1p(named),
        }

    def explain(self, batch: Batch, scores: Scores, shown: Shown) -> Explanation:
        """The surest places where the label's name or a synonym occurs."""
        positions, places, starts, ends, variants = _surest(
            batch.segment_starts,
            scores.attention,
            scores.mention_kinds,
            scores.mention_ids,
            batch.mentions,
            batch.cached(locate_chunks),
            shown,
        ).T
        labels, languages = (
            self.lexicon.labels,
            [*map(self.lexicon.reader.language_of, batch.examples)],
        )
        found = np.stack([shown.labels[positions], shown.documents[positions], variants], 1)
        names = [names_for(labels[x], languages[at])[variant] for x, at, variant in found.tolist()]
        matches = named_tuples(Match, names, places, starts, ends)
        return {"matches": shown.grouped(positions, matches)}

    def save(self) -> NamedArrays:
        return {"labels/match_record": self.record}

    @classmethod
    def load(cls, stored: StoredModel, lexicon: Lexicon, documents: TrainingDocuments) -> Self:
        record = stored.floats("labels/match_record", stored.label_count, len(_RECORD))
        return cls(lexicon, documents.counts, record)


def _match_record(dataset: Dataset, verdicts: Verdicts, width: int) -> Array:
    starts, record = dataset.segment_starts, np.zeros((width, len(_RECORD)), np.int64)
    # Each segment and each mention is an entry to count.
    for first, end in spill.ranges(starts + dataset.mentions.indptr[starts], weight=4):
        own = np.arange(starts[first], starts[end])
        mentions = dataset.mentions.take(own)
        segments = row_ids(mentions.indptr)
        pairs = (first + row_ids(starts[first : end + 1]))[segments] * width + mentions.labels
        whole = mentions.kinds <= ABBREVIATED
        titled = whole & dataset.in_title[own[segments]]
        for counted, known, right in ((whole, _NAMED, _RIGHT), (titled, _TITLED, _TITLE_RIGHT)):
            documents, labels = np.divmod(np.unique(pairs[counted]), width)
            states = verdicts.states(documents, labels[:, None])[:, 0]
            np.add.at(record[:, known], labels[states != UNKNOWN], 1)
            np.add.at(record[:, right], labels[states == RIGHT], 1)
    return record.astype(np.float32)


@kernel
def _describe(starts: Array, in_title: Array, mentions: Mentions, mention_ids: Array) -> Array:
    """[documents, candidates, FEATURES]"""
    found = np.zeros((len(starts) - 1, mention_ids.shape[1], len(FEATURES)), np.float32)
    for document in range(len(found)):
        first, end = starts[document], starts[document + 1]
        share = np.float32(1 / (end - first))
        rows = found[document]
        rows[:, _FIRST] = 1
        for segment in range(first, end):
            position = (segment - first) * share
            for slot, mention in enumerate(mention_ids[segment]):
                if mention < 0:
                    continue
                row, kind = rows[slot], mentions.kinds[mention]
                row[kind] += 1
                if in_title[segment]:
                    row[_IN_TITLE if kind <= ABBREVIATED else _LOOSELY_IN_TITLE] = 1
                row[_FIRST], row[_LAST] = min(row[_FIRST], position), position + share
                row[_SHARE] += share
                row[_LENGTH] = max(row[_LENGTH], min(mentions.lengths[mention], LONGEST_NAME))
                row[_PREFERRED] = max(row[_PREFERRED], mentions.variants[mention] == 0)
        rows[:, :_KIND_COUNT] = np.log1p(rows[:, :_KIND_COUNT])
    return found


@kernel
def _surest(
    starts: Array,
    attention: Array,
    mention_kinds: Array,
    mention_ids: Array,
    mentions: Mentions,
    chunks: Chunks,
    shown: Shown,
) -> Array:
    """Rows of a place in `shown`, a segment of its document, a start, an end and a variant."""
    matches = np.empty((len(shown.slots) * MATCHES_SHOWN, 5), np.int64)
    count = 0
    for item, slot in enumerate(shown.slots):
        first, end = starts[shown.documents[item] : shown.documents[item] + 2]
        shares, kinds = attention[first:end, slot], mention_kinds[first:end, slot]
        sureness = np.where(kinds >= 0, shares + (SCATTERED + 1 - kinds), np.float32(-1))
        for place in best(sureness, min(MATCHES_SHOWN, (kinds >= 0).sum())):
            segment, at = first + place, mention_ids[first + place, slot]
            extents, shift = chunks.extents[chunks.indptr[segment] :], chunks.shifts[segment]
            low, high = extents[mentions.first_chunks[at], 0], extents[mentions.last_chunks[at], 1]
            matches[count] = item, place, low + shift, high + shift, np.int64(mentions.variants[at])
            count += 1
    return matches[:count]
