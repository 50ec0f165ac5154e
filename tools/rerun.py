"""Rerun chapters as readers do: with other seeds, changed parameters and their own answers.

Usage: python -m tools.rerun [CHAPTER.ipynb ...] [--seeds 1 2 3] [--changes]
"""

import argparse
import ast
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from tools.notebooks import CHAPTERS, FIND_SLIDERS, code_cells, execute, read, tags

_INVITATION = re.compile(r"^(\w+) = .*#.*; try (.*)$", re.MULTILINE)

_MOVE_SLIDERS = f"""{FIND_SLIDERS}
for control in controls:
    control.index = 0
    control.index = len(control.options) - 1
"""

#: A cell's code, and how its output must begin. With None it only has to run.
Step = tuple[str, str | tuple[str, ...] | None]


def invited_changes(chapter: NotebookNode) -> list[tuple[str, Any]]:
    """Return each name and value that the parameter cell invites a reader to try."""
    text = "\n".join(cell.source for cell in code_cells(chapter, "parameters"))
    return [
        (name, value)
        for name, values in _INVITATION.findall(text)
        for value in ast.literal_eval(f"[{values}]")
    ]


def _lesson(chapter: NotebookNode, values: dict[str, Any]) -> Iterator[Step]:
    for cell in code_cells(chapter):
        if not tags(cell) & {"starter", "check", "solution"}:
            yield cell.source, None
        if "parameters" in tags(cell):
            yield "\n".join(f"{name} = {value!r}" for name, value in values.items()), None


def _exercises(chapter: NotebookNode) -> Iterator[Step]:
    pairs = zip(code_cells(chapter, "starter"), code_cells(chapter, "check"), strict=True)
    # No solution has run yet, so a check cannot lean on its names.
    for starter, check in pairs:
        yield starter.source, None
        yield check.source, ("WrongAnswer: No answer yet", "WrongAnswer: Not yet")
        for wrong in check.metadata.wrong_answers:
            yield wrong, None
            yield check.source, "WrongAnswer: Not yet"
    waiting: list[Step] = []
    for cell in chapter.cells:
        if "check" in tags(cell):
            waiting.append((cell.source, "Correct."))
        elif cell.cell_type == "code" and "solution" in tags(cell):
            yield cell.source, None
        elif "{solution-end}" in cell.source:
            yield from waiting
            waiting = []


def faults(path: Path, values: dict[str, Any], *, medium: str) -> list[str]:
    """Run the lesson, its sliders and its exercises with these parameters, and list what fails."""
    chapter = read(path)
    steps = [*_lesson(chapter, values), (_MOVE_SLIDERS, None), *_exercises(chapter)]
    chapter.cells = [new_code_cell(source) for source, _ in steps]
    cells = execute(chapter, medium=medium, allow_errors=True).cells
    found = []
    for cell, (_, expected) in zip(cells, steps, strict=True):
        errors = [f"{out.ename}: {out.evalue}" for out in cell.outputs if "ename" in out]
        said = "".join(errors or [out.get("text", "") for out in cell.outputs])
        if errors if expected is None else not said.startswith(expected):
            found.append(f"{said.strip()}\n    in: {cell.source[:200]!r}")
    return found


def faults_with_seed(path: Path, seed: int) -> list[str]:
    """Every claim must hold for another seed."""
    return faults(path, {"seed": seed}, medium="test")


def faults_with_change(path: Path, name: str, value: Any) -> list[str]:
    """A claim may lapse when a reader changes a parameter, but nothing may raise."""
    return faults(path, {name: value}, medium="reader")


def _runs(path: Path, options: argparse.Namespace) -> Iterator[tuple[str, list[str]]]:
    for seed in options.seeds:
        yield f"seed = {seed}", faults_with_seed(path, seed)
    for name, value in invited_changes(read(path)) if options.changes else []:
        yield f"{name} = {value!r}", faults_with_change(path, name, value)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chapters", nargs="*", type=Path, default=CHAPTERS)
    parser.add_argument("--seeds", nargs="*", type=int, default=[1])
    parser.add_argument("--changes", action="store_true")
    options, failed = parser.parse_args(), False
    for path in options.chapters:
        for setting, found in _runs(path, options):
            print(f"{path.stem}, {setting}:", *found or ["ok"], sep="\n  ", flush=True)
            failed |= bool(found)
    sys.exit(failed)
