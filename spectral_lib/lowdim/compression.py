"""A mixture's kernel operator, compressed to the leading eigenfunctions of its components."""

from dataclasses import dataclass

from spectral_lib._validation import Array, require_memory, whole_number
from spectral_lib.kernels import GaussianKernel
from spectral_lib.lowdim._engine.basis import accurate_bases
from spectral_lib.lowdim._engine.inner_products import compressed
from spectral_lib.lowdim._engine.scaling import in_kernel_widths
from spectral_lib.lowdim.overlaps import scaled_overlaps
from spectral_lib.mixtures import Mixture

__all__ = ["Compression", "compress"]


@dataclass(frozen=True)
class Compression:
    """A finite part of the kernel operator, with the size of what it leaves out.

    Examples
    --------
    >>> import spectral_lib as sl
    >>> from spectral_lib.lowdim.compression import compress
    >>> small = compress(sl.Mixture([0.5, 0.5], [0, 3], [2, 2]), sl.GaussianKernel(1.0), 4)
    >>> small.matrix.shape, round(small.tail, 5), round(small.coupling, 4)
    ((8, 8), 0.03125, 0.0538)
    """

    #: The compression, with one block of rows for each component of positive weight.
    matrix: Array
    #: The sum over components of weight times the first eigenvalue left out.
    tail: float
    #: The Hilbert-Schmidt norm of what the blocks above the diagonal leave out, rounded up.
    coupling: float


def compress(mixture: Mixture, kernel: GaussianKernel, size: int) -> Compression:
    r"""Compress the kernel operator to the first ``size`` eigenfunctions of each component.

    The entry for function :math:`i` of component :math:`a` and function :math:`j` of :math:`b` is

    .. math:: \sqrt{\pi_a \pi_b} \, \lambda_i^{(a)} \int \phi_i^{(a)} \phi_j^{(b)} \, dP_b.

    Parameters
    ----------
    mixture : Mixture
        The mixture, in any dimension.
    kernel : GaussianKernel
        The kernel.
    size : int
        The number of functions for each component. A point mass has only one, and components
        with full covariances stop at Hermite degree 100.

    Returns
    -------
    Compression
        The ``matrix``, whose eigenvalues are the Ritz values, with the ``tail`` and ``coupling``
        that the Ritz enclosure needs.

    Examples
    --------
    >>> import spectral_lib as sl
    >>> from spectral_lib.lowdim.compression import compress
    >>> small = compress(sl.Mixture([0.5, 0.5], [0, 3], [2, 2]), sl.GaussianKernel(1.0), 1)
    >>> small.matrix.round(4), round(small.tail, 4)
    (array([[0.25  , 0.0558],
           [0.0558, 0.25  ]]), 0.25)
    """
    scaled = in_kernel_widths(mixture, kernel).without_empty_components()
    rows = whole_number(size, "size") * len(scaled.weights)
    require_memory(2 * rows**2, f"size is too large: a compression of {rows} by {rows}")
    return Compression(*compressed(accurate_bases(scaled, size), scaled, scaled_overlaps(scaled)))
