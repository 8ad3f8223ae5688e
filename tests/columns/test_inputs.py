"""What counts as a column, and what bad input is told."""

import datetime
import decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import orbitmi as om
from orbitmi import _core

X, Y = np.random.default_rng(0).normal(size=(2, 200)).cumsum(axis=0)
WHOLE = (X * 1000).astype(np.int64)
LABELS = np.array(list("abc"))[np.digitize(X, [-0.5, 0.5])]
DATES = np.datetime64("2020-01-01") + WHOLE.astype("timedelta64[D]")
TABLE = {"width": X, "height": Y, "label": LABELS}

NUMBERS = {
    "tuple": tuple(WHOLE.tolist()),
    "Index": pd.Index(WHOLE),
    "shuffled index": pd.Series(WHOLE, index=np.arange(200)[::-1]),
    "Int64 array": pd.array(WHOLE, dtype="Int64"),
    "Float64 array": pd.array(WHOLE, dtype="Float64"),
    "Arrow-backed array": pd.array(WHOLE, dtype="int64[pyarrow]"),
    "NumPy-backed array": pd.Series(WHOLE).array,
    "sparse array": pd.arrays.SparseArray(WHOLE),
    "polars": pl.Series(WHOLE),
    "Arrow": pa.array(WHOLE),
    "decimals": [decimal.Decimal(int(value)) / 100 for value in WHOLE],
    "decimals in text": [f"{value / 100:.2f}" for value in WHOLE],
    "past 2**53": WHOLE + 2**62,
    "unsigned past 2**63": (WHOLE + 10_000).astype(np.uint64) + np.uint64(2**63),
    "past 2**64": [int(value) + 2**70 for value in WHOLE],
    "below -2**53": WHOLE - 2**62,
    "Int64 past 2**53": pd.Series(WHOLE + 2**62, dtype="Int64"),
    "datetime64": DATES,
    "dates": DATES.tolist(),
    "dates in text": DATES.astype(str),
    "microseconds apart": np.datetime64("2020-01-01", "ns") + WHOLE.astype("m8[us]"),
    "time zone": pd.Series(DATES).dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"),
    "datetime array": pd.Series(DATES).dt.tz_localize("UTC").array,
    "period array": pd.Series(DATES).dt.to_period("D").array,
    "polars dates": pl.Series(DATES),
    "Arrow dates": pa.array(DATES),
    "Arrow-backed dates": pd.Series(pa.array(DATES), dtype="date32[pyarrow]"),
    "durations": [datetime.timedelta(seconds=int(value)) for value in WHOLE],
    "timedelta64": WHOLE.astype("m8[s]"),
}
NAMES = {
    "list": LABELS.tolist(),
    "bytes": LABELS.astype("S"),
    "StringDType": LABELS.astype(np.dtypes.StringDType()),
    "Categorical": pd.Categorical(LABELS),
    "unused categories": pd.Categorical(LABELS, categories=list("zcba")),
    "ordered": pd.Categorical(LABELS, ordered=True),
    "CategoricalIndex": pd.CategoricalIndex(LABELS),
    "string array": pd.array(LABELS, dtype="string"),
    "intervals": pd.cut(X, [-9, -0.5, 0.5, 9]),
    "interval array": pd.arrays.IntervalArray(pd.cut(X, [-9, -0.5, 0.5, 9]).tolist()),
    "polars Enum": pl.Series(LABELS, dtype=pl.Enum(["c", "a", "b"])),
    "Arrow dictionary": pa.array(LABELS).dictionary_encode(),
    "mixed objects": [{"a": 1, "b": "1", "c": 2.5}[label] for label in LABELS],
}


@pytest.mark.parametrize("name", [*NUMBERS, *NAMES])
def test_kinds_of_column(name):
    column = (NUMBERS | NAMES)[name]
    expected = om.mutual_info(WHOLE if name in NUMBERS else LABELS, Y)
    assert om.mutual_info(column, Y) == expected
    assert om.screen({"x": column, "y": Y}, "y").mi[0] == expected
    assert om.screen({"y": Y}, column).mi[0] == expected


