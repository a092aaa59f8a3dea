"""How often a sentence starts at each gap in and around a run of one, two or three words.

One pass counts what the network would need many epochs to memorise, so the counts are among its
inputs. Those that it trains on come from other texts alone, as they will when it is used.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

# The length of a run, and how often one must occur to be kept.
_FEWEST_USES = {1: 1, 2: 1, 3: 2}
# For each gap of each run: the odds of a start there, and how much evidence there is.
WIDTH = 2 * sum(size + 1 for size in _FEWEST_USES)
_BITS = 20
_PRIOR_RATE, _PRIOR_WEIGHT = 0.05, 2.0

Tables = Mapping[str, NDArray[Any]]


def count(
    words: NDArray[np.int32], starts: NDArray[np.bool_], folds: NDArray[np.int32]
) -> tuple[Tables, NDArray[np.float16]]:
    """The tables, and the [words, WIDTH] features that each word gets from the other folds."""
    tables: dict[str, NDArray[Any]] = {}
    columns = []
    fold_count = int(folds.max()) + 1
    for size, fewest in _FEWEST_USES.items():
        keys, run = np.unique(_keys(words, size), return_inverse=True)
        cell = run * fold_count + folds
        totals, others = [], []
        for counted in (None, *(np.roll(starts, -gap) for gap in range(size + 1))):
            cells = cell if counted is None else cell[counted]
            by_fold = np.bincount(cells, minlength=len(keys) * fold_count).astype(np.int32)
            totals.append(by_fold.reshape(-1, fold_count).sum(1))
            others.append((totals[-1][run] - by_fold[cell]).astype(np.float32))
        kept = totals[0] >= fewest
        tables[f"keys{size}"] = keys[kept]
        tables[f"evidence{size}"] = _evidence([total[kept] for total in totals])
        columns += _by_gap(_evidence(others) * (others[0] >= fewest)[:, None])
    return tables, np.stack(columns, 1)


def features(tables: Tables, words: NDArray[np.int32]) -> NDArray[np.float16]:
    """Count features of the gap before each word: [words, WIDTH]."""
    columns = []
    for size in _FEWEST_USES:
        known, keys = tables[f"keys{size}"], _keys(words, size)
        evidence = np.zeros((len(words), size + 2), np.float16)
        if len(known):
            place = np.searchsorted(known, keys).clip(max=len(known) - 1)
            evidence = tables[f"evidence{size}"][place] * (known[place] == keys)[:, None]
        columns += _by_gap(evidence)
    return np.stack(columns, 1)


def _keys(words: NDArray[np.int32], size: int) -> NDArray[np.int64]:
    """One number for the run that begins at each word. The last ones wrap round to an edge."""
    keys = words.astype(np.int64)
    for offset in range(1, size):
        keys = keys << _BITS | np.roll(words, -offset)
    return keys


def _evidence(counts: list[NDArray[Any]]) -> NDArray[np.float16]:
    """From the uses of runs and the starts at each gap, numbers near 1 that are 0 for no uses."""
    uses, *gaps = counts
    evidence = np.empty((len(uses), len(counts)), np.float16)
    evidence[:, 0] = np.log1p(uses) / 4
    for column, starts in enumerate(gaps, 1):
        ends = 1 + starts / (_PRIOR_WEIGHT * _PRIOR_RATE)
        goes_on = 1 + (uses - starts) / (_PRIOR_WEIGHT * (1 - _PRIOR_RATE))
        evidence[:, column] = np.log(ends / goes_on) / 2
    return evidence


def _by_gap(evidence: NDArray[np.float16]) -> list[NDArray[np.float16]]:
    """Move what a run says of each gap to the word that follows the gap."""
    gaps = range(evidence.shape[1] - 1)
    return [np.roll(evidence[:, column], gap) for gap in gaps for column in (0, gap + 1)]
