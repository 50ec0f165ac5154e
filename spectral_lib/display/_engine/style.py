"""The look of the book's figures."""

from collections.abc import Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from spectral_lib._validation import as_labels, as_rows

_MARKERS = "os^DvP<X>*h"


def use_style() -> None:
    """Give all later figures the book's sizes and its colour-blind-safe colours C0 to C7.

    Examples
    --------
    >>> from matplotlib.colors import to_hex
    >>> from spectral_lib.display import use_style
    >>> use_style()
    >>> to_hex("C0")
    '#0072b2'
    """
    # Starting a notebook's backend resets some settings, so it has to come first.
    plt.get_backend()
    plt.style.use(Path(__file__).with_name("book.mplstyle"))


def scatter_classes(
    ax: Axes,
    points: ArrayLike,
    labels: ArrayLike,
    *,
    names: Sequence[str] | None = None,
    **options: Any,
) -> None:
    """Draw points in the plane, with a colour and a marker for each class.

    Parameters
    ----------
    ax : matplotlib axes
        Where to draw.
    points : array of shape (n, 2)
        The points.
    labels : array of shape (n,)
        Their classes. The sorted classes get the colours C0, C1 and so on.
    names : sequence of str, optional
        The legend's entry for each class. The default is the label itself.
    **options
        Passed to ``ax.scatter``.

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> from spectral_lib.display import scatter_classes
    >>> _, ax = plt.subplots()
    >>> scatter_classes(ax, [[0, 0], [1, 0], [5, 4]], ["near", "near", "far"])
    >>> [entry.get_text() for entry in ax.legend().get_texts()]
    ['far', 'near']
    """
    points = as_rows(points, "points", dim=2)
    classes = as_labels(labels, len(points), "labels")
    values = np.unique(np.asarray(labels))
    if names is not None and len(names) != len(values):
        raise ValueError(f"names has {len(names)} entries for {len(values)} classes")
    for a, (value, marker) in enumerate(zip(values, cycle(_MARKERS))):
        # A label is data, so a dollar sign in it must not start a formula.
        name = str(value).replace("$", r"\$") if names is None else names[a]
        style: dict[str, Any] = {"s": 14, "linewidths": 0, "color": f"C{a}", "marker": marker}
        ax.scatter(*points[classes == a].T, label=name, **(style | options))
