"""How far scores could move with another sample of documents."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from laff_core.evaluation.metrics import Answer, Floats, Frequencies, terms

RESAMPLES = 1000
# Resamples drawn at once, which bounds memory on a large split.
_BATCH = 50


class Interval(NamedTuple):
    """A 95% percentile interval, in percent."""

    low: float
    high: float


def intervals(answers: Sequence[Answer], frequencies: Frequencies) -> dict[str, Interval]:
    """An interval for each metric that sums over documents: all but coverage and macroF1."""
    return {name: interval(draws) for name, draws in resampled(answers, frequencies).items()}


def differences(
    before: Sequence[Answer], after: Sequence[Answer], frequencies: Frequencies
) -> dict[str, Interval]:
    """Intervals for `after` less `before`. Both answer the same documents, in the same order."""
    if [answer.truth for answer in before] != [answer.truth for answer in after]:
        raise ValueError("A paired comparison needs the same documents on both sides.")
    old, new = resampled(before, frequencies), resampled(after, frequencies)
    return {name: interval(new[name] - old[name]) for name in old}


def resampled(answers: Sequence[Answer], frequencies: Frequencies) -> dict[str, Floats]:
    """Each metric on each resample. Equally many documents are always resampled alike."""
    scored = [answer for answer in answers if answer.truth]
    if not scored:
        return {}
    parts = terms(scored, frequencies)
    earned = np.stack([part[0] for part in parts.values()], axis=1)  # [documents, metrics]
    possible = np.stack([part[1] for part in parts.values()], axis=1)
    return dict(zip(parts, resampled_ratios(earned, possible).T, strict=True))


def resampled_ratios(earned: Floats, possible: Floats) -> Floats:
    """[resamples, metrics] in percent, from the two [documents, metrics] whose sums are divided."""
    generator, size = np.random.default_rng(0), len(earned)
    batches = []
    for _ in range(RESAMPLES // _BATCH):
        picks = generator.integers(size, size=(_BATCH, size))
        times = np.stack([np.bincount(row, minlength=size) for row in picks]).astype(np.float64)
        batches.append(100 * (times @ earned) / (times @ possible))
    return np.concatenate(batches)


def interval(draws: Floats) -> Interval:
    low, high = np.percentile(draws, (2.5, 97.5))
    return Interval(round(float(low), 2), round(float(high), 2))
