"""Forward selection by held-out gains in log-likelihood, with a stop and a look back."""

import math
from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from orbitmi._columns.values import Floats
from orbitmi._selection.forecast import Fit, Forecaster, Gain
from orbitmi._selection.sample import Indexes
from orbitmi._selection.scout import Lead, Scout

_TRIES = 3
_LEAST_SHARE = 0.003
_LENIENT = 2.0
_PRIOR = 1.0
_MOST_RANKED = 32
_RANKING_WORK = 2**21
PRUNE = 1
REFIT = 1
LOG = []


class Step(NamedTuple):
    column: int
    gain: float  # in nats, given the steps before it


class _Trial(NamedTuple):
    lead: Lead
    fit: Fit
    gain: Gain


class Search:
    """Adds to a model the column that gains most, for as long as one gains more than chance."""

    def __init__(
        self,
        forecaster: Forecaster,
        left: Indexes,
        relevance: Floats,
        significant: np.ndarray,
        level: float,
    ) -> None:
        self._sample = sample = forecaster.sample
        self._significant = significant
        self._level = level
        self._scout = Scout(sample, _PRIOR * np.log1p(sample.size * relevance))
        self._known = list(forecaster.outcomes[0].known)
        self._crossings: dict[int, tuple[int, ...]] = {}
        self._dropped: list[int] = []
        self._start = self.fit = forecaster.blank.refitted([])
        self.left = left
        self.floor = 0.0
        self.steps: list[Step] = []

    @property
    def picks(self) -> list[int]:
        return [step.column for step in self.steps]

    def run(self, most: int, advance: Callable[[int], object]) -> None:
        while True:
            while len(self.steps) < most and (trial := self._next(most)):
                self._accept(trial)
                advance(len(trial.lead.columns))
            if not (PRUNE and self._drop_useless()):
                break
        self.left = np.r_[self.left, np.array(self._dropped, np.intp)]

    def rank_rest(self, most: int) -> None:
        """Go on past the stop while that is cheap, and then by each column's last promise."""
        work = 0
        while self.left.size and len(self.steps) < min(most, _MOST_RANKED):
            work += self.fit.slopes.size // 2 * (len(self.steps) + 16)
            if work > _RANKING_WORK:
                break
            lead = next(self._leads(self._scout.shortlist(self.left, self.fit)))
            self._accept(self._try(lead._replace(crossed=())), refit=False)
        self.steps += [Step(column, 0.0) for column in self._scout.ranked(self.left).tolist()]
        self.left = self.left[:0]

    def _next(self, most: int) -> _Trial | None:
        if not self.left.size:
            return None
        near = self._scout.shortlist(self.left, self.fit)
        looks = (
            [self.left] if len(self.steps) < 2 or near.size == self.left.size else [near, self.left]
        )
        for columns in looks:
            if trial := self._best_single(columns):
                return trial
        lead = self._scout.pair(self.left, self.fit, [*self._known, *self.picks])
        if lead and lead.promise > self._bar(lead) and self._passes(trial := self._try(lead)):
            return trial
        return None

    def _leads(self, columns: Indexes):
        return self._scout.singles(columns, self.fit, [*self._known, *self.picks])

    def _best_single(self, columns: Indexes) -> _Trial | None:
        best = None
        for lead in islice(self._leads(columns), _TRIES):
            if lead.promise < self._bar(lead) / 2:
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
        """The evidence that a lead needs."""
        if len(lead.columns) == 1 and self._significant[lead.columns[0]]:
            return _LENIENT
        return math.log(lead.rivals / self._level)

    def _least_gain(self) -> float:
        return max(_LEAST_SHARE * self.fit.gain_on(self._start).nats, self.floor)

    def _passes(self, trial: _Trial) -> bool:
        return trial.gain.evidence > self._bar(trial.lead) and trial.gain.nats > self._least_gain()

    def _accept(self, trial: _Trial, refit: bool = True) -> None:
        *first, last = trial.lead.columns
        fit = trial.fit
        if REFIT and refit and self.steps:
            fit = _better(fit, fit.refitted(fit.columns))
        for column in first:
            self._record(column, self.fit.extended([column]))
        self._record(last, fit)

    def _record(self, column: int, fit: Fit) -> None:
        self.steps.append(Step(column, max(self.fit.table_nats - fit.table_nats, 0)))
        self.left = self.left[self.left != column]
        self.fit = fit

    def _with_crossings(self, picks: Sequence[int], fit: Fit) -> list[int]:
        held = {*self._known, *picks}
        crossings = [c for c in fit.columns if c in self._crossings]
        return [*picks, *(c for c in crossings if held.issuperset(self._crossings[c]))]

    def _drop_useless(self) -> bool:
        """Take out the picks that the others have made useless."""
        full = self.fit
        picks = self.picks
        if len(picks) < 3:
            return False
        base = full.refitted(self._with_crossings(picks, full))
        for column in self.picks[:-1]:
            others = [pick for pick in picks if pick != column]
            without = full.refitted(self._with_crossings(others, full))
            loss = base.gain_on(without)
            if loss.evidence < _LENIENT / 2 or loss.nats < self._least_gain() / 2:
                picks = others
                self._dropped.append(column)
        if len(picks) == len(self.steps):
            return False
        self._reorder(picks, full)
        return True

    def _reorder(self, picks: list[int], full: Fit) -> None:
        """Take the picks again from the start, since each now follows other ones."""
        self.fit, self.steps = self._start, []
        while picks:
            (column,) = next(self._leads(np.array(picks))).columns
            picks.remove(column)
            columns = self._with_crossings([*self.picks, column], full)
            fit = self.fit.extended([c for c in columns if c not in self.fit.columns])
            self._record(column, _better(fit, fit.refitted(columns)))


def _better(first: Fit, second: Fit) -> Fit:
    return second if second.gain_on(first).nats > 0 else first
