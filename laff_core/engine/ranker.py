"""The ranker: a small network from the signals' features to a calibrated probability."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from laff_core.engine.arrays import Array

HIDDEN = 64
BATCH, EPOCHS, FEWEST_STEPS, MOST_STEPS = 32, 16, 300, 2_000
RATE, WARM_UP_STEPS, DECAY, FEW_DECAY = 1e-2, 20, 25.0, 1_000.0
FEATURE_DROPOUT = 0.05


class Features(NamedTuple):
    """Every signal's feature columns by name, each broadcastable to [documents, candidates]."""

    columns: dict[str, Array]
    shape: tuple[int, ...]
    usual: int  # See `Scores.usual`.

    def table(self, names: list[str]) -> Array:
        """[documents, candidates, features], with the named features in order."""
        table = np.empty((*self.shape, len(names)), np.float32)
        for at, name in enumerate(names):
            table[:, :, at] = self.columns[name]
        return table


class Ranker(nn.Module):
    """A logistic regression, plus a small network that also sees the document's other candidates.

    It matches gradient-boosted trees on these features, at a fraction of their time to predict.
    """

    mean: Tensor
    spread: Tensor

    def __init__(self, names: list[str]) -> None:
        super().__init__()
        self.names = names
        self.register_buffer("mean", torch.zeros(len(names)))
        self.register_buffer("spread", torch.ones(len(names)))
        self.direct = nn.Linear(len(names), 1)
        self.first = nn.Linear(len(names), HIDDEN)
        self.own = nn.Linear(HIDDEN, HIDDEN // 2)
        self.others = nn.Linear(HIDDEN, HIDDEN // 2, bias=False)
        self.last = nn.Linear(HIDDEN // 2, 1)

    def scale(self, table: Tensor) -> Tensor:
        """Features on a common scale. Bounding them keeps an unusual document's scores sane."""
        return (table - self.mean).div_(self.spread).clamp_(-6, 6)

    def forward(self, scaled: Tensor, usual: int) -> Tensor:
        """[documents, candidates] logits from [documents, candidates, features]."""
        direct, hidden = self.direct(scaled), functional.silu(self.first(scaled))
        shares = direct[:, :usual].detach().clamp(max=1).softmax(1)
        hidden = self.own(hidden) + self.others(shares.mT @ hidden[:, :usual])
        return torch.squeeze(direct + self.last(functional.silu(hidden)), 2)

    @torch.no_grad()
    def logits(self, features: Features) -> Array:
        """[documents, candidates] log odds."""
        table = torch.from_numpy(features.table(self.names)).to(self.mean)
        return np.asarray(self(self.scale(table), features.usual).float().numpy())


def fit_ranker(table: Array, right: Array, names: list[str], seed: int) -> Ranker:
    """A ranker fitted by the log loss, which is what makes its scores calibrated."""
    torch.manual_seed(seed)
    ranker = Ranker(names)
    features, truth = torch.from_numpy(table), torch.from_numpy(right).float()
    ranker.mean, ranker.spread = features.mean((0, 1)), features.std((0, 1)).clamp(min=0.02)
    features = ranker.scale(features)
    ranker.direct.bias.data.fill_(truth.mean().logit(1e-3))

    steps = int(np.clip(EPOCHS * len(table) // BATCH, FEWEST_STEPS, MOST_STEPS))
    weights = [value for value in ranker.parameters() if value.ndim > 1]
    biases = [value for value in ranker.parameters() if value.ndim == 1]
    # The fewer the documents, the harder the weights are held back.
    decay = min(max(DECAY / len(table) ** 0.5, FEW_DECAY / len(table)), 3.0)
    groups = [{"params": weights, "weight_decay": decay}, {"params": biases, "weight_decay": 0}]
    optimiser = torch.optim.AdamW(groups, fused=True)
    for step in range(steps):
        for group in optimiser.param_groups:
            group["lr"] = RATE * min((step + 1) / WARM_UP_STEPS, 1 - step / steps)
        batch = torch.randint(len(table), (BATCH,))
        kept = functional.dropout(torch.ones(BATCH, 1, len(names)), FEATURE_DROPOUT)
        logits = ranker(features[batch] * kept, table.shape[1])
        torch.autograd.backward(functional.binary_cross_entropy_with_logits(logits, truth[batch]))
        optimiser.step()
        optimiser.zero_grad()
    # In double precision, the batch's effect on rounding is lost on the way back to single.
    return ranker.double().eval()
