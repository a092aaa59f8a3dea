"""What sentence corrections have taught, each scored by a learner that had not seen it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from laff_core.roles import allow
from laff_core.services.curation.corrections.index import CorrectionIndex, correction_index
from laff_core.services.curation.review.service import stored_pool
from laff_core.services.models.live import live_model
from laff_core.services.state.display_names import display_name
from laff_core.services.state.edition import current_edition
from laff_core.store.project_store import ProjectStore

# Fewer right labels than these tell nothing.
FEWEST_LABELS = 10
# Spot checks that may be skipped before the rest count as chosen, and no longer as random.
MOST_SKIPPED = 5
# Picked segments flatter the model, and spot checks alone are too few, so the two about balance.
SPOT_CHECK_WEIGHT = 3
LABELS_LISTED, WELL_LEARNED = 12, 60
_RESAMPLES = 200

# A segment's right labels, and those that were selected.
Pair = tuple[frozenset[str], frozenset[str]]


class SentenceScores(NamedTuple):
    """Micro-averaged, in percent, on so many segments. `margin` is half of F1's 95% interval."""

    segments: int
    precision: float
    recall: float
    f1: float
    margin: float


class NeedyLabel(NamedTuple):
    """A label that is often missed or wrongly selected."""

    id: str
    name: str
    missed: int
    wrong: int


@dataclass(frozen=True, slots=True)
class LearningCurve:
    """Scores after each number of corrections, all on the same confirmed segments.

    `points` is empty while there are too few of those. `spot_checks` has the last point again, on
    the segments that Review drew at random.
    """

    corrections: int
    points: Sequence[tuple[int, SentenceScores]] = ()
    spot_checks: SentenceScores | None = None
    needy: Sequence[NeedyLabel] = ()


class SentenceProgress:
    """The service that measures the live model's sentence labels."""

    def __init__(self, store: ProjectStore) -> None:
        self._store = store

    @allow("viewer")
    def curve(self) -> LearningCurve:
        settings = self._store.settings()
        version = settings.active_model, settings.revision, settings.vocabulary_revision
        name = "learning curve", self._store.display_language
        return self._store.cached(name, version, self._curve)

    def _curve(self) -> LearningCurve:
        from laff_core.engine.learner.progress import learning_curve

        store, index = self._store, correction_index(self._store)
        count = sum(len(document.segments) for document in index.documents.values())
        if not count:
            return LearningCurve(0)
        model = live_model(store)
        if not (segments := model.corrected_segments):
            return LearningCurve(count)
        by_place = {
            (x.document, x.position): x for one in index.documents.values() for x in one.segments
        }
        own = [
            by_place.get(x) for x in zip(segments.documents, segments.places.tolist(), strict=True)
        ]
        edition, times = current_edition(store), np.array([x.entry if x else 0 for x in own])
        sizes, outcomes = learning_curve(model, segments, times, edition.aliases)
        # A document may have been amended since, so the learner's own verdicts are the ones to use.
        judged = [
            (x._replace(verdict=edition.translated(segments.verdicts[row])), selected)
            for row, selected in outcomes
            if (x := own[row])
        ]
        drawn = self._spot_checks(index)
        weights = [SPOT_CHECK_WEIGHT if x.key in drawn else 1 for x, _ in judged]
        points = [
            _scores([(x.verdict.accepted, found[at]) for x, found in judged], weights)
            for at in range(len(sizes))
        ]
        last = [(x.verdict.accepted, found[-1]) for x, found in judged]
        return LearningCurve(
            count,
            [(size, scores) for size, scores in zip(sizes, points, strict=True) if scores],
            _scores([pair for pair, (x, _) in zip(last, judged, strict=True) if x.key in drawn]),
            [NeedyLabel(id, display_name(store, id), *errors) for id, *errors in _worst(last)],
        )

    def _spot_checks(self, index: CorrectionIndex) -> set[int]:
        """The wordings at the start of the random order, as far as people have followed it."""
        pool, drawn, skipped = stored_pool(self._store), set(), 0
        for key in (pool.items[row].wording for row in pool.sampled) if pool else ():
            if key in index.by_wording:
                drawn.add(key)
            elif (skipped := skipped + 1) > MOST_SKIPPED + len(drawn) // 10:
                break
        return drawn


def _scores(pairs: Sequence[Pair], weights: Sequence[int] | int = 1) -> SentenceScores | None:
    counts = np.array([(len(a & b), len(a), len(b)) for a, b in pairs]).reshape(-1, 3)
    if counts[:, 1].sum() < FEWEST_LABELS:
        return None
    counts = (counts.T * weights).T
    hits, right, selected = counts.sum(0).tolist()
    resampled = np.random.default_rng(0).poisson(1, (_RESAMPLES, len(pairs))) @ counts
    spread = np.std(200 * resampled[:, 0] / np.maximum(resampled[:, 1:].sum(1), 1))
    figures = hits / max(selected, 1), hits / right, 2 * hits / (right + selected)
    precision, recall, f1 = (round(100 * x, 1) for x in figures)
    return SentenceScores(len(pairs), precision, recall, f1, round(1.96 * float(spread), 1))


def _worst(pairs: Sequence[Pair]) -> Iterable[tuple[str, int, int]]:
    """The labels with the most mistakes: how often each was missed, and wrongly selected."""
    hits = Counter(id for right, selected in pairs for id in right & selected)
    missed = Counter(id for right, selected in pairs for id in right - selected)
    wrong = Counter(id for right, selected in pairs for id in selected - right)
    weak = [
        (id, missed[id], wrong[id])
        for id, errors in sorted((missed + wrong).items(), key=lambda x: (-x[1], x[0]))
        if errors > 1 and 200 * hits[id] / (2 * hits[id] + errors) < WELL_LEARNED
    ]
    return weak[:LABELS_LISTED]
