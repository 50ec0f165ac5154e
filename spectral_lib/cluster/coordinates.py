"""The few coordinates that are not noise: those in which classes differ in mean, trace or shape.

Each kernel here is one term of the equivalent matrix of a radial kernel in high dimension, taken
alone so that the noise of the others cannot bury it.
"""

from collections.abc import Iterator

import numpy as np

from spectral_lib._validation import Array, Labels
from spectral_lib.cluster._engine.moments import AXES, Moments
from spectral_lib.cluster._engine.views import View, side_by_side

KERNEL_NAMES = ("local", "means", "traces", "shapes", "combined")
# At the edge of a bulk, five eigenvalues span about 7 times the Tracy-Widom scale, and seldom 13.
CROWD = 5
_WIDEST_SPAN = 13
_WIDEST_GAP = 0.8
# Standard errors by which a coordinate must differ from noise.
_TWO_VALUED_FROM = 2.5
_EXCESS_FROM = 4


def count_spikes(values: Array, n: int, p: float) -> int:
    """Return how many eigenvalues stand above a Marchenko-Pastur bulk; all if none shows."""
    scale = np.cbrt(n**-0.5 + p**-0.5) / (n**0.5 + p**0.5)
    apart = values[:-CROWD] > (1 + _WIDEST_SPAN * scale) * values[CROWD:]
    spikes = int(np.flatnonzero(apart).max(initial=-1)) + 1
    return spikes if spikes + CROWD < len(values) else len(values)


def two_valued(columns: Array, most: int) -> Labels:
    r"""Return up to ``most`` columns that are too near to two-valued to be Gaussian noise.

    The kurtosis less the squared skewness is 3 for a Gaussian, with a standard error of
    :math:`\sqrt{24 / n}`, and has its least value, 1, just when there are two values (Pearson).
    """
    standard = (columns - columns.mean(axis=0)) / (columns.std(axis=0) + 1e-150)
    squares = standard**2
    index = (squares**2).mean(axis=0) - (squares * standard).mean(axis=0) ** 2
    best, limit = np.argsort(index)[:most], 3 - _TWO_VALUED_FROM * np.sqrt(24 / len(columns))
    return np.sort(best[(index[best] > 0.5) & (index[best] < limit)])


def candidate_views(rows: Array, kernel: str, k: int | None) -> Iterator[View]:
    """Yield the coordinates that are worth clustering, the likeliest first.

    Without a bulk of noise they are the principal axes. With one they are the spikes of the three
    kernels. Next come the two-valued ones alone, since a spike may be mere noise of large variance.
    """
    moments, wanted = Moments(rows), max((k or 2) - 1, 1)
    local, spikes = moments.axes("local"), count_spikes(moments.variances, *rows.shape)
    has_bulk = spikes < len(moments.variances)
    if kernel == "local":
        yield local
    elif kernel == "means":
        yield moments.axes("means").leading(max(spikes, wanted))
    elif kernel != "auto":
        yield _spiked(moments, spikes * has_bulk, wanted, kernel)
    else:
        yield (first := _spiked(moments, spikes, wanted, kernel) if has_bulk else local)
        best = two_valued(first.points, wanted if k else AXES)
        if 0 < len(best) < len(first.selected):
            yield (first if has_bulk else moments.axes("means")).standardised(best)
        if has_bulk:
            yield local
        if has_bulk and spikes > 2 * CROWD:
            # The spikes themselves may hold the shapes, if each class varies along some of them.
            white = moments.axes("means").standardised(np.arange(spikes))
            if count := _count_shapes(shapes := Moments(white.points).shapes(0)):
                yield shapes.leading(count).after(white)


def _count_shapes(shapes: View) -> int:
    # The bulk of this kernel has no closed form, so its own gaps show what a gap in noise is like.
    values = shapes.eigenvalues
    gaps, spans = -np.diff(values)[:-CROWD], values[1:-CROWD] - values[1 + CROWD :]
    return int(np.flatnonzero(gaps > _WIDEST_GAP * spans).max(initial=-1)) + 1


def _spiked(moments: Moments, spikes: int, wanted: int, kernel: str) -> View:
    """Return the spikes of the means, and of the traces and shapes in what the means leave."""
    means, traces, shapes = moments.axes("means"), moments.traces(spikes), moments.shapes(spikes)
    shape_spikes = _count_shapes(shapes)
    shapes = shapes.leading(shape_spikes or wanted)
    leading = means.leading(max(spikes, wanted))
    if kernel != "auto":
        named = {"traces": [traces], "shapes": [shapes], "combined": [leading, traces, shapes]}
        return side_by_side(named[kernel])
    seen = [shapes] * bool(shape_spikes)
    seen += [traces] * bool(
        traces.eigenvalues[0] > 1 + _EXCESS_FROM * np.sqrt(2 / len(moments.rows))
    )
    # Noise of large variance makes spikes too, and heavy tails vary the lengths. So the kernels
    # with a nearly two-valued eigenvector, if there are any, are used alone.
    seen = [means.leading(spikes)] * bool(spikes) + seen
    clear = [view for view in seen if len(two_valued(view.points, 1))]
    if clear and (len(clear) > 1 or clear[0].kernel != "means"):
        return side_by_side(clear)
    return leading if spikes or not seen else seen[0]
