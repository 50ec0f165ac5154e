"""How much similarity a partition cuts."""

from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import eye_array

from spectral_lib._validation import Array, Labels, as_labels, as_rows, require_memory
from spectral_lib.distances import row_blocks
from spectral_lib.kernels import Kernel, require_kernel

__all__ = ["normalised_cut", "ratio_cut"]


def ratio_cut(X: ArrayLike, labels: ArrayLike, kernel: Kernel) -> float:
    r"""Return the similarity that leaves each cluster, divided by its size and summed.

    .. math:: \operatorname{RatioCut} = \sum_a \frac1{n_a} \sum_{i \in a} \sum_{j \notin a} K_{ij}

    Some authors halve this. The kernel matrix is visited in blocks, never held whole.

    Parameters
    ----------
    X : array of shape (n, p)
        The points.
    labels : array of shape (n,)
        Their clusters.
    kernel : Kernel
        The kernel. Values for different kernels are not comparable.

    Returns
    -------
    float

    Examples
    --------
    >>> import spectral_lib as sl
    >>> round(sl.ratio_cut([0, 0, 1], [0, 0, 1], sl.GaussianKernel(1)), 4)  # 3 exp(-1/2)
    1.8196
    """
    return ratio_cut_of(*_links(X, labels, kernel))


def normalised_cut(X: ArrayLike, labels: ArrayLike, kernel: Kernel) -> float:
    r"""Return the similarity that leaves each cluster, divided by its degrees and summed.

    .. math:: \operatorname{NCut} = \sum_a
        \frac{\sum_{i \in a} \sum_{j \notin a} K_{ij}}{\sum_{i \in a} D_{ii}}

    The arguments are those of :func:`~spectral_lib.ratio_cut`. The degrees include :math:`K_{ii}`.

    Returns
    -------
    float

    Examples
    --------
    >>> import spectral_lib as sl
    >>> from spectral_lib.samples.cuts import normalised_cut
    >>> round(normalised_cut([0, 0, 0], [0, 0, 1], sl.GaussianKernel(1.0)), 4)
    1.0
    """
    return normalised_cut_of(_links(X, labels, kernel)[0])


def ratio_cut_of(links: Array, sizes: Labels) -> float:
    """Return RatioCut from the k by k sums of K over pairs of clusters."""
    return float(np.sum(_leaving(links) / sizes))


def normalised_cut_of(links: Array) -> float:
    """Return the normalised cut from the k by k sums of K over pairs of clusters."""
    volumes = links.sum(axis=1)
    if (volumes <= 0).any():
        raise ValueError(
            f"kernel gives cluster {volumes.argmin()} the total degree {volumes.min():.3g}, "
            "but degrees must be positive"
        )
    return float(np.sum(_leaving(links) / volumes))


def _leaving(links: Array) -> Array:
    # Subtracting the diagonal from the row sums would lose a tiny cut to rounding.
    return links.sum(axis=1, where=~np.eye(len(links), dtype=bool))


def _links(X: ArrayLike, labels: ArrayLike, kernel: Kernel) -> tuple[Array, Labels]:
    X, kernel = as_rows(X), require_kernel(kernel)
    clusters = as_labels(labels, len(X), "labels")
    sizes = np.bincount(clusters)
    require_memory(len(sizes) ** 2, f"labels has too many clusters: {len(sizes)} by {len(sizes)}")
    members, links = eye_array(len(sizes), format="csr")[clusters], np.zeros((len(sizes),) * 2)
    for a, b in combinations_with_replacement(row_blocks(len(X), 2**8), 2):
        sums = members[a].T @ kernel(X[a], None if a == b else X[b]) @ members[b]
        links += sums / 2 if a == b else sums
    return links + links.T, sizes
