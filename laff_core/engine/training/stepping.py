"""One step of training: in parts that fit in memory, and shared out in a process group."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import torch

from laff_core.engine.arrays import Array
from laff_core.engine.devices import release_memory
from laff_core.engine.encoders.transformer import PIECES_AT_ONCE
from laff_core.engine.out_of_memory import first_halvings, is_out_of_memory
from laff_core.engine.sparse_embedding import Gradient, SparseEmbedding
from laff_core.engine.training.objective import Objective
from laff_core.engine.training.process_group import ProcessGroup
from laff_core.errors import LaffError


class Stepper:
    """An optimiser with gradient accumulation. `max_pieces` is the most that memory has held."""

    def __init__(self, objective: Objective, batch: int, group: ProcessGroup) -> None:
        self._objective, self._group = objective, group
        tuned = [weight for weight in objective.encoder.parameters() if weight.requires_grad]
        groups = [*objective.groups(), {"params": tuned, "lr": objective.encoder_rate}]
        self.optimiser = torch.optim.AdamW(groups, fused=objective.device.type != "mps")
        self._peaks = [x["lr"] for x in self.optimiser.param_groups]
        self._weights = [x for own in self.optimiser.param_groups for x in own["params"]]
        self._tables = [x for x in objective.network.modules() if isinstance(x, SparseEmbedding)]
        # A step's activations must fit in memory, so a transformer's gradient is summed in parts.
        self._usual_max = PIECES_AT_ONCE[objective.device.type] if tuned else math.inf
        self._sizes = objective.pieces + 1
        # Each document is in the care of the member that saw it last.
        self._keepers = np.zeros(len(self._sizes) if group.size > 1 else 0, np.int32)
        self.max_pieces = math.inf
        if halvings := first_halvings(objective.context.kills):
            self.max_pieces = min(self._usual_max, batch * float(self._sizes.mean())) / 2**halvings

    def step(self, batch: Array, rate: float, number: int) -> float:
        """Learn from a batch at this share of the peak rates, and return its summed loss."""
        objective = self._objective
        for parameters, peak in zip(self.optimiser.param_groups, self._peaks, strict=True):
            parameters["lr"] = peak * rate
        if self._group.size == 1:
            parts = _parts(batch, objective.pieces, self._usual_max)
            loss = self._gradients(parts, lambda: objective.step(rate))
        else:
            loss = self._group.all_reduce_gradients(
                self._weights, self._tables, self._share(batch, number)
            )
            objective.step(rate)
        self.optimiser.step()
        self.optimiser.zero_grad()
        return loss

    def sync(self) -> None:
        """Give every member what the others have noted of their documents."""
        if self._group.size > 1:
            self._objective.sync(self._group, self._keepers == self._group.rank)

    def _share(self, batch: Array, number: int) -> float:
        objective, (rank, size) = self._objective, (self._group.rank, self._group.size)
        for member in range(size):
            self._keepers[batch[member::size]] = member
        self.max_pieces = min(self.max_pieces, self._usual_max)
        # Members must shuffle alike, but not drop the same pieces and units.
        common = objective.random
        objective.random = np.random.default_rng([objective.settings.seed, rank, number])
        torch.manual_seed(int(objective.random.integers(2**31)))
        loss = self._gradients([batch[rank::size]], lambda: None) if rank < len(batch) else 0.0
        objective.random = common
        return loss

    def _gradients(self, parts: Sequence[Array], move_tables: Callable[[], None]) -> float:
        """The optimiser's gradients add up over the parts, while tables move after each.

        A failed pass may leave half of its gradient behind, so all parts are then done again.
        """
        total, at, moved = 0.0, 0, 0
        while at < len(parts):
            if (loss := self._backward(parts[at])) is None:
                self.optimiser.zero_grad()
                total, at = 0.0, 0
                continue
            if at == moved:
                move_tables()
                moved += 1
            total, at = total + loss, at + 1
        return total

    def _backward(self, part: Array) -> float | None:
        """The part's loss, or None if there was no room for it."""
        passes, total = _parts(part, self._sizes, self.max_pieces), 0.0
        found: list[list[Gradient]] = [[] for _ in self._tables]
        for documents in passes:
            if (loss := self._attempt(documents)) is None:
                self._shrink(documents)
                return None
            total += loss
            for table, gradients in zip(self._tables, found, strict=True):
                if len(passes) > 1 and (gradient := table.take_gradient()):
                    gradients.append(gradient)
        for table, gradients in zip(self._tables, found, strict=True):
            if gradients:
                table.set_gradient(torch.cat([x.rows for x in gradients]).unique(), gradients)
        return total

    def _attempt(self, documents: Array) -> float | None:
        try:
            loss = self._objective.loss(documents)
            torch.autograd.backward(loss)
            return loss.item()
        except (MemoryError, RuntimeError) as error:
            if not is_out_of_memory(error):
                raise
            return None

    def _shrink(self, failed: Array) -> None:
        release_memory(self._objective.device)
        if len(failed) > 1:
            self.max_pieces = float(self._sizes[failed].sum()) / 2
        elif not self._objective.encoder.shrink():
            raise LaffError(
                f"Training ran out of memory on {self._objective.device}, even with one document "
                "at a time. Close other programs, or choose a smaller encoder or window."
            )


def _parts(batch: Array, pieces: Array, limit: float) -> list[Array]:
    """The batch in runs that each fit the limit, or are one document."""
    if limit == math.inf:
        return [batch]
    cuts, used = [], 0
    for at, size in enumerate(pieces[batch].tolist()):
        if at and used + size > limit:
            cuts.append(at)
            used = 0
        used += size
    return np.split(batch, cuts)
