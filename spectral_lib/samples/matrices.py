"""The kernel matrix of a sample, in the cheapest form that is accurate."""

import numpy as np
from numpy.typing import ArrayLike

from spectral_lib._validation import as_rows, positive_number
from spectral_lib.kernels import Kernel, require_kernel
from spectral_lib.samples._engine.dense import DenseMatrix, shortened
from spectral_lib.samples._engine.lowrank import LowRankMatrix, low_rank_matrix

__all__ = ["kernel_matrix"]

_DENSE_UP_TO = 200


def kernel_matrix(
    X: ArrayLike,
    kernel: Kernel,
    *,
    tolerance: float = 1e-10,
    entrywise: bool = True,
    rough: bool = False,
) -> DenseMatrix | LowRankMatrix:
    """Return the matrix K of a sample as a SciPy linear operator, without the factor 1/n.

    A positive semi-definite kernel of low numerical rank is factored by pivoted Cholesky, in
    time and memory linear in n. Of any other matrix, one triangle is formed in full.

    Parameters
    ----------
    X : array of shape (n, p)
        The points.
    kernel : Kernel
        The kernel.
    tolerance : float
        The largest error allowed in an entry.
    entrywise : bool
        If false, the tolerance is for the norm of the error in K / n, which needs a lower rank.
    rough : bool
        If true, a full matrix is in single precision wherever that keeps four digits of the
        differences between its entries. It then takes half the time and memory.

    Returns
    -------
    LinearOperator
        Its method ``eigenpairs(count)`` gives the largest eigenvalues and their eigenvectors.

    Examples
    --------
    >>> import numpy as np
    >>> import spectral_lib as sl
    >>> from spectral_lib.samples.matrices import kernel_matrix
    >>> K = kernel_matrix(np.linspace(0, 1, 100_000), sl.GaussianKernel(1.0))
    >>> K.rank, float((K @ np.ones(100_000)).max().round(-2))
    (7, 96000.0)
    """
    X = require_kernel(kernel).weigh(as_rows(X))
    tolerance = positive_number(tolerance, "tolerance")
    if kernel.positive_semidefinite and len(X) > _DENSE_UP_TO:
        measure = np.max if entrywise else np.mean
        low_rank = low_rank_matrix(X, kernel, np.clip(tolerance, 1e-13, 0.5), measure)
        if low_rank is not None:
            return low_rank
    return DenseMatrix(shortened(X, kernel) if rough else X, kernel)
