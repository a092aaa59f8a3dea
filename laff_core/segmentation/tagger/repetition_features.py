"""Which words and phrases a text repeats.

Words that stand together twice are rarely in two sentences. That holds for terms that the tagger
has never met, too.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from laff_core.segmentation.tagger.spelling import EDGE

WIDTH = 4
# In words. A repeat from further away does not count, so long texts look like short ones.
_REACH = 250


def features(words: Sequence[str]) -> NDArray[np.float16]:
    """[words, WIDTH]: whether each word recurs nearby, and each run across the gap before it."""
    numbers = {word: number for number, word in enumerate(dict.fromkeys([EDGE, *words]))}
    single = np.fromiter(map(numbers.__getitem__, words), np.int64, len(words))
    places = np.arange(len(words)) + _REACH * np.cumsum(single == numbers[EDGE])
    pair = np.roll(single, 1) * len(numbers) + single
    triple = _recurs(np.roll(pair, 1) * len(numbers) + single, places)
    columns = _recurs(single, places), _recurs(pair, places), triple, np.roll(triple, -1)
    return np.stack(columns, 1).astype(np.float16)


def _recurs(keys: NDArray[np.int64], places: NDArray[np.int64]) -> NDArray[np.bool_]:
    order = np.argsort(keys, kind="stable")
    near = (np.diff(keys[order]) == 0) & (np.diff(places[order]) < _REACH)
    found = np.zeros(len(keys), bool)
    found[order[1:][near]] = found[order[:-1][near]] = True
    return found
