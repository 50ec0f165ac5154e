"""How well the estimator's p-value and error estimate are calibrated."""

from collections.abc import Callable, Iterator
from itertools import product

import numpy as np
from numpy.random import Generator
from scipy.stats import norm

from benchmarks.report import write_table
from benchmarks.yardstick import held_out_real, real
from benchmarks.yardstick.pieces import Table, blob, rotation, together
from spectral_lib import KernelSpectralClustering
from spectral_lib._validation import Array
from spectral_lib.highdim.simulation import misclassification

CLOUDS: dict[str, Callable[[Generator, tuple[int, int]], Array]] = {
    "Gaussian": lambda rng, shape: rng.standard_normal(shape),
    "uniform": lambda rng, shape: rng.random(shape),
    "skewed": lambda rng, shape: rng.lognormal(size=shape),
    "heavy-tailed": lambda rng, shape: (
        rng.normal(size=shape) / rng.chisquare(3, (shape[0], 1)) ** 0.5
    ),
    "counts": lambda rng, shape: 1.0 * rng.poisson(rng.uniform(0.3, 5, shape[1]), shape),
}
DIMS = (1, 2, 5, 20, 100, 500)


def clouds(kind: str, rng: Generator, repeats: int) -> Iterator[Array]:
    """Yield tables with one peak, every second with columns of unequal scale, and turned."""
    for n, p, repeat in product((50, 200, 1000), DIMS, range(repeats)):
        X = CLOUDS[kind](rng, (n, p))
        if repeat % 2:
            X /= np.arange(1, p + 1) ** rng.uniform(0.3, 1.5)
            X = X if kind == "counts" else X @ rotation(rng, p)
        yield X


def mixture(kind: str, error: float, p: int, rng: Generator) -> Table:
    """Return 1,000 rows of classes that the best rule confuses about this often."""
    gap, origin = -2 * norm.ppf(error), np.zeros(p)
    if kind == "traces":
        spread = np.exp(gap / np.sqrt(2 * p))
        return together(blob(rng, 500, origin), blob(rng, 500, origin, spread))
    if kind == "three means":
        corners = -np.sqrt(2) * norm.ppf(error / 2) * np.exp(2j * np.pi * np.arange(3) / 3)
        centres = np.pad(np.c_[corners.real, corners.imag], [(0, 0), (0, p - 2)]) * np.sqrt(2 / 3)
        return together(*(blob(rng, 333, centre) for centre in centres))
    size = 500 if kind == "two means" else 300
    return together(blob(rng, 1000 - size, origin), blob(rng, size, gap * np.eye(p)[0]))


def write_p_values(seed: int = 2024) -> None:
    rng, rows = np.random.default_rng(seed), []
    tables = {f"one cloud, {kind}": clouds(kind, rng, 10) for kind in CLOUDS}
    for gap in (3.5, 4.5):
        pairs = (mixture("two means", norm.cdf(-gap / 2), p, rng)[0] for p in DIMS * 10)
        tables[f"two Gaussians, {gap} deviations apart"] = iter(list(pairs))
    for name, group in tables.items():
        fits = [(m.p_value_, m.n_clusters_) for m in map(KernelSpectralClustering().fit, group)]
        p, count = np.transpose(fits)
        shares = (p < 0.05, p < 0.01, count == 1)
        rows.append([name, str(len(p)), *(f"{share.mean():.1%}" for share in shares)])
    write_table("p-values", ["Tables", "How many", "p < 0.05", "p < 0.01", "One cluster"], rows)


def write_error_estimates(seed: int = 2024) -> None:
    rng, rows = np.random.default_rng(seed), []
    kinds = [*product(("two means", "unequal shares", "three means"), (2, 10, 200))]
    for kind, p in [*kinds, ("traces", 200)]:
        misses = []
        for error in np.linspace(0.005, 0.15, 30):
            X, y = mixture(kind, error, p, rng)
            model = KernelSpectralClustering(int(y.max()) + 1).fit(X)
            misses.append(model.error_estimate_ - misclassification(y, model.labels_))
        close = np.mean(np.abs(misses) <= 0.04)
        rows.append([kind, str(p), f"{close:.0%}", f"{np.mean(misses):+.3f}"])
    write_table("error-estimates", ["Mixture", "p", "Within 0.04", "Mean miss"], rows)


def write_real_errors() -> None:
    rows = []
    for name, X, y in [*real.design(), *held_out_real.tables()]:
        model = KernelSpectralClustering(len(np.unique(y))).fit(X)
        errors = (model.error_estimate_, misclassification(y, model.labels_))
        p = "< 0.001" if model.p_value_ < 0.001 else f"{model.p_value_:.2g}"
        rows.append([name, p, *(f"{error:.2f}" for error in errors)])
    write_table("error-estimates-real", ["Data", "p-value", "Estimated error", "True error"], rows)
