"""The exclusion window against brute force, and the estimates that its automatic choice gives."""

import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.special import digamma
from scipy.stats import rankdata

import orbitmi as om
from orbitmi import _core
from orbitmi._columns.job import Job
from orbitmi._options import Settings


def distances(numbers, labels, rows):
    apart = np.zeros((rows, rows))
    for column in numbers:
        apart = np.maximum(apart, np.abs(column[:, None] - column))
    for column in labels:
        apart[column[:, None] != column] = np.inf
    return apart


def allowed_pairs(groups, window):
    same = groups[:, None] == groups
    place = np.tril(same).sum(axis=1)
    return ~(same & (np.abs(place[:, None] - place) <= window))


def brute_force(x, y, z, allowed, k, *, second=False, whole_total=False):
    """KSG's mean term. Each variable is (numbers, labels)."""
    rows = len(allowed)
    dx, dy, dz = (distances(*variable, rows) for variable in (x, y, z))
    terms = np.zeros(rows)
    for i in range(rows):
        a, b, c = (d[i, allowed[i]] for d in (dx, dy, dz))
        joint = np.maximum.reduce([a, b, c])
        nearest = np.argsort(joint)[: min(k, np.isfinite(joint).sum())]
        if nearest.size == 0:
            continue
        if second:
            n_x, n_y = ((d <= d[nearest].max()).sum() for d in (a, b))
            terms[i] = digamma(nearest.size) - 1 / nearest.size + digamma(rows)
            terms[i] -= digamma(n_x) + digamma(n_y)
            continue
        spaces = (np.maximum(a, c), np.maximum(b, c), c)
        n_xz, n_yz, n_z = ((d < joint[nearest[-1]]).sum() + 1 for d in spaces)
        terms[i] = digamma(nearest.size) - digamma(n_xz) - digamma(n_yz)
        terms[i] += digamma(rows if whole_total else n_z)
    return terms.mean()


def slow(rng, rows, memory=0.9, count=1):
    return lfilter([1], [1, -memory], rng.normal(size=(count, rows + 500)))[:, 500:]


@pytest.mark.usefixtures("simd_level")
@pytest.mark.parametrize("shape", [(1, 1, 0), (1, 1, 1), (2, 1, 0), (2, 1, 3)])
@pytest.mark.parametrize(("window", "groups"), [(1, 1), (17, 1), (3, 7), (1000, 7), (100, 1)])
def test_raw_values(shape, window, groups):
    rng = np.random.default_rng(window)
    columns = np.split(slow(rng, 203, count=sum(shape)), np.cumsum(shape)[:2])
    group = rng.integers(groups, size=203)
    x, y, z = (part.T if len(part) else None for part in columns)
    found = om.mutual_info(
        x, y, z, k=4, method="ksg1", transform="none", window=window, groups=group
    )
    variables = [(part, []) for part in columns]
    expected = brute_force(*variables, allowed_pairs(group, window), 4, whole_total=z is None)
    assert found == pytest.approx(expected, abs=1e-11)


@pytest.mark.parametrize("shape", [(1, 1, 0), (1, 1, 1), (2, 1, 2)])
def test_large_groups(shape):
    rng = np.random.default_rng(0)
    group = rng.integers(2, size=900)
    columns = np.split(rng.normal(size=(sum(shape), 900)) + group, np.cumsum(shape)[:2])
    x, y, z = (part.T if len(part) else None for part in columns)
    found = om.mutual_info(x, y, z, method="ksg1", transform="none", window=900, groups=group)
    variables = [(part, []) for part in columns]
    expected = brute_force(*variables, allowed_pairs(group, 900), 5, whole_total=z is None)
    assert found == pytest.approx(expected, abs=1e-11)


@pytest.mark.usefixtures("simd_level")
@pytest.mark.parametrize("window", [2, 40, 99])
def test_second_estimator(window):
    x, y = slow(np.random.default_rng(1), 201, count=2)
    found = om.mutual_info(x, y, method="ksg2", transform="none", window=window)
    allowed = allowed_pairs(np.zeros(201), window)
    expected = brute_force(([x], []), ([y], []), ([], []), allowed, 5, second=True)
    assert found == pytest.approx(expected, abs=1e-11)


