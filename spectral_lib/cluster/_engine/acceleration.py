"""The Rayleigh-Ritz step and the Chebyshev polynomials of the normalised iteration."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.linalg import qr

from spectral_lib._validation import Array, finite_array

_MAX_DEGREE = 1000


def as_product(operator: Any) -> tuple[Callable[[Array], Array], int, float]:
    """Return the product with a block, the number of rows, and the residual due to rounding."""
    if not hasattr(operator, "dtype"):
        operator = finite_array(operator, "operator")
    if len(shape := operator.shape) != 2 or shape[0] != shape[1]:
        raise ValueError(f"operator must be a square array or LinearOperator, not of shape {shape}")
    if np.dtype(operator.dtype).kind == "c":
        raise ValueError("operator must be real, not complex")
    precision = np.float32 if operator.dtype == np.float32 else np.float64

    def multiply(block: Array) -> Array:
        return np.asarray(operator @ block.astype(precision, copy=False), dtype=np.float64)

    return multiply, shape[0], float(np.finfo(precision).eps) ** 0.75


def rayleigh_ritz(multiply: Callable[[Array], Array], block: Array) -> tuple[Array, Array, Array]:
    """Return the Ritz values of the block's span, descending, the Ritz vectors and their images."""
    # Householder's method returns orthonormal columns even when the block has lost rank.
    basis = np.ascontiguousarray(qr(block, mode="economic", check_finite=False)[0])
    moved = multiply(basis)
    if not np.isfinite(moved).all():
        raise ValueError("operator contains NaN or infinity")
    compression = basis.T @ moved
    if np.abs(compression - compression.T).max() > 1e-4:
        raise ValueError("operator is not symmetric")
    values, rotation = np.linalg.eigh(compression)
    rotation = rotation[:, ::-1].copy()
    return values[::-1], basis @ rotation, moved @ rotation


def chebyshev_steps(
    multiply: Callable[[Array], Array],
    ritz: tuple[Array, Array, Array],
    errors: Array,
    count: int,
    lowest: float,
    degree: int,
    rounding: float,
) -> tuple[Array, int]:
    """Apply the polynomial that stays within 1 on the unwanted eigenvalues and grows fastest above.

    ``errors`` holds the residual of each Ritz pair. Returns the new block and the degree used.
    """
    values, block, moved = ritz
    # Leading columns that are eigenvectors already are set aside and projected away, so that a
    # far larger eigenvalue does not limit the degree.
    settled = min(int(np.argmax(errors > rounding / 100)), count - 1)
    # An upper end too near the wanted values would stall on a repeated eigenvalue.
    width = min(values[-1] - lowest, (values[count - 1] - lowest) / (1 + 4 / degree**2))
    radius = max(width, rounding) / 2
    centre = lowest + radius
    # Beyond this degree the largest eigenvalue would drown the others in rounding.
    growth = np.arccosh(max(1 + 1e-12, (values[settled] + errors[settled] - centre) / radius))
    degree = int(np.clip(-np.log(rounding) / growth, 1, min(degree, _MAX_DEGREE)))

    known, previous = block[:, :settled].copy(), block[:, settled:].copy()
    current = (moved[:, settled:] - centre * previous) / radius
    for _ in range(degree - 1):
        following = multiply(current) - centre * current
        if settled:
            following -= known @ (known.T @ following)
        previous, current = current, 2 / radius * following - previous
    return np.hstack([known, current]), degree
