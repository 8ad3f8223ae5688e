"""Transfer entropy, storage and pointwise values."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import orbitmi as om

JIDT = {"k": 4, "method": "ksg1", "transform": "none"}


@pytest.fixture(scope="module")
def driven():
    e, f = np.random.default_rng(0).normal(size=(2, 10100))
    x = lfilter([1], [1, -0.5], e)
    y = lfilter([1], [1, -0.5], f + 0.5 * np.r_[0, x[:-1]])
    return x[100:], y[100:]


@pytest.mark.parametrize(
    ("window", "forward", "back"),
    [("auto", 0.1280574758, -0.0060001499), (10, 0.1278442632, -0.0057219586)],
)
def test_values_of_jidt(driven, window, forward, back):
    x, y = driven
    assert om.transfer_entropy(x, y, window=window, **JIDT) == pytest.approx(forward, abs=1e-9)
    assert om.transfer_entropy(y, x, window=window, **JIDT) == pytest.approx(back, abs=1e-9)


def test_pointwise_values_of_jidt(driven):
    x, y = driven
    values = om.pointwise_mutual_info(x[:-1], y[1:], y[:-1], **JIDT)
    assert values[:3] == pytest.approx([0.92928284, -0.197386, 0.27167817], abs=1e-8)


@pytest.mark.parametrize("method", ["auto", "copula"])
def test_analytic_values(driven, method):
    x, y = driven
    assert om.transfer_entropy(x, y, method=method) == pytest.approx(0.134832, abs=0.015)
    assert om.transfer_entropy(y, x, method=method) == pytest.approx(0, abs=0.015)
    stored = om.information_storage(x, history=2, method=method)
    assert stored == pytest.approx(-0.5 * np.log(0.75), abs=0.02)


def test_lags_as_by_hand(rng):
    x, y, z = rng.normal(size=(3, 300))
    found = om.transfer_entropy(x, y, z, history=2, source_history=1, delay=3, **JIDT)
    past = np.c_[y[2:-1], y[1:-2], z[2:-1], z[1:-2], z[:-3]]
    assert found == om.mutual_info(x[:-3], y[3:], past, **JIDT)


def test_no_lag_crosses_a_group(rng):
    x, y = rng.normal(size=(2, 12, 30))
    expected = om.mutual_info(x[:, :-1].ravel(), y[:, 1:].ravel(), y[:, :-1].ravel(), **JIDT)
    trial = np.repeat(list("abcdefghijkl"), 30)
    assert om.transfer_entropy(x.ravel(), y.ravel(), groups=trial, **JIDT) == expected
    interleaved = np.tile(np.arange(12), 30)
    assert om.transfer_entropy(x.T.ravel(), y.T.ravel(), groups=interleaved, **JIDT) == expected


def test_a_gap_keeps_its_place(rng):
    x, y = rng.normal(size=(2, 300))
    x[10], y[50] = np.nan, np.nan
    expected = om.mutual_info(x[:-1], y[1:], y[:-1], nan_policy="omit", **JIDT)
    assert om.transfer_entropy(x, y, nan_policy="omit", **JIDT) == expected
    with pytest.raises(ValueError, match=r"source has missing values.*row 10"):
        om.transfer_entropy(x, y)


def test_labels(rng):
    x = pd.Series(rng.choice(["up", "down"], 2000))
    y = x.shift(1, fill_value="up")
    assert om.transfer_entropy(x, y, base=2) == pytest.approx(1, abs=0.01)
    assert om.information_storage(np.arange(2000) % 4, base=2) == pytest.approx(2, abs=0.01)


def test_the_test_finds_the_direction(driven):
    x, y = (series[:1000] for series in driven)
    forward = om.transfer_entropy_test(x, y)
    assert forward.pvalue < 0.01 < om.transfer_entropy_test(y, x).pvalue
    assert forward.statistic == pytest.approx(om.transfer_entropy(x, y))
    assert forward.n == 999


@pytest.mark.parametrize("call", [om.transfer_entropy, om.mutual_info, om.independence_test])
@pytest.mark.parametrize("samples", [100, 1000])
def test_trials_by_samples(rng, call, samples):
    with pytest.raises(ValueError, match=r"trials by samples.*groups="):
        call(*rng.normal(size=(2, 20, samples)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"history": 0}, "history=0 is out of range"),
        ({"delay": -1}, "delay=-1 is out of range"),
        ({"history": 60}, "the lags span 61 rows but the series has 50"),
        ({"history": 300}, "600 columns|601 columns"),
        ({"groups": np.arange(50)}, "the longest group has 1"),
        ({"window": "wide"}, "window='wide' is not an option"),
        ({"window": 50}, "window=50"),
        ({"nan_policy": "skip"}, "nan_policy='skip'"),
    ],
)
def test_bad_options(rng, options, message):
    with pytest.raises(ValueError, match=message):
        om.transfer_entropy(*rng.normal(size=(2, 50)), **options)


@pytest.mark.parametrize("method", ["auto", "ksg2", "binned"])
@pytest.mark.parametrize("kind", ["numbers", "ties", "labels", "rare labels", "blocks"])
def test_pointwise_values_average_to_the_estimate(rng, method, kind):
    x, noise, other = rng.normal(size=(3, 600))
    y = x + noise
    x, y = {
        "numbers": (x, y),
        "ties": (np.maximum(x, 0), np.maximum(y, 0)),
        "labels": (x > 0, y > 1),
        "rare labels": (np.round(x * 8).astype(str), y),
        "blocks": (np.c_[x, other], y),
    }[kind]
    values = om.pointwise_mutual_info(x, y, method=method)
    assert values.mean() == pytest.approx(om.mutual_info(x, y, method=method), abs=1e-12)


@pytest.mark.parametrize("method", ["auto", "copula"])
def test_pointwise_values_follow_the_log_ratio(rng, method):
    x, noise = rng.normal(size=(2, 4000))
    y = 0.8 * x + 0.6 * noise
    truth = -np.log(0.6) + (y**2 - noise**2) / 2
    values = om.pointwise_mutual_info(x, y, k=20, method=method)
    assert np.corrcoef(truth, values)[0, 1] > 0.85
    assert values.mean() == pytest.approx(om.mutual_info(x, y, k=20, method=method))


def test_pointwise_values_of_omitted_rows(rng):
    x, y = rng.normal(size=(2, 100))
    x[7] = np.nan
    values = om.pointwise_mutual_info(x, y, nan_policy="omit")
    assert np.flatnonzero(np.isnan(values)).tolist() == [7]
    assert np.nanmean(values) == pytest.approx(om.mutual_info(x, y, nan_policy="omit"))
