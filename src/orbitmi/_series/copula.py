"""Copula information and its p-value, for many pairs and all lags at once."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from orbitmi import _core
from orbitmi._columns.job import Job
from orbitmi._columns.values import Floats
from orbitmi._options import Settings
from orbitmi._series.products import Series, lagged_products, overlap, squares
from orbitmi._series.scores import Conditions, Flags, Layout, Scores, both
from orbitmi._significance import tails
from orbitmi._significance.bulk import product_skew
from orbitmi._significance.dependence import DependenceTest

# Below this skewness, ties are too few to spoil Student's t.
_SLIGHT_SKEW = 0.02


class Links(NamedTuple):
    """Arrays indexed by source and target. `mi` is NaN, and `pvalue` 1, with too few rows."""

    mi: Floats
    rows: NDArray[np.int64]
    lag: NDArray[np.int64]  # with the most information
    pvalue: Floats  # allows for that choice


class Copula:
    """The Gaussian copula between sources at t - lag and targets at t, given others at t.

    No lag crosses a group. Columns go through `scores` first, once for any number of calls.
    """

    def __init__(
        self,
        size: int,
        settings: Settings,
        lags: Sequence[int] = (0,),
        given: Sequence[_core.Column] = (),
        groups: _core.Column | None = None,
    ) -> None:
        self._settings, self._given = settings, given
        self._layout = Layout(size, groups, max(map(abs, lags)))
        self._conditions = Conditions(given, self._layout)
        # A lag that no group outlasts has no rows. Ties go to the lag nearest to 0.
        self._asked = lags
        usable = [lag for lag in lags if abs(lag) < self._layout.longest]
        if not usable:
            raise ValueError(
                f"every lag is longer than the series of {self._layout.longest:,} rows"
            )
        self._lags = sorted(usable, key=lambda lag: (abs(lag), -lag))

    def scores(self, columns: Sequence[_core.Column]) -> Scores:
        return Scores(columns, self._layout, self._conditions, self._settings.threads)

    def information(self, sources: Scores, targets: Scores, wanted: Flags) -> Floats:
        """`Links.mi` of the wanted pairs, without the cost of a test."""
        r, rows = self._correlations(sources, targets)
        return self._best(sources, targets, r, rows, wanted, self._lags).mi

    def profile(self, sources: Scores, targets: Scores) -> Floats:
        """The estimate by lag, source and target."""
        r, rows = self._correlations(sources, targets)
        every = np.ones((len(sources.columns), len(targets.columns)), bool)
        profile = np.full((len(self._asked), *every.shape), np.nan)
        for at, lag in enumerate(self._lags):
            found = self._best(sources, targets, r[at : at + 1], rows[at : at + 1], every, [lag])
            profile[self._asked.index(lag)] = found.mi
        return profile

    def links(
        self, sources: Scores, targets: Scores, level: float = 1, wanted: Flags | None = None
    ) -> Links:
        """Pairs that are not wanted, or whose p-value is above `level`, get only rough values."""
        r, rows = self._correlations(sources, targets)
        pvalue = np.ones((len(sources.columns), len(targets.columns)))
        wanted = np.ones(pvalue.shape, bool) if wanted is None else wanted
        in_x, in_y = self._follow_order(sources), self._follow_order(targets)
        if not (in_x.all() and in_y.all()):
            pvalue = _joined(
                self._test_independent(sources, targets, r, rows, level), sources, targets
            )
        if in_x.any() and in_y.any():
            x, y, series = sources.some(in_x), targets.some(in_y), np.ix_(in_x, in_y)
            parts = np.ix_(in_x.repeat(sources.parts), in_y.repeat(targets.parts))
            own_rows = np.broadcast_to(rows, r.shape)[:, *parts]
            of_series = _joined(self._test_series(x, y, own_rows), x, y)
            if self._lags == [0] and not self._grouped:
                self._ask_about_sort_keys(x, y, wanted[series], of_series)
            pvalue[series] = of_series
        shown = wanted & (pvalue <= level)
        found = self._best(sources, targets, r, rows, shown, self._lags)
        return found._replace(pvalue=np.where(np.isnan(found.mi), 1, pvalue))

    def _products(self, sources: Series, targets: Series) -> Floats:
        spaced = self._layout.spaced
        return lagged_products(spaced(sources), spaced(targets), self._lags, self._settings.threads)

    def _unlagged(self, sources: Series, targets: Series) -> Floats:
        return np.asarray(lagged_products(sources, targets, [0], self._settings.threads)[0])

    def _correlations(self, sources: Scores, targets: Scores) -> tuple[Floats, Floats]:
        """By lag and pair of series, on the rows that both have; and the count of those."""
        x, y = sources.values, targets.values
        lagged = self._lags != [0]
        xy = self._products(x, y)
        if sources.present is None and targets.present is None and not (lagged and self._grouped):
            spans = [overlap(self._layout.size, lag) for lag in self._lags]
            rows = np.array([of_x.stop - of_x.start for of_x, _ in spans], float)[:, None, None]
            sx, xx = (sums[:, :, None] for sums in _span_sums(x, [s[0] for s in spans]))
            sy, yy = (sums[:, None, :] for sums in _span_sums(y, [s[1] for s in spans]))
        else:
            in_x, in_y = (self._presence(scores) for scores in (sources, targets))
            rows = np.rint(self._products(in_x, in_y))
            sx, xx = (self._products(v, in_y) for v in (x, x * x))
            sy, yy = (self._products(in_x, v) for v in (y, y * y))
        count = np.maximum(rows, 1)
        xy -= sx / count * sy
        for total, square in ((sx, xx), (sy, yy)):
            spread = square - total * total / count
            xy /= np.sqrt(np.where(spread > 1e-5 * square + 1e-9, spread, np.inf))
        xy *= rows > self._conditions.parameters + 2
        return xy.clip(-1, 1, out=xy), rows

    @property
    def _grouped(self) -> bool:
        return self._layout.count > 1

    def _presence(self, scores: Scores) -> Floats:
        return np.ones((1, self._layout.size)) if scores.present is None else 1.0 * scores.present

    def _best(
        self,
        sources: Scores,
        targets: Scores,
        r: Floats,
        rows: Floats,
        exact: Flags,
        lags: list[int],
    ) -> Links:
        """The estimate at the best lag. The core makes it where one correlation does not tell."""
        explained = _by_column(np.add, r * r, sources, targets)
        rows = _by_column(np.maximum, rows, sources, targets)
        # Tables of digammas, since the count of rows takes few values.
        counts, count_of = np.unique_inverse(rows)
        freedom = np.where(counts > self._conditions.parameters + 2, counts, np.nan)
        freedom -= self._conditions.parameters
        bias = 0.5 * (special.digamma(freedom / 2) - special.digamma((freedom - 1) / 2))
        least = np.maximum(1 / np.maximum(rows, 1) ** 2, 1e-6)
        mi = -0.5 * np.log(np.maximum(1 - explained, least)) - bias[count_of]
        best = np.nan_to_num(mi, nan=-np.inf).argmax(axis=0) if len(lags) > 1 else None
        found = Links(
            _at(mi, best),
            _at(rows, best).astype(np.int64) + np.zeros(exact.shape, np.int64),
            np.full(exact.shape, lags[0]) if best is None else np.array(lags)[best],
            np.ones(exact.shape),
        )
        plain = both(map(_is_plain, sources.columns), map(_is_plain, targets.columns))
        if not all(map(_is_plain, self._given)):
            plain[:] = False
        elif self._given:
            plain &= found.lag == 0
        self._estimate(sources, targets, found, exact & ~plain & ~np.isnan(found.mi))
        return found

    def _estimate(self, sources: Scores, targets: Scores, found: Links, wanted: Flags) -> None:
        settings = self._settings._replace(rows="independent", window=0)
        options = settings.options(_core.Method.copula)
        for lag in np.unique(found.lag[wanted]).tolist():
            first, second = np.nonzero(wanted & (found.lag == lag))
            moved = {
                i: self._layout.moved(sources.columns[i], lag, settings.seed)
                for i in set(first.tolist())
            }
            pairs = zip(first.tolist(), second.tolist(), strict=True)
            jobs = [Job([moved[i]], [targets.columns[j]], self._given) for i, j in pairs]
            found.mi[first, second] = _core.estimates(jobs, options, settings.threads)["value"]

    def _follow_order(self, scores: Scores) -> Flags:
        """A pair is a series if this holds for both its columns."""
        settings = self._settings
        if self._grouped or settings.rows != "auto":
            return np.full(len(scores.columns), self._grouped or settings.rows == "series")
        return np.array(_core.follow_order(scores.columns, settings.threads), bool)

    def _ask_about_sort_keys(
        self, sources: Scores, targets: Scores, wanted: Flags, pvalue: Floats
    ) -> None:
        """A column may follow the order only through a sort key, and the general test can tell."""
        sorted_ = np.outer(sources.sort_keys, targets.forgetful)
        sorted_ |= np.outer(sources.forgetful, targets.sort_keys)
        pairs = np.nonzero(wanted & sorted_)
        jobs = [
            Job([sources.columns[i]], [targets.columns[j]], self._given)
            for i, j in zip(*pairs, strict=True)
        ]
        if jobs:
            pvalue[pairs] = DependenceTest(jobs[0], self._settings).of_jobs(jobs).pvalue

    def _test_independent(
        self, sources: Scores, targets: Scores, r: Floats, rows: Floats, level: float
    ) -> Floats:
        """Student's t, or the tail of a permutation test where both series have many ties."""
        freedom = np.maximum(rows - self._conditions.parameters - 1, 1)
        explained = np.minimum(r * r, 1 - 1e-15)
        t_squared = freedom * explained / (1 - explained)
        best = t_squared.argmax(axis=0) if len(r) > 1 else None
        t_squared, r, freedom = (
            _at(a, best) for a in (t_squared, r, np.broadcast_to(freedom, r.shape))
        )
        # Neither tail is lighter than the normal one, so only pairs that pass that are worked out.
        least = special.ndtri(level / 2) ** 2
        first, second = np.nonzero(t_squared >= (least if least > 2 else 0))
        t, r, freedom = np.sqrt(t_squared[first, second]), r[first, second], freedom[first, second]

        (x_skew, x_kurtosis), (y_skew, y_kurtosis) = sources.shape, targets.shape
        skew = product_skew(
            np.sign(r) * x_skew[first] * y_skew[second],
            x_kurtosis[first] * y_kurtosis[second],
            freedom,
        )
        tail = special.stdtr(freedom, -t)
        tied = skew > _SLIGHT_SKEW
        tail[tied] = tails.gamma_tail(np.abs(r[tied]) * np.sqrt(freedom[tied] + 1), skew[tied])
        pvalue = np.ones(t_squared.shape)
        pvalue[first, second] = np.minimum(2 * len(self._lags) * tail, 1)
        return pvalue

    def _test_series(self, sources: Scores, targets: Scores, rows: Floats) -> Floats:
        """Correlations of filtered series, and of the groups' means, joined by Bonferroni."""
        size, groups = self._layout.size, self._layout.count
        statistics = []
        for x, y in zip(sources.filtered, targets.filtered, strict=True):
            # Bartlett's factor, from the two spectra: what is left of their memory adds variance.
            factor = self._unlagged(x.power, y.power) * x.power.shape[1]
            factor *= size / max(size - groups - self._conditions.parameters + 1, 1)
            own = self._products(x.values**2, y.values**2)
            variance = factor * np.maximum(own, rows / size**2)
            z = np.abs(self._products(x.values, y.values)) / np.sqrt(np.maximum(variance, 1e-30))
            statistics.append(z.max(axis=0))
        pvalue = 2 * special.ndtr(-np.max(statistics, axis=0)) * len(statistics) * len(self._lags)
        if groups == 1 and (any(sources.sort_keys) or any(targets.sort_keys)):
            # A sort key is all trend, which the filters remove.
            keys = (np.repeat(side.sort_keys, side.parts) for side in (sources, targets))
            r = self._unlagged(sources.slow_steps, targets.slow_steps)
            freedom = sources.slow_steps.shape[1] - 1
            slow = special.betainc(freedom / 2, 0.5, np.maximum(1 - r * r, 0))
            pvalue = np.where(np.logical_or.outer(*keys), 2 * np.minimum(pvalue, slow), pvalue)
        if groups > 2:
            x_means, y_means = sources.means, targets.means
            variance = np.maximum(self._unlagged(x_means**2, y_means**2), 1 / (groups - 1))
            z = np.abs(self._unlagged(x_means, y_means)) / np.sqrt(variance)
            pvalue = 2 * np.minimum(pvalue, 2 * special.ndtr(-z))
        return np.asarray(np.minimum(pvalue, 1))


