"""Objects that are not flat rows: EURLEX57K's acts, and Annif's documents with their metadata."""

import re
from collections.abc import Mapping
from typing import Any

from laff_core.corpus.readers import dates
from laff_core.corpus.readers.rows import Row, values
from laff_core.corpus.readers.source import Entry, Source

_SECTIONS = ("header", "recitals", "main_body", "attachments")
_ADOPTED = re.compile(r"\bof\s+(\d\d?\s+[a-z]+\s+\d{4})", re.I)
_CELEX_YEAR = re.compile(r"\w(\d{4})[A-Z]")


def to_row(source: Source, item: object, where: str, file_id: str = "") -> Row | Entry:
    if not isinstance(item, Mapping):
        message = 'it is not an object. Write each one as {"id": ..., "text": ...}.'
        return source.reject(
            message, where, type(item).__name__ if isinstance(item, list) else item
        )
    if not all(name.isascii() for name in item):
        item = {name.encode(errors="replace").decode(): value for name, value in item.items()}
    if "celex_id" in item and "main_body" in item:
        try:
            item = _act(item)
        except values.RowError as error:
            return source.reject(str(error), where, item["celex_id"])
    for name in ("metadata", "meta"):
        if isinstance(inner := item.get(name), Mapping):
            outer = {key: value for key, value in item.items() if key != name}
            own = {key: value for key, value in inner.items() if key.isprintable()}
            item = outer | {f"metadata.{key}" if key in outer else key: own[key] for key in own}
    return Row(item, where, file_id)


def _act(item: Mapping[str, Any]) -> dict[str, object]:
    header, recitals, *rest = (_section(item.get(name), name) for name in _SECTIONS)
    # The corpus cuts a sentence in two here, and leaves its comma to begin the recitals.
    opening = [header + recitals] if recitals.startswith(",") else [header, recitals]
    title = values.text(item.get("title"), "title").strip()
    return {
        **{name: value for name, value in item.items() if name not in (*_SECTIONS, "uri", "type")},
        "title": title,
        "text": "\n".join(filter(None, opening + rest)),
        "date": _date(title, str(item["celex_id"])),
    }


def _section(value: object, name: str) -> str:
    parts = value if isinstance(value, list) else [value]
    return "\n".join(filter(None, (values.text(part, name).strip() for part in parts)))


def _date(title: str, celex: str) -> str | None:
    """The title gives the day, unless its first date is that of an older act which it amends."""
    adopted, year = _ADOPTED.search(title), _CELEX_YEAR.match(celex)
    date = dates.parse(" ".join(adopted[1].split())) if adopted else None
    if year and not (date and abs(int(date[:4]) - int(year[1])) <= 1):
        return dates.parse(year[1])
    return date
