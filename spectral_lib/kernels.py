"""Radial kernels and their derivatives."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.polynomial import Chebyshev
from numpy.typing import ArrayLike

from spectral_lib._validation import (
    Array,
    as_rows,
    finite_array,
    finite_number,
    positive_number,
    require_memory,
    whole_number,
)
from spectral_lib.distances import row_blocks, squared_distances


class Derivatives(NamedTuple):
    """The numbers :math:`f, f', f''` at one point, in :math:`x = d^2 / p`."""

    value: float
    slope: float
    curvature: float


class Kernel(ABC):
    """A function of the squared distance between two points. Call it to get its matrix.

    Examples
    --------
    >>> import numpy as np
    >>> import spectral_lib as sl
    >>> kernel = sl.GaussianKernel(1.0)
    >>> kernel([0.0], [0.0, 1.0]).round(3), kernel.profile(np.array([1.0])).round(3)
    (array([[1.   , 0.607]]), array([0.607]))
    """

    #: Whether every matrix of this kernel is known to be positive semi-definite.
    positive_semidefinite = False
    #: The number of features that the kernel was made for, if it has one.
    dim: int | None = None
    #: The factor of each feature's squared difference, if they are not all 1.
    feature_weights: Array | None = None

    def __call__(self, X: ArrayLike, Z: ArrayLike | None = None) -> Array:
        """Return the matrix :math:`K(x_i, z_j)`, without a factor 1/n. ``Z`` defaults to ``X``.

        Returns
        -------
        array of shape (n, m)
            One row for each row of ``X``, and one column for each row of ``Z``.
        """
        X = as_rows(X)
        Z = None if Z is None else self.weigh(as_rows(Z, "Z", dim=X.shape[1]))
        columns = len(X if Z is None else Z)
        require_memory(len(X) * columns, f"X is too large: its {len(X)} by {columns} kernel matrix")
        return self.overwrite(squared_distances(self.weigh(X), Z))

    @property
    def diagonal(self) -> float:
        """The value :math:`K(x, x)`, which is the same at every point."""
        return float(self.profile(np.zeros(1))[0])

    def weigh(self, X: Array) -> Array:
        """Return the rows in the coordinates in which the kernel takes plain distances."""
        self.require_dim(X.shape[1])
        return X if self.feature_weights is None else X * np.sqrt(self.feature_weights)

    def overwrite(self, squared: Array) -> Array:
        """Turn a matrix of squared distances into the kernel's values, in place."""
        # Blocks of rows keep the temporaries of `profile` in the cache.
        for rows in row_blocks(*squared.shape, entries=2**16):
            squared[rows] = self.profile(squared[rows])
        return squared

    def require_dim(self, dim: int) -> None:
        """Refuse data with another number of features than the kernel was made for."""
        if self.dim not in (None, dim):
            argument = "dim" if self.feature_weights is None else "feature_weights"
            raise ValueError(
                f"the kernel's {argument} is for {self.dim} features, but the data have {dim}"
            )

    @abstractmethod
    def profile(self, squared: ArrayLike) -> Array:
        """Return the kernel's value at each squared distance :math:`d^2`.

        Returns
        -------
        array
            The values, in the shape of ``squared``.
        """

    @abstractmethod
    def derivatives(self, tau: float, dim: int) -> Derivatives:
        """Return :math:`f, f', f''` at ``tau``, where the kernel is ``f(d**2 / dim)``.

        Returns
        -------
        Derivatives
            The value, the slope and the curvature.
        """


class GaussianKernel(Kernel):
    r"""The kernel :math:`\exp(-d^2 / (2 \omega^2))`.

    Parameters
    ----------
    width : float
        The width :math:`\omega`. The kernel :math:`f(x) = e^{-x/2}` of :math:`x = d^2/p` has
        width :math:`\sqrt p`.
    feature_weights : array of shape (p,), optional
        Non-negative factors :math:`w_j` in :math:`d^2 = \sum_j w_j (x_j - x'_j)^2`.

    Examples
    --------
    >>> import spectral_lib as sl
    >>> sl.GaussianKernel(2.0)([0.0, 2.0]).round(3)
    array([[1.   , 0.607],
           [0.607, 1.   ]])
    """

    positive_semidefinite = True

    def __init__(self, width: float, *, feature_weights: ArrayLike | None = None) -> None:
        self.width = positive_number(width, "width")
        if not 1e-150 < self.width < 1e150:
            raise ValueError(f"width must have a square that a float can hold, not {width:g}")
        if feature_weights is not None:
            weights = finite_array(feature_weights, "feature_weights").copy()
            if weights.ndim != 1 or (weights < 0).any() or not weights.any():
                raise ValueError("feature_weights must be a vector, none negative and not all 0")
            self.feature_weights, self.dim = weights, len(weights)

    def profile(self, squared: ArrayLike) -> Array:
        exponent = np.asarray(np.multiply(squared, -0.5 / self.width**2))
        # Subnormal numbers are many times slower, so flush all whose product would be one.
        floor = float(np.log(np.finfo(exponent.dtype).tiny)) / 2
        if exponent.min() >= floor:
            return np.exp(exponent, out=exponent)
        return np.exp(np.maximum(exponent, floor)) * (exponent >= floor)

    def derivatives(self, tau: float, dim: int) -> Derivatives:
        self.require_dim(dim)
        rate = dim / (2 * self.width**2)
        value = float(np.exp(-rate * tau))
        return Derivatives(value, -rate * value, rate**2 * value)

    def __repr__(self) -> str:
        if self.feature_weights is None:
            return f"GaussianKernel({self.width:.4g})"
        return f"GaussianKernel({self.width:.4g}, feature_weights={self.feature_weights.tolist()})"


