r"""What the isolated eigenvectors contain: means and covariances of their entries, by group.

An entry has three parts: the mean of its group, the point's own noise along the axis :math:`a_u`,
and the noise of all other points, which reaches it through the matrix. Over group u, the squares
of the first two add up to :math:`x_u = \eta_u^2 + n_u g_u^2\, a_u^\top C_u a_u`, and those of all
three to :math:`N_u`, which solves

.. math:: N_u = x_u + n_u g_u^2 \sum_v T_{uv} N_v.

For two eigenvectors, each square becomes a product.
"""

from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from spectral_lib._validation import Array
from spectral_lib.highdim._engine.gaps import RealSolution
from spectral_lib.highdim._engine.spike_matrix import SpikeMatrix


class Eigenvector(NamedTuple):
    """The coordinates and the axes of ``SpikeMatrix``, and the solution that they belong to."""

    eta: Array
    axes: Array
    point: RealSolution | None


class Entries(NamedTuple):
    """The law of a row of d eigenvectors in each of m groups."""

    #: The means, of shape (m, d).
    means: Array
    #: The covariances that come from the point's own noise, of shape (m, d, d).
    own: Array
    #: The covariances that come from the other points.
    others: Array


def entries(matrix: SpikeMatrix, vectors: list[Eigenvector]) -> Entries:
    """Return the law of the entries of some eigenvectors."""
    equations, sizes = matrix.equations, matrix.expansion.sizes
    m, d = len(sizes), len(vectors)
    eta, axes = np.array([v.eta for v in vectors]).T, np.array([v.axes for v in vectors])
    means = eta[:m] / np.sqrt(sizes)[:, None]

    own = np.zeros((m, d, d))
    for u, a in enumerate(matrix.expansion.classes):
        images = equations.covariances.signal.matrices[a] @ axes[:, u].transpose(1, 2, 0)
        on_factors = eta[m:][matrix.groups[m:] == u]
        own[u] = axes[:, u].reshape(d, -1) @ images.reshape(-1, d)
        own[u] += on_factors.T @ on_factors / sizes[u]

    others = np.zeros((m, d, d))
    points = {i: v.point for i, v in enumerate(vectors) if v.point is not None}
    has_two = len({point.z for point in points.values()}) > 1
    products = {i: equations.products(1 / point.h) for i, point in points.items() if has_two}
    for (i, left), (j, right) in combinations_with_replacement(points.items(), 2):
        T = left.T if left is right else equations.coupling(products[i], products[j])
        gain = T * sizes / (left.h * right.h)[:, None]
        x = means[:, i] * means[:, j] + own[:, i, j]
        others[:, i, j] = others[:, j, i] = np.linalg.solve(np.eye(m) - gain, gain @ x)
    return Entries(means, own, others)


def trivial_eigenvector(matrix: SpikeMatrix) -> Eigenvector:
    """Return the vector of the roots of the degrees, which is not of unit length."""
    expansion, vectors = matrix.expansion, matrix.equations.covariances.vectors
    m, k = expansion.root_slopes.shape
    eta = np.sum(matrix.projections[:, :k] * expansion.root_slopes[matrix.groups], axis=1)
    eta[:m] = np.sqrt(expansion.sizes) * expansion.roots
    slopes = expansion.root_slopes * np.sqrt(expansion.scales)[:, None]
    return Eigenvector(eta, np.tensordot(slopes, vectors[:, :, :k], (1, 2)), None)


def fluctuations(matrix: SpikeMatrix, vectors: list[Eigenvector]) -> Array:
    r"""Return the variance over samples of each :math:`u_i^\top L u_j`, for unit eigenvectors.

    Let x hold the sums of squares of the class means in each group, and N those of the entries.
    Let q be the variance of what else a point contributes to its own entry, over :math:`g^2`. Then
    an eigenvalue has the variance :math:`2 (x^\top T N + q^\top (N + x))`.
    """
    sizes, members = matrix.expansion.sizes, matrix.equations.members
    by_class = members @ members.T * sizes / (members @ members.T @ sizes)[:, None]
    x, N, q, TN = np.empty((4, len(vectors), len(sizes)))
    for i, vector in enumerate(vectors):
        assert vector.point is not None
        means, own, others = (part.ravel() for part in entries(matrix, [vector]))
        x[i], N[i] = sizes * (by_class @ means) ** 2, sizes * (means**2 + own + others)
        q[i] = (own + by_class @ means**2 - (by_class @ means) ** 2) * vector.point.h**2
        TN[i] = vector.point.T @ N[i]
    variances = (x @ TN.T + q @ (N + x).T).clip(0)
    return (variances + variances.T) / 2 + np.diag(variances.diagonal())
