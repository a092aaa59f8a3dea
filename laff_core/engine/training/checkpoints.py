"""Checkpoints: all of a network's training in one file, so that it can go on after a crash."""

import hashlib
import json
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file
from torch import Tensor

from laff_core.atomic_write import atomic_write, remove_drafts
from laff_core.engine.arrays import Array
from laff_core.engine.out_of_memory import is_out_of_memory
from laff_core.engine.training.objective import Objective
from laff_core.engine.training.process_group import ProcessGroup
from laff_core.engine.training.stepping import Stepper

FORMAT = 1
# Training runs at least this long between checkpoints, and this many times as long as one takes.
FEWEST_SECONDS, WORK_A_WRITE = 10.0, 40
GUESSED_BYTES_A_SECOND = 400e6
STEPS_A_VOTE = 8  # In a process group, agreeing on whether it is time takes a message.


@dataclass
class LoopState:
    """How far the loop has come."""

    step: int = 0
    # The present epoch's summed loss, and the random state from which it was shuffled.
    loss: float = 0.0
    shuffle: Mapping[str, Any] | None = None
    curves: list[dict[str, float]] = field(default_factory=list)  # One for each finished epoch.
    setbacks: int = 0
    best_scores: list[float] = field(default_factory=list)
    best_weights: dict[str, Tensor] = field(default_factory=dict)
    finished: bool = False


class Checkpoint:
    """One network's file. It is only ever a saving of time: without it, training starts over."""

    def __init__(
        self,
        objective: Objective,
        stepper: Stepper,
        documents: Array,
        schedule: object,
        group: ProcessGroup,
    ) -> None:
        self._objective, self._stepper, self._group = objective, stepper, group
        self._documents, self._schedule = documents, schedule
        folder, numbers = objective.context.scratch, objective.context.checkpoint_numbers
        # Files go by the networks' order, so a job's next training takes the place of its last.
        self._path = folder / f"network-{next(numbers)}.safetensors" if folder and numbers else None
        self._cost = sum(x.nbytes for x in objective.state().values()) / GUESSED_BYTES_A_SECOND
        self._last, self._on_disk = monotonic(), False

    def restore(self) -> LoopState:
        """Put everything back as it was, if there is a sound file of this very training."""
        found = self._read(self._path) if self._path else None
        if self._group.count(found is not None) < self._group.size or found is None:
            return LoopState()
        (record, parts), objective, stepper = found, self._objective, self._stepper
        for name, tensor in objective.state().items():
            tensor.copy_(parts["state"][name])
        moments = {int(part): values for part, values in parts.items() if part.isdecimal()}
        stepper.optimiser.load_state_dict(stepper.optimiser.state_dict() | {"state": moments})
        stepper.max_pieces = min(stepper.max_pieces, record["room"])
        objective.random.bit_generator.state = record["random"]
        torch.set_rng_state(parts["random"]["cpu"])
        if (device := objective.device).type in parts["random"].keys() - {"cpu"}:
            torch.get_device_module(device).set_rng_state(parts["random"][device.type], device)
        self._on_disk = True
        return LoopState(**record["position"], best_weights=parts.get("best", {}))

    def offer(self, position: LoopState) -> None:
        """Write the file, if enough has been done since the last to be worth the time."""
        asking = self._group.size == 1 or position.finished or position.step % STEPS_A_VOTE == 0
        if self._path is None or not asking:
            return
        worked = monotonic() - self._last
        due = worked >= WORK_A_WRITE * self._cost
        due = (due or self._on_disk) if position.finished else (due and worked >= FEWEST_SECONDS)
        if self._group.count(due and self._group.is_leader):
            started = monotonic()
            self._stepper.sync()
            if self._group.is_leader:
                self._write(self._path, position)
            self._last, self._on_disk = monotonic(), True
            self._cost = self._last - started

    @cached_property
    def _fingerprint(self) -> str:
        objective = self._objective
        settings = asdict(objective.settings) | {"device": None}
        texts = [FORMAT, settings, self._schedule, objective.fingerprint]
        return hashlib.sha256(repr(texts).encode() + self._documents.tobytes()).hexdigest()

    def _parts(self, position: LoopState) -> dict[str, Mapping[str, Tensor]]:
        device, random = self._objective.device, {"cpu": torch.get_rng_state()}
        if device.type in ("cuda", "mps"):
            random[device.type] = torch.get_device_module(device).get_rng_state(device)
        parts: dict[str, Mapping[str, Tensor]] = {
            "state": self._objective.state(),
            "random": random,
        }
        if not position.finished:
            moments = self._stepper.optimiser.state_dict()["state"]
            parts |= {str(number): values for number, values in moments.items()}
            parts["best"] = position.best_weights
        return parts

    def _write(self, path: Path, position: LoopState) -> None:
        record = {
            "fingerprint": self._fingerprint,
            "position": {k: v for k, v in vars(position).items() if k != "best_weights"},
            "random": self._objective.random.bit_generator.state,
            "room": self._stepper.max_pieces,
        }
        text, prefix = json.dumps(record), f".{path.stem}-"
        # A full disk or a lack of memory costs this checkpoint, and leaves the last in place.
        try:
            remove_drafts(path.parent, prefix)
            arrays = {
                f"{part}/{name}": _array(tensor)
                for part, tensors in self._parts(position).items()
                for name, tensor in tensors.items()
            }
            with atomic_write(path, prefix) as draft:
                save_file(arrays, draft, {"record": text, "checksum": _checksum(text, arrays)})
        except (OSError, MemoryError, RuntimeError, SafetensorError) as error:
            if isinstance(error, RuntimeError) and not is_out_of_memory(error):
                raise

    def _read(self, path: Path) -> tuple[dict[str, Any], dict[str, dict[str, Tensor]]] | None:
        try:
            with safe_open(path, "numpy") as stored:
                text, checksum = stored.metadata()["record"], stored.metadata()["checksum"]
                if (record := json.loads(text))["fingerprint"] != self._fingerprint:
                    return None
                names: Iterable[str] = stored.keys()
                arrays = {name: stored.get_tensor(name) for name in names}
        except (OSError, ValueError, LookupError, TypeError, SafetensorError):
            return None
        if _checksum(text, arrays) != checksum:
            return None
        parts: dict[str, dict[str, Tensor]] = {}
        for key, array in arrays.items():
            part, _, name = key.partition("/")
            parts.setdefault(part, {})[name] = torch.from_numpy(array)
        return record, parts


def _array(tensor: Tensor) -> Array:
    wide = tensor.float() if tensor.dtype == torch.bfloat16 else tensor
    return np.asarray(wide.cpu().numpy(), order="C")


def _checksum(text: str, arrays: Mapping[str, Array]) -> str:
    total = zlib.crc32(text.encode())
    for name, array in sorted(arrays.items()):
        total = zlib.crc32(f"{name} {array.dtype} {array.shape}".encode(), total)
        total = zlib.crc32(array.reshape(-1).data, total)
    return f"{total:08x}"
