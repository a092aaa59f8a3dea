"""The choice of a device, with stand-ins for the GPUs."""

import os
import subprocess
import sys

import pytest
import torch

from laff_core.context import NO_JOB
from laff_core.engine import devices
from laff_core.engine.devices import pick_device, usable_gpus
from laff_core.engine.settings import Settings
from laff_core.engine.training.setup import TrainingSetup
from laff_core.errors import InputError

TOO_OLD = "CUDA error: no kernel image is available for execution on the device\nSearch for…"


@pytest.fixture
def cards(monkeypatch):
    """Takes, for each card, the error that its kernels raise."""
    failures, ones = [], torch.ones

    def kernel(size, device):
        if failure := failures[torch.device(device).index]:
            raise RuntimeError(failure)
        return ones(size)

    monkeypatch.delenv("LAFF_DEVICE", raising=False)
    monkeypatch.setattr(torch, "ones", kernel)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: bool(failures))
    monkeypatch.setattr(torch.cuda, "device_count", failures.__len__)
    monkeypatch.setattr(torch.cuda, "set_device", lambda device: None)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    devices._kernel_failure.cache_clear()
    yield failures
    devices._kernel_failure.cache_clear()


@pytest.mark.parametrize(
    ("failures", "usable", "auto"),
    [
        ([TOO_OLD], [], "cpu"),
        ([TOO_OLD, None], ["cuda:1"], "cuda:1"),
        (["CUDA out of memory."], ["cuda:0"], "cuda:0"),
    ],
)
def test_a_card_counts_only_if_a_kernel_runs_on_it(cards, failures, usable, auto):
    cards += failures
    assert list(usable_gpus()) == usable
    assert str(pick_device("auto")) == auto


def test_a_named_card_that_cannot_run_says_why(cards):
    cards.append(TOO_OLD)
    with pytest.raises(InputError, match=r"cannot run on cuda:0 \(.*no kernel image.*device\)"):
        pick_device("cuda")


@pytest.mark.parametrize("from_worker", ["", "mps"])
def test_on_a_mac_the_static_encoder_keeps_to_the_cpu(cards, monkeypatch, from_worker):
    def trains_on(**settings):
        return TrainingSetup(None, Settings(**settings), NO_JOB).device.type

    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setenv("LAFF_DEVICE", from_worker)
    assert trains_on(encoding="static") == "cpu"
    assert trains_on(encoding="fine-tuned") == "mps"
    assert trains_on(encoding="static", device="mps") == "mps"


def test_torch_needs_no_compiler():
    code = "import laff_core, torch._native.common_utils as x; assert x.check_native_jit_disabled()"
    env = {key: value for key, value in os.environ.items() if not key.startswith("TORCH_")}
    subprocess.run([sys.executable, "-c", code], env=env, check=True)
