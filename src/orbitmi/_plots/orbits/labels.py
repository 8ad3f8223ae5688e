"""Label placement: every label gets a box that touches no marker and no other label.

Points are complex numbers in pixels. A box is a row of left, bottom, right, top.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from orbitmi._columns.values import Floats

type Points = NDArray[np.complex128]

LINE_HEIGHT = 1.25


_CLEARANCE = 2.0
_DIRECTIONS = np.exp(2j * np.pi * np.arange(32) / 32)
_REACHES = np.array([3, 7, 14, 22, 32, 44, 58, 75, 95, 120, 150, 190, 240])
_LEADER_FROM = 10.0
_ALONG_LEADER = np.linspace(0.1, 0.95, 12)

# Costs, in pixels of distance from the marker.
_COST_INWARD = 5.0
_COST_ON_LINE = 25.0
_COST_AMBIGUOUS = 18.0
_COST_CROSSING = 70.0


@dataclass(frozen=True)
class Placement:
    """Where a label goes, and the line that joins it to its marker if they are far apart."""

    centre: complex
    leader: tuple[complex, complex] | None


def boxes_around(centres: Points, width: float | Floats, height: float | Floats) -> Floats:
    """Return the boxes of the given size with these centres."""
    x, y = centres.real, centres.imag
    return np.stack([x - width / 2, y - height / 2, x + width / 2, y + height / 2], axis=-1)


def touching(boxes: Floats, others: Floats, clearance: float = _CLEARANCE) -> NDArray[np.bool_]:
    """Return whether each of `boxes` comes within `clearance` of any of `others`."""
    a, b = boxes[..., None, :], others
    across = (a[..., 0] < b[:, 2] + clearance) & (b[:, 0] < a[..., 2] + clearance)
    upright = (a[..., 1] < b[:, 3] + clearance) & (b[:, 1] < a[..., 3] + clearance)
    return np.asarray((across & upright).any(axis=-1))


def place_labels(
    markers: Points,
    diameters: Floats,
    widths: Floats,
    height: float,
    *,
    obstacles: Floats,
    lines: Points,
    bounds: Floats,
) -> list[Placement | None]:
    """Give each marker, in turn, the cheapest free box around it.

    `obstacles` are boxes that no label may touch, and `lines` are points that one covers only
    for want of a better place. A label with no free box in `bounds` is None.
    """
    marker_boxes = boxes_around(markers, diameters, diameters)
    taken = obstacles
    directions = np.tile(_DIRECTIONS, len(_REACHES))
    reaches = np.repeat(_REACHES, len(_DIRECTIONS))
    # Scaled to the unit square, a direction gives the point of a box's edge that faces it.
    edges = directions / np.maximum(abs(directions.real), abs(directions.imag))

    placements: list[Placement | None] = []
    for i, (marker, diameter, width) in enumerate(zip(markers, diameters, widths, strict=True)):
        ends = marker + edges * diameter / 2 + directions * reaches
        centres = ends + edges.real * width / 2 + 1j * edges.imag * height / 2
        boxes = boxes_around(centres, width, height)
        inside = (boxes[:, :2] >= bounds[:2]).all(1) & (boxes[:, 2:] <= bounds[2:]).all(1)
        free = inside & ~touching(boxes, np.vstack([taken, marker_boxes]))
        if not free.any():
            placements.append(None)
            continue

        others = np.delete(marker_boxes, i, axis=0)
        starts = marker + directions * (diameter / 2 + 1)
        leaders = starts[:, None] + (ends - starts)[:, None] * _ALONG_LEADER
        ambiguous = touching(boxes, others, clearance=_LEADER_FROM)
        crossing = touching(boxes_around(leaders, 0, 0), np.vstack([taken, others]), 0).any(1)
        turn = np.angle(directions) - np.angle(marker)
        inward = 1 - np.cos(turn)
        cost = (
            reaches
            + _COST_INWARD * inward
            + _COST_ON_LINE * touching(boxes, boxes_around(lines, 0, 0))
            + _COST_AMBIGUOUS * ambiguous
            + _COST_CROSSING * crossing
        )
        best = int(np.where(free, cost, np.inf).argmin())
        taken = np.vstack([taken, boxes[best]])
        leader = None
        if reaches[best] >= _LEADER_FROM or ambiguous[best]:
            leader = (complex(starts[best]), complex(ends[best]))
            lines = np.concatenate([lines, leaders[best]])
        placements.append(Placement(complex(centres[best]), leader))
    return placements
