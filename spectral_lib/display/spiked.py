"""Plots of what a spiked model predicts, as lines over a sample's dots."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from spectral_lib._validation import as_rows, finite_array, whole_number
from spectral_lib.highdim.eigenvectors import Spike
from spectral_lib.highdim.model import SpikedModel
from spectral_lib.mixtures import Mixture, require_mixture

__all__ = ["plot_bands", "plot_ellipses", "plot_spectrum"]


def plot_spectrum(
    ax: Axes, model: SpikedModel, eigenvalues: ArrayLike | None = None, *, bins: int = 30
) -> None:
    """Draw the predicted density and spikes, and a sample's eigenvalues if they are given.

    Parameters
    ----------
    ax : matplotlib axes
        Where to draw.
    model : SpikedModel
        The prediction. Spikes are dashed vertical lines, and an atom is a dotted one.
    eigenvalues : array, optional
        Eigenvalues of :math:`L'` without the trivial 0. Those in a bulk are drawn as a histogram
        of dots, and each of the others as a dot on the axis.
    bins : int
        The number of bins for a bulk that holds all the eigenvalues. Smaller bulks get fewer.

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> import numpy as np
    >>> import spectral_lib as sl
    >>> from spectral_lib.display.spiked import plot_spectrum
    >>> mixture = sl.Mixture([0.3, 0.3, 0.4], 4 * np.eye(3, 100), [1, 1, 1])
    >>> model = sl.SpikedModel(mixture, sl.GaussianKernel(10), 80)
    >>> plot_spectrum(plt.subplots()[1], model)
    """
    bins = whole_number(bins, "bins")
    bulks = [(low, high) for low, high in model.support if low < high]
    for i, (low, high) in enumerate(bulks):
        x = low + (high - low) * np.sin(np.linspace(0, np.pi / 2, 121)) ** 2
        ax.plot(x, model.density(x), color="C0", label=None if i else "predicted bulk")
    for i, spike in enumerate(model.spikes):
        ax.axvline(spike.eigenvalue, color="C2", ls="--", label=None if i else "predicted spike")
    if model.atom:
        ax.axvline(model.coefficients.gamma, color="C0", ls=":", label="predicted atom")
    if eigenvalues is not None:
        values = as_rows(eigenvalues, "eigenvalues", dim=1).ravel()
        outside = np.ones(len(values), dtype=bool)
        for low, high in bulks:
            inside = (low <= values) & (values <= high)
            counts, edges = np.histogram(
                values, max(1, round(bins * inside.mean() ** 0.5)), (low, high)
            )
            heights = counts / (len(values) * np.diff(edges))
            ax.plot((edges[1:] + edges[:-1]) / 2, heights, "o", color="C1", markersize=3)
            outside &= ~inside
        ax.plot(values[outside], np.zeros(outside.sum()), "o", color="C1", label="sample", zorder=3)
    ax.set(xlabel="eigenvalue of $L'$", ylabel="density")


def plot_bands(ax: Axes, spike: Spike, sizes: ArrayLike, *, scale: float = 1.0) -> None:
    """Draw an eigenvector's predicted mean over each class, and one deviation on either side.

    Parameters
    ----------
    ax : matplotlib axes
        Where to draw. The horizontal coordinate is the row, with rows sorted by class.
    spike : Spike
        The prediction.
    sizes : array of shape (k,)
        The class sizes.
    scale : float
        A factor for the entries, such as the square root of n.

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> import numpy as np
    >>> import spectral_lib as sl
    >>> from spectral_lib.display.spiked import plot_bands
    >>> mixture = sl.Mixture([0.3, 0.3, 0.4], 4 * np.eye(3, 100), [1, 1, 1])
    >>> model = sl.SpikedModel(mixture, sl.GaussianKernel(10), 80)
    >>> plot_bands(plt.subplots()[1], model.spikes[0], model.sizes)
    """
    sizes = finite_array(sizes, "sizes")
    if sizes.shape != spike.class_means.shape:
        raise ValueError(f"sizes must have shape {spike.class_means.shape}, not {sizes.shape}")
    ends = np.cumsum(sizes) - 0.5
    for deviations in (0, -1, 1):
        levels = scale * (spike.class_means + deviations * np.sqrt(spike.class_variances))
        style = {"linestyle": "--", "linewidth": 1} if deviations else {}
        ax.hlines(levels, ends - sizes, ends, color="C6", **style)  # type: ignore[arg-type]


def plot_ellipses(ax: Axes, embedding: Mixture, *, scale: float = 1.0) -> None:
    """Draw the ellipses of one and two standard deviations of each class in the plane.

    Parameters
    ----------
    ax : matplotlib axes
        Where to draw.
    embedding : Mixture
        A mixture in two dimensions, such as ``model.embedding([0, 1])``.
    scale : float
        A factor for both coordinates, such as the square root of n.

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> import numpy as np
    >>> import spectral_lib as sl
    >>> from spectral_lib.display.spiked import plot_ellipses
    >>> mixture = sl.Mixture([0.3, 0.3, 0.4], 4 * np.eye(3, 100), [1, 1, 1])
    >>> model = sl.SpikedModel(mixture, sl.GaussianKernel(10), 80)
    >>> plot_ellipses(plt.subplots()[1], model.embedding([0, 1]))
    """
    if require_mixture(embedding).dim != 2:
        raise ValueError(f"embedding must have 2 dimensions, not {embedding.dim}")
    angles = np.linspace(0, 2 * np.pi, 121)
    for a, mean in enumerate(embedding.means):
        variances, axes = np.linalg.eigh(embedding.covariance(a))
        offsets = np.c_[np.cos(angles), np.sin(angles)] * np.sqrt(variances.clip(0)) @ axes.T
        for radius, style in [(1, "-"), (2, "--")]:
            ax.plot(*scale * (mean + radius * offsets).T, style, color=f"C{a}", linewidth=1.2)
