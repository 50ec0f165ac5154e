"""The algorithm that Part II studies: k-means on chosen unit eigenvectors of the Laplacian."""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from spectral_lib._validation import Array, Labels, Seed, as_rows, whole_number
from spectral_lib.highdim._engine.ranks import eigenpairs_by_rank
from spectral_lib.kernels import Kernel, require_kernel
from spectral_lib.samples.kmeans import k_means

__all__ = ["k_means_labels", "laplacian_eigenpairs"]


def laplacian_eigenpairs(X: ArrayLike, kernel: Kernel, ranks: Sequence[int]) -> tuple[Array, Array]:
    r"""Return chosen eigenvalues of :math:`L'`, and their unit eigenvectors as columns.

    The trivial eigenvector :math:`D^{1/2} \mathbf 1` is never counted, even where its
    eigenvalue 0 is the largest or the smallest.

    Parameters
    ----------
    X : array of shape (n, p)
        The sample.
    kernel : Kernel
        The kernel.
    ranks : sequence of int
        Positions among the other n - 1 eigenvalues: 0 is the largest and -1 the smallest.

    Returns
    -------
    values, vectors : arrays of shapes (m,) and (n, m)
        One eigenpair for each of ``ranks``, in that order.

    Examples
    --------
    >>> import numpy as np
    >>> import spectral_lib as sl
    >>> from spectral_lib.highdim.partition import laplacian_eigenpairs
    >>> values, vectors = laplacian_eigenpairs([0, 0, 9, 9], sl.GaussianKernel(1.0), [0])
    >>> values.round(6), np.abs(vectors[:, 0]).round(6)
    (array([4.]), array([0.5, 0.5, 0.5, 0.5]))
    """
    return eigenpairs_by_rank(require_kernel(kernel)(X), ranks)


def k_means_labels(embedding: ArrayLike, n_clusters: int, rng: Seed = None) -> Labels:
    """Return the clusters of the best of ten runs of k-means from random starts.

    Parameters
    ----------
    embedding : array of shape (n,) or (n, m)
        The points, usually the rows of a few eigenvectors.
    n_clusters : int
        The number of clusters.
    rng : int or generator, optional
        The seed of the starts.

    Returns
    -------
    array of shape (n,)
        The cluster of each row, from 0.

    Examples
    --------
    >>> import numpy as np
    >>> from spectral_lib.highdim.partition import k_means_labels
    >>> labels = k_means_labels([0.0, 0.1, 5.0], 2, rng=0)
    >>> np.bincount(labels)[labels]  # the size of each row's cluster
    array([2, 2, 1])
    """
    points = as_rows(embedding, "embedding")
    if whole_number(n_clusters, "n_clusters") > len(points):
        raise ValueError(f"n_clusters is {n_clusters}, but there are only {len(points)} rows")
    return k_means(points, n_clusters, rng)[1]
