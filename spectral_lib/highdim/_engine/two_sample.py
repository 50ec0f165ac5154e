"""Which classes of a labelled set a kernel can tell apart, by a two-sample test."""

from itertools import combinations

import numpy as np
from scipy.cluster.hierarchy import complete, fcluster

from spectral_lib._validation import Array, Labels
from spectral_lib.kernels import Kernel

# Two classes differ if the kernel sets them this many standard errors apart, on so many rows.
_EVIDENCE, _ROWS_TESTED = 3, 1000


def distinct_classes(X: Array, labels: Labels, kernel: Kernel) -> Labels:
    """Number the classes so that two share a number only if the kernel cannot tell them apart."""
    rng, classes = np.random.default_rng(0), np.unique(labels)
    rows = [X[rng.permutation(np.flatnonzero(labels == a))[:_ROWS_TESTED]] for a in classes]
    if (fewest := min(map(len, rows))) < 4:
        raise ValueError(f"y must have at least 4 rows in every class, but one has {fewest}")
    scores = [_separation(*pair, kernel) for pair in combinations(rows, 2)]
    clusters = fcluster(complete(np.maximum(scores, 0)), _EVIDENCE, "distance")
    first = [np.argmax(clusters == cluster) for cluster in clusters]
    return np.unique(first, return_inverse=True)[1]


def _separation(first: Array, second: Array, kernel: Kernel) -> float:
    """Return the kernel two-sample statistic, in standard errors of labels that are noise."""
    K = kernel(np.vstack([first, second]))
    m = len(K)
    # Centre the entries off the diagonal, so that each row of them adds up to zero.
    np.fill_diagonal(K, 0)
    sums = K.sum(axis=1)
    K += (sums.sum() / (m - 1) - sums[:, None] - sums) / (m - 2)
    np.fill_diagonal(K, 0)
    contrast = np.repeat([1 / len(first), -1 / len(second)], [len(first), len(second)])
    error = (contrast @ contrast) * np.sqrt(2 * np.sum(K**2) / (m * (m - 3)))
    return float(abs(contrast @ K @ contrast) / error) if error else 0.0
