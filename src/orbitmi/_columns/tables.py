"""Every kind of table behind one interface that reads a few columns at a time."""

import mmap
import os
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import narwhals as nw

from orbitmi._columns.values import Values, check_rows, library_of, to_array, to_values
from orbitmi._names import ColumnNames

# A batch of about this many values stays in cache from one step to the next.
_BATCH_VALUES = 2**20


class Table:
    """Named columns of equal length. Subclasses say how to fetch some."""

    # Whether a pickled copy reads its columns from a file instead of carrying them.
    travels_light = False

    def __init__(self, names: Sequence[Hashable], n_rows: int) -> None:
        self.names = list(names)
        self.n_rows = n_rows
        self._typed: dict[int, Values] = {}

    def fetch(self, positions: Sequence[int]) -> list[Any]:
        """The columns as the source holds them."""
        raise NotImplementedError

    def read(self, positions: Sequence[int]) -> list[Values]:
        # Several steps go through a table, and typing text is most of the work on a small one.
        typed = self._typed if self.n_rows * len(self.names) <= _BATCH_VALUES else {}
        if new := [position for position in positions if position not in typed]:
            for position, column in zip(new, self.fetch(new), strict=True):
                typed[position] = to_values(column, f"column {self.names[position]!r}")
        return [typed[position] for position in positions]

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_typed": {}}

    def batches(self, positions: Sequence[int], threads: int = 1) -> Iterator[Sequence[int]]:
        # Threads wait for each other after each batch, so theirs are larger. But they share the
        # rows of long columns, so that memory does not grow with their number.
        size = _BATCH_VALUES * (4 if threads > 1 else 1) // max(self.n_rows, 1)
        size = min(max(size // threads * threads or size, 2), 1024)
        for start in range(0, len(positions), size):
            yield positions[start : start + size]

    @cached_property
    def _lookup(self) -> ColumnNames:
        return ColumnNames(self.names)

    def position(self, key: object, argument: str) -> int:
        return self._lookup.position(key, argument)

    def positions(self, keys: Any, argument: str) -> list[int]:
        """Find one column, several, or those that a mask of booleans marks."""
        if keys is None:
            return []
        if self.is_key(keys):
            return [self.position(keys, argument)]
        keys = list(keys)
        if len(keys) == len(self.names) and all(isinstance(key, bool | np.bool_) for key in keys):
            return [position for position, marked in enumerate(keys) if marked]
        return list(dict.fromkeys(self.position(key, argument) for key in keys))

    def is_key(self, key: Any) -> bool:
        if isinstance(key, tuple):
            return all(isinstance(part, Hashable) for part in key) and key in self._lookup
        return isinstance(key, str | bytes) or not hasattr(key, "__iter__")


class ListedTable(Table):
    def __init__(self, names: Sequence[Hashable], columns: Sequence[Any]) -> None:
        for name, column in zip(names, columns, strict=True):
            if isinstance(column, str) or not hasattr(column, "__len__"):
                raise TypeError(f"column {name!r} must be a sequence of values, not {column!r}")
            if len(column) != len(columns[0]):
                raise ValueError(
                    f"column {name!r} has {len(column):,} rows but column {names[0]!r} has"
                    f" {len(columns[0]):,}; pass columns of equal length"
                )
        super().__init__(names, len(columns[0]) if columns else 0)
        self._columns = columns

    def fetch(self, positions: Sequence[int]) -> list[Any]:
        return [self._columns[position] for position in positions]


class _ArrayTable(Table):
    def __init__(self, array: NDArray[Any], names: Sequence[Hashable] | None = None) -> None:
        super().__init__(range(array.shape[1]) if names is None else names, array.shape[0])
        self._array = array

    def fetch(self, positions: Sequence[int]) -> list[Any]:
        return [self._array[:, position] for position in positions]


class _MappedTable(_ArrayTable):
    def fetch(self, positions: Sequence[int]) -> list[Any]:
        # One pass over the file serves the whole batch, whichever way it is laid out.
        columns = np.empty((len(positions), self.n_rows), self._array.dtype)
        step = max(2**25 // max(abs(self._array.strides[0]), 8 * len(positions), 1), 1)
        for start in range(0, self.n_rows, step):
            columns[:, start : start + step] = self._array[start : start + step, positions].T
            self._release_pages()
        return list(columns)

    def _release_pages(self) -> None:
        mapping: Any = self._array
        while isinstance(mapping, np.ndarray):
            mapping = mapping.base
        # A copy-on-write map would lose its changes.
        shared = getattr(self._array, "mode", None) in ("r", "r+", "w+")
        if shared and isinstance(mapping, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
            mapping.madvise(mmap.MADV_DONTNEED)


class _SparseTable(Table):
    def __init__(self, matrix: Any) -> None:
        super().__init__(range(matrix.shape[1]), matrix.shape[0])
        self._matrix = matrix.tocsc()

    def fetch(self, positions: Sequence[int]) -> list[Any]:
        return list(self._matrix[:, list(positions)].toarray(order="F").T)


class _FileTable(Table):
    travels_light = True

    def __init__(self, file: Any) -> None:
        super().__init__(file.names, file.n_rows)
        self._file = file

    def fetch(self, positions: Sequence[int]) -> list[Any]:
        return list(self._file.read(positions))


def as_table(data: Any, title: str) -> Table:
    """Wrap anything that has columns. A single column becomes a table of one."""
    library = library_of(data)
    if library == "pandas" and data.ndim == 2:
        dtypes = set(data.dtypes)
        if dtypes == {np.dtype(np.float64)} and data.shape[1] > data.shape[0] // 16:
            return _ArrayTable(data.to_numpy(), data.columns)  # a Series for each would dominate
        return ListedTable(data.columns, [column for _, column in data.items()])
    if library in ("polars", "pyarrow", "narwhals") and hasattr(type(data), "schema"):
        return _from_narwhals(data)
    if library in ("pandas", "polars", "pyarrow", "narwhals"):
        return ListedTable([getattr(data, "name", None) or 0], [data])
    if library == "scipy" and hasattr(data, "tocsc"):
        return _SparseTable(data if data.ndim == 2 else data.reshape(-1, 1))
    if isinstance(data, Mapping):
        return ListedTable(list(data), list(data.values()))
    array = to_array(data, title)
    if array.dtype.names:
        return ListedTable(array.dtype.names, [array[name] for name in array.dtype.names])
    if array.ndim not in (1, 2):
        found = f"shape {array.shape}" if array.ndim else f"type {type(data).__name__}"
        raise ValueError(f"{title} has {found}; pass a column, or a table of rows and columns")
    array = array if array.ndim == 2 else array[:, None]
    return _MappedTable(array) if isinstance(array, np.memmap) else _ArrayTable(array)


def _from_narwhals(data: Any) -> Table:
    if hasattr(data, "collect"):
        data = data.collect()
    elif hasattr(data, "num_columns") and not hasattr(data, "to_batches"):
        return ListedTable(data.schema.names, data.columns)  # an Arrow record batch
    frame = nw.from_native(data, eager_only=True)
    return ListedTable(frame.columns, [frame.get_column(name) for name in frame.columns])


def open_table(data: Any, categorical: Any = None) -> Table:
    """The `data` argument of a table function. A file keeps `categorical` columns as written."""
    if isinstance(data, Table):
        return data
    if isinstance(data, str | os.PathLike):
        from orbitmi._files import open_file

        data = open_file(data, categorical=_reader_keys(categorical))
    table = _FileTable(data) if library_of(data) == "orbitmi" else as_table(data, "data")
    if table.n_rows == 0 or not table.names:
        raise ValueError(
            f"data is empty: it has {table.n_rows} rows and {len(table.names)} columns;"
            " pass a table with both"
        )
    check_rows(table.n_rows, "data")
    name, count = Counter(table.names).most_common(1)[0]
    if count > 1:
        raise ValueError(f"data has {count} columns named {name!r}; give them different names")
    return table


def _reader_keys(keys: Any) -> Any:
    """What `Table.positions` takes, as the names and positions that the file reader takes."""
    if isinstance(keys, Iterator):
        return None  # the caller has yet to read it
    if hasattr(keys, "__iter__") and all(isinstance(key, bool | np.bool_) for key in keys):
        return np.flatnonzero(list(keys)).tolist()
    return keys
