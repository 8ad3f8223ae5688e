"""Synthetic columns and tables."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import stats

type Array = NDArray[np.float64]
Pair = tuple[Array, Array]


def gaussian_mi(rho: float) -> float:
    return -0.5 * float(np.log(1 - rho**2))


def gaussian(rng: Generator, n: int, rho: float = 0.6) -> Pair:
    x, noise = rng.normal(size=(2, n))
    return x, rho * x + np.sqrt(1 - rho**2) * noise


def rounded(rng: Generator, n: int, digits: int = 1, rho: float = 0.6) -> Pair:
    x, y = gaussian(rng, n, rho)
    return x.round(digits), y.round(digits)


def rounded_mi(rho: float, step: float) -> float:
    """The information of a Gaussian pair that is rounded to `step`, by quadrature."""
    fine = 50
    x = (np.arange(-fine * round(7 / step), fine * round(7 / step)) + 0.5) * step / fine
    edges = np.arange(-round(7 / step), round(7 / step) + 1) * step
    rows = np.diff(
        stats.norm.cdf((edges - step / 2 - rho * (x[:, None] - step / 2)) / np.sqrt(1 - rho**2))
    )
    joint = (rows * stats.norm.pdf(x - step / 2)[:, None]).reshape(-1, fine, rows.shape[1]).sum(1)
    joint /= joint.sum()
    return float(
        stats.entropy(joint.sum(0)) + stats.entropy(joint.sum(1)) - stats.entropy(joint.ravel())
    )


def zero_inflated(rng: Generator, n: int, zeros: float = 0.7) -> Pair:
    x, y = gaussian(rng, n)
    return x * (rng.random(n) > zeros), y * (rng.random(n) > zeros)


def shared_zeros(rng: Generator, n: int, zeros: float = 0.9) -> Pair:
    """Independent apart from their zeros, so the information is the entropy of being zero."""
    x, y = rng.exponential(size=(2, n)) * (rng.random(n) > zeros)
    return x, y


def binary_entropy(p: float) -> float:
    return float(-p * np.log(p) - (1 - p) * np.log(1 - p))


def clustered(rng: Generator, n: int) -> Pair:
    centres = rng.normal(size=(2, 12))[:, rng.integers(0, 12, n)]
    x, y = centres + 0.02 * rng.normal(size=(2, n))
    return x, y


def heavy_tailed(rng: Generator, n: int) -> Pair:
    x, y = np.array(gaussian(rng, n)) / np.abs(rng.normal(size=n))
    return x, y


def near_deterministic(rng: Generator, n: int) -> Pair:
    x = rng.normal(size=n)
    return x, np.sin(3 * x) + 0.003 * rng.normal(size=n)


SHAPES: dict[str, Callable[..., Pair]] = {
    "rounded to 0.1": rounded,
    "rounded to 0.01": partial(rounded, digits=2),
    "zero-inflated": zero_inflated,
    "near-deterministic": near_deterministic,
    "clustered": clustered,
    "heavy-tailed": heavy_tailed,
}


def chain(rng: Generator, n: int, direct: float = 0.0) -> tuple[Array, Array, Array]:
    """x -> z -> y, with an optional direct effect of x on y. Returns x, y, z."""
    x = rng.normal(size=n)
    z = 0.8 * x + 0.5 * rng.normal(size=n)
    return x, 0.8 * z + direct * x + 0.5 * rng.normal(size=n), z


def blocks(rng: Generator, n: int, width: int, rho: float = 0.6) -> Pair:
    """Each column of x is correlated with one of y."""
    x, y = gaussian(rng, n * width, rho)
    return x.reshape(n, width), y.reshape(n, width)


def features(rng: Generator, n: int, columns: int) -> tuple[Array]:
    return (table(rng, n, columns)[0],)


def table(rng: Generator, n: int, columns: int) -> tuple[Array, Array]:
    """Features that share a factor to differing degrees, and a target that depends on three."""
    features = rng.normal(size=(n, columns)) + rng.normal(size=(n, 1)) * rng.random(columns)
    target = features[:, 0] + features[:, 1] ** 2 + np.sin(2 * features[:, 2])
    return features, target + rng.normal(size=n)


def curved_table(rng: Generator, n: int = 100_000, columns: int = 50) -> tuple[Array, Array]:
    """Five columns share half of the first, and the target is x₀ + x₁x₂ + sin 2x₃ + noise."""
    x = rng.normal(size=(n, columns))
    x[:, 1:6] += x[:, :1] / 2
    return x, x[:, 0] + x[:, 1] * x[:, 2] + np.sin(2 * x[:, 3]) + rng.normal(size=n) / 2
