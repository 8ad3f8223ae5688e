"""How the target, the other arguments and the table's rows are matched."""

import numpy as np
import pandas as pd
import pytest

import orbitmi as om
from orbitmi.sklearn import mutual_info_classif, mutual_info_regression


@pytest.fixture
def table(rng):
    x, e, f = rng.normal(size=(3, 2000))
    return pd.DataFrame({"x": x, "noise": f, "y": x + 0.5 * e})


def test_different_pandas_indexes_are_refused(table):
    ordered = table[["x"]].sort_values("x")
    remedies = r"different pandas indexes.*reindex.*to_numpy"
    with pytest.raises(ValueError, match=remedies):
        om.screen(ordered, table.y)
    with pytest.raises(ValueError, match="target and given have different"):
        om.screen(table.to_numpy(), table.y, given=ordered)
    dated = table.x.set_axis(pd.date_range("2020-01-01", periods=2000))
    with pytest.raises(ValueError, match=remedies):
        om.mutual_info(dated, dated.shift(1, freq="D"))
    assert om.screen(ordered, table.y.reindex(ordered.index), rows="independent").mi[0] > 0.7
    assert mutual_info_regression(ordered, table.y)[0] < 0.05


def test_a_column_passed_as_the_target_is_no_candidate(table):
    assert om.screen(table, table.y).equals(om.screen(table, "y"))
    assert om.screen(table, "y", given=table.x).name.tolist() == ["noise"]
    assert "y" not in om.select_features(table, table.y).name.tolist()
    assert "x" in om.screen(table, (table.x + table.noise).rename("x")).name.tolist()
    assert mutual_info_regression(table, table.y).size == 3


@pytest.mark.parametrize("exclude", ["x", 0, ["x"], [True, False, False]])
def test_exclude(table, exclude):
    found = om.screen(table, "y", exclude=exclude)
    assert found.equals(om.screen(table.drop(columns="x"), "y"))


def test_a_target_of_several_columns(rng):
    a, b = rng.integers(2, size=(2, 2000))
    table = pd.DataFrame({"a": a, "b": b, "xor": a ^ b, "noise": rng.normal(size=2000)})
    found = om.screen(table, ["a", "b"])
    assert found.name.tolist() == ["xor", "noise"]
    assert found.mi[0] == pytest.approx(np.log(2), abs=0.01)
    assert found.equals(om.screen(table, table[["a", "b"]]))
    assert found.equals(om.screen(table[["xor", "noise"]], np.c_[a, b]))


def test_a_target_of_several_numbers(table):
    found = om.screen(table.assign(other=table.x[::-1].to_numpy()), ["y", "noise"])
    assert found.mi[0] == pytest.approx(om.mutual_info(table.x, table[["y", "noise"]]))
    assert found.pvalue[0] < 1e-10 < found.pvalue[1]


def test_too_few_target_values_are_not_taken_for_positions(table):
    with pytest.raises(ValueError, match="target has 4 rows but data has 2,000"):
        om.screen(table, [0, 1, 1, 0])


def test_a_discrete_flag_for_each_column(rng, table):
    block = np.c_[rng.integers(3, size=2000), table.x]
    expected = om.mutual_info(block, table.y, discrete={"x": [True, False], "y": False})
    assert om.mutual_info(block, table.y, discrete=[True, False, False]) == expected > 0.7


def test_classes_that_are_continuous_are_refused(table):
    with pytest.raises(ValueError, match="Unknown label type: continuous"):
        mutual_info_classif(table[["x"]], table.y)
