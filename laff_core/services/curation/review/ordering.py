"""The order of the review queue, in the light of the corrections so far."""

import threading
from collections.abc import Callable, Iterator, Mapping, Set
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from laff_core.engine.learner.acquisition import doubt, most_informative
from laff_core.engine.learner.stack import Estimates
from laff_core.services.curation.review.pool import Pool
from laff_core.services.curation.review.reasons import segment_reasons

if TYPE_CHECKING:
    from laff_core.engine.model import Model

# One item in so many is a spot check, and more at first, when the model's doubts say little.
SPOT_CHECKS, EARLY_SPOT_CHECKS, EARLY = 6, 2, 50
# One in so many is a doubt about a document's label, while there are firm ones.
FLAGS, FIRM = 5, 0.5
# For one label: the least probability worth asking about, unless fewer segments than these have it.
LEAST_CHANCE, FEWEST_TO_ASK = 0.05, 30
# Below this probability, a segment was picked for some label, and its likeliest is only a guess.
WORTH_NAMING = 0.15
# Changes to the project after which an assessment is renewed, and after which that is waited for.
USUAL_LAG, MOST_LAG = 5, 25
_CHOSEN_AT_ONCE = 30


class Choice(NamedTuple):
    """A row of the pool, and the reason to look at it."""

    row: int
    reason: str
    label: str
    score: float
    examples: int


class Assessment:
    """What a model makes of a pool: of all labels, or of the one with this number.

    `reasons` has each row's, and is empty for a row that does not bear on that label.
    """

    def __init__(
        self, pool: Pool, model: "Model", aliases: Mapping[str, str | None], label: str | None
    ) -> None:
        assert pool.segments is not None
        self._pool, self._segments, self._aliases = pool, pool.segments, aliases
        self._worth_naming = 0 if label else WORTH_NAMING
        self._ids, numbers = model.label_ids, model.lexicon.numbers
        # With no correction yet, a learner repeats the model, and tells what is typical.
        self._learner = model.learner or model.learner_of(pool.segments)
        self._examples = model.scorer.documents.counts + self._learner.examples
        meant = {label, *(id for id, heir in aliases.items() if heir == label)} if label else set()
        known = [numbers[id] for id in meant if id in numbers]
        number = max(known, key=self._examples.__getitem__, default=-1)
        labels, chances, relevance = self._learner.estimate_encoded(pool.segments, number)
        retired = [numbers[id] for id, heir in aliases.items() if heir is None and id in numbers]
        labels[np.isin(labels, retired)] = -1
        if label:
            labels, chances = np.full((len(labels), 1), number), chances[:, -1:]
        estimates = Estimates(labels, chances * (labels >= 0), relevance * (not label))

        assigned = np.zeros(labels.shape, bool)
        for row, item in enumerate(pool.items):
            for id in item.assigned or ():
                assigned[row] |= labels[row] == numbers.get(id, -2)
        derived = np.array([item.assigned is not None for item in pool.items])
        doubts = doubt(estimates) if not label else estimates.probabilities[:, 0]
        threshold = self._learner.threshold
        self._found = segment_reasons(
            estimates, doubts, threshold, assigned, derived, self._examples
        )
        self.reasons = self._found.reasons.astype(object)
        if label:
            likeliest = np.sort(chances[:, 0])[-FEWEST_TO_ASK:][0]
            asked = (chances[:, 0] >= min(LEAST_CHANCE, likeliest)) | assigned[:, 0]
            self.reasons[self.reasons == "random"] = "uncertain"
            self.reasons[~asked | (number < 0)] = ""
        self._flags = {x: f for x, f in pool.flags.items() if not label or f.label in meant}
        for row, flag in self._flags.items():
            self.reasons[row] = flag.reason
        self._weights = np.maximum(doubts, 1e-6) * ~np.isin(self.reasons, ["", "random"])
        self._weights[list(self._flags)] = 0

    def order(self, rows: Set[int], done: int, spot_checks: bool) -> Iterator[Choice]:
        """These rows, best first. `done` says where the mix has got to."""
        flags = sorted(self._flags.keys() & rows, key=lambda row: -self._flags[row].priority)
        firm = (row for row in flags if self._flags[row].priority >= FIRM)
        drawn = (row for row in self._pool.sampled if row in rows)
        informative, given = self._informative(rows), set[int]()
        rest = iter([*flags, *sorted(rows, key=lambda row: self._pool.items[row].draw or 1)])
        for place in count(done + 1):
            every = EARLY_SPOT_CHECKS if place <= EARLY else SPOT_CHECKS
            check = spot_checks and place % every == 0
            turns = [drawn] if check else [firm] if place % FLAGS == 0 else []
            for source in (*turns, informative, rest):
                if (row := next((x for x in source if x not in given), None)) is not None:
                    given.add(row)
                    yield self._choice(row, source is drawn)
                    break
            else:
                return

    def _informative(self, rows: Set[int]) -> Iterator[int]:
        weights = np.zeros(len(self._weights))
        weights[list(rows)] = self._weights[list(rows)]
        while len(
            some := most_informative(self._learner, self._segments, weights, _CHOSEN_AT_ONCE)
        ):
            weights[some] = 0
            yield from some.tolist()

    def _choice(self, row: int, drawn: bool) -> Choice:
        if (flag := self._flags.get(row)) and not drawn:
            return Choice(row, flag.reason, flag.label, flag.score, 0)
        number, reason = self._found.labels[row], "random" if drawn else self.reasons[row]
        score = float(self._found.scores[row])
        is_guess = reason in ("uncertain", "overlooked") and score < self._worth_naming
        label = self._ids[number] if number >= 0 and reason != "random" and not is_guess else ""
        return Choice(row, reason, label, score, int(self._examples[number]))


class Assessor:
    """The keeper of a pool's latest assessment, which it renews while people read."""

    def __init__(self, pool: Pool, aliases: Mapping[str, str | None], label: str | None) -> None:
        self._assess = partial(Assessment, pool, aliases=aliases, label=label)
        self._latest: tuple[int, Model, Assessment] | None = None
        self._lock = threading.Lock()

    def assessment(self, model: Callable[[], "Model"], revision: int, fresh: bool) -> Assessment:
        """That of the project at this revision or, unless it must be `fresh`, a recent one."""
        if fresh or not (latest := self._latest) or revision - latest[0] > MOST_LAG:
            return self._renewed(model(), revision)
        if revision - latest[0] >= USUAL_LAG and not self._lock.locked():
            threading.Thread(target=self._renewed, args=(model(), revision)).start()
        return latest[2]

    def _renewed(self, model: "Model", revision: int) -> Assessment:
        with self._lock:
            same = self._latest and self._latest[1] is model
            found = self._latest[2] if self._latest and same else self._assess(model)
            self._latest = revision, model, found
            return found
