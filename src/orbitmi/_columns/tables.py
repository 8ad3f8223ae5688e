"""Every kind of table behind one interface that reads a few columns at a time."""

import os
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any
lazy from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray
lazy import pyarrow as pa

from orbitmi import _core
from orbitmi._columns.libraries import check_rows, in_memory, library_of, to_array
from orbitmi._columns.values import Declared, Values, type_column
from orbitmi._messages import warn
from orbitmi._names import ColumnNames
lazy from orbitmi._columns.files import FileTable, open_file
lazy from orbitmi._files.binary import columns_of, mapped_columns

# A batch of about this many values stays in cache from one step to the next.
_BATCH_VALUES = 2**20


class Table:
    """Named columns of equal length. Subclasses say how to fetch some."""

    # Whether a pickled copy reads its columns from a file instead of carrying them.
    travels_light = False
    threads = 1  # for copying columns

    def __init__(self, names: Sequence[Hashable], n_rows: int) -> None:
        self.names = list(names)
        self.n_rows = n_rows
        self.row_names: int | None = None  # the column that holds a saved index
        self._declared: dict[int, Declared] = {}
        self._typed: dict[int, Values] = {}
        self._warned: set[str] = set()

    def fetch(self, positions: Sequence[int]) -> list[Any]:
        """The columns as the source holds them."""
        raise NotImplementedError

    @property
    def matrix(self) -> Any:
        """The 2-D array or CSC matrix of plain numbers that holds every column, if there is one."""
        return None

    def declare(self, positions: Sequence[int], declared: Declared) -> None:
        """Take the user's word for what these columns hold."""
        for position in positions:
            self._declared[position] = declared
            self._typed.pop(position, None)

    def read(self, positions: Sequence[int]) -> list[Values]:
        """The columns, typed and finite. One that cannot be used is `dismissed`, not refused."""
        # Several steps go through a table, and typing text is most of the work on a small one.
        typed = self._typed if self.n_rows * len(self.names) <= _BATCH_VALUES else {}
        if new := [position for position in positions if position not in typed]:
            for position, column in zip(new, self.fetch(new), strict=True):
                typed[position] = self._type(position, column)
        return [typed[position] for position in positions]

    def _type(self, position: int, column: Any) -> Values:
        declared = self._declared.get(position)
        values = type_column(column, f"column {self.names[position]!r}", declared).bounded()
        if values.warning and values.warning not in self._warned:
            self._warned.add(values.warning)
            warn(values.warning)
        if declared:
            return values
        if "" in values.labels:  # a file could not tell it from a gap
            values = values.relabelled([None if label == "" else label for label in values.labels])
            values = values if values.nature == "ordered" else values.booleans()
        if position == self.row_names and not values.labels and values.is_whole():
            note = "identifier: the saved index; list it in continuous to score it"
            return values._replace(dismissed="identifier", note=note)
        return values

    def part(self, positions: Sequence[int]) -> Table:
        """A table that carries these columns, and types them as this one does."""
        part = ListedTable([self.names[p] for p in positions], self.fetch(positions))
        part._declared = {new: self._declared.get(old) for new, old in enumerate(positions)}
        part._warned = set(self._warned)
        part.row_names = positions.index(self.row_names) if self.row_names in positions else None
        return part

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_typed": {}}

    def batches(self, positions: Sequence[int], threads: int = 1) -> Iterator[Sequence[int]]:
        # Threads wait for each other after each batch, so theirs are larger. But they share the
        # rows of long columns, so that memory does not grow with their number.
        size = _BATCH_VALUES * min(threads, 4) // max(self.n_rows, 1)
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
        lengths = []
        for name, column in zip(names, columns, strict=True):
            if isinstance(column, str) or not hasattr(column, "__len__"):
                raise TypeError(f"column {name!r} must be a sequence of values, not {column!r}")
            lengths.append(len(column.array if isinstance(column, Values) else column))
            if lengths[-1] != lengths[0]:
                raise ValueError(
                    f"column {name!r} has {lengths[-1]:,} rows but column {names[0]!r} has"
                    f" {lengths[0]:,}; pass columns of equal length"
                )
        super().__init__(names, lengths[0] if lengths else 0)
        self._columns = columns

    def fetch(self, positions: Sequence[int]) -> list[Any]:
        return [self._columns[position] for position in positions]


class _ArrayTable(Table):
    def __init__(self, array: NDArray[Any], names: Sequence[Hashable] | None = None) -> None:
        super().__init__(range(array.shape[1]) if names is None else names, array.shape[0])
        self._array = array

    @property
    def matrix(self) -> Any:
        plain = type(self._array) is np.ndarray and self._array.dtype.kind in "fiub"
        return self._array if plain and self.row_names is None else None

    def fetch(self, positions: Sequence[int]) -> list[Any]:
        array, count = self._array, len(positions)
        adjacent = count > 2 and max(positions) - min(positions) < 2 * count
        if not (adjacent and self.matrix is not None and array.flags.c_contiguous):
            return [array[:, position] for position in positions]
        # Neighbouring columns share their cache lines, so copy them together, some rows at a time.
        first, last = min(positions), max(positions)
        part = array[:, first : last + 1]
        if array.dtype == np.float64 and array.flags.aligned:
            columns = _core.transposed(part, self.threads)
        else:
            columns = np.empty(part.shape[::-1], array.dtype)
            for start in range(0, self.n_rows, 2048):
                columns[:, start : start + 2048] = part[start : start + 2048].T
        return [columns[position - first] for position in positions]


