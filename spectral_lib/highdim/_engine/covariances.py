"""The covariances of the noise w, in axes that make the resolvent R cheap.

R is the inverse of ``kron(signs, I) + sum(kron(weights[a], C_a))``. The C_a are stored as blocks
along the diagonal: blocks of one entry if they commute, and one large block if they do not.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from spectral_lib._validation import Array, Labels, require_memory
from spectral_lib.mixtures import Mixture

#: Real or complex numbers.
Numbers: TypeAlias = NDArray[Any]

_SMALL_BLOCK = 48
# More than this many equal variances make a bulk of their own, and are not factors.
_MOST_TIED = 4
_MOST_FACTORS = 40


class Blocks(NamedTuple):
    """N diagonal blocks of b axes, each of which stands for ``counts`` copies of itself."""

    #: Of shape (k, N, b, b).
    matrices: Array
    counts: Array

    def resolvent(self, signs: Array, weights: Numbers) -> Numbers:
        """Return R, of shape (N, s b, s b)."""
        matrix = self._pencil(signs, weights)
        return 1 / matrix if matrix.shape[1] == 1 else np.linalg.inv(matrix)

    def products(self, signs: Array, weights: Numbers) -> Numbers:
        """Return C_a R_ij at [a, i, j], where R_ij is one of the s by s parts of R."""
        (_, N, b, _), s = self.matrices.shape, len(signs)
        parts = self.resolvent(signs, weights).reshape(N, s, b, s, b).transpose(1, 3, 0, 2, 4)
        left, right = self.matrices[:, None, None], np.ascontiguousarray(parts)
        # Viewing complex columns as pairs of real ones halves the work.
        return left * right if b == 1 else (left @ right.view(float)).view(right.dtype)

    def first_traces(self, products: Numbers) -> Numbers:
        """Return tr(C_a R_ij) at [a, i, j]."""
        return np.einsum("aijnxx->aijn", products) @ self.counts

    def second_traces(self, left: Numbers, right: Numbers) -> Numbers:
        """Return tr(C_a R_ij C_b R_kl) in row (a, i, l) and column (b, j, k)."""
        k, s = left.shape[:2]
        rows = (left * self.counts[:, None, None]).reshape(k * s * s, -1)
        traces = (rows @ right.mT.reshape(len(rows), -1).T).reshape(k, s, s, k, s, s)
        return traces.transpose(0, 1, 5, 3, 2, 4).reshape(len(rows), -1)

    def negatives(self, signs: Array, weights: Array) -> float:
        """Return how many more negative eigenvalues R has than it has for zero weights."""
        matrix = self._pencil(signs, weights)
        values = matrix[:, 0] if matrix.shape[1] == 1 else np.linalg.eigvalsh(matrix)
        at_zero = np.sum(signs < 0) * self.matrices.shape[2]
        return float(self.counts @ (np.sum(values < 0, axis=1) - at_zero))

    def _pencil(self, signs: Array, weights: Numbers) -> Numbers:
        (k, N, b, _), s = self.matrices.shape, len(signs)
        sums = weights.reshape(k, -1).T @ self.matrices.reshape(k, -1)
        matrix = sums.reshape(s, s, N, b, b).transpose(2, 0, 3, 1, 4).reshape(N, s * b, s * b)
        return matrix + np.diag(np.repeat(signs, b))


class Covariances(NamedTuple):
    """The C_a / p without their factors, which are the lone directions of large variance."""

    #: All axes, for traces.
    bulk: list[Blocks]
    #: The axes on which the means and the factors lie.
    signal: Blocks
    #: The k means and then the factors, over sqrt(p), on those axes: of shape (N, b, c).
    vectors: Array
    #: The class of each factor.
    owners: Labels


def symmetric_power(matrices: Array, exponent: float) -> Array:
    """Raise symmetric matrices to a power, taking their negative eigenvalues for zero."""
    values, axes = np.linalg.eigh(matrices)
    return axes * values.clip(1e-12 * (exponent < 0))[..., None, :] ** exponent @ axes.mT


def arrange(mixture: Mixture, M: Array, sizes: Labels) -> tuple[Covariances, Covariances]:
    """Return the covariances exactly, and in a form with no large block. Often they are one.

    The second form is exact on the directions that matter most, and diagonal on the others in
    the axes of the pooled covariance. Its error is of second order in the differences of the g_a.
    """
    k, p = mixture.means.shape
    if not mixture.is_diagonal:
        require_memory((5 * k + 4) * p**2, f"mixture is too large: work on {k} {p} by {p} matrices")
    C, factors, owners = _without_factors(mixture, sizes)
    C, vectors = C / p, np.column_stack([M, *factors]) / np.sqrt(p)
    if mixture.is_diagonal:
        return (_commuting(C, vectors, owners),) * 2

    # Unrelated weights keep eigenvalues apart, so common axes are found if there are any.
    traces = np.trace(C, axis1=1, axis2=2)
    weights = np.exp(np.arange(k) / (k + np.pi)) / np.where(traces > 0, traces, 1)
    values, axes = np.linalg.eigh(np.tensordot(weights, C, 1))
    images = C @ axes
    variances = np.sum(axes * images, axis=1)
    largest = variances.max(axis=1, keepdims=True)
    if (np.abs(images - axes * variances[:, None]).max(axis=1) <= 1e-10 * largest).all():
        variances[variances < 1e-13 * largest] = 0
        return (_commuting(variances, axes.T @ vectors, owners),) * 2

    span = axes[:, values > 1e-14 * values[-1]][:, ::-1]
    basis = np.linalg.qr(np.column_stack([span, vectors]))[0]
    exact = _with_block(C, vectors, owners, basis, [])
    size = _SMALL_BLOCK + vectors.shape[1]
    if basis.shape[1] <= size:
        return exact, exact
    pooled = np.tensordot(sizes / sizes.sum(), C, 1)
    near = [vectors, pooled @ vectors, *(C @ vectors[:, : k - 1]), pooled @ (pooled @ vectors)]
    leading = np.column_stack([np.column_stack(near)[:, : size - _SMALL_BLOCK // 3], span])
    basis, rest = np.hsplit(np.linalg.qr(leading[:, :size], "complete")[0], [size])
    rest = rest @ np.linalg.eigh(rest.T @ pooled @ rest)[1]
    variances = np.sum(rest * (C @ rest), axis=1)
    variances[variances < 1e-13 * largest] = 0
    diagonal = Blocks(variances[:, :, None, None], np.ones(p - size))
    return exact, _with_block(C, vectors, owners, basis, [diagonal])


def _without_factors(mixture: Mixture, sizes: Labels) -> tuple[Array, list[Array], Labels]:
    """Lower each lone variance to the next one down, and return the excess as vectors."""
    k, p = mixture.means.shape
    C = np.array(mixture.variances if mixture.is_diagonal else mixture.covariances)
    spectra = np.sort(C if mixture.is_diagonal else np.linalg.eigvalsh(C))[:, ::-1]
    counts = [
        _count_apart(values[: 1 + min(_MOST_FACTORS // k or 1, p // 4)], size)
        for values, size in zip(spectra, sizes, strict=True)
    ]
    # A direction that stands out in its class may still be covered by the bulk of another.
    covered = np.max(sizes * spectra[np.arange(k), counts])
    counts = np.minimum(counts, np.sum(sizes[:, None] * spectra > covered, axis=1))
    factors, owners = [], []
    for a, (values, count) in enumerate(zip(spectra, counts, strict=True)):
        if not count:
            continue
        if mixture.is_diagonal:
            axes = np.arange(p)[:, None] == np.argsort(-C[a])[:count]
        else:
            axes = np.linalg.eigh(C[a])[1][:, : -count - 1 : -1]
        excess = axes * np.sqrt(values[:count] - values[count])
        C[a] = C[a].clip(0, values[count]) if mixture.is_diagonal else C[a] - excess @ excess.T
        factors += list(excess.T)
        owners += [a] * count
    return C, factors, np.array(owners, dtype=int)


def _count_apart(values: Array, size: int) -> int:
    """Count the leading variances above a drop that a sample of this size would show."""
    values = values[values > 1e-9 * values[0]]
    # The variance of a sample along an axis stays within 2 / sqrt(size) of its mean.
    steps = 1 + np.flatnonzero(values[:-1] > values[1:] * np.exp(4 / np.sqrt(size)))
    return int(steps[np.maximum.accumulate(np.diff(steps, prepend=0)) <= _MOST_TIED].max(initial=0))


def _commuting(variances: Array, vectors: Array, owners: Labels) -> Covariances:
    """Count axes with the same variances once, and turn them so that few hold the vectors."""
    distinct, kinds, counts = np.unique(variances, axis=1, return_inverse=True, return_counts=True)
    kinds, vectors, c = kinds.ravel(), vectors.copy(), vectors.shape[1]
    for kind in np.flatnonzero(counts > c):
        rows = np.flatnonzero(kinds == kind)
        vectors[rows[:c]], vectors[rows[c:]] = np.linalg.qr(vectors[rows], "r"), 0
    used = np.union1d(0, np.flatnonzero(vectors.any(axis=1)))
    signal = Blocks(variances[:, used, None, None], np.ones(len(used)))
    bulk = Blocks(np.ascontiguousarray(distinct)[:, :, None, None], counts.astype(float))
    return Covariances([bulk], signal, vectors[used, None], owners)


def _with_block(
    C: Array, vectors: Array, owners: Labels, basis: Array, others: list[Blocks]
) -> Covariances:
    block = Blocks((basis.T @ C @ basis)[:, None], np.ones(1))
    return Covariances([block, *others], block, (basis.T @ vectors)[None], owners)
