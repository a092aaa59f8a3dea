"""One input file: its bytes, its text, and errors that say where in it they arose."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import cached_property, partial
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import IO, Any, Literal, NamedTuple

from laff_core.corpus.readers import decoding, limits
from laff_core.corpus.readers.options import AUTOMATIC, ReadOptions, Wanted
from laff_core.corpus.records import Layout, Record, Rejected, SourceRecord
from laff_core.errors import InputError

PACKED_SUFFIXES = (".gz", ".bz2", ".xz")
# What the libraries raise for a packed stream that is broken.
DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, gzip.BadGzipFile)

_BLOCK = 1 << 18
_OPENING = 1 << 16
_DECLARED_WITHIN = 1 << 12
_IN_MEMORY = 1 << 26
_EXCERPT = 120
_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}

# Where a document's id is from: the file states it, or it is the file's name or a hash of the text.
IdOrigin = Literal["stated", "name", "text"]


class Repeats(NamedTuple):
    """What it means if a document has an earlier one's id. By default, the last one counts."""

    # The column of ids, if nobody chose it. Other text under the same id is then a question.
    id_column: str = ""
    # What other labels on the same text do to the earlier ones.
    labels: Literal["replace", "unite", "separate"] = "replace"


class Entry(NamedTuple):
    """A record, where it was found (such as "a.jsonl, line 3"), and how much has been read."""

    record: Record
    place: str
    fraction: float
    # Whether it is a label that a document named, and no vocabulary defined.
    brought: bool = False
    id_origin: IdOrigin = "stated"
    source_record: SourceRecord | None = None
    repeats: Repeats = Repeats()


class FileError(InputError):
    """A file cannot be read, or not beyond this place."""

    def __init__(self, place: str, reason: str) -> None:
        super().__init__(place, reason)
        self.place, self.reason = place, reason

    def __str__(self) -> str:
        return f"{self.place}: {self.reason}"


class LayoutError(FileError):
    """A file can be read once the user makes a choice. `layout` has what to choose from."""

    layout: Layout


class Member(NamedTuple):
    """A file in an archive."""

    open: Callable[[], IO[bytes]]
    size: int
    allowance: limits.Allowance


