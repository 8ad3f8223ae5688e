"""Angles that put redundant features side by side, in radians anticlockwise from the right."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

Floats = NDArray[np.float64]

LAYOUTS = ("spread", "ordered", "embed")

_TOP = np.pi / 2
# The ring labels run up from the centre, so "spread" and "ordered" leave this wedge empty.
_RULER_WEDGE = np.radians(44)
_MIN_GAP = np.radians(20)
# With many features the minimum gaps take this share of the circle, and dissimilarity the rest.
_MIN_GAP_SHARE = 0.75


def feature_angles(similarity: Floats, layout: str) -> Floats:
    """Return an angle in [0, 2π) for each row of a matrix of r_info between features."""
    count = len(similarity)
    if count < 2:
        return np.zeros(count)
    distance = _distance(similarity)
    if layout == "embed":
        return _widest_gap_on_top(_mds_bearings(distance))

    order = cluster_order(similarity)
    gaps = _gaps(distance[order, np.roll(order, -1)], layout)
    angles = np.empty(count)
    angles[order] = _TOP - gaps[-1] / 2 - (np.cumsum(gaps) - gaps)
    return angles % (2 * np.pi)


def _distance(similarity: Floats) -> Floats:
    distance = np.clip(1 - np.nan_to_num((similarity + similarity.T) / 2), 0, 1)
    np.fill_diagonal(distance, 0)
    return distance


def _mds_bearings(distance: Floats) -> Floats:
    """Return each feature's direction in the plane of classical MDS.

    A large redundant group drags the centroid into its own midst, and its members would then
    point every way. Weighting features by their distance to the nearest other one moves the
    origin out of the group.
    """
    squared = distance**2
    gram = -(squared - squared.mean(0) - squared.mean(1)[:, None] + squared.mean()) / 2
    values, vectors = np.linalg.eigh(gram)
    plane = vectors[:, :-3:-1] * np.sqrt(np.maximum(values[:-3:-1], 0))
    # An eigenvector's sign is arbitrary and differs between LAPACK builds.
    plane *= np.where(plane[np.abs(plane).argmax(0), [0, 1]] < 0, -1, 1)
    isolation = np.sort(distance, axis=1)[:, 1] ** 2
    if isolation.any():
        plane -= np.average(plane, axis=0, weights=isolation)
    return np.asarray(np.arctan2(plane[:, 1], plane[:, 0]))


def _widest_gap_on_top(angles: Floats) -> Floats:
    ordered = np.sort(angles)
    gaps = np.diff(ordered, append=ordered[0] + 2 * np.pi)
    middle = float(ordered[gaps.argmax()] + gaps.max() / 2)
    return (angles - middle + _TOP) % (2 * np.pi)


def cluster_order(similarity: Floats) -> NDArray[np.intp]:
    """Order the features so that every cluster is one unbroken run.

    Sorting by MDS bearing does not: two dimensions cannot hold several unrelated groups apart.
    """
    if len(similarity) < 3:
        return np.arange(len(similarity))
    tree = hierarchy.linkage(
        squareform(_distance(similarity)), method="average", optimal_ordering=True
    )
    order = np.asarray(hierarchy.leaves_list(tree), dtype=np.intp)
    # Read clockwise, the tour reaches the strongest feature early.
    return order if order.argmin() < len(order) / 2 else order[::-1]


def _gaps(steps: Floats, layout: str) -> Floats:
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
