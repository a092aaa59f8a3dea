"""What the readers of vocabularies share: chains of replacements, and what is not kept."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from laff_core.corpus.readers.source import Entry, Source
from laff_core.corpus.records import Label, Note

_LISTED = 12
_LONGEST_CHAIN = 50


def unkept_notes(source: Source, labels_with: Counter[str]) -> list[Entry]:
    """A note on the properties that LAFF has no place for, given how many labels have each."""
    found = (+labels_with).most_common()
    if not found:
        return []
    listed = ", ".join(f"{name[:60]} ({count:,})" for name, count in found[:_LISTED])
    more = f", and {len(found) - _LISTED:,} more" * (len(found) > _LISTED)
    text = f"Not kept from this vocabulary, with how many labels had each: {listed}{more}."
    return [source.entry(Note(text))]


def with_final_replacements(label: Label, labels: Mapping[str, Label]) -> Label:
    """The label, replaced only by ids that are not deprecated in this vocabulary."""
    if not label.replaced_by:
        return label
    seen, ends, step = {label.id}, [], list(label.replaced_by)
    for _ in range(_LONGEST_CHAIN):
        ids, step = [id_ for id_ in dict.fromkeys(step) if id_ not in seen], []
        seen.update(ids)
        for id_ in ids:
            if id_ in labels and labels[id_].deprecated:
                step += labels[id_].replaced_by
            else:
                ends.append(id_)
    return replace(label, replaced_by=tuple(ends))
