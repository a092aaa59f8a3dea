"""How good the selected labels are: precision and recall, with intervals and by label frequency."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from laff_core.evaluation.bootstrap import Interval, interval, resampled_ratios
from laff_core.evaluation.metrics import Answer, Frequencies, Tally, label_tallies


class Share(NamedTuple):
    """A figure in percent, with its 95% interval."""

    percent: float
    interval: Interval


@dataclass(frozen=True, slots=True)
class Selection:
    """Counts over all documents. A share is None if it would be a share of nothing."""

    whole: Tally
    groups: dict[str, Tally]
    precision: Share | None
    recall: Share | None
    # How many documents have exactly their true labels selected.
    exact: int


def selection(answers: Sequence[Answer], frequencies: Frequencies) -> Selection:
    """The figures of one answer or more."""
    rows = [(len(x.truth), len(x.selected), len(x.truth & x.selected)) for x in answers]
    counts = np.array(rows, dtype=np.float64)  # [documents, (true, selected, right)]
    whole = Tally(*map(int, counts.sum(axis=0)))
    # A resample may have no selected label, and then has no precision.
    with np.errstate(invalid="ignore"):
        recalls, precisions = resampled_ratios(counts[:, [2, 2]], counts[:, :2]).T
    grouped: dict[str, list[Tally]] = {}
    for label, tally in label_tallies(answers).items():
        grouped.setdefault(frequencies.group(label), []).append(tally)
    return Selection(
        whole,
        {group: Tally(*map(sum, zip(*own, strict=True))) for group, own in grouped.items()},
        _share(whole.precision, precisions),
        _share(whole.recall, recalls),
        sum(x.truth == x.selected for x in answers),
    )


def _share(percent: float, draws: np.ndarray) -> Share | None:
    defined = draws[~np.isnan(draws)]
    return Share(percent, interval(defined)) if len(defined) else None
