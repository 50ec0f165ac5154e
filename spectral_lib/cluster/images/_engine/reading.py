"""An image as an array, however it was stored."""

from os import PathLike
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from spectral_lib._validation import finite_array

Picture: TypeAlias = ArrayLike | str | PathLike[str] | Image.Image


def read_image(image: Picture) -> NDArray[Any]:
    """Return the pixels of an image, the right way up.

    Parameters
    ----------
    image : file name, Pillow image, or array of shape (h, w) or (h, w, c)
        Any file that Pillow reads, such as JPEG, PNG, TIFF, GIF or WebP. Of several frames or
        pages the first is taken. An array may hold booleans, integers or floats in any range.

    Returns
    -------
    array of shape (h, w, c)
        Grey, grey and opacity, RGB, or RGB and opacity, for ``c`` from 1 to 4. A photograph is
        turned as its camera recorded, and a palette or printer's inks become RGB.

    Examples
    --------
    >>> from PIL import Image
    >>> from spectral_lib.cluster.images import read_image
    >>> cyan_ink = Image.new("CMYK", (3, 2), (255, 0, 0, 0))
    >>> pixels = read_image(cyan_ink)
    >>> pixels.shape, pixels[0, 0].tolist()
    ((2, 3, 4), [0, 255, 255, 255])
    """
    if isinstance(image, str | PathLike):
        try:
            with Image.open(image) as opened:
                return read_image(opened)
        except UnidentifiedImageError:
            raise ValueError(
                f"{image} is not in a format that Pillow can read. Some, such as a phone's HEIC, "
                "need a plugin (pillow-heif): save the picture as JPEG or PNG instead"
            ) from None
    if isinstance(image, Image.Image):
        image = ImageOps.exif_transpose(image)
        # Converting integer or float samples would clip them to 8 bits.
        if not image.mode.startswith(("I", "F")):
            image = image.convert("LA" if Image.getmodebase(image.mode) == "L" else "RGBA")
        image = np.asarray(image)
    if not (type(image) is np.ndarray and image.dtype.kind in "biu"):
        image = finite_array(image, "image")
    pixels = np.atleast_3d(image)
    if image.ndim not in (2, 3) or pixels.shape[2] > 4 or image.size == 0:
        raise ValueError(
            f"image must have shape (h, w) or (h, w, c) with c up to 4, not {image.shape}"
        )
    return pixels
