"""What signals need in order to give evidence: the labels on show, and places in the text."""

import unicodedata
from collections.abc import Callable, Sequence
from itertools import pairwise, repeat
from typing import Any, NamedTuple, TypeVar

import numpy as np

from laff_core.engine.arrays import Array, best, indptr_of, kernel
from laff_core.engine.batch import Batch
from laff_core.engine.chunk_cache import IS_SPACE
from laff_core.engine.results import Word
from laff_core.engine.scores import Scores
from laff_core.engine.tokens import Tokens

Record = TypeVar("Record", bound=tuple[Any, ...])
# By field of `Evidence`: a list for each label on show, with its strongest item first.
Explanation = dict[str, list[list[Any]]]

SEGMENTS, WORDS_A_SEGMENT = 3, 3
SMALLEST_SHARE = 0.1  # Of the strongest segment's attention, or word's weight.
IS_EDGE = np.array([unicodedata.category(chr(code))[0] in "PS" for code in range(0x3020)])


class Shown(NamedTuple):
    """The labels that need evidence, one document after another. Each array has one for each."""

    documents: Array
    slots: Array  # the column among the document's candidates
    labels: Array

    @classmethod
    def of(cls, scores: Scores, columns: Sequence[Sequence[int]]) -> "Shown":
        """From each document's columns of candidates."""
        documents = np.repeat(np.arange(len(columns)), [len(slots) for slots in columns])
        slots = np.array([slot for row in columns for slot in row], np.int64)
        return cls(documents, slots, scores.candidates[documents, slots])

    def grouped(self, positions: Array, values: list[Any]) -> list[list[Any]]:
        """A list for each label, from values and the rising positions of their labels."""
        bounds = np.searchsorted(positions, np.arange(len(self.slots) + 1)).tolist()
        return [values[a:b] for a, b in pairwise(bounds)]


# A source of evidence that is not a signal.
Explainer = Callable[[Shown], Explanation]


class Chunks(NamedTuple):
    """Where the chunks that `Tokens` numbers stand in the segments' joined text."""

    indptr: Array  # [segments + 1]
    extents: Array  # [chunks, 2], without outer punctuation
    shifts: Array  # [segments]: from a place in the joined text to the same place in its field


def joined_text(batch: Batch) -> str:
    """A batch's segments, end to end."""
    return "".join(example.quote(span) for example in batch.examples for span in example.spans)


def locate_chunks(batch: Batch) -> Chunks:
    """A batch's chunks. Ask through `batch.cached`."""
    spans = [span for example in batch.examples for span in example.spans]
    starts = np.array([span.start for span in spans], np.int64)
    offsets = indptr_of([span.end - span.start for span in spans])
    text = batch.cached(joined_text).encode("utf-32-le", "surrogatepass")
    return Chunks(*_chunks(np.frombuffer(text, np.uint32), offsets), starts - offsets[:-1])


def explain_attention(
    batch: Batch, scores: Scores, shown: Shown, directions: Array, contextual: bool
) -> Explanation:
    """The segments with the most attention, and their words that point most to the label."""
    tokens = batch.tokens
    if contextual:  # Each piece has a vector of its own.
        tokens = tokens._replace(pieces=np.arange(len(tokens.pieces), dtype=np.int32))
    segments, words, weights = _strongest(
        scores.attention,
        shown,
        tokens,
        batch.cached(locate_chunks),
        batch.encoded.pieces,
        batch.encoded.weights,
        directions,
    )
    text, (positions, places, starts, ends, shifts) = batch.cached(joined_text), words.T
    texts = [text[a:b] for a, b in zip(starts.tolist(), ends.tolist(), strict=True)]
    found = named_tuples(Word, texts, places, starts + shifts, ends + shifts, weights)
    return {
        "segments": shown.grouped(segments[:, 0], segments[:, 1].tolist()),
        "words": shown.grouped(positions, found),
    }


def named_tuples(kind: type[Record], *columns: list[Any] | Array) -> list[Record]:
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
def _strongest(
    attention: Array,
    shown: Shown,
    tokens: Tokens,
    chunks: Chunks,
    vectors: Array,
    piece_weights: Array,
    directions: Array,
) -> tuple[Array, Array, Array]:
    """Rows of segments, and of words with their weights. Each starts with its place in `shown`."""
    segments = np.empty((len(shown.slots) * SEGMENTS, 2), np.int64)
    words = np.empty((len(segments) * WORDS_A_SEGMENT, 5), np.int64)
    weights = np.empty(len(words))
    segment_count = word_count = 0
    for item, document in enumerate(shown.documents):
        first, end = tokens.segment_starts[document : document + 2]
        direction, own = directions[shown.labels[item]], word_count
        shares = attention[first:end, shown.slots[item]].copy()
        for place in best(shares, SEGMENTS):
            if shares[place] < SMALLEST_SHARE * shares.max():
                break
            segments[segment_count] = item, place
            segment_count += 1
            segment = first + place
            extents = chunks.extents[chunks.indptr[segment] : chunks.indptr[segment + 1]]
            pulls = _pulls(tokens, segment, len(extents), vectors, piece_weights, direction)
            for chunk in best(pulls, WORDS_A_SEGMENT):
                low, high = extents[chunk]
                if pulls[chunk] > 0 and low < high:
                    words[word_count] = item, place, low, high, chunks.shifts[segment]
                    weights[word_count] = pulls[chunk] * np.sqrt(shares[place])
                    word_count += 1
        if word_count > own:
            relative = weights[own:word_count] / weights[own:word_count].max()
            order = best(relative, (relative >= 2 * SMALLEST_SHARE).sum())
            word_count = own + len(order)
            words[own:word_count], weights[own:word_count] = words[own + order], relative[order]
    return segments[:segment_count], words[:word_count], weights[:word_count]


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
