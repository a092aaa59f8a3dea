"""JSON: a list of documents or labels, perhaps inside an object as BioASQ's is, or just one."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from laff_core.corpus.readers import json_lines, json_shapes, limits, rows
from laff_core.corpus.readers.rows import Row, fields, values
from laff_core.corpus.readers.source import Entry, Source
from laff_core.corpus.records import Layout, Note

_LIST = re.compile(r'\[\s*(\{\s*"|\]\s*$)')
_SPREAD = re.compile(r'\{[ \t]*[\r\n]\s*"')
_LINES = re.compile(r"\{[^\r\n]*\}[ \t,]*[\r\n]\s*\ufeff?\{")
# BioASQ's early training sets open so, which is not JSON.
_EARLY_BIOASQ = re.compile(r"""\{\s*['"]articles['"]\s*[=:]\s*(?=\[)""")
_WRAPPERS = ("articles", "documents", "docs", "records", "items", "results", "rows", "data")
_ENVELOPES = ("response", "message", "result", "data", "hits")
_SPACE = re.compile(r"[\s\ufeff]*")
_DECODER = json.JSONDecoder(strict=False)
# A value that ends or fails this close to the end of the buffer may go on in the next chunk.
_MARGIN = 32

Item = tuple[object, str]


def recognises(source: Source) -> bool:
    """Objects that each have a line are left to JSON Lines, whatever the file is called."""
    opening = source.opening
    if _LIST.match(opening) or _SPREAD.match(opening) or _EARLY_BIOASQ.match(opening):
        return True
    if source.suffix in json_lines.SUFFIXES or _LINES.match(opening):
        return False
    return (source.suffix == ".json" and not source.binary) or bool(re.match(r'\{\s*"', opening))


def read(source: Source) -> Iterator[Entry]:
    return rows.read(source, Layout("JSON"), _rows(source))


def _rows(source: Source) -> Iterator[Row | Entry]:
    items = _items(source, _Stream(source))
    first = list(islice(items, 2))
    alone = len(first) == 1 and source.opening.startswith("{")
    for item, where in chain(first, items):
        if isinstance(item, Note):
            yield source.entry(item)
        else:
            yield json_shapes.to_row(source, item, where, str(source.key.with_suffix("")) * alone)


def _items(source: Source, stream: "_Stream") -> Iterator[Item]:
    while mark := stream.peek():
        if mark == "[":
            yield from _list(stream)
        elif mark == "{":
            yield from _object(source, stream)
        else:
            where = stream.where()
            yield stream.value(), where


def _list(stream: "_Stream") -> Iterator[Item]:
    stream.take("[")
    number, last_line = 0, ""
    while stream.peek() != "]":
        number, line = number + 1, stream.where()
        # A line number is no help in a file that is one line.
        yield stream.value(), f"{line}, item {number}" if line == last_line else line
        last_line = line
        if stream.peek() != "]":
            stream.take(",")
    stream.take("]")


def _object(source: Source, stream: "_Stream") -> Iterator[Item]:
    where, wrapper = stream.where(), False
    content: dict[str, Any] = {}
    if stream.skip(_EARLY_BIOASQ):
        wrapper = True
        yield from _list(stream)
        stream.skip(re.compile(r"\s*,"))
    else:
        stream.take("{")
    while stream.peek() != "}":
        name = str(stream.value())
        stream.take(":")
        listing = stream.peek() == "[" and name.lower() in _WRAPPERS
        if listing and not wrapper and not _is_document(content) and stream.sees(_LIST):
            wrapper = True
            yield from _list(stream)
        else:
            content[name] = stream.value()
        if stream.peek() != "}":
            stream.take(",")
    stream.take("}")
    if not wrapper:
        yield from _unwrapped(source, content, where)
    elif others := [name for name, value in content.items() if _is_list_of_objects(value)]:
        yield Note(f"The list called {fields.listed(others)} was not read."), where


def _unwrapped(source: Source, content: dict[str, Any], where: str) -> Iterator[Item]:
    """The rows of an object that was read whole."""
    known = fields.header_strength(list(content), source.options)
    tables = [value for value in content.values() if isinstance(value, dict | list)]
    lists = {name: value for name, value in content.items() if _is_list_of_objects(value)}
    if known > 1 and len(tables) == len(content) and len({*map(len, tables)}) == 1:
        # Columns, as pandas writes them.
        columns = [x.values() if isinstance(x, dict) else x for x in tables]
        for number, row in enumerate(zip(*columns, strict=True), start=1):
            yield dict(zip(content, row, strict=True)), f"item {number}"
    elif _is_split_frame(content):
        for number, row in enumerate(content["data"], start=1):
            yield dict(zip(map(str, content["columns"]), row, strict=False)), f"item {number}"
    elif not lists and not _is_document(content) and (inner := _inner_list(content)):
        for number, item in enumerate(inner, start=1):
            yield item, f"item {number}"
    elif lists and not _is_document(content) and "metadata" not in content:
        for name, items in lists.items():
            split = {"split": name} if name in values.SPLITS else {}
            for number, item in enumerate(items, start=1):
                yield split | item, f"{name[:40]!r}, item {number}"
    elif not known and "metadata" not in content and _is_list_of_objects([*content.values()]):
        for id_, item in content.items():
            yield {"id": id_} | item, f"item {id_[:40]!r}"
    else:
        yield content, where


def _is_split_frame(content: dict[str, Any]) -> bool:
    """Whether it is a header and rows, as pandas writes them with orient="split"."""
    parts = [content.get("columns"), content.get("data")]
    return all(isinstance(x, list) for x in parts) and all(
        isinstance(row, list) for row in content["data"]
    )


def _inner_list(content: dict[str, Any]) -> list[object] | None:
    """The records in an API's answer, which are one level further in."""
    inner = (content.get(name) for name in _ENVELOPES)
    lists = (x.get(name) for x in inner if isinstance(x, dict) for name in (*_WRAPPERS, "hits"))
    return next(filter(_is_list_of_objects, lists), None)


def _is_document(content: dict[str, Any]) -> bool:
    """A wrapper may have a title and a description of its own, but no text."""
    texts = (name for name, value in content.items() if isinstance(value, str))
    return "main_body" in content or json_shapes.is_task(content) or fields.names_a_text(texts)


def _is_list_of_objects(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(x, dict) for x in value)


class _Stream:
    """JSON values one at a time, with their lines. Only the current one is held in memory."""

    def __init__(self, source: Source) -> None:
        self._source, self._chunks = source, source.chunks()
        self._text, self._at = "", 0
        self._line, self._counted = 1, 0

    def where(self) -> str:
        self._line += self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return f"line {self._line}"

    def peek(self) -> str:
        """The next character that is not white space, or nothing at the end."""
        self.skip(_SPACE)
        while self._at == len(self._text) and self._extend():
            self.skip(_SPACE)
        return self._text[self._at : self._at + 1]

    def sees(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if len(self._text) - self._at < _MARGIN:
            self._extend()
        return pattern.match(self._text, self._at)

    def skip(self, pattern: re.Pattern[str]) -> bool:
        if match := self.sees(pattern):
            self._at = match.end()
        return match is not None

    def take(self, mark: str) -> None:
        if (found := self.peek()) != mark:
            cause = f"{mark!r} is missing" if found else "it is cut short"
            raise self._source.error(f"it is not valid JSON ({cause}). Repair it.", self.where())
        self._at += 1

    def value(self) -> object:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                cut = error.msg.startswith("Unterminated") or error.pos > len(self._text) - _MARGIN
                if cut and self._extend():
                    continue
                self._at = error.pos
                self.where()
                raise json_lines.invalid(self._source, error, self._line, error.colno) from None
            except (RecursionError, ValueError):
                raise self._source.error(json_lines.TOO_DEEP, self.where()) from None
            if end <= len(self._text) - _MARGIN or not self._extend():
                self._at = end
                return value

    def _extend(self) -> bool:
        """Double what is unread, so that a long value is parsed only a few times."""
        unread, more = len(self._text) - self._at, []
        if unread > limits.LONGEST_RECORD:
            raise self._source.error(limits.too_long(limits.LONGEST_RECORD), self.where())
        for chunk in self._chunks:
            more.append(chunk)
            if (unread := unread - len(chunk)) <= 0:
                break
        if more:
            self.where()
            self._text, self._at, self._counted = self._text[self._at :] + "".join(more), 0, 0
        return bool(more)
