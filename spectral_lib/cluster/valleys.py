"""The evidence that a valley of low density lies between two groups of rows.

The rows are laid on a line, one group on each side of the border. One peak cannot hold a window
with fewer rows a unit of length than a window on each side of it, so such a window is a valley.
"""

import numpy as np
from numpy.typing import ArrayLike

from spectral_lib._validation import Array, finite_array
from spectral_lib.cluster._engine.merges import Cloud, Groups
from spectral_lib.cluster._engine.windows import APART, windows

__all__ = ["valley_evidence"]

# A group is compact if a Gaussian fits it to within this, in log-likelihood a row and a coordinate.
# A uniform square has 0.18.
_COMPACT = 0.2
# The next two are in spacings, a row's mean distance to its four nearest. A link longer than the
# first spans a real gap, and the length of a path is known only to about the second.
_LONG_LINK, _USUAL_LINK = 2.5, 1.5
# A border can wind between the rows, so each further short link across it counts as this many rows.
_ROWS_A_LINK = 0.3


def valley_evidence(
    left: ArrayLike, right: ArrayLike, doubtful: float = 0, blur: float = 0
) -> float:
    r"""Weigh the evidence for a valley between two groups of points on a line.

    Let a window near the border hold :math:`c` points in the length :math:`w`, and one beside it
    :math:`C` in :math:`W`. Against the common rate :math:`r = (c + C) / (w + W)`, the
    log-likelihood ratio of two Poisson rates is the first two terms of

    .. math:: c \log \frac{c}{r w} + C \log \frac{C}{r W} - \log \frac{n}{r w}.

    The last term pays for the :math:`n / (r w)` places where such a window could have been. A
    valley is as good as its weaker side, and the best valley counts.

    Parameters
    ----------
    left, right : arrays of shape (n_1,) and (n_2,)
        The places of the two groups, the first lying mostly below the second.
    doubtful : float
        A number of points to add to :math:`c`, for a border that was drawn to avoid points.
    blur : float
        The least :math:`W`, for places that are known only so well.

    Returns
    -------
    float
        The evidence, 0 or more. Its exponential is roughly the odds against a single peak.

    Examples
    --------
    >>> import numpy as np
    >>> from spectral_lib.cluster.valleys import valley_evidence
    >>> x = np.random.default_rng(0).normal(size=400)
    >>> round(valley_evidence(x[x < 0], x[x > 0]))
    0
    >>> round(valley_evidence(x[:200], x[200:] + 5))
    53
    """
    left, right = finite_array(left, "left"), finite_array(right, "right")
    if left.ndim != 1 or right.ndim != 1 or not (len(left) and len(right)):
        raise ValueError("left and right must be vectors of at least one place each")
    places = np.concatenate((left, right))
    return max(0.0, _evidence(places, len(left), len(places), doubtful, blur))


def _evidence(
    places: Array, border: int, n: int, doubtful: float = 0, blur: float = 0, dispersion: float = 1
) -> float:
    places.sort()
    c, w, C, W = windows(places, border)
    c, W = c + doubtful, np.maximum(W, blur)
    low, high, common = np.log(c / w), np.log(C / W), np.log((c + C) / (w + W))
    ratio = c * low + C * high - (c + C) * common
    evidence = ratio / dispersion - np.maximum(np.log(n / w) - common, 0)
    return float((evidence * (APART & (low < high))).max(axis=1).min(axis=0).max())


def along_a_line(a: Cloud, b: Cloud) -> float:
    """Return the evidence when two groups are projected on the direction that best parts them.

    The projection of one bent group can have two peaks, so both groups must be compact.
    """
    n, dim = len(a.offsets) + len(b.offsets), len(a.centre)
    if max(a.shortfall, b.shortfall) > _COMPACT * dim:
        return 0.0
    # This is Fisher's discriminant, drawn towards the line between the centres by a ridge.
    scatter, gap = a.scatter + b.scatter, b.centre - a.centre
    scatter.flat[:: dim + 1] += scatter.trace() * (1 / n + 1 / dim**2) + 1e-150
    direction = np.linalg.solve(scatter, gap)
    places = np.concatenate((a.offsets @ direction, b.offsets @ direction + gap @ direction))
    # The search stayed within the smaller group's reach of the border. But it fitted the
    # direction, and each of its dim - 1 parameters raises a log-likelihood by 1/2 on average.
    searched = 2 * min(len(a.offsets), len(b.offsets))
    return _evidence(places, len(a.offsets), searched) - (dim - 1) / 2


def along_the_graph(groups: Groups, a: int, b: int) -> float:
    """Return the evidence when each row is placed at its path length to the other group."""
    graph, links = groups.graph, groups.borders[a][b]
    lengths = graph.lengths[links]
    spacings = graph.spacing[graph.starts[links]], graph.spacing[graph.flows.indices[links]]
    short = int(np.count_nonzero(lengths < _LONG_LINK * np.maximum(*spacings)))
    doubtful = max(short - 1, 0) * _ROWS_A_LINK
    if doubtful > min(len(groups.rows[a]), len(groups.rows[b])):
        return 0.0
    (left, right), shortest = groups.depths(a, b), lengths.argmin()
    blur = _USUAL_LINK * min(spacings[0][shortest], spacings[1][shortest])
    places = np.concatenate((-left, right))
    # Choosing the border gains about 1 by chance.
    return _evidence(places, len(left), len(graph.points), doubtful, blur, graph.dispersion) - 1
