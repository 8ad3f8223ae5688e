"""Minimum redundancy, maximum relevance (after Peng, Long and Ding 2005)."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from orbitmi import _core
from orbitmi._columns.job import Job
from orbitmi._columns.values import Floats
from orbitmi._estimators.information import linfoot
from orbitmi._screening.gaps import weigh
from orbitmi._selection.relevance import Candidates, Pick
from orbitmi._significance.dependence import DependenceTest


def mrmr(
    candidates: Candidates,
    most: int,
    rest: bool = True,
    advance: Callable[[int], object] = lambda _: None,
) -> list[Pick]:
    """Relevant features come first, and among equals the significant ones.

    Only significant picks count towards later features' redundancy.
    """
    frame = candidates.frame
    relevance = frame["relevance"].to_numpy()
    significant = frame["significant"].to_numpy()
    tier = 2 * (relevance <= 0) + ~significant + 4 * ~candidates.scored
    judge = _Judge(candidates, (1 - candidates.confidence) / max(significant.sum(), 1))
    summed, closest = np.zeros((2, len(frame)))
    stand_in = np.zeros(len(frame), np.intp)  # each feature's most redundant selected pick
    counted = 0
    picks: list[Pick] = []

    left = np.flatnonzero(significant | rest)
    while left.size and len(picks) < most:
        rows = left[tier[left] == tier[left].min()]
        redundancy = summed / max(counted, 1)
        gain = relevance - redundancy
        tested = significant[rows[0]]
        rows = rows[np.argsort(-gain[rows], kind="stable")][: 1 if tested else most - len(picks)]
        selected = bool(tested) and judge.admits(int(rows[0]))
        for row in rows.tolist():
            rival = int(stand_in[row]) if tested and not selected and closest[row] else None
            picks.append(Pick(row, redundancy[row], gain[row], selected, rival))
        left = np.setdiff1d(left, rows)
        advance(rows.size)
        if tested and len(picks) < most:
            others = left[candidates.scored[left]]
            shared = _redundancy(candidates, int(rows[0]), others)
            summed[others] += shared
            counted += 1
            closer = selected & (shared > closest[others])
            closest[others[closer]], stand_in[others[closer]] = shared[closer], rows[0]
    return picks


class _Judge:
    """Admits a significant feature if it informs given all that were admitted before it."""

    def __init__(self, candidates: Candidates, level: float) -> None:
        self._candidates = candidates
        self._level = level
        self._job = candidates.study.fixed_job
        self._test: DependenceTest | None = None

    def admits(self, row: int) -> bool:
        study = self._candidates.study
        (feature,) = self._candidates.features([row])
        if self._test and weigh(self._test, [feature]).pvalue[0] > self._level:
            return False
        job = self._job._replace(given=[*self._job.given, *study.as_condition(feature)])
        if len(job.columns) < _core.MAX_DIMS:
            self._job, self._test = job, DependenceTest(job, study.settings)
        return True


def _redundancy(candidates: Candidates, pick: int, rows: NDArray[np.intp]) -> Floats:
    """r_info of one feature with others, or 0 where chance would give as much."""
    if not rows.size:
        return np.zeros(0)
    study = candidates.study
    (feature,) = candidates.features([pick])
    # A column that is one value or empty varies in its gaps alone.
    column = feature.gaps if feature.gaps and feature.column.levels < 2 else feature.column
    test = DependenceTest(Job([], [column], groups=study.groups), study.settings)
    found = weigh(test, candidates.features(rows))
    return np.where(found.pvalue < 1 - candidates.confidence, linfoot(np.nan_to_num(found.mi)), 0)
