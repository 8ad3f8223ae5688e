"""A table with its target and conditions, from which columns are prepared on request."""

import sys
import warnings
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from orbitmi import _core
from orbitmi._choices import Duplicates, Missing, choice
from orbitmi._columns.declared import checked_kind, declared_kinds
from orbitmi._columns.duplicates import first_copies
from orbitmi._columns.groups import as_groups
from orbitmi._columns.inputs import ColumnKeys, Given, TableLike, Target
from orbitmi._columns.job import Job
from orbitmi._columns.tables import ListedTable, Table, as_table, open_table
from orbitmi._columns.values import Values, library_of, prepare
from orbitmi._estimators.problem import too_few_rows
from orbitmi._options import Settings, thread_count
from orbitmi._screening.features import UNSCORED, Feature, make_features, without_gaps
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
        table = open_table(data, categorical)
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
        def columns() -> Iterator[Values]:
            for source in self._set_aside:
                if source.table is not self.table:
                    yield from source.table.read([source.position])
            yield from self.table.read([0])
            for batch in self.table.batches(range(1, len(self.table.names))):
                yield from self.table.read(batch)

        study = replace(self, rows=first_copies(columns, self.table.n_rows))
        if study.rows is not None:
            warn(
                f"{study.duplicate_rows:,} of {self.table.n_rows:,} rows are exact copies of"
                " others and were counted once; pass duplicates='keep' to count them all"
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
        return {"n_rows": self.n_rows, "duplicate_rows": self.duplicate_rows}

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

    @property
    def positions(self) -> list[int]:
        """The table's other columns, but for those excluded."""
        taken = self.excluded | {
            source.position for source in self._set_aside if source.table is self.table
        }
        return [position for position in range(len(self.table.names)) if position not in taken]

    def values(self, positions: Sequence[int], table: Table | None = None) -> list[Values]:
        return [column.take(self.rows) for column in (table or self.table).read(positions)]

    def values_of(self, source: Source) -> Values:
        return self.values([source.position], source.table)[0]

    def features(self, positions: Sequence[int], table: Table | None = None) -> list[Feature]:
        table = table or self.table
        declared = self.declared if table is self.table else {}
        values = self.values(positions, table)
        kinds = [
            checked_kind(column, declared.get(position))
            for position, column in zip(positions, values, strict=True)
        ]
        names = [table.names[position] for position in positions]
        with_gaps = self.missing == "informative"
        return make_features(names, values, kinds, self.settings, with_gaps=with_gaps)

    def all_features(self, positions: Sequence[int]) -> list[Feature]:
        batches = self.table.batches(positions, self.settings.threads)
        return [feature for batch in batches for feature in self.features(batch)]

    @cached_property
    def _prepared_fixed(self) -> list[Feature]:
        return [self.features([source.position], source.table)[0] for source in self.fixed]

    @property
    def target_features(self) -> list[Feature]:
        return self._prepared_fixed[: len(self.targets)]

    @property
    def target_feature(self) -> Feature:
        """The target's first column."""
        return self._prepared_fixed[0]

    def as_condition(self, source: Source, feature: Feature) -> list[_core.Column]:
        """The columns that hold a feature fixed. Its gaps, if they count, are a stratum."""
        if feature.gaps is None:
            return [feature.column]
        return without_gaps(feature, self.values_of(source), self.settings)

    @cached_property
    def fixed_job(self) -> Job:
        """The target and the conditions, with no x yet."""
        conditions = zip(self.given, self._prepared_fixed[len(self.targets) :], strict=True)
        return Job(
            [],
            [feature.column for feature in self.target_features],
            [column for pair in conditions for column in self.as_condition(*pair)],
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
            # A target's missing rows are left out, so they do not make it vary.
            kind = "constant" if feature.column.levels == 1 else feature.kind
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
        table = ListedTable([self.table.names[p] for p in needed], self.table.fetch(needed))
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


def warn(message: str) -> None:
    """Warn at the line that called orbitmi."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("orbitmi."):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, stacklevel=level)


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
    return [Source(other, position) for position in range(len(other.names))]
