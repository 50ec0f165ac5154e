"""A kernel matrix held entry by entry: one triangle of it, in square tiles."""

from contextlib import suppress
from itertools import combinations_with_replacement

import numpy as np
from scipy.sparse.linalg import LinearOperator

from spectral_lib._validation import Array, require_memory
from spectral_lib.distances import distances_between, row_blocks
from spectral_lib.kernels import Kernel
from spectral_lib.samples.eigen import leading_eigenpairs

_TRIAL_ROWS = 100


class DenseMatrix(LinearOperator):
    """The matrix of rows that are checked and weighed, computed and kept in their precision."""

    def __init__(self, X: Array, kernel: Kernel) -> None:
        n = len(X)
        require_memory(n * n / 2, f"X is too large: its {n} by {n} kernel matrix")
        super().__init__(np.float64, (n, n))
        self._tiles = [
            (a, b, kernel.overwrite(distances_between(X[a], None if a == b else X[b])))
            for a, b in combinations_with_replacement(row_blocks(n, 2**8), 2)
        ]

    def eigenpairs(self, count: int) -> tuple[Array, Array]:
        """Return the largest eigenvalues and their eigenvectors."""
        return leading_eigenpairs(self, count, tol=1e-11)

    def _matmat(self, vectors: Array) -> Array:
        result, vectors = np.zeros(vectors.shape), vectors.astype(self._tiles[0][2].dtype)
        for a, b, tile in self._tiles:
            result[a] += tile @ vectors[b]
            if a != b:
                result[b] += (vectors[a].T @ tile).T
        return result

    def _adjoint(self) -> "DenseMatrix":
        return self


def shortened(X: Array, kernel: Kernel) -> Array:
    """Return the rows in single precision, if a trial on a few shows that the kernel allows it.

    A very wide kernel does not, nor a narrow one: most of their entries are nearly equal.
    """
    # The longest row is the first to overflow, which a RadialKernel reports as a ValueError.
    some = np.vstack([X[:: 1 + len(X) // _TRIAL_ROWS], X[np.vecdot(X, X).argmax()]])
    exact = kernel.overwrite(distances_between(some, None))
    allowed = 1e-4 * np.ptp(np.quantile(exact, [0.25, 0.75])) - 1e-7 * np.abs(exact).max()
    with np.errstate(all="ignore"), suppress(ValueError):
        rough = kernel.overwrite(distances_between(some.astype(np.float32), None))
        if np.abs(rough - exact).max() < allowed:
            return X.astype(np.float32)
    return X
