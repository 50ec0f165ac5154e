"""The background of an image: a smooth surface through the pixels that belong to no object."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.interpolate import BSpline
from scipy.linalg import solve
from scipy.special import ndtri

from spectral_lib._validation import Array
from spectral_lib.cluster.images._engine.pixels import border

Mask: TypeAlias = NDArray[np.bool_]

#: A pixel within this many standard deviations of the surface is background.
NEAR = 3
_LEAST_DEVIATION = 0.008
_LEAST_SHARE_OF_IMAGE = 0.1
_SPLINES = 12
# A stiff surface comes first, so that it cannot bend into an object taken for background.
_STIFFNESS = np.geomspace(10, 1e-4, 10)


def flat_regions(planes: Array) -> list[Mask]:
    """Return the large regions without edges, those with most of the image's border first."""
    steps = ndimage.morphological_gradient(planes, size=(1, 3, 3)).max(axis=0)
    # Blank margins and burnt-out paper say nothing about the texture of the rest.
    texture = np.quantile(np.append(steps[steps > 0], 0), 0.25)
    regions, _ = ndimage.label(steps <= 2.5 * texture + _LEAST_DEVIATION)
    shares = np.bincount(regions.ravel())[1:] / regions.size
    on_border = np.bincount(border(regions), minlength=len(shares) + 1)[1:]
    first, *others = np.argsort(-shares - 2 * on_border / sum(regions.shape))
    large = [label for label in others if shares[label] > _LEAST_SHARE_OF_IMAGE]
    return [regions == label + 1 for label in [first, *large]]


def fit_background(
    planes: Array, known: Mask, stride: int, noise: float
) -> tuple[Array, Array, Mask]:
    """Fit a surface to a flat region, and let the region grow over the pixels that agree with it.

    The fit uses every ``stride``-th row and column, and ``known`` marks the region among those.
    Returns the surface, each plane's standard deviation about it, and the grown region.
    """
    grid = planes[:, ::stride, ::stride].astype(np.float64)
    rows, columns = (_spline_basis(side) for side in planes.shape[1:])
    for stiffness in _STIFFNESS:
        coefficients = _fit_spline(grid, known, rows[::stride], columns[::stride], stiffness)
        errors = np.abs(grid - rows[::stride] @ coefficients @ columns[::stride].T)
        # Half of a normal variable's absolute values lie below its upper quartile.
        deviation = np.median(errors[:, known], axis=1) / ndtri(0.75)
        deviation = np.maximum(deviation, max(noise, _LEAST_DEVIATION))[:, None, None]
        near = (errors < NEAR * deviation).all(axis=0)
        # The rim of an object is nearly background, but errs to one side.
        inner = ndimage.binary_erosion(near, border_value=1)
        known = inner if 4 * inner.sum() > near.sum() else near if near.any() else known
    return (rows @ coefficients).astype(np.float32) @ columns.T.astype(np.float32), deviation, known


def _spline_basis(length: int) -> Array:
    degree = 3
    places = (np.arange(length) + 0.5) * ((_SPLINES - degree) / length)
    return BSpline.design_matrix(places, np.arange(-degree, _SPLINES + 1.0), degree).toarray()


def _fit_spline(grid: Array, known: Mask, rows: Array, columns: Array, stiffness: float) -> Array:
    """Return the spline coefficients, for each plane, of a penalised least-squares fit."""
    weights = known * (_SPLINES**2 / known.sum())
    normal = np.einsum(
        "yi,yk,yx,xj,xl->ijkl", rows, rows, weights, columns, columns, optimize=("greedy", 1e7)
    ).reshape(_SPLINES**2, -1)
    identity = np.eye(_SPLINES)
    # The small penalty on slopes keeps the surface level far from any known pixel.
    slopes, bends = np.diff(identity, 1), np.diff(identity, 2)
    roughness = stiffness * (bends @ bends.T + 0.01 * slopes @ slopes.T)
    normal += np.kron(roughness, identity) + np.kron(identity, roughness)
    sums = (rows.T @ (grid * weights) @ columns).reshape(len(grid), -1)
    return solve(normal, sums.T, assume_a="pos").T.reshape(-1, _SPLINES, _SPLINES)
