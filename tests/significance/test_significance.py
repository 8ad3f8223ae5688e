"""Independence tests and intervals. Rates here are coarse; bench/ measures them closely."""

import numpy as np
import oracle
import pytest
from scipy import signal, stats

import orbitmi as om

METHODS = ["knn", "binned", "chi2", "g2"]


def assert_holds_level(pvalues):
    rejected = int((np.array(pvalues) <= 0.05).sum())
    assert rejected <= stats.binom.ppf(0.995, len(pvalues), 0.05)


def pvalue(*arguments, **options):
    return om.independence_test(*arguments, n_permutations=39, **options).pvalue


@pytest.mark.parametrize("method", ["knn", "binned"])
def test_a_permutation_result_follows_from_its_draws(rng, method):
    x, y = oracle.gaussian_pair(rng, 0.15, 300)
    result = om.independence_test(x, y, method=method, n_permutations=199, base=2)
    null = result.null
    assert result.statistic == pytest.approx(
        om.mutual_info(x, y, method="auto" if method == "knn" else method, base=2), abs=1e-12
    )
    assert null.shape == (199,)
    assert result.pvalue == (1 + (null >= result.statistic).sum()) / 200
    assert result.zscore == pytest.approx((result.statistic - null.mean()) / null.std(ddof=1))


@pytest.mark.parametrize("method", METHODS)
def test_a_parabola_is_found_and_a_constant_is_not(rng, method):
    x, noise, z = rng.normal(size=(3, 500))
    assert pvalue(x, x**2 + noise, method=method) <= 1 / 40
    assert pvalue(x, x**2 + noise, z, method=method) <= 1 / 40
    assert pvalue(x, np.ones(500), method=method) == 1


def true_null(rng, name):
    x, y, z, w = rng.normal(size=(4, 200))
    if name == "rounded":
        return x.round(1), y.round(1)
    if name == "zero-inflated":
        return np.maximum(x - 1, 0), np.maximum(y - 1, 0)
    if name == "thin labels":
        return rng.integers(15, size=(2, 200)).astype(str)
    if name == "chain":
        return oracle.chain(rng, 300)
    if name == "labels given a number":
        return x + z > 0, y + z > 0, z
    if name == "two conditions":
        return x + 0.6 * (z + w), y + 0.6 * (z + w), np.c_[z, w]
    if name == "three labels as conditions":
        levels = rng.integers(4, size=(500, 3))
        x, y = (levels.sum(axis=1) + rng.integers(4, size=(2, 500))) // 3
        return x, y, levels
    return x, y


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "name",
    [
        "continuous",
        "rounded",
        "zero-inflated",
        "thin labels",
        "chain",
        "labels given a number",
        "two conditions",
        "three labels as conditions",
    ],
)
def test_level(rng, method, name):
    assert_holds_level([pvalue(*true_null(rng, name), method=method) for _ in range(60)])


@pytest.mark.parametrize("method", [*METHODS, "hartemink"])
@pytest.mark.parametrize("name", ["steep", "curved", "five columns", "codes in no order"])
def test_level_where_x_and_y_drift_within_wide_strata(rng, method, name):
    def run():
        z = rng.normal(size=(400, 5 if name == "five columns" else 2))
        trend = np.sin(z[:, 0]) + z[:, 1] ** 2 / 2 if name == "curved" else 0.8 * z.sum(axis=1)
        x, y = trend + 0.5 * rng.normal(size=(2, 400))
        if name == "codes in no order":
            x, y = np.array([2, 0, 1])[np.digitize([x, y], [-0.5, 0.5])]
        if method == "hartemink":
            return om.HarteminkChiSq(np.c_[x, y, z])(0, 1, range(2, 2 + z.shape[1]))
        return pvalue(x, y, z, method=method)

    assert_holds_level([run() for _ in range(80)])


STEPS = {
    "one column": (1, lambda z: 3.0 * (z[:, 0] > 0.3)),
    "each column": (2, lambda z: (z > 0) @ [1.0, 2.0]),
    "one of four columns": (4, lambda z: 2.0 * (z[:, 2] > -0.5)),
    "slanted": (2, lambda z: 2.0 * (z.sum(axis=1) > 0)),
    "exclusive or": (2, lambda z: 2.0 * (z.prod(axis=1) > 0)),
}


@pytest.mark.parametrize("method", ["knn", "chi2", "hartemink"])
@pytest.mark.parametrize("name", STEPS)
def test_level_where_x_and_y_jump_at_a_threshold(rng, method, name):
    width, step = STEPS[name]

    def run(direct=0.0):
        z = rng.normal(size=(600, width))
        x, y = step(z) + 0.6 * rng.normal(size=(2, 600))
        y = y + direct * x
        if method == "hartemink":
            return om.HarteminkChiSq(np.c_[x, y, z])(0, 1, range(2, 2 + width))
        return pvalue(x, y, z, method=method)

    assert_holds_level([run() for _ in range(60)])
    assert run(direct=1.0) <= 0.05


def test_a_direct_effect_on_the_chain_is_found(rng):
    assert np.mean([pvalue(*oracle.chain(rng, 600, 0.5)) <= 0.05 for _ in range(30)]) >= 0.9


@pytest.mark.parametrize("method", METHODS)
def test_shifts_and_blocks_allow_for_autocorrelation(rng, method):
    pairs = signal.lfilter([1], [1, -0.95], rng.normal(size=(40, 2, 600)))
    assert (
        np.mean([pvalue(x, y, method=method, rows="independent") <= 0.05 for x, y in pairs]) > 0.3
    )
    assert_holds_level([pvalue(x, y, method=method) for x, y in pairs])
    assert_holds_level([pvalue(x, y, method=method, block_size=60) for x, y in pairs])
    x, y = pairs[0]
    assert pvalue(x, x + 0.3 * y, method=method, block_size=60) == 1 / 40


