"""The checks. Each compares a device with the CPU, in the same run."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from importlib import import_module
from pathlib import Path
from time import perf_counter
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import torch
from torch import Tensor

from laff_core.context import RunContext
from laff_core.corpus.examples import Example, TrainingSet
from laff_core.engine import devices
from laff_core.engine.model import Model
from laff_core.engine.options import PredictOptions
from laff_core.engine.recipes import train
from laff_core.engine.registry import RECIPES
from laff_core.engine.settings import CORPUS_ENCODER, Settings
from laff_core.engine.sparse_embedding import SparseEmbedding
from laff_core.engine.training import checkpoints
from laff_core.engine.training.objective import Objective
from laff_core.errors import CancelledError
from laff_core.progress import Listener, Progress, ignore
from laff_core.upkeep.gpu_check.synthetic import FRAMES, Size, generated, write_transformer

# Recipe, encoder and encoding.
CASES = (
    ("fast", CORPUS_ENCODER, "static"),
    ("transformer", "bert", "fine-tuned"),
    ("transformer", "bert", "frozen"),
    ("thesis", CORPUS_ENCODER, "static"),
    ("thesis-document", "bert", "fine-tuned"),
    ("aplc", "xlnet", "fine-tuned"),
)
EPOCHS = 3
# Devices draw different dropout, and round differently, so no two trainings are quite the same.
LOSS_APART, RESUMED_APART, SCORES_APART = 0.25, 0.05, 0.05
ROUNDED_APART, LEAST_COSINE = 0.03, 0.98


class CheckResult(NamedTuple):
    """The result of one check of one case.

    `speed` is that of the training steps, as a multiple of the CPU's.
    """

    recipe: str
    encoder: str
    check: str
    passed: bool
    detail: str
    speed: float | None = None


class Outcome(NamedTuple):
    """Whether a check passed, and its figures."""

    passed: bool
    detail: str
    speed: float | None = None


@dataclass
class Watch:
    """A listener that notes when each step began and each epoch's loss, and stops at `limit`."""

    outer: Callable[[], None]
    limit: int | None = None
    steps: list[float] = field(default_factory=list)
    losses: list[float] = field(default_factory=list)

    def __call__(self, progress: Progress) -> None:
        self.outer()
        if progress.curves:
            self.losses.append(progress.curves["training loss"])
        elif progress.stage.startswith("Training, epoch"):
            if len(self.steps) == self.limit:
                raise CancelledError
            self.steps.append(perf_counter())

    @property
    def pace(self) -> float:
        """Seconds a step. The median leaves out warming up, and the checks between epochs."""
        return float(np.median(np.diff(self.steps)))


