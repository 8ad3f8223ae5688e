"""The heat map of a mutual information matrix."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from orbitmi._choices import ThemeName
from orbitmi._plots.clusters import cluster_order
from orbitmi._plots.text import literal, one_line, shorten
from orbitmi._plots.theme import get_theme

_MAX_ANNOTATED = 15
_MAX_TICKS = 60


def plot_matrix(
    frame: pd.DataFrame, *, cluster: bool = True, theme: ThemeName = "light"
) -> go.Figure:
    """Draw a mutual information matrix as a heat map.

    The diagonal is left blank: a column's entropy there would take up the colour scale.

    Parameters
    ----------
    frame : pandas.DataFrame
        A result of `mutual_info_matrix`.
    cluster : bool
        Reorder the columns so that dependent ones form blocks.
    theme : {"light", "dark"}

    Returns
    -------
    plotly.graph_objects.Figure
    """
    palette = get_theme(theme)
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"frame must come from mutual_info_matrix; got a {type(frame).__name__}")
    if frame.empty or not frame.index.equals(frame.columns):
        raise ValueError(
            "frame must have the same names on its rows and columns, as from mutual_info_matrix; "
            f"got shape {frame.shape}"
        )
    values = frame.to_numpy(dtype=float, copy=True)
    np.fill_diagonal(values, np.nan)
    largest = values[np.isfinite(values)].max(initial=0) or 1.0
    count = len(values)
    order = cluster_order(values / largest) if cluster else np.arange(count)
    values = values[np.ix_(order, order)]
    names = [literal(shorten(one_line(name), 12, 170)) for name in frame.columns[order]]

    heatmap = go.Heatmap(
        z=values,
        # Names are not coordinates: Plotly would merge equal ones and read "2001" as a number.
        text=[[f"{row} and {column}" for column in names] for row in names],
        hovertemplate="%{text}<br>MI %{z:.3f}<extra></extra>",
        hoverongaps=False,
        zmin=0,
        zmax=largest,
        colorscale=[(0, palette.disc), (1, palette.negative)],
        colorbar={"title": {"text": "MI"}, "thickness": 12, "outlinewidth": 0},
    )
    if count <= _MAX_ANNOTATED:
        heatmap.update(texttemplate="%{z:.2f}", textfont={"size": 11}, xgap=1, ygap=1)
    step = -(-count // _MAX_TICKS)
    axis = {
        "tickvals": list(range(0, count, step)),
        "ticktext": names[::step],
        "showgrid": False,
        "constrain": "domain",
    }
    side = int(np.clip(240 + 44 * count, 420, 960))
    layout = palette.titled_layout("Mutual information between columns") | {
        "width": side + 60,
        "height": side,
        "xaxis": axis | {"tickangle": -45 if count <= _MAX_ANNOTATED else -90},
        "yaxis": axis | {"autorange": "reversed", "scaleanchor": "x"},
    }
    return go.Figure(heatmap, layout)
