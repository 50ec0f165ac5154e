"""The Gauss rules and the low-rank factors that the Hermite expansion needs."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial.hermite_e import hermegauss, hermevander
from scipy.linalg import eigh_tridiagonal
from scipy.special import factorial

from spectral_lib._validation import Array, Labels

_HERMITE_POINTS = 16
_MOST_GROUPS, _MOST_GROUPS_IN_ALL = 7, 60
# A term of B below this share of the largest is left to the noise, as are all beyond the fourth.
_SMALLEST_TERM, _MOST_TERMS = 0.05, 4


def gamma_rule(means: Array, variances: Array, sizes: Labels) -> tuple[Labels, Array, Array]:
    """Return the class, size and node of each group, from a gamma law's Gauss rule for each class.

    The rule has as many nodes as leave at least one point to the outermost.
    """
    classes, counts, nodes = [], [], []
    most = int(np.clip(_MOST_GROUPS_IN_ALL // len(sizes), 2, _MOST_GROUPS))
    for a, (mean, variance, size) in enumerate(zip(means, variances, sizes, strict=True)):
        scale = variance / mean if variance else 0.0
        for order in range(most if variance else 1, 0, -1):
            # The three-term recurrence of the Laguerre polynomials.
            j = np.arange(order)
            beside = np.sqrt(j[1:] * (variance + j[:-1] * scale**2))
            points, vectors = eigh_tridiagonal(mean + 2 * j * scale, beside)
            # The trivial eigenvector takes up one group, so there must be another.
            if size * np.min(vectors[0] ** 2) >= 1 or order * len(sizes) == 2:
                break
        classes += [a] * order
        counts += list(size * vectors[0] ** 2)
        nodes += list(points)
    return np.array(classes), np.array(counts), np.array(nodes)


def hermite_coefficients(function: Callable[[Array], Array]) -> tuple[Array, float]:
    """Expand a matrix function of a standard normal number in orthonormal polynomials.

    Return the coefficients along the first axis, and the least value that the function took.
    """
    points, weights = hermegauss(_HERMITE_POINTS)
    basis = hermevander(points, len(points) - 1) / np.sqrt(factorial(np.arange(len(points))))
    values = function(points[:, None, None])
    # Taking off one value keeps rounding out of the coefficients of a constant.
    middle = values[len(points) // 2]
    coefficients = np.tensordot(basis.T * weights / weights.sum(), values - middle, 1)
    coefficients[0] += middle
    return coefficients, float(values.min())


def signed_factors(matrix: Array, weights: Array) -> tuple[Array, Array]:
    """Return phi and signs with ``phi * signs @ phi.T`` near the matrix, in a weighted norm."""
    roots = np.sqrt(weights)
    values, vectors = np.linalg.eigh(matrix * np.outer(roots, roots))
    order = np.argsort(-np.abs(values))[:_MOST_TERMS]
    kept = order[np.abs(values[order]) > _SMALLEST_TERM * np.abs(values).max()]
    if not len(kept):
        return np.zeros((len(matrix), 1)), np.ones(1)
    return matrix * roots @ vectors[:, kept] / np.sqrt(np.abs(values[kept])), np.sign(values[kept])
