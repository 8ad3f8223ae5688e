"""One column of any library's type, as float64 with NaN for missing values."""

import datetime
import decimal
import math
import numbers
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from orbitmi import _core
from orbitmi._columns.libraries import (
    ArrowText,
    Coded,
    Gapped,
    Raw,
    Unreadable,
    arrow_codes,
    check_rows,
    to_raw,
)
from orbitmi._columns.libraries import library_of as library_of
from orbitmi._columns.libraries import to_array as to_array
from orbitmi._messages import warn
lazy from orbitmi._columns.text import Reading, Text, read_plain

type Floats = NDArray[np.float64]
type Nature = Literal["number", "datetime", "ordered", "label"]
type Declared = Literal["label", "number"] | None

_EXACT_INTEGERS = 2**53


class Values(NamedTuple):
    """`array` may be a view of the caller's data, so nothing writes to it."""

    title: str  # how messages name the column
    array: Floats
    nature: Nature = "number"
    labels: Sequence[Any] = ()  # for labels and booleans, what each code stands for
    offset: int = 0  # taken from integers that float64 could not otherwise tell apart
    stored: NDArray[Any] | None = None  # the exact integers or dates; arbitrary where missing
    infinities: tuple[float, float] | None = None  # the numbers that stand for -inf and inf
    dismissed: Literal["", "unreadable", "identifier"] = ""  # why it is not to be scored
    note: str = ""  # for the result, if the column was not read quite as it is written
    warning: str = ""

    @property
    def kind(self) -> _core.Kind:
        return _KINDS[self.nature]

    @property
    def codes(self) -> NDArray[np.intp]:
        """Each row's place in `labels`, or -1."""
        return np.nan_to_num(self.array, nan=-1).astype(np.intp)

    def take(self, rows: NDArray[Any] | None) -> Values:
        if rows is None:
            return self
        stored = None if self.stored is None else self.stored[rows]
        return self._replace(array=self.array[rows], stored=stored)

    def is_whole(self) -> bool:
        parts = (self.array[:64], self.array)  # the first rows usually settle it
        # Past any integer type, a float is whole only for want of digits.
        return self.nature != "datetime" and not any(
            (np.floor(a) < a).any() or (np.abs(a) > 2.0**64).any() for a in parts
        )

    def bounded(self) -> Values:
        """With infinities just past the other values, where they rank as they should."""
        if self.stored is not None or self.labels:
            return self
        array = np.ascontiguousarray(self.array)
        if not (infinite := np.isinf(array)).any():
            return self if array is self.array else self._replace(array=array)
        finite = array[np.isfinite(array)]
        low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)
        step = (
            max(high / finite.size - low / finite.size, 1e-9 * max(-low, high))
            if low < high
            else abs(high) + 1
        )
        most = float(np.finfo(np.float64).max)
        ends = max(low - step, -most), min(high + step, most)
        note = f"infinite in {infinite.sum():,} row(s), which rank first or last"
        note = f"{self.note}; {note}".removeprefix("; ")
        return self._replace(array=array.clip(*ends), infinities=ends, note=note)

    def unshifted(self) -> Values:
        """With offset and infinities put back, for results that must hold on other rows."""
        if self.infinities:
            ends = [self.array == end for end in self.infinities]
            return self._replace(array=np.select(ends, [-np.inf, np.inf], self.array))
        if self.offset:
            return self._replace(array=self.array + _to_float(self.offset), offset=0)
        return self

    def relabelled(self, labels: Sequence[Any]) -> Values:
        """With a new label for each old one: None is missing, and equal ones become one."""
        codes, distinct = _factorize(labels)
        array = np.append(np.where(codes < 0, np.nan, codes), np.nan)[self.codes]
        return self._replace(array=array, labels=distinct)

    def booleans(self) -> Values:
        """As booleans, if the labels spell true and false."""
        words = [str(label).strip().lower() for label in self.labels[:7]]
        if not 0 < len(words) < 7 or not {"true", "false"}.issuperset(words):
            return self
        truth = _from_numpy(np.array(words) == "true", self.title)
        return _spread(truth, self.codes)


_KINDS = {
    "number": _core.Kind.automatic,
    "datetime": _core.Kind.automatic,
    "ordered": _core.Kind.discrete,
    "label": _core.Kind.nominal,
}


