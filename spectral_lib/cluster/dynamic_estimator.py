"""Clustering by the normalised iteration."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from spectral_lib._validation import Array, Labels, whole_number
from spectral_lib.cluster._engine.base import KernelClusterer
from spectral_lib.cluster._engine.given import GivenKernel
from spectral_lib.cluster._engine.links import parted
from spectral_lib.cluster._engine.rows import as_draws, sampled, unrounded
from spectral_lib.cluster._engine.rules import Nearest, Rule
from spectral_lib.cluster._engine.views import Chain, View, unit_rows
from spectral_lib.cluster.coordinates import candidate_views
from spectral_lib.cluster.iteration import iterate_to_eigenvectors
from spectral_lib.cluster.tree import merge_tree
from spectral_lib.kernels import Kernel
from spectral_lib.samples.kmeans import k_means
from spectral_lib.samples.normalisation import normalised

__all__ = ["DynamicClustering"]


class DynamicClustering(KernelClusterer):
    r"""Cluster by moving random positions under :math:`S = D^{-1/2} K D^{-1/2}` until they settle.

    A block of positions is moved by :math:`S` and kept orthonormal, and stops by the rule of
    :func:`~spectral_lib.cluster.iteration.iterate_to_eigenvectors`. Its rows are then scaled to
    length 1 and labelled by k-means.

    Parameters
    ----------
    n_clusters : int
        The number of clusters :math:`k`.
    kernel : "auto" or Kernel
        With "auto" the kernel takes its width from the data, row by row: it reaches to the tenth
        nearest neighbour, but not across the valleys that
        :class:`~spectral_lib.KernelSpectralClustering` finds. Any other kernel is used as it is.
    random_state : int, Generator, RandomState or None
        The source of the starting positions.

    Attributes
    ----------
    labels_ : array of shape (n,)
        The cluster of each row, numbered in order of first appearance.
    n_iter_ : int
        The number of steps taken.
    eigenvalues_ : array
        The leading eigenvalues of :math:`S`, as the iteration estimates them.
    embedding_ : array of shape (n, k)
        The final positions.
    kernel_ : Kernel or str
        The kernel given, or "local" for the automatic one.

    Examples
    --------
    >>> import spectral_lib as sl
    >>> X = [[0.0], [0.3], [0.5], [6.0], [6.2], [6.7]]
    >>> model = sl.DynamicClustering(2, kernel=sl.GaussianKernel(1.0)).fit(X)
    >>> model.labels_, model.predict([[5.0]])
    (array([0, 0, 0, 1, 1, 1]), array([1]))
    """

    _kernel_names = ("auto", "local")

    def __init__(
        self, n_clusters: int, *, kernel: Kernel | str = "auto", random_state: Any = 0
    ) -> None:
        self.n_clusters = n_clusters
        self.kernel = kernel
        self.random_state = random_state

    def _cluster(
        self, table: Array, places: Labels, counts: Labels, k: int | None, rng: np.random.Generator
    ) -> tuple[View, Rule]:
        k = whole_number(self.n_clusters, "n_clusters")  # type: ignore[arg-type]
        if isinstance(self.kernel, Kernel):
            sample = sampled(self.kernel.weigh(table), np.repeat(places, counts), rng)[0]
            given = GivenKernel(self.kernel, table[sample], self._frame.unit)
            semidefinite = self.kernel.positive_semidefinite
            view = given.on_the_sphere(*self._iterate(given.matrix, k, rng, semidefinite))
        else:
            sample = sampled(table, as_draws(table, places, counts, k), rng)[0]
            axes = next(candidate_views(unrounded(table[sample], rng), "local", k))
            tree = merge_tree(axes.points, k)
            # A small group may have too few rows for a significant valley, or for an eigenvector.
            finest = tree.cut(k)
            rare = np.bincount(finest)[finest] < len(finest) / (2 * k)
            links = parted(tree.graph, np.where(rare, k + finest, tree.cut(min(k, tree.n_groups))))
            values, vectors = self._iterate(normalised(links)[0], k, rng, False)
            lookup = Nearest(tree.graph.points, unit_rows(vectors))
            parts = [Chain(axes, lookup.moved_to(axes(table[sample]), sample))]
            view = View("local", values, np.arange(k), parts, lookup.chances)
        centres = k_means(view.points, k, rng)[0]
        return view, Nearest(centres, np.eye(len(centres)))

    def _iterate(
        self, matrix: Any, k: int, rng: np.random.Generator, semidefinite: bool
    ) -> tuple[Array, Array]:
        found = iterate_to_eigenvectors(matrix, k, rng=rng, semidefinite=semidefinite)
        self.n_iter_ = found.steps
        if not found.converged:
            warnings.warn(
                f"the positions had not settled after {found.steps} steps: the kernel shows no "
                f"gap after {k} eigenvalues, so try another kernel or n_clusters",
                ConvergenceWarning,
                stacklevel=2,
            )
        return found.values, found.vectors
