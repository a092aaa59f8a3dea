"""Where a deprecated label leads, when its replacement was itself replaced."""

from collections.abc import Mapping
from dataclasses import replace

from laff_core.corpus.records import Label

_LONGEST_CHAIN = 50


def followed(label: Label, labels: Mapping[str, Label]) -> Label:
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
