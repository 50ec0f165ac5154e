"""The methods that the estimator is compared with."""

import warnings
from collections.abc import Callable

import numpy as np
from genieclust import Genie
from sklearn.cluster import HDBSCAN, KMeans, SpectralClustering
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import KNeighborsClassifier

from spectral_lib._validation import Array, Labels


def genie(X: Array, k: int) -> Labels:
    # Genie refuses a single column.
    return Genie(k).fit_predict(np.c_[X, np.zeros(len(X))] if X.shape[1] == 1 else X)


def k_means(X: Array, k: int) -> Labels:
    return KMeans(k, n_init=10, random_state=0).fit_predict(X)


def spectral(X: Array, k: int) -> Labels:
    options = {"affinity": "nearest_neighbors", "assign_labels": "cluster_qr", "random_state": 0}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Graph is not fully connected")
        return SpectralClustering(k, **options).fit_predict(X)


def _few_columns(X: Array) -> Array:
    """Full covariances need many more rows than columns."""
    return PCA(20, random_state=0).fit_transform(X) if X.shape[1] > 20 else X


def mixture(X: Array, k: int) -> Labels:
    return GaussianMixture(k, n_init=3, random_state=0).fit_predict(_few_columns(X))


def mixture_by_bic(X: Array) -> Labels:
    """Add components until five in a row have not improved the information criterion."""
    X, costs = _few_columns(X), [np.inf]
    fits: list[GaussianMixture] = []
    while len(costs) - np.argmin(costs) <= 5 and len(fits) < len(X) // 2:
        fits.append(GaussianMixture(len(costs), random_state=0).fit(X))
        costs.append(fits[-1].bic(X))
    return fits[np.argmin(costs) - 1].predict(X)


def hdbscan(X: Array) -> Labels:
    """Rows called noise join the nearest cluster, since the score would count them as errors."""
    labels = HDBSCAN(min_cluster_size=min(15, len(X) // 5), copy=True).fit_predict(X)
    if (kept := labels >= 0).any():
        return KNeighborsClassifier(1).fit(X[kept], labels[kept]).predict(X)
    return labels


GIVEN_K: dict[str, Callable[[Array, int], Labels]] = {
    "Genie": genie,
    "Gaussian mixture": mixture,
    "spectral": spectral,
    "k-means": k_means,
}
WITHOUT_K: dict[str, Callable[[Array], Labels]] = {
    "HDBSCAN": hdbscan,
    "Gaussian mixture": mixture_by_bic,
}
