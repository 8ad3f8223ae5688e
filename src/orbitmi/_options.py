"""Checks of the options that mean the same in every function."""

import math
import numbers
import operator
import os
from typing import Any, NamedTuple

from orbitmi import _core
from orbitmi._choices import RowOrder, Window, choice

_MOST_THREADS = 1024
_ROW_ORDERS = {
    "auto": _core.RowOrder.automatic,
    "independent": _core.RowOrder.independent,
    "series": _core.RowOrder.series,
}


def integer(name: str, value: Any, least: int, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    number = operator.index(value)
    if not least <= number <= most:
        raise ValueError(f"{name}={number} is out of range; use {least:,} to {most:,}")
    return number


def fraction(name: str, value: Any) -> float:
    if not isinstance(value, numbers.Real) or not 0 < float(value) < 1:
        raise ValueError(f"{name}={value!r} is out of range; use a number between 0 and 1")
    return float(value)


def nats_per_unit(base: Any) -> float:
    if base is math.e:
        return 1.0
    if not isinstance(base, numbers.Real) or not 1 < float(base) < math.inf:
        raise ValueError(f"base={base!r} is out of range; use a number above 1, such as 2 for bits")
    return math.log(base)


def thread_count(n_jobs: int | None) -> int:
    if n_jobs is not None:
        n_jobs = integer("n_jobs", n_jobs, -_MOST_THREADS, _MOST_THREADS)
        if n_jobs == 0:
            raise ValueError("n_jobs=0 leaves no thread; use a positive number, or None for all")
        if n_jobs > 0:
            return n_jobs
    cpus = os.process_cpu_count() or 1
    if n_jobs is not None:
        return max(cpus + 1 + n_jobs, 1)
    # joblib and Dask set this in their workers.
    cap = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(cpus, int(cap)) if cap.isdecimal() and int(cap) > 0 else cpus


class Settings(NamedTuple):
    """The checked options that nearly every call has."""

    k: int
    seed: int
    threads: int
    n_jobs: int | None
    rows: RowOrder = "auto"
    window: Window = "auto"

    @classmethod
    def check(
        cls, k: int, seed: int, n_jobs: int | None, rows: RowOrder = "auto", window: Window = "auto"
    ) -> Settings:
        if not (isinstance(window, str) and window == "auto"):
            if isinstance(window, str):
                raise ValueError(f"window={window!r} is not an option; use 'auto' or a row count")
            window = integer("window", window, 0, _core.WHOLE_GROUP)
        return cls(
            integer("k", k, 1, _core.MAX_K),
            integer("seed", seed, 0, 2**64 - 1),
            thread_count(n_jobs),
            n_jobs,
            choice("rows", rows, RowOrder),
            window,
        )

    @property
    def row_order(self) -> _core.RowOrder:
        return _ROW_ORDERS[self.rows]

    def options(
        self,
        method: _core.Method = _core.Method.automatic,
        *,
        describe_null: bool = False,
        transform: _core.Transform = _core.Transform.rank,
        alpha: float = math.nan,
    ) -> _core.Options:
        window = _core.AUTOMATIC_WINDOW if self.window == "auto" else self.window
        return _core.Options(
            method, transform, self.k, alpha, describe_null, self.row_order, window
        )
