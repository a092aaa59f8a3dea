"""Turns a candidate's features into a calibrated probability."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from laff_core.models.arrays import Array
from laff_core.models.features import as_table

HIDDEN = 64


class Ranker(nn.Module):
    """A logistic regression, plus a small network for what that misses."""

    mean: Tensor
    spread: Tensor

    def __init__(self, names: list[str]) -> None:
        super().__init__()
        self.names = names
        self.register_buffer("mean", torch.zeros(len(names)))
        self.register_buffer("spread", torch.ones(len(names)))
        self.direct = nn.Linear(len(names), 1)
        self.deep = nn.Sequential(nn.Linear(len(names), HIDDEN), nn.SiLU(), nn.Linear(HIDDEN, 1))

    def forward(self, table: Tensor) -> Tensor:
        """[documents, candidates] logits from [documents, candidates, features]."""
        scaled = ((table - self.mean) / self.spread).clamp(-6, 6)
        return (self.direct(scaled) + self.deep(scaled))[..., 0]

    @torch.no_grad()
    def logits(self, features: dict[str, Array]) -> Array:
        """[documents, candidates] log odds."""
        table = torch.from_numpy(as_table(features, self.names)).to(self.mean)
        return np.asarray(self(table).float().numpy())


def fit_ranker(table: Array, right: Array, names: list[str], seed: int) -> Ranker:
    torch.manual_seed(seed)
    ranker = Ranker(names)
    x, y = torch.from_numpy(table), torch.from_numpy(right).float()
    ranker.mean, ranker.spread = x.mean((0, 1)), x.std((0, 1)).clamp(min=0.02)
    optimiser = torch.optim.AdamW(ranker.parameters(), 1e-2, weight_decay=0.1)
    for step in range(600):
        optimiser.param_groups[0]["lr"] = 1e-2 * (1 - step / 600)
        batch = torch.randint(len(x), (32,))
        functional.binary_cross_entropy_with_logits(ranker(x[batch]), y[batch]).backward()
        optimiser.step()
        optimiser.zero_grad()
    return ranker.double().eval()
