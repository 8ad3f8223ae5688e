"""The bulk copula engine against brute force, `mutual_info` and known nulls."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.signal import lfilter

import orbitmi as om
from orbitmi import _core
from orbitmi._options import Settings
from orbitmi._series.copula import Copula
from orbitmi._series.products import lagged_products, overlap


def links(x, y, lags=(0,), groups=None):
    def prepared(rows, kind=_core.Kind.automatic):
        return _core.prepare(list(np.array(rows, float)), [kind] * len(rows), 0, 1)

    groups = None if groups is None else prepared([groups], _core.Kind.nominal)[0]
    copula = Copula(x.shape[1], Settings.check(5, 0, 1), lags, groups=groups)
    return copula.links(copula.scores(prepared(x)), copula.scores(prepared(y)))


def decaying(values, factor):
    return lfilter([1], [1, -factor], values)


@pytest.mark.parametrize(
    "lags", [[0, 3, -2], range(-20, 30), range(5, 40), range(-90, -60), range(-699, 700)]
)
def test_lagged_products(rng, lags):
    x, y = rng.normal(size=(3, 700)), rng.normal(size=(2, 700)) * 1e4
    expected = [x[:, a] @ y[:, b].T for a, b in (overlap(700, lag) for lag in lags)]
    found = lagged_products(x, y, lags)
    np.testing.assert_allclose(found, expected, atol=1e-6 * 700 * 1e4)
    # Whole numbers leave no trace of how the work was cut up.
    assert (lagged_products(x[1:2], y[:1], lags) == found[:, 1:2, :1]).all()


@pytest.mark.parametrize("given", [None, "z", "label"])
def test_estimates_are_those_of_mutual_info(rng, given):
    z = rng.normal(size=300)
    frame = pd.DataFrame(rng.normal(size=(300, 6)) + np.outer(z, [2] * 6), columns=list("abcdef"))
    frame = frame.assign(
        z=z,
        b=frame.b.round(1),
        c=frame.c.where(frame.d > -1),
        label=np.digitize(frame.pop("e"), [-1, 1]).astype(str),
    )
    edges = om.network(frame, method="copula", given=given, fdr=0.9)
    assert len(edges) > 3
    matrix = om.mutual_info_matrix(frame, method="copula")
    for edge in edges.itertuples():
        columns = frame[edge.source], frame[edge.target], given and frame[given]
        expected = om.mutual_info(*columns, method="copula", nan_policy="omit")
        assert edge.mi == pytest.approx(expected, abs=1e-5)
        assert given or matrix.loc[edge.source, edge.target] == pytest.approx(expected, abs=1e-5)


def test_p_value_on_independent_rows_is_pearsons_of_the_scores(rng):
    x, y = rng.normal(size=(2, 1, 80))
    y = y + 0.3 * x
    scores = [stats.norm.ppf(stats.rankdata(v) / 81) for v in (x, y)]
    # The core's normal quantiles are good to 2e-5.
    assert links(x, y).pvalue[0, 0] == pytest.approx(stats.pearsonr(*scores).pvalue, rel=1e-4)


NULLS = {
    "slow": lambda rng, shape: decaying(rng.normal(size=shape), 0.97),
    "walks": lambda rng, shape: rng.normal(size=shape).cumsum(axis=1),
    "spikes": lambda rng, shape: (
        decaying(rng.random(shape) < 0.02, 0.9) + rng.normal(0, 0.02, shape)
    ),
    "trend": lambda rng, shape: rng.normal(np.linspace(0, 9, shape[1]), 1, shape),
    "cycle": lambda rng, shape: rng.normal(2 * np.sin(np.arange(shape[1]) * np.pi / 6), 1, shape),
    "rare events": lambda rng, shape: rng.random(shape) < 0.02,
    "common gaps": lambda rng, shape: np.where(
        np.arange(shape[1]) % 50 < 9, np.nan, decaying(rng.normal(size=shape), 0.95)
    ),
}


@pytest.mark.parametrize("lags", [(0,), tuple(range(-8, 9))])
@pytest.mark.parametrize("null", NULLS)
def test_level(rng, null, lags):
    pvalues = links(*(NULLS[null](rng, (40, 500)) for _ in range(2)), lags).pvalue
    assert (pvalues < 0.05).mean() < 0.065
    assert (pvalues < 0.002).mean() < 0.006


def test_groups(rng):
    groups = rng.permutation(np.repeat(np.arange(40), 10))
    x, y = rng.normal(size=(2, 40, 40))[..., groups] + 0.5 * rng.normal(size=(2, 40, 400))
    assert (links(x, y).pvalue < 0.05).mean() > 0.3
    assert (links(x, y, groups=groups).pvalue < 0.05).mean() < 0.06
    assert (np.diag(links(x, x + y, groups=groups).pvalue) < 0.01).all()


def test_no_lag_crosses_a_group(rng):
    x, y = rng.normal(size=(2, 1, 600))
    y[:, 6:] += x[:, :-6]  # two rows back in each of three interleaved groups
    found = links(x, y, range(5), groups=np.arange(600) % 3)
    assert (found.lag[0, 0], found.rows[0, 0]) == (2, 594)
    assert found.mi[0, 0] == pytest.approx(
        om.mutual_info(x[0, :-6], y[0, 6:], method="copula"), abs=0.005
    )


def test_a_sort_key_against_series(rng):
    keys = np.array([np.arange(400), np.arange(400) // 150, np.arange(400) > 300])
    for null in ("slow", "walks"):
        assert (links(keys, NULLS[null](rng, (200, 400))).pvalue < 0.05).mean() < 0.07
    edges = om.network(om.datasets.load_penguins(), method="copula")
    assert edges.set_index(["source", "target"])["pvalue"]["species", "flipper_length_mm"] < 0.005


def test_power_on_series_and_sorted_rows(rng):
    e, f = rng.normal(size=(2, 20, 1000))
    for x, y in (
        (e.cumsum(axis=1), (0.3 * e + f).cumsum(axis=1)),
        (decaying(e, 0.95), 0.15 * decaying(e, 0.95) + f),
        (np.sort(e), 0.4 * np.sort(e) + f),
    ):
        assert (np.diag(links(x, y).pvalue) < 0.01).mean() >= 0.9
