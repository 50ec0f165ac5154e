"""Coordinates from the eigenvectors of a kernel that the user gives."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from spectral_lib._validation import Array, Labels
from spectral_lib.cluster._engine.links import FEWEST_ROWS
from spectral_lib.cluster._engine.moments import AXES
from spectral_lib.cluster._engine.rows import looked_up
from spectral_lib.cluster._engine.views import BLOCK, ROUGH, Chain, View, unit_rows
from spectral_lib.cluster.coordinates import two_valued
from spectral_lib.cluster.iteration import iterate_to_eigenvectors
from spectral_lib.distances import row_blocks, squared_distances
from spectral_lib.kernels import Kernel
from spectral_lib.samples.eigen import leading_eigenpairs
from spectral_lib.samples.matrices import kernel_matrix
from spectral_lib.samples.normalisation import normalised

# A wide kernel has a second eigenvalue of order 1/n, and a local one of order 1.
_LOCAL_FROM_EIGENVALUE = 0.2
_MOST_ALONE = 0.9


class GivenKernel:
    """A kernel's normalised matrix S on some ``rows``, which come divided by ``unit``."""

    def __init__(self, kernel: Kernel, rows: Array, unit: float, *, rough: bool = False) -> None:
        self.kernel, self.rows, self.unit = kernel, rows, unit
        self.matrix, self.degrees = normalised(kernel_matrix(rows * unit, kernel, rough=rough))
        alone = np.mean(np.isclose(self.degrees, self.kernel.diagonal, rtol=1e-12, atol=0))
        if alone > _MOST_ALONE and len(rows) > AXES // 2:
            raise ValueError(
                f"kernel is too narrow for X: under {self.kernel!r}, {alone:.0%} of the rows see "
                'no other row. Widen it, or use kernel="auto"'
            )

    def on_the_sphere(self, values: Array, vectors: Array) -> View:
        """Return the view of these eigenpairs of S, with each row scaled to length 1."""
        points = unit_rows(vectors)
        factors = vectors / np.sqrt(self.degrees)[:, None] / _nonzero(values)
        extension = Chain(_Nystrom(self.kernel, self.rows, self.unit, points, factors), unit_rows)
        return View(self.kernel, values, np.arange(len(values)), [extension], points)

    def views(self, k: int) -> Iterator[View]:
        """Yield the leading eigenvectors of a local kernel, and the telling ones of a wide one.

        In high dimension those may lie above or below the bulk, and behind spikes of mere noise.
        """
        n, kernel = len(self.rows), self.kernel
        roots, wanted = np.sqrt(self.degrees), max(k - 1, 1)
        if kernel.positive_semidefinite:
            # Spikes well clear of the bulk emerge from a random start in about log n steps.
            values, vectors, _, settled = iterate_to_eigenvectors(
                self.matrix, min(wanted + 1, n), rng=0, max_steps=int(np.log(n)), semidefinite=True
            )
            if n <= AXES or values[1] > _LOCAL_FROM_EIGENVALUE:
                yield self.on_the_sphere(*leading_eigenpairs(self.matrix, min(k, n), tol=1e-8))
                return
            if not settled or len(two_valued(vectors[:, 1:] / roots[:, None], wanted)) < wanted:
                values, vectors = leading_eigenpairs(self.matrix, min(AXES // 2 + k, n), tol=ROUGH)
        else:
            count = min(AXES // 2 + k, max(n // 2, 1))
            values, vectors = leading_eigenpairs(self.matrix, count, tol=ROUGH)
            low, below = leading_eigenpairs(-self.matrix, count, tol=ROUGH)
            values, vectors = np.r_[values, -low[::-1]], np.c_[vectors, below[:, ::-1]]
        trivial = np.arange(len(values)) == np.argmax(np.abs(roots @ vectors))
        # The trivial eigenvector is the root of the degrees, which can tell traces apart.
        columns = np.where(trivial, self.degrees[:, None], vectors / roots[:, None])
        scales = columns.std(axis=0) + 1e-150
        # A new row has no diagonal entry, without which an eigenvalue may even change its sign.
        spikes = np.where(trivial, 0, values - self._diagonal_shift())

        def view(used: Labels) -> View:
            points = columns[:, used] / scales[used]
            factors, per_degree = points / _nonzero(spikes[used]), (trivial / scales)[used]
            extension = _Nystrom(kernel, self.rows, self.unit, points, factors, per_degree)
            return View(kernel, values, used, [extension], points)

        telling = two_valued(columns, wanted)
        order = np.argsort(-np.abs(spikes), kind="stable")
        yield view(np.sort(np.r_[telling, order[~np.isin(order, telling)]][:wanted]))
        if not np.array_equal(leading := np.sort(order[:wanted]), telling) and len(telling):
            yield view(leading)

    def _diagonal_shift(self) -> float:
        r"""Return :math:`\gamma / n`, the part of each eigenvalue that is due to the diagonal."""
        typical = 2 * self.kernel.weigh(self.rows).var(axis=0).sum() * self.unit**2
        places = typical * np.array([0, 1 - 1e-5, 1, 1 + 1e-5])
        own, below, value, above = self.kernel.profile(places)
        return float((own - value + (above - below) / (2 * 1e-5)) / self.degrees.mean())

    def without_strays(self) -> "GivenKernel":
        """Leave out the rows that see almost no other, as each would take an eigenvector."""
        least = min(FEWEST_ROWS * self.kernel.diagonal, float(np.median(self.degrees)))
        kept = self.degrees >= least
        if kept.all() or not self.kernel.positive_semidefinite or len(kept) <= AXES:
            return self
        return GivenKernel(self.kernel, self.rows[kept], self.unit, rough=True)


def _nonzero(values: Array) -> Array:
    return np.where(np.abs(values) > 1e-14, values, np.inf)


@dataclass(frozen=True)
class _Nystrom:
    """Extends the ``points`` of the ``known`` rows, by averaging ``factors`` under the kernel."""

    kernel: Kernel
    known: Array
    unit: float
    points: Array
    factors: Array
    #: The multiple of a row's degree that is added.
    per_degree: Array | float = 0

    def __call__(self, rows: Array) -> Array:
        places, new = looked_up(rows, self.known)
        result, known = self.points[places], self.kernel.weigh(self.known) * self.unit
        for block in row_blocks(len(new), len(known), entries=BLOCK):
            squared = squared_distances(self.kernel.weigh(rows[new[block]]) * self.unit, known)
            # A row that the kernel cannot reach at all follows the nearest known row.
            averages = self.points[squared.argmin(axis=1)]
            values = self.kernel.overwrite(squared)
            degrees = values.sum(axis=1, keepdims=True)
            np.divide(values @ self.factors, degrees, out=averages, where=degrees > 1e-300)
            result[new[block]] = averages + degrees * self.per_degree
        return result
