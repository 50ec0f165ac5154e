"""The tree of merges, in which groups with a valley between them are joined last."""

from dataclasses import dataclass

import numpy as np

from spectral_lib._validation import Array, Labels, whole_number
from spectral_lib.cluster._engine.links import FEWEST_ROWS, Graph, linked
from spectral_lib.cluster._engine.merges import Groups, cut_pairs, leaves_of
from spectral_lib.cluster.valleys import along_a_line, along_the_graph

__all__ = ["Tree"]

#: A valley with more evidence than this parts two clusters. It is a p-value of 0.037.
SIGNIFICANT = 4
_FEWEST_LEAVES = 12
#: With k given, a group under this share of n / k rows yields its cluster to any larger group.
MINOR = 0.2


@dataclass(frozen=True)
class Tree:
    """A dozen or more small groups of rows, and the order in which they are joined.

    Examples
    --------
    >>> import numpy as np
    >>> import spectral_lib as sl
    >>> x = np.random.default_rng(0).normal(size=300) + np.repeat([0, 6, 20], 100)
    >>> tree = sl.KernelSpectralClustering().fit(x[:, None]).tree_
    >>> tree.n_groups, sorted(np.bincount(tree.cut(2)).tolist())
    (3, [100, 200])
    """

    #: The sample in its coordinates, ``graph.points``, and the links between its rows.
    graph: Graph
    #: The leaf of each row of the sample.
    leaves: Labels
    #: The groups joined at each step. With m leaves, step i makes the group m + i.
    pairs: list[tuple[int, int]]
    #: The evidence for a valley between the groups of each pair.
    evidence: Array

    @property
    def n_groups(self) -> int:
        """The number of groups that significant valleys part."""
        return 1 + int((np.maximum.accumulate(self.evidence) > SIGNIFICANT).sum())

    @property
    def p_value(self) -> float:
        """About the chance that one cloud with a single peak shows a valley as good as the best."""
        # Each pair had two tests, along a line and along the graph.
        return float(min(1, 2 * np.exp(-self.evidence.max(initial=0))))

    def cut(self, k: int) -> Labels:
        """Undo the last k - 1 merges, or all if they are fewer.

        Returns
        -------
        array of shape (len(leaves),)
            The group of each row of the sample.
        """
        return cut_pairs(self.pairs, whole_number(k, "k"))[self.leaves]


def merge_tree(points: Array, k: int = 1) -> Tree:
    """Join the points into leaves by their links alone, and the leaves into a tree with tests.

    Neighbouring groups are joined two at a time, the best linked first, in four passes: those with
    no valley between them, those with a faint one, minor groups, and the rest.
    """
    fewest = max(_FEWEST_LEAVES, 2 * k)
    graph = linked(points, fewest)
    leaves = leaves_of(graph, fewest, k)
    groups, tested, evidence = Groups(graph, leaves), {}, []
    for level in 0, SIGNIFICANT:
        for pair in groups.by_cut():
            if pair not in tested:
                tested[pair] = _valley_between(groups, *pair)
            if tested[pair] <= level:
                evidence.append(tested[pair])
                groups.join(*pair)
    # Unions across valleys are not tested. Each link keeps the evidence of the border that it
    # crosses, and a merge gets the least of its links'.
    crossed = np.empty(len(graph.lengths))
    for a, b in groups.by_cut():
        crossed[groups.borders[a][b]] = crossed[groups.borders[b][a]] = tested[a, b]
    for size in MINOR * len(leaves) / k * (k > 1), np.inf:
        for a, b in groups.by_cut():
            if min(len(groups.rows[a]), len(groups.rows[b])) < size:
                evidence.append(crossed[groups.borders[a][b]].min())
                groups.join(a, b)
    return Tree(graph, leaves, groups.pairs, np.array(evidence))


def _valley_between(groups: Groups, a: int, b: int) -> float:
    if min(len(groups.rows[a]), len(groups.rows[b])) < FEWEST_ROWS:
        return 0.0
    found = along_a_line(groups.cloud(a), groups.cloud(b))
    # Far above the level, a second test could change nothing.
    return found if found > 2 * SIGNIFICANT else max(0.0, found, along_the_graph(groups, a, b))
