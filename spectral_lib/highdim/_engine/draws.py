"""The error of k-means on n rows, drawn from the predicted law of some eigenvectors.

k-means on a sample is not k-means on its law: it may settle on either of two nearly equal optima,
and the best relabelling gains from chance. Neither the data nor their kernel matrix is drawn.
"""

import numpy as np
from scipy.interpolate import make_interp_spline

from spectral_lib._validation import Array, Labels
from spectral_lib.highdim._engine.covariances import symmetric_power
from spectral_lib.highdim._engine.interior import Interior, interior
from spectral_lib.highdim._engine.modes import DRAWS, Spectrum
from spectral_lib.highdim.expansion import Expansion
from spectral_lib.highdim.partition import k_means_labels
from spectral_lib.highdim.simulation import misclassification

# Beyond this many rows, k-means on a sample is k-means on the law.
_MOST_ROWS = 40_000
# Beyond this many rows times classes, the error varies less and fewer draws are made.
_SMALL_SAMPLE = 1250


def sampled_error(spectrum: Spectrum, indices: list[int | None], draws: int) -> float:
    """Return the mean error over a fixed set of draws, of which a large sample needs fewer."""
    rng, isolated = np.random.default_rng(0), spectrum.isolated
    totals = spectrum.expansion.sizes @ spectrum.matrix.equations.members
    sizes = np.ceil(totals * min(1, _MOST_ROWS / spectrum.n) - 1e-6).astype(int)
    k, n, classes = len(sizes), sizes.sum(), np.repeat(np.arange(len(sizes)), sizes)
    chosen = [isolated.index(i) for i in indices if i in isolated]
    inside = _inside(spectrum, [i for i in indices if i is not None and i not in isolated])
    inside = [one._replace(loadings=one.loadings * np.sqrt(spectrum.n / n)) for one in inside]
    means, *covariances = spectrum.law([*isolated, None])
    roots = symmetric_power(np.array(covariances), 0.5)
    gains = np.ones((DRAWS, 2, len(isolated) + 1))
    for j, index in enumerate(isolated):
        gains[:, :, j] = spectrum.modes[index].gains.T

    # Draws at even steps through the alignments of the last chosen spike represent them all.
    count = int(np.clip(draws * _SMALL_SAMPLE // (n * k), 2, draws))
    order = np.argsort(gains[:, 0, max(chosen, default=-1)], kind="stable")
    # Rows are sorted by class and then by length, so each group is a run of them.
    ends = np.cumsum(spectrum.expansion.sizes * (sizes / totals)[spectrum.expansion.classes])
    groups, errors = np.searchsorted(ends, np.arange(n) + 0.5), []
    for draw in order[(np.arange(count) * DRAWS + DRAWS // 2) // count]:
        blend = _draw_lengths(spectrum.expansion, sizes, rng)
        noise = rng.standard_normal((2, n, len(isolated) + 1))
        for u in np.unique(groups):
            noise[:, groups == u] @= roots[:, u]
        rows = (blend @ means + noise[0]) * gains[draw, 0] + noise[1] * gains[draw, 1]
        spikes = _mixed(spectrum, rows[:, :-1], draw)[:, chosen] if chosen else rows[:, :0]
        others = _draw_inside(inside, groups, classes, rng) if inside else rows[:, :0]
        # The eigenvectors of a sample are orthonormal, and orthogonal to the trivial one.
        embedding = np.linalg.qr(np.column_stack([rows[:, -1], spikes, others]))[0]
        labels = k_means_labels(embedding[:, -len(indices) :], k, rng)
        errors.append(misclassification(classes, labels))
    return float(np.mean(errors))


def _inside(spectrum: Spectrum, indices: list[int]) -> list[Interior]:
    """Reach each eigenvector of the bulk from the nearer end of the spectrum."""
    last, gaps, found = spectrum.n - 2, spectrum.bulk.gaps, []
    if ranks := [index for index in indices if 2 * index <= last]:
        found += interior(gaps[-1], spectrum.matrix, 1, ranks)
    if ranks := [last - index for index in indices if 2 * index > last]:
        found += interior(gaps[0], spectrum.matrix, -1, ranks)
    return found


def _draw_lengths(expansion: Expansion, sizes: Labels, rng: np.random.Generator) -> Array:
    """Give each row a length, and return the weights that interpolate the groups there."""
    blend = np.zeros((sizes.sum(), len(expansion.sizes)))
    for a, rows in enumerate(np.split(blend, np.cumsum(sizes)[:-1])):
        own = expansion.classes == a
        nodes, weights = expansion.lengths[own], expansion.sizes[own]
        mean = np.average(nodes, weights=weights)
        variance = np.average((nodes - mean) ** 2, weights=weights)
        if len(nodes) == 1:
            rows[:, own] = 1
            continue
        lengths = np.sort(rng.gamma(mean**2 / variance, variance / mean, len(rows)))
        rows[:, own] = make_interp_spline(nodes, np.eye(len(nodes)), k=1)(lengths)
    return blend


def _mixed(spectrum: Spectrum, rows: Array, draw: int) -> Array:
    """Return the eigenvectors of one draw. Modes that overlap by chance are coupled by as much."""
    rows = rows / np.linalg.norm(rows, axis=0)
    gram = rows.T @ rows
    couplings = spectrum.couplings * gram * np.sqrt(len(rows))
    matrix = np.tril(couplings, -1) + np.diag(spectrum.values[draw])
    return rows @ symmetric_power(gram, -0.5) @ np.linalg.eigh(matrix)[1][:, ::-1]


def _draw_inside(
    vectors: list[Interior], groups: Labels, classes: Labels, rng: np.random.Generator
) -> Array:
    """Draw some eigenvectors of the bulk."""
    loadings, variances, gathered = map(np.array, zip(*vectors, strict=True))
    signal = (loadings @ rng.choice([-1, 1], (*loadings.shape[:2], 1)))[:, classes, 0].T
    noise = rng.standard_normal(signal.shape) * np.sqrt(variances * (1 - gathered)).T[groups]
    free = np.ones(len(groups))
    for column, masses in zip(noise.T, (variances * gathered)[:, groups], strict=True):
        row = np.argmax(free * (masses + 1e-300) / rng.exponential(size=len(free)))
        column[row], free[row] = np.hypot(column[row], np.sqrt(masses.sum())), 0
    noise = noise @ symmetric_power(noise.T @ noise, -0.5)
    return signal + noise @ symmetric_power(np.eye(len(vectors)) - signal.T @ signal, 0.5)
