"""From a scene to a Plotly figure, at one axis unit to the pixel."""

import textwrap
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.colors import sample_colorscale

from orbitmi._plots import text
from orbitmi._plots.orbits import wording
from orbitmi._plots.orbits.geometry import OrbitOptions
from orbitmi._plots.orbits.labels import Points
from orbitmi._plots.orbits.profile import Profile
from orbitmi._plots.orbits.scene import (
    BOLD_STRETCH,
    FLAG_MARGIN,
    GHOST_DIAMETER,
    HALF_HEIGHT,
    HALF_WIDTH,
    TARGET_DIAMETER,
    Label,
    Scene,
)
from orbitmi._plots.text import shorten
from orbitmi._plots.theme import Theme

type Spec = dict[str, Any]

SIZE_MEANINGS = {"gain": "gain when picked", "rinfo": "r_info"}

_HEADER = 62
_FOOTER = 72
_INSET = 16
_HEIGHT = 2 * HALF_HEIGHT + _HEADER + _FOOTER


def orbit_figure(
    scene: Scene, table: pd.DataFrame, profile: Profile, options: OrbitOptions, theme: Theme
) -> go.Figure:
    """Draw a scene."""
    shades = (scene.features["spearman"].fillna(0).clip(-1, 1) + 1) / 2
    colours = sample_colorscale([list(stop) for stop in theme.diverging], shades.tolist())
    traces = [
        *_backdrop(scene, options, theme),
        *_orbit_lines(scene, colours, theme),
        *_markers(scene, colours, _direction(profile), theme),
        *_legend_entries(scene, theme),
    ]
    annotations = [*_labels(scene, theme), *_captions(scene, table, profile, options, theme)]
    return go.Figure(traces, theme.layout() | _canvas(theme) | {"annotations": annotations})


def _canvas(theme: Theme) -> Spec:
    hidden = {"visible": False, "fixedrange": True}
    return {
        "width": 2 * HALF_WIDTH,
        "height": _HEIGHT,
        "autosize": False,
        "margin": {"l": 0, "r": 0, "t": 0, "b": 0, "autoexpand": False},
        "xaxis": hidden | {"range": [-HALF_WIDTH, HALF_WIDTH]},
        "yaxis": hidden | {"range": [-HALF_HEIGHT - _FOOTER, HALF_HEIGHT + _HEADER]},
        "hovermode": "closest",
        "dragmode": False,
        "showlegend": True,
        "legend": {
            "orientation": "h",
            "x": 0.013,
            "y": 0.008,
            "yanchor": "bottom",
            "font": {"color": theme.muted},
            "bgcolor": "rgba(0,0,0,0)",
            "itemclick": False,
            "itemdoubleclick": False,
        },
    }


def _trace(points: Points, mode: str, **style: Any) -> Spec:
    x, y = (
        [None if np.isnan(v) else round(v, 2) for v in a.tolist()]
        for a in (points.real, points.imag)
    )
    quiet = {"hoverinfo": "skip", "showlegend": False}
    return {"type": "scatter", "x": x, "y": y, "mode": mode, **quiet, **style}


def _lines(
    curves: Iterable[Points], colour: str, width: float, dash: str = "solid", **style: Any
) -> Spec:
    pen_up = np.array([complex(np.nan, np.nan)])
    points = np.concatenate([pen_up, *(part for curve in curves for part in (curve, pen_up))])
    line = {"color": colour, "width": width, "dash": dash, "simplify": False}
    return _trace(points[1:-1], "lines", line=line, **style)


def _backdrop(scene: Scene, options: OrbitOptions, theme: Theme) -> list[Spec]:
    outer = theme.disc if scene.chance is None else theme.zone
    traces = [_lines([scene.rim], theme.grid, 0, fill="toself", fillcolor=outer)]
    if scene.chance is not None:
        traces.append(_lines([scene.chance], theme.grid, 0, fill="toself", fillcolor=theme.disc))
    traces.append(_lines(scene.rings, theme.grid, 1, name="rings"))
    if scene.chance is not None:
        name = f"chance ({100 * options.confidence:g}%)"
        traces.append(_lines([scene.chance], theme.muted, 1, "4px,4px", name=name, showlegend=True))
    if scene.axis_break is not None:
        zigzag = scene.axis_break + np.array([-10 - 2j, -5 + 2j, -2j, 5 + 2j, 10 - 2j])
        traces.append(_lines([zigzag + 2.5j, zigzag - 2.5j], theme.muted, 1, name="axis break"))
    return traces