class _MappedTable(_ArrayTable):
    def fetch(self, positions: Sequence[int]) -> list[Any]:
        return mapped_columns(self._array, positions)


class _SparseTable(Table):
    def __init__(self, matrix: Any) -> None:
        super().__init__(range(matrix.shape[1]), matrix.shape[0])
        self._matrix = matrix.tocsc()
        if not self._matrix.has_canonical_format:
            self._matrix = self._matrix.copy()
            self._matrix.sum_duplicates()

    @property
    def matrix(self) -> Any:
        return self._matrix if self._matrix.dtype.kind in "fiub" else None

    def fetch(self, positions: Sequence[int]) -> list[Any]:
        return list(self._matrix[:, list(positions)].toarray(order="F").T)


class _FileTable(Table):
    """While one batch is in use, a thread reads the next."""

    def __init__(self, file: FileTable) -> None:
        super().__init__(file.names, file.n_rows)
        self.row_names, self.travels_light = file._row_names, file._travels_light
        self._file = file
        self._ahead: tuple[range, Future[list[Values]]] | None = None
        self._process: int | None = os.getpid()

    def fetch(self, positions: Sequence[int]) -> list[Any]:
        # A worker's next batch is not the table's next, and a forked child has lost the thread.
        if self._process != os.getpid() or len(positions) < 2 or self._file._is_loaded:
            return self._file._values(positions)
        found: dict[int, Values] = {}
        if self._ahead and positions[0] in self._ahead[0]:
            found.update(zip(self._ahead[0], self._ahead[1].result(), strict=True))
        rest = [position for position in positions if position not in found]
        found.update(zip(rest, self._file._values(rest), strict=True))
        following = range(positions[-1] + 1, len(self.names))[: len(positions)]
        self._ahead = None
        if following and 0 < positions[-1] - positions[0] < 2 * len(positions):
            reader = ThreadPoolExecutor(1)
            self._ahead = following, reader.submit(self._file._values, following)
            reader.shutdown(wait=False)
        return [found[position] for position in positions]

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_ahead": None, "_process": None}


def as_table(data: Any, title: str) -> Table:
    """Wrap anything that has columns. A single column becomes a table of one."""
    data = in_memory(data)
    library = library_of(data)
    if library == "pandas" and data.ndim == 2:
        table: Table
        dtypes = set(data.dtypes)
        plain = all(isinstance(dtype, np.dtype) and dtype.kind in "fiub" for dtype in dtypes)
        if plain and len(dtypes) == 1 and data.shape[1] > data.shape[0] // 16:
            table = _ArrayTable(data.to_numpy(), data.columns)  # a Series for each would dominate
        else:
            table = ListedTable(data.columns, [column for _, column in data.items()])
        if isinstance(index := data.attrs.get("row_names"), str):
            table.row_names = table.names.index(index) if index in table.names else None
        return table
    if library == "polars" and hasattr(type(data), "get_columns"):
        return ListedTable(data.columns, data.get_columns())
    if library in ("pandas", "polars") or (library == "pyarrow" and hasattr(data, "type")):
        return ListedTable([getattr(data, "name", None) or 0], [data])
    if library == "pyarrow" and hasattr(data, "to_table"):  # a dataset
        data = data.to_table()
    if hasattr(type(data), "__arrow_c_stream__"):
        data = pa.table(data)
        return ListedTable(data.column_names, data.columns)
    if library == "scipy" and hasattr(data, "tocsc"):
        return _SparseTable(data if data.ndim == 2 else data.reshape(-1, 1))
    if isinstance(data, list | tuple) and data:
        if hasattr(data[0], "_asdict"):
            data = columns_of(row._asdict() for row in data)
        elif isinstance(data[0], Mapping):
            data = columns_of(data)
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


def open_table(data: Any, categorical: Any = None) -> Table:
    """The `data` argument of a table function. `categorical` columns stay as written."""
    if isinstance(data, Table):
        return data
    if isinstance(data, str | os.PathLike):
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
    if not isinstance(categorical, Iterator):
        table.declare(table.positions(categorical, "categorical"), "label")
    return table


def _reader_keys(keys: Any) -> Any:
    """What `Table.positions` takes, as the names and positions that the file reader takes."""
    if isinstance(keys, Iterator):
        return None  # the caller has yet to read it
    if hasattr(keys, "__iter__") and all(isinstance(key, bool | np.bool_) for key in keys):
        return np.flatnonzero(list(keys)).tolist()
    return keys
