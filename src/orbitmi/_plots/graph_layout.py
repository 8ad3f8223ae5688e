"""Places for a graph's nodes. Points are complex numbers, in pixels."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csgraph

from orbitmi._columns.values import Floats
from orbitmi._plots.orbits.labels import Points

_ROUNDS = 200
# Of the area that a node has to itself, the share that no other may enter.
_OWN_SHARE = 0.55


def arrange(
    ends: NDArray[np.intp], count: int, cell: complex, width: float
) -> tuple[Points, complex]:
    """Each node's place, and the size of the drawing, which is at most `width` wide.

    `ends` has a row for each edge, and `cell` is the room that a node needs with its label.
    """
    linked = np.zeros((count, count), bool)
    linked[ends[:, 0], ends[:, 1]] = linked[ends[:, 1], ends[:, 0]] = True
    # An edge between nodes with few neighbours in common is long, which sets clusters apart.
    degree, common = linked.sum(axis=1), (1.0 * linked) @ linked
    unshared = degree[:, None] + degree - 2 * common
    lengths = linked * unshared.clip(1) ** 0.5
    distances = csgraph.shortest_path(lengths, directed=False)
    component = csgraph.connected_components(linked, directed=False)[1]

    parts = []
    for number in np.argsort(-np.bincount(component), kind="stable"):
        nodes = np.flatnonzero(component == number)
        parts.append((nodes, *_fitted(_by_stress(distances[np.ix_(nodes, nodes)]), cell, width)))

    # The largest come first, each at the highest place where it fits.
    places, taken = np.zeros(count, complex), np.zeros((0, 4))
    for nodes, points, size in parts:
        tops, lefts = (sorted({0.0, *taken[:, side].tolist()}) for side in (3, 2))
        corner = next(
            complex(left, top)
            for top in tops
            for left in lefts
            if left + size.real <= width + 1e-6 and _is_free(complex(left, top), size, taken)
        )
        places[nodes], far = corner + points, corner + size
        taken = np.vstack([taken, [corner.real, corner.imag, far.real, far.imag]])
    return places, complex(*taken[:, 2:].max(axis=0))


def _is_free(corner: complex, size: complex, taken: Floats) -> bool:
    far = corner + size
    across = (taken[:, 0] < far.real) & (corner.real < taken[:, 2])
    return not (across & (taken[:, 1] < far.imag) & (corner.imag < taken[:, 3])).any()


def _by_stress(distances: Floats) -> Points:
    """Stress majorization (Gansner, Koren, North 2004) from classical scaling, lying flat."""
    count = len(distances)
    squared = distances**2
    centred = squared - squared.mean(axis=0) - squared.mean(axis=1, keepdims=True) + squared.mean()
    values, vectors = np.linalg.eigh(-centred / 2)
    axes = vectors * np.sqrt(np.maximum(values, 0))
    # Nodes with the same neighbours start at one place, and would stay there.
    nudge = 0.05 * np.exp(2.4j * np.arange(count))
    points: Points = axes[:, -1] + 1j * axes[:, max(count - 2, 0)] + nudge

    weights = np.divide(1, squared, out=np.zeros_like(squared), where=squared > 0)
    solve = np.linalg.pinv(np.diag(weights.sum(axis=1)) - weights, hermitian=True, rtol=1e-10)
    for _ in range(_ROUNDS):
        apart = points[:, None] - points
        points = solve @ (weights * distances * apart / np.maximum(abs(apart), 1e-9)).sum(axis=1)
    return points * np.exp(-0.5j * np.angle((points**2).sum()))


def _fitted(points: Points, cell: complex, width: float) -> tuple[Points, complex]:
    """The points in a box with a cell's worth of area for each, and the size of that box."""
    count = len(points)
    extent = np.maximum([np.ptp(points.real), np.ptp(points.imag)], 1e-9)
    area = count * cell.real * cell.imag
    aspect = np.clip(extent[0] / extent[1], 1.2, 1.8)
    across = min(max(np.sqrt(area * aspect), min(count, 2) * cell.real), width)
    size = complex(across, max(area / across, cell.imag))

    # From here on a cell is the unit square.
    low, high = 0.5, np.array([size.real / cell.real, size.imag / cell.imag]) - 0.5
    high = np.maximum(high, low)
    xy = np.c_[points.real, points.imag]
    xy = low + (xy - xy.min(axis=0)) / extent * (high - low)
    reach = np.sqrt(_OWN_SHARE)
    for _ in range(_ROUNDS):
        apart = xy[:, None] - xy
        distance = np.maximum(np.hypot(apart[..., 0], apart[..., 1]), 1e-9)
        push = np.maximum(reach - distance, 0) / distance
        xy = np.clip(xy + 0.3 * (push[..., None] * apart).sum(axis=1), low, high)
    return xy[:, 0] * cell.real + 1j * xy[:, 1] * cell.imag, size
