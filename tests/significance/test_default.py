"""The default test. Rates here are coarse; bench/ measures them closely."""

import numpy as np
import pytest
from scipy import signal, stats

import orbitmi as om


def assert_holds_level(pvalues):
    rejected = int((np.array(pvalues) <= 0.05).sum())
    assert rejected <= stats.binom.ppf(0.995, len(pvalues), 0.05)


def pvalue(*arguments, **options):
    return om.independence_test(*arguments, n_jobs=1, **options).pvalue


def total(z):
    return z.sum(axis=1) / np.sqrt(z.shape[1])


def autoregressive(rng, n, memory=0.9):
    return signal.lfilter([1], [1, -memory], rng.normal(size=n + 200))[200:]


# The number of conditions, and x or y from those and noise.
FOLLOWERS = {
    "steep line": (1, lambda z, e: z[:, 0] + 0.01 * e),
    "slanted wave": (4, lambda z, e: np.sin(2 * z[:, 0] + z[:, 1]) + 0.3 * e),
    "slanted step": (2, lambda z, e: 2 * np.sign(total(z)) + e),
    "bowl": (8, lambda z, e: np.abs(total(z)) + 0.3 * e),
    "spread": (2, lambda z, e: z[:, 0] + np.exp(0.7 * z[:, 1]) * e),
    "thirty conditions": (30, lambda z, e: total(z) + e),
    "flag": (3, lambda z, e: 3 * total(z) + e > 0),
    "mostly zeros": (3, lambda z, e: np.maximum(2 * total(z) + e - 1, 0)),
    "text": (2, lambda z, e: np.array(list("cab"))[np.digitize(total(z) + e, [-1, 1])]),
}


@pytest.mark.parametrize("name", FOLLOWERS)
def test_level_where_x_and_y_follow_the_conditions(rng, name):
    width, follow = FOLLOWERS[name]

    def run(shared=0.0):
        z = rng.normal(size=(600, width))
        e, f = rng.normal(size=(2, 600))
        return pvalue(follow(z, e), follow(z, f + shared * e), z)

    assert_holds_level([run() for _ in range(40)])
    assert run(shared=1.0) < 0.01


@pytest.mark.parametrize("levels", [3, 40])
def test_level_given_labels_beside_numbers(rng, levels):
    def run(direct=0.0):
        label, z = rng.integers(levels, size=600), rng.normal(size=600)
        x, y = 2 * rng.normal(size=levels)[label] + np.sin(z) + rng.normal(size=(2, 600))
        return pvalue(x, y + direct * x, {"label": label.astype(str), "z": z})

    assert_holds_level([run() for _ in range(40)])
    assert run(direct=0.4) < 1e-4


def test_fifty_rows(rng):
    def run(direct):
        z, e, f = rng.normal(size=(3, 50))
        return pvalue(z + e, z + f + direct * e, z)

    assert_holds_level([run(0) for _ in range(200)])
    assert np.mean([run(1) <= 0.05 for _ in range(30)]) > 0.8


@pytest.mark.parametrize(
    "effect",
    [
        lambda z, x: 0.2 * x,
        lambda z, x: 0.15 * x**2,
        lambda z, x: 0.4 * x * np.sign(z),
        lambda z, x: 1.5 * np.sin(6 * x),
    ],
)
def test_faint_and_curved_effects_are_found(rng, effect):
    z, x, e = rng.normal(size=(3, 20, 1000))
    runs = zip(x, z + effect(z, x) + e, z, strict=True)
    assert np.mean([pvalue(*run) <= 0.05 for run in runs]) >= 0.85


def test_an_unrelated_condition_hides_nothing(rng):
    def found():
        x, e, z = rng.normal(size=(3, 2000))
        return om.screen({"x": x}, 0.15 * x + e, given=z).pvalue[0] <= 0.05

    assert all(found() for _ in range(20))


def test_orbits_sees_no_correlation_that_the_condition_explains(rng):
    def flagged():
        z = rng.normal(size=2000)
        columns = {f"x{i}": z + 0.05 * rng.normal(size=2000) for i in range(30)}
        system = om.orbits(columns, z + 0.05 * rng.normal(size=2000), given=z)
        return np.mean([row["spearman_sig"] for row in system.table()])

    assert np.mean([flagged() for _ in range(4)]) < 0.12


