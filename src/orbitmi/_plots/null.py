"""The plot of a test's null distribution."""

import numpy as np
import plotly.graph_objects as go
from scipy import stats

from orbitmi._choices import ThemeName
from orbitmi._plots.text import counted
from orbitmi._plots.theme import Theme, get_theme
from orbitmi._significance.independence import IndependenceResult


def plot_null(result: IndependenceResult, *, theme: ThemeName = "light") -> go.Figure:
    """Draw a test's null distribution, with the observed statistic marked.

    Parameters
    ----------
    result : IndependenceResult
        Permutations give a histogram, and a test that counts the χ² density. The default test
        gives a normal curve with the estimate's spread under independence. That is only a guide,
        since its p-value rests on more than the estimate.
    theme : {"light", "dark"}
        The colours.

    Returns
    -------
    plotly.graph_objects.Figure
        The null, and a line at the statistic.

    See Also
    --------
    independence_test : Gives the result.

    Examples
    --------
    >>> import orbitmi as om
    >>> tips = om.datasets.load_tips()
    >>> figure = om.plot_null(om.independence_test(tips.sex, tips.day, method="chi2"))
    >>> [trace.name for trace in figure.data]
    ['null: χ², df = 3', 'observed']
    """
    palette = get_theme(theme)
    if not isinstance(result, IndependenceResult):
        raise TypeError(f"result must come from independence_test; got a {type(result).__name__}")
    summary = f"{result.method}: statistic {result.statistic:.4g}, p = {result.pvalue:.3g}"
    if np.isfinite(result.zscore):
        summary += f", z = {result.zscore:.1f}"
    layout = palette.titled_layout(summary) | {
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
    if result.df is None and result.null_sd > 0:
        x = np.linspace(-4, 4, 400) * result.null_sd
        name = "approximate spread under independence"
        density = stats.norm.pdf(x, scale=result.null_sd)
        return go.Scatter(x=x, y=density, name=name, fill="tozeroy", **style)
    if not result.df:
        return go.Scatter(x=[0, 0], y=[0, 1], name="null: no spread", **style)
    # Below 2 degrees of freedom the density has no bound at 0.
    low = stats.chi2.ppf(0.1 if result.df < 2 else 1e-4, result.df)
    x = np.linspace(low, stats.chi2.isf(1e-4, result.df), 400)
    name = f"null: χ², df = {result.df:.4g}"
    return go.Scatter(x=x, y=stats.chi2.pdf(x, result.df), name=name, fill="tozeroy", **style)
