"""Gathers the reasons for suggested labels: segments, words, matched names, similar documents."""

import unicodedata
from collections.abc import Sequence
from itertools import pairwise, repeat
from typing import Any, TypeVar

import numpy as np

from laff_core.corpus.examples import Example
from laff_core.engine.arrays import Array, Rows, best, kernel, look_up, starts_of
from laff_core.engine.encoders.base import Encoded
from laff_core.engine.lexicon import Lexicon
from laff_core.engine.names import SCATTERED
from laff_core.engine.neighbours import Nearest
from laff_core.engine.results import Evidence, Match, Neighbour, Word
from laff_core.engine.scores import BaseScorer, Scores
from laff_core.engine.tokens import Tokens

Record = TypeVar("Record", bound=tuple[Any, ...])

SEGMENTS, WORDS_A_SEGMENT, MATCHES, NEIGHBOURS = 3, 3, 3, 3
SMALLEST_SHARE = 0.1  # Of the strongest segment's attention, or word's weight.
# What str.split cuts at, so that chunks here are the chunks that were read.
IS_SPACE = np.array([chr(code).isspace() for code in range(0x3002)])
IS_EDGE = np.array([unicodedata.category(chr(code))[0] in "PS" for code in range(0x3020)])


def gather_evidence(
    lexicon: Lexicon,
    scorer: BaseScorer,
    examples: Sequence[Example],
    tokens: Tokens,
    encoded: Encoded,
    scores: Scores,
    shown: Sequence[Sequence[int]],
) -> list[Evidence]:
    """Evidence for each document's `shown` columns of candidates, one document after another."""
    documents = np.repeat(np.arange(len(shown)), [len(slots) for slots in shown])
    slots = np.array([slot for row in shown for slot in row], np.int64)
    labels = scores.candidates[documents, slots]
    spans = [span for example in examples for span in example.spans]
    quotes = [example.quote(span) for example in examples for span in example.spans]
    text = "".join(quotes)
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    text_starts = starts_of([len(quote) for quote in quotes])
    # From a place in the joined text to the same place in its field.
    moves = np.array([span.start for span in spans], np.int64) - text_starts[:-1]

    if scorer.encoder.contextual:  # Each piece has a vector of its own.
        tokens = tokens._replace(pieces=np.arange(len(tokens.pieces), dtype=np.int32))
    segments, words, weights, matches = _select(
        scores,
        tokens,
        encoded.pieces,
        encoded.weights,
        scorer.directions,
        documents,
        slots,
        *_chunks(codes, text_starts),
        moves,
    )
    neighbours, similarities = _supporters(scores.nearest, scorer.memory.labels, documents, labels)

    _, places, starts, ends, shifts = words.T
    texts = [text[a:b] for a, b in zip(starts.tolist(), ends.tolist(), strict=True)]
    found_words = _tuples(Word, texts, places, starts + shifts, ends + shifts, weights)
    names = [
        lexicon.labels[label].synonyms[variant - 1] if variant else lexicon.labels[label].name
        for label, variant in zip(*matches[:, 4:].T.tolist(), strict=True)
    ]
    ids = list(map(scorer.memory.ids.__getitem__, neighbours[:, 1].tolist()))

    def by_item(rows: Array, values: list[Any]) -> list[list[Any]]:
        bounds = np.searchsorted(rows[:, 0], np.arange(len(slots) + 1)).tolist()
        return [values[a:b] for a, b in pairwise(bounds)]

    return _tuples(
        Evidence,
        by_item(segments, segments[:, 1].tolist()),
        by_item(words, found_words),
        by_item(matches, _tuples(Match, names, *matches[:, 1:4].T)),
        by_item(neighbours, _tuples(Neighbour, ids, similarities)),
    )


def sources_of(scorer: BaseScorer, scores: Scores, segment: int, slot: int) -> list[Neighbour]:
    """The neighbours from which the thesis's method took a label for a segment."""
    label, held = scores.candidates[0, slot], scorer.memory.labels
    found = zip(scores.sources.rows[segment], scores.sources.similarities[segment], strict=True)
    return [
        Neighbour(scorer.memory.ids[row], float(similarity))
        for row, similarity in found
        if similarity > 0 and label in held.columns[held.starts[row] : held.starts[row + 1]]
    ]


def _tuples(kind: type[Record], *columns: list[Any] | Array) -> list[Record]:
    """Named tuples from their columns, at a third of the cost of calling the class."""
    lists = [column if isinstance(column, list) else column.tolist() for column in columns]
    return list(map(tuple.__new__, repeat(kind), zip(*lists, strict=True)))


