"""The predicted error over the plane of kernels, and the best kernel for a known mixture."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from spectral_lib._validation import Array, Seed, finite_array
from spectral_lib.highdim._engine.ranks import as_ranks
from spectral_lib.highdim.equivalent import class_differences
from spectral_lib.highdim.model import SpikedModel
from spectral_lib.highdim.simulation import clustering_error, simulate
from spectral_lib.kernels import QuadraticKernel
from spectral_lib.mixtures import Mixture, require_mixture

__all__ = ["ErrorMap", "best_kernel", "error_map", "predicted_error"]

# The default mesh, as tau f'/f and tau^2 f''/f, which do not depend on the units of the data.
SLOPES = np.array([-4, -2, -1, -0.5, -0.25, 0])
CURVATURES = np.array([0, 0.5, 1, 2, 4, 8, 16])
# Every kernel of a map gets the same random numbers, so few draws are enough to compare them.
_MAP_DRAWS = 12


def predicted_error(model: SpikedModel, ranks: Sequence[int] = ()) -> float:
    """Return the predicted error of k-means on the eigenvectors with given indices.

    ``model.error_rate()`` uses the informative spikes wherever they lie. A user without labels
    does not know which those are, and takes the largest eigenvalues. This is the error of doing
    so. A rank that falls in a bulk has an eigenvector that is noise, or at finite n mostly noise.

    Parameters
    ----------
    model : SpikedModel
        The model.
    ranks : sequence of int, optional
        The indices: 0 is the largest eigenvalue other than the trivial one, and -1 the smallest.
        The default is the k - 1 largest.

    Returns
    -------
    float
        The expected share of points in the wrong cluster.

    Examples
    --------
    >>> import numpy as np
    >>> import spectral_lib as sl
    >>> from spectral_lib.highdim.kernel_search import predicted_error
    >>> mixture = sl.Mixture([0.5, 0.5], 2 * np.eye(2, 400), [1, 1])
    >>> kernel = sl.QuadraticKernel(1, -1, 6, tau=2, dim=400)
    >>> model = sl.SpikedModel(mixture, kernel, 400, limit=True)
    >>> round(predicted_error(model), 3), round(predicted_error(model, [1]), 3)
    (0.5, 0.159)
    """
    if not isinstance(model, SpikedModel):
        raise TypeError(f"model must be a SpikedModel, not {type(model).__name__}")
    wanted = as_ranks(ranks, model.n, max(len(model.sizes) - 1, 1)) % (model.n - 1)
    return model._solver.error(np.unique(wanted).tolist())


class ErrorMap(NamedTuple):
    """The predicted error of each kernel of a mesh.

    Examples
    --------
    >>> import numpy as np
    >>> import spectral_lib as sl
    >>> from spectral_lib.highdim.kernel_search import error_map
    >>> mixture = sl.Mixture([0.5, 0.5], 2 * np.eye(2, 400), [1, 1])
    >>> found = error_map(mixture, 400, [-1, 0], [1], limit=True)
    >>> found.errors.round(2), found.best
    (array([[0.16, 0.5 ]]), QuadraticKernel(1, -1, 1, tau=2, dim=400))
    """

    #: The values of :math:`f'/f`, one for each column.
    slopes: Array
    #: The values of :math:`f''/f`, one for each row.
    curvatures: Array
    #: The errors, of shape (len(curvatures), len(slopes)), as matplotlib expects. A kernel
    #: whose degrees are negative, or scatter too much for the theory, has the error 1.
    errors: Array
    #: The limiting distance of the mixture.
    tau: float
    #: Its dimension.
    dim: int

    def kernel(self, row: int, column: int) -> QuadraticKernel:
        """Return the parabola of one entry of ``errors``.

        Returns
        -------
        QuadraticKernel
            The parabola with f = 1, and the slope and curvature of that entry.
        """
        slope, curvature = self.slopes[column], self.curvatures[row]
        return QuadraticKernel(1, slope, curvature, tau=self.tau, dim=self.dim)

    @property
    def best(self) -> QuadraticKernel:
        """The kernel of least predicted error."""
        return self.kernel(*divmod(int(self.errors.argmin()), len(self.slopes)))


def error_map(
    mixture: Mixture,
    n: int,
    slopes: ArrayLike | None = None,
    curvatures: ArrayLike | None = None,
    *,
    limit: bool = False,
) -> ErrorMap:
    r"""Predict the error of k-means on the k - 1 leading eigenvectors, over a mesh of kernels.

    Only :math:`f'/f` and :math:`f''/f` at :math:`\tau` move the eigenvectors, so the kernels form
    a plane. Each kernel takes about a tenth of a second, and its error is a mean over fewer
    draws than in :func:`predicted_error`, with a standard error near 0.01. The limit is
    quicker, but optimistic where :math:`f''` is far larger than :math:`f'`.

    Parameters
    ----------
    mixture : Mixture
        The classes. For a labelled set, use
        :func:`~spectral_lib.highdim.estimation.estimate_mixture`.
    n : int
        The number of points to cluster.
    slopes, curvatures : arrays, optional
        The values of :math:`f'/f` and :math:`f''/f`. By default they run from :math:`-4/\tau` to
        0, and from 0 to :math:`16/\tau^2`.
    limit : bool
        As for :class:`~spectral_lib.SpikedModel`.

    Returns
    -------
    ErrorMap
        The mesh and its errors.

    Examples
    --------
    >>> import numpy as np
    >>> import spectral_lib as sl
    >>> from spectral_lib.highdim.kernel_search import error_map
    >>> mixture = sl.Mixture([0.5, 0.5], np.zeros((2, 400)), [0.85, 1.15])
    >>> found = error_map(mixture, 200, [-0.5], [0.25, 2], limit=True)
    >>> found.errors.round(2).ravel(), found.best
    (array([0.5 , 0.02]), QuadraticKernel(1, -0.5, 2, tau=2, dim=400))
    """
    tau = class_differences(mixture, require_mixture(mixture).class_sizes(n)).tau
    if tau == 0:
        raise ValueError("mixture has no variance, so tau is 0")
    slopes = _axis(SLOPES / tau if slopes is None else slopes, "slopes")
    curvatures = _axis(CURVATURES / tau**2 if curvatures is None else curvatures, "curvatures")
    found = ErrorMap(slopes, curvatures, np.ones((len(curvatures), len(slopes))), tau, mixture.dim)
    model = SpikedModel(mixture, QuadraticKernel(1, 0, 0, tau=tau, dim=mixture.dim), n, limit=limit)
    for cell in np.ndindex(found.errors.shape):
        try:
            model = model.with_kernel(found.kernel(*cell))
        except ValueError:
            continue
        found.errors[cell] = model._solver.error(list(range(mixture.n_components - 1)), _MAP_DRAWS)
    return found


def best_kernel(
    mixture: Mixture,
    n: int,
    *,
    draws: int = 8,
    rng: Seed = 0,
    n_jobs: int | None = None,
    limit: bool = False,
) -> QuadraticKernel:
    """Return the kernel whose k - 1 leading eigenvectors cluster n points of a mixture best.

    The theory picks a curvature for each slope of the default :func:`error_map`. Simulation then
    decides among those few, on the same ``draws`` samples, since the theory's accuracy varies
    with the slope. ``rng`` and ``n_jobs`` are those of :func:`~spectral_lib.simulate`, and
    ``limit`` is that of :class:`~spectral_lib.SpikedModel`.

    Returns
    -------
    QuadraticKernel
        The parabola with the least simulated error.

    Examples
    --------
    >>> import numpy as np
    >>> import spectral_lib as sl
    >>> from spectral_lib.highdim.kernel_search import best_kernel
    >>> mixture = sl.Mixture([0.5, 0.5], np.zeros((2, 200)), [0.8, 1.2])
    >>> kernel = best_kernel(mixture, 100, draws=2, limit=True)
    >>> kernel  # with f'' above f'^2, it weighs the traces
    QuadraticKernel(1, -0.5, 4, tau=2, dim=200)
    """
    found = error_map(mixture, n, limit=limit)
    kernels = [found.kernel(row, column) for column, row in enumerate(found.errors.argmin(axis=0))]

    def experiment(generator: np.random.Generator) -> list[float]:
        X, y = mixture.sample(n, generator, exact_sizes=True)
        return [
            clustering_error(X, y, kernel, generator) if kernel(X).sum(axis=1).min() > 0 else 1.0
            for kernel in kernels
        ]

    errors = np.mean(simulate(experiment, draws, rng=rng, n_jobs=n_jobs), axis=0)
    return kernels[errors.argmin()]


def _axis(values: ArrayLike, name: str) -> Array:
    axis = finite_array(values, name).copy()
    if axis.ndim != 1 or axis.size == 0:
        raise ValueError(f"{name} must be a list of at least one number, not shape {axis.shape}")
    return axis
