import numpy as np
import pytest
from numpy.testing import assert_allclose

from spectral_lib import GaussianKernel, Mixture
from spectral_lib.lowdim._engine.basis import accurate_bases
from spectral_lib.lowdim._engine.galerkin import upper_bounds
from spectral_lib.lowdim._engine.scaling import in_kernel_widths
from spectral_lib.lowdim.compression import compress
from spectral_lib.lowdim.enclosures import (
    enclosure_widths,
    merged_eigenvalues,
    weyl_bounds,
)
from spectral_lib.lowdim.hermite import hermite_eigenfunctions, hermite_eigenvalues
from spectral_lib.lowdim.overlaps import overlaps, squared_kernel_integrals
from tests.lowdim.quadrature import component_rule, gaussian, nystrom
from tests.lowdim.random_mixtures import random_mixture

KERNEL = GaussianKernel(1.0)


@pytest.mark.parametrize("dim", [1, 2])
def test_overlaps_match_quadrature(dim):
    mixture = random_mixture(dim, dim, (0.2, 1), components=3, distance=1)
    rules = [component_rule(mixture, a, 1.3) for a in range(3)]
    expected = np.array([[u @ gaussian(x, z, 1.3) ** 2 @ w for z, w in rules] for x, u in rules])
    assert_allclose(squared_kernel_integrals(mixture, GaussianKernel(1.3)), expected, atol=1e-14)
    squares = np.outer(mixture.weights, mixture.weights) * expected * (1 - np.eye(3))
    assert_allclose(overlaps(mixture, GaussianKernel(1.3)) ** 2, squares, atol=1e-14)


def test_merged_eigenvalues_match_a_full_list_of_products():
    sigmas = np.array([[2, 1, 0.3], [0.5, 0, 3]])
    mixture = Mixture([0.3, 0.7], np.zeros((2, 3)), sigmas**2)
    lists = [
        weight * np.einsum("i,j,k", *(hermite_eigenvalues(sigma, 1, 60) for sigma in row))
        for weight, row in zip(mixture.weights, sigmas, strict=True)
    ]
    expected = np.sort(lists, axis=None)[::-1][:300]
    assert_allclose(merged_eigenvalues(mixture, KERNEL, 300), expected, rtol=1e-13)


def test_compression_entries_match_quadrature():
    mixture = Mixture([0.7, 0.3], [1, 2], [2.25, 0.25])
    nodes, weights = component_rule(mixture, 1, 1, reach=12, fineness=0.3)
    first = hermite_eigenfunctions(nodes, 1, 1.5, 1, 9) * hermite_eigenvalues(1.5, 1, 9)
    expected = np.sqrt(0.21) * first.T * weights @ hermite_eigenfunctions(nodes, 2, 0.5, 1, 9)
    assert_allclose(compress(mixture, KERNEL, 9).matrix[:9, 9:], expected, atol=1e-14)


@pytest.mark.parametrize(
    ("dim", "seeds", "grid", "slack"),
    [(1, range(120), {}, 1e-14), (2, range(4), {"reach": 7.5, "fineness": 0.75}, 1e-11)],
)
def test_every_bound_holds_with_small_bases(dim, seeds, grid, slack):
    for seed in seeds:
        mixture = random_mixture(seed, dim, (0.05, 4) if dim == 1 else (0.1, 0.7))
        truth = nystrom(mixture, 1, 8, **grid)[0]
        lower, upper = weyl_bounds(mixture, KERNEL, 8)
        assert (lower - slack <= truth).all() and (truth <= upper + slack).all()
        for size in (1, 2, 4, 9, 20):
            compression = compress(mixture, KERNEL, size)
            bases = accurate_bases(in_kernel_widths(mixture, KERNEL), size)
            ritz = np.maximum(np.linalg.eigvalsh(compression.matrix)[::-1][:8], 0)
            excess = truth[: len(ritz)] - ritz
            assert (excess >= -slack).all()
            assert (excess <= enclosure_widths(ritz, compression) + slack).all()
            raised = upper_bounds(compression, bases, 8)
            assert (truth <= raised + slack).all()
            assert (raised[: len(ritz)] <= ritz + compression.tail + slack).all()
