"""Repeated random experiments, and the observed counterparts of what the theory predicts."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment

from spectral_lib._validation import Array, Seed, as_labels, as_rows, whole_number
from spectral_lib.highdim._engine.checks import nonempty_sizes
from spectral_lib.highdim._engine.parallel import Result, run_in_parallel
from spectral_lib.highdim._engine.ranks import as_ranks
from spectral_lib.highdim.partition import k_means_labels, laplacian_eigenpairs
from spectral_lib.kernels import Kernel
from spectral_lib.mixtures import Mixture

__all__ = [
    "alignment",
    "class_covariances",
    "class_means",
    "clustering_error",
    "misclassification",
    "simulate",
    "simulated_error",
]


def simulate(
    experiment: Callable[[np.random.Generator], Result],
    draws: int,
    *,
    rng: Seed = None,
    n_jobs: int | None = None,
    progress: bool = True,
) -> list[Result]:
    """Run an experiment ``draws`` times with independent random numbers; return the results.

    Each draw gets its own generator, spawned from ``rng``, and one thread of linear algebra. So
    the results do not depend on the number of workers or on the joblib backend, and more draws
    only extend the list. To use a Dask cluster, connect a client and call this function inside
    ``with joblib.parallel_config(backend="dask")``.

    Parameters
    ----------
    experiment : callable
        Takes a NumPy generator, from which it must take all its randomness.
    draws : int
        The number of repetitions.
    rng : int or generator, optional
        The seed of the whole simulation.
    n_jobs : int, optional
        The number of workers, as in joblib: -1 is one for each core. The default is one worker,
        or what ``joblib.parallel_config`` says.
    progress : bool
        Whether a run of more than two seconds shows a progress bar. The environment variable
        ``TQDM_DISABLE=1`` also hides it.

    Returns
    -------
    list
        What each run of the experiment returned, in order.

    Examples
    --------
    >>> import numpy as np
    >>> import spectral_lib as sl
    >>> def experiment(rng):
    ...     return rng.standard_normal(100).mean()
    >>> np.round(sl.simulate(experiment, 3, rng=0), 2)
    array([0.03, 0.03, 0.15])
    """
    if not callable(experiment):
        raise TypeError(f"experiment must be a function of a generator, not {experiment!r}")
    draws = whole_number(draws, "draws")
    # Spawning from the caller's own SeedSequence would change it, and so the next call.
    entropy = np.random.default_rng(rng).integers(2**63, size=4)
    seeds = np.random.SeedSequence(entropy.tolist()).spawn(draws)
    return run_in_parallel(experiment, seeds, n_jobs, progress)


def class_means(vectors: ArrayLike, y: ArrayLike) -> Array:
    """Return the mean entry of each vector over each class.

    Parameters
    ----------
    vectors : array of shape (n,) or (n, m)
        One eigenvector, or several as columns. The result has shape (k,) or (k, m).
    y : array of shape (n,)
        The classes, which are taken in sorted order.

    Returns
    -------
    array of shape (k,) or (k, m)
        The means, with one row for each class.

    Examples
    --------
    >>> from spectral_lib.highdim.simulation import class_means
    >>> class_means([1.0, 3.0, -4.0], ["a", "a", "b"])
    array([ 2., -4.])
    """
    means = np.array([rows.mean(axis=0) for rows in _by_class(vectors, y)])
    return means[:, 0] if np.ndim(vectors) == 1 else means


def class_covariances(vectors: ArrayLike, y: ArrayLike) -> Array:
    """Return the covariances of the vectors' entries within each class, dividing by its size.

    Parameters
    ----------
    vectors : array of shape (n,) or (n, m)
        One eigenvector, or several as columns. The result has shape (k,) or (k, m, m).
    y : array of shape (n,)
        The classes, which are taken in sorted order.

    Returns
    -------
    array of shape (k,) or (k, m, m)
        The variance, or the covariance matrix, in each class.

    Examples
    --------
    >>> from spectral_lib.highdim.simulation import class_covariances
    >>> class_covariances([1.0, 3.0, -4.0], ["a", "a", "b"])
    array([1., 0.])
    """
    centred = [rows - rows.mean(axis=0) for rows in _by_class(vectors, y)]
    covariances = np.array([rows.T @ rows / len(rows) for rows in centred])
    return covariances[:, 0, 0] if np.ndim(vectors) == 1 else covariances


def alignment(vectors: ArrayLike, y: ArrayLike) -> Array:
    r"""Return the share of each vector's squared norm that lies along the class indicators.

    For a unit vector with class means :math:`m_a` this is :math:`\zeta = \sum_a n_a m_a^2`: near
    0 for noise, and 1 for a vector that is constant on each class.

    Parameters
    ----------
    vectors : array of shape (n,) or (n, m)
        One eigenvector, or several as columns. The result is a number or has shape (m,).
    y : array of shape (n,)
        The classes.

    Returns
    -------
    float or array of shape (m,)
        The alignment of each vector, from 0 to 1.

    Examples
    --------
    >>> from spectral_lib.highdim.simulation import alignment
    >>> alignment([[1, 1], [1, -1], [-1, 1], [-1, -1]], [0, 0, 1, 1])
    array([1., 0.])
    """
    classes = _by_class(vectors, y)
    norms = sum((rows**2).sum(axis=0) for rows in classes)
    if not np.all(norms):
        raise ValueError("vectors has a column of zeros, which has no alignment")
    shares = sum(len(rows) * rows.mean(axis=0) ** 2 for rows in classes) / np.asarray(norms)
    return shares[0] if np.ndim(vectors) == 1 else shares


def misclassification(y: ArrayLike, labels: ArrayLike) -> float:
    """Return the share of rows in the wrong cluster, under the best one-to-one relabelling.

    Parameters
    ----------
    y, labels : arrays of shape (n,)
        The true classes and the clusters found. Their numbers may differ.

    Returns
    -------
    float
        The share, from 0 to 1.

    Examples
    --------
    >>> from spectral_lib.highdim.simulation import misclassification
    >>> misclassification([0, 0, 1, 1], [1, 1, 0, 1])
    0.25
    """
    n = np.size(y)
    if n == 0:
        raise ValueError("y is empty")
    classes, clusters = as_labels(y, n), as_labels(labels, n, "labels")
    table = np.zeros((classes.max() + 1, clusters.max() + 1))
    np.add.at(table, (classes, clusters), 1)
    return float(n - table[linear_sum_assignment(table, maximize=True)].sum()) / n


def clustering_error(
    X: ArrayLike, y: ArrayLike, kernel: Kernel, rng: Seed = None, *, ranks: Sequence[int] = ()
) -> float:
    """Run k-means on unit eigenvectors of the Laplacian of ``X``, and return its error.

    The true classes ``y`` give the number of clusters and score the result, and nothing else.
    The other arguments are those of :func:`simulated_error`.

    Returns
    -------
    float
        The share of rows in the wrong cluster.

    Examples
    --------
    >>> import spectral_lib as sl
    >>> from spectral_lib.highdim.simulation import clustering_error
    >>> clustering_error([0, 1, 8, 9], [0, 0, 0, 1], sl.GaussianKernel(2.0), rng=0)
    0.25
    """
    X = as_rows(X)
    k = int(as_labels(y, len(X)).max()) + 1
    _, vectors = laplacian_eigenpairs(X, kernel, as_ranks(ranks, len(X), max(k - 1, 1)).tolist())
    return misclassification(y, k_means_labels(vectors, k, rng))


def simulated_error(
    mixture: Mixture, kernel: Kernel, n: int, rng: Seed = None, *, ranks: Sequence[int] = ()
) -> float:
    """Draw one sample, run k-means on unit eigenvectors of its Laplacian, and return the error.

    The true classes serve only to score the result.

    Parameters
    ----------
    mixture : Mixture
        The distribution. The sample has its exact class sizes.
    kernel : Kernel
        The kernel.
    n : int
        The size of the sample.
    rng : int or generator, optional
        The seed of the sample and of the starts of k-means.
    ranks : sequence of int, optional
        Which eigenvectors of :math:`L'` to use: 0 is that of the largest eigenvalue and -1 that
        of the smallest, leaving out the trivial one. The default is the k - 1 largest.

    Returns
    -------
    float
        The share of this sample in the wrong cluster.

    Examples
    --------
    >>> import numpy as np
    >>> import spectral_lib as sl
    >>> from spectral_lib.highdim.simulation import simulated_error
    >>> mixture = sl.Mixture([0.5, 0.5], 10 * np.eye(2, 100), [1, 1])
    >>> simulated_error(mixture, sl.GaussianKernel(10.0), 100, rng=0)
    0.0
    """
    nonempty_sizes(mixture, n)
    generator = np.random.default_rng(rng)
    X, y = mixture.sample(n, generator, exact_sizes=True)
    return clustering_error(X, y, kernel, generator, ranks=ranks)


def _by_class(vectors: ArrayLike, y: ArrayLike) -> list[Array]:
    rows = as_rows(vectors, "vectors")
    labels = as_labels(y, len(rows))
    return [rows[labels == a] for a in range(labels.max() + 1)]
