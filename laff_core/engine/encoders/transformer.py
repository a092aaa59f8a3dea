"""The transformer encoder: any Hugging Face encoder, fine-tuned or frozen."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from laff_core.context import NO_JOB, RunContext
from laff_core.engine import spill
from laff_core.engine.arrays import Array, Csr, indptr_of, row_ids
from laff_core.engine.devices import mixed_precision, release_memory
from laff_core.engine.encoders.base import Encoded, Encoder
from laff_core.engine.encoders.embedding_cache import EmbeddingCache
from laff_core.engine.out_of_memory import first_halvings, is_out_of_memory
from laff_core.errors import LaffError
from laff_core.progress import Listener

# Pieces in one pass. A training step with more recomputes their activations, to bound memory.
PIECES_AT_ONCE = {"cpu": 4_096, "mps": 4_096, "cuda": 16_384}
MOST_PADDING, SMALLEST_PASS = 1.2, 128


class InputTemplate(NamedTuple):
    """How a transformer wants its input."""

    before: list[int]  # With its prompt, if it has one.
    after: list[int]
    padding: int
    window: int  # The most pieces that it reads together, the frame included.
    pooling: str  # "mean", or the token that sums a text up: "first" or "last".

    def pool(self, outputs: Tensor, mask: Tensor) -> Tensor:
        """[texts, width] from [texts, tokens, width]."""
        if self.pooling == "first":
            return outputs[:, 0]
        if self.pooling == "last":
            return outputs[torch.arange(len(mask)), mask.sum(1) - 1]
        return (outputs * mask[:, :, None]).sum(1) / mask.sum(1, keepdim=True)


class TransformerEncoder(Encoder):
    """A Hugging Face encoder. It reads a long text a window at a time, so nothing is dropped."""

    contextual = True
    centre: Tensor

    def __init__(
        self, body: Any, frame: InputTemplate, frozen: bool, context: RunContext = NO_JOB
    ) -> None:
        super().__init__()
        self.body: nn.Module = body.requires_grad_(not frozen).eval()
        self.frame, self.frozen, self.width = frame, frozen, body.config.hidden_size
        self._window_pieces = frame.window - len(frame.before) - len(frame.after)
        # Raw outputs all point much the same way, which would leave cosines nothing to say.
        self.register_buffer("centre", torch.zeros(self.width))
        self._halvings = first_halvings(context.kills)
        self._scratch = context.scratch
        self._cache = EmbeddingCache(self._scratch)

    def train(self, mode: bool = True) -> Self:
        """A frozen body never takes dropout."""
        return super().train(mode and not self.frozen)

    def forward(self, texts: Csr) -> Tensor:
        """[texts, width]"""
        if (cached := self._cache.get(texts)) is not None:
            return torch.from_numpy(cached).to(self.centre.device)
        return functional.normalize(self._pool(texts) - self.centre)

    @torch.no_grad()
    def explain(self, texts: Csr) -> Encoded:
        """Each piece's vector is its output in context."""
        pieces = torch.zeros(len(texts.columns), self.width)
        vectors = functional.normalize(self._pool(texts, pieces) - self.centre)
        weights = np.ones(len(pieces), np.float32)
        return Encoded(vectors.numpy(), pieces.sub_(self.centre).numpy(), weights)

    def describe(self) -> dict[str, Any]:
        """The body's own configuration, and the frame."""
        config: Any = self.body.config
        return {
            "kind": "transformer",
            "config": config.to_dict(),
            "frame": self.frame._asdict(),
            "frozen": self.frozen,
        }

    @torch.no_grad()
    def centre_on(self, texts: Csr) -> None:
        """Measure the average output on some typical texts."""
        self.centre = self._pool(texts).mean(0)

    def join_segments(self, segments: Csr, segment_starts: Array) -> Csr:
        """Each document's first window, which is all that the papers give to their encoders."""

        def opening(texts: Csr) -> Csr:
            starts = texts.indptr
            kept = np.arange(starts[-1]) - starts[row_ids(starts)] < self._window_pieces
            return Csr(indptr_of(kept)[starts], texts.columns[kept], texts.values[kept])

        joined = super().join_segments(segments, segment_starts)
        return spill.stacked(map(opening, spill.blocks(joined)), self._scratch)

    def precompute(self, texts: Csr, listener: Listener) -> None:
        """A frozen body reads each distinct text once, and its outputs are cached."""
        if self.frozen:
            self._cache.add(texts, self.embed, listener)

    def spill_to(self, scratch: Path | None) -> None:
        self._scratch, self._cache = scratch, EmbeddingCache(scratch)

    def clear_cache(self) -> None:
        """Drop the cached outputs."""
        self._cache = EmbeddingCache(self._scratch)

    def shrink(self) -> bool:
        """Passes get smaller, down to one window."""
        if self._pass_size <= 1:
            return False
        self._halvings += 1
        return True

    def run_on(self, device: torch.device) -> None:
        """Move the body alone. Vectors still arrive where the rest of the model is."""
        self.body.to(device)

    @property
    def _body_device(self) -> torch.device:
        return next(self.body.parameters()).device

    @property
    def _pass_size(self) -> int:
        size = PIECES_AT_ONCE[self._body_device.type] >> self._halvings
        return size if size >= SMALLEST_PASS else 1

    def _pool(self, texts: Csr, pieces: Tensor | None = None) -> Tensor:
        """The mean of each text's windows. `pieces`, if given, receives every piece's output."""
        while True:
            try:
                return self._pool_in_passes(texts, pieces)
            except (MemoryError, RuntimeError) as error:
                # A training step does better to take fewer documents, which is the loop's to do.
                if not is_out_of_memory(error) or (torch.is_grad_enabled() and not self.frozen):
                    raise
            release_memory(self._body_device)
            if not self.shrink():
                raise LaffError(
                    f"The encoder ran out of memory on {self._body_device}, even with one window "
                    "of text at a time. Close other programs, or use a smaller encoder or window."
                )

    def _pool_in_passes(self, texts: Csr, pieces: Tensor | None) -> Tensor:
        device, lengths = self.centre.device, np.diff(texts.indptr)
        windows = indptr_of(np.maximum(-(-lengths // self._window_pieces), 1))
        text = row_ids(windows)
        firsts = texts.indptr[text] + (np.arange(len(text)) - windows[text]) * self._window_pieces
        sizes = np.minimum(texts.indptr[text + 1] - firsts, self._window_pieces)
        shares = ((sizes + 1) / (lengths + np.diff(windows))[text]).astype(np.float32)

        most, body = self._pass_size, self._body_device
        recompute = torch.is_grad_enabled() and not self.frozen and lengths.sum() > most
        sums = torch.zeros(texts.height, self.width, device=device)
        for bucket in _buckets(sizes + self.frame.window - self._window_pieces, most):
            ids, mask, places = self._framed(texts.columns, firsts[bucket], sizes[bucket])
            inputs = torch.from_numpy(ids).to(body), torch.from_numpy(mask).to(body)
            if recompute:
                pooled, outputs = checkpoint(self._run, *inputs, use_reentrant=False)
            else:
                pooled, outputs = self._run(*inputs)
            pooled = pooled.to(device) * torch.from_numpy(shares[bucket, None]).to(device)
            sums = sums.index_add(0, torch.from_numpy(text[bucket]).to(device), pooled)
            if pieces is not None:
                pieces[places[places >= 0]] = outputs.cpu()[torch.from_numpy(places >= 0)]
        return sums

    def _framed(self, columns: Array, firsts: Array, sizes: Array) -> tuple[Array, Array, Array]:
        """[windows, longest] ids, their mask, and each one's place in `columns` or -1."""
        before, after, padding, *_ = self.frame
        steps = np.arange(max(len(before) + sizes.max() + len(after), 1)) - len(before)
        places = np.where((steps >= 0) & (steps < sizes[:, None]), firsts[:, None] + steps, -1)
        ids = np.full(places.shape, padding, np.int64)
        ids[places >= 0] = columns[places[places >= 0]]
        ids[:, : len(before)] = before
        for at, piece in enumerate(after):
            ids[np.arange(len(ids)), len(before) + sizes + at] = piece
        mask = steps < (sizes + len(after))[:, None]
        mask[:, 0] = True
        return ids, mask.astype(np.int64), places

    def _run(self, ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        with mixed_precision(ids.device):
            outputs = self.body(input_ids=ids, attention_mask=mask).last_hidden_state.float()
        return self.frame.pool(outputs, mask), outputs


def _buckets(lengths: Array, most: int) -> Iterator[Array]:
    """Groups of windows of about one length, so that little of a pass is padding."""
    order = np.argsort(lengths, kind="stable")
    first = total = 0
    for at, length in enumerate(lengths[order].tolist()):
        padded = (at + 1 - first) * length
        wasteful = padded > max(MOST_PADDING * (total + length), SMALLEST_PASS)
        if at > first and (padded > most or wasteful):
            yield order[first:at]
            first, total = at, 0
        total += length
    if len(order):
        yield order[first:]
