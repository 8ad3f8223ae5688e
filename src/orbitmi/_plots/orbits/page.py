"""The offline page: the files in ``assets``, Plotly's script and the data, in one document."""

import dataclasses
import html
import json
from collections.abc import Hashable, Mapping
from importlib import resources
from string import Template
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from orbitmi._choices import PageTheme, ThemeName
from orbitmi._plots import text
from orbitmi._plots.orbits import wording
from orbitmi._plots.orbits.details import Details
from orbitmi._plots.orbits.figure import SIZE_MEANINGS
from orbitmi._plots.orbits.findings import findings, gains_chart, summary
from orbitmi._plots.orbits.geometry import OrbitOptions
from orbitmi._plots.orbits.profile import Profile
from orbitmi._plots.orbits.response import Response
from orbitmi._plots.theme import THEMES

# These bound the size of the file, whatever the size of the table.
_MAX_LISTED = 25_000
_MAX_PLOTTED = 300
_POINTS_IF_DRAWN = 2000
_POINTS_OTHERWISE = 400

_COLUMNS = [
    *("name", "kind", "n", "r_info", "r_low", "r_high", "chance", "mi", "pearson", "spearman"),
    *("nonlinearity", "qvalue", "pick", "gain", "reason", "note"),
]


def render_page(
    figures: Mapping[ThemeName, go.Figure],
    table: pd.DataFrame,
    profile: Profile,
    options: OrbitOptions,
    theme: PageTheme,
) -> str:
    """Return the page, given the figure in each theme."""
    response = Response(profile)
    details = Details(profile, response)
    found = list(findings(table, profile, response))
    first = table["drawn"] | table.index.isin([row for part in found for row, _ in part.items])
    listed, plotted = (_with_strongest(table, first, most) for most in (_MAX_LISTED, _MAX_PLOTTED))
    data = {
        "theme": theme,
        "themes": {
            name: {
                "colours": dataclasses.asdict(THEMES[name]),
                "layout": THEMES[name].layout(),
                "figure": json.loads(figure.to_json()),
            }
            for name, figure in figures.items()
        },
        "findings": [part._asdict() for part in found],
        "level": 1 - options.confidence,
        "gains": gains_chart(table, profile),
        "columns": ["position", *_COLUMNS],
        "rows": _rows(listed),
        "details": {
            position: _detail(position, row, details)
            for position, row in zip(plotted.index, plotted.to_dict("records"), strict=True)
        },
    }
    extent = text.counted(len(table), "column")
    if len(listed) < len(table):
        extent = f"{len(listed):,} of {extent}; to_df() has them all"
    return Template(_asset("page.html")).substitute(
        title=html.escape(wording.title(profile)),
        summary=html.escape(summary(table, profile, response)),
        extent=extent,
        confidence=f"{100 * options.confidence:g}%",
        size=SIZE_MEANINGS.get(options.size, "nothing here: all markers are alike"),
        style=_asset("page.css"),
        plotly=get_plotlyjs(),
        # With no "<" left, no name can close the script element or open a comment in it.
        data=json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c"),
        script=_asset("page.js"),
    )


def _asset(name: str) -> str:
    return (resources.files("orbitmi._plots.orbits") / "assets" / name).read_text(encoding="utf-8")


def _with_strongest(table: pd.DataFrame, first: pd.Series, most: int) -> pd.DataFrame:
    """Return the features marked `first`, and the strongest of the rest up to `most` in all."""
    return table.loc[first | ((~first).cumsum() <= most - int(first.sum()))]


def _rows(table: pd.DataFrame) -> list[list[Any]]:
    remarks = zip(table["reverses"], table["note"], strict=True)
    shown = table.assign(
        name=[text.one_line(name) for name in table["name"]],
        pick=table["pick"].where(table["selected"]).astype("Int64"),
        gain=table["gain"].where(table["selected"]),
        reason=table["reason"].map(text.one_line),
        note=[
            "; ".join(filter(None, ["reverses within groups" * reverses, text.one_line(note)]))
            for reverses, note in remarks
        ],
    )
    return [list(map(_cell, row)) for row in shown[_COLUMNS].itertuples()]


def _cell(value: Any) -> Any:
    if pd.isna(value):
        return None
    if isinstance(value, float):
        return float(f"{value:.6g}") if np.isfinite(value) else None
    return value if isinstance(value, str) else int(value)


def _detail(position: int, row: Mapping[Hashable, Any], details: Details) -> dict[str, Any]:
    points = _POINTS_IF_DRAWN if row["drawn"] else _POINTS_OTHERWISE
    return {
        "facts": wording.facts(row),
        "plot": None if row["status"] == "skipped" else details.plot(position, points),
    }
