"""Every statistic that the orbit plot draws."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from orbitmi import _core
from orbitmi._choices import Duplicates
from orbitmi._columns.inputs import ColumnKeys, Given, TableLike, Target
from orbitmi._columns.job import Job
from orbitmi._columns.values import Floats, Values
from orbitmi._estimators.information import linfoot
from orbitmi._estimators.problem import Problem
from orbitmi._options import Settings, fraction
from orbitmi._screening.matrix import central_position, pair_matrix
from orbitmi._screening.study import Study
from orbitmi._selection.mrmr import mrmr
from orbitmi._selection.relevance import Candidates
from orbitmi._selection.select import walkthrough
from orbitmi._significance.interval import error_margin

_INTERNAL = ["position", "rank_pvalue"]


class Profile:
    """`frame` has a row for each feature, strongest first; the methods take its row numbers."""

    def __init__(self, candidates: Candidates, frame: pd.DataFrame) -> None:
        study = self._study = candidates.study
        self._candidates = candidates
        self.frame = frame
        self.target: Hashable = study.fixed[0].name
        # Row numbers as a target stand for time.
        self.target_kind = study.target_feature.kind.replace("identifier", "continuous")
        self.given = tuple(source.name for source in study.given)
        self.n_rows = study.n_rows
        self.duplicate_rows = study.duplicate_rows

    def similarity(self, rows: Sequence[int]) -> Floats:
        """r_info between these features."""
        mi = pair_matrix(self._candidates.features(list(rows)), self._study.settings)
        r_info: Floats = linfoot(np.nan_to_num(mi))
        np.fill_diagonal(r_info, 1)
        return r_info

    def values(self, row: int) -> pd.Series:
        position = int(self._candidates.frame["position"].iloc[row])
        return _series(self._study.values([position])[0], self._study.table.names[position])

    @property
    def target_values(self) -> pd.Series:
        return _series(self._study.values_of(self._study.fixed[0]), self.target)

    @property
    def given_values(self) -> list[pd.Series]:
        return [_series(self._study.values_of(s), s.name) for s in self._study.given]


def profile(
    data: TableLike,
    target: Target | None = None,
    *,
    given: Given | None = None,
    categorical: ColumnKeys | None = None,
    continuous: ColumnKeys | None = None,
    k: int = 5,
    duplicates: Duplicates = "drop",
    calibrate: bool = True,
    confidence: float = 0.95,
    uncertainty: bool = False,
    progress: bool | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
) -> Profile:
    confidence = fraction("confidence", confidence)
    study = Study.open(
        data,
        Settings.check(k, seed, n_jobs),
        target=target,
        given=given,
        categorical=categorical,
        continuous=continuous,
        duplicates=duplicates,
    )
    if target is None:
        study = study.with_target(study.table.names[central_position(study, progress)])
    candidates = Candidates(study, confidence, calibrate, progress)
    frame = candidates.frame.drop(columns=_INTERNAL)
    frame = frame.assign(**_correlation_flags(candidates), **_bands(candidates, uncertainty))
    picks = walkthrough(mrmr(candidates, len(frame)))
    return Profile(candidates, frame.join(picks[["pick", "redundancy", "gain", "selected"]]))


def _correlation_flags(candidates: Candidates) -> dict[str, Any]:
    frame, study = candidates.frame, candidates.study
    level = 1 - candidates.confidence
    n, pearson, spearman = (frame[key].to_numpy() for key in ("n", "pearson", "spearman"))

    def beats_chance(correlation: Floats) -> Any:
        # Strata of 8 rows, the smallest, cost an eighth of the degrees of freedom.
        df = np.maximum(n * (7 / 8 if study.given else 1) - 1, 0)
        return special.chdtrc(1, correlation**2 * df) <= level

    marginal = spearman
    spearman_sig = (frame["rank_pvalue"].to_numpy() <= level) & ~np.isnan(spearman)
    if study.given:
        signed = np.flatnonzero(~np.isnan(spearman))
        target = [study.target_feature.column]
        jobs = [Job([column], target) for column in candidates.columns(signed)]
        marginal = spearman.copy()
        marginal[signed] = _core.correlate(jobs, study.settings.threads)["spearman"]
    return {
        # r_mono is what remains of Pearson's correlation without the most extreme rows.
        "pearson_sig": beats_chance(np.minimum(np.abs(pearson), frame["r_mono"].to_numpy())),
        "spearman_sig": spearman_sig,
        "marginal_spearman": marginal,
        "reverses": (marginal * spearman < 0) & spearman_sig & beats_chance(marginal),
    }


def _bands(candidates: Candidates, uncertainty: bool) -> dict[str, Floats]:
    frame, study = candidates.frame, candidates.study
    margins = np.full(len(frame), np.nan)
    rows = np.flatnonzero(candidates.scored & uncertainty)
    for row, column in zip(rows, candidates.columns(rows), strict=True):
        problem = Problem(study.job(column), study.settings.options(), study.settings)
        margins[row] = error_margin(problem, int(frame["n"].iloc[row]), candidates.confidence)[1]
    mi = frame["mi"].to_numpy()
    return {"r_low": linfoot(mi - margins), "r_high": linfoot(mi + margins)}


def _series(values: Values, name: Hashable) -> pd.Series:
    if values.nature == "number" and not values.labels:
        return pd.Series(values.array, name=name)
    if values.nature == "datetime":
        return pd.Series(np.round(values.array * 1e6).astype("M8[us]"), name=name)
    codes = np.nan_to_num(values.array, nan=-1).astype(np.intp)
    labels = pd.Index(values.labels, tupleize_cols=False)
    return pd.Series(pd.Categorical.from_codes(codes, labels, values.nature != "label"), name=name)
