"""Means and variances that have the unbiased moments of rows with no strong direction."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from spectral_lib._validation import Array, Labels
from spectral_lib.highdim._engine.covariances import symmetric_power

_VARIANCE_LEVELS = 32


class Traces(NamedTuple):
    """Unbiased tr(C_a), tr(C_a C_b) and tr(C_a C^2), where C is the pooled covariance."""

    first: Array
    second: Array
    third: Array


def unbiased_traces(rows: Array, classes: Labels) -> Traces:
    """Average products of inner products over distinct rows. The pooled covariance is diagonal."""
    N, sizes = len(rows), np.bincount(classes)
    norms, pooled = (rows**2).sum(axis=1), (rows**2).sum(axis=0)
    sums = np.array([(part := rows[classes == a]).T @ part for a in range(len(sizes))])
    sums = sums.reshape(len(sizes), -1)
    second = sums @ sums.T - np.diag(np.bincount(classes, norms**2))
    third = rows**2 @ pooled**2 - 2 * norms * (rows**2 @ pooled) + 2 * norms**3
    third = np.bincount(classes, third) - sums @ (rows.T * norms @ rows).ravel()
    return Traces(
        np.bincount(classes, norms) / sizes,
        second / (np.outer(sizes, sizes) - np.diag(sizes)),
        third / (sizes * (N - 1) * (N - 2)),
    )


def mean_axes(
    gram: Array, means: Array, rows: Array, classes: Labels, traces: Traces, dim: int
) -> tuple[Array, Array]:
    """Return class means and covariances on two axes for each direction in which means differ.

    Two axes can match both the mean and the spread of the variances that a direction meets.
    ``gram`` holds the inner products of the sample means, and ``means`` their coordinates.
    """
    N, counts = len(rows), np.bincount(classes)
    k, sizes = len(counts), counts + 1
    roots = np.sqrt(sizes / sizes.sum())
    centring = np.eye(k) - roots**2
    gram = gram - centring * (traces.first / sizes) @ centring.T
    strengths, contrasts = np.linalg.eigh(roots[:, None] * gram * roots)
    real = strengths > 1e-12 * np.abs(gram).max()
    strengths, contrasts = strengths[real], contrasts[:, real]
    # Direction d is blends[:, d] @ means, of unit length once its own noise is taken off.
    blends = roots[:, None] * contrasts / np.sqrt(strengths)
    errors = blends**2 / sizes[:, None]
    along = rows @ (means.T @ blends)
    covariances = np.array([(own := along[classes == a]).T @ own / len(own) for a in range(k)])
    covariances -= (traces.second / sizes)[:, None, :] * blends.T @ blends
    squares = ((rows.T @ along) ** 2).sum(axis=0) - (rows**2).sum(axis=1) @ along**2
    squares = squares / (N * (N - 1)) - traces.third @ errors
    spreads = (squares - (counts / N @ covariances.diagonal(axis1=1, axis2=2)) ** 2).clip(0)

    # A direction little stronger than its own standard error tells little: assume it typical.
    trust = 1 / (1 + 8 * np.sum(errors * (traces.second @ errors), axis=0))
    covariances *= np.sqrt(np.outer(trust, trust))
    covariances += (traces.first / dim)[:, None, None] * np.diag(1 - trust)
    covariances = symmetric_power(covariances, 1)

    # The variances r and 1/r, with masses 1/(1 + r) and r/(1 + r), have mean 1 and any spread.
    pooled = (counts / N @ covariances.diagonal(axis1=1, axis2=2)).clip(1e-30)
    spreads *= trust / pooled**2
    largest = (rows**2).sum(axis=0).max() / N
    ratios = np.minimum(1 + spreads / 2 + np.sqrt(spreads + spreads**2 / 4), largest / pooled)
    ratios = np.concatenate([ratios.clip(1), 1 / ratios.clip(1)])
    axes = np.tile(contrasts / roots[:, None] * np.sqrt(strengths), 2) / np.sqrt(1 + ratios)
    return axes, np.kron(np.eye(2), covariances) * np.sqrt(np.outer(ratios, ratios))


def variances_with(traces: Traces, shares: Array, dim: int, count: int) -> Array:
    """Return ``count`` variances for each class whose first three moments are those given."""
    k, scale = len(shares), shares @ traces.first / dim
    if scale == 0:
        return np.ones((k, count))
    mean = traces.first / (dim * scale)
    spread = symmetric_power(traces.second / (dim * scale**2) - np.outer(mean, mean), 1)
    third = shares @ traces.third / (dim * scale**3)
    levels = min(count, max(_VARIANCE_LEVELS, 2 * k))
    repeats = np.bincount(np.arange(count) % levels)
    mass, upper = repeats / count, np.triu_indices(k)

    def misfit(roots: Array) -> Array:
        variances = roots.reshape(k, levels) ** 2
        offsets = variances - mean[:, None]
        second = (offsets * mass @ offsets.T - spread)[upper]
        # The third moment is the noisiest of the three, and matters least.
        skew = 0.03 * ((shares @ variances) ** 3 @ mass - third)
        return np.concatenate([10 * offsets @ mass, second, [skew]])

    signs = np.random.default_rng(0).uniform(-1, 1, (k, levels))
    start = mean[:, None] * np.exp(np.tanh(symmetric_power(spread, 0.5) @ signs))
    fit = least_squares(misfit, np.sqrt(start).ravel(), ftol=1e-4, gtol=1e-6, max_nfev=60)
    return np.repeat(fit.x.reshape(k, levels) ** 2, repeats, axis=1) + 1e-30