class QuadraticKernel(Kernel):
    r"""The parabola with given :math:`f, f', f''` at :math:`\tau`, in :math:`x = d^2 / p`.

    Parameters
    ----------
    value, slope, curvature : float
        :math:`f(\tau)`, :math:`f'(\tau)` and :math:`f''(\tau)`.
    tau : float
        The point :math:`\tau`, usually ``mixture.tau`` or ``estimate_tau(X)``.
    dim : int
        The number of features :math:`p`.

    Examples
    --------
    >>> import spectral_lib as sl
    >>> sl.QuadraticKernel(4, -1, 2, tau=2, dim=1)([0.0], [0.0, 2.0])
    array([[10.,  6.]])
    """

    dim: int

    def __init__(
        self, value: float, slope: float, curvature: float, *, tau: float, dim: int
    ) -> None:
        self.value = finite_number(value, "value")
        self.slope = finite_number(slope, "slope")
        self.curvature = finite_number(curvature, "curvature")
        self.tau = positive_number(tau, "tau")
        self.dim = whole_number(dim, "dim")

    def profile(self, squared: ArrayLike) -> Array:
        offset = np.divide(squared, self.dim) - self.tau
        return self.value + offset * (self.slope + offset * (self.curvature / 2))

    def derivatives(self, tau: float, dim: int) -> Derivatives:
        self.require_dim(dim)
        value = float(self.profile(np.asarray(tau * dim)))
        return Derivatives(value, self.slope + self.curvature * (tau - self.tau), self.curvature)

    def __repr__(self) -> str:
        numbers = f"{self.value:.4g}, {self.slope:.4g}, {self.curvature:.4g}"
        return f"QuadraticKernel({numbers}, tau={self.tau:.4g}, dim={self.dim})"


class RadialKernel(Kernel):
    """Any smooth function :math:`f` of :math:`x = d^2 / p`.

    Parameters
    ----------
    f : callable
        Takes an array of values of :math:`x` and returns an array of the same shape. Its
        derivatives are found numerically.
    dim : int
        The number of features :math:`p`.

    Examples
    --------
    >>> import numpy as np
    >>> import spectral_lib as sl
    >>> cauchy = sl.RadialKernel(lambda x: 1 / (1 + x), dim=100)
    >>> np.round(cauchy.derivatives(1.0, 100), 8)
    array([ 0.5 , -0.25,  0.25])
    """

    dim: int

    def __init__(self, f: Callable[[Array], ArrayLike], *, dim: int) -> None:
        if not callable(f):
            raise TypeError(f"f must be a function, not {type(f).__name__}")
        self.f = f
        self.dim = whole_number(dim, "dim")

    def profile(self, squared: ArrayLike) -> Array:
        values = finite_array(self.f(np.divide(squared, self.dim)), "the result of f")
        if values.shape != np.shape(squared):
            raise ValueError("f must return one value for each entry of its argument")
        return values

    def derivatives(self, tau: float, dim: int) -> Derivatives:
        self.require_dim(dim)
        tau = positive_number(tau, "tau")
        # Differentiate an interpolant, on the widest interval where it is exact to rounding.
        for radius in tau * 0.5 ** np.arange(1, 12):
            fit = Chebyshev.interpolate(
                lambda x: self.profile(x * dim), 20, domain=[tau - radius, tau + radius]
            )
            rounding = 1e-14 * np.abs(fit.coef).max()
            if np.abs(fit.coef[-4:]).max() <= rounding:
                fit = fit.trim(rounding)
                found = np.array([fit.deriv(order)(tau) for order in range(3)])
                found[np.abs(found) * radius ** np.arange(3) < 100 * rounding] = 0
                return Derivatives(*found.tolist())
        raise ValueError(f"f is not smooth at tau = {tau:g}, so it has no derivatives there")

    def __repr__(self) -> str:
        return f"RadialKernel({getattr(self.f, '__name__', 'f')}, dim={self.dim})"


def require_kernel(kernel: object) -> Kernel:
    """Refuse anything but one of this module's kernels."""
    if not isinstance(kernel, Kernel):
        raise TypeError(
            f"kernel must be a GaussianKernel, QuadraticKernel or RadialKernel, not {kernel!r}"
        )
    return kernel
