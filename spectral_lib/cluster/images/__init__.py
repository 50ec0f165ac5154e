"""The elements of an image: where its objects are, and what they look like."""

from spectral_lib.cluster.images._engine.reading import Picture, read_image
from spectral_lib.cluster.images.elements import ImageElements, image_elements

__all__ = ["ImageElements", "Picture", "image_elements", "read_image"]
