"""Screening a table: kinds, notes, counts, p-values and copied rows."""

import numpy as np
import oracle
import pandas as pd
import pytest
from scipy import stats

import orbitmi as om


def by_name(*arguments, **options):
    return om.screen(*arguments, **options).set_index("name")


@pytest.fixture
def table(rng):
    y = rng.normal(size=1000)
    noisy = y + rng.normal(size=(5, 1000))
    return pd.DataFrame(
        {
            "y": y,
            "linear": noisy[0],
            "gaps": np.where(np.arange(1000) < 400, np.nan, noisy[1]),
            "grade": np.digitize(noisy[2], [-1, 0, 1]) / 2,
            "colour": np.where(noisy[3] > 0, "red", "blue"),
            "when": pd.to_datetime((noisy[4] * 1e6).round(), unit="s"),
            "noise": rng.normal(size=1000),
            "same": 7,
            "blank": np.nan,
            "key": [f"row {i}" for i in range(1000)],
            "row": y.argsort().argsort(),
            "copy": 3 * y + 1e-4 * rng.normal(size=1000),
            "three": np.r_[1.5, 2.5, 0.1, np.full(997, np.nan)],
        }
    )


def test_layout(table):
    found = om.screen(table, "y")
    assert (
        " ".join(found) == "name kind n mi r_info pearson spearman nonlinearity pvalue qvalue note"
    )
    assert sorted(found.name) == sorted(table.columns.drop("y"))
    assert found.mi[found.qvalue <= 0.05].is_monotonic_decreasing
    np.testing.assert_array_equal(found.r_info, om.linfoot(found.mi))
    bits = om.screen(table, 0, base=2)
    np.testing.assert_allclose(bits.mi * np.log(2), found.mi)
    np.testing.assert_array_equal(bits.r_info, found.r_info)


def test_kinds_and_counts(table):
    found = by_name(table, "y")
    kinds = found.kind[["linear", "grade", "colour", "when"]]
    assert kinds.tolist() == ["continuous", "discrete", "categorical", "datetime"]
    assert found.n.to_dict() == table.drop(columns="y").count().to_dict()
    assert by_name(table, "gaps").n["linear"] == 600
    declared = by_name(table, "y", categorical="grade", continuous="row")
    assert declared.kind[["grade", "row"]].tolist() == ["categorical", "continuous"]


def test_notes(table):
    found = by_name(table, "y", missing="drop")
    unscored = {"same": "constant", "blank": "empty", "key": "identifier", "row": "identifier"}
    for name, word in (unscored | {"three": "too few rows"}).items():
        assert word in found.note[name]
        assert found.loc[name, ["mi", "pvalue", "qvalue"]].tolist() == [0, 1, 1]
    assert "leak" in found.note["copy"]
    assert "true value may be higher" in found.note["copy"]
    assert set(found.note[["linear", "gaps", "grade", "colour", "when", "noise"]]) == {""}
    matrix = om.mutual_info_matrix(table)
    assert not matrix[list(unscored)].any(axis=None)
    assert set(matrix.attrs["notes"]) == set(unscored)


def test_correlations_are_scipys(table):
    found = by_name(table, "y")
    for name in ("linear", "gaps", "grade", "noise"):
        pair = table[[name, "y"]].dropna().to_numpy().T
        assert found.pearson[name] == pytest.approx(stats.pearsonr(*pair)[0], abs=1e-9)
        assert found.spearman[name] == pytest.approx(stats.spearmanr(*pair)[0], abs=1e-9)
    assert found.loc["colour", ["pearson", "spearman"]].isna().all()


@pytest.mark.parametrize(("scale", "offset"), [(1e300, 0), (1e-300, 0), (1, 1.7e9)])
def test_pearson_survives_extreme_units(rng, scale, offset):
    x, y = oracle.gaussian_pair(rng, 0.5, 500)
    found = om.screen({"x": x * scale + offset}, y * scale + offset)
    assert found.pearson[0] == pytest.approx(stats.pearsonr(x, y)[0], abs=1e-6)


def test_titanic():
    found = by_name(om.datasets.load_titanic(), "survived")
    assert found.n["pclass"] == 891
    assert found.mi["pclass"] == pytest.approx(0.058, abs=0.003)
    assert found.n[["age", "deck"]].tolist() == [714, 203]
    assert found.index[found.note.str.contains("leak")].tolist() == ["alive"]


