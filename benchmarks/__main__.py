"""Run the benchmarks and rewrite the tables of the book's benchmark page.

Usage: python -m benchmarks [JOB ...]
"""

import argparse
import sys
import time

from benchmarks.report import write_machine
from benchmarks.schedule import SURVEYS, TIMED, run_all


def main() -> None:
    names = [*TIMED, *SURVEYS]
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("jobs", nargs="*", help=f"any of {', '.join(names)}; the default is all")
    chosen = parser.parse_args().jobs or names
    if unknown := set(chosen) - set(names):
        parser.error(f"no job is called {', '.join(unknown)}")
    start, failed = time.perf_counter(), run_all(chosen)
    write_machine()
    print(f"In all, {(time.perf_counter() - start) / 60:.1f} min")
    if failed:
        sys.exit(f"These failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
