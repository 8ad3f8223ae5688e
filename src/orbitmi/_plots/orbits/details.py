"""The plot of one feature against the target that the page shows on a click.

Two numeric columns give a scatter plot, numbers against labels give boxes, and two sets of labels
give stacked shares. Each is a Plotly specification without colours, which the page's theme adds.
"""

from typing import Any

import numpy as np
import pandas as pd

from orbitmi._plots.orbits.profile import Profile
from orbitmi._plots.text import counted, literal, one_line, shorten

type Spec = dict[str, Any]

_SUMMARY_ROWS = 100_000
_MAX_LEVELS = 15
_MAX_COLOURS = 8


class Details:
    """Makes the plots of a profile's features against its target."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._target = _plottable(profile.target_values, profile.target_kind)
        given = profile.given_values
        self._groups = _groups(given[0]) if given else None
        self._usable = pd.concat([self._target, *given], axis=1).notna().all(axis=1)

    def plot(self, position: int, max_points: int) -> Spec | None:
        """Return the traces, layout and caption of a feature's plot, or None if it has no rows."""
        frame = self._profile.frame
        x = _plottable(self._profile.values(position), frame["kind"].iloc[position])
        y = self._target
        complete = np.flatnonzero(x.notna() & self._usable)
        if not complete.size:
            return None
        scatter = not (_is_labels(x) or _is_labels(y))
        rows = _sample(complete, max_points if scatter else _SUMMARY_ROWS)
        x, y = x.iloc[rows], y.iloc[rows]
        axes = {
            "xaxis": _axis(frame["name"].iloc[position], x),
            "yaxis": _axis(self._profile.target, y),
        }
        if scatter:
            plot = self._scatter(x, y, axes)
        elif _is_labels(x) and _is_labels(y):
            plot = _shares(x, y, axes)
        else:
            plot = _boxes(x, y, axes)

        total = counted(len(complete), "row")
        extent = (
            f"A random sample of {len(rows):,} of {total}."
            if len(rows) < len(complete)
            else f"All {total}."
        )
        pooled = "Groups are pooled here." if self._profile.given and not scatter else ""
        plot["caption"] = " ".join(filter(None, [extent, plot["caption"], pooled]))
        return plot

    def _scatter(self, x: pd.Series, y: pd.Series, axes: Spec) -> Spec:
        style = {"size": 6 if len(x) < 600 else 4, "opacity": 0.65 if len(x) < 600 else 0.45}

        def points(rows: pd.Index, name: object) -> Spec:
            return {
                "type": "scatter",
                "mode": "markers",
                "x": _json_values(x.loc[rows]),
                "y": _json_values(y.loc[rows]),
                "name": _tick(name),
                "marker": style,
                "hoverinfo": "x+y",
            }

        if self._groups is None:
            return {"data": [points(x.index, "")], "layout": axes, "caption": ""}
        groups = self._groups.loc[x.index]
        traces = [points(part.index, level) for level, part in x.groupby(groups, observed=True)]
        caption = f"Coloured by {one_line(self._profile.given[0])}."
        return {"data": traces, "layout": axes | {"showlegend": True}, "caption": caption}


def _plottable(values: pd.Series, kind: str) -> pd.Series:
    """Return the values as categories if they are labels or take few levels."""
    if kind == "categorical" or (kind == "discrete" and values.nunique() <= _MAX_LEVELS):
        return _as_labels(values)
    return values


def _as_labels(values: pd.Series) -> pd.Series:
    if _is_labels(values) and not values.cat.ordered:
        return values.cat.reorder_categories(sorted(values.cat.categories, key=str))
    return values.astype("category")


def _is_labels(values: pd.Series) -> bool:
    return isinstance(values.dtype, pd.CategoricalDtype)


def _groups(values: pd.Series) -> pd.Series:
    """Return a few groups to colour by: the column's levels, or its quartiles."""
    if not _is_labels(values) and values.nunique() > _MAX_COLOURS:
        quarters = np.ceil(4 * values.rank(pct=True)) - 1
        names = ["lowest quarter", "second", "third", "highest"]
        codes = pd.Series(quarters).fillna(-1).to_numpy(int)
        return pd.Series(pd.Categorical.from_codes(codes, pd.Index(names)))
    return _pool_rare(_as_labels(values), _MAX_COLOURS)


