"""Nearest neighbours, and the sparse kernel matrix that joins them."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.sparse.linalg import LinearOperator, splu
from scipy.spatial import KDTree
from sklearn.neighbors import NearestNeighbors

from spectral_lib._validation import Array, Labels, as_rows, finite_array, whole_number
from spectral_lib.samples.eigen import leading_eigenpairs
from spectral_lib.samples.normalisation import normalised

__all__ = ["graph_eigenpairs", "neighbour_graph"]

_TREE_UP_TO_DIM = 5
_SPARE_FOR_TIES = 6
_ONE_SIDED = 0.1
_THIN_FROM_HOPS = 30


def nearest_neighbours(X: Array, Z: Array, count: int) -> tuple[Array, Labels]:
    """Return how far each row of ``X`` is from its nearest rows of ``Z``, and their places."""
    if Z.shape[1] <= _TREE_UP_TO_DIM:
        return KDTree(Z, 16, balanced_tree=False).query(X, np.arange(1, count + 1))
    # The search expands |x - z|^2, which an offset would swamp and close rows cancel.
    centre = np.median(Z[:: 1 + len(Z) // 100], axis=0)
    search = NearestNeighbors(n_neighbors=count, algorithm="brute").fit(Z - centre)
    found = search.kneighbors(X - centre, return_distance=False)
    distances = np.column_stack([np.linalg.norm(X - Z[column], axis=1) for column in found.T])
    order = np.argsort(distances, axis=1, kind="stable")
    return np.take_along_axis(distances, order, 1), np.take_along_axis(found, order, 1)


def nearest_others(X: Array, count: int) -> tuple[Array, Labels]:
    """Return each row's distances to its ``count`` nearest other rows, and their places."""
    if len(X) == 1:
        return np.zeros((1, 1)), np.zeros((1, 1), dtype=np.intp)
    distances, found = nearest_neighbours(X, X, count + 1)
    # Among equal rows, a row need not come first in its own list.
    late = np.nonzero(found[:, 1:] == np.arange(len(X))[:, None])
    found[:, 1:][late] = found[late[0], 0]
    return distances[:, 1:], found[:, 1:]


def mutual_links(found: Labels, chosen: Array) -> csr_array:
    """Return the matrix of :func:`neighbour_graph`, given each row's choices and their weights."""
    n, count = found.shape
    choices = csr_array((chosen.ravel(), found.flatten(), np.arange(n + 1) * count), shape=(n, n))
    return csr_array((choices * choices.T).sqrt() + _ONE_SIDED * (choices + choices.T))


def neighbour_graph(X: ArrayLike, count: int, weights: ArrayLike | None = None) -> csr_array:
    r"""Return the kernel matrix that joins each row to its ``count`` nearest.

    With :math:`A_{ij} = 1` when row :math:`j` is among the nearest to row :math:`i`,

    .. math:: K_{ij} = \sqrt{A_{ij} A_{ji}} + (A_{ij} + A_{ji}) / 10.

    Rows that choose each other are thus tied twelve times as strongly as a row is to one that
    ignores it. A row as near as the last neighbour counts too, and fades out over the next 1%.

    Parameters
    ----------
    X : array of shape (n, p)
        Distinct rows.
    count : int
        The number of neighbours.
    weights : array of shape (n,), optional
        How many copies each row stands for. Copies are neighbours of each other.

    Returns
    -------
    sparse array of shape (n, n)

    Examples
    --------
    >>> from spectral_lib.samples.neighbours import neighbour_graph
    >>> neighbour_graph([0, 1, 3], 1).toarray()
    array([[0. , 1.2, 0. ],
           [1.2, 0. , 0.1],
           [0. , 0.1, 0. ]])
    """
    X, count = as_rows(X), whole_number(count, "count")
    if (n := len(X)) == 1:
        return csr_array(np.ones((1, 1)))
    # One more column settles ties by row number, where rounding would settle them by the unit.
    X = np.c_[X, np.sqrt(np.linspace(0, 1e-9, n)) * X.std(axis=0).max()]
    distances, found = nearest_others(X, min(count + _SPARE_FOR_TIES, n - 1))
    radius = distances[:, [min(count, n - 1) - 1]] + 1e-150
    graph = mutual_links(found, np.clip(1 - 100 * (distances / radius - 1), 0, 1))
    if weights is not None:
        weights = finite_array(weights, "weights")
        if weights.shape != (n,) or (weights <= 0).any():
            raise ValueError(f"weights must hold one positive number for each of {n} rows")
        graph = graph.tocoo()
        graph.data *= np.minimum(weights[graph.row], weights[graph.col])
        graph = graph.tocsr() + diags_array(np.maximum(weights - 1, 0) * (1 + 2 * _ONE_SIDED))
    graph.eliminate_zeros()
    return csr_array(graph)


def graph_eigenpairs(graph: csr_array, count: int) -> tuple[Array, Array]:
    """Return the leading eigenpairs of :math:`S = D^{-1/2} K D^{-1/2}` for a sparse K.

    Each component has the eigenvalue 1 and a known eigenvector. These are set aside, so that
    the solver never has to tell them apart.

    Parameters
    ----------
    graph : sparse array of shape (n, n)
        The symmetric matrix K, with no negative entry and no empty row.
    count : int
        The number of eigenpairs.

    Returns
    -------
    values : array of shape (count,)
    vectors : array of shape (n, count)

    Examples
    --------
    >>> from spectral_lib.samples.neighbours import graph_eigenpairs, neighbour_graph
    >>> graph_eigenpairs(neighbour_graph([0, 1, 10, 11], 1), 3)[0].round(6)
    array([ 1.,  1., -1.])
    """
    graph = csr_array(graph, dtype=float)
    matrix, degrees = normalised(graph)
    n = len(degrees)
    islands, island = connected_components(graph, directed=False)
    entries = np.sqrt(degrees / np.bincount(island, degrees)[island])
    known = entries[:, None] * (island[:, None] == np.arange(min(islands, count)))
    if islands >= count:
        return np.ones(count), known

    def without_known(vectors: Array) -> Array:
        return vectors - known @ (known.T @ vectors)

    firsts = np.unique(island, return_index=True)[1]
    if dijkstra(graph, indices=firsts, unweighted=True, min_only=True).max() < _THIN_FROM_HOPS:
        shift = None

        def apply(vectors: Array) -> Array:
            return without_known(matrix @ vectors + 2 * vectors)
    else:
        # A long thin graph crowds its eigenvalues at 1, which stalls Lanczos; but it factors fast.
        shift = 1 + 1e-8
        factors = splu((diags_array(np.full(n, shift)) - matrix).tocsc())

        def apply(vectors: Array) -> Array:
            return without_known(factors.solve(without_known(vectors)))

    operator = LinearOperator((n, n), matvec=apply, matmat=apply, dtype=float)
    values, vectors = leading_eigenpairs(operator, count - islands, tol=1e-7)
    values = values - 2 if shift is None else shift - 1 / values
    return np.r_[np.ones(islands), values], np.hstack([known, vectors])
