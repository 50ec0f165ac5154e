"""A stand-in for the source of a labelled set, without the biases of the sample moments."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from spectral_lib._validation import Array, Labels, require_memory
from spectral_lib.highdim._engine.unbiased import mean_axes, unbiased_traces, variances_with
from spectral_lib.mixtures import Mixture

# With this many rows of every class for each feature, the sample moments need no correction.
_AMPLE_ROWS = 50
# An eigenvalue counts as a direction of its own when it is this far beyond the edge of the rest.
_EDGE_MARGIN = 1.15


class Population(NamedTuple):
    """A stand-in for the source of a labelled set, which never holds a p by p matrix."""

    #: The class of each row of ``strong``.
    classes: Labels
    #: The labelled rows on the directions that stand out of the noise.
    strong: Array
    #: Independent blocks of all the other directions.
    weak: tuple[Mixture, ...] = ()
    #: For each row, the size of its weak part beyond what a Gaussian explains.
    amplitudes: Array = np.empty(0)

    def sample(self, sizes: Labels, rng: np.random.Generator, *, replace: bool = True) -> Array:
        """Draw rows sorted by class. Resampling the strong part keeps what is not Gaussian."""
        members = [np.flatnonzero(self.classes == a) for a in range(len(sizes))]
        rows = np.concatenate([rng.choice(members[a], m, replace) for a, m in enumerate(sizes)])
        parts = [self.strong[rows]]
        for block in self.weak:
            noise = Mixture(sizes / len(rows), 0 * block.means, block.covariances)
            part, classes = noise.sample(len(rows), rng, exact_sizes=True)
            parts.append(block.means[classes] + self.amplitudes[rows, None] * part)
        return np.hstack(parts)

    def mixture(self) -> Mixture:
        """Return the Gaussian mixture with the same means and covariances."""
        strong = [Mixture.from_labels(self.strong, self.classes)] if self.strong.size else []
        blocks = [*strong, *self.weak]
        weights, means = blocks[-1].weights, np.hstack([block.means for block in blocks])
        variances = np.hstack([block.variances for block in blocks])
        if all(block.is_diagonal or not np.triu(block.covariances, 1).any() for block in blocks):
            return Mixture(weights, means, variances)
        k, p = means.shape
        require_memory(3 * k * p**2, f"X has too many features: {k} covariances of {p} by {p}")
        matrices = [block_diag(*(block.covariance(a) for block in blocks)) for a in range(k)]
        return Mixture(weights, means, matrices)


def estimate_population(X: Array, labels: Labels) -> Population:
    """Return the directions that stand out of the noise, and simple blocks for all the others."""
    sizes = np.bincount(labels)
    k, p, weights = len(sizes), X.shape[1], sizes / len(X)
    if sizes.min() < 4:
        raise ValueError(f"y must have at least 4 rows in every class, but one has {sizes.min()}")
    if sizes.min() >= _AMPLE_ROWS * p:
        return Population(labels, X)

    means = np.array([X[labels == a].mean(axis=0) for a in range(k)])
    noise = np.vstack([_contrasts(X[labels == a]) for a in range(k)])
    classes = np.repeat(np.arange(k), sizes - 1)
    # Sixth powers appear below, so work in units where they cannot overflow.
    if (unit := np.abs(noise).max()) == 0:
        return Population(labels, X)
    means = (means - weights @ means) / unit
    values, scores, mean_scores = _pooled_axes(noise / unit, means)
    m = _count_strong(values, len(noise))
    if len(values) - m < 2 * k:
        return Population(labels, X)

    deflation, overlap = _spike_corrections(values, m, len(noise))
    strong = scores[:, :m] * np.sqrt(deflation)
    for a in range(k):
        strong[classes == a] -= strong[classes == a].mean(axis=0)
    strong_means = mean_scores[:, :m] / np.sqrt(overlap)

    # What the corrections add to the strong directions, or take from them, the rest make up.
    rest = scores[:, m:]
    traces = unbiased_traces(rest, classes)
    gram = means @ means.T - strong_means @ strong_means.T
    axes, along = mean_axes(gram, mean_scores[:, m:], rest, classes, traces, p - m)
    left = np.bincount(classes, (scores**2).sum(axis=1) - (strong**2).sum(axis=1)) / (sizes - 1)
    # Noise may put more variance along the means than a class has left.
    left, claimed = left.clip(0), np.trace(along, axis1=1, axis2=2)
    along *= np.divide(left, claimed, out=np.ones(k), where=claimed > left)[:, None, None]
    others = variances_with(traces, (sizes - 1) / len(noise), p - m, p - m - axes.shape[1])
    others *= ((left - claimed).clip(0) / others.sum(axis=1))[:, None]

    blocks = [(axes, along), (0 * others, others)]
    weak = tuple(Mixture(weights, unit * mu, unit**2 * C) for mu, C in blocks if mu.size)
    amplitudes = _amplitudes((rest**2).sum(axis=1), classes, 2 * np.diag(traces.second))
    return Population(classes, unit * (strong + strong_means[classes]), weak, amplitudes)


def _contrasts(rows: Array) -> Array:
    """Return one row fewer, with mean zero and the same covariance, independent if Gaussian."""
    centred = rows - rows.mean(axis=0)
    return centred[1:] - centred[0] / (np.sqrt(len(rows)) + 1)


def _pooled_axes(noise: Array, means: Array) -> tuple[Array, Array, Array]:
    """Return the pooled covariance's eigenvalues, and the rows and means on its axes."""
    N, p = noise.shape
    values, vectors = np.linalg.eigh(noise.T @ noise if p <= N else noise @ noise.T)
    kept = np.flatnonzero(values > 1e-12 * values[-1])[::-1]
    values, vectors = values[kept], vectors[:, kept]
    if p <= N:
        return values / N, noise @ vectors, means @ vectors
    return values / N, vectors * np.sqrt(values), means @ noise.T @ vectors / np.sqrt(values)


def _count_strong(values: Array, N: int) -> int:
    """Count the leading eigenvalues that lie beyond the Marchenko-Pastur edge of those after."""
    first, second = (np.cumsum(values[::-1] ** power)[::-1] for power in (1, 2))
    blur = first / (N - np.arange(len(values)))
    level = (second / first - blur).clip(0)
    beyond = values[:-1] > _EDGE_MARGIN * (np.sqrt(level[1:]) + np.sqrt(blur[1:])) ** 2
    # A group of equal eigenvalues hides its own first members, so look for the last to stand out.
    found = np.flatnonzero(beyond[: N // 4])
    return int(found[-1]) + 1 if len(found) else 0


def _spike_corrections(values: Array, strong: int, N: int) -> tuple[Array, Array]:
    """Return population over sample eigenvalue, and the squared cosine of their eigenvectors."""
    ratios = 1 / (1 - values[strong:] / values[:strong, None])
    zeros = N - len(values)
    first, second = (((ratios**power).sum(axis=1) + zeros) / (N - strong) for power in (1, 2))
    return 1 / first, first / second


def _amplitudes(norms: Array, classes: Labels, gaussian_variances: Array) -> Array:
    """Return factors of mean square 1 that give Gaussian rows the spread of these squared norms."""
    squares = np.ones(len(norms))
    for a, explained in enumerate(gaussian_variances):
        own = norms[classes == a]
        if own.var() > explained > 0:
            share = (1 - explained / own.var()) / (1 + explained / own.mean() ** 2)
            squares[classes == a] += np.sqrt(share) * (own / own.mean() - 1)
    return np.sqrt(squares)
