"""Confidence intervals from disjoint subsamples."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import special

from orbitmi import _core
from orbitmi._choices import (
    BinRule,
    Duplicates,
    EstimatorMethod,
    NanPolicy,
    RowOrder,
    TransformName,
    Window,
)
from orbitmi._columns.inputs import Discrete, Variable
from orbitmi._estimators.problem import Problem, pose
from orbitmi._options import fraction, nats_per_unit

_MOST_PARTS = 10


@dataclass(frozen=True)
class Interval:
    """An estimate, its standard error, and the ends of its confidence interval."""

    estimate: float
    se: float
    low: float
    high: float


def mutual_info_interval(
    x: Variable,
    y: Variable,
    given: Variable | None = None,
    *,
    confidence: float = 0.95,
    k: int | None = None,
    method: EstimatorMethod = "auto",
    transform: TransformName = "auto",
    discrete: Discrete | None = None,
    bins: int | BinRule | None = None,
    alpha: float | Literal["auto"] = "auto",
    rows: RowOrder = "auto",
    groups: Variable | None = None,
    window: Window = "auto",
    duplicates: Duplicates | None = None,
    base: float = math.e,
    nan_policy: NanPolicy = "raise",
    seed: int = 0,
    n_jobs: int | None = None,
) -> Interval:
    """Estimate mutual information with a confidence interval.

    The standard error comes from splitting the rows into 2 to 10 disjoint parts (after Holmes and
    Nemenman 2019). A bootstrap would not do, since repeated rows inflate a k-NN estimate. The
    interval covers sampling noise, not the estimator's bias.

    The other parameters are those of `mutual_info`.

    Examples
    --------
    >>> import numpy as np
    >>> import orbitmi as om
    >>> x, noise = np.random.default_rng(1).normal(size=(2, 5000))
    >>> interval = om.mutual_info_interval(x, x + noise, base=2)
    >>> interval.low < 0.5 < interval.high
    True
    """
    confidence, unit = fraction("confidence", confidence), nats_per_unit(base)
    problem = pose(
        x,
        y,
        given,
        k=k,
        method=method,
        transform=transform,
        discrete=discrete,
        bins=bins,
        alpha=alpha,
        nan_policy=nan_policy,
        seed=seed,
        n_jobs=n_jobs,
        rows=rows,
        groups=groups,
        window=window,
        duplicates=duplicates,
    )
    estimate = problem.estimate()
    se, margin = error_margin(problem, problem.rows, confidence)
    if math.isnan(se):
        k = problem.settings.k
        raise ValueError(
            f"an interval with k={k} needs at least {4 * (k + 1)} rows but there are"
            f" {problem.rows}; lower k or pass more rows"
        )
    return Interval(
        estimate / unit, se / unit, (estimate - margin) / unit, (estimate + margin) / unit
    )


def error_margin(problem: Problem, complete_rows: int, confidence: float) -> tuple[float, float]:
    """The standard error and the interval's half-width; NaN with too few rows."""
    settings = problem.settings
    most = min(_MOST_PARTS, complete_rows // (2 * (settings.k + 1)))
    if most < 2:
        return math.nan, math.nan
    estimates = _core.part_estimates(
        problem.job, problem.options, most, settings.seed, settings.threads
    )
    splits = np.split(estimates, np.cumsum(np.arange(2, most)))
    df = estimates.size - len(splits)
    se = math.sqrt(sum(float(parts.var()) for parts in splits) / df)
    return se, se * float(special.stdtrit(df, (1 + confidence) / 2))
