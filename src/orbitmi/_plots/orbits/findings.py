"""What the report says first, in plain words, and its chart of the picks."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from orbitmi._columns.values import Floats
from orbitmi._plots.orbits.details import FEW_ROWS, Spec
from orbitmi._plots.orbits.profile import Profile
from orbitmi._plots.orbits.response import Response
from orbitmi._plots.text import counted, literal, one_line, percent, shorten

_MOST_ITEMS = 5
_MOST_BARS = 20
_MOST_NAMED = 60


class Finding(NamedTuple):
    """Each item is a feature's row in the table, and what is said of it."""

    topic: str
    heading: str
    summary: str
    items: list[tuple[int, str]]


def summary(table: pd.DataFrame, profile: Profile, response: Response) -> str:
    """Return the line under the title: what was measured, and on which rows."""
    sentences = [f"{counted(profile.n_rows, 'row')} and {counted(len(table), 'other column')}."]
    if profile.duplicate_rows:
        sentences.append(f"Left out as copies of others: {counted(profile.duplicate_rows, 'row')}.")
    if unused := profile.n_rows - response.rows.size:
        sentences.append(f"Left out for lack of {profile.required}: {counted(unused, 'row')}.")
    if (classes := response.classes) and response.score is not None:
        shares = zip(classes.names, classes.sizes / response.rows.size, strict=True)
        split = " and ".join(f"“{name}” in {percent(share)}" for name, share in shares)
        sentences.append(f"{response.name} is {split} of the rows.")
    return " ".join(sentences)


def findings(table: pd.DataFrame, profile: Profile, response: Response) -> Iterator[Finding]:
    """Yield the findings. Those on leaks and gaps come even when there are none, to say so."""

    def finding(
        topic: str, heading: str, words: str, rows: pd.Index, say: Callable[[int], str]
    ) -> Finding:
        if len(rows) > _MOST_ITEMS:
            words += f" The first {_MOST_ITEMS} of {len(rows):,}:"
        return Finding(topic, heading, words, [(row, say(row)) for row in rows[:_MOST_ITEMS]])

    def strength(row: int) -> str:
        return f"r_info {table['r_info'].iloc[row]:.2f}"

    def trend(row: int) -> str:
        return ": ".join(filter(None, [strength(row), _trend(row, table, profile, response)]))

    leaks = table.index[table["note"].str.contains("may leak")]
    words = (
        "A column that all but repeats the target may have been derived from it, or recorded "
        "after it. If so, exclude it and run again, since it hides what the others add."
        if len(leaks)
        else "No column comes close to repeating the target."
    )
    yield finding("leaks", "Suspected leaks", words, leaks, strength)

    real = table[table["significant"]]
    beyond = "beyond chance" + " and the given columns" * bool(profile.given)
    words = f"No single column is related to {profile.subject} {beyond}."
    if len(real):
        verb = "is" if len(real) == 1 else "are"
        words = (
            f"{len(real):,} of {counted(len(table), 'column')} {verb} "
            f"related to {profile.subject} {beyond}. Strength is r_info, which runs from 0 to 1 "
            "like a correlation but counts dependence of any shape."
        )
    yield finding("strongest", "Strongest columns", words, real.index[:_MOST_ITEMS], trend)

    gaps = profile.informative_gaps()
    words = "No column's missing values are related to the target."
    if len(gaps):
        words = "The target differs where these values are missing, so dropping those rows or "
        words += "filling them in would lose information."
    if profile.missing == "informative" and (table["n"] < response.rows.size).any():
        yield finding("gaps", "Informative gaps", words, gaps, lambda row: _gap(row, response))

    if len(reversed_ := table.index[table["reverses"]]):
        words = "The direction within the given groups is the opposite of the direction overall."
        yield finding(
            "reversals", "Reversals", words, reversed_, lambda row: _reversal(table.iloc[row])
        )

    if len(curved := real.index[real["nonlinearity"] > 0.5]):
        words = "These are more closely related to the target than their correlations suggest."
        yield finding(
            "curves",
            "What correlation misses",
            words,
            curved,
            lambda row: f"{strength(row)}, correlation {table['r_mono'].iloc[row]:.2f}",
        )

    yield _selection(table, profile)


