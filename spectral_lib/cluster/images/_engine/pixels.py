"""The pixels of an image as planes of numbers from 0 to 1."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from spectral_lib._validation import Array, require_memory


def unit_planes(pixels: NDArray[Any]) -> Array:
    """Return the colours of an (h, w, c) image as planes, and then its opacity if that varies.

    The colours are multiplied by the opacity, so a transparent area is one more flat background.
    """
    require_memory(3 * pixels.size, f"image is too large: shape {pixels.shape}", itemsize=4)
    planes = np.moveaxis(pixels, 2, 0)
    if len(planes) % 2:
        return _unit_range(planes, planes)
    colours, alpha = planes[:-1], planes[-1:]
    if not alpha.any():
        raise ValueError("image has no objects: it is wholly transparent")
    if alpha.min() == alpha.max():
        return _unit_range(colours, colours)
    opacity = _unit_range(alpha, alpha)
    return np.concatenate([_unit_range(colours, colours[:, opacity[0] > 0]) * opacity, opacity])


def _unit_range(planes: NDArray[Any], visible: NDArray[Any]) -> Array:
    # Halving first keeps the difference of any two floats finite.
    low, high = float(visible.min()) / 2, float(visible.max()) / 2
    scaled = np.zeros(planes.shape, dtype=np.float32)
    if high - low > 1e-13 * abs(high):
        for plane, target in zip(planes, scaled, strict=True):
            target[:] = (plane / 2 - low) / (high - low)
    return scaled


def reduced(planes: Array, factor: int) -> Array:
    """Average each plane over squares whose side is ``factor`` pixels."""
    height, width = (side // factor for side in planes.shape[1:])
    rows = planes[:, : height * factor].reshape(len(planes), height, factor, -1).mean(axis=2)
    return np.mean([rows[:, :, first : width * factor : factor] for first in range(factor)], axis=0)


def enlarged(plane: NDArray[Any], factor: int, shape: tuple[int, ...]) -> NDArray[Any]:
    """Repeat each pixel ``factor`` times each way, and the last ones until ``shape`` is filled."""
    for axis, side in enumerate(shape):
        plane = plane.take(np.arange(side) // factor, axis, mode="clip")
    return plane


def border(plane: NDArray[np.generic]) -> NDArray[np.intp]:
    """Return the pixels along the four sides."""
    return np.concatenate([plane[0], plane[-1], plane[:, 0], plane[:, -1]], dtype=np.intp)
