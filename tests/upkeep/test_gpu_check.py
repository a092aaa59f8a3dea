"""`laff check-gpu`, which runs the same checks on the CPU where there is no GPU."""

import json

import pytest
import torch

from laff_core.cli.gpu import check_gpu
from laff_core.engine import devices
from laff_core.engine.devices import pick_device
from laff_core.engine.encoders import hub
from laff_core.engine.registry import RECIPES
from laff_core.engine.training.checkpoints import Checkpoint, LoopState
from laff_core.errors import InputError, LaffError
from laff_core.upkeep.gpu_check import checks
from tests import tiny_transformers, trained


def printed(capsys):
    return [json.loads(line) for line in capsys.readouterr().out.splitlines()]


@pytest.fixture
def two_gpus(monkeypatch):
    """Gives the devices that were made current."""
    current = []
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "set_device", current.append)
    monkeypatch.setattr(devices, "_kernel_failure", lambda card: None)
    return current


@pytest.mark.parametrize("device", ["cpu", pytest.param("auto", marks=pytest.mark.gpu)])
def test_every_recipe_passes(device, capsys, monkeypatch):
    trained.hurry(monkeypatch)
    check_gpu(device, quick=True)
    rows = printed(capsys)
    assert all(row["passed"] for row in rows)
    assert {row["recipe"] for row in rows if row["speed"]} == set(RECIPES)


def test_a_fault_is_found_and_the_other_checks_still_run(monkeypatch, capsys):
    monkeypatch.setattr(checks, "CASES", checks.CASES[:1])
    monkeypatch.setattr(Checkpoint, "restore", lambda self: LoopState())
    monkeypatch.setattr(checks.Model, "load", lambda folder: 1 / 0)
    with pytest.raises(LaffError, match="2 of 4 checks failed"):
        check_gpu("cpu", quick=True)
    assert [row["passed"] for row in printed(capsys)] == [True, True, False, False]


def test_it_says_when_there_is_no_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    with pytest.raises(LaffError, match=r"There is no GPU.*--device cpu"):
        check_gpu()


def test_a_workers_jobs_keep_to_its_gpu(two_gpus, monkeypatch):
    monkeypatch.setenv("LAFF_DEVICE", "cuda:1")
    assert [str(pick_device(name)) for name in ("auto", "cuda", "cpu")] == ["cuda:1"] * 2 + ["cpu"]
    assert two_gpus == [torch.device("cuda:1")] * 2
    for name in ("cuda:2", "cuda:x", "tpu"):
        with pytest.raises(InputError, match="no device"):
            pick_device(name)
    monkeypatch.setenv("LAFF_DEVICE", "cpu")
    assert pick_device("auto").type == "cpu"


def test_an_encoder_fetches_no_compiled_layers_for_its_device(tmp_path):
    assert not hub.load(str(tiny_transformers.write(tmp_path, "bert")))[1].train().use_kernels
