r"""Inner products between the eigenfunctions of two Gaussians, in the kernel's reproducing space.

At width 1 the kernel is :math:`\int g(x - y) g(x' - y) dy` with :math:`g \propto e^{-|y|^2}`, so
its space is a copy of :math:`L^2(dy)`. There the unit eigenfunctions of a Gaussian are ordinary
Hermite functions, about its mean and with the length :math:`\sqrt{\xi / 2}` along each axis.
"""

from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from spectral_lib._validation import Array, Labels
from spectral_lib.lowdim._engine.basis import ComponentBasis
from spectral_lib.lowdim._engine.recurrence import hermite_recurrence
from spectral_lib.lowdim._engine.scaling import ScaledMixture

# Smaller entries change no digit, and their products would be slow subnormal numbers.
_NEGLIGIBLE = 1e-20


def compressed(
    bases: list[ComponentBasis], mixture: ScaledMixture, overlap: Array
) -> tuple[Array, float, float]:
    """Return the matrix, tail and coupling of the compression to these functions."""
    diagonal = np.exp(np.concatenate([basis.log_values for basis in bases]))
    ends = np.cumsum([len(basis) for basis in bases])
    rows = [slice(end - len(basis), end) for basis, end in zip(bases, ends, strict=True)]
    matrix, roots, left_out = np.diag(diagonal), np.sqrt(diagonal), 0.0
    for (a, first), (b, second) in combinations(enumerate(bases), 2):
        # The subtraction below cancels, so a share of the whole is added for its rounding.
        left_out += overlap[a, b] ** 2 * (1 + 2e-13)
        # An overlap that has underflowed to 0 may still matter beside tiny eigenvalues.
        if len(first) and len(second) and overlap[a, b] + 1e-150 > _NEGLIGIBLE * diagonal.max():
            block = _inner_products(first, second, mixture.offsets(second.mean, first.mean))
            block[np.abs(block) < _NEGLIGIBLE] = 0
            block *= roots[rows[a], None]
            block *= roots[rows[b]]
            matrix[rows[a], rows[b]], matrix[rows[b], rows[a]] = block, block.T
            left_out -= np.einsum("ij,ij->i", block, block).sum()
    tail = np.exp([basis.log_next for basis in bases]).sum()
    coupling = np.sqrt(max(left_out, 0)) + 1e-150 * (len(bases) - 1)
    return matrix, float(tail), float(coupling)


def _inner_products(first: ComponentBasis, second: ComponentBasis, offset: Array) -> Array:
    """Return the inner products of two components' functions; ``offset`` joins their means."""
    lengths = np.sqrt(np.hypot(0.5, [first.ratios, second.ratios]))
    if first.axes is not None and second.axes is not None:
        whiteners = np.array([first.axes.T, second.axes.T]) / lengths[:, :, None]
        return _by_recurrence(first.degrees, second.degrees, whiteners, offset)
    # With diagonal covariances the integral is a product of one for each axis.
    result = np.ones((len(first), len(second)))
    for axis, (rows, columns) in enumerate(zip(first.degrees.T, second.degrees.T, strict=True)):
        counts = np.array([rows.max(), columns.max()]) + 1
        line = _on_a_line(counts, lengths[:, axis], offset[axis])
        result *= line if line.size == 1 or len(offset) == 1 else line[rows][:, columns]
    return result


def _on_a_line(counts: Labels, lengths: Array, offset: float) -> Array:
    """Integrate by the trapezoidal rule, which is exact to rounding for so smooth a product."""
    # Beyond this reach the Hermite functions, and their Fourier transforms, are below 1e-17.
    reach = np.sqrt(2 * counts) + 8 * counts**-0.125
    centres = np.array([0, offset])
    start, stop = (centres - reach * lengths).max(), (centres + reach * lengths).min()
    if start >= stop:
        return np.zeros(counts)
    step = 2 * np.pi / (reach / lengths).sum()
    grid = start + step * np.arange(np.ceil((stop - start) / step) + 1)
    t = ((grid - centres[:, None]) / lengths[:, None]).ravel()
    values = hermite_recurrence(np.sqrt(2) * t, -(t**2) / 2, counts.max())
    # Subnormal products would slow the matrix product many times over.
    values[np.abs(values) < 1e-100] = 0
    left, right = values[: counts[0], : len(grid)], values[: counts[1], len(grid) :]
    return left @ right.T * (step / np.sqrt(np.pi * lengths.prod()))


