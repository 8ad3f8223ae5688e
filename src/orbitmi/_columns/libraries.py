"""Each library's columns, brought to the few forms that typing takes."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd
lazy import pyarrow as pa
lazy import pyarrow.compute as pc

from orbitmi import _core


class Coded(NamedTuple):
    codes: NDArray[Any]  # -1 is missing
    labels: Sequence[Any]
    ordered: bool = False


class Gapped(NamedTuple):
    """For integers, which must be typed before NaN makes floats of them."""

    present: Raw
    missing: NDArray[np.bool_]


class ArrowText(NamedTuple):
    cells: Any


class Unreadable(NamedTuple):
    rows: int
    note: str = "holds lists or records"


type Raw = NDArray[Any] | list[Any] | Coded | Gapped | ArrowText | Unreadable


def library_of(data: object) -> str:
    """The package that defines the object's type or a base of it, found without importing it."""
    kind: type = data.__class__
    return _library(kind)


@lru_cache
def _library(kind: type) -> str:
    packages = [base.__module__.partition(".")[0] for base in kind.__mro__]
    return next((p for p in packages if p in ("pandas", "polars", "pyarrow", "scipy")), packages[0])


def to_array(data: Any, title: str) -> NDArray[Any]:
    if isinstance(data, np.ndarray):
        return np.asarray(data) if isinstance(data, np.matrix) else data
    kinds: set[type] = set()
    if isinstance(data, list | tuple) and (kinds := set(map(type, data))) <= {list, tuple}:
        kinds = set(map(type, chain.from_iterable(data)))
    # NumPy would pad every string to the longest, and spell out a NaN that stands among them.
    has_text = any(issubclass(kind, str | bytes) for kind in kinds)
    try:
        array = np.asarray(data, dtype=object if has_text else None)
        if has_text and array.ndim == 1 and isinstance(data[0], list | tuple):
            raise ValueError
    except ValueError:
        raise ValueError(f"{title} has rows of different lengths; make them equal") from None
    rounds = int in kinds and array.dtype.kind == "f" and (abs(array) > 2**53).any()
    return np.asarray(data, dtype=object) if rounds else array


def check_rows(rows: int, title: str) -> None:
    if rows > _core.MAX_ROWS:
        raise ValueError(
            f"{title} has {rows:,} rows and the limit is {_core.MAX_ROWS:,}; pass a sample"
        )


def in_memory(data: Any) -> Any:
    """Unwrap a narwhals object, and compute a lazy one of Dask or polars."""
    if library_of(data) == "narwhals":
        data = data.to_native()
    if hasattr(type(data), "__dask_graph__"):
        return data.compute()
    return (
        data.collect() if library_of(data) == "polars" and hasattr(type(data), "collect") else data
    )


def to_raw(column: Any, title: str) -> Raw:
    column = in_memory(column)
    convert = {"pandas": _pandas, "polars": _polars, "pyarrow": _arrow}.get(library_of(column))
    if convert is None:
        nested = {list, tuple, dict, np.ndarray}
        if isinstance(column, list | tuple) and not nested.isdisjoint(map(type, column)):
            return list(column)
        column = to_array(column, title)
    if len(shape := getattr(column, "shape", (0,))) != 1:
        raise ValueError(f"{title} must be one column of values, but has shape {shape}")
    check_rows(len(column), title)
    return (convert or _numpy)(column)


def _numpy(array: NDArray[Any]) -> Raw:
    if type(array) is not np.ndarray and isinstance(array, np.ma.MaskedArray):
        return Gapped(_numpy(array.compressed()), np.ma.getmaskarray(array))
    if array.dtype.kind in "OUST":
        return list(array.tolist())
    is_real = array.dtype.kind in "fiubMm"
    return array if is_real else Unreadable(len(array), f"has dtype {array.dtype}")


def _pandas(column: Any) -> Raw:
    dtype = column.dtype
    if isinstance(dtype, np.dtype):
        return _numpy(column.to_numpy())
    array = getattr(column, "array", column)
    if isinstance(dtype, pd.CategoricalDtype):
        return Coded(array.codes, list(dtype.categories), bool(dtype.ordered))
    if isinstance(array, pd.arrays.ArrowExtensionArray):
        return _arrow(pa.array(array))
    if isinstance(dtype, pd.PeriodDtype):
        return _numpy(array.to_timestamp().to_numpy())
    if isinstance(dtype, pd.DatetimeTZDtype):
        return _numpy(array.tz_convert(None).to_numpy())
    return Gapped(_numpy(np.asarray(array.dropna())), np.asarray(array.isna()))


def _polars(series: Any) -> Raw:
    if series.dtype.is_nested():
        return Unreadable(len(series))
    beyond_arrow = str(series.dtype) in ("Int128", "UInt128", "Object")
    return list(series.to_list()) if beyond_arrow else _arrow(series.to_arrow())


def _arrow(column: Any) -> Raw:
    kind, types = column.type, pa.types
    if types.is_string(kind) or types.is_large_string(kind):
        return ArrowText(column)
    if isinstance(kind, pa.BaseExtensionType):
        is_pandas = kind.extension_name.startswith("pandas.")
        return _pandas(column.to_pandas()) if is_pandas else _arrow(column.cast(kind.storage_type))
    if types.is_run_end_encoded(kind):
        return _arrow(pc.run_end_decode(column))
    if types.is_nested(kind):
        return Unreadable(len(column))
    if types.is_dictionary(kind):
        return arrow_codes(column)
    if types.is_string_view(kind):
        return ArrowText(column.cast(pa.large_string()))
    if types.is_decimal(kind):
        # By way of text, since Arrow's own cast does not round to the nearest float.
        floats = column.cast(pa.large_string()).cast(pa.float64())
        if len(floats.unique()) == len(column.unique()):
            return np.asarray(floats)
    if types.is_time(kind):
        return np.asarray(column.cast(pa.time64("ns")).cast(pa.int64())) / 1e9
    if types.is_interval(kind):
        spans = [span or [np.nan] * 3 for span in column.to_pylist()]
        return np.asarray(np.reshape(spans, (-1, 3)) @ [30 * 86400, 86400, 1e-9])
    if not types.is_primitive(kind):
        return list(column.to_pylist())
    if column.null_count and not types.is_floating(kind):
        return Gapped(_arrow(column.drop_null()), np.asarray(column.is_null()))
    return np.asarray(column)


def arrow_codes(column: Any) -> Coded:
    """Take an Arrow dictionary array apart."""
    ordered, labels = column.type.ordered, column.type.value_type
    if isinstance(column, pa.ChunkedArray):
        # Together, the chunks may have more labels than their own type of index can count.
        labels = pa.large_string() if pa.types.is_string_view(labels) else labels
        column = column.cast(pa.dictionary(pa.int32(), labels)).combine_chunks()
    codes = np.asarray(column.indices.cast(pa.int64()).fill_null(-1))
    return Coded(codes, column.dictionary.to_pylist(), ordered)
