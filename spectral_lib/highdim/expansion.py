r"""The Laplacian to first order in the noise, with Taylor's coefficients or with Hermite's.

Write a point of class a as :math:`\mu_a + \sqrt p\, w_i`, and split each class into a few groups
by the squared length :math:`e_i = \lVert w_i\rVert^2`. For i in group u and j in group v,

.. math:: L_{ij} \approx A_{uv} + B_{uv}\, w_i^\top w_j + w_i^\top y_{uv} + w_j^\top y_{vu}
    + \gamma_u [i = j] + \text{independent noise of variance } S_{uv}.

The limit and the prediction for a given n and p differ in these coefficients and in nothing else.
"""

from typing import NamedTuple

import numpy as np

from spectral_lib._validation import Array, Labels
from spectral_lib.highdim._engine import checks
from spectral_lib.highdim._engine.quadrature import gamma_rule, hermite_coefficients, signed_factors
from spectral_lib.highdim.equivalent import ClassDifferences, coefficients
from spectral_lib.kernels import Kernel
from spectral_lib.mixtures import Mixture

__all__: list[str] = []


class Expansion(NamedTuple):
    """The coefficients of (L - shift) / unit, for m groups and k classes."""

    #: The class of each group, ascending; its size, which need not be whole; and its length e.
    classes: Labels
    sizes: Array
    lengths: Array
    #: The covariance of a group over that of its class.
    scales: Array
    A: Array
    #: B is ``phi * signs @ phi.T``, where phi has few columns.
    phi: Array
    signs: Array
    #: y[u, v] holds the k weights of the class means, over sqrt(p), that make up that vector.
    y: Array
    gamma: Array
    S: Array
    #: The root of the degree of a point is proportional to ``roots[u] + w @ root_slopes[u]``.
    roots: Array
    root_slopes: Array
    #: The other eigenvectors are orthogonal to this one. The limit takes it to be constant.
    trivial: Array
    shift: float
    unit: float
    #: No eigenvalue of L exceeds this.
    ceiling: float = np.inf


def taylor_expansion(differences: ClassDifferences, sizes: Labels, kernel: Kernel) -> Expansion:
    """Return the equivalent matrix of the limit, in which two groups carry the variance of psi."""
    M, t, T, v, tau = differences
    p, k = M.shape
    kappa, alpha, beta, gamma = coefficients(kernel, tau, p)
    a = np.repeat(np.arange(k), 2)
    s = t[a] / np.sqrt(p) + np.sqrt(v[a]) * np.tile([-1, 1], k)
    means = (M.T @ M / p)[a][:, a]
    centres = tau / 2 + t[a] / np.sqrt(p) + means.diagonal()
    typical = kernel.profile(p * (centres[:, None] + centres - 2 * means).clip(0))
    checks.require_positive_degrees(
        typical @ sizes[a] / 2 - typical.diagonal() + kernel.diagonal, a
    )
    A = kappa * means + alpha * np.outer(s, s) + beta / p * T[a][:, a]
    # In units of kappa the bulk is that of W'W, whatever the kernel. If f' = 0 there is none.
    has_bulk = abs(kappa) > 1e-8 * tau * max(abs(alpha), abs(beta))
    unit, B = (kappa, 1.0) if has_bulk else (1.0, 0.0)
    levels, ones = s + means.diagonal(), np.ones(2 * k)
    return Expansion(
        classes=a,
        sizes=sizes[a] / 2,
        lengths=tau / 2 + s,
        scales=ones,
        A=A / unit,
        phi=B * ones[:, None],
        signs=np.ones(1),
        y=B * ones[:, None, None] * np.eye(k)[a],
        gamma=0 * ones,
        S=0 * A,
        roots=1 - kappa / 4 * (levels - np.average(levels, weights=sizes[a])),
        root_slopes=-kappa / 2 * np.eye(k)[a],
        trivial=ones,
        shift=gamma,
        unit=unit,
    )


