"""Rules that give any point its chance of each cluster."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import softmax

from spectral_lib._validation import Array, Labels
from spectral_lib.cluster._engine.gaussians import Gaussians
from spectral_lib.cluster._engine.rows import looked_up
from spectral_lib.samples.neighbours import nearest_neighbours


@dataclass(frozen=True)
class Nearest:
    """A point takes the chances of the nearest of some known points."""

    points: Array
    chances: Array

    def __len__(self) -> int:
        return self.chances.shape[1]

    def __call__(self, points: Array) -> Array:
        places, new = looked_up(points, self.points)
        if len(new):
            places[new] = nearest_neighbours(points[new], self.points, 1)[1][:, 0]
        return self.chances[places]

    def moved_to(self, points: Array, names: Labels) -> Self:
        """Give the chances to as many other points, if they are as many.

        A run of equal ``names`` is one point, which gets the mean of their chances.
        """
        if len(points) != len(self.points):
            return self
        firsts = np.flatnonzero(np.diff(names, prepend=-1))
        chances = np.add.reduceat(self.chances, firsts)
        return type(self)(points[firsts], chances / np.diff(firsts, append=len(names))[:, None])

    def among(self, clusters: Labels) -> Self:
        """Return the rule that knows only these clusters."""
        chances = self.chances[:, clusters] + 1e-300
        return replace(self, chances=chances / chances.sum(axis=1, keepdims=True))


@dataclass(frozen=True)
class OnTheSphere:
    """Log-odds linear in a direction. The origin has none, and gets the clusters' shares."""

    weights: Array
    sizes: Labels

    def __len__(self) -> int:
        return len(self.sizes)

    def __call__(self, points: Array) -> Array:
        chances = softmax(self.weights.T @ points.T, axis=0).T
        return np.where(points.any(axis=1, keepdims=True), chances, self.sizes / self.sizes.sum())

    def among(self, clusters: Labels) -> Self:
        """Return the rule that knows only these clusters."""
        return replace(self, weights=self.weights[:, clusters], sizes=self.sizes[clusters])


Rule = Gaussians | Nearest | OnTheSphere


def by_distance(points: Array, labels: Labels, k: int) -> Nearest:
    """Make up the count, by giving each missing cluster to the point farthest from its own."""
    labels = np.unique(labels, return_inverse=True)[1]
    for count in range(labels.max() + 1, k):
        centres = np.array([points[labels == a].mean(axis=0) for a in range(count)])
        gaps = np.linalg.norm(points - centres[labels], axis=1)
        if gaps.max() < 1e-14:
            break
        labels[(points == points[gaps.argmax()]).all(axis=1)] = count
    return Nearest(points, np.eye(k)[labels])
