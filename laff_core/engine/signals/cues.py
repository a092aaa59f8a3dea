"""The cues signal: phrases that speak for a label, though they need not be its name.

They are mined from documents' labels and from corrected segments. Each label keeps the few that
together cover most of its examples precisely, by greedy set cover.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import compress
from typing import NamedTuple, Self

import numpy as np

from laff_core.corpus.examples import Example, pick
from laff_core.engine.arrays import Array, Csr, best, gather, indptr_of, kernel, row_ids
from laff_core.engine.batch import Batch
from laff_core.engine.cues import (
    LONGEST,
    MISSES_A_WORD,
    UNSEEN_MISSES,
    cue_reason,
    find_phrases,
    first_of_each,
    phrases_of,
    precision,
)
from laff_core.engine.evidence import Explanation, Shown
from laff_core.engine.files import NamedArrays, StoredModel, prefixed, require
from laff_core.engine.key_index import KeyIndex
from laff_core.engine.lexicon import Lexicon
from laff_core.engine.proposals import largest
from laff_core.engine.results import Cue
from laff_core.engine.scores import Scores, link_slots
from laff_core.engine.signals.base import (
    Columns,
    TrainableSignal,
    TrainingData,
    TrainingDocuments,
    UpdateData,
)
from laff_core.engine.tokens import fold, words_of
from laff_core.progress import Listener, Progress

# Mining holds every phrase in memory, so a larger corpus gives an even sample of this many pieces.
MOST_PIECES = 1_500_000
CUES_A_LABEL, SHORTLIST = 12, 200  # A place on the shortlist must fit in a byte.
LEAST_PRECISION = 0.15
# Two words are alike if they begin alike. The commonest short ones are like nothing.
PREFIX, STOP_WORDS = 4, 30
# Logits for a cue that is always right: towards being a candidate, and towards placement in its
# segment. Other segments lose by how far they fall short of the document's best cue.
PROPOSAL, PLACED_HERE, PLACED_ELSEWHERE = 12.0, 4.0, 3.0
REASONS_SHOWN, LEAST_SHOWN = 2, 0.4
# What mining knows of a phrase, side by side since it reads them together. The last are the numbers
# of its words' prefixes, or 0.
_HITS, _OCCURRENCES, _LENGTH, _PREFIXES = range(4)


class CueTable(NamedTuple):
    """Cues in order of their phrases' keys. Each array has one entry for each."""

    keys: Array
    labels: Array
    hits: Array  # Texts that have the phrase and the label.
    occurrences: Array  # Texts that have the phrase.
    precisions: Array


class Occurrences(NamedTuple):
    """The cues in a batch, in order of segment."""

    indptr: Array  # [segments + 1]
    cues: Array  # positions in the table
    phrases: Array  # positions among the batch's phrases
    labels: Array
    precisions: Array


class Matches(NamedTuple):
    """[segments, candidates]: the best cue's precision, its place in `Occurrences` or -1, and the
    noisy-or of all.
    """

    precisions: Array
    places: Array
    noisy_or: Array


