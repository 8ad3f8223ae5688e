"""The orbit plot in pixels: every marker, curve and label, with the target at 0.

Points are complex numbers. The figure has a fixed size, because type and markers do not scale
with it: boxes that are apart here are apart on the screen.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from orbitmi._choices import RadialScale
from orbitmi._columns.values import Floats
from orbitmi._plots.orbits.axis import RadialAxis
from orbitmi._plots.orbits.geometry import OrbitOptions
from orbitmi._plots.orbits.labels import LINE_HEIGHT, Points, boxes_around, place_labels, touching
from orbitmi._plots.text import one_line, shorten, text_width

HALF_WIDTH = 410.0
HALF_HEIGHT = 322.0
RIM = 300.0
TARGET_DIAMETER = 30.0
GHOST_DIAMETER = 9.0
FLAG_MARGIN = 8.0
BOLD_STRETCH = 1.15
# Plotly draws a diamond this much wider than a circle of the same size.
DIAMOND_STRETCH = 1.3

_INNER_RADII = np.arange(90.0, 181.0, 10.0)
_CROWDED = 16
_NAME_WIDTH = 150.0
_TARGET_FONT = 15
_RING_FONT = 11
_TURN = np.linspace(0, 2 * np.pi, 721)


@dataclass(frozen=True)
class Label:
    """Plain text centred on a point. `feature` is a row of the table, for a feature's label."""

    text: str
    centre: complex
    font_size: int
    feature: int | None = None

    def box(self, stretch: float = 1.0) -> Floats:
        """Return the label's box, as a table of one row."""
        width = text_width(self.text, self.font_size) * stretch
        return boxes_around(np.array([self.centre]), width, self.font_size * LINE_HEIGHT)


@dataclass(frozen=True)
class Scene:
    """What to draw. Arrays run over `features`, with NaN where a feature lacks that mark."""

    features: pd.DataFrame
    markers: Points
    diameters: Floats
    ghosts: Points
    bands: Points
    arcs: list[Points]
    rings: list[Points]
    rim: Points
    chance: Points | None
    axis_break: complex | None
    target_label: Label
    ring_labels: list[Label]
    labels: list[Label]
    leaders: list[Points]


def build_scene(table: pd.DataFrame, target: object, options: OrbitOptions) -> Scene:
    """Lay out the drawn rows of an orbit table."""
    features = table[table["drawn"]]
    heading = np.exp(1j * features["angle"].to_numpy(float))
    diameters = _diameters(features, options)
    extents = diameters * np.where(features["crosses_chance"], DIAMOND_STRETCH, 1)
    extents += FLAG_MARGIN * features["reverses"].to_numpy(bool)
    typical_chance = _typical_chance(table)
    axis = _fit_axis(features, heading, extents, typical_chance, options.scale)

    markers = axis(features["r_info"].fillna(0)) * heading
    ghosts = axis(features["r_mono"].where(features["nonlinearity"] > 0)) * heading
    bands = axis(features[["r_low", "r_high"]]) * heading[:, None]
    marks = np.vstack(
        [
            boxes_around(np.zeros(1, complex), TARGET_DIAMETER, TARGET_DIAMETER),
            boxes_around(ghosts[~np.isnan(ghosts)], GHOST_DIAMETER, GHOST_DIAMETER),
            boxes_around(markers, extents, extents),
        ]
    )
    rings = axis.rings()
    target_label = _target_label(target)
    fixed = np.vstack([marks, target_label.box(BOLD_STRETCH)])
    ring_labels = [Label(f"{value:g}", 1j * at, _RING_FONT) for value, at in rings.items()]
    ring_labels = [label for label in ring_labels if not touching(label.box(), fixed).any()]
    obstacles = np.vstack([fixed, *(label.box() for label in ring_labels)])
    radial_lines = np.vstack([np.stack([markers, ghosts], axis=1), bands])
    labels, leaders = _feature_labels(features, markers, extents, obstacles, radial_lines, options)

    return Scene(
        features=features,
        markers=markers,
        diameters=diameters,
        ghosts=ghosts,
        bands=bands,
        arcs=_arcs(markers, ghosts, features["nonlinearity"].fillna(0).to_numpy(float)),
        rings=[at * np.exp(1j * _TURN[::4]) for at in rings.values()],
        rim=RIM * np.exp(1j * _TURN[::4]),
        chance=_chance_boundary(features, typical_chance, axis) if options.calibrate else None,
        axis_break=1j * sum(axis.shortened) / 2 if axis.shortened else None,
        target_label=target_label,
        ring_labels=ring_labels,
        labels=labels,
        leaders=leaders,
    )