@kernel
def _chunks(codes: Array, text_starts: Array) -> tuple[Array, Array]:
    """Where each segment's chunks start, and each chunk's extent without outer punctuation."""
    starts = np.zeros_like(text_starts)
    extents = np.empty((len(codes) // 2 + len(starts), 2), np.int64)
    count = 0
    for segment in range(len(starts) - 1):
        begin = text_starts[segment]
        for at in range(begin, text_starts[segment + 1] + 1):
            if at < text_starts[segment + 1] and not IS_SPACE[min(codes[at], len(IS_SPACE) - 1)]:
                continue
            if at > begin:
                low, high = begin, at
                while low < high and codes[low] < len(IS_EDGE) and IS_EDGE[codes[low]]:
                    low += 1
                while low < high and codes[high - 1] < len(IS_EDGE) and IS_EDGE[codes[high - 1]]:
                    high -= 1
                extents[count, 0], extents[count, 1] = low, high
                count += 1
            begin = at + 1
        starts[segment + 1] = count
    return starts, extents


@kernel
def _select(
    scores: Scores,
    tokens: Tokens,
    vectors: Array,
    piece_weights: Array,
    queries: Array,
    documents: Array,
    slots: Array,
    chunk_starts: Array,
    extents: Array,
    moves: Array,
) -> tuple[Array, Array, Array, Array]:
    """Rows of segments, words (and their weights) and matches. Each row starts with its item."""
    segments = np.empty((len(slots) * SEGMENTS, 2), np.int64)
    words = np.empty((len(segments) * WORDS_A_SEGMENT, 5), np.int64)
    weights = np.empty(len(words))
    matches = np.empty((len(slots) * MATCHES, 6), np.int64)
    segment_count = word_count = match_count = 0
    mentions = scores.mentions
    for item, slot in enumerate(slots):
        first, end = scores.segment_starts[documents[item] : documents[item] + 2]
        label, own = scores.candidates[documents[item], slot], word_count
        shares = scores.attention[first:end, slot].copy()
        for place in best(shares, SEGMENTS):
            if shares[place] < SMALLEST_SHARE * shares.max():
                break
            segments[segment_count] = item, place
            segment_count += 1
            segment = first + place
            chunks = extents[chunk_starts[segment] : chunk_starts[segment + 1]]
            pulls = _pulls(tokens, segment, len(chunks), vectors, piece_weights, queries[label])
            for chunk in best(pulls, WORDS_A_SEGMENT):
                low, high = chunks[chunk]
                if pulls[chunk] > 0 and low < high:
                    words[word_count] = item, place, low, high, moves[segment]
                    weights[word_count] = pulls[chunk] * np.sqrt(shares[place])
                    word_count += 1
        if word_count > own:
            relative = weights[own:word_count] / weights[own:word_count].max()
            order = best(relative, (relative >= 2 * SMALLEST_SHARE).sum())
            word_count = own + len(order)
            words[own:word_count], weights[own:word_count] = words[own + order], relative[order]

        kinds = scores.kinds[first:end, slot]
        sureness = np.where(kinds >= 0, shares + (SCATTERED + 1 - kinds), np.float32(-1))
        for place in best(sureness, min(MATCHES, (kinds >= 0).sum())):
            segment, at = first + place, scores.places[first + place, slot]
            low = extents[chunk_starts[segment] + mentions.first_chunks[at], 0] + moves[segment]
            high = extents[chunk_starts[segment] + mentions.last_chunks[at], 1] + moves[segment]
            matches[match_count] = item, place, low, high, label, np.int64(mentions.variants[at])
            match_count += 1
    return segments[:segment_count], words[:word_count], weights[:word_count], matches[:match_count]


@kernel
def _pulls(
    tokens: Tokens, segment: int, chunks: int, vectors: Array, weights: Array, query: Array
) -> Array:
    """How far each chunk's own vector moves its segment toward a label's query."""
    pulls = np.zeros(chunks, np.float32)
    for at in range(tokens.piece_starts[segment], tokens.piece_starts[segment + 1]):
        vector, product = vectors[tokens.pieces[at]], np.float32(0)
        for axis in range(len(query)):
            product += vector[axis] * query[axis]
        pulls[tokens.piece_chunks[at]] += weights[tokens.pieces[at]] * product
    return pulls


@kernel
def _supporters(
    nearest: Nearest, held: Rows, documents: Array, labels: Array
) -> tuple[Array, Array]:
    found = np.empty((len(labels) * NEIGHBOURS, 2), np.int64)
    similarities = np.empty(len(found))
    count = 0
    for item, document in enumerate(documents):
        limit = count + NEIGHBOURS
        for place, row in enumerate(nearest.rows[document]):
            similarity = nearest.similarities[document, place]
            if count < limit and similarity > 0 and look_up(held, row, labels[item]):
                found[count], similarities[count] = (item, row), min(similarity, 1.0)
                count += 1
    return found[:count], similarities[:count]
