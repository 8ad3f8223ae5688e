"""Tests of independence, plain and conditional."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import special

from orbitmi import _core
from orbitmi._choices import (
    BinRule,
    Duplicates,
    IndependenceMethod,
    NanPolicy,
    RowOrder,
    Window,
    choice,
)
from orbitmi._columns.arguments import (
    Argument,
    inferred_kind,
    prepare_distinct,
    prepare_job,
    read_arguments,
)
from orbitmi._columns.bins import MAX_BINS
from orbitmi._columns.inputs import Discrete, Variable
from orbitmi._columns.job import Job
from orbitmi._columns.values import Floats
from orbitmi._estimators.problem import Problem, binned, check_bins_apply, too_few_rows
from orbitmi._options import Settings, nats_per_unit
from orbitmi._significance.dependence import DependenceTest
from orbitmi._significance.permutations import (
    Permutations,
    RowStructure,
    counted_pvalue,
    row_structure,
)

# Cochran's rule: past this share of cells that expect fewer than 5, chi-squared is unreliable.
MOST_THIN_SHARE = 0.2
# A local stratum has at most 24 rows however long the table is, so finer bins only lose power.
_LOCAL_BINS = 4


@dataclass(frozen=True, eq=False)
class IndependenceResult:
    """What `independence_test` found.

    Attributes
    ----------
    statistic : float
        Mutual information, or for "chi2" and "g2" the test's statistic.
    pvalue : float
    zscore : float
        How many standard deviations the statistic lies above the null's mean. The p-value of
        "auto" rests on more than this.
    null : numpy.ndarray
        The statistic on each permutation. Empty where a formula gave the p-value.
    df : int or None
        Degrees of freedom, for the methods that count.
    thin_share : float or None
        For those methods, the share of cells that expect fewer than 5 rows.
    n : int
        Rows used.
    method : str
    rows : {"independent", "series", "groups"}
        What the test took the rows to be.
    null_sd : float
        The statistic's standard deviation under independence.
    """

    statistic: float
    pvalue: float
    zscore: float
    null: Floats = field(repr=False)
    df: int | None
    thin_share: float | None
    n: int
    method: IndependenceMethod
    rows: RowStructure = "independent"
    null_sd: float = field(default=math.nan, repr=False)


def independence_test(
    x: Variable,
    y: Variable,
    given: Variable | None = None,
    *,
    method: IndependenceMethod = "auto",
    n_permutations: int | None = None,
    block_size: int | None = None,
    k: int | None = None,
    discrete: Discrete | None = None,
    bins: int | BinRule | None = None,
    rows: RowOrder = "auto",
    groups: Variable | None = None,
    window: Window = "auto",
    duplicates: Duplicates | None = None,
    base: float = math.e,
    nan_policy: NanPolicy = "raise",
    seed: int = 0,
    n_jobs: int | None = None,
) -> IndependenceResult:
    """Test whether x and y are independent, or independent given other columns.

    Parameters
    ----------
    x, y, given : array, list, Series or data frame, of shape (n,) or (n, d)
        Numbers, dates, labels or a mix.
    method : {"auto", "knn", "binned", "chi2", "g2"}
        "auto" is the test of `screen`. It is the fastest and the most powerful, and its p-values
        reach far below 0.001. "knn" and "binned" permute the mutual information; with `given`, only
        among rows that are close in it. "chi2" and "g2" use the chi-squared distribution, and
        permute when over 20% of the cells expect fewer than 5 rows. The last three bin continuous
        x and y.
    n_permutations : int, optional
        999 by default. With this or `block_size`, "auto" means "knn".
    block_size : int, optional
        Permute runs of this many rows. Without it, a series is shifted as a whole.
    k, discrete, bins, rows, groups, window, duplicates, base, nan_policy, seed, n_jobs
        As in `mutual_info`.

    Returns
    -------
    IndependenceResult

    See Also
    --------
    screen : The same test for every column of a table.
    plot_null : A picture of the result.

    References
    ----------
    Shah and Peters (2020), The hardness of conditional independence testing and the generalised
    covariance measure. https://doi.org/10.1214/19-AOS1857

    Examples
    --------
    >>> import numpy as np
    >>> import orbitmi as om
    >>> z, e, f = np.random.default_rng(0).normal(size=(3, 500))
    >>> x, y = z + e, np.exp(z) + f
    >>> om.independence_test(x, y).pvalue < 1e-4, om.independence_test(x, y, z).pvalue > 0.05
    (True, True)
    """
    choice("method", method, IndependenceMethod)
    check_bins_apply(bins, method, ("binned", "chi2", "g2"))
    unit = nats_per_unit(base)
    settings = Settings.check(5 if k is None else k, seed, n_jobs, rows, window)
    unset = (given, groups, discrete, bins, block_size, n_permutations, duplicates)
    if method in ("chi2", "g2") and all(option is None for option in unset):
        choice("nan_policy", nan_policy, NanPolicy)
        table = _tallied_table(x, y, settings)
        if table is not None and table.df > 0 and table.thin_share <= MOST_THIN_SHARE:
            return _asymptotic(table, method)
    arguments = read_arguments(
        {"x": x, "y": y, "given": given, "groups": groups}, discrete, nan_policy
    )
    arguments, job = prepare_distinct(arguments, inferred_kind, settings, duplicates)
    permutations = Permutations.check(n_permutations, block_size, arguments[0].values.array.size)
    if method == "auto" and n_permutations is None and block_size is None:
        return default_test(job, settings, unit)
    permutations = permutations.suited_to(job, settings)
    if method in ("auto", "knn"):
        return knn_test(job, settings, permutations, unit)
    job = _as_table(job, arguments, method, bins, settings)
    return table_test(job, method, settings, permutations, unit)


def default_test(job: Job, settings: Settings, unit: float = 1.0) -> IndependenceResult:
    found = DependenceTest(job, settings)([job.x])
    mi, sd, rows = float(found.mi[0]), float(found.null_sd[0]), int(found.rows[0])
    if math.isnan(mi):
        raise too_few_rows(settings.k, rows)
    return IndependenceResult(
        statistic=mi / unit,
        pvalue=float(found.pvalue[0]),
        zscore=mi / sd if sd > 0 else 0.0,
        null=np.empty(0),
        df=None,
        thin_share=None,
        n=rows,
        method="auto",
        rows=row_structure(job, bool(found.series[0])),
        null_sd=sd / unit,
    )


def _permuted(
    problem: Problem,
    permutations: Permutations,
    scale: float,
    method: IndependenceMethod,
    table: _core.TableTest | None = None,
) -> IndependenceResult:
    statistic, null = permutations.draw(problem)
    sd = float(null.std(ddof=1)) if null.size > 1 else 0.0
    return IndependenceResult(
        statistic=statistic * scale,
        pvalue=counted_pvalue(null, statistic),
        zscore=(statistic - float(null.mean())) / sd if sd > 1e-14 else 0.0,
        null=null * scale,
        df=None if table is None else round(table.df),
        thin_share=None if table is None else table.thin_share,
        n=problem.rows if table is None else table.rows,
        method=method,
        rows=permutations.rows,
        null_sd=sd * scale,
    )


def knn_test(
    job: Job, settings: Settings, permutations: Permutations, unit: float = 1.0
) -> IndependenceResult:
    problem = Problem(job, settings.options(), settings)
    if problem.rows <= settings.k:
        problem.estimate()  # refuses, unless every column is a label
    return _permuted(problem, permutations, 1 / unit, "knn")


def table_test(
    job: Job,
    method: IndependenceMethod,
    settings: Settings,
    permutations: Permutations,
    unit: float = 1.0,
) -> IndependenceResult:
    table = _core.table_test(job, settings.threads)
    facts = (round(table.df), table.thin_share, table.rows, method, permutations.rows)
    if method != "binned" and table.df == 0:
        return IndependenceResult(0.0, 1.0, 0.0, np.empty(0), *facts)
    dependent = permutations.scheme != _core.Scheme.permute
    if method == "binned" or table.thin_share > MOST_THIN_SHARE or dependent:
        estimator = _core.Method.chi2 if method == "chi2" else _core.Method.plugin
        scale = 1 / unit if method == "binned" else 2.0 * table.rows
        problem = Problem(job, settings.options(estimator), settings)
        return _permuted(problem, permutations, scale, method, table)

    return _asymptotic(table, method)


def _tallied_table(x: Any, y: Any, settings: Settings) -> _core.TableTest | None:
    """The table of two arrays of a few small whole numbers, in one pass, or else None."""
    if not all(type(array) is np.ndarray and array.dtype.kind in "fiub" for array in (x, y)):
        return None
    common = np.result_type(x, y, np.int8)
    x, y = (np.ascontiguousarray(array, common) for array in (x, y))
    return _core.tally_test(x, y, settings.row_order)


def _asymptotic(table: _core.TableTest, method: IndependenceMethod) -> IndependenceResult:
    facts = (round(table.df), table.thin_share, table.rows, method)
    statistic = table.chi2 if method == "chi2" else table.g2
    # Each stratum of N rows adds a bias of order 1/N, and many strata add up to a false finding.
    centred = statistic - _excess_mean(table, method)
    pvalue = float(special.chdtrc(table.df, max(centred, 0.0)))
    sd = math.sqrt(2 * table.df)
    return IndependenceResult(
        statistic, pvalue, (centred - table.df) / sd, np.empty(0), *facts, null_sd=sd
    )


def _excess_mean(table: _core.TableTest, method: str) -> float:
    """How far the statistic's exact null mean exceeds df, or 0 while that is negligible."""
    excess = (table.chi2_mean if method == "chi2" else table.g2_mean) - table.df
    return excess if excess > 0.15 * math.sqrt(2 * table.df) else 0.0


