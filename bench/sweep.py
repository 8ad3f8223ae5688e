"""Speed away from the targets: other shapes, sizes, k, dimensions, real tables and interfaces."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import polars as pl
from numpy.random import Generator
from sklearn.feature_selection import SelectKBest

import orbitmi as om
import orbitmi.causallearn
import orbitmi.sklearn
import orbitmi.tigramite
from bench import data, peers
from bench.report import Run, scratch
from bench.speed import pair
from bench.timing import Race, compare

_SKLEARN_SCRIPT = """
import sys, pandas
from sklearn.feature_selection import mutual_info_regression
table = getattr(pandas, "read_" + sys.argv[1].rpartition(".")[2])(sys.argv[1])
print(mutual_info_regression(table.drop(columns="y"), table["y"], n_neighbors=5))
"""


def estimators() -> Iterator[Race]:
    gaussian = partial(data.gaussian, n=100_000)
    yield pair("one pair, n = 200", partial(data.gaussian, n=200))
    for shape in ("clustered", "heavy-tailed"):
        yield pair(f"one pair, {shape}, n = 100,000", partial(data.SHAPES[shape], n=100_000))
    for k in (3, 20):
        yield Race(
            f"one pair, k = {k}, n = 100,000",
            gaussian,
            partial(om.mutual_info, k=k),
            "scikit-learn",
            partial(peers.sklearn_pair, k=k),
        )
    for option, value in (("method", "ksg2"), ("transform", "none")):
        yield Race(
            f'one pair, `{option}="{value}"`, n = 100,000',
            gaussian,
            partial(om.mutual_info, **{option: value}),
            "scikit-learn",
            peers.sklearn_pair,
        )
    yield Race("one pair, n = 100,000", gaussian, om.mutual_info, "nanoflann", peers.nanoflann_ksg)
    blocks = partial(data.blocks, n=10_000, width=3)
    job = "blocks, 3+3 columns, n = 10,000"
    yield Race(job, blocks, om.mutual_info, "nanoflann", peers.nanoflann_ksg)

    def rounded_chain(rng: Generator) -> tuple[Any, ...]:
        return tuple(column.round(2) for column in data.chain(rng, 50_000))

    yield Race(
        "conditional, rounded to 0.01, n = 50,000",
        rounded_chain,
        om.mutual_info,
        "ennemi",
        peers.ennemi_mi,
    )
    yield Race(
        "conditional, n = 500",
        partial(data.chain, n=500),
        om.mutual_info,
        "ennemi",
        peers.ennemi_mi,
    )


def _frame(rng: Generator, rows: int = 50_000, columns: int = 20) -> pd.DataFrame:
    table, target = data.table(rng, rows, columns)
    return pd.DataFrame(table).add_prefix("x").assign(y=target)


def tables(run: Run) -> Iterator[Race]:
    def screen(job: str, draw: Any) -> Race:
        return Race(f"`screen`, {job}", draw, om.screen, "scikit-learn", peers.sklearn_frame)

    def gappy(rng: Generator) -> tuple[Any, ...]:
        frame = _frame(rng)
        return frame.mask(rng.random(frame.shape) < 0.1 * (frame.columns != "y")), "y"

    def sparse(rng: Generator) -> tuple[Any, ...]:
        frame = _frame(rng)
        return frame.mask(rng.random(frame.shape) < 0.95 * (frame.columns != "y"), 0), "y"

    yield screen("500 × 10,000", lambda rng: (_frame(rng, 500, 10_000), "y"))
    yield screen("a tenth missing, 50,000 × 20", gappy)
    yield screen("95% zeros, 50,000 × 20", sparse)
    yield screen("rounded to 0.1, 50,000 × 20", lambda rng: (_frame(rng).round(1), "y"))
    real = {"diamonds": "price", "taxis": "tip", "titanic": "fare", "mpg": "mpg"}
    for name, target in real.items():
        yield screen(name, lambda _, name=name, target=target: (run.table(name), target))


def interfaces() -> Iterator[Race]:
    def with_polars(rng: Generator) -> tuple[Any, ...]:
        frame = _frame(rng)
        return frame, pl.from_pandas(frame)

    yield Race(
        "`screen` on polars, 50,000 × 20",
        with_polars,
        lambda _, table: om.screen(table, "y"),
        "scikit-learn",
        lambda frame, _: peers.sklearn_frame(frame, "y"),
    )

    def saved(rng: Generator, suffix: str) -> tuple[Path]:
        path = scratch() / f"table.{suffix}"
        getattr(_frame(rng, 100_000, 50), f"to_{suffix}")(path, index=False)
        return (path,)

    def python(*arguments: Any) -> None:
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True)

    for suffix in ("csv", "parquet"):
        yield Race(
            f"`orbitmi screen table.{suffix}`, 100,000 × 50, whole process",
            partial(saved, suffix=suffix),
            lambda path: python("-m", "orbitmi", "screen", path, "--target", "y"),
            "pandas and scikit-learn",
            partial(python, "-c", _SKLEARN_SCRIPT),
        )

    yield Race(
        "`MutualInfoSelector(5).fit`, 50,000 × 20",
        partial(data.table, n=50_000, columns=20),
        orbitmi.sklearn.MutualInfoSelector(5).fit,
        "`SelectKBest`",
        SelectKBest(peers.sklearn_table, k=5).fit,
    )
    yield Race(
        "`tigramite.CMIknn`, n = 2,000, 200 permutations",
        partial(data.chain, n=2000),
        lambda *columns: orbitmi.tigramite.CMIknn(knn=10, sig_samples=200, workers=1).run_test_raw(
            *(column[:, None] for column in columns)
        ),
        "tigramite",
        peers.tigramite_test,
    )


def main(run: Run) -> None:
    compare(run, "Estimators", estimators())
    compare(run, "Tables", tables(run))
    compare(run, "Interfaces", interfaces())
