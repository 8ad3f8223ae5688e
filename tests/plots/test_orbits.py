"""The orbit plot, short of a browser: quantities, layout and figure."""

import itertools
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from orbitmi import datasets, orbits, screen, select_features
from orbitmi._choices import AngleLayout, words
from orbitmi._plots.orbits.angles import feature_angles
from orbitmi._plots.orbits.axis import RadialAxis
from orbitmi._plots.orbits.labels import boxes_around, place_labels, touching
from orbitmi._plots.text import shorten, text_width

ENGINE = {"weight", "displacement", "cylinders", "horsepower"}


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    up, down, curve, noise, jitter = rng.normal(size=(5, 800))
    label = rng.choice(["a", "b", "c"], 800)
    y = 1.5 * up - down + curve**2 + 2.0 * (label == "b") + 0.2 * rng.normal(size=800)
    columns = {"y": y, "up": up, "copy": up + 0.02 * jitter, "down": down, "curve": curve}
    extras = {"label": label, "noise": noise, "id": [f"row {i}" for i in range(800)], "one": 1}
    return pd.DataFrame(columns | extras)


@pytest.fixture(scope="module")
def system(table):
    return orbits(table, "y", selection=True, uncertainty=True)


def trace(figure, name):
    return next(figure.select_traces({"name": name}))


def points(figure, name):
    found = trace(figure, name)
    return np.array(found.x, float) + 1j * np.array(found.y, float)


def notes(figure, kind):
    return [note.text for note in figure.layout.annotations if note.name.startswith(kind)]


def drawn(system):
    return system.to_df().query("drawn").set_index("name")


def side_by_side(angles, members):
    ring = [name in members for name in angles.sort_values().index]
    return sum(a != b for a, b in zip(ring, ring[1:] + ring[:1], strict=True)) <= 2


@pytest.mark.parametrize(
    ("argument", "value", "remedy"),
    [
        ("angle_layout", "round", "'spread', 'ordered', 'embed'"),
        ("scale", "log", "'info', 'linear'"),
        ("size", 3, "'gain', 'rinfo', 'uniform'"),
        ("max_features", 0, "1 to 300"),
    ],
)
def test_options_are_checked_before_the_data(argument, value, remedy):
    with pytest.raises(ValueError, match=argument) as error:
        orbits(None, **{argument: value})
    assert repr(value) in str(error.value)
    assert remedy in str(error.value)


def test_an_unknown_theme_writes_nothing(system, tmp_path):
    with pytest.raises(ValueError, match=r"theme='sepia'.*'auto', 'light', 'dark'"):
        system.to_html(tmp_path / "page.html", theme="sepia")
    assert not list(tmp_path.iterdir())


def test_every_feature_is_listed_and_only_signals_are_drawn(system):
    frame = system.to_df().set_index("name")
    signals = dict.fromkeys(["up", "copy", "down", "curve", "label"], "signal")
    assert frame["status"].to_dict() == signals | {
        "noise": "noise",
        "id": "skipped",
        "one": "skipped",
    }
    assert frame["drawn"].equals(frame["status"] == "signal")
    assert frame["angle"].notna().equals(frame["drawn"])
    assert "1 noise column (noise)" in notes(system.figure(), "caption")[-1]
    pd.testing.assert_frame_equal(pd.DataFrame(system.table()), system.to_df(), check_dtype=False)


def test_results_are_copies(system):
    frame = system.to_df()
    frame["radius"] = -1.0
    assert (drawn(system)["radius"] > 0).all()


def test_selection_is_in_pick_order_and_numbers_the_selected(system):
    walk = system.selection()
    assert list(walk) == ["pick", "name", "relevance", "redundancy", "gain", "selected", "reason"]
    assert walk["pick"].is_monotonic_increasing
    numbered = {text for text in notes(system.figure(), "feature") if text[0].isdigit()}
    assert numbered == {f"{row.pick}. {row.name}" for row in walk[walk.selected].itertuples()}
    assert len(numbered) == 4


def test_radius_follows_the_scale(system, table):
    info, linear = drawn(system), drawn(orbits(table, "y", scale="linear"))
    np.testing.assert_allclose(info["radius"], np.exp(-info["mi"]))
    np.testing.assert_allclose(linear["radius"], 1 - linear["r_info"])


def test_markers_stand_at_their_angle_and_in_order_of_strength(system):
    markers, frame = points(system.figure(), "features"), drawn(system)
    np.testing.assert_allclose(markers / abs(markers), np.exp(1j * frame["angle"]), atol=1e-3)
    assert (np.diff(abs(markers)) >= 0).all()


@pytest.mark.parametrize("size", ["gain", "rinfo", "uniform"])
def test_marker_size(table, size):
    system = orbits(table, "y", size=size)
    frame = drawn(system)
    weight = {"gain": frame["gain"].clip(lower=0), "rinfo": frame["r_info"], "uniform": np.ones(5)}
    np.testing.assert_allclose(frame["size"], weight[size] / weight[size].max())
    diameters = np.array(trace(system.figure(), "features").marker.size)
    assert (np.sign(np.diff(diameters)) == np.sign(np.diff(frame["size"]))).all()


