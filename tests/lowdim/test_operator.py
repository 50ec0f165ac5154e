import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from spectral_lib import GaussianKernel, Mixture, RadialKernel, operator_spectrum
from spectral_lib.lowdim._engine.galerkin import ritz_pairs
from spectral_lib.lowdim.hermite import hermite_eigenfunctions, hermite_eigenvalues
from tests.lowdim.quadrature import mixture_rule, nystrom
from tests.lowdim.random_mixtures import random_mixture

KERNEL = GaussianKernel(1.0)
REFERENCE = json.loads((Path(__file__).parents[1] / "reference/operator-spectra.json").read_text())
TURN = np.array([[0.8, -0.6], [0.6, 0.8]])


@pytest.fixture(params=["factored", "whole"])
def both_ways(request, monkeypatch):
    """Products have known spectra, so they also test the basis that factoring would bypass."""
    if request.param == "whole":
        monkeypatch.setattr("spectral_lib.lowdim.operator.factored_ritz_pairs", ritz_pairs)


def assert_encloses(spectrum, truth, width, slack=2e-15):
    assert (spectrum.lower - slack <= truth).all() and (truth <= spectrum.upper + slack).all()
    assert (spectrum.lower <= spectrum.eigenvalues).all()
    assert (spectrum.eigenvalues <= spectrum.upper).all()
    assert (spectrum.upper - spectrum.lower < width).all()


def assert_orthonormal(spectrum, mixture, atol, **options):
    nodes, weights = mixture_rule(mixture, 1, **options)
    functions = spectrum.eigenfunctions(nodes)
    assert_allclose(functions.T * weights @ functions, np.eye(functions.shape[1]), atol=atol)
    assert weights @ functions[:, 0] > 0


def in_the_plane(line):
    """The same mixture, along a slanted line."""
    covariances = line.variances[:, :, None] * np.outer(TURN[0], TURN[0])
    return Mixture(line.weights, line.means * TURN[0], covariances)


@pytest.mark.parametrize("case", REFERENCE["mixtures"], ids=lambda case: case["name"])
def test_reference_spectra(case, both_ways):
    line = Mixture(case["weights"], case["means"], np.square(case["sigmas"]))
    kernel = GaussianKernel(case["omega"])
    assert_encloses(operator_spectrum(line, kernel, 6), case["eigenvalues_top6"], 1e-12)
    assert_encloses(
        operator_spectrum(in_the_plane(line), kernel, 6), case["eigenvalues_top6"], 1e-7
    )


@pytest.mark.parametrize("seed", range(40))
def test_random_mixtures_on_the_line(seed):
    mixture = random_mixture(seed, 1, (0.01, 10), distance=8)
    spectrum = operator_spectrum(mixture, KERNEL, 5)
    assert_encloses(spectrum, nystrom(mixture, 1, 5)[0], 1e-12)
    # Rounding blurs an eigenfunction in inverse proportion to its eigenvalue.
    blur = 2e-15 * spectrum.eigenvalues[0] / spectrum.eigenvalues[-1]
    assert_orthonormal(spectrum, mixture, 1e-9 + blur)


@pytest.mark.parametrize(("sigmas", "distance"), [((30, 30), 45), ((30, 0.01), 24)])
def test_wide_components(sigmas, distance):
    line = Mixture([0.6, 0.4], [0, distance], np.square(sigmas))
    spectrum = operator_spectrum(line, KERNEL, 4)
    assert_encloses(spectrum, nystrom(line, 1, 4)[0], 1e-11)
    assert_orthonormal(spectrum, line, 1e-9)


def test_the_limit_on_the_ratio_of_deviation_to_width(monkeypatch):
    def halves(sigma, distance=0):
        return Mixture([0.5, 0.5], [0, distance], [sigma**2] * 2)

    at_the_limit = operator_spectrum(halves(300), KERNEL, 2)
    assert_encloses(at_the_limit, hermite_eigenvalues(300, 1, 2), 1e-11)
    # Past it nothing may be built, and components that do not overlap need nothing built.
    monkeypatch.delattr("spectral_lib.lowdim._engine.galerkin.compressed")
    for sigma in (301, 1e5):
        with pytest.raises(ValueError, match="limit for components that overlap is 300"):
            operator_spectrum(halves(sigma), KERNEL, 2)
        truth = np.repeat(hermite_eigenvalues(sigma, 1, 1) / 2, 2)
        assert_encloses(operator_spectrum(halves(sigma, 100 * sigma), KERNEL, 2), truth, 1e-15, 0)


