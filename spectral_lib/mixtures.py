"""Gaussian mixtures: the one model that both parts of the book use."""

from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from spectral_lib._engine.parameters import (
    checked_covariances,
    checked_weights,
    correlation_spectrum,
    square_root,
)
from spectral_lib._validation import (
    Array,
    Labels,
    Seed,
    as_labels,
    as_rows,
    finite_array,
    require_memory,
    whole_number,
)


class Mixture:
    r"""The distribution :math:`P = \sum_a \pi_a \mathcal N(\mu_a, C_a)`, a Gaussian mixture.

    Parameters
    ----------
    weights : array of shape (k,)
        The weights :math:`\pi_a`: none negative, with sum 1.
    means : array of shape (k,) or (k, p)
        The means :math:`\mu_a`. Shape (k,) is a mixture on the line.
    covariances : array of shape (k,), (k, p) or (k, p, p)
        One variance :math:`\sigma_a^2` for each component, the diagonals of the :math:`C_a`, or
        the full matrices, which may be singular. Each feature may have its own units.

    Attributes
    ----------
    weights, means, covariances : array
        Read-only copies of the arguments. The means have shape (k, p), for k components and p
        features, and the covariances keep the form given.

    Examples
    --------
    >>> import spectral_lib as sl
    >>> mixture = sl.Mixture([0.75, 0.25], [-2, 2], [1, 0.25])
    >>> X, y = mixture.sample(8, rng=0, exact_sizes=True)
    >>> X.shape, y
    ((8, 1), array([0, 0, 0, 0, 0, 0, 1, 1]))
    """

    def __init__(self, weights: ArrayLike, means: ArrayLike, covariances: ArrayLike) -> None:
        self.weights = checked_weights(weights)
        self.means = as_rows(means, "means").copy()
        if len(self.means) != len(self.weights):
            raise ValueError(f"means has {len(self.means)} rows for {len(self.weights)} weights")
        self.covariances = checked_covariances(covariances, *self.means.shape)
        for array in (self.weights, self.means, self.covariances):
            array.setflags(write=False)

    @classmethod
    def from_labels(cls, X: ArrayLike, y: ArrayLike) -> Self:
        """Return the mixture with the shares, means and covariances of these very rows.

        As estimates of a population these moments are noisy unless a class has many more rows
        than features: see :func:`~spectral_lib.forecast_error`.

        Parameters
        ----------
        X : array of shape (n, p), or (n,) for points on a line
            The points, as rows.
        y : array of shape (n,)
            The class of each row, as numbers or strings.

        Returns
        -------
        Mixture
            One component for each class, in the sorted order of the labels. The covariances are
            full matrices, and divide by the size of the class.

        Examples
        --------
        >>> import spectral_lib as sl
        >>> mixture = sl.Mixture.from_labels([0, 2, 10, 14], ["a", "a", "b", "b"])
        >>> mixture.means.ravel(), mixture.variances.ravel()
        (array([ 1., 12.]), array([1., 4.]))
        """
        X = as_rows(X)
        labels = as_labels(y, len(X))
        sizes = np.bincount(labels)
        k, p = len(sizes), X.shape[1]
        require_memory(3 * k * p**2, f"X has too many features: {k} covariances of {p} by {p}")
        means, covariances = np.empty((k, p)), np.empty((k, p, p))
        for a in range(k):
            rows = X[labels == a]
            # Measured from one row, a constant feature has variance exactly 0, in any units.
            offsets = rows - rows[0]
            means[a] = rows[0] + offsets.mean(axis=0)
            covariances[a] = np.cov(offsets.T, bias=True)
        return cls(sizes / len(X), means, covariances)

    @property
    def n_components(self) -> int:
        """The number of components :math:`k`.

        Returns
        -------
        int
            The number of weights, including any that are zero.

        Examples
        --------
        >>> import spectral_lib as sl
        >>> sl.Mixture([0.75, 0.25], [-2, 2], [1, 1]).n_components
        2
        """
        return len(self.weights)

    @property
    def dim(self) -> int:
        """The dimension :math:`p`.

        Returns
        -------
        int
            The number of features of a point.

        Examples
        --------
        >>> import spectral_lib as sl
        >>> sl.Mixture([1], [[0, 0, 0]], [1]).dim
        3
        """
        return self.means.shape[1]

    @property
    def is_diagonal(self) -> bool:
        """Whether the covariances were given as variances or diagonals.

        Returns
        -------
        bool
            False for full matrices, whatever their entries.

        Examples
        --------
        >>> import spectral_lib as sl
        >>> forms = [[1], [[1, 4]], [[[1, 0], [0, 4]]]]
        >>> [sl.Mixture([1], [[0, 0]], form).is_diagonal for form in forms]
        [True, True, False]
        """
        return self.covariances.ndim < 3

    @property
    def variances(self) -> Array:
        """The variance of each feature in each component.

        Returns
        -------
        array of shape (k, p)
            The diagonals of the covariances, read-only.

        Examples
        --------
        >>> import spectral_lib as sl
        >>> mixture = sl.Mixture([0.75, 0.25], [[0, 0], [3, 0]], [1, 4])
        >>> mixture.variances
        array([[1., 1.],
               [4., 4.]])
        """
        if self.is_diagonal:
            columns = self.covariances.reshape(self.n_components, -1)
            return np.broadcast_to(columns, self.means.shape)
        return np.diagonal(self.covariances, axis1=1, axis2=2)

    @property
    def tau(self) -> float:
        r"""The number :math:`\tau = \frac2p \sum_a \pi_a \operatorname{tr} C_a`.

        Returns
        -------
        float
            What the squared distance between two points, divided by p, tends to in high
            dimension when the components differ little.

        Examples
        --------
        >>> import spectral_lib as sl
        >>> mixture = sl.Mixture([0.75, 0.25], [[0, 0], [3, 0]], [1, 4])
        >>> mixture.tau
        3.5
        """
        return 2 * float(self.weights @ self.variances.mean(axis=1))

    def covariance(self, a: int) -> Array:
        """Return the covariance :math:`C_a` of one component as a full matrix.

        Parameters
        ----------
        a : int
            The component, counted from 0.

        Returns
        -------
        array of shape (p, p)
            The matrix, in whichever form the covariances were given.

        Examples
        --------
        >>> import spectral_lib as sl
        >>> mixture = sl.Mixture([0.75, 0.25], [[0, 0], [3, 0]], [1, 4])
        >>> mixture.covariance(1)
        array([[4., 0.],
               [0., 4.]])
        """
        return np.diag(self.variances[a]) if self.is_diagonal else self.covariances[a]

    def component(self, a: int) -> "Mixture":
        """Return the component :math:`P_a` alone.

        Parameters
        ----------
        a : int
            The component, counted from 0.

        Returns
        -------
        Mixture
            One Gaussian, with weight 1.

        Examples
        --------
        >>> import spectral_lib as sl
        >>> mixture = sl.Mixture([0.75, 0.25], [[0, 0], [3, 0]], [1, 4])
        >>> mixture.component(1).means
        array([[3., 0.]])
        """
        return Mixture([1.0], self.means[[a]], self.covariances[[a]])

    def with_feature_weights(self, feature_weights: ArrayLike | None) -> "Mixture":
        """Return the mixture as a kernel with these ``feature_weights`` sees it.

        Parameters
        ----------
        feature_weights : array of shape (p,), or None
            The weight of each feature in a squared distance, none negative. None changes nothing.

        Returns
        -------
        Mixture
            The distribution after each feature is multiplied by the root of its weight.

        Examples
        --------
        >>> import spectral_lib as sl
        >>> mixture = sl.Mixture([0.75, 0.25], [[0, 0], [3, 0]], [1, 4])
        >>> mixture.with_feature_weights([4, 1]).means
        array([[0., 0.],
               [6., 0.]])
        """
        if feature_weights is None:
            return self
        feature_weights = finite_array(feature_weights, "feature_weights")
        if feature_weights.shape != (self.dim,) or (feature_weights < 0).any():
            raise ValueError(f"feature_weights must be {self.dim} numbers, none negative")
        scale = np.sqrt(feature_weights)
        if self.is_diagonal:
            return Mixture(self.weights, self.means * scale, self.variances * feature_weights)
        return Mixture(self.weights, self.means * scale, self.covariances * np.outer(scale, scale))

    def class_sizes(self, n: int) -> Labels:
        """Return how many of ``n`` points each component gets, in proportion to its weight.

        Parameters
        ----------
        n : int
            The number of points, at least 1.

        Returns
        -------
        array of int, of shape (k,)
            The integers nearest to ``n * weights`` whose sum is ``n``. The largest remainders
            are rounded up, and among equal ones the first.

        Examples
        --------
        >>> import spectral_lib as sl
        >>> sl.Mixture([0.5, 0.3, 0.2], [0, 5, 10], [1, 1, 1]).class_sizes(9)
        array([4, 3, 2])
        """
        shares = whole_number(n, "n") * self.weights
        sizes = np.floor(shares).astype(np.intp)
        remainders = np.round(shares - sizes, 9)
        sizes[np.argsort(-remainders, kind="stable")[: n - sizes.sum()]] += 1
        return sizes

    def sample(
        self, n: int, rng: Seed = None, *, exact_sizes: bool = False
    ) -> tuple[Array, Labels]:
        """Draw independent points from the mixture.

        Parameters
        ----------
        n : int
            The number of points, at least 1.
        rng : int or numpy.random.Generator, optional
            A seed or a generator. Without one, each call gives a new sample.
        exact_sizes : bool
            If true, the components have the sizes of :meth:`class_sizes` and the rows come sorted
            by component. Otherwise each row picks its component at random.

        Returns
        -------
        X : array of shape (n, p)
            The points, as rows.
        y : array of int, of shape (n,)
            The component of each row, counted from 0.

        Examples
        --------
        >>> import spectral_lib as sl
        >>> X, y = sl.Mixture([0.5, 0.5], [0, 10], [1, 1]).sample(4, rng=0, exact_sizes=True)
        >>> X.ravel().round(2), y
        (array([ 0.13, -0.13, 10.64, 10.1 ]), array([0, 0, 1, 1]))
        """
        n = whole_number(n, "n")
        require_memory(3 * n * self.dim, f"n is too large: a sample of {n} by {self.dim}")
        generator = np.random.default_rng(rng)
        if exact_sizes:
            y = np.repeat(np.arange(self.n_components), self.class_sizes(n))
        else:
            y = generator.choice(self.n_components, size=n, p=self.weights)
        X = generator.standard_normal((n, self.dim))
        for a, root in enumerate(self._roots):
            rows = y == a
            X[rows] = self.means[a] + (X[rows] * root if self.is_diagonal else X[rows] @ root)
        return X, y

    def density(self, x: ArrayLike) -> Array:
        """Return the probability density of the mixture.

        Parameters
        ----------
        x : array of shape (n, p), or (n,) for a mixture on the line
            The points, as rows.

        Returns
        -------
        array of shape (n,)
            The density at each point.

        Raises
        ------
        ValueError
            If a covariance is singular, so that there is no density.

        Examples
        --------
        >>> import spectral_lib as sl
        >>> sl.Mixture([0.5, 0.5], [0, 10], [1, 4]).density([0, 5, 10]).round(4)
        array([0.1995, 0.0044, 0.0997])
        """
        x = as_rows(x, "x", dim=self.dim)
        total = np.zeros(len(x))
        for a, deviations in enumerate(np.sqrt(self.variances)):
            values, axes = (
                (np.ones(1), None)
                if self.is_diagonal
                else correlation_spectrum(self.covariances[a])
            )
            if deviations.min() == 0 or values.min() == 0:
                raise ValueError(f"covariances[{a}] is singular, so the mixture has no density")
            standard = (x - self.means[a]) / deviations
            white = standard if axes is None else standard @ axes / np.sqrt(values)
            log_volume = np.log(np.sqrt(2 * np.pi) * deviations).sum() + np.log(values).sum() / 2
            total += self.weights[a] * np.exp(-(white**2).sum(axis=1) / 2 - log_volume)
        return total

    @cached_property
    def _roots(self) -> list[Array]:
        if self.is_diagonal:
            return list(np.sqrt(self.variances))
        return [square_root(covariance) for covariance in self.covariances]

    def __repr__(self) -> str:
        return f"Mixture(weights={self.weights.round(4).tolist()}, dim={self.dim})"


def require_mixture(mixture: object) -> Mixture:
    """Refuse anything but a :class:`Mixture`."""
    if not isinstance(mixture, Mixture):
        raise TypeError(f"mixture must be a Mixture, not {type(mixture).__name__}")
    return mixture
