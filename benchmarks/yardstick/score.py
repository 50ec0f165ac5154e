"""Score the estimator and its peers on a half of the yardstick, and write the tables."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
from sklearn.metrics import adjusted_rand_score

from benchmarks.report import write_table
from benchmarks.yardstick.peers import GIVEN_K, WITHOUT_K
from benchmarks.yardstick.tables import Task, tasks
from spectral_lib import KernelSpectralClustering
from spectral_lib._validation import Labels

OURS = "this library"
FAMILIES = ("synthetic", "high dimension", "real")
#: For each method: the adjusted Rand index, the number of clusters, and processor seconds.
Scores = dict[str, list[float]]


def _measured(task: Task, method: Callable[[], Labels]) -> list[float]:
    start = time.process_time()
    labels = method()
    seconds, scored = time.process_time() - start, task.y >= 0
    index = adjusted_rand_score(task.y[scored], labels[scored])
    return [round(index, 4), len(np.unique(labels)), round(seconds, 4)]


def score(task: Task) -> Scores:
    """Run every method on one table. A single cloud is run only without k."""
    X, k = task.X, task.k
    methods = {f"{OURS}, no k": partial(KernelSpectralClustering().fit_predict, X)}
    methods |= {f"{name}, no k": partial(peer, X) for name, peer in WITHOUT_K.items()}
    if k > 1:
        methods[f"{OURS}, k given"] = partial(KernelSpectralClustering(k).fit_predict, X)
        methods |= {f"{name}, k given": partial(peer, X, k) for name, peer in GIVEN_K.items()}
    return {name: _measured(task, method) for name, method in methods.items()}


def write_yardstick(half: str) -> None:
    """Write every table's scores, and their means by family."""
    stem = half.replace(" ", "-")
    everything = list(tasks(half))
    scores = {task.name: score(task) for task in everything}
    columns = [f"{name}, k given" for name in (OURS, *GIVEN_K)]
    columns += [f"{name}, no k" for name in (OURS, *WITHOUT_K)]

    def means(title: str, chosen: list[Task], entry: int = 0, form: str = "z.3f") -> list[str]:
        found = [[scores[t.name][c][entry] for t in chosen if c in scores[t.name]] for c in columns]
        cells = [format(np.mean(values), form) if values else "" for values in found]
        return [title, str(len(chosen)), *cells]

    grouped = [task for task in everything if task.k > 1]
    summary = [means(name, [t for t in grouped if t.family == name]) for name in FAMILIES]
    summary.append(means("**all of these**", grouped))
    summary.append(means("one cloud: share left whole", [t for t in everything if t.k == 1]))
    middling = [task for task in grouped if 1000 <= len(task.X) <= 10_000]
    summary.append(means("seconds, 1,000 to 10,000 rows", middling, 2))
    write_table(f"{stem}-means", ["Tables", "How many", *columns], summary)

    rows = []
    for task in everything:
        found = scores[task.name]
        cells = [f"{found[c][0]:z.2f}" if c in found else "" for c in columns]
        sizes = [*task.X.shape, task.k, found[f"{OURS}, no k"][1]]
        rows.append([task.name, *map(str, sizes), *cells])
    write_table(f"{stem}-tables", ["Table", "n", "p", "k", "k found", *columns], rows)
