"""Intervals where the estimate is biased, or the rows depend on each other."""

import numpy as np
import oracle
import pytest
from scipy import signal

import orbitmi as om


def coverage(runs, truth, draw):
    intervals = [draw() for _ in range(runs)]
    assert np.median([i.high - i.low for i in intervals]) < 1
    return np.mean([i.low <= truth <= i.high for i in intervals])


@pytest.mark.parametrize("width", [1, 2])
def test_a_saturated_estimate_has_no_upper_end(rng, width):
    x, noise = rng.normal(size=(2, 1000, width))
    interval = om.mutual_info_interval(x, x + 1e-4 * noise)
    assert 4 < interval.low < width * 9.2
    assert interval.high == np.inf


def test_blocks_are_open_above_unless_gaussian(rng):
    x, noise = rng.normal(size=(2, 2000, 5))
    interval = om.mutual_info_interval(x, x + noise, confidence=0.99)
    assert interval.low < 5 * np.log(2) / 2 < interval.high < interval.low + 0.5
    assert om.mutual_info_interval(x, x**2 + noise).high == np.inf


def test_the_plug_in_value_of_unrelated_labels_reaches_zero(rng):
    interval = om.mutual_info_interval(*rng.integers(10, size=(2, 2000)), method="plugin")
    assert interval.low < 0 < 0.01 < interval.estimate


def test_coverage_on_series(rng):
    def draw():
        x, noise = signal.lfilter([1], [1, -0.9], rng.normal(size=(2, 1100)))[:, 100:]
        return om.mutual_info_interval(x, 0.6 * x + 0.8 * noise, n_jobs=1)

    assert coverage(80, oracle.gaussian_mi(0.6), draw) >= 0.88


def test_coverage_on_groups(rng):
    def draw():
        group = rng.permutation(np.arange(800) % 40)
        x, noise = rng.normal(size=(2, 40))[:, group] + rng.normal(size=(2, 800))
        return om.mutual_info_interval(x, 0.6 * x + 0.8 * noise, groups=group, n_jobs=1)

    assert coverage(80, oracle.gaussian_mi(0.6), draw) >= 0.88
