"""From an image to the positions and features of its objects."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from skimage.measure import regionprops

from spectral_lib._validation import Array, Labels, positive_number, whole_number
from spectral_lib.cluster.images._engine.pixels import border, unit_planes
from spectral_lib.cluster.images._engine.reading import Picture, read_image
from spectral_lib.cluster.images._engine.search import find_objects
from spectral_lib.cluster.images.shapes import shape_features


@dataclass(frozen=True, eq=False, repr=False)
class ImageElements:
    """The n objects that :func:`~spectral_lib.image_elements` found, roughly from the top down.

    Examples
    --------
    >>> import numpy as np
    >>> import spectral_lib as sl
    >>> image = np.zeros((60, 100))
    >>> image[10:31, 20:41] = image[40:51, 60:91] = 1
    >>> sl.image_elements(image).positions
    array([[30., 20.],
           [75., 45.]])
    """

    #: The centres of mass, of shape (n, 2): column, then row, as ``imshow`` draws them.
    positions: Array
    #: One row of features for each object.
    features: Array
    #: The name of each column of ``features``.
    feature_names: tuple[str, ...]
    #: An integer for each pixel: 0 on the background and ``i + 1`` on object ``i``.
    label_image: Labels
    #: The brightness of the background at each object, which shows how evenly it is lit.
    background: Array
    #: Whether each object touches the border, so that its size and shape may be cut short.
    at_border: NDArray[np.bool_]

    def select(self, *names: str) -> Array:
        """Pick features by name.

        Parameters
        ----------
        *names : str
            One or more of ``feature_names``.

        Returns
        -------
        array of shape (n, len(names))
            Those columns of ``features``, in the order asked for.

        Examples
        --------
        >>> import numpy as np
        >>> import spectral_lib as sl
        >>> image = np.zeros((60, 100))
        >>> image[20:30, 20:60] = 1
        >>> sl.image_elements(image).select("elongation", "size").round(2)
        array([[ 0.75, 22.57]])
        """
        if not names or not set(names) <= set(self.feature_names):
            raise ValueError(f"names must be among {self.feature_names}, not {names}")
        return self.features[:, [self.feature_names.index(name) for name in names]]

    def __len__(self) -> int:
        return len(self.positions)

    def __repr__(self) -> str:
        return f"ImageElements({len(self)} objects: {', '.join(self.feature_names)})"


def image_elements(
    image: Picture,
    *,
    min_area: float | None = None,
    split: bool = True,
    surfaces: bool = True,
    max_pixels: int = 2_000_000,
) -> ImageElements:
    r"""Find the objects that lie on the plain background of an image, and measure them.

    An object is a region that differs in brightness or colour from a smooth surface fitted to
    the background, by six times the background's standard deviation and by a twentieth of the
    image's range. It may be lighter or darker, the lighting may be uneven, and the background
    may be transparent. Its outline is drawn at half of its own contrast. Left out are dust,
    which is faint and far smaller than the usual object, and slivers along the border.

    A shadow or a stain is taken for an object or a part of one. Objects that touch without a
    neck, such as two squares side by side, are parted only if one is lighter than the background
    and the other darker. One that overhangs the rim of a sheet or a plate is cut short there.
    Draw the outlines before you trust the features.

    With :math:`A` an object's area and :math:`s_1 \ge s_2` the standard deviations of its pixels
    along its principal axes, the features are:

    ``size``
        The diameter :math:`2\sqrt{A/\pi}` of a disc of the same area, in pixels.
    ``brightness``
        The mean of :math:`(R + G + B)/3`, or of the grey level, on a scale where the image's
        least value is 0 and its greatest is 1.
    ``red-green``, ``yellow-blue``
        The means of :math:`R - G` and :math:`(R + G)/2 - B`, if the image has three colours.
    ``elongation``
        :math:`1 - s_2/s_1`, which is 0 for a disc or a square and nearly 1 for a needle.
    ``compactness``
        :math:`A/(4\pi s_1 s_2)`, which is 1 for any ellipse, 0.955 for any rectangle and 0.827
        for any triangle.

    Parameters
    ----------
    image : file name, Pillow image, or array of shape (h, w) or (h, w, c)
        A photograph or a scan in any format that Pillow reads, which is turned the right way up.
        Or its pixels: grey, grey with opacity, RGB or RGBA, as numbers in any range.
    min_area : float, optional
        The fewest pixels in an object, 12 by default. Raise it to leave out crumbs.
    split : bool
        Whether to cut a region at its necks when that gives compact pieces, which parts objects
        that touch. Turn it off for objects that are shaped like a dumb-bell.
    surfaces : bool
        Whether to look for the objects on a sheet or a plate that lies on the outer background,
        if it holds three or more. Turn it off for a close-up of one patterned object, such as a
        die.
    max_pixels : int
        Larger images are searched at a reduced size. A 12-megapixel photograph is reduced
        threefold by default, so that objects under 12 pixels across come out too large, and
        those under 6 may be missed.

    Returns
    -------
    ImageElements
        The positions, the features with their names, and the label image.

    Raises
    ------
    ValueError
        If the image cannot be read, has no objects, or is cluttered, as a street or a portrait is.

    Examples
    --------
    >>> import spectral_lib as sl
    >>> from skimage.data import coins
    >>> elements = sl.image_elements(coins())  # or sl.image_elements("my-photograph.jpg")
    >>> elements
    ImageElements(24 objects: size, brightness, elongation, compactness)
    >>> print(f"{elements.select('size').max():.0f} pixels across the largest")
    63 pixels across the largest
    """
    min_area = 12 if min_area is None else positive_number(min_area, "min_area")
    max_pixels = whole_number(max_pixels, "max_pixels")
    planes = unit_planes(read_image(image))
    # The holes in a cut-out are not objects that lie on it.
    surfaces = surfaces and (len(planes) % 2 == 1 or planes[-1].mean() > 0.5)
    labels, background = find_objects(planes, min_area, split, surfaces, max_pixels)

    regions = regionprops(labels)
    size, elongation, compactness = np.transpose([shape_features(each) for each in regions])
    means = np.transpose([planes[:, *each.coords.T].mean(axis=1, dtype=float) for each in regions])
    if len(means) % 2 == 0:  # the last plane is the opacity, and the others are multiplied by it
        means = means[:-1] / np.maximum(means[-1], 1e-9)
    features = {"size": size, "brightness": means.mean(axis=0)}
    if len(means) > 1:
        red, green, blue = means
        features |= {"red-green": red - green, "yellow-blue": (red + green) / 2 - blue}
    features |= {"elongation": elongation, "compactness": compactness}
    return ImageElements(
        positions=np.array([each.centroid[::-1] for each in regions]),
        features=np.column_stack(list(features.values())),
        feature_names=tuple(features),
        label_image=labels,
        background=background,
        at_border=np.isin([each.label for each in regions], border(labels)),
    )
