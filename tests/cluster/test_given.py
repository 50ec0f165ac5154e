"""The estimator with a kernel that the user gives."""

import pickle

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.exceptions import NotFittedError

from spectral_lib import GaussianKernel, KernelSpectralClustering
from tests.cluster.tables import TRIANGLE, blobs, score

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("width", [12, 20, 1e2, 1e3, 1e5])
@pytest.mark.parametrize("unit", [1, 1e-25, 1e25])
def test_any_width_and_unit_give_the_eigenvalues_of_double_precision(width, unit):
    X, y = blobs(7 * np.eye(3), 360, 400)
    K = np.exp(-cdist(X, X, "sqeuclidean") / (2 * width**2))
    roots = np.sqrt(K.sum(axis=1))
    expected = np.linalg.eigvalsh(K / np.outer(roots, roots))[:-4:-1]
    model = KernelSpectralClustering(3, kernel=GaussianKernel(width * unit)).fit(X * unit)
    np.testing.assert_allclose(model.eigenvalues_[:3], expected, rtol=2e-4)
    assert score(y, model.labels_) == 1


@pytest.mark.parametrize("k", [2, 3])
def test_islands_in_high_dimension_stay_whole(k):
    X, y = blobs(60 * np.eye(3), 250, 100)
    model = KernelSpectralClustering(k, kernel=GaussianKernel(8)).fit(X)
    np.testing.assert_allclose(model.eigenvalues_, 1, atol=1e-6)
    assert len(set(zip(y, model.labels_, strict=True))) == 3


def test_tree_is_that_of_auto_whenever_it_is_read():
    model = KernelSpectralClustering(2, kernel=GaussianKernel(2))
    with pytest.raises(NotFittedError):
        _ = model.p_value_
    for centres in (TRIANGLE, [[0, 0]]):
        X = blobs(centres, 100)[0]
        expected = KernelSpectralClustering(2).fit(X).tree_.evidence
        stored = pickle.dumps(model.fit(X))
        X[:] = 0
        for fitted in (model, pickle.loads(stored)):
            np.testing.assert_allclose(fitted.tree_.evidence, expected)
            assert fitted.tree_.n_groups == len(centres)
