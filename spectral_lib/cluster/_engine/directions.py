"""The directions of a graph's nodes or of sparse rows, as coordinates for the tree."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from spectral_lib.cluster._engine.gaussians import fit_gaussians
from spectral_lib.cluster._engine.links import groups_of
from spectral_lib.cluster._engine.rules import OnTheSphere, Rule
from spectral_lib.cluster._engine.views import View, unit_rows
from spectral_lib.cluster.coordinates import AXES
from spectral_lib.cluster.tree import Tree
from spectral_lib.cluster.valleys import FEWEST_ROWS
from spectral_lib.samples.kmeans import k_means
from spectral_lib.samples.similarities import tempered
from spectral_lib.validation import Array

#: A component is a group of its own if it has this share of the size of an average cluster.
_LARGE_COMPONENT = 0.1
_SAMPLE, _SAMPLE_A_CLUSTER = 2000, 100
_BLUR = 0.03


@dataclass(frozen=True)
class Directions:
    """Maps rows to the unit sphere. A row about which nothing is known goes to the origin."""

    kernel: str
    eigenvalues: Array
    #: What each column of the input adds to a row's direction.
    factors: Array
    #: The number of clusters that the eigenvalues vouch for.
    fewest: int = 1

    def __call__(self, X: Any) -> Array:
        sums = (tempered(X) if self.kernel == "precomputed" else X) @ self.factors
        return unit_rows(sums / np.abs(sums).max(axis=1, keepdims=True).clip(1e-300))

    def view(self, points: Array, k: int, rng: np.random.Generator) -> View:
        """Return a sample of the points that have a direction, moved slightly apart.

        Nodes with the same neighbours coincide, and would seem far denser than the others.
        """
        points = rng.permutation(points[points.any(axis=1)])[: max(_SAMPLE, _SAMPLE_A_CLUSTER * k)]
        blur = _BLUR * np.sqrt(points.var(axis=0).mean()) + 1e-6
        selected = np.arange(len(self.eigenvalues))
        return View(self.kernel, self.eigenvalues, selected, [np.asarray], rng.normal(points, blur))


def by_component(links: csr_array, vectors: Array, k: int) -> tuple[Array, int]:
    """Return unit rows, with a column for each large component if there are several; and how many.

    A component on which no eigenvector lies holds only the solver's errors, and gets zeros.
    """
    # For a symmetric matrix these are the components, and no transpose is needed to find them.
    component = connected_components(links, connection="strong")[1]
    sizes = np.bincount(component)
    linked = sizes > 1
    large = np.flatnonzero(sizes >= max(FEWEST_ROWS, _LARGE_COMPONENT * sizes[linked].sum() / k))
    masses = linked * np.bincount(component, np.sum(unit_rows(vectors.T) ** 2, axis=0))
    held = masses >= min(1, masses.max()) / 2
    rows = unit_rows(vectors) * held[component, None]
    if len(large) < 2:
        return rows, 1
    return np.hstack([rows, component[:, None] == large]), len(large)


def refine_directions(tree: Tree, k: int, rng: np.random.Generator) -> Rule:
    """Draw the boundaries of k clusters among the directions of nodes or of sparse rows.

    Each class lies around one direction, and a valley may only set off a few near-copies. So unless
    the tree has just k groups, k-means runs from its cut and from random starts, and the tightest
    result starts the Gaussian mixture.
    """
    points, labels = tree.graph.points, tree.cut(k)
    if tree.n_groups != k:
        centres = np.array([points[rows].mean(axis=0) for rows in groups_of(labels)])
        runs = k_means(points, len(centres), rng, centres), k_means(points, k, rng, 3)
        labels = min(runs, key=lambda run: np.sum((points - run[0][run[1]]) ** 2))[1]
    return OnTheSphere(fit_gaussians(points, labels, shared=points.shape[1] > AXES).mixture)
