"""The two solvers behind ``leading_eigenpairs``."""

from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from scipy.linalg import eigh, get_blas_funcs
from scipy.sparse.linalg import LinearOperator, aslinearoperator, eigsh

from spectral_lib._threads import one_blas_thread
from spectral_lib._validation import Array, require_memory

_RESTARTS = 300


def _symmetric_operator(matrix: Any) -> LinearOperator:
    """Wrap a symmetric matrix so that a product with a vector reads one triangle only."""
    if not isinstance(matrix, np.ndarray):
        return aslinearoperator(matrix)
    symv = partial(get_blas_funcs("symv", [matrix]), 1, np.asfortranarray(matrix.T))
    return LinearOperator(matrix.shape, matvec=symv, dtype=matrix.dtype)


def direct(matrix: Any, count: int) -> tuple[Array, Array]:
    """Return the largest eigenpairs, ascending, from the dense matrix."""
    n = matrix.shape[0]
    require_memory(3 * n**2, f"finding {count} eigenpairs of a matrix of order {n} directly")
    dense = matrix if isinstance(matrix, np.ndarray) else matrix @ np.eye(n, dtype=matrix.dtype)
    # LAPACK's bisection can fail, or come back short, when the cut falls inside a cluster.
    with suppress(np.linalg.LinAlgError):
        values, vectors = eigh(dense, subset_by_index=[n - count, n - 1], check_finite=False)
        if len(values) == count:
            return values, vectors
    values, vectors = np.linalg.eigh(dense)
    return values[-count:], vectors[:, -count:]


@one_blas_thread()
def lanczos(matrix: Any, count: int, tol: float) -> tuple[Array, Array]:
    """Return the largest eigenpairs, ascending, from products with vectors."""
    operator, starts = _symmetric_operator(matrix), np.random.default_rng(0)

    def solve(matrix: LinearOperator, wanted: int, accuracy: float) -> tuple[Array, Array]:
        start = starts.standard_normal(operator.shape[0]).astype(operator.dtype)
        return eigsh(matrix, wanted, which="LA", v0=start, tol=accuracy, maxiter=_RESTARTS)

    values, vectors = solve(operator, count, tol)
    scale = np.abs(values).max()
    margin = scale * max(tol, 1e3 * np.finfo(values.dtype).eps)
    # Lanczos finds only one copy of a repeated eigenvalue. So move the eigenvalues that it found
    # to the bottom of the spectrum, and check that no larger one is left.
    while values[-1] - values[0] > margin:
        rest = _lowered(operator, vectors, values - values[0] + scale)
        if solve(rest, 1, max(tol, 1e-2))[0][0] <= values[0] + margin:
            break
        value, vector = solve(rest, 1, tol)
        place = np.searchsorted(values[1:], value[0])
        values = np.insert(values[1:], place, value[0])
        vectors = np.insert(vectors[:, 1:], place, vector[:, 0], axis=1)
    return values, vectors


def _lowered(operator: LinearOperator, vectors: Array, drops: Array) -> LinearOperator:
    """Return the operator with the eigenvalue of each of these eigenvectors lowered."""

    def multiply(vector: Array) -> Array:
        return operator.matvec(vector) - vectors @ (drops * (vector @ vectors))

    return LinearOperator(operator.shape, matvec=multiply, dtype=operator.dtype)
