"""The drawing of a network."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from numpy.typing import NDArray

from orbitmi._choices import ThemeName
from orbitmi._options import integer
from orbitmi._plots.graph_layout import arrange
from orbitmi._plots.orbits.labels import LINE_HEIGHT, Points, place_labels
from orbitmi._plots.text import counted, literal, one_line, shorten, text_width
from orbitmi._plots.theme import Theme, get_theme

_FONT_SIZE = 12
_LONGEST_LABEL = 150
_WIDTH = 1080
_LEAST_WIDTH = 560
_MARGIN = {"l": 20, "r": 20, "t": 76, "b": 44}
# Each class of edges: the r_info at which it starts, its width and its opacity.
_CLASSES = ((0, 0.9, 0.8), (0.3, 1.4, 0.8), (0.5, 2.1, 0.85), (0.7, 2.9, 0.9), (0.9, 4.0, 1.0))
_MOST_NODES = 500

type _Ends = NDArray[np.intp]


def plot_network(
    edges: pd.DataFrame, *, max_nodes: int = 120, max_edges: int = 400, theme: ThemeName = "light"
) -> go.Figure:
    """Draw a network, with linked columns close together and stronger edges thicker.

    A node grows with its number of edges. An edge with a lag has an arrow from the column that
    leads. Point at a node, or at the middle of an edge, for its figures.

    Parameters
    ----------
    edges : pandas.DataFrame
        A result of `network`, or some of its rows.
    max_nodes, max_edges : int
        Of a larger network only the strongest part is drawn, and the title says so.
    theme : {"light", "dark"}
        The colours.

    Returns
    -------
    plotly.graph_objects.Figure

    See Also
    --------
    network : Find the edges.
    plot_matrix : A heat map of all pairs.

    Examples
    --------
    >>> import orbitmi as om
    >>> figure = om.plot_network(om.network(om.datasets.load_tips()))
    >>> figure.layout.title.text
    'Network of dependent columns'
    """
    palette = get_theme(theme)
    max_nodes = integer("max_nodes", max_nodes, 2, _MOST_NODES)
    max_edges = integer("max_edges", max_edges, 1, _MOST_NODES**2)
    if not isinstance(edges, pd.DataFrame):
        raise TypeError(f"edges must come from network; got a {type(edges).__name__}")
    if lacking := [name for name in ("source", "target", "r_info") if name not in edges]:
        raise ValueError(f"edges has no column {lacking[0]!r}; pass a result of network")

    layout = palette.titled_layout("Network of dependent columns")
    layout["margin"] = _MARGIN
    hidden = {"visible": False, "automargin": False}
    if edges.empty:
        layout["title"]["subtitle"] = {"text": "No pair is significant"}
        return go.Figure([], layout | {"xaxis": hidden, "yaxis": hidden, "height": 200})

    shown, ends, nodes = _strongest_part(edges, max_nodes, max_edges)
    labels = [shorten(one_line(name), _FONT_SIZE, _LONGEST_LABEL) for name, _ in nodes]
    widths = np.array([text_width(label, _FONT_SIZE) for label in labels])
    # A small network can afford more room for each node.
    room = max((60 / len(nodes)) ** 0.22, 1)
    cell = complex(max(np.quantile(widths, 0.8) + 30, 90), 78) * room
    places, size = arrange(ends, len(nodes), cell, _WIDTH)
    spare = max(_LEAST_WIDTH - size.real, 0)
    places, size = places + spare / 2, size + spare
    diameters = (6 + 2.5 * np.bincount(ends.ravel()) ** 0.5).clip(max=20)

    traces = _edge_traces(shown, places[ends], diameters[ends], palette)
    traces += _label_traces(labels, widths, places, diameters, ends, size, palette)
    traces += _node_traces(nodes, places, diameters, ends, shown, palette)
    summary = f"{counted(len(nodes), 'column')}, {counted(len(shown), 'edge')}"
    if len(shown) < len(edges):
        summary += f": the strongest of {len(edges):,}"
    layout["title"]["subtitle"] = {"text": summary, "font": {"color": palette.muted}}
    layout |= {
        "width": round(size.real) + _MARGIN["l"] + _MARGIN["r"],
        "height": round(size.imag) + _MARGIN["t"] + _MARGIN["b"],
        "xaxis": hidden | {"range": [0, size.real]},
        "yaxis": hidden | {"range": [size.imag, 0], "scaleanchor": "x"},
        "legend": {"orientation": "h", "x": 0, "y": 0, "yanchor": "top"},
        "showlegend": True,
        "hovermode": "closest",
    }
    return go.Figure(traces, layout)


def _strongest_part(
    edges: pd.DataFrame, max_nodes: int, max_edges: int
) -> tuple[pd.DataFrame, _Ends, list[tuple[Hashable, str]]]:
    """The edges to draw, their ends as node numbers, and each node's name and table."""
    tables = ("data", "other") if edges.attrs.get("two_tables") else ("", "")
    edges = edges.sort_values("r_info", ascending=False, kind="stable")
    codes, names = pd.factorize(
        np.stack([edges[end].to_numpy(object) for end in ("source", "target")], axis=1).ravel(),
        use_na_sentinel=False,
    )
    # Two tables may have columns of one name. Nodes are numbered as their strongest edges come.
    codes, _ = pd.factorize(keys := 2 * codes + np.tile([0, bool(tables[1])], len(edges)))
    rows = np.flatnonzero((codes.reshape(-1, 2) < max_nodes).all(axis=1))
    # Each node's strongest edge goes first, so that a dense cluster does not use up the count.
    first = np.unique_all(codes.reshape(-1, 2)[rows].ravel()).indices // 2
    rows = np.sort(
        rows[np.argsort(~np.isin(np.arange(rows.size), first), kind="stable")][:max_edges]
    )
    ends, used = pd.factorize(keys.reshape(-1, 2)[rows].ravel())
    nodes = [(names[key // 2], tables[key % 2]) for key in used]
    return edges.iloc[rows], ends.reshape(-1, 2), nodes


def _scatter(points: Points, **style: Any) -> go.Scatter:
    return go.Scatter(
        {"showlegend": False, "hoverinfo": "skip"} | style, x=points.real, y=points.imag
    )


def _segments(pairs: Points, **style: Any) -> go.Scatter:
    breaks = np.full((len(pairs), 1), complex(np.nan, np.nan))
    return _scatter(np.hstack([pairs, breaks]).ravel(), mode="lines", **style)


def _edge_traces(
    edges: pd.DataFrame, pairs: Points, diameters: Any, palette: Theme
) -> list[go.Scatter]:
    starts = [start for start, _, _ in _CLASSES]
    classes = np.digitize(edges["r_info"].fillna(0), starts[1:])
    fade = np.clip(120 / len(edges), 0.45, 1)  # many edges would drown the labels
    traces = [
        _segments(
            pairs[classes == number],
            line={"width": width, "color": palette.neutral},
            opacity=opacity * fade,
            name=f"r_info {start:g} to {[*starts, 1][number + 1]:g}",
            showlegend=True,
        )
        for number, (start, width, opacity) in enumerate(_CLASSES)
        if number in classes
    ]
    lags = edges["lag"].to_numpy() if "lag" in edges else np.zeros(len(edges))
    if (led := np.flatnonzero(lags)).size:
        head = (lags[led] > 0).astype(np.intp)
        direction = np.exp(1j * np.angle(pairs[led, head] - pairs[led, 1 - head]))
        tips = pairs[led, head] - direction * (diameters[led, head] / 2 + 1)
        # Plotly turns a marker clockwise from straight up, and our y runs down.
        angles = np.angle(direction * 1j, deg=True)
        marker = {"symbol": "arrow", "size": 11, "angle": angles, "color": palette.muted}
        traces.append(_scatter(tips, mode="markers", marker=marker, name="arrows"))

    formats = {"r_info": ".3f", "mi": ".3f", "qvalue": ".2g", "lag": "g", "n": ","}
    texts = [
        f"<b>{literal(edge['source'])}</b> and <b>{literal(edge['target'])}</b><br>"
        + "<br>".join(f"{key} {edge[key]:{spec}}" for key, spec in formats.items() if key in edge)
        for edge in edges.to_dict("records")
    ]
    hover = {"hoverinfo": "text", "hovertext": texts, "marker": {"size": 6, "opacity": 0}}
    return [*traces, _scatter(pairs.mean(axis=1), mode="markers", name="edges", **hover)]


def _label_traces(
    labels: list[str],
    widths: Any,
    places: Points,
    diameters: Any,
    ends: _Ends,
    size: complex,
    palette: Theme,
) -> list[go.Scatter]:
    steps = np.linspace(0.1, 0.9, int(np.clip(1200 // len(ends), 1, 16)))
    first, second = places[ends[:1200]].T
    found = place_labels(
        places,
        diameters,
        widths,
        LINE_HEIGHT * _FONT_SIZE,
        obstacles=np.zeros((0, 4)),
        lines=(first + np.outer(steps, second - first)).ravel(),
        bounds=np.array([0, 0, size.real, size.imag]),
    )
    placed = [(label, at) for label, at in zip(labels, found, strict=True) if at]
    leaders = np.array([at.leader for _, at in placed if at.leader], complex).reshape(-1, 2)
    # A halo keeps a label legible where an edge runs behind it.
    halo = ", ".join(f"{x}px {y}px 1.5px {palette.paper}" for x in (-1.5, 1.5) for y in (-1, 1))
    return [
        _segments(leaders, line={"width": 0.8, "color": palette.muted, "dash": "dot"}),
        _scatter(
            np.array([at.centre for _, at in placed], complex),
            mode="text",
            name="labels",
            text=[literal(label) for label, _ in placed],
            textfont={"size": _FONT_SIZE, "color": palette.ink, "shadow": halo},
        ),
    ]


def _node_traces(
    nodes: list[tuple[Hashable, str]],
    places: Points,
    diameters: Any,
    ends: _Ends,
    edges: pd.DataFrame,
    palette: Theme,
) -> list[go.Scatter]:
    strengths = edges["r_info"].to_numpy()

    def described(node: int) -> str:
        rows, side = np.nonzero(ends == node)
        lines = [
            f"{literal(nodes[other][0])}: r_info {strength:.2f}"
            for other, strength in zip(ends[rows, 1 - side][:8], strengths[rows], strict=False)
        ]
        return "<br>".join(
            [f"<b>{literal(nodes[node][0])}</b>, {counted(rows.size, 'edge')}", *lines]
        )

    tables = np.array([table for _, table in nodes])
    traces = []
    for table, color, symbol in zip(
        np.unique(tables), palette.groups, ("circle", "square"), strict=False
    ):
        own = np.flatnonzero(tables == table)
        marker = {"size": diameters[own], "color": color, "symbol": symbol, "opacity": 1}
        traces.append(
            _scatter(
                places[own],
                mode="markers",
                name=f"column of {table}" if table else "columns",
                showlegend=bool(table),
                marker=marker | {"line": {"width": 1, "color": palette.paper}},
                hoverinfo="text",
                hovertext=list(map(described, own.tolist())),
            )
        )
    return traces
