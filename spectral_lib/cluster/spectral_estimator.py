"""Spectral clustering that chooses its kernel, its eigenvectors and its number of clusters."""

import copy
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from spectral_lib._validation import Array, Labels
from spectral_lib.cluster._engine.base import KernelClusterer
from spectral_lib.cluster._engine.clumps import near_copies, round_clusters
from spectral_lib.cluster._engine.directions import Directions
from spectral_lib.cluster._engine.gaussians import Gaussians, reweighed
from spectral_lib.cluster._engine.given import GivenKernel
from spectral_lib.cluster._engine.rows import Frame, as_draws, sampled, unrounded
from spectral_lib.cluster._engine.rules import Nearest, Rule
from spectral_lib.cluster._engine.views import View
from spectral_lib.cluster.boundaries import refine
from spectral_lib.cluster.coordinates import AXES, KERNEL_NAMES, candidate_views
from spectral_lib.cluster.graphs import cosine_coordinates, graph_coordinates
from spectral_lib.cluster.tree import Tree, merge_tree
from spectral_lib.kernels import Kernel

__all__ = ["KernelSpectralClustering"]


class KernelSpectralClustering(ClassNamePrefixFeaturesOutMixin, TransformerMixin, KernelClusterer):
    r"""Spectral clustering that chooses its coordinates and its number of clusters.

    It works in three steps.

    1. **Coordinates.** Keep the eigenvectors that are not noise. These are the principal axes,
       unless their spectrum ends in a bulk; then they are the spikes of the kernels below.
    2. **Tree.** Link each row to its ten nearest, and join linked groups two at a time. A pair
       with a valley or a neck between its two groups waits until no other is left.
       Cutting the tree at the valleys gives the count, and cutting it in k gives k clusters.
    3. **Boundaries.** A Gaussian mixture redraws them if it fits, and otherwise a few steps of
       diffusion along the links do. But if k is given and the valleys only set off clumps of near
       copies, as among documents, k-means runs on the rows' directions along k + 1 principal axes.

    ============== ============================================ ===========================
    Name           Kernel, on centred rows                      Sees classes that differ in
    ============== ============================================ ===========================
    ``"means"``    :math:`x^\top x'`                            mean
    ``"traces"``   :math:`|x| \, |x'|`                          total variance
    ``"shapes"``   :math:`\cos^2` of the angle                  covariance or correlation
    ``"combined"`` those three side by side                     several of these ways
    ``"local"``    as "means", with up to 50 axes, spike or not support, such as two rings
    ============== ============================================ ===========================

    The labels do not depend on the order of the rows, or on a common unit or offset, but they do
    depend on the relative units of the columns. A step between neighbouring values of a rounded
    column is no valley. Fewer than five rows are never counted as a group. A value over 1e8 times
    as far out as most rows vary is refused. Time and memory are linear in n: beyond 10,000 rows a
    sample is clustered, and the rest are placed as by ``predict``.

    With ``kernel="precomputed"``, X is a symmetric matrix of similarities or links, dense or
    sparse, in which a negative entry is no link. New rows are their similarities to the fitted
    ones. The coordinates come from the regularised Laplacian of the entries' square roots, whose
    eigenvalues also count classes too faint to leave a valley. The links then vote on the
    boundaries as in a block model, and ``embedding_`` ends with a column of votes for each cluster.
    Nodes with no links, or in a tiny component, join the largest cluster. Without k, a long thin
    graph may be cut into pieces. A sparse table is compared by the cosines of its rows and is
    never made dense, and its ``predict_proba`` is too sure. But one of at most 50 columns is no
    larger than its coordinates, and is clustered as a dense table would be.

    Parameters
    ----------
    n_clusters : int or "auto"
        With "auto", the number of groups that valleys part. Faint valleys count if a significant
        one exists and a Gaussian mixture bears them out. With no significant valley it is 1, so
        classes that overlap much count as one.
    kernel : str or Kernel
        "auto", "precomputed", a name from the table, or a kernel, which may be indefinite or
        increasing. With a kernel, the coordinates are those eigenvectors of
        :math:`S = D^{-1/2} K D^{-1/2}` that carry classes; the count, ``tree_`` and ``p_value_``
        are still those of "auto", and are computed when they are first needed.
    random_state : int, Generator, RandomState or None
        The source of the sample, of the starts of k-means, and of the noise that undoes rounding.

    Attributes
    ----------
    labels_ : array of shape (n,)
        The cluster of each row, numbered in order of first appearance.
    n_clusters_ : int
        The number of clusters.
    confidence_ : array of shape (n,)
        Each row's chance of belonging to its cluster.
    error_estimate_ : float
        The expected share of rows in the wrong cluster, by ``predict_proba``. It takes the
        clusters for the classes, so it cannot see a class that was split or missed.
    kernel_ : str or Kernel
        The kernel used.
    eigenvalues_ : array
        The eigenvalues of that kernel that were examined. For "means" and "local" they are shares
        of the total variance, and for "traces" the variance of :math:`|x|^2` over a Gaussian's.
    selected_ : array of int
        The places in ``eigenvalues_`` of those whose eigenvectors make the embedding.
    embedding_ : array of shape (n, d)
        The coordinates in which the rows were labelled.

    Examples
    --------
    Two classes with one mean, of which the second is the more spread out:

    >>> import numpy as np
    >>> import spectral_lib as sl
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(400, 100)) * np.repeat([1, 2], 200)[:, None]
    >>> model = sl.KernelSpectralClustering().fit(X)
    >>> model.kernel_, np.bincount(model.labels_)
    ('traces', array([200, 200]))
    >>> model.predict(2 * rng.normal(size=(3, 100)))
    array([1, 1, 1])
    """

    _kernel_names = ("auto", *KERNEL_NAMES, "precomputed")
    _tree: Tree | Callable[[], Tree]

    def __init__(
        self,
        n_clusters: int | str = "auto",
        *,
        kernel: Kernel | str = "auto",
        random_state: Any = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.kernel = kernel
        self.random_state = random_state

    @property
    def tree_(self) -> Tree:
        """The merges and their evidence. :func:`~spectral_lib.display.plot_tree` draws it."""
        check_is_fitted(self, "_tree")
        if not isinstance(self._tree, Tree):
            self._tree = self._tree()
        return self._tree

    @property
    def p_value_(self) -> float:
        """The p-value of the rows being one cloud with a single peak.

        It is approximate: calibrated by simulation near 0.05, and only a ranking far below 0.001.
        """
        return self.tree_.p_value

    def transform(self, X: ArrayLike) -> Array:
        """Give any rows the coordinates in which the clusters were found.

        Returns
        -------
        array of shape (m, d)
            For the rows that were fitted, ``embedding_``.
        """
        return self._coordinates(X)

    def predict_proba(self, X: ArrayLike) -> Array:
        """Give each row its chance of belonging to each cluster.

        Returns
        -------
        array of shape (m, ``n_clusters_``)
            Each row sums to 1, and is largest at the cluster that ``predict`` gives.
        """
        return np.vstack([block[:, self._order] for block in self._chances(self._coordinates(X))])

    def _fit(self, X: ArrayLike) -> None:
        super()._fit(X)
        self._n_features_out = self.embedding_.shape[1]
        self.error_estimate_ = float(1 - self.confidence_.mean())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = self.kernel in ("auto", "precomputed")
        return tags

    def _checked_table(self, X: Any, *, reset: bool) -> Any:
        X = super()._checked_table(X, reset=reset)
        # A table with few columns is no larger than its coordinates would be.
        narrow = X.shape[1] <= AXES and self.kernel == "auto"
        as_table = narrow if reset else isinstance(self._frame, Frame)
        return X.toarray() if issparse(X) and as_table else X

    def _frame_for(self, X: Any, k: int | None) -> Frame | Directions:
        if self.kernel == "precomputed":
            return graph_coordinates(X, k)
        return cosine_coordinates(X, k) if issparse(X) else Frame.of(X)

    def _cluster(
        self, table: Array, places: Labels, counts: Labels, k: int | None, rng: np.random.Generator
    ) -> tuple[View, Rule]:
        if isinstance(frame := self._frame, Directions):
            view, tree = frame.tree(table[np.repeat(places, counts)], k or frame.fewest, rng)
            self._tree, k = tree, k or max(tree.n_groups, frame.fewest)
            self._frame, linear = frame.refine(table, tree, k, rng)
            return view, linear
        kernel = self.kernel
        rows = kernel.weigh(table) if isinstance(kernel, Kernel) else table
        sample, weights = sampled(rows, as_draws(table, places, counts, k), rng)
        if isinstance(kernel, Kernel):
            rows = table[sample]
            self._tree = partial(_auto_tree, rows, kernel, k, copy.deepcopy(rng))
            k = k or min(self.tree_.n_groups, len(places))
            given = GivenKernel(kernel, rows, self._frame.unit, rough=True).without_strays()
            view, trees = _best_view((view.blurred(rng) for view in given.views(k)), k, k)
        else:
            rows = unrounded(rows[sample], rng)
            view, trees = _best_view(candidate_views(rows, kernel, k), k)
            self._tree = trees[0]
            if k and kernel == "auto" and near_copies(trees[0], k):
                axes = next(candidate_views(rows, "local", k)).leading(k + 1).directions()
                if even := round_clusters(axes.points, k, rng, trees[0].cut(k)):
                    return axes, even
        rule = refine(trees[0], k, rng, trees[1:])
        if isinstance(rule, Nearest):
            rule = rule.moved_to(view(table[sample]), sample)
        elif isinstance(rule, Gaussians) and np.ptp(weights) > 0:
            rule = reweighed(rule, view(table[sample]), weights)
        return view, rule


def _auto_tree(rows: Array, kernel: Kernel, k: int | None, rng: np.random.Generator) -> Tree:
    rows = unrounded(kernel.weigh(rows), rng)
    return _best_view(candidate_views(rows, "auto", k), k)[1][0]


def _best_view(views: Iterable[View], k: int | None, enough: int = 2) -> tuple[View, list[Tree]]:
    """Return the first view with ``enough`` groups, or the first; and the trees, its own first.

    By default one valley is enough, as a later view may be a ring's shadow, with two peaks.
    """
    tried = []
    for view in views:
        tried.append((view, tree := merge_tree(view.points, k or 1)))
        if tree.n_groups >= max(enough, 2):
            tried.reverse()
            break
    return tried[0][0], [tree for _, tree in tried]
