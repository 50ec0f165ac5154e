"""Checks and factors of a mixture's parameters, which do not depend on a feature's units."""

import numpy as np
from numpy.typing import ArrayLike

from spectral_lib._validation import Array, finite_array

# Loose enough for weights and covariances that were computed in float32.
_ROUNDING = 1e-6


def checked_weights(value: ArrayLike) -> Array:
    """Return a copy of the weights, with sum exactly 1."""
    weights = finite_array(value, "weights")
    if weights.ndim != 1:
        raise ValueError(f"weights must have shape (k,), not {weights.shape}")
    if (weights < 0).any():
        raise ValueError(f"weights must not be negative, but one is {weights.min():g}")
    if abs(weights.sum() - 1) > _ROUNDING:
        raise ValueError(f"weights must sum to 1, not {weights.sum():.10g}")
    return weights / weights.sum()


def checked_covariances(value: ArrayLike, k: int, p: int) -> Array:
    """Return a copy of k covariances of p features, in the form given."""
    covariances = finite_array(value, "covariances")
    if covariances.shape not in [(k,), (k, p), (k, p, p)]:
        raise ValueError(
            f"covariances must have shape {(k,)}, {(k, p)} or {(k, p, p)} to match the means, "
            f"not {covariances.shape}"
        )
    for a, covariance in enumerate(covariances):
        variances = np.diag(covariance) if covariance.ndim == 2 else covariance
        if (variances < 0).any():
            raise ValueError(f"covariances[{a}] is not positive semi-definite: a variance is < 0")
        if covariance.ndim == 2:
            _require_symmetric_semidefinite(covariance, f"covariances[{a}]")
    return (covariances + covariances.mT) / 2 if covariances.ndim == 3 else covariances.copy()


def correlation_spectrum(covariance: Array) -> tuple[Array, Array]:
    """Return the eigenpairs of the correlation matrix, with rounding errors set to 0."""
    values, axes = np.linalg.eigh(_correlations(covariance))
    values[values < 1e-15 * len(values) * values[-1]] = 0
    return values, axes


def square_root(covariance: Array) -> Array:
    """Return the symmetric square root, accurate in every feature's own units."""
    values, axes = correlation_spectrum(covariance)
    factor = (axes * np.sqrt(values)).T * np.sqrt(np.diag(covariance))
    # Rotating this factor to the symmetric root, which is unique, gives one sample for a
    # seed whatever signs LAPACK picks. A rotation keeps even tiny columns accurate.
    left, _, right = np.linalg.svd(factor)
    return (left @ right).T @ factor


def _correlations(covariance: Array) -> Array:
    """Divide out the units, so that one tolerance suits every feature. Constant ones get 0."""
    deviations = np.sqrt(np.diag(covariance))
    deviations[deviations == 0] = 1
    return covariance / deviations / deviations[:, None]


def _require_symmetric_semidefinite(covariance: Array, name: str) -> None:
    correlations = _correlations(covariance)
    if np.abs(correlations - correlations.T).max() > _ROUNDING:
        raise ValueError(f"{name} is not symmetric")
    constant = np.diag(covariance) == 0
    if covariance[constant].any() or covariance[:, constant].any():
        raise ValueError(
            f"{name} is not positive semi-definite: a feature of variance 0 has a covariance"
        )
    try:
        np.linalg.cholesky(correlations + _ROUNDING * np.eye(len(covariance)))
    except np.linalg.LinAlgError:
        least = np.linalg.eigvalsh(correlations)[0]
        raise ValueError(
            f"{name} is not positive semi-definite: its correlation matrix has the eigenvalue "
            f"{least:.3g}"
        ) from None
