"""How often each test rejects, with and without an effect, and how often intervals cover."""

import functools
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np
from numpy.random import Generator
lazy from causallearn.search.ConstraintBased.PC import pc
lazy from causallearn.utils.cit import CIT

import orbitmi as om
from bench import conditions, data
from bench.apart import apart
from bench.conditions import Draw
from bench.report import Run, duration, heading, row
from bench.timing import Reported

# A permutation test is exact for any count. This is the least that can reach 5%, which suits the
# tables of false positives; power needs more.
FEW_PERMUTATIONS = 19
PERMUTATIONS = 99

COLUMNS: dict[str, Callable[[Generator, int], Any]] = {
    "continuous": lambda rng, n: rng.normal(size=n),
    "rounded": lambda rng, n: rng.normal(size=n).round(1),
    "zero-inflated": lambda rng, n: rng.exponential(size=n) * (rng.random(n) < 0.2),
    "labels": lambda rng, n: np.array(list("abcdef"))[rng.integers(0, 6, n)],
    "98% zeros": lambda rng, n: rng.exponential(size=n) * (rng.random(n) < 0.02),
    "rare flag": lambda rng, n: rng.random(n) < 0.03,
    "many labels": lambda rng, n: (rng.zipf(1.3, n) % (n // 5)).astype(str),
}


def _independent(kind: str) -> Draw:
    return lambda rng, n: (COLUMNS[kind](rng, n), COLUMNS[kind](rng, n), None)


def _bent(curve: Callable[[Any], Any]) -> Draw:
    return lambda rng, n: (x := rng.normal(size=n), curve(x) + rng.normal(size=n), None)


NULLS: dict[str, Draw] = {
    **{f"no condition, {kind}": _independent(kind) for kind in list(COLUMNS)[:4]},
    **conditions.NULLS,
    **conditions.REAL_NULLS,
}
EFFECTS: dict[str, tuple[Draw, int]] = {
    "a chain with a direct effect of 0.5": (conditions.chain(0.5), 600),
    "a chain with a direct effect of 0.25": (conditions.chain(0.25), 5000),
    "2 conditions and a direct effect of 0.5": (conditions.linear(2, direct=0.5), 600),
    "ρ = 0.2": (lambda rng, n: (*data.gaussian(rng, n, 0.2), None), 500),
    "x² + noise": (_bent(np.square), 500),
    "sin 4x + noise": (_bent(lambda x: np.sin(4 * x)), 500),
    **{name: (draw, 1000) for name, draw in conditions.EFFECTS.items()},
}
_DRAWS = NULLS | {name: draw for name, (draw, _) in EFFECTS.items()}


def _as_table(x: Any, y: Any, z: Any) -> tuple[dict[str, Any], list[str]]:
    given = {} if z is None else {f"z{i}": column for i, column in enumerate(z.T)}
    return {"x": x, "y": y, **given}, list(given)


@apart("tigramite", "numba")
def _cmiknn(x: Any, y: Any, z: Any, count: int) -> float:
    from tigramite.independence_tests.cmiknn import CMIknn

    cmi = CMIknn(knn=0.1, sig_samples=count, workers=1)
    return float(cmi.run_test_raw(x[:, None], y[:, None], z)[1])


def _pvalue(test: str, count: int, x: Any, y: Any, z: Any, seed: int) -> float | Reported:
    if test == "CMIknn":
        return _cmiknn(x, y, z, count)
    if test in ("kci", "fastkci"):
        return float(CIT(np.column_stack([x, y, z]), test)(0, 1, range(2, 2 + z.shape[1])))
    if test == "HarteminkChiSq":
        columns, given = _as_table(x, y, z)
        return om.HarteminkChiSq(columns, seed=seed, n_jobs=1)("x", "y", given)
    options = {"method": test} | ({} if test == "auto" else {"n_permutations": count})
    return om.independence_test(x, y, z, seed=seed, n_jobs=1, duplicates="keep", **options).pvalue


def _trial(name: str, test: str, n: int, runs: int, count: int) -> tuple[float, float]:
    """The share of runs that reject at the 5% level, and the median seconds of one."""
    rng = np.random.default_rng([n, *name.encode()])
    pvalues, times = [], []
    for run in range(runs):
        case = _DRAWS[name](rng, n)
        start = time.perf_counter()
        found = _pvalue(test, count, *case, run)
        times.append(found.seconds if isinstance(found, Reported) else time.perf_counter() - start)
        pvalues.append(found.value if isinstance(found, Reported) else found)
    return float(np.mean(np.array(pvalues) <= 0.05)), float(np.median(times))


def _shares(rows: dict[str, Sequence[tuple[Any, ...]]]) -> None:
    """Each cell has the arguments of a trial."""
    with ProcessPoolExecutor() as pool:
        pending = {
            title: [pool.submit(_trial, *cell) for cell in cells] for title, cells in rows.items()
        }
        for title, cells in pending.items():
            row(title, *(f"{cell.result()[0]:.1%}" for cell in cells))


def false_positives(plan: Sequence[tuple[str, int, int]]) -> None:
    """`plan` has a test, a number of rows and a number of runs for each column."""
    titles = (f"{test}, n = {n:,}, {runs} runs" for test, n, runs in plan)
    heading("False positives at the 5% level", "case", *titles)
    _shares({name: [(name, *column, FEW_PERMUTATIONS) for column in plan] for name in NULLS})


def power(runs: int) -> None:
    tests = ("auto", "knn", "binned", "chi2", "g2", "HarteminkChiSq")
    heading(f"Power at the 5% level, {runs} runs", "case", *tests)
    _shares(
        {
            f"{name}, n = {n:,}": [(name, test, n, runs, PERMUTATIONS) for test in tests]
            for name, (_, n) in EFFECTS.items()
        }
    )


def beside_peers(runs: int) -> None:
    tests = ("auto", "CMIknn", "kci", "fastkci")
    heading(f"Rejections and time at n = 1,000, {runs} runs", "case", *tests)
    for name in ("z + 0.01e", "sin(2z₁ + z₂), of 4", "a higher step there", *conditions.EFFECTS):
        trials = [_trial(name, test, 1000, runs, FEW_PERMUTATIONS) for test in tests]
        row(name, *(f"{share:.0%}, {duration(seconds)}" for share, seconds in trials))


def skeleton(runs: int) -> None:
    heading(f"A, B → C → D, E with noise 0.25, n = 10,000, {runs} runs", "test", "exact skeletons")
    om.causallearn.register()
    truth = {(0, 2), (1, 2), (2, 3), (2, 4)}

    def is_exact(test: str, seed: int) -> bool:
        a, b, *noise = np.random.default_rng(seed).normal(size=(5, 10_000))
        c = a + b + 0.25 * noise[0]
        table = np.column_stack([a, b, c, c + 0.25 * noise[1], c + 0.25 * noise[2]])
        graph = pc(table, 0.01, test, show_progress=False).G.graph
        return set(map(tuple, np.argwhere(np.triu(graph)).tolist())) == truth

    for test in ("orbitmi_knn", "fisherz"):
        row(test, sum(map(functools.partial(is_exact, test), range(runs))))


def screen_tail(count: int, rows: int, levels: tuple[float, ...]) -> None:
    heading(
        f"screen's p-values for {count:,} noise columns of {rows:,} rows: observed over expected",
        "columns",
        "target",
        *(f"p ≤ {level:g}" for level in levels),
    )
    rng = np.random.default_rng(0)
    kinds = [(kind, kind) for kind in COLUMNS]
    kinds += [("98% zeros", "continuous"), ("continuous", "many labels"), ("98% zeros", "labels")]
    for kind, target in kinds:
        pvalues = []
        for _ in range(100):
            columns = {i: COLUMNS[kind](rng, rows) for i in range(count // 100)}
            pvalues += om.screen(columns, COLUMNS[target](rng, rows)).pvalue.tolist()
        row(kind, target, *(f"{np.mean(np.array(pvalues) <= p) / p:.2f}" for p in levels))


def coverage(runs: int) -> None:
    heading(f"Coverage of 95% intervals, n = 2,000, {runs} runs", "pair", "covered")
    cases: dict[str, tuple[Callable[[Generator, int], data.Pair], float]] = {
        "Gaussian, ρ = 0.6": (data.gaussian, data.gaussian_mi(0.6)),
        "Gaussian, ρ = 0.9": (lambda rng, n: data.gaussian(rng, n, 0.9), data.gaussian_mi(0.9)),
        "rounded to 0.1": (data.rounded, data.rounded_mi(0.6, 0.1)),
        "rounded to 1": (lambda rng, n: data.rounded(rng, n, 0), data.rounded_mi(0.6, 1)),
        "each 30% zeros": (
            lambda rng, n: data.zero_inflated(rng, n, 0.3),
            0.49 * data.gaussian_mi(0.6),
        ),
        "each 70% zeros": (data.zero_inflated, 0.09 * data.gaussian_mi(0.6)),
        "sharing 50% zeros": (lambda rng, n: data.shared_zeros(rng, n, 0.5), np.log(2)),
        "sharing 90% zeros": (data.shared_zeros, data.binary_entropy(0.9)),
    }
    rng = np.random.default_rng(0)
    for name, (draw, truth) in cases.items():
        intervals = [om.mutual_info_interval(*draw(rng, 2000)) for _ in range(runs)]
        row(name, f"{np.mean([found.low <= truth <= found.high for found in intervals]):.1%}")


def selection(runs: int) -> None:
    heading(f"Selection and nonlinearity, {runs} runs", "case", "share of runs")
    rng = np.random.default_rng(0)

    def chosen(columns: Any, target: Any, method: str) -> set[int]:
        picks = om.select_features(columns, target, method=method)
        return set(picks.name[picks.selected])

    def nothing_from_noise(method: str) -> bool:
        return not chosen(rng.normal(size=(500, 200)), rng.normal(size=500), method)

    def xor_parents() -> bool:
        columns = rng.normal(size=(2000, 20))
        return chosen(columns, (columns[:, 3] > 0) ^ (columns[:, 11] > 0), "cmi") == {3, 11}

    def one_copy() -> bool:
        a, b, c = rng.normal(size=(3, 2000))
        copies = a + 0.05 * rng.normal(size=(2, 2000))
        found = chosen(np.column_stack([a, *copies, b, c]), 2 * a + b + c**2, "mrmr")
        return len(found & {0, 1, 2}) == 1 and found >= {3, 4}

    def called_nonlinear(rho: float) -> bool:
        x, y = data.gaussian(rng, 2000, rho)
        return bool(om.screen({"x": x}, y).nonlinearity[0] > 0.1)

    cases: dict[str, Callable[[], bool]] = {
        "mrmr selects nothing from 200 noise columns, n = 500": lambda: nothing_from_noise("mrmr"),
        "cmi selects nothing from them": lambda: nothing_from_noise("cmi"),
        "cmi selects exactly an XOR's parents among 20 columns, n = 2,000": xor_parents,
        "mrmr selects one of three copies of a, b and c for y = 2a + b + c²": one_copy,
        "a Gaussian pair gets nonlinearity > 0.1, ρ = 0.3": lambda: called_nonlinear(0.3),
        "the same, ρ = 0.8": lambda: called_nonlinear(0.8),
    }
    for name, case in cases.items():
        row(name, f"{np.mean([case() for _ in range(runs)]):.1%}")


def main(run: Run) -> None:
    parts: dict[str, Callable[[], None]] = {
        "default level": lambda: false_positives([("auto", 1000, 500), ("auto", 20_000, 200)]),
        "other levels": lambda: false_positives(
            [(test, 1000, 200) for test in ("knn", "chi2", "HarteminkChiSq")]
        ),
        "long levels": lambda: false_positives(
            [(test, 20_000, 60) for test in ("knn", "HarteminkChiSq")]
        ),
        "power": lambda: power(200),
        "peers": lambda: beside_peers(10),
        "skeleton": lambda: skeleton(10),
        "tail": lambda: screen_tail(100_000, 500, (1e-2, 1e-3, 1e-4)),
        "long columns": lambda: screen_tail(2000, 50_000, (0.05, 0.01)),
        "coverage": lambda: coverage(500),
        "selection": lambda: selection(100),
    }
    for name, part in parts.items():
        if run.wants(name):
            part()
