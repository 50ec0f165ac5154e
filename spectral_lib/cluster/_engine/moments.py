"""The eigenvectors of the kernels that see means, traces and shapes, on a common scale of noise."""

from functools import partial
from math import comb

import numpy as np

from spectral_lib._validation import Array
from spectral_lib.cluster._engine.links import TRIAL_ROWS
from spectral_lib.cluster._engine.views import ROUGH, Part, View, principal_axes, unit_rows, whole
from spectral_lib.samples.eigen import leading_eigenpairs

#: The number of eigenvalues of a kernel that are examined.
AXES = 50
_SHAPE_AXES = 16
# A squared cosine above this is a row with itself or a copy, which says nothing of its class.
_ITSELF = 0.9


class Moments:
    """The principal axes of some rows, and the kernels of what is left without the first few."""

    shape_rows = 2500

    def __init__(self, rows: Array) -> None:
        self.rows, self._centre = rows, rows.mean(axis=0)
        centred = rows - self._centre
        self.variances, self._axes = principal_axes(centred, AXES)
        self._points = centred @ self._axes
        self._total = np.vdot(centred, centred) / len(rows) + 1e-300

    def axes(self, name: str) -> View:
        """Return the eigenvectors of the linear kernel. Eigenvalues are shares of the variance."""
        part = Part(self._remainder(0), self._axes)
        return whole(name, self.variances / self._total, part, self._points)

    def traces(self, spikes: int) -> View:
        """Return the rows' lengths. The eigenvalue is 1 if they vary as in one Gaussian.

        There the variance of the squared length is twice the mean squared inner product.
        """
        remainder = self._remainder(spikes)
        lengths = _lengths(remainder, self.rows)
        some = remainder(self.rows[:: 1 + len(self.rows) // TRIAL_ROWS])
        products = np.triu(some @ some.T, 1)
        expected = 2 * np.sum(products**2) / max(comb(len(some), 2), 1) + 1e-150
        scale = 2 * lengths.mean() * np.sqrt(self.variances[spikes] / expected)
        part = Part(partial(_lengths, remainder), np.array([[scale]]))
        return whole("traces", np.var(lengths**2, axis=0) / expected, part, scale * lengths)

    def shapes(self, spikes: int) -> View:
        """Return the eigenvectors of the squared cosine of the angle between two rows."""
        remainder = self._remainder(spikes)
        chosen = self.rows[:: 1 + (len(self.rows) - 1) // self.shape_rows]
        directions = unit_rows(remainder(chosen)).astype(np.float32)
        m, matrix = len(chosen), np.square(directions @ directions.T)
        others = matrix < _ITSELF
        averages = (matrix * others).sum(axis=0) / others.sum(axis=0, dtype=np.float32).clip(1)
        matrix -= averages
        matrix -= (averages - averages.mean())[:, None]
        matrix *= others
        values, vectors = leading_eigenpairs(matrix, min(m, _SHAPE_AXES), tol=ROUGH)
        values = values.astype(float).clip(1e-12)
        scales = np.sqrt(m * self.variances[spikes] / (values * values[-1]))
        weights = ((vectors - vectors.mean(axis=0)) * scales).astype(np.float32)
        part = Part(partial(_squared_cosines, remainder, directions, averages), weights)
        return whole("shapes", values / m, part, part(self.rows))

    def _remainder(self, spikes: int) -> partial[Array]:
        return partial(_without, self._centre, self._axes[:, :spikes])


def _without(centre: Array, axes: Array, rows: Array) -> Array:
    centred = rows - centre
    return centred - (centred @ axes) @ axes.T if axes.size else centred


def _lengths(remainder: partial[Array], rows: Array) -> Array:
    return np.linalg.norm(remainder(rows), axis=1, keepdims=True)


def _squared_cosines(
    remainder: partial[Array], directions: Array, averages: Array, rows: Array
) -> Array:
    squares = np.square(unit_rows(remainder(rows)).astype(np.float32) @ directions.T)
    return (squares - averages) * (squares < _ITSELF)
