"""What the two estimators share: checks of their input, and a fit that is whole or absent."""

import copy
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from spectral_lib._threads import one_blas_thread
from spectral_lib._validation import Array, Labels, whole_number
from spectral_lib.cluster._engine.rows import Frame, distinct_rows
from spectral_lib.cluster._engine.rules import Rule, by_distance
from spectral_lib.cluster._engine.views import BLOCK, View
from spectral_lib.distances import row_blocks
from spectral_lib.kernels import Kernel


class KernelClusterer(ClusterMixin, BaseEstimator, ABC):
    """Labels every row by a rule on its coordinates. Subclasses find the two."""

    n_clusters: int | str
    kernel: Kernel | str
    random_state: Any
    _kernel_names: tuple[str, ...]

    @abstractmethod
    def _cluster(
        self, table: Array, places: Labels, counts: Labels, k: int | None, rng: np.random.Generator
    ) -> tuple[View, Rule]:
        """Cluster a table, given the places of its distinct rows and how often each occurs."""

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        """Cluster the rows of ``X``, of shape (n, p). ``y`` is unused.

        Returns
        -------
        self
            The fitted estimator. If the call fails, an earlier fit is left as it was.
        """
        fitted = copy.copy(self)
        fitted._fit(X)
        if not isinstance(k := self.n_clusters, str) and fitted.n_clusters_ < k:
            warnings.warn(
                f"kernel={self.kernel!r} tells only {fitted.n_clusters_} groups of rows apart, "
                f"fewer than n_clusters={k}",
                stacklevel=2,
            )
        self.__dict__ = fitted.__dict__
        return self

    def predict(self, X: ArrayLike) -> Labels:
        """Label any rows. Those that were fitted get their ``labels_``.

        Returns
        -------
        array of shape (m,)
        """
        points = self._coordinates(X)
        return self._numbers[self._likeliest(points)[0]]

    def _fit(self, X: ArrayLike) -> None:
        k, rng = self._checked_parameters()
        X = self._checked_table(X, reset=True)
        self._frame = self._frame_for(X, k)
        # Between many small products, the idle threads of BLAS would spin and slow all else.
        heavy = X.size > BLOCK or isinstance(self.kernel, Kernel)
        with nullcontext() if heavy else one_blas_thread():
            self._label(X, k, rng)

    def _label(self, X: Any, k: int | None, rng: np.random.Generator) -> None:
        table = (frame := self._frame)(X)
        places, counts = distinct_rows(table)
        if k is not None and k > len(places):
            raise ValueError(
                f"n_clusters={k} is more than the {len(places)} distinct rows of X "
                f"(n_samples={len(table)}), and equal rows are never split"
            )
        self._view, self._rule = self._cluster(table, places, counts, k, rng)
        # A graph's boundaries add columns to its frame.
        table = table if self._frame is frame else self._frame(X)
        self.kernel_, self.eigenvalues_ = self._view.kernel, self._view.eigenvalues
        self.selected_, self.embedding_ = self._view.selected, self._view(table)
        labels, self.confidence_ = self._likeliest(self.embedding_)
        if k is not None and np.count_nonzero(np.bincount(labels)) < k:
            self._rule = by_distance(self.embedding_[places], labels[places], k)
            labels, self.confidence_ = self._likeliest(self.embedding_)

        seen, firsts = np.unique(labels, return_index=True)
        if len(seen) < len(self._rule):
            self._rule = self._rule.among(seen)
            labels, self.confidence_ = self._likeliest(self.embedding_)
        self._order = np.argsort(firsts)
        self._numbers = np.argsort(self._order)
        self.labels_, self.n_clusters_ = self._numbers[labels], len(seen)

    def _frame_for(self, X: Any, k: int | None) -> Any:
        """Return the map from checked input to the table that is clustered."""
        return Frame.of(X)

    def _coordinates(self, X: ArrayLike) -> Array:
        check_is_fitted(self, "labels_")
        return self._view(self._frame(self._checked_table(X, reset=False)))

    def _chances(self, points: Array) -> Iterator[Array]:
        """Yield the points' chances in blocks, since those of all points may not fit in memory."""
        blocks = row_blocks(len(points), len(self._rule) * points.shape[1], entries=BLOCK)
        return (self._rule(points[rows]) for rows in blocks)

    def _likeliest(self, points: Array) -> tuple[Labels, Array]:
        """Return each point's likeliest cluster, and its chance."""
        found = [(block.argmax(axis=1), block.max(axis=1)) for block in self._chances(points)]
        labels, chances = zip(*found, strict=True)
        return np.concatenate(labels), np.concatenate(chances)

    def _checked_parameters(self) -> tuple[int | None, np.random.Generator]:
        kernel, seed = self.kernel, self.random_state
        if not (
            isinstance(kernel, Kernel) or (isinstance(kernel, str) and kernel in self._kernel_names)
        ):
            raise ValueError(
                f"kernel must be one of {', '.join(map(repr, self._kernel_names))}, or a "
                f"GaussianKernel, QuadraticKernel or RadialKernel, not {kernel!r}"
            )
        if isinstance(seed, np.random.RandomState):
            seed = seed.randint(np.iinfo(np.int32).max)
        elif seed is not None and not isinstance(seed, np.random.Generator):
            seed = whole_number(seed, "random_state", least=0)
        if isinstance(self.n_clusters, str):
            if self.n_clusters != "auto":
                raise ValueError(
                    f"n_clusters must be 'auto' or an integer, not {self.n_clusters!r}"
                )
            return None, np.random.default_rng(seed)
        return whole_number(self.n_clusters, "n_clusters"), np.random.default_rng(seed)

    def _checked_table(self, X: Any, *, reset: bool) -> Array:
        if np.ma.is_masked(X):
            raise ValueError("X has masked entries, which like NaN must be filled in or dropped")
        sparse = "csr" if get_tags(self).input_tags.sparse else False
        try:
            return validate_data(self, X, accept_sparse=sparse, dtype=np.float64, reset=reset)
        except (TypeError, ValueError) as error:
            kinds: Any = getattr(X, "dtypes", None)
            columns = kinds.items() if hasattr(kinds, "items") else ()
            if text := [name for name, kind in columns if kind.kind not in "biufc"]:
                raise ValueError(
                    f"X must be numeric, but the columns {text} hold text, dates or other "
                    f"objects: drop or encode them ({error})"
                ) from None
            if "contains NaN" in str(error):
                raise ValueError("X contains NaN: fill in or drop the missing values") from None
            if "could not convert string" in str(error):
                raise ValueError(f"X must be numeric, but it holds text: {error}") from None
            raise
