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
from orbitmi._plots.orbits.geometry import OrbitOptions
from orbitmi._plots.orbits.profile import Profile
from orbitmi._plots.theme import THEMES

# These bound the size of the file, whatever the size of the table.
_MAX_LISTED = 300
_POINTS_IF_DRAWN = 2000
_POINTS_OTHERWISE = 400

_NUMBERS = (
    *("n", "r_info", "r_low", "r_high", "chance", "relevance", "mi", "pearson", "spearman"),
    *("nonlinearity", "qvalue", "pick", "gain"),
)


def render_page(
    figures: Mapping[ThemeName, go.Figure],
    table: pd.DataFrame,
    profile: Profile,
    options: OrbitOptions,
    theme: PageTheme,
) -> str:
    """Return the page, given the figure in each theme."""
    listed = _listed(table)
    details = Details(profile)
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
        "features": [
            _feature(position, row, details)
            for position, row in zip(listed.index, listed.to_dict("records"), strict=True)
        ],
    }
    extent = text.counted(len(table), "feature")
    if len(listed) < len(table):
        extent = f"{len(listed):,} of {extent}; to_df() has them all"
    return Template(_asset("page.html")).substitute(
        title=html.escape(wording.title(profile)),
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


def _listed(table: pd.DataFrame) -> pd.DataFrame:
    """Return the drawn features and the strongest of the rest."""
    drawn = table["drawn"].to_numpy(bool)
    room = np.cumsum(~drawn) <= _MAX_LISTED - np.count_nonzero(drawn)
    return table.take(np.flatnonzero(drawn | room))


def _feature(position: int, row: Mapping[Hashable, Any], details: Details) -> dict[str, Any]:
    points = _POINTS_IF_DRAWN if row["drawn"] else _POINTS_OTHERWISE
    remarks = ["reverses within groups" if row["reverses"] else "", text.one_line(row["note"])]
    return {
        "position": position,
        "name": text.one_line(row["name"]),
        "kind": row["kind"],
        "status": row["status"],
        "selected": "yes" if row["selected"] else "",
        "note": "; ".join(filter(None, remarks)),
        **{column: None if pd.isna(row[column]) else row[column] for column in _NUMBERS},
        "facts": wording.facts(row),
        "plot": None if row["status"] == "skipped" else details.plot(position, points),
    }
