"""Chooses the hardware and the precision."""

import gc
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import cache

import torch

from laff_core.engine.out_of_memory import is_out_of_memory
from laff_core.errors import InputError


def pick_device(name: str, static: bool = False) -> torch.device:
    """The named device, or for `auto` the best that works, for a `static` encoder or any other.

    LAFF_DEVICE, which a worker sets for its jobs, says what `auto` and a bare `cuda` mean.
    """
    is_free, given = name == "auto", os.environ.get("LAFF_DEVICE")
    if given and name in ("auto", given.partition(":")[0]):
        name = given
    if name == "auto":
        name = next(usable_gpus(), "cpu")
    # MPS keeps a compiled graph for every shape, and few of a static encoder's steps share one.
    if name == "cpu" or (name == "mps" and is_free and static):
        return torch.device("cpu")
    kind, _, number = name.partition(":")
    if kind == "mps" and torch.backends.mps.is_available():
        return torch.device(kind)
    if kind != "cuda" or not (number or "0").isdecimal() or int(number or 0) >= _cuda_cards():
        raise InputError(f"This machine has no device '{name}'. Use device=auto or device=cpu.")
    device = torch.device(kind, int(number or 0))
    if failure := _kernel_failure(str(device)):
        raise InputError(
            f"torch {torch.__version__} cannot run on {device} ({failure}). Install a build of "
            "torch that supports this card, or use device=cpu."
        )
    # Otherwise libraries would also take memory on the first GPU, which is another worker's.
    torch.cuda.set_device(device)
    return device


def usable_gpus() -> Iterator[str]:
    """The names of the GPUs that can do work. Trying a card takes some of its memory."""
    cards = (f"cuda:{number}" for number in range(_cuda_cards()))
    yield from (card for card in cards if not _kernel_failure(card))
    if torch.backends.mps.is_available():
        yield "mps"


def _cuda_cards() -> int:
    return torch.cuda.device_count() if torch.cuda.is_available() else 0


@cache
def _kernel_failure(card: str) -> str | None:
    """Why a kernel does not run there. torch also lists cards that its build has no code for."""
    try:
        torch.ones(2, device=card).sum().item()
    except RuntimeError as error:
        # A card that is only full still works.
        return None if is_out_of_memory(error) else str(error).partition("\n")[0]
    return None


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
