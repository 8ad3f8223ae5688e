"""Distributions of two blocks of columns whose mutual information is known.

`BEYOND_NORMAL` follows the descriptions of the forty tasks in Czyż, Grabowski, Vogt, Beerenwinkel
and Marx (2023), "Beyond Normal: On the Evaluation of Mutual Information Estimators".
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import ndimage, special, stats

from bench import data
from bench.data import Array

type Change = Callable[[Array], Array]


class Task(NamedTuple):
    draw: Callable[[Generator, int], tuple[Array, ...]]  # x, y and perhaps given
    truth: float

    def sample(self, rng: Generator, n: int) -> tuple[Array, ...]:
        return self.draw(rng, n)

    def through(self, change_x: Change, change_y: Change | None = None) -> Task:
        """The same information, after a one-to-one map of each block."""

        def draw(rng: Generator, n: int) -> tuple[Array, ...]:
            x, y, *given = self.draw(rng, n)
            return change_x(x), (change_y or change_x)(y), *given

        return Task(draw, self.truth)


def side_by_side(*tasks: Task) -> Task:
    """Independent tasks in one pair of blocks, so that their information adds."""

    def draw(rng: Generator, n: int) -> tuple[Array, ...]:
        parts = zip(*(task.draw(rng, n) for task in tasks), strict=True)
        return tuple(np.column_stack(blocks) for blocks in parts)

    return Task(draw, sum(task.truth for task in tasks))


def unrelated(task: Task) -> Task:
    return Task(lambda rng, n: (task.draw(rng, n)[0], task.draw(rng, n)[1]), 0)


def gaussian(covariance: Array) -> Task:
    width = len(covariance) // 2
    root = np.linalg.cholesky(covariance)
    whole, of_x, of_y = (
        np.linalg.slogdet(part)[1]
        for part in (covariance, covariance[:width, :width], covariance[width:, width:])
    )
    return Task(
        lambda rng, n: tuple(np.hsplit(rng.normal(size=(n, 2 * width)) @ root.T, 2)),
        (of_x + of_y - whole) / 2,
    )


def dense(width: int) -> Task:
    return gaussian(0.5 + 0.5 * np.eye(2 * width))


def paired(width: int, pairs: int = 2, rho: float = 0.8) -> Task:
    links = np.diag(rho * (np.arange(width) < pairs))
    return gaussian(np.block([[np.eye(width), links], [links, np.eye(width)]]))


def noise(width: int) -> Task:
    return paired(width, 0)


def student(width: int, df: int, base: Task | None = None) -> Task:
    """A Gaussian task whose rows are each divided by one random scale."""
    normal = base or noise(width)

    def draw(rng: Generator, n: int) -> tuple[Array, ...]:
        scale = np.sqrt(rng.chisquare(df, (n, 1)) / df)
        return tuple(block / scale for block in normal.draw(rng, n))

    halves = (df + np.array([0, width, 2 * width])) / 2
    shared = (special.gammaln(halves) - halves * special.digamma(halves)) @ [1, -2, 1]
    return Task(draw, normal.truth + float(shared))


def _noisy_information(signal: Array, sd: float) -> float:
    """I(s; s + sd e), from a histogram of many values of s that is far finer than the noise."""
    step = sd / 20
    counts = np.bincount(((signal - signal.min()) / step).astype(int))
    blurred = ndimage.gaussian_filter1d(np.pad(counts, 200).astype(float), 20, truncate=8)
    return float(stats.entropy(blurred) + np.log(step) - stats.norm(scale=sd).entropy())


def curved(curve: Change, sd: float, inputs: int = 1) -> Task:
    """One column of y is a function of some columns of x, plus noise. The others are noise."""

    def draw(rng: Generator, n: int) -> tuple[Array, ...]:
        x, y = noise(inputs).draw(rng, n)
        y[:, 0] = curve(x).ravel() + sd * y[:, 0]
        return x, y

    many = np.random.default_rng(0).normal(size=(400_000, inputs))
    return Task(draw, _noisy_information(curve(many).ravel(), sd))


def clusters(width: int, count: int, labelled: bool = False) -> Task:
    """Both blocks tell, all but surely, which of some clusters a row is in, and nothing else."""

    def draw(rng: Generator, n: int) -> tuple[Array, ...]:
        cluster = rng.integers(count, size=n)
        x, y = 8 * rng.normal(size=(2, count, width))[:, cluster] + noise(width).draw(rng, n)
        return x, cluster.astype(str) if labelled else y

    return Task(draw, np.log(count))


def crossed(rho: float) -> Task:
    """An even mixture of Gaussian pairs with correlations rho and -rho."""

    def draw(rng: Generator, n: int) -> tuple[Array, ...]:
        x, y = data.gaussian(rng, n, rho)
        return x, y * rng.choice([-1, 1], n)

    x, y = np.meshgrid(*2 * [np.linspace(-6, 6, 601)])
    joint = np.exp(-((y - rho * x) ** 2) / (2 * (1 - rho**2)) - x**2 / 2)
    joint += joint[::-1]
    return Task(draw, float(2 * stats.entropy(joint.sum(0)) - stats.entropy(joint.ravel())))


def additive(width: float) -> Task:
    """A uniform column, and itself plus uniform noise within +-width."""

    def draw(rng: Generator, n: int) -> tuple[Array, ...]:
        x = rng.random(n)
        return x, x + rng.uniform(-width, width, n)

    return Task(draw, width - np.log(2 * width) if width <= 0.5 else 1 / (4 * width))


def rounded(step: float) -> Task:
    return Task(
        lambda rng, n: tuple((v / step).round() for v in data.gaussian(rng, n)),
        data.rounded_mi(0.6, step),
    )


def spiral(first: int) -> Change:
    """Turns two columns by an angle that grows with the row's squared length."""

    def change(block: Array) -> Array:
        turned = block.copy()
        plane = (block[:, first] + 1j * block[:, first + 1]) * np.exp(1j * (block**2).mean(axis=1))
        turned[:, first], turned[:, first + 1] = plane.real, plane.imag
        return turned

    return change


