"""Which rows stand a given number of steps apart, within a group."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from orbitmi import _core
from orbitmi._columns.values import Floats
from orbitmi._options import integer

type Lags = int | Iterable[int]
"""The whole numbers from 0 to this one, or those listed."""

MOST_LAGS = 10_000


def checked_lags(lags: Lags) -> tuple[int, ...]:
    """The lags, each once, in ascending order."""
    if isinstance(lags, str) or not np.iterable(lags):
        return tuple(range(integer("lags", lags, 0, MOST_LAGS - 1) + 1))
    found: set[int] = set()
    for lag in lags:
        found.add(integer("lags", lag, -_core.MAX_ROWS, _core.MAX_ROWS))
        if len(found) > MOST_LAGS:
            raise ValueError(f"lags has over {MOST_LAGS:,} entries; pass fewer, or coarser rows")
    if not found:
        raise ValueError("lags is empty; pass at least one, as in lags=range(1, 13)")
    return tuple(sorted(found))


class Alignment(NamedTuple):
    """The rows that have a partner at every lag, so that all lags describe the same rows."""

    places: NDArray[np.uint32]  # of those rows, in `order`
    order: NDArray[np.uint32] | None  # all rows, group by group; None without groups

    @classmethod
    def of(cls, rows: int, lags: Sequence[int], groups: Floats | None = None) -> Alignment:
        """`groups` has a number for each row."""
        before, after = max(*lags, 0), -min(*lags, 0)
        order, longest = None, rows
        if groups is None:
            places = np.arange(min(before, rows), max(rows - after, 0), dtype=np.uint32)
        else:
            order = np.argsort(groups, kind="stable").astype(np.uint32)
            sizes = np.unique_counts(groups).counts
            step = np.arange(rows) - np.repeat(np.cumsum(sizes) - sizes, sizes)
            inside = (step >= before) & (step < np.repeat(sizes, sizes) - after)
            places, longest = np.flatnonzero(inside).astype(np.uint32), int(sizes.max())
        if places.size == 0:
            holder = "the series" if groups is None else "the longest group"
            raise ValueError(
                f"the lags span {before + after + 1:,} rows but {holder} has {longest:,};"
                " look less far back, or pass more rows"
            )
        return cls(places, order)

    def rows(self, lag: int = 0) -> NDArray[np.uint32]:
        """For each aligned row, the one `lag` steps before it."""
        places = self.places - np.uint32(lag) if lag >= 0 else self.places + np.uint32(-lag)
        return places if self.order is None else self.order[places]

    def shift(self, values: Floats, lag: int) -> Floats:
        """The values at those rows, with no copy where there are no groups."""
        if self.order is not None:
            return values[self.rows(lag)]
        start = int(self.places[0]) - lag
        return values[start : start + self.places.size]

    def at(
        self, columns: Sequence[_core.Column], lags: Sequence[int], threads: int
    ) -> list[_core.Column]:
        """Each column at its lag. This takes no new sort."""
        return _core.take_rows(columns, [self.rows(lag) for lag in lags], threads)
