"""What the page says and plots, checked against pandas."""

import json
import re

import numpy as np
import pandas as pd
import pytest

from orbitmi import datasets, orbits


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    up, curve, noise = rng.normal(size=(3, 900))
    label = rng.choice(["a", "b", "c"], 900)
    y = 2 * up + curve**2 + 2.0 * (label == "b") - (label == "a") + 0.2 * noise
    gappy = np.where((y > 2) & (rng.random(900) < 0.6), np.nan, rng.normal(size=900))
    return pd.DataFrame({"y": y, "up": up, "curve": curve, "label": label, "gappy": gappy})


class Report:
    def __init__(self, page):
        self.data = json.loads(re.search(r'<script id="data"[^>]*>(.*?)</script>', page)[1])
        self.lead = re.search(r'<p class="lead">(.*?)</p>', page)[1]
        self.names = {row[0]: row[1] for row in self.data["rows"]}
        self.plots = {self.names[int(at)]: d["plot"] for at, d in self.data["details"].items()}
        self.findings = {
            finding["topic"]: {self.names[at]: words for at, words in finding["items"]}
            for finding in self.data["findings"]
        }


@pytest.fixture
def report(tmp_path):
    def write(*arguments, **options):
        path = orbits(*arguments, **options).to_html(tmp_path / "page.html")
        return Report(path.read_text("utf-8"))

    return write


def ticks(plot, axis):
    return [tick.partition(", n = ")[0] for tick in plot["layout"][axis]["ticktext"]]


def test_findings(report, table):
    found = report(table, "y").findings
    assert found["leaks"] == {}
    assert found["strongest"]["up"].endswith("y rises with higher values")
    assert found["strongest"]["curve"].endswith("not a simple rise or fall")
    low, _, high = table.groupby("label")["y"].mean().sort_values().map("{:.2f}".format)
    assert found["strongest"]["label"].endswith(
        f"from {low} for “a” to {high} for “b”".replace("-", "−")
    )
    assert list(found["curves"]) == ["curve"]
    missing = table["gappy"].isna()
    assert list(found["gaps"]) == ["gappy"]
    assert f"missing in {missing.sum()} rows" in found["gaps"]["gappy"]
    assert f"is {table.y[missing].mean():.2f} there" in found["gaps"]["gappy"]


def test_gaps_at_random_are_no_finding(report, table):
    holes = np.random.default_rng(1).random(900) < 0.3
    assert report(table.assign(gappy=table["up"].mask(holes)), "y").findings["gaps"] == {}


def test_a_leak_and_a_reversal_are_named(report):
    titanic = report(datasets.load_titanic(), "survived").findings
    assert list(titanic["leaks"]) == ["alive"]
    assert titanic["strongest"]["alive"].endswith("from 0% for “no” to 100% for “yes”")
    penguins = report(datasets.load_penguins(), "body_mass_g", given="species")
    assert list(penguins.findings["reversals"]) == ["bill_depth_mm"]
    assert "for lack of body_mass_g: 2 rows" in penguins.lead


@pytest.mark.parametrize("method", ["cmi", "mrmr"])
def test_the_chart_has_the_gain_of_each_pick(report, table, method):
    picks = orbits(table, "y", method=method).selection().query("selected")
    page = report(table, "y", method=method)
    (bars,) = page.data["gains"]["data"]
    assert list(page.findings["selected"]) == picks["name"].tolist()
    assert bars["x"] == picks["gain"].tolist()
    stairs = picks["gain"].cumsum() - picks["gain"]
    np.testing.assert_allclose(bars["base"], stairs if method == "cmi" else 0, atol=1e-12)


def test_numbers_have_their_means_by_bin_and_their_missing_rows(report, table):
    plot = report(table, "y").plots["gappy"]
    points, line, box, mean = plot["data"]
    missing = table["gappy"].isna()
    assert plot["caption"].startswith(f"All 900 rows; gappy is missing in {missing.sum()}.")
    assert len(points["x"]) == (~missing).sum()
    by_bin = table.groupby(pd.qcut(table["gappy"], 10))["y"].mean()
    np.testing.assert_allclose(line["y"], by_bin, atol=1e-3)
    assert box["median"] == [pytest.approx(table.y[missing].median(), abs=1e-3)]
    assert mean["y"] == [pytest.approx(table.y[missing].mean(), abs=1e-3)]


