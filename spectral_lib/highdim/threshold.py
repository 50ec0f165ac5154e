r"""The phase transition at finite n, where it is rounded by a law that all models share.

The simplest model is :math:`\theta e_1 e_1^\top` plus a symmetric Gaussian matrix of size m, whose
bulk is [-2, 2]. In the limit, for :math:`\theta > 1`, its top eigenvalue is
:math:`\theta + 1/\theta` and the squared first entry of the eigenvector is :math:`1 - 1/\theta^2`.
Reflections that keep :math:`e_1` make the matrix tridiagonal, and then its first few
:math:`m^{1/3}` rows decide both.
"""

import numpy as np

from spectral_lib._validation import Array, Seed, finite_number, positive_number, whole_number

__all__ = ["rounded_threshold"]

_BISECTIONS = 24


def rounded_threshold(
    theta: float, size: float, draws: int = 512, rng: Seed = 0
) -> tuple[Array, Array]:
    r"""Draw the top eigenvalue and the eigenvector's alignment in the simplest spiked model.

    Parameters
    ----------
    theta : float
        The strength :math:`\theta` of the spike, for which the threshold is 1.
    size : float
        The size m of the matrix, which need not be whole.
    draws : int
        The number of matrices.
    rng : int or generator, optional
        Their seed.

    Returns
    -------
    eigenvalues, alignments : arrays of shape (draws,)
        The top eigenvalue of each matrix, and the squared first entry of its eigenvector.

    Examples
    --------
    At the threshold the limit has the eigenvalue 2 and the alignment 0.

    >>> from spectral_lib.highdim.threshold import rounded_threshold
    >>> eigenvalues, alignments = rounded_threshold(1, 100)
    >>> print(f"{eigenvalues.mean():.2f} {alignments.mean():.2f}")
    1.99 0.17
    """
    theta, m = finite_number(theta, "theta"), positive_number(size, "size")
    # Above the threshold the eigenvector also decays like theta^-j.
    rows = 2 + int(min(6 * m ** (1 / 3), m - 1, 6 / np.log(max(theta, 1 + 1e-9))))
    # Opposite pairs of unit variance leave little sampling error in the means and deviations.
    half = np.random.default_rng(rng).standard_normal(
        (rows, 2, (whole_number(draws, "draws") + 1) // 2)
    )
    normal = np.dstack([half, -half])[:, :, :draws] / np.sqrt(np.mean(half**2, axis=2))[:, :, None]
    diagonal = normal[:, 0] * np.sqrt(2 / m)
    diagonal[0] += theta
    # The squares beside the diagonal are chi-squared with m - j degrees of freedom, over m.
    freedom = (m - np.arange(1, rows + 1)).clip(0)[:, None]
    squares = (freedom + np.sqrt(2 * freedom) * normal[:, 1]).clip(0) / m

    low = diagonal.max(axis=0)
    high, pivots = low + 2 * np.sqrt(squares.max(axis=0)) + 1e-9, np.full((rows + 1, draws), np.inf)

    def is_above(x: Array) -> Array:
        for j in range(rows - 1, -1, -1):
            pivots[j] = x - diagonal[j] - squares[j] / pivots[j + 1]
        return pivots.min(axis=0) > 0

    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        low, high = np.where(is_above(middle), [low, middle], [middle, high])
    is_above(high)
    return high, 1 / (1 + np.cumprod(squares / pivots[1:] ** 2, axis=0).sum(axis=0))
