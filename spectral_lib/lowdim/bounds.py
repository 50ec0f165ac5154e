r"""Closed-form bounds on the top two eigenvalues of a mixture of two Gaussians.

Nothing here solves an eigenproblem. The bounds hold in exact arithmetic, and are evaluated to
rounding.
"""

from dataclasses import dataclass
from math import hypot, sqrt
from typing import NamedTuple

from spectral_lib._validation import finite_number
from spectral_lib.kernels import GaussianKernel
from spectral_lib.lowdim._engine.pair import line_pair, require_two_components
from spectral_lib.lowdim.appendix import integrals
from spectral_lib.lowdim.enclosures import merged_eigenvalues
from spectral_lib.lowdim.overlaps import overlaps
from spectral_lib.mixtures import Mixture

__all__ = [
    "Interval",
    "TopEigenpairBounds",
    "delta_bound",
    "guaranteed_gap",
    "theorem_a",
    "theorem_b",
    "top_eigenfunction_bounds",
    "top_eigenvalue_bounds",
]

_ROUNDING = 1e-13


class Interval(NamedTuple):
    """Two bounds. The test ``value in interval`` allows 1e-13 for rounding.

    Examples
    --------
    >>> from spectral_lib.lowdim.bounds import Interval
    >>> interval = Interval(0.25, 0.5)
    >>> interval.width, [value for value in (0.1, 0.3) if value in interval]
    (0.25, [0.3])
    """

    #: The lower bound.
    lower: float
    #: The upper bound.
    upper: float

    @property
    def width(self) -> float:
        """The upper bound less the lower."""
        return self.upper - self.lower

    def __contains__(self, value: float) -> bool:  # type: ignore[override]
        return bool(self.lower - _ROUNDING <= value <= self.upper + _ROUNDING)


@dataclass(frozen=True)
class TopEigenpairBounds:
    """How near the top eigenpair is to that of one component. The bounds always hold.

    Examples
    --------
    >>> import spectral_lib as sl
    >>> from spectral_lib.lowdim.bounds import top_eigenfunction_bounds
    >>> mixture = sl.Mixture([0.3, 0.7], [0, 6], [1, 1])
    >>> found = top_eigenfunction_bounds(mixture, sl.GaussianKernel(1))
    >>> print(f"{found.eigenvalue_error:.5f}")
    0.00007
    """

    #: The component :math:`a`, counted from 0, with the larger :math:`\pi_a \lambda_0^{(a)}`.
    component: int
    #: The residual :math:`\varepsilon` of its top eigenfunction, made unit in :math:`L^2(P)`.
    residual: float
    #: Whether :math:`\varepsilon + r < \Gamma`. If not, the bounds are :math:`r` and
    #: :math:`\sqrt 2`, which need no hypothesis.
    applies: bool
    #: A bound on :math:`\lambda_0 - \pi_a \lambda_0^{(a)}`.
    eigenvalue_error: float
    #: A bound on the distance in :math:`L^2(P)` from that function to :math:`\phi_0`.
    distance: float


def top_eigenvalue_bounds(mixture: Mixture, kernel: GaussianKernel) -> Interval:
    r"""Return the bounds of Shi, Belkin and Yu on :math:`\lambda_0`.

    .. math::

        \lambda_* \le \lambda_0 \le \lambda_* + r, \qquad
        \lambda_* = \max(\pi_1 \lambda_0^{(1)}, \pi_2 \lambda_0^{(2)})

    Parameters
    ----------
    mixture : Mixture
        Two components, in any dimension.
    kernel : GaussianKernel
        The kernel.

    Returns
    -------
    Interval
        The bounds ``lower`` and ``upper``.

    Examples
    --------
    >>> import spectral_lib as sl
    >>> from spectral_lib.lowdim.bounds import top_eigenvalue_bounds
    >>> mixture = sl.Mixture([0.6, 0.4], [0, 9], [2, 2])
    >>> lower, upper = top_eigenvalue_bounds(mixture, sl.GaussianKernel(1))
    >>> round(lower, 4), round(upper, 4)
    (0.3, 0.3031)
    """
    tops, _, r = _five_numbers(mixture, kernel)
    return Interval(max(tops), max(tops) + r)


