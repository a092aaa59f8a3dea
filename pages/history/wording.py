"""Corrections and events, in words."""

from collections.abc import Callable

from laff_app.pages.shared.markup import badges, plain
from laff_core.frontend import Correction, Event, Reversal, counted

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
EVENTS = {
    "vocabulary": "Vocabulary",
    "import": "Import",
    "export": "Export",
    "assign": "Sharing out",
    "release": "Release",
    "note": "Note",
    "trash": "Trash",
    "restore": "Restore",
    "purge": "Purge",
    "documents": "Documents",
    "model": "Model",
    "settings": "Settings",
    "project": "Project",
}
KINDS = {**ACTIONS, **EVENTS}
_COLOURS = {"accept": "green", "add": "green", "confirm": "green", "reject": "red"}


def describe(entry: Correction, name_of: Callable[[str], str]) -> str:
    """One line of Markdown that says what was done."""
    colour = "gray" if entry.undone else _COLOURS.get(entry.action, "gray")
    parts = [f"**{ACTIONS[entry.action]}**"]
    if entry.action in ("undo", "redo"):
        parts.append("a change to" if entry.labels else "a change")
    elif entry.action == "confirm" and not entry.labels:
        parts.append("the labels")
    if entry.labels:
        parts.append(badges(list(map(name_of, entry.labels)), colour, 40))
    if entry.span is None:
        parts.append("on the whole document")
    if entry.blind:
        parts.append(":violet-badge[blind]")
    if entry.undone:
        parts.append(":orange-badge[undone]")
    return " ".join(parts)


def describe_event(event: Event) -> str:
    """One line of Markdown that says what was done."""
    return f":blue-badge[{EVENTS.get(event.kind, 'Other')}] {plain(event.message, 600)}"


def describe_reversal(reversal: Reversal, verb: str) -> str:
    """Plain text that says what came of a revert or a reinstatement."""
    if not reversal.corrections:
        return f"That had been {verb.lower()} already."
    done = f"{verb} {counted(reversal.corrections, 'correction')}"
    if not reversal.unchanged:
        return f"{done}."
    [first, *others] = reversal.unchanged
    which = f"“{first}” and {len(others):,} more stay" if others else f"“{first}” stays"
    if later := sum(reversal.unchanged.values()):
        cause = f"because of {counted(later, 'later correction')} there"
        return f"{done}, but {which} the same {cause}, which you can revert."
    return f"{done}, but {which} the same: the step adds nothing, or its label is retired."
