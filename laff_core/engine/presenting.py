"""Turns a batch's probabilities into ranked, named results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from laff_core.corpus.examples import Example
from laff_core.engine.arrays import Array, row_ids, sigmoid
from laff_core.engine.batch import Batch
from laff_core.engine.evidence import Explainer, Shown
from laff_core.engine.options import PredictOptions, shifted
from laff_core.engine.results import Prediction, Segment, Suggestion, expected_f1
from laff_core.engine.scorer import Scorer
from laff_core.engine.sentences import Probabilities, assign

USUAL_TOP = 10
# A segment also lists its best few labels under the threshold, unless they are hopeless.
SEGMENT_TOP, SEGMENT_FLOOR = 5, 0.05
SMALLEST_ATTENTION = 0.005  # Of an even share, and so at most this much of a label in all.


@dataclass
class Presenter:
    """Ranks and names candidates, by one request's options and its strategy's threshold."""

    scorer: Scorer
    options: PredictOptions
    threshold: float
    candidate_recall: float

    def __post_init__(self) -> None:
        self.threshold = shifted(self.threshold, self.options.more)
        aliases: Mapping[str, str | None] = self.options.aliases
        self._labels, self._numbers = self.scorer.lexicon.labels, self.scorer.lexicon.numbers
        # A merged label speaks for its successor, and a retired one for nobody.
        self._successors = {
            self._numbers[old]: new for old, new in aliases.items() if old in self._numbers
        }

    def known_labels(self, example: Example) -> list[int]:
        """The numbers of the document's known labels, and of those merged into them."""
        known, numbers = example.labels.accepted, self._numbers
        merged = {number for number, successor in self._successors.items() if successor in known}
        return sorted(merged.union(numbers[id] for id in known if id in numbers))

    def present(
        self,
        batch: Batch,
        probabilities: Probabilities,
        ranking: Array,
        explainers: Sequence[Explainer] = (),
    ) -> list[Prediction]:
        """A batch's predictions. `ranking` is the strategy's score for each candidate."""
        examples = batch.examples
        scores, options = probabilities.scores, self.options
        keys = ranking.astype(np.float64)
        if options.rare:
            keys *= self.scorer.documents.inverse_propensities[scores.candidates] ** options.rare
        allowed = probabilities.for_document
        orders = np.argsort(np.where(allowed, -keys, np.inf), axis=1, kind="stable")
        sizes, chances = allowed.sum(1), sigmoid(probabilities.logits)
        if not (self._successors or options.rules or options.assign):
            # Nothing drops out, so no label is needed past the list's end or the last selected.
            likely = np.take_along_axis(ranking.astype(np.float64) >= self.threshold, orders, 1)
            last = (likely * np.arange(1, likely.shape[1] + 1)).max(1)
            sizes = np.minimum(sizes, np.maximum(last, options.top or USUAL_TOP))
        true = (chances[:, : scores.usual].sum(1) / self.candidate_recall).tolist()
        predictions, shown = [], []
        for row, (example, size) in enumerate(zip(examples, sizes.tolist(), strict=True)):
            numbers, values = scores.candidates[row].tolist(), ranking[row].tolist()
            prediction = Prediction(example.id, example.title, example.text, [], [])
            slots = self._rank(example, prediction, numbers, values, orders[row, :size].tolist())
            selected = [chances.item(row, slots[x.id]) for x in prediction.labels if x.selected]
            prediction.quality = expected_f1(selected, true[row])
            predictions.append(prediction)
            shown.append(slots)
        if not options.segments:
            return predictions

        self._add_segments(examples, predictions, probabilities, shown)
        columns = [list(slots.values()) for slots in shown]
        evidence = self.scorer.explain(batch, scores, Shown.of(scores, columns), explainers)
        suggestions = (label for found in predictions for label in found.labels + found.missed)
        for suggestion, reasons in zip(suggestions, evidence, strict=True):
            suggestion.evidence = reasons
        return predictions

    def _suggest(self, number: int, score: float, selected: bool) -> Suggestion | None:
        label = self._labels[number]
        if number not in self._successors:
            return Suggestion(label.id, label.name, score, selected)
        if (successor := self._successors[number]) is None:
            return None
        name = self._labels[self._numbers.get(successor, number)].name
        return Suggestion(successor, name, score, selected)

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
        listed = self._representatives(numbers, values, order) if self._successors else order
        chosen = {slot for slot in listed if values[slot] >= self.threshold}
        if self.options.rules:
            listed, chosen = self._under_rules(numbers, values, listed, chosen)
        for slot in listed:
            selected = slot in chosen
            if len(slots) < (top or USUAL_TOP) or (selected and top is None):
                found = self._suggest(numbers[slot], values[slot], selected)
                if found and found.id not in slots:
                    slots[found.id] = slot
                    prediction.labels.append(found)
        if self.options.assign:
            known = set(self.known_labels(example))
            for slot in order + list(range(len(numbers))):
                if numbers[slot] in known:
                    found = self._suggest(numbers[slot], values[slot], False)
                    if found and found.id not in slots:
                        slots[found.id] = slot
                        prediction.missed.append(found)
        return slots

    def _under_rules(
        self, numbers: list[int], values: list[float], listed: list[int], likely: set[int]
    ) -> tuple[list[int], set[int]]:
        """The columns that the project's rules let it list, and those that they let it select."""
        rules, ids = self.options.rules, {slot: self._current_id(numbers[slot]) for slot in listed}
        best_first = sorted(likely, key=lambda slot: (-values[slot], slot))
        chosen, broader = rules.select(filter(None, map(ids.get, best_first)))
        kept = [x for x in listed if ids[x] not in rules.excluded and ids[x] not in broader]
        return kept, {slot for slot in likely if ids[slot] in chosen}

    def _current_id(self, number: int) -> str | None:
        return self._successors.get(number, self._labels[number].id)

    def _representatives(
        self, numbers: list[int], values: list[float], order: list[int]
    ) -> list[int]:
        """Of labels merged into one, the likeliest speaks for all, wherever the dial stands."""
        top_labels = {
            self._current_id(numbers[slot]): slot for slot in sorted(order, key=values.__getitem__)
        }
        kept = set(top_labels.values())
        return [slot for slot in order if slot in kept]

    def _add_segments(
        self,
        examples: Sequence[Example],
        predictions: list[Prediction],
        probabilities: Probabilities,
        shown: list[dict[str, int]],
    ) -> None:
        scores = probabilities.scores
        starts = scores.segment_starts.tolist()
        spans = (span for example in examples for span in example.spans)
        segments = [
            Segment(*span, True, [], {}, None, None, relevance)
            for span, relevance in zip(spans, _relevance(probabilities).tolist(), strict=True)
        ]

        # Strategies have voted by the model's own thresholds, so that fewer/more moves no score.
        thresholds = shifted(probabilities.thresholds, self.options.more)
        all_selected = probabilities._replace(thresholds=thresholds).selected
        listed = (probabilities.segments >= SEGMENT_FLOOR) | all_selected
        if excluded := self.options.rules.excluded:
            banned = [[self._current_id(x) in excluded for x in row] for row in scores.candidates]
            listed &= ~np.array(banned)[row_ids(scores.segment_starts)]
        rows, slots = np.nonzero(
            listed & probabilities.for_segments[row_ids(scores.segment_starts)]
        )
        order = np.lexsort((-probabilities.segments[rows, slots], rows))
        rows, slots = rows[order], slots[order]
        selected = all_selected[rows, slots]
        kept = selected | (np.arange(len(rows)) - np.searchsorted(rows, rows) < SEGMENT_TOP)
        rows, slots = rows[kept], slots[kept]
        for row, number, score, chosen in zip(
            rows.tolist(),
            scores.candidates[row_ids(scores.segment_starts)[rows], slots].tolist(),
            probabilities.segments[rows, slots].tolist(),
            selected[kept].tolist(),
            strict=True,
        ):
            found, segment = self._suggest(number, score, chosen), segments[row]
            if found and not (
                self._successors and any(x.id == found.id for x in segment.predicted)
            ):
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
                assigned = assign(example, probabilities.placement[own], shown[at])
                for row, labels in enumerate(assigned, starts[at]):
                    slots_of = {id: shown[at][id] for id in labels or () if id in shown[at]}
                    segments[row].assigned = labels
                    segments[row].neighbours = scores.sources(row, slots_of)


def _relevance(probabilities: Probabilities) -> Array:
    """[segments]: the chance of having any label, by a noisy-or over the candidates."""
    allowed = probabilities.for_segments[row_ids(probabilities.scores.segment_starts)]
    return np.asarray(1 - np.prod(1 - probabilities.segments, axis=1, where=allowed))
