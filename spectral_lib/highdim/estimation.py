"""A mixture that behaves like the population behind a labelled set.

With as many features as rows no estimate of a covariance matrix is close to the truth. But the
Laplacian sees only a few numbers, such as traces of products, and those can be estimated well.
So we estimate the numbers, and build a mixture that has them.
"""

from numpy.typing import ArrayLike

from spectral_lib._validation import as_labels, as_rows
from spectral_lib.highdim._engine.population import estimate_population
from spectral_lib.mixtures import Mixture

__all__ = ["estimate_mixture"]


def estimate_mixture(X: ArrayLike, y: ArrayLike) -> Mixture:
    r"""Return a mixture whose samples cluster like new rows from the source of ``X``.

    The sample moments of :meth:`~spectral_lib.Mixture.from_labels` have two biases when p is not
    far below the class sizes :math:`N_a`. Noise adds :math:`\operatorname{tr} C_a / N_a` to the
    squared norm of a mean, and it spreads the spectrum of a covariance. Here the directions of
    large variance, which stand out of that noise, keep their full class covariances, with the
    eigenvalues deflated. The other directions get simple covariances and means that match
    unbiased estimates of :math:`\operatorname{tr} C_a`, :math:`\operatorname{tr} C_a C_b`,
    :math:`\operatorname{tr} C^3`, :math:`M^\top M`, and :math:`M^\top C_a M`.

    The result has its own axes and origin, so its features are not those of ``X``. It suits
    kernels of the plain distance: apply any feature weights to ``X`` first. The noise that remains
    can create faint spikes beside a bulk or the atom, so predict errors from the leading spikes,
    as :func:`~spectral_lib.highdim.kernel_search.predicted_error` does.

    Parameters
    ----------
    X : array of shape (N, p)
        The labelled rows.
    y : array of shape (N,)
        Their classes, with at least four rows in each. Their shares become the weights.

    Returns
    -------
    Mixture
        One component for each class, in the order of the sorted labels.

    Examples
    --------
    >>> import numpy as np
    >>> import spectral_lib as sl
    >>> from spectral_lib.highdim.estimation import estimate_mixture
    >>> truth = sl.Mixture([0.5, 0.5], 2 * np.eye(2, 800), [1, 1])
    >>> X, y = truth.sample(400, rng=0)
    >>> for mixture in truth, sl.Mixture.from_labels(X, y), estimate_mixture(X, y):
    ...     print(np.linalg.norm(mixture.means[0] - mixture.means[1]).round())
    3.0
    4.0
    3.0
    """
    X = as_rows(X)
    return estimate_population(X, as_labels(y, len(X))).mixture()
