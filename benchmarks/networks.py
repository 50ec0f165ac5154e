"""Labelled graphs and documents, drawn from models or read from installed packages."""

import ast
from collections import Counter, defaultdict
from collections.abc import Iterator
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
from scipy.sparse import csr_array
from sklearn import datasets
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import pairwise_distances
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import scale

from spectral_lib._validation import Labels
from spectral_lib.datasets import mnist

Named = tuple[str, Any, Labels]


def block_model(
    sizes: list[int], degree: float, contrast: float, spread: float = 0.8, seed: int = 0
) -> tuple[csr_array, Labels]:
    """Return a block model with log-normal popularities, as in Chapter 12, and its classes."""
    rng = np.random.default_rng(seed)
    classes, n = np.repeat(np.arange(len(sizes)), sizes), sum(sizes)
    popularity = rng.lognormal(0, spread, n).cumsum()
    borders = np.r_[0, popularity[np.cumsum(sizes) - 1]]
    start, end, coin = rng.random((3, int(n * degree / 2)))
    i = np.searchsorted(popularity, start * popularity[-1])
    within = borders[classes[i]] + end * np.diff(borders)[classes[i]]
    j = np.searchsorted(popularity, np.where(coin < contrast, within, end * popularity[-1]))
    return _linked(i, j, n), classes


def citations(
    sizes: list[int], cited: float, astray: float, breadth: float, seed: int = 0
) -> tuple[csr_array, Labels]:
    """Grow a graph in which a field has about ``breadth`` topics, and papers copy references.

    A paper cites its topic, its field or, with the chance ``astray``, any paper. It prefers those
    that are much cited. The graph has triangles, long trees and many small components.
    """
    rng = np.random.default_rng(seed)
    fields = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    topics = rng.geometric(1 / breadth, len(fields))
    urns: dict[Any, list[int]] = defaultdict(list)
    references: list[list[int]] = []
    for paper, (field, topic) in enumerate(zip(fields, topics, strict=True)):
        own: list[int] = []
        for _ in range(rng.geometric(1 / cited)):
            scope = rng.choice(3, p=[astray, 0.2, 0.8 - astray])
            urn = urns[(None, field, (field, topic))[scope]]
            if own and references[own[-1]] and rng.random() < 0.3:
                urn = references[own[-1]]
            own += [urn[rng.integers(len(urn))]] if urn else []
        references.append(own)
        for other in [paper, *own]:
            for key in None, fields[other], (fields[other], topics[other]):
                urns[key].append(other)
    i = np.repeat(np.arange(len(fields)), [len(own) for own in references])
    K = _linked(i, np.concatenate(references), len(fields))
    linked = np.flatnonzero(K.sum(axis=1))
    return K[linked][:, linked], fields[linked]


def institution(
    sizes: list[int], degree: float, within: float, spread: float, seed: int = 0
) -> tuple[csr_array, Labels]:
    """Return letters among departments, which differ in how much they keep to themselves.

    A department has teams, and writes more to those near it. Its busiest members write to everyone.
    """
    rng = np.random.default_rng(seed)
    classes, n = np.repeat(np.arange(len(sizes)), sizes), sum(sizes)
    activity = rng.gamma(spread**-2, size=n) * rng.lognormal(0, spread / 3, len(sizes))[classes]
    loyalty = rng.beta(8 * within, 8 * (1 - within), len(sizes))[classes]
    loyalty /= 1 + (activity / np.quantile(activity, 0.95)) ** 4
    sites, desks = rng.normal(size=(len(sizes), 2))[classes], rng.normal(size=(n, 2))
    inside = (classes[:, None] == classes) * np.exp(-pairwise_distances(desks))
    rates = np.zeros((n, n))
    for share, nearness in (loyalty, inside), (1 - loyalty, np.exp(-pairwise_distances(sites))):
        weights = nearness * activity * share
        rates += (activity * share / weights.sum(axis=1))[:, None] * weights
    i, j = np.nonzero(rng.poisson(rates * degree * n / 2 / rates.sum()))
    return _linked(i, j, n), classes


def lfr(
    n: int, degree: float, mixing: float, smallest: int, largest: int, seed: int = 0
) -> tuple[csr_array, Labels]:
    """Return a graph with power laws for the degrees and the classes' sizes, in the manner of LFR.

    The share ``mixing`` of each node's links leads to any node.
    """
    rng = np.random.default_rng(seed)
    ends = np.exp(rng.uniform(np.log(smallest), np.log(largest), n)).cumsum()
    classes = np.searchsorted(ends * n / ends[np.searchsorted(ends, n)], np.arange(n) + 0.5)
    degrees = np.minimum(1 + rng.pareto(1.5, n), 20)
    stubs = np.repeat(np.arange(n), np.round(degrees * degree / degrees.mean()).astype(int))
    pools = np.where(rng.random(len(stubs)) < mixing, -1, classes[stubs])
    stubs = stubs[np.lexsort([rng.random(len(stubs)), pools])]
    return _linked(stubs[:-1:2], stubs[1::2], n), classes


