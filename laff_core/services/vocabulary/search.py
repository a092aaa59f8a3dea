"""Find labels as a person types: by name, synonym or id despite typos, and by definition."""

import re
import unicodedata
from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain, count

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import OSA

from laff_core.corpus.records import Label
from laff_core.corpus.translations import shown_in

# Hits are ordered by cost, lowest first.
UNFINISHED_WORD = 0.3
TYPO = 1.5
EXTRA_WORD = 0.4
LATER_START = 0.2
SYNONYM = 0.4
OTHER_LANGUAGE = 0.5
ID = 0.8
# Taken off for each tenfold of documents, and for a term that is exactly the query.
FREQUENT = 0.15
EXACT = 2.0

MOST_QUERY_WORDS = 12

# A shorter beginning of a word is in nearly every definition.
SHORTEST_PREFIX = 3
# The usual parameters of BM25.
K1, B = 1.2, 0.75
# In words: how long an excerpt of a definition is, and how much of it comes before the match.
EXCERPT, LEAD = 24, 4

_WORD = re.compile(r"[^\W_]+")
_ACCENTS_AND_APOSTROPHES = re.compile("[\u0300-\u036f'\u2019]")


@dataclass(frozen=True, slots=True)
class Hit:
    """A label that was found.

    `synonym` is the one that matched, when the name did not. `excerpt` is the part of the
    definition that matched, when no term did.
    """

    id: str
    name: str
    synonym: str | None
    parents: tuple[str, ...]
    documents: int
    definition: str = ""
    excerpt: str | None = None


class LabelSearch:
    """A word index over one vocabulary's terms: its ids, and its names and synonyms.

    `language` is the one that hits are shown in, and whose terms come first.
    """

    def __init__(self, labels: Iterable[Label], counts: Mapping[str, int]) -> None:
        self._labels = {label.id: label for label in labels}
        self._counts = counts
        self._terms: list[str] = []
        self._owners: list[Label] = []
        postings: defaultdict[str, list[int]] = defaultdict(list)
        first_words, lengths, costs, languages = [], [], [], []
        # The number 0 is for ids and for labels' own wording.
        self._languages: defaultdict[str | None, int] = defaultdict(count(1).__next__, {None: 0})
        for label in self._labels.values():
            for term, cost, language in _terms(label):
                words = _words(term)
                if not words:
                    continue
                for word in words:
                    postings[word].append(len(self._terms))
                self._terms.append(term)
                self._owners.append(label)
                first_words.append(words[0])
                lengths.append(len(words))
                costs.append(cost)
                languages.append(self._languages[language])

        # Sorted words put every completion of a prefix in one slice of the postings.
        self._words = sorted(postings)
        self._starts = np.cumsum([0, *(len(postings[word]) for word in self._words)])
        self._postings = np.fromiter(chain(*(postings[word] for word in self._words)), np.int32)
        self._letters = np.array([_letters(word) for word in self._words], np.uint32)
        self._sizes = np.array([len(word) for word in self._words], np.int32)
        places = {word: place for place, word in enumerate(self._words)}
        self._first_word = np.array([places[word] for word in first_words], np.int32)
        self._lengths = np.array(lengths, np.int32)
        self._language = np.array(languages, np.int16)
        documents = np.array([counts.get(label.id, 0) for label in self._owners])
        self._prior = np.array(costs) + EXTRA_WORD * self._lengths
        self._prior -= FREQUENT * np.log10(1 + documents)

    def find(self, query: str, limit: int = 10, language: str | None = None) -> list[Hit]:
        """The best labels for what has been typed so far. An exact id comes first."""
        words = _words(query)[:MOST_QUERY_WORDS]
        hits: dict[str, Hit] = {}
        if exact := self._labels.get(query.strip()):
            hits[exact.id] = self._hit(exact, exact.id, language)
        for forgiving in (False, True) if words else ():
            for term in self._ranked_terms(words, forgiving, language):
                if len(hits) >= limit:
                    return list(hits.values())
                label = self._owners[term]
                if label.id not in hits:
                    hits[label.id] = self._hit(label, self._terms[term], language)
        return list(hits.values())

    def by_definition(self, id: str, query: str, language: str | None = None) -> Hit | None:
        """The hit for a label that `DefinitionSearch` found, if it is in this vocabulary."""
        if (label := self._labels.get(id)) is None:
            return None
        hit = self._hit(label, id, language)
        return replace(hit, excerpt=_excerpt(hit.definition, query))

    def _ranked_terms(
        self, words: list[str], forgiving: bool, language: str | None
    ) -> NDArray[np.intp]:
        """The terms that hold every word, best first."""
        total = self._word_costs(words[0], forgiving)
        for word in words[1:]:
            total += self._word_costs(word, forgiving)
        terms = np.flatnonzero(np.isfinite(total))
        low, high = _completions(self._words, words[0])
        first = self._first_word[terms]
        costs = total[terms] + self._prior[terms]
        costs += OTHER_LANGUAGE * (self._language[terms] != self._languages.get(language, 0))
        costs += LATER_START * ((first < low) | (first >= high))
        costs -= EXACT * ((total[terms] == 0) & (self._lengths[terms] == len(words)))
        return terms[np.argsort(costs, kind="stable")]

    def _word_costs(self, word: str, forgiving: bool) -> NDArray[np.float32]:
        """What each term pays to stand for this word; infinite where it cannot."""
        matches = list(self._misspelt(word)) if forgiving else []
        low, high = _completions(self._words, word)
        matches.append((UNFINISHED_WORD, low, high))
        if low < high and self._words[low] == word:
            matches.append((0.0, low, low + 1))
        costs = np.full(len(self._terms), np.inf, np.float32)
        for cost, low, high in sorted(matches, reverse=True):
            costs[self._postings[self._starts[low] : self._starts[high]]] = cost
        return costs

    def _misspelt(self, word: str) -> Iterator[tuple[float, int, int]]:
        """The cost and range of the words that this one may be a mistyping of."""
        # One changed digit is another id or another compound, not a typo.
        if len(word) < 4 or not word.isalpha():
            return
        allowed = 1 if len(word) < 8 else 2
        # A typo takes away at most one kind of letter, which rules out most words cheaply.
        lacking = np.bitwise_count(np.uint32(_letters(word)) & ~self._letters)
        places = np.flatnonzero((lacking <= allowed) & (abs(self._sizes - len(word)) <= allowed))
        for _, typos, at in _within(word, [self._words[place] for place in places], allowed):
            yield TYPO * typos, places[at], places[at] + 1

        low, high = _completions(self._words, word[0])
        longer = [self._words[low + at] for at in np.flatnonzero(lacking[low:high] <= 1)]
        sizes = (len(word) - 1, len(word), len(word) + 1) if len(word) > 4 else (len(word),)
        beginnings = list({other[:size] for size in sizes for other in longer})
        for beginning, typos, _ in _within(word, beginnings, 1):
            yield TYPO * typos + 2 * UNFINISHED_WORD, *_completions(self._words, beginning)

    def _hit(self, label: Label, term: str, language: str | None) -> Hit:
        label = shown_in(label, language)
        above = (self._labels[id] for id in label.parents if id in self._labels)
        parents = tuple(shown_in(parent, language).name for parent in above)
        synonym = None if term == label.id or label.name.startswith(term) else term
        documents = self._counts.get(label.id, 0)
        return Hit(label.id, label.name, synonym, parents, documents, label.definition)


