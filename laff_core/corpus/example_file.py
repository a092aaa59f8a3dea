"""Examples in a file, read one at a time. Each costs eight bytes of memory until it is asked for.

A record is four lengths, then the verdicts and all other fields as JSON, the title, the text and
the spans. This is the one stored form of an `Example`.
"""

import json
import struct
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from laff_core.corpus.examples import Example, LazyExamples, Trait, Verdict, traits_of
from laff_core.corpus.spans import PackedSpans, pack

_LENGTHS = struct.Struct("<4I")
# An entry of the index is a record's offset times this, plus its traits.
_TRAITS = 1 << len(Trait)
_NONE: frozenset[str] = frozenset()
# Text may hold half of a surrogate pair, which has to come back as it was.
_ERRORS = "surrogatepass"
# Fields after `corrections` go into the JSON as they are, so a new one must be a JSON value.
_FIELDS = [x.name for x in fields(Example)]
_PLAIN_FIELDS = _FIELDS[_FIELDS.index("corrections") + 1 :]


class ExampleFile(LazyExamples):
    """The records that `entries` point to. It keeps `owner` alive, such as their folder."""

    def __init__(
        self,
        path: Path,
        entries: Sequence[int],
        laters: Sequence[frozenset[str]],
        owner: object = None,
    ) -> None:
        self._path, self._entries, self._laters, self._owner = path, entries, laters, owner

    @classmethod
    def open(cls, path: Path, owner: object = None) -> "ExampleFile":
        """All that `write_examples` wrote there."""
        entries = array("q", path.with_suffix(".index").read_bytes())
        laters = json.loads(path.with_suffix(".json").read_bytes())
        return cls(path, entries, list(map(frozenset, laters)), owner)

    def pick(self, positions: Iterable[int]) -> "ExampleFile":
        entries = array("q", map(self._entries.__getitem__, positions))
        return ExampleFile(self._path, entries, self._laters, self._owner)

    def traits(self) -> Iterator[int]:
        return (entry % _TRAITS for entry in self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __iter__(self) -> Iterator[Example]:
        with self._path.open("rb", buffering=1 << 16) as file:
            for entry in self._entries:
                file.seek(entry // _TRAITS)
                facts, title, text, spans = map(
                    file.read, _LENGTHS.unpack(file.read(_LENGTHS.size))
                )
                id, labels, corrections, *others = json.loads(facts.decode())
                yield Example(
                    id,
                    title.decode(errors=_ERRORS),
                    text.decode(errors=_ERRORS),
                    PackedSpans(spans),
                    self._verdict(*labels),
                    {place: self._verdict(*verdict) for place, verdict in corrections},
                    *others,
                )

    def _verdict(
        self, accepted: list[str], rejected: list[str], complete: bool, later: int
    ) -> Verdict:
        wrong = frozenset(rejected) if rejected else _NONE
        return Verdict(frozenset(accepted), wrong, complete, self._laters[later])


def write_examples(examples: Iterable[Example], path: Path) -> None:
    """Write the file, and two small ones beside it."""
    # Many lists were made before the same labels were added, and that can be thousands of them.
    laters: dict[frozenset[str], int] = {}

    def plain(verdict: Verdict) -> tuple[Any, ...]:
        later = laters.setdefault(verdict.later, len(laters))
        return list(verdict.accepted), list(verdict.rejected), verdict.complete, later

    entries, size = array("q"), 0
    with path.open("wb", buffering=1 << 20) as file:
        for example in examples:
            corrections = [(place, plain(x)) for place, x in example.corrections.items()]
            others = (getattr(example, name) for name in _PLAIN_FIELDS)
            facts = json.dumps([example.id, plain(example.labels), corrections, *others])
            parts = [text.encode(errors=_ERRORS) for text in (facts, example.title, example.text)]
            parts.append(pack(example.spans))
            entries.append(size * _TRAITS + traits_of(example))
            size += file.write(b"".join([_LENGTHS.pack(*map(len, parts)), *parts]))
    path.with_suffix(".index").write_bytes(entries.tobytes())
    path.with_suffix(".json").write_text(json.dumps(list(map(sorted, laters))))
