"""Feature selection."""

import sys

import pandas as pd

from orbitmi._choices import Duplicates, SelectionMethod, choice
from orbitmi._columns.inputs import ColumnKeys, Given, TableLike, Target
from orbitmi._options import Settings, fraction, integer
from orbitmi._screening.screen import required
from orbitmi._screening.study import Study
from orbitmi._selection.cmi import forward
from orbitmi._selection.mrmr import Pick, mrmr
from orbitmi._selection.relevance import Candidates

_METHODS = {"mrmr": mrmr, "cmi": forward}
COLUMNS = ["pick", "name", "relevance", "redundancy", "gain", "selected"]


def select_features(
    data: TableLike,
    target: Target,
    *,
    method: SelectionMethod = "mrmr",
    n_features: int | None = None,
    confidence: float = 0.95,
    given: Given | None = None,
    categorical: ColumnKeys | None = None,
    continuous: ColumnKeys | None = None,
    k: int = 5,
    duplicates: Duplicates = "drop",
    progress: bool | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Order the features so that each adds the most to those before it, and say where to stop.

    Parameters
    ----------
    method : {"mrmr", "cmi"}
        "mrmr" weighs a feature's relevance against its mean redundancy with earlier picks. "cmi"
        takes the most conditional mutual information given all of them, and also finds pairs that
        inform only together.
    n_features : int, optional
        Make only this many picks. By default every feature is ranked.
    confidence : float
        Sets the chance level and the statistical stop.
    data, target, given, categorical, continuous, k, duplicates, progress, seed, n_jobs
        As in `screen`.

    Returns
    -------
    pandas.DataFrame
        In pick order, with the columns pick (from 1), name, relevance, redundancy, gain and
        selected. Relevance and redundancy are on the r_info scale. Gain is their difference for
        "mrmr", and the conditional mutual information in nats for "cmi". `selected` is false for a
        feature that is not significant or adds nothing.

    Examples
    --------
    >>> import numpy as np
    >>> import orbitmi as om
    >>> table = np.random.default_rng(0).normal(size=(1000, 6))
    >>> picks = om.select_features(table, (table[:, 1] > 0) ^ (table[:, 4] > 0), method="cmi")
    >>> sorted(picks.name[picks.selected])
    [1, 4]
    """
    choice("method", method, SelectionMethod)
    most = sys.maxsize if n_features is None else integer("n_features", n_features, 1, sys.maxsize)
    confidence = fraction("confidence", confidence)
    study = Study.open(
        data,
        Settings.check(k, seed, n_jobs),
        target=required(target),
        given=given,
        categorical=categorical,
        continuous=continuous,
        duplicates=duplicates,
    )
    candidates = Candidates(study, confidence, True, progress)
    picks = walkthrough(_METHODS[method](candidates, most))
    frame = picks.join(candidates.frame[["name", "relevance"]])[COLUMNS].reset_index(drop=True)
    frame.attrs = study.attrs
    return frame


def walkthrough(picks: list[Pick]) -> pd.DataFrame:
    """Indexed by each feature's row among the candidates."""
    frame = pd.DataFrame(picks).set_index("row").astype({"redundancy": float, "gain": float})
    return frame.assign(pick=range(1, len(picks) + 1))
