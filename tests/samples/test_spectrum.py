import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from spectral_lib import GaussianKernel, Mixture, QuadraticKernel, sample_spectrum
from spectral_lib.samples._engine import lowrank
from spectral_lib.samples.matrices import kernel_matrix


def dense_matrix(X, width):
    return np.exp(-cdist(X, X, "sqeuclidean") / (2 * width**2))


def random_sample(seed, n):
    rng = np.random.default_rng(seed)
    p, k = rng.choice([1, 1, 2, 3, 12]), rng.integers(1, 4)
    spread = 10 ** rng.uniform(-2, 0.7, k) / p
    mixture = Mixture(rng.dirichlet(np.ones(k)), rng.normal(0, 4, (k, p)), spread**2)
    X = mixture.sample(n, rng)[0]
    X[:3] *= 30
    return np.sort(X, axis=0) if seed % 3 == 0 else X + 1e6


@pytest.fixture(params=["stored", "streamed"])
def storage(request, monkeypatch):
    if request.param == "streamed":
        monkeypatch.setattr(lowrank, "_PILOT_ROWS", 200)
        monkeypatch.setattr(lowrank, "_STORED_ENTRIES", 0)


@pytest.mark.parametrize("seed", range(12))
def test_spectrum_and_entries_match_the_dense_matrix(seed, storage):
    X = random_sample(seed, 700)
    K = dense_matrix(X, 1.0)
    spectrum = sample_spectrum(X, GaussianKernel(1.0), 12)
    values, vectors = spectrum.eigenvalues, spectrum.eigenvectors
    assert np.abs(values - np.linalg.eigvalsh(K / 700)[::-1][:12]).max() < 1e-8
    assert np.abs(K @ vectors / 700 - vectors * values).max() < 1e-8
    assert np.abs(vectors.T @ vectors - np.eye(12)).max() < 1e-8
    assert np.abs(kernel_matrix(X, GaussianKernel(1.0)) @ np.eye(700) - K).max() < 1e-10


def test_identical_points_have_one_eigenvalue_and_a_full_basis():
    spectrum = sample_spectrum(np.full(1000, 7.0), GaussianKernel(1.0), 4)
    assert spectrum.eigenvalues == pytest.approx([1, 0, 0, 0])
    assert np.allclose(spectrum.eigenvectors.T @ spectrum.eigenvectors, np.eye(4))


def test_a_narrow_kernel_gives_the_identity():
    spectrum = sample_spectrum(np.arange(800.0), GaussianKernel(1e-3), 5)
    assert spectrum.eigenvalues == pytest.approx([1 / 800] * 5)


def test_feature_weights_act_on_the_low_rank_path():
    X = np.random.default_rng(0).standard_normal((600, 2))
    found = sample_spectrum(X, GaussianKernel(1.0, feature_weights=[4, 0]), 3).eigenvalues
    assert found == pytest.approx(np.linalg.eigvalsh(dense_matrix(2 * X[:, :1], 1) / 600)[:-4:-1])


def test_an_indefinite_kernel_gives_its_largest_eigenvalues():
    X = np.random.default_rng(0).standard_normal((600, 5))
    kernel = QuadraticKernel(1, 1, -2, tau=2, dim=5)
    expected = np.linalg.eigvalsh(kernel(X) / 600)[:-5:-1]
    assert sample_spectrum(X, kernel, 4).eigenvalues == pytest.approx(expected, abs=1e-10)


def test_a_million_points_fit_in_a_gigabyte_and_approach_the_operator():
    X, _ = Mixture([0.5, 0.5], [-30, 30], [9, 9]).sample(10**6, rng=0)
    tracemalloc.start()
    found = sample_spectrum(X, GaussianKernel(1.0), 6).eigenvalues
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    ratio = (np.sqrt(37) - 1) / (np.sqrt(37) + 1)
    assert found == pytest.approx(np.repeat((1 - ratio) * ratio ** np.arange(3) / 2, 2), abs=1e-3)
    assert peak < 0.8e9


@pytest.mark.parametrize(
    ("X", "kernel", "count", "message"),
    [
        ([0, np.nan], GaussianKernel(1), 1, "X contains NaN"),
        ([0, 1], GaussianKernel(1), 3, "count is 3"),
        ([0, 1], GaussianKernel(1), 0, "count must"),
        ([0, 1], "rbf", 1, "kernel must"),
        (np.arange(1e6), GaussianKernel(1), 500_000, "count is too large"),
        (np.arange(1e6), GaussianKernel(0.1), 3, "X is too large"),
    ],
)
def test_bad_input_names_the_cause(X, kernel, count, message):
    with pytest.raises((ValueError, TypeError, MemoryError), match=message):
        sample_spectrum(X, kernel, count)


@pytest.mark.parametrize("n", [1, 1024, 1025, 2100])
@pytest.mark.parametrize(("rough", "error"), [(False, 1e-13), (True, 1e-6)])
def test_tiles_make_up_the_whole_matrix(n, rough, error):
    X, vectors = (np.random.default_rng(n).normal(size=(n, p)) for p in (30, 3))
    K = kernel_matrix(X, GaussianKernel(5.0), rough=rough)
    for right in (vectors, vectors[:, 0]):
        assert np.abs(K @ right - dense_matrix(X, 5.0) @ right).max() < error * n


@pytest.mark.parametrize(("width", "size"), [(0.5, 8), (5, 4), (300, 8)])
def test_rough_matrix_is_in_single_precision_only_if_its_entries_differ_enough(width, size):
    X = np.random.default_rng(0).normal(size=(150, 30))
    K = kernel_matrix(X, GaussianKernel(width), rough=True) @ np.eye(150)
    assert np.array_equal(K, K.astype(np.float32)) == (size == 4)
