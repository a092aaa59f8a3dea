"""Finds labels' names and synonyms in text: stemmed, and in any word order."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from laff_core.corpus.records import Label
from laff_core.corpus.translations import names_for
from laff_core.engine.arrays import Array, gather, indptr_of, kernel, row_ids
from laff_core.engine.files import NamedArrays, StoredModel, prefixed, require
from laff_core.engine.key_index import KeyIndex
from laff_core.engine.tokens import TokenReader, Tokens

# How a name was found, from the surest way to the least sure.
LITERAL, STEMMED, ABBREVIATED, NESTED, NEAR, SCATTERED = KINDS = tuple(range(6))
NEAR_SLACK = 2  # Words allowed in between, as in "cancer of the breast".
REACH = 25  # How far apart the words of a scattered name may be.
QUALIFIER = re.compile(r"\s+\([^()]*\)$")


class NameIndex(NamedTuple):
    """Every distinct name, as a set of terms, filed under the rarest of them."""

    stems: Array  # [terms], sorted
    filed_starts: Array  # [terms + 1]: names are sorted by the term they are filed under
    term_starts: Array  # [names + 1]
    terms: Array
    labels: Array  # [names]
    variants: Array  # [names]: a position in `names_for`, where 0 is the preferred name
    forms: Array  # [names]: the sum of the words' hashes as written

    def save(self, part: str) -> NamedArrays:
        return prefixed(part, self._asdict())

    @classmethod
    def load(
        cls, stored: StoredModel, part: str, labels: Sequence[Label], language: str
    ) -> "NameIndex":
        stems, forms = stored.arrays[f"{part}/stems"], stored.arrays[f"{part}/forms"]
        require(stems.ndim == forms.ndim == 1, part)
        names, terms = len(forms), len(stored.arrays[f"{part}/terms"])
        numbers = stored.indices(f"{part}/labels", names, len(labels))
        variants = np.array([len(names_for(label, language)) for label in labels])
        return cls(
            stems,
            stored.indptr(f"{part}/filed_starts", len(stems), names),
            stored.indptr(f"{part}/term_starts", names, terms),
            stored.indices(f"{part}/terms", terms, len(stems)),
            numbers,
            stored.indices(f"{part}/variants", names, variants[numbers]),
            forms,
        )


class NameFinder:
    """A `NameIndex`, with what makes searching it quick."""

    def __init__(self, index: NameIndex) -> None:
        self.index, self._stems = index, KeyIndex(index.stems)
        # Each name's rarest term beside the one that it is filed under, or else that one.
        owners, terms = row_ids(index.term_starts), index.terms
        uses = np.bincount(terms, minlength=len(index.stems))[terms]
        uses[terms == row_ids(index.filed_starts)[owners]] = len(terms) + 1
        rarest = np.argsort(owners * (len(terms) + 2) + uses, kind="stable")
        self._seconds = terms[rarest[index.term_starts[:-1]]].astype(np.uint32)

    def find(self, tokens: Tokens) -> Array:
        """Rows of segment, label, kind, name, first word and last word."""
        return _find(self.index, self._seconds, tokens, self._stems.positions(tokens.stems))


class Mentions(NamedTuple):
    """Names found in a batch, in order of segment."""

    indptr: Array  # [segments + 1]
    labels: Array
    kinds: Array
    grades: Array  # the kind, plus len(KINDS) in a title
    variants: Array
    lengths: Array  # in words
    first_chunks: Array
    last_chunks: Array

    def take(self, segments: Array) -> "Mentions":
        """The mentions in the listed segments."""
        starts, kept = gather(self.indptr, segments)
        return Mentions(starts, *(column[kept] for column in self[1:]))


def index_names(labels: Sequence[Label], reader: TokenReader) -> NameIndex:
    """Index the names for the reader's language, each also without a qualifier in brackets."""
    entries = [
        (text, number, variant)
        for number, label in enumerate(labels)
        for variant, name in enumerate(names_for(label, reader.language))
        for text in ((name, QUALIFIER.sub("", name)) if name.endswith(")") else (name,))
    ]
    tokens = reader.read_phrases([text for text, _, _ in entries])
    numbers = np.array([number for _, number, _ in entries], np.int64)
    variants = np.array([variant for _, _, variant in entries], np.int32)
    forms = np.diff(indptr_of(tokens.forms)[tokens.word_starts])

    # Thesauri list a name in several word orders, which are all one here.
    _, names = np.unique(forms * len(labels) + numbers, return_index=True)
    names = names[np.diff(tokens.word_starts)[names] > 0]
    starts, words = gather(tokens.word_starts, names)
    stems, terms, uses = np.unique(tokens.stems[words], return_inverse=True, return_counts=True)
    rarest = terms[np.lexsort((uses[terms], row_ids(starts)))[starts[:-1]]]
    order = np.argsort(rarest, kind="stable")
    starts, words = gather(starts, order)
    filed = indptr_of(np.bincount(rarest, minlength=len(stems)))
    names = names[order]
    return NameIndex(
        stems, filed, starts, terms[words], numbers[names], variants[names], forms[names]
    )


