"""The columns that a model keeps."""

import numpy as np
import pandas as pd

from orbitmi._choices import SelectorMethod
from orbitmi._screening.study import Study
from orbitmi._selection.cmi import forward
from orbitmi._selection.mrmr import mrmr
from orbitmi._selection.relevance import Candidates


def choose(
    study: Study, method: SelectorMethod, count: int | None, confidence: float
) -> tuple[pd.DataFrame, list[int]]:
    """The screen in column order, and the chosen positions in the order of their choice.

    Without `count`, those that pass the statistical stop.
    """
    candidates = Candidates(study, confidence, method == "mrmr", False)
    frame = candidates.frame
    significant = frame["significant"].to_numpy()
    if method == "screen":
        ranked = np.lexsort((~significant, ~candidates.scored))
        rows = ranked[: count or significant.sum()].tolist()
    else:
        # mRMR selects among the significant columns only, so the others need no ranking.
        most = count or (int(significant.sum()) if method == "mrmr" else len(frame))
        picks = (mrmr if method == "mrmr" else forward)(candidates, most)
        rows = [pick.row for pick in picks if count or pick.selected]
    return frame.sort_values("position"), frame["position"].to_numpy()[rows].tolist()
