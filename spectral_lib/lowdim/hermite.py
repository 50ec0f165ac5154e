r"""Closed-form eigenpairs of the Gaussian kernel operator of one Gaussian on the line.

Throughout, :math:`P = \mathcal N(\mu, \sigma^2)`, the kernel has width :math:`\omega`, and
:math:`\xi = \sqrt{1 + 4\sigma^2/\omega^2}`.
"""

import numpy as np
from numpy.typing import ArrayLike

from spectral_lib._validation import (
    Array,
    as_rows,
    finite_number,
    positive_number,
    require_memory,
    whole_number,
)
from spectral_lib.lowdim._engine.recurrence import hermite_recurrence, top_eigenvalue

__all__ = ["decay_ratio", "hermite_eigenfunctions", "hermite_eigenvalues"]


def decay_ratio(sigma: float, width: float) -> float:
    r"""Return :math:`q = \lambda_{j+1} / \lambda_j = (\xi - 1) / (\xi + 1)`.

    Parameters
    ----------
    sigma, width : float
        The standard deviation :math:`\sigma`, which may be 0, and the width :math:`\omega`.

    Returns
    -------
    float
        The ratio of each eigenvalue to the one before, from 0 up to 1.

    Examples
    --------
    >>> from spectral_lib.lowdim.hermite import decay_ratio
    >>> round(decay_ratio(2**0.5, 1.0), 12)
    0.5
    """
    ratio = _ratio(sigma, width)
    return float(ratio * top_eigenvalue(ratio)) ** 2


def hermite_eigenvalues(sigma: float, width: float, count: int) -> Array:
    r"""Return the ``count`` largest eigenvalues :math:`\lambda_j = (1 - q) q^j`.

    Parameters
    ----------
    sigma, width : float
        The standard deviation :math:`\sigma`, which may be 0, and the width :math:`\omega`.
    count : int
        How many to return.

    Returns
    -------
    array of shape (count,)
        The eigenvalues, descending.

    Examples
    --------
    >>> from spectral_lib.lowdim.hermite import hermite_eigenvalues
    >>> hermite_eigenvalues(1.0, 1.0, 3).round(4)
    array([0.618 , 0.2361, 0.0902])
    """
    count = whole_number(count, "count")
    require_memory(2 * count, f"count is too large: a list of {count} eigenvalues")
    return top_eigenvalue(_ratio(sigma, width)) * decay_ratio(sigma, width) ** np.arange(count)


def hermite_eigenfunctions(
    x: ArrayLike, mean: float, sigma: float, width: float, count: int
) -> Array:
    r"""Return the first ``count`` eigenfunctions, unit in :math:`L^2(P)`, as columns.

    .. math::

        \phi_j(x) = \frac{\xi^{1/4}}{\sqrt{2^j j!}}
            \exp\Bigl(-\frac{(x - \mu)^2}{(\xi + 1)\omega^2}\Bigr)
            H_j\Bigl(\sqrt{\frac\xi2}\,\frac{x - \mu}\sigma\Bigr)

    A normalised recurrence keeps them accurate long after :math:`2^j j!` has overflowed.

    Parameters
    ----------
    x : array of shape (n,) or (n, 1)
        Where to evaluate them.
    mean, sigma, width : float
        :math:`\mu`, :math:`\sigma` and :math:`\omega`.
    count : int
        How many to return.

    Returns
    -------
    array of shape (n, count)
        Column ``j`` holds :math:`\phi_j` at the points ``x``.

    Examples
    --------
    >>> from spectral_lib.lowdim.hermite import hermite_eigenfunctions
    >>> hermite_eigenfunctions([0.0, 1.0], 0.0, 1.0, 1.0, 2).round(4)
    array([[1.2228, 0.    ],
           [0.8978, 1.3425]])
    """
    offsets = as_rows(x, "x", dim=1)[:, 0] - finite_number(mean, "mean")
    xi = np.hypot(1, 2 * _ratio(positive_number(sigma, "sigma"), width))
    count = whole_number(count, "count")
    require_memory(len(offsets) * count, f"count is too large: {len(offsets)} by {count} values")
    with np.errstate(over="ignore"):
        log_first = np.log(xi) / 4 - (offsets / width) ** 2 / (xi + 1)
    return hermite_recurrence(np.sqrt(xi) * offsets / sigma, log_first, count).T


def _ratio(sigma: float, width: float) -> float:
    if finite_number(sigma, "sigma") < 0:
        raise ValueError(f"sigma must not be negative, but it is {sigma:g}")
    return finite_number(float(sigma) / positive_number(width, "width"), "sigma / width")
