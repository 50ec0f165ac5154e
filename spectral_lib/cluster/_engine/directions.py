"""The directions of a graph's nodes or of sparse rows, and the boundaries among them."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.special import softmax

from spectral_lib._validation import Array, Seed
from spectral_lib.cluster._engine.links import FEWEST_ROWS
from spectral_lib.cluster._engine.rules import OnTheSphere
from spectral_lib.cluster._engine.views import View, unit_rows
from spectral_lib.cluster.boundaries import ROUNDS, STARTS
from spectral_lib.cluster.tree import Tree, merge_tree
from spectral_lib.samples.kmeans import k_means
from spectral_lib.samples.similarities import tempered

#: A component is a group of its own if it has this share of the size of an average cluster.
_LARGE_COMPONENT = 0.1
_SAMPLE, _SAMPLE_A_CLUSTER = 2000, 100
#: Nodes with the same neighbours coincide, and would seem far denser than the others unless they
#: were moved apart by this share of the spread.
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
    #: Until the boundaries are drawn, a graph's links: ``scale`` times its tempered entries.
    links: csr_array | None = None
    scale: float = 1
    #: After that, what each column adds to a row's votes, which follow its direction.
    votes: Array | None = None

    def __call__(self, X: Any) -> Array:
        X = tempered(X) if self.kernel == "precomputed" else X
        sums = X @ self.factors
        rows = unit_rows(sums / np.abs(sums).max(axis=1, keepdims=True).clip(1e-300))
        return rows if self.votes is None else np.hstack([rows, X @ self.votes])

    def tree(self, points: Array, k: int, rng: np.random.Generator) -> tuple[View, Tree]:
        """Return a sample of the points that have a direction, and its tree.

        If even the last eigenvector is smooth, linked nodes are not independent draws, and a thin
        spot between them is less evidence of a valley, unless the sample holds few of them.
        """
        nodes = rng.permutation(points[points.any(axis=1)])
        points = nodes[: max(_SAMPLE, _SAMPLE_A_CLUSTER * k)]
        points = rng.normal(points, _BLUR * np.sqrt(points.var(axis=0).mean()) + 1e-6)
        values, tree = self.eigenvalues, merge_tree(points, k)
        alike = len(points) / len(nodes) * values[-1] ** 2 / (np.ptp(values[[0, -1]] ** 2) + 1e-12)
        tree = replace(tree, evidence=tree.evidence / (1 + alike))
        return View(self.kernel, values, np.arange(len(values)), [np.asarray], points), tree

    def refine(self, rows: Array, tree: Tree, k: int, rng: Seed) -> tuple[Self, OnTheSphere]:
        """Draw the boundaries of k clusters, and return the map that their rule needs.

        Each class lies around one direction, and a valley may only set off a few near-copies. So
        unless the tree has just k groups, k-means runs from its cut and from random starts. Then
        a node's direction and its links each give odds. They tell one story, so we take the mean.
        """
        points, labels = tree.graph.points, tree.cut(k)
        centres = np.array([points[labels == a].mean(axis=0) for a in np.unique(labels)])
        if tree.n_groups != k:
            runs = k_means(points, len(centres), rng, centres), k_means(points, k, rng, STARTS)
            centres, labels = min(runs, key=lambda run: np.sum((points - run[0][run[1]]) ** 2))
        scatter = np.sum((points - centres[labels]) ** 2, axis=1).mean() + 1e-12
        weights = unit_rows(centres).T / scatter
        if self.links is None:
            return self, OnTheSphere(k * weights, np.bincount(labels))
        odds, known = rows @ weights, rows.any(axis=1, keepdims=True)
        chances, found = odds == odds.max(axis=1, keepdims=True), np.unique(odds.argmax(axis=1))
        for _ in range(ROUNDS):
            votes = block_votes(self.links, (known * chances).astype(np.float32))
            chances = softmax((odds + (sums := self.links @ votes)) / 2, axis=1)
        # The votes may not empty a cluster.
        while len(np.unique((odds + sums).argmax(axis=1))) < len(found):
            sums, votes = sums / 2, votes / 2
        # As coordinates, the votes should be no larger than the directions.
        largest = float(np.abs(sums).max()) + 1e-30
        frame = replace(self, links=None, votes=self.scale / largest * votes.astype(float))
        weights = np.vstack([weights, largest * np.eye(len(centres))])
        return frame, OnTheSphere(weights / 2, np.bincount(labels))


def block_votes(links: csr_array, chances: Array) -> Array:
    """Return what a link to each node adds to the log-odds of each class, in a block model.

    A link is ``within`` or ``across`` times as likely as the degrees alone would make it. Weights
    vary less than counts do if most pairs have one, and then tell more.
    """
    n, volumes = len(chances), (sums := links @ chances).sum(axis=0, dtype=float)
    total, inside = volumes.sum() + 1, np.sum(chances * sums, dtype=float)
    expected = volumes @ volumes / total
    within, across = (inside + 1) / (expected + 1), (total - inside) / (total - expected)
    votes = chances * np.log(within / across) - (within - across) * volumes / total
    spread = max(1 - total / (n * (n - 1)), 1e-6)
    return (votes * chances.any(axis=1, keepdims=True) / spread).astype(chances.dtype)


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
