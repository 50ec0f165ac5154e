import numpy as np
import pytest
from scipy.spatial.distance import cdist

from spectral_lib import squared_distances
from spectral_lib._validation import memory_limit, require_memory


@pytest.mark.parametrize("dim", [1, 8, 9, 100])
def test_close_rows_of_small_integers_do_not_wrap(dim):
    X = np.random.default_rng(0).integers(3, 253, size=(30, dim), dtype=np.uint8)
    X[1], X[2] = X[0] + 2, X[0] - 3
    expected = cdist(X.astype(float), X.astype(float), "sqeuclidean")
    # Single precision has seven digits, of which cancellation is allowed to take four.
    for same, rtol in ((X, 1e-11), (X.tolist(), 1e-11), (X.astype(np.float32), 2e-3)):
        np.testing.assert_allclose(squared_distances(same), expected, rtol=rtol)
    np.testing.assert_allclose(squared_distances(X, list(map(tuple, X))), expected, rtol=1e-11)


@pytest.mark.parametrize("name", ["memory.max", "memory/memory.limit_in_bytes"])
def test_memory_limit_is_the_containers(tmp_path, name):
    machine = memory_limit(tmp_path)
    (tmp_path / "memory").mkdir()
    (tmp_path / name).write_text("max\n")
    assert memory_limit(tmp_path) == machine
    (tmp_path / name).write_text("200000000\n")
    assert memory_limit(tmp_path) == 2e8


def test_request_beyond_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("spectral_lib._validation.memory_limit", lambda: 2e9)
    require_memory(1e8, "this")
    with pytest.raises(MemoryError, match=r"that needs 2\.4 GB"):
        require_memory(3e8, "that")


def test_one_far_row_leaves_the_others_their_digits():
    X = np.random.default_rng(0).normal(size=(200, 20))
    X[0] += 1e4
    np.testing.assert_allclose(squared_distances(X), cdist(X, X, "sqeuclidean"), rtol=1e-13)
