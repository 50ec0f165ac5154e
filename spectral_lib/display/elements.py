"""The objects of an image, outlined on the image itself."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from numpy.typing import ArrayLike
from scipy import ndimage
from skimage.exposure import rescale_intensity

from spectral_lib.cluster.images import ImageElements, Picture, read_image
from spectral_lib.validation import as_labels

__all__ = ["plot_elements"]

_LONGEST_SIDE = 800
_MOST_NUMBERS = 60


def plot_elements(
    ax: Axes,
    image: Picture,
    elements: ImageElements | None = None,
    groups: ArrayLike | None = None,
) -> None:
    """Draw an image, with an outline round each of its objects.

    Parameters
    ----------
    ax : matplotlib axes
        Where to draw. Its coordinates become those of ``elements.positions``.
    image : file name, Pillow image or array
        Any image that :func:`~spectral_lib.image_elements` takes.
    elements : ImageElements, optional
        Its objects. Without them the image is drawn alone.
    groups : array of shape (n,), optional
        A group for each object. The sorted groups get the colours C0, C1 and so on, and up to 60
        objects also show their group's number, from 1.

    Returns
    -------
    None
        The picture is drawn on ``ax``.

    Examples
    --------
    >>> import spectral_lib as sl
    >>> from matplotlib.figure import Figure
    >>> from skimage.data import coins
    >>> from spectral_lib.display.elements import plot_elements
    >>> ax, elements = Figure().subplots(), sl.image_elements(coins())
    >>> plot_elements(ax, coins(), elements, elements.select("size")[:, 0] > 50)
    >>> [text.get_text() for text in ax.texts[:4]]
    ['2', '1', '1', '1']
    """
    pixels = read_image(image)
    height, width = pixels.shape[:2]
    if elements is not None and elements.label_image.shape != (height, width):
        raise ValueError(f"elements are not those of this image of {height} by {width} pixels")
    stride = -(-max(height, width) // _LONGEST_SIDE)
    pixels = pixels[::stride, ::stride].astype(float)
    colours, alpha = np.split(pixels, [1 if pixels.shape[2] < 3 else 3], axis=2)
    picture = rescale_intensity(colours, out_range=(0, 1)) * np.ones(3)
    if alpha.any():
        picture = 0.85 + (picture - 0.85) * alpha / alpha.max()

    if elements is not None:
        n = len(elements)
        classes = np.ones(n, dtype=int) if groups is None else as_labels(groups, n, "groups")
        palette = to_rgba_array([f"C{a}" for a in range(classes.max() + 1)])[classes, :3]
        labels = elements.label_image[::stride, ::stride]
        thickness = 3 + 2 * (max(labels.shape) // 500)
        owner = ndimage.maximum_filter(labels, thickness)
        outline = owner != ndimage.minimum_filter(labels, thickness)
        picture[outline] = palette[owner[outline] - 1]
        if groups is not None and n <= _MOST_NUMBERS:
            badge = {"boxstyle": "circle,pad=0.15", "color": "white", "alpha": 0.85}
            for (x, y), a in zip(elements.positions, classes, strict=True):
                text = ax.text(x, y, str(a + 1), ha="center", va="center", size=7, bbox=badge)
                text.set_in_layout(False)

    ax.imshow(picture.clip(0, 1), extent=(-0.5, width - 0.5, height - 0.5, -0.5))
    ax.set(xlabel="column (pixels)", ylabel="row (pixels)")
