"""Real solutions of the resolvent's equations, followed through a gap to its edges.

As a function of z a solution has a square-root singularity at each edge. As a function of its
position, the mean of -h, it is smooth there. So Newton's method fixes the position and finds z.
"""

from bisect import insort
from collections.abc import Iterable
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from spectral_lib._validation import Array
from spectral_lib.highdim.resolvent import ConvergenceError, Equations

_NEWTON_STEPS = 10
_WALKING_STEPS = 300


class RealSolution(NamedTuple):
    """A real solution outside the support."""

    position: float
    z: float
    h: Array
    #: The derivative of h with respect to the position.
    tangent: Array
    T: Array
    #: 1 / sqrt(spectral radius) - 1, which falls to 0 at an edge, almost linearly in the position.
    margin: float


def solve_real(equations: Equations, h: Array) -> RealSolution | None:
    """Return the solution near ``h`` that has its position, if Newton's method finds one."""
    m, shares = len(h), equations.sizes / equations.sizes.sum()
    bordered, sides = np.zeros((m + 1, m + 1)), np.zeros((m + 1, 2))
    bordered[:m, m], bordered[m, :m], sides[m, 1] = 1, -shares, 1
    previous = np.inf
    for _ in range(_NEWTON_STEPS):
        try:
            with np.errstate(divide="raise", invalid="raise"):
                target, T = equations.evaluate(1 / h)
            bordered[:m, :m] = np.eye(m) - T * (equations.sizes / h**2)
            # Subtracting the best z beforehand keeps the digits of a small one.
            z = (target - h)[np.argmin(np.abs(h))]
            sides[:m, 0] = target - h - z
            step, tangent = np.linalg.solve(bordered, sides).T
        except (np.linalg.LinAlgError, FloatingPointError):
            return None
        error = np.abs(step[:m] / h).max()
        rounding = 1e-14 * equations.width / np.abs(h).min()
        # Ill-conditioned covariances raise the rounding error, and then the steps stall.
        if error <= (1e-9 + rounding) * (1000 if error > previous / 4 else 1):
            scale = np.sqrt(equations.sizes) / h
            radius = max(np.linalg.eigvalsh(T * np.outer(scale, scale))[-1], 1e-30)
            point = RealSolution(
                float(-shares @ h), z + step[m], h + step[:m], tangent[:m], T, radius**-0.5 - 1
            )
            return point if radius < 1 else None
        if error > 0.8 * previous:
            return None
        h, previous = h + step[:m] * min(1, 0.7 / error), error
    return None


class Gap:
    """An open interval outside the support, and the solutions found in it so far, ascending."""

    def __init__(self, equations: Equations, start: RealSolution) -> None:
        self.equations, self.points = equations, [start]
        #: The number of the bulk's eigenvalues above the gap, which tells one gap from another.
        self.above = equations.count_above(1 / start.h)
        self.low = -np.inf if self.above == round(equations.sizes.sum()) else self._walk(-1)
        self.high = np.inf if self.above == 0 else self._walk(1)

    def at(self, position: float) -> RealSolution:
        """Return the solution at a position that is known to lie in the gap."""
        while True:
            near = min(self.points, key=lambda point: abs(point.position - position))
            distance = position - near.position
            if abs(distance) <= 1e-14 * np.abs(near.h).max():
                return near
            for share in 0.5 ** np.arange(30):
                if self._step(near, share * distance):
                    break
            else:
                raise self._failure(near)

    def _step(self, start: RealSolution, distance: float) -> RealSolution | None:
        """Return and keep the solution at this distance, if it is found and is in this gap."""
        guess = start.h + distance * start.tangent
        point = solve_real(self.equations, guess) if (guess * start.h > 0).all() else None
        if point is None or (point.h * start.h < 0).any():
            return None
        is_between = self.points[0].position < point.position < self.points[-1].position
        if not is_between and self.equations.count_above(1 / point.h) != self.above:
            return None
        insort(self.points, point, key=attrgetter("position"))
        return point

    def _walk(self, direction: int) -> float:
        """Go up (1) or down (-1) to the end of the gap, and return z there."""
        here = self.points[-1 if direction > 0 else 0]
        stride = np.abs(here.h).min() * here.margin / (1 + here.margin) / 2
        for _ in range(_WALKING_STEPS):
            rates = -direction * here.tangent / here.h
            at_atom = (rates > 0) & (np.abs(here.h) < self.equations.floor)
            if at_atom.any():
                return float(self.equations.expansion.gamma[at_atom][0])
            if here.margin < 1e-6 or (here.margin < 1e-4 and stride * np.abs(rates).max() < 1e-13):
                return here.z
            # No h may change sign.
            stride = min(stride, 0.99 / max(rates.max(), 1e-300))
            there = self._step(here, direction * stride)
            if there is None:
                stride /= 2.5
                continue
            # Aim just short of where the margin would vanish if it kept falling at this rate.
            fall = here.margin - there.margin
            ahead = there.margin / fall * (1 - min(there.margin**0.5, 0.4)) if fall > 0 else 2
            here, stride = there, stride * min(ahead, 2)
        raise self._failure(here)

    def _failure(self, point: RealSolution) -> ConvergenceError:
        return ConvergenceError(
            f"the equations for the bulk did not converge in the gap near z = {point.z:.6g}, "
            "so a spike could be missed there"
        )


def outer_gap(equations: Equations, side: int, guesses: Iterable[Array] = ()) -> Gap:
    """Return the gap above (1) or below (-1) all of the support, trying some values of h first."""
    last, count = np.max(side * equations.centres), round(equations.sizes.sum()) * (side < 0)
    distances = equations.width * 3.0 ** np.arange(1, 20)
    for h in [*guesses, *(equations.centres - side * (last + distances[:, None]))]:
        start = solve_real(equations, h)
        if start is not None and equations.count_above(1 / start.h) == count:
            return Gap(equations, start)
    raise ConvergenceError("the equations for the bulk did not converge far from its support")
