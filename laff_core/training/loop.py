"""The training loop."""

import copy
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch

from laff_core.models.arrays import Array
from laff_core.progress import Listener, Progress
from laff_core.training.objective import Objective

WARM_UP = 0.03
PATIENCE = 2
FULL_STRENGTH = 200
CONTEXT_RATE = 2e-3
PIECE_RATE, PIECE_DAMPING = 0.6, 1.0
QUERY_RATE, QUERY_DAMPING = 0.8, 10.0
BIAS_RATE, TRUST_RATE = 0.3, 0.3


@dataclass(frozen=True, slots=True)
class Schedule:
    """How long and how hard to train."""

    epochs: int
    batch: int
    strength: float = 1.0  # Scales every learning rate.

    @classmethod
    def suiting(cls, documents: int, epochs: int | None) -> "Schedule":
        """Small corpora take smaller batches and more passes, to get enough steps."""
        batch = int(np.clip(documents // 60, 4, 64))
        # A handful of documents should nudge what the label names say, and not overrule it.
        strength = min(1, (documents / FULL_STRENGTH) ** 0.5)
        return cls(epochs or (6 if documents < 5_000 else 3), batch, strength)


def fit_network(
    objective: Objective,
    documents: Array,
    schedule: Schedule,
    check: Callable[[], Array] | None,
    listener: Listener,
) -> None:
    """Train on the listed documents, which may repeat, at a rate that falls to zero.

    `check` scores each held-out document. Training stops early, and goes back to its best
    weights, once that score is clearly falling.
    """
    network = objective.network
    scalars = [network.mention_gains, network.length_logit, network.offset]
    optimiser = torch.optim.AdamW(
        [
            {"params": network.context.parameters(), "lr": CONTEXT_RATE},
            {"params": scalars, "lr": 0.02, "weight_decay": 0},
        ],
        fused=objective.device.type != "mps",
    )
    peaks = [group["lr"] for group in optimiser.param_groups]
    steps = schedule.epochs * -(-len(documents) // schedule.batch)
    step, setbacks, best_scores, best_state = 0, 0, np.zeros(0), {}
    for epoch in range(1, schedule.epochs + 1):
        stage, total = f"Training, epoch {epoch} of {schedule.epochs}", 0.0
        network.train()
        for batch in _batches(objective, documents, schedule.batch):
            listener(Progress(stage, step / steps))
            step += 1
            rate = schedule.strength * min(step / (WARM_UP * steps), (steps + 1 - step) / steps)
            for group, peak in zip(optimiser.param_groups, peaks, strict=True):
                group["lr"] = peak * rate
            loss = objective.loss(batch)
            torch.autograd.backward(loss)
            optimiser.step()
            optimiser.zero_grad()
            network.encoder.vectors.step(rate * PIECE_RATE, damping=PIECE_DAMPING)
            network.queries.step(rate * QUERY_RATE, damping=QUERY_DAMPING)
            network.biases.step(rate * BIAS_RATE, damping=1)
            network.trust.step(rate * TRUST_RATE, damping=3)
            total += loss.item()

        network.eval()
        curves = {"epoch": epoch, "training loss": total / len(documents)}
        if check is not None:
            scores = check()
            curves["dev RP@5"] = 100 * float(scores.mean())
            setbacks = setbacks + 1 if _clearly_worse(scores, best_scores) else 0
            if not setbacks and epoch < schedule.epochs:
                best_scores, best_state = scores, copy.deepcopy(network.state_dict())
        listener(Progress(stage, step / steps, curves))
        if setbacks == PATIENCE:
            break
    if setbacks:
        network.load_state_dict(best_state)


def _batches(objective: Objective, documents: Array, size: int) -> list[Array]:
    """Shuffled batches of documents of about the same length, so that little is padding."""
    random = objective.random
    keys = np.log(objective.lengths[documents]) + random.normal(0, 0.08, len(documents))
    batches = np.split(documents[np.argsort(keys)], range(size, len(documents), size))
    return [batches[at] for at in random.permutation(len(batches))]


def _clearly_worse(scores: Array, earlier: Array) -> bool:
    """Whether the same documents now score lower by more than twice the standard error."""
    if len(earlier) < 30:
        return False
    changes = scores - earlier
    return bool(changes.mean() < -2 * changes.std() / np.sqrt(len(changes)))
