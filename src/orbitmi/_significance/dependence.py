"""The one test behind every p-value."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from orbitmi import _core
from orbitmi._columns.job import Job
from orbitmi._columns.values import Floats
from orbitmi._options import Settings
from orbitmi._significance import tails

type Records = NDArray[np.void]
# For the variables with these numbers, each one's estimate and then its draws.
type Draw = Callable[[NDArray[np.intp], _core.Shuffle], Floats]

# Smaller p-values than this change no decision, even among a million columns.
_BEYOND_DOUBT = 1e-10
# Larger ones are not worth refining.
_UNPROMISING = 0.15
_ROUNDS = (8, 24, 64, 256)
# From this many rows, the last round would only settle effects of a few thousandths of a nat.
_LONG = 50_000
_PROMISING_IF_LONG = 0.005
# The part of the level that goes to mutual information where residuals are tested too.
_INFORMATION_SHARE = 0.2
# Residuals that give a smaller p-value than this need no shuffles to confirm it.
_CLEAR = 1e-5
# Past this much error in both models, their residuals cannot be shuffled either.
_MOST_DOUBT = 0.1
# Shifts of a slow series are few in effect, and miss much of their own tail.
_SHIFT_SKEW = 2.0


class Findings(NamedTuple):
    """One entry for each variable tested. `mi` is NaN, and `pvalue` 1, with too few rows."""

    mi: Floats
    rows: NDArray[np.int64]
    null_sd: Floats
    null_skew: Floats
    series: NDArray[np.bool_]  # whether the rows were taken as one
    pvalue: Floats
    rank_pvalue: Floats  # of the monotone part alone; NaN where it has no meaning
    pearson_pvalue: Floats  # which one joint outlier cannot make small
    pearson: Floats
    clipped_pearson: Floats
    spearman: Floats


class DependenceTest:
    """Answers, for any variable, whether it tells about `job.y` given `job.given`.

    Mutual information sees a relation of any shape, but is weak on faint ones. So it is joined, by
    Bonferroni's inequality, with a test that is strong there: of ranks for a plain pair of columns,
    and otherwise of what models of the conditions and of the past leave unexplained.

    Build one for a target and keep it, since it remembers those models.
    """

    def __init__(self, job: Job, settings: Settings) -> None:
        self._job = job
        self._settings = settings
        self._residuals = _core.ResidualTest()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._job, self._settings)

    def __call__(self, variables: Sequence[Sequence[_core.Column]]) -> Findings:
        return self.of_jobs([self._job._replace(x=x) for x in variables])

    def of_jobs(self, jobs: Sequence[Job]) -> Findings:
        """For jobs with any target and conditions, as in a causal search."""
        settings = self._settings
        estimates = _core.estimates(jobs, settings.options(describe_null=True), settings.threads)
        found = Findings(
            estimates["value"],
            estimates["rows"].astype(np.int64),
            estimates["null_sd"],
            estimates["null_skew"],
            estimates["series"],
            np.ones(len(jobs)),
            *np.full((5, len(jobs)), np.nan),
        )
        tested = ~np.isnan(found.mi)
        single = tested & np.array([len(job.x) == len(job.y) == 1 for job in jobs], bool)
        bare = np.array([not job.given and job.groups is None for job in jobs], bool)
        # Where every condition is a label, correlations are those within its levels.
        direct = single & np.array([all(c.is_label for c in job.given) for job in jobs], bool)
        plain = single & bare & ~found.series

        correlations = _core.correlate(_some(jobs, direct), settings.threads)
        for name in ("pearson", "clipped_pearson", "spearman"):
            getattr(found, name)[direct] = correlations[name]
        if plain.any():
            draw = self._draw(_some(jobs, plain))
            pairs = self.of_pairs(estimates[plain], correlations[plain[direct]], draw)
            for name in ("pvalue", "rank_pvalue", "pearson_pvalue"):
                getattr(found, name)[plain] = getattr(pairs, name)
        for series in (False, True):
            chosen = tested & ~plain & (found.series == series)
            if chosen.any():
                self._test_residuals(jobs, chosen, estimates, series, direct, found)
        return found

    def of_pairs(self, estimates: Records, correlations: Records, draw: Draw) -> Findings:
        """For plain pairs of columns on independent rows, from figures that are already known."""
        by_rank, by_information = tails.rank_pvalues(correlations), tails.moment_pvalues(estimates)
        rough = estimates["null_is_rough"] & (by_information < _UNPROMISING)
        rough &= np.fmin(by_rank, by_information) > _BEYOND_DOUBT
        if rough.any():
            numbers = np.flatnonzero(rough)
            by_information[rough] = self._confirm(
                lambda some, shuffle: draw(numbers[some], shuffle),
                estimates[rough],
                _core.Scheme.permute,
            )
        both = np.minimum(2 * np.fmin(by_rank, by_information), 1)
        return Findings(
            estimates["value"],
            estimates["rows"].astype(np.int64),
            estimates["null_sd"],
            estimates["null_skew"],
            estimates["series"],
            np.where(np.isnan(by_rank), by_information, both),
            by_rank,
            tails.pearson_pvalues(correlations, estimates["rows"]),
            correlations["pearson"],
            correlations["clipped_pearson"],
            correlations["spearman"],
        )

    def draws(self, jobs: Sequence[Job], shuffle: _core.Shuffle) -> Floats:
        settings = self._settings
        return self._residuals.draws(jobs, settings.options(), shuffle, settings.threads)

    def _draw(self, jobs: Sequence[Job]) -> Draw:
        return lambda some, shuffle: self.draws([jobs[i] for i in some.tolist()], shuffle)

    def _test_residuals(
        self,
        jobs: Sequence[Job],
        chosen: NDArray[np.bool_],
        estimates: Records,
        series: bool,
        correlated: NDArray[np.bool_],
        found: Findings,
    ) -> None:
        jobs, estimates = _some(jobs, chosen), estimates[chosen]
        scores = self._residuals.scores(jobs, series, self._settings.threads)
        pvalue: Floats = (scores["pvalue"] / (1 - _INFORMATION_SHARE)).clip(max=1)
        # The estimate's moments hold only roughly here, so they just say where shuffles are due.
        hoped = tails.moment_pvalues(estimates) / _INFORMATION_SHARE
        due: NDArray[np.bool_] = (hoped < pvalue.clip(max=_UNPROMISING)) & (pvalue > _CLEAR)
        due &= scores["doubt"] < _MOST_DOUBT
        due &= (estimates["rows"] < _LONG) | (hoped < _PROMISING_IF_LONG)
        if due.any():
            dependent = series or any(job.groups is not None for job in jobs)
            scheme = _core.Scheme.shift if dependent else _core.Scheme.permute
            enough = pvalue[due].clip(max=_UNPROMISING) * _INFORMATION_SHARE
            confirmed = self._confirm(self._draw(_some(jobs, due)), estimates[due], scheme, enough)
            pvalue[due] = pvalue[due].clip(max=confirmed / _INFORMATION_SHARE)

        found.pvalue[chosen] = pvalue
        found.rank_pvalue[chosen] = found.pearson_pvalue[chosen] = scores["linear_pvalue"]
        rest = ~correlated[chosen]
        found.pearson[chosen & ~correlated] = scores["pearson"][rest]
        found.clipped_pearson[chosen & ~correlated] = scores["bounded_pearson"][rest]
        found.spearman[chosen & ~correlated] = scores["spearman"][rest]

    def _confirm(
        self,
        draw: Draw,
        estimates: Records,
        scheme: _core.Scheme,
        useful: Floats | None = None,
    ) -> Floats:
        """Shuffle in rounds, leaving each job once it is clear, or clearly not below `useful`."""
        settings = self._settings
        # Where a few rows carry the estimate, the draws may all miss the coincidence that moves it.
        least = tails.moment_pvalues(estimates)
        long: NDArray[np.bool_] = (estimates["rows"] >= _LONG) & ~estimates["null_is_rough"]
        most = np.where(long, _ROUNDS[-2], _ROUNDS[-1])
        skew = _SHIFT_SKEW if scheme == _core.Scheme.shift else 0.0
        pvalues = np.ones(estimates.size)
        active = np.ones(estimates.size, bool)
        draws = np.empty((estimates.size, 0))
        for total in _ROUNDS:
            drawn = draws.shape[1]
            shuffle = _core.Shuffle(scheme, settings.seed, first_draw=drawn, draws=total - drawn)
            more = draw(np.flatnonzero(active), shuffle).reshape(-1, 1 + total - drawn)
            draws = np.hstack([draws, more[:, 1:]])
            fitted = tails.fitted_pvalues(draws, more[:, 0], skew)
            pvalues[active] = np.maximum(fitted, least[active])
            unclear = (pvalues > _BEYOND_DOUBT) & (pvalues < _UNPROMISING) & (total < most)
            if useful is not None:
                # More draws only sharpen a p-value that is not yet near its floor.
                unclear &= (pvalues > np.maximum(2 * least, _CLEAR**1.5)) | (total == _ROUNDS[0])
                unclear &= (total == _ROUNDS[0]) | (pvalues < 2 * useful)
            draws = draws[unclear[active]]
            active &= unclear
            if not active.any():
                break
        return pvalues


def _some(jobs: Sequence[Job], chosen: NDArray[np.bool_]) -> list[Job]:
    return [jobs[i] for i in np.flatnonzero(chosen).tolist()]
