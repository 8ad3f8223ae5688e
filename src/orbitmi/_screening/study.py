"""A table with its target and conditions, from which columns are prepared on request."""

import numbers
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from orbitmi import _core
from orbitmi._choices import Duplicates, Missing, choice
from orbitmi._columns.arguments import check_aligned
from orbitmi._columns.declared import checked_kind, declared_kinds
from orbitmi._columns.groups import as_groups
from orbitmi._columns.inputs import ColumnKeys, Given, TableLike, Target
from orbitmi._columns.job import Job
from orbitmi._columns.records import Records
from orbitmi._columns.tables import ListedTable, Table, as_table, open_table
from orbitmi._columns.values import Values, library_of, prepare
from orbitmi._estimators.problem import too_few_rows
from orbitmi._messages import warn
from orbitmi._options import Settings, thread_count
from orbitmi._screening.copies import find_copies
from orbitmi._screening.features import UNSCORED, Feature, FeatureMaker, without_gaps
from orbitmi._significance.dependence import DependenceTest

__all__ = ["UNSCORED", "Feature", "Source", "Study", "warn"]


class Source(NamedTuple):
    """Where one column comes from: the table itself, or an argument beside it."""

    table: Table
    position: int

    @property
    def name(self) -> Hashable:
        return self.table.names[self.position]


