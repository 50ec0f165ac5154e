"""The spiked model against the mean of simulations, on random models.

Seeds below 2000 guided the design, and those reported did not. The simulations are kept in
results/predictions.json, so a rerun repeats only the predictions. Delete it to repeat them too.
"""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.linalg import toeplitz

from spectral_lib import GaussianKernel, Mixture, QuadraticKernel, SpikedModel, simulate
from spectral_lib._validation import Array
from spectral_lib.highdim.kernel_search import predicted_error
from spectral_lib.highdim.partition import k_means_labels, laplacian_eigenpairs
from spectral_lib.highdim.simulation import misclassification
from spectral_lib.kernels import Kernel

RESULTS = Path(__file__).parent / "results"
SEEDS = range(2000, 2200)
COVARIANCES = ["isotropic", "diagonal", "Toeplitz", "spiked"]


class Case(NamedTuple):
    mixture: Mixture
    kernel: Kernel
    n: int
    covariances: str
    kernels: str


def random_case(seed: int) -> Case:
    """Return 2 to 5 unequal classes, with p from 50 to 1,000, n/p from 0.25 to 8 and n <= 2,000."""
    rng = np.random.default_rng(seed)

    def between(low: float, high: float) -> float:
        return float(np.exp(rng.uniform(np.log(low), np.log(high))))

    p, k = round(between(50, 1000)), int(rng.integers(2, 6))
    n = max(round(p * between(0.25, min(8, 2000 / p))), 6 * k)
    weights = 0.3 / k + 0.7 * rng.dirichlet([3] * k)
    # From below the threshold at which a spike appears to far above it.
    strength = between(0.5, 12) * max(np.sqrt(p / n), 0.7)
    means = rng.normal(size=(k, p)) * rng.uniform(0.6, 1.4, (k, 1)) * np.sqrt(k * strength / p)
    levels = np.exp(rng.normal(size=k) * rng.choice([0, 1, 2.5]) / np.sqrt(p))
    kind = COVARIANCES[seed % 4]
    covariances = [level * _shape(kind, p, rng) for level in levels]
    mixture = Mixture(weights, means, covariances)
    if rng.random() < 0.6:
        width = between(0.35, 3)
        name = "narrow Gaussian" if width < 0.7 else "wide Gaussian"
        return Case(mixture, GaussianKernel(width * np.sqrt(p * mixture.tau / 2)), n, kind, name)
    slope = rng.choice([-1, -0.5, -0.25, 0, 0.25])
    curvature = rng.choice([0.25, 0.5, 1, 2] + [0] * bool(slope))
    kernel = QuadraticKernel(between(1.5, 4), slope, curvature, tau=mixture.tau, dim=p)
    return Case(mixture, kernel, n, kind, "parabola")


def _shape(kind: str, p: int, rng: np.random.Generator) -> Array:
    if kind == "isotropic":
        return np.ones(p)
    if kind == "diagonal":
        return 1 + rng.uniform(0.1, 0.9) * rng.uniform(-1, 1, p)
    if kind == "Toeplitz":
        return toeplitz(rng.uniform(0, 0.7) ** np.arange(p))
    factors = rng.normal(size=(p, rng.integers(1, 4))) / np.sqrt(p)
    return np.eye(p) + factors * rng.uniform(2, 12, factors.shape[1]) @ factors.T


def simulated(case: Case, seed: int) -> dict[str, float]:
    """Return the means of the top eigenvalue and of the error, and their deviations."""
    mixture, kernel, n = case[:3]
    k = mixture.n_components

    def experiment(rng: np.random.Generator) -> tuple[float, float]:
        X, y = mixture.sample(n, rng, exact_sizes=True)
        values, vectors = laplacian_eigenpairs(X, kernel, range(k - 1))
        return values[0], misclassification(y, k_means_labels(vectors, k, rng))

    draws = int(np.clip(30_000 // n, 20, 100))
    found = np.array(simulate(experiment, draws, rng=seed, progress=False))
    numbers = [*found.mean(axis=0), *found.std(axis=0, ddof=1), draws]
    names = ["top", "error", "top deviation", "error deviation", "draws"]
    return {name: float(f"{number:.5g}") for name, number in zip(names, numbers, strict=True)}


def misses(case: Case, truth: dict[str, float], *, limit: bool) -> tuple[float, float] | None:
    """Return the relative miss of the top eigenvalue and the miss of the error, or None."""
    try:
        model = SpikedModel(case.mixture, case.kernel, case.n, limit=limit)
    except ValueError:
        return None
    # An increasing straight line has the top eigenvalue 0, which counts as missed.
    top = abs(model.top.eigenvalue - truth["top"]) / max(abs(truth["top"]), 1e-9)
    return top, abs(predicted_error(model) - truth["error"])


def write_predictions() -> None:
    store = RESULTS / "predictions.json"
    truths = json.loads(store.read_text("utf-8")) if store.exists() else {}
    found: dict[str, list[list[tuple[float, float] | None]]] = {"all": []}
    for seed in SEEDS:
        case = random_case(seed)
        if str(seed) not in truths:
            try:
                truths[str(seed)] = simulated(case, seed)
            except ValueError:  # some sample has a negative degree
                truths[str(seed)] = None
        if truth := truths[str(seed)]:
            pair = [misses(case, truth, limit=limit) for limit in (False, True)]
            for group in "all", f"{case.covariances} covariances", case.kernels:
                found.setdefault(group, []).append(pair)
    entries = ",\n".join(f' "{seed}": {json.dumps(truth)}' for seed, truth in truths.items())
    store.write_text("{\n" + entries + "\n}\n", "utf-8")

    lines = [
        "| Models | Number | Refused | Top eigenvalue within 5% | Error within 0.03 "
        "| Largest miss of the error |",
        "| --- | --- | --- | --- | --- | --- |",
    ]
    for group in sorted(found, key=lambda name: (name != "all", "covariances" in name, name)):
        ours, limit = (_summary(list(column)) for column in zip(*found[group], strict=True))
        cells = [f"{one} ({other})" for one, other in zip(ours, limit, strict=True)]
        lines.append(f"| {group} | {len(found[group])} | {' | '.join(cells)} |")
    (RESULTS / "predictions.md").write_text("\n".join(lines) + "\n", "utf-8")


def _summary(rows: list[tuple[float, float] | None]) -> list[str]:
    """A model that is refused counts as missed."""
    tops, errors = np.array([row for row in rows if row]).T
    shares = np.sum(tops <= 0.05) / len(rows), np.sum(errors <= 0.03) / len(rows)
    return [str(len(rows) - len(tops)), *(f"{s:.0%}" for s in shares), f"{errors.max():.2f}"]
