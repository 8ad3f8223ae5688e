"""Objects that a release pickled still load, and behave as they did."""

import pickle

import pytest
from pickled import FOLDER, behaviour, cases
from sklearn.base import clone

CASES = cases()
PICKLES = [release / f"{name}.pickle" for release in sorted(FOLDER.iterdir()) for name in CASES]

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


def label(path):
    return f"{path.parent.name}-{path.stem}"


@pytest.mark.parametrize("path", PICKLES, ids=label)
def test_a_pickle_transforms_as_it_did(path):
    fitted = pickle.loads(path.read_bytes())
    expected = path.with_suffix(".json").read_text("utf-8")
    assert behaviour(fitted, CASES[path.stem].new_rows) == expected


@pytest.mark.parametrize("path", [p for p in PICKLES if "selector" in p.stem], ids=label)
def test_a_pickled_selector_can_be_cloned_and_fitted_again(path):
    fitted = pickle.loads(path.read_bytes())
    assert clone(fitted).get_params() == fitted.get_params()
    rows = CASES[path.stem].rows
    weight = rows["weight"] if hasattr(rows, "columns") else rows[:, 3]
    assert fitted.fit(rows, weight).scores_.argmax() == 3
