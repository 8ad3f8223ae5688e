"""From a profile's statistics to the quantities drawn: status, radius, angle and size."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from orbitmi._choices import AngleLayout, MarkerSize, RadialScale
from orbitmi._columns.values import Floats
from orbitmi._plots.orbits.angles import feature_angles
from orbitmi._plots.orbits.profile import Profile
from orbitmi._screening.study import UNSCORED


@dataclass(frozen=True)
class OrbitOptions:
    """The arguments of `orbits` that shape the drawing."""

    angle_layout: AngleLayout
    scale: RadialScale
    size: MarkerSize
    selection: bool
    calibrate: bool
    confidence: float
    max_features: int
    show_noise: bool


def radius(r: ArrayLike, scale: RadialScale) -> Floats:
    """Return the distance from the target: 0 for a perfect association, 1 for none."""
    strength = np.clip(np.asarray(r, dtype=float), 0, 1)
    return np.asarray(np.sqrt(1 - strength**2) if scale == "info" else 1 - strength)


def orbit_table(profile: Profile, options: OrbitOptions) -> pd.DataFrame:
    """Return the profile's frame with the drawn quantities added."""
    table = profile.frame.copy()
    table["status"] = np.select(
        # A column that informs only with another is selected, though not significant alone.
        [table["kind"].isin(UNSCORED), table["significant"] | table["selected"]],
        ["skipped", "signal"],
        "noise",
    )
    drawn = _choose(table, options)
    table["drawn"] = table.index.isin(drawn)
    table["radius"] = radius(table["r_info"], options.scale)
    table["apastron"] = np.where(
        table["nonlinearity"] > 0, radius(table["r_mono"], options.scale), table["radius"]
    )
    similarity = (
        profile.similarity(drawn.tolist()) if len(drawn) > 1 else np.ones((len(drawn),) * 2)
    )
    table["angle"] = pd.Series(feature_angles(similarity, options.angle_layout), index=drawn)
    table["size"] = _sizes(table, options.size)
    table["crosses_chance"] = table["r_low"] < table["chance"]
    return table


def _choose(table: pd.DataFrame, options: OrbitOptions) -> NDArray[np.intp]:
    """Return the positions of the features to draw, strongest first."""
    statuses = ("signal", "noise") if options.show_noise else ("signal",)
    # Selected features go first, or the near-copies of one strong column could fill the figure.
    keys = {"pick": table["pick"].where(table["selected"]), "noise": table["status"] == "noise"}
    ranked = pd.DataFrame(keys)[table["status"].isin(statuses)].sort_values(
        list(keys), kind="stable"
    )
    return np.sort(ranked.index.to_numpy(dtype=np.intp)[: options.max_features])


def _sizes(table: pd.DataFrame, size: str) -> Floats:
    """Return each marker's weight, from 0 (smallest) to 1 (largest)."""
    if size == "uniform":
        return np.ones(len(table))
    weight = table["gain" if size == "gain" else "r_info"].fillna(0).clip(lower=0).to_numpy(float)
    return weight / weight.max() if weight.any() else weight
