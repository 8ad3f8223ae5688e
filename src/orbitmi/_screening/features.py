"""A table's column as the estimators take it, with its kind and its note."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from orbitmi import _core
from orbitmi._columns.records import Records
from orbitmi._columns.values import Values, prepare
from orbitmi._options import Settings
from orbitmi._screening.identifiers import is_sort_key, numbering

UNSCORED = ("constant", "empty", "identifier", "unreadable")
# Where most labels differ, those of fewer rows than this are pooled.
_COMMON_ROWS = 5
# A column of names says something only through this many rows that stand out, and this share.
_LEAST_ROWS = 10
_LEAST_SHARE = 0.02
# Fewer rare labels than this stay as they are.
LEAST_POOLED = 10


class Feature(NamedTuple):
    column: _core.Column
    kind: str
    note: str
    gaps: _core.Column | None = None  # whether each row is missing, where that is information

    @property
    def scored(self) -> bool:
        return self.kind not in UNSCORED


@dataclass(frozen=True)
class FeatureMaker:
    settings: Settings
    with_gaps: bool = False
    # Rare labels must stay apart in a condition, or their rows would pass for alike.
    pools: bool = True
    records: Sequence[Records] = ()  # a column that belongs to one counts once for each
    target: Values | None = None

    def __call__(
        self,
        names: Sequence[Hashable],
        values: Sequence[Values],
        kinds: Sequence[_core.Kind],
        declared: Sequence[bool],
    ) -> list[Feature]:
        copies = [self._copies(column) for column in values]
        values = [
            column if copied is None else column._replace(array=_masked(column.array, copied))
            for column, copied in zip(values, copies, strict=True)
        ]
        columns = prepare(values, kinds, self.settings.seed, self.settings.threads)
        return list(
            map(self._feature, names, values, kinds, declared, copies, columns, strict=True)
        )

    def _copies(self, values: Values) -> NDArray[np.bool_] | None:
        for records in self.records:
            if records.hold(values.array):
                return records.is_copy
        return None

    def _feature(
        self,
        name: Hashable,
        values: Values,
        kind: _core.Kind,
        declared: bool,
        copies: NDArray[np.bool_] | None,
        column: _core.Column,
    ) -> Feature:
        levels, missing = column.levels, column.missing
        present = column.rows - missing
        if values.dismissed:
            return Feature(column, values.dismissed, values.note)
        if levels == 0:
            return Feature(column, "empty", "empty: every value is missing")
        if copies is not None:
            missing -= int(np.count_nonzero(copies))
        gaps = None
        if self.with_gaps and missing:
            empty = np.isnan(values.array)
            flags = empty if copies is None else _masked(empty, copies)
            gaps = prepared(flags, _core.Kind.discrete, self.settings)
        if levels == 1 and gaps is None:
            return Feature(column, "constant", "constant")

        if kind == _core.Kind.nominal:
            feature = self._labels(column, declared)
        elif kind == _core.Kind.automatic and (found := numbering(name, values, levels, present)):
            feature = self._counter(column, values, found)
        elif values.nature == "datetime":
            feature = Feature(column, "datetime", "")
        else:
            feature = Feature(column, "discrete" if column.is_label else "continuous", "")

        if values.note:
            feature = feature._replace(note=joined(feature.note, values.note))
        if gaps is None:
            return feature
        if feature.scored:
            return feature._replace(gaps=gaps)
        if self.pools and missing >= _enough(present + missing):
            same = prepared(values.array * 0, _core.Kind.nominal, self.settings)
            return Feature(same, "categorical", "only whether it is missing is scored", gaps)
        return feature

    def _labels(self, column: _core.Column, declared: bool) -> Feature:
        """A label that one row has alone says nothing, but that it is rare may."""
        levels, present = column.levels, column.rows - column.missing
        mostly_distinct = levels > max(present // 2, 2)
        if self.pools and (mostly_distinct or levels > LEAST_POOLED):
            sizes = column.level_sizes
            rare = sizes < (_COMMON_ROWS if mostly_distinct and not declared else 2)
            pooled, common_rows = np.count_nonzero(rare), sizes[~rare].sum()
            if pooled >= LEAST_POOLED and common_rows >= _enough(present):
                column = prepared(_pooled(column, rare), _core.Kind.nominal, self.settings)
                return Feature(column, "categorical", f"{pooled:,} rare labels were pooled")
        if mostly_distinct:
            found = f"identifier: {levels:,} different labels in {present:,} rows"
            return Feature(column, "identifier", found)
        return Feature(column, "categorical", "")

    def _counter(self, column: _core.Column, values: Values, found: str) -> Feature:
        if found == "unnamed" and self.target is not None and not is_sort_key(values, self.target):
            return Feature(column, "continuous", "it counts the rows; exclude it if it is an id")
        note = "identifier: it numbers the rows; list it in continuous to score it"
        return Feature(column, "identifier", note)


def joined(*notes: str) -> str:
    return "; ".join(filter(None, notes))


def prepared(array: NDArray[Any], kind: _core.Kind, settings: Settings) -> _core.Column:
    return _core.prepare([np.asarray(array, np.float64)], [kind], settings.seed, settings.threads)[
        0
    ]


def without_gaps(feature: Feature, settings: Settings) -> list[_core.Column]:
    """The feature as one variable that every row has, with the missing rows as a stratum."""
    if feature.gaps is None:
        return [feature.column]
    array = feature.column.values
    filled = np.where(feature.gaps.values == 1, np.nanmin(array), array)
    kind = _core.Kind.discrete if feature.column.is_label else _core.Kind.continuous
    return [prepared(filled, kind, settings), feature.gaps]


def _enough(rows: int) -> float:
    return max(_LEAST_ROWS, _LEAST_SHARE * rows)


def _masked(array: NDArray[Any], rows: NDArray[np.bool_]) -> NDArray[np.float64]:
    return np.where(rows, np.nan, array)


def _pooled(column: _core.Column, rare: NDArray[np.bool_]) -> NDArray[np.float64]:
    """The column's levels as codes, with one code for all that are rare."""
    code_of = np.append(np.where(rare, -1.0, np.arange(rare.size)), np.nan)
    codes: NDArray[np.float64] = code_of[column.level_codes]
    return codes