def test_colour_is_direction_and_labels_have_none(system):
    marker, names = trace(system.figure(), "features").marker, drawn(system).index
    colour = dict(zip(names, marker.color, strict=True))
    assert colour["down"] < colour["label"] == 0 < colour["up"]
    assert marker.symbol[names.get_loc("label")] == "square"


def test_a_parabola_has_a_ghost_further_out_and_an_open_arc(system):
    figure, frame = system.figure(), drawn(system)
    i = frame.index.get_loc("curve")
    marker = points(figure, "features")[i]
    ghost = points(figure, "ghosts")[trace(figure, "ghosts").customdata.index(i)]
    assert frame["apastron"].iloc[i] > frame["radius"].iloc[i]
    assert abs(ghost) > abs(marker) + 30
    assert np.angle(ghost / marker) == pytest.approx(0, abs=1e-3)
    arc = list(figure.select_traces({"name": "orbit"}))[i]
    reach = np.hypot(arc.x, arc.y)
    assert reach.min() == pytest.approx(abs(marker), abs=0.02)
    assert abs(marker) + 1 < reach.max() <= abs(ghost)


def test_bands_and_diamonds(table):
    system = orbits(table, "y", uncertainty=True, show_noise=True)
    figure, frame = system.figure(), drawn(system)
    bands = [np.hypot(band.x, band.y) for band in figure.select_traces({"name": "band"})]
    for (low, high), marker in zip(bands, points(figure, "features"), strict=True):
        assert high - 0.02 <= abs(marker) <= low + 0.02
    diamonds = frame.index[np.array(trace(figure, "features").marker.symbol) == "diamond"]
    assert "noise" in diamonds
    assert "up" not in diamonds


def test_calibration_adds_a_boundary_and_moves_nothing(table):
    with_it, without = orbits(table, "y", confidence=0.9), orbits(table, "y", calibrate=False)
    assert "chance (90%)" in [trace.name for trace in with_it.figure().data]
    assert not any("chance" in (trace.name or "") for trace in without.figure().data)
    np.testing.assert_array_equal(with_it.to_df()["radius"], without.to_df()["radius"])


def test_max_features_prefers_selected_features_to_copies(table):
    system = orbits(table, "y", max_features=4)
    assert drawn(system)["selected"].tolist() == [True] * 4
    assert "1 more significant column" in notes(system.figure(), "caption")[-1]


def test_nothing_significant(table):
    figure = orbits(table[["y", "noise", "id"]], "y").figure()
    assert not notes(figure, "feature")
    assert "no column is significantly" in notes(figure, "caption")[1]


def test_one_feature_of_an_array(table):
    system = orbits(table[["y", "up"]].to_numpy(), 0)
    assert system.target == 0
    assert notes(system.figure(), "feature") == ["1"]


def test_automatic_and_categorical_targets(table):
    assert orbits(table).target in {"y", "up", "copy"}
    system = orbits(table, "label")
    assert drawn(system).query("significant").index.tolist() == ["y"]
    assert "noise" not in drawn(system).index
    assert not trace(system.figure(), "features").marker.showscale


@pytest.mark.parametrize("layout", words(AngleLayout))
def test_mpg_engine_columns_sit_side_by_side(layout):
    # As a series, origin is close enough to displacement for "embed" to put it among them.
    rows = "independent" if layout == "embed" else "auto"
    system = orbits(datasets.load_mpg(), "mpg", angle_layout=layout, rows=rows)
    assert side_by_side(drawn(system)["angle"], ENGINE)


def test_penguin_bill_depth_has_a_tether_and_reverses_within_species():
    penguins = datasets.load_penguins()
    depth = drawn(orbits(penguins, "body_mass_g")).loc["bill_depth_mm"]
    assert depth["apastron"] > depth["radius"]
    figure = orbits(penguins, "body_mass_g", given="species").figure()
    assert [text for text in notes(figure, "feature") if "reverses" in text] == [
        "bill_depth_mm (reverses)"
    ]
    assert len(points(figure, "flags")) == 1


def test_titanic_keeps_its_rows_and_its_weak_features_apart():
    system = orbits(datasets.load_titanic(), "survived")
    assert system.n_rows == 891
    reach = pd.Series(abs(points(system.figure(), "features")), drawn(system).index)
    assert np.ptp(reach.drop("alive")) > 120


@pytest.mark.parametrize("layout", ["spread", "ordered"])
@pytest.mark.parametrize("seed", range(5))
def test_every_redundant_group_is_one_run(layout, seed):
    rng = np.random.default_rng(seed)
    group = rng.integers(6, size=24)
    similarity = np.where(group == group[:, None], 0.8, 0.1) + rng.uniform(0, 0.1, (24, 24))
    angles = pd.Series(feature_angles(similarity, layout))
    assert all(side_by_side(angles, set(np.flatnonzero(group == g))) for g in range(6))
    gaps = np.diff(np.sort((angles - np.pi / 2) % (2 * np.pi)))
    assert gaps.min() > np.radians(9)
    assert (np.ptp(gaps) < 1e-9) == (layout == "ordered")


