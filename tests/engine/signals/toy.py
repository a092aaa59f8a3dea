"""A whole signal in one file: how often a label's documents end in an exclamation mark."""

from dataclasses import dataclass

import numpy as np

from laff_core.engine.arrays import Csr
from laff_core.engine.results import Reason
from laff_core.engine.signals.base import TrainableSignal


def exclaims(examples):
    return np.array([example.text.endswith("!") for example in examples])


@dataclass(frozen=True)
class ExclamationSignal(TrainableSignal):
    shares: np.ndarray

    @classmethod
    def fit(cls, data, listener):
        labels = data.targets.documents.accepted().matrix(data.documents.label_count)
        return cls(exclaims(data.dataset.examples) @ labels / (labels.sum(0) + 1))

    def update(self, data, listener):
        return type(self)(np.pad(self.shares, (0, data.documents.label_count - len(self.shares))))

    def propose(self, batch):
        return Csr.of(np.outer(exclaims(batch.examples), self.shares))

    def features(self, batch, scores, earlier):
        return {
            "exclamation: share": exclaims(batch.examples)[:, None] * self.shares[scores.candidates]
        }

    def explain(self, batch, scores, shown):
        shares = exclaims(batch.examples)[shown.documents] * self.shares[shown.labels]
        return {"reasons": [[Reason(f"exclaims: {x:.0%}")] if x > 0.5 else [] for x in shares]}

    def save(self):
        return {"exclamation/shares": self.shares}

    @classmethod
    def load(cls, stored, lexicon, documents):
        return cls(stored.floats("exclamation/shares", stored.label_count))
