"""The pixels of an image as they are drawn."""

from typing import Any

import numpy as np
from matplotlib.colors import to_rgba_array
from numpy.typing import NDArray
from scipy import ndimage
from skimage.exposure import rescale_intensity

from spectral_lib._validation import Array, Labels

_LONGEST_SIDE = 800


def as_picture(pixels: NDArray[Any]) -> tuple[Array, int]:
    """Return every so many pixels as RGB from 0 to 1, over a grey ground, and that stride."""
    stride = -(-max(pixels.shape[:2]) // _LONGEST_SIDE)
    pixels = pixels[::stride, ::stride].astype(float)
    colours, alpha = np.split(pixels, [1 if pixels.shape[2] < 3 else 3], axis=2)
    picture = rescale_intensity(colours, out_range=(0, 1)) * np.ones(3)
    return 0.85 + (picture - 0.85) * alpha / alpha.max() if alpha.any() else picture, stride


def draw_outlines(picture: Array, labels: Labels, classes: Labels) -> None:
    """Paint the outline of each numbered object in the colour of its class."""
    palette = to_rgba_array([f"C{a}" for a in range(classes.max() + 1)])[classes, :3]
    thickness = 3 + 2 * (max(labels.shape) // 500)
    owner = ndimage.maximum_filter(labels, thickness)
    outline = owner != ndimage.minimum_filter(labels, thickness)
    picture[outline] = palette[owner[outline] - 1]
