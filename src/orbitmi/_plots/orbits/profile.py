"""Every statistic that the orbit plot draws."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from orbitmi import _core
from orbitmi._choices import SelectionMethod
from orbitmi._columns.values import Floats, Values
from orbitmi._estimators.information import linfoot
from orbitmi._estimators.problem import Problem
from orbitmi._plots.text import one_line
from orbitmi._screening.matrix import pair_matrix
from orbitmi._screening.study import Feature, Source
from orbitmi._selection.relevance import Candidates
from orbitmi._selection.select import rank, walkthrough
from orbitmi._significance.dependence import DependenceTest
from orbitmi._significance.interval import error_margin
from orbitmi._significance.tails import qvalues

_MEASURED = [
    *("name", "kind", "n", "mi", "r_info", "pearson", "spearman", "r_mono", "nonlinearity"),
    *("pvalue", "qvalue", "note", "chance", "relevance", "significant"),
]
# A column's gaps are tested if it is among this many of the strongest that have any.
_MOST_GAPPED = 300


class Column(NamedTuple):
    """A column's raw values, and how the estimates took them."""

    name: Hashable
    values: Values
    kind: str

    @property
    def is_label(self) -> bool:
        return self.kind in ("categorical", "discrete")

    @property
    def nominal(self) -> bool:
        return self.kind == "categorical" and self.values.nature != "ordered"


class Profile:
    """`frame` has a row for each feature, strongest first; the methods take its row numbers."""

    def __init__(
        self,
        candidates: Candidates,
        method: SelectionMethod,
        *,
        uncertainty: bool,
        progress: bool | None,
    ) -> None:
        study = self._study = candidates.study
        self._candidates = candidates
        self.method = method
        self.missing = study.missing
        self.targets = tuple(source.name for source in study.targets)
        self.given = tuple(source.name for source in study.given)
        self.n_rows = study.n_rows
        self.duplicate_rows = study.duplicate_rows
        self.attrs = study.attrs
        picks = walkthrough(rank(candidates, method, progress=progress))
        self.frame = (
            candidates.frame[_MEASURED]
            .assign(**_correlation_flags(candidates), **_bands(candidates, uncertainty))
            .join(picks[["pick", "redundancy", "gain", "selected", "reason"]])
        )

    @property
    def subject(self) -> str:
        """The target, in a sentence."""
        return " and ".join(map(one_line, self.targets))

    @property
    def required(self) -> str:
        """What a row must have in order to count."""
        return " or ".join(one_line(source.name) for source in self._required)

    @property
    def _required(self) -> tuple[Source, ...]:
        return self._study.fixed if self.missing == "drop" else self._study.targets

    def usable_rows(self) -> NDArray[np.intp]:
        gaps = [np.isnan(self._study.values_of(source).array) for source in self._required]
        return np.flatnonzero(~np.any(gaps, axis=0))

    def similarity(self, rows: Sequence[int]) -> Floats:
        """r_info between these features."""
        mi = pair_matrix(self._candidates.features(list(rows)), self._study.settings)
        r_info: Floats = linfoot(np.nan_to_num(mi))
        np.fill_diagonal(r_info, 1)
        return r_info

    def informative_gaps(self) -> pd.Index:
        """The features of which being missing tells about the target, the most telling first."""
        candidates, frame = self._candidates, self.frame
        rows = np.flatnonzero(candidates.scored & (frame["n"] < self.usable_rows().size))
        rows = rows[:_MOST_GAPPED]
        features = zip(rows.tolist(), candidates.features(rows), strict=True)
        gaps = {row: [feature.gaps] for row, feature in features if feature.gaps is not None}
        if not gaps:
            return frame.index[:0]
        found = self._study.test(list(gaps.values()))
        real = qvalues(found.pvalue) <= 1 - candidates.confidence
        return pd.Series(found.mi, list(gaps))[real].sort_values(ascending=False).index

    def column(self, row: int) -> Column:
        feature = self._candidates.frame.iloc[row]
        (values,) = self._study.values([int(feature["position"])])
        return Column(feature["name"], values, feature["kind"])

    @property
    def target_column(self) -> Column:
        """The first of the target's columns."""
        return self._fixed(self._study.targets[0], self._study.target_features[0])

    @property
    def given_column(self) -> Column:
        """The first condition."""
        return self._fixed(self._study.given[0], None)

    def _fixed(self, source: Source, feature: Feature | None) -> Column:
        values = self._study.values_of(source)
        kind = "categorical" if values.labels else "continuous"
        return Column(source.name, values, feature.kind if feature else kind)


def _correlation_flags(candidates: Candidates) -> dict[str, Any]:
    frame, study = candidates.frame, candidates.study
    level = 1 - candidates.confidence
    spearman = frame["spearman"].to_numpy()
    signed = ~np.isnan(spearman)
    spearman_sig = signed & (frame["rank_pvalue"].to_numpy() <= level)
    marginal, reverses = spearman.copy(), np.zeros(len(frame), bool)
    if study.given and signed.any():
        rows = np.flatnonzero(signed)
        test = DependenceTest(study.fixed_job._replace(given=[]), study.settings)
        overall = test([[column] for column in candidates.columns(rows)])
        marginal[rows] = overall.spearman
        reverses[rows] = (overall.spearman * spearman[rows] < 0) & (overall.rank_pvalue <= level)
    return {
        "pearson_sig": frame["pearson"].notna() & (frame["pearson_pvalue"] <= level),
        "spearman_sig": spearman_sig,
        "marginal_spearman": marginal,
        "reverses": reverses & spearman_sig,
    }


def _bands(candidates: Candidates, uncertainty: bool) -> dict[str, Floats]:
    frame, study = candidates.frame, candidates.study
    margins = np.full(len(frame), np.nan)
    rows = np.flatnonzero(candidates.scored & uncertainty)
    usable = study.n_rows - max(column.missing for column in study.fixed_job.y)

    def margin(column: _core.Column, count: int) -> float:
        problem = Problem(study.job(column), study.settings.options(), study.settings)
        return error_margin(problem, count, candidates.confidence)[1]

    for row, feature in zip(rows, candidates.features(rows), strict=True):
        present = int(frame["n"].iloc[row])
        margins[row] = margin(feature.column, present)
        if feature.gaps is not None:
            # The estimate is the term of the gaps plus that of the values, weighed by their share.
            of_values = np.nan_to_num(margins[row]) * present / usable
            margins[row] = np.hypot(of_values, margin(feature.gaps, usable))
    mi = frame["mi"].to_numpy()
    return {"r_low": linfoot(mi - margins), "r_high": linfoot(mi + margins)}
