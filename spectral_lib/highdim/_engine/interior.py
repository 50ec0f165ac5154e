"""What the eigenvectors just inside an edge contain.

A signal that is too weak for a spike is shared among the eigenvectors of the bulk, by the spectral
measure Im E^-1 / pi. Each eigenvector gets the part over which the count of eigenvalues grows by 1.
Both are integrated along a ray that leaves the edge at a slight angle to the real axis.
"""

from typing import NamedTuple

import numpy as np
from scipy.interpolate import make_interp_spline

from spectral_lib._validation import Array
from spectral_lib.highdim._engine.bulk import descend, move
from spectral_lib.highdim._engine.covariances import Numbers
from spectral_lib.highdim._engine.gaps import Gap
from spectral_lib.highdim._engine.roots import edge_scale
from spectral_lib.highdim._engine.spike_matrix import SpikeMatrix

_ANGLE, _FIRST_DEPTH, _GROWTH = 0.12, 0.02, 1.15


class Interior(NamedTuple):
    """A unit eigenvector of the bulk."""

    #: A root of the second moments of its class means, beyond what its noise gives by chance.
    loadings: Array
    #: The variance of its noise in each group, up to a factor.
    variances: Array
    #: The share of the noise in each group that a single point takes.
    gathered: Array


def interior(gap: Gap, matrix: SpikeMatrix, side: int, ranks: list[int]) -> list[Interior]:
    """Return the eigenvectors of these ranks, counted from the top (1) or the bottom (-1)."""
    equations, edge = matrix.equations, gap.points[0 if side > 0 else -1]
    sizes, members = equations.sizes, equations.members
    totals = sizes @ members
    # From the coordinates of E to the mean entry of each class.
    to_means = (members.T * np.sqrt(sizes) / totals[:, None]) @ matrix.basis[: len(sizes)]
    step = edge_scale(gap, side) * _FIRST_DEPTH * complex(-side, _ANGLE)
    probe, depth = descend(equations, edge.z + step, 1e-2), 1.0
    in_bulk, counts, measures, solutions = 0.0, [0.0], [np.zeros((len(totals),) * 2)], [0 * sizes]
    path = [edge.h]
    while counts[-1] < max(ranks) + 1 and abs(depth * step) < 1e3 * equations.width:
        probe = move(equations, probe, edge.z + depth * step, 1e-2)
        g, dx = 1 / probe.h, abs(step.real) * depth * (np.log(_GROWTH) if depth > 1 else 1)
        E = matrix.at(g)
        # E adds an eigenvalue each time that one of its own turns by half a circle.
        turns = _turns(side * np.linalg.eigvals(E)) - _turns(side * probe.h[matrix.groups])
        by_class = sizes * g @ members
        # Extrapolating to the real axis keeps the far bulk from leaking into a thin tail.
        densities = (g.imag - probe.z.imag * (g**2 * probe.inverse.sum(axis=1)).real) / np.pi
        in_bulk += sizes @ densities * dx
        beyond_chance = to_means @ np.linalg.solve(E, to_means.T) - np.diag(by_class / totals**2)
        counts.append(in_bulk + turns)
        measures.append(measures[-1] + beyond_chance.imag * dx / np.pi)
        solutions.append(solutions[-1] + densities * dx)
        path.append(probe.h.real)
        depth *= _GROWTH
    # The count dips beside a spike that has barely left the bulk.
    rising = np.minimum.accumulate(counts[::-1])[::-1] + 1e-9 * np.arange(len(counts))
    measure, solution, h = (make_interp_spline(rising, x, k=1) for x in (measures, solutions, path))
    found, first = [], np.sum(side * np.linalg.eigvalsh(matrix.at(1 / edge.h)) > 0)
    for rank in ranks:
        # The first also takes what lies between it and the edge.
        low, high = np.clip([rank if rank > first else -np.inf, rank + 1], *rising[[0, -1]])
        values, axes = np.linalg.eigh(measure(high) - measure(low))
        # If h passes through zero within a group, and does so faster than the noise can couple its
        # points, the eigenvector sits on one of them. That happens with a narrow kernel.
        steps = equations.steps(middle := h((low + high) / 2))
        gathered = (np.abs(middle) < steps) * steps**2 / (steps**2 + 3 * sizes * edge.T.diagonal())
        variances = np.abs(solution(high) - solution(low)) + 1e-12
        found.append(Interior(axes * np.sqrt(values.clip(0)), variances, gathered))
    return found


def _turns(values: Numbers) -> float:
    """Count the positive numbers, and count a complex one in part."""
    return float(np.sum(1 - np.abs(np.angle(values)) / np.pi))
