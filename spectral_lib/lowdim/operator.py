"""Eigenvalues, with guaranteed bounds, and eigenfunctions of a mixture's kernel operator."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from spectral_lib._validation import Array, as_rows, require_memory
from spectral_lib.kernels import GaussianKernel
from spectral_lib.lowdim._engine.basis import checked_count
from spectral_lib.lowdim._engine.factors import factored_ritz_pairs
from spectral_lib.lowdim._engine.galerkin import RitzPairs
from spectral_lib.lowdim._engine.scaling import in_kernel_widths
from spectral_lib.mixtures import Mixture

__all__ = ["OperatorSpectrum", "operator_spectrum"]

# A wider enclosure, as a share of the top eigenvalue, is refused.
_WIDEST = 1e-3


@dataclass(frozen=True)
class OperatorSpectrum:
    """The leading eigenpairs that :func:`~spectral_lib.operator_spectrum` returns.

    Examples
    --------
    >>> import spectral_lib as sl
    >>> mixture = sl.Mixture([0.6, 0.4], [0, 3], [2, 2])
    >>> spectrum = sl.operator_spectrum(mixture, sl.GaussianKernel(1.0), 1)
    >>> print(f"{spectrum.lower[0]:.8f} to {spectrum.upper[0]:.8f}")
    0.36554438 to 0.36554438
    """

    #: The eigenvalues, descending. Each is within ``upper - lower`` of the truth.
    eigenvalues: Array
    #: A lower bound on each true eigenvalue.
    lower: Array
    #: An upper bound on each true eigenvalue.
    upper: Array
    _dim: int = field(repr=False)
    _pairs: RitzPairs = field(repr=False)

    def eigenfunctions(self, x: ArrayLike) -> Array:
        r"""Return the eigenfunctions, unit in :math:`L^2(P)`.

        Signs are fixed, and the top eigenfunction is positive. Where components overlap, rounding
        puts an error of about :math:`10^{-15} \lambda_0 / \lambda_j` into :math:`\phi_j`. An
        eigenvalue that is 0, or lost in rounding, determines no eigenfunction, so a ``count``
        that reaches one is refused.

        Parameters
        ----------
        x : array of shape (n, p), or (n,) on the line
            Where to evaluate them.

        Returns
        -------
        array of shape (n, count)
            Column ``j`` holds :math:`\phi_j` at the rows of ``x``.

        Examples
        --------
        >>> import spectral_lib as sl
        >>> mixture = sl.Mixture([0.6, 0.4], [0, 30], [2, 2])
        >>> spectrum = sl.operator_spectrum(mixture, sl.GaussianKernel(1.0), 2)
        >>> spectrum.eigenfunctions([0, 30]).round(3)
        array([[1.699, 0.   ],
               [0.   , 2.081]])
        """
        x = as_rows(x, "x", dim=self._dim)
        count = len(self.eigenvalues)
        known = np.count_nonzero(self.eigenvalues > max(self._pairs.noise, 1e-300))
        if known < count:
            raise ValueError(
                f"count is too large for eigenfunctions: only the first {known} of the {count} "
                "eigenvalues can be told from 0"
            )
        require_memory(2 * len(x) * count, f"x is too large: {len(x)} by {count} values")
        blocks = np.array_split(x, 1 + len(x) // 1024)
        return np.vstack([self._pairs.evaluate(rows) for rows in blocks]) / self.eigenvalues**0.5


def operator_spectrum(mixture: Mixture, kernel: GaussianKernel, count: int) -> OperatorSpectrum:
    r"""Return the ``count`` leading eigenpairs of :math:`u \mapsto \int K(\cdot, z) u(z) dP(z)`.

    The operator is compressed to the Hermite eigenfunctions of the components, and the basis
    grows until every eigenvalue is enclosed tightly. The bounds are proved in exact arithmetic,
    and widened by a tested allowance for rounding. Directions in which all the components agree
    are factored out first, so two components with the same round covariance are as easy in any
    dimension as on the line.

    For two components on the line the enclosures are under 1e-11 wide. They are under 1e-6 for a
    few components in two or three dimensions, with :math:`\sigma / \omega` up to 2.

    Parameters
    ----------
    mixture : Mixture
        The distribution :math:`P`. Covariances may be full or singular.
    kernel : GaussianKernel
        The kernel, with or without feature weights.
    count : int
        How many eigenpairs to return.

    Returns
    -------
    OperatorSpectrum
        The ``eigenvalues``, descending, the bounds ``lower`` and ``upper`` on the true ones, and
        the method ``eigenfunctions``.

    Raises
    ------
    ValueError
        At once, if components overlap and :math:`\sigma / \omega` is over 300. Also if the largest
        basis, of at most 10,000 functions, leaves an enclosure wider than a thousandth of the top
        eigenvalue, as it does when overlapping components differ in many directions.

    Examples
    --------
    >>> import spectral_lib as sl
    >>> mixture = sl.Mixture([0.6, 0.4], [0, 3], [2, 2])
    >>> spectrum = sl.operator_spectrum(mixture, sl.GaussianKernel(1.0), 3)
    >>> spectrum.eigenvalues.round(4)
    array([0.3655, 0.2446, 0.1565])
    """
    scaled = in_kernel_widths(mixture, kernel).without_empty_components()
    pairs = factored_ritz_pairs(scaled, checked_count(count, scaled))
    values = pairs.values
    # The eigenvalues descend and sum to 1, so the j-th largest is at most 1 / j.
    upper = np.minimum.accumulate(np.minimum(values + pairs.widths, 1 / np.arange(1, count + 1)))
    if (width := (upper - values).max()) > _WIDEST * values[0] + 1e-300:
        raise ValueError(
            "mixture needs too large a basis, for its dimension and the kernel's width: "
            f"the eigenvalues are known only to {width:.2g}, and the largest is {values[0]:.2g}. "
            "weyl_bounds and compress give wide bounds for any mixture"
        )
    rounding = pairs.rounding * values[0] + np.finfo(float).tiny
    lower = np.maximum(values - rounding, 0)
    return OperatorSpectrum(values, lower, upper + rounding, mixture.dim, pairs)