def _orbit_lines(scene: Scene, colours: list[str], theme: Theme) -> list[Spec]:
    traces = []
    for arc, band, marker, ghost, colour in zip(
        scene.arcs, scene.bands, scene.markers, scene.ghosts, colours, strict=True
    ):
        traces.append(_lines([arc], colour, 1.5, name="orbit", opacity=0.45))
        if not np.isnan(band).any():
            traces.append(_lines([band], colour, 7, name="band", opacity=0.35))
        if not np.isnan(ghost):
            traces.append(
                _lines([np.array([marker, ghost])], colour, 1.5, "2px,3px", name="tether")
            )
    traces.append(_lines(scene.leaders, theme.muted, 0.8, name="leaders"))
    return traces


def _direction(profile: Profile) -> str:
    """Return the title of the colour bar, which names the class that counts as up."""
    if "positive_class" not in profile.attrs:
        return "Spearman"
    positive = shorten(text.one_line(profile.attrs["positive_class"]), 11, 60)
    return text.literal(f"Spearman with “{positive}”")


def _markers(scene: Scene, colours: list[str], direction: str, theme: Theme) -> list[Spec]:
    features = scene.features
    rows = features.to_dict("records")
    names = [f"<b>{text.literal(shorten(text.one_line(row['name']), 13, 400))}</b>" for row in rows]
    tethered = np.flatnonzero(~np.isnan(scene.ghosts))
    flagged = features["reverses"].to_numpy(bool)
    symbols = np.select(
        [features["crosses_chance"], features["spearman"].isna()], ["diamond", "square"], "circle"
    )
    target = _trace(
        np.zeros(1, complex),
        "markers",
        name="target",
        marker={"size": TARGET_DIAMETER, "color": theme.target},
    )
    ghosts = _trace(
        scene.ghosts[tethered],
        "markers",
        name="ghosts",
        marker={
            "size": GHOST_DIAMETER - 1.5,
            "color": theme.disc,
            "line": {"color": [colours[i] for i in tethered], "width": 1.5},
        },
        customdata=features.index[tethered].tolist(),
        hovertext=[f"{names[i]}<br>correlation alone: {rows[i]['r_mono']:.3f}" for i in tethered],
        hoverinfo="text",
    )
    flags = _trace(
        scene.markers[flagged],
        "markers",
        name="flags",
        marker=_flag_style(theme) | {"size": (scene.diameters[flagged] + FLAG_MARGIN - 1).tolist()},
    )
    planets = _trace(
        scene.markers,
        "markers",
        name="features",
        marker={
            "size": scene.diameters.tolist(),
            "symbol": symbols.tolist(),
            "opacity": np.where(features["status"] == "signal", 1, 0.4).tolist(),
            "color": features["spearman"].fillna(0).tolist(),
            "line": {"color": theme.disc, "width": 1},
            **_colour_scale(direction, theme, shown=bool(features["spearman"].notna().any())),
        },
        customdata=features.index.tolist(),
        hovertext=[_hover(name, wording.facts(row)) for name, row in zip(names, rows, strict=True)],
        hoverinfo="text",
    )
    return [target, ghosts, flags, planets]


def _hover(name: str, facts: list[str]) -> str:
    wrapped = (text.literal(line) for fact in facts for line in textwrap.wrap(fact, 56))
    return "<br>".join([name, *wrapped])


def _flag_style(theme: Theme) -> Spec:
    return {"symbol": "circle-open", "color": theme.flag, "opacity": 1, "line": {"width": 2}}