def to_values(column: Any, title: str, declared: Declared = None) -> Values:
    """Type a column that must be usable, and warn if there is a doubt."""
    values = type_column(column, title, declared)
    if values.dismissed == "unreadable":
        raise TypeError(f"{title} {values.note}; pass real numbers, dates or labels")
    if values.warning:
        warn(values.warning)
    return values


def type_column(
    column: Any, title: str, declared: Declared = None, reading: Reading | None = None
) -> Values:
    """Decide what a column holds. `declared` is the user's word, and `reading` a file's options."""
    if type(column) is np.ndarray and column.ndim == 1 and column.dtype.kind in "fiub":
        check_rows(len(column), title)
        return _from_numpy(column, title)
    typist = _Typist(title, declared, reading)
    values = column if isinstance(column, Values) else typist.column(to_raw(column, title))
    if declared == "number" and values.nature == "label":
        return typist.distinct(values.codes, values.labels)
    return values


class _Typist(NamedTuple):
    title: str
    declared: Declared
    reading: Reading | None

    def column(self, raw: Raw) -> Values:
        match raw:
            case np.ndarray():
                return _from_numpy(raw, self.title)
            case Coded():
                values = self.categories(*raw)
                return values.relabelled(raw.labels) if None in raw.labels else values
            case Gapped(present, missing):
                return _spread(self.column(present), np.where(missing, -1, np.cumsum(~missing) - 1))
            case Unreadable(rows, note):
                return Values(self.title, np.full(rows, np.nan), dismissed="unreadable", note=note)
            case ArrowText(cells):
                plain = (
                    None
                    if self.declared == "label"
                    else read_plain(cells, self.reading or Reading())
                )
                if plain is not None:
                    return _from_numpy(plain, self.title)
                return self.text(*arrow_codes(cells.dictionary_encode())[:2])
        if {float, type(None)}.issuperset(map(type, raw)):
            return Values(self.title, np.array(raw, dtype=np.float64))
        try:
            codes, items = _factorize(raw)
        except TypeError:  # they cannot be hashed
            return self.column(Unreadable(len(raw)))
        return self.distinct(codes, items)

    def categories(
        self, codes: NDArray[Any], labels: Sequence[Any], ordered: bool = False
    ) -> Values:
        array = np.where(codes < 0, np.nan, codes.astype(np.float64))
        return Values(self.title, array, "ordered" if ordered else "label", labels)

    def distinct(self, codes: NDArray[np.intp], items: Sequence[Any]) -> Values:
        """Type a column by its distinct values. A code of -1 is missing."""
        kinds = set(map(type, items))
        if (converted := _from_objects(items, kinds, self.title)) is not None:
            return _spread(converted, codes)
        if all(issubclass(kind, str) for kind in kinds):
            return self.text(codes, items)
        # Numbers with a "?" among them are what a file of the same column would spell.
        texts = [i.decode("latin-1") if isinstance(i, bytes) else str(i) for i in items]
        if any(issubclass(kind, str | bytes) for kind in kinds) and len(set(texts)) == len(texts):
            values = self.text(codes, texts)
            return values._replace(labels=items) if values.labels is texts else values
        return self.categories(codes, items)

    def text(self, codes: NDArray[np.intp], texts: Sequence[str]) -> Values:
        if self.declared == "label":
            return self.categories(codes, texts)
        text = Text(self.title, texts, codes, self.reading or Reading(), self.declared == "number")
        if (read := text.read()) is None:
            values = self.categories(codes, texts).booleans()
        else:
            places = np.full(len(texts) + 1, -1)
            places[text.present] = np.arange(len(read))
            values = _spread(_from_numpy(read, self.title), places[codes])
        return values._replace(note=text.note, warning=text.warning)


def _factorize(items: Sequence[Any]) -> tuple[NDArray[np.intp], list[Any]]:
    code_of = dict.fromkeys(items, -1)
    # NaN and NaT differ from themselves; pandas.NA will not say.
    present = [i for i in code_of if not (i is None or type(i).__name__ == "NAType" or i != i)]
    code_of.update((item, code) for code, item in enumerate(present))
    return np.fromiter(map(code_of.__getitem__, items), np.intp, len(items)), present


