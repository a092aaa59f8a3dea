import pytest

from laff_core.distributed.workers import Node


@pytest.mark.parametrize(
    ("kind", "cards"),
    [("H100", 1), ("M60", 1), ("M3-Pro", 0), ("M1", 0), ("Intel-GPU-Max-1550", 0)],
)
def test_only_cuda_cards_count_as_gpus(kind, cards):
    node = Node.of({"CPU": 8.0, "GPU": 1.0, f"accelerator_type:{kind}": 1.0})
    assert (node.places(1, gpu=True), node.places(1, gpu=False)) == (cards, 8)
