"""The bookkeeping of merges: which groups of rows are neighbours, and by which links."""

import heapq
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from spectral_lib._validation import Array, Labels
from spectral_lib.cluster._engine.gaussians import entropy
from spectral_lib.cluster._engine.links import Graph, groups_of

# A group that sends this share of its volume to one neighbour may join it without a test. If k
# clusters are asked for, a k-th of it will do, as the leaves are then known to be enough.
_WELL_LINKED = 0.012


def leaves_of(graph: Graph, fewest: int, k: int) -> Labels:
    """Join rows into small groups, until none is well linked to another or ``fewest`` are left.

    In each round the well linked groups join the neighbour that they link to most. Near the end
    only the better linked half do, as the order then matters.
    """
    flows, i, j = graph.flows.data, graph.starts, graph.flows.indices
    labels: Labels = np.arange(len(graph.points))
    volumes, firsts = np.bincount(i, flows), graph.flows.indptr
    while (count := len(volumes)) > fewest:
        strongest = np.maximum.reduceat(flows, firsts[:-1])
        shares, most = strongest / volumes, count if count > fewest**2 else count // 2
        joining = min(most, count - fewest, int(np.sum(shares > _WELL_LINKED / k)))
        if not joining:
            break
        best, arrows = np.flatnonzero(flows == strongest[i]), np.arange(count)
        arrows[i[best]] = j[best]
        waiting = np.argpartition(shares, -joining)[:-joining]
        arrows[waiting] = waiting
        merged = _followed(arrows)
        labels, volumes, i, j = merged[labels], np.bincount(merged, volumes), merged[i], merged[j]
        kept = np.flatnonzero(i != j)
        order = np.argsort(keys := i[kept] * count + j[kept])
        kept, new = kept[order], np.flatnonzero(np.diff(keys[order], prepend=-1))
        flows, i, j = np.add.reduceat(flows[kept], new), i[kept[new]], j[kept[new]]
        firsts = np.searchsorted(i, np.arange(len(volumes) + 1))
    return labels


def cut_pairs(pairs: Sequence[tuple[int, int]], count: int) -> Labels:
    """Return the group of each leaf when all but the last ``count - 1`` pairs are joined."""
    leaves = len(pairs) + 1
    made = np.array(pairs[: max(leaves - count, 0)], dtype=np.intp).reshape(-1, 2)
    unions = np.arange(leaves + len(made))
    unions[made] = leaves + np.arange(len(made))[:, None]
    return _followed(unions)[:leaves]


def _followed(arrows: Labels) -> Labels:
    """Number the groups that arise when each item joins the one that it points to."""
    least = own = np.arange(len(arrows))
    # Each item's path ends in a cycle. By doubling the steps, find the least item on that cycle.
    for _ in range(len(arrows).bit_length()):
        least, arrows = np.minimum(least, least[arrows]), arrows[arrows]
    names = least[arrows]
    return (np.cumsum(names == own) - 1)[names]


class Cloud(NamedTuple):
    """A group of points, seen as a Gaussian."""

    centre: Array
    offsets: Array
    scatter: Array
    #: By how much the Gaussian's mean log-likelihood falls short of the best density's.
    shortfall: float


class Groups:
    """Groups of rows that can be joined, with the links across each border between two."""

    def __init__(self, graph: Graph, leaves: Labels) -> None:
        self.graph, self.rows, flows = graph, groups_of(leaves), graph.flows
        a, b, n = leaves[graph.starts], leaves[flows.indices], len(leaves)
        self.volumes = np.bincount(a, flows.data).tolist()
        #: For each group and each of its neighbours, the links that lead there.
        self.borders: list[dict[int, Labels]] = [{} for _ in self.rows]
        across = np.flatnonzero(a != b)
        keys, places = np.unique(a[across] * n + b[across], return_inverse=True)
        for key, links in zip(keys.tolist(), groups_of(places), strict=True):
            self.borders[key // n][key % n] = across[links]
        #: The pairs joined so far. Each union takes the next free number, as in SciPy's linkage.
        self.pairs: list[tuple[int, int]] = []
        self._clouds: dict[int, Cloud] = {}
        # Paths stay inside a group. They start from an extra node, which can be linked to any row.
        lengths = np.concatenate((graph.lengths, np.full(n, np.inf)))
        lengths[across] = np.inf
        ends = np.concatenate((flows.indices, np.arange(n)), dtype="i")
        self._paths = csr_array(
            (lengths, ends, np.append(flows.indptr, len(ends)).astype("i")), (n + 1, n + 1)
        )

    def by_cut(self) -> Iterator[tuple[int, int]]:
        """Yield each pair of neighbours once, first those whose normalised cut is the largest.

        The caller may join the pair. The union's pairs then come in their turn.
        """
        borders, volumes, queue, known = self.borders, self.volumes, [(0.0, 0, 0)], 0
        while queue:
            _, a, b = heapq.heappop(queue)
            if b in borders[a]:
                yield a, b
            for b in range(known, known := len(borders)):
                for a, links in borders[b].items():
                    if a < b:
                        flow = float(self.graph.flows.data[links].sum())
                        heapq.heappush(queue, (-flow / volumes[a] - flow / volumes[b], a, b))

    def join(self, a: int, b: int) -> None:
        borders, union = self.borders, len(self.borders)
        inside = np.concatenate((borders[a].pop(b), borders[b].pop(a)))
        self._paths.data[inside] = self.graph.lengths[inside]
        borders.append({})
        for other in borders[a] | borders[b]:
            parts = [part for part in (a, b) if other in borders[part]]
            borders[union][other] = np.concatenate([borders[part].pop(other) for part in parts])
            borders[other][union] = np.concatenate([borders[other].pop(part) for part in parts])
        self.rows.append(np.concatenate((self.rows[a], self.rows[b])))
        self.volumes.append(self.volumes[a] + self.volumes[b])
        self.pairs.append((a, b))

    def cloud(self, a: int) -> Cloud:
        if a not in self._clouds:
            points = self.graph.points.take(rows := self.rows[a], axis=0)
            (n, dim), centre = points.shape, np.ones(len(rows)) @ points / len(rows)
            points -= centre
            scatter = points.T @ points
            log_spacing = np.log(self.graph.spacing[rows]).sum() / n
            # Distances between neighbours cannot resolve a direction thinner than this.
            variances = np.maximum(np.linalg.eigvalsh(scatter) / n, np.exp(2 * log_spacing) / dim)
            shortfall = (np.log(2 * np.pi * variances) + 1).sum() / 2 - entropy(log_spacing, n, dim)
            self._clouds[a] = Cloud(centre, points, scatter, shortfall)
        return self._clouds[a]

    def depths(self, a: int, b: int) -> tuple[Array, Array]:
        """Return the path lengths from two groups' rows to the middle of a link between them."""
        graph, links = self.graph, np.concatenate((self.borders[a][b], self.borders[b][a]))
        first_steps = self._paths.data[len(graph.lengths) :]
        np.minimum.at(first_steps, graph.starts[links], graph.lengths[links] / 2)
        found = dijkstra(self._paths, indices=len(first_steps), min_only=True)
        first_steps.fill(np.inf)
        return found[self.rows[a]], found[self.rows[b]]
