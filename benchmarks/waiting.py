"""What a reader waits for: each chapter's run, and each live slider's redraw."""

import time
from ast import literal_eval

from nbformat.v4 import new_code_cell

from benchmarks.report import duration, write_table
from tools.notebooks import CHAPTERS, FIND_SLIDERS, execute, read

# Moves every slider to two positions that it has not drawn yet.
_MOVE_SLIDERS = f"""{FIND_SLIDERS}
import time
redraws = [0.0]
for control in controls:
    control.comm = None
    times = []
    for _ in range(min(2, len(control.options) - 1)):
        start = time.perf_counter()
        control.value = (control.value + 1) % len(control.options)
        times.append(time.perf_counter() - start)
    redraws.append(sum(times) / len(times))
redraws
"""


def write_waiting() -> None:
    rows = []
    for path in CHAPTERS:
        notebook = read(path)
        notebook.cells.append(new_code_cell(_MOVE_SLIDERS))
        start = time.perf_counter()
        last = execute(notebook).cells[-1].outputs[-1]
        redraws = literal_eval(last.data["text/plain"])
        seconds = time.perf_counter() - start - 2 * sum(redraws)
        slowest = duration(max(redraws)) if max(redraws) else "no slider"
        rows.append([str(int(path.stem[:2])), duration(seconds), slowest])
        print(*rows[-1], sep=", ", flush=True)
    write_table("waiting", ["Chapter", "Run all cells", "Slowest slider's redraw"], rows)
