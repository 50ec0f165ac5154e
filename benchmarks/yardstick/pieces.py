"""The shapes from which the synthetic tables are put together."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

from spectral_lib._validation import Array, Labels

#: Rows and their classes. The class -1 marks clutter, which is left out of the score.
Table = tuple[Array, Labels]


def together(*groups: Any) -> Table:
    return np.vstack(groups), np.repeat(np.arange(len(groups)), [len(rows) for rows in groups])


def cluttered(rng: Generator, table: Table, share: float, margin: float = 0.05) -> Table:
    X, y = table
    count, rim = int(share * len(X)), margin * np.ptp(X, axis=0)
    clutter = rng.uniform(X.min(axis=0) - rim, X.max(axis=0) + rim, (count, X.shape[1]))
    return np.vstack([X, clutter]), np.r_[y, np.full(count, -1)]


def blob(rng: Generator, n: Any, centre: Any, spread: Any = 1.0) -> Array:
    return centre + spread * rng.standard_normal((n, len(centre)))


def rotation(rng: Generator, dim: int) -> Array:
    return np.linalg.qr(rng.standard_normal((dim, dim)))[0]


def tilted(rng: Generator, n: int, centre: Any, low: float, high: float) -> Array:
    dim = len(centre)
    return centre + blob(rng, n, np.zeros(dim), rng.uniform(low, high, dim)) @ rotation(rng, dim)


def directions(rng: Generator, n: int, dim: int) -> Array:
    rows = rng.standard_normal((n, dim))
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def ball(rng: Generator, n: int, centre: Any, outer: Any, inner: float = 0) -> Array:
    """Uniform in a ball, less a hole of ``inner`` times its radius."""
    dim = len(centre)
    radii = rng.uniform(inner**dim, 1, (n, 1)) ** (1 / dim)
    return centre + radii * directions(rng, n, dim) * outer


def box(rng: Generator, n: int, low: Any, high: Any) -> Array:
    return rng.uniform(low, high, (n, len(low)))


def curve(
    rng: Generator, n: int, path: Callable[[Array], Any], noise: float, *, even: bool = False
) -> Array:
    """Points along ``path(t)``, for t in [0, 1]."""
    points = np.column_stack(path(np.linspace(0, 1, n) if even else rng.random(n)))
    return points + noise * rng.standard_normal(points.shape)


def arc(
    rng: Generator, n: int, centre: Any, radius: float, noise: float, turns: Any = (0, 1)
) -> Array:
    angles = 2 * np.pi * rng.uniform(turns[0], turns[1], n)
    return blob(rng, n, centre, noise) + radius * np.c_[np.cos(angles), np.sin(angles)]


def stroke(rng: Generator, n: int, corners: Any, width: float) -> Array:
    """Points strewn evenly along a broken line of this half-width."""
    corners = np.asarray(corners, dtype=float)
    ends = np.r_[0, np.linalg.norm(np.diff(corners, axis=0), axis=1).cumsum()]
    places = rng.uniform(0, ends[-1], n)
    spine = np.column_stack([np.interp(places, ends, column) for column in corners.T])
    return spine + ball(rng, n, np.zeros(corners.shape[1]), width)


def scattered(rng: Generator, k: int, dim: int, gap: float) -> Array:
    """Random centres, none nearer than ``gap`` to another and many nearly that near."""
    centres, side = [np.zeros(dim)], gap * k ** (1 / dim) / 4
    while len(centres) < k:
        trial, side = rng.uniform(-side, side, dim), side * 1.002
        if np.linalg.norm(centres - trial, axis=1).min() >= gap:
            centres.append(trial)
    return np.array(centres)
