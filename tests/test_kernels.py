import mpmath
import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import rbf_kernel

from spectral_lib import GaussianKernel, QuadraticKernel, RadialKernel, squared_distances


@pytest.mark.parametrize("p", [1, 5, 40])
def test_gaussian_kernel_agrees_with_scikit_learn(p):
    rng = np.random.default_rng(p)
    X, Z, weights = rng.normal(size=(30, p)), rng.normal(size=(7, p)), rng.uniform(size=p)
    before = X.copy()
    assert np.allclose(GaussianKernel(2)(X), rbf_kernel(X, gamma=1 / 8))
    expected = rbf_kernel(X * weights**0.5, Z * weights**0.5, gamma=1 / 8)
    assert np.allclose(GaussianKernel(2, feature_weights=weights)(X, Z), expected)
    assert np.array_equal(X, before)


@pytest.mark.parametrize("p", [3, 50])
def test_distances_survive_offsets_distant_groups_and_repeats(p):
    X = np.random.default_rng(0).standard_normal((60, p)) + 1.7e9
    X[30:] += 1e7
    X[1] = X[0]
    assert np.allclose(squared_distances(X), cdist(X, X, "sqeuclidean"), rtol=1e-10, atol=0)
    assert np.allclose(squared_distances(X[:9], X), cdist(X[:9], X, "sqeuclidean"), atol=0)


@pytest.mark.parametrize("tau", [0.01, 2.0, 30.0])
@pytest.mark.parametrize(
    "f",
    [
        lambda x, lib: lib.exp(-x / 2),
        lambda x, lib: 1 / (1 + x),
        lambda x, lib: 2 + lib.sin(3 * x),
        lambda x, lib: lib.exp(-lib.sqrt(x)),
    ],
)
def test_numerical_derivatives_agree_with_mpmath(f, tau):
    expected = [float(mpmath.diff(lambda x: f(x, mpmath), tau, order)) for order in range(3)]
    found = RadialKernel(lambda x: f(x, np), dim=9).derivatives(tau, 9)
    assert found == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("kernel", [GaussianKernel(5), QuadraticKernel(4, -1, 3, tau=2, dim=20)])
def test_closed_form_derivatives_are_those_of_the_matrix(kernel):
    def f(x):
        return kernel(np.zeros((1, 20)), np.sqrt(x) * np.ones((1, 20))).item()

    low, middle, high = f(2.499), f(2.5), f(2.501)
    expected = middle, (high - low) / 2e-3, (high - 2 * middle + low) / 1e-6
    assert kernel.derivatives(2.5, 20) == pytest.approx(expected, rel=1e-6)


def test_a_flat_point_has_slope_exactly_zero():
    assert RadialKernel(lambda x: np.cosh(x - 2), dim=4).derivatives(2, 4).slope == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: GaussianKernel(0), "width must be positive"),
        (lambda: GaussianKernel(np.nan), "width contains NaN"),
        (lambda: GaussianKernel(1, feature_weights=[1, -1]), "feature_weights"),
        (lambda: GaussianKernel(1, feature_weights=[1, 1])([0, 1]), "is for 2 features"),
        (lambda: GaussianKernel(1)([[0, 1]], [[0, 1, 2]]), r"Z must have shape \(n, 2\)"),
        (lambda: GaussianKernel(1)([["a"]]), "X must be .* real numbers"),
        (lambda: GaussianKernel(1)(np.zeros(10**6)), "X is too large"),
        (lambda: QuadraticKernel(1, 0, 0, tau=2, dim=3)([[0, 1]]), "dim is for 3 features"),
        (lambda: RadialKernel(lambda x: abs(x - 2), dim=3).derivatives(2, 3), "not smooth"),
        (lambda: RadialKernel(lambda x: x * np.nan, dim=1)([0, 1]), "result of f contains NaN"),
    ],
)
def test_bad_input_names_the_cause(call, message):
    with pytest.raises((ValueError, MemoryError), match=message):
        call()


@pytest.mark.parametrize("squared", [[0, 4], np.array([0, 4], dtype=np.uint8)], ids=str)
def test_profiles_take_lists_and_integers(squared):
    assert GaussianKernel(1).profile(squared) == pytest.approx([1, np.exp(-2)])
    assert QuadraticKernel(4, -1, 2, tau=1, dim=2).profile(squared) == pytest.approx([6, 4])
    assert RadialKernel(lambda x: 1 / (1 + x), dim=2).profile(squared) == pytest.approx([1, 1 / 3])
