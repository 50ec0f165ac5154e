"""Checks of arguments, with errors that name the argument and the cause."""

import numbers
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[np.floating[Any]]
Labels: TypeAlias = NDArray[np.integer[Any]]
Seed: TypeAlias = int | np.random.Generator | np.random.SeedSequence | None


def finite_array(value: ArrayLike, name: str) -> Array:
    """Return ``value`` as float64, which may share the caller's memory: never write to it."""
    if hasattr(value, "toarray"):
        raise TypeError(f"{name} is sparse, which is not supported: pass {name}.toarray()")
    try:
        array = np.asarray(value)
        if np.iscomplexobj(array):
            raise TypeError("it is complex")
        array = array.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a rectangular array of real numbers: {error}") from None
    if not np.isfinite(array).all():
        raise ValueError(f"{name} contains {'NaN' if np.isnan(array).any() else 'infinity'}")
    return array


def as_rows(value: ArrayLike, name: str = "X", *, dim: int | None = None) -> Array:
    """Return points as the rows of a float64 matrix; a vector is that many points on a line."""
    rows = finite_array(value, name)
    if rows.ndim == 1:
        rows = rows[:, None]
    if rows.ndim != 2 or rows.size == 0:
        raise ValueError(f"{name} must have shape (n, p) with n, p >= 1, not {np.shape(value)}")
    if dim is not None and rows.shape[1] != dim:
        raise ValueError(f"{name} must have shape (n, {dim}), not {np.shape(value)}")
    return rows


def as_labels(value: ArrayLike, n: int, name: str = "y") -> Labels:
    """Return one label a row as 0, ..., k - 1, in the sorted order of the given labels."""
    labels = np.asarray(value)
    if labels.shape != (n,):
        raise ValueError(f"{name} must hold one label for each of {n} rows, not {labels.shape}")
    if np.any(labels != labels):
        raise ValueError(f"{name} contains NaN")
    return np.unique(labels, return_inverse=True)[1]


def finite_number(value: float, name: str) -> float:
    """Return a real number as a float."""
    array = finite_array(value, name)
    if array.ndim != 0:
        raise ValueError(f"{name} must be one number, not an array of shape {array.shape}")
    return float(array)


def positive_number(value: float, name: str) -> float:
    """Return a number above zero as a float."""
    number = finite_number(value, name)
    if number <= 0:
        raise ValueError(f"{name} must be positive, not {number:g}")
    return number


def whole_number(value: int, name: str, *, least: int = 1) -> int:
    """Return an integer of at least ``least``."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or value < least:
        raise ValueError(f"{name} must be an integer of at least {least}, not {value!r}")
    return int(value)


def memory_limit(groups: Path = Path("/sys/fs/cgroup")) -> float:
    """Return the bytes that this process may use: the machine's, or its container's if fewer.

    Where the system tells neither, as on Windows and in a browser, the limit is infinite.
    """
    limits = [np.inf]
    with suppress(AttributeError, ValueError, OSError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(ValueError, OSError):
            limits.append(int((groups / name).read_text("ascii")))
    return min(limit for limit in limits if limit > 0)


def require_memory(entries: float, request: str, *, itemsize: int = 8) -> None:
    """Refuse, before allocating, a ``request`` for more numbers than the memory holds."""
    needed = entries * itemsize
    # Asking the system costs more than a small array does. A fifth is left for all else.
    if needed > 2**26 and needed > (room := 0.8 * memory_limit()):
        raise MemoryError(
            f"{request} needs {needed / 1e9:,.1f} GB of memory, "
            f"but there is room for {room / 1e9:,.1f} GB"
        )
