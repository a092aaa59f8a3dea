import numba
import numpy as np
import pytest

from laff_core.engine.arrays import kernel


def overwrite(target, source):
    target[:] = source


def test_only_kernels_lose_the_shapes_in_numbas_error(monkeypatch, tmp_path):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    with pytest.raises(ValueError, match="input of different size"):
        kernel(overwrite)(np.zeros(2), np.zeros(3))
    with pytest.raises(ValueError, match=r"\(3,\)"):
        numba.njit(overwrite)(np.zeros(2), np.zeros(3))
