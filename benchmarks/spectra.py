"""The spectra of samples, operators and spiked models, beside their peers."""

from functools import partial

import numpy as np
from scipy.linalg import eigh
from scipy.sparse.linalg import eigsh
from sklearn.kernel_approximation import Nystroem
from sklearn.metrics.pairwise import rbf_kernel

from benchmarks.measure import Call, Comparison
from spectral_lib import (
    GaussianKernel,
    Mixture,
    SpikedModel,
    laplacian,
    operator_spectrum,
    sample_spectrum,
)
from spectral_lib._validation import Array
from spectral_lib.datasets import mnist
from spectral_lib.samples.matrices import kernel_matrix

KERNEL = GaussianKernel(1.0)


def overlapping_sample(n: int, p: int) -> Array:
    return Mixture([0.6, 0.4], np.outer([0, 1.5], np.eye(p)[0]), [1, 1]).sample(n, rng=0)[0]


def dense_eigenvalues(X: Array) -> Array:
    return eigsh(rbf_kernel(X, gamma=0.5), 10, tol=1e-8)[0][::-1] / len(X)


def nystroem_eigenvalues(X: Array, components: int) -> Array:
    features = Nystroem(gamma=0.5, n_components=components, random_state=0).fit_transform(X)
    values, vectors = np.linalg.eigh(features.T @ features)
    features @ vectors[:, -10:]
    return values[:-11:-1] / len(X)


def sample(n: int, p: int, *, dense: bool) -> Comparison:
    X = overlapping_sample(n, p)
    truth = kernel_matrix(X, KERNEL, tolerance=1e-12).eigenpairs(10)[0] / n
    peers: dict[str, Call] = {"dense matrix, eigsh": partial(dense_eigenvalues, X)}
    if not dense:
        sizes = [round(25 * 2 ** (step / 2)) for step in range(0 if p == 1 else 7, 14)]
        peers = {f"Nystroem, {m} features": partial(nystroem_eigenvalues, X, m) for m in sizes}
    return Comparison(
        lambda: sample_spectrum(X, KERNEL, 10).eigenvalues,
        peers,
        error=lambda values: np.abs(values - truth).max(),
        allowed=lambda _: 1e-8,
        ladder=True,
    )


def grid_eigenvalues(sigma: float, step: float, reach: float, lanczos: bool) -> Array:
    spacing = step / np.sqrt(1 / sigma**2 + 2)
    x = np.arange(-reach * sigma, (1.5 + reach) * sigma, spacing)
    bumps = 0.6 * np.exp(-((x / sigma) ** 2) / 2) + 0.4 * np.exp(-((x / sigma - 1.5) ** 2) / 2)
    root = np.sqrt(bumps * spacing / (sigma * np.sqrt(2 * np.pi)))
    matrix = root[:, None] * KERNEL(x) * root
    if lanczos:
        return eigsh(matrix, 6, tol=1e-9)[0][::-1]
    return eigh(matrix, subset_by_index=[len(x) - 6, len(x) - 1])[0][::-1]


def operator(sigma: float) -> Comparison:
    mixture = Mixture([0.6, 0.4], [0, 1.5 * sigma], [sigma**2] * 2)
    truth = grid_eigenvalues(sigma, 0.6, 9.3, lanczos=True)
    return Comparison(
        lambda: operator_spectrum(mixture, KERNEL, 6).eigenvalues,
        {
            f"uniform grid, step {step}, {'eigsh' if lanczos else 'eigh'}": partial(
                grid_eigenvalues, sigma, step, 7.5, lanczos
            )
            for step in (0.6, 0.8, 1.0)
            for lanczos in (False, True)
        },
        error=lambda values: np.abs(values - truth).max(),
        allowed=lambda _: 1e-12,
    )


def _spikes(mixture: Mixture, n: int) -> list[Array]:
    model = SpikedModel(mixture, GaussianKernel(np.sqrt(mixture.dim)), n)
    return [spike.class_variances for spike in model.spikes]


def diagonal_spikes() -> Comparison:
    p = n = 2048
    variances = np.random.default_rng(0).uniform(0.5, 1.5, (3, p))
    mixture = Mixture([0.25, 0.25, 0.5], 4 * np.eye(3, p), variances)

    def draw() -> object:
        return np.linalg.eigh(laplacian(mixture.sample(n, rng=0)[0], GaussianKernel(np.sqrt(p))))

    return Comparison(partial(_spikes, mixture, n), {"one draw, eigh": draw})


def mnist_spikes() -> Comparison:
    mixture = Mixture.from_labels(*mnist([0, 1, 2]))
    matrix = mixture.covariances.mean(axis=0) + np.eye(784)
    return Comparison(
        partial(_spikes, mixture, 192),
        {"200 inversions": lambda: [np.linalg.inv(matrix)[0, 0] for _ in range(200)]},
    )
