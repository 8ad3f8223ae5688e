"""Default estimates on data whose true value is known."""

import numpy as np
import oracle
import pytest
from scipy import stats

import orbitmi as om

N = 20_000
NORMAL_ENTROPY = stats.norm.entropy()

DISGUISES = {
    "plain": lambda x: x,
    "tiny units": lambda x: x * 1e-12,
    "huge units": lambda x: x * 1e12,
    "offset": lambda x: x + 1.7e9,
    "outlier": lambda x: np.r_[1e6, x[1:]],
    "exponential": lambda x: np.exp(3 * x),
}
COARSENINGS = {
    "rounded to 0.1": lambda x: x.round(1),
    "rounded to 1": lambda x: x.round(),
    "float32": lambda x: x.astype(np.float32),
    "float32 with an offset": lambda x: (x + 1e6).astype(np.float32),
    "five levels": lambda x: np.digitize(x, [-1, -0.3, 0.3, 1]) * 1e7,
    "mostly zero": lambda x: np.where(x > 1.3, x, 0),
}


@pytest.mark.parametrize("rho", [0.3, 0.9])
@pytest.mark.parametrize("name", DISGUISES)
def test_gaussian_pair_in_disguise(rng, name, rho):
    x, y = oracle.gaussian_pair(rng, rho, N)
    found = om.mutual_info(DISGUISES[name](x), y)
    assert found == pytest.approx(oracle.gaussian_mi(rho), abs=0.03)


@pytest.mark.parametrize("name", COARSENINGS)
def test_ties_invent_nothing(rng, name):
    x, y, z = map(COARSENINGS[name], rng.normal(size=(3, N)))
    assert om.mutual_info(x, y) == pytest.approx(0, abs=0.03)
    assert om.mutual_info(x, y, z) == pytest.approx(0, abs=0.03)
    assert om.mutual_info(x, y, method="ksg2") == pytest.approx(0, abs=0.03)
    assert om.mutual_info(np.c_[x, x], y) == pytest.approx(0, abs=0.03)


@pytest.mark.parametrize("rho", [0, 0.8])
def test_shared_zeros(rng, rho):
    x, y = np.array(oracle.gaussian_pair(rng, rho, N)) * (rng.random(N) < 0.1)
    truth = stats.entropy([0.9, 0.1]) + 0.1 * oracle.gaussian_mi(rho)
    assert om.mutual_info(x, y) == pytest.approx(truth, abs=0.03)


@pytest.mark.parametrize("method", ["auto", "ksg1", "ksg2", "lnc", "binned"])
@pytest.mark.parametrize("transform", ["auto", "standardize", "none"])
def test_a_constant_gives_exactly_zero(rng, method, transform):
    x, constant = rng.normal(size=500), np.full(500, 0.1)
    assert om.mutual_info(x, constant, method=method, transform=transform) == 0
    assert om.mutual_info(constant, constant, method=method, transform=transform) == 0


def test_a_constant_beside_other_columns_changes_nothing(rng):
    x, y = oracle.gaussian_pair(rng, 0.6, 500)
    assert om.mutual_info(x, y, np.ones(500)) == om.mutual_info(x, y)
    assert om.mutual_info(np.c_[x, np.ones(500)], y) == om.mutual_info(x, y)


@pytest.mark.parametrize("method", ["auto", "ksg1"])
def test_identical_tied_columns_do_not_share_their_dither(rng, method):
    x = rng.integers(40, size=N)
    assert om.mutual_info(x, x.copy(), method=method) == pytest.approx(np.log(40), abs=0.03)


@pytest.mark.parametrize("method", ["auto", "ksg2"])
def test_chain(rng, method):
    x, y, z = oracle.chain(rng, 10_000)
    assert om.mutual_info(x, y, z, method=method) == pytest.approx(0, abs=0.03)
    truth = 0.5 * np.log(1 + 0.8**2 * 0.25 / 0.25)
    assert om.mutual_info(z, y, x, method=method) == pytest.approx(truth, abs=0.03)


def test_unordered_levels_in_a_condition_are_strata(rng):
    level = rng.integers(30, size=3000)
    x, y = 3 * rng.normal(size=30)[level] + rng.normal(size=(2, 3000))
    assert om.mutual_info(x, y) > 0.5
    assert om.mutual_info(x, y, level.astype(str)) == pytest.approx(0, abs=0.04)


def test_labels_lose_their_chance_part(rng):
    x, y = ("c" + rng.integers(levels, size=1000).astype(str) for levels in (200, 5))
    assert om.mutual_info(x, y, method="plugin") > 0.4
    assert om.mutual_info(x, y) == pytest.approx(0, abs=0.05)
    assert om.mutual_info(x, rng.normal(size=1000)) == pytest.approx(0, abs=0.06)
    assert om.mutual_info(x, x) == pytest.approx(om.entropy(x), abs=1e-9)


