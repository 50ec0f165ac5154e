"""The workers and the progress bar of a simulation."""

from collections.abc import Callable
from typing import TypeVar

from joblib import Parallel, delayed
from joblib.parallel import get_active_backend
from numpy.random import Generator, SeedSequence, default_rng
from tqdm import tqdm

from spectral_lib._threads import single_threaded

Result = TypeVar("Result")


def run_in_parallel(
    experiment: Callable[[Generator], Result],
    seeds: list[SeedSequence],
    n_jobs: int | None,
    progress: bool,
) -> list[Result]:
    """Return the result for each seed, computed with one thread of linear algebra."""
    tasks = (delayed(_run)(experiment, seed) for seed in seeds)
    bar = {"total": len(seeds), "unit": "draw", "delay": 2} | (
        {} if progress else {"disable": True}
    )
    with single_threaded():
        if get_active_backend()[0].supports_return_generator:
            return list(tqdm(Parallel(n_jobs, return_as="generator")(tasks), **bar))
        return Parallel(n_jobs)(tqdm(tasks, **bar))


def _run(experiment: Callable[[Generator], Result], seed: SeedSequence) -> Result:
    with single_threaded():
        return experiment(default_rng(seed))
