"""The default estimate with many columns or many conditions. bench/blocks.py has more tasks."""

import numpy as np
import oracle
import pytest
from scipy import special, stats

import orbitmi as om
from orbitmi import _core

ROWS = 3000
SQUARE = 0.803  # I(x; x^2 + e/2), from bench/tasks.py


def estimate(*variables, **options):
    return om.mutual_info(*variables, **{"n_jobs": 1, **options})


def linked(rng, width, pairs, rho=0.8):
    x, y = rng.normal(size=(2, ROWS, width))
    y[:, :pairs] = rho * x[:, :pairs] + np.sqrt(1 - rho**2) * y[:, :pairs]
    return x, y


def squares(rng, width, count=1):
    x, y = rng.normal(size=(2, ROWS, width))
    y[:, :count] = x[:, :count] ** 2 + y[:, :count] / 2
    return x, y


@pytest.mark.parametrize(("width", "pairs"), [(2, 2), (5, 2), (25, 2), (10, 10), (30, 0)])
def test_gaussian_blocks(rng, width, pairs):
    truth = pairs * oracle.gaussian_mi(0.8)
    assert estimate(*linked(rng, width, pairs)) == pytest.approx(truth, rel=0.05, abs=0.02)


@pytest.mark.parametrize(("count", "turned"), [(1, False), (1, True), (4, False)])
def test_curved_links_among_many_columns(rng, count, turned):
    turn = stats.ortho_group.rvs(12, random_state=0) if turned else np.eye(12)
    x, y = squares(rng, 12, count)
    assert estimate(x @ turn, y @ turn) == pytest.approx(count * SQUARE, rel=0.08)


def test_a_shared_scale(rng):
    x, y = rng.normal(size=(2, ROWS, 5)) / np.sqrt(rng.chisquare(2, (ROWS, 1)))
    halves = np.array([1, 3.5, 6])
    truth = (special.gammaln(halves) - halves * special.digamma(halves)) @ [1, -2, 1]
    assert estimate(x, y) == pytest.approx(truth, abs=0.08)
    assert estimate(x, rng.permutation(y)) == pytest.approx(0, abs=0.02)


@pytest.mark.parametrize("count", [2, 6])
def test_clusters_tell_no_more_than_which_one_a_row_is_in(rng, count):
    cluster = rng.integers(count, size=ROWS)
    x, y = 8 * rng.normal(size=(2, count, 8))[:, cluster] + rng.normal(size=(2, ROWS, 8))
    assert estimate(x, y) == pytest.approx(np.log(count), abs=0.06)
    assert estimate(x, cluster.astype(str)) == pytest.approx(np.log(count), abs=0.06)


def test_functions_of_a_column_add_nothing(rng):
    pair = oracle.gaussian_pair(rng, 0.75, ROWS)
    x, y = (np.c_[v, v, v**2, np.sin(2 * v), np.abs(v - 1)] for v in pair)
    assert estimate(x, y) == pytest.approx(oracle.gaussian_mi(0.75), abs=0.07)


def test_ties_and_many_labels(rng):
    x, y = (np.round(block) for block in linked(rng, 5, 5, 0.6))
    by_pairs = sum(estimate(x[:, i], y[:, i]) for i in range(5))
    assert estimate(x, y) == pytest.approx(by_pairs, abs=0.06)
    mostly_zero = rng.exponential(size=(2, ROWS, 5)) * (rng.random((2, ROWS, 5)) < 0.1)
    assert estimate(*mostly_zero) == pytest.approx(0, abs=0.02)


@pytest.mark.parametrize(("rows", "width"), [(7, 3), (20, 3), (60, 3), (60, 40), (200, 40)])
def test_few_rows_of_noise_stay_near_zero(rng, rows, width):
    values = [estimate(*rng.normal(size=(2, rows, width))) for _ in range(8)]
    assert np.sqrt(np.mean(np.square(values))) < 1.2 / np.sqrt(rows)


@pytest.mark.parametrize("rho", [0, 0.6])
@pytest.mark.parametrize("effect", [np.positive, np.abs])
@pytest.mark.parametrize("width", [1, 3])
def test_ten_conditions(rng, rho, effect, width):
    z = rng.normal(size=(ROWS, 10))
    shift = 2 * effect(z.sum(axis=1, keepdims=True) / np.sqrt(10))
    x, y = linked(rng, width, 1, rho)
    assert estimate(x + shift, y + shift, z) == pytest.approx(oracle.gaussian_mi(rho), abs=0.05)


def test_conditions_that_set_a_spread_a_class_or_a_sign(rng):
    z = rng.normal(size=(ROWS, 6))
    e, f = rng.normal(size=(2, ROWS))
    assert estimate(e * np.exp(z[:, 0] / 2), f * np.exp(z[:, 0] / 2), z) < 0.04
    assert estimate(2 * z[:, 1] + e > 0, 2 * z[:, 1] + f, z) == pytest.approx(0, abs=0.04)
    assert estimate(e, e * np.sign(z[:, 2]) + f, z) == pytest.approx(np.log(2) / 2, abs=0.09)
    assert estimate(z[:, 0], z[:, 0] + f, z) == 0


@pytest.mark.parametrize("conditions", [0, 4])
def test_the_same_bits_in_any_order_on_any_threads_and_instructions(rng, conditions):
    x, y = squares(rng, 4, 2)
    z = rng.normal(size=(ROWS, conditions))
    x += z.sum(axis=1, keepdims=True)
    given, reversed_given = (z, z[:, ::-1]) if conditions else (None, None)
    expected = estimate(x, y, given)
    assert estimate(y[:, ::-1], x[:, [2, 0, 3, 1]], reversed_given, n_jobs=3) == expected
    active = _core.simd_level()
    try:
        for level in _core.simd_levels():
            _core.set_simd_level(level)
            assert estimate(x, y, given) == expected
    finally:
        _core.set_simd_level(active)


def test_more_rows_or_columns_than_links_are_fitted_on(rng):
    x, y = rng.normal(size=(2, 40_000, 4))
    assert estimate(x, x + y) == pytest.approx(2 * np.log(2), abs=0.03)
    assert estimate(x, np.c_[x[:, 0] ** 2 + y[:, 0] / 2, y[:, 1:]]) == pytest.approx(
        SQUARE, abs=0.04
    )
    wide = rng.normal(size=(ROWS, 150))
    assert estimate(wide, wide[:, 0] + y[:ROWS, 0]) == pytest.approx(np.log(2) / 2, abs=0.05)