@dataclass(frozen=True)
class Study:
    table: Table
    settings: Settings
    declared: dict[int, _core.Kind]
    targets: tuple[Source, ...] = ()  # taken together, as one variable
    given: tuple[Source, ...] = ()
    rows: NDArray[np.intp] | None = field(default=None, repr=False)  # those kept, if not all
    excluded: frozenset[int] = frozenset()
    missing: Missing = "drop"
    grouping: tuple[Source, ...] = ()  # the columns that together name each row's group
    records: Sequence[Records] = field(default=(), repr=False)  # that the kept rows repeat
    remedy: ClassVar[str] = "pass duplicates='keep' to count them all"

    @classmethod
    def open(
        cls,
        data: TableLike | Table,
        settings: Settings,
        *,
        target: Target | None = None,
        given: Given | None = None,
        groups: Given | None = None,
        categorical: ColumnKeys | None = None,
        continuous: ColumnKeys | None = None,
        exclude: ColumnKeys | None = None,
        missing: Missing = "drop",
        duplicates: Duplicates = "drop",
    ) -> Study:
        choice("duplicates", duplicates, Duplicates)
        check_aligned({"data": data, "target": target, "given": given, "groups": groups})
        table = open_table(data, categorical)
        table.threads = settings.threads
        declared = declared_kinds(table, categorical, continuous)
        study = cls(
            table,
            settings,
            declared,
            given=() if given is None else _sources(table, given, "given"),
            excluded=frozenset(table.positions(exclude, "exclude")),
            missing=choice("missing", missing, Missing),
            grouping=() if groups is None else _sources(table, groups, "groups"),
        )
        if target is not None:
            study = study.with_target(target)
        return study._without_copies() if duplicates == "drop" else study

    def with_target(self, target: Any) -> Study:
        targets = _sources(self.table, target, "target")
        if not targets:
            raise ValueError("target has no columns; name at least one")
        for source in targets:
            if source in self.given:
                raise ValueError(f"target {source.name!r} is also in given; leave it out of one")
        return replace(self, targets=targets)

    def _without_copies(self) -> Study:
        aside = [source.table.read([source.position])[0] for source in self._set_aside]
        targets, others = aside[: len(self.targets)], aside[len(self.targets) :]
        # Declared groups say themselves which rows belong together.
        rows, records = find_copies(
            self.table, self.positions, targets, others, joins=not self.grouping
        )
        study = replace(self, rows=rows, records=records)
        if rows is not None:
            warn(
                f"{study.duplicate_rows:,} of {self.table.n_rows:,} rows are exact copies of"
                f" others and were counted once; {self.remedy}"
            )
        if records:
            warn(
                f"{records[0].is_copy.sum():,} of {study.n_rows:,} rows are copies of others in"
                " some of their columns, as after a one-to-many join, and were counted once in"
                f" those columns; {self.remedy}"
            )
        return study

    def __getstate__(self) -> dict[str, Any]:
        return {f.name: getattr(self, f.name) for f in fields(self)}

    @property
    def n_rows(self) -> int:
        return self.table.n_rows if self.rows is None else self.rows.size

    @property
    def duplicate_rows(self) -> int:
        return self.table.n_rows - self.n_rows

    @property
    def attrs(self) -> dict[Hashable, Any]:
        attrs: dict[Hashable, Any] = {"n_rows": self.n_rows, "duplicate_rows": self.duplicate_rows}
        if len(self.targets) == 1 and self._target_classes:
            attrs["positive_class"] = self._target_classes[1]
        return attrs

    @property
    def fixed(self) -> tuple[Source, ...]:
        """The target's columns, then the conditions."""
        return (*self.targets, *self.given)

    @property
    def _set_aside(self) -> tuple[Source, ...]:
        return (*self.fixed, *self.grouping)

    @cached_property
    def group_values(self) -> Values | None:
        """Each row's group, coded 0, 1, 2, ..."""
        return as_groups([self.values_of(s) for s in self.grouping]) if self.grouping else None

    @cached_property
    def groups(self) -> _core.Column | None:
        """What `Job.groups` takes."""
        if self.group_values is None:
            return None
        seed, threads = self.settings.seed, self.settings.threads
        return prepare([self.group_values], [_core.Kind.nominal], seed, threads)[0]

    @cached_property
    def positions(self) -> list[int]:
        """The table's other columns, but for those excluded."""
        taken = self.excluded | {
            source.position for source in self._set_aside if source.table is self.table
        }
        return [position for position in range(len(self.table.names)) if position not in taken]

    def values(self, positions: Sequence[int], table: Table | None = None) -> list[Values]:
        return [column.take(self.rows) for column in (table or self.table).read(positions)]

    def values_of(self, source: Source) -> Values:
        """A target of two classes comes in order, so that correlations have a sign."""
        values = self.values([source.position], source.table)[0]
        return _in_order(values) if source in self.targets else values

    @cached_property
    def _target_values(self) -> Values:
        return self.values_of(self.targets[0])

    @property
    def _target_classes(self) -> Sequence[Any]:
        """The negative and the positive label, if the target has just those."""
        values = self._target_values
        return values.labels if values.nature == "ordered" and len(values.labels) == 2 else ()

    @cached_property
    def _maker(self) -> FeatureMaker:
        """For the table's other columns."""
        target = self._target_values if self.targets else None
        records = [r for r in self.records if target is None or r.hold(target.array)]
        return FeatureMaker(self.settings, self.missing == "informative", True, records, target)

    def features(self, positions: Sequence[int]) -> list[Feature]:
        values = self.values(positions)
        declared = [self.declared.get(position) for position in positions]
        return self._maker(
            [self.table.names[position] for position in positions],
            values,
            list(map(checked_kind, values, declared, strict=True)),
            [kind is not None for kind in declared],
        )

    def all_features(self, positions: Sequence[int]) -> list[Feature]:
        batches = self.table.batches(positions, self.settings.threads)
        return [feature for batch in batches for feature in self.features(batch)]

    @cached_property
    def _prepared_fixed(self) -> list[Feature]:
        return list(map(self._fixed_feature, self.fixed))

    def _fixed_feature(self, source: Source) -> Feature:
        is_target = source in self.targets
        is_first = is_target and source == self.targets[0]
        values = self._target_values if is_first else self.values_of(source)
        declared = self.declared.get(source.position) if source.table is self.table else None
        with_gaps = self.missing == "informative" and not is_target
        make = FeatureMaker(self.settings, with_gaps, pools=is_target)
        kind = checked_kind(values, declared)
        if is_first and self._target_classes:
            kind = _core.Kind.discrete
        return make([source.name], [values], [kind], [declared is not None])[0]

    @property
    def target_features(self) -> list[Feature]:
        return self._prepared_fixed[: len(self.targets)]

    @property
    def given_features(self) -> list[Feature]:
        return self._prepared_fixed[len(self.targets) :]

    @property
    def target_feature(self) -> Feature:
        """The target's first column."""
        return self._prepared_fixed[0]

    def as_condition(self, feature: Feature) -> list[_core.Column]:
        """The columns that hold a feature fixed. Its gaps, if they count, are a stratum."""
        return without_gaps(feature, self.settings)

    @cached_property
    def fixed_job(self) -> Job:
        """The target and the conditions, with no x yet."""
        return Job(
            [],
            [feature.column for feature in self.target_features],
            [column for feature in self.given_features for column in self.as_condition(feature)],
            self.groups,
        )

    @cached_property
    def test(self) -> DependenceTest:
        return DependenceTest(self.fixed_job, self.settings)

    def job(self, column: _core.Column, *also_given: _core.Column) -> Job:
        """One column against the target."""
        return self.fixed_job._replace(x=[column], given=[*self.fixed_job.given, *also_given])

    def check_target(self) -> None:
        for source, feature in zip(self.fixed, self._prepared_fixed, strict=True):
            role = "target" if source in self.targets else "given"
            kind = feature.kind
            if kind == "unreadable":
                raise ValueError(f"{role} {source.name!r} {feature.note}; choose another column")
            useless = ("empty", "identifier") + (("constant",) if role == "target" else ())
            # Row numbers are a fair target or condition: they stand for time.
            if kind in useless and feature.column.is_label:
                raise ValueError(
                    f"{role} {source.name!r} is {'an ' * (kind == 'identifier')}"
                    f"{kind}, so nothing can be learned with it; choose another column"
                )
        for target in self.fixed_job.y:
            if not target.is_label and target.rows - target.missing <= self.settings.k:
                raise too_few_rows(self.settings.k, target.rows - target.missing)

    def on_this_machine(self) -> Study:
        """With the threads that n_jobs means here, which on a worker may be fewer."""
        return replace(
            self, settings=self.settings._replace(threads=thread_count(self.settings.n_jobs))
        )

    def carrying(self, positions: Sequence[int]) -> tuple[Study, Sequence[int]]:
        """A study to send to a worker for these columns, and their positions in it."""
        if self.table.travels_light:
            return self, positions
        inside = [source.position for source in self._set_aside if source.table is self.table]
        needed = [*positions, *inside]
        table = self.table.part(needed)
        moved = {old: new for new, old in enumerate(needed)}
        fixed = tuple(
            Source(table, moved[source.position]) if source.table is self.table else source
            for source in self._set_aside
        )
        study = replace(
            self,
            table=table,
            declared={moved[p]: kind for p, kind in self.declared.items() if p in moved},
            targets=fixed[: len(self.targets)],
            given=fixed[len(self.targets) : len(self.fixed)],
            grouping=fixed[len(self.fixed) :],
            excluded=frozenset(),
        )
        return study, range(len(positions))


