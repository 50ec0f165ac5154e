"""Intervals that contain the eigenvalues of a mixture's kernel operator."""

import numpy as np

from spectral_lib._validation import Array
from spectral_lib.kernels import GaussianKernel
from spectral_lib.lowdim._engine.basis import checked_count, component_bases, padded
from spectral_lib.lowdim._engine.scaling import in_kernel_widths
from spectral_lib.lowdim.compression import Compression
from spectral_lib.lowdim.overlaps import overlaps
from spectral_lib.mixtures import Mixture

__all__ = ["merged_eigenvalues", "weyl_bounds"]


def merged_eigenvalues(mixture: Mixture, kernel: GaussianKernel, count: int) -> Array:
    r"""Return the ``count`` largest of all the numbers :math:`\pi_a \lambda_i^{(a)}`.

    They are the mixture's eigenvalues in the limit where its components do not overlap.

    Parameters
    ----------
    mixture : Mixture
        The mixture, in any dimension.
    kernel : GaussianKernel
        The kernel.
    count : int
        How many to return.

    Returns
    -------
    array of shape (count,)
        The numbers, descending, with zeros after the last if there are too few.

    Examples
    --------
    >>> import spectral_lib as sl
    >>> from spectral_lib.lowdim.enclosures import merged_eigenvalues
    >>> mixture = sl.Mixture([0.6, 0.4], [0, 9], [2, 2])
    >>> merged_eigenvalues(mixture, sl.GaussianKernel(1.0), 4)
    array([0.3 , 0.2 , 0.15, 0.1 ])
    """
    scaled = in_kernel_widths(mixture, kernel).without_empty_components()
    bases = component_bases(scaled, checked_count(count, scaled))
    values = np.exp(np.concatenate([basis.log_values for basis in bases]))
    return padded(np.sort(values)[::-1], count)


def weyl_bounds(mixture: Mixture, kernel: GaussianKernel, count: int) -> tuple[Array, Array]:
    r"""Return lower and upper bounds on the ``count`` largest eigenvalues, in closed form.

    This is the Weyl bound. With :math:`\tilde\lambda_j` the merged eigenvalues and :math:`V` the
    matrix of overlaps, :math:`|\lambda_j - \tilde\lambda_j| \le \|V\|`. Lower bounds are clipped
    at 0, and no allowance is made for rounding.

    Parameters
    ----------
    mixture : Mixture
        The mixture, with any number of components and in any dimension.
    kernel : GaussianKernel
        The kernel.
    count : int
        How many eigenvalues to bound.

    Returns
    -------
    lower, upper : arrays of shape (count,)
        The bounds, starting with those on the top eigenvalue.

    Examples
    --------
    >>> import spectral_lib as sl
    >>> from spectral_lib.lowdim.enclosures import weyl_bounds
    >>> mixture = sl.Mixture([0.6, 0.4], [0, 9], [2, 2])
    >>> lower, upper = weyl_bounds(mixture, sl.GaussianKernel(1.0), 2)
    >>> lower.round(4), upper.round(4)
    (array([0.2969, 0.1969]), array([0.3031, 0.2031]))
    """
    merged = merged_eigenvalues(mixture, kernel, count)
    norm = np.linalg.eigvalsh(overlaps(mixture, kernel))[-1]
    return np.maximum(merged - norm, 0), merged + norm


def enclosure_widths(ritz: Array, compression: Compression) -> Array:
    """Return the width of the Ritz enclosure above each Ritz value.

    Its upper end is the larger eigenvalue of ``[[ritz, link], [link, tail]]``.
    """
    link = np.minimum(compression.coupling, np.sqrt(ritz) * np.sqrt(compression.tail))
    half_gap = (ritz - compression.tail) / 2
    return np.hypot(half_gap, link) - half_gap
