"""Entries of the correction log, in words."""

from collections.abc import Callable

from laff_app.pages.shared.markup import plain
from laff_core.services.curation.corrections.service import Correction

ACTIONS = {
    "accept": "Accepted",
    "add": "Added",
    "reject": "Rejected",
    "confirm": "Confirmed",
    "noise": "Marked NOISE",
    "reopen": "Reopened",
    "split": "Split",
    "merge": "Merged",
    "undo": "Undid",
    "redo": "Redid",
}
_COLOURS = {"accept": "green", "add": "green", "confirm": "green", "reject": "red"}
_MOST_LABELS = 6


def describe(entry: Correction, name_of: Callable[[str], str]) -> str:
    """One line of Markdown that says what was done."""
    colour = "gray" if entry.undone else _COLOURS.get(entry.action, "gray")
    parts = [f"**{ACTIONS[entry.action]}**"]
    if entry.action in ("undo", "redo"):
        parts.append("a change to" if entry.labels else "a change")
    elif entry.action == "confirm" and not entry.labels:
        parts.append("the labels")
    shown = entry.labels[:_MOST_LABELS]
    parts += [f":{colour}-badge[{plain(name_of(label), 40)}]" for label in shown]
    if len(entry.labels) > len(shown):
        parts.append(f"and {len(entry.labels) - len(shown)} more")
    if entry.span is None:
        parts.append("on the whole document")
    if entry.undone:
        parts.append(":orange-badge[undone]")
    return " ".join(parts)
