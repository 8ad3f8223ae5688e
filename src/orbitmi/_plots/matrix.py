"""The heat map of a mutual information matrix."""

import math

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from orbitmi._choices import ThemeName
from orbitmi._estimators.information import linfoot
from orbitmi._options import nats_per_unit
from orbitmi._plots.clusters import cluster_order
from orbitmi._plots.text import literal, one_line, shorten, text_width
from orbitmi._plots.theme import get_theme

_MAX_ANNOTATED = 15
_FONT_SIZES = (8, 12)
_LINE_HEIGHT = 1.2
_NAME_WIDTH = 170
_LARGEST_GRID = 1500


def plot_matrix(
    frame: pd.DataFrame, *, cluster: bool = True, theme: ThemeName = "light"
) -> go.Figure:
    """Draw a mutual information matrix as a heat map, coloured by r_info.

    r_info runs from 0 to 1 like a correlation, so a pair of near-copies does not wash out the rest.
    The diagonal is left blank. The figure grows so that up to 156 columns each have a label.

    Parameters
    ----------
    frame : pandas.DataFrame
        A result of `mutual_info_matrix`. It is taken to be in nats unless ``attrs["base"]``, which
        that function sets, says otherwise.
    cluster : bool
        Reorder the columns so that dependent ones form blocks.
    theme : {"light", "dark"}
        The colours.

    Returns
    -------
    plotly.graph_objects.Figure
        Hovering over a cell gives its r_info and its mutual information.

    See Also
    --------
    mutual_info_matrix : Gives the matrix.
    linfoot : r_info from mutual information.

    Examples
    --------
    >>> import orbitmi as om
    >>> figure = om.plot_matrix(om.mutual_info_matrix(om.datasets.load_tips()))
    >>> figure.data[0].z.shape
    (7, 7)
    """
    palette = get_theme(theme)
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"frame must come from mutual_info_matrix; got a {type(frame).__name__}")
    if frame.empty or not frame.index.equals(frame.columns):
        raise ValueError(
            "frame must have the same names on its rows and columns, as from mutual_info_matrix; "
            f"got shape {frame.shape}"
        )
    mi = frame.to_numpy(dtype=float, copy=True)
    np.fill_diagonal(mi, np.nan)
    r_info = linfoot(mi * nats_per_unit(frame.attrs.get("base", math.e)))
    count = len(mi)
    order = cluster_order(r_info) if cluster else np.arange(count)
    cells = np.ix_(order, order)

    grid = min(max(min(44 * count, 720), 180, 13 * count), _LARGEST_GRID)
    font_size = float(np.clip(grid / count / _LINE_HEIGHT, *_FONT_SIZES))
    step = math.ceil(round(count * font_size * _LINE_HEIGHT / grid, 6))
    plain = [shorten(one_line(name), font_size, _NAME_WIDTH) for name in frame.columns[order]]
    names = [literal(name) for name in plain]
    heatmap = go.Heatmap(
        z=r_info[cells],
        customdata=mi[cells],
        # Names are not coordinates: Plotly would merge equal ones and read "2001" as a number.
        text=[[f"{row} and {column}" for column in names] for row in names],
        hovertemplate="%{text}<br>r_info %{z:.3f}<br>MI %{customdata:.3f}<extra></extra>",
        hoverongaps=False,
        zmin=0,
        zmax=1,
        colorscale=[(0, palette.disc), (1, palette.negative)],
        colorbar={"title": {"text": "r_info", "side": "right"}, "thickness": 12, "outlinewidth": 0},
    )
    if count <= _MAX_ANNOTATED:
        # Plotly's own choice would be grey on the dark theme's brightest cells.
        font = {"size": 11, "color": palette.ink if theme == "dark" else None}
        heatmap.update(texttemplate="%{z:.2f}", textfont=font, xgap=1, ygap=1)
    axis = {
        "tickvals": list(range(0, count, step)),
        "ticktext": names[::step],
        "tickfont": {"size": font_size},
        "ticklabeloverflow": "allow",
        "showgrid": False,
        "constrain": "domain",
    }
    room = round(24 + max(text_width(name, font_size) for name in plain))
    layout = palette.titled_layout("Dependence between columns") | {
        "margin": {"l": room, "b": room, "r": 90, "t": 60},
        "width": grid + room + 90,
        "height": grid + room + 60,
        "xaxis": axis | {"tickangle": -45 if count <= _MAX_ANNOTATED else -90},
        "yaxis": axis | {"autorange": "reversed", "scaleanchor": "x"},
    }
    return go.Figure(heatmap, layout)
