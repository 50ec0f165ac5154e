"""What both estimators promise."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.datasets import load_digits, load_iris, load_wine, make_moons
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.utils.estimator_checks import check_estimator

from spectral_lib import (
    DynamicClustering,
    GaussianKernel,
    KernelSpectralClustering,
    Mixture,
    RadialKernel,
)
from tests.cluster.tables import (
    TRIANGLE,
    blobs,
    islands,
    repeated,
    rings,
    score,
    with_strays,
    worst_match,
)

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(params=[KernelSpectralClustering, DynamicClustering])
def estimator(request):
    return request.param


HARD = {
    "high dimension": lambda s: blobs(20 * np.eye(4), [20, 30, 40, 60], 2000, s),
    "two rings": lambda s: rings(150, 2, s),
    "three rings": lambda s: rings(400, 3, s),
    "moons": lambda s: make_moons(300, noise=0.06, random_state=s),
    "islands": lambda s: islands([2, 3, 4], 30, s),
    "tiny islands": lambda s: islands([4, 4], 8, s),
    "stray pairs": lambda s: with_strays(150, 2, 3, 2, 25, s),
    "stray clumps": lambda s: with_strays(400, 20, 2, 8, 40, s),
    "one absurd row": lambda s: with_strays(100, 3, 1, 1, 1e7, s),
    "rare group": lambda s: blobs(TRIANGLE, [200, 200, 6], 2, s),
    "rare in high dimension": lambda s: blobs(1.5 * np.array(TRIANGLE), [200, 200, 6], 100, s),
    "repeats": lambda s: repeated(blobs(TRIANGLE, 8, 2, s), 40),
    "one row a cluster": lambda s: repeated(blobs(TRIANGLE, [80, 80, 1], 2, s), [1] * 160 + [300]),
    "nine rows": lambda s: blobs(TRIANGLE, 3, 2, s),
    "two scales": lambda s: blobs([[0, 0], [9, 0], [1e6, 0]], 100, 2, s),
    "many clusters": lambda s: blobs(12 * np.eye(30), 15, 30, s),
    "on a line": lambda s: blobs([[0], [6]], [600, 300], 1, s),
}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", HARD)
def test_hard_input_gets_every_class(estimator, kind, seed):
    X, y = HARD[kind](seed)
    model = estimator(int(y.max()) + 1).fit(X)
    assert worst_match(y, model.labels_) > 0.97
    # Rows that differ a little from those fitted take no shortcut through a lookup.
    moved = X + 1e-3 * np.random.default_rng(seed).normal(size=X.shape)
    assert worst_match(y, model.predict(moved)) > 0.97
    assert len(model.embedding_) == len(X)


@pytest.mark.parametrize("kernel", ["auto", GaussianKernel(1.5)], ids=str)
def test_rare_group_survives_the_landmarks(kernel):
    X, y = blobs(1.2 * np.array(TRIANGLE), [10_000, 10_000, 7])
    model = KernelSpectralClustering(3, kernel=kernel).fit(X)
    assert worst_match(y, model.labels_) > 0.99
    assert np.array_equal(model.predict(X[::-7]), model.labels_[::-7])


def test_rings_beyond_the_landmarks(estimator):
    X, y = rings(6000, 2)
    assert score(y, estimator(2).fit_predict(X)) == 1


@pytest.mark.parametrize("model", [KernelSpectralClustering(), DynamicClustering(2)], ids=str)
def test_follows_scikit_learns_conventions(model):
    reason = "the check takes any estimator with predict_proba for a classifier"
    unfit = {f"check_estimator_sparse_{kind}": reason for kind in ("array", "matrix")}
    results = check_estimator(model, on_skip=None, expected_failed_checks=unfit)
    assert "failed" not in {result["status"] for result in results}


@pytest.mark.parametrize("name", ["iris", "digits", "rings"])
def test_labels_ignore_unit_offset_and_precision(estimator, name):
    tables = {"iris": load_iris, "digits": load_digits, "rings": lambda **_: rings(150, 2)}
    X, y = tables[name](return_X_y=True)
    X, model = X[:600].astype(np.float32), estimator(len(set(y)))
    exact, expected = X.astype(float), model.fit_predict(X)
    for same in (exact, exact * 1e-150, exact * 3e150, exact + 1e6, np.asfortranarray(exact)):
        assert np.array_equal(model.fit_predict(same), expected)


@pytest.mark.parametrize("kernel", ["auto", GaussianKernel(3.0)], ids=str)
@pytest.mark.parametrize("name", ["wine", "iris", "long"])
def test_order_of_the_rows_changes_nothing(estimator, kernel, name):
    long = blobs(0.4 * np.array(TRIANGLE), 3500)[0]
    X = {"wine": scale(load_wine().data), "iris": load_iris().data, "long": long}[name]
    order = np.random.default_rng(0).permutation(len(X))
    for k in [3, "auto"] if estimator is KernelSpectralClustering else [3]:
        model = estimator(k, kernel=kernel)
        assert score(model.fit_predict(X)[order], model.fit_predict(X[order])) == 1


def test_failed_or_interrupted_refit_leaves_the_old_fit_whole(estimator):
    def interrupting(squared):
        raise KeyboardInterrupt

    X, y = blobs(TRIANGLE, 40)
    model = estimator(3).fit(X)
    with pytest.raises(ValueError, match="distinct rows"):
        model.fit(np.full((9, 5), 1e6))
    with pytest.raises(KeyboardInterrupt):
        model.set_params(kernel=RadialKernel(interrupting, dim=2)).fit(50 * X + 7)
    assert (model.n_features_in_, model.kernel_) == (2, "local")
    assert score(y, model.predict(blobs(TRIANGLE, 40, seed=1)[0])) == 1


@pytest.mark.parametrize("kernel", ["auto", GaussianKernel(0.5)], ids=str)
def test_pipeline_pickles_and_labels_new_rows(estimator, kernel):
    X, y = blobs(TRIANGLE, 100)
    table = pd.DataFrame(X, columns=["a", "b"])
    pipeline = make_pipeline(StandardScaler(), estimator(3, kernel=kernel)).fit(table[::2])
    restored = pickle.loads(pickle.dumps(pipeline))
    assert score(y, restored.predict(table)) == 1
    assert restored.predict(table[:1] + 1e9)[0] in range(3)
    assert np.array_equal(table, X)


def test_given_kernel_has_the_spectrum_of_the_dense_matrix(estimator):
    X, _ = blobs(TRIANGLE, 40)
    K = GaussianKernel(3.0)(X)
    expected = np.sort(np.linalg.eigvals(K / K.sum(axis=1)).real)[::-1][:3]
    model = estimator(3, kernel=GaussianKernel(3.0)).fit(X.tolist())
    np.testing.assert_allclose(model.eigenvalues_, expected, atol=1e-3)


@pytest.mark.parametrize("k", [1, 2, 5, 6])
def test_any_count_up_to_the_distinct_rows_is_met(estimator, k):
    X, _ = repeated(blobs(TRIANGLE, 2), 3)
    labels = estimator(k).fit_predict(X).reshape(-1, 3)
    assert set(labels.flat) == set(range(k))
    assert (labels == labels[:, :1]).all()


ROWS = blobs(TRIANGLE, 10)[0]


@pytest.mark.parametrize(
    ("X", "options", "cause"),
    [
        (np.r_[ROWS, [[0, np.nan]]], {}, "NaN"),
        (np.r_[ROWS, [[0, np.inf]]], {}, "infinity"),
        (np.r_[ROWS, [[0, 1e12]]], {}, "column 1 .* missing value"),
        (np.ma.masked_greater(ROWS, 9), {}, "masked"),
        (csr_array(ROWS), {"kernel": GaussianKernel(1)}, "[Ss]parse"),
        (pd.DataFrame({"size": [1, 2, 3], "town": list("abc")}), {}, "'town'.* text"),
        ([["a", 1], ["b", 2]], {}, "text"),
        (ROWS, {"n_clusters": 31}, "n_clusters=31 is more than the 30"),
        (np.repeat(ROWS[:2], 20, axis=0), {"n_clusters": 4}, "2 distinct rows"),
        (ROWS, {"n_clusters": 0}, "n_clusters"),
        (ROWS, {"n_clusters": "three"}, "n_clusters"),
        (ROWS, {"kernel": "rbf"}, "kernel must be"),
        (ROWS, {"kernel": GaussianKernel(1e-4)}, "too narrow"),
        (ROWS, {"random_state": -1}, "random_state"),
    ],
)
def test_bad_input_names_the_cause(estimator, X, options, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        estimator(**{"n_clusters": 2} | options).fit(X)


@pytest.mark.parametrize("seed", range(40))
def test_odd_small_tables_get_the_count_asked_for(estimator, seed):
    rng = np.random.default_rng(seed)
    X = rng.standard_cauchy((rng.choice([1, 2, 4, 12, 21, 60]), rng.choice([1, 2, 15])))
    X = [X, X > 0, np.round(X), 0 * X, X * 1e250, X[:, :1] + 0 * X][seed % 6]
    k = min(len(np.unique(X + 0.0, axis=0)), int(rng.choice([2, 3, 21])))
    model = estimator(k).fit(X)
    assert model.n_clusters_ == k
    assert np.isfinite(model.embedding_).all()


@pytest.mark.parametrize(
    ("mixture", "seeds"),
    [
        # At these seeds a gap inside a group once passed for the valley between the groups.
        (Mixture([0.5, 0.5], [-10, 10], [10, 10]), [17, 66, 170, 182, 227, 242, 283, 285]),
        (Mixture([0.9, 0.1], [-3.5, 3.5], [1, 1]), range(15)),
        (Mixture([0.3, 0.6, 0.1], [-7, 0, 7], [1, 1, 1]), range(15)),
    ],
    ids=["equal", "unequal", "three"],
)
def test_chance_gap_on_a_line_is_not_cut(estimator, mixture, seeds):
    for seed in seeds:
        X, y = mixture.sample(200, seed, exact_sizes=True)
        assert score(y, estimator(y.max() + 1).fit_predict(X)) > 0.9
