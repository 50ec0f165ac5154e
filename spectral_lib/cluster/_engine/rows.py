"""From a table to the sample that is clustered, whatever the order and the unit of its rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from spectral_lib._validation import Array, Labels
from spectral_lib.cluster._engine.views import ROUGH, principal_axes
from spectral_lib.distances import row_blocks
from spectral_lib.samples.neighbours import nearest_neighbours

MOST_ROWS = 10_000
# In a longer table, the sparsest tenth of the rows is drawn up to twenty times as often.
_DENSE_SHARE = 0.9
_MOST_FAVOUR = 20
_PILOT_AXES = 4


@dataclass(frozen=True)
class Frame:
    """An origin among the rows and a unit of their size, so that squares are safe."""

    origin: Array
    #: A power of two, so dividing by it rounds nothing.
    unit: float

    @classmethod
    def of(cls, X: Array) -> Self:
        ranks = [0, (half := len(X) // 2) // 2, half, (half + len(X)) // 2, -1]
        blocks = [_sorted_columns(X[:, some])[:, ranks] for some in row_blocks(*X.shape[::-1])]
        least, lower, origin, upper, most = np.vstack(blocks).T
        reach = np.maximum(most / 2 - origin / 2, origin / 2 - least / 2)
        if 0 < (usual := np.max(upper / 2 - lower / 2)) < 1e-8 * reach.max():
            raise ValueError(
                f"column {reach.argmax()} of X has a value {reach.max() / usual:.0e} times as far "
                "out as most rows vary. If it marks a missing value, fill it in or drop its row"
            )
        return cls(origin, float(np.ldexp(0.5, np.frexp(reach.max())[1])))

    def __call__(self, X: Array) -> Array:
        with np.errstate(over="ignore"):
            rows = np.subtract(X, self.origin, order="C")
            rows /= self.unit
        return np.clip(rows, -1 / 1e-50, 1 / 1e-50, out=rows)


def row_keys(rows: Array) -> Array:
    """Return a number for each row that does not depend on its place: a fixed projection."""
    return np.einsum("ij,j->i", rows, np.random.default_rng(0).standard_normal(rows.shape[1]))


def looked_up(rows: Array, known: Array) -> tuple[Labels, Labels]:
    """Return the place of each row among the ``known`` ones, and the rows that have none."""
    order = np.argsort(keys := row_keys(known))
    places = order[np.searchsorted(keys[order], row_keys(rows)).clip(max=len(known) - 1)]
    return places, np.flatnonzero((known[places] != rows).any(axis=1))


def distinct_rows(table: Array) -> tuple[Labels, Labels]:
    """Return the places of the distinct rows, in an order of their own, and their counts."""
    order = np.argsort(keys := row_keys(table), kind="stable")
    repeats = np.r_[False, np.diff(keys[order]) == 0]
    suspects = np.flatnonzero(repeats)
    for block in row_blocks(len(suspects), table.shape[1]):
        later = suspects[block]
        repeats[later] = (table[order[later]] == table[order[later - 1]]).all(axis=1)
    return order[~repeats], np.diff(np.flatnonzero(~repeats), append=len(table))


def as_draws(table: Array, places: Labels, counts: Labels, k: int | None) -> Labels:
    """Return the ``places`` of the distinct rows, each as often as it was independently drawn.

    Rounding makes different draws equal, so on a grid only a common factor of the ``counts`` is
    due to copying. Elsewhere the median count is, unless the rows are fewer than that. Then they
    keep their counts, so as to be clusters, or as many of them as k allows.
    """
    typical = float(np.median(counts))
    if typical >= len(counts):
        typical = counts.min() if k and k < len(counts) else 1
    elif typical > 1 and all(map(_on_a_grid, table[places].T)):
        typical = np.gcd.reduce(counts)
    return np.repeat(places, np.ceil(counts / typical).astype(int))


def _on_a_grid(column: Array) -> bool:
    # The median gap over the least is about 1 on a grid, and about their number at random.
    gaps = np.diff(np.unique(column))
    return not len(gaps) or np.median(gaps) <= np.sqrt(len(gaps)) * gaps.min()


def sampled(table: Array, places: Labels, rng: np.random.Generator) -> tuple[Labels, Array]:
    """Return the ``places``, or of very many a sample in which a small isolated group still shows.

    The odds grow more slowly than the density falls, so peaks and valleys stay where they were.
    The weights, of mean 1, undo the odds.
    """
    if len(places) <= MOST_ROWS:
        return places, np.ones(len(places))
    pilot = rng.choice(places, MOST_ROWS // 2, replace=False)
    centre = table[pilot].mean(axis=0)
    axes = principal_axes(table[pilot] - centre, _PILOT_AXES)[1]
    points = table @ axes
    gaps = nearest_neighbours(points[places], points[pilot], 2)[0][:, 1]
    gaps **= min(axes.shape[1] / 2, 1)
    odds = (gaps / (np.quantile(gaps, _DENSE_SHARE) + 1e-150)).clip(1, _MOST_FAVOUR)
    times = rng.exponential(size=len(odds)) / odds
    drawn = np.sort(np.argpartition(times, MOST_ROWS)[:MOST_ROWS])
    weights = -1 / np.expm1(-odds[drawn] * times[drawn].max())
    return places[drawn], weights / weights.mean()


def unrounded(rows: Array, rng: np.random.Generator) -> Array:
    """Spread each value of a column with ties over the interval that was rounded to it.

    Otherwise the step from one whole number to the next would be an empty valley. Where nearly all
    of a column is its median, 0, that would drown the other columns in noise. So the interval of
    the median is at most two deviations wide, and those beside it stretch to meet it. A column of
    two values that is far wider than all the columns of more is no rounding, and is left alone.
    """
    blocks = [_steps(rows[:, some]) for some in row_blocks(*rows.shape[::-1])]
    steps, values = map(np.concatenate, zip(*blocks, strict=True))
    if not steps.any():
        return rows
    deviations = np.sqrt(np.einsum("ij,ij->j", rows, rows) / len(rows))
    if (values > 2).any():
        steps[(values == 2) & (deviations > 2 * deviations[values > 2].max())] = 0
    # With one seed, all similar tables would get the same noise, chance gaps included. So skip a
    # number of draws that depends on the table.
    rng.random(np.count_nonzero(rows[:, np.argmax(steps > 0)]))
    spread = rng.uniform(-0.5, 0.5, rows.shape)
    spread *= steps
    spread += rows
    for j in np.flatnonzero(steps / 2 > deviations):
        half, sizes = steps[j] / 2, np.abs(spread[:, j])
        end = half + steps[j]
        moved = np.interp(sizes, [0, half, end], [0, deviations[j], end])
        spread[:, j] = np.copysign(np.where(sizes < end, moved, sizes), spread[:, j])
    # Logarithms or roots of counts have steps that change from one value to the next.
    in_steps = np.array([rows.max(axis=0), rows.sum(axis=0)]) / np.where(steps > 0, steps, np.inf)
    uneven = (np.abs(in_steps - in_steps.round()) > ROUGH).any(axis=0)
    for j in np.flatnonzero(uneven & (2 * values < len(rows))):
        levels, places = np.unique(rows[:, j], return_inverse=True)
        gaps = np.pad(np.diff(levels), 1, "edge")
        if np.median(np.abs(np.diff(np.log(gaps[1:-1])))) < 0.5:
            below, above = np.minimum(gaps[:-1], 2 * gaps[1:]), np.minimum(gaps[1:], 2 * gaps[:-1])
            spread[:, j] = rows[:, j] + rng.uniform(-below[places], above[places]) / 2
    return spread


def _steps(rows: Array) -> tuple[Array, Labels]:
    """Return each column's least gap, or 0 if it has no ties; and its number of values."""
    gaps = np.diff(_sorted_columns(rows))
    tied = gaps <= 1e-13
    gaps[tied] = np.inf
    values = len(rows) - tied.sum(axis=1)
    rounded = (values > 1) & (values < len(rows))
    return np.where(rounded, gaps.min(axis=1, initial=np.inf), 0), values


def _sorted_columns(rows: Array) -> Array:
    columns = rows.T.copy()
    columns.sort()
    return columns
