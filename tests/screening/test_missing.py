"""Being missing as information."""

import numpy as np
import oracle
import pandas as pd
import pytest

import orbitmi as om
from orbitmi._columns.job import Job
from orbitmi._options import Settings
from orbitmi._screening.gaps import information, weigh_both
from orbitmi._screening.study import Study
from orbitmi._significance.dependence import DependenceTest
from orbitmi.sklearn import mutual_info_classif


def hide(values, rows):
    return np.where(rows, np.nan, values)


def test_gaps_that_follow_the_class(rng):
    label = np.arange(2000) % 2
    rng.shuffle(label)
    x = hide(rng.normal(size=2000), rng.random(2000) < np.where(label, 0.9, 0.1))
    found = om.screen({"x": x}, label).iloc[0]
    assert found.mi == pytest.approx(0.368, abs=0.04)
    assert found.pvalue < 1e-100
    assert found.n == np.isfinite(x).sum()
    assert "whether it is missing" in found.note
    assert mutual_info_classif(x[:, None], label, n_neighbors=5)[0] == pytest.approx(found.mi)
    assert om.screen({"x": x}, label, missing="drop").mi[0] == pytest.approx(0, abs=0.02)


@pytest.mark.parametrize("value", ["yes", 1.0, "a name for each row"])
def test_a_value_or_nothing_leaks_the_label(rng, value):
    label = rng.random(2000) < 0.5
    column = [f"name {i}" if value == "a name for each row" else value for i in range(2000)]
    found = om.screen({"x": pd.Series(column).where(label)}, label).iloc[0]
    assert found.mi == pytest.approx(np.log(2), abs=0.002)
    assert "may leak" in found.note


def test_nearly_empty_noise_ranks_below_a_full_signal(rng):
    x, y = oracle.gaussian_pair(rng, 0.4, 5000)
    noise = hide(rng.normal(size=(5000, 50)), rng.random((5000, 50)) < 0.997)
    found = om.screen(np.c_[x, noise], y)
    assert found.name[0] == 0
    assert found.mi[1:].abs().max() < 0.01


def test_a_few_exact_values_rank_below_a_full_signal(rng):
    x, y = oracle.gaussian_pair(rng, 0.7, 5000)
    few = hide(y + 0.2 * rng.normal(size=5000), rng.permutation(5000) >= 40)
    assert om.screen({"few": few, "full": x}, y).name[0] == "full"


def test_values_count_by_their_share_of_the_rows_with_a_target(rng):
    x, y = oracle.gaussian_pair(rng, 0.8, 8000)
    found = om.screen({"x": hide(x, rng.random(8000) < 0.5)}, hide(y, rng.random(8000) < 0.3))
    assert found.mi[0] == pytest.approx(oracle.gaussian_mi(0.8) / 2, abs=0.03)
    assert found.note[0] == ""


@pytest.mark.parametrize("share", [0.003, 0.05, 0.5, 0.97])
def test_gaps_at_random_are_rarely_significant(rng, share):
    data = hide(rng.normal(size=(400, 300)), rng.random((400, 300)) < share)
    for target in (rng.normal(size=400), rng.random(400) < 0.3):
        assert (om.screen(data, target).pvalue <= 0.05).mean() <= 0.08


@pytest.mark.parametrize("levels", [False, True])
def test_gaps_in_a_condition_are_a_stratum(rng, levels):
    gap = rng.random(3000) < 0.5
    z, e, f = rng.normal(size=(3, 3000))
    table = {
        "z": hide(z > 0 if levels else z, gap),
        "follows gaps": 3 * gap + rng.normal(size=3000),
        "acts in gaps": e,
        "y": 3 * gap + e * gap + f,
    }
    found = om.screen(table, "y", given="z").set_index("name")
    assert (found.n == 3000).all()
    assert found.mi["acts in gaps"] == pytest.approx(np.log(2) / 4, abs=0.04)
    assert found.mi["follows gaps"] == pytest.approx(0, abs=0.03)


def test_gaps_on_both_sides_are_one_more_label_each(rng):
    x = rng.integers(4, size=20_000)
    y = np.where(rng.random(20_000) < 0.6, x, rng.integers(4, size=20_000))
    settings = Settings.check(5, 0, 1)
    study = Study.open(
        {"x": hide(x, x == 0), "y": hide(y, y == 1)}, settings, missing="informative"
    )
    first, second = study.features([0, 1])
    truth = oracle.shannon(x) + oracle.shannon(y) - oracle.shannon(x, y)
    estimate = information([(first, second)], settings)[0]
    assert estimate == pytest.approx(truth, abs=0.001)
    both = weigh_both(lambda column: DependenceTest(Job([], [column]), settings), second, [first])
    assert both.mi[0] == pytest.approx(estimate)


def test_an_unknown_policy_is_refused():
    with pytest.raises(ValueError, match="missing='omit' is not an option"):
        om.screen(np.eye(20), 0, missing="omit")


def test_selection_prefers_a_full_signal_to_a_few_exact_values(rng):
    x, y = oracle.gaussian_pair(rng, 0.7, 5000)
    few = hide(y + 0.2 * rng.normal(size=5000), rng.permutation(5000) >= 40)
    for method in ("cmi", "mrmr"):
        assert om.select_features({"few": few, "full": x}, y, method=method).name[0] == "full"