@dataclass(frozen=True, eq=False)
class CuesSignal(TrainableSignal):
    """Each label's cue phrases. `wordings` has each as it first stood in the text."""

    table: CueTable
    wordings: Sequence[str]
    label_count: int

    @classmethod
    def fit(cls, data: TrainingData, listener: Listener) -> Self:
        listener(Progress("Finding cue phrases", 0))
        everything = np.ones(data.documents.label_count, bool)
        return cls(*_mine(data, everything), data.documents.label_count)

    def update(self, data: UpdateData, listener: Listener) -> Self:
        """Only the changed documents' labels that have no cue until now get any."""
        wanted = np.zeros(data.documents.label_count, bool)
        labels = data.targets.documents.accepted()
        wanted[labels.columns[: labels.indptr[data.changed]]] = True
        wanted[self.table.labels] = False
        table, wordings = self.table, self.wordings
        if wanted.any():
            added, more = _mine(data, wanted)
            table = CueTable(*map(np.concatenate, zip(table, added, strict=True)))
            table, wordings = _by_key(table, [*wordings, *more])
        return type(self)(table, wordings, len(wanted))

    def banning(self, keys: Mapping[int, Sequence[int]]) -> Self:
        kept = np.ones(len(self.wordings), bool)
        for label, own in keys.items():
            kept &= (self.table.labels != label) | ~np.isin(self.table.keys, own)
        table = CueTable(*(column[kept] for column in self.table))
        return type(self)(table, list(compress(self.wordings, kept)), self.label_count)

    def cues(self, label: int) -> list[Cue]:
        _, labels, hits, occurrences, precisions = self.table
        own = sorted(
            np.flatnonzero(labels == label).tolist(), key=lambda at: -hits[at] * precisions[at] ** 2
        )
        return [Cue(self.wordings[at], int(hits[at]), int(occurrences[at])) for at in own]

    def propose(self, batch: Batch) -> Csr:
        found = batch.cached(self._occurrences)
        rows = Csr(found.indptr[batch.segment_starts], found.labels, PROPOSAL * found.precisions)
        return largest(rows, self.label_count)

    def place(self, batch: Batch, scores: Scores) -> Array:
        here, starts = self._matches(batch, scores).precisions, scores.segment_starts
        strongest = np.maximum.reduceat(here, starts[:-1])[row_ids(starts)]
        return np.asarray(PLACED_HERE * here - PLACED_ELSEWHERE * (strongest - here))

    def features(self, batch: Batch, scores: Scores, earlier: Mapping[str, Array]) -> Columns:
        found = self._matches(batch, scores)
        weights = np.log1p(self.table.hits[batch.cached(self._occurrences).cues])
        best, best_segment, total, hits = _by_document(scores.segment_starts, found, weights)
        return {
            "cues: best": best,
            "cues: best segment": best_segment,
            "cues: segments": np.log1p(total),
            "cues: hits": hits,
            "cues: label's best": self._best_of_label[scores.candidates],
        }

    def explain(self, batch: Batch, scores: Scores, shown: Shown) -> Explanation:
        """The surest cues in the document, unless they only repeat where its name was found."""
        found, starts = self._matches(batch, scores), scores.segment_starts
        _, cues, phrases, _, _ = batch.cached(self._occurrences)
        sure = (found.precisions >= LEAST_SHOWN) & (scores.mention_ids < 0)
        reasons: list[list[object]] = [[] for _ in shown.slots]
        any_sure = np.logical_or.reduceat(sure, starts[:-1])[shown.documents, shown.slots]
        for item in np.flatnonzero(any_sure).tolist():
            slot, (first, end) = shown.slots[item], starts[shown.documents[item] :][:2].tolist()
            segments = first + np.flatnonzero(sure[first:end, slot])
            _, distinct = np.unique(cues[found.places[segments, slot]], return_index=True)
            segments = segments[distinct]
            for at in best(found.precisions[segments, slot], REASONS_SHOWN):
                segment = int(segments[at])
                cue, phrase = (x[found.places[segment, slot]] for x in (cues, phrases))
                counts = self.table.hits[cue], self.table.occurrences[cue]
                reasons[item].append(cue_reason(batch, segment, first, phrase, *counts))
        return {"reasons": reasons}

    def save(self) -> NamedArrays:
        wordings = np.frombuffer("\n".join(self.wordings).encode(), np.uint8)
        return prefixed("cues", self.table._asdict() | {"wordings": wordings})

    @classmethod
    def load(cls, stored: StoredModel, lexicon: Lexicon, documents: TrainingDocuments) -> Self:
        keys = stored.arrays["cues/keys"]
        wordings = stored.arrays["cues/wordings"].tobytes().decode().splitlines()
        require(keys.dtype == np.int64 and keys.shape == (len(wordings),), "cues")
        require(np.all(keys[1:] >= keys[:-1]), "cues")
        labels = stored.indices("cues/labels", len(keys), stored.label_count)
        counts = (stored.floats(f"cues/{name}", len(keys)) for name in CueTable._fields[2:])
        return cls(CueTable(keys, labels, *counts), wordings, stored.label_count)

    @cached_property
    def _index(self) -> tuple[KeyIndex, Array]:
        """The distinct keys, and where each one's cues start in the table."""
        keys, firsts = np.unique(self.table.keys, return_index=True)
        return KeyIndex(keys), np.append(firsts, len(self.table.keys)).astype(np.int64)

    @cached_property
    def _best_of_label(self) -> Array:
        found = np.zeros(self.label_count, np.float32)
        np.maximum.at(found, self.table.labels, self.table.precisions)
        return found

    def _occurrences(self, batch: Batch) -> Occurrences:
        """Ask through `batch.cached`. Of a phrase that a segment repeats, the first counts."""
        phrases, (keys, starts) = batch.cached(phrases_of), self._index
        rows = keys.positions(phrases.keys)
        known = np.flatnonzero(rows >= 0)
        indptr = np.searchsorted(known, phrases.indptr)
        firsts = first_of_each(indptr, rows[known])
        indptr, known = indptr_of(firsts)[indptr], known[firsts]
        ends, cues = gather(starts, rows[known])
        labels, precisions = self.table.labels[cues], self.table.precisions[cues]
        return Occurrences(ends[indptr], cues, known[row_ids(ends)], labels, precisions)

    def _matches(self, batch: Batch, scores: Scores) -> Matches:
        def find(batch: Batch) -> Matches:
            found, starts = batch.cached(self._occurrences), scores.segment_starts
            return Matches(*_strongest(found, starts, scores.candidates, self.label_count))

        return batch.cached(find, key=(self, scores.candidates.tobytes()))


