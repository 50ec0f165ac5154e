"""Telling clusters from small clumps of near copies, such as documents made from one template."""

import numpy as np
from scipy.special import entr
from scipy.stats import kurtosis

from spectral_lib._validation import Array, Labels
from spectral_lib.cluster._engine.gaussians import (
    FEW,
    SHORTFALL,
    Gaussians,
    best_likelihood,
    fit_gaussians,
)
from spectral_lib.cluster.tree import Tree
from spectral_lib.samples.kmeans import k_means

# Clusters are lopsided if the entropy of their sizes is under this share of that of equal sizes.
_LOPSIDED = 0.6


def near_copies(tree: Tree, k: int) -> bool:
    """Tell whether the valleys in many coordinates only set off clumps of near copies.

    Such clumps take principal axes of their own, whose entries then have heavy tails. And they are
    far denser than any mixture of k Gaussians.
    """
    points = tree.graph.points
    if points.shape[1] <= FEW or (tree.n_groups == k and not lopsided(tree.cut(k))):
        return False
    if np.average(kurtosis(points), weights=points.var(axis=0)) <= 0:
        return False
    least = best_likelihood(tree.graph) - SHORTFALL * points.shape[1]
    return fit_gaussians(points, tree.cut(k), least).likelihood < least


def round_clusters(
    points: Array, k: int, rng: np.random.Generator, rival: Labels
) -> Gaussians | None:
    """Return the clusters of k-means as round Gaussians, if their sizes are more even."""
    centres, labels = k_means(points, k, rng)
    if _evenness(labels) <= _evenness(rival):
        return None
    deviation = np.std(points - centres[labels]) + 1e-12
    return Gaussians(
        np.full(len(centres), 1 / k), centres, np.eye(points.shape[1])[None] / deviation
    )


def lopsided(labels: Labels) -> bool:
    """Tell whether the clusters have very unequal sizes."""
    return _evenness(labels) < _LOPSIDED * np.log(labels.max() + 1)


def _evenness(labels: Labels) -> float:
    return entr(np.bincount(labels) / len(labels)).sum()
