"""A model's rankers, placement and thresholds, which recipes/tuning.py fits."""

from dataclasses import dataclass
from typing import Any

from laff_core.engine import placement
from laff_core.engine.arrays import Array
from laff_core.engine.files import NamedArrays, StoredModel, prefixed
from laff_core.engine.ranker import Ranker


@dataclass
class Tuning:
    """What was fitted on documents that the scorer had not seen."""

    ranker: Ranker | None
    # A ranker on the features that do not memorise a training document.
    leave_one_out_ranker: Ranker | None
    placement: Array
    segment_threshold: float
    thresholds: dict[str, float]  # for each strategy on offer, the default first
    # The share of true labels that are among the candidates.
    candidate_recall: float = 1.0

    @property
    def _rankers(self) -> dict[str, Ranker]:
        by_part = {"ranker": self.ranker, "referee": self.leave_one_out_ranker}
        return {part: ranker for part, ranker in by_part.items() if ranker}

    def describe(self) -> dict[str, Any]:
        return {
            "segment_threshold": self.segment_threshold,
            "thresholds": self.thresholds,
            "candidate_recall": self.candidate_recall,
            "features": {part: ranker.names for part, ranker in self._rankers.items()},
        }

    def save(self) -> NamedArrays:
        arrays = {"model/placement": self.placement}
        for part, ranker in self._rankers.items():
            arrays |= prefixed(part, ranker.state_dict())
        return arrays

    @classmethod
    def load(cls, stored: StoredModel) -> "Tuning":
        described = stored.description
        rankers = {part: Ranker(names).eval() for part, names in described["features"].items()}
        for part, ranker in rankers.items():
            ranker.load_state_dict(stored.tensors(part), assign=True)
        return cls(
            rankers.get("ranker"),
            rankers.get("referee"),
            stored.floats("model/placement", len(placement.FEATURES)),
            described["segment_threshold"],
            described["thresholds"],
            described.get("candidate_recall", 1.0),
        )