def test_given_removes_an_indirect_cause(rng):
    x, y, z = oracle.chain(rng, 2000)
    direct = rng.normal(size=2000)
    table = {"x": x, "z": z, "direct": direct, "y": y + 0.5 * direct}
    assert by_name(table, "y").qvalue["x"] < 1e-6
    found = by_name(table, "y", given="z")
    assert found.index.tolist() == ["direct", "x"]
    assert found.qvalue["direct"] < 1e-6
    assert found.pvalue["x"] > 0.01
    assert by_name({"x": x}, table["y"], given=z).mi["x"] == found.mi["x"]


def test_qvalues_are_benjamini_hochberg(rng):
    y = rng.normal(size=300)
    found = om.screen(rng.normal(size=(300, 40)) + np.outer(y, np.linspace(0, 0.3, 40)), y)
    np.testing.assert_allclose(found.qvalue, stats.false_discovery_control(found.pvalue))


NOISE = {
    "continuous": lambda rng, shape: rng.normal(size=shape),
    "rounded": lambda rng, shape: rng.normal(size=shape).round(1),
    "zero-inflated": lambda rng, shape: rng.exponential(size=shape) * (rng.random(shape) < 0.1),
    "labels": lambda rng, shape: rng.choice(list("abcde"), shape),
}


@pytest.mark.parametrize("target", NOISE)
@pytest.mark.parametrize("feature", NOISE)
def test_noise_is_rarely_significant(rng, feature, target):
    found = om.screen(NOISE[feature](rng, (300, 500)), NOISE[target](rng, 300))
    assert (found.pvalue <= 0.05).mean() <= 0.08


def test_a_faint_linear_signal_is_found(rng):
    y = rng.normal(size=500)
    data = 0.2 * y[:, None] + np.sqrt(0.96) * rng.normal(size=(500, 200))
    assert (om.screen(data, y).pvalue <= 0.05).mean() >= 0.9


@pytest.mark.parametrize("curve", [np.square, lambda x: 2 * np.cos(6 * x)])
def test_one_curve_among_ten_thousand_columns(rng, curve):
    data = rng.normal(size=(500, 10_000))
    found = om.screen(data, curve(data[:, 4321]) + rng.normal(size=500))
    assert found.name[found.qvalue <= 0.05].tolist() == [4321]
    assert found.nonlinearity[0] > 0.8


@pytest.mark.parametrize("rho", [0.3, 0.6, 0.9])
def test_gaussian_pairs_are_not_called_nonlinear(rng, rho):
    y = rng.normal(size=1000)
    data = rho * y[:, None] + np.sqrt(1 - rho**2) * rng.normal(size=(1000, 200))
    assert (om.screen(data, y).nonlinearity > 0.1).mean() <= 0.1


@pytest.mark.parametrize("decimals", [2, 12])
@pytest.mark.parametrize("width", [3, 8])
def test_copied_rows_count_once(rng, width, decimals):
    data = rng.normal(size=(1000, width)).round(decimals)
    joined = np.vstack([data, data[rng.integers(1000, size=3000)]])
    with pytest.warns(UserWarning, match="3,000 of 4,000 rows are exact copies"):
        found = om.screen(joined, 0)
    assert found.attrs == {"n_rows": 1000, "duplicate_rows": 3000}
    pd.testing.assert_frame_equal(found, om.screen(data, 0), check_exact=True)
    assert om.screen(joined, 0, duplicates="keep").mi.min() > 0.3


def test_other_table_functions_count_copies_once(rng):
    data = pd.DataFrame(rng.normal(size=(500, 4))).assign(label=rng.choice(["a", None], 500))
    joined = pd.concat([data] * 5)
    with pytest.warns(UserWarning, match="exact copies"):
        assert om.mutual_info_matrix(joined).equals(om.mutual_info_matrix(data))
    with pytest.warns(UserWarning, match="exact copies"):
        assert not om.select_features(joined, 0).selected.any()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "make",
    [
        lambda rng: rng.choice(list("abc"), (3000, 4)),
        lambda rng: rng.poisson(3, (3000, 3)),
        lambda rng: rng.normal(size=(20_000, 2)).round(1),
        lambda rng: rng.normal(size=(20_000, 3)).round(1),
        lambda rng: rng.normal(size=(3000, 4)) * (rng.random((3000, 1)) < 0.2),
        lambda rng: rng.normal(size=(3000, 1)).round(1) * [1, 1.8],
    ],
)
def test_repeats_that_chance_explains_stay(rng, make):
    data = make(rng)
    assert (om.screen(data, 0).n == len(data)).all()
