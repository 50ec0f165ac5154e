"""Normalisation by degrees, and the Laplacian."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import diags_array
from scipy.sparse.linalg import LinearOperator, aslinearoperator

from spectral_lib._validation import Array
from spectral_lib.kernels import Kernel, require_kernel

__all__ = ["laplacian"]


def normalised(matrix: Any, added: float = 0) -> tuple[Any, Array]:
    """Return :math:`S = D^{-1/2} K D^{-1/2}` in the form that K has, and the degrees.

    K is a linear operator, a sparse array or a dense array. A dense array is overwritten.
    The number ``added`` is first added to every degree.
    """
    degrees = matrix @ np.ones(matrix.shape[0], dtype=matrix.dtype) + added
    if not (degrees > 0).all():
        row = int(np.argmin(degrees))
        raise ValueError(
            f"kernel gives row {row} the degree {degrees[row]:.3g}, but degrees must be positive"
        )
    scale = degrees**-0.5
    if isinstance(matrix, np.ndarray):
        matrix *= scale
        matrix *= scale[:, None]
        return matrix, degrees
    side = diags_array(scale)
    if isinstance(matrix, LinearOperator):
        side = aslinearoperator(side)
    return side @ matrix @ side, degrees


def laplacian(X: ArrayLike, kernel: Kernel) -> Array:
    r"""Return the dense Laplacian without its trivial eigenpair.

    .. math:: L' = n D^{-1/2} K D^{-1/2}
        - n \frac{D^{1/2} \mathbf 1 \mathbf 1^\top D^{1/2}}{\mathbf 1^\top D \mathbf 1}

    Parameters
    ----------
    X : array of shape (n, p)
        The points.
    kernel : Kernel
        The kernel. It must give every point a positive degree.

    Returns
    -------
    array of shape (n, n)

    Examples
    --------
    >>> import spectral_lib as sl
    >>> sl.laplacian([0.0, 100.0], sl.GaussianKernel(1.0))
    array([[ 1., -1.],
           [-1.,  1.]])
    """
    matrix, degrees = normalised(require_kernel(kernel)(X))
    trivial = np.sqrt(degrees / degrees.sum())
    for row, entry in zip(matrix, trivial, strict=True):
        row -= entry * trivial
    matrix *= len(matrix)
    return matrix