def hermite_expansion(mixture: Mixture, sizes: Labels, kernel: Kernel) -> Expansion:
    """Return the best linear fit of each entry, at this n and p, and keep the rest as noise."""
    (k, p), n = mixture.means.shape, sizes.sum()
    traces, products, distances, along = _class_moments(mixture)
    checks.require_many_features((sizes @ traces) ** 2 / (n * sizes @ products.diagonal()))
    a, counts, e = gamma_rule(traces, 2 * products.diagonal(), sizes)
    c = np.divide(e, traces[a], out=np.ones(len(a)), where=e > 0)

    # |x_i - x_j|^2 / p is a constant less 2 G, and G is nearly normal, with two parts.
    bilinear = np.outer(c, c) * products[a][:, a]
    linear = c[:, None] * along[a][:, a] + c * along[a][:, a].T
    v = np.maximum(bilinear + linear, 1e-300)
    centre = distances[a][:, a] + e[:, None] + e
    h, least = hermite_coefficients(
        lambda z: kernel.profile(p * (centre - 2 * np.sqrt(v) * z).clip(0))
    )
    others = h[0] @ counts - h[0].diagonal()
    d = (others + kernel.diagonal) / n
    checks.require_positive_degrees(n * d, a)
    checks.require_steady_degrees(
        others, np.sum(h[1:] ** 2, axis=0) @ counts, counts, kernel.diagonal
    )

    h /= np.sqrt(np.outer(d, d))
    h1 = h[1] / np.sqrt(v) * (v > 1e-300)
    phi, signs = signed_factors(h1, counts * np.sqrt(bilinear.diagonal()))
    B = phi * signs @ phi.T
    # What depends on the linear part of G alone has low rank, and is not noise.
    orders = np.arange(2, len(h))[:, None, None]
    S = np.sum(h[2:] ** 2 * (1 - (linear / v) ** orders), axis=0) + (h1 - B) ** 2 * bilinear
    # G holds w_i'(mu_b - mu_a), and through it so does the degree of point i.
    towards = h1[:, :, None] * (np.eye(k)[a] - np.eye(k)[a, None])
    root_slopes = counts * np.sqrt(d) @ towards / (2 * n)
    gamma = kernel.diagonal / d - h[0].diagonal() - B.diagonal() * e
    shift = float(counts @ gamma / n)
    # The square of that change is left out, so nothing smaller than it can be told from noise.
    left_out = c * np.sum(np.abs(root_slopes) * np.sqrt(along[a]), axis=1) ** 2 / d
    S += n * np.outer(left_out, left_out) * h[0] ** 2
    # A trace of noise gives even identical points a bulk with edges.
    S += 1e-8 * np.mean(S + B**2 * bilinear) + 1e-18
    return Expansion(
        classes=a,
        sizes=counts,
        lengths=e,
        scales=c,
        A=h[0],
        phi=phi,
        signs=signs,
        y=towards - h[0][:, :, None] * (root_slopes / np.sqrt(d)[:, None])[:, None, :],
        gamma=gamma - shift,
        S=S,
        roots=np.sqrt(d),
        root_slopes=root_slopes,
        trivial=np.sqrt(d),
        shift=shift,
        unit=1.0,
        ceiling=float(n) if least >= 0 else np.inf,
    )


def _class_moments(mixture: Mixture) -> tuple[Array, Array, Array, Array]:
    """Return tr C_a, tr C_a C_b, |mu_ab|^2 and mu_ab' C_a mu_ab for the points over sqrt(p)."""
    k, p = mixture.means.shape
    entries = mixture.variances if mixture.is_diagonal else mixture.covariances.reshape(k, -1)
    distances, along = np.empty((2, k, k))
    for a, mean in enumerate(mixture.means):
        gaps = mixture.means - mean
        images = gaps * entries[a] if mixture.is_diagonal else gaps @ mixture.covariances[a]
        distances[a], along[a] = np.sum(gaps**2, axis=1), np.sum(gaps * images, axis=1)
    return mixture.variances.mean(axis=1), entries @ entries.T / p**2, distances / p, along / p**2
