"""The words on the orbit plot and its page."""

from collections.abc import Hashable, Mapping
from typing import Any

import pandas as pd

from orbitmi._plots.orbits.profile import Profile
from orbitmi._plots.text import counted, one_line

_MAX_LISTING = 28


def title(profile: Profile) -> str:
    """Return the heading of the figure and the page."""
    given = ", given " + ", ".join(map(one_line, profile.given)) if profile.given else ""
    return f"What {profile.subject} depend{'s' * (len(profile.targets) == 1)} on{given}"


def left_out(table: pd.DataFrame) -> str:
    """Return a count of the features that are not drawn, by reason, naming a few short names."""
    hidden = table[~table["drawn"]]
    reasons = hidden["status"].map({"signal": "more significant", "noise": "noise"})
    parts = []
    for reason, names in hidden["name"].groupby(reasons.fillna(hidden["kind"]), sort=False):
        listing = ", ".join(map(one_line, names))
        named = f" ({listing})" if len(listing) <= _MAX_LISTING and len(names) <= 3 else ""
        parts.append(counted(len(names), f"{reason} column") + named)
    return "Not drawn: " + ", ".join(parts) if parts else ""


def facts(row: Mapping[Hashable, Any]) -> list[str]:
    """Return the lines that describe one row of an orbit table."""
    lines = [f"{row['kind']}, {counted(row['n'], 'row')} with a value"]
    if row["status"] != "skipped":
        interval = f" ({row['r_low']:.3f} to {row['r_high']:.3f})" if row["r_high"] >= 0 else ""
        chance = f", chance {row['chance']:.3f}" if row["chance"] > 0 else ""
        lines.append(f"r_info {row['r_info']:.3f}{interval}{chance}")
        noise = "" if row["significant"] else ", not significant" + " alone" * row["selected"]
        qvalue = "< 1e-300" if row["qvalue"] < 1e-300 else f"= {row['qvalue']:.2g}"
        lines.append(f"MI {row['mi']:.3g} nats, q {qvalue}{noise}")
    if pd.notna(row["spearman"]):
        lines.append(f"Pearson {row['pearson']:+.3f}, Spearman {row['spearman']:+.3f}")
    if row["nonlinearity"] > 0:
        lines.append(f"nonlinearity {row['nonlinearity']:.2f}")
    if row["reverses"]:
        lines.append(f"reverses: Spearman {row['marginal_spearman']:+.3f} ignoring the groups")
    if row["selected"]:
        lines.append(f"selected: pick {row['pick']}, gain {row['gain']:+.3f}")
    elif row["status"] != "skipped":
        lines.append(f"not selected: {one_line(row['reason'])}")
    if row["note"]:
        lines.append(one_line(row["note"]))
    return lines
