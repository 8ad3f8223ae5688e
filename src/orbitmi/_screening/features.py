"""A table's column as the estimators take it, with its kind and its note."""

import re
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from orbitmi import _core
from orbitmi._columns.values import Values, prepare
from orbitmi._options import Settings

UNSCORED = ("constant", "empty", "identifier")
_ID_NAME = re.compile(r"(?i:(.*[ _.-])?id|index|idx|row|unnamed: 0)|.*[a-z](Id|ID)")


class Feature(NamedTuple):
    column: _core.Column
    kind: str
    note: str
    gaps: _core.Column | None = None  # whether each row is missing, where that is information

    @property
    def scored(self) -> bool:
        return self.kind not in UNSCORED


def make_features(
    names: Sequence[Hashable],
    values: Sequence[Values],
    kinds: Sequence[_core.Kind],
    settings: Settings,
    *,
    with_gaps: bool,
) -> list[Feature]:
    columns = prepare(values, kinds, settings.seed, settings.threads)
    features = []
    for name, raw, kind, column in zip(names, values, kinds, columns, strict=True):
        gaps = None
        if with_gaps and 0 < column.missing < column.rows:
            gaps = _prepared(np.isnan(raw.array), _core.Kind.discrete, settings)
        shown, note = _describe(name, raw, kind, column)
        if gaps is not None and shown == "constant":
            shown, note = "categorical" if kind == _core.Kind.nominal else "discrete", ""
        features.append(Feature(column, shown, note, gaps))
    return features


def without_gaps(feature: Feature, values: Values, settings: Settings) -> list[_core.Column]:
    """The feature as one variable that every row has, with the missing rows as a stratum."""
    if feature.gaps is None:
        return [feature.column]
    filler = np.nanmin(values.array)
    kind = _core.Kind.discrete if feature.column.is_label else _core.Kind.continuous
    return [
        _prepared(np.where(np.isnan(values.array), filler, values.array), kind, settings),
        feature.gaps,
    ]


def _prepared(array: np.ndarray, kind: _core.Kind, settings: Settings) -> _core.Column:
    return _core.prepare([array.astype(np.float64)], [kind], settings.seed, settings.threads)[0]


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
