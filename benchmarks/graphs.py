"""Accuracy on graphs and on documents, and speed on a large graph, beside the usual methods."""

import time
import warnings
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import eigsh
from sklearn.cluster import KMeans, SpectralClustering
from sklearn.decomposition import TruncatedSVD
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

from benchmarks import networks
from benchmarks.networks import Named
from benchmarks.report import write_table
from spectral_lib import KernelSpectralClustering
from spectral_lib._validation import Labels

Method = Callable[[Any, int], Labels]
ASSIGNMENTS = ("kmeans", "discretize", "cluster_qr")


def ours(X: Any, k: int, *, kernel: str, told: bool = True) -> Labels:
    return KernelSpectralClustering(k if told else "auto", kernel=kernel).fit_predict(X)


def scikit_learn(X: Any, k: int, **options: Any) -> Labels:
    with warnings.catch_warnings(action="ignore"):
        return SpectralClustering(k, random_state=0, **options).fit_predict(X)


def k_means(X: Any, k: int) -> Labels:
    return KMeans(k, n_init=10, random_state=0).fit_predict(X)


def regularised_laplacian(K: Any, k: int) -> Labels:
    """Add the mean degree, scale the rows of k eigenvectors to length 1, and run k-means."""
    degrees = csr_array(K).sum(axis=1)
    side = diags_array((degrees + degrees.mean()) ** -0.5)
    start = np.random.default_rng(0).standard_normal(len(degrees))
    return k_means(normalize(eigsh(side @ K @ side, k, which="LA", v0=start, tol=1e-6)[1]), k)


def _with_peers(kernel: str, affinity: str) -> dict[str, Method]:
    return {
        "this library": partial(ours, kernel=kernel),
        "this library, no k": partial(ours, kernel=kernel, told=False),
        **{
            f"scikit-learn, {how}": partial(scikit_learn, affinity=affinity, assign_labels=how)
            for how in ASSIGNMENTS
        },
    }


def _after_svd(method: Method, X: Any, k: int) -> Labels:
    return method(TruncatedSVD(50, random_state=0).fit_transform(X), k)


def _write_scores(
    stem: str, methods: dict[str, Method], families: dict[str, Iterable[Named]]
) -> None:
    rows, means = [], []
    for family, members in families.items():
        scores = []
        for name, X, y in members:
            k = len(np.unique(y))
            scores.append([adjusted_rand_score(y, method(X, k)) for method in methods.values()])
            rows.append([name, str(len(y)), str(k), *(f"{score:z.2f}" for score in scores[-1])])
        means.append([family, str(len(scores)), *(f"{s:z.3f}" for s in np.mean(scores, axis=0))])
    write_table(stem, ["Data", "n", "k", *methods], rows)
    write_table(f"{stem}-means", ["Data", "How many", *methods], means)


def _write_speed() -> None:
    methods: dict[str, Method] = {
        "this library": partial(ours, kernel="precomputed"),
        "this library, no k": partial(ours, kernel="precomputed", told=False),
        "regularised Laplacian": regularised_laplacian,
        # Its other solvers take far longer on a random graph of this size.
        "scikit-learn, lobpcg": partial(
            scikit_learn, affinity="precomputed", eigen_solver="lobpcg", assign_labels="cluster_qr"
        ),
    }
    rows = []
    for degree, contrast in (20, 0.6), (6, 0.7):
        K, y = networks.block_model([25_000] * 4, degree, contrast)
        # Other components would leave scikit-learn no chance.
        component = connected_components(K)[1]
        kept = component == np.bincount(component).argmax()
        K, y, cells = K[kept][:, kept], y[kept], []
        for method in methods.values():
            start = time.process_time()
            labels = method(K, 4)
            seconds = time.process_time() - start
            cells.append(f"{seconds:.2f} s, ARI {adjusted_rand_score(y, labels):z.2f}")
        rows.append([f"{len(y):,} nodes, {K.nnz // 2:,} links", *cells])
    write_table("graphs-speed", ["Block model, 4 classes", *methods], rows)


def write_graphs() -> None:
    """Write the adjusted Rand indices, their means by family, and the times."""
    _write_scores(
        "graphs",
        _with_peers("precomputed", "precomputed")
        | {"regularised Laplacian": regularised_laplacian},
        {
            "real networks": networks.networks(),
            "real networks, held out": networks.held_out_networks(),
            "lifelike models": networks.lifelike(),
            "lifelike models, held out": networks.held_out_lifelike(),
            "block models": networks.block_models(),
            "similarities of points": networks.similarities(),
        },
    )
    after_svd = {
        "this library after SVD": partial(_after_svd, partial(ours, kernel="auto")),
        "k-means after SVD": partial(_after_svd, k_means),
    }
    _write_scores(
        "documents",
        _with_peers("auto", "cosine") | after_svd,
        {"TF-IDF": networks.documents(), "TF-IDF, held out": networks.held_out_documents()},
    )
    _write_speed()
