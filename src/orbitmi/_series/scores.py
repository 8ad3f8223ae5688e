"""Columns as normal scores, and what their correlations need when rows depend on each other."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import compress

import numpy as np
from numpy.typing import NDArray
lazy from scipy import fft

from orbitmi import _core
from orbitmi._columns.values import Floats
from orbitmi._series.products import Series, of_unit_length, squares
from orbitmi._series.spectra import Filtered, flattened

type Flags = NDArray[np.bool_]
type Indices = NDArray[np.intp]

# Of unordered labels, only the commonest few get a series of their own.
_MOST_CLASSES = 32
_SLOW_TERMS = 24
# Rows times one less the correlation with the previous row. A random walk has about 5.
_LEAST_TURNOVERS = 35


class Layout:
    """The rows group by group, with enough room between groups that no lag crosses it."""

    def __init__(self, size: int, groups: _core.Column | None, reach: int) -> None:
        self.size = size
        self.count = 1 if groups is None else groups.levels
        self.group: Indices = np.zeros(size, np.intp)  # of each row, in the order here
        self.order: Indices | slice = slice(None)
        if groups is not None and self.count > 1:
            codes = _codes([groups])
            self.order = np.argsort(codes, kind="stable")
            self.group = codes[self.order]
        self.longest = int(np.bincount(self.group).max())
        self._gap = min(reach, self.longest - 1) if self.count > 1 else 0

    def spaced(self, rows: Series) -> Series:
        if self._gap == 0:
            return rows
        spaced = np.zeros((len(rows), self.size + self._gap * (self.count - 1)), rows.dtype)
        spaced[:, np.arange(self.size) + self._gap * self.group] = rows
        return spaced

    def moved(self, column: _core.Column, lag: int, seed: int) -> _core.Column:
        """The column as it was `lag` rows before, and missing where its group has no such row."""
        if lag == 0:
            return column
        late = np.arange(max(lag, 0), self.size + min(lag, 0))
        late = late[self.group[late] == self.group[late - lag]]
        rows = np.arange(self.size)[self.order]
        values = np.full(self.size, np.nan)
        values[rows[late]] = column.values[rows[late - lag]]
        return _core.prepare([values], [column.kind], seed, 1)[0]


class Conditions:
    """What is held fixed: labels as strata, and numbers by regression on their normal scores."""

    def __init__(self, given: Sequence[_core.Column], layout: Layout) -> None:
        numbers = [column for column in given if not column.is_label]
        labels = [column for column in given if column.is_label]
        self._numbers = _core.copula_scores(numbers, layout.size, 1)[:, layout.order]
        self._strata = _codes(labels)[layout.order] if labels else np.zeros(layout.size, np.intp)
        self.present = ~np.isnan(_core.mid_ranks(given, layout.size, 1)).any(axis=0)[layout.order]
        self.parameters = len(numbers) + np.unique(self._strata[self.present]).size
        self._any = bool(given)

    def residuals(self, rows: Floats, present: Flags | slice) -> Floats:
        """`rows` has the `present` entries only, and is overwritten."""
        rows -= rows.mean(axis=1, keepdims=True)
        if not self._any:
            return rows
        before = squares(rows)
        both = np.vstack([self._numbers[:, present], rows])
        strata = self._strata[present]
        both -= group_means(both, strata, int(strata.max()) + 1)[:, strata]
        # Gram and Schmidt's method, since a solver's bits may depend on its threads.
        for i, axis in enumerate(both[: len(self._numbers)]):
            if (length := float(np.einsum("t,t", axis, axis))) > 1e-9:
                both[i + 1 :] -= np.outer(np.einsum("it,t->i", both[i + 1 :], axis) / length, axis)
        rows = both[len(self._numbers) :]
        rows[squares(rows) < 1e-12 * before] = 0
        return rows


class Scores:
    """The centred normal scores of some columns, with 0 where a value is missing.

    A column is one series, but unordered labels are a series for each class.
    """

    def __init__(
        self, columns: Sequence[_core.Column], layout: Layout, conditions: Conditions, threads: int
    ) -> None:
        self.columns = columns
        self._layout, self._conditions, self._threads = layout, conditions, threads
        self._some: dict[bytes, Scores] = {}
        values = _core.copula_scores(columns, layout.size, threads)[:, layout.order]
        classes = {i: _classes(values[i]) for i, c in enumerate(columns) if _is_unordered(c)}
        self.parts = np.array([len(classes.get(i, "1")) for i in range(len(columns))], np.intp)
        self.starts = np.cumsum(self.parts) - self.parts
        if classes:
            values = np.vstack([classes.get(i, row) for i, row in enumerate(values)])

        gapped = np.repeat([column.missing > 0 for column in columns], self.parts)
        self.present: Flags | None = None
        if gapped.any() or not conditions.present.all():
            self.present = ~np.isnan(values) & conditions.present
            self.values = np.zeros_like(values)
            for rows in filter(len, [np.flatnonzero(~gapped), *np.argwhere(gapped)]):
                if (present := self.present[rows[0]]).any():
                    cells = np.ix_(rows, present)
                    self.values[cells] = conditions.residuals(values[cells], present)
        else:
            self.values = conditions.residuals(values, slice(None))

    def some(self, chosen: Flags) -> Scores:
        """The scores of the chosen columns alone."""
        if chosen.all():
            return self
        if (key := chosen.tobytes()) not in self._some:
            columns = list(compress(self.columns, chosen))
            self._some[key] = Scores(columns, self._layout, self._conditions, self._threads)
        return self._some[key]

    @cached_property
    def shape(self) -> tuple[Floats, Floats]:
        """Each series' skewness and excess kurtosis."""
        count = self._layout.size if self.present is None else self.present.sum(axis=1)
        square = self.values * self.values
        total = np.maximum(square.sum(axis=1), 1e-30)
        skew = np.einsum("it,it->i", square, self.values) * np.sqrt(count) / total**1.5
        return skew, squares(square) * count / total**2 - 3

    @cached_property
    def sort_keys(self) -> list[bool]:
        """Whether each column only rises, only falls, or has each of its labels in one run."""
        return list(map(_is_sort_key, self.columns))

    @cached_property
    def forgetful(self) -> Flags:
        """Whether each column forgets its past many times over, as a random walk never does."""
        turnover = squares(np.diff(self.values)) / np.maximum(squares(self.values), 1e-30) / 2
        return np.minimum.reduceat(turnover, self.starts) * self._layout.size > _LEAST_TURNOVERS

    @cached_property
    def slow_steps(self) -> Floats:
        """The slowest cosine terms of each series' steps, at unit length.

        For a random walk they are independent and alike (Müller, Watson 2008).
        """
        size = self._layout.size
        terms = np.arange(1, np.clip(size // 8, 2, _SLOW_TERMS) + 1)
        values = self._bridged(self.values)
        steps: Floats = fft.dct(values, norm="ortho")[:, terms] * terms
        return of_unit_length(steps)

    @cached_property
    def means(self) -> Floats:
        """The mean in each group, about the mean of those, and 0 for a group with no value."""
        filled = self._means(self.present) > 0 if self.present is not None else True
        means = self._own_means
        count = np.maximum(np.broadcast_to(filled, means.shape).sum(axis=1, keepdims=True), 1)
        centred: Floats = (means - means.sum(axis=1, keepdims=True) / count) * filled
        centred[squares(centred) < 1e-20] = 0
        return of_unit_length(centred)

    @cached_property
    def filtered(self) -> list[Filtered]:
        """Within groups, each series with its spectrum flattened, and with no shift in time."""
        values = self.values
        if self._layout.count > 1:
            values = values - self._own_means[:, self._layout.group]
            values[squares(values) < 1e-12 * squares(self.values)] = 0
        return flattened(self._bridged(values), self.present)

    def _means(self, rows: Floats | Flags) -> Floats:
        return group_means(rows, self._layout.group, self._layout.count)

    @cached_property
    def _own_means(self) -> Floats:
        means = self._means(self.values)
        return (
            means if self.present is None else means / np.maximum(self._means(self.present), 1e-30)
        )

    def _bridged(self, values: Floats) -> Floats:
        if self.present is None:
            return values
        times = np.arange(values.shape[1])
        return np.array(
            [
                np.interp(times, times[present], row[present]) if present.any() else 0 * row
                for row, present in zip(values, self.present, strict=True)
            ]
        )


def both(first: Iterable[bool], second: Iterable[bool]) -> Flags:
    """For each pair of one of each."""
    return np.fromiter(first, bool)[:, None] & np.fromiter(second, bool)


def group_means(rows: Floats | Flags, group: Indices, count: int) -> Floats:
    sizes = np.maximum(np.bincount(group, minlength=count), 1)
    sums: Floats = np.array([np.bincount(group, row, count) for row in rows])
    means: Floats = sums / sizes
    return means


def _codes(columns: Sequence[_core.Column]) -> Indices:
    """0, 1, 2, ... for each combination of values."""
    ranks = np.nan_to_num(_core.mid_ranks(columns, columns[0].rows, 1))
    codes = np.zeros(ranks.shape[1], np.intp)
    for row in (2 * ranks).astype(np.intp):
        codes = np.unique_inverse(codes * (2 * row.size + 1) + row)[1]
    return codes


def _is_sort_key(column: _core.Column) -> bool:
    for values in (column.values[:256], column.values):  # the first rows usually settle it
        steps = np.diff(values[~np.isnan(values)])
        in_runs = column.is_label and np.count_nonzero(steps) < column.levels
        if not (in_runs or (steps >= 0).all() or (steps <= 0).all()):
            return False
    return True


def _is_unordered(column: _core.Column) -> bool:
    return column.kind == _core.Kind.nominal and column.levels > 2


def _classes(row: Floats) -> Floats:
    """An indicator for each of the commonest values, in an order that their codes do not affect."""
    levels, first, sizes = np.unique(row[~np.isnan(row)], return_index=True, return_counts=True)
    chosen = levels[np.lexsort((first, -sizes))[:_MOST_CLASSES]]
    return np.where(np.isnan(row), np.nan, row == chosen[:, None])
