"""Chooses the hardware and the precision."""

import gc
import os
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cache

import torch

from laff_core.errors import InputError


def pick_device(name: str) -> torch.device:
    """The named device, or for `auto` the best that there is.

    LAFF_DEVICE, which a worker sets for its jobs, says what `auto` and a bare `cuda` mean.
    """
    given = os.environ.get("LAFF_DEVICE")
    if given and name in ("auto", given.partition(":")[0]):
        name = given
    found: dict[str, Callable[[], bool]] = {
        "cuda": torch.cuda.is_available,
        "mps": torch.backends.mps.is_available,
        "cpu": lambda: True,
    }
    if name == "auto":
        name = next(kind for kind, available in found.items() if available())
    kind, _, number = name.partition(":")
    usable = kind in found and found[kind]() and (number or "0").isdecimal()
    if not usable or (kind == "cuda" and int(number or 0) >= torch.cuda.device_count()):
        raise InputError(f"This machine has no device '{name}'. Use device=auto or device=cpu.")
    if kind != "cuda":
        return torch.device(kind)
    device = torch.device(kind, int(number or 0))
    # Otherwise libraries would also take memory on the first GPU, which is another worker's.
    torch.cuda.set_device(device)
    return device


@cache
def quick_type(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware multiplies it natively. Elsewhere it is far slower."""
    if device.type == "cuda":
        with torch.cuda.device(device):
            native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.bfloat16 if native else torch.float32


def mixed_precision(device: torch.device) -> AbstractContextManager[object]:
    """A block in which products are made in the quick type."""
    quick = quick_type(device)
    return nullcontext() if quick == torch.float32 else torch.autocast(device.type, quick)


def release_memory(device: torch.device) -> None:
    """Give back what a failed pass held."""
    gc.collect()
    if device.type in ("cuda", "mps"):
        torch.get_device_module(device).empty_cache()