def top_eigenfunction_bounds(
    mixture: Mixture, kernel: GaussianKernel, *, gap: float | None = None
) -> TopEigenpairBounds:
    r"""Return the corollary of Shi, Belkin and Yu on the top eigenpair, with its hypotheses.

    Let component 1 be the one with the larger :math:`\pi_a \lambda_0^{(a)}`, let
    :math:`\tilde\phi = \phi_0^{(1)} / \|\phi_0^{(1)}\|_P`, and let
    :math:`\varepsilon = \|\pi_2 \mathcal K_{P_2} \tilde\phi\|_P`. If
    :math:`\varepsilon + r < \Gamma \le \lambda_0 - \lambda_1`, then

    .. math::

        0 \le \lambda_0 - \pi_1 \lambda_0^{(1)} \le \varepsilon, \qquad
        \|\tilde\phi - \phi_0\|_P \le \frac{\varepsilon}{\Gamma - \varepsilon}.

    Parameters
    ----------
    mixture : Mixture
        Two components on the line, in either order.
    kernel : GaussianKernel
        The kernel.
    gap : float, optional
        A number :math:`\Gamma` that you know to be at most :math:`\lambda_0 - \lambda_1`. The
        default is :func:`guaranteed_gap`.

    Returns
    -------
    TopEigenpairBounds
        The leading ``component``, its ``residual``, whether the corollary ``applies``, and the
        bounds ``eigenvalue_error`` and ``distance``.

    Examples
    --------
    >>> import spectral_lib as sl
    >>> from spectral_lib.lowdim.bounds import top_eigenfunction_bounds
    >>> mixture = sl.Mixture([0.3, 0.7], [0, 6], [1, 1])
    >>> found = top_eigenfunction_bounds(mixture, sl.GaussianKernel(1))
    >>> found.component, round(found.distance, 4)
    (1, 0.0003)
    """
    pair, (tops, _, r) = line_pair(mixture, kernel), _five_numbers(mixture, kernel)
    gap = guaranteed_gap(mixture, kernel) if gap is None else finite_number(gap, "gap")
    if not 0 <= gap <= 1:
        raise ValueError(f"gap must be from 0 to 1, as the eigenvalues are, not {gap:g}")
    component = int(tops[1] > tops[0])
    pair = pair.swapped() if component else pair
    residual = pair.residual() / pair.mixture_norm(pair.h0_on_second())
    if residual + r < gap:
        return TopEigenpairBounds(component, residual, True, residual, residual / (gap - residual))
    return TopEigenpairBounds(component, residual, False, r, sqrt(2))


