"""The error of spectral clustering on new data, forecast from a labelled set."""

import copy
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from spectral_lib._validation import Seed, as_labels, as_rows, whole_number
from spectral_lib.highdim._engine.checks import OutsideTheory, nonempty_sizes
from spectral_lib.highdim._engine.population import Population, estimate_population
from spectral_lib.highdim._engine.two_sample import distinct_classes
from spectral_lib.highdim.kernel_search import predicted_error
from spectral_lib.highdim.model import SpikedModel
from spectral_lib.highdim.simulation import clustering_error, simulate
from spectral_lib.kernels import Kernel, require_kernel
from spectral_lib.mixtures import Mixture

__all__ = ["forecast_error"]

_POINTS_IN_ALL_DRAWS = 16_000
_LARGEST_SIMULATED = 4_000
# Below this p / n the error has settled, and a theory for large p has nothing to add.
_NEGLIGIBLE_RATIO = 0.01


def forecast_error(
    X: ArrayLike,
    y: ArrayLike,
    kernel: Kernel,
    n: int,
    *,
    ranks: Sequence[int] = (),
    draws: int | None = None,
    rng: Seed = 0,
    n_jobs: int | None = None,
    limit: bool = False,
) -> float:
    r"""Forecast the error of spectral clustering on ``n`` new rows from the source of ``X``.

    The algorithm is k-means on the k - 1 leading unit eigenvectors of :math:`L'`, the classes
    have the shares that they have in ``y``, and the result is the expected share of rows in the
    wrong cluster. Putting the sample's own means and covariances into the theory can be off by
    0.1 and more when p is near N, so this function does not.

    If ``n`` is at most N / 2, it clusters subsets of the rows, which assumes nothing. Otherwise
    it clusters samples from the bias-corrected model of
    :func:`~spectral_lib.highdim.estimation.estimate_mixture`, resampling the rows themselves on
    the directions of large variance, where real data are least Gaussian. Beyond 4,000 rows the
    spiked model supplies the further change with ``n``. Classes that a kernel two-sample test does
    not set three standard errors apart are modelled as one, so labels of noise give no signal.

    Parameters
    ----------
    X : array of shape (N, p)
        The labelled rows.
    y : array of shape (N,)
        Their classes.
    kernel : Kernel
        The kernel.
    n : int
        The number of new rows, above or below N.
    ranks : sequence of int, optional
        Other eigenvectors to use: 0 is that of the largest eigenvalue and -1 that of the
        smallest. With :math:`f' = 0`, for example, the largest is often noise.
    draws : int, optional
        The number of samples to cluster. The default keeps their noise near 0.005 unless
        k-means is unstable.
    rng, n_jobs
        As for :func:`~spectral_lib.simulate`.
    limit : bool
        As for :class:`~spectral_lib.SpikedModel`. It matters only beyond 4,000 rows.

    Returns
    -------
    float
        The expected share of the new rows in the wrong cluster.

    Notes
    -----
    The labelled set is itself a sample, and no correction removes that noise. With two classes
    of 500 rows, 784 features and a true error of 0.21, the forecast's standard deviation is
    0.017. It is larger with fewer rows, and near a phase transition.

    Examples
    --------
    The true error here is about 0.08.

    >>> import numpy as np
    >>> import spectral_lib as sl
    >>> X, y = sl.Mixture([0.5, 0.5], 2.3 * np.eye(2, 200), [1, 1]).sample(300, rng=0)
    >>> round(sl.forecast_error(X, y, sl.GaussianKernel(14.0), 300, draws=10), 1)
    0.1
    """
    X = require_kernel(kernel).weigh(as_rows(X))
    labels, n = as_labels(y, len(X)), whole_number(n, "n", least=2)
    counts = np.bincount(labels)
    k = len(counts)
    if k < 2:
        raise ValueError("y must have at least 2 classes")
    shares = Mixture(counts / len(X), np.zeros(k), np.zeros(k))
    nonempty_sizes(shares, n)
    # The weights are in X now, and the model has axes of its own.
    kernel = copy.copy(kernel)
    kernel.feature_weights = None

    has_spare_rows = 2 * n <= len(X)
    # A model would take a chance difference between two classes for a real one, so classes that
    # the labelled rows do not tell apart share one source.
    needs_model = not has_spare_rows or n > _LARGEST_SIMULATED
    sources = distinct_classes(X, labels, kernel) if needs_model else np.arange(k)
    pooled = sources[labels]
    population = Population(pooled, X) if has_spare_rows else estimate_population(X, pooled)
    simulated = min(n, max(_LARGEST_SIMULATED, 2 * len(X) // counts.min()))
    sizes = shares.class_sizes(simulated)
    order = np.argsort(sources, kind="stable")
    classes, totals = np.repeat(order, sizes[order]), np.bincount(sources, sizes).astype(int)

    def experiment(generator: np.random.Generator) -> float:
        rows = population.sample(totals, generator, replace=not has_spare_rows)
        return clustering_error(rows, classes, kernel, generator, ranks=ranks)

    if draws is None:
        draws = int(np.clip(_POINTS_IN_ALL_DRAWS // simulated, 3, 100))
    error = float(np.mean(simulate(experiment, draws, rng=rng, n_jobs=n_jobs)))
    if simulated == n or X.shape[1] < _NEGLIGIBLE_RATIO * simulated:
        return error
    fitted = (estimate_population(X, pooled) if has_spare_rows else population).mixture()
    mixture = Mixture(shares.weights, fitted.means[sources], fitted.covariances[sources])
    try:
        models = [SpikedModel(mixture, kernel, m, limit=limit) for m in (simulated, n)]
    except OutsideTheory:
        return error
    near, far = (predicted_error(model, ranks) for model in models)
    return float(np.clip(error + far - near, 0, 1 - 1 / k))
