"""The device that a worker offers. torch is asked in a process of its own, and only if need be."""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import psutil

from laff_core.child_process import python_module
from laff_core.errors import InputError

# It tells a job's process what the device `auto` means.
VARIABLE = "LAFF_DEVICE"
_DRIVER_FILES = ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg")
_PROBE_SECONDS = 300


class Device(NamedTuple):
    """A CPU or a GPU that a worker can offer."""

    name: str
    hardware: str
    # Tells cards apart, whatever number a process sees them under.
    uuid: str | None = None


def cpu() -> Device:
    cores, memory = os.cpu_count() or 1, psutil.virtual_memory().total / 2**30
    return Device("cpu", f"{cores} core{'s' * (cores > 1)}, {memory:.0f} GB")


def device_named(name: str) -> Device:
    """The device of this name. `auto` is the first GPU if there is one, and else the CPU."""
    if not re.fullmatch(r"auto|cpu|mps|cuda(:[0-9]{1,4})?", name):
        raise InputError(f"There is no device {name!r}. Use auto, cpu, cuda:N or mps.")
    if name == "cpu":
        return cpu()
    found = gpus()
    if name == "auto":
        return found[0] if found else cpu()
    wanted = f"cuda:{int(name[5:] or 0)}" if name.startswith("cuda") else name
    for device in found or ():
        if device.name == wanted:
            return device
    if found:
        cause = "It has " + ", ".join(f"{x.name} ({x.hardware})" for x in found) + "."
    elif found is not None:
        cause = "PyTorch finds no GPU that it can use. Its build must suit the card and the driver."
    else:
        cause = "No GPU driver was found. Install one, or use --device cpu."
    raise InputError(f"This machine has no device {name}. {cause}")


def gpus() -> list[Device] | None:
    """The GPUs that PyTorch can use, or None if there is no driver."""
    return _ask_torch() if _has_driver() else None


def _has_driver() -> bool:
    if sys.platform == "darwin":
        return platform.machine() == "arm64"
    return bool(shutil.which("nvidia-smi")) or any(Path(x).exists() for x in _DRIVER_FILES)


def _ask_torch() -> list[Device]:
    command = python_module(__name__)
    try:
        answer = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PROBE_SECONDS
        )
        return [Device(*row) for row in json.loads(answer.stdout.splitlines()[-1])]
    except (subprocess.TimeoutExpired, IndexError, ValueError):
        return []


def _seen_by_torch() -> list[Device]:
    import torch

    from laff_core.engine.devices import usable_gpus

    def described(name: str) -> Device:
        if name == "mps":
            return Device(name, "Apple GPU")
        card = torch.cuda.get_device_properties(name)
        return Device(name, f"{card.name}, {card.total_memory / 2**30:.0f} GB", str(card.uuid))

    return list(map(described, usable_gpus()))


if __name__ == "__main__":
    print(json.dumps(_seen_by_torch()))
