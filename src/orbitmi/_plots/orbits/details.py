"""The plot of one feature against the target that the page shows on a click.

Each is a Plotly specification whose colours are names in the theme, which the page looks up.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from orbitmi._columns.values import Floats, Values
from orbitmi._plots.orbits.grouping import MISSING, Grouping, dates, decimals
from orbitmi._plots.orbits.profile import Profile
from orbitmi._plots.orbits.response import Response
from orbitmi._plots.text import counted, literal, one_line, percent, shorten

type Spec = dict[str, Any]

FEW_ROWS = 10
_LEVEL_CHARACTERS = 36  # that fit side by side under a plot
_QUANTILES = {"lowerfence": 0.05, "q1": 0.25, "median": 0.5, "q3": 0.75, "upperfence": 0.95}
_BOXES = "Boxes show quartiles, whiskers the 5th and 95th percentiles, and diamonds the mean."


class Details:
    """Makes the plots of a profile's features against its target."""

    def __init__(self, profile: Profile, response: Response) -> None:
        self._profile = profile
        self._response = response
        self._colouring = response.colouring()
        self._digits = decimals(response.values.array) + 2

    def plot(self, row: int, max_points: int) -> Spec | None:
        """Return the traces, layout and caption of a feature's plot, or None if it has no rows."""
        response = self._response
        if not response.rows.size:
            return None
        name = one_line(self._profile.frame["name"].iloc[row])
        values, groups = response.column(row)
        scatter = groups.binned and not values.labels and not response.classes
        if scatter:
            plot = self._scatter(name, values, groups, max_points)
        else:
            plot = self._by_group(name, groups)
        sentences = [self._extent(name, groups), *plot["caption"]]
        if groups.free > 2:
            sentences.append("Levels are in order of effect.")
        for subject, grouping in ((name, groups), (response.name, response.classes)):
            if grouping and grouping.pooled:
                sentences.append(f"The {grouping.pooled:,} rarest levels of {subject} are pooled.")
        if self._profile.given and not scatter:
            sentences.append("This plot does not hold the given columns fixed.")
        if len(self._profile.targets) > 1:
            sentences.append("It shows the first of the target's columns.")
        return plot | {"caption": " ".join(sentences)}

    def _extent(self, name: str, groups: Grouping) -> str:
        used, total = self._response.rows.size, self._profile.n_rows
        extent = f"All {counted(total, 'row')}"
        if used < total:
            extent = f"{used:,} of {counted(total, 'row')} (the rest lack {self._profile.required})"
        return extent + (f"; {name} is missing in {groups.sizes[-1]:,}." if groups.gaps else ".")

    def _target_axis(self) -> Spec:
        return _axis(self._response.name, self._response.values)

    def _target_json(self, array: Floats) -> list[Any]:
        return _json(self._response.values, array, self._digits)

    def _scatter(self, name: str, values: Values, bins: Grouping, max_points: int) -> Spec:
        x, y = values.array, self._response.values.array
        digits = decimals(x) + 2
        present = ~np.isnan(x)
        shown = _sample(np.flatnonzero(present), max_points)
        style = {"size": 6, "opacity": 0.55} if len(shown) < 600 else {"size": 4, "opacity": 0.4}
        colouring = self._colouring or Grouping(np.zeros(len(x), np.intp), [""])
        points, lines = [], []
        for code, label in enumerate(colouring.names):
            inside = present & (colouring.codes == code)
            rows = shown[inside[shown]]
            shared = {"type": "scatter", "name": _tick(label), "legendgroup": str(code)}
            points.append(
                shared
                | {"x": _json(values, x[rows], digits), "y": self._target_json(y[rows])}
                | {"mode": "markers", "marker": style | {"color": code}, "hoverinfo": "x+y"}
            )
            _, codes = np.unique(bins.codes[inside], return_inverse=True)
            cells = Grouping(codes, [])
            # A bin's mean within a small group would be noise.
            enough = cells.sizes >= (FEW_ROWS // 2 if self._colouring else 1)
            across, up = (cells.means(array[inside])[enough] for array in (x, y))
            line = {"color": code if self._colouring else "ink", "width": 2}
            lines.append(
                shared
                | {"x": _json(values, across, digits), "y": self._target_json(up)}
                | {"mode": "lines+markers", "line": line, "showlegend": False}
                | {"hovertemplate": "mean %{y}<extra></extra>"}
            )
        layout: Spec = {"xaxis": _axis(name, values), "yaxis": self._target_axis()}
        caption = ["The line joins the means of bins."]
        if self._colouring:
            layout |= {"showlegend": True}
            caption = [f"Coloured by {one_line(self._profile.given[0])}; lines join bins' means."]
        if len(shown) < present.sum():
            caption.append(f"The points are a random sample of {len(shown):,}.")
        traces = [*points, *lines]
        if bins.gaps:
            apart = Grouping(np.zeros(bins.sizes[-1], np.intp), [MISSING], gaps=True)
            boxes = self._boxes(apart, y[~present], "x", "y")
            traces += [trace | {"xaxis": "x2", "showlegend": False} for trace in boxes]
            layout["xaxis"]["domain"] = [0, 0.84]
            layout["xaxis2"] = _ticks(apart.names) | {"domain": [0.87, 1], "anchor": "y"}
        return {"data": traces, "layout": layout, "caption": caption}

    def _by_group(self, name: str, groups: Grouping) -> Spec:
        """Ordered groups run from left to right. Labels run down, where they are easy to read."""
        response = self._response
        along, across = ("y", "x") if groups.free else ("x", "y")
        layout: Spec = {}
        if not response.classes:
            traces = self._boxes(groups, response.values.array, along, across)
            scale, caption = self._target_axis(), [_BOXES]
        else:
            traces = self._bars(groups, along, across)
            title = response.quantity if response.score is not None else f"share of {response.name}"
            scale, caption = _axis(title) | {"tickformat": ".3~%", "rangemode": "tozero"}, []
            if response.score is None:
                layout = {"barmode": "stack", "showlegend": True}
                scale["range"] = [0, 1]
            else:
                overall = float(response.score.mean())
                layout = {"shapes": [_rule(overall, along, across)]}
                caption.append(f"The dotted line is the share over all rows, {percent(overall)}.")
            if groups.sizes.min() < FEW_ROWS:
                caption.append(f"Faint bars have fewer than {FEW_ROWS} rows.")
        axis = _axis(name) | _ticks(groups.names)
        if groups.free:
            sizes = zip(axis["ticktext"], groups.sizes, strict=True)
            axis |= {
                "ticktext": [f"{tick}, n = {n:,}" for tick, n in sizes],
                "autorange": "reversed",
            }
            layout["height"] = int(np.clip(130 + 17 * len(groups.names), 300, 660))
        elif sum(map(len, groups.names)) > _LEVEL_CHARACTERS:
            axis["tickangle"] = -45
        layout |= {f"{along}axis": axis, f"{across}axis": scale}
        return {"data": traces, "layout": layout, "caption": caption}

    def _boxes(self, groups: Grouping, target: Floats, along: str, across: str) -> list[Spec]:
        count = len(groups.names)
        parts = np.split(
            target[np.argsort(groups.codes, kind="stable")], groups.sizes.cumsum()[:-1]
        )
        quantiles = np.array([np.quantile(part, [*_QUANTILES.values()]) for part in parts])
        known = count - groups.gaps
        boxes = [
            {
                "type": "box",
                "orientation": "v" if along == "x" else "h",
                along: list(range(count))[span],
                "line": {"width": 1.5, "color": colour},
                "width": 0.6,
                "hoverinfo": across,
                **dict(zip(_QUANTILES, map(self._target_json, quantiles[span].T), strict=True)),
            }
            for span, colour in ((slice(known), 0), (slice(known, None), "muted"))
            if quantiles[span].size
        ]
        means = {
            "type": "scatter",
            "mode": "markers",
            "name": "mean",
            along: list(range(count)),
            across: self._target_json(groups.means(target)),
            "marker": {"symbol": "diamond", "size": 7, "color": "ink"},
            "text": [counted(size, "row") for size in groups.sizes.tolist()],
            "hovertemplate": f"mean %{{{across}}} in %{{text}}<extra></extra>",
        }
        return [*boxes, means]

    def _bars(self, groups: Grouping, along: str, across: str) -> list[Spec]:
        assert self._response.classes
        counts, sizes = self._response.counts(groups), groups.sizes
        bars = [
            {
                "type": "bar",
                "orientation": "v" if along == "x" else "h",
                "name": _tick(label),
                along: list(range(len(sizes))),
                across: (column / sizes).round(6).tolist(),
                "marker": {"color": code, "opacity": np.where(sizes < FEW_ROWS, 0.4, 1).tolist()},
                "hovertext": [
                    literal(f"{label}: {n:,} of {size:,} ({percent(n / size)})")
                    for n, size in zip(column.tolist(), sizes.tolist(), strict=True)
                ],
                "hoverinfo": "text",
            }
            for code, (label, column) in enumerate(
                zip(self._response.classes.names, counts.T, strict=True)
            )
        ]
        if self._response.score is None:
            return bars
        rate: Spec = bars[-1]
        rate["marker"]["color"] = [0] * (len(sizes) - groups.gaps) + ["neutral"] * groups.gaps
        return [rate]


def _sample(rows: NDArray[np.intp], limit: int) -> NDArray[np.intp]:
    if len(rows) <= limit:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, limit, replace=False))


