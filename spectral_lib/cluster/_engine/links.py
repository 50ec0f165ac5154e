"""The neighbour graph on which the tree is built."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from spectral_lib._validation import Array, Labels
from spectral_lib.distances import distances_between
from spectral_lib.samples.neighbours import nearest_others

NEIGHBOURS = 10
#: Fewer rows than this are strays, not a group.
FEWEST_ROWS = 5
#: The rows that are enough for an average, or for a first guess at a shortest link.
TRIAL_ROWS = 300
_NEAR_COPY = 0.1
# The weights of a link that only one of its two rows chose, and of one that neither did.
_ONE_SIDED, _BRIDGE = 0.08, 1e-3
# In a random sample of any dimension, the logarithm of the ratio of a row's distances to its tenth
# and its second neighbour varies by at least this share of its mean.
_RANDOM_VARIATION = 0.38
_LEAST_DISPERSION = 0.5


class Graph(NamedTuple):
    """Points joined to their nearest neighbours, and islands to each other."""

    points: Array
    #: The links' weights, which are larger where rows are dense and choose each other.
    flows: csr_array
    #: The same links' lengths, and the rows at which they start.
    lengths: Array
    starts: Labels
    #: Each point's mean distance to its four nearest.
    spacing: Array
    #: The variance of a count of rows over its mean: 1 in a random sample, less in an even one.
    dispersion: float


def linked(points: Array, least: int) -> Graph:
    """Return the graph of the points. If most have a near copy, only one of each is kept.

    Near copies would pass for dense peaks. But no fewer than ``least`` points are left.
    """
    n = len(points)
    distances, found = nearest_others(points, min(NEIGHBOURS, n - 1))
    distances = distances + 1e-12
    near, around = distances.T[: FEWEST_ROWS - 1].copy(), found.T[: FEWEST_ROWS - 1]
    copies = near < _NEAR_COPY * near[-1]
    if copies[0].mean() > 0.5:
        firsts = ~(copies & (around < np.arange(n))).any(axis=0)
        if least <= firsts.sum() < n:
            return linked(points[firsts], n)
    links = csr_array((distances.ravel(), found.ravel(), np.arange(n + 1) * found.shape[1]), (n, n))
    links = _connected(points, links.maximum(links.T))
    i, j, lengths = np.repeat(np.arange(n), np.diff(links.indptr)), links.indices, links.data

    spacing, reach = near.mean(axis=0), distances[:, -1] + 1e-12
    radii = spacing
    for _ in range(2):
        radii = np.exp((np.log(radii) + sum(np.log(radii)[around])) / (1 + len(near)))
    weights = np.array([_BRIDGE, _ONE_SIDED, 1])[1 * (lengths < reach[i]) + (lengths < reach[j])]
    flows = weights / (np.maximum(radii[i], radii[j]) + lengths) ** 2
    growth = np.log(reach / near[:2][-1])
    dispersion = np.clip(
        (growth.std() / (growth.mean() + 1e-150) / _RANDOM_VARIATION) ** 2, _LEAST_DISPERSION, 1
    )
    return Graph(
        points, csr_array((flows, j, links.indptr), (n, n)), lengths, i, spacing, dispersion
    )


def _connected(points: Array, lengths: csr_array) -> csr_array:
    """Add short links between the components of a graph, until it has only one."""
    count, island = connected_components(lengths, connection="strong")
    if count == 1:
        return lengths
    members = groups_of(island)
    trials = [points[rows[:: 1 + len(points) // TRIAL_ROWS]] for rows in members]
    starts, pooled = np.cumsum([0, *map(len, trials[:-1])]), np.vstack(trials)
    gaps = np.minimum.reduceat(distances_between(pooled, pooled), starts)
    gaps = csr_array(np.minimum.reduceat(gaps, starts, axis=1) + 1e-150)
    ends = []
    for a, b in zip(*minimum_spanning_tree(gaps).nonzero(), strict=True):
        end = trials[a][distances_between(trials[b], trials[a]).min(axis=0).argmin()]
        for rows in members[b], members[a]:
            ends.append(rows[distances_between(points[rows], end[None]).argmin()])
            end = points[ends[-1]]
    others = np.reshape(ends, (-1, 2))[:, ::-1].ravel()
    spans = np.linalg.norm(points[ends] - points[others], axis=1) + 1e-12
    return lengths + csr_array((spans, (ends, others)), lengths.shape)


def parted(graph: Graph, groups: Labels) -> csr_array:
    """Return the links inside the groups, none so weak that the iteration would crawl over it."""
    links = graph.flows.copy()
    inside = groups[graph.starts] == groups[links.indices]
    links.data = np.maximum(links.data, np.median(links.data) * _BRIDGE) * inside + 1e-150
    return links


def between(graph: Graph, labels: Labels) -> Array:
    """Return the sums of the links' weights over each pair of groups."""
    k = labels.max() + 1
    pairs = labels[graph.starts].astype(np.intp) * k + labels[graph.flows.indices]
    return np.bincount(pairs, graph.flows.data, k * k).reshape(k, k).astype(float)


def groups_of(labels: Labels) -> list[Labels]:
    """Return the places of each label 0, 1, ..."""
    order, ends = np.argsort(labels, kind="stable"), np.bincount(labels).cumsum().tolist()
    return [order[start:end] for start, end in zip([0, *ends], ends, strict=False)]
