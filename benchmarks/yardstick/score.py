"""Score the estimator and its peers on a half of the yardstick, and write the tables."""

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
#: For each method: the adjusted Rand index and the number of clusters.
Scores = dict[str, list[float]]


def _measured(task: Task, method: Callable[[], Labels]) -> list[float]:
    labels, scored = method(), task.y >= 0
    index = adjusted_rand_score(task.y[scored], labels[scored])
    return [round(index, 4), len(np.unique(labels))]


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
    """Write every table's scores and their means by family, with k given and without."""
    everything = list(tasks(half))
    scores = {task.name: score(task) for task in everything}
    grouped = [task for task in everything if task.k > 1]
    families = {name: [t for t in grouped if t.family == name] for name in FAMILIES}
    families["**all of these**"] = grouped
    clouds = {"one cloud: share left whole": [task for task in everything if task.k == 1]}
    for mode, peers, more in ("k given", GIVEN_K, {}), ("no k", WITHOUT_K, clouds):
        names, stem = [OURS, *peers], f"{half} {mode}".replace(" ", "-")
        found = {
            task.name: np.array([scores[task.name][f"{name}, {mode}"] for name in names])
            for task in (everything if more else grouped)
        }
        means = []
        for title, chosen in (families | more).items():
            mean = np.mean([found[task.name][:, 0] for task in chosen], axis=0)
            means.append([title, str(len(chosen)), *(f"{index:z.3f}" for index in mean)])
        write_table(f"{stem}-means", [f"Tables, {mode}", "How many", *names], means)
        rows = []
        for task in (task for task in everything if task.name in found):
            indices, counts = found[task.name].T
            count = f"{task.k} ({counts[0]:.0f})" if more else str(task.k)
            rows.append(
                [task.name, *map(str, task.X.shape), count, *(f"{i:z.2f}" for i in indices)]
            )
        write_table(stem, [f"Table, {mode}", "n", "p", "k (found)" if more else "k", *names], rows)