@dataclass
class Case:
    """One recipe and encoder. `settings` name the device."""

    settings: Settings
    data: TrainingSet
    test: Sequence[Example]
    folder: Path
    tick: Callable[[], None]

    @cached_property
    def _trained(self) -> tuple[Model, Watch]:
        watch = Watch(self.tick)
        return train(self.data, self.settings, watch), watch

    def precision(self) -> Outcome:
        """One batch's loss and gradient, against those of the CPU in single precision."""
        apart, cosines = [], []
        for own, reference in zip(
            *map(self._objectives, (self.settings.device, "cpu")), strict=True
        ):
            for name, weight in own.weights().items():
                weight.copy_(reference.weights()[name])
            loss, gradient = _slope(own)
            with patch.object(devices, "quick_type", lambda device: torch.float32):
                exact_loss, exact = _slope(reference)
            apart.append(abs(loss / exact_loss - 1))
            cosines.append(float(torch.cosine_similarity(gradient, exact, 0)))
        passed = all(x < ROUNDED_APART for x in apart) and all(x > LEAST_COSINE for x in cosines)
        return Outcome(passed, f"loss {max(apart):.2%} apart, gradients' cosine {min(cosines):.4f}")

    def training(self) -> Outcome:
        """Check that the loss falls, and ends near the CPU's."""
        own, reference = self._trained[1], Watch(self.tick)
        train(self.data, replace(self.settings, device="cpu"), reference)
        first, last, expected = own.losses[0], own.losses[-1], reference.losses[-1]
        detail = f"loss from {first:.3g} to {last:.3g}, and to {expected:.3g} on the CPU"
        passed = last < first and abs(last / expected - 1) < LOSS_APART
        return Outcome(passed, detail, reference.pace / own.pace)

    def prediction(self) -> Outcome:
        """Check that the saved model scores alike on the CPU, on the device and in training."""
        model = self._trained[0]
        model.save(self.folder)
        loaded = Model.load(self.folder)
        on_cpu = self._scores(loaded)
        loaded.scorer.encoder.run_on(devices.pick_device(self.settings.device))
        gaps = [
            abs(score - on_cpu[pair]) if pair in on_cpu else 0
            for other in (self._scores(model), self._scores(loaded))
            for pair, score in other.items()
        ]
        passed = bool(on_cpu) and all(gap < SCORES_APART for gap in gaps)
        return Outcome(passed, f"scores at most {max(gaps):.4f} apart")

    def resuming(self) -> Outcome:
        """Check that a run stopped half way takes only the other steps, to the same loss."""
        whole = self._trained[1]
        before, after = Watch(self.tick, len(whole.steps) // 2), Watch(self.tick)
        eager = patch.multiple(checkpoints, FEWEST_SECONDS=0, WORK_A_WRITE=0)
        with eager, suppress(CancelledError):
            train(self.data, self.settings, before, context=RunContext(self.folder))
        train(self.data, self.settings, after, context=RunContext(self.folder))
        apart, left = abs(after.losses[-1] / whole.losses[-1] - 1), len(after.steps)
        detail = f"{left} of {len(whole.steps)} steps were left, loss {apart:.2%} apart"
        return Outcome(0 < left < len(whole.steps) and apart < RESUMED_APART, detail)

    def _objectives(self, device: str) -> list[Objective]:
        settings = replace(self.settings, device=device).filled(self.data.language, gpu=False)
        torch.manual_seed(0)
        run = import_module(RECIPES[settings.recipe].module).dry_run(self.data, settings, ignore)
        return [stage.objective for stage in run.stages]

    def _scores(self, model: Model) -> dict[tuple[str, str], float]:
        # Votes are whole, so the least rounding could tip one.
        strategy = "probability" if self.settings.recipe == "thesis" else None
        found = model.predict(self.test, PredictOptions(strategy, segments=False))
        return {(one.id, label.id): label.score for one in found for label in one.labels}


CHECKS = {
    "mixed precision": Case.precision,
    "training": Case.training,
    "predicting on the CPU": Case.prediction,
    "resuming": Case.resuming,
}


def run_checks(device: str, size: Size, listener: Listener = ignore) -> Iterator[CheckResult]:
    """Every check of every case. One that raises has failed, and the rest still run."""
    data, test = generated(size)
    with tempfile.TemporaryDirectory(prefix="laff-", ignore_cleanup_errors=True) as name:
        encoders = {x: str(write_transformer(x, size, data, Path(name, x))) for x in FRAMES}
        for number, (recipe, encoder, encoding) in enumerate(CASES):
            shown = encoding if encoder == CORPUS_ENCODER else f"{encoder}, {encoding}"
            report = Progress(f"Checking {recipe} ({shown})", number / len(CASES))
            settings = Settings(
                recipe, EPOCHS, encoders.get(encoder, encoder), encoding, device=device
            )
            (folder := Path(name, str(number))).mkdir()
            case = Case(settings, data, test, folder, partial(listener, report))
            for title, check in CHECKS.items():
                try:
                    outcome = check(case)
                except Exception as error:
                    outcome = Outcome(False, f"{type(error).__name__}: {error}")
                yield CheckResult(recipe, shown, title, *outcome)


def _slope(objective: Objective) -> tuple[float, Tensor]:
    """Without dropout, which no two devices draw alike. cuDNN's GRU must still be in training."""
    network = objective.network.eval()
    for module in network.modules():
        if isinstance(module, torch.nn.RNNBase):
            module.train()
    network.zero_grad()
    loss = objective.loss(np.arange(min(8, len(objective.lengths))))
    torch.autograd.backward(loss)
    parts = [weight.grad for weight in network.parameters() if weight.grad is not None]
    for table in network.modules():
        if isinstance(table, SparseEmbedding) and (found := table.take_gradient()):
            parts.append(torch.zeros_like(table.weight).index_copy(0, *found))
    return loss.item(), torch.cat([part.flatten().cpu() for part in parts]).double()
