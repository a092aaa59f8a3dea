"""How one correction changes what is known of a segment's or a document's labels."""

from collections.abc import Sequence
from dataclasses import replace

from laff_core.corpus.examples import Verdict

UNKNOWN = Verdict()


def apply(verdict: Verdict, action: str, labels: frozenset[str], later: frozenset[str]) -> Verdict:
    """The verdict after one correction.

    `later` holds the labels that did not exist when the correction was made.
    """
    accepted, rejected = verdict.accepted, verdict.rejected
    if action in ("accept", "add"):
        return replace(verdict, accepted=accepted | labels, rejected=rejected - labels)
    if action == "reject":
        return replace(verdict, accepted=accepted - labels, rejected=rejected | labels)
    if action in ("confirm", "noise"):
        return Verdict(labels, (rejected | accepted) - labels, True, later)
    return Verdict(accepted, rejected)  # reopen


def rules_out(verdict: Verdict, label: str) -> bool:
    """Whether the label is known to be wrong, in so many words or by a complete list."""
    if label in verdict.rejected:
        return True
    return verdict.complete and label not in verdict.accepted and label not in verdict.later


def merged(parts: Sequence[Verdict]) -> Verdict:
    """The verdict of a merged segment.

    A label is right if it is right in any part, and wrong only if it is wrong in all.
    """
    accepted = frozenset().union(*(part.accepted for part in parts))
    doubted = frozenset().union(*(part.rejected for part in parts))
    rejected = frozenset(x for x in doubted if all(rules_out(part, x) for part in parts))
    if all(part.complete for part in parts):
        return Verdict(accepted, rejected, True, frozenset().union(*(part.later for part in parts)))
    return Verdict(accepted, rejected)


def halved(whole: Verdict) -> Verdict:
    """What each part of a split inherits. Nobody has said which part the positives belong to."""
    return Verdict(rejected=whole.rejected) if whole.accepted else whole
