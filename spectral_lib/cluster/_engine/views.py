"""Coordinates as maps that new rows can follow too."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from spectral_lib._validation import Array, Labels
from spectral_lib.distances import row_blocks
from spectral_lib.kernels import Kernel
from spectral_lib.samples.eigen import leading_eigenpairs

#: The entries in a block of rows, enough for a fast product of matrices.
BLOCK = 2**22
#: The relative residual at which eigenvectors are good enough to tell classes apart.
ROUGH = 0.01
_BLUR = 1e-3


class Part(NamedTuple):
    """The columns ``features(rows) @ weights``: eigenvectors of one kernel, at any rows."""

    features: Callable[[Array], Array]
    weights: Array

    def __call__(self, rows: Array) -> Array:
        blocks = row_blocks(len(rows), len(self.weights), entries=BLOCK)
        return np.vstack([self.features(rows[b]) @ self.weights for b in blocks], dtype=float)


class Chain(NamedTuple):
    """One map after another."""

    first: Callable[[Array], Array]
    second: Callable[[Array], Array]

    def __call__(self, rows: Array) -> Array:
        return self.second(self.first(rows))


@dataclass(frozen=True)
class View:
    """The rows as a kernel sees them."""

    kernel: str | Kernel
    eigenvalues: Array
    #: The places in ``eigenvalues`` of those whose eigenvectors are the coordinates.
    selected: Labels
    #: Maps from rows to some of the columns each.
    parts: Sequence[Any]
    #: The coordinates of the rows from which the view was made.
    points: Array

    def __call__(self, rows: Array) -> Array:
        return np.hstack([part(rows) for part in self.parts])

    def only(self, columns: Labels, scales: Array | float = 1.0) -> Self:
        """Return the view of some ``columns``, in increasing order, each multiplied by a scale."""
        factors = np.zeros(self.points.shape[1])
        factors[columns] = scales
        ends = np.cumsum([part.weights.shape[1] for part in self.parts])
        parts = [
            Part(part.features, (part.weights * own)[:, own != 0].astype(part.weights.dtype))
            for part, own in zip(self.parts, np.split(factors, ends[:-1]), strict=True)
            if own.any()
        ]
        points = self.points[:, columns] * scales
        return replace(self, selected=self.selected[columns], parts=parts, points=points)

    def leading(self, count: int) -> Self:
        """Return the view of the first ``count`` columns, or of all if they are fewer."""
        return self.only(np.arange(min(count, len(self.selected))))

    def after(self, first: Callable[[Array], Array]) -> Self:
        """Return this view of the rows that another map makes."""
        return replace(self, parts=[Chain(first, self)])

    def directions(self) -> Self:
        """Return the view in which each row is scaled to length 1."""
        return replace(self, parts=[Chain(self, unit_rows)], points=unit_rows(self.points))

    def blurred(self, rng: np.random.Generator) -> Self:
        """Blur points of size 1 in the third digit, beyond which eigenvectors tell nothing."""
        return replace(self, points=self.points + _BLUR * rng.standard_normal(self.points.shape))

    def standardised(self, columns: Labels) -> Self:
        """Return the view of some ``columns``, each with variance 1."""
        return self.only(columns, 1 / (self.points[:, columns].std(axis=0) + 1e-150))


def whole(kernel: str | Kernel, eigenvalues: Array, part: Part, points: Array) -> View:
    """Return the view with a column for each eigenvalue."""
    return View(kernel, eigenvalues, np.arange(points.shape[1]), [part], points)


def side_by_side(views: Sequence[View]) -> View:
    """Return the columns of several views together."""
    if len(views) == 1:
        return views[0]
    points = np.hstack([view.points for view in views])
    parts = [part for view in views for part in view.parts]
    return View("combined", points.var(axis=0), np.arange(points.shape[1]), parts, points)


def principal_axes(centred: Array, count: int) -> tuple[Array, Array]:
    """Return the variances along the leading axes, and the axes. Those with none are dropped."""
    wide = len(centred) < centred.shape[1]
    gram = centred @ centred.T if wide else centred.T @ centred
    values, axes = leading_eigenpairs(gram, min(count, len(gram)), tol=1e-9)
    kept = max(1, int((values > 1e-14 * values[0]).sum()))
    values, axes = values[:kept].clip(1e-300), axes[:, :kept]
    return values / len(centred), centred.T @ axes / np.sqrt(values) if wide else axes


def unit_rows(points: Array) -> Array:
    """Return the rows scaled to length 1. A zero row stays as it is."""
    return points / np.linalg.norm(points, axis=1, keepdims=True).clip(1e-150)