def _linked(i: Any, j: Any, n: int) -> csr_array:
    # scikit-learn's solvers want 32-bit indices.
    i, j = np.array([i, j], dtype=np.int32)
    links = csr_array((np.not_equal(i, j), (i, j)), shape=(n, n))
    return csr_array(links + links.T, dtype=float)


def _modules(package: str) -> Iterator[tuple[str, str, ast.Module]]:
    """Yield the name, the parent and the code of each module in a subpackage, tests aside."""
    spec = find_spec(package)
    assert spec is not None and spec.origin is not None
    root = Path(spec.origin).parent
    for path in sorted(root.glob("*/**/*.py")):
        *folders, stem = path.relative_to(root).with_suffix("").parts
        if not {"tests", "externals", "_vendor"} & set(folders):
            parent = ".".join([package, *folders])
            name = parent if stem == "__init__" else f"{parent}.{stem}"
            yield name, parent, ast.parse(path.read_bytes())


def _subpackages(package: str, names: list[str], fewest: int) -> tuple[Labels, Labels]:
    """Return the places of the names whose subpackage has enough of them, and their classes."""
    owners = [name.removeprefix(package).split(".")[1] for name in names]
    sizes = Counter(owners)
    kept = np.flatnonzero([sizes[owner] >= fewest for owner in owners])
    return kept, np.unique(np.array(owners)[kept], return_inverse=True)[1]


def imports(package: str) -> Named:
    """Link two modules if one imports the other. Their classes are their subpackages."""
    modules = list(_modules(package))
    place = {name: i for i, (name, _, _) in enumerate(modules)}
    pairs = []
    for name, parent, code in modules:
        for node in ast.walk(code):
            if isinstance(node, ast.ImportFrom):
                source = resolve_name("." * node.level + (node.module or ""), parent)
                for alias in node.names:
                    target = place.get(f"{source}.{alias.name}", place.get(source))
                    pairs += [] if target is None else [(place[name], target)]
    kept, classes = _subpackages(package, list(place), 8)
    i, j = np.transpose(pairs)
    return f"imports of {package}", _linked(i, j, len(place))[kept][:, kept], classes