def _mine(data: TrainingData, wanted: Array) -> tuple[CueTable, list[str]]:
    """The cues of the wanted labels."""
    lexicon, everything = data.setup.lexicon, data.dataset.examples
    stride = len(data.dataset.bags.columns) // MOST_PIECES + 1
    examples = list(pick(everything, range(0, len(everything), stride)))
    texts, accepted = _texts(examples, lexicon.numbers)
    tokens = lexicon.reader.read(examples)
    phrases = find_phrases(tokens.word_starts, tokens.stems)
    keys, places, incidence = phrases.incidence(texts, accepted.height)
    occurrences = np.bincount(incidence.indices, minlength=len(keys)).astype(np.float32)
    first_words, lengths = phrases.first_words[places], phrases.lengths[places]

    # Words as they were written, in the order of `tokens`.
    words = [word for x in examples for span in x.spans for word in words_of(x.quote(span))]
    uses = Counter(words)
    numbers: dict[str, int] = {}
    prefix = cache(lambda word: numbers.setdefault(fold(word)[:PREFIX], len(numbers) + 1))
    prefixes = {word: prefix(word) for word in uses}
    prefixes |= {word: 0 for word, _ in uses.most_common(STOP_WORDS) if len(word) <= PREFIX}
    positives = Csr.of(accepted.matrix(len(wanted)).T * wanted[:, None] > 0)
    names = [
        list({prefix(word) for name in (x.name, *x.synonyms) for word in words_of(name)})
        if used
        else []
        for x, used in zip(lexicon.labels, np.diff(positives.indptr), strict=True)
    ]
    in_order = np.fromiter(map(prefixes.__getitem__, words), np.int32, len(words))
    facts = np.zeros((len(keys), _PREFIXES + LONGEST), np.int32)
    facts[:, _OCCURRENCES], facts[:, _LENGTH] = occurrences, lengths
    for step in range(LONGEST):
        facts[:, _PREFIXES + step] = in_order.take(first_words + step, mode="clip") * (
            step < lengths
        )
    chosen, labels, hits, credits = _cover(
        Csr.of(incidence), positives, facts, Csr.marking(names), len(numbers) + 1
    )
    precisions = precision(hits, occurrences[chosen], lengths[chosen], credits)
    extents = zip(first_words[chosen].tolist(), lengths[chosen].tolist(), strict=True)
    wordings = [" ".join(words[first : first + length]) for first, length in extents]
    return _by_key(CueTable(keys[chosen], labels, hits, occurrences[chosen], precisions), wordings)


def _by_key(table: CueTable, wordings: Sequence[str]) -> tuple[CueTable, list[str]]:
    order = np.argsort(table.keys, kind="stable")
    return CueTable(*(column[order] for column in table)), [wordings[at] for at in order]


def _texts(examples: Sequence[Example], numbers: Mapping[str, int]) -> tuple[Array, Csr]:
    """The text that each segment counts in, and each text's labels.

    A corrected segment is a text of its own. The rest of a document is another, with the labels
    that no correction has placed.
    """
    texts: list[int] = []
    labels: list[list[int]] = []

    def add(ids: frozenset[str]) -> int:
        labels.append([numbers[id] for id in ids if id in numbers])
        return len(labels) - 1

    for example in examples:
        verdicts = example.corrections
        rest = add(example.labels.accepted.difference(*(x.accepted for x in verdicts.values())))
        places = range(len(example.spans))
        texts += [add(verdicts[at].accepted) if at in verdicts else rest for at in places]
    return np.array(texts, np.int64), Csr.marking(labels)


@kernel
def _strongest(
    found: Occurrences, starts: Array, candidates: Array, width: int
) -> tuple[Array, Array, Array]:
    """The arrays of `Matches`."""
    shape = starts[-1], candidates.shape[1]
    precisions, noisy_or = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
    places = np.full(shape, -1, np.int32)
    slots, repeats = np.full(width, -1, np.int32), np.empty(shape[1], np.int32)
    for document in range(len(candidates)):
        link_slots(candidates[document], slots, repeats)
        for segment in range(starts[document], starts[document + 1]):
            for at in range(found.indptr[segment], found.indptr[segment + 1]):
                slot, value = slots[found.labels[at]], found.precisions[at]
                while slot >= 0:
                    noisy_or[segment, slot] += value * (1 - noisy_or[segment, slot])
                    if value > precisions[segment, slot]:
                        precisions[segment, slot], places[segment, slot] = value, at
                    slot = repeats[slot]
        for label in candidates[document]:
            slots[label] = -1
    return precisions, places, noisy_or


