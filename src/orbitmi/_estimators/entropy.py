"""Shannon and differential entropy."""

import math
from collections.abc import Sequence

from orbitmi import _core
from orbitmi._choices import BinRule, EntropyMethod, NanPolicy, choice
from orbitmi._columns.arguments import Argument, prepare_job, read_arguments
from orbitmi._columns.inputs import Discrete, Variable
from orbitmi._columns.job import Job
from orbitmi._estimators.problem import (
    Problem,
    binned,
    check_bins_apply,
    check_countable,
    too_few_rows,
)
from orbitmi._options import Settings, nats_per_unit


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
    method : {"auto", "knn", "plugin", "binned"}
        "auto" is Shannon's entropy for labels and whole numbers, and Kozachenko and Leonenko's
        differential entropy for other numbers. "knn" takes all numbers as continuous, "plugin"
        all as labels, and "binned" is Shannon's entropy of a histogram.
    bins : int or str, optional
        For "binned", a number of bins or a rule of ``numpy.histogram``; by default "sturges".
    k, discrete, base, nan_policy, seed, n_jobs
        As in `mutual_info`.

    Notes
    -----
    Rounded values are spread over their grid step. A point mass among continuous values has no
    differential entropy, and raises ValueError.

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

    def countable(argument: Argument) -> bool:
        if not argument.is_number or method == "plugin":
            return True
        return method == "auto" and argument.discrete is None and argument.values.is_whole()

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
        return (_joint_entropy(own, settings) - shared) / unit
    joint = _joint_entropy([*own, *condition], settings)
    return (joint - _joint_entropy(condition, settings) if condition else joint) / unit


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
