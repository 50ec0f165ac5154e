"""The choice of kernel, of eigenvectors and of the number of clusters."""

import pickle
import tracemalloc

import numpy as np
import pytest
from sklearn import datasets
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import scale

from spectral_lib import GaussianKernel, KernelSpectralClustering, QuadraticKernel, estimate_tau
from spectral_lib.datasets import mnist
from tests.cluster.tables import TRIANGLE, blobs, differing_in, repeated, rings, score, with_strays

pytestmark = pytest.mark.filterwarnings("error")

SEES = {"mean": "means", "trace": "traces", "shape": "shapes", "correlation": "shapes"}


@pytest.mark.parametrize("sizes", [(500, 500), (200, 300, 500), (150, 200, 300, 350)], ids=str)
@pytest.mark.parametrize("kind", SEES)
def test_choice_is_as_good_as_the_kernel_that_theory_names(kind, sizes):
    X, y = differing_in(kind, sizes)
    model = KernelSpectralClustering(len(sizes)).fit(X)
    named = KernelSpectralClustering(len(sizes), kernel=SEES[kind]).fit(X)
    found = score(y, model.labels_)
    assert found > max(score(y, named.labels_) - 0.05, 0.55)
    new, classes = differing_in(kind, sizes, seed=1)
    assert score(classes, pickle.loads(pickle.dumps(model)).predict(new)) > found - 0.1


def test_means_lose_nothing_to_k_means_where_it_is_right():
    X, y = differing_in("mean", (500, 500))
    peer = KMeans(2, n_init=5, random_state=0).fit_predict(X)
    assert score(y, KernelSpectralClustering(2).fit_predict(X)) > score(y, peer) - 0.03


def test_classes_that_differ_in_different_ways_need_the_combined_kernel():
    X, y = blobs([[0], [0], [6]], 300, 300)
    X[y == 1] *= 1.25
    model = KernelSpectralClustering(3).fit(X)
    assert (model.kernel_, score(y, model.labels_) > 0.9) == ("combined", True)


@pytest.mark.parametrize("kernel", ["auto", GaussianKernel(30.0)], ids=str)
def test_informative_eigenvectors_are_found_between_the_bulks(kernel):
    X, y = blobs(5 * np.eye(3), 200, 300)
    X[:, -16:] *= 6
    model = KernelSpectralClustering(3, kernel=kernel).fit(X)
    assert model.selected_.min() >= 16
    assert score(y, model.labels_) > 0.9


def test_increasing_kernel_is_read_below_the_bulk():
    X, y = blobs([[0], [5]], 600, 200)
    kernel = QuadraticKernel(4, 1, 1, tau=estimate_tau(X), dim=200)
    model = KernelSpectralClustering(2, kernel=kernel).fit(X[::2])
    assert model.kernel_ is kernel
    assert model.eigenvalues_[model.selected_] == model.eigenvalues_.min()
    assert score(y, model.predict(X)) > 0.9


def test_very_wide_kernel_finds_three_groups_in_a_row():
    X, y = blobs([[0], [12], [24]], 100, 2)
    assert score(y, KernelSpectralClustering(3, kernel=GaussianKernel(100)).fit_predict(X)) == 1


@pytest.mark.parametrize("far", [1e6, 1e8, 5e8])
def test_one_far_value_under_the_limit_does_no_harm(far):
    X, y = blobs([[0], [12], [24]], 100, 2)
    X[0, 1] = far
    assert score(y[1:], KernelSpectralClustering(3).fit_predict(X)[1:]) == 1


def test_feature_weights_are_honoured():
    X, y = blobs([[0, 0], [10, 0], [0, 30], [10, 30]], 50)
    kernel = GaussianKernel(1.0, feature_weights=[1, 0])
    assert score(y % 2, KernelSpectralClustering(kernel=kernel).fit_predict(X)) == 1


NO_STRUCTURE = {
    "Gaussian": lambda rng, shape: rng.normal(size=shape),
    "uniform": lambda rng, shape: rng.random(shape),
    "elongated": lambda rng, shape: rng.normal(size=shape) / np.arange(1, shape[1] + 1) ** 2,
    "ratings": lambda rng, shape: rng.integers(5, size=(shape[0], shape[1] + 2)),
}


@pytest.mark.parametrize("kind", NO_STRUCTURE)
def test_no_structure_is_one_cluster(kind):
    shapes = [(50, 3), (300, 1), (800, 2), (300, 10), (200, 300)] * 8
    rng = np.random.default_rng(0)
    fits = [KernelSpectralClustering().fit(NO_STRUCTURE[kind](rng, shape)) for shape in shapes]
    assert np.mean([model.n_clusters_ == 1 for model in fits]) >= 0.95


@pytest.mark.parametrize(
    "table",
    [
        blobs(7 * np.eye(5), 60),
        blobs(9 * np.eye(12), 30, 40),
        blobs([[8 * i, 8 * j] for i in range(4) for j in range(4)], 50),
        blobs(TRIANGLE, [200, 200, 6]),
        blobs(TRIANGLE, [200, 200, 25]),
        with_strays(150, 2, 2, 2, 25),
        rings(300, 3),
        repeated(blobs(TRIANGLE, 1), 20),
        differing_in("shape", (300, 300), dim=200),
    ],
    ids=["five", "twelve", "grid", "rare", "small", "strays", "rings", "three rows", "shapes"],
)
def test_count_is_found(table):
    X, y = table
    model = KernelSpectralClustering().fit(X)
    assert model.n_clusters_ == y.max() + 1
    assert score(y, model.labels_) > 0.95


