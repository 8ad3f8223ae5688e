"""Minimum redundancy, maximum relevance (after Peng, Long and Ding 2005)."""

from typing import NamedTuple

import numpy as np

from orbitmi import _core
from orbitmi._selection.relevance import Candidates
from orbitmi._significance import tails

# Above this r_info, small strata of one feature leave too much of it in the other for a rank test.
_NEAR_COPY = 0.9


class Pick(NamedTuple):
    row: int  # in Candidates.frame
    redundancy: float
    gain: float
    selected: bool


def mrmr(candidates: Candidates, most: int) -> list[Pick]:
    """Significant features come first. Only they count towards later features' redundancy."""
    frame = candidates.frame
    relevance = frame["relevance"].to_numpy()
    significant = frame["significant"].to_numpy()
    summed = np.zeros(len(frame))
    closest = np.zeros(len(frame))
    stand_in = np.zeros(len(frame), np.intp)  # each feature's most redundant selected pick
    picks: list[Pick] = []

    left = np.flatnonzero(significant)
    level = (1 - candidates.confidence) / max(left.size, 1)
    while left.size and len(picks) < most:
        redundancy = summed[left] / max(len(picks), 1)
        best = int(np.argmax(relevance[left] - redundancy))
        row, left = int(left[best]), np.delete(left, best)
        rival = int(stand_in[row])
        selected = closest[row] == 0 or _adds(candidates, row, rival, closest[row], level)
        picks.append(Pick(row, redundancy[best], relevance[row] - redundancy[best], bool(selected)))
        if len(picks) < most:
            shared = candidates.redundancy(row, left)
            summed[left] += shared
            closer = left[selected & (shared > closest[left])]
            closest[closer], stand_in[closer] = shared[np.searchsorted(left, closer)], row

    left = np.flatnonzero(~significant)
    if len(picks) < most:
        scored = left[candidates.scored[left]]
        for pick in picks:
            summed[scored] += candidates.redundancy(pick.row, scored) / len(picks)
        gain = relevance - summed
        order = left[np.lexsort((-gain[left], ~candidates.scored[left]))]
        for row in order[: most - len(picks)].tolist():
            picks.append(Pick(row, summed[row], gain[row], False))
    return picks


def _adds(candidates: Candidates, row: int, earlier: int, r_info: float, level: float) -> bool:
    """Whether a feature informs given an earlier one, by a rank test or by mutual information."""
    study = candidates.study
    job = study.job(*candidates.columns([row, earlier]))
    if r_info < _NEAR_COPY and tails.rank_pvalues(_core.correlate([job], 1))[0] <= level:
        return True
    estimates = _core.estimates(
        [job], study.settings.options(describe_null=True), study.settings.threads
    )
    return tails.is_significant(job, estimates[0], study.settings, level)
