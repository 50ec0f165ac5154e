"""The spectrum of a sample's kernel matrix."""

from dataclasses import dataclass

from numpy.typing import ArrayLike

from spectral_lib._validation import Array, as_rows, require_memory, whole_number
from spectral_lib.kernels import Kernel
from spectral_lib.samples.matrices import kernel_matrix

__all__ = ["SampleSpectrum", "sample_spectrum"]


@dataclass(frozen=True)
class SampleSpectrum:
    """Leading eigenpairs of :math:`K / n`.

    Examples
    --------
    >>> import spectral_lib as sl
    >>> sl.sample_spectrum([0, 0, 50], sl.GaussianKernel(1), 2).eigenvalues.round(3)
    array([0.667, 0.333])
    """

    #: The eigenvalues, descending.
    eigenvalues: Array
    #: Unit eigenvectors as columns, each with its largest entry positive.
    eigenvectors: Array


def sample_spectrum(X: ArrayLike, kernel: Kernel, count: int) -> SampleSpectrum:
    r"""Return the largest eigenvalues of :math:`K / n`, with unit eigenvectors.

    With a Gaussian kernel of low numerical rank no n by n matrix is formed. The eigenvalues are
    then at most :math:`10^{-8}` too low, so smaller ones than that carry no information.

    Parameters
    ----------
    X : array of shape (n, p), or (n,) for points on a line
        The points.
    kernel : Kernel
        The kernel.
    count : int
        The number of eigenpairs, at most n.

    Returns
    -------
    SampleSpectrum
        The fields ``eigenvalues`` and ``eigenvectors``.

    Examples
    --------
    >>> import spectral_lib as sl
    >>> X, _ = sl.Mixture([1], [0], [1]).sample(100_000, rng=0)
    >>> sl.sample_spectrum(X, sl.GaussianKernel(1.0), 3).eigenvalues.round(2)
    array([0.62, 0.24, 0.09])
    """
    X, count = as_rows(X), whole_number(count, "count")
    if count > len(X):
        raise ValueError(f"count is {count}, but X has only {len(X)} rows")
    require_memory(3 * len(X) * count, f"count is too large: {count} vectors of length {len(X)}")
    values, vectors = kernel_matrix(X, kernel, tolerance=1e-8, entrywise=False).eigenpairs(count)
    return SampleSpectrum(values / len(X), vectors)