def find_mentions(finder: NameFinder, tokens: Tokens) -> Mentions:
    """Each segment's surest mention of each label."""
    found, index = finder.find(tokens), finder.index
    segments, labels, kinds, names, first, last = found.T
    # By segment, label and kind, and then the longest first. One key sorts far quicker than four.
    pairs = segments * (labels.max(initial=0) + 1) + labels
    order = np.argsort((pairs * len(KINDS) + kinds) * 4 * REACH + first - last, kind="stable")
    repeated = np.zeros(len(order), bool)
    repeated[1:] = np.diff(pairs[order]) == 0
    segments, labels, kinds, names, first, last = found[order[~repeated]].T
    return Mentions(
        indptr_of(np.bincount(segments, minlength=len(tokens.in_title))),
        labels.astype(np.int32),
        kinds.astype(np.int8),
        (kinds + len(KINDS) * tokens.in_title[segments]).astype(np.int8),
        index.variants[names],
        (index.term_starts[names + 1] - index.term_starts[names]).astype(np.int32),
        tokens.word_chunks[first],
        tokens.word_chunks[last],
    )


def find_mentions_by(finders: Sequence[NameFinder], choices: Array, tokens: Tokens) -> Mentions:
    """The same, where `choices` says which of the finders each document is searched with."""
    by_segment = choices[row_ids(tokens.segment_starts)]
    by_word = by_segment[row_ids(tokens.word_starts)]
    # No name has the stem -1, so each search passes over the other documents.
    parts = [
        find_mentions(finder, tokens._replace(stems=np.where(by_word == at, tokens.stems, -1)))
        for at, finder in enumerate(finders)
    ]
    indptr = indptr_of(np.concatenate([np.diff(part.indptr) for part in parts]))
    stacked = Mentions(indptr, *map(np.concatenate, zip(*(x[1:] for x in parts), strict=True)))
    return stacked.take(by_segment * len(by_segment) + np.arange(len(by_segment)))


@kernel
def mention_ids(mentions: Mentions, segment_starts: Array, candidates: Array) -> Array:
    """[segments, candidates]: which mention a segment has of its document's candidate, or -1."""
    places = np.full((segment_starts[-1], candidates.shape[1]), -1, np.int32)
    for document in range(len(candidates)):
        for segment in range(segment_starts[document], segment_starts[document + 1]):
            for at in range(mentions.indptr[segment], mentions.indptr[segment + 1]):
                for slot in range(candidates.shape[1]):
                    if candidates[document, slot] == mentions.labels[at]:
                        places[segment, slot] = at
    return places


