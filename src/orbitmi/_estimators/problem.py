"""From a caller's arguments and options to a job for the core."""

import math
from typing import Any, Literal, NamedTuple

import numpy as np

from orbitmi import _core
from orbitmi._choices import (
    BinRule,
    Duplicates,
    EstimatorMethod,
    NanPolicy,
    RowOrder,
    TransformName,
    Window,
    choice,
)
from orbitmi._columns.arguments import Argument, check_complete, prepare_distinct, read_arguments
from orbitmi._columns.bins import MAX_BINS, equal_frequency_codes, histogram_codes
from orbitmi._columns.inputs import Discrete, Variable
from orbitmi._columns.job import Job
from orbitmi._options import Settings, fraction

_METHODS: dict[EstimatorMethod, _core.Method] = {
    "auto": _core.Method.automatic,
    "ksg1": _core.Method.ksg1,
    "ksg2": _core.Method.ksg2,
    "lnc": _core.Method.lnc,
    "copula": _core.Method.copula,
    "plugin": _core.Method.plugin,
    "binned": _core.Method.plugin,
}
_TRANSFORMS: dict[TransformName, _core.Transform] = {
    "auto": _core.Transform.rank,
    "rank": _core.Transform.rank,
    "standardize": _core.Transform.standardize,
    "none": _core.Transform.none,
}


class Problem(NamedTuple):
    job: Job
    options: _core.Options
    settings: Settings

    @property
    def rows(self) -> int:
        return self.job.x[0].rows

    def estimate(self) -> float:
        value, rows = _core.mutual_info(self.job, self.options, self.settings.threads)
        return self.checked(value, rows)

    def checked(self, value: float, rows: int) -> float:
        """The estimate on so many rows, unless they were too few."""
        if math.isnan(value) and self.options.method == _core.Method.copula:
            raise ValueError(
                f"method='copula' needs more rows than columns and combinations of labels together,"
                f" but there are {rows:,}; pass more rows or fewer columns"
            )
        if math.isnan(value) and self.settings.window not in ("auto", 0) and rows > self.settings.k:
            raise ValueError(
                f"window={self.settings.window} leaves some of the {rows:,} rows no neighbour;"
                " narrow it"
            )
        if math.isnan(value):
            raise too_few_rows(self.settings.k, rows)
        return value


def too_few_rows(k: int, rows: int) -> ValueError:
    return ValueError(
        f"k={k} needs at least {k + 1} rows but there are {rows}; lower k or pass more rows"
    )


def pose(
    x: Variable,
    y: Variable,
    given: Variable | None,
    *,
    k: int | None,
    method: EstimatorMethod,
    transform: TransformName,
    discrete: Discrete | None,
    bins: int | BinRule | None,
    alpha: float | Literal["auto"],
    nan_policy: NanPolicy,
    seed: int,
    n_jobs: int | None,
    rows: RowOrder = "auto",
    groups: Variable | None = None,
    window: Window = "auto",
    duplicates: Duplicates | None = "keep",
) -> Problem:
    choice("method", method, EstimatorMethod)
    choice("transform", transform, TransformName)
    check_bins_apply(bins, method, ("binned",))
    if method == "copula" and transform not in ("auto", "rank"):
        raise ValueError(f"transform={transform!r} has no use with method='copula', which ranks")
    automatic_alpha = isinstance(alpha, str) and choice("alpha", alpha, ("auto",))
    if not automatic_alpha and method != "lnc":
        raise ValueError(f"alpha={alpha!r} has no use with method={method!r}; pass method='lnc'")
    threshold = math.nan if automatic_alpha else fraction("alpha", alpha)

    arguments = read_arguments(
        {"x": x, "y": y, "given": given, "groups": groups}, discrete, nan_policy
    )
    variables = [argument for argument in arguments if argument.role != "groups"]
    if k is None:
        k = max(10, 2 * len(variables)) if method == "lnc" else 5
    settings = Settings.check(k, seed, n_jobs, rows, window)
    if method == "lnc":
        _check_lnc(variables, settings.k)
        transform = "none" if transform == "auto" else transform
    elif method == "binned":
        arguments = [binned(argument, bins) for argument in arguments]

    numbers = _core.Kind.automatic if method in ("auto", "copula") else _core.Kind.continuous
    if duplicates is None and method != "auto":
        duplicates = "keep"  # a named formula takes the rows as they are
    arguments, job = prepare_distinct(arguments, lambda a: a.kind(numbers), settings, duplicates)
    if method == "plugin":
        for argument, column in zip(arguments, job.columns, strict=True):
            check_countable(argument, column)
    options = settings.options(_METHODS[method], transform=_TRANSFORMS[transform], alpha=threshold)
    return Problem(job, options, settings)


def check_bins_apply(bins: Any, method: str, methods: tuple[str, ...]) -> None:
    if bins is not None and method not in methods:
        raise ValueError(f"bins={bins!r} has no use with method={method!r}; pass method='binned'")


def binned(argument: Argument, bins: Any, most: int = MAX_BINS) -> Argument:
    """Without `bins`, up to `most` equal-frequency bins, which no outlier can squeeze into one."""
    if not argument.is_number:
        return argument
    check_complete(argument.values)
    if bins is not None:
        return argument.coded(histogram_codes(argument.values, bins))
    count = max(round(float(np.cbrt(argument.values.array.size / 2))), 2)
    return argument.coded(equal_frequency_codes(argument.values, min(count, most)))


def check_countable(argument: Argument, column: _core.Column) -> None:
    mostly_distinct = column.levels > max(column.rows // 2, 20)
    if argument.is_number and mostly_distinct and not argument.values.is_whole():
        raise ValueError(
            f"method='plugin' counts equal values, but {argument.values.title} has"
            f" {column.levels:,} different ones in {column.rows:,} rows; use method='auto' or"
            " 'binned', or pass discrete=True if they are labels"
        )


def _check_lnc(arguments: list[Argument], k: int) -> None:
    for argument in arguments:
        if argument.role == "given":
            raise ValueError("method='lnc' has no conditional form; drop given, or use 'auto'")
        if not argument.is_number:
            raise ValueError(
                f"method='lnc' needs numbers, but {argument.values.title} holds labels; use 'auto'"
            )
    dims = len(arguments)
    if dims > _core.MAX_LNC_DIMS:
        raise ValueError(
            f"method='lnc' takes up to {_core.MAX_LNC_DIMS} columns, not {dims}; use 'auto'"
        )
    if k <= dims:
        raise ValueError(
            f"method='lnc' needs k above the {dims} columns of x and y, but k={k}; raise k"
        )
