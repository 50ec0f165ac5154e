"""A kernel matrix of low numerical rank, held through a few landmark rows."""

from collections.abc import Callable, Iterable
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.linalg import multi_dot
from scipy.linalg.lapack import dtrtri
from scipy.sparse.linalg import LinearOperator

from spectral_lib._validation import Array
from spectral_lib.distances import row_blocks
from spectral_lib.kernels import Kernel
from spectral_lib.samples._engine.cholesky import Measure, kernel_block, pivoted_cholesky
from spectral_lib.samples.eigen import fix_signs, leading_eigenpairs

_MAX_RANK = 4096
_PILOT_ROWS = 2**13
_STORED_ENTRIES = 2**26


#: Blocks of columns of F, each as a list of factors, which a thin product need not multiply out.
Blocks = Iterable[tuple[slice, list[Array]]]


class LowRankMatrix(LinearOperator):
    r"""The matrix :math:`F^\top F \approx K`, given a function that yields F by columns."""

    def __init__(self, n: int, rank: int, blocks: Callable[[], Blocks]) -> None:
        super().__init__(np.float64, (n, n))
        self.rank, self._blocks = rank, blocks

    def eigenpairs(self, count: int) -> tuple[Array, Array]:
        """Return what :func:`leading_eigenpairs` would, from the small matrix F F'."""
        gram = sum(F @ F.T for F in _multiplied(self._blocks()))
        found = min(count, self.rank)
        values, coefficients = leading_eigenpairs(gram, found)
        clear = values > 1e-7 * values[0]
        vectors = self._expand(coefficients / np.sqrt(np.where(clear, values, 1)))
        if clear.sum() < count:
            # Tiny eigenvalues lose orthogonality, and those beyond the rank have no vector yet.
            filler = np.random.default_rng(0).standard_normal((self.shape[0], count - found))
            vectors = np.linalg.qr(np.hstack([vectors, filler]))[0]
        return np.append(values.clip(0), np.zeros(count - found)), fix_signs(vectors, out=vectors)

    def _matmat(self, vectors: Array) -> Array:
        return self._expand(sum(multi_dot([*F, vectors[rows]]) for rows, F in self._blocks()))

    def _adjoint(self) -> "LowRankMatrix":
        return self

    def _expand(self, coefficients: Any) -> Array:
        return np.hstack([multi_dot([coefficients.T, *F]) for _, F in self._blocks()]).T


def low_rank_matrix(
    X: Array, kernel: Kernel, tolerance: float, measure: Measure
) -> LowRankMatrix | None:
    """Return K with its residual within ``tolerance``, or None if its rank is too high to pay."""
    n = len(X)
    max_rank = min(n // 3, int(25 * np.sqrt(n)), _MAX_RANK)
    room = min(max_rank, _STORED_ENTRIES // n)
    if found := pivoted_cholesky(X, kernel, tolerance, room, measure):
        return LowRankMatrix(n, len(found.pivots), [(slice(None), [found.factor])].copy)
    if room == max_rank:
        return None
    # F is too large to keep. Find landmarks among some rows, and add the rows they serve badly.
    some = np.random.default_rng(0).choice(n, _PILOT_ROWS, replace=False)
    while found := pivoted_cholesky(X[some], kernel, tolerance / 10, max_rank, measure):
        inverse = np.tril(dtrtri(found.factor[:, found.pivots].T, lower=True)[0])
        blocks = partial(_recomputed, X, kernel, X[some[found.pivots]], inverse)
        squares = [np.einsum("ij,ij->j", F, F) for F in _multiplied(blocks())]
        residual = kernel.diagonal - np.hstack(squares)
        missed = np.setdiff1d(np.flatnonzero(residual > tolerance), some)
        if len(missed) == 0 or measure(residual) <= tolerance:
            return LowRankMatrix(n, len(inverse), blocks)
        missed = missed[np.argsort(residual[missed])]
        some = np.append(some, missed[:: -(1 + len(missed) // _PILOT_ROWS)])
    return None


def _recomputed(X: Array, kernel: Kernel, landmarks: Array, inverse: Array) -> Blocks:
    r"""Yield :math:`F = R^{-1} K(Z, X)`, where :math:`R R^\top = K(Z, Z)` for the landmarks Z."""
    for rows in row_blocks(len(X), len(landmarks), entries=2**20):
        yield rows, [inverse, kernel_block(kernel, landmarks, X[rows])]


def _multiplied(blocks: Blocks) -> Iterable[Array]:
    return (reduce(np.matmul, factors) for _, factors in blocks)
