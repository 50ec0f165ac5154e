"""Coordinates for the nodes of a graph, and for sparse rows, as Chapter 12 derives them."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, aslinearoperator
from sklearn.preprocessing import normalize

from spectral_lib._validation import Array
from spectral_lib.cluster._engine.directions import Directions, by_component
from spectral_lib.cluster._engine.views import ROUGH
from spectral_lib.cluster.coordinates import AXES, CROWD
from spectral_lib.samples.eigen import leading_eigenpairs
from spectral_lib.samples.normalisation import normalised
from spectral_lib.samples.similarities import as_links, resolved_eigenpairs

#: The number of classes for which the coordinates leave room, if nothing tells how many there are.
_ROOM = 12
#: Without classes, the second eigenvalue is seldom this many times the size of the lowest.
_MARGIN = 1.06


def excess_degree(links: csr_array) -> float:
    r"""Return the mean number of links that lead on from the end of a link, and at least 1.

    .. math:: \tilde d = \sum_i D_{ii} (D_{ii} - 1) \Big/ \sum_i D_{ii}
    """
    degrees = links.sum(axis=1).astype(float)
    return max(1.0, float(degrees @ degrees / degrees.sum() - 1))


def regularised(links: csr_array, added: float) -> LinearOperator:
    r"""Return :math:`S_\Delta = (D + \Delta I)^{-1/2} K (D + \Delta I)^{-1/2}`."""
    return normalised(aslinearoperator(links), added)[0]


def count_classes(links: csr_array, *, mirror: bool = False) -> tuple[int, bool]:
    r"""Count the eigenvalues of :math:`S_{\tilde d - 1}` above :math:`1 / \sqrt{\tilde d}`.

    In a block model this is the number of classes. But a graph that joins points to their nearest
    has such an eigenvalue for each neighbourhood, so the second result says whether to believe the
    count: a wide gap parts it from a bulk, or some node has too few links for a graph of that kind.

    The bulk of a small graph is narrower than the theory's, but as symmetric. With ``mirror``,
    eigenvalues also count if they are well above the mirror image of the lowest.
    """
    n, excess = links.shape[0], excess_degree(links)
    matrix, neighbours = regularised(links, excess - 1 + 1e-6), np.diff(links.indptr)
    uneven = neighbours.min() < neighbours.mean() / 2
    lowest = leading_eigenpairs(-matrix, 1, tol=ROUGH)[0][0] if mirror else np.inf
    for wanted in 2 * CROWD, AXES:
        values = leading_eigenpairs(matrix, min(wanted, n), tol=ROUGH)[0]
        count = max(1, int(np.sum(values > min(excess**-0.5, _MARGIN * lowest))))
        if len(crowd := values[count:][:CROWD]) == CROWD:
            return count, uneven or values[count - 1] - crowd[0] > 2 * np.ptp(crowd)
    return count, False


def weighted_eigenvectors(matrix: LinearOperator, k: int) -> tuple[Array, Array]:
    """Return leading eigenvalues, and eigenvectors weighted by their lead over the last of them.

    A large class may take several eigenvectors before a small one gets any, so there are over 2k.
    Those in a bulk have no lead, and so no weight. The first is given the weight of the second.
    """
    values, vectors = resolved_eigenpairs(matrix, k, 2 * k + CROWD)
    leads = values.clip(max=values[:2].min()) - values[-1]
    return values, vectors * leads.clip(1e-6 * values[0])


def graph_coordinates(X: Any, k: int | None) -> Directions:
    r"""Return the map that gives a node the mean direction of its neighbours.

    A direction is a row of weighted eigenvectors of :math:`S_\Delta`. The best :math:`\Delta` is
    near 0 for clear classes and near :math:`\tilde d` for faint ones. We take the square root of
    the mean degree, which a few hubs cannot inflate as they do :math:`\tilde d`.
    If nothing tells k there is room for a few classes, or for many if a tree finds more.
    """
    (links, scale), fewest = as_links(X), 1
    if k is None:
        count, believed = count_classes(links, mirror=True)
        fewest = count if believed else 1
        # One heavy link can lift an eigenvalue, so the unweighted graph must agree.
        if fewest > 1 and np.ptp(links.data):
            fewest = min(count, count_classes(links.sign(), mirror=True)[0])
        k = count if fewest > 1 else None
    matrix, rng = regularised(links, links.sum(axis=1).mean() ** 0.5), np.random.default_rng(0)
    for room in [k] if k else [_ROOM, AXES]:
        values, vectors = weighted_eigenvectors(matrix, room)
        directions, components = by_component(links, vectors, room)
        frame = Directions("precomputed", values, directions, max(fewest, components), links, scale)
        if k or room == AXES:
            break
        if (fewest := max(components, frame.tree(frame(X), 1, rng)[1].n_groups)) <= room:
            break
    return frame


def cosine_coordinates(X: csr_array, k: int | None) -> Directions:
    """Return the map that gives a sparse row its direction among weighted eigenvectors.

    They belong to the matrix of cosines between rows, which is never formed.
    """
    if not X.data.any():
        raise ValueError("X holds only zeros, so no two rows can be compared")
    rows = aslinearoperator(normalize(normalize(X, "max")))
    values, vectors = weighted_eigenvectors(rows @ rows.T, k or _ROOM)
    return Directions("cosine", values, rows.T @ (vectors / values.clip(1e-6 * values[0])))
