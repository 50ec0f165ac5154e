"""From each pixel's contrast with the background to the outline of each object."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import ndimage
from skimage.measure import regionprops
from skimage.morphology import local_maxima, reconstruction
from skimage.segmentation import watershed

from spectral_lib._validation import Array, Labels
from spectral_lib.cluster.images._engine.background import NEAR, Mask
from spectral_lib.cluster.images.shapes import shape_features

# A neck narrower than this share of the smaller part's width lies between two objects.
_NECK = 0.8
# Three values of the compactness, which is 1 for an ellipse.
_NEARLY_AN_ELLIPSE = 0.985
_JUST_BELOW_A_TRIANGLE, _JUST_BELOW_A_RECTANGLE = 0.8, 0.92
_CLEAR_CONTRAST, _TINY_SHARE = 20, 0.02


def outline_objects(contrast: Array, reversals: Mask, min_area: float, split: bool) -> Labels:
    """Number the objects from 1, given the contrast in standard deviations of the background."""
    mask = contrast > NEAR
    # A hole is part of an object's pattern, unless plain background shows through it.
    holes, count = ndimage.label(~mask)
    plain = ndimage.binary_erosion(contrast < NEAR / 2, border_value=1)
    is_pattern = np.bincount(holes[plain], minlength=count + 1) < min_area / 2
    mask |= is_pattern[holes] & ndimage.binary_fill_holes(mask)
    pieces = regionprops(_numbered(mask, min_area, lambda r: _pieces(r, reversals, min_area)))
    solid, inside = np.zeros_like(mask), np.zeros_like(mask)
    if not pieces:
        return solid.astype(np.int32)
    # The upper quartile of a piece's contrast is clear of its blurred rim.
    levels = np.array([np.quantile(contrast[each.slice][each.image], 0.75) for each in pieces])
    masses = levels * [each.area for each in pieces]
    usual_level, usual_mass = np.average([levels, masses], axis=1, weights=masses)
    # Dust is both fainter than the objects and far smaller.
    dust = (levels < min(usual_level / 2, _CLEAR_CONTRAST)) & (masses < _TINY_SHARE * usual_mass)
    for piece, level, is_dust in zip(pieces, levels, dust, strict=True):
        if level > 2 * NEAR and not is_dust:
            above = piece.image & (contrast[piece.slice] >= level / 2)
            solid[piece.slice] |= above
            shaded = _core(piece.image, above) & (contrast[piece.slice] >= level / 4)
            parts, _ = ndimage.label(ndimage.binary_fill_holes(above | shaded) & piece.image)
            # Specks in the blur round an object are no part of it.
            large = np.bincount(parts.ravel()) > _TINY_SHARE * piece.area
            inside[piece.slice] |= large[parts] & (parts > 0)
    cut = (lambda r: _simplest_cut(r.image, solid[r.slice], min_area)) if split else None
    return _numbered(inside, min_area, cut)


def _pieces(region: Any, reversals: Mask, min_area: float) -> Labels:
    """Cut a region at its necks, and where light meets dark if both sides look like objects.

    A shadow is a thin crescent, and the pips of a die lie inside it, so neither is cut off.
    """
    sides = ndimage.binary_fill_holes(region.image & ~reversals[region.slice]) & region.image
    large = [side for side in regionprops(ndimage.label(sides)[0]) if side.area >= min_area]
    are_objects = all(shape_features(side)[2] > _JUST_BELOW_A_RECTANGLE for side in large)
    shape = sides if len(large) > 1 and are_objects else region.image
    return _cut_at_necks(shape, shape, min_area)


def _core(piece: Mask, above: Mask) -> Mask:
    """Return what lies inside the blurred rim of a piece, where a low contrast is only shading."""
    inward = depth(piece)
    rings = np.ceil(inward).astype(int).ravel()
    mostly_above = 2 * np.bincount(rings, above.ravel()) > np.bincount(rings)
    return inward > mostly_above.argmax() + 1


def _numbered(mask: Mask, min_area: float, cut: Callable[[Any], Labels] | None) -> Labels:
    """Number the parts that ``cut`` makes of each region, with the holes that each surrounds."""
    labels, count = np.zeros(mask.shape, dtype=np.int32), 0
    for region in regionprops(ndimage.label(mask)[0]):
        if region.area >= min_area:
            may_have_neck = shape_features(region)[2] < _NEARLY_AN_ELLIPSE
            parts = cut(region) if cut and may_have_neck else region.image.astype(np.int32)
            for part in regionprops(parts):
                count += 1
                holes = ndimage.binary_fill_holes(part.image) & ~mask[region.slice][part.slice]
                labels[region.slice][part.slice][part.image | holes] = count
    return labels


def _simplest_cut(shape: Mask, solid: Mask, min_area: float) -> Labels:
    """Cut a region only if its parts are more compact, as touching objects are and limbs are not.

    What is not ``solid`` may be a gap between three objects or a mark on one: both are tried.
    """
    cuts = [_cut_at_necks(shape, part, min_area) for part in (shape, shape & solid)]
    choices = [shape.astype(np.int32), *cuts]
    scores = [sum(r.area * shape_features(r)[2] for r in regionprops(each)) for each in choices]
    return choices[np.argmax(scores) if max(scores) > _JUST_BELOW_A_TRIANGLE * shape.sum() else 0]


def _cut_at_necks(shape: Mask, solid: Mask, min_area: float) -> Labels:
    """Return the parts of a region, by a watershed of the depth inside its ``solid`` part."""
    inward = depth(solid)
    # On a logarithmic scale a neck is a dip of fixed size. The 3 pixels discount a ragged edge.
    height = np.log(inward + 3)
    peaks = local_maxima(reconstruction(height + np.log(_NECK), height))
    markers, count = ndimage.label(peaks & (np.pi * inward**2 >= min_area), np.ones((3, 3)))
    return watershed(-inward, markers, mask=shape) if count > 1 else shape.astype(np.int32)


def depth(mask: Mask) -> Array:
    """Return the distance from each pixel to the nearest one outside the mask."""
    return ndimage.distance_transform_edt(np.pad(mask, 1))[1:-1, 1:-1]