def theorem_a(
    mixture: Mixture, kernel: GaussianKernel, *, delta_norm: float | None = None
) -> Interval:
    r"""Return the bounds on :math:`\lambda_1` of the repaired main theorem.

    They are wider than those of :func:`theorem_b`, and may fall outside :math:`[0, 1]`. With
    :math:`\|\delta\|_P \le \bar\delta` and :math:`w = \pi_1^{-1/2}`,

    .. math::

        \bar F &= \bar\delta + (\pi_2 \|\phi_0^{(1)}\|_P
            + \sqrt{\pi_2} \|\phi_0^{(1)}\|_{P_2}) / \pi_1, \\
        \bar e &= \bar\delta \|\phi_1^{(1)}\|_P
            + \pi_2 |\langle \phi_0^{(1)}, \phi_1^{(1)}\rangle_{P_2}|, \\
        \lambda_1 &\le \pi_1^2 \bigl[\lambda_1^{(1)} (w + \bar F)^2
            + \|K\|_{P_1 \times P_1} \bar F (2w + 3\bar F)\bigr] + \pi_2 \lambda_0^{(2)} + r, \\
        \lambda_1 &\ge \pi_1 \lambda_1^{(1)}
            - \pi_2 \|K\|_{P_2 \times P} \frac{\|\phi_1^{(1)}\|_{P_2}}{\|\phi_1^{(1)}\|_P}
            - (\lambda_* + r) \frac{\bar e^2}{\|\phi_1^{(1)}\|_P^2}.

    Parameters
    ----------
    mixture : Mixture
        Two components on the line. The first needs a positive weight and variance, and the bounds
        are useful only if it is much the heavier.
    kernel : GaussianKernel
        The kernel.
    delta_norm : float, optional
        A number :math:`\bar\delta` that you know to be at least :math:`\|\delta\|_P`. The default
        is :func:`delta_bound`.

    Returns
    -------
    Interval
        The bounds ``lower`` and ``upper``.

    Examples
    --------
    >>> import spectral_lib as sl
    >>> from spectral_lib.lowdim.bounds import theorem_a
    >>> mixture = sl.Mixture([0.98, 0.02], [-10, 15], [1, 1])
    >>> lower, upper = theorem_a(mixture, sl.GaussianKernel(1))
    >>> round(lower, 4), round(upper, 4)
    (0.2313, 0.2988)
    """
    known, (tops, seconds, r) = integrals(mixture, kernel), _five_numbers(mixture, kernel)
    d = (
        delta_bound(mixture, kernel)
        if delta_norm is None
        else finite_number(delta_norm, "delta_norm")
    )
    if d < 0:
        raise ValueError(f"delta_norm must not be negative, but it is {d:g}")
    pi1, pi2 = mixture.weights.tolist()

    # These are w and F times pi1, which stay finite however light the first component is.
    w, F = sqrt(pi1), pi1 * d + pi2 * known.h0_norm + sqrt(pi2) * known.h0_on_second
    first = seconds[0] / pi1 * (w + F) * (w + F)
    upper = first + known.kernel_on_first * F * (2 * w + 3 * F) + tops[1] + r

    e = d + pi2 * abs(known.product_on_second) / known.h1_norm
    loss = pi2 * known.kernel_on_second * known.h1_on_second / known.h1_norm
    return Interval(seconds[0] - loss - (max(tops) + r) * e * e, upper)


def theorem_b(mixture: Mixture, kernel: GaussianKernel) -> Interval:
    r"""Return the two-by-two bound on :math:`\lambda_1`, from four eigenvalues and the overlap.

    With :math:`\lambda_\pm(s, s') = (s + s')/2 \pm \sqrt{(s - s')^2/4 + r^2}`,

    .. math::

        \lambda_1 &\le \min\bigl\{\lambda_+(\pi_1\lambda_1^{(1)}, \pi_2\lambda_0^{(2)}),\,
            \lambda_+(\pi_1\lambda_0^{(1)}, \pi_2\lambda_1^{(2)})\bigr\}, \\
        \lambda_1 &\ge \max\bigl\{\pi_1\lambda_1^{(1)},\, \pi_2\lambda_1^{(2)},\,
            \lambda_-(\pi_1\lambda_0^{(1)}, \pi_2\lambda_0^{(2)})\bigr\}.

    Parameters
    ----------
    mixture : Mixture
        Two components, in any dimension and either order.
    kernel : GaussianKernel
        The kernel.

    Returns
    -------
    Interval
        The bounds ``lower`` and ``upper``.

    Examples
    --------
    >>> import spectral_lib as sl
    >>> from spectral_lib.lowdim.bounds import theorem_b
    >>> mixture = sl.Mixture([0.7, 0.3], [0, 3], [1, 1])
    >>> lower, upper = theorem_b(mixture, sl.GaussianKernel(1))
    >>> round(lower, 3), round(upper, 3)
    (0.165, 0.3)
    """
    (top1, top2), (second1, second2), r = _five_numbers(mixture, kernel)
    upper = min(_two_by_two(second1, top2, r)[1], _two_by_two(top1, second2, r)[1])
    return Interval(max(second1, second2, _two_by_two(top1, top2, r)[0]), upper)


