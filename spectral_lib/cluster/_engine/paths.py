"""The storage and the checks of a trajectory."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from spectral_lib._validation import Array, finite_array, require_memory, whole_number


def empty_path(start: ArrayLike, n: int, steps: int) -> Array:
    """Return room for the positions at every step, with ``start`` in the first place."""
    start = finite_array(start, "start")
    if start.ndim not in (1, 2) or len(start) != n or start.size == 0:
        raise ValueError(
            f"start must have shape ({n},) or ({n}, d), one position for each row of X, "
            f"not {start.shape}"
        )
    steps = whole_number(steps, "steps", least=0)
    require_memory((steps + 1) * start.size, f"steps is too large: a path of {steps} steps")
    path = np.empty((steps + 1, *start.shape))
    path[0] = start
    return path


def follow(path: Array, move: Callable[[Array], Array]) -> Array:
    """Fill in the path. ``move`` takes and returns the positions as a matrix."""
    frames = path.reshape(*path.shape[:2], -1)
    for step in range(1, len(frames)):
        with np.errstate(over="ignore", invalid="ignore"):
            frames[step] = move(frames[step - 1])
        if not np.isfinite(frames[step]).all():
            raise ValueError(
                f"steps is too large for this kernel: the positions overflow at step {step}, "
                "because K / n has an eigenvalue beyond 1 in size"
            )
    return path
