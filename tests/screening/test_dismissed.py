"""Columns that must be scored, columns that must not, and the notes that they get."""

import numpy as np
import pandas as pd
import pytest

import orbitmi as om


def first(*arguments, **options):
    return om.screen(*arguments, **options).iloc[0]


@pytest.mark.parametrize(("name", "start"), [("year", 1960), ("when", 1960), ("day", 1), ("a", 0)])
def test_years_and_counters_are_scored(rng, name, start):
    trend = np.arange(60) / 10 + rng.normal(size=60)
    found = first({name: np.arange(start, start + 60)}, trend)
    assert found.kind == "continuous"
    assert found.mi == om.mutual_info(np.arange(60.0), trend)
    assert found.mi == pytest.approx(0.67, abs=0.2)


@pytest.mark.parametrize(
    "name", ["id", "PassengerId", "row", "customer_no", "Unnamed: 0", "userid"]
)
def test_row_ids_rank_last_even_where_they_follow_the_target(rng, name):
    trend = np.arange(500) / 50 + rng.normal(size=500)
    found = om.screen({name: np.arange(1, 501), "noise": rng.normal(size=500)}, trend)
    assert found.iloc[-1][["name", "kind", "mi"]].tolist() == [name, "identifier", 0]


@pytest.mark.parametrize(
    ("name", "numbers"),
    [
        ("ID", np.arange(12)),
        ("case", np.arange(0, 120, 3)),
        ("rownames", np.r_[np.arange(90), np.arange(10)]),
    ],
)
def test_ids_that_are_few_or_have_gaps_or_repeats(rng, name, numbers):
    assert first({name: numbers}, numbers + rng.normal(size=numbers.size)).kind == "identifier"


def test_an_odd_column_does_not_stop_the_table(rng):
    x, e = rng.normal(size=(2, 2000))
    table = {
        "ratio": np.where(x == x.max(), np.inf, x),
        "lists": [[i] for i in range(2000)],
        "essays": ["a" * 10_000, *rng.choice(["b", "c"], 1999)],
    }
    found = om.screen(table, x + 0.5 * e).set_index("name")
    assert found.mi["ratio"] == om.mutual_info(x, x + 0.5 * e)
    assert "infinite" in found.note["ratio"]
    assert found.kind[["lists", "essays"]].tolist() == ["unreadable", "categorical"]
    assert "list" in found.note["lists"]
    with pytest.raises(ValueError, match=r"target 'lists' holds.*choose another"):
        om.screen(table, "lists")


def test_rows_numbered_after_a_sort_are_identifiers_whatever_their_name(rng):
    for target in (np.sort(rng.normal(size=300)), np.repeat(["c", "a", "b"], 100)):
        assert first({"a": np.arange(300)}, target).kind == "identifier"


@pytest.mark.parametrize("categorical", [None, "title"])
def test_a_few_common_labels_among_thousands_of_rare_ones(rng, categorical):
    job = np.where(
        rng.random(5000) < 0.3, rng.integers(5, size=5000), rng.integers(5, 30_000, 5000)
    )
    income = np.where(job < 5, job - 2, 0) + rng.normal(size=5000)
    table = {"title": [f"job {code}" for code in job]}
    found = first(table, income, categorical=categorical)
    assert found.kind == "categorical"
    assert "rare labels were pooled" in found.note
    assert found.mi == pytest.approx(om.mutual_info(np.minimum(job, 5), income), abs=0.03)
    assert found.pvalue < 1e-20
    assert abs(first(table, rng.normal(size=5000), categorical=categorical).mi) < 0.03


def test_noise_with_many_levels_scores_nothing(rng):
    codes = np.c_[rng.zipf(1.2, (1000, 60)) % 10**6, rng.integers(150, size=(1000, 60))]
    for data in (codes, np.char.add("c", codes.astype(str))):
        for target in (rng.normal(size=1000), rng.random(1000) < 0.3):
            found = om.screen(data, target)
            assert abs(found.mi.mean()) < 0.01
            assert (found.pvalue <= 0.05).mean() <= 0.1


def test_integer_codes_score_as_text_would(rng):
    codes = rng.permutation(np.repeat(np.arange(100), 10))
    text = [f"class {code}" for code in codes]
    x = rng.normal(size=100)[codes] + rng.normal(size=1000)
    expected = om.mutual_info(text, x)
    assert expected == pytest.approx(0.33, abs=0.1)
    assert first({"class": codes}, x).mi == pytest.approx(expected, abs=1e-12)
    assert first({"x": x}, codes).mi == pytest.approx(expected, abs=1e-12)
    assert om.mutual_info(x, codes) == pytest.approx(expected, abs=1e-12)
    assert om.mutual_info(codes, x > 0) == pytest.approx(om.mutual_info(text, x > 0), abs=1e-12)
    assert first({"class": codes}, x, continuous="class").mi < expected / 2


@pytest.mark.parametrize("noise", [0.01, 1, 100])
def test_counts_stay_numbers(rng, noise):
    count = rng.integers(100, size=1000)
    y = count + 30 * noise * rng.normal(size=1000)
    assert om.mutual_info(count, y) == om.mutual_info(count, y, discrete=False)


def test_insignificant_columns_never_rank_above_significant_ones(rng):
    y = rng.normal(size=300)
    found = om.screen(np.c_[rng.normal(size=(300, 200)) + np.outer(y, np.arange(200) < 30) / 4], y)
    assert not found.mi.is_monotonic_decreasing
    assert (found.qvalue > 0.05).is_monotonic_increasing
    assert (found.pvalue > 0.05).is_monotonic_increasing


def test_two_text_classes_give_a_direction(rng):
    x = rng.normal(size=500)
    for sign in (1, -1):
        label = np.where(sign * x + rng.normal(size=500) > 0, "yes", "no")
        for target in (label, pd.Categorical(label, ["yes", "no"])):
            found = om.screen({"x": x}, target)
            assert found.attrs["positive_class"] == "yes"
            assert found.spearman[0] == om.screen({"x": x}, label == "yes").spearman[0]
            assert sign * found.spearman[0] > 0.4


def test_notes_on_grades_and_exact_rates(rng):
    grade, month = rng.integers(35, size=5000), rng.integers(3, size=5000)
    table = {
        "grade": [f"grade {code}" for code in grade],
        "month": np.array(["Jan", "Feb", "Mar"])[month],
        "curve": (grade - 17) ** 2 + 30 * rng.normal(size=5000),
    }
    rate = 5 + 0.7 * grade + 0.01 * ((month + grade) % 3)
    notes = om.screen(table, rate).set_index("name").note
    assert "may leak" in notes["grade"]
    assert "exact values only" in notes["month"]
    assert "exact" not in notes["grade"]
    assert notes["curve"] == ""
