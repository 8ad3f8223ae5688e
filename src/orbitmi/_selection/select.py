"""Feature selection."""

import sys

import pandas as pd

from orbitmi._choices import Duplicates, Missing, RowOrder, SelectionMethod, Window, choice
from orbitmi._columns.inputs import ColumnKeys, Given, TableLike, Target
from orbitmi._options import Settings, fraction, integer
from orbitmi._screening.batches import progress_bar
from orbitmi._screening.screen import required
from orbitmi._screening.study import Study
from orbitmi._selection.cmi import forward
from orbitmi._selection.mrmr import mrmr
from orbitmi._selection.relevance import Candidates, Pick

COLUMNS = ["pick", "name", "relevance", "redundancy", "gain", "selected", "reason"]


def select_features(
    data: TableLike,
    target: Target,
    *,
    method: SelectionMethod = "cmi",
    n_features: int | None = None,
    confidence: float = 0.95,
    given: Given | None = None,
    categorical: ColumnKeys | None = None,
    continuous: ColumnKeys | None = None,
    exclude: ColumnKeys | None = None,
    missing: Missing = "informative",
    rows: RowOrder = "auto",
    groups: Given | None = None,
    window: Window = "auto",
    k: int = 5,
    duplicates: Duplicates = "drop",
    progress: bool | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Order the features so that each adds the most to those before it, and say where to stop.

    Parameters
    ----------
    data, target
        As in `screen`.
    method : {"cmi", "mrmr"}
        "cmi" takes the column that tells most about the target given all earlier picks, as a small
        model finds on rows that it has not seen. It also finds pairs that inform only together,
        and drops a pick that later ones make useless. "mrmr" weighs a column's relevance against
        its mean redundancy with earlier picks.
    n_features : int, optional
        Make only this many picks. By default every feature is ranked.
    confidence : float
        The chance of selecting nothing from a table of noise is at least this.
    given, categorical, continuous, exclude, missing
        As in `screen`.
    rows, groups
        As in `screen`. "cmi" judges a model of ordered rows on later rows, and a model of grouped
        rows on other groups.
    window, k, duplicates, progress, seed, n_jobs
        As in `screen`.

    Returns
    -------
    pandas.DataFrame
        In pick order, with the columns pick (from 1), name, relevance, redundancy, gain, selected
        and reason. Relevance and redundancy are on the r_info scale. Gain is the information that
        a pick adds, in nats, for "cmi", and relevance less redundancy for "mrmr". Reason says why
        a column is not selected, such as "noise" or "redundant with age".

    See Also
    --------
    screen : Each column's information on its own.
    orbitmi.sklearn.MutualInfoSelector : The same choice as a step of a pipeline.

    References
    ----------
    Brown, Pocock, Zhao and Luján (2012). Conditional likelihood maximisation: a unifying framework
    for information theoretic feature selection. Journal of Machine Learning Research 13, 27-66.

    Peng, Long and Ding (2005). Feature selection based on mutual information.
    https://doi.org/10.1109/TPAMI.2005.159

    Examples
    --------
    >>> import numpy as np
    >>> import orbitmi as om
    >>> table = np.random.default_rng(0).normal(size=(1000, 6))
    >>> picks = om.select_features(table, (table[:, 1] > 0) ^ (table[:, 4] > 0))
    >>> sorted(picks.name[picks.selected])
    [1, 4]
    """
    choice("method", method, SelectionMethod)
    most = None if n_features is None else integer("n_features", n_features, 1, sys.maxsize)
    confidence = fraction("confidence", confidence)
    study = Study.open(
        data,
        Settings.check(k, seed, n_jobs, rows, window),
        target=required(target),
        given=given,
        groups=groups,
        categorical=categorical,
        continuous=continuous,
        exclude=exclude,
        missing=missing,
        duplicates=duplicates,
    )
    candidates = Candidates(study, confidence, True, progress)
    picks = walkthrough(rank(candidates, method, most, progress=progress))
    frame = picks.join(candidates.frame[["name", "relevance"]])[COLUMNS].reset_index(drop=True)
    frame.attrs = study.attrs
    return frame


def rank(
    candidates: Candidates,
    method: SelectionMethod,
    most: int | None = None,
    *,
    rest: bool = True,
    progress: bool | None = None,
) -> list[Pick]:
    """Up to `most` picks, with their reasons. Without `rest`, any not selected may be missing."""
    frame = candidates.frame
    most = min(most or len(frame), len(frame))
    with progress_bar(most, " picks", progress) as advance:
        picks = (mrmr if method == "mrmr" else forward)(candidates, most, rest, advance)
    names, kinds, significant = (frame[key].tolist() for key in ("name", "kind", "significant"))

    def reason(pick: Pick) -> str:
        if not candidates.scored[pick.row]:
            return str(kinds[pick.row])
        if pick.stand_in is not None:
            return f"redundant with {names[pick.stand_in]}"
        return "adds little more than noise" if significant[pick.row] else "noise"

    return [pick if pick.selected else pick._replace(reason=reason(pick)) for pick in picks]


def walkthrough(picks: list[Pick]) -> pd.DataFrame:
    """Indexed by each feature's row among the candidates."""
    frame = pd.DataFrame(picks).set_index("row").drop(columns="stand_in")
    return frame.astype({"redundancy": float, "gain": float}).assign(pick=range(1, len(picks) + 1))
