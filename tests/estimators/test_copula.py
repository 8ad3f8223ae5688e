"""The Gaussian copula estimator, against its formula and against known values."""

import numpy as np
import pytest
from scipy import special, stats

import orbitmi as om
from orbitmi import _core
from orbitmi._columns.job import Job
from orbitmi._options import Settings


def copula(*variables, **options):
    return om.mutual_info(*variables, method="copula", **options)


def entropy(*blocks):
    values = np.column_stack(blocks)
    n, d = values.shape
    scores = special.ndtri(stats.rankdata(values, axis=0) / (n + 1))
    scores -= scores.mean(axis=0)
    bias = special.digamma((n - np.arange(1, d + 1)) / 2).sum()
    return (np.linalg.slogdet(scores.T @ scores)[1] - bias) / 2


@pytest.mark.parametrize("n", [12, 3000])
@pytest.mark.parametrize("digits", [1, 12])
def test_it_is_the_gaussian_formula_less_its_bias(n, digits):
    rng = np.random.default_rng(n)
    table = (rng.normal(size=(n, 7)) + rng.normal(size=(n, 1))).round(digits)
    x, y, z = table[:, :2], table[:, 2:5], table[:, 5:]
    assert copula(x, y) == pytest.approx(entropy(x) + entropy(y) - entropy(x, y), abs=2e-4)
    given_z = entropy(x, z) + entropy(y, z) - entropy(x, y, z) - entropy(z)
    assert copula(x, y, z) == pytest.approx(given_z, abs=2e-4)
    assert copula(x, y, z) == copula(np.exp(y[:, ::-1]), x, z[:, ::-1], n_jobs=2)


def test_collinear_columns_add_nothing_and_copies_stay_finite():
    x, z, noise = np.random.default_rng(0).normal(size=(3, 2000))
    y = x + z + noise
    assert copula(np.c_[x, -x, x**3], y, np.c_[z, 2 * z]) == pytest.approx(copula(x, y, z))
    assert copula(x, y, x) == pytest.approx(0, abs=1e-9)
    assert 6 < copula(x, np.exp(x)) < np.log(2000)


def test_labels_are_classes_and_strata():
    rng = np.random.default_rng(0)
    x, noise = rng.normal(size=(2, 20_000))
    code = rng.integers(3, size=x.size)
    label = np.array(["b", "c", "a"])[code]
    shifted = x + np.array([0, 1, 0.3])[code]
    assert copula(shifted, label) == pytest.approx(om.mutual_info(shifted, label), abs=0.01)
    assert copula(label, code) == om.mutual_info(label, code)
    assert copula(np.c_[code + x / 99, code + noise / 99], label) <= om.entropy(label)
    turning = 9 * code + np.where(code == 1, -x, x) + noise
    assert copula(x + 9 * code, turning, label) == pytest.approx(np.log(2) / 2, abs=0.015)
    couples = np.arange(x.size) // 2
    shared = rng.normal(size=x.size)[couples]
    within = copula(x + shared, noise + shared, couples, discrete="given")
    assert within == pytest.approx(0, abs=0.002)


@pytest.mark.parametrize("labelled", [False, True])
def test_null_moments_match_simulation(labelled):
    rng = np.random.default_rng(1)
    jobs = []
    for _ in range(3000):
        arrays = list(rng.normal(size=(5, 40)))
        if labelled:
            arrays[0] = np.arange(40.0) % 3
        columns = _core.prepare(arrays, 5 * [_core.Kind.automatic], 0, 1)
        jobs.append(Job(columns[:2], columns[2:4], columns[4:]))
    options = Settings.check(5, 0, 1).options(_core.Method.copula, describe_null=True)
    found = _core.estimates(jobs, options, 1)
    assert found["value"].mean() == pytest.approx(0, abs=0.003)
    assert found["value"].std() == pytest.approx(found["null_sd"][0], rel=0.06)
    assert stats.skew(found["value"]) == pytest.approx(found["null_skew"][0], rel=0.25)


def test_what_it_cannot_do_is_named():
    x = np.random.default_rng(0).normal(size=(8, 10))
    with pytest.raises(ValueError, match="more rows than columns"):
        copula(x[:, :5], x[:, 5:])
    with pytest.raises(ValueError, match="transform='none' has no use"):
        copula(x[:, 0], x[:, 1], transform="none")
