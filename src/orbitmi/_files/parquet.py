"""Reading a Parquet file a few columns at a time."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from orbitmi._files.cells import ParsedColumn, TextColumn, codes_remarks, with_missing
from orbitmi._files.engine import connect, first_line, literal
from orbitmi._files.names import unique_names
from orbitmi._files.options import ReadOptions

_SCAN = "read_parquet($1, hive_partitioning = false)"
# Each query parses the footer anew, which is slow for a wide file, so short columns are fetched
# ahead of need: up to this many cells (32 MB of numbers).
_AHEAD = 4_000_000

_INTEGERS = ["tinyint", "smallint", "integer", "bigint", "utinyint", "usmallint", "uinteger"]
_FLOATS = ["float", "double", "decimal", "hugeint", "uhugeint"]
_DATES = ["date", "timestamp", "timestamp_s", "timestamp_ms", "timestamp with time zone"]
_EXPRESSIONS = {
    **dict.fromkeys(_INTEGERS, "{}::BIGINT"),
    **dict.fromkeys(_FLOATS, "{}::DOUBLE"),
    **dict.fromkeys(_DATES, "make_timestamp(epoch_us({}))"),
    **dict.fromkeys(["time", "time with time zone", "time_ns", "interval"], "epoch({})"),
    **dict.fromkeys(["ubigint", "timestamp_ns", "boolean"], "{}"),
}


class ParquetFile:
    """A Parquet file, of which only the schema stays in memory."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        defaults = ReadOptions()
        for name in ("sep", "header", "skip_rows", "skip_footer", "units_row", "encoding"):
            if getattr(options, name) != getattr(defaults, name):
                raise ValueError(f"{name} applies to text files, and this is Parquet; leave it out")
        self._path = [literal(path)]
        self._options = options
        with _connect() as connection:
            schema = connection.execute(f"SELECT * FROM {_SCAN} LIMIT 0", self._path).description
            self._types = [column[1].id for column in schema]
            written = self._written_names(connection)
            categories = self._pandas_categories(connection)
            count = "SELECT num_rows FROM parquet_file_metadata($1)"
            self.n_rows: int = connection.execute(count, self._path).fetchall()[0][0]
        if not self.n_rows:
            raise ValueError("there are no rows of data")

        # pandas stores an unnamed index under this name; it is not one of the table's columns.
        self._stored = [i for i, n in enumerate(written) if not n.startswith("__index_level_")]
        self.names, self.remarks = unique_names([written[i] for i in self._stored])
        self._labelled = options.label_positions(self.names)
        self._labelled |= {i for i, name in enumerate(self.names) if name in categories}
        self._ahead: dict[int, NDArray[Any]] = {}

    def read(self, positions: Sequence[int]) -> list[ParsedColumn]:
        room = _AHEAD // self.n_rows
        if room <= len(positions) and room < 16:
            # One at a time, because DuckDB's copy of a result lives beside NumPy's.
            with _connect() as connection:
                return [self._convert(i, self._fetch(connection, [i])[i]) for i in positions]
        fetched = self._ahead
        if wanted := sorted(set(positions) - set(fetched)):
            following = range(wanted[-1], min(wanted[-1] + room, len(self.names)))
            with _connect() as connection:
                self._ahead = ahead = self._fetch(connection, sorted({*wanted, *following}))
            fetched = fetched | ahead
        return [self._convert(i, fetched[i].copy()) for i in positions]

    def _fetch(
        self, connection: duckdb.DuckDBPyConnection, positions: list[int]
    ) -> dict[int, NDArray[Any]]:
        stored = [self._stored[i] for i in positions]
        select = ", ".join(
            _EXPRESSIONS.get(self._types[i], "{}::VARCHAR").format(f"#{i + 1}") + f" AS c{i}"
            for i in stored
        )
        result = connection.execute(f"SELECT {select} FROM {_SCAN}", self._path).fetchnumpy()
        return dict(zip(positions, map(np.asanyarray, result.values()), strict=True))

    def _convert(self, position: int, cells: NDArray[Any]) -> ParsedColumn:
        options, name = self._options, self.names[position]
        if cells.dtype.kind == "b" and np.ma.is_masked(cells):
            cells = np.ma.masked_array(np.where(cells, "True", "False"), np.ma.getmask(cells))
        if cells.dtype.kind in "OU":
            column = TextColumn.from_cells(name, cells, options)
            if position in self._labelled or column.kind in ("labels", "codes"):
                if position not in self._labelled:
                    self.remarks += codes_remarks([column])
                # The format has nulls of its own, so a label such as NA was meant.
                return column.labels({"", *options.na_values})
            cells = column.measurements(None)
        return with_missing(cells, options)

    def _written_names(self, connection: duckdb.DuckDBPyConnection) -> list[str]:
        """Read the top level of the schema: a query would rename one of `a` and `A`."""
        query = "SELECT name, num_children FROM parquet_schema($1)"
        names, nested = [], 0
        for name, children in connection.execute(query, self._path).fetchall()[1:]:
            if nested:
                nested -= 1
            else:
                names.append(name)
            nested += children or 0
        return names

    def _pandas_categories(self, connection: duckdb.DuckDBPyConnection) -> set[str]:
        """Return the columns that pandas saved as categoricals."""
        query = "SELECT value FROM parquet_kv_metadata($1) WHERE key = 'pandas'::BLOB"
        return {
            column["name"]
            for (metadata,) in connection.execute(query, self._path).fetchall()
            for column in json.loads(metadata).get("columns", [])
            if column.get("pandas_type") == "categorical"
        }


@contextmanager
def _connect() -> Iterator[duckdb.DuckDBPyConnection]:
    try:
        with connect() as connection:
            yield connection
    except duckdb.OutOfMemoryException as error:
        raise MemoryError(first_line(error)) from None
    except duckdb.Error as error:
        raise ValueError(f"the file cannot be read as Parquet: {first_line(error)}") from None
