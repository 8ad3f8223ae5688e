"""Choosing features, and choosing a target."""

import numpy as np
import pandas as pd
import pytest

import orbitmi as om

METHODS = ["mrmr", "cmi"]


def selected(data, target, method):
    picks = om.select_features(data, target, method=method)
    return set(picks.name[picks.selected])


def with_near_copies(rng, n=2000):
    a, b, c, d, e = rng.normal(size=(5, n))
    table = {"a": a, "a1": a + 0.05 * d, "a2": a + 0.05 * e, "b": b, "c": c}
    return table, 2 * a + b + c**2 + 0.3 * rng.normal(size=n)


@pytest.mark.parametrize("method", METHODS)
def test_every_feature_is_ranked(rng, method):
    table, y = with_near_copies(rng, 500)
    table |= {"same": np.ones(500), "key": np.arange(500).astype(str)}
    table["noise"] = rng.normal(size=500)
    picks = om.select_features(table, y, method=method)
    assert " ".join(picks) == "pick name relevance redundancy gain selected reason"
    assert picks.pick.tolist() == list(range(1, 9))
    assert sorted(picks.name) == sorted(table)
    assert not picks.selected[picks.name.isin(["same", "key", "noise"])].any()
    first = om.select_features(table, y, method=method, n_features=2)
    pd.testing.assert_frame_equal(first, picks[:2])


@pytest.mark.parametrize("seed", range(3))
def test_mrmr_takes_no_copy_of_what_it_has(seed):
    table, y = with_near_copies(np.random.default_rng(seed))
    picks = om.select_features(table, y, method="mrmr")
    names = picks.name[picks.selected].tolist()
    # After a noisy copy, the cause itself still adds something.
    family = [name for name in names if name[0] == "a"]
    assert set(names) - set(family) == {"b", "c"}
    assert family
    assert "a" not in family[:-1]


def test_mrmr_judges_a_pick_given_all_earlier_ones(rng):
    a, b, e, f = rng.normal(size=(4, 2000))
    table = {"a": a, "b": b, "echo": a - 0.5 * b + 2 * f}
    picks = om.select_features(table, 2 * a - 2 * b + e, method="mrmr")
    assert picks.selected.tolist() == [True, True, False]
    assert picks.reason[2] == "redundant with a"


def test_mrmr_never_puts_an_irrelevant_column_before_a_relevant_one(rng):
    table = rng.normal(size=(1000, 20))
    table[:, 1:6] = table[:, [0]] + 0.1 * table[:, 1:6]
    y = table[:, 0] + 0.15 * table[:, 6:9].sum(axis=1) + rng.normal(size=1000)
    relevant = om.select_features(table, y, method="mrmr").relevance > 0
    assert relevant.is_monotonic_decreasing
    assert 6 <= relevant.sum() < 20


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("seed", range(2))
def test_cmi_finds_the_parents_of_an_exclusive_or(seed, binary):
    data = np.random.default_rng(seed).normal(size=(2000, 20))
    target = (data[:, 3] > 0) ^ (data[:, 17] > 0)
    assert selected(data > 0 if binary else data, target, "cmi") == {3, 17}


@pytest.mark.parametrize("method", METHODS)
def test_noise_is_not_selected(rng, method):
    runs = [selected(rng.normal(size=(300, 201)), 0, method) for _ in range(10)]
    assert sum(map(bool, runs)) <= 1


@pytest.mark.parametrize("hub_is_label", [False, True])
def test_select_target_finds_the_hub(rng, hub_is_label):
    hub = rng.integers(6, size=1000) if hub_is_label else 2 * rng.normal(size=1000)
    a, b, c, noise = rng.normal(size=(4, 1000))
    table = {
        "key": np.arange(1000).astype(str),
        "same": np.ones(1000),
        "line": hub + 2 * a,
        "hub": hub.astype(str) if hub_is_label else hub,
        "curve": (hub - hub.mean()) ** 2 + 2 * b,
        "side": np.where(hub + 2 * c > hub.mean(), "up", "down"),
        "noise": noise,
    }
    assert om.select_target(table) == "hub"


def test_select_target_needs_two_usable_columns(rng):
    with pytest.raises(ValueError, match="fewer than two columns"):
        om.select_target({"x": rng.normal(size=50), "same": np.ones(50)})


@pytest.mark.parametrize("curve", [np.square, np.exp])
def test_a_target_with_no_noise_gets_no_spare_columns(curve):
    for seed in range(3):
        table = np.random.default_rng(seed).normal(size=(2000, 12))
        picks = om.select_features(table, curve(table[:, 1]) + table[:, 3])
        assert sorted(picks.name[picks.selected]) == [1, 3]
