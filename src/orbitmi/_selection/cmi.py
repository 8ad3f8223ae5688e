"""Forward selection by conditional mutual information."""

import numpy as np
from numpy.typing import NDArray
from scipy import special

from orbitmi import _core
from orbitmi._columns.bins import assign, quantile_cuts, sorted_present
from orbitmi._columns.job import Job
from orbitmi._columns.values import Values
from orbitmi._selection.mrmr import Pick
from orbitmi._selection.relevance import Candidates
from orbitmi._significance import tails

# The search over pairs covers as many of the strongest columns as fit this many rows times pairs.
_PAIR_WORK = 2e10
_MOST_PAIR_COLUMNS = 2000
_PAIRS_CONFIRMED = 5
_MOST_LABELS = 12


def forward(candidates: Candidates, most: int) -> list[Pick]:
    """The features past the stop follow in the order of their last conditional estimate."""
    search = _Search(candidates)
    while len(search.picks) < most and search.left.size:
        if not (search.add_single() or search.add_pair()):
            break
    if len(search.picks) < most:
        search.add_rest(most)
    return search.picks[:most]


class _Search:
    def __init__(self, candidates: Candidates) -> None:
        self.candidates = candidates
        self.study = candidates.study
        self.picks: list[Pick] = []
        self.left = np.flatnonzero(candidates.scored)
        self.gains = candidates.frame["mi"].to_numpy().copy()
        # Single columns and pairs share the chance of a false pick.
        self.level = (1 - candidates.confidence) / 2
        self._pairs: list[tuple[int, int]] | None = None

    def add_single(self) -> bool:
        if not self.picks:
            # The screen's test is stronger than the estimate alone.
            passed = self.candidates.frame["qvalue"].to_numpy()[self.left] <= self.level
            if passed.any():
                self._add(self.left[passed.argmax()])
            return bool(passed.any())
        jobs = [self._job([row]) for row in self.left.tolist()]
        estimates = self._estimates(jobs)
        self.gains[self.left] = np.nan_to_num(estimates["value"])
        best = int(self.gains[self.left].argmax())
        level = self.level / self.left.size
        if not tails.is_significant(jobs[best], estimates[best], self.study.settings, level):
            return False
        self._add(self.left[best])
        return True

    def add_pair(self) -> bool:
        """Add two columns that inform only together, as the parents of an exclusive or do."""
        if self._pairs is None:
            self._pairs = self._interacting_pairs()
        left = set(self.left.tolist())
        pairs = [pair for pair in self._pairs if left.issuperset(pair)][:_PAIRS_CONFIRMED]
        for pair in pairs:
            if self._informs(list(pair), self.level / len(pairs))[0]:
                first, second = sorted(pair, key=lambda row: -self.gains[row])
                self._add(first)
                informs, self.gains[second] = self._informs([second], self.level)
                if informs:
                    self._add(second)
                return True
        return False

    def _informs(self, rows: list[int], level: float) -> tuple[bool, float]:
        job = self._job(rows)
        (estimate,) = self._estimates([job])
        return tails.is_significant(job, estimate, self.study.settings, level), estimate["value"]

    def add_rest(self, most: int) -> None:
        rest = self.left[np.argsort(-self.gains[self.left], kind="stable")]
        rest = rest[: most - len(self.picks)]
        shared = [self.candidates.redundancy(pick.row, rest) for pick in self.picks]
        redundancy = np.mean(shared, axis=0) if shared else np.zeros(rest.size)
        for row, mean in zip(rest.tolist(), redundancy, strict=True):
            self.picks.append(Pick(row, mean, self.gains[row], False))
        self.picks += [
            Pick(int(row), 0, 0, False) for row in np.flatnonzero(~self.candidates.scored)
        ]

    def _add(self, row: int | np.intp) -> None:
        earlier = [pick.row for pick in self.picks]
        redundancy = self.candidates.redundancy(int(row), earlier).mean() if earlier else 0.0
        self.picks.append(Pick(int(row), redundancy, self.gains[row], True))
        self.left = self.left[self.left != row]

    def _job(self, rows: list[int]) -> Job:
        columns = self.candidates.columns(rows)
        picked = self.candidates.columns([pick.row for pick in self.picks])
        return self.study.job(columns[0], *picked)._replace(x=columns)

    def _estimates(self, jobs: list[Job]) -> NDArray[np.void]:
        settings = self.study.settings
        return _core.estimates(jobs, settings.options(describe_null=True), settings.threads)

    def _interacting_pairs(self) -> list[tuple[int, int]]:
        """Pairs whose coarse table with the target is significant among all pairs, best first."""
        study = self.study
        rows = self.left[: min(int(np.sqrt(2 * _PAIR_WORK / study.n_rows)), _MOST_PAIR_COLUMNS)]
        if rows.size < 2:
            return []
        # An even number of bins keeps the median as a cut; about 10 rows to a cell.
        bins = 4 if study.n_rows >= 640 else 2
        positions = self.candidates.frame["position"].to_numpy()[rows].tolist()
        coded = [
            _coarse_codes(values, bins)
            for batch in study.table.batches(positions)
            for values in study.values(batch)
        ]
        codes = np.stack([*coded, _coarse_codes(study.values_of(study.fixed[0]), bins)])
        levels = (codes.max(axis=1) + 1).tolist()
        pairs = _core.interactions(codes, levels, study.settings.threads)
        pairs = pairs[pairs["df"] > 0]
        pvalues = special.chdtrc(pairs["df"], np.maximum(pairs["statistic"], 0))
        passed = np.flatnonzero(pvalues <= self.level / max(pairs.size, 1))
        order = passed[np.lexsort((-pairs["statistic"][passed], pvalues[passed]))]
        return [(int(rows[pair["first"]]), int(rows[pair["second"]])) for pair in pairs[order]]


def _coarse_codes(values: Values, bins: int) -> NDArray[np.int32]:
    ascending = sorted_present(values)
    levels = int(np.count_nonzero(np.diff(ascending))) + 1
    return assign(
        values.array, quantile_cuts(ascending, levels if levels <= _MOST_LABELS else bins)
    )
