"""From a cut of the tree to each row's chance of each cluster."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array
from scipy.stats import gmean
from sklearn.metrics.cluster import contingency_matrix

from spectral_lib.cluster._engine.gaussians import entropy, fit_gaussians
from spectral_lib.cluster._engine.rules import Nearest, Rule
from spectral_lib.cluster.tree import MINOR, Tree
from spectral_lib.samples.kmeans import k_means
from spectral_lib.validation import Array, Labels

_STEPS = 10
_ROUNDS = 3
_K_MEANS_STARTS = 3
# A mixture fits if its mean log-likelihood is within this of the most that any density can have.
_SHORTFALL = 0.12
# Failing that, it may move this share of the rows across valleys, and a sample drawn from it may
# be this many times more widely spaced than the rows.
_MOST_MOVED = 0.1
_WIDER = 1.15


def refine(tree: Tree, k: int, rng: np.random.Generator, others: Sequence[Tree] = ()) -> Rule:
    """Draw the boundaries of k clusters: by a Gaussian mixture if it fits, or else by diffusion.

    Where the tree has fewer than k groups its cut is only a guess, so the mixture is also started
    from k-means, and from the cuts of the ``others``: trees of the same rows in other coordinates.
    """
    points = tree.graph.points
    n, dim = points.shape
    sure, cut = tree.cut(min(k, tree.n_groups)), tree.cut(k)
    chances = diffused(tree.graph.flows, cut)
    if k == 1:
        return Nearest(points, chances)
    starts = [chances.argmax(axis=1)]
    if tree.n_groups < k:
        starts.append(k_means(points, k, rng, _K_MEANS_STARTS)[1])
        starts += [other.cut(k) for other in others if len(other.leaves) == n]
        # A clump that no valley sets apart is no answer, unless a mixture bears it out.
        minor = [np.sum(np.bincount(each) < MINOR * n / k) for each in (sure, starts[1], cut)]
        if minor[2] > max(minor[:2]):
            chances = diffused(tree.graph.flows, starts[1])
    fits = [fit_gaussians(points, start, shared=same) for start in starts for same in (True, False)]
    merits = np.array([fit.likelihood - 2 * fit.parameters for fit in fits])
    # Where the likelihood is flat, the even clusters of k-means are the safest guess, and those
    # of other coordinates the least safe.
    merits += np.repeat([0, 2, *[-2] * len(others)], 2)[: len(fits)]
    mixture, likelihood, _ = fits[merits.argmax()]

    overlaps = contingency_matrix(mixture(points).argmax(axis=1), sure)
    keeps_the_valleys = overlaps.max(axis=1).sum() > (1 - _MOST_MOVED) * n
    shortfall = -likelihood / n - entropy(tree.graph.spacing, dim)
    # With many coordinates the entropy comes out too high, and then cannot vouch for the mixture.
    fitting = abs(shortfall) < _SHORTFALL or (
        shortfall < _SHORTFALL * dim / 2
        and keeps_the_valleys
        and mixture.spacing(n, rng) < _WIDER * gmean(tree.graph.spacing + 1e-150)
    )
    return mixture if fitting and len(overlaps) == k else Nearest(points, chances)


def diffused(links: csr_array, labels: Labels) -> Array:
    r"""Return each row's chances after the clusters' indicators have moved under :math:`D^{-1} K`.

    The indicators have unit length in the degrees' weights, as eigenvectors do, so that a large
    cluster does not swamp a small one. Each round ends by giving every row its leading cluster.
    """
    degrees, indicators = links.sum(axis=1), np.eye(labels.max() + 1)
    chances = indicators[labels]
    for _ in range(_ROUNDS):
        moved = indicators[labels] / np.sqrt(np.bincount(labels, degrees))
        for _ in range(_STEPS):
            moved = links @ moved / degrees[:, None]
        labels = moved.argmax(axis=1)
        if len(np.unique(labels)) < len(indicators):
            break
        chances = moved / moved.sum(axis=1, keepdims=True)
    return chances
