"""The objects in ``pickles/``, and how their behaviour is recorded.

With a release installed, ``python tests/package/pickled.py`` adds a folder for its version.
"""

import json
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import orbitmi as om
from orbitmi.sklearn import MutualInfoSelector

FOLDER = Path(__file__).with_name("pickles")


class Case(NamedTuple):
    fit: Callable[[Any], Any]
    rows: Any
    new_rows: Any


def cases() -> dict[str, Case]:
    cars = om.datasets.load_mpg().drop(columns="name")
    mpg, origin = cars.pop("mpg")[::2], cars["origin"][::2]
    numbers = cars.drop(columns="origin").to_numpy()
    mixed = cars.assign(
        built=pd.Timestamp("1970-01-01") + pd.to_timedelta(11 * np.arange(len(cars)), unit="D"),
        heavy=cars["weight"] > 3000,
        era=pd.cut(cars["model_year"], 3, labels=["early", "middle", "late"]),
    )
    unseen = mixed.assign(origin=mixed["origin"].replace("japan", "korea"), weight=cars.weight * 2)

    def selector(table: Any, target: Any, **options: Any) -> Case:
        return Case(
            lambda rows: MutualInfoSelector(**options).fit(rows, target), table[::2], table[1::20]
        )

    def bins(table: Any, new: Any, **options: Any) -> Case:
        return Case(lambda rows: om.discretize(rows, **options), table[::2], new[1::20])

    return {
        "selector_frame": selector(cars, mpg),
        "selector_cmi": selector(cars, mpg, method="cmi", discrete_features=["cylinders"]),
        "selector_array": selector(numbers, mpg, n_features=2, random_state=3),
        "selector_classes": selector(numbers, origin, n_features=3, method="screen"),
        "bins_mixed": bins(mixed, unseen, categorical=["cylinders"]),
        "bins_equal_width": bins(mixed, unseen, method="equal_width", breaks=3),
        "bins_array": bins(numbers, numbers * 1.1, method="equal_frequency", breaks=5),
    }


def behaviour(fitted: Any, new_rows: Any) -> str:
    """What a user can see of a fitted object, as JSON."""
    seen = {"transform": pd.DataFrame(fitted.transform(new_rows)).to_numpy()}
    if isinstance(fitted, MutualInfoSelector):
        names = ["scores_", "pvalues_", "qvalues_", "picks_", "n_features_in_"]
        seen |= {"names_out": fitted.get_feature_names_out(), "support": fitted.get_support()}
    else:
        names = ["codes", "edges", "labels", "names"]
    seen |= {name: getattr(fitted, name) for name in names}
    return json.dumps(seen, default=lambda array: array.tolist()) + "\n"


def record() -> None:
    folder = FOLDER / om.__version__
    folder.mkdir()
    for name, case in cases().items():
        fitted = case.fit(case.rows)
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(fitted))
        (folder / f"{name}.json").write_text(behaviour(fitted, case.new_rows), "utf-8")


if __name__ == "__main__":
    record()
