"""The scikit-learn functions and the selector."""

import inspect
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import feature_selection
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import orbitmi as om
from orbitmi.sklearn import MutualInfoSelector, mutual_info_classif, mutual_info_regression

FUNCTIONS = [mutual_info_regression, mutual_info_classif]
METHODS = ["screen", "mrmr", "cmi"]


@pytest.fixture
def data():
    """Columns: signal, noise, three levels, rounded signal, sixty levels."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 5))
    X[:, 2] = rng.integers(3, size=1500)
    X[:, 3] = X[:, 3].round(1)
    X[:, 4] = rng.integers(60, size=1500)
    return X, X[:, 0] ** 2 + X[:, 2] + X[:, 3] + 0.3 * rng.normal(size=1500)


@pytest.fixture
def frame():
    rng = np.random.default_rng(1)
    a, b, noise, error = rng.normal(size=(4, 1200))
    shade = rng.choice(["red", "green", "blue"], 1200)
    X = pd.DataFrame({"noise": noise, "a": a, "twin": 2 * a + 1, "b": b, "shade": shade})
    X.loc[::10, "b"] = np.nan
    return X, a**2 + 1.5 * b + 3 * (shade == "red") + 0.3 * error


@pytest.mark.parametrize("ours", FUNCTIONS)
def test_signatures_are_scikit_learns(ours):
    def described(function):
        parameters = inspect.signature(function).parameters.values()
        return [(p.name, p.kind, p.default) for p in parameters]

    assert described(ours) == described(getattr(feature_selection, ours.__name__))


@pytest.mark.parametrize("ours", FUNCTIONS)
def test_values_are_near_scikit_learns(data, ours):
    X, y = data
    y = y > 1 if ours is mutual_info_classif else y
    options = {"discrete_features": [2], "random_state": 0}
    theirs = getattr(feature_selection, ours.__name__)(X, y, **options)
    np.testing.assert_allclose(ours(X, y, **options), theirs, atol=0.04)


@pytest.mark.parametrize(
    ("discrete_features", "flags"),
    [
        ("auto", [None] * 5),
        (False, [False] * 5),
        (True, [True] * 5),
        ([2, -1], [False, False, True, False, True]),
        ([], [False] * 5),
        (np.array([0, 0, 1, 1, 0], bool), [False, False, True, True, False]),
    ],
)
@pytest.mark.parametrize("classes", [False, True])
def test_bits_are_those_of_mutual_info(data, discrete_features, flags, classes):
    X, y = data
    y = (4 * y).round() / 4 if classes else y
    expected = [
        max(om.mutual_info(x, y, k=4, seed=7, discrete=[flag, classes or None]), 0)
        for x, flag in zip(X.T, flags, strict=True)
    ]
    y = np.unique(y, return_inverse=True)[1] if classes else y
    found = FUNCTIONS[classes](
        X, y, discrete_features=discrete_features, n_neighbors=4, random_state=7
    )
    assert found.tolist() == expected


def test_frames_may_hold_labels_and_missing_values(frame):
    X, y = frame
    expected = om.screen(X, y, k=3).set_index("name").mi[X.columns].clip(0)
    np.testing.assert_allclose(mutual_info_regression(X, y), expected, atol=1e-12)
    np.testing.assert_allclose(mutual_info_regression(X, y, discrete_features=False), expected)
    np.testing.assert_allclose(mutual_info_regression(X, y, discrete_features=["shade"]), expected)


def test_numbers_in_discrete_features_are_positions(data):
    X, y = data
    renamed = pd.DataFrame(X, columns=[4, 3, 2, 1, 0])
    expected = mutual_info_regression(X, y, discrete_features=[4])
    assert np.array_equal(mutual_info_regression(renamed, y, discrete_features=[4]), expected)


@pytest.mark.parametrize("convert", [sparse.csr_matrix, sparse.coo_array, np.ndarray.tolist])
def test_containers_give_the_same_scores(data, convert):
    X, y = data
    X = np.where(X > 0.5, X, 0)
    assert np.array_equal(mutual_info_regression(convert(X), y), mutual_info_regression(X, y))


@pytest.mark.parametrize("function", FUNCTIONS)
def test_only_numbers_that_vary_are_scored(function):
    rows = np.arange(300)
    X = pd.DataFrame({"id": rows, "one": 1.0, "name": "n" + rows.astype(str), "gone": np.nan})
    found = function(X, rows // 100)
    assert found[0] > 1
    assert found[1:].tolist() == [0, 0, 0]
    assert function(X, np.ones(300)).tolist() == [0, 0, 0, 0]


def test_results_repeat_and_leave_the_input_alone(data):
    X, y = data
    before = X.copy()
    first = mutual_info_regression(X, y, copy=False)
    assert np.array_equal(X, before)
    assert np.array_equal(first, mutual_info_regression(X, y, n_jobs=2))
    drawn = [mutual_info_regression(X, y, random_state=np.random.RandomState(s)) for s in (1, 1, 2)]
    assert drawn[0].tolist() == drawn[1].tolist() != drawn[2].tolist()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": np.arange(20.0)}, "2D array"),
        ({"y": np.arange(19.0)}, "19 rows"),
        ({"y": np.full(20, np.nan)}, "missing"),
        ({"y": None}, "y is None"),
        ({"y": 1}, "pass a column"),
        ({"n_neighbors": 0}, "n_neighbors=0"),
        ({"n_neighbors": 20}, "at least 21 rows"),
        ({"discrete_features": "all"}, "discrete_features='all'"),
        ({"discrete_features": [True]}, "1 flags"),
        ({"discrete_features": [2]}, "not a column"),
        ({"discrete_features": [0.5]}, "not an option"),
    ],
)
def test_bad_input_is_named(change, message):
    X = np.random.default_rng(0).normal(size=(20, 2))
    with pytest.raises(ValueError, match=message):
        mutual_info_regression(**{"X": X, "y": X.sum(axis=1)} | change)


@pytest.mark.filterwarnings("ignore:No features were selected", "ignore:.*exact copies")
@parametrize_with_checks([MutualInfoSelector(), MutualInfoSelector(1, method="cmi")])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("method", METHODS)
def test_selector_stops_by_itself(frame, method):
    X, y = frame
    selector = MutualInfoSelector(method=method).fit(X, y)
    kept = set(selector.get_feature_names_out())
    assert kept - {"a", "twin"} == {"b", "shade"}
    assert len(kept & {"a", "twin"}) == (2 if method == "screen" else 1)
    screen = om.screen(X, y).set_index("name").loc[X.columns]
    assert selector.scores_.tolist() == screen.mi.clip(lower=0).tolist()
    assert selector.pvalues_.tolist() == screen.pvalue.tolist()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("count", "kept"), [(2, 2), (5, 5), (9, 5)])
def test_selector_keeps_a_fixed_number(frame, method, count, kept):
    assert MutualInfoSelector(count, method=method).fit_transform(*frame).shape == (1200, kept)


@pytest.mark.parametrize("method", METHODS)
def test_selector_keeps_nothing_of_noise(method):
    X = np.random.default_rng(2).normal(size=(500, 7))
    assert not MutualInfoSelector(method=method).fit(X[:, 1:], X[:, 0]).get_support().any()


def test_selector_keeps_a_frames_types(frame):
    X, y = frame
    selector = MutualInfoSelector(4, method="screen").set_output(transform="pandas")
    selector = pickle.loads(pickle.dumps(selector.fit(X, np.where(y > 2, "high", "low"))))
    pd.testing.assert_frame_equal(selector.transform(X), X.drop(columns="noise"))


def test_selector_takes_sparse_counts_and_many_classes():
    rng = np.random.default_rng(3)
    y = rng.integers(40, size=2000)
    X = rng.poisson(0.2, size=(2000, 6))
    X[:, 4] = rng.poisson(2 * (y % 2))
    selector = MutualInfoSelector(discrete_target=True)
    kept = selector.fit_transform(sparse.csr_array(X), y)
    assert np.array_equal(kept.toarray(), X[:, [4]])
    assert np.array_equal(selector.scores_, mutual_info_classif(X, y, n_neighbors=5))


def test_selector_in_a_parallel_grid_search(frame):
    X, y = frame
    steps = [("select", MutualInfoSelector()), ("fit", HistGradientBoostingRegressor(max_iter=20))]
    search = GridSearchCV(
        Pipeline(steps), {"select__n_features": [1, None]}, cv=2, n_jobs=2, error_score="raise"
    ).fit(X.drop(columns=["shade", "twin"]), y)
    assert search.best_params_ == {"select__n_features": None}
    assert search.best_estimator_[:-1].get_feature_names_out().tolist() == ["a", "b"]


@pytest.mark.parametrize("extra", ["sklearn", "causallearn", "tigramite"])
def test_a_missing_extra_is_named(extra):
    code = f"import sys; sys.modules[{extra!r}] = None; import orbitmi.{extra}"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    last = result.stderr.splitlines()[-1]
    assert last.startswith("ImportError")
    assert f"orbitmi[{extra}]" in last