def _as_table(
    job: Job, arguments: list[Argument], method: IndependenceMethod, bins: Any, settings: Settings
) -> Job:
    """Labels for x and y, and strata for the condition."""
    continuous = [
        argument.is_number
        and not column.is_label
        and not (method != "binned" and _are_codes(argument, column))
        for argument, column in zip(arguments, job.columns, strict=True)
    ]
    if not any(continuous) and bins is None:
        return job
    local = any(continuous[len(job.x) + len(job.y) :])
    most = _LOCAL_BINS if local else MAX_BINS
    tested = [
        binned(argument, bins, most)
        if numbers or bins is not None
        else argument._replace(discrete=True)
        for argument, numbers in zip(arguments, continuous, strict=True)
        if argument.role != "given"
    ]
    labels = prepare_job(tested, inferred_kind, settings)
    return labels._replace(given=local_strata(job, settings) if local else job.given)


def _are_codes(argument: Argument, column: _core.Column) -> bool:
    repeated = 5 * column.levels <= column.rows
    return argument.discrete is None and repeated and argument.values.is_whole()


def local_strata(job: Job, settings: Settings) -> list[_core.Column]:
    """One label for small groups of nearby rows. A few wide bins would leave dependence inside."""
    codes = _core.local_strata(job, settings.threads)
    return _core.prepare([codes], [_core.Kind.nominal], settings.seed, settings.threads)
