"""A process group takes the steps that one process would. Threads stand in for its processes."""

import threading
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from laff_core.context import RunContext
from laff_core.engine.encoders import static
from laff_core.engine.recipes import _ready
from laff_core.engine.registry import RECIPES
from laff_core.engine.settings import Settings
from laff_core.engine.training import loop, process_group
from laff_core.progress import ignore
from tests import corpora

SIZE = 3


@pytest.fixture
def member(monkeypatch):
    """Gives each thread its rank, and torch's collectives between the threads."""
    own, posts, barrier = threading.local(), [None] * SIZE, threading.Barrier(SIZE, timeout=300)

    def everyones(value):
        posts[own.group.rank] = value
        barrier.wait()
        found = list(posts)
        barrier.wait()
        return found

    def all_reduce(tensor, operation=torch.sum):
        tensor.copy_(operation(torch.stack(everyones(tensor.clone())), 0))

    def broadcast_object_list(box, source, device):
        box[:] = everyones(list(box))[source]

    collectives = SimpleNamespace(
        all_reduce=all_reduce,
        broadcast=lambda tensor, source: tensor.copy_(everyones(tensor.clone())[source]),
        broadcast_object_list=broadcast_object_list,
        ReduceOp=SimpleNamespace(MAX=torch.amax),
    )
    monkeypatch.setattr(process_group, "distributed", collectives)
    return own


@pytest.mark.parametrize("recipe", ["default", "thesis"])
def test_all_members_end_with_the_weights_of_one_process(recipe, member, monkeypatch):
    monkeypatch.setattr(static, "PIECE_DROPOUT", 0)
    monkeypatch.setattr("laff_core.engine.devices.quick_type", lambda device: torch.float32)
    name = "fast" if recipe == "default" else "thesis-document"
    # The last batch leaves one member with nothing to do.
    data, settings = _ready(corpora.training_set(8, 0), Settings(name, 1, "corpus", device="cpu"))

    def untrained():
        torch.manual_seed(0)
        dry_run = import_module(RECIPES[name].module).dry_run
        return dry_run(data, settings, ignore).stages[-1].objective

    def trained(objective, rank, size):
        member.group = process_group.ProcessGroup(rank, size)
        objective.context = RunContext(rank=rank, world_size=size)
        loop.fit_network(objective, np.arange(8), loop.Schedule(1, 6), None, ignore)
        return objective

    alone = trained(untrained(), 0, 1)
    with ThreadPoolExecutor(SIZE) as pool:
        first, *others = pool.map(
            trained, [untrained() for _ in range(SIZE)], range(SIZE), [SIZE] * SIZE
        )
    torch.testing.assert_close(first.weights(), alone.weights(), atol=1e-3, rtol=1e-3)
    assert not torch.equal(first.encoder.vectors.weight, untrained().encoder.vectors.weight)
    for other in others:
        torch.testing.assert_close(other.weights(), first.weights(), atol=0, rtol=0)
    if recipe == "default":
        assert (np.sort(first.top_labels) == np.sort(alone.top_labels)).all()
    else:
        np.testing.assert_allclose(first.directions(), alone.directions(), atol=1e-2)
