"""The Galerkin method: enlarge a basis of Hermite functions until the enclosures are narrow."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import eye_array

from spectral_lib._validation import Array, require_memory
from spectral_lib.lowdim._engine.basis import ComponentBasis, component_bases, leading_basis, padded
from spectral_lib.lowdim._engine.inner_products import compressed
from spectral_lib.lowdim._engine.scaling import ScaledMixture
from spectral_lib.lowdim.compression import Compression
from spectral_lib.lowdim.enclosures import enclosure_widths
from spectral_lib.lowdim.overlaps import scaled_overlaps
from spectral_lib.samples.eigen import leading_eigenpairs

#: On the line, a larger ratio of deviation to width needs more than the largest basis.
LARGEST_RATIO = 300
_LARGEST_BASIS = 10_000


class RitzPairs(NamedTuple):
    """Approximate eigenpairs, with what is known of their errors."""

    values: Array
    #: How far the true eigenvalues can lie above ``values`` in exact arithmetic.
    widths: Array | float
    #: The allowance for rounding, as a share of the top eigenvalue.
    rounding: float
    #: The level below which an eigenvalue cannot be told from 0.
    noise: float
    #: Takes rows, and returns each eigenfunction times the root of its eigenvalue, as a column.
    evaluate: Callable[[Array], Array]


def ritz_pairs(mixture: ScaledMixture, count: int) -> RitzPairs:
    """Return the ``count`` leading eigenpairs of a mixture whose weights are all positive."""
    overlap, bases = scaled_overlaps(mixture), component_bases(mixture, count)
    merged = np.exp(np.concatenate([basis.log_values for basis in bases]))
    # The largest row sum bounds the norm. Overlaps below 1e-150 underflow when they are squared.
    norm = overlap.sum(axis=1).max() + 1e-150 * (len(overlap) - 1)
    if norm <= 1e-20 * merged.max():
        # The components keep their own eigenpairs, to within the Weyl bound.
        order = np.argsort(-merged, kind="stable")[:count]
        chosen = eye_array(len(merged), format="csc")[:, order]
        evaluate = partial(_combinations, mixture, bases, chosen)
        # A function's squared norm under the other components is at most (norm / eigenvalue)**2.
        return RitzPairs(padded(merged[order], count), norm, _rounding(bases), 1e4 * norm, evaluate)
    ratios = [basis.ratios.max() for basis in bases]
    if (ratio := max(ratios)) > LARGEST_RATIO * (1 + 1e-12):
        raise ValueError(
            f"the kernel's width is too small: a deviation is {ratio:.6g} times as large, "
            f"and the limit for components that overlap is {LARGEST_RATIO}"
        )
    for bases, last in _growing_bases(mixture, count, sum(ratios)):
        compression = Compression(*compressed(bases, mixture, overlap))
        values, vectors = _leading_pairs(compression.matrix, count)
        # Enlarging a large basis is slow, so the goal is loosened as the basis grows. The
        # functions that a wide component needs in any case are not counted.
        rows = len(vectors) - 10 * ratio
        goal = (1e-13 if rows < 600 else 1e-8 if rows < 2000 else 1e-6) * values + 1e-15 * values[0]
        widths = enclosure_widths(values, compression)
        # `upper_bounds` solves a second eigenproblem. First-order perturbation says if it will pay.
        shares = np.concatenate([np.exp(basis.log_next - basis.log_values) for basis in bases])
        hoped = np.minimum(widths, compression.tail - values * padded(shares @ vectors**2, count))
        if (widths > goal).any() and (last or (hoped <= goal).all()):
            widths = np.clip(upper_bounds(compression, bases, count) - values, 0, widths)
        del compression  # The next matrix may need its memory.
        if last or (widths <= goal).all():
            break
    noise = max(1e-13 * values[0], 1e-300)
    known = values[values > noise]
    roots = np.exp(np.concatenate([basis.log_values for basis in bases]) / 2)
    coefficients = _with_fixed_signs(vectors[:, : len(known)], bases) / np.sqrt(known)
    evaluate = partial(_combinations, mixture, bases, roots[:, None] * coefficients)
    return RitzPairs(values, widths, _rounding(bases), noise, evaluate)


def upper_bounds(compression: Compression, bases: list[ComponentBasis], count: int) -> Array:
    """Return the eigenvalues of a larger operator. The compression's matrix is overwritten.

    Raise all the omitted eigenvalues of each component to the first of them. In the kernel's
    reproducing space the operator is then ``tail`` times the identity, plus one of finite rank:
    the compression, with each kept eigenvalue less its component's first omitted one.
    """
    log_ratios = np.concatenate([basis.log_next - basis.log_values for basis in bases])
    matrix, factors = compression.matrix, np.sqrt(-np.expm1(log_ratios))
    matrix *= factors
    matrix *= factors[:, None]
    return compression.tail + _leading_pairs(matrix, count)[0]


def _growing_bases(
    mixture: ScaledMixture, count: int, span: float
) -> Iterator[tuple[list[ComponentBasis], bool]]:
    """Yield ever larger bases, each with whether it is the last that can be had."""
    k, dim = mixture.means.shape
    # The work for one entry of the compression grows with the dimension.
    largest = max(int(_LARGEST_BASIS * min(1, (3 / dim) ** 0.75)), 400, 3 * count)
    # Wide components need more functions, so add the span: the sum of their deviations.
    size = min(24 * k * min(dim, 3) + int(1.5 * span) + 2 * min(k, 3) * count, largest)
    while True:
        bases = leading_basis(mixture, size)
        rows = sum(map(len, bases))
        require_memory(1.2 * rows**2, f"count or mixture is too large: a matrix of order {rows}")
        yield bases, rows < size or size == largest
        size = largest if 2.1 * size > largest else int(1.7 * size)


def _leading_pairs(matrix: Array, count: int) -> tuple[Array, Array]:
    # Lanczos judges convergence absolutely once the eigenvalues are tiny, so scale them near 1.
    scale = np.ldexp(1.0, np.frexp(matrix.diagonal().max())[1])
    matrix /= scale
    values, vectors = leading_eigenpairs(matrix, min(count, len(matrix)))
    matrix *= scale
    return padded(scale * np.maximum(values, 0), count), vectors


def _rounding(bases: list[ComponentBasis]) -> float:
    """Return the allowance for rounding, as a share of the top eigenvalue. It is an estimate."""
    top = max(basis.log_values[0] for basis in bases if len(basis))
    # The eigensolver's error grows with the order, and that of exp(top) with the exponent.
    roundings = 64 + 8 * np.sqrt(sum(map(len, bases))) + 8 * abs(top)
    worst = 0.0
    for basis in bases:
        if basis.axes is not None and len(basis):
            # Diagonalising a covariance moves its small variances by a rounding of its largest,
            # and the recurrence for the inner products loses a digit in about twenty degrees.
            growth = np.minimum(0.12 * basis.degrees.sum(axis=1), 12)
            recurrence = np.exp((basis.log_values - top) / 2 + growth).max()
            worst = max(worst, 4 * (basis.ratios**2).sum() + recurrence)
    return float(np.finfo(float).eps * (roundings + worst))


def _with_fixed_signs(vectors: Array, bases: list[ComponentBasis]) -> Array:
    """Make the first clear coefficient positive, taking even functions of low degree first.

    Those are positive in their tails, so this rule makes the top eigenfunction positive.
    """
    degrees = np.concatenate([basis.degrees for basis in bases])
    ordered = vectors[np.lexsort([degrees.sum(axis=1), (degrees % 2).any(axis=1)])]
    first = (np.abs(ordered) > 1e-5).argmax(axis=0)
    return vectors * np.sign(ordered[first, np.arange(len(first))])


def _combinations(
    mixture: ScaledMixture, bases: list[ComponentBasis], coefficients: Any, x: Array
) -> Array:
    features = [basis.features(mixture.offsets(x, basis.mean)) for basis in bases]
    return np.vstack(features).T @ coefficients
