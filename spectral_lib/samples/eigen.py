"""Leading eigenpairs of a symmetric matrix."""

from typing import Any

import numpy as np
from scipy.sparse.linalg import ArpackError, LinearOperator

from spectral_lib._threads import one_blas_thread
from spectral_lib._validation import Array, finite_array, whole_number
from spectral_lib.samples._engine.solvers import direct, lanczos

__all__ = ["leading_eigenpairs"]

_DIRECT_UP_TO = 500
_DIRECT_OPERATOR_UP_TO = 200


def leading_eigenpairs(matrix: Any, count: int, *, tol: float = 0) -> tuple[Array, Array]:
    """Return the largest eigenvalues, descending, and unit eigenvectors as columns.

    Repeated eigenvalues are found with their multiplicity, and the largest entry of each
    eigenvector is positive.

    Parameters
    ----------
    matrix : array, sparse array or LinearOperator
        A symmetric matrix.
    count : int
        The number of eigenpairs.
    tol : float
        The relative residual at which the Lanczos iteration stops; 0 is machine precision.

    Returns
    -------
    values : array of shape (count,)
    vectors : array of shape (n, count)

    Examples
    --------
    >>> from spectral_lib.samples.eigen import leading_eigenpairs
    >>> values, vectors = leading_eigenpairs([[2, 1], [1, 2]], 1)
    >>> values, vectors.round(3).ravel()
    (array([3.]), array([0.707, 0.707]))
    """
    if not hasattr(matrix, "dtype"):
        matrix = finite_array(matrix, "matrix")
    n, count = matrix.shape[0], whole_number(count, "count")
    if matrix.shape != (n, n) or count > n:
        raise ValueError(f"matrix must be square with at least {count} rows, not {matrix.shape}")
    if matrix.dtype.kind != "f":
        matrix = matrix * 1.0
    small = _DIRECT_OPERATOR_UP_TO if isinstance(matrix, LinearOperator) else _DIRECT_UP_TO
    if n <= small:
        with one_blas_thread():
            values, vectors = direct(matrix, count)
    elif n <= 10 * count:
        values, vectors = direct(matrix, count)
    else:
        try:
            values, vectors = lanczos(matrix, count, tol)
        except ArpackError:
            # Lanczos stalls when eigenvalues crowd together; the direct solver does not.
            values, vectors = direct(matrix, count)
    return values[::-1], fix_signs(vectors[:, ::-1])


def fix_signs(vectors: Array, *, out: Array | None = None) -> Array:
    """Return the columns with the sign that makes the largest entry of each positive."""
    signs = [1 if column.max() >= -column.min() else -1 for column in vectors.T]
    return np.multiply(vectors, np.array(signs, dtype=vectors.dtype), out=out)
