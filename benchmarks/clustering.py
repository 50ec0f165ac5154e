"""The estimator beside scikit-learn's SpectralClustering and Nystroem features."""

from functools import partial
from itertools import product
from typing import Any

import numpy as np
from sklearn.cluster import KMeans, SpectralClustering
from sklearn.kernel_approximation import Nystroem
from sklearn.metrics import adjusted_rand_score

from benchmarks.measure import Call, Comparison
from spectral_lib import GaussianKernel, KernelSpectralClustering, Mixture
from spectral_lib._validation import Array, Labels

CLASSES = 5
DEFAULT = "arpack, kmeans"


def five_classes(n: int, p: int) -> tuple[Array, Labels]:
    """Unit noise about means that are far enough apart for a neighbour graph to find them."""
    means = (4 if p <= 10 else 8) * np.eye(CLASSES, p)
    return Mixture(np.arange(3, 8) / 25, means, np.ones(CLASSES)).sample(n, rng=0)


def scikit_learn(X: Array, solver: str, assign: str, **affinity: Any) -> Labels:
    options = {"eigen_solver": solver, "assign_labels": assign, "random_state": 0}
    return SpectralClustering(CLASSES, **options, **affinity).fit_predict(X)


def nystroem(X: Array, components: int) -> Labels:
    features = Nystroem(gamma=0.5 / X.shape[1], n_components=components, random_state=0)
    factor = features.fit_transform(X)
    factor /= np.sqrt(factor @ factor.sum(axis=0))[:, None]
    values, vectors = np.linalg.eigh(factor.T @ factor)
    embedding = factor @ (vectors[:, -CLASSES:] / np.sqrt(values[-CLASSES:]))
    return KMeans(CLASSES, n_init=3, random_state=0).fit_predict(embedding)


def _comparison(X: Array, y: Labels, peers: dict[str, Call], **options: Any) -> Comparison:
    return Comparison(
        lambda: KernelSpectralClustering(CLASSES, **options).fit_predict(X),
        peers,
        error=lambda labels: 1 - adjusted_rand_score(y, labels),
        allowed=lambda ours: ours + 0.02,
    )


def _settings(X: Array, solvers: list[str], **affinity: Any) -> dict[str, Call]:
    return {
        f"{solver}, {assign}": partial(scikit_learn, X, solver, assign, **affinity)
        for solver, assign in product(solvers, ["kmeans", "cluster_qr"])
    }


def given_kernel(*, exact: bool) -> Comparison:
    X, y = five_classes(8000, 784)
    peers = _settings(X, ["lobpcg", "arpack"], gamma=0.5 / 784)
    peers["amg, cluster_qr"] = partial(scikit_learn, X, "amg", "cluster_qr", gamma=0.5 / 784)
    if not exact:
        peers = {f"Nystroem, {m} features": partial(nystroem, X, m) for m in (50, 100, 200, 400)}
    comparison = _comparison(X, y, peers, kernel=GaussianKernel(28.0))
    comparison.also = [DEFAULT] if exact else []
    return comparison


def defaults(n: int, p: int) -> Comparison:
    X, y = five_classes(n, p)
    # arpack factorises the graph, which takes minutes beyond a few thousand rows.
    solvers = ["lobpcg", "amg"] + (["arpack"] if n < 5000 else [])
    comparison = _comparison(X, y, _settings(X, solvers, affinity="nearest_neighbors"))
    comparison.also = [DEFAULT] if "arpack" in solvers else []
    return comparison
