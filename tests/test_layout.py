import ast
import subprocess
import sys

import pytest

import spectral_lib
from tools.notebooks import ROOT

LAYERS = {"samples": 1, "lowdim": 2, "highdim": 2, "cluster": 3, "display": 4}
PACKAGE = ROOT / "spectral_lib"


def imported_modules(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module


@pytest.mark.parametrize("path", sorted(PACKAGE.rglob("*.py")), ids=lambda path: path.stem)
def test_imports_run_one_way(path):
    home = path.relative_to(PACKAGE).parts[0]
    for module in imported_modules(path):
        top, other, *_ = [*module.split("."), ""]
        assert home == "display" or top not in ("matplotlib", "ipywidgets", "IPython")
        if top == "spectral_lib" and other in LAYERS and other != home:
            assert LAYERS[other] < LAYERS.get(home, 0)


@pytest.mark.parametrize("path", sorted(PACKAGE.rglob("*.py")), ids=lambda path: path.stem)
def test_an_engine_serves_only_its_own_package(path):
    home = ".".join(path.relative_to(ROOT).parts)
    for module in imported_modules(path):
        owner, engine, _ = module.partition("._engine")
        assert not engine or home.startswith(f"{owner}."), module
        # The top level's engine is not for the packages beneath it.
        assert not engine or owner != "spectral_lib" or home.split(".")[1] not in LAYERS, module


def test_the_book_uses_no_engine():
    for path in [*ROOT.glob("book/*.md"), *ROOT.glob("book/*.ipynb")]:
        assert "._engine" not in path.read_text("utf-8"), path.name


def test_public_names_load_without_plotting_libraries():
    program = "import sys; from spectral_lib import *; print('matplotlib' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"


def test_every_public_name_is_documented():
    for module in (spectral_lib, spectral_lib.display):
        assert all(getattr(module, name).__doc__ for name in module.__all__)
