"""The columns that a model keeps."""

import numpy as np
import pandas as pd

from orbitmi._choices import SelectorMethod
from orbitmi._screening.study import Study
from orbitmi._selection.relevance import Candidates
from orbitmi._selection.select import rank


def choose(
    study: Study, method: SelectorMethod, count: int | None, confidence: float
) -> tuple[pd.DataFrame, list[int]]:
    """Each column's mi, pvalue and qvalue, and the chosen positions in the order of their choice.

    Without `count`, those that pass the stop.
    """
    candidates = Candidates(study, confidence, method == "mrmr", False)
    frame = candidates.frame
    significant = frame["significant"].to_numpy()
    if method == "screen":
        ranked = np.lexsort((~significant, ~candidates.scored))
        rows = ranked[: count or significant.sum()].tolist()
    else:
        picks = rank(candidates, method, count, rest=count is not None, progress=False)
        rows = [pick.row for pick in picks if count or pick.selected]
    scores = frame.set_index("position")[["mi", "pvalue", "qvalue"]]
    scores = scores.reindex(range(len(study.table.names)))
    excluded = {"mi": 0.0, "pvalue": 1.0, "qvalue": 1.0}
    return scores.fillna(excluded), frame["position"].to_numpy()[rows].tolist()
