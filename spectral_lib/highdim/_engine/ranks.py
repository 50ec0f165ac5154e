"""Eigenpairs of the Laplacian from either end of its spectrum, passing over the trivial one."""

from collections.abc import Sequence
from contextlib import nullcontext

import numpy as np

from spectral_lib._threads import one_blas_thread
from spectral_lib._validation import Array, Labels
from spectral_lib.samples.eigen import leading_eigenpairs
from spectral_lib.samples.normalisation import normalised

# Up to this many rows, an eigensolver's steps are too short to share between threads.
_LARGEST_UNTHREADED = 2048


def eigenpairs_by_rank(matrix: Array, ranks: Sequence[int]) -> tuple[Array, Array]:
    """Return these eigenpairs of the Laplacian of a kernel matrix, which is overwritten."""
    n = len(matrix)
    wanted = as_ranks(ranks, n)
    matrix, degrees = normalised(matrix)
    trivial = np.sqrt(degrees / degrees.sum())
    # Centre the other eigenvalues, then send the trivial one beyond them, to the end not wanted.
    centre = (np.trace(matrix) - 1) / (n - 1)
    matrix -= np.outer((1 - centre) * trivial, trivial)
    matrix.flat[:: n + 1] -= centre
    radius = 2 * np.linalg.norm(matrix) or 1.0
    values, vectors = np.empty(len(wanted)), np.empty((n, len(wanted)))
    for sign, positions in [(1, wanted), (-1, -1 - wanted)]:
        if (chosen := positions >= 0).any():
            side = np.outer(-radius * trivial, trivial)
            side += matrix if sign > 0 else -matrix
            with one_blas_thread() if n <= _LARGEST_UNTHREADED else nullcontext():
                found, columns = leading_eigenpairs(side, int(positions.max()) + 1)
            values[chosen] = n * (centre + sign * found[positions[chosen]])
            vectors[:, chosen] = columns[:, positions[chosen]]
    return values, vectors


def as_ranks(ranks: Sequence[int], n: int, default: int = 0) -> Labels:
    """Check ranks among n - 1 eigenvalues. An empty list stands for the ``default`` largest."""
    wanted = np.asarray(ranks) if np.size(ranks) else np.arange(default)
    is_integers = wanted.ndim == 1 and wanted.dtype.kind in "iu" and wanted.size > 0
    if not (is_integers and 1 - n <= wanted.min() and wanted.max() < n - 1):
        raise ValueError(f"ranks must be integers from {1 - n} to {n - 2} in a list, not {ranks!r}")
    return wanted
