"""Formats that have types of their own: Parquet, Arrow, JSON and .npy."""

import base64
import json
import mmap
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd
lazy import pyarrow as pa
lazy import pyarrow.compute as pc
lazy from pyarrow import feather, parquet

from orbitmi._files.delimited import open_text
from orbitmi._files.options import ReadOptions
from orbitmi._files.source import Source

# Where pandas and Dask store an index that has no name. It is not one of the table's columns.
_INDEXES = ("__index_level_", "__null_dask_index__")


def read_parquet(path: Path) -> Source:
    """Only the footer stays in memory."""
    try:
        with pa.OSFile(str(path)) as file:
            opened = parquet.ParquetFile(file)
            footer, schema = opened.metadata, opened.schema_arrow
    except pa.ArrowNotImplementedError as error:
        return _read_with_polars(path, "read_parquet", error)
    notes = footer.metadata or {}
    if b"period[" in notes.get(b"pandas", b""):
        pd.io.parquet.get_engine("pyarrow")  # type: ignore[attr-defined] # registers its types
    declared = {}
    if encoded := notes.get(b"ARROW:schema"):
        declared = {
            f.name: f.type for f in pa.ipc.read_schema(pa.py_buffer(base64.b64decode(encoded)))
        }
    starts = [0, *accumulate(map(_count_leaves, schema.types))]
    names = schema.names
    stored = [i for i, name in enumerate(names) if not name.startswith(_INDEXES)]

    def restored(column: Any, i: int) -> Any:
        kind = declared.get(names[i])
        if isinstance(kind, pa.DictionaryType) and not pa.types.is_dictionary(column.type):
            # Parquet keeps the categories only of text.
            levels = column.unique().drop_null().sort()
            codes = pc.index_in(column, levels).combine_chunks()
            return pa.chunked_array(
                [pa.DictionaryArray.from_arrays(codes, levels, ordered=kind.ordered)]
            )
        if column.type == pa.binary(12) and footer.schema[starts[i]].converted_type == "INTERVAL":
            spans = [
                span and (np.frombuffer(span, "<u4") @ [2_592_000, 86_400, 1e-3])
                for span in column.to_pylist()
            ]
            return pa.chunked_array([spans], pa.float64())
        return column

    def read(positions: Sequence[int]) -> list[Any]:
        wanted = sorted({stored[position] for position in positions})
        with pa.OSFile(str(path)) as file:
            reader = parquet.ParquetReader()
            reader.open(file, metadata=footer, arrow_extensions_enabled=True)
            table = reader.read_all(
                [leaf for i in wanted for leaf in range(starts[i], starts[i + 1])],
                use_threads=False,
            )
        columns = {i: restored(c, i) for i, c in zip(wanted, table.columns, strict=True)}
        return [columns[stored[position]] for position in positions]

    return Source([names[i] for i in stored], footer.num_rows, read)


def _count_leaves(kind: Any) -> int:
    """Parquet stores a nested column as several."""
    kind = getattr(kind, "storage_type", kind)
    return sum(_count_leaves(kind.field(i).type) for i in range(kind.num_fields)) or 1


def read_arrow(path: Path) -> Source:
    """Uncompressed columns are mapped, not read."""
    try:
        with pa.memory_map(str(path)) as file:
            is_stream = file.read_at(4, 0) == b"\xff" * 4
            table = pa.ipc.open_stream(file).read_all() if is_stream else feather.read_table(file)
    except pa.ArrowNotImplementedError as error:
        return _read_with_polars(path, "read_ipc", error)
    table = table.drop_columns([name for name in table.column_names if name.startswith(_INDEXES)])
    return Source.holding(table.column_names, table.columns)


def _read_with_polars(path: Path, reader: str, error: Exception) -> Source:
    """polars writes 128-bit integers, and Arrow opens no file that has them."""
    try:
        import polars as pl
    except ImportError:
        raise ValueError(f"{error}; if polars wrote the file, install polars to read it") from None
    with path.open("rb") as file:
        frame = getattr(pl, reader)(file)
    table = frame.cast({pl.Int128: pl.String, pl.UInt128: pl.String}).to_arrow()
    return Source.holding(table.column_names, table.columns)


def read_json(path: Path, options: ReadOptions) -> Source:
    """A record on each line, or one array of records."""
    with open_text(path, options) as stream:
        is_array = stream.read(1000).lstrip().startswith("[")
        stream.seek(0)
        texts = [stream.read()] if is_array else stream

        def records() -> Iterable[Any]:
            for number, text in enumerate(texts):
                try:
                    if text.strip():
                        yield from json.loads(text) if is_array else [json.loads(text)]
                except json.JSONDecodeError as error:
                    line = number + (error.lineno if is_array else 1)
                    raise ValueError(f"line {line} is not a JSON record: {error.msg}") from None

        columns = columns_of(records())
    if all(len(cells) == 1 and isinstance(cells[0], dict) for cells in columns.values()):
        raise ValueError(
            "it holds one nested object; save records, as pandas' orient='records' does"
        )
    return Source.holding(list(columns), list(columns.values()))


def columns_of(records: Iterable[Any]) -> dict[Any, list[Any]]:
    """Turn rows into columns, with None where a row lacks a key."""
    columns: dict[Any, list[Any]] = {}
    for row, record in enumerate(records):
        if not isinstance(record, Mapping):
            raise ValueError(
                f"row {row + 1} is a {type(record).__name__}, not a record of names and values"
            )
        for name in record:
            if name not in columns:
                columns[name] = [None] * row
        for name, column in columns.items():
            column.append(record.get(name))
    return columns


def read_npy(path: Path) -> Source:
    array: NDArray[Any] = np.lib.format.open_memmap(path, mode="r")
    if array.dtype.names and array.ndim == 1:
        return Source.holding(array.dtype.names, [array[name] for name in array.dtype.names])
    if array.ndim not in (1, 2):
        raise ValueError(f"the array has shape {array.shape}; save one of rows and columns")
    array = array if array.ndim == 2 else array[:, None]
    return Source([""] * array.shape[1], len(array), partial(mapped_columns, array))


def mapped_columns(array: NDArray[Any], positions: Sequence[int]) -> list[Any]:
    """Copy columns of a memory map in one pass, whichever way it is laid out."""
    mapping: Any = array
    while isinstance(mapping, np.ndarray):
        mapping = mapping.base
    # A copy-on-write map would lose its changes with its pages.
    shared = getattr(array, "mode", None) in ("r", "r+", "w+") and isinstance(mapping, mmap.mmap)
    columns = np.empty((len(positions), len(array)), array.dtype)
    step = max(2**25 // max(abs(array.strides[0]), 8 * len(positions), 1), 1)
    for start in range(0, len(array), step):
        columns[:, start : start + step] = array[start : start + step, positions].T
        if shared and hasattr(mmap, "MADV_DONTNEED"):
            mapping.madvise(mmap.MADV_DONTNEED)
    return list(columns)
