r"""The equations for the diagonal of the resolvent, which is :math:`g_u` on group u.

The groups and the coefficients B, :math:`\gamma` and S are those of ``expansion``. Factor B as
:math:`\phi\,\Sigma\,\phi^\top`, where :math:`\Sigma` is a diagonal matrix of signs. With
:math:`C_u` the covariance of w in group u, which has :math:`n_u` points,

.. math:: R = \Bigl(\Sigma \otimes I + \sum_u n_u g_u\, \phi_u \phi_u^\top \otimes C_u\Bigr)^{-1},
    \qquad R_{uv} = (\phi_u^\top \otimes I)\, R\, (\phi_v \otimes I),

.. math:: \frac1{g_u} = \gamma_u - z + \operatorname{tr}(C_u R_{uu}) - \sum_v S_{uv} n_v g_v,
    \qquad T_{uv} = \operatorname{tr}(C_u R_{uv} C_v R_{vu}) + S_{uv}.

A real z is outside the support when :math:`g_u^2 T_{uv} n_v` has a spectral radius below 1. In the
limit :math:`\phi_u = 1` and :math:`\gamma = S = 0`, which leaves the equations of Chapter 8.
"""

import numpy as np

from spectral_lib._validation import Array
from spectral_lib.highdim._engine.covariances import Covariances, Numbers
from spectral_lib.highdim.expansion import Expansion

__all__ = ["ConvergenceError"]


class ConvergenceError(RuntimeError):
    """The equations of a spiked model could not be solved, so it has no trustworthy answer.

    Examples
    --------
    >>> import spectral_lib as sl
    >>> from spectral_lib.highdim.resolvent import ConvergenceError
    >>> model = sl.SpikedModel(sl.Mixture([1], [[0] * 50], [1]), sl.GaussianKernel(7), 50)
    >>> try:
    ...     print(model.support.round(1))
    ... except ConvergenceError:
    ...     print("simulate instead")
    [[0.5 4.7]]
    """


class Equations:
    """The equations in the unknowns ``h = 1 / g``, which stay finite at an atom."""

    def __init__(self, expansion: Expansion, covariances: Covariances) -> None:
        self.expansion, self.covariances = expansion, covariances
        self.sizes, self.signs = expansion.sizes, expansion.signs
        # With the scale of its covariance moved into phi, a group has that of its class.
        self.phi = expansion.phi * np.sqrt(expansion.scales)[:, None]
        self.members = np.eye(expansion.classes[-1] + 1)[expansion.classes]
        pairs = np.einsum("ua,ui,uj->uaij", self.members, self.phi, self.phi)
        self._pairs = pairs.reshape(len(pairs), -1)

        centres, T = self.evaluate(np.zeros(len(self.sizes)))
        widths = np.sqrt(T @ self.sizes) + np.abs(centres - expansion.gamma)
        #: Far from the support, h is ``centres - z``.
        self.centres = centres
        #: The order of magnitude of the support.
        self.width = float(widths.max()) or 1.0
        rounding = 1e-9 if covariances.signal.matrices.shape[2] == 1 else 1e-6
        #: Nearer to zero than this, h is taken for that of an atom.
        self.floor = rounding * float(widths[widths > 0].min(initial=self.width))

    def weights(self, g: Numbers) -> Numbers:
        """Return the s by s matrix by which each C_a enters R."""
        return (self.sizes * g @ self._pairs).reshape(-1, len(self.signs), len(self.signs))

    def products(self, g: Numbers) -> list[Numbers]:
        """Return the C_a R, on each set of blocks."""
        return [blocks.products(self.signs, self.weights(g)) for blocks in self.covariances.bulk]

    def coupling(self, left: list[Numbers], right: list[Numbers]) -> Numbers:
        """Return T, from the products at one point or at two."""
        parts = zip(self.covariances.bulk, left, right, strict=True)
        traces = sum(blocks.second_traces(one, other) for blocks, one, other in parts)
        return self._pairs @ traces @ self._pairs.T + self.expansion.S

    def evaluate(self, g: Numbers) -> tuple[Numbers, Numbers]:
        """Return what ``1 / g + z`` has to equal, and T. The derivative in g_v is -T_uv n_v."""
        products = self.products(g)
        parts = zip(self.covariances.bulk, products, strict=True)
        traces = self._pairs @ np.ravel(sum(blocks.first_traces(part) for blocks, part in parts))
        noise = self.expansion.S @ (self.sizes * g)
        return self.expansion.gamma + traces - noise, self.coupling(products, products)

    def steps(self, h: Array) -> Array:
        """Return the change in h from each group to the next shorter one of its class."""
        return np.abs(np.diff(h, prepend=0)) * (np.diff(self.expansion.classes, prepend=-1) == 0)

    def count_above(self, g: Array) -> float:
        """Return the number of the bulk's eigenvalues above a real point outside the support."""
        weights = self.weights(g)
        negatives = sum(blocks.negatives(self.signs, weights) for blocks in self.covariances.bulk)
        return round(float(self.sizes[g > 0].sum() + negatives), 4)
