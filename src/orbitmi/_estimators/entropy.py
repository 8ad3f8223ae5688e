"""Shannon and differential entropy."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orbitmi import _core
from orbitmi._choices import BinRule, EntropyMethod, NanPolicy, choice
from orbitmi._columns.arguments import Argument, check_complete, prepare_job, read_arguments
from orbitmi._columns.duplicates import FEW_LEVELS, column_hash
from orbitmi._columns.inputs import Discrete, Variable
from orbitmi._columns.job import Job
from orbitmi._columns.values import Floats, Values, check_finite
from orbitmi._estimators.problem import (
    Problem,
    binned,
    check_bins_apply,
    check_countable,
    too_few_rows,
)
from orbitmi._options import Settings, nats_per_unit

# Past this share of rows that are alone with their values, counting misses much of the entropy.
_MOST_ALONE = 0.1


def entropy(
    x: Variable,
    given: Variable | None = None,
    *,
    k: int = 5,
    method: EntropyMethod = "auto",
    discrete: Discrete | None = None,
    bins: int | BinRule | None = None,
    base: float = math.e,
    nan_policy: NanPolicy = "raise",
    seed: int = 0,
    n_jobs: int | None = None,
) -> float:
    """Estimate the entropy of x, jointly over its columns, or its conditional entropy.

    Parameters
    ----------
    x, given : array, list, Series or data frame, of shape (n,) or (n, d)
        Numbers, dates, labels or a mix.
    k : int
        Neighbours.
    method : {"auto", "knn", "plugin", "binned"}
        "auto" is Shannon's entropy for labels and whole numbers, and Kozachenko and Leonenko's
        differential entropy for other numbers. "knn" takes all numbers as continuous, "plugin"
        all as labels, and "binned" is Shannon's entropy of a histogram.
    discrete : bool, str, sequence or dict, optional
        As in `mutual_info`.
    bins : int or str, optional
        For "binned", a number of bins or a rule of ``numpy.histogram``; by default "sturges".
    base, nan_policy, seed, n_jobs
        As in `mutual_info`.

    Returns
    -------
    float
        Differential entropy may be negative. A change of a column's units adds their logarithm.

    See Also
    --------
    mutual_info : What two variables share, which does not depend on their units.

    Notes
    -----
    Rounded values are spread over their grid step. So are whole numbers with more values than the
    rows can count, which leaves their Shannon entropy as it is. A point mass among continuous
    values has no differential entropy, and raises ValueError.

    References
    ----------
    Kraskov, Stögbauer and Grassberger (2004), Estimating mutual information.
    https://doi.org/10.1103/PhysRevE.69.066138

    Examples
    --------
    >>> import orbitmi as om
    >>> round(om.entropy(["a", "b", "c", "d"], base=2), 6)
    2.0
    """
    unit = nats_per_unit(base)
    choice("method", method, EntropyMethod)
    check_bins_apply(bins, method, ("binned",))
    settings = Settings.check(k, seed, n_jobs)
    arguments = read_arguments({"x": x, "given": given}, discrete, nan_policy)
    if method == "binned":
        arguments = [binned(a, "sturges" if bins is None else bins) for a in arguments]
    spread = _spread_sparse(arguments, settings.seed) if method == "auto" else None
    if spread is None:
        return _entropy(arguments, method, settings) / unit
    value = _entropy(spread, method, settings)
    own = [argument for argument in arguments if argument.role == "x"]
    if not all(not a.is_number or _is_whole(a) for a in own):
        return value / unit
    # Counting errs low, and no distribution on a grid has more entropy than the uniform one.
    least = _entropy(own, method, settings) if len(own) == len(arguments) else 0
    return min(max(value, least), sum(map(_log_values, own))) / unit


def _is_whole(argument: Argument) -> bool:
    return argument.is_number and argument.discrete is None and argument.values.is_whole()


def _steps(array: Floats) -> Floats:
    """Whole numbers in steps of their own grid, from the least."""
    steps = array - array.min()
    return steps / max(np.gcd.reduce(steps.astype(np.int64)), 1) if steps.max() < 2**53 else steps


def _log_values(argument: Argument) -> float:
    """The logarithm of how many values a column could take."""
    array = argument.values.array
    return math.log(_steps(array).max() + 1 if argument.is_number else _counts(array).size)


def _counts(array: Any) -> NDArray[np.intp]:
    return np.unique(array, return_counts=True)[1]


def _spread_sparse(arguments: list[Argument], seed: int) -> list[Argument] | None:
    """Make continuous the whole numbers that the rows are too few to count; None if there are none.

    Uniform noise of one step gives a differential entropy equal to the numbers' Shannon entropy.
    """
    whole = [i for i, argument in enumerate(arguments) if _is_whole(argument)]
    if not whole:
        return None
    for i in whole:
        check_complete(arguments[i].values)
        check_finite(arguments[i].values)
    many = [i for i in whole if _counts(arguments[i].values.array).size > FEW_LEVELS]
    if not many:
        return None
    cells = _counts(sum(column_hash(arguments[i].values.array, i) for i in whole))
    if np.count_nonzero(cells == 1) <= _MOST_ALONE * cells.sum():
        return None
    spread, random = list(arguments), np.random.default_rng(seed)
    for i in many:
        role, values, _ = arguments[i]
        array = _steps(values.array) + random.uniform(-0.5, 0.5, values.array.size)
        spread[i] = Argument(role, Values(values.title, array), False)
    return spread


def _entropy(arguments: list[Argument], method: EntropyMethod, settings: Settings) -> float:
    def countable(argument: Argument) -> bool:
        if not argument.is_number or method == "plugin":
            return True
        return method == "auto" and _is_whole(argument)

    shannon = all(countable(argument) for argument in arguments if argument.role == "x")

    def kind_of(argument: Argument) -> _core.Kind:
        # Whole numbers with many values would leave a continuous x alone in each stratum.
        if argument.role == "given" and method == "auto" and not (shannon and countable(argument)):
            return argument.kind(_core.Kind.automatic)
        return _core.Kind.discrete if countable(argument) else _core.Kind.continuous

    job = prepare_job(arguments, kind_of, settings)
    own, condition = job.x, job.given
    for argument, column in zip(arguments, job.columns, strict=True):
        if method == "plugin":
            check_countable(argument, column)
        elif not shannon and not column.is_label:
            _check_density(argument, column, settings.k)

    if shannon and not all(column.is_label for column in condition):
        # The difference of two differential entropies would be far noisier.
        shared = Problem(Job(own, condition), settings.options(), settings).estimate()
        return _joint_entropy(own, settings) - shared
    joint = _joint_entropy([*own, *condition], settings)
    return joint - _joint_entropy(condition, settings) if condition else joint


def _check_density(argument: Argument, column: _core.Column, k: int) -> None:
    if column.levels > 1 and column.rows <= k:
        raise too_few_rows(k, column.rows)
    if (value := column.point_mass) is not None:
        raise ValueError(
            f"{argument.values.title} has a point mass at {value:g} among continuous values, so it"
            " has no differential entropy; leave those rows out, or use method='binned'"
        )


def _joint_entropy(columns: Sequence[_core.Column], settings: Settings) -> float:
    value = _core.entropy(columns, settings.k, settings.threads)
    if math.isnan(value):
        raise ValueError(
            "no two rows share their labels, so the continuous columns have no neighbours;"
            " leave out the identifier, or pass discrete=False if it is a number"
        )
    return value