def _json(column: Values, array: Floats, digits: int) -> list[Any]:
    """Numbers on the scale of `column`. Digits finer than a plot can show would only add bytes."""
    if column.nature == "datetime":
        return dates(array)
    return [round(value, digits) + column.offset for value in array.tolist()]


def _tick(name: str) -> str:
    return literal(shorten(name, 12, 150))


def _axis(name: str, values: Values | None = None) -> Spec:
    dated = values is not None and values.nature == "datetime"
    title = {"text": literal(shorten(name, 14, 280)), "standoff": 8}
    return {"title": title, "type": "date" if dated else "linear"}


def _ticks(names: list[str]) -> Spec:
    # Levels stand at whole numbers, or Plotly would read "1", "2001" and "1.0" as values.
    return {
        "tickvals": list(range(len(names))),
        "ticktext": [_tick(name) for name in names],
        "ticklabeloverflow": "allow",
        "ticklabelstandoff": 4,
        "showgrid": False,
    }


def _rule(value: float, along: str, across: str) -> Spec:
    ends = {f"{along}0": 0, f"{along}1": 1, f"{across}0": value, f"{across}1": value}
    line = {"color": "ink", "width": 1, "dash": "dot"}
    return {"type": "line", f"{along}ref": "paper", "line": line, **ends}
