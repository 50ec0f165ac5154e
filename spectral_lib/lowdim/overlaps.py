"""How much the components of a mixture overlap, as a Gaussian kernel sees them."""

import numpy as np

from spectral_lib._validation import Array, require_memory
from spectral_lib.kernels import GaussianKernel
from spectral_lib.lowdim._engine.scaling import ScaledMixture, in_kernel_widths
from spectral_lib.mixtures import Mixture

__all__ = ["overlaps", "squared_kernel_integrals"]


def squared_kernel_integrals(mixture: Mixture, kernel: GaussianKernel) -> Array:
    r"""Return the k by k matrix of :math:`J_{ab} = \iint K^2 \, dP_a \, dP_b`.

    With :math:`\mu_{ab} = \mu_a - \mu_b` and :math:`A = \omega^2 I + 2 C_a + 2 C_b`,

    .. math:: J_{ab} = \frac{\omega^p}{\sqrt{\det A}} \exp(-\mu_{ab}^\top A^{-1} \mu_{ab}).

    Parameters
    ----------
    mixture : Mixture
        The components, in any dimension. Their weights play no part.
    kernel : GaussianKernel
        The kernel.

    Returns
    -------
    array of shape (k, k)
        The symmetric matrix of integrals, each between 0 and 1.

    Examples
    --------
    >>> import spectral_lib as sl
    >>> from spectral_lib.lowdim.overlaps import squared_kernel_integrals
    >>> mixture = sl.Mixture([0.5, 0.5], [0, 3], [2, 2])
    >>> squared_kernel_integrals(mixture, sl.GaussianKernel(1.0)).round(4)
    array([[0.3333, 0.1226],
           [0.1226, 0.3333]])
    """
    return _scaled_kernel_integrals(in_kernel_widths(mixture, kernel))


def overlaps(mixture: Mixture, kernel: GaussianKernel) -> Array:
    r"""Return the k by k matrix of :math:`r_{ab} = \sqrt{\pi_a \pi_b J_{ab}}`, with zero diagonal.

    Parameters
    ----------
    mixture : Mixture
        The mixture, in any dimension.
    kernel : GaussianKernel
        The kernel.

    Returns
    -------
    array of shape (k, k)
        The symmetric matrix :math:`V` of overlaps.

    Examples
    --------
    >>> import spectral_lib as sl
    >>> from spectral_lib.lowdim.overlaps import overlaps
    >>> overlaps(sl.Mixture([0.5, 0.5], [0, 3], [2, 2]), sl.GaussianKernel(1.0)).round(4)
    array([[0.    , 0.1751],
           [0.1751, 0.    ]])
    """
    return scaled_overlaps(in_kernel_widths(mixture, kernel))


def scaled_overlaps(mixture: ScaledMixture) -> Array:
    """Return the overlaps of a mixture that is measured in kernel widths."""
    integrals = _scaled_kernel_integrals(mixture)
    np.fill_diagonal(integrals, 0)
    return np.sqrt(np.outer(mixture.weights, mixture.weights) * integrals)


def _scaled_kernel_integrals(mixture: ScaledMixture) -> Array:
    k = len(mixture.weights)
    require_memory(3 * k**2, f"mixture has too many components: a matrix of {k} by {k}")
    integrals = np.empty((k, k))
    for a in range(k):
        offsets = mixture.offsets(mixture.means[a:], mixture.means[a])
        spreads = 2 * (mixture.covariances[a:] + mixture.covariances[a])
        if spreads.ndim == 3:
            # On its principal axes the matrix is diagonal, and the formula is a product.
            spreads, axes = np.linalg.eigh(spreads)
            spreads, offsets = np.maximum(spreads, 0), np.einsum("bi,bij->bj", offsets, axes)
        exponents = np.log1p(spreads) / 2 + offsets**2 / (1 + spreads)
        integrals[a, a:] = integrals[a:, a] = np.exp(-exponents.sum(axis=1))
    return integrals