def test_levels_are_in_order_of_effect_and_pooling_is_told(report, table):
    town = np.random.default_rng(0).geometric(0.08, 900).astype(str)
    plots = report(table.assign(town=town), "y", categorical="town").plots
    assert ticks(plots["label"], "yaxis") == ["b", "c", "a"]
    medians = table.groupby("label")["y"].median()[["b", "c", "a"]]
    np.testing.assert_allclose(plots["label"]["data"][0]["median"], medians, atol=1e-3)
    assert "pooled" not in plots["label"]["caption"]
    pooled = len(set(town)) - 29
    assert f"The {pooled} rarest levels of town are pooled." in plots["town"]["caption"]
    assert ticks(plots["town"], "yaxis")[-1] == f"({pooled} others)"
    assert (np.diff(plots["town"]["data"][-1]["x"][:-1]) <= 0).all()


def test_two_classes_give_a_rate_that_agrees_with_the_sign(report, table):
    frame = table.assign(y=np.where(table["y"] > 2, "sold", "kept"))
    positive = orbits(frame, "y").to_df().attrs["positive_class"]
    page = report(frame, "y")
    plot = page.plots["gappy"]
    bins = pd.qcut(frame["gappy"], 10, labels=False)
    rates = (frame["y"] == positive).groupby(bins, dropna=False).mean()
    np.testing.assert_allclose(plot["data"][0]["y"], rates, atol=1e-6)
    assert ticks(plot, "xaxis")[-1] == "(missing)"
    assert (
        f"y = {positive} {'rises' if positive == 'sold' else 'falls'}"
        in page.findings["strongest"]["up"]
    )


def test_several_classes_give_shares(report, table):
    page = report(table.assign(high=table["y"] > 1), "label")
    assert page.findings["strongest"]["y"].endswith("highest in “b”, lowest in “a”")
    plot = page.plots["high"]
    shares = pd.crosstab(table["y"] > 1, table["label"], normalize="index")
    assert ticks(plot, "xaxis") == ["False", "True"]
    for bar in plot["data"]:
        np.testing.assert_allclose(bar["y"], shares[bar["name"]], atol=1e-6)


def test_a_long_table_is_sampled_for_points_only(report):
    x, noise = np.random.default_rng(1).normal(size=(2, 5000))
    y = np.where(np.arange(5000) < 100, np.nan, x + noise)
    plot = report({"x": 1e9 + x, "y": y}, "y").plots["x"]
    assert plot["caption"].startswith("4,900 of 5,000 rows (the rest lack y).")
    assert plot["caption"].endswith("a random sample of 2,000.")
    points, line = plot["data"]
    assert len(points["x"]) == 2000
    assert np.corrcoef(points["x"], points["y"])[0, 1] > 0.65
    assert np.mean(line["y"]) == pytest.approx(np.nanmean(y), abs=1e-3)


@pytest.mark.parametrize(("missing", "start"), [("informative", "All 900"), ("drop", "850 of 900")])
def test_points_are_split_by_the_given_column(report, table, missing, start):
    label = table["label"].mask(table.index < 50)
    plot = report(table.assign(label=label), "y", given="label", missing=missing).plots["up"]
    sizes = {t["name"]: len(t["x"]) for t in plot["data"] if t["mode"] == "markers"}
    groups = label.dropna() if missing == "drop" else label.fillna("(missing)")
    assert sizes == groups.value_counts().to_dict()
    assert plot["caption"].startswith(start)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "target", ["y", "when", "high", "label", "grade", "huge", "endless", ["y", "label"]], ids=str
)
def test_every_kind_of_column_against_every_kind_of_target(report, table, target):
    up = table["up"][:200]
    frame = table[:200].assign(
        when=pd.to_datetime(up * 1e6, unit="s").mask(up > 1),
        high=table["y"] > 1,
        grade=pd.cut(up, 40),
        huge=up * 1e300,
        tiny=up * 1e-300,
        endless=up.mask(up > 2, np.inf),
        yes_or_empty=pd.Series("yes", up.index).mask(up > 0),
        empty=np.nan,
    )
    plots = report(frame, target, method="mrmr").plots
    assert [name for name, plot in plots.items() if plot is None] == ["empty"]
    assert ticks(plots["yes_or_empty"], "yaxis") == ["yes", "(missing)"]
    if target == "y":
        assert plots["when"]["layout"]["xaxis"]["type"] == "date"
