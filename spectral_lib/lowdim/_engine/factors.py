"""Directions in which all the components agree, where a mixture is a single Gaussian.

If the coordinates along those directions are independent of the others, the kernel operator is a
tensor product, and its eigenpairs are products of those of two smaller problems. This is what
makes round clusters as easy in any dimension as on the line.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.linalg import svd

from spectral_lib._validation import Array, Labels, require_memory
from spectral_lib.lowdim._engine.basis import leading_index_pairs, padded
from spectral_lib.lowdim._engine.galerkin import RitzPairs, ritz_pairs
from spectral_lib.lowdim._engine.scaling import ScaledMixture
from spectral_lib.samples.eigen import fix_signs

_EPS = float(np.finfo(float).eps)
# Turning the axes rounds every mean and covariance in proportion to the largest of them.
_LARGEST_TURNED = 1e6


def factored_ritz_pairs(mixture: ScaledMixture, count: int) -> RitzPairs:
    """Solve the shared directions and the others apart, or the whole if none is shared."""
    (k, dim), covariances = mixture.means.shape, mixture.covariances
    offsets = mixture.offsets(mixture.means, mixture.means[0])
    largest = max(np.abs(offsets).max(), covariances.max())
    if k == 1 or dim == 1 or largest > _LARGEST_TURNED:
        return ritz_pairs(mixture, count)
    require_memory(6 * k * dim**2, f"mixture has too many features: {k} matrices of order {dim}")
    if covariances.ndim == 2:
        covariances = covariances[:, :, None] * np.eye(dim)
    tolerance = 32 * _EPS * largest * np.sqrt(dim)
    own, shared, ignored = _split_axes(offsets, covariances, tolerance)
    if not shared.size:
        return ritz_pairs(mixture, count)

    blocks = own.T @ covariances @ own
    variances = (covariances[0] @ shared * shared).sum(axis=0)
    diagonals = blocks.diagonal(axis1=1, axis2=2)
    # Diagonal covariances allow Hermite functions of any degree, so keep them when we can.
    if np.abs(blocks - diagonals[:, :, None] * np.eye(own.shape[1])).max() <= tolerance:
        blocks = diagonals
    variances[variances <= tolerance] = 0
    ones = np.ones((1, len(variances)))
    differing = ScaledMixture(mixture.weights, offsets @ own, blocks, np.ones(own.shape[1]))
    first = ritz_pairs(differing, count)
    second = ritz_pairs(ScaledMixture(np.ones(1), 0 * ones, variances * ones, ones[0]), count)

    i, j = leading_index_pairs(count, count)
    products = first.values[i] * second.values[j]
    order = np.argsort(-products, kind="stable")[:count]
    ceilings = np.minimum.accumulate(first.values + first.widths)[i] * second.values[j]
    widths = np.maximum(np.sort(ceilings)[::-1][:count] - products[order], 0)
    rounding = first.rounding + second.rounding + dim * (ignored + _EPS * largest)
    factors = [(own, first.evaluate, i[order]), (shared, second.evaluate, j[order])]
    noise = first.noise * second.values[0]
    return RitzPairs(products[order], widths, rounding, noise, partial(_products, mixture, factors))


def _split_axes(offsets: Array, covariances: Array, tolerance: float) -> tuple[Array, Array, float]:
    """Return the differing and the shared axes as columns, and the largest difference ignored.

    A shared axis is an eigenvector of the first covariance that is orthogonal to every difference
    of means or of covariances. So we look for such vectors in each eigenspace.
    """
    variances, axes = np.linalg.eigh(covariances[0])
    differences = np.vstack([offsets, *(covariances[1:] - covariances[0])]) @ axes
    is_shared, ignored = np.zeros(len(axes), dtype=bool), 0.0
    for group in np.split(np.arange(len(axes)), 1 + np.flatnonzero(np.diff(variances) > tolerance)):
        _, lengths, turn = svd(np.linalg.qr(differences[:, group], mode="r"))
        lengths = padded(lengths, len(group))
        axes[:, group], is_shared[group] = axes[:, group] @ turn.T, lengths <= tolerance
        ignored = max(ignored, lengths[is_shared[group]].max(initial=0), np.ptp(variances[group]))
    # Identical components share every direction, and a mixture needs one of its own.
    is_shared[0] &= not is_shared.all()
    axes = fix_signs(axes)
    return axes[:, ~is_shared], axes[:, is_shared], ignored


def _products(
    mixture: ScaledMixture, factors: list[tuple[Array, Callable[[Array], Array], Labels]], x: Array
) -> Array:
    offsets = mixture.offsets(x, mixture.means[0])
    first, second = (evaluate(offsets @ axes)[:, columns] for axes, evaluate, columns in factors)
    return first * second
