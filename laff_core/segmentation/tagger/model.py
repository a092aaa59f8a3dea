"""A trained tagger: finding sentences with it, and keeping it in one safetensors file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from laff_core.corpus.writers import replacing
from laff_core.segmentation.tagger import counts, crf, repetition_features
from laff_core.segmentation.tagger.network import FIRST, INSIDE, OUTSIDE, Network
from laff_core.segmentation.tagger.record import Record, read_record
from laff_core.segmentation.tagger.spelling import EDGE, Spelling
from laff_core.segmentation.words import words_and_cuts

# A long text is read in windows that overlap, so that memory does not grow with it.
_WINDOW, _OVERLAP = 4000, 50


@dataclass(frozen=True)
class Tagger:
    """A trained BiLSTM-CRF that finds where sentences start."""

    spelling: Spelling
    tables: counts.Tables
    network: Network
    record: Record

    def cuts(self, text: str) -> list[int]:
        """The offsets at which the second and later sentences start."""
        words, cuts = words_and_cuts(text)
        if not words:
            return []
        emissions = self.emissions(words)
        emissions[[cut is None for cut in cuts], FIRST] = -np.inf
        return [cuts[word] or 0 for word in self.starts(emissions)]

    def emissions(self, words: Sequence[str]) -> NDArray[np.float32]:
        """Each word's scores for being first, inside and last: [words, 3]."""
        edged = [EDGE, *words, EDGE]
        rows = self.spelling.rows(edged)
        clues = np.hstack(
            [counts.features(self.tables, rows[:, 0]), repetition_features.features(edged)]
        )
        windows = []
        with torch.inference_mode():
            for start in range(0, len(rows), _WINDOW):
                seen = slice(max(start - _OVERLAP, 0), start + _WINDOW + _OVERLAP)
                inputs = torch.from_numpy(rows[seen]), torch.from_numpy(clues[seen]).float()
                scores = self.network(*(part[None] for part in inputs))[0].numpy()
                windows.append(scores[start - seen.start :][:_WINDOW])
        return np.concatenate(windows)[1:-1, :OUTSIDE]

    def starts(self, emissions: NDArray[np.float32], eagerness: float = 0) -> list[int]:
        """Which words, other than the first, open a sentence. `eagerness` favours more of them."""
        emissions = emissions.copy()
        emissions[:, FIRST] += eagerness
        emissions[0, FIRST], emissions[0, INSIDE:] = 0, -np.inf
        transitions = self.network.transitions.detach().numpy()[:OUTSIDE, :OUTSIDE]
        # The text ends where a sentence does.
        emissions[-1] += self.network.transitions.detach().numpy()[:OUTSIDE, FIRST]
        return np.flatnonzero(crf.decode(emissions, transitions) == FIRST)[1:].tolist()

    def save(self, path: Path) -> None:
        """Write the tagger to a file, atomically."""
        weights = {name: value.numpy() for name, value in self.network.state_dict().items()}
        known = np.frombuffer("\n".join(self.spelling.known).encode(), np.uint8)
        data = save({**weights, **self.tables, "known": known}, self.record.as_metadata())
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(data)

    @classmethod
    def load(cls, path: Path) -> "Tagger | None":
        """The tagger in a file, or None if that is missing, damaged or in another format."""
        if (record := read_record(path)) is None:
            return None
        try:
            arrays = load_file(path)
            spelling = Spelling(arrays.pop("known").tobytes().decode().split("\n"))
            network = Network(len(spelling)).eval()
            weights = {name: torch.from_numpy(arrays.pop(name)) for name in network.state_dict()}
            network.load_state_dict(weights)
        except (OSError, SafetensorError, KeyError, ValueError, RuntimeError):
            return None
        return cls(spelling, arrays, network, record)
