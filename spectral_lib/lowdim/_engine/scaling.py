"""A mixture measured in widths of a Gaussian kernel, so that the kernel has width 1."""

from typing import NamedTuple

import numpy as np

from spectral_lib._validation import Array
from spectral_lib.kernels import GaussianKernel
from spectral_lib.mixtures import Mixture, require_mixture

# Lengths up to this can be squared and multiplied without overflow.
_LONGEST = 1e100


class ScaledMixture(NamedTuple):
    """A mixture with the factors that turn its features into kernel widths."""

    weights: Array
    #: The means are not scaled, since only their differences are used: see ``offsets``.
    means: Array
    #: The scaled covariances: shape (k, p) if all are diagonal, and otherwise (k, p, p).
    covariances: Array
    #: The factor for each feature.
    scale: Array

    def offsets(self, points: Array, origin: Array) -> Array:
        """Return ``points - origin``, scaled. Subtracting first keeps a far origin harmless."""
        with np.errstate(over="ignore"):
            halves = (points / 2 - origin / 2) * self.scale
        return 2 * np.clip(halves, -_LONGEST, _LONGEST)

    def without_empty_components(self) -> "ScaledMixture":
        """Return the components of positive weight."""
        kept = self.weights > 0
        return ScaledMixture(
            self.weights[kept], self.means[kept], self.covariances[kept], self.scale
        )


def in_kernel_widths(mixture: Mixture, kernel: GaussianKernel) -> ScaledMixture:
    """Check both arguments, and return the mixture as the kernel sees it."""
    variances = require_mixture(mixture).variances
    if not isinstance(kernel, GaussianKernel):
        raise TypeError(f"kernel must be a GaussianKernel for the closed forms, not {kernel!r}")
    scale = kernel.weigh(np.ones((1, mixture.dim)))[0] / kernel.width
    if (np.sqrt(variances) > _LONGEST**0.5 / np.maximum(scale, 1e-200)).any():
        raise ValueError("the kernel's width is too small: a deviation is over 1e50 times as large")
    if mixture.is_diagonal or np.count_nonzero(mixture.covariances) == np.count_nonzero(variances):
        covariances = variances * scale * scale
    else:
        covariances = mixture.covariances * scale * scale[:, None]
    return ScaledMixture(mixture.weights, mixture.means, covariances, scale)
