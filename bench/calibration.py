"""How often each test rejects, with and without an effect, and how often intervals cover."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

import orbitmi as om
from bench import data
from bench.report import Run, heading, row

Case = tuple[Any, Any, Any]  # x, y, and a 2-D array of conditions or None
type Draw = Callable[[Generator], Case]

# A permutation test is exact for any count, and this one keeps the run to minutes.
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
    return lambda rng: (COLUMNS[kind](rng, 500), COLUMNS[kind](rng, 500), None)


def _chain(n: int, direct: float = 0.0) -> Draw:
    def draw(rng: Generator) -> Case:
        x, y, z = data.chain(rng, n, direct)
        return x, y, z[:, None]

    return draw


def _confounded(
    trend: Callable[[data.Array], Any], width: int = 2, direct: float = 0.0, spread: float = 0.0
) -> Draw:
    def draw(rng: Generator) -> Case:
        z = rng.normal(size=(600, width))
        x, y = trend(z) + 0.6 * np.exp(spread * z[:, -1]) * rng.normal(size=(2, 600))
        return x, y + direct * x, z

    return draw


def _linear(z: data.Array) -> Any:
    return 0.6 * z.sum(axis=1)


def _label_conditions(rng: Generator) -> Case:
    z = rng.integers(0, 4, size=(500, 3))
    x, y = np.digitize(0.4 * z.sum(axis=1) + rng.normal(size=(2, 500)), [1.0, 1.8, 2.6])
    return x, y, z


NULLS: dict[str, Draw] = {
    **{f"independent, {kind}, n = 500": _independent(kind) for kind in list(COLUMNS)[:4]},
    "chain, n = 600": _chain(600),
    "chain, n = 5,000": _chain(5000),
    "two-column z, n = 600": _confounded(_linear),
    "two-column z, sin z₁ + z₂²": _confounded(lambda z: np.sin(z[:, 0]) + z[:, 1] ** 2),
    "two-column z, z₂ sets the spread": _confounded(lambda z: z[:, 0], spread=0.7),
    "one-column z, a step": _confounded(lambda z: 3.0 * (z[:, 0] > 0), 1),
    "two-column z, a step in each": _confounded(lambda z: (z > 0) @ [1.0, 2.0]),
    "two-column z, a step at z₁z₂ = 0": _confounded(lambda z: 2.0 * (z.prod(axis=1) > 0)),
    "two-column z, a step at z₁ + z₂ = 0": _confounded(lambda z: 2.0 * (z.sum(axis=1) > 0)),
    "five-column z, n = 600": _confounded(_linear, 5),
    "three four-level conditions, n = 500": _label_conditions,
}
EFFECTS: dict[str, Draw] = {
    "chain with a direct effect of 0.5, n = 600": _chain(600, 0.5),
    "chain with a direct effect of 0.25, n = 5,000": _chain(5000, 0.25),
    "two-column z with a direct effect of 0.5, n = 600": _confounded(_linear, direct=0.5),
    "ρ = 0.2, n = 500": lambda rng: (*data.gaussian(rng, 500, 0.2), None),
    "x² + noise, n = 500": lambda rng: (
        x := rng.normal(size=500),
        x**2 + rng.normal(size=500),
        None,
    ),
    "sin 4x + noise, n = 500": lambda rng: (
        x := rng.normal(size=500),
        np.sin(4 * x) + rng.normal(size=500),
        None,
    ),
}


def _as_table(x: Any, y: Any, z: Any) -> tuple[dict[str, Any], list[str]]:
    given = {} if z is None else {f"z{i}": column for i, column in enumerate(z.T)}
    return {"x": x, "y": y, **given}, list(given)


def _method(name: str) -> Callable[..., float]:
    return lambda x, y, z, seed: (
        om.independence_test(x, y, z, method=name, n_permutations=PERMUTATIONS, seed=seed).pvalue
    )


def _hartemink(x: Any, y: Any, z: Any, seed: int) -> float:
    columns, given = _as_table(x, y, z)
    return om.HarteminkChiSq(columns, seed=seed)("x", "y", given)


def _screen(x: Any, y: Any, z: Any, seed: int) -> float:
    columns, given = _as_table(x, y, z)
    return float(om.screen(columns, "y", given=given or None, seed=seed).pvalue[0])


TESTS = {
    **{name: _method(name) for name in ("knn", "binned", "chi2", "g2")},
    "HarteminkChiSq": _hartemink,
    "screen": _screen,
}


def rejections(title: str, cases: dict[str, Draw], runs: int) -> None:
    heading(f"{title} at the 5% level, {runs} runs", "case", *TESTS)
    for number, (name, draw) in enumerate(cases.items()):
        rng = np.random.default_rng([number, len(cases)])
        pvalues = []
        for run in range(runs):
            case = draw(rng)
            pvalues.append([test(*case, run) for test in TESTS.values()])
        row(name, *(f"{share:.1%}" for share in (np.array(pvalues) <= 0.05).mean(axis=0)))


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


def time_series(runs: int) -> None:
    heading(f"Independent AR(1) pairs, φ = 0.95, n = 1,000, {runs} runs", "block_size", "rejected")
    pairs = lfilter([1], [1, -0.95], np.random.default_rng(0).normal(size=(runs, 2, 1200)))
    for size in (None, 20, 100):
        tests = [
            om.independence_test(x, y, n_permutations=PERMUTATIONS, block_size=size)
            for x, y in pairs[..., 200:]
        ]
        row(size, f"{np.mean([test.pvalue <= 0.05 for test in tests]):.1%}")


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
        "false positives": lambda: rejections("False positives", NULLS, 1000),
        "power": lambda: rejections("Power", EFFECTS, 200),
        "tail": lambda: screen_tail(100_000, 500, (1e-2, 1e-3, 1e-4)),
        "long columns": lambda: screen_tail(2000, 50_000, (0.05, 0.01)),
        "time series": lambda: time_series(500),
        "coverage": lambda: coverage(1000),
        "selection": lambda: selection(200),
    }
    for name, part in parts.items():
        if run.wants(name):
            part()
