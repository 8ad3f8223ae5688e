"""The plot of information against lag."""

import math

import pandas as pd
import plotly.graph_objects as go

from orbitmi._choices import ThemeName
from orbitmi._options import integer
from orbitmi._plots.text import counted, literal, one_line, shorten
from orbitmi._plots.theme import get_theme

_MOST_COLUMNS = 24
_DASHES = ("solid", "dash", "dot")


def plot_lags(
    profile: pd.DataFrame | pd.Series, *, max_columns: int = 8, theme: ThemeName = "light"
) -> go.Figure:
    """Draw each column's information about a target against the lag, and mark its peak.

    A peak at a positive lag means that the column leads the target by that many rows. Noise has
    peaks too: ``screen(data, target, lags=...)`` says which are more than chance.

    Parameters
    ----------
    profile : pandas.DataFrame or pandas.Series
        A result of `lag_profile`, or one of its columns.
    max_columns : int
        The most lines to draw, up to 24. Those with the highest peaks are drawn.
    theme : {"light", "dark"}
        The colours.

    Returns
    -------
    plotly.graph_objects.Figure
        A line for each column, the strongest first.

    See Also
    --------
    lag_profile : Gives the profile.
    screen : Tests each column at its best lag.

    Examples
    --------
    >>> import numpy as np
    >>> import orbitmi as om
    >>> rain, noise = np.random.default_rng(0).normal(size=(2, 1000))
    >>> river = np.roll(rain, 3) + noise
    >>> om.plot_lags(om.lag_profile({"rain": rain}, river, 10)).data[0].name
    'rain (peak at 3)'
    """
    palette = get_theme(theme)
    most = integer("max_columns", max_columns, 1, _MOST_COLUMNS)
    if not isinstance(profile, pd.DataFrame | pd.Series):
        raise TypeError(f"profile must come from lag_profile; got a {type(profile).__name__}")
    if profile.index.name != "lag":
        raise ValueError("profile must have an index called 'lag', as from lag_profile")
    frame = pd.DataFrame(profile).sort_index()
    peaks = frame.max().reset_index(drop=True).dropna().sort_values(ascending=False, kind="stable")

    lines = []
    for place, position in enumerate(peaks.index[:most].tolist()):
        mi = frame.iloc[:, position]
        best = mi.idxmax()
        name = literal(shorten(one_line(mi.name), 12, 200))
        round_, colour = divmod(place, len(palette.groups))
        lines.append(
            go.Scatter(
                x=frame.index.to_numpy(),
                y=mi.to_numpy(float),
                name=f"{name} (peak at {best})",
                mode="lines+markers",
                line={"color": palette.groups[colour], "dash": _DASHES[round_], "width": 2},
                marker={"size": [10 * (lag == best) for lag in frame.index], "opacity": 1},
                hovertemplate=f"{name}: %{{y:.3f}}<extra></extra>",
            )
        )

    target, base = profile.attrs.get("target", "the target"), profile.attrs.get("base", math.e)
    title = f"Information about {literal(shorten(one_line(target), 16, 320))}, by lag"
    if len(lines) < len(peaks):
        title += f": the strongest {len(lines)} of {counted(len(peaks), 'column')}"
    unit = {math.e: "nats", 2: "bits"}.get(base, f"base {base:g}")
    layout = palette.titled_layout(title) | {
        "height": 440,
        "showlegend": True,
        "hovermode": "x unified",
        "xaxis": {
            "title": {"text": "lag (rows by which the column leads)"},
            "dtick": 1 if frame.index.max() - frame.index.min() <= 12 else None,
            "showgrid": False,
        },
        "yaxis": {"title": {"text": f"mutual information ({unit})"}, "rangemode": "tozero"},
    }
    return go.Figure(lines, layout)
