"""Data-parallel training: a group of processes, each of which takes a share of every batch.

Their gradients are summed, so a step is the one that a single process would have taken, and all
hold the same weights throughout.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch import Tensor, distributed

from laff_core.engine.sparse_embedding import SparseEmbedding

# Members may wait hours for one that is still reading. Whoever started them watches for deaths.
LONGEST_WAIT = timedelta(days=7)
SENT_ALONE = 1 << 20  # A tensor this large is not worth copying to save a message.

Value = TypeVar("Value")


@dataclass(frozen=True, slots=True)
class ProcessGroup:
    """One process's collectives. All in the group must make the same calls in the same order."""

    rank: int = 0
    size: int = 1

    @property
    def is_leader(self) -> bool:
        """Whether this is the member that checks, writes checkpoints and keeps the model."""
        return self.rank == 0

    def broadcast(self, value: Value) -> Value:
        """The leader's value."""
        box = [value]
        if self.size > 1:
            distributed.broadcast_object_list(box, 0, device=torch.device("cpu"))
        return box[0]

    def count(self, vote: bool) -> int:
        """How many members say yes."""
        if self.size == 1:
            return int(vote)
        votes = torch.tensor([int(vote)])
        distributed.all_reduce(votes)
        return int(votes)

    def broadcast_tensors(self, tensors: Sequence[Tensor]) -> None:
        """Overwrite each tensor with the leader's."""
        for tensor in tensors:
            sent = tensor.contiguous()
            distributed.broadcast(sent, 0)
            tensor.copy_(sent)

    def all_reduce(self, tensors: Sequence[Tensor]) -> None:
        """Overwrite each tensor with its sum over the members. They are of one type and device."""
        small = []
        for tensor in tensors:
            if tensor.numel() >= SENT_ALONE and tensor.is_contiguous():
                distributed.all_reduce(tensor)
            else:
                small.append(tensor)
        if small:
            packed = torch.cat([tensor.flatten() for tensor in small])
            distributed.all_reduce(packed)
            for tensor, total in zip(small, packed.split([x.numel() for x in small]), strict=True):
                tensor.copy_(total.view_as(tensor))

    @torch.no_grad()
    def all_reduce_gradients(
        self, weights: Sequence[Tensor], tables: Sequence[SparseEmbedding], loss: float
    ) -> float:
        """Give every member the whole batch's gradients, and return its loss.

        Members first agree on which weights and rows any of them used, and then send only those.
        """
        device, own = weights[0].device, [table.take_gradient() for table in tables]
        sizes = [len(weights), *(len(table.weight) for table in tables)]
        used = torch.zeros(sum(sizes), dtype=torch.uint8, device=device)
        of_weights, *of_tables = used.split(sizes)
        of_weights.copy_(torch.tensor([weight.grad is not None for weight in weights]))
        for marks, found in zip(of_tables, own, strict=True):
            if found is not None:
                marks[found.rows] = 1
        distributed.all_reduce(used, distributed.ReduceOp.MAX)

        sums = [torch.tensor([loss], device=device)]
        for weight, wanted in zip(weights, of_weights.tolist(), strict=True):
            if wanted:
                weight.grad = torch.zeros_like(weight) if weight.grad is None else weight.grad
                sums.append(weight.grad)
        for table, marks, found in zip(tables, of_tables, own, strict=True):
            sums.append(table.set_gradient(marks.nonzero()[:, 0], [found] if found else []))
        self.all_reduce(sums)
        return float(sums[0])


def join(group: ProcessGroup, rendezvous: Path, gpu: bool) -> None:
    """Connect this process to its group, through a new file that all of them can reach.

    The group is never closed, since that would hide this process's error behind the others'.
    """
    store: Any = distributed.FileStore(str(rendezvous), group.size)
    store.set_timeout(LONGEST_WAIT)
    backend = "cpu:gloo,cuda:nccl" if gpu and distributed.is_nccl_available() else "gloo"
    distributed.init_process_group(
        backend, timeout=LONGEST_WAIT, world_size=group.size, rank=group.rank, store=store
    )
