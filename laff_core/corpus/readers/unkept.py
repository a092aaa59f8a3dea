"""The note on what a vocabulary holds that LAFF has no place for."""

from collections import Counter

from laff_core.corpus.readers.source import Entry, Source
from laff_core.corpus.records import Note

_LISTED = 12


def unkept_notes(source: Source, labels_with: Counter[str]) -> list[Entry]:
    """A note, unless nothing was left out. Each property comes with how many labels have it."""
    found = (+labels_with).most_common()
    if not found:
        return []
    listed = ", ".join(f"{name[:60]} ({count:,})" for name, count in found[:_LISTED])
    more = f", and {len(found) - _LISTED:,} more" * (len(found) > _LISTED)
    text = f"Not kept from this vocabulary, with how many labels had each: {listed}{more}."
    return [source.entry(Note(text))]
