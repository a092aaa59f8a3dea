"""Objects that are not flat rows: EURLEX57K's acts, annotated tasks, and wrapped records."""

import re
from collections.abc import Mapping
from typing import Any

from laff_core.corpus.readers import dates
from laff_core.corpus.readers.rows import Row, fields, values
from laff_core.corpus.readers.source import Entry, Source

_SECTIONS = ("header", "recitals", "main_body", "attachments")
_ADOPTED = re.compile(r"\bof\s+(\d\d?\s+[a-z]+\s+\d{4})", re.I)
# Where APIs, search engines and annotation tools keep a record's own values.
_WRAPPERS = ("data", "fields", "inputs", "attributes", "_source", "record")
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
    if is_task(item):
        item = _with_annotated_labels(item)
    elif isinstance(item.get("accept"), list) and "answer" in item:
        item = _with_chosen_options(item)
    for name in (*_wrapper(item), "metadata", "meta"):
        if isinstance(inner := item.get(name), Mapping):
            outer = {key: value for key, value in item.items() if key != name}
            own = {key: value for key, value in inner.items() if key.isprintable()}
            item = outer | {f"metadata.{key}" if key in outer else key: own[key] for key in own}
    return Row(item, where, file_id)


def is_task(item: Mapping[str, Any]) -> bool:
    """Whether it is a task of Label Studio."""
    return isinstance(item.get("data"), Mapping) and isinstance(item.get("annotations"), list)


def _with_annotated_labels(task: Mapping[str, Any]) -> dict[str, object]:
    """A task's data, with what people chose. Predictions, drafts and skipped work are no labels."""
    done = [x for x in _objects(task["annotations"]) if not x.get("was_cancelled")]
    done = [x for x in done if x.get("ground_truth")] or done
    results = _objects([x.get("value") for each in done for x in _objects(each.get("result"))])
    whole = [x for x in results if ("choices" in x or "taxonomy" in x) and "start" not in x]
    labels = whole or [x for x in results if {"choices", "taxonomy", "labels"} & x.keys()]
    data = {name: value for name, value in task["data"].items() if name.isprintable()}
    return {"id": task.get("id"), **data, "labels": labels if done else None}


def _with_chosen_options(item: Mapping[str, Any]) -> dict[str, object]:
    """Prodigy lists the ids of the chosen options, which may be only their numbers."""
    options = _objects(item.get("options"))
    names = {x["id"]: x.get("text", x["id"]) for x in options if isinstance(x.get("id"), int)}
    labels = [names.get(x, x) if isinstance(x, int) else x for x in item["accept"]]
    kept = {x: value for x, value in item.items() if x not in ("accept", "options", "config")}
    return kept | {"labels": labels}


def _objects(value: object) -> list[dict[str, Any]]:
    return [x for x in value if isinstance(x, dict)] if isinstance(value, list) else []


def _wrapper(item: Mapping[str, Any]) -> list[str]:
    """The key of the object that has the text, if the row itself has none."""
    names = [name for name in _WRAPPERS if isinstance(item.get(name), Mapping)][:1]
    if names and {"title", "text"}.isdisjoint(fields.recognised(tuple(item), "documents")):
        return [] if "name" in item else names
    return []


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