def _pool_rare(labels: pd.Series, limit: int) -> pd.Series:
    """Return the labels with at most `limit` levels, the last of which takes the rarest."""
    labels = labels.cat.remove_unused_categories()
    levels = labels.cat.categories
    if len(levels) <= limit:
        return labels
    common = levels[levels.isin(labels.value_counts().index[: limit - 1])]
    rest = f"({len(levels) - len(common):,} others)"
    pooled = labels.cat.set_categories([*common, rest])
    return pooled.mask(pooled.isna() & labels.notna(), rest)


def _sample(rows: np.ndarray, limit: int) -> np.ndarray:
    if len(rows) <= limit:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, limit, replace=False))


def _json_values(values: pd.Series) -> list[Any]:
    if values.dtype.kind == "M":
        return values.astype(str).tolist()
    # Digits finer than the plot can show only add bytes. They are relative to the spread, so that
    # a large offset, as in a timestamp, loses nothing.
    spread = float(values.quantile(0.75) - values.quantile(0.25))
    if not 0 < spread < np.inf:
        return values.tolist()
    digits = 4 - int(np.floor(np.log10(spread)))
    return [round(value, digits) for value in values.tolist()]


def _tick(level: object) -> str:
    whole = isinstance(level, float) and level.is_integer() and abs(level) < 1e15
    return literal(shorten(one_line(f"{level:.0f}" if whole else level), 12, 120))


def _axis(name: object, values: pd.Series) -> Spec:
    title = {"text": literal(shorten(one_line(name), 14, 260)), "standoff": 8}
    return {"title": title, "type": "date" if values.dtype.kind == "M" else "linear"}


def _level_ticks(levels: pd.Index) -> Spec:
    # Levels stand at whole numbers, or Plotly would read "1", "2001" and "1.0" as values.
    return {
        "tickvals": list(range(len(levels))),
        "ticktext": [_tick(level) for level in levels],
        "showgrid": False,
    }


def _boxes(x: pd.Series, y: pd.Series, axes: Spec) -> Spec:
    labels, numbers, along = (x, y, "x") if _is_labels(x) else (y, x, "y")
    grouped = numbers.groupby(_pool_rare(labels, _MAX_LEVELS), observed=True)
    levels = grouped.size().index
    quantiles = {"lowerfence": 0.05, "q1": 0.25, "median": 0.5, "q3": 0.75, "upperfence": 0.95}
    trace = {
        "type": "box",
        "orientation": "v" if along == "x" else "h",
        along: list(range(len(levels))),
        "line": {"width": 1.5},
        **{name: _json_values(grouped.quantile(q)) for name, q in quantiles.items()},
    }
    axes[f"{along}axis"] |= _level_ticks(levels)
    caption = "Boxes show quartiles, and whiskers the 5th and 95th percentiles."
    return {"data": [trace], "layout": axes, "caption": caption}


def _shares(x: pd.Series, y: pd.Series, axes: Spec) -> Spec:
    counts = pd.crosstab(
        _pool_rare(x, _MAX_LEVELS).rename("x"), _pool_rare(y, _MAX_COLOURS).rename("y")
    )
    totals = counts.sum(axis=1)
    traces = [
        {
            "type": "bar",
            "name": _tick(level),
            "y": (column / totals).round(4).tolist(),
            "hovertext": [f"{n:,} of {total:,}" for n, total in zip(column, totals, strict=True)],
            "hoverinfo": "text+name",
        }
        for level, column in counts.items()
    ]
    axes["xaxis"] |= _level_ticks(counts.index)
    axes["yaxis"] |= {"tickformat": ".0%", "range": [0, 1]}
    layout = axes | {"barmode": "stack", "showlegend": True}
    return {
        "data": traces,
        "layout": layout,
        "caption": "Each bar is split by the target's levels.",
    }