@pytest.mark.parametrize(
    ("column", "wrap"),
    [
        (WHOLE, list),
        (WHOLE, pl.Series),
        (WHOLE, pa.array),
        (WHOLE, lambda items: pd.array(items, dtype="Int64")),
        (WHOLE + 2**62, lambda items: pd.array(items, dtype="Int64")),
        (WHOLE + 2**62, list),
        (WHOLE + 2**62, pl.Series),
        (WHOLE + 2**62, pa.array),
        (WHOLE + 2**62, lambda items: np.ma.masked_equal([0, *items[1:]], 0)),
        (X > 0, lambda items: pd.array(items, dtype="boolean")),
        (X > 0, pl.Series),
        (LABELS, pd.Categorical),
        (LABELS, lambda items: pd.array(items, dtype="string")),
        (LABELS, lambda items: [np.nan, *items[1:]]),
        (DATES, lambda items: np.array(items, dtype="M8[D]")),
        (DATES, pd.to_datetime),
    ],
)
def test_missing_values(column, wrap):
    gapped = wrap([None, *column[1:].tolist()])
    with pytest.raises(ValueError, match=r"missing values.*row 0.*nan_policy='omit'"):
        om.mutual_info(gapped, Y)
    assert om.mutual_info(gapped, Y, nan_policy="omit") == om.mutual_info(column[1:], Y[1:])


@pytest.mark.parametrize("role", ["x", "given"])
@pytest.mark.parametrize("column", [X, WHOLE % 3], ids=["numbers", "levels"])
@pytest.mark.parametrize(
    ("function", "method"),
    [
        *((om.mutual_info, method) for method in ("auto", "ksg1", "ksg2", "plugin", "binned")),
        *((om.independence_test, method) for method in ("knn", "binned", "chi2", "g2")),
        *((om.entropy, method) for method in ("auto", "knn", "plugin", "binned")),
        (om.mutual_info_interval, "auto"),
    ],
)
def test_every_method_refuses_a_missing_value(function, method, column, role):
    arguments = {"x": Y, "given": Y[::-1], role: np.where(np.arange(200) == 7, np.nan, column)}
    if function is not om.entropy:
        arguments["y"] = X + Y
    with pytest.raises(ValueError, match=f"^{role} has missing values.*first at row 7"):
        function(**arguments, method=method)


@pytest.mark.parametrize("discrete", ["x", ["x"], {"x": True}, [True, False], (True, None)])
def test_ways_to_declare_levels(discrete):
    codes = WHOLE // 50
    assert om.mutual_info(codes, Y, discrete=discrete) == om.mutual_info(pd.Categorical(codes), Y)
    assert om.mutual_info(codes, Y, discrete=discrete) != om.mutual_info(codes, Y)


@pytest.mark.parametrize(
    "function", [om.mutual_info, om.mutual_info_interval, om.independence_test]
)
@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"y": np.r_[Y[1:], np.nan]}, "y has missing.*row 199"),
        ({"y": np.r_[Y[1:], -np.inf]}, "y holds infinity.*row 199"),
        ({"given": {"a": X, "b": X + np.inf}}, "column 'b' of given holds infinity"),
        ({"y": Y * np.nan, "nan_policy": "omit"}, "every row has a missing value"),
        ({"y": Y[1:]}, "x has 200 rows but y has 199"),
        ({"given": Y[1:]}, "given has 199"),
        ({"x": [], "y": []}, "empty"),
        ({"x": None}, "x has type NoneType"),
        ({"x": 3.0}, "x has type float"),
        ({"x": "width"}, "x has type str"),
        ({"x": np.zeros((200, 2, 2))}, "x has shape"),
        ({"x": np.zeros((200, 0))}, "x has 0 columns"),
        ({"x": [[1, 2], [3]]}, "x has rows of different lengths"),
        ({"x": X + 1j}, "x has dtype complex"),
        ({"x": pd.Series([[1]] * 200)}, "x holds lists"),
        ({"k": 200}, "k=200 needs at least"),
        ({"k": 0}, "k=0"),
        ({"k": 2.5}, "k must be a whole number"),
        ({"k": np.array([3, 4])}, "k must be a whole number"),
        ({"k": _core.MAX_K + 1}, f"k=.* to {_core.MAX_K:,}"),
        ({"method": "kraskov"}, "method='kraskov'.*'binned'"),
        ({"nan_policy": "drop"}, "nan_policy='drop'.*'omit'"),
        ({"base": 1}, "base=1"),
        ({"seed": -1}, "seed=-1"),
        ({"n_jobs": 0}, "n_jobs=0"),
        ({"bins": 5}, "bins=5.*method='binned'"),
        ({"method": "binned", "bins": 0}, "bins=0"),
        ({"method": "binned", "bins": 10**9}, "bins=.*1,000,000"),
        ({"method": "binned", "bins": "many"}, "bins='many'.*'fd'"),
        ({"method": "binned", "bins": "fd", "x": np.r_[X[1:], 1e15]}, "extreme values"),
        ({"discrete": "z"}, "discrete='z'"),
        ({"discrete": [True] * 5}, "discrete has 5 entries"),
        ({"x": np.zeros((200, _core.MAX_DIMS + 1))}, f"1 to {_core.MAX_DIMS}"),
        ({"x": np.zeros((200, _core.MAX_DIMS))}, f"limit is {_core.MAX_DIMS}"),
        ({"x": np.broadcast_to(1.0, _core.MAX_ROWS + 1)}, f"limit is {_core.MAX_ROWS:,}"),
    ],
)
def test_bad_arguments(function, changes, message):
    with pytest.raises((ValueError, TypeError), match=message):
        function(**{"x": X, "y": Y} | changes)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"transform": "log"}, "transform='log'.*'rank'"),
        ({"method": "plugin"}, "counts equal values"),
        ({"alpha": 0.3}, "method='lnc'"),
        ({"method": "lnc", "alpha": 2}, "alpha=2"),
        ({"method": "lnc", "k": 2}, "k above the 2 columns"),
        ({"method": "lnc", "given": X}, "no conditional form"),
        ({"method": "lnc", "x": LABELS}, "needs numbers"),
        ({"method": "lnc", "x": np.tile(X, (_core.MAX_LNC_DIMS, 1)).T}, "takes up to"),
    ],
)
def test_bad_choice_of_estimator(changes, message):
    with pytest.raises(ValueError, match=message):
        om.mutual_info(**{"x": X, "y": Y} | changes)


