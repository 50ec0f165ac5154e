import pickle
import tracemalloc

import networkx as nx
import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.linalg import eigsh
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs, make_moons
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import kneighbors_graph

import spectral_lib as sl
from benchmarks.networks import block_model, institution, lfr
from spectral_lib.cluster._engine.directions import block_votes
from spectral_lib.cluster.graphs import count_classes, excess_degree, regularised
from spectral_lib.highdim.simulation import misclassification


def on_graph(k="auto"):
    return sl.KernelSpectralClustering(k, kernel="precomputed")


def score(y, K, k="auto"):
    return adjusted_rand_score(y, on_graph(k).fit_predict(K))


def adjacency(graph):
    return nx.to_scipy_sparse_array(graph, weight=None, dtype=float)


def documents(sizes, words, seed=0):
    """Word counts in which each topic favours fifty words, and the documents' topics."""
    rng, y = np.random.default_rng(seed), np.repeat(range(len(sizes)), sizes)
    rows = np.repeat(np.arange(len(y)), rng.integers(30, 200, len(y)))
    own = 100 + 50 * y[rows] + rng.integers(50, size=len(rows))
    columns = np.where(rng.random(len(rows)) < 0.2, own, rng.zipf(1.3, len(rows)) % words)
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=(len(y), words)), y


def test_a_star_has_its_closed_forms():
    star = adjacency(nx.star_graph(9))
    assert excess_degree(star) == 4
    top = np.linalg.eigvalsh(regularised(star, 2) @ np.eye(10))[-1]
    assert top == pytest.approx(np.sqrt(9 / (11 * 3)))


@pytest.mark.parametrize(
    "graph", [nx.karate_club_graph(), nx.les_miserables_graph(), nx.ring_of_cliques(14, 6)]
)
def test_the_count_is_the_inertia_of_the_bethe_hessian(graph):
    K = adjacency(graph)
    hessian = nx.bethe_hessian_matrix(nx.from_scipy_sparse_array(K), excess_degree(K) ** 0.5)
    assert count_classes(K) == (np.sum(np.linalg.eigvalsh(hessian.toarray()) < 0), True)


def test_the_count_of_a_lattice_is_not_believed():
    count, believed = count_classes(adjacency(nx.circulant_graph(200, [1, 2, 3])))
    assert count > 10 and not believed


@pytest.mark.parametrize("k", [2, "auto"])
@pytest.mark.parametrize("weight", [None, "weight"])
def test_the_karate_club_splits_as_it_did(k, weight):
    club = nx.karate_club_graph()
    sides = [club.nodes[i]["club"] for i in club]
    assert score(sides, nx.to_scipy_sparse_array(club, weight=weight), k) > 0.85


@pytest.mark.parametrize("seed", range(3))
def test_classes_are_found_near_the_threshold(seed):
    K, y = block_model([4000, 4000], 3, 0.55, seed=seed)
    assert 1.4 < excess_degree(K) * 0.55**2 < 2
    model = on_graph().fit(K)
    # The Bethe Hessian is at its best when it is told the contrast.
    hessian = nx.bethe_hessian_matrix(nx.from_scipy_sparse_array(K), 1 / 0.55)
    vector = eigsh(hessian, 2, which="SA", v0=np.ones(8000), tol=1e-6)[1][:, 1]
    told = adjusted_rand_score(y, (vector > 0) & (K.sum(axis=1) > 0))
    assert model.n_clusters_ == 2 and adjusted_rand_score(y, model.labels_) > 0.8 * told > 0.05


@pytest.mark.parametrize(("n", "degree", "spread"), [(60, 6, 0), (600, 3, 0.8), (600, 20, 1.2)])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_graph_without_classes_is_one_cluster(n, degree, spread, weighted):
    counts = []
    for seed in range(10):
        K = sparse.triu(block_model([n], degree, 0, spread, seed)[0])
        K.data *= np.random.default_rng(seed).lognormal(0, weighted, K.nnz)
        counts.append(on_graph().fit(K + K.T).n_clusters_)
    assert counts.count(1) >= 9


@pytest.mark.parametrize("k", [3, "auto"])
def test_components_are_clusters_and_strays_join_the_largest(k):
    parts = [nx.gnm_random_graph(300, 2400, 0), nx.cycle_graph(40), nx.complete_graph(20)]
    K = adjacency(nx.disjoint_union_all([*parts, nx.empty_graph(30), *[nx.path_graph(2)] * 10]))
    model = on_graph(k).fit(K)
    assert model.labels_.tolist() == np.repeat([0, 1, 2, 0], [300, 40, 20, 50]).tolist()
    assert model.predict_proba(K)[-1] == pytest.approx(np.array([300, 40, 20]) / 360, abs=0.01)


@pytest.mark.parametrize(("count", "size"), [(2, 3), (2, 50), (5, 6), (30, 5)])
@pytest.mark.parametrize("build", [nx.caveman_graph, nx.ring_of_cliques])
def test_cliques_are_found_with_or_without_their_number(build, count, size):
    K, y = adjacency(build(count, size)), np.repeat(range(count), size)
    assert score(y, K, count) == 1
    assert size < 5 or score(y, K) == 1


