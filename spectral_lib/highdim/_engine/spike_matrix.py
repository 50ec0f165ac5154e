r"""The small matrix :math:`E(z)` that is singular at the isolated eigenvalues.

An eigenvector has a coordinate :math:`\eta_u` along the unit indicator of each group. Then, with
:math:`t_u = \sum_v y_{uv} \sqrt{n_v}\, \eta_v`, the form :math:`\eta^\top E \eta` is the stationary
value over :math:`\rho` of

.. math:: \sum_u \frac{\eta_u^2}{g_u} + \sum_{uv} \sqrt{n_u n_v}\, A_{uv} \eta_u \eta_v
    - \rho^\top (\Sigma \otimes I) \rho - \sum_u n_u g_u\, a_u^\top C_u a_u,
    \qquad a_u = t_u + (\phi_u^\top \otimes I) \rho,

and entry i of the eigenvector holds the noise :math:`-g_u w_i^\top a_u`. E decreases with z and has
no pole in a gap, so the signs of its eigenvalues count the spikes.

A lone direction of large variance adds one more coordinate to each group of its class: that along
the group's projections on the direction. It enters A and y just as a mean does.
"""

import numpy as np
from scipy.linalg import null_space

from spectral_lib._validation import Array
from spectral_lib.highdim.expansion import Expansion
from spectral_lib.highdim.resolvent import Equations


class SpikeMatrix:
    """E on the coordinates that are orthogonal to the trivial eigenvector."""

    def __init__(self, expansion: Expansion, equations: Equations) -> None:
        self.expansion, self.equations = expansion, equations
        _, signal, vectors, owners = equations.covariances
        m, _, k = expansion.y.shape
        c = vectors.shape[2]
        # Vectors of R^p are kept as weights of the c means and factors. These are the vectors
        # themselves, and then their images under each C_a.
        self.images = np.concatenate([vectors, *(signal.matrices @ vectors)], axis=2)
        gram, *grams = np.split(np.tensordot(vectors, self.images, ((0, 1), (0, 1))), k + 1, axis=1)

        groups, factors = np.nonzero(expansion.classes[:, None] == owners)
        #: The group of each coordinate. The m indicators come first.
        self.groups = np.concatenate([np.arange(m), groups])
        roots, spread = np.sqrt(expansion.sizes[self.groups]), np.sqrt(expansion.scales)
        loadings = np.vstack([np.zeros((m, c)), np.eye(c)[k + factors]])
        #: The coordinates of the vector with entries w_i' x are ``projections @ x``.
        self.projections = roots[:, None] * loadings @ gram

        B = (expansion.phi * expansion.signs @ expansion.phi.T)[:, self.groups, None]
        y = np.pad(expansion.y, [(0, 0), (0, len(groups)), (0, c - k)])
        half = (
            np.einsum("ic,ijc->ij", self.projections, (y + B * loadings / 2)[self.groups]) * roots
        )
        self.constant = (
            np.pad(expansion.A, (0, len(groups))) * np.outer(roots, roots) + half + half.T
        )
        t = (y + B * loadings) * roots[:, None] * spread[:, None, None]

        # Shifting rho by the part of t along phi avoids cancellation where g is huge.
        self.along = np.tensordot(np.linalg.pinv(equations.phi), t, 1)
        self.rest = t - np.tensordot(equations.phi, self.along, 1)
        self.constant -= np.tensordot(expansion.signs, self.along @ gram @ self.along.mT, 1)
        self.squares = self.rest @ np.array(grams)[expansion.classes] @ self.rest.mT
        self.basis = null_space(np.pad(expansion.trivial, (0, len(groups)))[None] * roots)

    def at(self, g: Array) -> Array:
        """Return E for a solution g of the resolvent's equations."""
        forces, rho = self._stationary(g)
        matrix = self.constant + np.diag(1 / g[self.groups])
        matrix -= np.tensordot(self.expansion.sizes * g, self.squares, 1)
        matrix += np.tensordot(forces, rho, ((0, 1), (0, 1)))
        return self.basis.T @ matrix @ self.basis

    def axes(self, g: Array, eta: Array) -> Array:
        """Return -g_u a_u, of shape (m, N, b), for each column of coordinates ``eta``."""
        vectors = self.equations.covariances.vectors
        rho = (self._stationary(g)[1] @ eta).reshape(
            len(vectors), len(self.along), -1, eta.shape[1]
        )
        axes = np.einsum("ui,nixd->dunx", self.equations.phi, rho)
        axes += np.tensordot(eta.T @ self.rest, vectors, (2, 2)).swapaxes(0, 1)
        return -g[:, None, None] * axes

    def _stationary(self, g: Array) -> tuple[Array, Array]:
        """Return the term that is linear in rho, and the best rho, for each coordinate."""
        equations, (N, b, _) = self.equations, self.images.shape
        pulls = np.einsum("u,ua,ui->aiu", -equations.sizes * g, equations.members, equations.phi)
        terms = [equations.signs[:, None, None] * self.along, *np.tensordot(pulls, self.rest, 1)]
        forces = self.images.reshape(N * b, -1) @ np.concatenate(terms, axis=2).mT
        forces = (
            forces.reshape(len(forces), N, b, -1).swapaxes(0, 1).reshape(N, -1, len(self.groups))
        )
        R = equations.covariances.signal.resolvent(equations.signs, equations.weights(g))
        return forces, R @ forces
