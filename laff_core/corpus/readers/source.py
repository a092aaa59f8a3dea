"""One input file: its bytes, its text, and errors that say where in it they arose."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO, Literal, NamedTuple, cast

from laff_core.corpus.records import Document, Label
from laff_core.errors import InputError

_OPENING_BYTES = 1 << 16
_LINES_TO_GUESS_FROM = 500
# UTF-32 comes first because its mark begins with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)

# "labels" settles rows that could be either. "text" passes over documents' labels and splits.
Wanted = Literal["anything", "labels", "text"]


class Entry(NamedTuple):
    """A record, where it was found (such as "a.jsonl, line 3"), and how much has been read."""

    record: Document | Label
    place: str
    fraction: float


class Source:
    """A file, plain or gzip. `name` is what messages call it, and `wanted` what is sought in it."""

    def __init__(self, path: Path, name: str, wanted: Wanted = "anything") -> None:
        self.path = path
        # A file's name may be in any encoding, but ids and messages must be Unicode.
        self.name = name.encode(errors="surrogateescape").decode(errors="backslashreplace")
        self.wanted = wanted
        self.suffix = Path(name.lower().removesuffix(".gz")).suffix
        if not path.exists():
            raise InputError(f"There is no file or folder at {path}. Check the path.")
        # A pipe can be read only once, and telling its format takes a first look.
        self._piped = None if path.is_file() else self._drain()
        self.size = path.stat().st_size if self._piped is None else len(self._piped)
        self._raw: IO[bytes] | None = None

    def entry(self, record: Document | Label, where: str = "") -> Entry:
        """Wrap a record that has just been read."""
        reading = self._raw is not None and not self._raw.closed
        fraction = self._raw.tell() / self.size if self._raw and reading and self.size else 1.0
        return Entry(record, self._place(where), fraction)

    def error(self, message: str, where: str = "") -> InputError:
        """An error for the caller to raise. `where` is such as "line 3"."""
        return InputError(f"{self._place(where)}: {message}")

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The file's bytes, unpacked."""
        try:
            with self.path.open("rb") if self._piped is None else io.BytesIO(self._piped) as raw:
                packed = raw.read(2) == b"\x1f\x8b"
                raw.seek(0)
                self._raw = raw
                yield cast(IO[bytes], gzip.GzipFile(fileobj=raw)) if packed else raw
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise self.error("the gzip file is damaged or cut short. Copy it again.") from error
        except OSError as error:
            raise self.error(f"it cannot be read ({error.strerror}).") from error

    @cached_property
    def opening(self) -> str:
        """The first text that is not white space: enough to tell the format by."""
        return self._head.decode(self._encoding, errors="replace").lstrip()

    @property
    def binary(self) -> bool:
        """Whether it has more control characters than the stray ones that exports leave in text."""
        return len(re.findall(r"[\x00-\x08]", self.opening)) > 2 + len(self.opening) // 100

    def lines(self) -> Iterator[tuple[int, str]]:
        """Lines with their numbers, and with their ends as they are in the file."""
        encoding, seen_utf8 = self._encoding, False
        wide = not encoding.startswith("utf-8")
        with self.open() as stream:
            errors = "replace" if wide else "surrogateescape"
            text = io.TextIOWrapper(stream, encoding, errors, newline="")
            for number, line in enumerate(text, start=1):
                if wide or line.isascii():
                    yield number, line
                    continue
                raw = line.encode("utf-8", "surrogateescape")
                try:
                    line = raw.decode("utf-8" if encoding == "utf-8-sig" else encoding)
                    seen_utf8 = encoding.startswith("utf-8")
                except UnicodeDecodeError:
                    guessed = None if seen_utf8 or encoding != "utf-8" else self._guess_encoding()
                    if guessed is None:
                        message = "it has bytes that are not UTF-8. Save the file as UTF-8."
                        raise self.error(message, f"line {number}") from None
                    encoding, line = guessed, raw.decode(guessed)
                yield number, line

    def text(self) -> str:
        """The whole file, less any byte order mark."""
        return "".join(line for _, line in self.lines())

    def _place(self, where: str) -> str:
        return f"{self.name}, {where}" if where else self.name

    def _drain(self) -> bytes:
        try:
            return self.path.read_bytes()
        except OSError as error:
            raise self.error(f"it cannot be read ({error.strerror}).") from error

    @cached_property
    def _head(self) -> bytes:
        with self.open() as stream:
            return stream.read(_OPENING_BYTES)

    @cached_property
    def _encoding(self) -> str:
        for mark, encoding in _MARKS:
            if self._head.startswith(mark):
                return encoding
        # Without a mark, UTF-16 shows as a zero in every other byte.
        even, odd = self._head[:40:2], self._head[1:40:2]
        if odd and 0 not in even and odd.count(0) > len(odd) // 2:
            return "utf-16-le"
        if odd and 0 not in odd and even.count(0) > len(even) // 2:
            return "utf-16-be"
        return "utf-8"

    def _guess_encoding(self) -> str | None:
        """The encoding of a file that is not UTF-8, if one reads well."""
        from charset_normalizer import from_bytes

        reading = self._raw
        with self.open() as stream:
            telling = (line for line in stream if not line.isascii())
            sample = b"".join(islice(telling, _LINES_TO_GUESS_FROM))
        self._raw = reading
        # Other alphabets fill whole words with high bytes, where accents come one or two at a time.
        other_alphabet = re.search(rb"[\x80-\xff]{4}", sample)
        match = from_bytes(sample, cp_isolation=None if other_alphabet else ["cp1252"]).best()
        return match.encoding if match else None
