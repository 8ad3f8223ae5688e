"""Angles that put redundant features side by side, in radians anticlockwise from the right."""

import numpy as np

from orbitmi._choices import AngleLayout
from orbitmi._columns.values import Floats
from orbitmi._plots.clusters import cluster_order, dissimilarity

_TOP = np.pi / 2
# The ring labels run up from the centre, so "spread" and "ordered" leave this wedge empty.
_RULER_WEDGE = np.radians(44)
_MIN_GAP = np.radians(20)
# With many features the minimum gaps take this share of the circle, and dissimilarity the rest.
_MIN_GAP_SHARE = 0.75


def feature_angles(similarity: Floats, layout: AngleLayout) -> Floats:
    """Return an angle in [0, 2π) for each row of a matrix of r_info between features."""
    count = len(similarity)
    if count < 2:
        return np.zeros(count)
    distance = dissimilarity(similarity)
    if layout == "embed":
        return _widest_gap_on_top(_mds_bearings(distance))

    order = cluster_order(similarity)
    gaps = _gaps(distance[order, np.roll(order, -1)], layout)
    angles = np.empty(count)
    angles[order] = _TOP - gaps[-1] / 2 - (np.cumsum(gaps) - gaps)
    return angles % (2 * np.pi)


def _mds_bearings(distance: Floats) -> Floats:
    """Return each feature's direction in the plane of classical MDS.

    A large redundant group drags the centroid into its own midst, and its members would then
    point every way. Weighting features by their distance to the nearest other one moves the
    origin out of the group.
    """
    squared: Floats = distance**2
    # Without these annotations, mypy spends minutes on NumPy's nested overloads.
    by_column: Floats = squared.mean(0)
    by_row: Floats = squared.mean(1)[:, None]
    centred: Floats = squared - by_column - by_row
    gram: Floats = -(centred + float(squared.mean())) / 2
    values, vectors = np.linalg.eigh(gram)
    plane: Floats = vectors[:, :-3:-1] * values[:-3:-1].clip(0) ** 0.5
    # An eigenvector's sign is arbitrary and differs between LAPACK builds.
    furthest: Floats = plane[abs(plane).argmax(0), [0, 1]]
    plane[:, furthest < 0] *= -1
    isolation: Floats = np.sort(distance, axis=1)[:, 1] ** 2
    if isolation.any():
        plane -= np.average(plane, axis=0, weights=isolation)
    across: Floats = plane[:, 0]
    up: Floats = plane[:, 1]
    return np.arctan2(up, across)


def _widest_gap_on_top(angles: Floats) -> Floats:
    ordered = np.sort(angles)
    gaps = np.diff(ordered, append=ordered[0] + 2 * np.pi)
    middle = float(ordered[gaps.argmax()] + gaps.max() / 2)
    return (angles - middle + _TOP) % (2 * np.pi)


def _gaps(steps: Floats, layout: AngleLayout) -> Floats:
    """Share the circle among the steps of a tour, the last of which crosses the ruler."""
    count = len(steps)
    gaps = np.full(count, 2 * np.pi / count)
    if layout == "spread" and steps.any():
        least = min(_MIN_GAP, _MIN_GAP_SHARE * gaps[0])
        # Squaring keeps a group tight against the gaps between groups.
        gaps = least + (2 * np.pi - count * least) * steps**2 / np.sum(steps**2)
    if gaps[-1] < _RULER_WEDGE:
        gaps[:-1] *= (2 * np.pi - _RULER_WEDGE) / gaps[:-1].sum()
        gaps[-1] = _RULER_WEDGE
    return gaps