@pytest.mark.parametrize(
    "function",
    [
        lambda z: z[:, 0],
        lambda z: z.sum(axis=1),
        lambda z: z.prod(axis=1),
        lambda z: np.exp(z[:, 0]),
        lambda z: np.sin(3 * z[:, 0]) * z[:, 1],
        lambda z: z[:, 0] > z[:, 1],
    ],
)
def test_a_function_of_the_conditions_is_independent_given_them(rng, function):
    z = rng.normal(size=(1000, 2))
    x = function(z)
    for y in (x, 2 * x + 0.1 * rng.normal(size=1000), z.max(axis=1)):
        assert pvalue(x, y, z, duplicates="keep") > 0.01


def test_pvalues_reach_far_into_the_tail(rng):
    z, e, f = rng.normal(size=(3, 5000))
    assert 0 < pvalue(z + e, z + 0.3 * e + f, z) < 1e-40


def test_the_result_is_that_of_screen_whatever_the_threads_or_the_order(rng):
    z = rng.normal(size=(40_000, 3))
    x, y = np.sin(2 * total(z)) + rng.normal(size=(2, 40_000))
    y += 0.015 * x
    result = om.independence_test(x, y, z, n_jobs=1)
    assert (result.method, result.rows, result.null.size) == ("auto", "independent", 0)
    assert result.statistic == om.mutual_info(x, y, z)
    assert result.pvalue == om.independence_test(y, x, z[:, ::-1], n_jobs=3).pvalue
    assert result.pvalue == om.screen({"x": x}, y, given=z, n_jobs=2).pvalue[0]


def test_asking_for_permutations_gives_the_permutation_test(rng):
    x, y = rng.normal(size=(2, 200))
    result = om.independence_test(x, y, n_permutations=49)
    assert (result.method, result.null.size) == ("knn", 49)


def test_blocks_of_columns(rng):
    def run(direct):
        z = rng.normal(size=(500, 1))
        x, y = z + rng.normal(size=(2, 500, 3))
        y[:, 2] += direct * x[:, 0] ** 2
        return pvalue(x, y, z)

    assert_holds_level([run(0) for _ in range(40)])
    assert run(0.5) < 1e-3


SERIES = {
    "slow": lambda rng: autoregressive(rng, 500, 0.99),
    "walk": lambda rng: rng.normal(size=500).cumsum(),
    "spikes": lambda rng: (
        signal.lfilter([1], [1, -0.95], rng.random(500) < 0.02) + 0.05 * rng.normal(size=500)
    ),
    "flags": lambda rng: autoregressive(rng, 500, 0.95) > 0,
}


@pytest.mark.parametrize("name", SERIES)
def test_unrelated_series(rng, name):
    results = [om.independence_test(SERIES[name](rng), SERIES[name](rng)) for _ in range(40)]
    assert_holds_level([result.pvalue for result in results])
    assert np.mean([result.rows == "series" for result in results]) > 0.9


@pytest.mark.parametrize("options", [{}, {"n_permutations": 39}])
def test_series_with_a_common_driver(rng, options):
    def run(direct):
        z, e, f = (autoregressive(rng, 500) for _ in range(3))
        return pvalue(z + e, z + f + direct * e, z, **options)

    assert_holds_level([run(0) for _ in range(40)])
    assert run(1.5) <= 0.05


@pytest.mark.parametrize("count", [8, 100])
def test_groups_are_the_units(rng, count):
    def run(direct):
        groups = rng.integers(count, size=600)
        x, y = rng.normal(size=(2, count))[:, groups] + rng.normal(size=(2, 600))
        return pvalue(x, y + direct * x, groups=groups)

    assert_holds_level([run(0) for _ in range(60)])
    assert run(0.5) < 0.001


def test_no_transfer_between_long_random_walks(rng):
    walks = rng.normal(size=(60, 2, 5000)).cumsum(axis=2)
    assert_holds_level([om.transfer_entropy_test(x, y, n_jobs=1).pvalue for x, y in walks])
