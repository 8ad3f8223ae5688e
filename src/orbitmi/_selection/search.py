"""Forward selection by held-out gains in log-likelihood, with a stop and a look back."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from orbitmi._columns.values import Floats
from orbitmi._estimators.information import linfoot
from orbitmi._selection.forecast import Fit, Forecaster, Gain
from orbitmi._selection.sample import Indexes
from orbitmi._selection.scout import Lead, Scout

# A pick must add this share of what the earlier picks tell.
_LEAST_SHARE = 0.0045
# A model that leaves little is mostly left with its own error, some of which any new column removes
# by luck. One that is not significant must add this times the square of what the picks tell.
_LUCK = 0.04
# Past this many nats, so must a near-copy of a pick, which only smooths that pick's bins.
_NEARLY_EXACT = 2
# The evidence that a pick needs if the screen found it significant, and the least if not.
_LENIENT_BAR = 0.3
_LEAST_BAR = 2.0
# By how much each pick raises the chance that is allowed for a false one.
_LEVELS_PER_PICK = 5
# Leads tried for one pick while none passes, and for an early pick even if one does.
_MOST_TRIES = 8
_RIVAL_TRIES = 3
_EARLY_PICKS = 8
# The model starts afresh whenever its columns have grown by this factor.
_REFIT_GROWTH = 1.4
# Only a pick that shares this many nats with later ones can have been replaced by them.
_LEAST_OVERLAP = 0.15
_MOST_SUSPECTS = 6
# With fewer nats than this in all rows together, the least share of them is lost in noise.
_COARSE_NATS = 300
# There, this many significant columns that are left show a signal that is spread over many.
_LEAST_SPARE = 15
_WIDENING = 3
# The r_info with a pick above which a column is its copy, relevant or not.
NEAR_COPY = 0.9
# Past the stop, models are fitted for this many picks, within a budget of rows times columns.
_MOST_RANKED = 32
_RANKING_POOL = 256
_RANKING_WORK = 2**20


class Step(NamedTuple):
    column: int
    gain: float  # in nats, given the steps before it


class Stop(NamedTuple):
    level: float  # the chance of a false pick among columns that are not significant
    significant: NDArray[np.bool_]  # by column
    least_nats: float = 0


class _Trial(NamedTuple):
    lead: Lead
    fit: Fit
    gain: Gain


class Search:
    """Adds to a model the column that gains most, for as long as one gains more than chance."""

    def __init__(
        self, forecaster: Forecaster, relevance: Floats, left: Indexes, stop: Stop
    ) -> None:
        self._sample = forecaster.sample
        self._scout = Scout(self._sample, relevance, left)
        self._stop = stop
        self._known = list(forecaster.outcomes[0].known)
        self._crossings: dict[int, tuple[int, ...]] = {}  # what each joint label is made of
        self._refitted_at = 1
        self._start = self.fit = forecaster.blank.refitted([])
        self.left = left
        self.steps: list[Step] = []

    @property
    def picks(self) -> list[int]:
        return [step.column for step in self.steps]

    def run(self, most: int, advance: Callable[[int], object]) -> None:
        """Take up to `most` steps, or one more to complete a pair."""
        dropped: list[int] = []
        while True:
            while len(self.steps) < most and (trial := self._next()):
                self._accept(trial)
                advance(len(trial.lead.columns))
            useless = self._useless()
            if not useless:
                break
            dropped += useless
            advance(-len(useless))
            self._retake([pick for pick in self.picks if pick not in useless])
        self.left = np.r_[self.left, np.array(dropped, np.intp)]

    def widen(self, most: int) -> None:
        """Take more of the significant columns, where the rows are too few to rule them out."""
        if self.fit.gain_on(self._start).nats * self._sample.size > _COARSE_NATS:
            return
        most = min(most, _WIDENING * len(self.steps))
        spare = self._unlike(self.picks, self.left[self._stop.significant[self.left]])
        if spare.size < _LEAST_SPARE:
            return
        while spare.size and len(self.steps) < most:
            (column,) = next(self._leads(spare)).columns
            self._record(column, self.fit.extended([column]))
            spare = self._unlike([column], spare[spare != column])

    def _unlike(self, picks: Sequence[int], columns: Indexes) -> Indexes:
        for pick in picks:
            columns = columns[linfoot(self._sample.shared_with(pick, columns)) <= NEAR_COPY]
        return columns

    def rank_rest(self, most: int) -> None:
        """Go on past the stop while that is cheap, and then by each column's last promise."""
        work = 0
        near = self._scout.watched = self._scout.ranked(self.left)[:_RANKING_POOL]
        while near.size and len(self.steps) < min(most, _MOST_RANKED):
            (column,) = next(self._leads(near)).columns
            near = near[near != column]
            work += self.fit.slopes.size // 2 * (len(self.steps) + 16)
            if work > _RANKING_WORK:
                break
            self._record(column, self.fit.extended([column]))
        self.steps += [Step(column, 0.0) for column in self._scout.ranked(self.left).tolist()]
        self.left = self.left[:0]

    def _next(self) -> _Trial | None:
        if not self.left.size:
            return None
        near = self._scout.shortlist(self.left, self.fit)
        if len(self.steps) > 1 and near.size < self.left.size and (trial := self._best(near)):
            return trial
        if trial := self._best(self.left):
            return trial
        lead = self._scout.pair(self.left, self.fit, [*self._known, *self.picks])
        if lead is None or lead.promise < max(self._bar(lead), self._least_promise()):
            return None
        trial = self._try(lead)
        return trial if self._passes(trial) else None

    def _leads(self, columns: Indexes) -> Iterator[Lead]:
        return self._scout.singles(columns, self.fit, [*self._known, *self.picks])

    def _best(self, columns: Indexes) -> _Trial | None:
        best = None
        least = self._least_promise()
        rivals = _RIVAL_TRIES if len(self.steps) < _EARLY_PICKS else 1
        for tried, lead in enumerate(islice(self._leads(columns), _MOST_TRIES)):
            if best and (tried >= rivals or lead.promise < best.lead.promise / 2):
                break
            if lead.promise < max(self._bar(lead) / 2, least):
                continue
            trial = self._try(lead)
            if self._passes(trial) and (best is None or trial.gain.nats > best.gain.nats):
                best = trial
        return best

    def _try(self, lead: Lead) -> _Trial:
        columns = list(lead.columns)
        if lead.crossed:
            columns.append(self._scout.crossing(lead.crossed))
            self._crossings[columns[-1]] = lead.crossed
        fit = self.fit.extended(columns)
        return _Trial(lead, fit, fit.gain_on(self.fit))

    def _bar(self, lead: Lead) -> float:
        """The evidence that a lead needs.

        An unrelated column's held-out likelihood ratio has a mean of about 1 at most, so it
        reaches r with a chance below 1 / r. The chance allowed grows with the picks, as in
        Benjamini and Hochberg's procedure.
        """
        if len(lead.columns) == 1 and self._stop.significant[lead.columns[0]]:
            return _LENIENT_BAR
        allowed = self._stop.level * (1 + _LEVELS_PER_PICK * len(self.steps))
        return max(math.log(lead.rivals / allowed), _LEAST_BAR)

    def _least_gain(self) -> float:
        return max(_LEAST_SHARE * self.fit.gain_on(self._start).nats, self._stop.least_nats)

    def _least_promise(self) -> float:
        """With less, a gain would come from training for longer and not from the column."""
        return 0.75 * self._least_gain() * self._sample.size

    def _passes(self, trial: _Trial) -> bool:
        least = self._least_gain()
        told, columns = self.fit.gain_on(self._start).nats, np.array(trial.lead.columns, np.intp)
        is_copy = told > _NEARLY_EXACT and not self._unlike(self.picks, columns).size
        if is_copy or not self._stop.significant[columns].any():
            least = max(least, _LUCK * told**2)
        return trial.gain.evidence > self._bar(trial.lead) and trial.gain.nats > least

    def _accept(self, trial: _Trial) -> None:
        *first, last = trial.lead.columns
        for column in first:
            self._record(column, self.fit.extended([column]))
        self._record(last, self._refreshed(trial.fit))

    def _refreshed(self, fit: Fit) -> Fit:
        """Trees that were grown on fewer columns stand in the way, so a new start may do better."""
        if len(fit.columns) < _REFIT_GROWTH * self._refitted_at:
            return fit
        self._refitted_at = len(fit.columns)
        fresh = fit.refitted(fit.columns)
        return fresh if fresh.gain_on(fit).nats > 0 else fit

    def _record(self, column: int, fit: Fit) -> None:
        self.steps.append(Step(column, max(self.fit.table_nats - fit.table_nats, 0)))
        self.left = self.left[self.left != column]
        self.fit = fit

    def _with_crossings(self, picks: Sequence[int], fit: Fit) -> list[int]:
        """The picks, and those of the fit's joint labels that they make up."""
        held = {*self._known, *picks}
        crossings = [column for column in fit.columns if column in self._crossings]
        return [*picks, *(c for c in crossings if held.issuperset(self._crossings[c]))]

    def _useless(self) -> list[int]:
        """The picks that would gain next to nothing if they came last."""
        picks, sample = self.picks, self._sample
        overlap = {
            pick: sample.shared_with(pick, np.array(picks, np.intp)[i + 1 :]).sum()
            for i, pick in enumerate(picks)
        }
        least = self._least_gain()
        suspects = [
            pick for pick, gain in self.steps[:-1] if overlap[pick] > _LEAST_OVERLAP or gain < least
        ]
        useless: list[int] = []
        for pick in sorted(suspects, key=lambda pick: -overlap[pick])[:_MOST_SUSPECTS]:
            kept = self._with_crossings([p for p in picks if p not in useless], self.fit)
            others = self._with_crossings([p for p in picks if p not in [*useless, pick]], self.fit)
            without = self.fit.refitted(others)
            gain = without.extended([c for c in kept if c not in others]).gain_on(without)
            if gain.evidence < _LENIENT_BAR / 2 or gain.nats < least / 2:
                useless.append(pick)
        return useless

    def _retake(self, picks: list[int]) -> None:
        """Put these picks in order again, since each now follows other ones."""
        full = self.fit
        self.fit, self.steps, self._refitted_at = self._start, [], 1
        while picks:
            (column,) = next(self._leads(np.array(picks))).columns
            picks.remove(column)
            columns = self._with_crossings([*self.picks, column], full)
            fit = self.fit.extended([c for c in columns if c not in self.fit.columns])
            self._record(column, self._refreshed(fit))
