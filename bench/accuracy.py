"""Errors on cases with known truth, beside the peers."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

import orbitmi as om
from bench import data, peers
from bench.report import Run, heading, row

Cases = dict[str, tuple[Callable[[Generator, int], tuple[Any, ...]], float]]

RUNS = 10
_GAUSSIAN = data.gaussian_mi(0.6)


def _changed(change: Callable[[data.Array], Any], rho: float = 0.6) -> Callable[..., data.Pair]:
    def draw(rng: Generator, n: int) -> data.Pair:
        x, y = data.gaussian(rng, n, rho)
        return change(x), change(y)

    return draw


def _with_outlier(rng: Generator, n: int) -> data.Pair:
    x, y = data.gaussian(rng, n, 0.9)
    x[0] = 1e6
    return x, y


PAIRS: Cases = {
    "Gaussian, ρ = 0.6": (data.gaussian, _GAUSSIAN),
    "Gaussian, ρ = 0.99": (partial(data.gaussian, rho=0.99), data.gaussian_mi(0.99)),
    "in units of 1e-12": (_changed(lambda v: v * 1e-12), _GAUSSIAN),
    "offset by 1.7e9": (_changed(lambda v: v + 1.7e9), _GAUSSIAN),
    "one outlier of 1e6, ρ = 0.9": (_with_outlier, data.gaussian_mi(0.9)),
    "exp(3x)": (_changed(lambda v: np.exp(3 * v)), _GAUSSIAN),
    "rounded to 0.1": (data.rounded, data.rounded_mi(0.6, 0.1)),
    "rounded to 1": (partial(data.rounded, digits=0), data.rounded_mi(0.6, 1)),
    "each 70% zeros": (data.zero_inflated, 0.09 * _GAUSSIAN),
    "sharing 90% zeros": (data.shared_zeros, data.binary_entropy(0.9)),
    "independent, rounded to 0.1": (partial(data.rounded, rho=0), 0),
    "independent, float32 near 1e5": (_changed(lambda v: (v + 1e5).astype(np.float32), 0), 0),
    "independent, five levels times 1e7": (
        lambda rng, n: tuple(rng.integers(0, 5, (2, n)) * 1e7),
        0,
    ),
}


def _noisy(curve: np.ufunc, width: float, span: float = 1.0) -> Callable[..., data.Pair]:
    def draw(rng: Generator, n: int) -> data.Pair:
        x = span * rng.random(n)
        return x, curve(x) + width * rng.random(n)

    return draw


def _noisy_sine_mi(width: float) -> float:
    """H(y) − log(width), with H(y) from a histogram far finer than the noise."""
    y = _noisy(np.sin, width, 2 * np.pi)(np.random.default_rng(0), 20_000_000)[1]
    density, edges = np.histogram(y, 20_000, density=True)
    density = density[density > 0]
    return float(-(density * np.log(density)).sum() * (edges[1] - edges[0]) - np.log(width))


def _collinear(rng: Generator, n: int) -> data.Pair:
    x, y = rng.normal(size=(2, n))
    return np.column_stack([x, x + 1e-5 * rng.normal(size=n)]), y


def strong_cases() -> Cases:
    return {
        "ρ = 0.999999": (partial(data.gaussian, rho=0.999999), data.gaussian_mi(0.999999)),
        "y = x + 1e-7·U": (_noisy(np.positive, 1e-7), -np.log(1e-7)),
        "a sine wave + 1e-3·U": (_noisy(np.sin, 1e-3, 2 * np.pi), _noisy_sine_mi(1e-3)),
        "two collinear x columns, independent y": (_collinear, 0),
        "independent, rounded to 0.1": (partial(data.rounded, rho=0), 0),
    }


def errors(title: str, cases: Cases, n: int, tools: dict[str, Callable[..., float]]) -> None:
    heading(f"{title}, n = {n:,}: mean error in nats over {RUNS} runs", "case", "truth", *tools)
    for number, (name, (draw, truth)) in enumerate(cases.items()):
        samples = [draw(np.random.default_rng([number, run]), n) for run in range(RUNS)]
        means = [np.mean([tool(*sample) for sample in samples]) for tool in tools.values()]
        row(name, f"{truth:.3f}", *(f"{mean - truth:+.3f}" for mean in means))


def main(run: Run) -> None:
    if run.wants("pairs"):
        tools = {
            "orbitmi": om.mutual_info,
            "scikit-learn": peers.sklearn_pair,
            "ennemi": peers.ennemi_mi,
        }
        errors("Pairs", PAIRS, 20_000, tools)
    if run.wants("strong"):
        lnc = partial(om.mutual_info, method="lnc")
        tools = {"default": om.mutual_info, "lnc": lnc, "npeet-plus LNC": peers.npeet_lnc}
        errors("Strong dependence", strong_cases(), 2000, tools)