def test_real_data_beat_the_best_peer():
    X, y = mnist()
    scores = [score(y, KernelSpectralClustering(10).fit_predict(X))]
    assert scores[0] > 0.7
    for name in ("digits", "iris", "wine", "breast_cancer"):
        X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
        X = X if name in ("digits", "iris") else scale(X)
        scores.append(score(y, KernelSpectralClustering(len(set(y))).fit_predict(X)))
    # The benchmark page reports a mean of 0.82, and 0.73 for the best peer.
    assert np.mean(scores) > 0.81


def test_memory_is_linear_in_the_rows():
    X, y = blobs(8 * np.eye(4), 50_000, 10)
    tracemalloc.start()
    labels = KernelSpectralClustering(4).fit_predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert score(y, labels) > 0.99
    assert peak < 10 * X.nbytes


def test_flat_kernel_sees_shapes_behind_the_spike_of_the_lengths():
    X, y = differing_in("shape", (500, 500))
    kernel = QuadraticKernel(4, 0, 1, tau=estimate_tau(X), dim=400)
    assert score(y, KernelSpectralClustering(2, kernel=kernel).fit_predict(X)) > 0.9


RECORDED = {
    "rare yes": lambda rng, n: rng.random(n) < 0.08,
    "even yes": lambda rng, n: rng.random(n) < 0.5,
    "two answers": lambda rng, n: rng.random((n, 2)) < [0.1, 0.4],
    "rating": lambda rng, n: rng.choice(4, n, p=[0.02, 0.06, 0.9, 0.02]),
    "zero for missing": lambda rng, n: (rng.random(n) > 0.06) * rng.normal(70, 10, n),
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", RECORDED)
def test_step_in_an_irrelevant_column_does_not_capture_a_cluster(kind, seed):
    X, y = blobs([[0] * 4, [2] * 4], 250, seed=seed)
    X = scale(np.c_[X, RECORDED[kind](np.random.default_rng([seed, 1]), len(y))])
    model = KernelSpectralClustering(2).fit(X)
    # The best possible rule errs on 2.3% of the rows, which is an ARI of 0.91.
    assert score(y, model.labels_) > 0.8
    assert score(y, model.predict(X + 1e-3)) > 0.8


@pytest.mark.parametrize("seed", range(3))
def test_clump_of_near_copies_does_not_capture_a_cluster(seed):
    X, y = blobs([[0], [4]], 400, 40, seed)
    copies = X[0] + 0.1 * np.random.default_rng([seed, 1]).normal(size=(25, 40))
    labels = KernelSpectralClustering(2).fit_predict(np.vstack([X, copies]))
    assert score(y, labels[:800]) > 0.8


def test_topics_with_templates_are_found_after_a_truncated_svd():
    found = []
    for rng in map(np.random.default_rng, range(5)):
        y, topics = np.repeat(np.arange(4), 150), rng.dirichlet(np.full(2000, 0.05), 4)
        counts = rng.poisson(25 * topics[y] + 0.02)
        # Each topic has two templates, which fifteen documents each repeat.
        for first in range(0, 600, 75):
            counts[first : first + 15] = counts[first] + rng.poisson(0.002, (15, 2000))
        X = TruncatedSVD(50, random_state=0).fit_transform(TfidfTransformer().fit_transform(counts))
        models = KernelSpectralClustering(4), KMeans(4, n_init=10, random_state=0)
        found.append([score(y, model.fit_predict(X)) for model in models])
    ours, peer = np.mean(found, axis=0)
    assert ours > max(peer, 0.9)


def test_rarely_used_columns_do_not_drown_the_others_when_standardised():
    X, y = datasets.load_digits(return_X_y=True)
    # On these rows, k-means has 0.47 and scikit-learn's neighbour graph about 0.7.
    assert score(y, KernelSpectralClustering(10).fit_predict(scale(X))) > 0.7


def test_gaps_that_are_more_than_a_step_still_count():
    X, y = blobs([[0], [7]], [450, 50], 3)
    X[:, 2] *= 6
    assert score(y, KernelSpectralClustering(2).fit_predict(X.round())) > 0.95


@pytest.mark.parametrize("n", [2499, 2502])
def test_given_kernel_has_no_cliff_in_the_number_of_rows(n):
    X, y = blobs(5 * np.eye(3), n // 3, 300)
    X[:, -16:] *= 6
    assert score(y, KernelSpectralClustering(3, kernel=GaussianKernel(30)).fit_predict(X)) > 0.95


@pytest.mark.parametrize("n", [198, 204, 9999, 10_002])
@pytest.mark.parametrize("kernel", ["auto", GaussianKernel(2)], ids=str)
def test_storage_and_sampling_thresholds_change_nothing(n, kernel):
    X, y = blobs(TRIANGLE, n // 3)
    assert score(y, KernelSpectralClustering(kernel=kernel).fit_predict(X)) > 0.999


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("width", [0.3, 0.5])
def test_narrow_kernel_spends_no_cluster_on_a_lone_row(width, seed):
    X, y = with_strays(300, 2, 3, 1, 15, seed)
    assert score(y, KernelSpectralClustering(2, kernel=GaussianKernel(width)).fit_predict(X)) > 0.95