@pytest.mark.parametrize("layout", words(AngleLayout))
@pytest.mark.parametrize("count", [0, 1, 2, 5])
@pytest.mark.parametrize("value", [0.0, 1.0, np.nan])
def test_angles_of_degenerate_matrices(layout, count, value):
    angles = feature_angles(np.full((count, count), value), layout)
    assert angles.shape == (count,)
    assert ((angles >= 0) & (angles <= 2 * np.pi)).all()


@pytest.mark.parametrize("scale", ["info", "linear"])
@pytest.mark.parametrize(
    "r", [[0.9, 0.7, 0.5], [0.03, 0.02, 0.01], [0.999, 0.12, 0.08, 0.05], [1.0], [0.9, 0, 0, 0]]
)
def test_the_axis_fits_the_data_and_its_rings_tell_the_truth(scale, r):
    axis = RadialAxis.fit(np.array(r), max(r), scale, 100, 300)
    assert 100 <= axis(max(r)) <= 115
    assert axis(0) == 300
    assert (np.diff(axis(sorted(set(r)))) < -10).all()
    rings = axis.rings()
    assert len(rings) >= 4
    np.testing.assert_allclose(axis(list(rings)), list(rings.values()))


def test_labels_of_coincident_markers_touch_nothing():
    markers, widths = np.repeat([100 + 0j, 110 + 20j], 15), np.linspace(30, 150, 30)
    placements = place_labels(
        markers,
        np.full(30, 16.0),
        widths,
        15,
        obstacles=np.empty((0, 4)),
        lines=np.empty(0, complex),
        bounds=np.array([-400, -320, 400, 320]),
    )
    boxes = boxes_around(np.array([placement.centre for placement in placements]), widths, 15)
    assert not touching(boxes, boxes_around(markers, 16, 16), 0).any()
    assert not any(touching(a, b[None], 0) for a, b in itertools.combinations(boxes, 2))
    assert sum(placement.leader is not None for placement in placements) >= 25


def test_long_names_keep_both_ends():
    short = shorten("sensor_" + "x" * 500 + "_17", 12, 150)
    assert re.fullmatch(r"sensor_x*…x*_17", short)
    assert text_width(short, 12) <= 150


def test_the_first_picks_are_drawn_though_others_are_stronger():
    rng = np.random.default_rng(0)
    a, b, noise = rng.normal(size=(3, 1000))
    copies = {f"a{i}": a + 0.01 * rng.normal(size=1000) for i in range(5)}
    frame = orbits(copies | {"b": b}, 3 * a + b + 0.3 * noise, max_features=2).to_df()
    assert sorted(frame.query("drawn")["pick"]) == [1, 2]
    assert "b" in set(frame.query("drawn")["name"])


def test_the_parents_of_an_exclusive_or_are_drawn():
    columns = np.random.default_rng(0).normal(size=(1000, 4))
    system = orbits(columns, (columns[:, 1] > 0) ^ (columns[:, 2] > 0))
    assert set(drawn(system).index) == {1, 2}


@pytest.mark.parametrize(
    "options",
    [
        {"method": "mrmr", "exclude": "alive"},
        {"missing": "drop", "given": "sex", "exclude": ["alive", "who"]},
        {"rows": "series", "window": 3},
        {"groups": np.arange(891) // 9},
    ],
    ids=lambda options: "-".join(options),
)
def test_the_numbers_are_those_of_screen_and_select_features(options):
    titanic = datasets.load_titanic()[["survived", "alive", "who", "sex", "age", "fare", "deck"]]
    system = orbits(titanic, "survived", **options)
    picks = select_features(titanic, "survived", **options)
    pd.testing.assert_frame_equal(system.selection(), picks)
    screened = screen(titanic, "survived", **{k: v for k, v in options.items() if k != "method"})
    pd.testing.assert_frame_equal(system.to_df()[screened.columns], screened)


def test_correlations_hold_their_level_given_a_close_common_cause():
    z, *noise = np.random.default_rng(0).normal(size=(62, 1000))
    y, *columns = z + 0.05 * np.array(noise)
    frame = orbits(np.transpose(columns), y, given=z, method="mrmr", calibrate=False).to_df()
    assert frame[["spearman_sig", "pearson_sig"]].sum().max() <= 8
    assert frame["reverses"].sum() <= 5


def test_a_notebook_gets_the_figure(system, monkeypatch):
    import plotly.io as pio

    monkeypatch.setattr(pio.renderers, "default", "plotly_mimetype")
    monkeypatch.setattr(pio.renderers, "render_on_display", True)
    shown = system._repr_mimebundle_()["application/vnd.plotly.v1+json"]
    assert shown["data"][0]["x"] == list(system.figure().data[0].x)


def test_plotly_loads_only_for_a_figure():
    code = (
        "import sys, orbitmi as om; om.orbits(om.datasets.load_tips(), 'tip').to_df();"
        "print('plotly' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