@pytest.mark.parametrize("method", ["binned", "chi2", "g2"])
def test_tables_keep_their_power_given_a_number(rng, method):
    found = [pvalue(*oracle.chain(rng, 5000, 0.25), method=method) <= 0.05 for _ in range(15)]
    assert np.mean(found) >= 0.8


def scipy_test(x, y, method):
    table = stats.contingency.crosstab(x, y).count
    return stats.chi2_contingency(table, correction=False, lambda_=int(method == "chi2"))


@pytest.mark.parametrize("method", ["chi2", "g2"])
@pytest.mark.parametrize(("rows", "columns"), [(2, 2), (3, 5), (12, 9)])
def test_chi2_is_scipys(rng, method, rows, columns):
    x = rng.integers(rows, size=4000)
    y = np.where(rng.random(4000) < 0.04, x % columns, rng.integers(columns, size=4000))
    result, expected = om.independence_test(x, y, method=method), scipy_test(x, y, method)
    assert (result.df, result.thin_share, result.n) == (expected.dof, 0, 4000)
    assert result.statistic == pytest.approx(expected.statistic, rel=1e-9)
    assert result.pvalue == pytest.approx(expected.pvalue, rel=1e-7)


@pytest.mark.parametrize("method", ["chi2", "g2"])
def test_conditional_chi2_sums_over_strata_without_their_empty_rows(rng, method):
    x, y, z = rng.integers(4, size=(3, 4000))
    x = np.minimum(x, z)
    parts = [scipy_test(x[z == level], y[z == level], method) for level in range(4)]
    statistic, df = sum(part.statistic for part in parts), sum(part.dof for part in parts)
    result = om.independence_test(x, y, z, method=method)
    assert result.df == df == 18
    assert result.statistic == pytest.approx(statistic, rel=1e-9)
    assert result.pvalue == pytest.approx(stats.chi2.sf(statistic, df), rel=1e-7)


def test_thin_tables_are_permuted(rng):
    x, y = rng.poisson(2, size=(2, 150)).astype(str)
    result, expected = om.independence_test(x, y, method="chi2"), scipy_test(x, y, "chi2")
    assert result.thin_share == pytest.approx((expected.expected_freq < 5).mean())
    assert result.statistic == pytest.approx(expected.statistic)
    assert result.null.size == 999


@pytest.mark.parametrize("method", METHODS)
def test_seventy_conditions(rng, method):
    x, y, level = rng.integers(3, size=(3, 1000))
    assert pvalue(x, x, rng.integers(4, size=(1000, 70)), method=method) == 1
    # A key of 64 bits would lose the only columns that tell these strata apart.
    for spot in (0, 69):
        many = np.tile(y[:, None], 70)
        many[:, spot] = level
        found, expected = (
            om.independence_test(x, (x + level) % 3, given, method=method, n_permutations=9)
            for given in (many, np.c_[y, level])
        )
        assert (found.statistic, found.df) == (pytest.approx(expected.statistic), expected.df)


@pytest.mark.parametrize("option", ["n_permutations", "block_size"])
@pytest.mark.parametrize("value", [0, 10**9])
def test_permutation_options_are_checked(rng, option, value):
    with pytest.raises(ValueError, match=f"{option}={value} is out of range"):
        om.independence_test(*rng.normal(size=(2, 100)), **{option: value})


def test_an_interval_surrounds_the_estimate(rng):
    x, y = oracle.gaussian_pair(rng, 0.6, 1000)
    wide, narrow = (om.mutual_info_interval(x, y, confidence=level) for level in (0.95, 0.5))
    assert wide.low < narrow.low < wide.estimate == om.mutual_info(x, y) < narrow.high < wide.high
    assert wide.high - wide.low == pytest.approx(2 * 1.96 * wide.se, rel=0.05)
    assert om.mutual_info_interval(x, y, base=2).se == pytest.approx(wide.se / np.log(2))
    assert om.mutual_info_interval(x, np.ones(1000)) == om.Interval(0, 0, 0, 0)


@pytest.mark.parametrize("name", ["gaussian", "rounded", "zero-inflated", "sorted", "labels"])
def test_coverage(rng, name):
    covered = []
    for _ in range(200):
        x, y = oracle.gaussian_pair(rng, 0.6, 600)
        truth = oracle.gaussian_mi(0.6)
        if name == "rounded":
            x, y = x.round(1), y.round(1)
        elif name == "zero-inflated":
            x, y = np.array([x, y]) * (rng.random(600) < 0.5)
            truth = np.log(2) + truth / 2
        elif name == "sorted":
            x, y = np.sort(x), y[np.argsort(x)]
        elif name == "labels":
            x, y, agree = x > 0, y > 0, 0.5 + np.arcsin(0.6) / np.pi
            truth = np.log(2) - stats.entropy([agree, 1 - agree])
        interval = om.mutual_info_interval(x, y)
        covered.append(interval.low <= truth <= interval.high)
    assert 0.88 <= np.mean(covered) <= 0.99


def test_an_interval_refuses_what_it_cannot_do(rng):
    x, y = rng.normal(size=(2, 23))
    with pytest.raises(ValueError, match="at least 24 rows"):
        om.mutual_info_interval(x, y)
    with pytest.raises(ValueError, match="confidence=95"):
        om.mutual_info_interval(x, y, confidence=95)
