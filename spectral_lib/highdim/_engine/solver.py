"""The stages of one spiked model, from covariances to eigenvectors. Each is solved on first use."""

import numbers
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from spectral_lib._threads import one_blas_thread
from spectral_lib._validation import Labels
from spectral_lib.highdim._engine.bulk import Bulk
from spectral_lib.highdim._engine.covariances import Covariances, arrange
from spectral_lib.highdim._engine.draws import sampled_error
from spectral_lib.highdim._engine.modes import Spectrum
from spectral_lib.highdim.eigenvectors import Spike
from spectral_lib.highdim.equivalent import class_differences
from spectral_lib.highdim.error_rate import k_means_error
from spectral_lib.highdim.expansion import hermite_expansion, taylor_expansion
from spectral_lib.highdim.resolvent import Equations
from spectral_lib.kernels import Kernel
from spectral_lib.mixtures import Mixture

# At finite n a gap below this share of the support is filled by the fluctuations of its edges.
_NARROWEST_GAP = 0.002
# At finite n almost every spike is slightly aligned. Below this share of the best, it only harms.
_WORTH_USING = 0.1
# Up to this many features, the limit seeks its gaps without any approximation.
_SEARCHED_EXACTLY = 128


class Solver:
    """The work behind ``SpikedModel``. An eigenvector is named by its ``Spike.index``."""

    def __init__(self, mixture: Mixture, sizes: Labels, kernel: Kernel, limit: bool) -> None:
        kernel.require_dim(mixture.dim)
        self.mixture = mixture.with_feature_weights(kernel.feature_weights)
        self.sizes, self.kernel, self.limit = sizes, kernel, limit
        self.differences = class_differences(self.mixture, sizes)
        if self.differences.tau == 0:
            raise ValueError("mixture has no variance that the kernel sees, so tau is 0")
        if limit:
            self.expansion = taylor_expansion(self.differences, sizes, kernel)
        else:
            self.expansion = hermite_expansion(self.mixture, sizes, kernel)
        self._spikes: dict[int | None, Spike] = {}

    def reuse(self, other: "Solver") -> None:
        """Take over the stages that a model of another kernel has in common with this one."""
        mine, theirs = (np.asarray(solver.kernel.feature_weights) for solver in (self, other))
        if np.array_equal(mine, theirs):
            self.covariances = other.covariances
            # In the limit, all kernels with a slope have one bulk, in different units.
            if self.limit and np.array_equal(self.expansion.phi, other.expansion.phi):
                self.bulk = other.bulk

    @cached_property
    @one_blas_thread()
    def covariances(self) -> tuple[Covariances, Covariances]:
        """The form in which the equations are solved, and the form in which gaps are sought."""
        exact, cheap = arrange(self.mixture, self.differences.M, self.sizes)
        if not self.limit:
            return cheap, cheap
        return exact, exact if self.mixture.dim <= _SEARCHED_EXACTLY else cheap

    @cached_property
    def bulk(self) -> Bulk:
        exact, cheap = self.covariances
        equations = Equations(self.expansion, exact)
        searched = equations if cheap is exact else Equations(self.expansion, cheap)
        return Bulk(equations, searched, 0 if self.limit else _NARROWEST_GAP)

    @cached_property
    @one_blas_thread()
    def spectrum(self) -> Spectrum:
        return Spectrum(self.expansion, self.bulk, limit=self.limit)

    @one_blas_thread()
    def spike(self, index: int | None) -> Spike:
        """Return the same object at every call, so that ``indices`` can recognise it."""
        if index not in self._spikes:
            self._spikes[index] = self.spectrum.spike(index)
        return self._spikes[index]

    def indices(self, spikes: Iterable[Spike | int] | None) -> list[int | None]:
        """Return the index of each spike that a user chose, or else of the informative ones."""
        own, indices = [self.spike(index) for index in self.spectrum.isolated], []
        if spikes is None:
            least = 0 if self.limit else _WORTH_USING * max([0, *(s.alignment for s in own)])
            return [s.index for s in own if s.is_informative and s.alignment >= least]
        for spike in spikes if isinstance(spikes, Iterable) else [spikes]:
            is_place = isinstance(spike, numbers.Integral) and not isinstance(spike, bool)
            if isinstance(spike, Spike) and spike is self._spikes.get(spike.index):
                indices.append(spike.index)
            elif not isinstance(spike, Spike) and is_place and -len(own) <= spike < len(own):
                indices.append(own[spike].index)
            else:
                raise ValueError(
                    f"spikes must hold this model's own spikes, or places among its {len(own)}, "
                    f"not {spike!r}"
                )
        if len(set(indices)) < len(indices):
            raise ValueError("spikes names the same eigenvector twice")
        return indices

    @one_blas_thread()
    def embedding(self, indices: list[int | None]) -> Mixture:
        """Return the law of the rows of some eigenvectors. Those deep in a bulk are noise."""
        k, d, n = len(self.sizes), len(indices), self.sizes.sum()
        means, covariances = np.zeros((k, d)), np.tile(np.eye(d) / n, (k, 1, 1))
        if known := [j for j, index in enumerate(indices) if self.spectrum.has(index)]:
            moments = self.spectrum.class_moments([indices[j] for j in known])
            means[:, known], covariances[np.ix_(range(k), known, known)] = moments
        return Mixture(self.sizes / n, means, covariances)

    @one_blas_thread()
    def error(self, indices: list[int | None], draws: int = 64) -> float:
        """Return the error of k-means on some eigenvectors. The limit needs no ``draws``."""
        if len(self.sizes) == 1:
            return 0.0
        if self.limit:
            return k_means_error(self.embedding(indices))
        return sampled_error(self.spectrum, indices, draws)