class Source:
    """A file, plain or compressed. `name` is what messages call it, and `key` gives its id."""

    def __init__(
        self,
        file: Path | Member,
        name: str,
        wanted: Wanted = "anything",
        options: ReadOptions = AUTOMATIC,
        key: str | None = None,
    ) -> None:
        self.name, self.wanted, self.options = _printable(name), wanted, options
        key = _printable(key or name)
        packed = key.lower().endswith(PACKED_SUFFIXES)
        self.key = PurePosixPath(key.rpartition(".")[0] if packed else key)
        self.suffix = self.key.suffix.lower()
        # None for a pipe, and for a file in an archive.
        self.path = file if isinstance(file, Path) and file.is_file() else None
        self._open, self.size, self.allowance = (
            self._on_disk(file) if isinstance(file, Path) else file
        )
        # Both are known once the text has been read as far as its first accent.
        self.encoding: str | None = None
        self.encoding_guessed = False
        # Of a table, as the file has them, for writing its rows back. A workbook has no delimiter.
        self.header: list[str] = []
        self.delimiter = ""
        self._packed = False
        self._position = self._unpacked = 0

    def entry(self, record: Record, where: str = "", brought: bool = False) -> Entry:
        """Wrap a record that has just been read."""
        fraction = min(self._position / self.size, 1.0) if self.size else 1.0
        return Entry(record, self._place(where), fraction, brought)

    def reject(self, reason: str, where: str, content: object = "") -> Entry:
        """Wrap a row that cannot be read, with enough of it to know it by."""
        excerpt = " ".join(str(content)[:_EXCERPT].split())
        return self.entry(Rejected(_printable(reason), _printable(excerpt)), where)

    def error(self, message: str, where: str = "") -> FileError:
        """An error for the caller to raise. `where` is such as "line 3"."""
        return FileError(self._place(where), _printable(message))

    def question(self, message: str, layout: Layout, where: str = "") -> LayoutError:
        """An error that an option settles."""
        error = LayoutError(self._place(where), _printable(message))
        error.layout = layout
        return error

    def blocks(self) -> Iterator[bytes]:
        """The file's bytes, unpacked."""
        try:
            with self._open() as raw:
                magic = raw.read(10)
                raw.seek(0)
                unpack = next((f for m, f in _UNPACKERS.items() if re.match(m, magic)), None)
                self._packed, done = unpack is not None, 0
                for block in iter(partial((unpack(raw) if unpack else raw).read, _BLOCK), b""):
                    self._position, done = raw.tell(), done + len(block)
                    if unpack and done > self._unpacked:
                        self.allowance.spend(done - self._unpacked)
                        self._unpacked = done
                    yield block
        except (*DAMAGE, OSError) as error:
            cause = getattr(error, "strerror", None)
            if cause:
                raise self.error(f"it cannot be read ({cause}).") from error
            raise self.error("it is damaged or cut short. Copy it again.") from error

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """The unpacked bytes, for formats that are not read from start to end."""
        if self.head and self.path and not self._packed:
            with self.path.open("rb") as file:
                self._position = self.size
                yield file
        else:
            with spooled(self.blocks()) as file:
                yield file

    @cached_property
    def head(self) -> bytes:
        """The first bytes."""
        blocks: Any = self.blocks()
        with closing(blocks):
            head = next(blocks, b"")
            # Running ahead refuses a bomb in a moment, where parsing up to the limit takes minutes.
            while self._unpacked > self._position * limits.MOST_EXPANSION // 8 and next(blocks, 0):
                pass
        return head

    @cached_property
    def opening(self) -> str:
        """The first text that is not white space: enough to tell the format by."""
        encoding = decoding.marked(self.head) or self._detected.name
        return self.head[:_OPENING].decode(encoding, errors="replace").lstrip()

    @property
    def binary(self) -> bool:
        """Whether it has more control characters than the stray ones that exports leave in text."""
        return len(re.findall(r"[\x00-\x08]", self.opening)) > 2 + len(self.opening) // 100

    def chunks(self) -> Iterator[str]:
        """The text in pieces, less any byte order mark."""
        blocks = iter([self.head]) if len(self.head) < _BLOCK else self.blocks()
        self.encoding = decoding.marked(self.head) or self.options.encoding
        if self.encoding is None and self._detected.name.startswith("utf-16"):
            self.encoding = self._detected.name
        # Any other encoding starts like ASCII, so it is settled at the first block that is not.
        decoder, line = codecs.getincrementaldecoder(self.encoding or "ascii")(), 1
        for block in chain(blocks, [b""]):
            if self.encoding is None and not block.isascii():
                block += next(blocks, b"")
                self.encoding, self.encoding_guessed = self._detect_at(block)
                decoder = codecs.getincrementaldecoder(self.encoding)()
            try:
                text = decoder.decode(block, final=not block)
            except UnicodeError as error:
                line += block.count(b"\n", 0, getattr(error, "start", 0))
                name = (self.encoding or "").upper().removesuffix("-SIG")
                raise self.error(
                    f"it has bytes that are not {name}. "
                    "Save the file as UTF-8, or name its encoding (--encoding).",
                    f"line {line}",
                ) from None
            line += text.count("\n")
            if text:
                yield text

    def lines(self) -> Iterator[tuple[int, str]]:
        """Lines with their numbers, and with their ends as they are in the file."""
        number, unfinished, length = 1, [], 0
        for chunk in self.chunks():
            unfinished.append(chunk)
            length += len(chunk)
            if length > limits.LONGEST_RECORD:
                raise self.error(limits.too_long(limits.LONGEST_RECORD), f"line {number}")
            if "\n" in chunk or "\r" in chunk:
                # The last line waits, since it may go on, even if only from CR to LF.
                *whole, last = io.StringIO("".join(unfinished), newline="").readlines()
                yield from enumerate(whole, number)
                number, unfinished, length = number + len(whole), [last], len(last)
        yield from enumerate(io.StringIO("".join(unfinished), newline=""), number)

    def text(self, limit: int = limits.LONGEST_DOCUMENT) -> str:
        """The whole file."""
        chunks, length = [], 0
        for chunk in self.chunks():
            chunks.append(chunk)
            if (length := length + len(chunk)) > limit:
                raise self.error(limits.too_long(limit))
        return "".join(chunks)

    def reached(self, fraction: float) -> None:
        """Say how far reading has come, where the position in the file does not show it."""
        self._position = round(fraction * self.size)

    def release(self) -> None:
        """Forget the first bytes, of which a large folder would otherwise hold gigabytes."""
        for name in ("head", "opening"):
            vars(self).pop(name, None)

    def _place(self, where: str) -> str:
        return f"{self.name}, {where}" if where else self.name

    def _on_disk(self, path: Path) -> Member:
        try:
            if self.path:
                size = path.stat().st_size
                return Member(lambda: path.open("rb"), size, limits.Allowance(self.name, size))
            # A pipe can be read only once, and telling its format takes a first look.
            data = path.read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            raise InputError(f"There is no file or folder at {path}. Check the path.") from None
        except OSError as error:
            raise self.error(f"it cannot be read ({error.strerror}).") from error
        return Member(partial(io.BytesIO, data), len(data), limits.Allowance(self.name, len(data)))

    @cached_property
    def _detected(self) -> decoding.Encoding:
        return decoding.detect(self.head)

    def _detect_at(self, block: bytes) -> decoding.Encoding:
        if block == self.head:
            return self._detected
        # The start of the file may declare it.
        return decoding.detect(
            self.head[:_DECLARED_WITHIN] + block if self.head.isascii() else block
        )


@contextmanager
def spooled(blocks: Iterable[bytes]) -> Iterator[IO[bytes]]:
    """The blocks as a file without a name, which is in memory while it is small."""
    with tempfile.SpooledTemporaryFile(_IN_MEMORY) as file:
        for block in blocks:
            file.write(block)
        file.seek(0)
        yield file


def _printable(text: str) -> str:
    """File names and broken rows may hold anything, but ids and messages must be Unicode."""
    try:
        return text.encode(errors="surrogateescape").decode(errors="backslashreplace")
    except UnicodeEncodeError:
        return text.encode(errors="backslashreplace").decode()
