"""Rewording messages that name a command's flags, so that they name the app's controls."""

import re

_REWORDED = (
    (r" \(--[a-z](?>(?:'[^']*'|[^()])*)\)", ""),
    (r"Import it with --corrections", "Import it on the History page"),
    (r" with --(?:vocab-)?(?:sheet|language)\b", " in the preview"),
    (r"use --separator (\w+)", r"choose “\1” between labels"),
    (r" or `laff configure [^`]*`", ""),
    (r"run `laff resegment`", "segment the documents again, on the Settings page"),
)


def without_flags(message: str) -> str:
    for flag, wording in _REWORDED:
        message = re.sub(flag, wording, message)
    return message
