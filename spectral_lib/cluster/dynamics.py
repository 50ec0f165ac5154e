"""The dynamical system of Gaidashev, Pihlström and Ryner: similar elements move together."""

import numpy as np
from numpy.typing import ArrayLike

from spectral_lib._validation import Array, as_rows, positive_number
from spectral_lib.cluster._engine.paths import empty_path, follow
from spectral_lib.kernels import GaussianKernel, Kernel, require_kernel
from spectral_lib.samples.matrices import kernel_matrix

__all__ = ["trajectory", "updated_trajectory"]


def trajectory(X: ArrayLike, start: ArrayLike, kernel: Kernel, steps: int) -> Array:
    r"""Return the positions :math:`Y_0, Y_1, \dots` under the map :math:`Y_{m+1} = K Y_m / n`.

    Nothing is normalised, so with a Gaussian kernel the positions shrink to the origin like
    :math:`\hat\lambda_0^m`: rescale each step to see its shape. The matrix :math:`K` is not
    formed when it has low numerical rank.

    Parameters
    ----------
    X : array of shape (n, p) or (n,)
        The features of the elements, which fix :math:`K`.
    start : array of shape (n, d) or (n,)
        Their positions :math:`Y_0`. Centre them, or the common shift hides the groups.
    kernel : Kernel
        The similarity of two rows of ``X``.
    steps : int
        How many times to apply the map.

    Returns
    -------
    array of shape ``(steps + 1, *start.shape)``
        The positions at each step, beginning with ``start``.

    Examples
    --------
    Two pairs of equal elements: each pair meets after one step, and then halves at every step.

    >>> import spectral_lib as sl
    >>> sl.trajectory([0, 0, 50, 50], [1, 3, -8, 0], sl.GaussianKernel(1), 2).round(6)
    array([[ 1. ,  3. , -8. ,  0. ],
           [ 1. ,  1. , -2. , -2. ],
           [ 0.5,  0.5, -1. , -1. ]])
    """
    X, kernel = as_rows(X), require_kernel(kernel)
    path = empty_path(start, len(X), steps)
    matrix = kernel_matrix(X, kernel)
    return follow(path, lambda positions: matrix @ (positions / len(X)))


def updated_trajectory(
    X: ArrayLike,
    start: ArrayLike,
    kernel: GaussianKernel,
    steps: int,
    *,
    position_width: float,
    average: bool = True,
) -> Array:
    r"""Return the positions when the matrix is rebuilt from them before every step.

    Two elements attract each other if they are both alike and near:

    .. math:: (K_m)_{ij} = K(x_i, x_j) \exp(-\lVert y_i - y_j \rVert^2 / (2 h^2)),
        \qquad Y_{m+1} = D_m^{-1} K_m Y_m,

    where :math:`y_i` is a row of :math:`Y_m` and :math:`D_m` holds the row sums of :math:`K_m`.
    When all the features are equal this is the blurring mean shift.

    Parameters
    ----------
    X, start, steps
        As for :func:`~spectral_lib.trajectory`.
    kernel : GaussianKernel
        The similarity of two rows of ``X``.
    position_width : float
        The reach :math:`h` of the attraction, in the units of ``start``.
    average : bool
        Whether to divide by the row sums, which leaves each group where it forms. Otherwise
        the divisor is :math:`n`, and all the positions shrink to the origin.

    Returns
    -------
    array of shape ``(steps + 1, *start.shape)``
        The positions at each step, beginning with ``start``.

    Examples
    --------
    Four equal elements gather in two places, because the pairs are out of each other's reach.

    >>> import spectral_lib as sl
    >>> from spectral_lib.cluster.dynamics import updated_trajectory
    >>> kernel, start = sl.GaussianKernel(1), [1, 2, 20, 21]
    >>> path = updated_trajectory([7] * 4, start, kernel, 5, position_width=1)
    >>> path[-1].round(6)
    array([ 1.5,  1.5, 20.5, 20.5])
    """
    if not isinstance(kernel, GaussianKernel):
        raise TypeError(f"kernel must be a GaussianKernel, not {kernel!r}")
    features = kernel.weigh(as_rows(X))
    stretch = kernel.width / positive_number(position_width, "position_width")
    path = empty_path(start, len(features), steps)
    # A product of Gaussian kernels is one Gaussian kernel of the joined coordinates.
    joint_kernel = GaussianKernel(kernel.width)

    def move(positions: Array) -> Array:
        centre = positions.mean(axis=0)
        offsets = positions - centre
        matrix = kernel_matrix(np.column_stack([features, stretch * offsets]), joint_kernel)
        if not average:
            return matrix @ (positions / len(positions))
        sums = matrix @ np.column_stack([offsets, np.ones(len(offsets))])
        return centre + sums[:, :-1] / sums[:, -1:]

    return follow(path, move)
