"""Choose the background of an image, and find the objects that lie on it."""

import numpy as np
from scipy import ndimage
from skimage.measure import regionprops
from skimage.morphology import convex_hull_image
from skimage.segmentation import relabel_sequential

from spectral_lib._validation import Array, Labels
from spectral_lib.cluster.images._engine.background import NEAR, Mask, fit_background, flat_regions
from spectral_lib.cluster.images._engine.outlines import depth, outline_objects
from spectral_lib.cluster.images._engine.pixels import border, enlarged, reduced

_GRID = 256
# A share of the range. The tip of a sharp corner differs from its neighbours by less.
_SPECK = 0.6
_LEAST_BLUR, _BLUR_PER_NOISE = 0.7, 20
_FEWEST_ON_A_SURFACE = 3
_SLIVER = 0.025
_LEAST_EXPLAINED = 0.65


def find_objects(
    planes: Array, min_area: float, split: bool, surfaces: bool, max_pixels: int
) -> tuple[Labels, Array]:
    """Return the label image, and the brightness of the background at each object."""
    shrink = min(int(np.ceil(np.sqrt(planes[0].size / max_pixels))), *planes.shape[1:])
    smooth, noise = _smoothed(_without_specks(reduced(planes, shrink)))
    stride = max(1, int(np.sqrt(smooth[0].size) / _GRID))
    best, needed, cluttered = None, 1, False
    for region in flat_regions(smooth[:, ::stride, ::stride])[: None if surfaces else 1]:
        background, deviation, known = fit_background(smooth, region, stride, noise)
        within = enlarged(_extent(known), stride, smooth.shape[1:])
        differences = (smooth - background) / deviation
        contrast = np.abs(differences).max(axis=0) * within
        labels = outline_objects(contrast, _reversals(differences), min_area / shrink**2, split)
        labels, share = _judged(labels, contrast, within)
        if share < _LEAST_EXPLAINED:
            cluttered = True
        elif labels.max() >= needed:
            best, needed = (labels, background), labels.max() + 1
        needed = max(needed, _FEWEST_ON_A_SURFACE)
    if best is None:
        raise ValueError(
            "image is cluttered: most of what stands out in it is not separate objects on a plain "
            "background. Photograph them on a sheet of paper, with a margin round them"
            if cluttered
            else f"image has no objects: no region of {min_area:.0f} pixels or more stands out "
            "from a plain background, or the lighting changes too often across the picture"
        )
    labels, background = best
    grey = background[: 3 if len(planes) > 2 else 1].mean(axis=0)
    under = ndimage.mean(grey, labels, np.arange(1, labels.max() + 1))
    return enlarged(labels, shrink, planes.shape[1:]), under


def _without_specks(planes: Array) -> Array:
    """Replace each pixel that is far from most of its neighbours, as a scanner's specks are."""
    around = ndimage.uniform_filter(planes, (1, 3, 3))
    return np.where(np.abs(planes - around) > _SPECK, around, planes)


def _smoothed(planes: Array) -> tuple[Array, float]:
    """Blur the image as much as its noise requires, and return the noise that is left."""
    detail = planes - ndimage.gaussian_filter(planes, _LEAST_BLUR, axes=(1, 2))
    # For white noise the median of this detail is about half of the standard deviation.
    noise = 2 * float(np.median(np.abs(detail)))
    blur = max(_LEAST_BLUR, _BLUR_PER_NOISE * noise)
    return ndimage.gaussian_filter(planes, blur, axes=(1, 2)), noise / (2 * np.sqrt(np.pi) * blur)


def _reversals(differences: Array) -> Mask:
    """Mark where lighter than the background meets darker, or a colour meets its opposite."""
    marks = np.zeros(differences.shape[1:], dtype=bool)
    for planes, target in (differences, marks), (differences.mT, marks.T):
        target[1:] |= np.einsum("cij,cij->ij", planes[:, 1:], planes[:, :-1]) < 0
    return marks


def _extent(known: Mask) -> Mask:
    """Return the sheet or plate that the background's pixels cover, or else the whole image."""
    parts, _ = ndimage.label(known)
    areas = np.bincount(parts.ravel())
    # Far from the sheet, the fitted surface may meet the table by chance.
    hull = convex_hull_image(known & (10 * areas[parts] > areas[1:].max()))
    if border(hull).mean() > 0.85:
        return np.ones_like(hull)
    return ndimage.binary_erosion(hull, iterations=2, border_value=1)


def _judged(labels: Labels, contrast: Array, within: Mask) -> tuple[Labels, float]:
    """Drop the slivers along the background's edge, and say how well the rest explain the image.

    The second result is the share of all that stands out which does so clearly and lies in
    objects, other than long chains of them that run off the edge. In a cluttered scene it is small.
    """
    margin, side = depth(within), np.sqrt(within.sum())
    kept, explained = labels > 0, 0.0
    for region in regionprops(ndimage.label(kept)[0]):
        pixels = tuple(region.coords.T)
        at_edge = margin[pixels].min() < 2
        if at_edge and margin[pixels].max() < _SLIVER * side:
            kept[pixels] = False
        elif not at_edge or max(region.image.shape) < side / 2:
            explained += contrast[pixels].sum(where=contrast[pixels] > 2 * NEAR)
    share = explained / contrast[contrast > NEAR].sum() if labels.any() else 1.0
    return relabel_sequential(labels * kept)[0], share
