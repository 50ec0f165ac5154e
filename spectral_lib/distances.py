"""Squared Euclidean distances between rows, and the blocks in which long tables are visited."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from spectral_lib._validation import Array, as_rows

_DIRECT_UP_TO_DIM = 8
# An entry below this share of |x|^2 + |z|^2 has lost that many digits to cancellation.
_CANCELLED = 1e-4
_ROWS_FOR_CENTRE = 9


def row_blocks(n: int, width: int, *, entries: int = 2**18) -> Iterator[slice]:
    """Cut ``n`` rows of this ``width`` into slices of about so many ``entries``."""
    step = max(1, entries // max(width, 1))
    return (slice(start, start + step) for start in range(0, n, step))


def squared_distances(X: ArrayLike, Z: ArrayLike | None = None) -> Array:
    """Return the matrix of :math:`|x_i - z_j|^2`, accurate whatever the offset of the rows.

    Parameters
    ----------
    X, Z : arrays of shape (n, p) and (m, p)
        The rows. ``Z`` defaults to ``X``.

    Returns
    -------
    array of shape (n, m)
        In single precision if all the rows are, and otherwise in double.

    Examples
    --------
    >>> import spectral_lib as sl
    >>> sl.squared_distances([[1e9, 0], [1e9 + 3, 4]])
    array([[ 0., 25.],
           [25.,  0.]])
    """
    single = all(getattr(rows, "dtype", None) == np.float32 for rows in (X, Z) if rows is not None)
    precision = np.float32 if single else np.float64
    X = as_rows(X).astype(precision, copy=False)
    Z = None if Z is None else as_rows(Z, "Z", dim=X.shape[1]).astype(precision, copy=False)
    return distances_between(X, Z)


def distances_between(X: Array, Z: Array | None) -> Array:
    """Return the same for rows that are already checked, and of one precision."""
    others = X if Z is None else Z
    if X.shape[1] == 1:
        gaps = X - others.T
        return np.square(gaps, out=gaps)
    if X.shape[1] <= _DIRECT_UP_TO_DIM or len(others) == 1:
        return cdist(X, others, "sqeuclidean").astype(X.dtype, copy=False)

    # One far row would draw the mean away from all the others, and every entry would cancel.
    some = np.sort(others[:: 1 + len(others) // _ROWS_FOR_CENTRE], axis=0)
    centre = some[len(some) // 2]
    left = X - centre
    right = left if Z is None else others - centre
    left_norms, right_norms = (np.einsum("ij,ij->i", rows, rows) for rows in (left, right))
    distances = left @ right.T
    for rows in row_blocks(*distances.shape):
        block, norms = distances[rows], left_norms[rows, None] + right_norms
        block *= -2
        block += norms
        norms *= _CANCELLED
        close = np.flatnonzero(block < norms)
        for pairs in row_blocks(len(close), X.shape[1]):
            i, j = np.divmod(close[pairs], len(others))
            differences = X[rows][i] - others[j]
            block[i, j] = np.einsum("ij,ij->i", differences, differences)
    return distances
