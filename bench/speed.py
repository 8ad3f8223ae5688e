"""The speed targets: each public call with its defaults, on one thread, beside its peer."""

import importlib
import pkgutil
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import bench.races
import orbitmi as om
import orbitmi.sklearn
from bench import data, memory, peers
from bench.report import Run, duration, heading, row
from bench.timing import Draw, Race, compare, timed, verdict

_THREAD_BUDGET = 25  # seconds for each job


def pair(job: str, draw: Draw, target: float | None = None) -> Race:
    return Race(job, draw, om.mutual_info, "scikit-learn", peers.sklearn_pair, target)


def races(run: Run) -> Iterator[Race]:
    for n, target in ((100_000, 40), (1_000_000, 40), (1000, 30)):
        yield pair(f"one pair, n = {n:,}", partial(data.gaussian, n=n), target)
    for shape in ("rounded to 0.1", "rounded to 0.01", "zero-inflated", "near-deterministic"):
        yield pair(f"one pair, {shape}, n = 100,000", partial(data.SHAPES[shape], n=100_000), 25)

    table = partial(data.table, n=100_000, columns=50)
    regression = partial(orbitmi.sklearn.mutual_info_regression, n_neighbors=5)
    classif = partial(orbitmi.sklearn.mutual_info_classif, n_neighbors=5)

    def labelled(rng: np.random.Generator) -> tuple[Any, Any]:
        columns, target = table(rng)
        return columns, np.digitize(target, [-1, 0.5, 2])

    sklearn = "scikit-learn"
    yield Race(
        "`mutual_info_regression`, 100,000 × 50",
        table,
        regression,
        sklearn,
        peers.sklearn_table,
        60,
    )
    yield Race(
        "`screen` with p-values, 100,000 × 50", table, om.screen, sklearn, peers.sklearn_table, 30
    )
    yield Race(
        "`mutual_info_matrix`, 10,000 × 100",
        partial(data.features, n=10_000, columns=100),
        om.mutual_info_matrix,
        sklearn,
        peers.sklearn_matrix,
        100,
    )
    yield Race(
        "`mutual_info_classif`, 100,000 × 50", labelled, classif, sklearn, peers.sklearn_labels, 40
    )
    yield Race(
        "`screen` against labels, 100,000 × 50",
        labelled,
        om.screen,
        sklearn,
        peers.sklearn_labels,
        40,
    )
    yield Race(
        "conditional, 1+1+1 columns, n = 100,000",
        partial(data.chain, n=100_000),
        om.mutual_info,
        "ennemi",
        peers.ennemi_mi,
        30,
    )
    yield Race(
        "entropy, n = 100,000",
        lambda rng: (rng.normal(size=100_000),),
        om.entropy,
        "ennemi",
        peers.ennemi_entropy,
        20,
    )
    yield Race(
        "LNC, n = 10,000",
        partial(data.gaussian, n=10_000, rho=0.99),
        partial(om.mutual_info, method="lnc"),
        "npeet-plus",
        peers.npeet_lnc,
        100,
    )
    yield Race(
        "conditional test, n = 2,000, k = 10, 200 permutations",
        partial(data.chain, n=2000),
        partial(om.independence_test, k=10, n_permutations=200),
        "tigramite",
        peers.tigramite_test,
        40,
    )
    yield Race(
        "Hartemink, 100,000 × 30, 20 → 4 bins",
        partial(data.features, n=100_000, columns=30),
        partial(om.discretize, ibreaks=20),
        "bnlearn",
        peers.bnlearn_hartemink,
        15,
    )
    yield Race(
        "`orbits` on all 53,940 diamonds",
        lambda _: (run.table("diamonds"), "price"),
        om.orbits,
        "arbital on 2,000 rows",
        peers.arbital_orbits,
        10,
    )


def _thread_rounds(call: Callable[..., object], draw: Draw) -> NDArray[np.float64]:
    """In each row, the seconds on one thread, on two, and of two one-thread calls at once.

    The machine's speed drifts from second to second, so only neighbouring calls compare.
    """
    rng = np.random.default_rng(0)
    rounds: list[list[float]] = []
    deadline = time.perf_counter() + _THREAD_BUDGET
    with ThreadPoolExecutor(2) as pool:

        def both(*draws: tuple[Any, ...]) -> object:
            return list(pool.map(lambda arguments: call(*arguments, n_jobs=1), draws))

        while len(rounds) < 4 or time.perf_counter() < deadline:
            own = [timed(partial(call, n_jobs=n), draw(rng)) for n in (1, 2)]
            rounds.append([*own, timed(both, (draw(rng), draw(rng)))])
    return np.array(rounds[1:])


def threads(run: Run) -> None:
    jobs: dict[str, tuple[Callable[..., object], Draw]] = {
        "one pair, n = 1,000,000": (om.mutual_info, partial(data.gaussian, n=1_000_000)),
        "conditional, n = 100,000": (om.mutual_info, partial(data.chain, n=100_000)),
        "`screen`, 100,000 × 50": (om.screen, partial(data.table, n=100_000, columns=50)),
        "`mutual_info_matrix`, 10,000 × 100": (
            om.mutual_info_matrix,
            partial(data.features, n=10_000, columns=100),
        ),
        "conditional test, n = 2,000, 200 permutations": (
            partial(om.independence_test, n_permutations=200),
            partial(data.chain, n=2000),
        ),
    }
    jobs = {job: case for job, case in jobs.items() if run.wants(f"two threads, {job}")}
    if jobs:
        heading("Two threads against one", "job", "one", "two", "ratio", "ceiling", "target")
    for job, (call, draw) in jobs.items():
        one, two, both = _thread_rounds(call, draw).T
        gain = float(np.median(one / two))
        times = duration(float(np.median(one))), duration(float(np.median(two)))
        row(job, *times, f"{gain:.2f}×", f"{np.median(2 * one / both):.2f}×", verdict(gain, 1.8))


def peak_memory(run: Run) -> None:
    if not run.wants("peak memory"):
        return
    n = 10_000_000
    heading(f"Peak memory of one pair beyond its input, n = {n:,}", "data", "bytes a row", "target")
    for name, shape in {"Gaussian": data.gaussian, **data.SHAPES}.items():
        used = memory.peak(om.mutual_info, partial(shape, n=n)).bytes / n
        row(name, f"{used:.0f}", "100" + " MISSED" * (used > 100))


def main(run: Run) -> None:
    compare(run, "Speed on one thread", races(run), all_levels=True)
    for found in pkgutil.iter_modules(bench.races.__path__, "bench.races."):
        module = importlib.import_module(found.name)
        compare(run, str(module.__doc__).partition("\n")[0].rstrip("."), module.races(run))
    threads(run)
    peak_memory(run)
