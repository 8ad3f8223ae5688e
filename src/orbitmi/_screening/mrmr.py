"""Minimum redundancy, maximum relevance (after Peng, Long and Ding 2005)."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from orbitmi import _core
from orbitmi._screening.relevance import Candidates
from orbitmi._significance import tails

# Below this r_info two features are too loosely related for one to stand in for the other, and a
# conditional test would only lose faint signals that the screen has already confirmed.
_CLOSELY_RELATED = 0.5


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
        selected = closest[row] < _CLOSELY_RELATED or _adds(candidates, row, stand_in[row], level)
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
        for row in left[np.lexsort((-gain[left], ~candidates.scored[left]))][: most - len(picks)]:
            picks.append(Pick(int(row), summed[row], gain[row], False))
    return picks


def _adds(candidates: Candidates, row: int, earlier: int, level: float) -> bool:
    study = candidates.study
    job = study.job(*candidates.columns([row, earlier]))
    estimates = _core.estimates(
        [job], study.settings.options(describe_null=True), study.settings.threads
    )
    return tails.is_significant(job, estimates[0], study.settings, level)
