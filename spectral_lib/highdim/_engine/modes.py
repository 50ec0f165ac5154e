"""The eigenvectors at the roots of E, and how they vary from sample to sample at finite n."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh

from spectral_lib._validation import Array
from spectral_lib.highdim._engine.bulk import Bulk
from spectral_lib.highdim._engine.covariances import symmetric_power
from spectral_lib.highdim._engine.entries import (
    Eigenvector,
    Entries,
    entries,
    fluctuations,
    trivial_eigenvector,
)
from spectral_lib.highdim._engine.roots import Root, edge_scale, roots_in, roots_inside
from spectral_lib.highdim._engine.spike_matrix import SpikeMatrix
from spectral_lib.highdim.eigenvectors import NEGLIGIBLE, Spike
from spectral_lib.highdim.expansion import Expansion
from spectral_lib.highdim.threshold import rounded_threshold

DRAWS = 256
# The least and the greatest matrix size that is passed to rounded_threshold.
_SIZES = 6, 1e7


class Mode(NamedTuple):
    """A unit eigenvector, and how it varies over a fixed set of draws. The limit has one draw."""

    vector: Eigenvector
    #: The eigenvalue in each draw, before nearby eigenvalues repel it.
    values: Array
    #: In each draw, what ``Entries`` is multiplied by: its means and ``own``, then ``others``.
    gains: Array
    deviation: float


class Spectrum:
    """The modes of one expansion, by their index. The trivial one has the index None."""

    def __init__(self, expansion: Expansion, bulk: Bulk, *, limit: bool) -> None:
        self.expansion, self.bulk, self.limit = expansion, bulk, limit
        self.matrix = SpikeMatrix(expansion, bulk.equations)
        self.n = round(expansion.sizes.sum())
        (trivial,) = self._orthonormal([trivial_eigenvector(self.matrix)])
        self.modes: dict[int | None, Mode] = {None: Mode(trivial, np.zeros(1), np.ones((2, 1)), 0)}
        for root in (root for gap in bulk.gaps for root in roots_in(gap, self.matrix)):
            self._add(root)
        #: The indices of the isolated eigenvalues, ascending.
        self.isolated = sorted(index for index in self.modes if index is not None)

    def has(self, index: int | None) -> bool:
        """Return whether the eigenvector of this index is more than noise alike in all groups."""
        if index not in self.modes and index in self._inside:
            self._add(self._inside[index])
        return index in self.modes

    def spike(self, index: int | None) -> Spike:
        """Return what a user sees of one mode. A top eigenvector with no mode is noise."""
        if not self.has(index):
            edges = self.expansion.shift + self.expansion.unit * self.bulk.support
            edge, zeros = (
                min(edges.max(), self.expansion.ceiling),
                np.zeros(self.expansion.y.shape[2]),
            )
            return Spike(float(edge), 0.0, zeros, zeros + 1 / self.n, index, 0.0)
        values, deviation = self.modes[index].values, self.modes[index].deviation
        if not self.limit and index is not None:
            values = (
                self._repelled[:, self.isolated.index(index)] if index in self.isolated else values
            )
            values = values.clip(None, self.expansion.ceiling)
            deviation = float(values.std())
        means, variances = (part.ravel() for part in self.class_moments([index]))
        means[np.abs(means) < NEGLIGIBLE / np.sqrt(self.n)] = 0
        alignment = min(float(self.expansion.sizes @ means[self.expansion.classes] ** 2), 1.0)
        for array in (means, variances):
            array.setflags(write=False)
        return Spike(float(values.mean()), alignment, means, variances, index, deviation)

    def law(self, indices: list[int | None]) -> Entries:
        """Return the law of the entries of some modes, as the equations give it."""
        return entries(self.matrix, [self.modes[index].vector for index in indices])

    def class_moments(self, indices: list[int | None]) -> tuple[Array, Array]:
        """Return the means and the covariances of some modes' entries in each class."""
        kept, added = np.sqrt([np.mean(self.modes[i].gains ** 2, axis=1) for i in indices]).T
        means, own, others = self.law(indices)
        offsets = (means - self._by_class(means)[self.expansion.classes]) * kept
        covariances = own * np.outer(kept, kept) + others * np.outer(added, added)
        covariances += offsets[:, :, None] * offsets[:, None, :]
        # A singular covariance can come out slightly indefinite.
        return self._by_class(means) * kept, symmetric_power(self._by_class(covariances), 1)

    @cached_property
    def values(self) -> Array:
        """The isolated eigenvalues in each draw, before they repel one another."""
        return np.array([self.modes[index].values for index in self.isolated]).T

    @cached_property
    def couplings(self) -> Array:
        """The deviations of the entries that couple the isolated modes, with the sign of -h."""
        vectors = [self.modes[index].vector for index in self.isolated]
        deviations = np.sqrt(fluctuations(self.matrix, vectors))
        allowed = [self.modes[index].deviation for index in self.isolated]
        scales = np.sqrt(allowed / deviations.diagonal().clip(1e-300))
        signs = [np.sign(-self.expansion.sizes @ v.point.h) for v in vectors if v.point]
        return deviations * np.outer(scales * signs, scales)

    @cached_property
    def _repelled(self) -> Array:
        noise = np.random.default_rng(0).standard_normal((DRAWS, *self.couplings.shape))
        diagonals = self.values[:, :, None] * np.eye(len(self.isolated))
        return np.linalg.eigvalsh(np.tril(noise * self.couplings, -1) + diagonals)[:, ::-1]

    @cached_property
    def _inside(self) -> dict[int | None, Root]:
        ends = [] if self.limit else [(self.bulk.gaps[0], -1), (self.bulk.gaps[-1], 1)]
        return {r.above: r for gap, side in ends for r in roots_inside(gap, self.matrix, side)}

    def _add(self, root: Root) -> None:
        axes = self.matrix.axes(1 / root.point.h, root.eta)
        found = [Eigenvector(*pair, root.point) for pair in zip(root.eta.T, axes, strict=True)]
        shift, unit = self.expansion.shift, self.expansion.unit
        first = root.above if unit > 0 else self.n - 1 - root.above - len(found)
        for index, vector in enumerate(self._orthonormal(found), first):
            deviation = float(np.sqrt(fluctuations(self.matrix, [vector])[0, 0])) * abs(unit)
            value = shift + unit * root.point.z
            # An eigenvalue close to n, which none can exceed, varies little.
            deviation = min(deviation, abs(self.expansion.ceiling - value) / 8)
            mode = Mode(vector, np.array([value]), np.ones((2, 1)), deviation)
            self.modes[index] = mode if self.limit else self._rounded(mode, root, index)

    def _rounded(self, mode: Mode, root: Root, seed: int) -> Mode:
        """Give a mode the fluctuations of ``rounded_threshold``, as far from the threshold."""
        gap, z = root.gap, root.point.z
        side, edge = (1, gap.low) if z - gap.low < gap.high - z else (-1, gap.high)
        # In that model the other points give 1 / theta^2 of the squared length, and the spike
        # lies (theta - 1)^2 / theta beyond an edge whose scale is N^(-2/3).
        others = entries(self.matrix, [mode.vector]).others.ravel()
        noise = float(np.clip(self.expansion.sizes @ others, 1e-12, 1 - 1e-12))
        theta, scale = noise**-0.5, edge_scale(gap, side)
        N = np.clip((abs(z - edge) / scale * theta / (theta - 1) ** 2) ** 1.5, *_SIZES)
        tops, alignments = rounded_threshold(1 + root.reach * (theta - 1), N, DRAWS, seed)
        if root.reach > 0:
            offsets = (tops - theta - 1 / theta) * mode.deviation / np.sqrt(2 * (1 - noise) / N)
        else:
            offsets = (tops - 2) * scale * N ** (2 / 3) + self._length_noise(
                mode.vector, root.point.h
            )
        gains = np.sqrt([alignments / (1 - noise), (1 - alignments) / noise])
        return mode._replace(values=mode.values + side * offsets, gains=gains)

    def _length_noise(self, vector: Eigenvector, h: Array) -> Array:
        """Draw the change in an edge that comes from the lengths' scatter within each group."""
        steps = self.matrix.equations.steps(h)
        means, own, others = (part.ravel() for part in entries(self.matrix, [vector]))
        variance = self.expansion.sizes @ (steps * (means**2 + own + others)) ** 2 / 12
        half = np.random.default_rng(0).standard_normal(DRAWS // 2)
        return np.sqrt(variance) * np.concatenate([half, -half])

    def _orthonormal(self, vectors: list[Eigenvector]) -> Iterator[Eigenvector]:
        """Yield unit eigenvectors of one eigenvalue, the best aligned first."""
        sizes, (means, own, others) = self.expansion.sizes, entries(self.matrix, vectors)
        gram = means.T * sizes @ means + np.tensordot(sizes, own + others, 1)
        totals = sizes @ self.matrix.equations.members
        signal = self._by_class(means) * np.sqrt(totals)[:, None]
        # The slight tilt picks the same basis on every machine when alignments are equal.
        tilt = 1 + 1e-4 * 0.5 ** np.arange(len(signal))
        eta, axes = np.array([v.eta for v in vectors]), np.array([v.axes for v in vectors])
        for blend in eigh(signal.T * tilt @ signal, gram)[1].T[::-1]:
            coordinates = np.concatenate([signal @ blend, blend @ eta])
            blend *= np.sign(coordinates[np.argmax(np.abs(coordinates) > NEGLIGIBLE)])
            yield Eigenvector(blend @ eta, np.tensordot(blend, axes, 1), vectors[0].point)

    def _by_class(self, values: Array) -> Array:
        weights = self.matrix.equations.members.T * self.expansion.sizes
        return np.tensordot(weights / weights.sum(axis=1, keepdims=True), values, 1)
