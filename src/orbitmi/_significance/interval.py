"""Confidence intervals from disjoint subsamples."""

import math
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal, NamedTuple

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
from orbitmi._columns.values import Floats
from orbitmi._estimators.problem import Problem, pose
from orbitmi._options import fraction, nats_per_unit

_MOST_PARTS = 10
# An estimate whose steps shrink more slowly than this gives no sign of where it will stop.
_STEADY_RATIO = 0.8


@dataclass(frozen=True)
class Interval:
    """An estimate with its confidence interval.

    Attributes
    ----------
    estimate : float
        What `mutual_info` gives.
    se : float
        Its standard error, which is the sampling noise alone.
    low, high : float
        The ends, which also allow for bias. `high` is infinite where the rows set no upper limit.

    See Also
    --------
    mutual_info_interval : Makes one.
    """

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

    The rows are split into 2 to 10 disjoint parts. How the parts' estimates scatter gives the
    standard error, and how they drift with their size shows the bias that remains, which widens
    the interval on that side. A bootstrap would not do, since repeated rows inflate a k-NN
    estimate. A group stays in one part, and the parts of a series are runs.

    Parameters
    ----------
    x, y, given : array, list, Series or data frame, of shape (n,) or (n, d)
        As in `mutual_info`.
    confidence : float
        The share of samples in which the interval should hold the truth.
    k, method, transform, discrete, bins, alpha
        The estimator, as in `mutual_info`.
    rows, groups, window, duplicates
        How the rows depend on each other, as in `mutual_info`.
    base, nan_policy, seed, n_jobs
        As in `mutual_info`. The seed also decides the parts.

    Returns
    -------
    Interval
        Its `high` is infinite if the estimate is still climbing steadily with the number of rows,
        as when y is all but a function of x, and for five or more columns that are not jointly
        Gaussian, where the estimate is a lower bound.

    See Also
    --------
    mutual_info : The estimate alone.
    independence_test : Whether it is more than chance.

    References
    ----------
    Holmes and Nemenman (2019). Estimation of mutual information for real-valued data with error
    bars and controlled bias. Physical Review E 100, 022404.
    https://doi.org/10.1103/PhysRevE.100.022404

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
    settings = problem.settings
    (found,) = _core.estimates([problem.job], problem.options, settings.threads)
    estimate = problem.checked(float(found["value"]), int(found["rows"]))
    parts = _Parts.of(problem, problem.rows)
    if not parts.splits:
        raise ValueError(
            f"an interval with k={settings.k} needs at least {4 * (settings.k + 1)} rows, and each"
            f" half of the rows or groups must allow an estimate, but there are {problem.rows};"
            " lower k or pass more rows"
        )
    margin = parts.margin(confidence)
    shortfall = parts.shortfall(estimate)
    low = estimate - margin + min(shortfall, 0)
    high = math.inf if found["may_fall_short"] else estimate + margin + max(shortfall, 0)
    return Interval(estimate / unit, parts.se / unit, low / unit, high / unit)


def error_margin(problem: Problem, complete_rows: int, confidence: float) -> tuple[float, float]:
    """The standard error, and the half-width that noise alone gives; NaN with too few rows."""
    parts = _Parts.of(problem, complete_rows)
    return (parts.se, parts.margin(confidence)) if parts.splits else (math.nan, math.nan)


class _Parts(NamedTuple):
    """The estimates on 2 halves, 3 thirds and so on."""

    splits: list[Floats]
    units: float  # how many independent pieces all the splits are dealt from
    crowding: float  # k over the rows, or 0 if no neighbours are searched

    @classmethod
    def of(cls, problem: Problem, rows: int) -> _Parts:
        job, settings = problem.job, problem.settings
        most = min(_MOST_PARTS, rows // (2 * (settings.k + 1)))
        units = math.inf
        if job.groups is not None and job.groups.levels > 1:
            units = job.groups.levels
            most = min(most, job.groups.levels)
        elif _core.are_series([job], settings.row_order, settings.threads)[0]:
            units = most + 2
        estimates = _core.part_estimates(
            job, problem.options, most, settings.seed, settings.threads
        )
        splits = np.split(estimates, np.cumsum(np.arange(2, most))) if most >= 2 else []
        usable = list(takewhile(lambda split: np.isfinite(split).all(), splits))
        searches = problem.options.method not in (_core.Method.plugin, _core.Method.copula)
        searches &= not all(column.is_label for column in (*job.x, *job.y, *job.given))
        return cls(usable, units, settings.k / max(rows, 1) if searches else 0)

    @property
    def freedom(self) -> int:
        return sum(split.size - 1 for split in self.splits)

    @property
    def se(self) -> float:
        """On m rows a k-NN estimate strays less than 1 / sqrt(m) implies, since neighbourhoods
        overlap. In simulation the factor is near 1 - sqrt(k / m), so small parts are scaled up.
        """

        def damping(parts: int) -> float:
            return 1 - math.sqrt(self.crowding * parts)

        variance = sum(float(split.var()) / damping(split.size) ** 2 for split in self.splits)
        return damping(1) * math.sqrt(variance / self.freedom)

    def margin(self, confidence: float) -> float:
        freedom = 1 / (1 / self.freedom + 1 / (self.units - 1))
        return self.se * float(special.stdtrit(max(freedom, 1), (1 + confidence) / 2))

    def shortfall(self, estimate: float) -> float:
        """How much more endless rows may give; negative if less.

        The whole, the largest parts and the smallest ones are about equal steps apart in log n.
        A bias that is a power of n shrinks by one ratio at each step, so the steps to come sum as a
        geometric series (Aitken's extrapolation).
        """
        means = np.array([split.mean() for split in self.splits])
        large, small = float(means[:3].mean()), float(means[-4:].mean())
        step, step_before = estimate - large, large - small
        clear = math.copysign(max(abs(step) - 1.5 * self.se, 0), step)
        if abs(step) <= 3 * self.se:
            return 2 * clear
        ratio = step / step_before if step * step_before > 0 else 1.0
        if ratio >= _STEADY_RATIO and step > 0:
            return math.inf
        ratio = min(ratio, _STEADY_RATIO)
        return step * max(2, 1.5 * ratio / (1 - ratio))
