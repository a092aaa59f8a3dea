"""Turns segments into numbers: subword pieces for the encoder, and words for everything else.

Text is cut at white space into chunks, and each distinct chunk is analysed once. Reading is then
one dictionary look-up a chunk, several times quicker than running a tokenizer over the text.
"""

import re
import threading
import unicodedata
from array import array
from collections.abc import Iterable, Sequence
from itertools import islice, pairwise
from typing import NamedTuple
from zlib import crc32

import numpy as np
import Stemmer
from tokenizers import Tokenizer

from laff_core.corpus.examples import Example
from laff_core.engine.arrays import Array, indptr_of, kernel, row_ids
from laff_core.engine.files import NamedArrays, StoredModel, require

WORD = re.compile(r"[^\W_]+")
ACCENT = re.compile("[\u0300-\u036f]")
BRACKETED = re.compile(r"\([\w-]{2,10}\)[.,;:]?")
REMEMBERED_CHUNKS, SAVED_CHUNKS, LONGEST_REMEMBERED = 500_000, 250_000, 40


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


class WordHasher:
    """Cuts text into hashed words, in one language."""

    def __init__(self, language: str) -> None:
        try:
            self._stemmer: Stemmer.Stemmer | None = Stemmer.Stemmer(language)
        except KeyError:
            self._stemmer = None
        self._lock = threading.Lock()  # A stemmer is not safe across threads.

    def hashes(self, text: str) -> list[int]:
        """Each word's stem and then its form."""
        hashes = []
        with self._lock:
            for word in WORD.findall(_unaccented(text)):
                lower = word.casefold()
                stem = self._stemmer.stemWord(lower) if self._stemmer else lower
                form = word if word.isupper() and 1 < len(word) < 6 else lower
                hashes += [crc32(stem.encode()), crc32(form.encode())]
        return hashes


class TokenReader(dict[str, bytes]):
    """Reads documents into `Tokens`. As a dictionary, it holds each chunk's packed analysis.

    A document in one of the `others` languages goes to that one's reader.
    """

    def __init__(self, tokenizer: Tokenizer, language: str, others: Sequence[str] = ()) -> None:
        self.tokenizer = tokenizer
        self.language = language
        self._words = WordHasher(language)
        self.others = {code: TokenReader(tokenizer, code) for code in others}

    def language_of(self, example: Example) -> str:
        """The language that a document is read in."""
        return example.language if example.language in self.others else self.language

    def in_language(self, language: str) -> "TokenReader":
        return self.others.get(language, self)

    def __missing__(self, chunk: str) -> bytes:
        text = chunk.encode(errors="replace").decode()
        pieces = self.tokenizer.encode(text, add_special_tokens=False).ids
        hashes = self._words.hashes(text)
        defined = 0
        if text[0] == "(" and hashes and BRACKETED.fullmatch(text) and not text.islower():
            letters = [sum(map(str.isalpha, word)) for word in WORD.findall(text)]
            defined = letters.index(max(letters)) + 1 if max(letters) > 1 else 0
        packed = array("I", [len(pieces), len(hashes) // 2, defined, *pieces, *hashes]).tobytes()
        # The chunks met first are the commonest, so nothing is gained by replacing them.
        if len(self) < REMEMBERED_CHUNKS and len(chunk) <= LONGEST_REMEMBERED:
            self[chunk] = packed
        return packed

    def save(self, part: str = "reader") -> NamedArrays:
        """The commonest chunks' analyses, so that a model reads at full speed once loaded."""
        chunks = list(islice(self, SAVED_CHUNKS))
        packed = [self[chunk] for chunk in chunks]
        text = " ".join(chunks).encode(errors="surrogatepass")
        arrays = {
            f"{part}/chunks": np.frombuffer(text, np.uint8),
            f"{part}/starts": indptr_of(list(map(len, packed))),
            f"{part}/codes": np.frombuffer(b"".join(packed), np.uint32),
        }
        for code, other in self.others.items():
            arrays |= other.save(f"{part}.{code}") if other else {}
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
        chunks = stored.arrays[f"{part}/chunks"].tobytes().decode(errors="surrogatepass").split()
        starts = stored.indptr(f"{part}/starts", len(chunks), codes.nbytes)
        _validate(codes, starts, stored.tokenizer.get_vocab_size())
        data = codes.tobytes()
        self.update(zip(chunks, (data[a:b] for a, b in pairwise(starts.tolist())), strict=True))

    def read(self, examples: Sequence[Example]) -> Tokens:
        """The tokens of every segment."""
        packed: list[bytes] = []
        for example in examples:
            packed += self.in_language(example.language)._pack(map(example.quote, example.spans))
        in_title = [span.field == "title" for example in examples for span in example.spans]
        starts = indptr_of([len(example.spans) for example in examples])
        return Tokens(starts, np.array(in_title, bool), *_columns(packed))

    def read_phrases(self, texts: Sequence[str]) -> Tokens:
        """Each text as a document of one segment."""
        columns = _columns(self._pack(texts))
        return Tokens(np.arange(len(texts) + 1), np.zeros(len(texts), bool), *columns)

    def _pack(self, texts: Iterable[str]) -> list[bytes]:
        analysis = self.__getitem__
        return [b"".join(map(analysis, text.split())) for text in texts]


def _columns(packed: Sequence[bytes]) -> tuple[Array, ...]:
    starts = indptr_of([len(segment) // 4 for segment in packed])
    return _unpack(np.frombuffer(b"".join(packed), np.uint32), starts)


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
