"""Expectation-maximisation for Gaussian clusters on a uniform background of clutter."""

from dataclasses import dataclass
from functools import cache
from itertools import cycle
from math import log
from typing import NamedTuple

import numpy as np
from scipy.special import digamma, gammaln

from spectral_lib._validation import Array, Labels
from spectral_lib.cluster._engine.links import FEWEST_ROWS, TRIAL_ROWS, Graph
from spectral_lib.samples.neighbours import nearest_neighbours, nearest_others

_STEPS = 50
# EM stops when a step gains less than this a row and a coordinate.
_STALLED = 5e-4
#: A mixture fits if its mean log-likelihood falls short of the best density's by less than this,
#: for each two coordinates.
SHORTFALL = 0.12
#: With more coordinates than this, distances between neighbours overestimate the entropy.
FEW = 5
# Then a mixture fits only if a sample from it is at most this much wider spaced than the rows.
_WIDER = 1.15


@dataclass(frozen=True)
class Gaussians:
    """A mixture of Gaussians."""

    shares: Array
    means: Array
    #: Inverse Cholesky factors of the covariances: one for each cluster, or one for all.
    whiteners: Array

    def log_joint(self, points: Array) -> Array:
        """Return the logarithm of share times density, of shape (k, n)."""
        logs = np.empty((len(self), len(points)))
        for a, centre in enumerate(self.whiteners @ self.means[..., None]):
            if a < len(self.whiteners):
                whitened = self.whiteners[a] @ points.T
            offsets = whitened - centre
            np.einsum("dn,dn->n", offsets, offsets, out=logs[a])
        scales = np.diagonal(self.whiteners, axis1=1, axis2=2) / np.sqrt(2 * np.pi)
        logs *= -0.5
        logs += (np.log(self.shares) + np.log(scales).sum(axis=1))[:, None]
        return logs

    def __len__(self) -> int:
        return len(self.shares)

    def among(self, clusters: Labels) -> "Gaussians":
        """Return the mixture of only these clusters."""
        whiteners = self.whiteners[clusters % len(self.whiteners)]
        return Gaussians(self.shares[clusters], self.means[clusters], whiteners)

    def has_peaks(self) -> bool:
        """Tell whether the density halves on the way from each mean to the nearest other."""
        nearest = self.means[nearest_others(self.means, 1)[1][:, 0]]
        way = np.linspace(self.means, nearest, _STEPS).reshape(-1, self.means.shape[1])
        logs = _as_chances(self.log_joint(way))[1].reshape(_STEPS, -1)
        return bool((logs.min(axis=0) + log(2) < np.minimum(logs[0], logs[-1])).all())

    def __call__(self, points: Array) -> Array:
        """Return each point's chance of each cluster."""
        return _as_chances(self.log_joint(points))[0].T


class Fit(NamedTuple):
    mixture: Gaussians
    labels: Labels
    #: The mean log-likelihood of a row.
    likelihood: float

    @property
    def merit(self) -> float:
        """The log-likelihood of all rows, less the price that the BIC sets on the parameters."""
        (k, dim), covariances = self.mixture.means.shape, len(self.mixture.whiteners)
        parameters = (dim + 1) * (k + covariances * dim / 2)
        return self.likelihood * len(self.labels) - parameters * log(len(self.labels)) / 2

    def reaches(self, least: float) -> bool:
        """Tell whether the likelihood is at least this, with rows in every cluster."""
        return self.likelihood >= least and len(np.unique(self.labels)) == len(self.mixture)


def _as_chances(logs: Array) -> tuple[Array, Array]:
    """Overwrite each column's log-odds by chances. Return these, and the logs of the totals."""
    peak = logs.max(axis=0)
    logs -= peak
    # Numbers near the smallest that a float can hold make the arithmetic slow.
    odds = np.exp(np.maximum(logs, np.log(1e-22), out=logs), out=logs)
    total = odds.sum(axis=0)
    odds /= total
    return odds, peak + np.log(total)


def fit_gaussians(points: Array, labels: Labels, goal: float = -np.inf) -> Fit:
    """Return the better mixture that EM reaches from these labels: with k covariances or with one.

    It is given up when two more steps like the last would leave its mean log-likelihood under the
    ``goal``.
    """
    own = _em(points, labels, shared=False, goal=goal)
    if own.likelihood < goal:
        return own
    return max(_em(points, labels, shared=True, goal=goal), own, key=lambda fit: fit.merit)


