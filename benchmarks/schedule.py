"""All the jobs: first those that need the machine to themselves, and then the rest side by side."""

import json
import time
import traceback
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from threadpoolctl import threadpool_limits

from benchmarks.calls import write_calls
from benchmarks.graphs import write_graphs
from benchmarks.growth import growth
from benchmarks.jobs import JOBS
from benchmarks.measure import PROCESSES, compare
from benchmarks.predictions import write_predictions
from benchmarks.report import RESULTS, write_comparisons, write_growth
from benchmarks.sizes import write_sizes
from benchmarks.trust import write_error_estimates, write_p_values, write_real_errors
from benchmarks.waiting import write_waiting
from benchmarks.yardstick.score import write_yardstick


def _write_comparison(name: str) -> None:
    store, result = RESULTS / "comparisons.json", compare(JOBS[name].build)
    print(f"  the peer takes {result['ratio']:.3g} times as long", flush=True)
    measured = json.loads(store.read_text("utf-8")) | {name: result}
    store.write_text(json.dumps(measured, indent=1) + "\n", "utf-8")
    write_comparisons(measured)


#: These read the clock, and have the default number of threads.
TIMED: dict[str, Callable[[], None]] = {
    "sizes": write_sizes,
    **{name: partial(_write_comparison, name) for name in JOBS},
    "growth": lambda: write_growth(growth()),
    "calls": write_calls,
    "waiting": write_waiting,
}
#: These measure accuracy or processor time, on one thread each. The longest come first.
SURVEYS: dict[str, Callable[[], None]] = {
    "predictions": write_predictions,
    "graphs": write_graphs,
    "design": partial(write_yardstick, "design"),
    "held-out": partial(write_yardstick, "held out"),
    "p-values": write_p_values,
    "error-estimates": write_error_estimates,
    "real-errors": write_real_errors,
}


def _succeeds(name: str) -> bool:
    """Run a job, and print its time. A failure must not cost the results of the others."""
    start = time.perf_counter()
    try:
        with threadpool_limits(1 if name in SURVEYS else None):
            (TIMED | SURVEYS)[name]()
    except Exception:
        traceback.print_exc()
        return False
    print(f"{name} took {time.perf_counter() - start:.0f} s", flush=True)
    return True


def run_all(chosen: list[str]) -> list[str]:
    """Run the jobs, and return the names of those that failed."""
    failed = [name for name in TIMED if name in chosen and not _succeeds(name)]
    surveys = [name for name in SURVEYS if name in chosen]
    with ProcessPoolExecutor(mp_context=PROCESSES) as pool:
        results = zip(surveys, pool.map(_succeeds, surveys), strict=True)
        return failed + [name for name, succeeded in results if not succeeded]
