"""The points at which the matrix E is singular, and the modes that lie just inside an edge."""

from bisect import bisect_left
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh
from scipy.optimize import brentq

from spectral_lib._validation import Array
from spectral_lib.highdim._engine.gaps import Gap, RealSolution
from spectral_lib.highdim._engine.spike_matrix import SpikeMatrix

# The share of h by which to step back from an edge, to take derivatives there.
_STEP_BACK = 1e-3


class Root(NamedTuple):
    """An eigenvalue, with a basis of its eigenvectors."""

    gap: Gap
    point: RealSolution
    #: One column of coordinates for each eigenvector, not normalised.
    eta: Array
    #: The number of eigenvalues above it.
    above: int
    #: Where E is singular, on a line from the edge (0) through ``point`` (1): below 0 in a bulk.
    reach: float = 1.0


def roots_in(gap: Gap, matrix: SpikeMatrix) -> list[Root]:
    """Return each eigenvalue in a gap once, descending."""

    @cache
    def eigenpairs(position: float) -> tuple[Array, Array]:
        values, vectors = np.linalg.eigh(matrix.at(1 / gap.at(position).h))
        return values[::-1], vectors[:, ::-1]

    # Extend an unbounded gap until every eigenvalue of E has the sign that it has at infinity.
    ends = []
    for side, bound, point in (-1, gap.low, gap.points[0]), (1, gap.high, gap.points[-1]):
        end = point.position
        while np.isinf(bound) and (excess := float(np.max(side * eigenpairs(end)[0]))) >= 0:
            end += side * (2 * excess + matrix.equations.width)
        ends.append(end)

    def crossing(j: int) -> float:
        # The solutions that are known already narrow the bracket at little cost.
        inner = [point.position for point in gap.points if ends[0] < point.position < ends[1]]
        known = [ends[0], *inner, ends[1]]
        after = bisect_left(known, True, key=lambda at: bool(eigenpairs(at)[0][j] < 0))
        low, high, accuracy = known[after - 1], known[after], 1e-12 * matrix.equations.width
        return brentq(lambda at: eigenpairs(at)[0][j], low, high, xtol=accuracy, rtol=1e-13)

    first, last = (eigenpairs(end)[0] for end in ends)
    remaining = np.flatnonzero(
        (first > 1e-13 * np.abs(first).max()) & (last < -1e-13 * np.abs(last).max())
    ).tolist()
    # Each coordinate of E takes the place of one of the bulk's eigenvalues.
    offset = round(gap.above) - int(np.sum(gap.points[0].h[matrix.groups] > 0))
    roots = []
    while remaining:
        j = remaining[0]
        position = crossing(j)
        values, vectors = eigenpairs(position)
        tied = [i for i in remaining if values[j] - values[i] <= 1e-10 * np.abs(values).max()]
        roots.append(Root(gap, gap.at(position), matrix.basis @ vectors[:, tied], offset + j))
        remaining = remaining[len(tied) :]
    return roots


def edge_points(gap: Gap, side: int) -> tuple[RealSolution, RealSolution]:
    """Return the solution at the upper (1) or lower (-1) edge of a bulk, and one just outside."""
    edge, far = gap.points[0], gap.points[-1]
    edge, far = (edge, far) if side > 0 else (far, edge)
    step = _STEP_BACK * np.min(np.abs(edge.h / edge.tangent))
    return edge, gap.at(edge.position + side * min(step, abs(far.position - edge.position) / 2))


def edge_scale(gap: Gap, side: int) -> float:
    """Return sigma, such that the bulk has sqrt(x / sigma^3) / pi eigenvalues a unit at depth x."""
    edge, near = edge_points(gap, side)
    change = gap.equations.sizes @ (1 / near.h - 1 / edge.h)
    return float(abs(near.z - edge.z) / change**2) ** (1 / 3)


def roots_inside(gap: Gap, matrix: SpikeMatrix, side: int) -> list[Root]:
    """Return the signals that are too weak to leave an outer edge, the strongest first."""
    edge, near = edge_points(gap, side)
    at_edge = side * matrix.at(1 / edge.h)
    fall = at_edge - side * matrix.at(1 / near.h)
    # Groups that hardly feel this edge leave the fall singular to rounding.
    rounding = 1e-12 * (np.abs(at_edge).max() + np.abs(fall).max())
    fall += max(rounding, -2 * np.linalg.eigvalsh(fall)[0]) * np.eye(len(fall))
    reaches, vectors = eigh(at_edge, fall)
    last = round(matrix.equations.sizes.sum()) - 2
    return [
        Root(gap, near, matrix.basis @ vectors[:, [-1 - j]], j if side > 0 else last - j, reach)
        for j, reach in enumerate(reaches[::-1][: last + 1])
        if reach < 0
    ]
