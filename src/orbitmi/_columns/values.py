"""One column of any library's type, as float64 with NaN for missing values."""

import datetime
import decimal
import math
import numbers
import re
import sys
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy import narwhals as nw
lazy import pandas as pd

from orbitmi import _core

type Floats = NDArray[np.float64]
type Nature = Literal["number", "datetime", "ordered", "label"]

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?)?")
_NUMERAL = re.compile(r"\s*[-+]?(0|[1-9]\d*|(?=\.\d))(\.\d*)?([eE][-+]?\d+)?\s*")
_EXACT_INTEGERS = 2**53


class Values(NamedTuple):
    """`array` may be a view of the caller's data, so nothing writes to it."""

    title: str  # how messages name the column
    array: Floats
    nature: Nature = "number"
    labels: Sequence[Any] = ()  # for labels and booleans, what each code stands for
    offset: int = 0  # taken from integers that float64 could not otherwise tell apart

    @property
    def kind(self) -> _core.Kind:
        return _KINDS[self.nature]

    def take(self, rows: NDArray[Any] | None) -> Values:
        return self if rows is None else self._replace(array=self.array[rows])

    def is_whole(self) -> bool:
        parts = (self.array[:64], self.array)  # the first rows usually settle it
        # Past any integer type, a float is whole only for want of digits.
        return self.nature != "datetime" and not any(
            (np.floor(a) < a).any() or (np.abs(a) > 2.0**64).any() for a in parts
        )

    def unshifted(self) -> Values:
        """With the offset put back, for results that must mean the same on other rows."""
        return (
            self._replace(array=self.array + _to_float(self.offset), offset=0)
            if self.offset
            else self
        )

    def looks_numeric(self) -> bool:
        """Whether these labels are mostly numbers that were kept as text."""
        texts = [label for label in self.labels[:200] if isinstance(label, str)]
        numerals = sum(is_numeral(text.replace(",", "")) for text in texts)
        return numerals >= max(0.8 * len(self.labels[:200]), 20)


_KINDS = {
    "number": _core.Kind.automatic,
    "datetime": _core.Kind.automatic,
    "ordered": _core.Kind.discrete,
    "label": _core.Kind.nominal,
}


def is_numeral(item: object) -> bool:
    return isinstance(item, str) and bool(_NUMERAL.fullmatch(item))


def library_of(data: object) -> str:
    """The package that defines the object's type, found without importing it."""
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(data, pandas.DataFrame | pandas.Series | pandas.Index):
        return "pandas"
    return type(data).__module__.partition(".")[0]


def to_array(data: Any, title: str) -> NDArray[Any]:
    if isinstance(data, np.ndarray):
        return np.asarray(data) if isinstance(data, np.matrix) else data
    try:
        array = np.asarray(data)
    except ValueError:
        raise ValueError(f"{title} has rows of different lengths; make them equal") from None
    # NumPy would spell out a NaN or a number that stands among strings.
    return np.asarray(data, dtype=object) if array.dtype.kind in "US" else array


def to_values(column: Any, title: str) -> Values:
    if not isinstance(column, np.ndarray):
        library = library_of(column)
        if library == "pandas" and column.ndim == 1:
            return _from_pandas(column, title)
        if library in ("polars", "pyarrow", "narwhals"):
            return _from_narwhals(column, title)
        column = to_array(column, title)
    if column.ndim != 1:
        raise ValueError(f"{title} must be one column of values, but has shape {column.shape}")
    check_rows(len(column), title)
    if type(column) is not np.ndarray and np.ma.isMaskedArray(column):
        return _with_gaps(column.compressed(), np.ma.getmaskarray(column), title)
    return _from_numpy(column, title)


def check_rows(rows: int, title: str) -> None:
    if rows > _core.MAX_ROWS:
        raise ValueError(
            f"{title} has {rows:,} rows and the limit is {_core.MAX_ROWS:,}; pass a sample"
        )


