"""The synthetic kinds that were first run when the design was frozen. Each has three variants."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.spatial import KDTree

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
from spectral_lib._validation import Array


def _thinned(rows: Array, spacing: float) -> Array:
    """Drop each row within ``spacing`` of one kept before it, as a hand that dots a shape does."""
    tree, kept = KDTree(rows), np.ones(len(rows), dtype=bool)
    for i, row in enumerate(rows):
        if kept[i]:
            kept[tree.query_ball_point(row, spacing)] = False
            kept[i] = True
    return rows[kept]


def _dotted(rng: Generator, n: int, corners: Any, noise: float) -> Array:
    """Points at equal steps along a broken line."""
    corners = np.asarray(corners, dtype=float)
    ends = np.r_[0, np.linalg.norm(np.diff(corners, axis=0), axis=1).cumsum()]
    places = np.linspace(0, ends[-1], n, endpoint=False)
    points = np.column_stack([np.interp(places, ends, column) for column in corners.T])
    return points + noise * rng.standard_normal(points.shape)


def _island(rng: Generator, n: int, centre: Any, radius: float) -> Array:
    """Uniform within a wavy coast that stays inside ``radius``."""
    rows = ball(rng, n, [0, 0], 1)
    angles, phases = np.arctan2(rows[:, 1], rows[:, 0]), rng.uniform(0, 2 * np.pi, 2)
    coast = 0.8 + 0.12 * np.cos(2 * angles + phases[0]) + 0.08 * np.cos(3 * angles + phases[1])
    return centre + radius * rows[np.linalg.norm(rows, axis=1) < coast]


def _polygon(sides: int, centre: Any, radius: Any) -> Array:
    angles = 2 * np.pi * (np.arange(sides + 1) + 0.5) / sides
    return centre + radius * np.c_[np.sin(angles), -np.cos(angles)]


def _with_unscored(table: Table, rows: Array) -> Table:
    return np.vstack([table[0], rows]), np.r_[table[1], np.full(len(rows), -1)]


def _unit(rows: Array) -> Array:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def sunflower(rng: Generator, v: int) -> Table:
    k, n, step = [(13, 60, 3.2), (34, 120, 2.7), (60, 120, 2.4)][v]
    seeds = step * np.sqrt(np.arange(k) + 0.5) * np.exp(2.39996j * np.arange(k))
    return together(
        *(tilted(rng, int(n * rng.uniform(0.6, 1.4)), [z.real, z.imag], 0.8, 1.1) for z in seeds)
    )


def groups_along_a_road(rng: Generator, v: int) -> Table:
    k, n, gap = [(9, 40, 6), (24, 100, 4.6), (45, 200, 5.2)][v]
    headings = 1.2 * np.sin(0.45 * np.arange(k))
    steps = gap * rng.uniform(0.9, 1.3, (k, 1)) * np.c_[np.cos(headings), np.sin(headings)]
    return together(*(blob(rng, n, centre) for centre in steps.cumsum(axis=0)))


def bent_groups(rng: Generator, v: int) -> Table:
    k, n, dim, gap = [(6, 100, 2, 7), (16, 250, 2, 5.5), (7, 120, 4, 5.5)][v]

    def bent() -> Array:
        rows = blob(rng, n, np.zeros(dim), np.r_[1.5, np.full(dim - 1, 0.5)])
        rows[:, 1] += rng.uniform(0.1, 0.35) * (rows[:, 0] ** 2 - 2.25)
        return rows @ rotation(rng, dim)

    return together(*(centre + bent() for centre in scattered(rng, k, dim, gap)))


def town_and_villages(rng: Generator, v: int) -> Table:
    k, town, village, reach = [(3, 300, 30, 4.5), (6, 3000, 100, 4.2), (9, 800, 70, 3.6)][v]
    angles = 2 * np.pi * (np.arange(k) + rng.uniform(-0.15, 0.15, k)) / k
    centres = reach * rng.uniform(1, 1.3, (k, 1)) * np.c_[np.cos(angles), np.sin(angles)]
    return together(blob(rng, town, [0, 0]), *(tilted(rng, village, c, 0.15, 0.4) for c in centres))


def stippled_patches(rng: Generator, v: int) -> Table:
    if v == 0:
        patches = [([0, 0], 2, 0.25), ([4.2, 0.5], 2, 0.25), ([2, 7], 4.5, 0.8)]
        return together(*(_thinned(_island(rng, 1500, c, r), step) for c, r, step in patches))
    if v == 1:
        field, centres = box(rng, 3000, [0, 0], [16, 10]), np.array([[4.5, 5], [11.5, 5]])
        field = field[KDTree(centres).query(field)[0] > 2.6]
        cores = [_thinned(ball(rng, 1500, centre, 2.2), 0.25) for centre in centres]
        return together(_thinned(field, 0.75), *cores)
    corners = np.array([[0, 0], [6.8, 0], [0, 5], [6.8, 5]])
    return together(
        *(
            _thinned(box(rng, 4000, corner, np.add(corner, [6, 4])), step)
            for corner, step in zip(corners, [0.15, 0.3, 0.45, 0.2], strict=True)
        )
    )


def stippled_islands(rng: Generator, v: int) -> Table:
    k, gap, step = [(4, 2.0, 0.17), (8, 1.85, 0.13), (14, 1.8, 0.09)][v]
    radii = rng.uniform(0.6, 1.5, k)
    centres = [np.zeros(2)]
    while len(centres) < k:
        a, host = len(centres), rng.integers(len(centres))
        reach = gap * (radii[:a] + radii[a]) / 2
        trial = centres[host] + 1.001 * reach[host] * directions(rng, 1, 2)[0]
        if (np.linalg.norm(centres - trial, axis=1) >= reach).all():
            centres.append(trial)
    return together(
        *(_thinned(_island(rng, 3000, c, r), step) for c, r in zip(centres, radii, strict=True))
    )


def pinwheel(rng: Generator, v: int) -> Table:
    k, n, twist, width = [(5, 100, 1.2, 0.12), (3, 600, 3.2, 0.19), (7, 400, 1.6, 0.12)][v]

    def arm(a: int) -> Array:
        radii = 0.6 + 3.4 * rng.beta(1.5, 2, n)
        angles = 2 * np.pi * a / k + twist * np.log(radii) + rng.normal(0, width, n)
        return radii[:, None] * np.c_[np.cos(angles), np.sin(angles)]

    return together(*map(arm, range(k)))


def interlocking_shapes(rng: Generator, v: int) -> Table:
    if v == 0:
        hook = np.array([[5, -5], [-5, -5], [-5, 3], [3, 3], [3, -1], [-1, -1]])
        return together(*(_thinned(stroke(rng, 3000, s * hook, 0.5), 0.3) for s in (1, -1)))
    if v == 1:
        teeth = [stroke(rng, 260, [[x, 0], [x, 6]], 0.5) for x in range(0, 13, 4)]
        comb = np.vstack([*teeth, stroke(rng, 520, [[0, 0], [12, 0]], 0.5)])
        other = comb * [1, -1] + [2, 8] + blob(rng, len(comb), [0, 0], 0.1)
        return cluttered(rng, together(comb, other), 0.04)
    return together(
        *(
            arc(rng, 160, [1.3 * a, 0.4 * (a % 2)], 1, 0.07, (a % 2 / 2, a % 2 / 2 + 0.5))
            for a in range(5)
        )
    )


def dotted_outlines(rng: Generator, v: int) -> Table:
    outlines: list[list[tuple]] = [
        [(90, 4, [0, 0], 4), (40, 3, [0, 0], 1.8)],
        [
            (150, 40, [0, 0], [7, 4]),
            (50, 5, [-3, 0], 2),
            (50, 4, [3, 0], 2.2),
            (15, 9, [3, 0], 0.5),
        ],
        [(70 + 35 * a, 6, [0.25 * a, 0], 1 + a) for a in range(5)],
    ]
    return together(*(_dotted(rng, n, _polygon(*shape), 0.04) for n, *shape in outlines[v]))


def craters(rng: Generator, v: int) -> Table:
    k, n, noise, share = [(2, 250, 0.07, 0), (4, 400, 0.08, 0.1), (7, 350, 0.1, 0.05)][v]
    groups = []
    for a, centre in enumerate(scattered(rng, k, 2, 3)):
        groups.append(arc(rng, n, centre, rng.uniform(0.9, 1.25), noise))
        if a % 2 == 0:
            groups.append(blob(rng, n // 3, centre, 0.14))
    return cluttered(rng, together(*groups), share)


def helices(rng: Generator, v: int) -> Table:
    k, n, turns, noise = [(2, 200, 1.5, 0.06), (3, 700, 2, 0.12), (4, 220, 1, 0.13)][v]

    def strand(a: int) -> Callable[[Array], tuple]:
        def path(t: Array) -> tuple:
            angles = 2 * np.pi * (turns * t + a / k)
            return np.cos(angles), np.sin(angles), 4.5 * turns * t

        return path

    return together(*(curve(rng, n, strand(a), noise, even=v == 0) for a in range(k)))


def strata(rng: Generator, v: int) -> Table:
    k, density, gap, fold = [(3, 20, 0.8, 0), (5, 45, 0.5, 0.06), (6, 30, 0.4, 0.03)][v]
    depths = rng.uniform(0.2, 1.4, k)
    tops = (depths + gap).cumsum()
    X, y = together(
        *(
            box(rng, int(12 * density * np.sqrt(d) * rng.uniform(0.7, 1.3)), [-6, t - d], [6, t])
            for d, t in zip(depths, tops, strict=True)
        )
    )
    X[:, 1] += fold * X[:, 0] ** 2
    return X @ rotation(rng, 2), y


def hubs_and_roads(rng: Generator, v: int) -> Table:
    k, n, dim, traffic = [(4, 100, 2, 25), (9, 250, 2, 70), (5, 150, 3, 60)][v]
    hubs = scattered(rng, k, dim, 8)
    table = together(*(tilted(rng, int(n * rng.uniform(0.6, 1.4)), c, 0.7, 1.3) for c in hubs))
    roads = [
        stroke(rng, traffic, [hubs[a], hubs[KDTree(hubs[:a]).query(hubs[a])[1]]], 0.35)
        for a in range(1, k)
    ]
    return _with_unscored(table, np.vstack(roads))


def crossing_tracks(rng: Generator, v: int) -> Table:
    if v == 0:
        tracks = [[[-2, 0], [10, 0]], [[-1, -1.7], [5, 8.7]], [[9, -1.7], [3, 8.7]]]
        return together(*(_dotted(rng, 120, track, 0.12) for track in tracks))
    if v == 1:
        return together(*(arc(rng, 400, [1.4 * a, 0], 1, 0.04) for a in range(2)))
    return together(
        curve(rng, 500, lambda t: (12 * t - 6, 8 * (2 * t - 1) ** 2 - 3), 0.15),
        blob(rng, 500, [0, 1], [3.2, 0.2]),
        blob(rng, 200, [0, 4], 0.6),
    )


def lettering(rng: Generator, v: int) -> Table:
    letters = {
        "A": [[0, 0], [0, 5], [3, 5], [3, 2.5], [0, 2.5], [3, 2.5], [3, 0]],
        "C": [[3, 0], [0.7, 0], [0, 1], [0, 4], [0.7, 5], [3, 5]],
        "L": [[0, 5], [0, 0], [3, 0]],
        "N": [[0, 0], [0, 5], [3, 0], [3, 5]],
        "O": _polygon(12, [1.5, 2.5], [1.55, 2.6]),
        "S": [[0, 0], [3, 0], [3, 2.5], [0, 2.5], [0, 5], [3, 5]],
        "V": [[0, 5], [1.5, 0], [3, 5]],
        "Z": [[0, 5], [3, 5], [0, 0], [3, 0]],
    }
    text, n, share = [("OVAL", 200, 0.05), ("CONVAS", 700, 0.12), ("ZONALCVS", 900, 0.3)][v]
    places = [[4.7 * (a % 4), -6.8 * (a // 4)] for a in range(len(text))]
    shapes = [stroke(rng, n, letters[c], 0.4) + at for c, at in zip(text, places, strict=True)]
    return cluttered(rng, together(*shapes), share)


def mistyped_cells(rng: Generator, v: int) -> Table:
    k, n, dim, share = [(4, 60, 2, 0.05), (5, 300, 5, 0.03), (3, 120, 12, 0.1)][v]
    X, y = together(*(tilted(rng, n, 15 + c, 0.6, 1.3) for c in scattered(rng, k, dim, 6.5)))
    rows = rng.choice(len(X), int(share * len(X)), replace=False)
    X[rows, rng.integers(dim, size=len(rows))] *= rng.choice([-1, 0, 2, 10], len(rows))
    y[rows] = -1
    return X, y


def overdispersed_counts(rng: Generator, v: int) -> Table:
    k, n, dim, contrast = [(3, 100, 8, 1.3), (6, 300, 40, 0.8), (9, 250, 200, 0.45)][v]
    base = rng.normal(1.5, 0.8, dim)

    def kind(size: int) -> Array:
        means = np.exp(base + rng.normal(0, contrast, dim) + rng.normal(0, 0.2, (size, 1)))
        return np.log1p(rng.negative_binomial(4, 4 / (4 + means)))

    return together(*(kind(int(n * rng.uniform(0.3, 1.7))) for _ in range(k)))


def questionnaire(rng: Generator, v: int) -> Table:
    k, n, traits, items, top = [(3, 70, 2, 2, 10), (4, 400, 3, 4, 5), (5, 120, 4, 6, 7)][v]
    latent, y = together(*(blob(rng, n, c) for c in scattered(rng, k, traits, 5.5)))
    latent = (latent - latent.mean(axis=0)) / latent.std()
    answers = latent.repeat(items, axis=1) * rng.choice([-1, 1], traits * items)
    answers += rng.normal(0, 0.35, answers.shape) + rng.normal(0, 0.15, (len(y), 1))
    return ((top + 1) / 2 + top / 4 * answers).round().clip(1, top), y


def embeddings(rng: Generator, v: int) -> Table:
    k, n, dim, noise = [(6, 80, 32, 0.5), (15, 150, 96, 0.8), (30, 100, 256, 1.0)][v]
    common = directions(rng, 1, dim)[0]

    def topic(centre: Array) -> Array:
        size = int(n * rng.lognormal(0, 0.5))
        style = rng.normal(0, 0.17, (size, 4)) @ directions(rng, 4, dim)
        lengths = noise * rng.lognormal(0, 0.2, (size, 1))
        return _unit(common + centre + style + lengths * directions(rng, size, dim))

    return together(*map(topic, 0.8 * directions(rng, k, dim)))


def turning_objects(rng: Generator, v: int) -> Table:
    k, n, dim, noise = [(5, 72, 10, 0.03), (12, 72, 60, 0.04), (6, 400, 6, 0.08)][v]
    phases = 2 * np.pi * np.outer(np.arange(n) / n, [1, 2, 3])
    views = np.c_[np.cos(phases), np.sin(phases)] / [1, 2, 4, 1, 2, 4]
    return together(
        *(
            blob(rng, n, centre, noise) + rng.uniform(0.7, 1.5) * views @ rotation(rng, dim)[:6]
            for centre in scattered(rng, k, dim, 1.5)
        )
    )


def stained_cells(rng: Generator, v: int) -> Table:
    k, n, dim = [(4, 600, 2), (6, 5000, 4), (10, 3000, 9)][v]
    markers = rng.choice(2**dim, k, replace=False)[:, None] >> np.arange(dim) & 1
    shares = 0.68 ** np.arange(k)

    def population(stained: Array, size: int) -> Array:
        light = stained * np.exp(blob(rng, size, rng.uniform(2.3, 3.6, dim), 0.4))
        return np.arcsinh(light + blob(rng, size, np.zeros(dim), 0.8))

    return together(*map(population, markers, (n * shares / shares.sum()).astype(int)))


def wide_sparse_means(rng: Generator, v: int) -> Table:
    sizes, dim, active, shift = [
        ([120, 60], 1000, 30, 0.95),
        ([500, 300, 200, 100], 300, 12, 1.1),
        ([90] * 5, 600, 40, 0.8),
    ][v]
    means = shift * rng.permuted(np.tile(np.arange(dim) < active, (len(sizes), 1)), axis=1)
    return together(
        *(m + rng.laplace(0, 0.5**0.5, (n, dim)) for n, m in zip(sizes, means, strict=True))
    )


def wide_noise_levels(rng: Generator, v: int) -> Table:
    sizes = [[300, 100], [400, 350, 250], [90] * 4][v]
    dim, ratio = [(250, 1.5), (500, 1.3), (800, 1.4)][v]
    colour = np.sqrt(rng.uniform(0.4, 1.6, dim))
    return together(
        *(blob(rng, n, np.zeros(dim), colour * ratio ** (a / 2)) for a, n in enumerate(sizes))
    )


def one_stippled_shape(rng: Generator, v: int) -> Table:
    if v == 0:
        return together(_thinned(_island(rng, 4000, [0, 0], 1), 0.07))
    if v == 1:
        return together(_thinned(stroke(rng, 8000, [[0, 6], [0, 0], [8, 0], [8, 3]], 1), 0.13))
    return together(_dotted(rng, 200, _polygon(5, [0, 0], 1), 0.008))


def one_mixture_of_parts(rng: Generator, v: int) -> Table:
    n, dim, evenness = [(2000, 3, 1), (150, 6, 2), (1000, 40, 1)][v]
    return together(rng.dirichlet(np.full(dim, evenness), n))


def one_bent_cloud(rng: Generator, v: int) -> Table:
    n, rank, dim = [(400, 1, 2), (4000, 2, 3), (900, 3, 30)][v]
    latent = rng.standard_normal((n, rank))
    rows = np.c_[latent, 0.4 * (latent**2 @ (-1) ** np.arange(rank))]
    return together(rows @ rotation(rng, dim)[: rank + 1] + blob(rng, n, np.zeros(dim), 0.2))


def one_population(rng: Generator, v: int) -> Table:
    n, dim = [(250, 4), (1500, 15), (700, 128)][v]
    rows = np.outer(rng.standard_normal(n), rng.uniform(0.4, 1, dim))
    rows += blob(rng, n, np.zeros(dim), 0.7)
    measured = [np.exp(2 + 0.2 * rows).round(1), (4 + 1.2 * rows).round().clip(1, 7)]
    return together([*measured, _unit(rows + rng.standard_normal(dim))][v])


KINDS = [
    sunflower,
    groups_along_a_road,
    bent_groups,
    town_and_villages,
    stippled_patches,
    stippled_islands,
    pinwheel,
    interlocking_shapes,
    dotted_outlines,
    craters,
    helices,
    strata,
    hubs_and_roads,
    crossing_tracks,
    lettering,
    mistyped_cells,
    overdispersed_counts,
    questionnaire,
    embeddings,
    turning_objects,
    stained_cells,
    wide_sparse_means,
    wide_noise_levels,
    one_stippled_shape,
    one_mixture_of_parts,
    one_bent_cloud,
    one_population,
]