def _at(values: Floats, best: NDArray[np.intp] | None) -> Floats:
    """Each pair's entry at its best lag, or at the only one."""
    return np.asarray((values if best is None else np.take_along_axis(values, best[None], 0))[0])


def _joined(pvalues: Floats, sources: Scores, targets: Scores) -> Floats:
    """From pairs of series to pairs of columns, by Bonferroni's inequality."""
    least = _by_column(np.minimum, pvalues, sources, targets)
    return np.asarray(np.minimum(least * np.outer(sources.parts, targets.parts), 1))


def _is_plain(column: _core.Column) -> bool:
    return not column.is_label and not column.missing


def _span_sums(rows: Floats, spans: Sequence[slice]) -> Iterator[Floats]:
    """The sums, and then those of squares, by span and row. Spans lack only a few end entries."""
    size = rows.shape[1]
    first = rows[:, : max(span.start for span in spans)]
    last = rows[:, min(span.stop for span in spans) :][:, ::-1]
    for power, whole in ((1, rows.sum(axis=1)), (2, squares(rows))):
        head, tail = ((ends**power).cumsum(axis=1) for ends in (first, last))
        sums: Floats = np.tile(whole, (len(spans), 1))
        for row, span in zip(sums, spans, strict=True):
            if span.start:
                row -= head[:, span.start - 1]
            if span.stop < size:
                row -= tail[:, size - span.stop - 1]
        yield sums


def _by_column(join: np.ufunc, values: Floats, sources: Scores, targets: Scores) -> Any:
    """Join the entries of each column's series, along the last two axes."""
    for axis, scores in ((-2, sources), (-1, targets)):
        if values.shape[axis] > len(scores.columns):
            values = join.reduceat(values, scores.starts, axis=axis)
    return values
