"""The estimator's time at the sizes that most tables have, beside scikit-learn's and Genie's."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np
from sklearn.metrics import adjusted_rand_score

from benchmarks.measure import timed
from benchmarks.report import duration, figure, write_table
from benchmarks.yardstick.peers import genie, spectral
from benchmarks.yardstick.pieces import blob, together
from benchmarks.yardstick.tables import Task, tasks
from spectral_lib import KernelSpectralClustering
from spectral_lib._validation import Array, Labels

_FEW = 300
_ROUND_SECONDS = 0.05


def given(X: Array, k: int) -> Labels:
    return KernelSpectralClustering(k).fit_predict(X)


def counted(X: Array, k: int) -> Labels:
    return KernelSpectralClustering().fit_predict(X)


METHODS = (given, counted, spectral, genie)


def measured(tables: Sequence[Task]) -> Array:
    """Return the seconds and the adjusted Rand index, by table and then by method."""
    found = np.empty((2, len(tables), len(METHODS)))
    for method in METHODS:
        method(tables[0].X, tables[0].k)
    for row, task in enumerate(tables):
        for column, method in enumerate(METHODS):
            seconds, labels = timed(partial(method, task.X, task.k), _ROUND_SECONDS)
            scored = task.y >= 0
            found[:, row, column] = seconds, adjusted_rand_score(task.y[scored], labels[scored])
    return found


def few_rows(tables: Iterable[Task]) -> Iterator[Task]:
    """Yield 300 random rows of each table, if that leaves ten rows for each class on average."""
    for task in tables:
        if len(task.X) >= _FEW >= 10 * task.k:
            rows = np.random.default_rng(0).choice(len(task.X), _FEW, replace=False)
            yield task._replace(X=task.X[rows], y=task.y[rows])


def grid(groups: int, seed: int) -> Task:
    """Return round groups of 30 rows, ten deviations apart in lines of ten."""
    rng = np.random.default_rng(seed)
    X, y = together(*(blob(rng, 30, 10 * np.array(divmod(a, 10))) for a in range(groups)))
    return Task(f"{groups} groups", "synthetic", X, y)


def _row(title: str, found: Array, ours: int) -> list[str]:
    seconds, scores = found[:, :, [ours, 2, 3]]
    own, *peers = seconds.T
    means = zip(seconds.mean(axis=0), scores.mean(axis=0), strict=True)
    ratios = [
        f"**{figure(peer.sum() / own.sum())}** ({figure(np.median(peer / own))})" for peer in peers
    ]
    return [title, str(len(seconds)), *(f"{duration(t)}, {s:z.2f}" for t, s in means), *ratios]


def write_sizes(halves: Sequence[str] = ("design", "held out")) -> None:
    """Write mean times and scores, and each peer's time over ours: in total, and the median."""
    tables = [task for half in halves for task in tasks(half) if task.k > 1]
    usual = measured([task for task in tables if 1000 <= len(task.X) <= 10_000])
    ten, hundred = (measured([grid(groups, seed) for seed in range(5)]) for groups in (10, 100))
    growth = figure(hundred[0, :, 1].sum() / ten[0, :, 1].sum())
    rows = [
        _row("1,000 to 10,000 rows, k given", usual, 0),
        _row("1,000 to 10,000 rows, no k", usual, 1),
        _row(f"{_FEW} rows, k given", measured(list(few_rows(tables))), 0),
        _row("10 groups of 30 rows, no k", ten, 1),
        _row(f"100 groups of 30 rows, no k ({growth} times as long)", hundred, 1),
    ]
    header = ["Tables", "How many", "This library", "scikit-learn, k given", "Genie, k given"]
    write_table("sizes", [*header, "Ratio to scikit-learn", "Ratio to Genie"], rows)
