"""The picture of a fitted clustering estimator."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from sklearn.decomposition import PCA
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from spectral_lib._validation import Array, Labels
from spectral_lib.cluster.dynamic_estimator import DynamicClustering
from spectral_lib.cluster.spectral_estimator import KernelSpectralClustering
from spectral_lib.cluster.tree import SIGNIFICANT
from spectral_lib.display._engine.style import scatter_classes

__all__ = ["plot_diagnostics", "plot_tree"]

_MOST_POINTS = 3000
_MOST_IN_LEGEND = 12
_DOUBTFUL_BELOW = 0.8


def plot_diagnostics(estimator: Any) -> Figure:
    """Draw the spectrum, the embedding and the tree of a fitted estimator.

    Filled dots mark the eigenvalues whose eigenvectors were used. An embedding with one column
    is drawn as a histogram, and one with more than two along its two principal axes. Rows whose
    cluster has a chance under 0.8 are marked as doubtful.

    Parameters
    ----------
    estimator : KernelSpectralClustering or DynamicClustering
        A fitted estimator, or a fitted pipeline that ends in one.

    Returns
    -------
    Figure
        Its axes are the spectrum, the embedding and, for ``KernelSpectralClustering``, the tree.

    Examples
    --------
    >>> import spectral_lib as sl
    >>> X = [[0, 0], [0, 1], [1, 0], [9, 9], [9, 8], [8, 9]]
    >>> figure = sl.display.plot_diagnostics(sl.KernelSpectralClustering(2).fit(X))
    >>> [ax.get_title() for ax in figure.axes]
    ['Spectrum: local', 'Embedding: estimated error 0%', 'Tree: p = 1']
    """
    model = _fitted(estimator, KernelSpectralClustering, DynamicClustering)
    has_tree = isinstance(model, KernelSpectralClustering)
    widths = [0.8, 1.2, 1] if has_tree else [1, 1.2]
    figure, axes = plt.subplots(
        1,
        len(widths),
        figsize=(8.4 if has_tree else 7, 3),
        width_ratios=widths,
        layout="constrained",
    )
    name = model.kernel_ if isinstance(model.kernel_, str) else type(model.kernel_).__name__
    _draw_spectrum(axes[0], model.eigenvalues_, model.selected_, name)
    chances = model.confidence_ if has_tree else np.ones(len(model.labels_))
    _draw_embedding(axes[1], model.embedding_, model.labels_, chances < _DOUBTFUL_BELOW)
    if has_tree:
        axes[1].set_title(f"Embedding: estimated error {model.error_estimate_:.0%}")
        plot_tree(model, axes[2])
    if 1 < model.n_clusters_ <= _MOST_IN_LEGEND:
        handles, names = axes[1].get_legend_handles_labels()
        figure.legend(
            handles, names, loc="outside lower center", ncols=7, markerscale=2, title="cluster"
        )
    return figure


def plot_tree(estimator: Any, ax: Axes | None = None) -> Axes:
    """Draw the tree of merges, each as high as the evidence for a valley between its two groups.

    The branches that cross the dashed line are the groups that ``n_clusters="auto"`` counts. A
    merge is never drawn lower than those beneath it.

    Parameters
    ----------
    estimator : KernelSpectralClustering
        A fitted estimator, or a fitted pipeline that ends in one.
    ax : Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import numpy as np
    >>> import spectral_lib as sl
    >>> x = np.random.default_rng(0).normal(size=(200, 1)) + np.repeat([[0], [9]], 100, 0)
    >>> sl.display.plot_tree(sl.KernelSpectralClustering().fit(x)).get_title()
    'Tree: p < 0.001'
    """
    tree = _fitted(estimator, KernelSpectralClustering).tree_
    ax = ax or plt.subplots()[1]
    heights = [0.0] * (len(tree.pairs) + 1)
    for (a, b), evidence in zip(tree.pairs, tree.evidence, strict=True):
        heights.append(max(evidence, heights[a], heights[b]))
    # The leaves hang below 0, so that merges with no evidence show.
    heights[: len(tree.pairs) + 1] = [-0.5] * (len(tree.pairs) + 1)
    places, waiting = np.zeros(len(heights)), [len(heights) - 1]
    for place in range(len(tree.pairs) + 1):
        while (group := waiting.pop()) > len(tree.pairs):
            waiting += tree.pairs[group - len(tree.pairs) - 1]
        places[group] = place
    for union, (a, b) in enumerate(tree.pairs, len(tree.pairs) + 1):
        places[union] = (places[a] + places[b]) / 2
        colour = "black" if heights[union] > SIGNIFICANT else "0.55"
        ax.plot(places[[a, a, b, b]], np.take(heights, [a, union, union, b]), color=colour, lw=1)
    ax.axhline(SIGNIFICANT, color="0.3", ls="--", lw=1)
    ax.set_yscale("symlog", linthresh=SIGNIFICANT)
    ticks = [0, *(SIGNIFICANT * 5 ** np.arange(6))]
    ax.set_yticks(ticks, map(str, ticks))
    p = "p < 0.001" if tree.p_value < 0.001 else f"p = {tree.p_value:.2g}"
    ax.set(title=f"Tree: {p}", xlabel="leaves", ylabel="evidence for a valley", xticks=[])
    ax.set_ylim(-0.5, 2 * max(*heights, SIGNIFICANT))
    return ax


def _fitted(estimator: Any, *kinds: type) -> Any:
    model = estimator[-1] if isinstance(estimator, Pipeline) else estimator
    if not isinstance(model, kinds):
        names = " or a ".join(kind.__name__ for kind in kinds)
        raise TypeError(f"estimator must be a {names}, not {type(model).__name__}")
    check_is_fitted(model, "labels_")
    return model


def _draw_spectrum(ax: Axes, values: Array, selected: Labels, name: str) -> None:
    places = np.arange(min(len(values), max(30, selected.max() + 10)))
    if len(values) > 2 and np.isclose(values[0], 1) and abs(values[1]) < 0.1:
        # The trivial eigenvalue of a wide kernel would flatten all the others.
        places = places[1:]
    used = np.isin(places, selected)
    ax.plot(places[~used], values[places[~used]], "o", color="0.45", mfc="none", ms=4)
    ax.plot(places[used], values[places[used]], "o", color="black", ms=4.5)
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    ax.set(title=f"Spectrum: {name}", xlabel="index (filled: used)", ylabel="eigenvalue")


def _draw_embedding(ax: Axes, embedding: Array, labels: Labels, doubtful: Any) -> None:
    # An even share of each cluster, so that a rare one shows.
    clusters = np.unique(labels)
    share = max(_MOST_POINTS // len(clusters), 20)
    members = [np.flatnonzero(labels == a) for a in clusters]
    shown = np.concatenate([rows[:: 1 + len(rows) // share] for rows in members])
    points, doubts = embedding[shown], doubtful[shown]
    if points.shape[1] > 2:
        points = PCA(2, random_state=0).fit_transform(points)
    if points.shape[1] == 2:
        scatter_classes(ax, points, labels[shown], s=8)
        if doubts.any():
            ax.plot(*points[doubts].T, "x", color="black", ms=3, mew=0.6, label="doubtful")
        ax.set(title="Embedding", xlabel="first coordinate", ylabel="second coordinate")
        return
    values = embedding[:, 0]
    bins = np.histogram_bin_edges(
        values, 40, None if np.ptp(values) > 1e-9 else (values[0] - 1, values[0] + 1)
    ).tolist()
    for a, rows in enumerate(members):
        ax.hist(values[rows], bins, color=f"C{a}", alpha=0.8, label=str(a))
    if doubts.any():
        ax.plot(points[doubts, 0], 0 * points[doubts, 0], "|", color="black", label="doubtful")
    ax.set(title="Embedding", xlabel="coordinate", ylabel="rows")
