"""From a table to the sample that is clustered, whatever the order and the unit of its rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from spectral_lib._validation import Array, Labels
from spectral_lib.cluster._engine.views import principal_axes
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
        blocks, middle = row_blocks(*X.shape[::-1]), len(X) // 2
        origin = np.hstack([_sorted_columns(X[:, some])[:, middle].copy() for some in blocks])
        reach = np.maximum(X.max(axis=0) / 2 - origin / 2, origin / 2 - X.min(axis=0) / 2).max()
        return cls(origin, float(np.ldexp(0.5, np.frexp(reach)[1])))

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


def as_draws(counts: Labels, k: int | None) -> Labels:
    """Return the counts in units of their median, since typical repeats are copies, not draws.

    A few rows that are each repeated more often than there are such rows keep their counts,
    and so can each be a cluster, unless k asks for fewer.
    """
    typical = float(np.median(counts))
    if typical >= len(counts):
        typical = counts.min() if k and k < len(counts) else 1
    return np.ceil(counts / typical).astype(int)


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
    # Skipping some draws keeps similar tables from all meeting one unlucky stretch of the noise.
    rng.random(np.count_nonzero(rows[:, np.argmax(steps > 0)]))
    spread = rng.uniform(-0.5, 0.5, rows.shape)
    spread *= steps
    spread += rows
    for j in np.flatnonzero(steps / 2 > deviations):
        half, sizes = steps[j] / 2, np.abs(spread[:, j])
        end = half + steps[j]
        moved = np.interp(sizes, [0, half, end], [0, deviations[j], end])
        spread[:, j] = np.copysign(np.where(sizes < end, moved, sizes), spread[:, j])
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