def rotate(block: Array) -> Array:
    return np.asarray(block @ stats.ortho_group.rvs(block.shape[1], random_state=1))


def blend(block: Array) -> Array:
    """Gives independent columns correlations of 0.5, and leaves the first as it is."""
    return np.asarray(block @ np.linalg.cholesky(0.5 + 0.5 * np.eye(block.shape[1])).T)


def half_cube(block: Array) -> Array:
    return block * np.sqrt(np.abs(block))


def wiggle(block: Array) -> Array:
    return block + 0.4 * np.sin(block) + 0.2 * np.sin(1.7 * block + 1) + 0.03 * np.sin(3.3 * block)


def two_humps(block: Array) -> Array:
    grid = np.linspace(-8, 13, 4001)
    shares = 0.3 * special.ndtr(grid) + 0.7 * special.ndtr(grid - 5)
    return np.asarray(np.interp(special.ndtr(block), shares, grid))


def swiss_roll(block: Array) -> Array:
    angle = 1.5 * np.pi * (1 + 2 * block)
    return np.column_stack([angle * np.cos(angle), angle * np.sin(angle)]) / 21


def among(width: int, *links: Task) -> Task:
    """The links, and columns of noise up to this width."""
    linked = side_by_side(*links)
    used = linked.draw(np.random.default_rng(0), 2)[0].shape[1]
    return side_by_side(noise(width - used), linked)


def confounded(width: int, rho: float, effect: Change, columns: int = 1) -> Task:
    """Gaussian blocks whose first pair has this correlation, plus an effect of the conditions."""
    link = paired(columns, 1, rho)

    def draw(rng: Generator, n: int) -> tuple[Array, ...]:
        given = rng.normal(size=(n, width))
        return *(block + effect(given)[:, None] for block in link.draw(rng, n)), given

    return Task(draw, link.truth)


_PAIR = paired(1, 1, 0.75)
_UNIFORM = _PAIR.through(special.ndtr)
_SPIRALS = spiral(0), spiral(1)

BEYOND_NORMAL = {
    "normal 1+1": _PAIR,
    "uniform margins 1+1": _UNIFORM,
    "additive noise 0.1": additive(0.1),
    "additive noise 0.75": additive(0.75),
    "two humps 1+1": _PAIR.through(two_humps),
    "wiggly 1+1": _PAIR.through(wiggle),
    "half-cube 1+1": _PAIR.through(half_cube),
    "swiss roll 2+1": _UNIFORM.through(swiss_roll, np.positive),
    **{f"dense {w}+{w}": dense(w) for w in (2, 3, 5, 25, 50)},
    **{f"2-pair {w}+{w}": paired(w) for w in (2, 3, 5, 25)},
    **{
        f"Student {w}+{w}, {df} df": student(w, df)
        for w, df in ((1, 1), (2, 1), (2, 2), (3, 2), (3, 3), (5, 2), (5, 3))
    },
    **{
        f"asinh of Student {w}+{w}, {df} df": student(w, df).through(np.arcsinh)
        for w, df in ((1, 1), (2, 1), (3, 2), (5, 2))
    },
    **{f"uniform margins {w}+{w}": paired(w).through(special.ndtr) for w in (3, 5, 25)},
    **{f"half-cube {w}+{w}": paired(w).through(half_cube) for w in (3, 5, 25)},
    **{f"spiral {w}+{w}": paired(w).through(*_SPIRALS) for w in (3, 5, 25)},
    **{
        f"spiral of uniform {w}+{w}": paired(w).through(special.ndtr).through(*_SPIRALS)
        for w in (3, 5, 25)
    },
}

