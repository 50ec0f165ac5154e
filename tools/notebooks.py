"""Find, read and run the chapters."""

import os
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbformat import NotebookNode

from spectral_lib.display.medium import MEDIUM_VARIABLE

ROOT = Path(__file__).resolve().parents[1]
CHAPTERS = sorted((ROOT / "book").glob("*.ipynb"))
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}
#: The first cell of each chapter, which only someone who opens the source sees.
SOURCE_NOTE = (
    "**This is the chapter's source.** For a copy with captions, citations and links, run "
    "`make lab`, or `python -m tools.editions notebooks` and open the folder `notebooks`."
)
#: Code for a last cell, which lists the notebook's live sliders as ``controls``.
FIND_SLIDERS = """
import gc, ipywidgets
controls = [x for x in gc.get_objects() if type(x) is ipywidgets.SelectionSlider]
"""


def read(path: Path) -> NotebookNode:
    return nbformat.read(path, as_version=4)


def tags(cell: NotebookNode) -> set[str]:
    return set(cell.metadata.get("tags", []))


def code_cells(notebook: NotebookNode, tag: str | None = None) -> list[NotebookNode]:
    """Return the code cells, or only those with the tag."""
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    return [cell for cell in cells if tag is None or tag in tags(cell)]


def execute(
    notebook: NotebookNode, *, medium: str = "test", allow_errors: bool = False
) -> NotebookNode:
    """Run every cell in a new kernel, and store the outputs in ``notebook``."""
    return NotebookClient(
        notebook,
        timeout=600,
        allow_errors=allow_errors,
        record_timing=False,
        store_widget_state=False,
        coalesce_streams=True,
    ).execute(env=os.environ | {MEDIUM_VARIABLE: medium, "TQDM_DISABLE": "1"})
