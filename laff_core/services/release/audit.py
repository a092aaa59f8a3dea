"""The audit: a random share of each release, indexed blind, and compared with the promise."""

import random
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Literal

from laff_core.evaluation.risk_control import Estimate, measured
from laff_core.services.phrases import counted, promise
from laff_core.services.state.edition import Edition
from laff_core.store.releases import Audited, Standing, StoredRelease

USUAL_SHARE, USUAL_FEWEST = 0.05, 10
# Small releases cannot fail an audit alone, so this many of the latest documents count together.
POOLED = 100
# Of each one-sided bound. Either of two can warn, so a release that just keeps its promise is
# warned of at most one time in ten (Bonferroni).
CONFIDENCE = 0.95
# An unfinished audit is judged again after every document. As in the Haybittle-Peto rule, only
# overwhelming evidence warns that early, so these looks add next to no false warnings.
EARLY_CONFIDENCE = 0.999

# "short" is under the promise beyond chance, and "unclear" under it by no more than chance.
Outcome = Literal["holds", "unclear", "short"]


@dataclass(frozen=True, slots=True)
class Audit:
    """The quality of released labels, measured against what people gave the same documents."""

    documents: int
    precision: Estimate
    recall: Estimate
    outcome: Outcome

    def in_words(self) -> str:
        return (
            f"On {counted(self.documents, 'audited document')}, {self.precision.value:.0%} of the "
            f"released labels were right, and {self.recall.value:.0%} of the true ones were found."
        )


def audit_size(released: int, share: float | None) -> int:
    """How many documents to draw. Any share above 0 draws at least one."""
    if share is None:
        return min(max(ceil(USUAL_SHARE * released), USUAL_FEWEST), released)
    return ceil(round(share * released, 9))


def draw(released: int, share: float | None) -> set[int]:
    """The positions to audit, which nobody can foresee."""
    return set(random.SystemRandom().sample(range(released), audit_size(released, share)))


def measure(
    release: StoredRelease, audited: Sequence[Audited], edition: Edition, finished: bool
) -> Audit | None:
    pairs = [(set(edition.current(x.released)), set(x.confirmed)) for x in audited]
    counts = [(len(out & true), len(out), len(true)) for out, true in pairs]
    return judge(counts, (release.precision, release.recall or 0), finished) if counts else None


def judge(
    counts: Sequence[tuple[int, int, int]], promised: tuple[float, float], finished: bool
) -> Audit:
    """From each document's numbers of right, released and true labels."""
    sides = [(right, out) for right, out, _ in counts], [(right, true) for right, _, true in counts]
    precision, recall = shown = [measured(side, CONFIDENCE) for side in sides]
    tested = shown if finished else [measured(side, EARLY_CONFIDENCE) for side in sides]
    outcome: Outcome = "holds"
    if any(found.high < least for found, least in zip(tested, promised, strict=True)):
        outcome = "short"
    elif any(found.value < least for found, least in zip(tested, promised, strict=True)):
        outcome = "unclear"
    return Audit(len(counts), precision, recall, outcome)


def warnings(
    standing: Sequence[StoredRelease],
    audited: Sequence[Audited],
    edition: Edition,
    unfinished: Collection[int],
) -> list[str]:
    """A sentence for each of these releases that falls short, alone or with others like it."""
    alike: dict[str, dict[int, StoredRelease]] = {}
    for release in standing:
        alike.setdefault(promise(release.precision, release.recall), {})[release.number] = release
    found = []
    for target, releases in alike.items():
        rows = [x for x in audited if x.release in releases]
        groups = {f"Release {n} falls": [x for x in rows if x.release == n] for n in releases}
        latest = [x for x in rows if x.release not in unfinished][:POOLED]
        pooled = {f"The latest {len({x.release for x in latest})} releases fall": latest}
        for each in (groups, pooled):
            short = [
                f"{subject} short of the promised {target}. {audit.in_words()}"
                for subject, own in each.items()
                if own and (first := releases[own[0].release])
                if (audit := measure(first, own, edition, first.number not in unfinished))
                if audit.outcome == "short"
            ]
            if short:
                found += short
                break
    return found


def unfinished_audits(standing: Mapping[int, Standing]) -> set[int]:
    return {number for number, x in standing.items() if x.to_audit}
