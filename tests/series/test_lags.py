"""`screen` over lags, and the profile."""

import numpy as np
import pandas as pd
import pytest

import orbitmi as om

METHODS = pytest.mark.parametrize("method", ["auto", "copula"])


@pytest.fixture
def table(rng):
    early, late, noise, error = rng.normal(size=(4, 800))
    label = rng.choice(list("abc"), 800)
    y = np.roll(early, 3) + np.roll(late, -2) + 2 * np.roll(label == "a", 1) + error
    return pd.DataFrame({"early": early, "late": late, "label": label, "noise": noise, "y": y})


@METHODS
def test_finds_each_lag(table, method):
    found = om.screen(table, "y", lags=range(-4, 5), method=method).set_index("name")
    assert found.lag[["early", "late", "label"]].tolist() == [3, -2, 1]
    assert (found.pvalue[["early", "late", "label"]] < 1e-6).all()
    assert found.pvalue["noise"] > 0.01
    assert found.spearman["early"] > 0.4


@METHODS
def test_profile_agrees_with_screen(table, method):
    profile = om.lag_profile(table, "y", 4, method=method, base=2)
    found = om.screen(table, "y", lags=4, method=method, base=2).set_index("name")
    assert profile.index.tolist() == [0, 1, 2, 3, 4]
    assert profile.columns.tolist() == ["early", "late", "label", "noise"]
    assert profile.loc[3, "early"] == pytest.approx(found.mi["early"])
    assert profile.attrs == {"target": "y", "base": 2}


def test_every_lag_has_the_same_rows(table):
    profile = om.lag_profile(table[["early", "y"]], "y", [1, 5])["early"]
    x, y = table.early.to_numpy(), table.y.to_numpy()
    assert profile.tolist() == [om.mutual_info(x[4:-1], y[5:]), om.mutual_info(x[:-5], y[5:])]


def test_lag_zero_is_the_plain_screen(table):
    plain = om.screen(table, "y")
    pd.testing.assert_frame_equal(om.screen(table, "y", lags=[0]).drop(columns="lag"), plain)


@METHODS
def test_pvalue_allows_for_the_choice(rng, method):
    found = om.screen(rng.normal(size=(200, 150)), rng.normal(size=200), lags=15, method=method)
    assert (found.pvalue < 0.05).mean() <= 0.08


@METHODS
def test_no_lag_crosses_a_group(rng, method):
    """Each trial's first y repeats the last x of the trial before."""
    x, y = rng.normal(size=(2, 300, 2))
    y[1:, 0] = x[:-1, 1]
    data = {"x": x.ravel(), "y": y.ravel(), "trial": np.repeat(np.arange(300), 2)}
    assert om.screen(data, "y", lags=[1], exclude="trial", method=method).pvalue[0] < 1e-6
    within = om.screen(data, "y", lags=[1], groups="trial", method=method)
    assert within.pvalue[0] > 0.01
    assert within.n[0] == 300


@METHODS
def test_gaps_at_a_lag(rng, method):
    x, noise = rng.normal(size=(2, 600))
    broken = rng.random(600) < 0.3
    x[broken] = np.nan
    found = om.screen({"x": x}, 2 * np.roll(broken, 2) + noise, lags=4, method=method)
    assert found.lag[0] == 2
    assert found.pvalue[0] < 1e-6


def test_copula_without_lags(table):
    table = table.assign(early=np.roll(table.early, 3))
    found = om.screen(table, "y", method="copula")
    assert "lag" not in found
    assert found.mi[0] == pytest.approx(
        om.mutual_info(table.early, table.y, method="copula"), abs=1e-5
    )


@pytest.mark.parametrize(
    ("lags", "error", "message"),
    [
        ([], ValueError, "lags is empty"),
        (-1, ValueError, "lags=-1 is out of range"),
        ([1.5], TypeError, "lags must be a whole number"),
        ("3", TypeError, "lags must be a whole number"),
        (range(10**8), ValueError, "lags has over 10,000 entries"),
        ([900], ValueError, "the lags span 901 rows but the series has 800"),
    ],
)
def test_bad_lags(table, lags, error, message):
    with pytest.raises(error, match=message):
        om.screen(table, "y", lags=lags)
