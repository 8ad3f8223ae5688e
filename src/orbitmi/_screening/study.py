"""A table with its target and conditions, from which columns are prepared on request."""

import re
import sys
import warnings
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from orbitmi import _core
from orbitmi._choices import Duplicates, choice
from orbitmi._columns.declared import checked_kind, declared_kinds
from orbitmi._columns.duplicates import first_copies
from orbitmi._columns.inputs import ColumnKeys, Given, TableLike, Target
from orbitmi._columns.job import Job
from orbitmi._columns.tables import ListedTable, Table, as_table, open_table
from orbitmi._columns.values import Values, library_of, prepare
from orbitmi._estimators.problem import too_few_rows
from orbitmi._options import Settings, thread_count
from orbitmi._significance.dependence import DependenceTest

UNSCORED = ("constant", "empty", "identifier")
_ID_NAME = re.compile(r"(?i:(.*[ _.-])?id|index|idx|row|unnamed: 0)|.*[a-z](Id|ID)")


class Feature(NamedTuple):
    column: _core.Column
    kind: str
    note: str

    @property
    def scored(self) -> bool:
        return self.kind not in UNSCORED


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
    target: Source | None = None
    given: tuple[Source, ...] = ()
    rows: NDArray[np.intp] | None = field(default=None, repr=False)  # those kept, if not all

    @classmethod
    def open(
        cls,
        data: TableLike | Table,
        settings: Settings,
        *,
        target: Target | None = None,
        given: Given | None = None,
        categorical: ColumnKeys | None = None,
        continuous: ColumnKeys | None = None,
        duplicates: Duplicates = "drop",
    ) -> Study:
        choice("duplicates", duplicates, Duplicates)
        table = open_table(data, categorical)
        declared = declared_kinds(table, categorical, continuous)
        study = cls(table, settings, declared, given=tuple(_given_sources(table, given)))
        if target is not None:
            study = study.with_target(target)
        return study._without_copies() if duplicates == "drop" else study

    def with_target(self, target: Any) -> Study:
        if self.table.is_key(target):
            source = Source(self.table, self.table.position(target, "target"))
        else:
            source, *others = _beside(self.table, target, "target")
            if others:
                raise ValueError(f"target has {len(others) + 1} columns; pass one")
        if source in self.given:
            raise ValueError(f"target {source.name!r} is also in given; leave it out of one")
        return replace(self, target=source)

    def _without_copies(self) -> Study:
        def columns() -> Iterator[Values]:
            for source in self.fixed:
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
        """The target, then the conditions."""
        return self.given if self.target is None else (self.target, *self.given)

    @property
    def positions(self) -> list[int]:
        """The table's other columns."""
        taken = {source.position for source in self.fixed if source.table is self.table}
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
        columns = prepare(values, kinds, self.settings.seed, self.settings.threads)
        return [
            Feature(column, *_describe(table.names[position], raw, kind, column))
            for position, raw, kind, column in zip(positions, values, kinds, columns, strict=True)
        ]

    def all_features(self, positions: Sequence[int]) -> list[Feature]:
        batches = self.table.batches(positions, self.settings.threads)
        return [feature for batch in batches for feature in self.features(batch)]

    @cached_property
    def _prepared_fixed(self) -> list[Feature]:
        return [self.features([source.position], source.table)[0] for source in self.fixed]

    @property
    def target_feature(self) -> Feature:
        return self._prepared_fixed[0]

    @cached_property
    def test(self) -> DependenceTest:
        target, *given = (feature.column for feature in self._prepared_fixed)
        return DependenceTest(Job([], [target], given), self.settings)

    def job(self, column: _core.Column, *also_given: _core.Column) -> Job:
        """One column against the target."""
        target, *given = (feature.column for feature in self._prepared_fixed)
        return Job([column], [target], [*given, *also_given])

    def check_target(self) -> None:
        for source, feature in zip(self.fixed, self._prepared_fixed, strict=True):
            role = "target" if source is self.target else "given"
            useless = ("empty", "identifier") + (("constant",) if role == "target" else ())
            # Row numbers are a fair target or condition: they stand for time.
            if feature.kind in useless and feature.column.is_label:
                raise ValueError(
                    f"{role} {source.name!r} is {'an ' * (feature.kind == 'identifier')}"
                    f"{feature.kind}, so nothing can be learned with it; choose another column"
                )
        target = self.target_feature.column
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
        inside = [source.position for source in self.fixed if source.table is self.table]
        needed = [*positions, *inside]
        table = ListedTable([self.table.names[p] for p in needed], self.table.fetch(needed))
        moved = {old: new for new, old in enumerate(needed)}
        target, *given = (
            Source(table, moved[source.position]) if source.table is self.table else source
            for source in self.fixed
        )
        declared = {moved[p]: kind for p, kind in self.declared.items() if p in moved}
        study = Study(table, self.settings, declared, target, tuple(given), self.rows)
        return study, range(len(positions))


def warn(message: str) -> None:
    """Warn at the line that called orbitmi."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("orbitmi."):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, stacklevel=level)


def _given_sources(table: Table, given: Any) -> list[Source]:
    """`given` names columns, unless it is an array or as long as the table."""
    if given is None:
        return []
    listed = isinstance(given, list | tuple | set | frozenset | range)
    if table.is_key(given) or (listed and len(given) < table.n_rows):
        return [Source(table, position) for position in table.positions(given, "given")]
    return _beside(table, given, "given")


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


def _describe(
    name: Hashable, values: Values, kind: _core.Kind, column: _core.Column
) -> tuple[str, str]:
    """A column's kind as users see it, and its note."""
    levels, present = column.levels, column.rows - column.missing
    if levels == 0:
        return "empty", "empty: every value is missing"
    if levels == 1:
        return "constant", "constant"
    if kind == _core.Kind.nominal:
        as_text = "numbers stored as text were read as labels" if values.looks_numeric() else ""
        if levels > max(present // 2, 2):
            note = f"identifier: {levels:,} different labels in {present:,} rows"
            return "identifier", f"{note}; {as_text}" if as_text else note
        return "categorical", as_text
    if kind == _core.Kind.automatic and _numbers_rows(name, values, levels, present):
        return "identifier", "identifier: it numbers the rows; list it in continuous to score it"
    if values.nature == "datetime":
        return "datetime", ""
    return ("discrete" if column.is_label else "continuous"), ""


def _numbers_rows(name: Hashable, values: Values, levels: int, present: int) -> bool:
    """Whole numbers that do not repeat, and either leave hardly a gap or are called an id."""
    if present < 20 or levels < 0.95 * present or not values.is_whole():
        return False
    if _ID_NAME.fullmatch(str(name)):
        return True
    span = np.nanmax(values.array) - np.nanmin(values.array)
    return levels == present and bool(span < 1.25 * present)