def _with_gaps(present: NDArray[Any], missing: Any, title: str) -> Values:
    """Types the values before NaN makes floats of them."""
    values = _from_numpy(present, title)
    array = np.full(len(missing), np.nan)
    array[~np.asarray(missing)] = values.array
    return values._replace(array=array)


def _offset(low: int, high: int) -> int:
    """For integers too large for float64, the point of their range that is nearest to 0."""
    return min(max(low, 0), high) if max(-low, high) > _EXACT_INTEGERS else 0


def _from_numpy(array: NDArray[Any], title: str) -> Values:
    kind = array.dtype.kind
    is_long = kind in "iu" and array.itemsize == 8 and array.size
    if is_long and (offset := _offset(int(array.min()), int(array.max()))):
        return Values(title, np.asarray(array - offset, dtype=np.float64), offset=offset)
    if kind in "fiub":
        floats = np.asarray(array, dtype=np.float64)
        labels = (False, True) if kind == "b" else ()
        return Values(title, floats if floats.flags.aligned else floats.copy(), labels=labels)
    if kind in "Mm":
        if np.datetime_data(array.dtype)[0] in ("Y", "M"):
            array = array.astype(f"{kind}8[D]")
        elapsed = array - np.datetime64(0, "s") if kind == "M" else array
        seconds = elapsed / np.timedelta64(1, "s")
        return Values(title, seconds, "datetime" if kind == "M" else "number")
    if kind in "OUST":
        return _from_distinct(*_factorize(array.tolist(), title), title)
    raise TypeError(f"{title} has dtype {array.dtype}; pass real numbers, dates or labels")


def _factorize(items: list[Any], title: str) -> tuple[NDArray[np.intp], list[Any]]:
    try:
        code_of = {item: code for code, item in enumerate(dict.fromkeys(items))}
    except TypeError as error:
        raise TypeError(f"{title} holds an {error}; pass numbers, dates or labels") from None
    return np.fromiter(map(code_of.__getitem__, items), np.intp, len(items)), list(code_of)


def _from_pandas(column: Any, title: str) -> Values:
    check_rows(len(column), title)
    is_array = isinstance(column, pd.api.extensions.ExtensionArray)
    series: Any = pd.Series(column, copy=False) if is_array else column
    dtype = series.dtype
    if isinstance(dtype, np.dtype):
        return _from_numpy(series.to_numpy(), title)
    if isinstance(dtype, pd.CategoricalDtype):
        codes = series.array.codes
        array = np.where(codes < 0, np.nan, codes.astype(np.float64))
        return Values(title, array, "ordered" if dtype.ordered else "label", list(dtype.categories))
    if isinstance(dtype, pd.PeriodDtype):
        return _from_numpy(series.array.to_timestamp().to_numpy(), title)
    if dtype.kind in "iub":
        plain = bool if dtype.kind == "b" else f"{dtype.kind}8"
        return _with_gaps(series.dropna().to_numpy(dtype=plain), series.isna(), title)
    if dtype.kind == "f":
        return _from_numpy(series.to_numpy(dtype=np.float64, na_value=np.nan), title)
    if dtype.kind == "M":
        return _from_numpy(
            pd.to_datetime(series.array, utc=True).tz_localize(None).to_numpy(), title
        )
    try:
        codes, distinct = series.array.factorize()
    except TypeError, NotImplementedError:
        raise TypeError(f"{title} has dtype {dtype}; pass numbers, dates or labels") from None
    return _from_distinct(codes, distinct.tolist(), title)


def _from_narwhals(native: Any, title: str) -> Values:
    if library_of(native) == "pyarrow" and not hasattr(native, "chunks"):
        native = sys.modules["pyarrow"].chunked_array([native])
    series = nw.from_native(native, series_only=True)
    check_rows(len(series), title)
    dtype = series.dtype
    if isinstance(dtype, nw.Categorical | nw.Enum):
        codes, labels = _factorize(series.to_list(), title)
        if isinstance(dtype, nw.Enum):
            ordered = list(dtype.categories)
            rank = {label: float(code) for code, label in enumerate(ordered)}
            array = np.array([rank.get(label, np.nan) for label in labels])[codes]
            return Values(title, array, "ordered", ordered)
        return _as_labels(codes, labels, title)
    if (dtype.is_integer() or isinstance(dtype, nw.Boolean)) and series.null_count():
        return _with_gaps(series.drop_nulls().to_numpy(), series.is_null().to_numpy(), title)
    if isinstance(dtype, nw.Decimal):
        series = series.cast(nw.Float64)
    elif isinstance(dtype, nw.Datetime) and dtype.time_zone:
        series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    elif dtype.is_nested():
        raise TypeError(f"{title} has dtype {dtype}; pass numbers, dates or labels")
    return _from_numpy(series.to_numpy(), title)