def _sources(table: Table, data: Any, title: str) -> tuple[Source, ...]:
    """`data` names columns, unless it is an array or reads as a value for each row."""
    listed = isinstance(data, list | tuple | set | frozenset | range) and len(data) < table.n_rows
    if listed and title == "target":
        # Values of the wrong length must not pass for positions.
        keys = {key for key in data if table.is_key(key) and not isinstance(key, float)}
        listed = len(keys) == len(data)
    if listed or table.is_key(data):
        return tuple(Source(table, position) for position in table.positions(data, title))
    return tuple(_beside(table, data, title))


def _beside(table: Table, data: Any, title: str) -> list[Source]:
    other = as_table(data, title)
    if other.n_rows != table.n_rows:
        raise ValueError(
            f"{title} has {other.n_rows:,} rows but data has {table.n_rows:,}; pass a column's"
            " name, or one value for each row"
        )
    if library_of(data) not in ("pandas", "polars") or other.names == [0]:
        count = len(other.names)
        names = [title] if count == 1 else [f"{title} {name}" for name in other.names]
        other = ListedTable(names, other.fetch(range(count)))
        return [Source(other, position) for position in range(count)]
    return [_in_table(table, Source(other, position)) for position in range(len(other.names))]


def _in_table(table: Table, source: Source) -> Source:
    """The table's own column, if that is what was passed beside it, as in ``screen(df, df.y)``."""
    if source.name not in table.names:
        return source
    own = Source(table, table.names.index(source.name))
    first, second = (s.table.read([s.position])[0].array for s in (own, source))
    return own if np.array_equal(first, second, equal_nan=True) else source


def _in_order(values: Values) -> Values:
    """Two labels as ordered levels: by their text, which puts "yes" after "no"."""
    if values.nature != "label":
        return values
    low, high = np.fmin.reduce(values.array), np.fmax.reduce(values.array)
    if not low < high or ((values.array > low) & (values.array < high)).any():
        return values
    codes = sorted((int(low), int(high)), key=lambda code: _sort_key(values.labels[code]))
    array = np.where(np.isnan(values.array), np.nan, values.array == codes[1])
    return Values(values.title, array, "ordered", [values.labels[code] for code in codes])


def _sort_key(label: Any) -> tuple[Any, ...]:
    return (0, label) if isinstance(label, numbers.Real) else (1, str(label).casefold(), str(label))
