"""The leading eigenfunctions of a mixture's components: products of Hermite functions."""

from dataclasses import dataclass, replace

import numpy as np

from spectral_lib._validation import Array, Labels, require_memory, whole_number
from spectral_lib.lowdim._engine.recurrence import hermite_features, top_eigenvalue
from spectral_lib.lowdim._engine.scaling import ScaledMixture
from spectral_lib.samples.eigen import fix_signs

# A function is never kept if its eigenvalue is below exp(-340) of the largest: its square would
# underflow.
_LARGEST_LOG_RATIO = 340.0
# With full covariances, the inner products of higher degrees lose too many digits.
_HIGHEST_DEGREE = 100


@dataclass(frozen=True)
class ComponentBasis:
    """One Gaussian on its principal axes, with the eigenfunctions that are kept of it."""

    mean: Array
    #: The principal axes as columns, or None for the coordinate axes.
    axes: Array | None
    #: The deviation along each axis, in units of the kernel's width.
    ratios: Array
    #: One row for each function: its Hermite degree along each axis.
    degrees: Labels
    #: The logarithm of weight times eigenvalue for each function, descending.
    log_values: Array
    #: The same for the first function left out.
    log_next: float = -np.inf

    def __len__(self) -> int:
        return len(self.log_values)

    def truncated(self, size: int) -> "ComponentBasis":
        """Return the component with only its first ``size`` functions."""
        if size >= len(self):
            return self
        degrees, log_values = self.degrees[:size], self.log_values[:size]
        return replace(self, degrees=degrees, log_values=log_values, log_next=self.log_values[size])

    def features(self, offsets: Array) -> Array:
        """Return each function times the root of its own eigenvalue, as a row."""
        along = offsets if self.axes is None else offsets @ self.axes
        values = np.ones((len(self), len(offsets)))
        for points, ratio, degrees in zip(along.T, self.ratios, self.degrees.T, strict=True):
            values *= hermite_features(points, ratio, degrees.max(initial=0) + 1)[degrees]
        return values


def component_bases(mixture: ScaledMixture, size: int) -> list[ComponentBasis]:
    """Return the first ``size`` functions of each component. The weights must be positive."""
    bases = []
    for weight, mean, variances in zip(*mixture[:3], strict=True):
        axes = None
        if variances.ndim == 2:
            variances, axes = np.linalg.eigh(variances)
            variances, axes = variances[::-1], fix_signs(axes[:, ::-1])
        ratios = np.sqrt(np.maximum(variances, 0))
        # One more degree along an axis multiplies the eigenvalue by q = exp(-rate).
        with np.errstate(divide="ignore", over="ignore"):
            degrees, drops = _cheapest_degrees(2 * np.arcsinh(0.5 / ratios), size + 1)
        log_values = np.log(weight) + np.log(top_eigenvalue(ratios)).sum() - drops
        bases.append(ComponentBasis(mean, axes, ratios, degrees, log_values).truncated(size))
    return bases


def accurate_bases(mixture: ScaledMixture, size: int) -> list[ComponentBasis]:
    """Return the same, stopped at the degree up to which their inner products are accurate."""
    bases = component_bases(mixture, size)
    if len(bases) == 1 or bases[0].axes is None:
        return bases
    highest = [np.maximum.accumulate(basis.degrees.sum(axis=1)) for basis in bases]
    sizes = [int(np.count_nonzero(degrees <= _HIGHEST_DEGREE)) for degrees in highest]
    return [basis.truncated(share) for basis, share in zip(bases, sizes, strict=True)]


def leading_basis(mixture: ScaledMixture, size: int) -> list[ComponentBasis]:
    """Keep the ``size`` functions with the largest weighted eigenvalues, whoever owns them."""
    bases = accurate_bases(mixture, size)
    log_values = np.concatenate([basis.log_values for basis in bases])
    owners = np.repeat(np.arange(len(bases)), [len(basis) for basis in bases])
    kept = np.argsort(-log_values, kind="stable")[:size]
    kept = kept[log_values[kept] > log_values.max() - _LARGEST_LOG_RATIO]
    sizes = np.bincount(owners[kept], minlength=len(bases))
    return [basis.truncated(share) for basis, share in zip(bases, sizes, strict=True)]


def checked_count(count: int, mixture: ScaledMixture) -> int:
    """Refuse a count that is not a positive integer, or whose list of degrees cannot be held."""
    count, (k, dim) = whole_number(count, "count"), mixture.means.shape
    require_memory(count * k * (dim + 50), f"count is too large: ordering {count} eigenvalues")
    return count


def padded(values: Array, count: int) -> Array:
    """Return the first ``count`` values, with zeros for those that are missing."""
    return np.concatenate([values[:count], np.zeros(max(count - len(values), 0))])


def leading_index_pairs(length: int, size: int) -> tuple[Labels, Labels]:
    """Return the places ``i < length`` and ``j`` in two sorted lists that can give a top product.

    The product at ``(i, j)`` is beaten by those at all earlier places, so it can be among the
    first ``size`` only if ``(i + 1)(j + 1) <= size``.
    """
    repeats = size // np.arange(1, length + 1)
    i = np.repeat(np.arange(length), repeats)
    return i, np.arange(len(i)) - (np.cumsum(repeats) - repeats)[i]


def _cheapest_degrees(rates: Array, size: int) -> tuple[Labels, Array]:
    """Return the ``size`` rows of degrees with the least ``degrees @ rates``, and those sums."""
    # Add one axis at a time, keeping only the best sums so far.
    sums, degrees = np.zeros(1), np.zeros((1, len(rates)), dtype=np.int32)
    for axis in np.argsort(rates, kind="stable"):
        if rates[axis] > (sums[-1] if len(sums) == size else np.finfo(float).max):
            break
        rows, degree = leading_index_pairs(len(sums), size)
        candidates = sums[rows] + degree * rates[axis]
        best = np.argsort(candidates, kind="stable")[:size]
        sums, degrees = candidates[best], degrees[rows[best]]
        degrees[:, axis] = degree[best]
    return degrees, sums
