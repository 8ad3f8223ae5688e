"""Records that several rows repeat in some of their columns, as a one-to-many join leaves them.

Among the repeated columns a copy is its original's nearest neighbour, just as with a copied row.
Rounding ties rows too, but rows that it ties in one column agree in the next no more often than
rows whose values are merely adjacent. And a smooth function of a column agrees wherever that column
does, but then adjacent values of the one have nearly adjacent values of the other.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from orbitmi._columns.duplicates import FEW_LEVELS, column_hash, equal_pairs, is_uncommon
from orbitmi._columns.values import Floats, Values

type Rows = NDArray[np.intp]

# Fewer copies than this move no estimate.
_NOTABLE_SHARE = 0.02
_LEAST_PAIRS = 10
_NEARLY_ALL = 0.95
_MOST_PAIRS = 400
# How many times as often tied rows must agree as adjacent ones.
_BEYOND_CHANCE = 10
# A smooth function moves by fewer of its levels than this from one value to the next.
_ROUGH_LEVELS = 8


class Records(NamedTuple):
    """Which rows repeat the same record."""

    stand_in: Rows  # for each row, the one that counts for its record

    @property
    def is_copy(self) -> NDArray[np.bool_]:
        return self.stand_in != np.arange(self.stand_in.size)

    @property
    def first_rows(self) -> Rows:
        return np.sort(np.unique(self.stand_in, return_index=True)[1])

    def hold(self, array: Floats) -> bool:
        """Whether a column has one value in each record."""
        head = self.stand_in[:256]  # the first rows usually settle it
        return all(
            np.array_equal(array[: rows.size], array[rows], equal_nan=True)
            for rows in (head, self.stand_in)
        )


def telling_rows(n_rows: int) -> Rows | slice:
    """Enough rows to hold about 250 pairs of copies, if every row has one."""
    size = max(16 * math.isqrt(n_rows), 2048)
    if n_rows <= size:
        return slice(None)
    return np.sort(np.random.default_rng(0).choice(n_rows, size, replace=False))


def may_repeat(column: Values) -> bool:
    """Whether enough rows are tied for this column to be part of a repeated record."""
    ascending = np.sort(column.array[telling_rows(column.array.size)])
    return int(np.count_nonzero(ascending[1:] == ascending[:-1])) >= _LEAST_PAIRS


def repeated_records(columns: Sequence[Values], required: int) -> list[Records]:
    """Each kind of repeated record that holds the first `required` columns, coarsest first."""
    rows = telling_rows(columns[0].array.size)
    sample = _Sample(columns, rows)
    found = []
    for members in sample.repeating_together(required):
        hashes = sum(column_hash(columns[member].array, member) for member in members)
        measured = [member for member in members if member in sample.grids]
        uncommon = sum(is_uncommon(columns[member].array) for member in measured)
        found.append(
            _records(np.asarray(hashes), np.flatnonzero(uncommon >= min(len(measured), 2)))
        )
    found = [records for records in found if records.is_copy.mean() > _NOTABLE_SHARE]
    return sorted(found, key=lambda records: -np.count_nonzero(records.is_copy))


def _records(hashes: NDArray[np.uint64], suspects: Rows) -> Records:
    # A record's first row may be special, as its first year is, so any may stand in.
    suspects = np.random.default_rng(0).permutation(suspects)
    _, first, record = np.unique(hashes[suspects], return_index=True, return_inverse=True)
    stand_in = np.arange(hashes.size)
    stand_in[suspects] = suspects[first][record]
    return Records(stand_in)


class _Sample:
    """Some rows of each column, with all that the search needs to know about them."""

    def __init__(self, columns: Sequence[Values], rows: Rows | slice) -> None:
        # Shuffled, or successive rows would agree in whatever the table is sorted by.
        rows = np.random.default_rng(0).permutation(np.arange(columns[0].array.size)[rows])
        self.values = np.stack([column.array[rows] for column in columns])
        ascending = np.sort(self.values, axis=1)
        self.levels = 1 + np.count_nonzero(ascending[:, 1:] > ascending[:, :-1], axis=1)
        ties = np.count_nonzero(ascending[:, 1:] == ascending[:, :-1], axis=1)
        numbers = np.array([column.nature not in ("label", "ordered") for column in columns])
        tied = np.flatnonzero(numbers & (self.levels > FEW_LEVELS) & (ties >= _LEAST_PAIRS))
        self.measured = tied[np.argsort(self.levels[tied], kind="stable")]
        self.grids: dict[Any, Floats] = {
            i: ascending[i][np.diff(ascending[i], prepend=-np.inf) > 0] for i in tied
        }
        self.uncommon = np.zeros(self.values.shape, bool)
        for i in tied:
            self.uncommon[i] = is_uncommon(self.values[i])

    def repeating_together(self, required: int) -> Iterator[list[int]]:
        """The columns of each kind of record."""
        explained: set[int] = set()
        by_chance: list[tuple[set[int], float]] = []
        for anchor in self.measured.tolist():
            if anchor in explained or (found := self._around(anchor, required)) is None:
                continue
            explained.update(found)
            copies = equal_pairs(np.sum([column_hash(self.values[i], i) for i in found], axis=0))
            # Chance that repeats a record also repeats it with a little more beside it.
            if self._is_derived(found, copies) or any(
                part <= set(found) and copies > pairs / _BEYOND_CHANCE for part, pairs in by_chance
            ):
                by_chance.append((set(found), copies))
            elif found[:required] == list(range(required)) and not self._is_smooth(found):
                yield found

    def _around(self, anchor: int, required: int) -> list[int] | None:
        copies, adjacent = self._successive(anchor)
        if min(copies.shape[1], adjacent.shape[1]) < _LEAST_PAIRS:
            return None
        agree, by_chance = self._agree(copies), self._agree(adjacent)
        shared = agree & self.uncommon[:, copies[0]]
        chance = (by_chance & self.uncommon[:, adjacent[0]]).mean(axis=1)
        share = shared.mean(axis=1)
        partners = (shared.sum(axis=1) >= _LEAST_PAIRS) & (share > 0.15)
        partners &= share > _BEYOND_CHANCE * np.maximum(chance, 1 / adjacent.shape[1])
        partners[anchor] = False
        differ = 1 - by_chance.mean(axis=1)
        for partner in sorted(np.flatnonzero(partners).tolist(), key=lambda i: -share[i]):
            if not self._is_rough(partner, adjacent):
                continue
            members = _held(agree[:, shared[partner]], differ)
            if share[partner] > _NEARLY_ALL or self._has_witness(members, agree, partner):
                return members
        # Labels agree too often to be partners. But ties in a fine measurement are no accident.
        members = _held(agree, differ)
        labels = [i for i in members if i < required and i not in self.grids]
        if any(differ[i] > 0.5 * self._spread(i) for i in labels) and self._is_fine(anchor):
            return members
        return None

    def _has_witness(self, members: list[int], agree: NDArray[np.bool_], partner: int) -> bool:
        """Whether a third measurement agrees where two do, though neither fixes it alone.

        Two columns that only often agree may just have favourite pairs, as sizes and prices do.
        """
        alone = np.maximum(
            agree.mean(axis=1), self._agree(self._successive(partner)[0]).mean(axis=1)
        )
        return any(member in self.grids and alone[member] < _NEARLY_ALL for member in members)

    def _successive(self, column: int) -> tuple[Rows, Rows]:
        """Pairs of rows that are tied in a column, and pairs whose values are adjacent."""
        rows = np.flatnonzero(self.uncommon[column])
        rows = rows[np.argsort(self.values[column, rows], kind="stable")]
        tied = np.diff(self.values[column, rows]) == 0
        return _pairs(rows, tied), _pairs(rows, ~tied)

    def _is_smooth(self, members: list[int]) -> bool:
        """Whether the measurements are smooth functions of one of them, as its powers are."""
        measured = [member for member in members if member in self.grids]
        for member in measured if len(measured) > 1 else ():
            adjacent = self._successive(member)[1]
            if not any(self._is_rough(other, adjacent) for other in measured):
                return True
        return False

    def _is_derived(self, members: list[int], copies: float) -> bool:
        """Whether a few coarse columns tie by chance, and the rest follow, as a ratio does."""
        hashes = [column_hash(self.values[i], i) for i in members]
        coarse = [(pairs, own) for own in hashes if (pairs := equal_pairs(own)) >= 2 * copies]
        coarse.sort(key=lambda column: column[0])
        return _tie_by_chance(coarse, copies) or _tie_by_chance(coarse[::-1], copies)

    def _agree(self, pairs: Rows) -> NDArray[np.bool_]:
        first, second = self.values[:, pairs[0]], self.values[:, pairs[1]]
        return np.asarray((first == second) | (np.isnan(first) & np.isnan(second)))

    def _is_rough(self, column: int, adjacent: Rows) -> bool:
        values = self.values[column, adjacent]
        first, second = np.searchsorted(
            self.grids[column], values[:, ~np.isnan(values).any(axis=0)]
        )
        return bool(2 * np.count_nonzero(np.abs(first - second) > _ROUGH_LEVELS) > first.size)

    def _spread(self, column: int) -> float:
        """The chance that any two rows differ."""
        shares = np.unique(self.values[column], return_counts=True)[1] / self.values.shape[1]
        return float(1 - shares @ shares)

    def _is_fine(self, column: int) -> bool:
        grid = self.grids[column]
        gaps = np.diff(grid)
        return bool((grid != np.floor(grid)).any() and np.median(gaps) > 20 * gaps.min())


def _tie_by_chance(columns: list[tuple[float, NDArray[np.uint64]]], copies: float) -> bool:
    """Whether the first few of these (tied pairs, hashes) would give the copies if independent."""
    if not columns:
        return False
    together = np.zeros_like(columns[0][1])
    every = pairs = expected = together.size * (together.size - 1) / 2
    for own, hashes in columns:
        together += hashes
        before, pairs = pairs, equal_pairs(together)
        expected *= own / every if pairs < 0.9 * before else 1
        if pairs < 1.1 * copies:
            return pairs < _BEYOND_CHANCE / 2 * expected
    return False


def _pairs(rows: Rows, wanted: NDArray[np.bool_]) -> Rows:
    """Some of the wanted pairs of successive rows, evenly spread."""
    where = np.flatnonzero(wanted)
    where = where[:: where.size // _MOST_PAIRS + 1]
    return np.stack([rows[where], rows[where + 1]])


def _held(agree: NDArray[np.bool_], differ_by_chance: Floats) -> list[int]:
    """The columns that differ between copies far less than between other rows."""
    return np.flatnonzero(1 - agree.mean(axis=1) <= 0.15 * differ_by_chance).tolist()
