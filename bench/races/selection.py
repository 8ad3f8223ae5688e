"""Selecting features."""

from collections.abc import Iterator
from functools import partial
from typing import Any

lazy import lightgbm

import orbitmi as om
from bench.data import curved_table
from bench.report import Run
from bench.timing import Race


def boosted_fit(table: Any, target: Any) -> object:
    return lightgbm.LGBMRegressor(n_jobs=1, verbose=-1).fit(table, target)


def races(run: Run) -> Iterator[Race]:
    for n, columns, target in ((100_000, 50, 2), (500, 20_000, 30)):
        job = f"`select_features`, {n:,} × {columns:,}"
        draw = partial(curved_table, n=n, columns=columns)
        yield Race(job, draw, om.select_features, "one LightGBM fit", boosted_fit, target)
