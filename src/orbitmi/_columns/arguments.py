"""The x, y and given of an estimator or a test."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from orbitmi import _core
from orbitmi._choices import Duplicates, NanPolicy, choice
from orbitmi._columns.duplicates import FEW_LEVELS
from orbitmi._columns.groups import as_groups
from orbitmi._columns.job import Job
from orbitmi._columns.records import repeated_records
from orbitmi._columns.tables import as_table
from orbitmi._columns.values import Declared, Values, library_of, prepare, to_values
from orbitmi._messages import warn
from orbitmi._options import Settings

_DECLARED: dict[bool | None, Declared] = {True: "label", False: "number", None: None}


class Argument(NamedTuple):
    """One column of x, y or given, or the groups."""

    role: str
    values: Values
    discrete: bool | None  # as the caller declared it

    @property
    def is_number(self) -> bool:
        return not self.discrete and self.values.nature in ("number", "datetime")

    def kind(self, otherwise: _core.Kind) -> _core.Kind:
        """The declared kind; `otherwise` is that of undeclared numbers."""
        if not self.is_number:
            return _core.Kind.discrete if self.values.nature != "label" else _core.Kind.nominal
        return otherwise if self.discrete is None else _core.Kind.continuous

    def coded(self, codes: Any) -> Argument:
        return Argument(self.role, Values(self.values.title, codes, "ordered"), True)


class Split(NamedTuple):
    """An argument that has been read into columns already."""

    columns: list[Values]


def read_arguments(data: Mapping[str, Any], discrete: Any, nan_policy: NanPolicy) -> list[Argument]:
    """Split the arguments into columns, all of one length.

    Missing values that are not omitted stay for `prepare_job` to refuse, since the core counts them
    at no cost.
    """
    choice("nan_policy", nan_policy, NanPolicy)
    check_aligned(data)
    _check_not_trials(data)
    raw = {
        role: _split(value, role)
        for role, value in data.items()
        if value is not None or role not in ("given", "groups")
    }
    grouping = raw.pop("groups", [])
    declared = _declared(discrete, raw, [role for role in data if role != "groups"])
    columns = {
        role: [
            to_values(column, title, _DECLARED[flag])
            for (title, column), flag in zip(raw[role], declared[role], strict=True)
        ]
        for role in raw
    }
    columns["groups"] = [to_values(column, title, "label") for title, column in grouping]
    first = next(iter(columns))
    rows = len(columns[first][0].array)
    for role, values in columns.items():
        if values and len(values[0].array) != rows:
            raise ValueError(
                f"{first} has {rows:,} rows but {role} has {len(values[0].array):,};"
                " pass columns of equal length"
            )
    groups = columns.pop("groups")
    arguments = [
        Argument(role, column, flag)
        for role, values in columns.items()
        for column, flag in zip(values, declared[role], strict=True)
    ]
    if len(arguments) > _core.MAX_DIMS:
        raise ValueError(
            f"the arguments have {len(arguments):,} columns together and the limit is"
            f" {_core.MAX_DIMS}; check that rows are samples, or pass fewer columns"
        )
    if rows == 0:
        raise ValueError(f"{first} is empty; pass at least one row")
    if groups:
        arguments.append(Argument("groups", as_groups(groups), True))
    return _complete_rows(arguments) if nan_policy == "omit" else arguments


def check_aligned(data: Mapping[str, Any]) -> None:
    """Rows are matched by position, which pandas objects with different indexes may not mean."""
    indexes = {
        role: value.index
        for role, value in data.items()
        if library_of(value) == "pandas" and hasattr(value, "iloc")
    }
    for (role, index), (other_role, other) in pairwise(indexes.items()):
        if len(index) == len(other) and not index.equals(other):
            raise ValueError(
                f"{role} and {other_role} have different pandas indexes; to match their rows by"
                f" label, align them first, as with {other_role}.reindex({role}.index); to match"
                f" them by position, pass {other_role}.to_numpy()"
            )


def _check_not_trials(data: Mapping[str, Any]) -> None:
    """More columns than rows, on every side, are a table that lies the wrong way."""
    shapes = {
        role: tuple(getattr(value, "shape", ()))
        for role, value in data.items()
        if role not in ("given", "groups")
    }
    for role, shape in shapes.items():
        if len(shape) != 2 or not 0 < shape[0] < shape[1] or shape[1] < 3:
            continue
        rows, columns = shape
        if set(shapes.values()) <= {shape, (columns,), (rows * columns,)}:
            raise ValueError(
                f"{role} has {rows:,} rows and {columns:,} columns, but rows must be samples. If"
                f" these are trials by samples, pass np.ravel({role}) and groups=np.repeat("
                f"np.arange({rows}), {columns}); if they are variables by samples, pass {role}.T"
            )


def _split(data: Any, role: str) -> list[tuple[str, Any]]:
    """Each column with its title, not typed yet."""
    if type(data) is np.ndarray and data.ndim == 1 and not data.dtype.names:
        return [(role, data)]
    if isinstance(data, Split):
        return [(values.title, values._replace(warning="")) for values in data.columns]
    if role == "given" and isinstance(data, list | tuple) and not data:
        return []
    table = as_table(data, role)
    count = len(table.names)
    if count > _core.MAX_DIMS or (count == 0 and role != "given"):
        raise ValueError(
            f"{role} has {count:,} columns; pass 1 to {_core.MAX_DIMS}, with samples as rows"
        )
    return [
        (role if count == 1 and name == 0 else f"column {name!r} of {role}", column)
        for name, column in zip(table.names, table.fetch(range(count)), strict=True)
    ]


def _declared(
    discrete: Any, columns: Mapping[str, list[Any]], roles: list[str]
) -> dict[str, list[bool | None]]:
    """Spread the `discrete` option over the columns."""
    by_role: dict[str, Any]
    if discrete is None or isinstance(discrete, bool | np.bool_):
        by_role = dict.fromkeys(roles, discrete)
    elif isinstance(discrete, Mapping):
        by_role = {choice("discrete", role, roles): flag for role, flag in discrete.items()}
    elif isinstance(discrete, str):
        by_role = {choice("discrete", discrete, roles): True}
    elif not hasattr(discrete, "__iter__"):
        raise TypeError(f"discrete={discrete!r} is not an option; use True, False or None")
    elif all(isinstance(role, str) for role in discrete):
        by_role = {choice("discrete", role, roles): True for role in discrete}
    elif _is_by_role(discrete, columns, roles):
        by_role = dict(zip(roles, discrete, strict=False))
    else:
        flags = list(discrete)
        if len(flags) != sum(map(len, columns.values())):
            raise ValueError(
                f"discrete has {len(flags)} entries; pass one for each of {', '.join(columns)},"
                " or one for each of their columns"
            )
        by_role = {role: [flags.pop(0) for _ in values] for role, values in columns.items()}
    return {role: _flags(by_role.get(role), values, role) for role, values in columns.items()}


def _is_by_role(flags: Any, columns: Mapping[str, list[Any]], roles: list[str]) -> bool:
    """Whether there is a flag for each argument, rather than for each column."""
    if len(flags) == len(columns):
        return len(flags) > 1
    for_each_column = len(flags) == sum(map(len, columns.values())) and not any(
        hasattr(flag, "__iter__") for flag in flags
    )
    return len(columns) < len(flags) <= len(roles) and not for_each_column


def _flags(declared: Any, values: list[Any], role: str) -> list[bool | None]:
    if declared is None:
        return [None] * len(values)
    flags = list(declared) if hasattr(declared, "__iter__") else [declared] * len(values)
    if len(flags) != len(values) or not all(isinstance(f, bool | np.bool_ | None) for f in flags):
        raise ValueError(
            f"discrete has {declared!r} for {role}; use True, False or None, or a list with one"
            f" of them for each of its {len(values)} columns"
        )
    return [None if flag is None else bool(flag) for flag in flags]


def check_complete(column: Values) -> None:
    gaps = np.isnan(column.array)
    if gaps.any():
        raise ValueError(
            f"{column.title} has missing values (NaN) in {gaps.sum():,} rows, first"
            f" at row {gaps.argmax()}; pass nan_policy='omit' to leave those rows out"
        )


def _complete_rows(arguments: list[Argument]) -> list[Argument]:
    missing = None
    for argument in arguments:
        gaps = np.isnan(argument.values.array)
        if gaps.any():
            missing = gaps if missing is None else missing | gaps
    if missing is None:
        return arguments
    if missing.all():
        raise ValueError("every row has a missing value (NaN); leave out the emptiest column")
    present = np.flatnonzero(~missing)
    return [argument._replace(values=argument.values.take(present)) for argument in arguments]


def prepare_job(
    arguments: Sequence[Argument], kind_of: Callable[[Argument], _core.Kind], settings: Settings
) -> Job:
    columns = prepare(
        [argument.values for argument in arguments],
        [kind_of(argument) for argument in arguments],
        settings.seed,
        settings.threads,
    )
    by_role: dict[str, list[_core.Column]] = {role: [] for role in Job._fields}
    for argument, column in zip(arguments, columns, strict=True):
        if column.missing:
            check_complete(argument.values)
        by_role[argument.role].append(column)
    groups = by_role.pop("groups")
    return Job(**by_role, groups=groups[0] if groups else None)


def prepare_distinct(
    arguments: list[Argument],
    kind_of: Callable[[Argument], _core.Kind],
    settings: Settings,
    duplicates: Duplicates | None,
) -> tuple[list[Argument], Job]:
    """The arguments and their job, without the copied rows unless `duplicates` keeps them."""
    if duplicates is not None:
        choice("duplicates", duplicates, Duplicates)
    job = prepare_job(arguments, kind_of, settings)
    if duplicates == "keep" or not _may_hold_copies(job):
        return arguments, job
    tested = [argument.values for argument in arguments if argument.role in ("x", "y")]
    if not (records := repeated_records(tested, len(tested))):
        return arguments, job
    kept = records[0].first_rows
    if duplicates is None:
        rows = job.x[0].rows
        warn(
            f"{rows - kept.size:,} of {rows:,} rows are exact copies of others in x and y, and"
            " were counted once, since copies make independent columns look dependent; pass"
            " duplicates='keep' if one is a function of the other, or duplicates='drop' to"
            " silence this"
        )
    arguments = [argument._replace(values=argument.values.take(kept)) for argument in arguments]
    return arguments, prepare_job(arguments, kind_of, settings)


def _may_hold_copies(job: Job) -> bool:
    """Whether every column has ties, and one has values enough for those to stand out."""
    rows, levels = job.x[0].rows, max(column.levels for column in (*job.x, *job.y))
    return job.groups is None and max(FEW_LEVELS, rows**0.5) < levels < 0.98 * rows


def inferred_kind(argument: Argument) -> _core.Kind:
    return argument.kind(_core.Kind.automatic)
