"""K-means, with one answer for any number of threads."""

import numpy as np
from sklearn.cluster import KMeans

from spectral_lib._threads import single_threaded
from spectral_lib._validation import Array, Labels, Seed


def k_means(points: Array, k: int, rng: Seed, starts: int | Array = 10) -> tuple[Array, Labels]:
    """Return the centres and the labels of the best of several runs; fewer than k if need be.

    ``starts`` is a number of random starts, or the centres of one.
    """
    k = min(k, len(np.unique(points.astype(np.float32), axis=0)))
    seed = np.random.default_rng(rng).integers(2**31)
    how = {"n_init": starts} if isinstance(starts, int) else {"n_init": 1, "init": starts}
    with single_threaded():
        model = KMeans(k, **how, random_state=seed).fit(points)
    return model.cluster_centers_, model.labels_