@pytest.mark.parametrize("function", [om.screen, om.select_features])
@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"target": "hieght"}, "target='hieght' is not a column; did you mean 'height'"),
        ({"target": 3}, "target=3 is not a column"),
        ({"target": None}, "target is None"),
        ({"target": Y[1:]}, "target has 199 rows"),
        ({"target": np.ones(200)}, "constant"),
        ({"target": Y * np.nan}, "empty"),
        ({"target": [f"r{i}" for i in range(200)]}, "identifier"),
        ({"given": "height"}, "also in given"),
        ({"given": ["depth"]}, "given='depth'"),
        ({"categorical": ["depth"]}, "categorical='depth'"),
        ({"continuous": "label"}, "holds labels"),
        ({"duplicates": "no"}, "duplicates='no'"),
        ({"k": 200}, "k=200 needs at least"),
        ({"data": {}}, "data is empty"),
        ({"data": pd.DataFrame(TABLE)[:0]}, "data is empty"),
        ({"data": {"height": Y}}, "no column besides"),
        ({"data": TABLE | {"short": X[1:]}}, "column 'short' has 199 rows"),
        ({"data": pd.DataFrame(TABLE)[["height", "width", "width"]]}, "2 columns named 'width'"),
    ],
)
def test_bad_tables(function, changes, message):
    with pytest.raises(ValueError, match=message):
        function(**{"data": TABLE, "target": "height"} | changes)


def test_limits_of_tables():
    with pytest.raises(ValueError, match="limit for all pairs is 10,000"):
        om.mutual_info_matrix(np.zeros((10, 10_001)), duplicates="keep")
    with pytest.raises(ValueError, match=f"limit is {_core.MAX_ROWS:,}"):
        om.screen(np.broadcast_to(1.0, (_core.MAX_ROWS + 1, 2)), 0)
    with pytest.raises(ValueError, match=f"limit is {_core.MAX_TABLE_CELLS:,}"):
        om.discretize(np.random.default_rng(0).random((1000, 30)), ibreaks=1000)


def test_the_limits_themselves_are_allowed(rng):
    wide = rng.normal(size=(50, _core.MAX_DIMS))
    assert abs(om.mutual_info(wide[:, 0], wide[:, 1:])) < 0.2
    x, y = rng.normal(size=(2, _core.MAX_K + 1))
    assert abs(om.mutual_info(x, y, k=_core.MAX_K)) < 0.01


def test_letter_case_matters_only_between_names_that_differ_in_it(tmp_path):
    expected = om.screen(TABLE, "height").mi.tolist()
    path = tmp_path / "upper.csv"
    pd.DataFrame(TABLE).rename(columns=str.upper).to_csv(path, index=False)
    assert om.screen(path, "height", categorical="label").mi.tolist() == expected
    twins = {"size": X, "SIZE": Y}
    assert om.screen(twins, "SIZE").name.tolist() == ["size"]
    with pytest.raises(ValueError, match="'Size' is not a column"):
        om.screen(twins, "Size")
