"""A kernel matrix that the user gives: its checks, and its leading eigenpairs."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse
from scipy.sparse.linalg import LinearOperator

from spectral_lib._validation import Array
from spectral_lib.samples.eigen import leading_eigenpairs

#: The relative residuals at which the solver stops, from first try to last.
_ROUGH, _FINE = 3e-2, 1e-4
#: A lead between eigenvalues is resolved if it is this many times the solver's error.
_RESOLVED = 10
_NODES_EXAMINED = 300


def tempered(X: Any) -> Any:
    """Return the roots of the positive entries, so that no heavy link takes an eigenvector."""
    if issparse(X):
        return csr_array((tempered(X.data), X.indices, X.indptr), shape=X.shape)
    return np.sqrt(X.clip(0))


def as_links(X: Any) -> tuple[csr_array, float]:
    """Return the tempered entries off the diagonal, scaled to vary like counts; and that scale."""
    if X.shape[0] != X.shape[1]:
        raise ValueError(f"a precomputed X must be a square matrix of similarities, not {X.shape}")
    links = csr_array(X, copy=True)
    links.sum_duplicates()
    links.data /= (size := np.abs(links.data).max(initial=1e-300))
    probe = np.random.default_rng(0).standard_normal(X.shape[0])
    if (np.abs(links @ probe - probe @ links) > 1e-5 * (1 + abs(links).sum(axis=1))).any():
        raise ValueError("a precomputed X must be symmetric: for directed links, pass X + X.T")
    if (diagonal := links.diagonal()).any():
        links.setdiag(0)
    if not (diagonal > 1e-6).any() and _like_distances(links):
        raise ValueError(
            "X looks like distances: its diagonal is zero, and rows that are alike have small "
            'entries. kernel="precomputed" takes similarities, such as np.exp(-(X / width) ** 2)'
        )
    if not (largest := links.data.max(initial=0)):
        raise ValueError(
            f"X has no links (n_samples={X.shape[0]}): no entry off its diagonal is positive"
        )
    # A weight that single precision cannot hold is still a link.
    links.data = (tempered(links.data / largest).clip(1e-15) * (links.data > 0)).astype(np.float32)
    links.eliminate_zeros()
    links.data *= (scale := links.data.sum() / np.sum(links.data**2))
    return links, float(scale) / np.sqrt(size * largest)


def _like_distances(links: csr_array) -> bool:
    """Say if most pairs have a weight, and the centred matrix has mainly negative eigenvalues."""
    if 2 * links.nnz < links.shape[0] ** 2 or not np.ptp(links.data):
        return False
    step = 1 + links.shape[0] // _NODES_EXAMINED
    matrix = links[::step, ::step].toarray()
    matrix -= matrix.mean(axis=0)
    values = np.linalg.eigvalsh(matrix - matrix.mean(axis=1, keepdims=True))
    # The zero diagonal lowers all eigenvalues alike, but for the one that centring has removed.
    values = np.delete(values, np.abs(values).argmin())
    low, middle, high = np.quantile(values, [0, 0.5, 1])
    return bool(high < -low / 4 and middle - low > 2 * (high - middle) + 1e-9)


def resolved_eigenpairs(matrix: LinearOperator, k: int, count: int) -> tuple[Array, Array]:
    """Return leading eigenpairs, just accurately enough to tell the k-th from the last.

    There are k + 1 if a wide gap follows the k-th, and otherwise ``count``.
    """
    wanted, tol = k + 1, _ROUGH
    while True:
        values, vectors = leading_eigenpairs(matrix, min(wanted, matrix.shape[0]), tol=tol)
        needed = (values[:k].min() - values[-1]) / (_RESOLVED * abs(values[-1]) + 1e-30)
        if tol <= max(needed, _FINE):
            return values.astype(float), vectors.astype(float)
        tol = max(_FINE, min(tol / _RESOLVED, needed / 2)) if wanted == count else tol
        wanted = count