def _colour_scale(title: str, theme: Theme, *, shown: bool) -> Spec:
    font = {"size": 11, "color": theme.muted}
    return {
        "colorscale": theme.diverging,
        "cmin": -1,
        "cmax": 1,
        "showscale": shown,
        "colorbar": {
            "orientation": "h",
            "title": {"text": title, "side": "top", "font": font},
            "x": 0.99,
            "xanchor": "right",
            "y": 0.024,
            "yanchor": "bottom",
            "len": 130,
            "lenmode": "pixels",
            "thickness": 8,
            "outlinewidth": 0,
            "ypad": 0,
            "tickvals": [-1, 0, 1],
            "ticktext": ["−1", "0", "+1"],
            "tickfont": font,
        },
    }


def _legend_entries(scene: Scene, theme: Theme) -> list[Spec]:
    """Return a legend entry in grey for each kind of mark in the scene."""
    features = scene.features
    entries: list[tuple[str, Any, Spec]] = [
        ("correlation alone", ~np.isnan(scene.ghosts), {"symbol": "circle-open"}),
        ("no direction", features["spearman"].isna(), {"symbol": "square"}),
        (
            "interval",
            ~np.isnan(scene.bands),
            {"symbol": "line-ew-open", "opacity": 0.4, "line": {"width": 6}},
        ),
        ("may be chance", features["crosses_chance"], {"symbol": "diamond"}),
        ("reverses", features["reverses"], _flag_style(theme) | {"size": 12}),
    ]
    nowhere = np.array([complex(np.nan, np.nan)])
    base = {"color": theme.muted, "size": 9}
    return [
        _trace(nowhere, "markers", name=name, marker=base | style, showlegend=True)
        for name, present, style in entries
        if present.any()
    ]


def _note(words: str, at: complex, name: str, font: Spec, **style: Any) -> Spec:
    return {
        "text": text.literal(words),
        "x": round(at.real, 2),
        "y": round(at.imag, 2),
        "xanchor": "center",
        "yanchor": "middle",
        "name": name,
        "font": font,
        "showarrow": False,
        "borderpad": 0,
        "borderwidth": 0,
        **style,
    }


def _labels(scene: Scene, theme: Theme) -> list[Spec]:
    # A halo keeps text legible over rings and arcs without a box that would cut them off.
    offsets = ("1px 0", "-1px 0", "0 1px", "0 -1px", "0 0", "0 0")
    halo = ", ".join(f"{offset} 2px {theme.disc}" for offset in offsets)

    def draw(label: Label, name: str, **font: Any) -> Spec:
        return _note(
            label.text, label.centre, name, {"size": label.font_size, "shadow": halo, **font}
        )

    return [
        draw(scene.target_label, "target", weight="bold"),
        *(draw(label, "ring", color=theme.muted) for label in scene.ring_labels),
        *(
            draw(label, f"feature {label.feature}") | {"captureevents": True}
            for label in scene.labels
        ),
    ]


def _captions(
    scene: Scene, table: pd.DataFrame, profile: Profile, options: OrbitOptions, theme: Theme
) -> list[Spec]:
    guide = [text.counted(profile.n_rows, "row")]
    if scene.features.empty:
        guide.append("no column is significantly associated with it")
    else:
        guide += ["closer is stronger (rings: r_info)", "neighbours are most alike"]
        if options.size in SIZE_MEANINGS:
            guide.append(f"size: {SIZE_MEANINGS[options.size]}")
        if options.selection:
            guide.append("numbers: pick order")

    def caption(words: str, y: float, **font: Any) -> Spec:
        room = 2 * (HALF_WIDTH - _INSET) / (BOLD_STRETCH if "weight" in font else 1)
        fitted = shorten(words, font["size"], room)
        return _note(fitted, complex(_INSET - HALF_WIDTH, y), "caption", font, xanchor="left")

    captions = [
        caption(wording.title(profile), HALF_HEIGHT + 40, size=18, weight="bold"),
        caption(" · ".join(guide), HALF_HEIGHT + 16, size=12, color=theme.muted),
    ]
    if left_out := wording.left_out(table):
        captions.append(caption(left_out, -HALF_HEIGHT - 14, size=12))
    return captions