@pytest.mark.parametrize("graph", [nx.complete_graph(300), nx.star_graph(400), nx.path_graph(2)])
def test_a_graph_with_nothing_to_find_is_one_cluster(graph):
    assert on_graph().fit(adjacency(graph)).n_clusters_ == 1


def test_more_equal_components_than_eigenvectors_are_not_split():
    labels = on_graph(2).fit_predict(adjacency(nx.caveman_graph(200, 3))).reshape(-1, 3)
    assert labels.max() == 1 and not np.ptp(labels, axis=1).any()


@pytest.mark.parametrize("seed", range(3))
def test_a_few_heavy_links_do_not_hide_the_classes(seed):
    K, y = block_model([100] * 4, 30, 0.6, 0.5, seed)
    K = sparse.triu(K)
    K.data *= np.random.default_rng(seed).lognormal(0, 1.5, K.nnz)
    assert score(y, K + K.T) > 0.9


def test_weights_alone_can_hold_the_classes():
    y = np.repeat([0, 1, 2], 40)
    K = np.triu(np.random.default_rng(0).random((120, 120)) + 0.5 * (y[:, None] == y), 1)
    assert score(y, K + K.T) == 1


@pytest.mark.parametrize("k", [3, "auto"])
def test_similarities_of_points(k):
    X, y = make_blobs([200, 80, 40], centers=8 * np.eye(3, 6), random_state=0)
    assert score(y, np.exp(-cdist(X, X, "sqeuclidean") / 10), k) == 1
    assert score(y, np.corrcoef(X), k) > 0.95


def test_a_neighbour_graph_keeps_bent_groups_whole():
    X, y = make_moons(1000, noise=0.07, random_state=0)
    near = kneighbors_graph(X, 10)
    assert score(y, near + near.T, 2) == 1


@pytest.mark.parametrize(
    "change",
    [
        lambda K: K.toarray(),
        lambda K: K.toarray().astype(int).tolist(),
        lambda K: K.astype(bool),
        lambda K: sparse.coo_matrix(K, dtype=np.float32),
        lambda K: 1e-200 * K,
        lambda K: 1e200 * K,
        lambda K: K + sparse.eye_array(K.shape[0]),
    ],
)
def test_storage_unit_and_diagonal_do_not_matter(change):
    K, _ = block_model([50, 60, 70], 20, 0.8, 0.3)
    assert on_graph().fit_predict(change(K)).tolist() == on_graph().fit_predict(K).tolist()


def test_the_order_of_the_nodes_does_not_matter_and_the_input_is_kept():
    K, _ = block_model([100, 150, 200], 15, 0.75, 0.5)
    K, order = K + sparse.eye_array(450), np.random.default_rng(0).permutation(450)
    before = K.copy()
    assert score(on_graph().fit_predict(K)[order], K[order][:, order]) > 0.99
    assert (before != K).nnz == 0


def test_new_nodes_are_placed_by_their_links_to_the_old():
    K, y = block_model([200, 200], 30, 0.8, 0.3)
    old = np.arange(400) % 4 > 0
    model = pickle.loads(pickle.dumps(on_graph(2).fit(K[old][:, old])))
    assert adjusted_rand_score(y[~old], model.predict(K[~old][:, old])) == 1
    assert model.predict(K[old][:, old]).tolist() == model.labels_.tolist()
    assert model.transform(K[old][:, old].toarray()) == pytest.approx(model.embedding_)
    # scikit-learn must know to cut the columns as well as the rows.
    assert len(cross_val_predict(on_graph(2), K, cv=4)) == 400


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        (np.ones((4, 3)), "square"),
        (np.triu(np.ones((4, 4))), "symmetric"),
        (np.eye(4), "no links"),
        (np.zeros((4, 4)), "no links"),
        (-cdist(np.eye(4), np.eye(4)), "no links"),
        (np.full((4, 4), np.nan), "NaN"),
    ],
)
def test_a_bad_matrix_is_refused(form, matrix, cause):
    with pytest.raises(ValueError, match=cause):
        on_graph(2).fit(form(matrix))


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cosine", "cityblock", "chebyshev"])
@pytest.mark.parametrize(("n", "p"), [(12, 2), (200, 5), (700, 300)])
def test_distances_are_refused_but_similarities_without_a_diagonal_are_not(metric, n, p):
    X, y = make_blobs(n, centers=20 * np.eye(2, p), random_state=0)
    distances = cdist(X, X, metric)
    with pytest.raises(ValueError, match="looks like distances"):
        on_graph(2).fit(distances)
    assert score(y, np.exp(-distances / distances.mean()) * (1 - np.eye(n)), 2) == 1


@pytest.mark.parametrize("k", [3, "auto"])
def test_topics_are_found_in_sparse_rows(k):
    counts, y = documents([200, 100, 60], 3000)
    X = TfidfTransformer().fit_transform(counts)
    model = sl.KernelSpectralClustering(k).fit(X[::2])
    assert adjusted_rand_score(y, model.predict(X)) > 0.95
    assert model.predict(X[::2].toarray()).tolist() == model.labels_.tolist()


