"""planted networks: false discoveries, pruning, series, and 20,000 columns"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.signal import lfilter
from scipy.sparse import csgraph

import orbitmi as om
from bench import memory, peers
from bench.report import Run, duration, heading, row
from bench.timing import ratio, verdict

type Pairs = set[tuple[int, int]]

CURVES: tuple[Callable[[Any], Any], ...] = (
    lambda x: x,
    lambda x: np.tanh(2 * x),
    np.square,
    np.abs,
    lambda x: np.sin(2 * x),
)


def planted(
    rng: Generator, n: int, *, modules: int = 6, size: int = 7, loops: bool = False
) -> tuple[Any, Pairs, Pairs]:
    """A table, its direct pairs and its indirect ones.

    Each module is a random tree with a curve on each edge, and there are as many lone columns
    again. With `loops`, a third of the columns have two parents.
    """
    table = rng.normal(size=(n, 2 * modules * size))
    parent_of = np.zeros((table.shape[1],) * 2, bool)
    for column in range(modules * size):
        if place := column % size:
            count = 1 + (loops and place > 1 and rng.random() < 1 / 3)
            table[:, column] *= rng.uniform(0.4, 0.8)
            for parent in column - place + rng.choice(place, count, replace=False):
                effect = CURVES[rng.integers(len(CURVES))](table[:, parent])
                table[:, column] += (effect - effect.mean()) / effect.std()
                parent_of[column, parent] = True
            table[:, column] /= table[:, column].std()
    module = csgraph.connected_components(parent_of, directed=False)[1]
    direct = {(int(b), int(a)) for a, b in np.argwhere(parent_of)}
    related = {(int(a), int(b)) for a, b in np.argwhere(np.triu(module[:, None] == module, 1))}
    return table, direct, related - direct


def genes(rng: Generator, columns: int) -> tuple[Any]:
    """500 rows, with half the columns in modules of 10."""
    return (planted(rng, 500, modules=columns // 20, size=10)[0],)


def pairs_of(edges: pd.DataFrame) -> Pairs:
    return {(min(ends), max(ends)) for ends in edges[["source", "target"]].to_numpy().tolist()}


def _share(value: float, least: float = 0, most: float = 1) -> str:
    return f"{value:.1%}" + " MISSED" * (not least <= value <= most)


def discoveries(run: Run, repeats: int = 8) -> None:
    cases = {
        f"planted {'with loops' if loops else 'trees'}, n = {n:,}": (n, loops)
        for n, loops in ((200, False), (1000, False), (5000, False), (1000, True))
    }
    cases = {name: case for name, case in cases.items() if run.wants(name)}
    if cases:
        columns = "false discoveries", "direct found", "indirect pruned", "direct pruned"
        heading(f"Networks of 84 columns at fdr = 0.05, {repeats} runs", "case", *columns)
    for name, (n, loops) in cases.items():
        counts = []
        for seed in range(repeats):
            table, direct, indirect = planted(np.random.default_rng(seed), n, loops=loops)
            found = pairs_of(om.network(table))
            dropped = found - pairs_of(om.network(table, prune=True))
            counts.append(
                [
                    (len(found - direct - indirect) / max(len(found), 1), 1),
                    (len(found & direct), len(direct)),
                    (len(dropped & indirect), len(found & indirect)),
                    (len(dropped & direct), len(found & direct)),
                ]
            )
        false, power, pruned, lost = np.divide(*np.sum(counts, axis=0).T)
        row(
            name,
            _share(false, most=0.05),
            _share(power),
            _share(pruned, 0.9),
            _share(lost, most=0.05),
        )


def _decaying(values: Any, factor: float) -> Any:
    return lfilter([1], [1, -factor], values, axis=0)


SERIES: dict[str, Callable[[Generator, tuple[int, int]], Any]] = {
    "white noise": lambda rng, shape: rng.normal(size=shape),
    "AR(1), 0.9": lambda rng, shape: _decaying(rng.normal(size=shape), 0.9),
    "AR(1), 0.99": lambda rng, shape: _decaying(rng.normal(size=shape), 0.99),
    "random walks": lambda rng, shape: rng.normal(size=shape).cumsum(axis=0),
    "spikes with slow decay": lambda rng, shape: (
        _decaying(rng.random(shape) < 0.01, 0.95) + rng.normal(0, 0.02, shape)
    ),
    "a common trend": lambda rng, shape: rng.normal(
        np.linspace(0, 10, shape[0])[:, None], 1, shape
    ),
    "period 12": lambda rng, shape: rng.normal(
        2 * np.sin(np.arange(shape[0])[:, None] * np.pi / 6 + rng.uniform(0, 7, shape[1]))
    ),
}


def unrelated_series(run: Run, width: int = 60) -> None:
    cases = {name: make for name, make in SERIES.items() if run.wants(f"copula, {name}")}
    settings = ((500, None), (5000, None), (500, 10))
    if cases:
        columns = [f"n = {n:,}" + f", lags = {lags}" * bool(lags) for n, lags in settings]
        heading("Unrelated series with a copula p-value below 0.05", "series", *columns)
    for name, make in cases.items():
        rng, shares = np.random.default_rng(0), []
        for n, lags in settings:
            table = make(rng, (n, 2 * width))
            found = [
                om.screen(table[:, :width], target, method="copula", lags=lags)["pvalue"]
                for target in table[:, width:].T
            ]
            shares.append(_share(float(np.mean(np.array(found) < 0.05)), most=0.06))
        row(name, *shares)


def whole_genome(run: Run, columns: int = 20_000) -> None:
    job = f"`network`, 500 × {columns:,}"
    if not run.wants(job):
        return
    heading("A whole genome, on one thread", "job", "time", "scikit-learn", "target", "peak memory")
    used = memory.peak(om.network, partial(genes, columns=columns))
    sample = genes(np.random.default_rng(0), 100)[0]
    theirs = peers.sklearn_matrix(sample).seconds * math.comb(columns, 2) / math.comb(100, 2)
    peak = f"{used.whole_process / 1e6:,.0f} MB" + " MISSED" * (used.whole_process > 2e9)
    gain = theirs / used.seconds
    row(job, duration(used.seconds), ratio(gain), verdict(gain, 300), peak)


def main(run: Run) -> None:
    discoveries(run)
    unrelated_series(run)
    whole_genome(run)