@pytest.mark.parametrize("window", [3, 30])
def test_labels(window):
    x, y, z = slow(np.random.default_rng(2), 300, count=3)
    label, stratum = np.digitize(y, [-1, 2]), np.sign(z)
    allowed = allowed_pairs(np.zeros(300), window)
    options = {"method": "ksg1", "transform": "none", "window": window}
    found = om.mutual_info(x, label, discrete="y", **options)
    assert found == pytest.approx(brute_force(([x], []), ([], [label]), ([], []), allowed, 5))
    found = om.mutual_info(x, y, stratum, discrete="given", **options)
    assert found == pytest.approx(brute_force(([x], []), ([y], []), ([], [stratum]), allowed, 5))


@pytest.mark.usefixtures("simd_level")
@pytest.mark.parametrize("k", [5, 30])
@pytest.mark.parametrize("tied", [False, True])
def test_ranked_pairs(k, tied):
    """The dither moves each count by at most a row, and only where a distance is tied."""
    rng = np.random.default_rng(3)
    x, y = slow(rng, 400, 0.95, count=2)
    if tied:
        y = np.maximum(y, -1)
    ranks = [([rankdata(v) + rng.uniform(-0.25, 0.25, 400)], []) for v in (x, y)]
    expected = brute_force(*ranks, ([], []), allowed_pairs(np.zeros(400), 9), k)
    assert om.mutual_info(x, y, k=k, window=9) == pytest.approx(expected, abs=0.05 / k)


def settled(x, y):
    columns = _core.prepare([x, y], [_core.Kind.automatic] * 2, 0, 1)
    job = Job(columns[:1], columns[1:])
    return _core.estimates([job], Settings.check(5, 0, 1).options(), 1)[0]


def calcium(rng, rows):
    return lfilter([1], [1, -0.95], 1.0 * (rng.random((2, rows + 200)) < 0.02))[:, 200:]


@pytest.mark.parametrize("draw", [calcium, lambda rng, rows: slow(rng, rows, 0.99, count=2)])
def test_independent_series_have_no_information(rng, draw):
    pairs = [draw(rng, 5000) for _ in range(12)]
    assert np.mean([om.mutual_info(*pair, window=0) for pair in pairs]) > 0.08
    assert abs(np.mean([om.mutual_info(*pair) for pair in pairs])) < 0.05


@pytest.mark.parametrize("noise", [0, 0.1, 1])
def test_independent_panels_have_no_information(rng, noise):
    group = rng.permutation(5000) // 10
    x, y = rng.normal(size=(2, 500))[:, group] + [[0], [noise]] * rng.normal(size=5000)
    assert abs(om.mutual_info(x, y, groups=group)) < 0.06


def test_independent_rows_get_no_window(rng):
    x, noise = rng.normal(size=(2, 2000))
    assert settled(x, x + noise)["window"] == 0
    assert om.mutual_info(x, x + noise) == om.mutual_info(x, x + noise, window=0)
    assert settled(*slow(rng, 2000, 0.99, count=2))["window"] > 5


def test_a_rounded_sort_key_keeps_its_information(rng):
    x, noise = rng.normal(size=(2, 20_000))
    price = np.rint(1000 * (x + 0.3 * noise))
    x += np.random.default_rng(0).normal(size=price.size)[price.astype(int)] / 2
    order = np.argsort(price, kind="stable")
    pieces = np.concatenate([order[12_000:], order[:12_000]])
    sorted_ = om.mutual_info(x[pieces], price[pieces], rows="series")
    assert sorted_ == pytest.approx(om.mutual_info(x, price), abs=0.03)


def test_subjects_in_runs_keep_their_information(rng):
    subject = np.arange(1200) // 12
    y = rng.normal(size=100)[subject] + 0.3 * slow(rng, 1200, 0.8, count=1)[0]
    names = rng.permutation(100)[subject].astype(str)
    assert om.mutual_info(names, y, rows="series") == om.mutual_info(names, y, window=0)


def test_any_number_of_threads(rng):
    x, y, z = slow(rng, 40_000, 0.99, count=3)
    for given in (None, z):
        assert om.mutual_info(x, y, given, n_jobs=1) == om.mutual_info(x, y, given, n_jobs=3)
