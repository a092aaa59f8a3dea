"""Turns a batch's probabilities into ranked, named results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from laff_core.corpus.examples import Example
from laff_core.engine.arrays import Array, owners
from laff_core.engine.assignment import assign
from laff_core.engine.beliefs import Beliefs
from laff_core.engine.encoders.base import Encoded
from laff_core.engine.evidence import gather_evidence, sources_of
from laff_core.engine.lexicon import Lexicon
from laff_core.engine.options import PredictOptions
from laff_core.engine.results import Prediction, Segment, Suggestion
from laff_core.engine.scores import BaseScorer, Scores
from laff_core.engine.tokens import Tokens

USUAL_TOP = 10
# A segment also lists its best few labels under the threshold, unless they are hopeless.
SEGMENT_TOP, SEGMENT_FLOOR = 5, 0.05
SMALLEST_ATTENTION = 0.005  # Of an even share, and so at most this much of a label in all.


@dataclass
class Presenter:
    """Holds what stays the same for every batch of one request."""

    lexicon: Lexicon
    scorer: BaseScorer
    options: PredictOptions
    threshold: float

    def __post_init__(self) -> None:
        aliases: Mapping[str, str | None] = self.options.aliases
        self._labels = self.lexicon.labels
        # A merged label speaks for its successor, and a retired one for nobody.
        self._heirs = {
            self.lexicon.numbers[old]: new
            for old, new in aliases.items()
            if old in self.lexicon.numbers
        }

    def wanted(self, example: Example) -> list[int]:
        """The numbers of the document's known labels, and of those merged into them."""
        known, numbers = example.labels.accepted, self.lexicon.numbers
        merged = {number for number, heir in self._heirs.items() if heir in known}
        return sorted(merged.union(numbers[id] for id in known if id in numbers))

    def present(
        self,
        examples: Sequence[Example],
        tokens: Tokens,
        encoded: Encoded,
        beliefs: Beliefs,
        ranking: Array,
    ) -> list[Prediction]:
        """`ranking` is the strategy's score for each document's candidates."""
        scores, options = beliefs.scores, self.options
        keys = ranking.astype(np.float64)
        if options.rare:
            keys *= self.scorer.inverse_propensities[scores.candidates] ** options.rare
        orders = np.argsort(-keys[:, : scores.ranked], axis=1, kind="stable").tolist()
        predictions, shown = [], []
        for example, numbers, values, order in zip(
            examples, scores.candidates.tolist(), ranking.tolist(), orders, strict=True
        ):
            prediction = Prediction(example.id, example.title, example.text, [], [])
            shown.append(self._rank(example, prediction, numbers, values, order))
            predictions.append(prediction)
        if not options.segments:
            return predictions

        self._add_segments(examples, predictions, beliefs, shown)
        columns = [list(slots.values()) for slots in shown]
        evidence = gather_evidence(
            self.lexicon, self.scorer, examples, tokens, encoded, scores, columns
        )
        suggestions = (label for found in predictions for label in found.labels + found.missed)
        for suggestion, reasons in zip(suggestions, evidence, strict=True):
            suggestion.evidence = reasons
        return predictions

    def _suggest(self, number: int, score: float, selected: bool) -> Suggestion | None:
        label = self._labels[number]
        if number not in self._heirs:
            return Suggestion(label.id, label.name, score, selected)
        if (heir := self._heirs[number]) is None:
            return None
        name = self._labels[self.lexicon.numbers.get(heir, number)].name
        return Suggestion(heir, name, score, selected)

    def _rank(
        self,
        example: Example,
        prediction: Prediction,
        numbers: list[int],
        values: list[float],
        order: list[int],
    ) -> dict[str, int]:
        """Fill in the labels and the missed ones, and return the column of each."""
        top = self.options.top
        slots: dict[str, int] = {}
        for slot in self._speakers(numbers, values, order) if self._heirs else order:
            selected = values[slot] >= self.threshold
            if len(slots) < (top or USUAL_TOP) or (selected and top is None):
                found = self._suggest(numbers[slot], values[slot], selected)
                if found and found.id not in slots:
                    slots[found.id] = slot
                    prediction.labels.append(found)
        if self.options.assign:
            wanted = set(self.wanted(example))
            for slot in order + list(range(len(order), len(numbers))):
                if numbers[slot] in wanted:
                    found = self._suggest(numbers[slot], values[slot], False)
                    if found and found.id not in slots:
                        slots[found.id] = slot
                        prediction.missed.append(found)
        return slots

    def _speakers(self, numbers: list[int], values: list[float], order: list[int]) -> list[int]:
        """Of labels merged into one, the likeliest speaks for all, wherever the dial stands."""
        likeliest = {
            self._heirs.get(numbers[slot], self._labels[numbers[slot]].id): slot
            for slot in sorted(order, key=values.__getitem__)
        }
        kept = set(likeliest.values())
        return [slot for slot in order if slot in kept]

    def _add_segments(
        self,
        examples: Sequence[Example],
        predictions: list[Prediction],
        beliefs: Beliefs,
        shown: list[dict[str, int]],
    ) -> None:
        scores = beliefs.scores
        starts = scores.segment_starts.tolist()
        segments = [Segment(*span, True, [], {}) for example in examples for span in example.spans]

        listed = (beliefs.segments >= SEGMENT_FLOOR) | beliefs.selected
        rows, slots = np.nonzero(listed[:, : scores.ranked])
        order = np.lexsort((-beliefs.segments[rows, slots], rows))
        rows, slots = rows[order], slots[order]
        selected = beliefs.selected[rows, slots]
        kept = selected | (np.arange(len(rows)) - np.searchsorted(rows, rows) < SEGMENT_TOP)
        rows, slots = rows[kept], slots[kept]
        for row, number, score, chosen in zip(
            rows.tolist(),
            scores.candidates[owners(scores.segment_starts)[rows], slots].tolist(),
            beliefs.segments[rows, slots].tolist(),
            selected[kept].tolist(),
            strict=True,
        ):
            found, segment = self._suggest(number, score, chosen), segments[row]
            if found and not (self._heirs and any(x.id == found.id for x in segment.predicted)):
                segment.predicted.append(found)
                segment.noise &= not chosen

        for at, (example, prediction) in enumerate(zip(examples, predictions, strict=True)):
            own = slice(starts[at], starts[at + 1])
            prediction.segments = segments[own]
            ids, shares = list(shown[at]), scores.attention[own, list(shown[at].values())]
            rows, columns = np.nonzero(shares >= SMALLEST_ATTENTION / len(shares))
            for row, column, share in zip(
                rows.tolist(), columns.tolist(), shares[rows, columns].tolist(), strict=True
            ):
                prediction.segments[row].attention[ids[column]] = share
            if self.options.assign:
                assigned = assign(example, beliefs.placement[own], shown[at])
                for segment, labels in zip(prediction.segments, assigned, strict=True):
                    segment.assigned = labels
            if len(scores.derived):
                self._add_sources(prediction, scores, shown[at])

    def _add_sources(self, prediction: Prediction, scores: Scores, slots: dict[str, int]) -> None:
        for row, segment in enumerate(prediction.segments):
            segment.neighbours = {
                label: sources_of(self.scorer, scores, row, slots[label])
                for label in segment.assigned or ()
                if label in slots and scores.derived[row, slots[label]]
            }
