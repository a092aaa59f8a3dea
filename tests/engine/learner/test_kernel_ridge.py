import numpy as np
import pytest
from scipy import sparse

from laff_core.engine.learner.kernel_ridge import KernelRidge, Texts


@pytest.mark.parametrize("seed", range(5))
def test_leaving_a_group_out_equals_fitting_without_it(seed):
    random = np.random.default_rng(seed)
    vectors = random.standard_normal((30, 8), np.float32)
    words = sparse.random_array((30, 200), density=0.03, rng=random, dtype=np.float32).tocsr()
    targets = sparse.csr_array((random.random((30, 3)) < 0.3).astype(np.float32))
    ridges = random.uniform(0.5, 2, 30).astype(np.float32)
    whole = KernelRidge(Texts(vectors, words), ridges, vectors)
    found = whole.leave_out(
        targets, whole.coefficients(targets), np.arange(30), np.arange(0, 31, 3)
    )
    for row in range(0, 30, 7):
        others = np.flatnonzero(np.arange(30) // 3 != row // 3)
        rest = KernelRidge(Texts(vectors[others], words[others]), ridges[others], vectors)
        one = Texts(vectors[[row]], words[[row]])
        expected = rest.predict(one, rest.coefficients(targets[others]), [0, 1])
        np.testing.assert_allclose(found[row], expected[0], atol=1e-4)
