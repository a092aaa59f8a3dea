"""A conflict in three sentences: who did what, what became of it, and what stands now."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from laff_core.corpus.examples import Verdict
from laff_core.services.state.edition import Edition
from laff_core.store.log_entries import Correction

_DEEDS = {
    "accept": "accepted {}",
    "add": "added {}",
    "reject": "rejected {}",
    "confirm": "confirmed {}",
    "noise": "marked NOISE",
    "reopen": "reopened the list",
    "split": "made a split",
    "merge": "made a merge",
}
_NAMED, _QUOTED = 6, 60


def describe(
    user: str,
    deeds: Sequence[tuple[Correction, Correction]],
    overruled: bool,
    stands: Sequence[Verdict],
    edition: Edition,
) -> str:
    """A conflict in words.

    `deeds` are entries, each with the edit that it is, undoes or redoes.
    """
    clauses = []
    for who, theirs in groupby(deeds[-_NAMED:], lambda deed: deed[0].user):
        name = "you, from another tab or program," if who == user else who or "someone"
        said = dict.fromkeys(_deed(word, edit, edition) for word, edit in theirs)
        clauses.append(f"{name} {' and '.join(said)}")
    first = deeds[0][0]
    quote = " ".join(first.quote.split())
    quote = quote if len(quote) <= _QUOTED else f"{quote[: _QUOTED - 1].rstrip()}…"
    place = f"“{quote}”" if first.span else "the document's labels"
    outcome = "Your edit came later and overrules that." if overruled else "Both edits are kept."
    parts = [_verdict(verdict, edition, bool(first.span)) for verdict in stands[:_NAMED]]
    now = "Now" if len(stands) < 2 else f"Now in {len(stands)} segments"
    return f"On {place}, {'; '.join(clauses)}. {outcome} {now}: {' | '.join(parts)}."


def _deed(word: Correction, edit: Correction, edition: Edition) -> str:
    deed = _DEEDS[edit.action].format(_names(edit.labels, edition) or "no label")
    return f"undid “{deed}”" if word.action == "undo" else deed


def _verdict(verdict: Verdict, edition: Edition, on_segment: bool) -> str:
    accepted = _names(sorted(verdict.accepted), edition)
    if verdict.complete:
        return f"{accepted} (complete)" if accepted else "NOISE" if on_segment else "no label"
    rejected = _names(sorted(verdict.rejected), edition)
    return "; ".join(filter(None, [accepted, rejected and f"not {rejected}"])) or "nothing decided"


def _names(ids: Iterable[str], edition: Edition) -> str:
    names = [edition.name(id) for id in ids]
    rest = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + rest
