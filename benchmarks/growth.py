"""How time grows with the number of rows."""

import warnings
from collections.abc import Callable
from functools import partial

from benchmarks.clustering import CLASSES, five_classes, scikit_learn
from benchmarks.measure import seconds_of
from benchmarks.spectra import KERNEL, dense_eigenvalues, overlapping_sample
from spectral_lib import DynamicClustering, KernelSpectralClustering, sample_spectrum
from spectral_lib._validation import Array

SIZES = [300, 1000, 3000, 10_000, 30_000, 100_000, 300_000, 1_000_000]


def _curve(
    call: Callable[[Array], object], data: Callable[[int], Array], largest: int
) -> list[tuple[int, float]]:
    call(data(SIZES[0]))
    return [(n, seconds_of(partial(call, data(n)))) for n in SIZES if n <= largest]


def growth() -> dict[str, dict[str, list[tuple[int, float]]]]:
    """Return the pairs (n, seconds) of each curve of each panel."""
    warnings.simplefilter("ignore")
    spectrum = partial(sample_spectrum, kernel=KERNEL, count=10)
    line, plane = partial(overlapping_sample, p=1), partial(overlapping_sample, p=2)
    peer = partial(scikit_learn, solver="amg", assign="cluster_qr", affinity="nearest_neighbors")

    def table(n: int) -> Array:
        return five_classes(n, 10)[0]

    return {
        "Ten eigenpairs of a sample": {
            "sample_spectrum, p = 1": _curve(spectrum, line, 10**6),
            "sample_spectrum, p = 2": _curve(spectrum, plane, 10**6),
            "dense matrix, eigsh": _curve(dense_eigenvalues, line, 10**4),
        },
        "Five clusters, p = 10": {
            "KernelSpectralClustering": _curve(KernelSpectralClustering(CLASSES).fit, table, 10**6),
            "DynamicClustering": _curve(DynamicClustering(CLASSES).fit, table, 10**6),
            "scikit-learn, amg": _curve(peer, table, 30_000),
        },
    }
