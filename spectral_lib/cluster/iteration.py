"""The normalised iteration: a block of positions, kept apart and stopped in time."""

from typing import Any, NamedTuple

import numpy as np

from spectral_lib._validation import (
    Array,
    Seed,
    positive_number,
    require_memory,
    whole_number,
)
from spectral_lib.cluster._engine.acceleration import as_product, chebyshev_steps, rayleigh_ritz
from spectral_lib.samples.eigen import fix_signs

__all__ = ["Iteration", "iterate_to_eigenvectors"]

_SPARE_COLUMNS = 6


class Iteration(NamedTuple):
    """Where the normalised iteration stopped.

    Examples
    --------
    >>> import numpy as np
    >>> from spectral_lib.cluster.iteration import iterate_to_eigenvectors
    >>> iterate_to_eigenvectors(np.diag([0.2, 0.9]), 1, rng=0).vectors.round(6) + 0
    array([[0.],
           [1.]])
    """

    #: The leading Ritz values, descending.
    values: Array
    #: Their Ritz vectors, as orthonormal columns.
    vectors: Array
    #: How many times the block was moved by the operator.
    steps: int
    #: Whether the stopping rule was met within ``max_steps``.
    converged: bool


def iterate_to_eigenvectors(
    operator: Any,
    count: int,
    *,
    rng: Seed = None,
    tol: float = 0.01,
    max_steps: int = 10_000,
    semidefinite: bool = False,
    accelerate: bool = True,
) -> Iteration:
    r"""Move ``count + 6`` random columns by :math:`S` until the leading ``count`` have settled.

    The columns are kept orthonormal. With Ritz values :math:`\theta_0 \ge \theta_1 \ge \dots`
    and the first :math:`k` Ritz vectors in :math:`V`, the iteration stops when

    .. math:: \lVert S V - V \operatorname{diag}(\theta_0, \dots, \theta_{k-1}) \rVert_2
        \le \mathrm{tol} \, (\theta_{k-1} - \theta_k).

    By the Davis-Kahan theorem ``tol`` then bounds the sine of the angle to the leading
    eigenspace, as far as :math:`\theta_k` has reached the next eigenvalue: it is an estimate,
    not a certificate. Where there is no gap, the iteration stops once the left side is rounding
    error, and the vectors are one of many equally good choices.

    Parameters
    ----------
    operator : LinearOperator, array or sparse array of shape (n, n)
        A symmetric :math:`S` with its eigenvalues in :math:`[-1, 1]`.
    count : int
        The number :math:`k` of eigenpairs, from the largest eigenvalue down, signs included.
    rng : int or Generator, optional
        The source of the starting columns.
    tol : float
        The sine of the angle that is good enough.
    max_steps : int
        The most steps to take. If they run out, ``converged`` is false.
    semidefinite : bool
        Promise that no eigenvalue is negative, which saves steps.
    accelerate : bool
        Combine the steps into Chebyshev polynomials of :math:`S`. A relative gap :math:`g` then
        costs of the order of :math:`g^{-1/2}` steps, where plain steps cost :math:`g^{-1}`.

    Returns
    -------
    Iteration
        The fields ``values``, ``vectors``, ``steps`` and ``converged``.

    Examples
    --------
    >>> import numpy as np
    >>> from spectral_lib.cluster.iteration import iterate_to_eigenvectors
    >>> found = iterate_to_eigenvectors(np.diag(np.linspace(-1, 1, 101)), 2, rng=0)
    >>> found.values.round(4), found.converged
    (array([1.  , 0.98]), True)
    """
    multiply, n, rounding = as_product(operator)
    if (count := whole_number(count, "count")) > n:
        raise ValueError(f"count must be at most the {n} rows of operator, not {count}")
    tol, max_steps = positive_number(tol, "tol"), whole_number(max_steps, "max_steps", least=0)
    columns = min(n, count + _SPARE_COLUMNS)
    require_memory(6 * n * columns, f"count is too large: a block of {n} by {columns}")
    block: Array = np.random.default_rng(rng).standard_normal((n, columns))
    steps, lowest = 0, 0.0
    while True:
        values, block, moved = rayleigh_ritz(multiply, block)
        residual = moved - block * values
        gap = values[count - 1] - values[count] if count < columns else np.inf
        converged = bool(np.linalg.norm(residual[:, :count], 2) <= max(tol * gap, rounding))
        if converged or steps >= max_steps:
            return Iteration(values[:count], fix_signs(block[:, :count]), steps, converged)

        errors = np.linalg.norm(residual, axis=0)
        if not semidefinite or values[-1] < -rounding:
            # An eigenvalue below this estimate grows, until the block shows it.
            lowest = max(-1.0, min(lowest, values[-1] - errors[-1]))
        # Growing by half at a time overshoots the step at which the rule is met by little.
        degree = min(steps // 2, max_steps - steps) if accelerate else 1
        if degree < 2:
            block, degree = moved - lowest * block, 1
        else:
            block, degree = chebyshev_steps(
                multiply, (values, block, moved), errors, count, lowest, degree, rounding
            )
        steps += degree
