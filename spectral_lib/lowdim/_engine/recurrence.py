"""Hermite functions of high degree, by a recurrence that neither overflows nor underflows."""

import numpy as np
from numpy.typing import ArrayLike

from spectral_lib._validation import Array

# Sixteen steps of the recurrence at points no larger than this cannot overflow.
_STEPS_BETWEEN_RESCALING = 16
_LARGEST_POINT = 1e17


def top_eigenvalue(ratio: ArrayLike) -> Array:
    """Return 1 - q = 2 / (1 + xi) for each ratio of deviation to width, without cancellation."""
    return 2 / (1 + np.hypot(1, np.multiply(2, ratio)))


def hermite_features(offsets: Array, ratio: float, count: int) -> Array:
    r"""Return :math:`\sqrt{\lambda_j} \phi_j` as rows, at offsets from the mean in kernel widths.

    Unlike the eigenfunctions, these are at most 1 in size and have a limit at ``ratio`` 0.
    """
    top = top_eigenvalue(ratio)
    gain = np.sqrt(top * (2 - top))
    with np.errstate(over="ignore"):
        log_first = (np.log(gain) - top * offsets**2) / 2
    return hermite_recurrence(gain * offsets, log_first, count, float(ratio * top) ** 2)


def hermite_recurrence(t: Array, log_first: Array, count: int, damping: float = 1.0) -> Array:
    r"""Return rows with :math:`\sqrt{j+1} h_{j+1} = t h_j - \text{damping} \sqrt j h_{j-1}`.

    The first row is given by its logarithm, since it may underflow where later rows do not.
    Each point's values are carried as a number near 1 and a separate exponent.
    """
    degrees = np.arange(1, count + 1)
    rows = np.multiply.outer(degrees**-0.5, np.clip(t, -_LARGEST_POINT, _LARGEST_POINT))
    back = (damping * np.sqrt((degrees - 1) / degrees)).tolist()
    before, current, exponent = np.zeros(len(t)), np.ones(len(t)), log_first
    for start in range(0, count, _STEPS_BETWEEN_RESCALING):
        block = rows[start : start + _STEPS_BETWEEN_RESCALING]
        for row, factor in zip(block, back[start : start + len(block)], strict=True):
            following = row * current
            following -= factor * before
            row[:] = current
            before, current = current, following
        block *= np.exp(exponent)
        scale = np.abs(before) + np.abs(current) + 1e-300
        before, current, exponent = before / scale, current / scale, exponent + np.log(scale)
    return rows
