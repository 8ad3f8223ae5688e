"""Information at every lag, and the choice of the best."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from orbitmi import _core
from orbitmi._columns.job import Job
from orbitmi._columns.values import Floats
from orbitmi._options import Settings
from orbitmi._series.lags import Alignment
from orbitmi._significance.dependence import DependenceTest, Findings

# Lagged copies are made and dropped a few at a time: about this many values for each thread.
_VALUES_AT_ONCE = 2**18
_LEVEL = 0.05
_CLEAR = 0.01
# Where the lag of most information is not clearly significant, this many values at other lags
# are tested too, since the test sees faint effects that the estimate's noise hides.
_VALUES_TO_TEST = 2**20


class Best(NamedTuple):
    """One entry for each column. The p-values allow for the choice of the lag."""

    lag: NDArray[np.int64]
    found: Findings  # at that lag


class LagScan:
    """Columns at t - lag against `job.y` and `job.given` at t, on the rows that every lag has."""

    def __init__(self, job: Job, settings: Settings, lags: Sequence[int]) -> None:
        self.lags = np.array(lags, dtype=np.int64)
        self._settings = settings
        groups = None if job.groups is None else job.groups.values
        self._alignment = Alignment.of(job.y[0].rows, lags, groups)
        y, given, grouping = (
            self.at(columns, [0] * len(columns))
            for columns in (job.y, job.given, [] if job.groups is None else [job.groups])
        )
        self.job = Job([], y, given, *grouping)

    @cached_property
    def _test(self) -> DependenceTest:
        return DependenceTest(self.job, self._settings)

    def at(self, columns: Sequence[_core.Column], lags: Sequence[int]) -> list[_core.Column]:
        """Each column at its lag."""
        return self._alignment.at(columns, lags, self._settings.threads)

    def profile(self, columns: Sequence[_core.Column]) -> Floats:
        """The estimates as [column, lag]; NaN with too few rows."""
        options, threads = self._settings.options(), self._settings.threads
        which, lag = np.divmod(np.arange(len(columns) * self.lags.size), self.lags.size)
        parts = [
            _core.estimates([self.job._replace(x=[x]) for x in lagged], options, threads)["value"]
            for lagged in self._in_parts(columns, which, lag)
        ]
        return np.concatenate(parts).reshape(len(columns), self.lags.size)

    def __call__(self, columns: Sequence[_core.Column]) -> Best:
        """Each column's lag of most information, unless only another one is significant."""
        profile = self.profile(columns) if self.lags.size > 1 else np.zeros((len(columns), 1))
        ranking = np.argsort(-np.nan_to_num(profile, nan=-np.inf), axis=1, kind="stable")
        every = np.arange(len(columns))
        best = ranking[:, 0].copy()
        found = self._findings(columns, every, best)

        unclear = np.flatnonzero(found.pvalue > _CLEAR)
        others = ranking[unclear, 1 : 1 + max(_VALUES_TO_TEST // self.job.y[0].rows, 2)]
        if others.size:
            more = self._findings(columns, np.repeat(unclear, others.shape[1]), others.ravel())
            least = more.pvalue.reshape(others.shape).argmin(axis=1)
            least += np.arange(unclear.size) * others.shape[1]
            better = more.pvalue[least] < np.minimum(found.pvalue[unclear], _LEVEL)
            for field, source in zip((best, *found), (others.ravel(), *more), strict=True):
                field[unclear[better]] = source[least[better]]
        return Best(self.lags[best], found)

    def _findings(
        self, columns: Sequence[_core.Column], which: NDArray[np.intp], lag: NDArray[np.intp]
    ) -> Findings:
        parts = [
            self._test([[x] for x in lagged]) for lagged in self._in_parts(columns, which, lag)
        ]
        found = Findings(*map(np.concatenate, zip(*parts, strict=True)))
        # Bonferroni's inequality holds however the lag is chosen.
        pvalue, rank_pvalue = (
            np.minimum(p * self.lags.size, 1) for p in (found.pvalue, found.rank_pvalue)
        )
        return found._replace(pvalue=pvalue, rank_pvalue=rank_pvalue)

    def _in_parts(
        self, columns: Sequence[_core.Column], which: NDArray[np.intp], lag: NDArray[np.intp]
    ) -> Iterator[list[_core.Column]]:
        size = self._settings.threads * max(_VALUES_AT_ONCE // self.job.y[0].rows, 1)
        for start in range(0, which.size, size):
            part = slice(start, start + size)
            yield self.at([columns[i] for i in which[part]], self.lags[lag[part]].tolist())
