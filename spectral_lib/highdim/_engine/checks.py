"""The conditions under which the theory of high dimension applies."""

import numpy as np

from spectral_lib._validation import Array, Labels
from spectral_lib.mixtures import Mixture, require_mixture

# Beyond these the inner products are far from normal, and the degrees far from their means.
_FEWEST_FEATURES, _LARGEST_SCATTER = 5, 0.25
_USE_SIMULATE = "the theory does not apply. Use simulate, for example with simulated_error"


class OutsideTheory(ValueError):
    """No theory of high dimension describes this mixture and kernel."""


def nonempty_sizes(mixture: Mixture, n: int) -> Labels:
    """Return the class sizes among n points, unless one of them is 0."""
    if not (sizes := require_mixture(mixture).class_sizes(n)).all():
        a = sizes.argmin()
        raise ValueError(
            f"class {a} is empty when n is {n}: its weight is {mixture.weights[a]:.3g}"
        )
    return sizes


def require_many_features(features: float) -> None:
    """Refuse a mixture whose variance lies in a handful of directions."""
    if features < _FEWEST_FEATURES:
        raise OutsideTheory(
            f"mixture has in effect only {features:.1f} features, (tr C)^2 / tr C^2, and with "
            f"fewer than {_FEWEST_FEATURES} {_USE_SIMULATE}"
        )


def require_positive_degrees(degrees: Array, classes: Labels) -> None:
    """Refuse a kernel that gives some typical point a degree with no square root."""
    if (degrees <= 0).any():
        raise ValueError(
            f"kernel gives a typical point of class {classes[degrees.argmin()]} the degree "
            f"{degrees.min():.3g}, but degrees must be positive"
        )


def require_steady_degrees(means: Array, variances: Array, sizes: Array, diagonal: float) -> None:
    """Refuse a kernel whose row sums, without the diagonal, are negligible or vary widely."""
    scatter = np.average(np.sqrt(variances) / np.abs(means).clip(1e-300), weights=sizes)
    if np.abs(means).max() <= 1e-9 * abs(diagonal) or scatter > _LARGEST_SCATTER:
        raise OutsideTheory(
            "kernel sees only the diagonal and the few nearest neighbours of a point, so "
            f"{_USE_SIMULATE}, or widen the kernel"
        )