def _spread(values: Values, places: NDArray[Any]) -> Values:
    """Each row's value, from its place in `values`. A place of -1 is missing."""
    stored = values.stored[places] if values.stored is not None and values.array.size else None
    return values._replace(array=np.append(values.array, np.nan)[places], stored=stored)


def _from_numpy(array: NDArray[Any], title: str) -> Values:
    kind = array.dtype.kind
    if kind in "Mm":
        unit = np.datetime_data(array.dtype)[0]
        if unit in ("Y", "M"):
            array = array.astype(f"{kind}8[D]")
        elif unit == "ns" and np.array_equal(coarse := array.astype(f"{kind}8[us]"), array, True):
            array = coarse
        seconds = (array - np.datetime64(0, "s") if kind == "M" else array) / np.timedelta64(1, "s")
        if np.datetime_data(array.dtype)[0] == "ns":
            known = ~np.isnat(array)
            seconds[known] = _kept_apart(seconds[known], array[known].view(np.int64))
        return (
            Values(title, seconds, "datetime", stored=array)
            if kind == "M"
            else Values(title, seconds)
        )
    if kind in "iuO" and array.itemsize == 8 and array.size:
        low, high = int(array.min()), int(array.max())
        if max(-low, high) > _EXACT_INTEGERS:
            offset = min(max(low, 0), high)  # the point of their range that is nearest to 0
            shifted = array - offset
            floats = (
                np.array(list(map(_to_float, shifted))) if kind == "O" else shifted.astype(float)
            )
            if max(offset - low, high - offset) > _EXACT_INTEGERS:
                floats = _kept_apart(floats, array)
            return Values(title, floats, offset=offset, stored=array)
    floats = np.asarray(array, dtype=np.float64)
    return Values(
        title,
        floats if floats.flags.aligned else floats.copy(),
        labels=(False, True) if kind == "b" else (),
        stored=array if kind in "iuO" else None,
    )


def _kept_apart(rounded: Floats, exact: NDArray[Any]) -> Floats:
    """Move values that rounding has merged to the next floats, in their true order."""
    _, first, inverse = np.unique(exact, return_index=True, return_inverse=True)
    distinct, steps = rounded[first].clip(-1e308, 1e308), np.arange(first.size)
    # The bits of floats of one sign count up as the floats do.
    bits = np.abs(distinct).view(np.int64) * np.sign(distinct).astype(np.int64)
    bits = np.maximum.accumulate(bits - steps) + steps
    return np.asarray(np.copysign(np.abs(bits).view(np.float64), bits)[inverse])


def _from_objects(items: Sequence[Any], kinds: set[type], title: str) -> Values | None:
    """Distinct Python objects, if all are numbers, all dates or all times."""

    def all_are(base: Any) -> bool:
        return all(issubclass(kind, base) for kind in kinds)

    if items and all_are(bool | np.bool_):
        return _from_numpy(np.array(items), title)
    if items and all_are(numbers.Integral):
        return _from_numpy(np.array(list(map(int, items)), dtype=object), title)
    if all_are(numbers.Real | decimal.Decimal | np.bool_):
        floats = np.array(list(map(_to_float, items)))
        if len(set(floats.tolist())) < len(items):
            floats = _kept_apart(floats, np.array(items, dtype=object))
        return Values(title, floats)
    if all_are(datetime.date):
        return _from_numpy(np.array(list(map(_in_utc, items)), "M8[us]"), title)
    if all_are(datetime.timedelta):
        return Values(title, np.array([item.total_seconds() for item in items]))
    if all_are(datetime.time):
        days = [_in_utc(datetime.datetime.combine(datetime.date(1970, 1, 1), t)) for t in items]
        return Values(title, _from_numpy(np.array(days, "M8[us]"), title).array)
    return _from_numpy(np.array(items), title) if all_are(np.datetime64) else None


def _to_float(number: Any) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.inf


def _in_utc(moment: Any) -> Any:
    aware = getattr(moment, "tzinfo", None)
    return moment.astimezone(datetime.UTC).replace(tzinfo=None) if aware else moment


def prepare(
    columns: Sequence[Values], kinds: Sequence[_core.Kind], seed: int, threads: int
) -> list[_core.Column]:
    """Sort and type the columns in the core."""
    # An array that came over a network may start at any byte.
    arrays = [c.array if c.array.flags.aligned else c.array.copy() for c in columns]
    try:
        return _core.prepare(arrays, kinds, seed, threads)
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
