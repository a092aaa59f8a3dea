"""Turns segments into numbers: subword pieces for the encoder, and words for everything else.

Text is cut at white space into chunks, and each distinct chunk is analysed once. Reading is then
one look-up a chunk, many times quicker than running a tokenizer over the text.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from itertools import chain
from typing import NamedTuple
from zlib import crc32

import numpy as np
import Stemmer
from tokenizers import Tokenizer

from laff_core.corpus.examples import Example
from laff_core.engine.arrays import Array, gather, indptr_of, kernel, row_ids
from laff_core.engine.chunk_cache import ChunkCache
from laff_core.engine.files import NamedArrays, StoredModel, require

WORD = re.compile(r"[^\W_]+")
ACCENT = re.compile("[\u0300-\u036f]")
BRACKETED = re.compile(r"\([\w-]{2,10}\)[.,;:]?")
SAVED_CHUNKS = 250_000


class Tokens(NamedTuple):
    """A batch of documents. Chunks are numbered within their segment."""

    segment_starts: Array  # [documents + 1]
    in_title: Array  # [segments]
    piece_starts: Array  # [segments + 1]
    pieces: Array
    piece_chunks: Array
    word_starts: Array  # [segments + 1]
    stems: Array  # hashes
    forms: Array  # hashes of the words as written; only acronyms keep their case
    word_chunks: Array
    defined: Array  # whether the word is an abbreviation in brackets


def _unaccented(text: str) -> str:
    return text if text.isascii() else ACCENT.sub("", unicodedata.normalize("NFKD", text))


def fold(word: str) -> str:
    """A word without case or accents."""
    return _unaccented(word).casefold()


def words_of(text: str) -> list[str]:
    """A text's words, one for each that `Tokens` has of it. They keep their accents if they can."""
    written = WORD.findall(text)
    if text.isascii():
        return written
    plain = WORD.findall(_unaccented(text))
    return written if len(written) == len(plain) else plain


