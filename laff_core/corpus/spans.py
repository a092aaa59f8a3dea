"""A document's segments in eight bytes each."""

import struct
from collections.abc import Iterator, Sequence
from typing import overload

from laff_core.corpus.records import Span

_COUNT = struct.Struct("<I")
_OFFSETS = struct.Struct("<II")


def pack(spans: Sequence[Span]) -> bytes:
    """Little-endian 32-bit numbers: how many spans are the title's, then each start and end."""
    if isinstance(spans, PackedSpans):
        return spans._data
    titles = sum(span.field == "title" for span in spans)
    return _COUNT.pack(titles) + b"".join(_OFFSETS.pack(start, end) for _, start, end in spans)


def count(size: int) -> int:
    """How many spans that many packed bytes hold."""
    return (size - _COUNT.size) // _OFFSETS.size


class PackedSpans(Sequence[Span]):
    """Spans that stay packed until they are read. A large corpus has a million of them."""

    __slots__ = ("_data", "_titles")

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._titles: int = _COUNT.unpack_from(data)[0]

    def __len__(self) -> int:
        return count(len(self._data))

    def __iter__(self) -> Iterator[Span]:
        titles = self._titles
        for position, (start, end) in enumerate(_OFFSETS.iter_unpack(self._data[_COUNT.size :])):
            yield Span("title" if position < titles else "text", start, end)

    @overload
    def __getitem__(self, position: int) -> Span: ...
    @overload
    def __getitem__(self, position: slice) -> list[Span]: ...
    def __getitem__(self, position: int | slice) -> Span | list[Span]:
        if isinstance(position, slice):
            return list(self)[position]
        position = range(len(self))[position]
        start, end = _OFFSETS.unpack_from(self._data, _COUNT.size + position * _OFFSETS.size)
        return Span("title" if position < self._titles else "text", start, end)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(list(self))
