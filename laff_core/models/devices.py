"""Chooses the hardware and the precision."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache

import torch

from laff_core.errors import InputError


def pick_device(name: str) -> torch.device:
    """The named device, or for `auto` the best that there is."""
    found = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    if name == "auto":
        return torch.device(next(kind for kind, available in found.items() if available))
    kind, _, number = name.partition(":")
    if not found.get(kind) or (kind == "cuda" and int(number or 0) >= torch.cuda.device_count()):
        raise InputError(f"This machine has no device '{name}'. Use device=auto or device=cpu.")
    return torch.device(name)


@cache
def quick_type(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware multiplies it natively. Elsewhere it is far slower."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.bfloat16 if native else torch.float32


def mixed_precision(device: torch.device) -> AbstractContextManager[object]:
    """A block in which products are made in the quick type."""
    quick = quick_type(device)
    return nullcontext() if quick == torch.float32 else torch.autocast(device.type, quick)