def test_exclusive_or(rng):
    a, b = rng.normal(size=(2, 5000))
    target = (a > 0) ^ (b > 0)
    assert om.mutual_info(a, target) == pytest.approx(0, abs=0.03)
    assert om.mutual_info(a > 0, target, b > 0, base=2) == pytest.approx(1, abs=0.01)
    assert om.mutual_info(np.c_[a, b], target, base=2) == pytest.approx(1, abs=0.06)


def lnc_cases(rng, n=2000):
    u, v = rng.random((2, n))
    a, b, c = rng.normal(size=(3, n))
    return {
        "gaussian": (*oracle.gaussian_pair(rng, 0.999999, n), 6.56),
        "line": (u, u + 1e-7 * v, 16.12),
        "sine": (u, np.sin(2 * np.pi * u) + 1e-3 * v, 7.38),
        "collinear": (np.c_[a, a + 1e-6 * b], c, 0),
        "exactly collinear": (np.c_[a, 2 * a], c, 0),
        "rounded": (a.round(1), b.round(1), 0),
        "independent": (a, b, 0),
    }


@pytest.mark.parametrize("name", lnc_cases(np.random.default_rng(0), 1))
@pytest.mark.usefixtures("simd_level")
def test_lnc(rng, name):
    x, y, truth = lnc_cases(rng)[name]
    assert om.mutual_info(x, y, method="lnc") == pytest.approx(truth, abs=0.15)


@pytest.mark.parametrize(("dims", "k"), [(2, 3), (2, 37), (3, 10), (5, 23)])
def test_lnc_finds_a_threshold_for_any_k(rng, dims, k):
    data = rng.random((2000, dims))
    assert om.mutual_info(data[:, 0], data[:, 1:], method="lnc", k=k) == pytest.approx(0, abs=0.15)


def test_lnc_with_a_vanishing_threshold_is_ksg2(rng):
    x, y = oracle.gaussian_pair(rng, 0.99, 300)
    found = om.mutual_info(x, y, method="lnc", alpha=1e-12)
    assert found == pytest.approx(oracle.ksg2(x, y, 10), abs=1e-9)


@pytest.mark.parametrize("decimals", [1, 2, 3, 4])
def test_entropy_of_rounded_values(rng, decimals):
    x = rng.normal(size=(N, 2)).round(decimals)
    assert om.entropy(x[:, 0]) == pytest.approx(NORMAL_ENTROPY, abs=0.03)
    assert om.entropy(x) == pytest.approx(2 * NORMAL_ENTROPY, abs=0.05)


@pytest.mark.parametrize("scale", [1e-300, 1e-3, 1e300])
def test_entropy_follows_the_units(rng, scale):
    x = rng.normal(size=2000)
    found = om.entropy(x * scale, discrete=False)
    assert found == pytest.approx(om.entropy(x) + np.log(scale), abs=1e-9)


def test_entropy_of_huge_measurements_is_differential(rng):
    x = rng.normal(size=2000)
    assert om.entropy(x * 1e23) == pytest.approx(om.entropy(x) + np.log(1e23), abs=1e-9)


def test_whole_numbers_have_shannons_entropy_unless_declared(rng):
    x = rng.normal(scale=1000, size=2000).round()
    coarse = (x / 100).round()
    assert om.entropy(coarse) == pytest.approx(oracle.shannon(coarse), abs=1e-9)
    assert om.entropy(x / 7, discrete=True) == pytest.approx(oracle.shannon(x), abs=1e-9)
    assert om.entropy(x, discrete=False) == pytest.approx(NORMAL_ENTROPY + np.log(1000), abs=0.06)


@pytest.mark.parametrize("share", [0.05, 0.5, 0.95])
def test_a_point_mass_has_no_differential_entropy(rng, share):
    x = np.where(rng.random(2000) < share, 0.25, rng.normal(size=2000))
    with pytest.raises(ValueError, match=r"point mass at 0\.25"):
        om.entropy(x)


def test_conditional_entropy_across_types(rng):
    label = rng.integers(2, size=N)
    x = rng.normal(size=N) + 20 * label
    assert om.entropy(x, label) == pytest.approx(NORMAL_ENTROPY, abs=0.03)
    assert om.entropy(label, x) == pytest.approx(0, abs=0.03)
    assert om.entropy(label, rng.normal(size=N)) == pytest.approx(np.log(2), abs=0.03)
