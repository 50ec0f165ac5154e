"""The objects of an image, outlined on the image itself."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from spectral_lib._validation import as_labels
from spectral_lib.cluster.images import ImageElements, Picture, read_image
from spectral_lib.display._engine.pictures import as_picture, draw_outlines

__all__ = ["plot_elements"]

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
    picture, stride = as_picture(pixels)
    if elements is not None:
        n = len(elements)
        classes = np.ones(n, dtype=int) if groups is None else as_labels(groups, n, "groups")
        draw_outlines(picture, elements.label_image[::stride, ::stride], classes)
        if groups is not None and n <= _MOST_NUMBERS:
            badge = {"boxstyle": "circle,pad=0.15", "color": "white", "alpha": 0.85}
            for (x, y), a in zip(elements.positions, classes, strict=True):
                text = ax.text(x, y, str(a + 1), ha="center", va="center", size=7, bbox=badge)
                text.set_in_layout(False)

    ax.imshow(picture.clip(0, 1), extent=(-0.5, width - 0.5, height - 0.5, -0.5))
    ax.set(xlabel="column (pixels)", ylabel="row (pixels)")
