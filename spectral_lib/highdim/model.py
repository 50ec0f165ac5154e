"""The spiked model: from a mixture and a kernel to a spectrum, eigenvectors and an error rate."""

from collections.abc import Iterable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from spectral_lib._validation import Array, finite_array, whole_number
from spectral_lib.highdim._engine.checks import nonempty_sizes
from spectral_lib.highdim._engine.solver import Solver
from spectral_lib.highdim.eigenvectors import Spike
from spectral_lib.highdim.equivalent import Coefficients, coefficients
from spectral_lib.kernels import Kernel, require_kernel
from spectral_lib.mixtures import Mixture

__all__ = ["SpikedModel"]


class SpikedModel:
    r"""The spectrum and the isolated eigenvectors of the Laplacian :math:`L'`, without sampling.

    By default the prediction is for the given n and p (Chapter 13). It expands the kernel in
    Hermite polynomials, keeps the remainder as noise, and rounds the threshold at which a spike
    appears. With ``limit=True`` it is the theory of Couillet and Benaych-Georges (Chapters 8 and
    9), which is exact as n and p grow together and can be far off at a few hundred features.

    Parameters
    ----------
    mixture : Mixture
        The classes. Covariances may be singular and need not commute. Isotropic and diagonal
        ones never become p by p matrices.
    kernel : Kernel
        Any kernel that gives positive degrees. It may increase, or have :math:`f' = 0`.
    n : int
        The number of points. The class sizes are ``mixture.class_sizes(n)``.
    limit : bool
        Whether to return the limit in place of the prediction for this n and p.

    Raises
    ------
    ValueError
        Unless ``limit`` is set, where no theory of high dimension applies: when the mixture has
        in effect fewer than 5 features, or the kernel sees only a point's nearest neighbours.

    Notes
    -----
    Covariances that do not commute are kept whole on the means and on some fifty leading
    directions, and are made diagonal on the rest. The limit uses that form only to find the gaps
    between bulks, and then inverts p by p matrices, which takes seconds at p = 784.

    Examples
    --------
    >>> import numpy as np
    >>> import spectral_lib as sl
    >>> mixture = sl.Mixture([0.5, 0.5], 3 * np.eye(2, 100), [1, 1])
    >>> model = sl.SpikedModel(mixture, sl.GaussianKernel(10), 200)
    >>> (spike,) = model.spikes
    >>> print(f"{spike.eigenvalue:.1f} +- {spike.deviation:.1f}, {spike.alignment:.2f}")
    12.6 +- 0.6, 0.80
    >>> round(model.error_rate(), 2)
    0.02
    >>> sl.SpikedModel(mixture, sl.GaussianKernel(10), 200, limit=True).spikes
    (Spike(eigenvalue=12.9405, alignment=0.798),)
    """

    def __init__(self, mixture: Mixture, kernel: Kernel, n: int, *, limit: bool = False) -> None:
        self.mixture, self.kernel, self.limit = mixture, require_kernel(kernel), bool(limit)
        self.n = whole_number(n, "n", least=2)
        self.sizes = nonempty_sizes(mixture, n)
        self._solver = Solver(mixture, self.sizes, kernel, self.limit)
        self.differences, self.tau = self._solver.differences, self._solver.differences.tau

    def with_kernel(self, kernel: Kernel) -> Self:
        """Return the model of another kernel, reusing the work that does not depend on it.

        Returns
        -------
        SpikedModel
            A new model with the same mixture, n and ``limit``.

        Examples
        --------
        >>> import numpy as np
        >>> import spectral_lib as sl
        >>> mixture = sl.Mixture([0.5, 0.5], np.zeros((2, 400)), [1, 1.3])
        >>> model = sl.SpikedModel(mixture, sl.GaussianKernel(20), 200, limit=True)
        >>> curved = sl.QuadraticKernel(1, -1, 3, tau=model.tau, dim=400)
        >>> other = model.with_kernel(curved)
        >>> round(model.error_rate(), 2), round(other.error_rate(), 2)
        (0.5, 0.05)
        """
        other = type(self)(self.mixture, kernel, self.n, limit=self.limit)
        other._solver.reuse(self._solver)
        return other

    @property
    def support(self) -> Array:
        r"""The bulks on the scale of :math:`L'`, ascending, as rows (lower edge, upper edge).

        In the limit, an atom apart from the bulks is the row :math:`(\gamma, \gamma)`.
        """
        expansion = self._solver.expansion
        edges = expansion.shift + expansion.unit * self._solver.bulk.support
        return np.sort(edges, None).reshape(-1, 2).clip(None, expansion.ceiling)

    @property
    def atom(self) -> float:
        r"""The share of the eigenvalues at :math:`\gamma`. At finite n they spread, so it is 0.

        In the limit it is 1 - p/n if that is positive, may be more if the covariances are
        singular, and is 1 if :math:`f' = 0`.
        """
        return self._solver.bulk.atom

    def density(self, x: ArrayLike) -> Array:
        """Return the density of the eigenvalues at each ``x``. Its integral is ``1 - atom``.

        Returns
        -------
        array
            The densities, in the shape of ``x``.

        Examples
        --------
        >>> import spectral_lib as sl
        >>> model = sl.SpikedModel(sl.Mixture([1], [[0] * 50], [1]), sl.GaussianKernel(7), 50)
        >>> model.density([0, 1, 3]).round(2)
        array([0.  , 0.53, 0.14])
        """
        shift, unit = self._solver.expansion.shift, self._solver.expansion.unit
        z = (finite_array(x, "x") - shift) / unit
        return self._solver.bulk.density(np.asarray(z)) / abs(unit)

    @property
    def spikes(self) -> tuple[Spike, ...]:
        """The isolated eigenvalues, descending and repeated if multiple, without the trivial 0."""
        return tuple(map(self._solver.spike, self._solver.spectrum.isolated))

    @property
    def top(self) -> Spike:
        """The largest eigenvalue and its eigenvector, whether or not it is one of ``spikes``.

        With no spike above the bulk, it has the mean and the deviation of the Tracy-Widom law.
        In the limit it is then the upper edge, and its eigenvector is noise.
        """
        return self._solver.spike(0)

    @property
    def trivial(self) -> Spike:
        r"""The prediction for :math:`D^{1/2} \mathbf 1`, of eigenvalue 0 in L' and n in L.

        Its entries are to first order :math:`(1 - \frac\kappa4 s_i) / \sqrt n`, where the
        :math:`s_i` are the centred squared distances to the mean of the data, over p.
        """
        return self._solver.spike(None)

    @property
    def survival(self) -> Array:
        """For each of ``spikes``, the share of its alignment that is left at this n and p.

        It is 0 for a spike of the limit that is lost in a bulk, and 1 unless ``limit`` is set.
        """
        finite = SpikedModel(self.mixture, self.kernel, self.n) if self.limit else self
        left = {spike.index: spike.alignment + 1e-12 for spike in finite.spikes}
        return np.minimum([left.get(s.index, 0) / (s.alignment + 1e-12) for s in self.spikes], 1)

    def embedding(self, spikes: Iterable[Spike | int] | None = None) -> Mixture:
        """Return the Gaussian mixture that the rows of some unit eigenvectors follow.

        Parameters
        ----------
        spikes : sequence of Spike or int, optional
            Members of ``spikes`` or their places in it, and ``top`` or ``trivial`` if wanted. The
            default is the informative spikes. At finite n it leaves out those with under a tenth
            of the best alignment.

        Returns
        -------
        Mixture
            Its ``means[a, i]`` is the mean of eigenvector i in class a, and
            ``covariances[a, i, j]`` is the covariance there of eigenvectors i and j.
        """
        if not (indices := self._solver.indices(spikes)):
            raise ValueError("there is no embedding: no spike is chosen, or none is informative")
        return self._solver.embedding(indices)

    def error_rate(self, spikes: Iterable[Spike | int] | None = None) -> float:
        """Return the error of k-means on some unit eigenvectors, under the best relabelling.

        To run that algorithm, pass the ``index`` of each spike in ``ranks``, as in
        :func:`~spectral_lib.highdim.simulation.simulated_error`. With no informative spike, it
        takes the k - 1 leading eigenvectors, and k-means cuts their noise into similar parts.

        Parameters
        ----------
        spikes : sequence of Spike or int, optional
            As for ``embedding``.

        Returns
        -------
        float
            The expected share of points in the wrong cluster. At finite n it is a mean over a
            fixed set of draws of the eigenvectors, with a standard error near 0.004.
        """
        return self._solver.error(self._solver.indices(spikes) or list(range(len(self.sizes) - 1)))

    def __repr__(self) -> str:
        limit = ", limit=True" if self.limit else ""
        return f"SpikedModel({self.mixture!r}, {self.kernel!r}, n={self.n}{limit})"

    @property
    def coefficients(self) -> Coefficients:
        r"""The weights :math:`\kappa, \alpha, \beta` and the shift :math:`\gamma` of the limit.

        Returns
        -------
        Coefficients
            The four numbers, by name.
        """
        return coefficients(self.kernel, self.tau, self.mixture.dim)
