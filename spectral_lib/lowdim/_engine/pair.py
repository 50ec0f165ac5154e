"""Checks, Gaussian integrals and a quadrature rule for a mixture of two components."""

from math import exp, hypot, sqrt
from typing import NamedTuple

import numpy as np

from spectral_lib._validation import Array
from spectral_lib.kernels import GaussianKernel
from spectral_lib.lowdim._engine.scaling import in_kernel_widths
from spectral_lib.mixtures import Mixture, require_mixture


class LinePair(NamedTuple):
    """Two components on the line, in units of the kernel's width, with the first mean at 0.

    Here ``h_0`` is the top eigenfunction of the first component.
    """

    pi1: float
    pi2: float
    var1: float
    var2: float
    mean2: float

    @property
    def xi(self) -> float:
        """The number for which ``h_0(x) = xi**0.25 * exp(-x**2 / (xi + 1))``."""
        return sqrt(1 + 4 * self.var1)

    def swapped(self) -> "LinePair":
        """Return the pair with the other component first."""
        return LinePair(self.pi2, self.pi1, self.var2, self.var1, -self.mean2)

    def h0_on_second(self) -> float:
        """Return the norm of ``h_0`` under the second component."""
        return sqrt(sqrt(self.xi) * times_bump(self.mean2, self.var2, 2 / (self.xi + 1))[0])

    def mixture_norm(self, on_second: float) -> float:
        """Return the norm under the mixture of a function that is unit under the first part."""
        return hypot(sqrt(self.pi1), sqrt(self.pi2) * on_second)

    def residual(self) -> float:
        """Return the norm of ``pi2`` times the second operator on ``h_0``, which is a bump."""
        mass, centre, variance = times_bump(self.mean2, self.var2, 1 / (self.xi + 1))
        rate = 1 / (1 + variance)
        squared = self.pi1 * times_bump(centre, self.var1, rate)[0]
        squared += self.pi2 * times_bump(centre - self.mean2, self.var2, rate)[0]
        return float(self.pi2 * self.xi**0.25 * mass * sqrt(rate * squared))


def require_two_components(mixture: Mixture) -> None:
    """Refuse a mixture with any other number of components."""
    if require_mixture(mixture).n_components != 2:
        raise ValueError(
            f"mixture must have 2 components, not {mixture.n_components}: "
            "operator_spectrum bounds the eigenvalues for any number"
        )


def line_pair(mixture: Mixture, kernel: GaussianKernel) -> LinePair:
    """Check both arguments, and refuse a mixture that has not two components on the line."""
    scaled = in_kernel_widths(mixture, kernel)
    require_two_components(mixture)
    if mixture.dim != 1:
        raise ValueError(f"mixture must be on the line, but it has {mixture.dim} features")
    pi1, pi2 = mixture.weights.tolist()
    var1, var2 = scaled.covariances.ravel().tolist()
    return LinePair(pi1, pi2, var1, var2, scaled.offsets(mixture.means[1], mixture.means[0]).item())


def pair_with_two_eigenfunctions(mixture: Mixture, kernel: GaussianKernel) -> LinePair:
    """Refuse also a first component that has no second eigenfunction to guess with."""
    pair = line_pair(mixture, kernel)
    if pair.pi1 == 0:
        raise ValueError("mixture's first component has weight 0: put the other one first")
    if pair.var1 < 1e-100:
        raise ValueError(
            "mixture's first component has no second eigenfunction: "
            "its variance is 0, or next to 0 beside the kernel's width"
        )
    return pair


def times_bump(mean: float, variance: float, rate: float) -> tuple[float, float, float]:
    """Return the mass, mean and variance of ``exp(-rate * x**2)`` times a normal density."""
    shrink = 1 / (1 + 2 * rate * variance)
    return sqrt(shrink) * exp(-rate * shrink * mean**2), shrink * mean, shrink * variance


def trapezoid_rule(weight: float, mean: float, variance: float) -> Array:
    """Return nodes and masses, as rows, fine enough for the density and for the kernel."""
    z = np.linspace(-10, 10, 1 + int(40 * sqrt(1 + 2 * variance)))
    density = np.exp(-(z**2) / 2)
    return np.array([mean + sqrt(variance) * z, weight * density / density.sum()])
