"""Level, power, bias and coverage on rows that depend on each other."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

import orbitmi as om
from bench.data import Array, gaussian, gaussian_mi
from bench.report import Run, heading, row

_SIZES = (500, 5000)
_RUNS = 300
_MOST_REJECTED = 0.08
_LEAST_FOUND = 0.9
_MOST_BIAS = 0.05


class Case(NamedTuple):
    x: Array
    y: Array
    given: Array | None = None
    groups: Array | None = None


type Series = Callable[[Generator, int], Array]
type Draw = Callable[[Generator, int], Case]


def autoregressive(rng: Generator, n: int, memory: float = 0.9) -> Array:
    """AR(1), from its stationary distribution."""
    steps = rng.normal(size=n)
    steps[0] /= np.sqrt(1 - memory**2)
    return np.asarray(lfilter([1], [1, -memory], steps))


def random_walk(rng: Generator, n: int) -> Array:
    return rng.normal(size=n).cumsum()


def calcium(rng: Generator, n: int, noise: float = 0.05) -> Array:
    """Sparse spikes that decay slowly."""
    trace = lfilter([1], [1, -0.95], 1.0 * (rng.random(n + 200) < 0.02))[200:]
    return np.asarray(trace + noise * rng.normal(size=n))


def seasonal(rng: Generator, n: int) -> Array:
    return np.sin(2 * np.pi * (np.arange(n) / 12 + rng.random())) + rng.normal(size=n)


def independent(series: Series) -> Draw:
    return lambda rng, n: Case(series(rng, n), series(rng, n))


def driven(series: Series) -> Draw:
    """Both follow one driver, which is given."""

    def draw(rng: Generator, n: int) -> Case:
        driver = autoregressive(rng, n)
        x, y = (part / part.std() for part in (series(rng, n), series(rng, n)))
        return Case(x + 0.4 * driver, y + 0.4 * driver, driver)

    return draw


def panel(rng: Generator, n: int, size: int, shuffled: bool = False) -> Case:
    """x is fixed in each group, and y has a level of its own there."""
    group = np.arange(n) // size
    x, level = rng.normal(size=(2, n // size))[:, group]
    y = level + rng.normal(size=n)
    if not shuffled:
        return Case(x, y)
    order = rng.permutation(n)
    return Case(x[order], y[order], groups=group[order].astype(np.float64))


def coupled(rng: Generator, n: int, slope: float) -> Case:
    x = autoregressive(rng, n)
    return Case(x, slope * x + autoregressive(rng, n))


def sorted_rows(rng: Generator, n: int, by: str) -> Case:
    x, y = gaussian(rng, n, 0.5)
    if by == "class":
        y = 1.0 * (y > 0)
    order = np.argsort(x + y + rng.normal(size=n) if by == "a related column" else y, kind="stable")
    return Case(x[order], y[order])


SERIES: dict[str, Series] = {
    "AR(1), 0.9": autoregressive,
    "AR(1), 0.99": partial(autoregressive, memory=0.99),
    "random walks": random_walk,
    "calcium traces": calcium,
    "calcium traces without noise": partial(calcium, noise=0),
}
NULLS: dict[str, Draw] = {
    **{name: independent(series) for name, series in SERIES.items()},
    **{f"{name}, given a driver": driven(series) for name, series in SERIES.items()},
    **{f"panels of {size}": partial(panel, size=size) for size in (5, 20)},
    **{
        f"shuffled panels of {size}, with groups": partial(panel, size=size, shuffled=True)
        for size in (5, 20)
    },
}
EFFECTS: dict[str, Draw] = {
    "y = 0.3x + u, both AR(0.9)": partial(coupled, slope=0.3),
    **{
        f"ρ = 0.5, sorted by {by}": partial(sorted_rows, by=by)
        for by in ("the target", "class", "a related column")
    },
}


def _screen(x: Array, y: Array, given: Array | None, **options: Any) -> float:
    return float(om.screen({"x": x}, y, given=given, **options).pvalue[0])


TESTS: dict[str, Callable[..., float]] = {
    "screen": _screen,
    "screen, lags 0 to 3": partial(_screen, lags=3),
    "independence_test": lambda *case, **options: om.independence_test(*case, **options).pvalue,
    "transfer_entropy_test": lambda *case, **options: (
        om.transfer_entropy_test(*case, **options).pvalue
    ),
}


def mean_over_runs(measure: Callable[..., float], draw: Draw, n: int, runs: int = _RUNS) -> float:
    rng = np.random.default_rng(n)
    cases = (draw(rng, n) for _ in range(runs))
    return float(np.mean([measure(*case[:3], groups=case.groups, n_jobs=1) for case in cases]))


def rejected(test: str, draw: Draw, n: int, runs: int = _RUNS) -> float:
    """The share of runs with a p-value of at most 0.05."""
    return mean_over_runs(
        lambda *case, **options: TESTS[test](*case, **options) <= 0.05, draw, n, runs
    )


def _shares(
    run: Run,
    title: str,
    draws: dict[str, Draw],
    tests: Iterable[str],
    passes: Callable[[float], bool],
) -> None:
    names = [name for name in draws if run.wants(f"{title} {name}")]
    if names:
        heading(f"{title}, at n = 500 / 5,000", "pair", *tests)
    for name in names:
        shares = [[rejected(test, draws[name], n) for n in _SIZES] for test in tests]
        cells = [
            " / ".join(f"{share:.0%}" for share in pair) + " MISSED" * (not all(map(passes, pair)))
            for pair in shares
        ]
        row(name, *cells)


def _bias(run: Run) -> None:
    heading("Mean estimate on independent series, n = 5,000", "pair", "no window", "default")
    for name, series in SERIES.items():
        if run.wants(f"Mean estimate {name}"):
            plain, default = (
                mean_over_runs(
                    partial(om.mutual_info, window=window), independent(series), 5000, 100
                )
                for window in (0, "auto")
            )
            judged = series is not random_walk  # whose estimate has no limit
            row(
                name,
                f"{plain:.3f}",
                f"{default:.3f}" + " MISSED" * (judged and abs(default) > _MOST_BIAS),
            )


def _coverage(run: Run) -> None:
    def covers(*case: Any, truth: float, **options: Any) -> bool:
        interval = om.mutual_info_interval(*case, **options)
        return interval.low <= truth <= interval.high

    heading("Coverage of 95% intervals, at n = 500 / 5,000", "pair", "covered")
    for slope in (0.3, 1.0):
        name = f"y = {slope:g}x + u, both AR(0.9)"
        if run.wants(f"Coverage {name}"):
            measure = partial(covers, truth=gaussian_mi(slope / np.hypot(slope, 1)))
            shares = [mean_over_runs(measure, partial(coupled, slope=slope), n) for n in _SIZES]
            row(
                name,
                " / ".join(f"{s:.0%}" for s in shares) + " MISSED" * (min(shares) < _LEAST_FOUND),
            )


def main(run: Run) -> None:
    _shares(run, "False positives", NULLS, TESTS, lambda share: share <= _MOST_REJECTED)
    _shares(run, "A shared period", {"12 rows": independent(seasonal)}, TESTS, lambda _: True)
    _shares(run, "Power", EFFECTS, ("screen", "independence_test"), lambda s: s >= _LEAST_FOUND)
    _bias(run)
    _coverage(run)
