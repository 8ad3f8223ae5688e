"""The heat map of a matrix and the plot of a null distribution."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import orbitmi as om
from orbitmi.plots import plot_matrix, plot_null


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    a, b, *noise = rng.normal(size=(4, 300))
    columns = {"a": a, "b": b, "label": rng.choice(list("pqrs"), 300)}
    return pd.DataFrame(columns | {"a2": a + 0.5 * noise[0], "b2": b + 0.5 * noise[1]})


def test_the_heat_map_groups_columns_and_keeps_their_values(table):
    matrix = om.mutual_info_matrix(table)
    figure = plot_matrix(matrix)
    names = list(figure.layout.xaxis.ticktext)
    assert abs(names.index("a") - names.index("a2")) == 1
    assert abs(names.index("b") - names.index("b2")) == 1
    expected = matrix.loc[names, names].mask(np.eye(5, dtype=bool))
    np.testing.assert_array_equal(figure.data[0].customdata, expected)
    np.testing.assert_allclose(figure.data[0].z, np.sqrt(1 - np.exp(-2 * expected.clip(lower=0))))
    in_bits = plot_matrix(om.mutual_info_matrix(table, base=2))
    np.testing.assert_allclose(in_bits.data[0].z, figure.data[0].z)
    assert list(plot_matrix(matrix, cluster=False).layout.yaxis.ticktext) == list(table)


def test_heat_map_names_are_escaped():
    names = ["<b>x</b>", "$a$ %{z}"]
    figure = plot_matrix(pd.DataFrame([[np.nan, 0.2], [0.2, np.nan]], names, names))
    escaped = ("&lt;b&gt;x&lt;/b&gt;", "&#36;a&#36; &#37;{z}")
    assert figure.layout.xaxis.ticktext == escaped
    assert figure.data[0].text[0][1] == " and ".join(escaped)


@pytest.mark.parametrize(("count", "labels"), [(1, 1), (80, 80), (156, 156), (157, 79)])
def test_a_heat_map_with_nothing_measured_labels_what_fits(count, labels):
    figure = plot_matrix(pd.DataFrame(np.full((count, count), np.nan)), theme="dark")
    assert np.shape(figure.data[0].z) == (count, count)
    assert len(figure.layout.xaxis.ticktext) == labels


def test_a_permutation_null_is_a_histogram(table):
    result = om.independence_test(table["a"], table["a2"], method="knn", n_permutations=99)
    bars, observed = plot_null(result).data
    assert np.sum(bars.y * bars.width) == pytest.approx(1)
    assert bars.x[0] - bars.width[0] / 2 == pytest.approx(result.null.min())
    assert observed.x == (result.statistic, result.statistic)


def test_the_default_test_is_drawn_with_its_spread(table):
    result = om.independence_test(table["a"], table["b"])
    curve, _ = plot_null(result).data
    variance = np.trapezoid(curve.x**2 * curve.y, curve.x)
    assert variance == pytest.approx(result.null_sd**2, rel=0.01)


def test_an_analytic_null_is_the_chi_squared_density(table):
    result = om.independence_test(table["label"], table["a"] > 0, method="chi2")
    curve, observed = plot_null(result).data
    np.testing.assert_allclose(curve.y, stats.chi2.pdf(curve.x, 3))
    assert observed.x[0] == result.statistic


@pytest.mark.parametrize("method", ["auto", "knn", "chi2"])
def test_the_null_of_a_constant_column(table, method):
    result = om.independence_test(table["label"], np.zeros(300), method=method)
    null, observed = plot_null(result).data
    assert np.isfinite(null.y).all()
    assert observed.x[0] == 0


def test_lags_are_drawn_strongest_first_with_their_peaks():
    fast, slow, idle, noise = np.random.default_rng(0).normal(size=(4, 1000))
    target = np.roll(fast, 1) + 2 * np.roll(slow, 4) + 0.3 * noise
    columns = {"idle": idle, "<b>fast</b>": fast, "slow": slow, "y": target}
    profile = om.lag_profile(columns, "y", 6, base=2)
    figure = om.plot_lags(profile, max_columns=2)
    names = ["slow (peak at 4)", "&lt;b&gt;fast&lt;/b&gt; (peak at 1)"]
    assert [line.name for line in figure.data] == names
    np.testing.assert_array_equal(figure.data[0].y, profile["slow"])
    assert figure.layout.title.text == "Information about y, by lag: the strongest 2 of 3 columns"
    assert "bits" in figure.layout.yaxis.title.text
    assert om.plot_lags(profile["slow"]).data[0].name == names[0]
    with pytest.raises(ValueError, match="index called 'lag'"):
        om.plot_lags(pd.DataFrame(columns))


def test_wrong_arguments(table):
    with pytest.raises(ValueError, match="same names on its rows and columns"):
        plot_matrix(table)
    with pytest.raises(TypeError, match="mutual_info_matrix; got a ndarray"):
        plot_matrix(np.eye(2))
    with pytest.raises(TypeError, match="independence_test; got a float"):
        plot_null(0.05)
    with pytest.raises(ValueError, match=r"theme='sepia'.*'light', 'dark'"):
        plot_matrix(pd.DataFrame(np.eye(2)), theme="sepia")
