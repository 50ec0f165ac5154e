"""Kinds of table that are easy to see and were once got wrong, each on nine seeds in ten."""

import tracemalloc

import numpy as np
import pytest

from spectral_lib import KernelSpectralClustering
from spectral_lib.cluster.valleys import valley_evidence
from tests.cluster.tables import TRIANGLE, blobs, repeated, rings, score, worst_match

pytestmark = pytest.mark.filterwarnings("error")


def rounded(table):
    return table[0].round(), table[1]


def one(X):
    return X, np.zeros(len(X), dtype=int)


def two_spreads(rng):
    y = np.repeat([0, 1], 200)
    return 3 * rng.normal(size=(400, 100)) * (1 + y[:, None]), y


def strewn(rng):
    X, y = blobs([[0, 0], [12, 0], [0, 12], [12, 12]], 250, 10, rng)
    return np.r_[X, rng.uniform(-100, 100, (100, 10))], np.r_[y, [-1] * 100]


def cluttered_shapes(rng):
    ring = rng.uniform(2.5, 3.2, 1500) * np.exp(2j * np.pi * rng.random(1500))
    parts = [np.c_[ring.real, ring.imag], rng.normal(0, 0.5, (500, 2))]
    parts += [
        rng.uniform([-4, 3.8], [14, 4.5], (2000, 2)),
        rng.uniform([-5, -4], [15, 6], (500, 2)),
    ]
    return np.vstack(parts), np.repeat([0, 1, 2, -1], [1500, 500, 2000, 500])


def flagged(rng):
    y = np.repeat([0, 1], 150)
    return np.c_[20 * y, rng.normal(size=(300, 2))], y


def cluttered_waves(rng):
    y, along = np.repeat([0, 1, 2], 1200), rng.uniform(0, 30, 3600)
    waves = np.c_[along, 2 * np.sin(along / 2) + 3.2 * y + rng.uniform(-0.7, 0.7, 3600)]
    return np.r_[waves, rng.uniform([-2, -5], [32, 12], (400, 2))], np.r_[y, [-1] * 400]


def subspaces(rng, k):
    axes = np.linalg.qr(rng.normal(size=(k, 150, 15)))[0]
    X = np.vstack([rng.normal(0, 2.2, (300, 15)) @ each.T for each in axes])
    return X + rng.normal(size=X.shape), np.repeat(np.arange(k), 300)


def spirals(rng):
    angles, y = np.tile(np.sqrt(np.linspace(1, 60, 104)), 3), np.repeat([0, 1, 2], 104)
    z = angles * np.exp(1j * (angles + 2 * np.pi * y / 3))
    return np.c_[z.real, z.imag] + 0.01 * rng.normal(size=(len(y), 2)), y


def chain(rng):
    X, y = rings(1000, 1, rng)[0], np.repeat([0, 1], 500)
    X = np.c_[X, 0.04 * rng.normal(size=1000)]
    X[y == 1] = X[y == 1][:, [0, 2, 1]] + [0.8, 0, 0]
    return X, y


KINDS = {
    "thin spirals": spirals,
    "chain": chain,
    "touching grid": lambda r: blobs(5 * np.indices((8, 8)).reshape(2, -1).T, 100, 2, r),
    "small overlapping groups": lambda r: blobs(6 * np.indices((3, 3)).reshape(2, -1).T, 25, 2, r),
    "ten rows apart": lambda r: blobs(TRIANGLE, [200, 200, 10], 2, r),
    "a wide two-valued column": flagged,
    "rounded": lambda r: rounded(blobs([[0], [20], [40]], 300, 1, r)),
    "rounded and wide": lambda r: rounded(two_spreads(r)),
    "repeated points": lambda r: repeated(blobs(100 * r.normal(size=(12, 3)), 1, 3, r), 100),
    "tiny groups": lambda r: blobs(100 * np.indices((2, 5)).reshape(2, -1).T, 5, 2, r),
    "strewn background": strewn,
    "shapes in clutter": cluttered_shapes,
    "counts": lambda r: one(r.binomial(4, 0.5, (500, 1))),
    "logarithms of counts": lambda r: one(np.log1p(r.poisson(5, (1000, 2)))),
    "roots of counts": lambda r: one(np.sqrt(r.poisson(10, (2000, 1)))),
    "rounded and overlapping": lambda r: rounded(blobs([[0], [5]], 2500, 2, r)),
    "one row repeated": lambda r: repeated(blobs(TRIANGLE, 100, 2, r), [300] + [1] * 299),
    "a subspace for each class": lambda r: subspaces(r, 2),
    "one subspace": lambda r: subspaces(r, 1),
    "ring": lambda r: rings(1000, 1, r),
    "copies": lambda r: one(np.repeat(r.normal(size=(100, 2)), 7, axis=0)),
    "near copies": lambda r: one(r.normal(np.repeat(r.normal(size=(100, 2)), 3, axis=0), 1e-6)),
}


@pytest.mark.parametrize("kind", KINDS)
def test_count_and_clusters_are_right(kind):
    right = 0
    for seed in range(10):
        X, y = KINDS[kind](np.random.default_rng(seed))
        model = KernelSpectralClustering().fit(X)
        right += model.n_clusters_ == y.max() + 1 and score(y, model.labels_) > 0.9
    assert right >= 9


def test_long_shapes_in_clutter_are_followed():
    tables = [cluttered_waves(np.random.default_rng(seed)) for seed in range(10)]
    assert sum(score(y, KernelSpectralClustering(3).fit_predict(X)) > 0.9 for X, y in tables) >= 9


def test_flat_groups_are_seldom_split_by_the_mixture():
    rng, y = np.random.default_rng(0), np.repeat([0, 2], 1000)
    fits = [KernelSpectralClustering().fit(np.c_[y + rng.random(2000)]) for _ in range(30)]
    # Two Gaussians fit each group far better than one, so the BIC alone splits them every time.
    assert sum(fit.n_clusters_ > fit.tree_.n_groups for fit in fits) <= 6


def test_small_group_in_a_million_rows():
    X, y = blobs([[0, 0], [12, 0], [0, 8]], [500_000, 500_000, 500])
    tracemalloc.start()
    labels = KernelSpectralClustering(3).fit_predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert worst_match(y, labels) > 0.97
    assert peak < 3e8


def test_repeats_count_as_weight():
    values = np.arange(21.0)
    two_peaks = np.exp(-((values - 5) ** 2) / 8) + np.exp(-((values - 15) ** 2) / 8)
    for shares, count in ((two_peaks, 2), (np.ones(21), 1)):
        X = np.repeat(values, 1 + (100 * shares).astype(int))[:, None]
        assert KernelSpectralClustering().fit(X).n_clusters_ == count


def test_evidence_of_an_empty_gap_has_its_closed_form():
    left, gap = np.arange(101.0), 50
    rate = 101 / (100 + gap)
    # The gap holds one spacing. No window beside it holds more than the whole side, with 100.
    bound = np.log(1 / gap / rate) + 100 * np.log(1 / rate) - np.log(202 / (rate * gap))
    assert valley_evidence(left, left + 100 + gap) == pytest.approx(bound)
    assert valley_evidence(left, left + 101) == 0
