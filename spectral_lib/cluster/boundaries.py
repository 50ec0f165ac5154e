"""From a cut of the tree to each row's chance of each cluster."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from spectral_lib._validation import Array, Labels
from spectral_lib.cluster._engine.clumps import lopsided
from spectral_lib.cluster._engine.gaussians import (
    FEW,
    SHORTFALL,
    Fit,
    best_likelihood,
    dense_enough,
    fit_gaussians,
)
from spectral_lib.cluster._engine.links import between
from spectral_lib.cluster._engine.merges import leaves_of
from spectral_lib.cluster._engine.rules import Nearest, Rule
from spectral_lib.cluster._engine.views import unit_rows
from spectral_lib.cluster.tree import Tree
from spectral_lib.samples.cuts import normalised_cut_of
from spectral_lib.samples.eigen import leading_eigenpairs
from spectral_lib.samples.kmeans import k_means
from spectral_lib.samples.normalisation import normalised

#: The random starts of k-means, and the rounds in which the links may move the labels.
STARTS = ROUNDS = 3
_STEPS = 10


def refine(
    tree: Tree, k: int | None, rng: np.random.Generator, others: Sequence[Tree] = ()
) -> Rule:
    """Draw the boundaries of the clusters: by a Gaussian mixture if it fits, or else by diffusion.

    Without k, there is a cluster for each group that significant valleys part. If there are
    several, faint valleys count too, provided that the larger mixture fits and has the better BIC.

    Where the tree has fewer than k groups its cut is only a guess, so the mixture is also started
    from k-means, and from the cuts of the ``others``: trees of the same rows in other coordinates.
    """
    graph, points, count = tree.graph, tree.graph.points, k or tree.n_groups
    if count == 1:
        return Nearest(points[:1], np.ones((1, 1)))
    (n, dim), cut, most = points.shape, tree.cut(count), best_likelihood(graph)
    allowed = SHORTFALL * max(1, dim / 2)
    hopeless = most - 2 * allowed
    guessed = count > tree.n_groups
    best = fit_gaussians(points, cut, -np.inf if guessed else hopeless)
    # With no valley at all, a lopsided cut has only set off some stray rows.
    strays = tree.n_groups == 1 and lopsided(cut)
    if not strays and not dense_enough(best.mixture, graph, rng):
        return _by_links(tree, count, rng)
    if guessed:
        starts = [k_means(points, count, rng, STARTS)[1]]
        starts += [other.cut(count) for other in others if len(other.leaves) == n]
        even, *rest = (fit_gaussians(points, start) for start in starts)
        # Among close likelihoods, prefer k-means, whose clusters are even, and then the cut.
        merits = [best.merit, even.merit + 2, *(fit.merit - 2 for fit in rest)]
        best = [best, even, *rest][np.argmax(merits)]
    elif k is None and (finer := _finer(tree, best, hopeless)).reaches(most - SHORTFALL):
        return finer.mixture
    if best.reaches(most - allowed):
        return best.mixture
    return even.mixture if strays else _by_links(tree, count, rng)


def _by_links(tree: Tree, k: int, rng: np.random.Generator) -> Nearest:
    """Diffuse the tree's clusters, or where they are only a guess, those of spectral clustering.

    A guess stands if its normalised cut is the smaller. In many coordinates, where greedy merges
    are less reliable, it must be under half as large.
    """
    graph, labels = tree.graph, tree.cut(k)
    if k > tree.n_groups:
        # The eigenvectors are those of a graph of small groups, and so cost little.
        groups = leaves_of(graph, round(np.sqrt(len(labels) * k)), k)
        matrix = normalised(between(graph, groups))[0]
        vectors = leading_eigenpairs(matrix, min(k, len(matrix)))[1]
        spectral = k_means(unit_rows(vectors)[groups], k, rng, STARTS)[1]
        guess, rival = (normalised_cut_of(between(graph, each)) for each in (labels, spectral))
        labels = labels if guess * (2 if graph.points.shape[1] > FEW else 1) < rival else spectral
    return Nearest(graph.points, diffused(graph.flows, labels))


def _finer(tree: Tree, coarse: Fit, hopeless: float) -> Fit:
    """Return the mixture with the best BIC, among the cuts that undo faint valleys too."""
    points, found = tree.graph.points, [coarse]
    faint = np.count_nonzero(np.maximum.accumulate(tree.evidence))
    for count in range(faint + 1, tree.n_groups, -1):
        fit = fit_gaussians(points, tree.cut(count), hopeless)
        if fit.likelihood < hopeless:
            break
        # Two Gaussians also fit a skewed or a flat group better than one, but with no deep dip.
        if fit.mixture.has_peaks():
            found.append(fit)
    return max(found, key=lambda fit: fit.merit)


def diffused(links: csr_array, labels: Labels) -> Array:
    r"""Return each row's chances after the clusters' indicators have moved under :math:`D^{-1} K`.

    The indicators have unit length, as eigenvectors do, so that a large cluster does not swamp a
    small one. Each round ends by giving every row its leading cluster.
    """
    degrees, indicators = links.sum(axis=1), np.eye(labels.max() + 1)
    chances, walk = indicators[labels], links.copy()
    walk.data /= np.repeat(degrees, np.diff(links.indptr))
    for _ in range(ROUNDS):
        moved = indicators[labels] / np.sqrt(np.bincount(labels))
        for _ in range(_STEPS):
            moved = walk @ moved
        before, labels = labels, moved.argmax(axis=1)
        if np.count_nonzero(np.bincount(labels)) < len(indicators):
            break
        chances = moved / moved.sum(axis=1, keepdims=True)
        if np.array_equal(labels, before):
            break
    return chances
