"""An experiment's figures so far, and what they say of its claims."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

import numpy as np

from laff_core.evaluation.bootstrap import interval
from laff_core.research.experiments import published
from laff_core.research.experiments.catalogue import DOCUMENT, EXPERIMENTS, Claim, Experiment
from laff_core.research.experiments.data import Scope
from laff_core.research.experiments.plan import Setup
from laff_core.research.experiments.records import Record

MEASURED = "measured"
# With fewer documents than this, resampling them says little.
FEWEST_TO_TELL = 30


@dataclass(frozen=True, slots=True)
class ResultRow:
    """One strategy of one arm, in percent. `source` is MEASURED, or says who published it."""

    arm: str
    strategy: str
    source: str
    scores: Mapping[str, float]
    encoder: str = ""
    # Of training.
    seconds: float | None = None
    figures: Mapping[str, float] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.arm if self.strategy == DOCUMENT else f"{self.arm}, {self.strategy}"


class Gap(NamedTuple):
    """A difference in points, with its 95% paired bootstrap interval."""

    points: float
    low: float
    high: float


class Finding(NamedTuple):
    """The verdict on one claim.

    `gaps` say, by metric, how far the claim's winner is really ahead.
    """

    claim: str
    verdict: str
    gaps: dict[str, Gap]


@dataclass(frozen=True, slots=True)
class Result:
    """One setup's figures and findings.

    `missing` names the arms yet to be run. It is `stale` once the project's data has changed.
    """

    setup: Setup
    scope: Scope
    started: datetime
    stale: bool
    rows: list[ResultRow]
    missing: list[str]
    findings: list[Finding]

    @property
    def experiment(self) -> Experiment:
        return EXPERIMENTS[self.setup.experiment]

    def published(self, corpora: Sequence[str] = tuple(published.CORPORA)) -> list[ResultRow]:
        """The thesis's figures for the same arms, on its own corpora."""
        return [
            ResultRow(arm.name, strategy, f"thesis, {published.CORPORA[corpus]}", scores)
            for corpus in corpora
            for arm in self.experiment.arms
            for strategy, scores in published.figures(corpus, arm.settings).items()
        ]


def result_of(record: Record, runs: Mapping[str, Record | None], stale: bool) -> Result:
    """The result, from a setup's record and the stored result of each arm that has one."""
    setup, scope = Setup(**record["setup"]), Scope(*record["scope"])
    done = {arm: run for arm, run in runs.items() if run}
    rows = [
        ResultRow(
            arm, name, MEASURED, scored["scores"], run["encoder"], run["seconds"], run["figures"]
        )
        for arm, run in done.items()
        for name, scored in run["strategies"].items()
    ]
    findings = [
        _finding(claim, done, scope.scored)
        for claim in EXPERIMENTS[setup.experiment].claims
        if {claim.ahead.arm, claim.behind.arm} <= done.keys()
    ]
    missing = [arm for arm in runs if arm not in done]
    started = datetime.fromisoformat(record["started"])
    return Result(setup, scope, started, stale, rows, missing, findings)


def verdict(gaps: Sequence[Gap], documents: int) -> str:
    ahead, behind = [gap.low > 0 for gap in gaps], [gap.high < 0 for gap in gaps]
    if documents < FEWEST_TO_TELL:
        return "too few documents"
    if any(ahead):
        return "holds" if all(ahead) else "mixed" if any(behind) else "holds in part"
    return "does not hold" if any(behind) else "too close to tell"


def _finding(claim: Claim, runs: Mapping[str, Record], documents: int) -> Finding:
    ahead, behind = (runs[arm]["strategies"][name] for arm, name in (claim.ahead, claim.behind))
    gaps = {
        metric: Gap(
            round(ahead["scores"][metric] - behind["scores"][metric], 2),
            *interval(np.subtract(ahead["draws"][metric], behind["draws"][metric])),
        )
        for metric in claim.metrics
    }
    return Finding(claim.text, verdict(list(gaps.values()), documents), gaps)
