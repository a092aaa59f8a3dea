"""The training loop."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from laff_core.corpus.examples import Example
from laff_core.errors import InputError
from laff_core.models.arrays import Array
from laff_core.models.encoders.transformer import PIECES_AT_ONCE
from laff_core.models.lexicon import Lexicon
from laff_core.models.reading import Reading
from laff_core.progress import Listener, Progress
from laff_core.training.objective import Objective
from laff_core.training.settings import Settings
from laff_core.training.targets import Targets, Verdicts

PATIENCE = 2
FULL_STRENGTH = 200
FINE_TUNING_BATCH = 12


@dataclass(frozen=True, slots=True)
class Schedule:
    """How long and how hard to train."""

    epochs: int
    batch: int
    strength: float = 1.0  # Scales every learning rate.
    warm_up: float = 0.03

    @classmethod
    def suiting(
        cls, documents: int, epochs: int, settings: Settings, largest_batch: int = 64
    ) -> "Schedule":
        """Small corpora take smaller batches, to get enough steps. Settings have the last word."""
        largest = FINE_TUNING_BATCH if settings.encoding == "fine-tuned" else largest_batch
        batch = int(np.clip(documents // 60, 4, largest))
        # A handful of documents should nudge what the label names say, and not overrule it.
        strength = min(1, (documents / FULL_STRENGTH) ** 0.5)
        return cls(settings.epochs or epochs, settings.batch or batch, strength)


def slanted_triangle(step: float, warm_steps: float, steps: float) -> float:
    """The share of a peak rate: it rises until `warm_steps`, and falls to nothing at `steps`."""
    return step / warm_steps if step <= warm_steps else (steps - step) / (steps - warm_steps)


def most_checked(lexicon: Lexicon) -> int:
    """How many held-out documents are scored after each epoch."""
    return 100 if lexicon.ordered else 500


def checked_sample(fit: Sequence[Example], lexicon: Lexicon) -> tuple[Reading, Verdicts] | None:
    """Those documents, if there are any."""
    fit = [example for example in fit if example.labels.accepted & lexicon.numbers.keys()]
    fit = fit[:: len(fit) // most_checked(lexicon) + 1]
    return (lexicon.read(fit)[1], Targets.of(fit, lexicon.numbers).documents) if fit else None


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
    tuned = [weight for weight in objective.encoder.parameters() if weight.requires_grad]
    groups = [*objective.groups(), {"params": tuned, "lr": objective.encoder_rate}]
    optimiser = torch.optim.AdamW(groups, fused=objective.device.type != "mps")
    # A step's activations must fit in memory, so a transformer's gradient is summed in parts.
    room = PIECES_AT_ONCE[objective.device.type] if tuned else np.inf
    peaks = [group["lr"] for group in optimiser.param_groups]
    steps = schedule.epochs * -(-len(documents) // schedule.batch)
    step, setbacks, best_scores, best_state = 0, 0, np.zeros(0), {}
    for epoch in range(1, schedule.epochs + 1):
        stage, total = f"Training, epoch {epoch} of {schedule.epochs}", 0.0
        network.train()
        for batch in _batches(objective, documents, schedule.batch):
            listener(Progress(stage, step / steps))
            step += 1
            rate = schedule.strength * slanted_triangle(step, schedule.warm_up * steps, steps + 1)
            for group, peak in zip(optimiser.param_groups, peaks, strict=True):
                group["lr"] = peak * rate
            for part in _parts(batch, objective.pieces, room):
                loss = objective.loss(part)
                torch.autograd.backward(loss)
                objective.step(rate)
                total += loss.item()
            optimiser.step()
            optimiser.zero_grad()

        if not np.isfinite(total):
            raise InputError("Training diverged. Set lower learning rates, or leave them unset.")
        network.eval()
        curves = {"epoch": epoch, "training loss": total / len(documents)}
        if check is not None:
            scores = check()
            curves["dev RP@5"] = 100 * float(scores.mean())
            setbacks = setbacks + 1 if _clearly_worse(scores, best_scores) else 0
            better = not len(best_scores) or scores.mean() >= best_scores.mean()
            if better and epoch < schedule.epochs:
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


def _parts(batch: Array, pieces: Array, room: float) -> list[Array]:
    """The batch in runs that each have room, or are one document."""
    cuts, used = [], 0
    for at, size in enumerate(pieces[batch].tolist()):
        if at and used + size > room:
            cuts.append(at)
            used = 0
        used += size
    return np.split(batch, cuts)


def _clearly_worse(scores: Array, earlier: Array) -> bool:
    """Whether the same documents now score lower by more than twice the standard error."""
    if len(earlier) < 30:
        return False
    changes = scores - earlier
    return bool(changes.mean() < -2 * changes.std() / np.sqrt(len(changes)))
