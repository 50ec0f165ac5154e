"""A kernel matrix of low numerical rank, held through a few landmark rows."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy.linalg import solve_triangular
from scipy.sparse.linalg import LinearOperator

from spectral_lib.distances import row_blocks
from spectral_lib.kernels import Kernel
from spectral_lib.samples._engine.cholesky import (
    Cholesky,
    Measure,
    kernel_block,
    pivoted_cholesky,
)
from spectral_lib.samples.eigen import fix_signs, leading_eigenpairs
from spectral_lib.threads import one_blas_thread
from spectral_lib.validation import Array

_MAX_RANK = 4096
_FACTOR_AT_ONCE_UP_TO = 2**15
_PILOT_ROWS = 2**13
_STORED_ENTRIES = 2**26


class LowRankMatrix(LinearOperator):
    r"""The matrix :math:`F^\top F \approx K`, where :math:`F = R^{-1} K(Z, X)`.

    Here Z holds the landmarks and :math:`R R^\top = K(Z, Z)`. F is kept if it is small, and
    otherwise recomputed a block of rows at a time.
    """

    def __init__(self, X: Array, kernel: Kernel, factored: Array, cholesky: Cholesky) -> None:
        super().__init__(np.float64, (len(X), len(X)))
        self._rows, self._kernel = X, kernel
        self.landmarks = factored[cholesky.pivots]
        self._triangle = np.tril(cholesky.factor[:, cholesky.pivots].T)
        self._factor = cholesky.factor if factored is X else None

    @property
    def rank(self) -> int:
        return len(self.landmarks)

    def residual(self) -> Array:
        """Return the diagonal of the error, which bounds the whole error."""
        return self._gram_and_residual[1]

    def eigenpairs(self, count: int) -> tuple[Array, Array]:
        """Return what :func:`leading_eigenpairs` would, from the small matrix F F'."""
        gram = self._gram_and_residual[0] if self._factor is None else self._factor @ self._factor.T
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
        if self._factor is not None:
            return self._expand(self._factor @ vectors)
        return self._expand(
            self._solve(sum(block @ vectors[rows] for rows, block in self._blocks()))
        )

    def _adjoint(self) -> "LowRankMatrix":
        return self

    def _expand(self, coefficients: Array) -> Array:
        if self._factor is not None:
            return (coefficients.T @ self._factor).T
        weights = self._solve(coefficients, "T").T
        expanded = np.empty((len(weights), self.shape[0]))
        for rows, block in self._blocks():
            expanded[:, rows] = weights @ block
        return expanded.T

    def _solve(self, right: Array | int, trans: str = "N") -> Array:
        with one_blas_thread():
            return solve_triangular(self._triangle, right, lower=True, trans=trans)

    def _blocks(self) -> Iterator[tuple[slice, Array]]:
        for rows in row_blocks(self.shape[0], self.rank, entries=2**20):
            yield rows, kernel_block(self._kernel, self.landmarks, self._rows[rows])

    @cached_property
    def _gram_and_residual(self) -> tuple[Array, Array]:
        gram = np.zeros((self.rank, self.rank))
        residual = np.full(self.shape[0], self._kernel.diagonal)
        inverse = self._solve(np.eye(self.rank))
        for rows, block in self._blocks():
            factor = inverse @ block
            gram += factor @ factor.T
            residual[rows] -= np.einsum("ij,ij->j", factor, factor)
        return gram, residual


def low_rank_matrix(
    X: Array, kernel: Kernel, tolerance: float, measure: Measure = np.max
) -> LowRankMatrix | None:
    """Return K with its residual within ``tolerance``, or None if its rank is too high to pay."""
    n = len(X)
    max_rank = min(n // 3, int(25 * np.sqrt(n)), _MAX_RANK)

    def factorise(rows: Array, accuracy: float, most: int) -> LowRankMatrix | None:
        cholesky = pivoted_cholesky(rows, kernel, accuracy, min(most, max_rank), measure)
        return None if cholesky is None else LowRankMatrix(X, kernel, rows, cholesky)

    if n <= _FACTOR_AT_ONCE_UP_TO:
        return factorise(X, tolerance, max_rank)
    working = np.random.default_rng(0).choice(n, _PILOT_ROWS, replace=False)
    matrix = factorise(X[working], tolerance / 10, max_rank)
    if matrix is not None and 1.4 * matrix.rank * n <= _STORED_ENTRIES:
        matrix = factorise(X, tolerance, _STORED_ENTRIES // n) or matrix
        if matrix._factor is not None:
            return matrix
    # Too large to keep: find landmarks on a subsample, and add the rows that they serve badly.
    while matrix is not None:
        residual = matrix.residual()
        missed = np.setdiff1d(np.flatnonzero(residual > tolerance), working)
        if len(missed) == 0 or measure(residual) <= tolerance:
            return matrix
        missed = missed[np.argsort(residual[missed])]
        working = np.append(working, missed[:: -(1 + len(missed) // _PILOT_ROWS)])
        matrix = factorise(X[working], tolerance / 10, max_rank)
    return None
