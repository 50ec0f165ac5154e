"""The two halves of the yardstick."""

import zlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from benchmarks.yardstick import design, design_further, held_out, held_out_real, real
from spectral_lib._validation import Array, Labels


class Task(NamedTuple):
    name: str
    #: "synthetic", "high dimension", "real" or "one cloud".
    family: str
    X: Array
    #: The class of each row; -1 marks a row that is left out of the score.
    y: Labels

    @property
    def k(self) -> int:
        return len(np.unique(self.y[self.y >= 0]))


def synthetic_tasks(half: str, seed: int = 0) -> Iterator[Task]:
    """Yield the generated tables of the half "design" or "held out", with their rows shuffled."""
    for kind in {"design": design.KINDS + design_further.KINDS, "held out": held_out.KINDS}[half]:
        prefix = kind.__name__.split("_")[0]
        family = {"one": "one cloud", "wide": "high dimension"}.get(prefix, "synthetic")
        for variant in range(3):
            rng = np.random.default_rng([zlib.crc32(kind.__name__.encode()), variant, seed])
            X, y = kind(rng, variant)
            order = rng.permutation(len(X))
            name = f"{kind.__name__.replace('_', ' ')} {variant + 1}"
            yield Task(name, family, X[order].astype(float), y[order])


def tasks(half: str) -> Iterator[Task]:
    """Yield all the tables of a half."""
    yield from synthetic_tasks(half)
    for name, X, y in {"design": real.design, "held out": held_out_real.tables}[half]():
        yield Task(name, "real", X, y)