def _is_missing(item: Any) -> bool:
    # NaN and NaT differ from themselves; pandas.NA will not say.
    return item is None or type(item).__name__ == "NAType" or bool(item != item)


def _from_distinct(codes: NDArray[Any], distinct: list[Any], title: str) -> Values:
    """Type a column of objects by its distinct values. A code of -1 is missing."""
    present = [i for i, item in enumerate(distinct) if not _is_missing(item)]
    typed = _numbers_or_dates([distinct[i] for i in present], title)
    if typed is None:
        return _as_labels(codes, distinct, title)
    by_code = np.full(len(distinct) + 1, np.nan)
    by_code[present] = typed.array
    return typed._replace(array=by_code[codes])


def _as_labels(codes: NDArray[Any], distinct: list[Any], title: str) -> Values:
    present = [i for i, item in enumerate(distinct) if not _is_missing(item)]
    by_code = np.full(len(distinct) + 1, np.nan)
    by_code[present] = np.arange(len(present))
    return Values(title, by_code[codes], "label", [distinct[i] for i in present])


def _numbers_or_dates(items: list[Any], title: str) -> Values | None:
    def all_are(kind: Any) -> bool:
        return all(isinstance(item, kind) for item in items)

    if items and all_are(numbers.Integral):
        offset = _offset(int(min(items)), int(max(items)))
        shifted = [_to_float(int(item) - offset) for item in items]
        return Values(title, np.array(shifted), offset=offset)
    if all_are(numbers.Real | decimal.Decimal | np.bool_):
        return Values(title, np.array([_to_float(item) for item in items]))
    if all_are(datetime.date):
        return Values(title, np.array([_seconds(item) for item in items]), "datetime")
    if all_are(datetime.timedelta):
        return Values(title, np.array([item.total_seconds() for item in items]))
    if all_are(datetime.time):
        days = [datetime.datetime.combine(datetime.date(1970, 1, 1), item) for item in items]
        return Values(title, np.array([_seconds(day) for day in days]))
    if all_are(np.datetime64):
        return _from_numpy(np.array(items), title)
    if not all_are(str):
        return None
    if all(map(_ISO_DATE.fullmatch, items)):
        try:
            return _from_numpy(np.array(items, dtype="M8[us]"), title)
        except ValueError:
            return None
    # Whole numbers in text may well be codes, but decimals are measurements.
    if all(map(is_numeral, items)) and any("." in item for item in items):
        return Values(title, np.array(items, dtype=np.float64))
    return None


def _to_float(number: Any) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.inf


def _seconds(moment: datetime.date) -> float:
    if not isinstance(moment, datetime.datetime):
        moment = datetime.datetime(moment.year, moment.month, moment.day)
    return (moment if moment.tzinfo else moment.replace(tzinfo=datetime.UTC)).timestamp()


def prepare(
    columns: Sequence[Values], kinds: Sequence[_core.Kind], seed: int, threads: int
) -> list[_core.Column]:
    """Sort and type the columns in the core."""
    try:
        return _core.prepare([column.array for column in columns], kinds, seed, threads)
    except ValueError:
        for column in columns:
            check_finite(column)
        raise


def check_finite(column: Values) -> None:
    infinite = np.flatnonzero(np.isinf(column.array))
    if infinite.size:
        raise ValueError(
            f"{column.title} holds infinity, first at row {infinite[0]}; replace it with a finite"
            " number, or with NaN to mark it missing"
        ) from None
