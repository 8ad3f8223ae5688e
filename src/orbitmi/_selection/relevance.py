"""What both selection methods and the orbit plot start from: a screen with chance levels."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from orbitmi import _core
from orbitmi._columns.job import Job
from orbitmi._columns.values import Floats, prepare
from orbitmi._estimators.information import linfoot
from orbitmi._screening.batches import map_batches
from orbitmi._screening.screen import measure
from orbitmi._screening.study import UNSCORED, Feature, Study
from orbitmi._significance import tails

_CONDITIONAL_DRAWS = 24


class Candidates:
    """The screened features, strongest first. Each is prepared again only if it is needed."""

    def __init__(
        self, study: Study, confidence: float, calibrate: bool, progress: bool | None
    ) -> None:
        self.study = study
        self.confidence = confidence
        self.frame: pd.DataFrame = measure(study, progress)
        self._features: dict[int, Feature] = {}
        frame = self.frame
        self.scored = ~frame["kind"].isin(UNSCORED).to_numpy()
        chance = np.zeros(len(frame))
        if calibrate:
            work = partial(_chance_levels, confidence=confidence)
            levels = np.concatenate(map_batches(work, study, progress))
            chance = levels[np.searchsorted(study.positions, frame["position"])]
        frame["chance"] = linfoot(chance)
        # In nats, where information adds up. r_info is so steep near 0 that the same subtraction
        # there would take a quarter off the strongest feature of a small table.
        frame["relevance"] = linfoot(frame["mi"] - chance)
        frame["significant"] = frame["qvalue"] <= 1 - confidence

    def features(self, rows: Sequence[int] | NDArray[np.intp]) -> list[Feature]:
        new = [row for row in rows if row not in self._features]
        positions = self.frame["position"].to_numpy()[new].tolist()
        self._features.update(zip(new, self.study.all_features(positions), strict=True))
        return [self._features[row] for row in rows]

    def columns(self, rows: Sequence[int] | NDArray[np.intp]) -> list[_core.Column]:
        return [feature.column for feature in self.features(rows)]

    def redundancy(self, pick: int, rows: Sequence[int] | NDArray[np.intp]) -> Floats:
        """r_info of one feature with others, or 0 where chance would give as much."""
        settings = self.study.settings
        picked = self.columns([pick])
        jobs = [Job(picked, [column]) for column in self.columns(rows)]
        estimates = _core.estimates(jobs, settings.options(describe_null=True), settings.threads)
        real = tails.moment_pvalues(estimates) < 1 - self.confidence
        return np.where(real, linfoot(estimates["value"]), 0.0)


def _chance_levels(study: Study, positions: Sequence[int], confidence: float) -> Floats:
    """The `confidence` quantile of each column's information about a shuffled target."""
    settings = study.settings
    features = study.features(positions)
    jobs = [study.job(feature.column) for feature in features]
    levels = np.zeros(len(jobs))
    scored = np.flatnonzero([feature.scored for feature in features])
    if study.given:
        draws = tails.null_draws([jobs[i] for i in scored], settings, _CONDITIONAL_DRAWS)
        spread = draws.std(axis=1, ddof=1) * tails.gamma_quantile(confidence, 0.2)
        levels[scored] = draws.mean(axis=1) + spread
    else:
        # One shuffle is enough: its terms give the moments of all the others.
        target = [_shuffled_target(study)]
        null = _core.estimates(
            [Job(jobs[i].x, target) for i in scored],
            settings.options(describe_null=True),
            settings.threads,
        )
        levels[scored] = null["null_sd"] * tails.gamma_quantile(confidence, null["null_skew"])
    return np.maximum(np.nan_to_num(levels), 0)


def _shuffled_target(study: Study) -> _core.Column:
    values = study.values_of(study.fixed[0])
    # Missing values stay in place, so that each column keeps its rows.
    present = np.flatnonzero(~np.isnan(values.array))
    array = values.array.copy()
    array[present] = np.random.default_rng([study.settings.seed, 0x5F1E]).permutation(
        array[present]
    )
    kind = _core.Kind.nominal if study.target_feature.column.is_label else _core.Kind.continuous
    return prepare([values._replace(array=array)], [kind], study.settings.seed, 1)[0]
