"""Mutual information row by row."""

import math
from typing import Literal

import numpy as np

from orbitmi import _core
from orbitmi._choices import BinRule, EstimatorMethod, NanPolicy, RowOrder, TransformName, Window
from orbitmi._columns.arguments import read_arguments
from orbitmi._columns.inputs import Discrete, Variable
from orbitmi._columns.job import Job
from orbitmi._columns.values import Floats
from orbitmi._estimators.problem import pose
from orbitmi._options import nats_per_unit


def pointwise_mutual_info(
    x: Variable,
    y: Variable,
    given: Variable | None = None,
    *,
    k: int | None = None,
    method: EstimatorMethod = "auto",
    transform: TransformName = "auto",
    discrete: Discrete | None = None,
    bins: int | BinRule | None = None,
    alpha: float | Literal["auto"] = "auto",
    rows: RowOrder = "auto",
    groups: Variable | None = None,
    window: Window = "auto",
    base: float = math.e,
    nan_policy: NanPolicy = "raise",
    seed: int = 0,
    n_jobs: int | None = None,
) -> Floats:
    """Estimate what x tells about y in each row: log p(x, y) - log p(x) - log p(y).

    A value is positive where the row's x makes its y more likely, and negative where it misleads.
    Single values are noisy, so average them over a period or a class, or raise `k`.

    Parameters
    ----------
    x, y, given, k, method, transform, discrete, bins, alpha, rows, groups, window, base
        As in `mutual_info`.
    nan_policy : {"raise", "omit"}
        With "omit", a row with a missing value gets NaN.
    seed, n_jobs
        As in `mutual_info`.

    Returns
    -------
    numpy.ndarray
        A value for each row. Their mean is `mutual_info`'s estimate, whose corrections for chance
        all rows share equally.

    See Also
    --------
    mutual_info : Their mean.

    Examples
    --------
    >>> import numpy as np
    >>> import orbitmi as om
    >>> x, noise = np.random.default_rng(0).normal(size=(2, 5000))
    >>> values = om.pointwise_mutual_info(x, x + noise)
    >>> bool(np.isclose(values.mean(), om.mutual_info(x, x + noise)))
    True
    """
    unit = nats_per_unit(base)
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
    )
    if method == "copula":
        values = _gaussian_terms(problem.job) + problem.estimate()
    else:
        values = _core.pointwise(problem.job, problem.options, problem.settings.threads)
    if values.size == 0:
        problem.estimate()  # which says why there is none
    values /= unit
    if nan_policy == "raise":
        return values
    arguments = read_arguments({"x": x, "y": y, "given": given}, None, "raise")
    complete = ~np.any([np.isnan(argument.values.array) for argument in arguments], axis=0)
    every_row = np.full(complete.size, np.nan)
    every_row[complete] = values
    return every_row


def _gaussian_terms(job: Job) -> Floats:
    """The log ratio of normal densities on the normal scores, less its mean."""
    if any(column.is_label for column in (*job.x, *job.y, *job.given)):
        raise ValueError("method='copula' has pointwise values only for numbers; use method='auto'")

    def log_density(*columns: _core.Column) -> Floats:
        if not columns:
            return np.zeros(1)
        scores = _core.copula_scores(columns, columns[0].rows, 1).T
        basis, sizes, _ = np.linalg.svd(scores - scores.mean(axis=0), full_matrices=False)
        return np.asarray(-0.5 * len(scores) * (basis[:, sizes > 1e-9 * sizes[0]] ** 2).sum(axis=1))

    terms = log_density(*job.x, *job.y, *job.given) + log_density(*job.given)
    terms -= log_density(*job.x, *job.given) + log_density(*job.y, *job.given)
    return np.asarray(terms - terms.mean())
