"""The equivalent matrix of the Laplacian, and the numbers that it is built from."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from spectral_lib._validation import (
    Array,
    as_labels,
    as_rows,
    finite_array,
    positive_number,
    require_memory,
    whole_number,
)
from spectral_lib.distances import row_blocks
from spectral_lib.kernels import Kernel, require_kernel
from spectral_lib.mixtures import Mixture, require_mixture

__all__ = [
    "ClassDifferences",
    "Coefficients",
    "class_differences",
    "coefficients",
    "equivalent_matrix",
    "estimate_tau",
]


class Coefficients(NamedTuple):
    r"""All that the equivalent matrix keeps of a kernel, with :math:`f, f', f''` at tau.

    Examples
    --------
    >>> import spectral_lib as sl
    >>> from spectral_lib.highdim.equivalent import coefficients
    >>> coefficients(sl.GaussianKernel(10), tau=2, dim=100).kappa
    1.0
    """

    #: The weight of the means, :math:`\kappa = -2 f'/f`.
    kappa: float
    #: The weight of the traces, :math:`\alpha = f''/f - (f'/f)^2`.
    alpha: float
    #: The weight of the shapes, :math:`\beta = 2 f''/f`.
    beta: float
    #: The shift of the spectrum, :math:`\gamma = (f(0) - f + \tau f')/f`.
    gamma: float


class ClassDifferences(NamedTuple):
    r"""How the classes differ, with :math:`\pi_a = n_a/n` and :math:`C = \sum_a \pi_a C_a`.

    Examples
    --------
    >>> import numpy as np
    >>> import spectral_lib as sl
    >>> from spectral_lib.highdim.equivalent import class_differences
    >>> mixture = sl.Mixture([0.5, 0.5], np.zeros((2, 100)), [1.0, 1.5])
    >>> class_differences(mixture, [64, 64]).T
    array([[ 0.0625, -0.0625],
           [-0.0625,  0.0625]])
    """

    #: The p by k matrix with columns :math:`\mu_a - \sum_b \pi_b \mu_b`.
    M: Array
    #: The k numbers :math:`\operatorname{tr}(C_a - C) / \sqrt p`.
    t: Array
    #: The k by k matrix of :math:`\operatorname{tr}((C_a - C)(C_b - C)) / p`.
    T: Array
    #: The k variances of :math:`\psi_i`, which are :math:`2 \operatorname{tr}(C_a^2) / p^2`.
    v: Array
    #: The limiting distance :math:`2 \operatorname{tr}(C) / p`.
    tau: float


def coefficients(kernel: Kernel, tau: float, dim: int) -> Coefficients:
    r"""Return the weights :math:`\kappa, \alpha, \beta` and the shift :math:`\gamma` of a kernel.

    Parameters
    ----------
    kernel : Kernel
        The kernel, read as :math:`f(d^2 / p)`. It must be positive at ``tau``.
    tau : float
        The limiting distance :math:`\tau`.
    dim : int
        The number of features :math:`p`.

    Returns
    -------
    Coefficients
        The four numbers, by name.

    Examples
    --------
    >>> import spectral_lib as sl
    >>> from spectral_lib.highdim.equivalent import coefficients
    >>> coefficients(sl.QuadraticKernel(4, -1, 2, tau=2, dim=100), 2, 100)
    Coefficients(kappa=0.5, alpha=0.4375, beta=1.0, gamma=1.0)
    """
    tau, dim = positive_number(tau, "tau"), whole_number(dim, "dim")
    value, slope, curvature = require_kernel(kernel).derivatives(tau, dim)
    at_zero = kernel.diagonal
    if value <= 0 or not np.isfinite(at_zero / value):
        raise ValueError(
            f"kernel has f(tau) = {value:.3g} at tau = {tau:.4g}, but the degrees are close to "
            "n f(tau), so it must be positive" + (": widen the kernel" if value >= 0 else "")
        )
    slope, curvature = slope / value, curvature / value
    alpha = curvature - slope**2
    # A Gaussian kernel has alpha = 0, and rounding must not turn that into a term of either sign.
    if abs(alpha) < 1e-14 * slope**2:
        alpha = 0.0
    return Coefficients(0.0 - 2 * slope, alpha, 2 * curvature, at_zero / value - 1 + tau * slope)


def class_differences(mixture: Mixture, sizes: ArrayLike) -> ClassDifferences:
    """Return how the classes differ in mean, trace and shape.

    Parameters
    ----------
    mixture : Mixture
        The classes. Isotropic and diagonal covariances cost :math:`O(k^2 p)`.
    sizes : array of shape (k,)
        The class sizes :math:`n_a`, all positive. Their shares replace the mixture's weights.

    Returns
    -------
    ClassDifferences
        The differences M, t and T, the variances v and the limiting distance tau.

    Examples
    --------
    >>> import numpy as np
    >>> import spectral_lib as sl
    >>> from spectral_lib.highdim.equivalent import class_differences
    >>> mixture = sl.Mixture([0.5, 0.5], np.zeros((2, 100)), [1.0, 1.5])
    >>> differences = class_differences(mixture, [64, 64])
    >>> differences.t, differences.tau
    (array([-2.5,  2.5]), 2.5)
    """
    k, p = require_mixture(mixture).means.shape
    sizes = finite_array(sizes, "sizes")
    if sizes.shape != (k,):
        raise ValueError(f"sizes must have shape ({k},) to match the mixture, not {sizes.shape}")
    if (sizes <= 0).any():
        empty = int(np.argmin(sizes))
        raise ValueError(f"class {empty} is empty: sizes[{empty}] is {sizes[empty]:g}")
    shares = sizes / sizes.sum()
    # For symmetric matrices tr(AB) is the inner product of the entries.
    entries = mixture.variances if mixture.is_diagonal else mixture.covariances.reshape(k, -1)
    deviations = _less_their_mean(entries, shares)
    return ClassDifferences(
        M=_less_their_mean(mixture.means, shares).T,
        t=_less_their_mean(mixture.variances, shares).sum(axis=1) / np.sqrt(p),
        T=deviations @ deviations.T / p,
        v=2 * np.einsum("ij,ij->i", entries, entries) / p**2,
        tau=2 * float(shares @ mixture.variances.mean(axis=1)),
    )


def equivalent_matrix(X: ArrayLike, y: ArrayLike, mixture: Mixture, kernel: Kernel) -> Array:
    r"""Return the matrix :math:`\hat L` that the Laplacian :math:`L'` approaches as p grows.

    This is Theorem 1 of Couillet and Benaych-Georges, with the weight of the traces corrected:

    .. math:: \hat L = \Pi \left( \frac\kappa p X X^\top + \alpha s s^\top
        + \frac\beta p J T J^\top + \gamma I \right) \Pi,

    where :math:`\Pi` centres, :math:`J` holds the class indicators and
    :math:`s_i = \lVert x_i - \mu_a \rVert^2 / p` for a row of class :math:`a`.

    Parameters
    ----------
    X : array of shape (n, p)
        The sample, in any order.
    y : array of shape (n,)
        Its classes. The sorted labels stand for the mixture's components, and all must occur.
    mixture : Mixture
        The distribution that the sample came from.
    kernel : Kernel
        Any smooth kernel that is positive at :math:`\tau`.

    Returns
    -------
    array of shape (n, n)
        The symmetric matrix, in the order of the rows of ``X``.

    Examples
    --------
    >>> import numpy as np
    >>> import spectral_lib as sl
    >>> mixture = sl.Mixture([0.5, 0.5], 4 * np.eye(2, 900), [1, 1])
    >>> X, y = mixture.sample(200, rng=0)
    >>> kernel = sl.GaussianKernel(30.0)
    >>> equivalent = sl.equivalent_matrix(X, y, mixture, kernel)
    >>> for matrix in sl.laplacian(X, kernel), equivalent:
    ...     print(np.linalg.eigvalsh(matrix)[-2:].round(1))
    [2.8 3.9]
    [2.8 3.9]
    """
    k, p = require_mixture(mixture).means.shape
    X = require_kernel(kernel).weigh(as_rows(X, dim=p))
    mixture = mixture.with_feature_weights(kernel.feature_weights)
    n = len(X)
    labels = as_labels(y, n)
    sizes = np.bincount(labels)
    if len(sizes) != k:
        cause = ": a class is empty" if len(sizes) < k else ""
        raise ValueError(f"y has {len(sizes)} classes, but the mixture has {k}{cause}")
    differences = class_differences(mixture, sizes)
    kappa, alpha, beta, gamma = coefficients(kernel, differences.tau, p)
    require_memory(n * (2 * n + p), f"X is too large: its {n} by {n} equivalent matrix")

    rows = X - mixture.means[labels]
    norms = np.einsum("ij,ij->i", rows, rows) / p
    norms -= norms.mean()
    np.subtract(X, X.mean(axis=0), out=rows)
    matrix = rows @ rows.T
    matrix *= kappa / p
    # The rows of T have weighted mean zero, so this term is already centred.
    matrix += (beta / p * differences.T - gamma / n)[labels][:, labels]
    if alpha:
        matrix += np.outer(alpha * norms, norms)
    matrix.flat[:: n + 1] += gamma
    return matrix


def estimate_tau(X: ArrayLike) -> float:
    r"""Return the mean of :math:`\lVert x_i - x_j\rVert^2 / p` over :math:`i \ne j`.

    It estimates :math:`\tau` without labels. It equals twice the mean variance of the features,
    so it costs :math:`O(np)`. The class means add
    :math:`\frac2p \sum_a \pi_a \lVert \mu_a - \sum_b \pi_b \mu_b\rVert^2`, which vanishes as
    :math:`p` grows.

    Parameters
    ----------
    X : array of shape (n, p)
        At least two rows.

    Returns
    -------
    float
        The estimate of tau.

    Examples
    --------
    >>> import spectral_lib as sl
    >>> sl.estimate_tau([[0, 0], [3, 4]])
    12.5
    """
    X = as_rows(X)
    n, p = X.shape
    if n < 2:
        raise ValueError("X must have at least 2 rows to have a distance between rows")
    centre = X.mean(axis=0)
    blocks = (X[rows] - centre for rows in row_blocks(n, p, entries=2**16))
    return 2 * float(sum(np.vdot(block, block) for block in blocks)) / ((n - 1) * p)


def _less_their_mean(rows: Array, shares: Array) -> Array:
    # Starting from the first row makes equal rows give exact zeros.
    offsets = rows - rows[0]
    offsets -= shares @ offsets
    return offsets
