"""Kernel ridge regression on texts' vectors and words, with closed-form cross-validation."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from laff_core.engine.arrays import Array, unit

SHARPNESS = 2.0
WORDS_WEIGHT = 1.5
# The mean of a few texts says little, so it is shrunk as if there were this many more at zero.
MEAN_SHRINKAGE = 10
# Words in more than this share of the texts are quicker to multiply as a dense matrix.
DENSE_SHARE = 0.05


class Texts(NamedTuple):
    """Texts as the kernel compares them."""

    vectors: Array  # [texts, width]
    words: sparse.csr_array  # [texts, phrases]: TF-IDF, of unit length


class _Prepared(NamedTuple):
    vectors: Tensor  # Centred.
    common: Tensor
    rare: sparse.csr_array


class KernelRidge:
    """One factorisation that serves every label. `ridges` has each training text's penalty.

    The kernel adds an exponential of the centred vectors' cosine to the cosine of the words. Both
    are zero for unrelated texts, so examples of a label alone do not raise it everywhere.
    """

    def __init__(self, texts: Texts, ridges: Array, typical: Array) -> None:
        """`typical` has the vectors to centre on."""
        self._mean = typical.sum(0) / (len(typical) + MEAN_SHRINKAGE)
        uses = np.bincount(texts.words.indices, minlength=texts.words.shape[1])
        self._common = uses > DENSE_SHARE * len(ridges)
        vectors, common, rare = self._own = self._prepared(texts)
        self._own_rare = sparse.csr_array(rare.T)
        gram = _kernel(vectors, common, _dense(rare @ self._own_rare), self._own)
        gram.diagonal().add_(torch.from_numpy(ridges))
        self._inverse = torch.cholesky_inverse(torch.linalg.cholesky(gram))

    def coefficients(self, targets: sparse.csr_array) -> Array:
        """[training texts, outputs]: the dual coefficients."""
        inverse = self._inverse.numpy()
        # It is symmetric, and torch leaves it in Fortran's order.
        inverse = inverse if inverse.flags.c_contiguous else inverse.T
        return np.asarray((sparse.csr_array(targets.T) @ inverse).T)

    def leave_out(
        self, targets: sparse.csr_array, coefficients: Array, rows: Array, groups: Array
    ) -> Array:
        """[rows, outputs]: these training texts' predictions, each without its group.

        `groups` is an index pointer into `rows`.
        """
        inverse = self._inverse.numpy()
        values: Array = targets[rows].toarray()
        for group in (slice(*run) for run in pairwise(groups.tolist())):
            own = rows[group]
            values[group] -= np.linalg.inv(inverse[np.ix_(own, own)]) @ coefficients[own]
        return values

    def predict(self, texts: Texts, coefficients: Array, starts: Sequence[int]) -> Array:
        """[texts, outputs]. Each run of texts from `starts` is rounded as it would be alone."""
        vectors, common, rare = self._prepared(texts)
        of_rare, weights = _dense(rare @ self._own_rare), torch.from_numpy(coefficients)
        runs = (slice(*run) for run in pairwise(starts))
        parts = [_kernel(vectors[x], common[x], of_rare[x], self._own) @ weights for x in runs]
        return np.asarray(torch.cat(parts).numpy())

    def covariance(self, texts: Texts) -> Array:
        """[texts, texts]: the posterior covariance of the same model as a Gaussian process."""
        vectors, common, rare = new = self._prepared(texts)
        kernel = _kernel(vectors, common, _dense(rare @ self._own_rare), self._own)
        prior = _kernel(vectors, common, _dense(rare @ rare.T), new)
        return np.asarray((prior - kernel @ self._inverse @ kernel.T).numpy())

    def _prepared(self, texts: Texts) -> _Prepared:
        words = texts.words * np.float32(WORDS_WEIGHT**0.5)
        common = _dense(words[:, np.flatnonzero(self._common)])
        words.data[self._common[words.indices]] = 0
        words.eliminate_zeros()
        vectors = unit(texts.vectors - self._mean).astype(np.float32, copy=False)
        return _Prepared(torch.from_numpy(vectors), common, words)


def _dense(matrix: sparse.sparray) -> Tensor:
    return torch.from_numpy(matrix.toarray())


def _kernel(vectors: Tensor, common: Tensor, of_rare: Tensor, others: _Prepared) -> Tensor:
    kernel = (vectors @ others.vectors.T).mul_(SHARPNESS).expm1_().div_(np.expm1(SHARPNESS))
    return kernel.addmm_(common, others.common.T).add_(of_rare)
