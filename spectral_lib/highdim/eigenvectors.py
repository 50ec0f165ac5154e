"""An isolated eigenvalue, and what the theory predicts for its eigenvector."""

from dataclasses import dataclass, field

import numpy as np

from spectral_lib._validation import Array

__all__ = ["Spike"]

# Coordinates of a unit eigenvector below this size are rounding errors.
NEGLIGIBLE = 1e-7


@dataclass(frozen=True, eq=False)
class Spike:
    r"""An isolated eigenvalue, and the prediction for its unit eigenvector.

    The eigenvector's sign makes the first class mean that is not zero positive. Where eigenvalues
    are within a deviation or two, a sample returns a rotation of the predicted eigenvectors.

    Examples
    --------
    >>> import numpy as np
    >>> import spectral_lib as sl
    >>> mixture = sl.Mixture([0.5, 0.5], 2 * np.eye(2, 400), [1, 1])
    >>> (spike,) = sl.SpikedModel(mixture, sl.GaussianKernel(20), 400, limit=True).spikes
    >>> spike
    Spike(eigenvalue=5.21828, alignment=0.5)
    >>> spike.index, round(spike.deviation, 2)
    (0, 0.15)
    >>> (20 * spike.class_means).round(3), (400 * spike.class_variances).round(3)
    (array([ 0.707, -0.707]), array([0.5, 0.5]))
    """

    #: The eigenvalue of :math:`L'`, as a mean over samples.
    eigenvalue: float
    #: :math:`\zeta = \sum_a n_a m_a^2`, from 0 for pure noise to 1 for a vector without noise.
    alignment: float
    #: The mean :math:`m_a` of the entries in each class.
    class_means: Array = field(repr=False)
    #: The variance of the entries in each class.
    class_variances: Array = field(repr=False)
    #: Its place among the eigenvalues, from 0 for the largest. As in every ``ranks`` argument,
    #: the trivial eigenvalue is not counted, so ``trivial.index`` is None.
    index: int | None
    #: The standard deviation of the eigenvalue from sample to sample.
    deviation: float

    @property
    def is_informative(self) -> bool:
        """Whether the eigenvector's class means differ."""
        return bool(np.ptp(self.class_means) > NEGLIGIBLE * np.abs(self.class_means).max())

    def __repr__(self) -> str:
        return f"Spike(eigenvalue={self.eigenvalue:.6g}, alignment={self.alignment:.4g})"
