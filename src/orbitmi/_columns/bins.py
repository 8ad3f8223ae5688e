"""Numbers to bins."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from orbitmi import _core
from orbitmi._choices import BinRule, choice
from orbitmi._columns.values import Floats, Values, check_finite
from orbitmi._options import integer

MAX_BINS = 1_000_000


def sorted_present(column: Values) -> Floats:
    ascending = np.sort(column.array)
    ascending = ascending[: np.searchsorted(ascending, np.nan)]
    if ascending.size and np.isinf(ascending[[0, -1]]).any():
        check_finite(column)
    return ascending


def quantile_cuts(ascending: Floats, bins: int) -> Floats:
    """The inner edges of up to `bins` equal-frequency bins, closed on the right and none empty."""
    if ascending.size == 0:
        return ascending
    steps = np.flatnonzero(ascending[1:] != ascending[:-1])
    if steps.size < bins:
        return ascending[steps]
    below, remainder = np.divmod((ascending.size - 1) * np.arange(1, bins), bins)
    low, high, share = ascending[below], ascending[below + 1], remainder / bins
    cuts = np.where(low == high, low, np.clip(low * (1 - share) + high * share, low, high))
    filled, first = np.unique(np.searchsorted(ascending, cuts, "right"), return_index=True)
    cuts = cuts[first[filled < ascending.size]]
    # A ceiling that holds nearly every row would swallow all the cuts.
    return cuts if cuts.size or bins == 1 else ascending[steps[-1:]]


def assign(array: Floats, cuts: Floats) -> NDArray[np.int32]:
    """Bins that are closed on the right, with -1 for a missing value."""
    return _core.assign_bins(array, cuts.tolist())


def equal_frequency_codes(column: Values, bins: int) -> Floats:
    return assign(column.array, quantile_cuts(sorted_present(column), bins)).astype(np.float64)


def histogram_codes(column: Values, bins: Any) -> Floats:
    """The bins that numpy.histogram would use, for a column with no missing value."""
    check_finite(column)
    # NumPy's rules take squares, which overflow or vanish in extreme units. This scaling is exact.
    array = np.ldexp(column.array, -np.frexp(np.abs(column.array).max())[1])
    if isinstance(bins, str):
        choice("bins", bins, BinRule)
        if bins in ("fd", "auto"):
            # A width that ignores outliers can ask NumPy for more edges than memory holds.
            width = 2 * np.ptp(np.quantile(array, [0.25, 0.75])) / np.cbrt(array.size)
            if 0 < width < np.ptp(array) / MAX_BINS:
                raise ValueError(
                    f"bins={bins!r} gives {column.title} more than {MAX_BINS:,} bins because of"
                    " its extreme values; pass a number of bins"
                )
    else:
        bins = integer("bins", bins, 1, MAX_BINS)
    if array.min() == array.max():
        return np.zeros(array.size)
    edges = np.histogram_bin_edges(array, bins)
    return assign(array, np.nextafter(edges[1:-1], -np.inf)).astype(np.float64)