@pytest.mark.parametrize("seed", range(4))
def test_full_covariances_in_the_plane(seed):
    mixture = random_mixture(seed, 2, (0.2, 1), components=2, distance=2)
    truth, functions = nystrom(mixture, 1, 4, reach=7.5, fineness=0.75)
    spectrum = operator_spectrum(mixture, KERNEL, 4)
    assert_encloses(spectrum, truth, 1e-8, slack=1e-12)
    X = mixture.sample(300, rng=seed)[0]
    assert_allclose(np.abs(spectrum.eigenfunctions(X)), np.abs(functions(X)), atol=1e-4)
    assert_orthonormal(spectrum, mixture, 1e-8)


def test_singular_covariances_in_space():
    roots = np.random.default_rng(0).standard_normal((3, 3, 2)) * [[[0.5, 0.5]], [[1, 0]], [[0, 0]]]
    mixture = Mixture([0.5, 0.3, 0.2], np.eye(3), roots @ roots.mT)
    assert_encloses(operator_spectrum(mixture, KERNEL, 6), nystrom(mixture, 1, 6)[0], 1e-8, 1e-14)


def test_a_turned_product_in_space_has_the_products_as_eigenvalues(both_ways):
    line = Mixture([0.6, 0.4], [0, 5], [4, 1])
    axes = np.linalg.qr(np.random.default_rng(0).standard_normal((3, 3)))[0]
    covariances = axes * np.array([[[4, 4, 3]], [[1, 4, 3]]]) @ axes.T
    mixture = Mixture(line.weights, line.means * axes[:, 0], covariances)
    factors = [hermite_eigenvalues(sigma, 1, 8) for sigma in (2, 3**0.5)]
    truth = np.sort(np.einsum("i,j,k", nystrom(line, 1, 8)[0], *factors), axis=None)[::-1]
    assert_encloses(operator_spectrum(mixture, KERNEL, 8), truth[:8], 1e-6)


def test_tiny_eigenvalues_in_high_dimension_keep_their_digits():
    line, dim = Mixture([0.6, 0.4], [0, 2], [1, 1]), 200
    mixture = Mixture(line.weights, line.means * np.ones(dim) / dim**0.5, [1, 1])
    top, second = nystrom(line, 1, 2)[0]
    first, following = hermite_eigenvalues(1, 1, 2)
    truth = np.array([top * first, max(second * first, top * following)]) * first ** (dim - 2)
    assert_encloses(operator_spectrum(mixture, KERNEL, 2), truth, 1e-10 * truth[0], slack=0)


@pytest.mark.parametrize(("offset", "unit"), [(2.0**45, 1), (0, 1e-100), (0, 1e100)])
def test_offset_and_unit_change_nothing(offset, unit):
    def solve(offset, unit):
        means, variances = offset + unit * np.array([0, 2]), unit**2 * np.array([2, 0.5])
        spectrum = operator_spectrum(
            Mixture([0.7, 0.3], means, variances), GaussianKernel(0.7 * unit), 4
        )
        return np.vstack([spectrum.eigenvalues, spectrum.eigenfunctions(means)])

    assert_allclose(solve(offset, unit), solve(0, 1), atol=1e-13)


def test_one_gaussian_split_in_two_keeps_its_eigenpairs():
    for sigma in (0.1, 1, 30):
        x = sigma * np.linspace(-3, 3, 13)
        spectrum = operator_spectrum(Mixture([0.3, 0.7], [0, 0], [sigma**2] * 2), KERNEL, 5)
        assert_allclose(spectrum.eigenvalues, hermite_eigenvalues(sigma, 1, 5), rtol=1e-6)
        expected = hermite_eigenfunctions(x, 0, sigma, 1, 5)
        assert_allclose(spectrum.eigenfunctions(x), expected, atol=1e-5)


def test_repeated_eigenvalues_of_distant_groups():
    means = np.add.outer([0, 1e6, 1e12], [0, 10]).ravel()
    spectrum = operator_spectrum(Mixture(np.full(6, 1 / 6), means, [25] * 6), KERNEL, 7)
    pair = nystrom(Mixture([0.5, 0.5], [0, 10], [25, 25]), 1, 3)[0]
    assert_encloses(spectrum, np.repeat(pair / 3, 3)[:7], 1e-12)
    assert not spectrum.eigenfunctions([500.0, -1e300]).any()


