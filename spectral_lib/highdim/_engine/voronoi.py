"""Lloyd's iteration on a Gaussian mixture itself, with integrals in place of sums."""

from functools import cache, partial

import numpy as np
from scipy.special import ndtr, ndtri
from scipy.stats.qmc import Sobol
from sklearn.cluster import kmeans_plusplus

from spectral_lib._validation import Array
from spectral_lib.highdim._engine.covariances import symmetric_power
from spectral_lib.mixtures import Mixture

_STARTS = 12
# Lloyd's iteration runs on few lines from every start, and on many from the best result.
_FEW_LINES, _MANY_LINES = 2**7, 2**12
_LLOYD_STEPS = 500
# A mass of 1e-32 lies beyond this many standard deviations.
_FAR = 12.0


def cluster_masses(mixture: Mixture) -> Array:
    """Return the mass of component a in cell j, for the best centres found."""
    weights, (k, dim) = mixture.weights, mixture.means.shape
    means = mixture.means - weights @ mixture.means
    scale = np.sqrt(weights @ (means**2 + mixture.variances).sum(axis=1)) or 1
    roots = symmetric_power(np.array([mixture.covariance(a) for a in range(k)]), 0.5) / scale
    lloyd = partial(_lloyd, weights, means / scale, roots)

    cloud = (means[:, None] / scale + _normal_points(_FEW_LINES, dim) @ roots).reshape(-1, dim)
    # One trial for each centre keeps the starts varied.
    draw = partial(kmeans_plusplus, sample_weight=np.repeat(weights, _FEW_LINES), n_local_trials=1)
    seeds = range(min(_STARTS, 2 * k, 1 + 100 // k))
    starts = [means / scale, *(draw(cloud, k, random_state=seed)[0] for seed in seeds)]
    # A line costs k^3 steps, and the errors of many classes average out.
    lines = int(np.clip(2 ** (18 - np.ceil(2 * np.log2(k))), _FEW_LINES, _MANY_LINES))
    few, many = (_normal_points(count, dim) for count in (min(_FEW_LINES, lines // 8), lines))
    if is_exact := k == 2 or dim == 1:
        few = many = np.zeros((1, dim))
    explained, centres, _ = zip(*(lloyd(start, few, 1e-3) for start in starts), strict=True)
    # Of equally good solutions take the first, so that rounding does not choose.
    best = np.argmax(np.array(explained) >= max(explained) * (1 - 1e-6))
    return lloyd(centres[best], many, 1e-9 if is_exact else 3e-5)[2]


def _lloyd(
    weights: Array, means: Array, roots: Array, centres: Array, points: Array, tolerance: float
) -> tuple[float, Array, Array]:
    """Return the variance explained, the centres, and the mass of class a in cell j.

    In each class, the integrals are exact along parallel lines, one through each of ``points``.
    """
    for step in range(_LLOYD_STEPS):
        # In a class's standard coordinates y, cell j is where levels + slopes y is largest at j.
        slopes = centres @ roots
        levels = means @ centres.T - np.sum(centres**2, axis=1) / 2
        # Lines that stay put are one fixed distribution, on which Lloyd's iteration converges.
        if step == 0 or len(centres) == 2:
            along = _nearest_normals(slopes, levels)[:, None, :]
            feet = points - points @ along.mT * along
        low, high = _leading_intervals(levels[:, :, None] + slopes @ feet.mT, slopes @ along.mT)
        masses = ndtr(high) - ndtr(low)
        shifts = (np.exp(-(low**2) / 2) - np.exp(-(high**2) / 2)) / np.sqrt(2 * np.pi)
        standard = masses @ feet / len(points) + shifts.mean(axis=2, keepdims=True) * along
        table = weights[:, None] * masses.mean(axis=2)
        sums = table.T @ means + np.tensordot(weights, standard @ roots, 1)
        totals = table.sum(axis=0)[:, None]
        moved = np.divide(sums, totals, out=centres.copy(), where=totals > 1e-12)
        centres, change = moved, np.abs(moved - centres).max()
        if change < tolerance:
            break
    return float(np.sum(totals * centres**2)), centres, table


def _nearest_normals(slopes: Array, levels: Array) -> Array:
    """Return for each class the unit normal of the boundary that is nearest to its mean."""
    classes, home = np.arange(len(levels)), levels.argmax(axis=1)
    normals = slopes - slopes[classes, home][:, None, :]
    lengths = np.linalg.norm(normals, axis=2)
    margins = levels.max(axis=1, keepdims=True) - levels
    distances = np.divide(margins, lengths, out=np.full(levels.shape, np.inf), where=lengths > 0)
    chosen = normals[classes, distances.argmin(axis=1)]
    chosen[~lengths.any(axis=1), 0] = 1
    return chosen / np.linalg.norm(chosen, axis=1, keepdims=True)


def _leading_intervals(levels: Array, slopes: Array) -> tuple[Array, Array]:
    """Return the interval of t on which ``levels + slopes t`` is the largest along axis 1."""
    order = np.argsort(-slopes, axis=1, kind="stable")
    levels, slopes = (np.take_along_axis(array, order, 1) for array in (levels, slopes))
    low, high = np.full(levels.shape, -_FAR), np.full(levels.shape, _FAR)
    for j in range(levels.shape[1] - 1):
        # The two tiny numbers let the first of two identical centres take everything.
        rises = np.maximum(slopes[:, [j]] - slopes[:, j + 1 :], 1e-200)
        crossings = (levels[:, j + 1 :] - levels[:, [j]] - 1e-100) / rises
        low[:, j] = crossings.max(axis=1).clip(-_FAR, _FAR)
        high[:, j + 1 :] = np.minimum(high[:, j + 1 :], crossings)
    back = np.argsort(order, axis=1)
    return np.take_along_axis(low, back, 1), np.take_along_axis(np.maximum(low, high), back, 1)


@cache
def _normal_points(count: int, dim: int) -> Array:
    """Return evenly spread standard normal points, in opposite pairs, of unit variance."""
    half = ndtri(Sobol(dim, rng=0).random(count // 2).clip(1e-12))
    return np.vstack([half, -half]) / np.sqrt(np.mean(half**2, axis=0))
