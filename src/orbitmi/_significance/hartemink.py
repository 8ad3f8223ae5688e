"""A conditional chi-squared test on Hartemink's bins that holds its level."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from orbitmi import _core
from orbitmi._columns.bins import equal_frequency_codes
from orbitmi._columns.inputs import ColumnKey, ColumnKeys, TableLike
from orbitmi._columns.job import Job
from orbitmi._columns.tables import open_table
from orbitmi._columns.values import Floats, prepare
from orbitmi._options import Settings
from orbitmi._significance.discretize import (
    check_breaks,
    first_bins,
    level_counts,
    merge,
    merged_codes,
)
from orbitmi._significance.independence import (
    MOST_THIN_SHARE,
    local_strata,
    table_test,
)
from orbitmi._significance.permutations import Permutations

# With this many degrees of freedom, two exact moments describe even a thin table's statistic.
_ENOUGH_DF = 30


class HarteminkChiSq:
    """Test columns of one table for conditional independence, as a causal search does.

    Calling it with two columns and a set of conditions gives a p-value. Rows with a missing value
    in those columns are left out.

    Two things keep the test valid. Each tested column's bins are merged against the conditions
    alone, so they cannot be fitted to the dependence under test. And continuous conditions form
    small strata of neighbouring rows, since a few wide bins leave dependence inside each.

    Parameters
    ----------
    data : table or path
        As in `screen`.
    breaks, ibreaks, categorical
        As in `discretize`.
    seed, n_jobs
        As in `mutual_info`.

    Examples
    --------
    >>> import numpy as np
    >>> import orbitmi as om
    >>> chain = np.random.default_rng(0).normal(size=(2000, 3)).cumsum(axis=1)
    >>> test = om.HarteminkChiSq(chain)
    >>> test(0, 2) < 0.001, test(0, 2, [1]) > 0.05
    (True, True)
    """

    def __init__(
        self,
        data: TableLike,
        breaks: int = 4,
        ibreaks: int = 10,
        *,
        categorical: ColumnKeys | None = None,
        seed: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self._breaks, ibreaks = check_breaks(breaks, ibreaks)
        self._settings = Settings.check(5, seed, n_jobs)
        self._table = open_table(data, categorical)
        fit = first_bins(self._table, self._table.positions(categorical, "categorical"), ibreaks)
        self._codes = fit.codes.T
        self._levels = level_counts(fit)
        self._is_label = [labels is not None for labels in fit.labels]
        self._values = self._table.read(range(len(self._table.names)))
        self._columns: dict[int, _core.Column] = {}

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_columns": {}}

    def __call__(self, i: ColumnKey, j: ColumnKey, conditioning: ColumnKeys = ()) -> float:
        """Return the p-value of columns i and j given `conditioning`, by name or position."""
        pair = [self._table.position(i, "i"), self._table.position(j, "j")]
        given = sorted(self._table.positions(conditioning, "conditioning"))
        if len({*pair, *given}) < 2 + len(given):
            raise ValueError("i, j and conditioning name a column twice; name each once")
        complete = (self._codes[pair + given] >= 0).all(axis=0)
        rows = None if complete.all() else np.flatnonzero(complete)
        if not complete.any():
            return 1.0

        settings = self._settings
        bins = [self._bins(position, given, rows) for position in pair]
        x, y = _core.prepare(bins, [_core.Kind.discrete] * 2, settings.seed, settings.threads)
        job = Job([x], [y])
        if given:
            first, second, *conditions = (self._column(at, rows) for at in pair + given)
            job = Job([x], [y], local_strata(Job([first], [second], conditions), settings))
        table = _core.table_test(job, settings.threads)
        if table.df == 0 or table.unbiased_variance <= 0:
            return 1.0
        if table.df < _ENOUGH_DF and table.thin_share > MOST_THIN_SHARE:
            return table_test(job, "chi2", settings, Permutations()).pvalue
        scale = table.unbiased_variance / table.df
        return float(special.gammaincc(table.df / scale, table.unbiased_chi2 / scale))

    def _bins(self, position: int, given: list[int], rows: NDArray[np.intp] | None) -> Floats:
        if not given and not self._is_label[position]:
            return equal_frequency_codes(self._values[position].take(rows), self._breaks)
        codes = self._codes[[position, *given]]
        codes = codes if rows is None else codes.take(rows, axis=1)
        if self._is_label[position]:
            return np.asarray(codes[0], dtype=np.float64)
        levels = [self._levels[column] for column in (position, *given)]
        cuts = merge(codes, levels, [self._breaks, *levels[1:]], self._settings.threads)[0]
        return merged_codes(codes[0], levels[0], cuts).astype(np.float64)

    def _column(self, position: int, rows: NDArray[np.intp] | None) -> _core.Column:
        if rows is None and position in self._columns:
            return self._columns[position]
        kind = _core.Kind.nominal if self._is_label[position] else _core.Kind.automatic
        values = self._values[position].take(rows)
        (column,) = prepare([values], [kind], self._settings.seed, self._settings.threads)
        if rows is None:
            self._columns[position] = column
        return column