def _trend(row: int, table: pd.DataFrame, profile: Profile, response: Response) -> str:
    feature = table.iloc[row]
    if feature["nonlinearity"] > 0.5 and abs(feature["spearman"]) < 0.3:
        return "not a simple rise or fall"
    if len(profile.targets) > 1:
        return ""
    values, groups = response.column(row)
    if response.score is None:
        return "" if profile.given or groups.free else _extremes(values.array, response)
    known = len(groups.names) - groups.gaps - bool(groups.pooled)
    if groups.free or (known == 2 and not groups.binned):
        sized = np.flatnonzero(groups.sizes[:known] >= FEW_ROWS)
        # These means do not hold the given columns fixed.
        if profile.given or sized.size < 2:
            return ""
        means = groups.means(response.score)[sized]
        low, high = (
            f"{response.spell(means[i])} for “{groups.names[sized[i]]}”"
            for i in (means.argmin(), means.argmax())
        )
        return f"{response.quantity} runs from {low} to {high}"
    if not feature["spearman_sig"]:
        return ""
    step = "later dates" if values.nature == "datetime" else "higher values"
    subject = response.quantity if response.classes else response.name
    return f"{subject} {'rises' if feature['spearman'] > 0 else 'falls'} with {step}"


def _extremes(values: Floats, response: Response) -> str:
    """Name the classes in which a column's median is highest and lowest."""
    assert response.classes
    codes, names = response.classes.codes, response.classes.names
    medians = pd.Series(values).groupby(codes).median().dropna().sort_values()
    if medians.nunique() < 2 or response.classes.pooled:
        return ""
    return f"highest in “{names[medians.index[-1]]}”, lowest in “{names[medians.index[0]]}”"


def _gap(row: int, response: Response) -> str:
    missing = np.isnan(response.column(row)[0].array)
    words = f"missing in {counted(int(missing.sum()), 'row')} ({percent(missing.mean())})"
    if response.score is None:
        return words
    there, elsewhere = (response.spell(response.score[rows].mean()) for rows in (missing, ~missing))
    return f"{words}: {response.quantity} is {there} there, and {elsewhere} elsewhere"


def _reversal(feature: pd.Series[Any]) -> str:
    within, overall = feature["spearman"], feature["marginal_spearman"]
    return f"Spearman {within:+.2f} within groups, {overall:+.2f} overall".replace("-", "−")


def _picks(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["selected"]].sort_values("pick")


def _selection(table: pd.DataFrame, profile: Profile) -> Finding:
    picks = _picks(table)
    words = "No column is selected: none adds more than noise would."
    if len(picks):
        words = f"{counted(len(picks), 'column')} of {len(table):,}"
        words += ", each adding to those before it." if len(picks) > 1 else "."
        others = table.loc[~table["selected"], "reason"]
        if redundant := int(others.str.startswith("redundant").sum()):
            words += f" Of the rest, {redundant:,} repeat{'s' * (redundant == 1)} what these tell."
    if len(picks) > _MOST_NAMED:
        words += f" The first {_MOST_NAMED}:"
    return Finding(
        "selected", "Selected columns", words, [(row, "") for row in picks.index[:_MOST_NAMED]]
    )


def gains_chart(table: pd.DataFrame, profile: Profile) -> Spec | None:
    """Return the chart of what each selected column adds. Gains in nats stack, as a staircase."""
    picks = _picks(table)
    if picks.empty:
        return None
    stacks = profile.method == "cmi"
    named = _MOST_BARS - (len(picks) > _MOST_BARS)
    first, rest = picks.iloc[:named], picks.iloc[named:]
    gains = first["gain"].tolist()
    names = [
        literal(f"{pick}. {shorten(one_line(name), 12, 170)}")
        for pick, name in zip(first["pick"], first["name"], strict=True)
    ]
    if stacks and len(rest):
        gains.append(float(rest["gain"].sum()))
        names.append(f"{len(rest):,} more")
    totals = np.cumsum(gains)
    bars = {
        "type": "bar",
        "orientation": "h",
        "y": list(range(len(gains))),
        "x": gains,
        "base": (totals - gains).tolist() if stacks else 0,
        "customdata": first.index.tolist(),
        "marker": {"color": [0] * len(first) + ["neutral"]},
        "text": [f"{gain:+.{4 if totals[-1] < 0.1 else 3}f}".replace("-", "−") for gain in gains],
        "textposition": "outside",
        "constraintext": "none",
        "cliponaxis": False,
        "hovertext": [f"{total:.3f} nats so far" for total in totals],
        "hoverinfo": "text" if stacks else "none",
    }
    title = "information gained with each pick (nats)" if stacks else "relevance less redundancy"
    layout = {
        "height": 60 + 22 * max(len(gains), 2),
        "margin": {"l": 10, "r": 56, "t": 4, "b": 44},
        "xaxis": {
            "title": {"text": title, "standoff": 8, "font": {"size": 12}},
            "fixedrange": True,
        },
        "yaxis": {"tickvals": bars["y"], "ticktext": names, "ticklabelstandoff": 6}
        | {"autorange": "reversed", "showgrid": False, "fixedrange": True},
    }
    return {"data": [bars], "layout": layout}