def test_sparse_rows_are_never_made_dense():
    counts, y = documents([1500, 1500], 50_000)
    X = sparse.vstack([TfidfTransformer().fit_transform(counts), sparse.csr_array((5, 50_000))])
    tracemalloc.start()
    labels = sl.KernelSpectralClustering(2).fit_predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(y) ** 2 / 2
    assert adjusted_rand_score(y, labels[:-5]) > 0.95


@pytest.mark.parametrize("p", [2, 50, 51])
def test_a_table_stored_sparse_has_the_same_clusters(p):
    X, y = make_blobs(150, centers=12 * np.eye(3, p) - 1, random_state=0)
    assert (
        adjusted_rand_score(y, sl.KernelSpectralClustering().fit_predict(sparse.csr_array(X))) == 1
    )
    assert (
        adjusted_rand_score(y, sl.KernelSpectralClustering().fit(X).predict(sparse.csr_array(X)))
        == 1
    )


def test_sparse_rows_need_the_default_kernel_and_some_entry():
    with pytest.raises((TypeError, ValueError), match=r"[Ss]parse"):
        sl.KernelSpectralClustering(2, kernel=sl.GaussianKernel(1)).fit(documents([9, 9], 999)[0])
    with pytest.raises(ValueError, match="only zeros"):
        sl.KernelSpectralClustering().fit(sparse.csr_array((20, 100)))


@pytest.mark.parametrize(
    ("sizes", "degree", "contrast", "spread"),
    [([300] * 2, 20, 0.35, 0), ([300] * 2, 8, 0.6, 0), ([500] * 4, 20, 0.35, 0.3)],
)
def test_the_error_of_a_block_model_is_foreseen(sizes, degree, contrast, spread):
    misses = []
    for seed in range(5):
        K, y = block_model(sizes, degree, contrast, spread, seed)
        model = on_graph(len(sizes)).fit(K)
        misses.append(model.error_estimate_ - misclassification(y, model.labels_))
    assert abs(np.mean(misses)) < 0.04


def test_a_node_with_more_links_is_placed_more_surely():
    K, y = block_model([300, 300], 12, 0.7, 0)
    model = on_graph(2).fit(K)
    surest = np.argsort(-model.confidence_ * (y == 0))[:6]
    new = np.tri(6) @ np.eye(600)[surest]
    assert (np.diff(model.predict_proba(new).max(axis=1)) > 0).all()


def test_votes_are_the_log_odds_of_poisson_links():
    y = np.repeat([0, 1], 1000)
    K = adjacency(nx.stochastic_block_model([1000] * 2, [[0.02, 0.005], [0.005, 0.02]], seed=0))
    assert block_votes(K, np.eye(2)[y])[0] @ [1, -1] == pytest.approx(np.log(4), abs=0.08)


def test_the_votes_empty_no_cluster():
    K, _ = institution([int(size) for size in np.geomspace(3, 100, 40)], 36, 0.42, 1)
    model = on_graph(40).fit(K)
    assert model.n_clusters_ == 40 and model.error_estimate_ > 0.02


def test_the_mirror_counts_classes_that_a_small_graph_keeps_under_the_edge():
    women = nx.bipartite.biadjacency_matrix(
        graph := nx.davis_southern_women_graph(), graph.graph["top"]
    )
    K = sparse.csr_array(np.sqrt((women @ women.T).toarray()) * (1 - np.eye(18)))
    assert (count_classes(K)[0], count_classes(K, mirror=True)[0]) == (1, 2)
    counts = [on_graph().fit(block_model([12] * 8, 14, 0.7, 0, s)[0]).n_clusters_ for s in range(5)]
    assert counts.count(8) >= 4


@pytest.mark.parametrize("k", [1, 3])
def test_thin_spots_in_a_neighbour_graph_are_seldom_valleys(k):
    counts = []
    for seed in range(10):
        near = kneighbors_graph(
            make_blobs(900, centers=20 * np.eye(k, 2), random_state=seed)[0], 10
        )
        counts.append(on_graph().fit(near + near.T).n_clusters_)
    assert counts.count(k) >= 7


def test_more_classes_than_the_first_coordinates_hold_are_counted():
    K, y = lfr(4000, 15, 0.3, 20, 100)
    assert y.max() > 60 and score(y, K) > 0.85


def test_one_sparse_row_is_one_cluster():
    assert sl.KernelSpectralClustering().fit(sparse.csr_array(np.ones((1, 60)))).confidence_ == [1]


@pytest.mark.parametrize("n", [1500, 6000])
def test_a_valley_in_a_neighbour_graph_is_seen_with_or_without_sampling(n):
    X, y = make_blobs(n, centers=6.5 * np.eye(3, 2), random_state=0)
    near = kneighbors_graph(X, 10)
    assert score(y, near + near.T) > 0.95