class _Shell(NamedTuple):
    """The functions of one total degree, and how to lower that degree along each axis."""

    members: Labels
    #: For each axis and member, the place in the shell below, and the root of the degree.
    lowered: Labels
    roots: Array


def _shells(degrees: Labels) -> list[_Shell]:
    totals, shells = degrees.sum(axis=1), []
    places: dict[bytes, int] = {}
    for total in range(totals.max() + 1):
        members = np.flatnonzero(totals == total)
        rows = degrees[members]
        lowered = np.zeros(rows.T.shape, dtype=np.intp)
        member, axis = np.nonzero(rows)
        below = rows[member]
        below[np.arange(len(below)), axis] -= 1
        lowered[axis, member] = [places[row.tobytes()] for row in below]
        places = {row.tobytes(): place for place, row in enumerate(rows)}
        shells.append(_Shell(members, lowered, np.sqrt(rows.T)))
    return shells


def _by_recurrence(rows: Labels, columns: Labels, whiteners: Array, offset: Array) -> Array:
    r"""Return the inner products for components with different principal axes.

    They are the scaled Taylor coefficients of a Gaussian, :math:`G = G_0 \exp(b^\top z + z^\top
    A z / 2)`, with one variable :math:`z_m` for each axis of each component. Below, ``corner`` is
    :math:`G_0`, ``linear_map`` holds :math:`A` and :math:`b`, and the coefficients are filled in
    one block for each pair of total degrees.

    Each derivative :math:`\partial_m G = (b + A z)_m G` gives a recurrence, and each alone is
    unstable. Their sum with the factors :math:`z_m`, which is Euler's identity, is stable.
    """
    dim, stacked = len(offset), whiteners.reshape(-1, len(offset))
    span, triangle = np.linalg.qr(stacked)
    target = np.concatenate([np.zeros(dim), whiteners[1] @ offset])
    miss = span @ (span.T @ target) - target
    log_volume = np.linalg.slogdet(whiteners)[1].sum() / 2 - np.linalg.slogdet(triangle)[1]
    corner = np.exp(log_volume + dim * np.log(2) / 2 - miss @ miss / 2)

    used = np.concatenate([rows.any(axis=0), columns.any(axis=0)])
    span, split = span[used], used[:dim].sum()
    linear_map = np.column_stack([2 * span @ span.T - np.eye(len(span)), np.sqrt(2) * miss[used]])
    row_axes, column_axes = np.arange(split)[:, None], np.arange(split, len(span))[:, None]
    shells = _shells(rows[:, used[:dim]]), _shells(columns[:, used[dim:]])

    result = np.empty((len(rows), len(columns)))
    # For each total degree m of the columns: the last block's derivatives, and the block itself.
    latest: dict[int, tuple[Array, Array]] = {}
    for (n, row), (m, column) in product(*map(enumerate, shells)):
        terms = np.zeros((len(span) + 1, len(row.members), len(column.members)))
        block = terms[-1]
        if n:
            derivatives, above = latest[m]
            block += np.einsum("li,lij->ij", row.roots, derivatives[row_axes, row.lowered])
            np.multiply(above[row.lowered], row.roots[:, :, None], out=terms[:split])
        if m:
            derivatives, left = latest[m - 1]
            lowered = derivatives[column_axes, :, column.lowered]
            block += np.einsum("lj,lji->ij", column.roots, lowered)
            terms[split:-1] = left[:, column.lowered].swapaxes(0, 1) * column.roots[:, None, :]
        block[:] = block / (n + m) if n + m else corner
        derivatives = linear_map @ terms.reshape(len(terms), -1)
        latest[m] = derivatives.reshape(len(span), *block.shape), block.copy()
        result[row.members[:, None], column.members] = block
    return result
