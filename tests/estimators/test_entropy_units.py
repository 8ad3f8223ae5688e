"""Entropy whatever the columns' units, and of whole numbers too many to count."""

import numpy as np
import pytest
from scipy import stats

import orbitmi as om

NORMAL = stats.norm.entropy()


def test_an_unrelated_condition_in_other_units_changes_nothing(rng):
    height, income = rng.normal(size=(2, 2000)) * [[0.1], [15_000]]
    assert om.entropy(height, income) == pytest.approx(-0.884, abs=0.08)
    assert om.entropy(height, income.round()) == pytest.approx(-0.884, abs=0.08)
    joint = om.entropy(np.c_[height, income.round()])
    assert joint == pytest.approx(2 * NORMAL + np.log(1500), abs=0.1)


@pytest.mark.parametrize("units", [(1e-3, 1, 1e6), (1e-200, 1e200, 7), (-2, 3, 0.1)])
def test_a_change_of_units_adds_its_logarithm(rng, units):
    data = rng.standard_t(2, size=(500, 3)) @ rng.normal(size=(3, 3))
    scaled, logs = data * units, np.log(np.abs(units))
    assert om.entropy(scaled) == pytest.approx(om.entropy(data) + logs.sum(), abs=1e-8)
    before = om.entropy(data[:, 0], data[:, 1:])
    assert om.entropy(scaled[:, 0], scaled[:, 1:]) == pytest.approx(before + logs[0], abs=1e-8)


def test_an_outlier_does_not_set_the_scale(rng):
    data = rng.normal(size=(2000, 2))
    data[0, 0] = 1e12
    assert om.entropy(data) == pytest.approx(2 * NORMAL, abs=0.1)


@pytest.mark.parametrize("sd", [3, 30, 300, 10_000])
def test_whole_numbers_at_any_density(rng, sd):
    x, y = (sd * rng.normal(size=(2, 1000))).round()
    truth = NORMAL + np.log(sd)
    assert om.entropy(x) == pytest.approx(truth, abs=0.13)
    assert om.entropy(50 * x + 7) == om.entropy(x)
    if sd >= 30:
        assert om.entropy(np.c_[x, y]) == pytest.approx(2 * truth, abs=0.15)
        assert om.entropy(x, y) == pytest.approx(truth, abs=0.15)


def test_whole_numbers_keep_shannons_bounds(rng):
    assert om.entropy(np.arange(1000)) == pytest.approx(np.log(1000))
    amounts = np.arange(4000) % 2 * rng.integers(1, 100_001, 4000)
    assert om.entropy(amounts) == pytest.approx(np.log(2) + np.log(1e5) / 2, abs=0.06)
    coin = rng.integers(2, size=4000)
    assert om.entropy(coin, rng.integers(10**6, size=4000)) == pytest.approx(np.log(2), abs=0.03)
