from functools import reduce

import numpy as np
import pytest
from numpy.testing import assert_allclose

from spectral_lib import GaussianKernel, Mixture, operator_spectrum
from spectral_lib.lowdim.hermite import hermite_eigenvalues
from tests.lowdim.quadrature import gaussian, mixture_rule, nystrom
from tests.lowdim.random_mixtures import random_mixture

KERNEL = GaussianKernel(1.0)


def products(values, deviations):
    def times(values, sigma):
        table = np.outer(values, hermite_eigenvalues(sigma, 1, len(values)))
        return np.sort(table, axis=None)[::-1][: len(values)]

    return reduce(times, deviations, values)


def assert_exact(spectrum, truth, share=1e-10):
    assert (spectrum.lower <= truth * (1 + 1e-13)).all()
    assert (truth * (1 - 1e-13) <= spectrum.upper).all()
    assert (spectrum.upper - spectrum.lower < share * truth[0]).all()


@pytest.mark.parametrize(("dim", "sigma"), [(5, 3), (30, 1), (1000, 0.1)])
def test_round_components_in_high_dimension(dim, sigma):
    line = Mixture([0.6, 0.4], [0, 2 * sigma], [sigma**2] * 2)
    direction = np.random.default_rng(dim).standard_normal(dim)
    means = 7 + line.means * direction / np.linalg.norm(direction)
    spectrum = operator_spectrum(Mixture(line.weights, means, line.covariances), KERNEL, 9)
    assert_exact(spectrum, products(nystrom(line, 1, 9)[0], [sigma] * (dim - 1)))


@pytest.mark.parametrize("seed", range(6))
def test_a_turned_product_with_full_covariances(seed):
    rng = np.random.default_rng(seed)
    line, deviations = random_mixture(seed, 1, (0.3, 2)), rng.uniform(0.2, 2, 11)
    variances = np.hstack([line.variances, np.tile(deviations**2, (line.n_components, 1))])
    axes = np.linalg.qr(rng.standard_normal((12, 12)))[0]
    mixture = Mixture(line.weights, line.means * axes[:, 0], axes * variances[:, None] @ axes.T)
    spectrum = operator_spectrum(mixture, KERNEL, 6)
    assert_exact(spectrum, products(nystrom(line, 1, 6)[0], deviations), 1e-9)


@pytest.mark.parametrize("covariances", [[0.5, 0.5], [[0.5, 0.3], [0.2, 0.3]]])
def test_products_satisfy_the_eigenvalue_equation(covariances):
    means = [[1, 2], [2.5, 3 if np.ndim(covariances) == 1 else 2]]
    mixture = Mixture([0.7, 0.3], means, covariances)
    spectrum, (nodes, weights) = operator_spectrum(mixture, KERNEL, 7), mixture_rule(mixture, 1)
    functions, X = spectrum.eigenfunctions(nodes), mixture.sample(20, rng=0)[0]
    images = gaussian(X, nodes, 1) * weights @ functions
    assert_allclose(images, spectrum.eigenvalues * spectrum.eigenfunctions(X), atol=1e-11)
    assert_allclose(functions.T * weights @ functions, np.eye(7), atol=1e-11)
    assert weights @ functions[:, 0] > 0


def test_a_factor_of_finite_rank_leaves_every_product_its_eigenfunction():
    mixture = Mixture([0.5, 0.3, 0.2], [[0, 0, 0], [1, 0, 0], [0, 2, 0]], [[0, 0, 4]] * 3)
    truth, functions = nystrom(mixture, 1, 10)
    spectrum, X = operator_spectrum(mixture, KERNEL, 10), mixture.sample(20, rng=0)[0]
    assert_exact(spectrum, truth)
    assert_allclose(np.abs(spectrum.eigenfunctions(X)), np.abs(functions(X)), atol=1e-9)


def test_identical_components_are_one_gaussian():
    spectrum = operator_spectrum(Mixture([0.5, 0.5], np.ones((2, 40)), [2, 2]), KERNEL, 3)
    assert_exact(spectrum, 0.5 ** np.array([40, 41, 41]))


@pytest.mark.parametrize(
    ("means", "covariances"),
    [
        ([[0, 0], [1, 1e-4]], [[1, 2], [1, 2]]),
        ([[0, 0], [1, 0]], [[1, 2], [1, 2 + 1e-7]]),
        ([[0, 0], [1, 0]], [[[1, 1e-4], [1e-4, 2]]] * 2),
    ],
)
def test_a_direction_that_is_only_nearly_shared_is_kept(means, covariances):
    mixture = Mixture([0.5, 0.5], means, covariances)
    truth = nystrom(mixture, 1, 3, reach=7.5, fineness=0.7)[0]
    assert_allclose(operator_spectrum(mixture, KERNEL, 3).eigenvalues, truth, rtol=0, atol=1e-11)


def test_wide_diagonal_components_keep_their_accuracy_beside_a_shared_direction():
    line = Mixture([0.6, 0.4], [0, 30], [900, 400])
    mixture = Mixture(line.weights, [[0, 5], [30, 5]], [[900, 2], [400, 2]])
    assert_exact(operator_spectrum(mixture, KERNEL, 4), products(nystrom(line, 1, 4)[0], [2**0.5]))


def test_components_that_differ_in_many_directions_are_refused():
    mixture = Mixture([0.5, 0.5], np.zeros((2, 300)), np.repeat([[1, 2], [2, 1]], 150, axis=1))
    with pytest.raises(ValueError, match="needs too large a basis"):
        operator_spectrum(mixture, KERNEL, 2)