def test_feature_weights_rescale_the_axes(both_ways):
    mixture = random_mixture(0, 3, (0.5, 1), components=2, distance=1)
    kernel = GaussianKernel(1.0, feature_weights=[4, 0, 0])
    line = Mixture(mixture.weights, 2 * mixture.means[:, 0], 4 * mixture.variances[:, 0])
    truth, functions = nystrom(line, 1, 3)
    spectrum, X = operator_spectrum(mixture, kernel, 3), mixture.sample(50, rng=0)[0]
    assert_encloses(spectrum, truth, 1e-12)
    assert_allclose(np.abs(spectrum.eigenfunctions(X)), np.abs(functions(2 * X[:, 0])), atol=1e-6)


@pytest.mark.parametrize("embed", [lambda line: line, in_the_plane])
def test_point_masses_and_an_empty_component(embed, both_ways):
    mixture = embed(Mixture([0.5, 0, 0.5], [0, 7, 1], [0, 9, 0]))
    spectrum = operator_spectrum(mixture, KERNEL, 500)
    truth = np.pad((1 + np.exp(-0.5) * np.array([1, -1])) / 2, (0, 498))
    assert_encloses(spectrum, truth, 1e-12)
    with pytest.raises(ValueError, match="only the first 2 of the 500"):
        spectrum.eigenfunctions(mixture.means)


def test_many_eigenvalues_sum_to_one():
    spectrum = operator_spectrum(Mixture([0.6, 0.4], [0, 9], [25, 4]), KERNEL, 400)
    assert spectrum.eigenvalues.sum() == pytest.approx(1, abs=1e-13)
    assert (np.diff(spectrum.eigenvalues) <= 0).all()


def test_one_gaussian_gives_thousands_of_eigenvalues_in_closed_form():
    spectrum = operator_spectrum(Mixture([1], [5], [1e4]), KERNEL, 20_000)
    assert_allclose(spectrum.eigenvalues, hermite_eigenvalues(100, 1, 20_000), rtol=1e-10)


def test_a_spectrum_can_be_pickled():
    line, plane = (random_mixture(0, dim, (0.5, 1)) for dim in (1, 2))
    for mixture in (line, plane, in_the_plane(line)):
        spectrum = operator_spectrum(mixture, KERNEL, 2)
        copy = pickle.loads(pickle.dumps(spectrum))
        assert_allclose(copy.eigenfunctions(mixture.means), spectrum.eigenfunctions(mixture.means))


def test_bad_arguments_are_named():
    mixture = Mixture([0.5, 0.5], [0, 1], [1, 1])
    with pytest.raises(TypeError, match="mixture"):
        operator_spectrum([0, 1], KERNEL, 2)
    with pytest.raises(TypeError, match="kernel must be a GaussianKernel"):
        operator_spectrum(mixture, RadialKernel(np.exp, dim=1), 2)
    with pytest.raises(ValueError, match="feature_weights"):
        operator_spectrum(mixture, GaussianKernel(1, feature_weights=[1, 1]), 2)
    with pytest.raises(ValueError, match="count"):
        operator_spectrum(mixture, KERNEL, 0)
    with pytest.raises(MemoryError, match="count"):
        operator_spectrum(mixture, KERNEL, 10**12)
    with pytest.raises(ValueError, match="width is too small"):
        operator_spectrum(mixture, GaussianKernel(1e-100), 2)
    with pytest.raises(ValueError, match="x must have shape"):
        operator_spectrum(mixture, KERNEL, 2).eigenfunctions(np.zeros((3, 2)))


@pytest.mark.parametrize("seed", range(12))
def test_two_components_on_the_line_are_enclosed_to_eleven_places(seed):
    rng = np.random.default_rng(seed)
    sigmas = 300 ** rng.uniform(0.5, 1) * np.array([1, 10 ** rng.uniform(-2, 0)])
    mixture = Mixture(rng.dirichlet([2, 2]), [0, rng.uniform(0, 4) * sigmas[0]], sigmas**2)
    spectrum = operator_spectrum(mixture, KERNEL, 4)
    assert (spectrum.upper - spectrum.lower < 1e-11).all()
