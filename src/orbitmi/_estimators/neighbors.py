"""The core's neighbour search and LNC's threshold, for estimators written elsewhere."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from orbitmi import _core
from orbitmi._columns.values import Floats
from orbitmi._options import integer, thread_count


class ChebyshevTree:
    """A k-d tree in the maximum norm, whose queries are its own points.

    It uses the points as they are: nothing is ranked, scaled or dithered. Every answer is exact,
    and has one entry for each point, in their order.

    Parameters
    ----------
    points : array of shape (n,) or (n, d)
        Finite numbers, in up to 512 columns. They are copied.
    n_jobs : int, optional
        Threads; by default the CPUs that the process may use. No answer depends on it.

    See Also
    --------
    mutual_info : The estimators that are built on this search.

    Examples
    --------
    The first estimator of Kraskov, Stögbauer and Grassberger:

    >>> import numpy as np
    >>> import orbitmi as om
    >>> from scipy.special import digamma
    >>> x, noise = np.random.default_rng(0).normal(size=(2, 5000))
    >>> y = x + noise
    >>> radii = om.ChebyshevTree(np.c_[x, y]).kth_distance(5)
    >>> counts = [om.ChebyshevTree(v).count_within(radii) for v in (x, y)]
    >>> mi = digamma(5) + digamma(5000) - digamma(counts).sum(axis=0).mean()
    >>> bool(np.isclose(mi, om.mutual_info(x, y, method="ksg1", transform="none")))
    True
    """

    def __init__(self, points: ArrayLike, *, n_jobs: int | None = None) -> None:
        self._points = _checked_points(points)
        self._n_jobs = n_jobs
        self._tree = _core.PointTree(self._points, thread_count(n_jobs))

    def __reduce__(self) -> tuple[Any, ...]:
        return self._rebuilt, (self._points, self._n_jobs)

    @classmethod
    def _rebuilt(cls, points: Floats, n_jobs: int | None) -> Self:
        return cls(points, n_jobs=n_jobs)

    def __len__(self) -> int:
        return len(self._points)

    def kth_distance(self, k: int) -> Floats:
        """Measure the distance from each point to its k-th nearest other point.

        Parameters
        ----------
        k : int
            From 1 to 1,000, and below the number of points.

        Returns
        -------
        array of shape (n,)
            0 for a point with k or more copies.

        Examples
        --------
        >>> import orbitmi as om
        >>> om.ChebyshevTree([0, 1, 3, 7]).kth_distance(2)
        array([3., 2., 3., 6.])
        """
        k = integer("k", k, 1, _core.MAX_K)
        if k >= len(self):
            raise ValueError(f"k={k} needs at least {k + 1} points but there are {len(self)}")
        return self._tree.kth_distance(k)

    def neighbors(self, k: int) -> NDArray[np.intp]:
        """List each point's k nearest other points.

        Parameters
        ----------
        k : int
            From 1 to 1,000, and below the number of points.

        Returns
        -------
        array of shape (n, k)
            Row numbers, nearest first. Among points equally far, lower rows come first.

        Examples
        --------
        >>> import orbitmi as om
        >>> om.ChebyshevTree([0, 1, 3, 7]).neighbors(2).tolist()
        [[1, 2], [0, 2], [1, 0], [2, 1]]
        """
        radii = self.kth_distance(k)
        found = self._tree.neighbors(k, radii)
        copied = np.flatnonzero(radii == 0)
        if copied.size:
            found[copied] = copied[_first_copies(self._points[copied], k)]
        found.sort(axis=1)
        distances = np.zeros(found.shape)
        for column in self._points.T:
            np.maximum(distances, np.abs(column[found] - column[:, None]), out=distances)
        return np.take_along_axis(found, distances.argsort(axis=1, kind="stable"), axis=1)

    def count_within(self, radii: ArrayLike, *, inclusive: bool = False) -> NDArray[np.intp]:
        """Count the points that are strictly closer to each point than its radius.

        The point itself counts, so this is the ``n + 1`` in the formula of KSG-1.

        Parameters
        ----------
        radii : float or array of shape (n,)
            One radius for all points, or one for each. None may be negative.
        inclusive : bool
            Whether to count the points at exactly that distance too.

        Returns
        -------
        array of shape (n,)
            A radius of 0 gives 0, unless `inclusive` is set.

        Examples
        --------
        >>> import orbitmi as om
        >>> tree = om.ChebyshevTree([0, 1, 3, 7])
        >>> tree.count_within(2).tolist(), tree.count_within(2, inclusive=True).tolist()
        ([2, 2, 1, 1], [2, 3, 2, 1])
        """
        reach = _numbers("radii", radii)
        if reach.shape not in ((), (len(self),)):
            raise ValueError(
                f"radii has shape {reach.shape}; pass one number, or one for each of the"
                f" {len(self):,} points"
            )
        if not (reach >= 0).all():
            raise ValueError("radii holds a negative number or NaN; pass distances")
        if inclusive:
            reach = np.nextafter(reach, np.inf)
        return self._tree.count_within(np.full(len(self), reach))


def _numbers(name: str, values: ArrayLike) -> Floats:
    try:
        return np.asarray(values).astype(np.float64, order="C", casting="same_kind")
    except TypeError, ValueError:
        raise TypeError(f"{name} must be an array of real numbers") from None


def _checked_points(points: ArrayLike) -> Floats:
    array = _numbers("points", points)
    if array.ndim == 1:
        array = array[:, None]
    if array.ndim != 2 or not array.size or array.shape[1] > _core.MAX_DIMS:
        raise ValueError(
            f"points has shape {array.shape}; pass at least one point, as a row of 1 to"
            f" {_core.MAX_DIMS} numbers"
        )
    # Beyond this a difference of two could overflow.
    usable = (np.abs(array) < 1e307).all(axis=1)
    if not usable.all():
        raise ValueError(
            f"points holds NaN, infinity or a magnitude above 1e307, first at row"
            f" {usable.argmin()}; leave such rows out"
        )
    return array


def _first_copies(points: Floats, k: int) -> NDArray[np.intp]:
    """The first k other rows that equal each row, where every row has that many."""
    _, value, sizes = np.unique(points, axis=0, return_inverse=True, return_counts=True)
    by_value = value.argsort(kind="stable")
    start = (sizes.cumsum() - sizes)[value, None]
    places = start + np.arange(k)
    return by_value[places + (by_value[places] >= np.arange(len(points))[:, None])]


def lnc_alpha(k: int, d: int) -> float:
    """Give the threshold of the local non-uniformity correction (LNC).

    LNC corrects a point when the box along its neighbours' principal axes is smaller than the
    upright box by this ratio or more. The threshold is the ratio that uniform points fall below
    in 0.5% of draws. It comes from a seeded simulation, once for each `k` and `d`.

    Parameters
    ----------
    k : int
        Neighbours: above `d`, and at most 1,000.
    d : int
        Columns of the joint space, from 2 to 32.

    Returns
    -------
    float
        What ``mutual_info(method="lnc", alpha="auto")`` uses.

    See Also
    --------
    mutual_info : With ``method="lnc"``.

    References
    ----------
    Gao, Ver Steeg and Galstyan (2015). Efficient estimation of mutual information for strongly
    dependent variables. AISTATS. https://doi.org/10.48550/arXiv.1411.2003

    Examples
    --------
    >>> import orbitmi as om
    >>> om.lnc_alpha(5, 2) < om.lnc_alpha(10, 2) < 1
    True
    """
    d = integer("d", d, 2, _core.MAX_LNC_DIMS)
    k = integer("k", k, 1, _core.MAX_K)
    if k <= d:
        raise ValueError(f"k={k} must exceed d={d}, since fewer neighbours span no volume")
    return _core.lnc_alpha(k, d, thread_count(None))
