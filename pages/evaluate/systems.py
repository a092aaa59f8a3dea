"""The rows of a comparison, and the words for its metrics."""

from typing import NamedTuple

from laff_core.frontend import Report, StrategyReport

METRICS = {
    "RP": "Right labels among the first k, out of as many as there could be.",
    "P": "The share of the first k labels that are right.",
    "nDCG": "Like RP, with more credit for the earlier ranks.",
    "PSP": "Precision of the first k, with more credit for rare labels.",
    "PSnDCG": "nDCG, with more credit for rare labels.",
    "Cov": "The share of all true labels that are found somewhere in a first k.",
    "C": "Distinct labels in any first k, right or not, over distinct true labels.",
}


class System(NamedTuple):
    """One strategy of one model."""

    name: str
    colour: str
    report: Report
    strategy: str

    @property
    def figures(self) -> StrategyReport:
        return self.report.strategies[self.strategy]