def at_mentions(column: Array, ids: Array) -> Array:
    """A column of `Mentions` at each of `mention_ids`, or -1."""
    return np.asarray(np.append(column, np.int8(-1))[ids])


@kernel
def _find(index: NameIndex, seconds: Array, tokens: Tokens, terms: Array) -> Array:
    last_seen = np.full(len(index.stems), -1, np.int32)
    longest = np.zeros(len(terms), np.int64)  # The longest whole name over each word.
    found = [(0, 0, 0, 0, 0, 0)][:0]

    for document in range(len(tokens.segment_starts) - 1):
        abbreviations = [(0, 0)][:0]
        for segment in range(tokens.segment_starts[document], tokens.segment_starts[document + 1]):
            low, high = tokens.word_starts[segment], tokens.word_starts[segment + 1]
            for word in range(low, high):
                if terms[word] >= 0:
                    last_seen[terms[word]] = segment
            known = len(found)
            for word in range(low, high):
                if terms[word] < 0:
                    continue
                for name in range(
                    index.filed_starts[terms[word]], index.filed_starts[terms[word] + 1]
                ):
                    if last_seen[seconds[name]] != segment:
                        continue
                    if not _all_seen(index, name, last_seen, segment):
                        continue
                    kind, first, last = _place(index, name, tokens, terms, word, low, high)
                    if kind >= 0:
                        found.append((segment, index.labels[name], kind, name, first, last))
                    if 0 <= kind <= STEMMED:
                        for inside in range(first, last + 1):
                            longest[inside] = max(longest[inside], last + 1 - first)

            for at in range(known, len(found)):
                _, label, kind, name, first, last = found[at]
                if kind > STEMMED:
                    continue
                if longest[first : last + 1].min() > last + 1 - first:
                    found[at] = (segment, label, NESTED, name, first, last)
                    continue
                for word in range(last + 1, min(last + 4, high)):
                    if (
                        tokens.defined[word]
                        and tokens.word_chunks[word] == tokens.word_chunks[last] + 1
                        and (tokens.forms[word], name) not in abbreviations
                    ):
                        abbreviations.append((tokens.forms[word], name))
            for form, name in abbreviations:
                for word in range(low, high):
                    if tokens.forms[word] == form:
                        label = index.labels[name]
                        found.append((segment, label, ABBREVIATED, name, word, word))

    rows = np.empty((len(found), 6), np.int64)
    for at in range(len(found)):
        for column in range(6):
            rows[at, column] = found[at][column]
    return rows


@kernel
def _all_seen(index: NameIndex, name: int, last_seen: Array, segment: int) -> bool:
    at, end = index.term_starts[name], index.term_starts[name + 1]
    while at < end and last_seen[index.terms[at]] == segment:
        at += 1
    return bool(at == end)


@kernel
def _place(
    index: NameIndex, name: int, tokens: Tokens, terms: Array, anchor: int, low: int, high: int
) -> tuple[int, int, int]:
    """The kind and extent of a name around one of its words. The kind is -1 if it is not there."""
    begin, end = index.term_starts[name], index.term_starts[name + 1]
    first = last = anchor
    forms = 0
    for at in range(begin, end):
        # A word that the name repeats must be found as many times.
        skip = 0
        for earlier in range(begin, at):
            skip += index.terms[earlier] == index.terms[at]
        word = -1
        for step in range(2 * REACH):
            near = anchor + ((step + 1) // 2 if step % 2 else -(step // 2))
            if low <= near < high and terms[near] == index.terms[at]:
                if skip == 0:
                    word = near
                    break
                skip -= 1
        if word < 0:
            return -1, 0, 0
        first, last = min(first, word), max(last, word)
        forms += tokens.forms[word]
    slack = last + 1 - first - (end - begin)
    if slack == 0:
        return LITERAL if forms == index.forms[name] else STEMMED, first, last
    return NEAR if slack <= NEAR_SLACK else SCATTERED, first, last