_SQUARE = curved(np.square, 0.5)
_WAVE = curved(lambda x: np.sin(3 * x), 0.3)
_PRODUCT = curved(lambda x: x.prod(axis=1), 0.5, 2)
_ZEROS = Task(data.shared_zeros, data.binary_entropy(0.9))

HARDER = {
    "20 pairs in 50+50": paired(50, 20, 0.4),
    "strong pairs 3+3": paired(3, 3, 0.99),
    "rotated 2-pair 10+10": paired(10).through(rotate),
    "rotated uniform margins 5+5": paired(5).through(special.ndtr).through(rotate),
    "Student 25+25, 3 df": student(25, 3),
    "Student with 2 pairs 5+5": student(5, 3, paired(5)),
    "Student with 10 pairs 10+10": student(10, 4, paired(10, 10, 0.6)),
    "dense Student 10+10": student(10, 5, dense(10)),
    "2 clusters 10+10": clusters(10, 2),
    "5 clusters 5+5": clusters(5, 5),
    "30 clusters 20+20": clusters(20, 30),
    "6 classes 10+1": clusters(10, 6, labelled=True),
    "crossed lines in 5+5": among(5, crossed(0.9)),
    "square in 3+3": among(3, _SQUARE),
    "square in 25+25": among(25, _SQUARE),
    "square in 50+50": among(50, _SQUARE),
    "square in correlated 10+10": side_by_side(_SQUARE, noise(9)).through(blend),
    "wave in 10+10": among(10, _WAVE),
    "fast wave in 10+10": among(10, curved(lambda x: np.sin(10 * x), 0.2)),
    "product in 20+20": among(20, _PRODUCT),
    "sum of 4 squares in 10+10": among(10, curved(lambda x: (x**2).sum(axis=1), 1, 4)),
    "3 curves and a line in 20+20": among(20, _SQUARE, _WAVE, _PRODUCT, _PAIR),
    "5 squares in 10+10": among(10, *5 * [_SQUARE]),
    "rotated square 10+10": among(10, _SQUARE).through(rotate),
    "rotated square 25+25": among(25, _SQUARE).through(rotate),
    "rotated wave 10+10": among(10, _WAVE).through(rotate),
    "rotated crossed lines 5+5": among(5, crossed(0.9)).through(rotate),
    "rounded to 0.1, 5+5": side_by_side(*5 * [rounded(0.1)]),
    "rounded to 1, 5+5": side_by_side(*5 * [rounded(1)]),
    "rounded to 2, 3 pairs in 10+10": among(10, *3 * [rounded(2)]),
    "shared zeros, 2 pairs in 5+5": among(5, _ZEROS, _ZEROS),
}

UNRELATED = {
    "unrelated 2+2": noise(2),
    "unrelated 50+50": noise(50),
    "unrelated dense 10+10": unrelated(dense(10)),
    "unrelated Student 5+5": unrelated(student(5, 1)),
    "unrelated Student 25+25": unrelated(student(25, 2)),
    "unrelated clusters 10+10": unrelated(clusters(10, 5)),
    "unrelated zeros 5+5": unrelated(side_by_side(*5 * [_ZEROS])),
}


def _sum(given: Array) -> Array:
    return np.asarray(given.sum(axis=1) / np.sqrt(given.shape[1]))


_EFFECTS: dict[str, Change] = {
    "sum": _sum,
    "absolute sum": lambda z: 2 * np.abs(_sum(z)),
    "sine": lambda z: 2 * np.sin(2 * z[:, 0] + z[:, 1]),
    "product and square": lambda z: z[:, 0] * z[:, 1] + z[:, 2] ** 2,
    "sum of squares": lambda z: _sum(z**2),
}

CONDITIONAL = {
    f"{columns}+{columns} given {width}, {name}, ρ = {rho}": confounded(width, rho, effect, columns)
    for columns, width in ((1, 4), (1, 10), (1, 20), (3, 1), (3, 10))
    for name, effect in _EFFECTS.items()
    if width > 1 or "sum" in name
    for rho in (0, 0.6)
}
