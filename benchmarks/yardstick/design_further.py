"""Further synthetic kinds that guided the design. Each has three variants."""

import numpy as np
from numpy.random import Generator

from benchmarks.yardstick.pieces import (
    Table,
    arc,
    ball,
    blob,
    box,
    cluttered,
    curve,
    directions,
    rotation,
    scattered,
    stroke,
    tilted,
    together,
)


def honeycomb(rng: Generator, v: int) -> Table:
    side, n, gap = [(4, 200, 4), (6, 70, 5), (7, 40, 6)][v]
    centres = gap * np.array([[i + j % 2 / 2, 0.87 * j] for i in range(side) for j in range(side)])
    return together(*(blob(rng, n, centre) for centre in centres))


def heavy_tailed_groups(rng: Generator, v: int) -> Table:
    k, dim = [(6, 2), (4, 4), (3, 15)][v]
    return together(
        *(
            c + rng.standard_normal((250, dim)) / np.sqrt(rng.chisquare(3, (250, 1)) / 3)
            for c in scattered(rng, k, dim, 7)
        )
    )


def sizes_by_a_power_law(rng: Generator, v: int) -> Table:
    centres = scattered(rng, [8, 12, 20][v], [2, 3, 10][v], 7)
    return together(*(tilted(rng, 1000 // a, c, 0.6, 1.3) for a, c in enumerate(centres, 1)))


def spreads_of_all_sizes(rng: Generator, v: int) -> Table:
    centres = scattered(rng, [5, 9, 6][v], [2, 2, 4][v], 6)
    return together(*(blob(rng, 200, c, np.exp(rng.uniform(-1.5, 0.6))) for c in centres))


def waves(rng: Generator, v: int) -> Table:
    k, n, noise = [(2, 400, 0.1), (4, 500, 0.15), (3, 150, 0.05)][v]
    wave = [curve(rng, n, lambda t: (10 * t, np.sin(10 * t)), noise) for _ in range(k)]
    return together(*(np.add(rows, [0, 1.5 * a]) for a, rows in enumerate(wave)))


def chain_links(rng: Generator, v: int) -> Table:
    k, n, noise = [(2, 500, 0.1), (4, 300, 0.07), (3, 600, 0.12)][v]
    flat = [np.c_[arc(rng, n, [1.35 * a, 0], 1, noise), rng.normal(0, noise, n)] for a in range(k)]
    return together(*(rows[:, [0, 2, 1]] if a % 2 else rows for a, rows in enumerate(flat)))


def face(rng: Generator, v: int) -> Table:
    n = [60, 150, 300][v]
    table = together(
        blob(rng, n, [-1.5, 1.5], 0.25),
        blob(rng, n, [1.5, 1.5], 0.25),
        stroke(rng, n, [[0, 0.6], [0, -0.6]], 0.15),
        arc(rng, 2 * n, [0, 0], 2.3, 0.1, (0.6, 0.9)),
        arc(rng, 5 * n, [0, 0], 4, 0.1),
    )
    return cluttered(rng, table, 0.04 * v)


def random_strokes(rng: Generator, v: int) -> Table:
    cells = [[5 * i, 5 * j] for i in range(2 + v) for j in range(2)]
    table = together(*(stroke(rng, 500, cell + rng.uniform(0, 3.9, (4, 2)), 0.4) for cell in cells))
    return cluttered(rng, table, [0, 0.08, 0.15][v])


def tiles(rng: Generator, v: int) -> Table:
    k, gap, n = [(2, 0.15, 300), (3, 0.25, 150), (2, 0.1, 800)][v]
    corners = (1 + gap) * np.array([[i, j] for i in range(k) for j in range(k)])
    return together(*(box(rng, int(n * rng.uniform(0.6, 1.4)), c, c + 1) for c in corners))


def beads(rng: Generator, v: int) -> Table:
    radii = rng.uniform(0.7, 1.3, [3, 5, 8][v])
    places = 2 * radii.cumsum() - radii
    return together(
        *(ball(rng, int(250 * r * r), [x, 0], r) for x, r in zip(places, radii, strict=True))
    )


def star(rng: Generator, v: int) -> Table:
    k = [3, 5, 7][v]
    rays = [np.array([np.cos(a), np.sin(a)]) for a in 2 * np.pi * np.arange(k) / k]
    return together(
        *(np.outer(rng.normal(4, 1.2, 200), ray) + blob(rng, 200, [0, 0], 0.25) for ray in rays)
    )


def rolled_sheets(rng: Generator, v: int) -> Table:
    def sheet(sign: int) -> np.ndarray:
        angle = np.sqrt(rng.uniform(9, 81, 1000))
        rows = np.c_[
            sign * angle * np.cos(angle), sign * angle * np.sin(angle), 8 * rng.random(1000)
        ]
        return np.pad(rows, [(0, 0), (0, 6 * v)]) + blob(rng, 1000, np.zeros(3 + 6 * v), 0.2)

    return together(sheet(1), sheet(-1))


def ratings(rng: Generator, v: int) -> Table:
    k, dim = [(3, 6), (4, 12), (5, 30)][v]
    tastes = rng.uniform(1, 5, (k, dim))
    return together(*(blob(rng, 200, taste, 0.9).round().clip(1, 5) for taste in tastes))


def yes_or_no(rng: Generator, v: int) -> Table:
    k, dim = [(2, 16), (4, 40), (6, 150)][v]
    return together(*(1.0 * (rng.random((150, dim)) < p) for p in rng.beta(1, 1.5, (k, dim))))


def topic_shares(rng: Generator, v: int) -> Table:
    k, dim = [(3, 5), (5, 20), (10, 100)][v]
    return together(
        *(
            np.sqrt(rng.dirichlet(12 * topic + 0.1, 150))
            for topic in rng.dirichlet(np.ones(dim) / 2, k)
        )
    )


def subspaces(rng: Generator, v: int) -> Table:
    k, rank, dim = [(3, 2, 10), (4, 4, 30), (3, 10, 100)][v]
    X, y = together(*(directions(rng, 250, rank) @ rotation(rng, dim)[:rank] for _ in range(k)))
    return X + 0.03 * rng.standard_normal(X.shape), y


def wide_means_in_coloured_noise(rng: Generator, v: int) -> Table:
    k, dim, size = [(2, 200, 3), (4, 500, 4.5), (8, 300, 5)][v]
    spread = np.linspace(0.5, 1.5, dim)
    return together(
        *(blob(rng, rng.integers(100, 250), c, spread) for c in size * directions(rng, k, dim))
    )


def wide_correlations(rng: Generator, v: int) -> Table:
    correlations, dim = [([0, 0.7], 200), ([0.5, -0.5], 300), ([0, 0.7, -0.7], 100)][v]
    lags = np.abs(np.subtract.outer(np.arange(dim), np.arange(dim)))
    roots = [np.linalg.cholesky(float(r) ** lags).T for r in correlations]
    return together(*(rng.standard_normal((300, dim)) @ root for root in roots))


def wide_means_and_traces(rng: Generator, v: int) -> Table:
    dim = [100, 300, 800][v]
    shift, wider = 6 * np.eye(dim)[0], np.sqrt(1 + 9 / np.sqrt(dim))
    return together(
        blob(rng, 200, 0 * shift), blob(rng, 200, shift), blob(rng, 200, 0 * shift, wider)
    )


def wide_factor_structures(rng: Generator, v: int) -> Table:
    k, n, dim, rank, power = [(2, 300, 150, 15, 5), (3, 400, 120, 12, 7), (2, 250, 400, 60, 3)][v]

    def group() -> np.ndarray:
        factors = rng.normal(0, power**0.5, (n, rank)) @ rotation(rng, dim)[:rank]
        return factors + rng.standard_normal((n, dim))

    return together(*(group() for _ in range(k)))


def one_heavy_tailed(rng: Generator, v: int) -> Table:
    return together(rng.standard_t(3, (700, [2, 8, 100][v])))


def one_solid(rng: Generator, v: int) -> Table:
    return together(ball(rng, 1200, np.zeros([2, 3, 20][v]), 1, [0.6, 0.9, 0][v]))


def one_table_of_counts(rng: Generator, v: int) -> Table:
    return together(rng.poisson([6, 2, 0.5][v], (800, [2, 5, 40][v])))


KINDS = [
    honeycomb,
    heavy_tailed_groups,
    sizes_by_a_power_law,
    spreads_of_all_sizes,
    waves,
    chain_links,
    face,
    random_strokes,
    tiles,
    beads,
    star,
    rolled_sheets,
    ratings,
    yes_or_no,
    topic_shares,
    subspaces,
    wide_means_in_coloured_noise,
    wide_correlations,
    wide_means_and_traces,
    wide_factor_structures,
    one_heavy_tailed,
    one_solid,
    one_table_of_counts,
]
