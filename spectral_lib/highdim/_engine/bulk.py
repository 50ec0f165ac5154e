"""The bulk: every gap of its support, and its density, from solutions above the real axis."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from spectral_lib._threads import one_blas_thread
from spectral_lib._validation import Array
from spectral_lib.highdim._engine.covariances import Numbers
from spectral_lib.highdim._engine.gaps import Gap, outer_gap, solve_real
from spectral_lib.highdim.resolvent import ConvergenceError, Equations

_ITERATIONS = 200
# A solution whose roughness is below the first lies over a bulk, and above the second over a gap.
_SMOOTH, _OVER_A_GAP = 0.1, 0.8


class ComplexSolution(NamedTuple):
    """The solution at a point above the real axis, and the inverse Jacobian there."""

    z: complex
    h: Numbers
    inverse: Numbers

    def extrapolate(self, z: complex) -> Numbers:
        return self.h - (z - self.z) * self.inverse.sum(axis=1)

    @property
    def roughness(self) -> Array:
        """Im z |dh/dz| / |Im h|: near 1 above a gap, 1/4 or more at an edge, and 0 in a bulk."""
        return self.z.imag * np.abs(self.inverse).sum(axis=1) / np.abs(self.h.imag)


class Bulk:
    """The spectrum without its spikes. Gaps are sought in ``cheap`` and solved in ``equations``.

    A gap narrower than the share ``resolution`` of the support may be missed.
    """

    def __init__(self, equations: Equations, cheap: Equations, resolution: float) -> None:
        self.equations, self.cheap, self.resolution = equations, cheap, resolution

    @cached_property
    @one_blas_thread()
    def gaps(self) -> list[Gap]:
        """The intervals outside the support, ascending."""
        gaps = _search(self.cheap, self.resolution)
        if self.cheap is not self.equations:
            hints, gaps = gaps[2:], _known_gaps(self.equations, gaps)
            for hint in hints:
                _add(self.equations, hint.at(_middle(hint)).h, gaps)
        # Lengths vary continuously, so a gap between two groups of one class is an artefact.
        same_class = np.diff(self.equations.expansion.classes) == 0
        real = [gap for gap in gaps if not np.diff(gap.points[0].h > 0)[same_class].any()]
        return sorted(real, key=lambda gap: -gap.above)

    @cached_property
    def support(self) -> Array:
        """The intervals between the gaps, as rows. An atom on its own is the row (0, 0)."""
        return np.array([(gap.low, gap.high) for gap in self.gaps]).ravel()[1:-1].reshape(-1, 2)

    @property
    def atom(self) -> float:
        """The share of the eigenvalues that are zero."""
        last, sizes = self.gaps[0].points[-1], self.equations.sizes
        return (
            round(float(-last.z * sizes @ (1 / last.h))) / sizes.sum()
            if self.gaps[0].high == 0
            else 0.0
        )

    @one_blas_thread()
    def density(self, z: Array) -> Array:
        """Return the density, without the atom, at each of the points ``z``."""
        density, sizes = np.zeros(z.shape), self.equations.sizes
        for low, high in self.support:
            inside = (low + self.equations.floor < z) & (z < high - self.equations.floor)
            points, places = np.unique(z[inside], return_inverse=True)
            probe, values = None, []
            for x in points:
                target = complex(x, 1e-11 * min(x - low, self.equations.width))
                probe = probe and _newton(self.equations, probe, target, 1e-4, _ITERATIONS // 20)
                probe = probe or descend(self.equations, target, 1e-4)
                values.append((1 / probe.h).imag @ sizes / (np.pi * sizes.sum()))
            density[inside] = np.array(values)[places]
        return density


def _known_gaps(equations: Equations, hints: list[Gap]) -> list[Gap]:
    """Return the two outer gaps, and the one beyond the atom, which can be very narrow."""
    guesses = [min(gap.points, key=lambda point: abs(point.margin - 0.1)).h for gap in hints[:2]]
    gaps = [outer_gap(equations, -1, guesses[:1]), outer_gap(equations, 1, guesses[1:])]
    # Across an atom h is smooth, although g has a pole.
    for point in gaps[0].points[-5:-1] if gaps[0].high == 0 < gaps[1].low else []:
        if len(gaps) == 2:
            _add(equations, 2 * gaps[0].points[-1].h - point.h, gaps)
    return gaps


def _search(equations: Equations, resolution: float) -> list[Gap]:
    """Return the two outer gaps, and then the inner ones.

    Each cell [x - r, x + r] is judged from the solution at x + ir. It is halved until g is smooth
    there, or until known gaps leave it no room for another.
    """
    gaps = _known_gaps(equations, [])
    low, high = gaps[0].high, gaps[1].low
    if low == high:
        return gaps
    cells = [descend(equations, complex(low + high, high - low) / 2, 0.1)]
    while cells:
        probe = cells.pop()
        x, r = probe.z.real, probe.z.imag
        # One group with a smooth density is enough to rule out a gap.
        roughness = probe.roughness.min()
        if roughness > _OVER_A_GAP and not any(gap.low <= x <= gap.high for gap in gaps):
            _add(equations, probe.extrapolate(x).real, gaps)
        # A bulk holds at least one eigenvalue, and a cell at most 2 r n Im g of them.
        is_sparse = 2 * r * (equations.sizes @ (1 / probe.h)).imag < 0.9
        is_full = is_sparse and any(gap.low < x + r and x - r < gap.high for gap in gaps)
        is_small = r < max(equations.floor, resolution * (high - low), 1e-10 * abs(x))
        if roughness < _SMOOTH or is_full or is_small:
            continue
        for left in x - r, x:
            if not any(gap.low <= left and left + r <= gap.high for gap in gaps):
                cells.append(move(equations, probe, complex(left + r / 2, r / 2), 1e-2))
    return gaps


def _add(equations: Equations, h: Array, gaps: list[Gap]) -> None:
    point = solve_real(equations, h)
    if point and equations.count_above(1 / point.h) not in [gap.above for gap in gaps]:
        gaps.append(Gap(equations, point))


def _middle(gap: Gap) -> float:
    return (gap.points[0].position + gap.points[-1].position) / 2


def _newton(
    equations: Equations, known: ComplexSolution, z: complex, accuracy: float, steps: int
) -> ComplexSolution | None:
    """Solve at z from a known solution. The right one is the only one with every Im h < 0."""
    guess = known.extrapolate(z)
    h = guess if (guess.imag < 0).all() else known.h
    for _ in range(steps):
        target, T = equations.evaluate(1 / h)
        inverse = np.linalg.inv(np.eye(len(h)) - T * (equations.sizes / h**2))
        residual = target - z - h
        step = inverse @ residual
        is_small = (np.abs(step) <= accuracy * -h.imag + 1e-14 * equations.width).all()
        # Where Newton's step fails, half a step of the plain iteration never does.
        h = h + (step if ((h + step).imag < 0).all() else residual / 2)
        if is_small:
            return ComplexSolution(z, h, inverse)
    return None


def move(
    equations: Equations, known: ComplexSolution, z: complex, accuracy: float
) -> ComplexSolution:
    if probe := _newton(equations, known, z, accuracy, _ITERATIONS):
        return probe
    raise ConvergenceError(f"the equations for the bulk did not converge at z = {z:.6g}")


def descend(equations: Equations, target: complex, accuracy: float) -> ComplexSolution:
    """Return the solution at one point, coming down from where h is almost linear."""
    z = complex(target.real, target.imag + 10 * (equations.width + abs(target.real)))
    probe = ComplexSolution(z, equations.centres - z, np.eye(len(equations.sizes)))
    while probe.z.imag > 3 * target.imag:
        probe = move(equations, probe, complex(z.real, probe.z.imag / 3), 0.1)
        # Once the rest of the way changes h little, it can be taken in one step.
        if probe.roughness.max() < _SMOOTH:
            break
    return move(equations, probe, target, accuracy)
