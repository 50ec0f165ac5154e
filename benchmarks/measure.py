"""Find the fastest peer that is accurate enough, and time it beside the library."""

import math
import multiprocessing
import resource
import statistics
import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import psutil

Call = Callable[[], Any]
OURS = "spectral_lib"
_TIME_LIMIT = 60
_SECONDS_OF_ROUNDS = 8
#: New processes start from one that has done its imports, and nothing else.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["benchmarks.jobs"])


@dataclass
class Comparison:
    """One job: the library's call, the peers' settings, and how to judge a result."""

    ours: Call
    peers: dict[str, Call]
    #: The error of a result; lower is better.
    error: Callable[[Any], float] = lambda result: 0.0
    #: The largest error that counts as accurate, given the library's own.
    allowed: Callable[[float], float] = lambda ours: ours
    #: Whether the peers come in order of cost, so that the first accurate one is the fastest.
    ladder: bool = False
    #: Settings to report even if they are not the fastest.
    also: list[str] = field(default_factory=list)

    def call(self, name: str) -> Call:
        return self.ours if name == OURS else self.peers[name]


class Trial(NamedTuple):
    seconds: float
    error: float
    peak_bytes: int


def timed(call: Call, budget: float = 0.3) -> tuple[float, Any]:
    """Return the median time of as many calls as fill the budget in seconds, and a result."""
    times: list[float] = []
    while sum(times) < budget:
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return statistics.median(times), result


def seconds_of(call: Call) -> float:
    return timed(call)[0]


def compare(build: Callable[[], Comparison]) -> dict[str, Any]:
    """Try every setting in a process of its own, then time the best in turns with the library."""
    comparison, ours = build(), _trial(build, OURS, _TIME_LIMIT)
    if ours is None:
        raise RuntimeError("the library's call failed or ran out of time")
    allowed = comparison.allowed(ours.error)
    trials: dict[str, Trial] = {}
    for name in comparison.peers:
        # A setting that is far behind an accurate one cannot be the fastest, so it is stopped.
        times = [1.25 * trial.seconds + 2 for trial in trials.values() if trial.error <= allowed]
        limit = _TIME_LIMIT if name in comparison.also else min([*times, _TIME_LIMIT])
        if trial := _trial(build, name, limit):
            trials[name] = trial
            if comparison.ladder and trial.error <= allowed:
                break
    best = min(trials, key=lambda name: (max(trials[name].error, allowed), trials[name].seconds))

    warnings.simplefilter("ignore")
    rounds = min(7, math.ceil(_SECONDS_OF_ROUNDS / (ours.seconds + trials[best].seconds)))
    pairs = [
        (seconds_of(comparison.ours), seconds_of(comparison.call(best))) for _ in range(rounds)
    ]
    own_seconds, peer_seconds = (statistics.median(times) for times in zip(*pairs, strict=True))
    return {
        "ours": ours._replace(seconds=own_seconds)._asdict(),
        "peer": trials[best]._replace(seconds=peer_seconds)._asdict() | {"name": best},
        "ratio": statistics.median(peer / own for own, peer in pairs),
        "peer_is_accurate": trials[best].error <= allowed,
        "also": {name: trials[name].seconds / own_seconds for name in comparison.also},
    }


def _trial(build: Callable[[], Comparison], name: str, limit: float) -> Trial | None:
    receiver, sender = PROCESSES.Pipe(duplex=False)
    process = PROCESSES.Process(target=_run_trial, args=(build, name, sender))
    process.start()
    sender.close()
    try:
        receiver.recv()
        trial = receiver.recv() if receiver.poll(limit) else None
    except EOFError:
        trial = None
    process.kill()
    process.join()
    print(f"  {name}: {trial or f'failed, or took over {limit:.0f} s'}", flush=True)
    return trial


def _run_trial(build: Callable[[], Comparison], name: str, sender: Connection) -> None:
    warnings.simplefilter("ignore")
    comparison = build()
    call, before = comparison.call(name), psutil.Process().memory_info().rss
    _forget_peak()
    sender.send("started")
    start = time.perf_counter()
    result = call()
    seconds, peak = time.perf_counter() - start, _peak_bytes() - before
    if seconds < 1:
        seconds = seconds_of(call)
    sender.send(Trial(seconds, float(comparison.error(result)), max(peak, 0)))


def _forget_peak() -> None:
    """Leave out the memory that making the data took, where the system allows it."""
    if sys.platform == "linux":
        with open("/proc/self/clear_refs", "w") as file:
            file.write("5")


def _peak_bytes() -> int:
    if sys.platform == "linux":
        with open("/proc/self/status") as file:
            return 1024 * int(file.read().split("VmHWM:")[1].split()[0])
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
