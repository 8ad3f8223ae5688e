"""Bins, and the conditional test on Hartemink's."""

import pickle
from pathlib import Path

import numpy as np
import oracle
import pandas as pd
import pytest

import orbitmi as om

DATA = Path(__file__).parent / "data"
METHODS = ["hartemink", "equal_frequency", "equal_width"]


@pytest.fixture
def table(rng):
    base = rng.normal(size=600) + rng.normal(size=(5, 600))
    return pd.DataFrame(
        {
            "plain": base[0],
            "zeros": np.maximum(base[1] - 1, 0),
            "count": base[2].round().astype(int),
            "gaps": np.where(np.arange(600) % 5, base[3], np.nan),
            "label": np.array(list("fbdcea"))[np.digitize(base[4], [-2, -1, 0, 1, 2])],
            "same": 1.5,
            "blank": np.nan,
        }
    )


def test_hartemink_is_bnlearns():
    data = pd.read_csv(DATA / "hartemink_input.csv")
    expected = pd.read_csv(DATA / "hartemink_bnlearn_codes.csv")
    np.testing.assert_array_equal(om.discretize(data, breaks=4, ibreaks=10).codes, expected)


@pytest.mark.parametrize("breaks", [2, 4, 7])
def test_simple_bins_are_pandas(rng, breaks):
    x = rng.exponential(size=500)
    for method, cut in [("equal_frequency", pd.qcut), ("equal_width", pd.cut)]:
        codes = om.discretize({"x": x}, method=method, breaks=breaks).codes[:, 0]
        np.testing.assert_array_equal(codes, cut(x, breaks, labels=False))


@pytest.mark.parametrize("method", METHODS)
def test_awkward_columns(table, method):
    fit = om.discretize(table, method=method)
    codes = pd.DataFrame(fit.codes, columns=table.columns)
    assert (codes == -1).equals(table.isna())
    assert set(codes.plain) == {0, 1, 2, 3}
    assert 2 <= codes.zeros.nunique() <= 4
    assert set(codes.same) == {0}
    assert [fit.labels[4][code] for code in codes.label] == table.label.tolist()
    for position, name in enumerate(table.columns[:4]):
        present = table[name].notna()
        by_edges = np.digitize(table[name][present], fit.edges[position][1:-1], right=True)
        np.testing.assert_array_equal(codes[name][present], by_edges)


@pytest.mark.parametrize("method", METHODS)
def test_edges_apply_to_new_rows(table, method):
    fit = om.discretize(table, method=method)
    np.testing.assert_array_equal(fit.transform(table), fit.codes)
    np.testing.assert_array_equal(fit.transform(table.iloc[9:2:-1, ::-1]), fit.codes[9:2:-1])
    new = fit.transform(table[:3].assign(plain=[-1e9, 1e9, np.nan], label=["new", "a", None]))
    assert new[:, [0, 4]].tolist() == [[0, -1], [3, 0], [-1, -1]]


def test_large_integers_keep_their_bins_in_new_rows():
    stamps = 1_700_000_000 * 10**9 + 10**9 * np.arange(100)
    fit = om.discretize({"stamp": stamps}, method="equal_frequency")
    np.testing.assert_array_equal(fit.transform({"stamp": stamps[60:]}), fit.codes[60:])
    assert fit.edges[0][0] == pytest.approx(stamps[0])


def test_large_codes_keep_their_labels_in_new_rows():
    keys = 2**62 + np.arange(100) % 5
    fit = om.discretize({"key": keys}, categorical="key")
    assert fit.labels[0] == keys[:5].tolist()
    np.testing.assert_array_equal(fit.transform({"key": keys[3:5]}), fit.codes[3:5])


def test_labels_guide_the_merging(rng):
    x = rng.random(1000)
    fit = om.discretize({"x": x, "top": x > np.quantile(x, 0.9)}, breaks=2, categorical="top")
    np.testing.assert_array_equal(fit.codes[:, 0], fit.codes[:, 1])


def test_bad_options(table):
    for options, message in [
        ({"breaks": 1}, "breaks=1"),
        ({"breaks": 11}, "ibreaks=10 is below"),
        ({"method": "kmeans"}, "method='kmeans'"),
    ]:
        with pytest.raises(ValueError, match=message):
            om.discretize(table, **options)
    with pytest.raises(ValueError, match="'plain' holds infinity"):
        om.discretize(table.assign(plain=np.inf))
    with pytest.raises(ValueError, match="'zeros' is not a column"):
        om.discretize(table).transform(table.drop(columns="zeros"))
    with pytest.raises(ValueError, match="name a column twice"):
        om.HarteminkChiSq(table)(0, 1, ["plain"])


def three_conditions(rng):
    levels = rng.integers(4, size=(3, 500))
    return *(levels.sum(axis=0) + 2 * rng.normal(size=(2, 500))), *levels


def two_conditions(rng):
    z = rng.normal(size=(2, 600))
    return *(0.6 * z.sum(axis=0) + rng.normal(size=(2, 600))), *z


TRUE_NULLS = {
    "independent": lambda rng: rng.normal(size=(2, 600)),
    "zero-inflated": lambda rng: np.maximum(rng.normal(size=(2, 600)) - 1, 0),
    "chain": lambda rng: oracle.chain(rng, 600),
    "long chain": lambda rng: oracle.chain(rng, 5000),
    "two conditions": two_conditions,
    "three conditions": three_conditions,
}


def rejected(make, runs):
    tables = (np.column_stack(tuple(make())) for _ in range(runs))
    return np.mean([om.HarteminkChiSq(t)(0, 1, range(2, t.shape[1])) <= 0.05 for t in tables])


@pytest.mark.parametrize("name", TRUE_NULLS)
def test_hartemink_test_holds_its_level(rng, name):
    assert rejected(lambda: TRUE_NULLS[name](rng), 300) <= 0.08


def test_hartemink_test_finds_a_direct_effect(rng):
    assert rejected(lambda: oracle.chain(rng, 5000, 0.25), 60) >= 0.85


def test_hartemink_test_on_awkward_columns(table):
    test = om.HarteminkChiSq(table)
    assert test("gaps", "label") < 1e-6
    assert test("plain", "same") == test("plain", "blank") == test(0, 1, ["blank"]) == 1
    found = test("plain", "gaps", ["label", "count"])
    assert 0 < found < 1
    assert found == test(3, 0, [2, 4]) == pickle.loads(pickle.dumps(test))(0, 3, (4, 2))


def test_hartemink_test_with_seventy_conditions(rng):
    assert om.HarteminkChiSq(rng.normal(size=(600, 72)))(0, 1, range(2, 72)) > 0.01


def test_categorical_columns_of_a_file_stay_as_written(tmp_path):
    path = tmp_path / "codes.csv"
    codes = [*map(str, range(40)), "7b"]
    path.write_text("code,size\n" + "".join(f"{code},{i / 2}\n" for i, code in enumerate(codes)))
    fit = om.discretize(path, categorical=["code"])
    assert fit.labels[0] == sorted(codes)
    np.testing.assert_array_equal(fit.transform(path), fit.codes)
    as_numbers = fit.transform({"code": [3, 99], "size": [0.0, 0.0]})
    assert as_numbers[:, 0].tolist() == [fit.codes[3, 0], -1]