class DefinitionSearch:
    """A BM25 index over the labels that have a definition, each together with its name."""

    def __init__(self, labels: Iterable[Label]) -> None:
        defined = [label for label in labels if label.definition]
        self._ids = [label.id for label in defined]
        numbers: defaultdict[str, int] = defaultdict(count().__next__)
        tokens, lengths = array("q"), np.zeros(len(defined), np.int64)
        for at, label in enumerate(defined):
            words = _words(f"{label.name} {label.definition}")
            tokens.extend(map(numbers.__getitem__, words))
            lengths[at] = len(words)

        self._words = sorted(numbers)
        places = np.argsort(np.array([numbers[word] for word in self._words], np.int64))
        owners, size = np.repeat(np.arange(len(defined)), lengths), max(len(defined), 1)
        pairs, counts = np.unique(places[np.asarray(tokens)] * size + owners, return_counts=True)
        self._postings, self._counts = (pairs % size).astype(np.int32), counts.astype(np.int32)
        self._starts = np.searchsorted(pairs // size, np.arange(len(self._words) + 1))
        self._saturation = K1 * (1 - B + B * lengths * size / max(len(tokens), 1))

    def find(self, query: str, limit: int) -> list[str]:
        """The ids of the best labels that have every word, or a word that it begins."""
        words, size = _words(query)[:MOST_QUERY_WORDS], len(self._ids)
        if all(len(word) < SHORTEST_PREFIX for word in words):
            return []
        scores, has_all = np.zeros(size), np.ones(size, bool)
        for word in words:
            low, high = _completions(self._words, word)
            part = slice(self._starts[low], self._starts[high])
            counts = np.bincount(self._postings[part], self._counts[part], size)
            having = np.count_nonzero(counts)
            rarity = np.log(1 + (size - having + 0.5) / (having + 0.5))
            scores += rarity * counts / (counts + self._saturation)
            has_all &= counts > 0
        found = np.flatnonzero(has_all)
        return [self._ids[at] for at in found[np.argsort(-scores[found], kind="stable")[:limit]]]


def _excerpt(definition: str, query: str) -> str:
    """The words around the first that matches the query's longest word among those it has."""
    pieces = definition.split()
    folded = [_words(piece) for piece in pieces]
    matches = (
        at
        for word in sorted(_words(query)[:MOST_QUERY_WORDS], key=len, reverse=True)
        for at, parts in enumerate(folded)
        if any(part.startswith(word) for part in parts)
    )
    start = max(next(matches, 0) - LEAD, 0)
    end = start + EXCERPT
    return "…" * (start > 0) + " ".join(pieces[start:end]) + "…" * (end < len(pieces))


def _completions(words: list[str], prefix: str) -> tuple[int, int]:
    """The range of the sorted words that begin with `prefix`."""
    return bisect_left(words, prefix), bisect_left(words, prefix + "\U0010ffff")


def _terms(label: Label) -> Iterator[tuple[str, float, str | None]]:
    """Each term with its cost, and its language if it is of a translation."""
    yield label.name, 0.0, None
    for synonym in label.synonyms:
        yield synonym, SYNONYM, None
    if label.id != label.name:
        yield label.id, ID, None
    for other in label.translations:
        yield other.name, 0.0, other.language
        for synonym in other.synonyms:
            yield synonym, SYNONYM, other.language


def _words(text: str) -> list[str]:
    plain = unicodedata.normalize("NFKD", text).casefold()
    return _WORD.findall(_ACCENTS_AND_APOSTROPHES.sub("", plain))


def _letters(word: str) -> int:
    """The set of a word's letters, as 32 bits."""
    return sum({1 << ord(letter) % 32 for letter in word})


def _within(word: str, choices: list[str], typos: int) -> list[tuple[str, int, int]]:
    return process.extract(word, choices, scorer=OSA.distance, score_cutoff=typos, limit=None)
