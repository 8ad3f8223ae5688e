"""Rows that are exact copies, as a bad join or a resampling leaves them.

A copy is its original's nearest neighbour in every pair of columns, so independent columns come to
look dependent. But rounded tables repeat rows by chance, and those repeats are data. The two differ
in that chance also makes near-copies, which agree in all columns but one.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orbitmi._columns.values import Floats, Values

type Hashes = NDArray[np.uint64]

# A column needs more values than this to count as continuous here.
FEW_LEVELS = 32
# A value in more than this share of the rows is a default or a limit, which many rows may share.
_COMMON_SHARE = 0.05
# Pairs of copies must outnumber pairs of near-copies this many times over.
_BEYOND_CHANCE = 4
_FULLEST = 32


def first_copies(columns: Callable[[], Iterator[Values]], n_rows: int) -> NDArray[np.intp] | None:
    """The rows to keep so that each counts once, or None to keep all.

    `columns` goes through the table anew on each call, so that it need not fit in memory.
    """
    if not _has_repeats(columns(), n_rows):
        return None
    return _unless_chance(*_hash_rows(columns(), n_rows), enumerate(columns()))


def first_sparse_copies(aside: Sequence[Values], matrix: Any) -> NDArray[np.intp] | None:
    """The same for some columns and a CSC matrix, at a cost that follows its stored values."""
    n_rows, width = matrix.shape
    stored = np.diff(matrix.indptr)
    hashes, uncommon = _hash_rows(aside, n_rows)
    if np.count_nonzero(stored >= FEW_LEVELS) + uncommon.max() < 2:
        return None
    data, rows = matrix.data.astype(np.float64), matrix.indices
    columns = np.repeat(np.arange(width), stored)
    entries = column_hash(data, columns + len(aside))
    np.add.at(hashes, rows, entries - column_hash(np.zeros(data.size), columns + len(aside)))
    if equal_pairs(hashes[np.bincount(rows, minlength=n_rows) + uncommon >= 2]) == 0:
        return None
    _, first, level, counts = np.unique(entries, True, True, True)
    measured = np.bincount(columns[first], minlength=width) >= FEW_LEVELS
    telling = measured[columns] & (counts[level] <= _COMMON_SHARE * n_rows) & (abs(data) > 0)
    uncommon += np.bincount(rows[telling], minlength=n_rows)
    # Chance would show in the fullest columns.
    fullest = (
        (len(aside) + column, Values("", matrix[:, [column]].toarray()[:, 0].astype(np.float64)))
        for column in np.argsort(-stored, kind="stable")[:_FULLEST].tolist()
    )
    return _unless_chance(hashes, uncommon, chain(enumerate(aside), fullest), width > _FULLEST)


def _unless_chance(
    rows: Hashes,
    uncommon: NDArray[np.int64],
    columns: Iterable[tuple[int, Values]],
    has_others: bool = False,
) -> NDArray[np.intp] | None:
    """From each row's hash, and in how many continuous columns it has an uncommon value."""
    suspect = uncommon >= 2
    suspects = rows[suspect]
    copies = equal_pairs(suspects)
    if copies == 0:
        return None
    distinct = _distinct(suspects).size
    one_grid = not has_others
    for number, column in columns:
        array = column.array[suspect]
        near_copies = equal_pairs(suspects - column_hash(array, number)) - copies
        if copies <= _BEYOND_CHANCE * near_copies:
            return None
        one_grid = one_grid and _fills_grid(array, distinct)
    if one_grid:
        return None  # one rounded quantity in several units
    keep = ~suspect
    keep[suspect.nonzero()[0][np.unique(suspects, return_index=True)[1]]] = True
    return np.flatnonzero(keep)


def column_hash(array: Floats, column_number: int | NDArray[np.intp]) -> Hashes:
    # Adding 0 turns -0 into 0, and NaNs differ in their bits.
    bits = np.where(np.isnan(array), np.inf, array + 0.0).view(np.uint64)
    bits += np.array(column_number + 1, np.uint64, ndmin=1) * np.uint64(0x9E3779B97F4A7C15)
    for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        bits ^= bits >> np.uint64(31)
        bits *= np.uint64(factor)
    return bits ^ (bits >> np.uint64(31))


def _has_repeats(columns: Iterator[Values], n_rows: int) -> bool:
    """Usually the first continuous column settles this."""
    rows: NDArray[np.intp] | slice = slice(None)
    hashes = np.zeros(n_rows, np.uint64)
    next_look = 1
    for number, column in enumerate(columns):
        hashes += column_hash(column.array[rows], number)
        if number + 1 < next_look:
            continue
        next_look += 1 + number // 4
        ascending = np.sort(hashes)
        repeats = np.count_nonzero(ascending[1:] == ascending[:-1])
        if repeats == 0:
            return False
        if repeats < hashes.size // 64:
            repeated = np.isin(hashes, ascending[1:][ascending[1:] == ascending[:-1]])
            rows, hashes = np.arange(n_rows)[rows][repeated], hashes[repeated]
    return equal_pairs(hashes) > 0


def _hash_rows(columns: Iterable[Values], n_rows: int) -> tuple[Hashes, NDArray[np.int64]]:
    hashes = np.zeros(n_rows, np.uint64)
    uncommon = np.zeros(n_rows, np.int64)
    for number, column in enumerate(columns):
        array = column.array
        hashes += column_hash(array, number)
        if column.nature not in ("label", "ordered"):
            uncommon += is_uncommon(array)
    return hashes, uncommon


def is_uncommon(array: Floats) -> NDArray[np.bool_]:
    """Whether each value is a measurement that few rows would share by chance."""
    levels, counts = np.unique(array, return_counts=True)
    if levels.size <= FEW_LEVELS:
        return np.zeros(array.size, bool)
    common = levels[counts > _COMMON_SHARE * array.size]
    return np.asarray(~np.isnan(array) & (array != 0) & ~np.isin(array, common))


def _distinct(array: NDArray[Any]) -> NDArray[Any]:
    # Asked for counts, NumPy sorts. On many distinct values that is far faster than its hashing.
    return np.unique(array, return_counts=True)[0]


def equal_pairs(hashes: NDArray[Any]) -> float:
    counts = np.unique(hashes, return_counts=True)[1].astype(np.float64)
    return float(counts @ (counts - 1) / 2)


def _fills_grid(array: Floats, distinct_rows: int) -> bool:
    """Whether the values are few, or take most steps of an even grid and tell the rows apart."""
    levels = _distinct(array[np.isfinite(array)])
    if levels.size <= FEW_LEVELS:
        return True
    gaps = np.diff(levels)
    return levels.size == distinct_rows and bool(np.median(gaps) < 1.5 * gaps.min())