@kernel
def _by_document(starts: Array, found: Matches, weights: Array) -> Array:
    """[4, documents, candidates]: the top precision and noisy-or, the sum of precisions, and the
    top precision times its cue's weight.
    """
    pooled = np.zeros((4, len(starts) - 1, found.places.shape[1]), np.float32)
    for row in range(len(starts) - 1):
        for segment in range(starts[row], starts[row + 1]):
            for slot in range(pooled.shape[2]):
                at = found.places[segment, slot]
                if at >= 0:
                    value = found.precisions[segment, slot]
                    pooled[0, row, slot] = max(pooled[0, row, slot], value)
                    pooled[1, row, slot] = max(pooled[1, row, slot], found.noisy_or[segment, slot])
                    pooled[2, row, slot] += value
                    pooled[3, row, slot] = max(pooled[3, row, slot], value * weights[at])
    return pooled


@kernel
def _cover(
    incidence: Csr, positives: Csr, facts: Array, names: Csr, prefix_count: int
) -> tuple[Array, Array, Array, Array]:
    """Each label's cues: their phrases, labels, hits, and shares of words like the label's name."""
    room, size = CUES_A_LABEL * len(positives.indptr), 0
    chosen, labels = np.empty(room, np.int32), np.empty(room, np.int32)
    chosen_hits, chosen_credits = np.empty(room, np.float32), np.empty(room, np.float32)
    named, slots = np.zeros(prefix_count, np.int32), np.zeros(len(facts), np.uint8)
    touched, hits = np.empty(len(facts) + 1, np.int32), np.empty(len(facts), np.float32)
    credits, precisions = np.empty(len(facts), np.float32), np.empty(len(facts), np.float32)
    worth = np.empty(len(facts), np.float32)
    for label in range(len(positives.indptr) - 1):
        texts = positives.columns[positives.indptr[label] : positives.indptr[label + 1]]
        for at in range(names.indptr[label], names.indptr[label + 1]):
            named[names.columns[at]] = label + 1
        count = 0
        for text in texts:
            for at in range(incidence.indptr[text], incidence.indptr[text + 1]):
                phrase = touched[count] = incidence.columns[at]
                count += facts[phrase, _HITS] == 0
                facts[phrase, _HITS] += 1

        kept = 0
        for at in range(count):
            phrase, alike = touched[at], 0
            own, facts[phrase, _HITS] = facts[phrase, _HITS], 0
            occurrences, length = facts[phrase, _OCCURRENCES], facts[phrase, _LENGTH]
            for step in range(LONGEST):
                alike += named[facts[phrase, _PREFIXES + step]] == label + 1
            # Most of a text's phrases occur in it alone, and say nothing of another.
            if (own + alike > 1) & (own + 1 >= LEAST_PRECISION * (occurrences + 1)):
                touched[kept], hits[kept], credits[kept] = phrase, own, alike / length
                misses = UNSEEN_MISSES - credits[kept] + MISSES_A_WORD * (length - 1)
                precisions[kept] = (hits[kept] + credits[kept]) / (occurrences + misses)
                worth[kept] = hits[kept] * precisions[kept] ** 2
                kept += precisions[kept] >= LEAST_PRECISION
        shortlist = best(worth[:kept], SHORTLIST)

        # The first column is for the phrases that are not on the shortlist.
        covers = np.zeros((len(texts), len(shortlist) + 1), np.uint8)
        uncovered = np.zeros(len(shortlist) + 1, np.int32)  # Texts, by cue.
        for slot in range(len(shortlist)):
            slots[touched[shortlist[slot]]], uncovered[slot + 1] = slot + 1, hits[shortlist[slot]]
        for row in range(len(texts)):
            for at in range(incidence.indptr[texts[row]], incidence.indptr[texts[row] + 1]):
                covers[row, slots[incidence.columns[at]]] = 1
        for _ in range(CUES_A_LABEL):
            top, most = -1, 0.0
            for slot in range(len(shortlist)):
                gain = uncovered[slot + 1] * precisions[shortlist[slot]] ** 2
                if gain > most:
                    top, most = slot, gain
            if top < 0:
                break
            at = shortlist[top]
            chosen[size], labels[size] = touched[at], label
            chosen_hits[size], chosen_credits[size], size = hits[at], credits[at], size + 1
            for row in range(len(texts)):
                if covers[row, top + 1]:
                    for slot in range(len(uncovered)):
                        uncovered[slot] -= covers[row, slot]
                        covers[row, slot] = 0
        for at in shortlist:
            slots[touched[at]] = 0
    return chosen[:size], labels[:size], chosen_hits[:size], chosen_credits[:size]