def _diameters(features: pd.DataFrame, options: OrbitOptions) -> Floats:
    if options.size == "uniform":
        return np.full(len(features), 16.0)
    smallest, largest = (13, 32) if len(features) < _CROWDED else (10, 22)
    areas = np.interp(features["size"], [0, 1], [smallest**2, largest**2])
    return np.asarray(np.sqrt(areas))


def _typical_chance(table: pd.DataFrame) -> float:
    levels = table.loc[table["status"] != "skipped", "chance"].dropna()
    return float(levels.median()) if len(levels) else 0.0


def _fit_axis(
    features: pd.DataFrame, heading: Points, extents: Floats, chance: float, scale: RadialScale
) -> RadialAxis:
    """Return the axis with the smallest innermost ring that leaves the fewest markers touching."""
    r_info = features["r_info"].fillna(0).to_numpy(float)
    # Reaching past chance keeps the boundary in view when nothing beats it.
    reach = features[["r_info", "r_high", "chance"]].fillna(0).to_numpy(float)
    strongest = reach.max(initial=2 * chance if features.empty else 0)
    strongest = min(strongest, 1.0) if strongest > 1e-4 else 0.5

    def collisions(axis: RadialAxis) -> int:
        markers = axis(r_info) * heading
        apart = abs(markers - markers[:, None])
        return int(np.sum(apart < (extents + extents[:, None]) / 2 + 3))

    axes = (RadialAxis.fit(r_info, strongest, scale, inner, RIM) for inner in _INNER_RADII)
    return min(axes, key=collisions)


def _arcs(markers: Points, ghosts: Points, eccentricities: Floats) -> list[Points]:
    """Return the part of each orbit around its periastron, cut off at the ghost's radius."""
    anomaly = np.linspace(-1, 1, 41) * min(0.35, 3 / max(len(markers), 1))
    arcs = []
    for marker, ghost, e in zip(markers, ghosts, eccentricities, strict=True):
        # Kepler's ellipse, with the target at a focus.
        arc = marker * (1 + e) / (1 + e * np.cos(anomaly)) * np.exp(1j * anomaly)
        arcs.append(arc[abs(arc) <= np.fmin(abs(ghost), RIM) + 1e-6])
    return arcs


def _chance_boundary(features: pd.DataFrame, typical: float, axis: RadialAxis) -> Points:
    """Return a closed curve that passes each feature at that feature's own chance level."""
    if features.empty:
        return np.asarray(axis(typical) * np.exp(1j * _TURN))
    levels = axis(features["chance"].fillna(typical))
    angles = features["angle"].to_numpy(float)
    return np.asarray(np.interp(_TURN, angles, levels, period=2 * np.pi) * np.exp(1j * _TURN))


def _target_label(target: object) -> Label:
    # The width keeps it clear of a marker on the innermost ring.
    text = shorten(one_line(target), _TARGET_FONT, 110)
    return Label(text, -1j * (TARGET_DIAMETER / 2 + 13), _TARGET_FONT)


def _feature_labels(
    features: pd.DataFrame,
    markers: Points,
    extents: Floats,
    obstacles: Floats,
    radial_lines: Points,
    options: OrbitOptions,
) -> tuple[list[Label], list[Points]]:
    font_size = 14 if len(features) < _CROWDED else 12
    texts = [
        (f"{row['pick']}. " if options.selection and row["selected"] else "")
        + shorten(one_line(row["name"]), font_size, _NAME_WIDTH)
        + (" (reverses)" if row["reverses"] else "")
        for row in features.to_dict("records")
    ]
    starts, ends = radial_lines[~np.isnan(radial_lines).any(axis=1)].T
    placements = place_labels(
        markers,
        extents + 1,
        np.array([text_width(text, font_size) for text in texts]),
        font_size * LINE_HEIGHT,
        obstacles=obstacles,
        lines=np.linspace(starts, ends, 16, dtype=np.complex128).ravel(),
        bounds=np.array([-HALF_WIDTH + 4, -HALF_HEIGHT, HALF_WIDTH - 4, HALF_HEIGHT]),
    )
    labels = [
        Label(text, placement.centre, font_size, position)
        for text, placement, position in zip(texts, placements, features.index, strict=True)
        if placement
    ]
    return labels, [np.array(p.leader) for p in placements if p and p.leader]
