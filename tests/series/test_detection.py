"""When rows are taken as a series."""

import numpy as np
import pytest
from scipy.signal import lfilter

import orbitmi as om
from orbitmi import _core
from orbitmi._columns.job import Job

ROWS = 600


def is_series(*arrays):
    """x, y and perhaps the groups."""
    kinds = [_core.Kind.automatic] * len(arrays)
    x, y, *groups = _core.prepare([np.asarray(a, dtype=float) for a in arrays], kinds, 0, 1)
    return _core.are_series([Job([x], [y], (), *groups)], _core.RowOrder.automatic, 1)[0]


def noise(rng):
    return rng.normal(size=(2, ROWS))


def slow(rng, memory=0.9):
    return lfilter([1], [1, -memory], noise(rng))


def by(key, x, y):
    order = np.argsort(key, kind="stable")
    return x[order], y[order]


def by_target(rng, spread, coarsen=lambda y: y):
    x, error = noise(rng)
    y = coarsen(x + spread * error)
    return by(y, x, y)


def by_another(rng, key):
    return by(key, *(noise(rng) + np.sin(2 * key) + 2 * key * (key.dtype.kind == "f")))


def with_gaps(rng):
    return np.where(rng.random((2, ROWS)) < 0.2, np.nan, slow(rng))


GROUP = np.arange(ROWS) % 20
INDEPENDENT = {
    "noise": noise,
    "rare events": lambda rng: noise(rng) > 2,
    "one series": lambda rng: (slow(rng)[0], noise(rng)[0]),
    "sorted by the target": lambda rng: by_target(rng, 1),
    "sorted by a near copy": lambda rng: by_target(rng, 0.02),
    "sorted by class": lambda rng: by_target(rng, 1, np.sign),
    "sorted by a related number": lambda rng: by_another(rng, rng.normal(size=ROWS)),
    "sorted by a related class": lambda rng: by_another(rng, rng.integers(4, size=ROWS)),
    "a curve": lambda rng: (np.arange(ROWS), np.sin(np.arange(ROWS) / 50 + rng.random())),
    "groups with levels": lambda rng: (*(noise(rng)[:, GROUP] + noise(rng)), GROUP),
}
SERIES = {
    "short memory": lambda rng: slow(rng, 0.4),
    "alternating": lambda rng: slow(rng, -0.6),
    "walks": lambda rng: slow(rng, 1),
    "walks with drift": lambda rng: (noise(rng) + 0.1).cumsum(axis=1),
    "a walk and time": lambda rng: (slow(rng, 1)[0], np.arange(ROWS)),
    "labels": lambda rng: slow(rng) > 0,
    "ties": lambda rng: np.maximum(slow(rng), 0),
    "gaps": with_gaps,
    "bursts": lambda rng: np.exp(0.4 * slow(rng, 0.95)) * noise(rng),
    "panels": lambda rng: noise(rng)[:, np.arange(ROWS) // 20] + [[0], [1]] * noise(rng),
    "a period": lambda rng: 1.5 * np.sin(np.arange(ROWS) / 2 + 6 * rng.random((2, 1))) + noise(rng),
    "interleaved trials": lambda rng: (*slow(rng).reshape(2, 20, -1).mT.reshape(2, -1), GROUP),
}


@pytest.mark.parametrize("name", INDEPENDENT)
def test_independent_rows(rng, name):
    assert sum(is_series(*INDEPENDENT[name](rng)) for _ in range(50)) <= 3


@pytest.mark.parametrize("name", SERIES)
def test_series(rng, name):
    assert sum(is_series(*SERIES[name](rng)) for _ in range(50)) >= 47


@pytest.mark.parametrize("method", ["auto", "copula"])
def test_screen_says_so(rng, method):
    x, y = slow(rng)
    data = {"slow": x, "noise": noise(rng)[0]}
    notes = om.screen(data, y, method=method).set_index("name").note
    assert notes.to_dict() == {"slow": "rows taken as a series", "noise": ""}
    assert not om.screen(data, y, method=method, rows="independent").note.any()


@pytest.mark.parametrize("memory", [0.9, 1.0])
@pytest.mark.parametrize("period", [6, 40])
def test_a_cycle_is_tested_turn_by_turn(rng, memory, period):
    phase = np.arange(ROWS) % period
    wave = np.sin(2 * np.pi * phase / period)
    others = [slow(rng, memory)[0] for _ in range(100)]
    pvalues = [om.independence_test(phase, y, rows="series").pvalue for y in others]
    assert np.mean(np.array(pvalues) <= 0.05) <= 0.08
    assert om.independence_test(phase, others[0] / others[0].std() + 2 * wave).pvalue < 0.01


def test_a_table_sorted_by_class_and_then_by_a_related_column(rng):
    found = []
    for _ in range(20):
        key, error = noise(rng)
        label = rng.integers(3, size=ROWS)
        order = np.lexsort((key, label))
        found.append(is_series((key + error + label / 2)[order], label[order]))
    assert sum(found) <= 2


@pytest.mark.parametrize("season", [0, 2])
def test_wandering_series_that_share_a_quick_driver(rng, season):
    pvalues = []
    for _ in range(20):
        driver = lfilter([1], [1, -0.9], rng.normal(size=2000))
        driver += season * np.sin(np.arange(2000) * np.pi / 6)
        walks = rng.normal(size=(2, 2000)).cumsum(axis=1)
        x, y = walks / walks.std(axis=1, keepdims=True) + 0.4 * driver
        pvalues.append(om.independence_test(x, y, driver).pvalue)
    assert min(pvalues) > 1e-4