class TokenReader:
    """Reads documents into `Tokens`.

    A document in one of the `others` languages goes to that one's reader.
    """

    def __init__(self, tokenizer: Tokenizer, language: str, others: Sequence[str] = ()) -> None:
        self.tokenizer = tokenizer
        self.language = language
        try:
            # Without its cache, which the chunks' makes useless.
            self._stem: Callable[[str], str] = Stemmer.Stemmer(language, 0).stemWord
        except KeyError:
            self._stem = str
        self._chunks = ChunkCache()
        self.others = {code: TokenReader(tokenizer, code) for code in others}

    def language_of(self, example: Example) -> str:
        """The language that a document is read in."""
        return example.language if example.language in self.others else self.language

    def in_language(self, language: str) -> "TokenReader":
        return self.others.get(language, self)

    def save(self, part: str = "reader") -> NamedArrays:
        """The commonest chunks' analyses, so that a model reads at full speed once loaded."""
        chunks, starts, codes = self._chunks.contents(SAVED_CHUNKS)
        arrays = {
            f"{part}/chunks": np.frombuffer(chunks.encode(errors="surrogatepass"), np.uint8),
            f"{part}/starts": codes.itemsize * starts,
            f"{part}/codes": codes,
        }
        for code, other in self.others.items():
            arrays |= other.save(f"{part}.{code}") if other._chunks else {}
        return arrays

    @classmethod
    def load(cls, stored: StoredModel) -> "TokenReader":
        """The reader that `save` described."""
        described = stored.description
        reader = cls(stored.tokenizer, described["language"], described.get("languages") or ())
        reader._recall(stored, "reader")
        for code, other in reader.others.items():
            if stored.has(f"reader.{code}"):
                other._recall(stored, f"reader.{code}")
        return reader

    def _recall(self, stored: StoredModel, part: str) -> None:
        codes = stored.arrays[f"{part}/codes"]
        chunks = stored.arrays[f"{part}/chunks"].tobytes().decode(errors="surrogatepass")
        count = len(stored.arrays[f"{part}/starts"]) - 1
        starts = stored.indptr(f"{part}/starts", count, codes.nbytes)
        _validate(codes, starts, stored.tokenizer.get_vocab_size())
        self._chunks.restore(chunks, starts // codes.itemsize, codes)

    def read(self, examples: Sequence[Example]) -> Tokens:
        """The tokens of every segment."""
        texts: dict[str, list[str]] = {self.language: []}
        for example in examples:
            texts.setdefault(self.language_of(example), []).extend(
                map(example.quote, example.spans)
            )
        parts = [self.in_language(code)._pack(own) for code, own in texts.items()]
        counts = [len(example.spans) for example in examples]
        starts, codes = parts[0]
        if len(parts) > 1:
            languages = [list(texts).index(self.language_of(example)) for example in examples]
            places = np.repeat(languages, counts).argsort(kind="stable").argsort()
            lengths = np.concatenate([np.diff(own) for own, _ in parts])
            starts, entries = gather(indptr_of(lengths), places)
            codes = np.concatenate([own for _, own in parts])[entries]
        in_title = [span.field == "title" for example in examples for span in example.spans]
        return Tokens(indptr_of(counts), np.array(in_title, bool), *_unpack(codes, starts))

    def read_phrases(self, texts: Sequence[str]) -> Tokens:
        """Each text as a document of one segment."""
        starts, codes = self._pack(texts)
        return Tokens(
            np.arange(len(texts) + 1), np.zeros(len(texts), bool), *_unpack(codes, starts)
        )

    def _pack(self, texts: Sequence[str]) -> tuple[Array, Array]:
        return self._chunks.read(texts, self._analyse)

    def _analyse(self, chunks: list[str]) -> tuple[Array, Array]:
        """Packed analyses. The cache's lock is held, which the stemmer needs too."""
        packed = []
        for chunk in " ".join(chunks).encode(errors="replace").decode().split(" "):
            words = WORD.findall(_unaccented(chunk))
            pieces = self.tokenizer.encode(chunk, add_special_tokens=False).ids
            own = [len(pieces), len(words), _abbreviation(chunk) if words else 0, *pieces]
            for word in words:
                lower = word.casefold()
                form = word if word.isupper() and 1 < len(word) < 6 else lower
                own += crc32(self._stem(lower).encode()), crc32(form.encode())
            packed.append(own)
        starts = indptr_of(list(map(len, packed)))
        return starts, np.fromiter(chain.from_iterable(packed), np.uint32, starts[-1])


def _abbreviation(chunk: str) -> int:
    """Which of a chunk's words, from 1, is an abbreviation in brackets, or 0."""
    if chunk[0] != "(" or not BRACKETED.fullmatch(chunk) or chunk.islower():
        return 0
    letters = [sum(map(str.isalpha, word)) for word in WORD.findall(chunk)]
    return letters.index(max(letters)) + 1 if max(letters) > 1 else 0


def _validate(codes: Array, starts: Array, pieces: int) -> None:
    """Check packed analyses. Each is its two counts, a flag, its pieces and two hashes a word."""
    sizes, firsts = np.diff(starts), starts[:-1] // 4
    require(codes.dtype == np.uint32 and codes.ndim == 1 and np.all(sizes >= 12), "reader")
    counts, words = codes[firsts].astype(np.int64), codes[firsts + 1].astype(np.int64)
    require(np.array_equal(4 * (3 + counts + 2 * words), sizes), "reader")
    indptr = indptr_of(counts)
    ids = codes[np.arange(indptr[-1]) + (firsts + 3 - indptr[:-1])[row_ids(indptr)]]
    require(np.all(ids < pieces), "reader")


@kernel
def _unpack(codes: Array, starts: Array) -> tuple[Array, ...]:
    piece_count = word_count = at = 0
    while at < len(codes):
        piece_count += codes[at]
        word_count += codes[at + 1]
        at += 3 + codes[at] + 2 * codes[at + 1]

    piece_starts, word_starts = np.zeros_like(starts), np.zeros_like(starts)
    pieces, piece_chunks = np.empty(piece_count, np.int32), np.empty(piece_count, np.int32)
    stems, forms = np.empty(word_count, np.int64), np.empty(word_count, np.int64)
    word_chunks, defined = np.empty(word_count, np.int32), np.zeros(word_count, np.bool_)
    piece = word = at = 0
    for segment in range(len(starts) - 1):
        chunk = 0
        while at < starts[segment + 1]:
            chunk_pieces, chunk_words, abbreviation = codes[at], codes[at + 1], codes[at + 2]
            at += 3
            for _ in range(chunk_pieces):
                pieces[piece], piece_chunks[piece] = codes[at], chunk
                piece += 1
                at += 1
            for number in range(chunk_words):
                stems[word], forms[word], word_chunks[word] = codes[at], codes[at + 1], chunk
                defined[word] = number + 1 == abbreviation
                word += 1
                at += 2
            chunk += 1
        piece_starts[segment + 1], word_starts[segment + 1] = piece, word
    return piece_starts, pieces, piece_chunks, word_starts, stems, forms, word_chunks, defined
