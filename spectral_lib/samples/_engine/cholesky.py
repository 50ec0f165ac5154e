"""Pivoted Cholesky factorisation of a kernel matrix, without forming the matrix."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg.lapack import dpstrf, dtrtri

from spectral_lib._threads import one_blas_thread
from spectral_lib._validation import Array, Labels
from spectral_lib.distances import distances_between, row_blocks
from spectral_lib.kernels import Kernel

Measure = Callable[[Array], Any]

# A pivot far below the largest residual would magnify rounding errors.
_PIVOT_THRESHOLD = 1e-3


class Cholesky(NamedTuple):
    """A factor with ``K ~ factor.T @ factor``, of shape (rank, n), and the rows it is exact on."""

    factor: Array
    pivots: Labels


def kernel_block(kernel: Kernel, rows: Array, columns: Array) -> Array:
    """Return the kernel between rows that are already checked and weighed."""
    block = kernel.overwrite(distances_between(rows, columns))
    # A floor far below rounding keeps the factor clear of subnormal numbers, which are slow.
    block += 1e-50
    return block


def pivoted_cholesky(
    X: Array, kernel: Kernel, tolerance: float, max_rank: int, measure: Measure
) -> Cholesky | None:
    """Factor K until ``measure`` of the residual is within ``tolerance``, or give up with None.

    The error is positive semi-definite, so the largest entry of its diagonal (the residual)
    bounds all its entries, and the mean bounds the error in each eigenvalue of K / n.
    Each round takes many pivots from a few candidate rows, which turns the work on all n rows
    into matrix products.
    """
    n = len(X)
    factor, pivots = np.empty((max_rank, n)), np.empty(max_rank, dtype=np.intp)
    residual = np.full(n, kernel.diagonal)
    rank = 0
    while measure(residual) > tolerance:
        floor = max(tolerance, residual.max() * _PIVOT_THRESHOLD)
        candidates = _candidates(residual, floor, 64 + min(rank, 192))
        known = factor[:rank, candidates]
        schur = kernel_block(kernel, X[candidates], X[candidates]) - known.T @ known
        with one_blas_thread():
            triangle, order, added, _ = dpstrf(schur, tol=floor, lower=True)
            if added == 0 or rank + added > max_rank:
                return None
            inverse = np.tril(dtrtri(triangle[:added, :added], lower=True)[0])
        chosen = order[:added] - 1
        pivots[rank : rank + added] = candidates[chosen]
        landmarks, known = X[candidates[chosen]], known[:, chosen].T
        before = residual.sum()
        for rows in row_blocks(n, added):
            block = kernel_block(kernel, landmarks, X[rows])
            if rank:
                block -= known @ factor[:rank, rows]
            new = np.matmul(inverse, block, out=factor[rank : rank + added, rows])
            residual[rows] -= np.einsum("ij,ij->j", new, new)
        rank += added
        if rank >= 128 and _hopeless(before, residual.sum(), n * tolerance, max_rank / added):
            return None
    return Cholesky(factor[:rank], pivots[:rank])


def _candidates(residual: Array, floor: float, count: int) -> Labels:
    """Return the worst row, and rows spread evenly over the residual's mass."""
    open_rows = np.flatnonzero(residual > floor)
    if len(open_rows) <= count:
        return open_rows
    mass = np.cumsum(residual[open_rows])
    spread = np.searchsorted(mass, (np.arange(count) + 0.5) * (mass[-1] / count))
    return np.unique(np.append(open_rows[spread], residual.argmax()))


def _hopeless(before: float, after: float, goal: float, rounds: float) -> bool:
    """Whether five times the allowed rounds, each as good as the last, would miss the goal."""
    return after > goal and after * (after / before) ** (5 * rounds) > goal
