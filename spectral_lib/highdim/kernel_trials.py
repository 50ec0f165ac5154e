"""Choosing a kernel without labels: cluster with many, and score the results."""

from collections.abc import Sequence
from itertools import combinations, product
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from spectral_lib._validation import Labels, Seed, as_rows, require_memory, whole_number
from spectral_lib.distances import squared_distances
from spectral_lib.highdim._engine.ranks import eigenpairs_by_rank
from spectral_lib.highdim.equivalent import estimate_tau
from spectral_lib.highdim.kernel_search import CURVATURES, SLOPES
from spectral_lib.highdim.partition import k_means_labels
from spectral_lib.highdim.simulation import alignment
from spectral_lib.kernels import Kernel, QuadraticKernel, require_kernel
from spectral_lib.samples.cuts import normalised_cut_of, ratio_cut_of

__all__ = ["Trial", "choose_kernel", "try_kernels"]

# A cluster below this share of n / k is taken for a few outliers.
_SMALLEST_CLUSTER = 0.1


class Trial(NamedTuple):
    """One clustering of a sample, with the scores that need no true labels.

    Examples
    --------
    >>> import spectral_lib as sl
    >>> from spectral_lib.highdim.kernel_trials import choose_kernel
    >>> trial = choose_kernel([0, 1, 2, 20, 21, 22], 2, [sl.GaussianKernel(9.0)])
    >>> trial.ranks, round(trial.explained, 2)
    ((0,), 1.0)
    """

    #: The kernel.
    kernel: Kernel
    #: The ranks of the eigenvectors of :math:`L'` that k-means was given.
    ranks: tuple[int, ...]
    #: The clusters that it found.
    labels: Labels
    #: The share of those eigenvectors' variance that the clusters explain.
    explained: float
    #: The RatioCut of the clusters under this kernel.
    ratio_cut: float
    #: Their normalised cut.
    normalised_cut: float


def try_kernels(
    X: ArrayLike,
    n_clusters: int,
    kernels: Sequence[Kernel] | None = None,
    *,
    spare: int = 1,
    rng: Seed = 0,
) -> list[Trial]:
    """Cluster a sample with each of several kernels, and score each result without labels.

    Parameters
    ----------
    X : array of shape (n, p)
        The sample.
    n_clusters : int
        The number k of clusters.
    kernels : sequence of Kernel, optional
        The default is the mesh of :func:`~spectral_lib.highdim.kernel_search.error_map`, at the
        estimated tau. Kernels that make a degree zero or negative are passed over.
    spare : int
        Try every k - 1 of the k - 1 + ``spare`` leading eigenvectors. The default allows for the
        one spike of pure noise that the norms can cause.
    rng : int or generator, optional
        The seed of the starts of k-means.

    Returns
    -------
    list of Trial
        One for each kernel and each choice of eigenvectors.

    Examples
    --------
    >>> import spectral_lib as sl
    >>> from spectral_lib.highdim.kernel_trials import try_kernels
    >>> trials = try_kernels([0, 1, 2, 20, 21, 22], 2, [sl.GaussianKernel(9.0)])
    >>> [(trial.ranks, round(trial.explained, 2)) for trial in trials]
    [((0,), 1.0), ((1,), 0.76)]
    """
    if isinstance(kernels, Kernel):
        raise TypeError("kernels must be a list of kernels, not a single one")
    X = as_rows(X)
    (n, p), k = X.shape, whole_number(n_clusters, "n_clusters", least=2)
    count = k - 1 + whole_number(spare, "spare", least=0)
    if count >= n:
        raise ValueError(f"X has {n} rows, too few for n_clusters = {k} and spare = {spare}")
    if (tau := estimate_tau(X)) == 0:
        raise ValueError("the rows of X are all equal, so there is nothing to cluster")
    require_memory(4 * n**2, f"X is too large: a search over its {n} by {n} kernel matrices")
    generator, squared = np.random.default_rng(rng), squared_distances(X)
    if kernels is None:
        mesh = filter(any, product(SLOPES / tau, CURVATURES / tau**2))
        kernels = [QuadraticKernel(1, *derivatives, tau=tau, dim=p) for derivatives in mesh]
    trials = []
    for kernel in kernels:
        require_kernel(kernel).require_dim(p)
        K = kernel.overwrite(squared.copy()) if kernel.feature_weights is None else kernel(X)
        if K.sum(axis=1).min() <= 0:
            continue
        _, vectors = eigenpairs_by_rank(K.copy(), range(count))
        for ranks in combinations(range(count), k - 1):
            embedding = vectors[:, ranks] - vectors[:, ranks].mean(axis=0)
            labels = np.unique(k_means_labels(embedding, k, generator), return_inverse=True)[1]
            members = np.eye(labels.max() + 1)[labels]
            links = members.T @ K @ members
            cuts = ratio_cut_of(links, np.bincount(labels)), normalised_cut_of(links)
            explained = float(alignment(embedding, labels).mean())
            trials.append(Trial(kernel, ranks, labels, explained, *cuts))
    if not trials:
        raise ValueError("kernels holds no kernel that gives every row a positive degree")
    return trials


def choose_kernel(
    X: ArrayLike,
    n_clusters: int,
    kernels: Sequence[Kernel] | None = None,
    *,
    rule: Literal["explained", "ratio_cut", "normalised_cut"] = "explained",
    spare: int = 1,
    rng: Seed = 0,
) -> Trial:
    """Return the best of :func:`try_kernels`, which takes the other arguments, by one rule.

    Parameters
    ----------
    rule : str
        ``"explained"`` takes the most variance explained, among trials with no cluster below a
        tenth of n / k if there are any. ``"ratio_cut"``, the rule of Couillet and
        Benaych-Georges, and ``"normalised_cut"`` take the least cut. They are here for
        comparison: cuts under different kernels measure the kernel more than the clusters.

    Returns
    -------
    Trial
        The chosen kernel, with its clusters and scores.

    Examples
    --------
    >>> import numpy as np
    >>> import spectral_lib as sl
    >>> from spectral_lib.highdim.kernel_trials import choose_kernel
    >>> from spectral_lib.highdim.simulation import misclassification
    >>> X, y = sl.Mixture([0.5, 0.5], np.zeros((2, 200)), [1, 2]).sample(100, rng=0)
    >>> misclassification(y, choose_kernel(X, 2).labels)
    0.0
    """
    if rule not in ("explained", "ratio_cut", "normalised_cut"):
        raise ValueError(f"rule must be 'explained', 'ratio_cut' or 'normalised_cut', not {rule!r}")
    trials = try_kernels(X, n_clusters, kernels, spare=spare, rng=rng)
    if rule != "explained":
        return min(trials, key=lambda trial: getattr(trial, rule))

    def merit(trial: Trial) -> tuple[bool, float]:
        smallest = np.bincount(trial.labels, minlength=n_clusters).min()
        return smallest >= _SMALLEST_CLUSTER * len(trial.labels) / n_clusters, trial.explained

    return max(trials, key=merit)
