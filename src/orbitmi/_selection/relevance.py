"""What both selection methods and the orbit plot start from: a screen with chance levels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from orbitmi import _core
from orbitmi._estimators.information import linfoot
from orbitmi._screening.screen import measure
from orbitmi._screening.study import UNSCORED, Feature, Study
from orbitmi._significance import tails


class Pick(NamedTuple):
    row: int  # in Candidates.frame
    redundancy: float
    gain: float
    selected: bool
    stand_in: int | None = None  # the row of the selected pick that makes this one redundant
    reason: str = ""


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
        significant = frame["qvalue"] <= 1 - confidence
        null_sd, null_skew = frame.pop("null_sd").to_numpy(), frame.pop("null_skew").to_numpy()
        chance, faint = np.zeros((2, len(frame)))
        if calibrate:
            chance = np.fmax(null_sd * tails.gamma_quantile(confidence, null_skew), 0) * self.scored
            # A rank correlation shows a trend that is too faint for the estimate.
            squared = frame["spearman"] ** 2 - special.chdtri(1, 1 - confidence) / frame["n"]
            faint = np.where(significant & (frame["mi"] <= chance), np.fmax(squared, 0), 0)
            faint = np.minimum(np.sqrt(faint), linfoot(chance))
        frame["chance"] = linfoot(chance)
        # In nats, where information adds up. r_info is so steep near 0 that the same subtraction
        # there would take a quarter off the strongest feature of a small table.
        frame["relevance"] = np.maximum(linfoot(frame["mi"] - chance), faint)
        frame["significant"] = significant

    def features(self, rows: Sequence[int] | NDArray[np.intp]) -> list[Feature]:
        new = [row for row in rows if row not in self._features]
        positions = self.frame["position"].to_numpy()[new].tolist()
        self._features.update(zip(new, self.study.all_features(positions), strict=True))
        return [self._features[row] for row in rows]

    def columns(self, rows: Sequence[int] | NDArray[np.intp]) -> list[_core.Column]:
        return [feature.column for feature in self.features(rows)]
