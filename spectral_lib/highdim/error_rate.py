"""The error of k-means on a Gaussian mixture, by integration instead of sampling."""

from scipy.optimize import linear_sum_assignment

from spectral_lib._threads import one_blas_thread
from spectral_lib.highdim._engine.voronoi import cluster_masses
from spectral_lib.mixtures import Mixture, require_mixture

__all__ = ["k_means_error"]


@one_blas_thread()
def k_means_error(mixture: Mixture) -> float:
    r"""Return the share of a mixture that k-means puts in the wrong cluster.

    The k centres minimise the mean squared distance under the mixture itself, and clusters are
    matched to components in the best way. The mass and the mean of a cluster are integrated
    exactly along parallel lines, and over the lines by a fixed quasi-Monte Carlo rule. The
    result is the same on every call. With two components or one dimension one line is enough,
    and otherwise the rule's error is a few times :math:`10^{-4}`.

    Parameters
    ----------
    mixture : Mixture
        A mixture in a few dimensions. Its covariances may be singular.

    Returns
    -------
    float
        The share, from 0 to 1.

    Examples
    --------
    >>> import spectral_lib as sl
    >>> from spectral_lib.highdim.error_rate import k_means_error
    >>> round(k_means_error(sl.Mixture([0.5, 0.5], [-1, 1], [1, 1])), 6)  # Phi(-1)
    0.158655
    """
    if require_mixture(mixture).n_components == 1:
        return 0.0
    table = cluster_masses(mixture)
    return max(0.0, 1 - float(table[linear_sum_assignment(table, maximize=True)].sum()))