def guaranteed_gap(mixture: Mixture, kernel: GaussianKernel) -> float:
    r"""Return a lower bound on the spectral gap :math:`\lambda_0 - \lambda_1`.

    It is :math:`\lambda_*` less the upper bound of :func:`theorem_b`, or 0 if that is negative.
    A result of 0 means that no gap is promised, not that there is none.

    Parameters
    ----------
    mixture : Mixture
        Two components, in any dimension and either order.
    kernel : GaussianKernel
        The kernel.

    Returns
    -------
    float
        A number from 0 up to the true gap.

    Examples
    --------
    >>> import spectral_lib as sl
    >>> from spectral_lib.lowdim.bounds import guaranteed_gap
    >>> mixture = sl.Mixture([0.98, 0.02], [-10, 15], [1, 1])
    >>> round(guaranteed_gap(mixture, sl.GaussianKernel(1)), 4)
    0.3743
    """
    floor = top_eigenvalue_bounds(mixture, kernel).lower
    return max(floor - theorem_b(mixture, kernel).upper, 0.0)


def delta_bound(mixture: Mixture, kernel: GaussianKernel) -> float:
    r"""Return an upper bound on :math:`\|\delta\|_P = \|\phi_0^{(1)} - \phi_0\|_P`.

    If :math:`\pi_1 \lambda_0^{(1)}` exceeds the upper bound of :func:`theorem_b` by
    :math:`\Gamma > 0`, the angle :math:`\chi` between the two functions has

    .. math::

        \sin\chi &\le \pi_2 \|K\|_{P_2 \times P} \|\phi_0^{(1)}\|_{P_2}
            / (\Gamma \|\phi_0^{(1)}\|_P), \\
        \|\delta\|_P^2 &= \|\phi_0^{(1)}\|_P^2 + 1 - 2\|\phi_0^{(1)}\|_P \cos\chi.

    The angle is never more than a right angle.

    Parameters
    ----------
    mixture : Mixture
        Two components on the line. The first needs a positive weight and variance.
    kernel : GaussianKernel
        The kernel.

    Returns
    -------
    float
        The bound, which :func:`theorem_a` uses by default.

    Examples
    --------
    >>> import spectral_lib as sl
    >>> from spectral_lib.lowdim.bounds import delta_bound
    >>> mixture = sl.Mixture([0.98, 0.02], [-10, 15], [1, 1])
    >>> round(delta_bound(mixture, sl.GaussianKernel(1)), 5)
    0.01005
    """
    known, (tops, _, _) = integrals(mixture, kernel), _five_numbers(mixture, kernel)
    lead, norm = tops[0] - theorem_b(mixture, kernel).upper, known.h0_norm
    sine = min(known.residual_bound / norm / lead, 1) if lead > 0 else 1
    # The cosine rule, in a form that does not cancel when the angle is small.
    return sqrt((norm - 1) ** 2 + 2 * norm * sine**2 / (1 + sqrt(1 - sine**2)))


def _five_numbers(mixture: Mixture, kernel: GaussianKernel) -> tuple[list, list, float]:
    """Return the components' top eigenvalues and their second, times weight, and the overlap."""
    require_two_components(mixture)
    alone = [merged_eigenvalues(mixture.component(a), kernel, 2) for a in (0, 1)]
    tops, seconds = (mixture.weights[:, None] * alone).T.tolist()
    return tops, seconds, float(overlaps(mixture, kernel)[0, 1])


def _two_by_two(s: float, t: float, r: float) -> tuple[float, float]:
    """Return the smaller and the larger eigenvalue of ``[[s, r], [r, t]]``."""
    half = abs(s - t) / 2
    # This is hypot(half, r) - half, in a form that does not cancel when r is small.
    push = r * (r / (hypot(half, r) + half)) if r else 0.0
    return min(s, t) - push, max(s, t) + push
