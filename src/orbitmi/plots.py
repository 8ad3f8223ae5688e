"""Plotly figures for a mutual information matrix and for a test's null distribution."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from scipy import stats

from orbitmi._orbits.angles import cluster_order
from orbitmi._orbits.labels import shorten
from orbitmi._orbits.text import counted, literal, one_line
from orbitmi._orbits.theme import Theme, get_theme
from orbitmi._significance.independence import IndependenceResult

__all__ = ["plot_matrix", "plot_null"]

_MAX_ANNOTATED = 15
_MAX_TICKS = 60


def plot_matrix(frame: pd.DataFrame, *, cluster: bool = True, theme: str = "light") -> go.Figure:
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
    layout = _layout(palette, "Mutual information between columns") | {
        "width": side + 60,
        "height": side,
        "xaxis": axis | {"tickangle": -45 if count <= _MAX_ANNOTATED else -90},
        "yaxis": axis | {"autorange": "reversed", "scaleanchor": "x"},
    }
    return go.Figure(heatmap, layout)


def plot_null(result: IndependenceResult, *, theme: str = "light") -> go.Figure:
    """Draw a test's null distribution, with the observed statistic marked.

    Parameters
    ----------
    result : IndependenceResult
        Permutations give a histogram, and an analytic test the χ² density.
    theme : {"light", "dark"}

    Returns
    -------
    plotly.graph_objects.Figure
    """
    palette = get_theme(theme)
    if not isinstance(result, IndependenceResult):
        raise TypeError(f"result must come from independence_test; got a {type(result).__name__}")
    summary = f"{result.method}: statistic {result.statistic:.4g}, p = {result.pvalue:.3g}"
    if np.isfinite(result.zscore):
        summary += f", z = {result.zscore:.1f}"
    layout = _layout(palette, summary) | {
        "height": 400,
        "xaxis": {"title": {"text": "statistic"}, "showgrid": False},
        "yaxis": {"title": {"text": "density"}, "rangemode": "tozero"},
        "showlegend": True,
        "legend": {"orientation": "h", "y": 1, "yanchor": "bottom", "traceorder": "normal"},
        # The observed line has an axis of its own so that it spans the plot at any density.
        "yaxis2": {"overlaying": "y", "range": [0, 1], "visible": False, "fixedrange": True},
    }
    observed = go.Scatter(
        x=[result.statistic] * 2,
        y=[0, 1],
        yaxis="y2",
        name="observed",
        mode="lines",
        line={"color": palette.positive, "width": 2.5},
        hoverinfo="x+name",
    )
    return go.Figure([_null_trace(result, palette), observed], layout)


def _null_trace(result: IndependenceResult, palette: Theme) -> go.Bar | go.Scatter:
    if len(result.null):
        # Draws can differ by rounding alone, and NumPy cannot cut so narrow a range into bins.
        draws = np.round(result.null, 12)
        density, edges = np.histogram(draws, bins=min(50, int(len(draws) ** 0.5)), density=True)
        return go.Bar(
            x=(edges[:-1] + edges[1:]) / 2,
            y=density,
            width=np.diff(edges),
            name=f"null: {counted(len(draws), 'draw')}",
            marker={"color": palette.neutral, "line": {"width": 0}},
        )
    style = {"mode": "lines", "line": {"color": palette.muted}}
    if not result.df:
        return go.Scatter(x=[0, 0], y=[0, 1], name="null: no degrees of freedom", **style)
    # Below 2 degrees of freedom the density has no bound at 0.
    low = stats.chi2.ppf(0.1 if result.df < 2 else 1e-4, result.df)
    x = np.linspace(low, stats.chi2.isf(1e-4, result.df), 400)
    name = f"null: χ², df = {result.df:.4g}"
    return go.Scatter(x=x, y=stats.chi2.pdf(x, result.df), name=name, fill="tozeroy", **style)


def _layout(palette: Theme, title: str) -> dict[str, Any]:
    return palette.layout() | {
        "title": {"text": title, "x": 0.02, "font": {"size": 16}},
        "margin": {"l": 60, "r": 24, "t": 76, "b": 50},
    }
