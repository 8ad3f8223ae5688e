"""The colours and type shared by every figure and by the page."""

from dataclasses import dataclass
from typing import Any

from orbitmi._choices import ThemeName, choice

# Label widths are estimated from Arial's metrics, which the other two share.
FONT = "Arial, Helvetica, 'Liberation Sans', sans-serif"


@dataclass(frozen=True)
class Theme:
    """A palette. Blue against orange stays distinct under the common colour blindnesses."""

    paper: str
    disc: str
    ink: str
    muted: str
    grid: str
    zone: str
    target: str
    negative: str
    neutral: str
    positive: str
    flag: str
    groups: tuple[str, ...]

    @property
    def diverging(self) -> list[tuple[float, str]]:
        """The colour scale for a correlation from −1 to 1, steep near 0 so that weak signs show."""
        return [
            (0, self.negative),
            (0.36, _blend(self.neutral, self.negative, 0.55)),
            (0.5, self.neutral),
            (0.64, _blend(self.neutral, self.positive, 0.55)),
            (1, self.positive),
        ]

    def layout(self) -> dict[str, Any]:
        """Return the Plotly layout that every figure starts from."""
        axis = {"gridcolor": self.grid, "zeroline": False, "automargin": True}
        return {
            "template": {"layout": {"xaxis": axis, "yaxis": axis}},
            "paper_bgcolor": self.paper,
            "plot_bgcolor": self.paper,
            "colorway": self.groups,
            # That button uploads the chart's data. Unlike a config, a layout stays with a figure.
            "modebar": {"remove": ["sendChartToCloud"]},
            "font": {"family": FONT, "color": self.ink, "size": 12},
            "hoverlabel": {
                "bgcolor": self.paper,
                "bordercolor": self.muted,
                "font": {"family": FONT, "color": self.ink, "size": 13},
                "align": "left",
            },
        }

    def titled_layout(self, title: str) -> dict[str, Any]:
        """Return the layout of a figure with ordinary axes under a title."""
        return self.layout() | {
            "title": {"text": title, "x": 0.02, "font": {"size": 16}},
            "margin": {"l": 60, "r": 24, "t": 76, "b": 50},
        }


def _blend(start: str, end: str, share: float) -> str:
    channels = zip(bytes.fromhex(start[1:]), bytes.fromhex(end[1:]), strict=True)
    return "#" + bytes(round(a + share * (b - a)) for a, b in channels).hex()


THEMES: dict[ThemeName, Theme] = {
    "light": Theme(
        paper="#ffffff",
        disc="#f7f9fc",
        ink="#1b2230",
        muted="#5d6779",
        grid="#d9dee7",
        zone="#e2e6ee",
        target="#f4b71e",
        negative="#0b62c4",
        neutral="#aab0ba",
        positive="#d9480f",
        flag="#a626c4",
        groups=(
            *("#2272cf", "#e2691c", "#199a74", "#b04ac8"),
            *("#c39a00", "#3db4d8", "#d6456f", "#7b8494"),
        ),
    ),
    "dark": Theme(
        paper="#10141c",
        disc="#161c27",
        ink="#e8ecf3",
        muted="#9ba6b9",
        grid="#2e3748",
        zone="#29313f",
        target="#ffd05a",
        negative="#3d9bff",
        neutral="#949ba8",
        positive="#ff7f36",
        flag="#e58bff",
        groups=(
            *("#58a6ff", "#ff9552", "#3ecf9f", "#d68cf0"),
            *("#e8c84a", "#86e0f5", "#ff7fa3", "#9ba6b9"),
        ),
    ),
}


def get_theme(name: ThemeName) -> Theme:
    """Return the theme of that name."""
    return THEMES[choice("theme", name, ThemeName)]