def _em(
    points: Array,
    labels: Labels,
    *,
    shared: bool,
    weights: Array | float = 1.0,
    goal: float = -np.inf,
) -> Fit:
    (n, dim), k, columns = points.shape, labels.max() + 1, np.ascontiguousarray(points.T)
    members, clutter, reached = 1.0 * (labels == np.arange(k)[:, None]), 1 / n, -np.inf
    background = -np.log(np.ptp(columns, axis=1) + 1e-150).sum()
    logs = np.empty((k + 1, n))
    for _ in range(_STEPS):
        members *= weights
        model = _moments(columns, members, shared)
        logs[:-1], logs[-1] = model.log_joint(columns.T), np.log(clutter) + background
        chances, densities = _as_chances(logs)
        members, clutter = chances[:-1], (chances[-1] * weights).sum() / n
        gain, reached = (total := (densities * weights).sum() / n) - reached, total
        if gain < _STALLED * dim or reached + 2 * gain < goal:
            break
    return Fit(model, members.argmax(axis=0), reached)


def reweighed(mixture: Gaussians, points: Array, weights: Array) -> Gaussians:
    """Fit the mixture again, to a sample that was drawn with unequal odds."""
    labels, shared = mixture(points).argmax(axis=1), len(mixture.whiteners) == 1
    return _em(points, labels, shared=shared, weights=weights).mixture


def _moments(columns: Array, members: Array, shared: bool) -> Gaussians:
    dim, n = columns.shape
    sizes = members.sum(axis=1) + 1e-12
    means = members @ columns.T / sizes[:, None]
    scatters = np.empty((len(sizes), dim, dim))
    for scatter, mean, shares, counted in zip(
        scatters, means, members, members > 1e-6, strict=True
    ):
        rows = counted.nonzero()[0]
        offsets = (columns.take(rows, axis=1) - mean[:, None]) * np.sqrt(shares[rows])
        scatter[:] = offsets @ offsets.T
    pooled = scatters.sum(axis=0) / sizes.sum()
    pooled.flat[:: dim + 1] += pooled.trace() * 1e-9 + 1e-18
    # Each cluster borrows d + 1 rows' worth of the pooled covariance, so none can collapse.
    own = (scatters + (dim + 1) * pooled) / (sizes + dim + 1)[:, None, None]
    covariances = pooled[None] if shared else own
    return Gaussians(sizes / n, means, np.linalg.inv(np.linalg.cholesky(covariances)))


def dense_enough(mixture: Gaussians, graph: Graph, rng: np.random.Generator) -> bool:
    """Tell whether a sample from a mixture in many coordinates is about as dense as the rows."""
    n, dim = graph.points.shape
    if dim <= FEW:
        return True
    sizes = rng.multinomial(n, mixture.shares / mixture.shares.sum())
    groups = zip(sizes, mixture.means, cycle(np.linalg.inv(mixture.whiteners)))
    sample = np.vstack([m + rng.standard_normal((size, dim)) @ root.T for size, m, root in groups])
    distances = nearest_neighbours(sample[:: 1 + n // TRIAL_ROWS], sample, min(FEWEST_ROWS, n))[0]
    return np.log(distances[:, 1:].mean(axis=1)).mean() < np.log(_WIDER * graph.spacing).mean()


def best_likelihood(graph: Graph) -> float:
    """Estimate the largest mean log-likelihood that any density can have: minus the entropy."""
    return -entropy(np.log(graph.spacing).mean(), *graph.points.shape)


def entropy(log_spacing: float, n: int, dim: int) -> float:
    """Return the Kozachenko-Leonenko entropy, from the mean logarithm of n spacings."""
    return log(n) + _log_ball(dim) + dim * log_spacing


@cache
def _log_ball(dim: int) -> float:
    """Return the log of the volume that falls to each point, when the spacing is 1."""
    mean_radius = np.mean(np.exp(digamma(np.arange(1, FEWEST_ROWS)) / dim))
    return float(dim * np.log(np.sqrt(np.pi) / mean_radius) - gammaln(dim / 2 + 1))