def calls(package: str) -> Named:
    """Link two functions or classes if one names the other, as papers cite papers.

    Their classes are their subpackages. Those with no link, or a name used twice, are left out.
    """
    found = [
        (module, node)
        for module, _, code in _modules(package)
        for node in code.body
        if isinstance(node, ast.FunctionDef | ast.ClassDef)
    ]
    uses = Counter(node.name for _, node in found)
    place = {node.name: i for i, (_, node) in enumerate(found) if uses[node.name] == 1}
    pairs = [
        (i, place[word.id])
        for i in place.values()
        for word in ast.walk(found[i][1])
        if isinstance(word, ast.Name) and word.id in place
    ]
    i, j = np.transpose(pairs)
    K = _linked(i, j, len(found))
    linked = np.flatnonzero(K.sum(axis=1))
    kept, classes = _subpackages(package, [found[i][0] for i in linked], len(linked) // 30)
    return f"calls in {package}", K[linked[kept]][:, linked[kept]], classes


def docstrings(package: str, subpackages: str) -> Named:
    """Return TF-IDF rows of the longer docstrings. Their classes are their subpackages."""
    texts: dict[str, int] = {}
    wanted = subpackages.split()
    for name, _, code in _modules(package):
        if (owner := name.removeprefix(package).split(".")[1]) in wanted:
            for node in ast.walk(code):
                if isinstance(node, ast.FunctionDef | ast.ClassDef):
                    texts[ast.get_docstring(node) or ""] = wanted.index(owner)
    texts = {text: owner for text, owner in texts.items() if len(text) > 300}
    rows = TfidfVectorizer(stop_words="english", min_df=2, sublinear_tf=True).fit_transform(texts)
    return f"{package}: {', '.join(wanted)}", rows, np.array(list(texts.values()))


def networks() -> Iterator[Named]:
    club = nx.karate_club_graph()
    sides = np.array([club.nodes[i]["club"] == "Officer" for i in club], dtype=int)
    yield "karate club", nx.to_numpy_array(club, weight=None), sides
    yield "karate club, weighted", nx.to_numpy_array(club), sides
    large = ["sklearn", "scipy", "skimage", "networkx", "pandas.core", "sphinx", "numpy", "dask"]
    large += ["distributed", "prompt_toolkit", "sqlalchemy", "fontTools"]
    yield from map(imports, [*large, "IPython", "docutils", "mlxtend", "pyamg", "jedi"])
    yield from map(calls, large)


def held_out_networks() -> Iterator[Named]:
    packages = ("Cython", "mypy", "mypyc", "nbconvert", "pybtex", "matplotlib", "jupyter_server")
    for package in (*packages, "markdown_it", "mpmath", "narwhals"):
        yield imports(package)
        yield calls(package)


def _uneven(smallest: int, largest: int, k: int) -> list[int]:
    return [int(size) for size in np.geomspace(smallest, largest, k)]


def lifelike() -> Iterator[Named]:
    yield "citations, 7 fields", *citations(_uneven(180, 800, 7), 2.6, 0.15, 3)
    yield "citations, many components", *citations(_uneven(250, 700, 6), 1.6, 0.2, 15)
    yield "citations, dense", *citations(_uneven(150, 1200, 8), 8, 0.15, 2)
    yield "letters, 40 departments", *institution(_uneven(3, 100, 40), 36, 0.42, 1)
    yield "a league", *institution(_uneven(6, 14, 12), 14, 0.65, 0.15)
    yield "two camps", *institution([580, 640], 30, 0.85, 1.4)
    yield "LFR, small classes", *lfr(1000, 15, 0.55, 10, 100)
    yield "LFR, sparse", *lfr(3000, 6, 0.4, 50, 800)


def held_out_lifelike() -> Iterator[Named]:
    yield "citations, 3 fields", *citations([4000, 7000, 8000], 2.4, 0.2, 8, seed=101)
    yield "citations, 5 fields", *citations(_uneven(100, 900, 5), 2, 0.12, 6, seed=102)
    yield "citations, 12 fields", *citations(_uneven(60, 700, 12), 5, 0.2, 2, seed=103)
    yield "letters, 30 departments", *institution(_uneven(4, 120, 30), 28, 0.5, 1.1, seed=104)
    yield "a league of 9", *institution(_uneven(7, 16, 9), 13, 0.7, 0.1, seed=105)
    yield "three camps", *institution([40, 300, 400], 20, 0.8, 1.2, seed=106)
    yield "a small society", *institution([12, 18, 35], 8, 0.8, 0.6, seed=107)
    yield "LFR, 500 nodes", *lfr(500, 10, 0.45, 15, 120, seed=108)
    yield "LFR, 8,000 nodes", *lfr(8000, 8, 0.5, 100, 2000, seed=109)


def block_models() -> Iterator[Named]:
    for name, sizes, degree, contrast in [
        ("2 classes, near the threshold", [5000] * 2, 3, 0.5),
        ("2 classes, very sparse", [2000] * 2, 2, 0.85),
        ("2 classes, small", [20, 40], 5, 0.85),
        ("2 classes, 1 to 5", [500, 2500], 8, 0.7),
        ("4 classes, near the threshold", [1500] * 4, 6, 0.4),
        ("7 classes, uneven", [180, 220, 300, 350, 420, 430, 800], 4, 0.75),
        ("12 classes, small", [10] * 12, 12, 0.7),
        ("30 classes, uneven", _uneven(8, 110, 30), 30, 0.4),
    ]:
        yield name, *block_model(sizes, degree, contrast)


def similarities() -> Iterator[Named]:
    wine = datasets.load_wine(return_X_y=True)
    classes = np.repeat(np.arange(3), 150)
    noise = np.random.default_rng(0).normal(size=(450, 300))
    tables = {
        "moons": (*datasets.make_moons(600, noise=0.07, random_state=0), 0.01),
        "circles": (*datasets.make_circles(600, noise=0.05, factor=0.5, random_state=0), 0.01),
        "uneven blobs": (
            *datasets.make_blobs([400, 100, 50], center_box=(-15, 15), random_state=1),
            0.1,
        ),
        "300 features": (noise + 3.5 * np.eye(3, 300)[classes], classes, 1),
        "iris": (*datasets.load_iris(return_X_y=True), 0.1),
        "wine": (scale(wine[0]), wine[1], 0.5),
        "digits": (*datasets.load_digits(return_X_y=True), 0.1),
        "MNIST 0 to 4": (*mnist(range(5)), 0.2),
    }
    for name, (X, y, width) in tables.items():
        squares = pairwise_distances(X, metric="sqeuclidean")
        yield f"{name}, Gaussian", np.exp(-squares / (width * np.median(squares))), y
        near = kneighbors_graph(X, 10)
        yield f"{name}, 10 neighbours", (near + near.T) / 2, y


def documents() -> Iterator[Named]:
    yield docstrings("scipy", "signal stats optimize")
    yield docstrings("scipy", "linalg special interpolate ndimage spatial")
    yield docstrings("sklearn", "metrics linear_model datasets")
    yield docstrings("networkx", "generators readwrite drawing")
    yield docstrings("numpy", "polynomial ma linalg fft")
    yield docstrings("skimage", "color morphology transform filters")
    yield docstrings("dask", "array dataframe bag")
    yield docstrings("pandas.core", "strings window groupby reshape")
    yield docstrings("pyamg", "krylov relaxation aggregation gallery")
    yield docstrings("sqlalchemy", "orm engine dialects")


def held_out_documents() -> Iterator[Named]:
    yield docstrings("matplotlib", "axes backends projections tri")
    yield docstrings("IPython", "core lib utils")
    yield docstrings("mpmath", "calculus functions matrices")
    yield docstrings("fontTools", "misc pens ufoLib varLib")
    yield docstrings("prompt_toolkit", "application layout completion styles")
