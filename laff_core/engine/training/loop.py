"""The training loop."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from laff_core.corpus.examples import Example, where
from laff_core.engine.arrays import Array
from laff_core.engine.batch import Dataset
from laff_core.engine.lexicon import Lexicon
from laff_core.engine.out_of_memory import is_out_of_memory
from laff_core.engine.settings import Settings
from laff_core.engine.training.checkpoints import Checkpoint, LoopState
from laff_core.engine.training.objective import Objective
from laff_core.engine.training.process_group import ProcessGroup
from laff_core.engine.training.setup import TrainingSetup
from laff_core.engine.training.stepping import Stepper
from laff_core.engine.training.targets import Verdicts
from laff_core.errors import InputError, LaffError
from laff_core.progress import Listener, Progress, ignore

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


def validation_size(lexicon: Lexicon) -> int:
    """How many held-out documents are scored after each epoch."""
    return 100 if lexicon.ordered else 500


def validation_sample(
    held_out: Sequence[Example], setup: TrainingSetup
) -> tuple[Dataset, Verdicts] | None:
    """The held-out documents that are scored after each epoch, if there are any."""
    numbers = setup.lexicon.numbers
    usable = where(held_out, lambda example: example.labels.accepted & numbers.keys())
    if not (sample := usable[:: len(usable) // validation_size(setup.lexicon) + 1]):
        return None
    return setup.read(sample, ignore), setup.targets(sample).documents


def fit_network(
    objective: Objective,
    documents: Array,
    schedule: Schedule,
    validate: Callable[[], Array] | None,
    listener: Listener,
) -> None:
    """Train on the listed documents, which may repeat, at a rate that falls to zero.

    `validate` scores each held-out document. Training stops early, and goes back to its best
    weights, once that score is clearly falling. In a job, it goes on from its checkpoint.
    """
    group = ProcessGroup(objective.context.rank, objective.context.world_size)
    if group.size > 1:
        documents, schedule = _synchronise(objective, group, documents, schedule)
    try:
        _fit(objective, documents, schedule, validate, listener, group)
    except (MemoryError, RuntimeError) as error:
        if not is_out_of_memory(error):
            raise
        raise LaffError(
            f"Training ran out of memory on {objective.device}, where smaller steps would not "
            "help. Close other programs, or choose a smaller encoder."
        ) from error


def _fit(
    objective: Objective,
    documents: Array,
    schedule: Schedule,
    validate: Callable[[], Array] | None,
    listener: Listener,
    group: ProcessGroup,
) -> None:
    stepper = Stepper(objective, schedule.batch, group)
    checkpoint = Checkpoint(objective, stepper, documents, schedule, group)
    an_epoch = -(-len(documents) // schedule.batch)
    steps, at = schedule.epochs * an_epoch, checkpoint.restore()

    def report(epoch: int, step: int, curves: Mapping[str, float]) -> None:
        listener(Progress(f"Training, epoch {epoch} of {schedule.epochs}", step / steps, curves))

    for epoch, earlier in enumerate(at.curves, 1):
        report(epoch, epoch * an_epoch, earlier)
    while not at.finished:
        epoch = len(at.curves) + 1
        objective.network.train()
        batches = _batches(objective, documents, schedule.batch, at)
        for batch in batches[at.step - (epoch - 1) * an_epoch :]:
            report(epoch, at.step, {})
            at.step += 1
            share = slanted_triangle(at.step, schedule.warm_up * steps, steps + 1)
            at.loss += stepper.step(batch, schedule.strength * share, at.step)
            checkpoint.offer(at)

        if not np.isfinite(at.loss):
            raise InputError("Training diverged. Set lower learning rates, or leave them unset.")
        objective.network.eval()
        curves = {"epoch": epoch, "training loss": at.loss / len(documents)}
        if validate is not None:
            scores = group.broadcast(validate() if group.is_leader else np.zeros(0))
            curves["dev RP@5"] = 100 * float(scores.mean())
            _track_best(objective, at, scores, last=epoch == schedule.epochs)
        at.loss, at.shuffle, at.curves = 0.0, None, [*at.curves, curves]
        at.finished = epoch == schedule.epochs or at.setbacks == PATIENCE
        if at.finished:
            for name, weight in objective.weights().items() if at.setbacks else ():
                weight.copy_(at.best_weights[name])
            stepper.sync()
            checkpoint.offer(at)
        report(epoch, at.step, curves)
    objective.network.eval()


def _synchronise(
    objective: Objective, group: ProcessGroup, documents: Array, schedule: Schedule
) -> tuple[Array, Schedule]:
    """Give all processes the leader's start, since their hardware may have rounded differently."""
    if group.broadcast(objective.fingerprint) != objective.fingerprint:
        raise LaffError(
            "The workers read the documents differently. "
            "Give every node the same libraries, and the same copy of the encoder."
        )
    group.broadcast_tensors(list(objective.weights().values()))
    return group.broadcast((documents, schedule))


def _batches(objective: Objective, documents: Array, size: int, at: LoopState) -> list[Array]:
    """Shuffled batches of documents of about the same length, so that little is padding."""
    random = objective.random
    if at.shuffle is None:
        at.shuffle = random.bit_generator.state
    else:
        random = np.random.default_rng()
        random.bit_generator.state = at.shuffle
    keys = np.log(objective.lengths[documents]) + random.normal(0, 0.08, len(documents))
    batches = np.split(documents[np.argsort(keys)], range(size, len(documents), size))
    return [batches[number] for number in random.permutation(len(batches))]


def _track_best(objective: Objective, at: LoopState, scores: Array, last: bool) -> None:
    """Count a setback, or keep the weights if they are the best so far."""
    best = np.array(at.best_scores)
    at.setbacks = at.setbacks + 1 if _clearly_worse(scores, best) else 0
    if not last and (not len(best) or scores.mean() >= best.mean()):
        at.best_scores = scores.tolist()
        at.best_weights = {k: v.to("cpu", copy=True) for k, v in objective.weights().items()}


def _clearly_worse(scores: Array, earlier: Array) -> bool:
    """Whether the same documents now score lower by more than twice the standard error."""
    if len(earlier) < 30:
        return False
    changes = scores - earlier
    return bool(changes.mean() < -2 * changes.std() / np.sqrt(len(changes)))
