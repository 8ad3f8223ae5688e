"""Deciding whether a column of text holds numbers, dates or labels."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from orbitmi._files.dates import clock_seconds, looks_like_date, looks_like_month, parse_dates
from orbitmi._files.missing import missing_among_numbers
from orbitmi._files.numerals import Numeral, parse_numeral, proven_marks
from orbitmi._files.options import ReadOptions, listing, spell

type ParsedColumn = NDArray[Any] | pd.Categorical | pd.arrays.IntegerArray
type CellType = Literal["numbers", "dates", "clock", "codes", "labels"]

_SAMPLE = 400


@dataclass
class TextColumn:
    """A column of text, held as its distinct values so that each is examined once."""

    name: str
    texts: list[str]
    codes: NDArray[np.intp]
    options: ReadOptions

    @classmethod
    def from_cells(cls, name: str, cells: NDArray[Any], options: ReadOptions) -> TextColumn:
        """Build from an object array that is masked where a cell is null."""
        codes, distinct = pd.factorize(np.where(np.ma.getmaskarray(cells), "", cells))
        return cls(name, [clean(text) for text in distinct], codes, options)

    @cached_property
    def present(self) -> list[int]:
        """The texts that are not missing, supposing that the column holds numbers or dates."""
        return [i for i, t in enumerate(self.texts) if not missing_among_numbers(t, self.options)]

    @cached_property
    def numerals(self) -> list[Numeral | None]:
        return [parse_numeral(self.texts[i]) for i in self.present]

    @cached_property
    def weights(self) -> NDArray[np.intp]:
        return np.bincount(self.codes, minlength=len(self.texts))[self.present]

    @cached_property
    def kind(self) -> CellType:
        """What most of the column is. "codes" are labels of which most look like numbers."""
        if not self.present:
            return "labels"
        step = len(self.present) // _SAMPLE + 1
        sample = [self.texts[i] for i in self.present[::step]]
        weights = self.weights[::step]
        dated = np.array([looks_like_date(text, self.options.date_format) for text in sample])
        if _dominates(dated, weights):
            return "dates"
        if looks_like_month(sample[0]) and all(
            looks_like_month(self.texts[i]) for i in self.present
        ):
            return "dates"
        if _dominates(np.array([clock_seconds(text) is not None for text in sample]), weights):
            return "clock"

        numerals = [parse_numeral(text) for text in sample]
        units = Counter(numeral.unit for numeral in numerals if numeral)
        if not units:
            return "labels"
        # Several suffixes make labels (1st, 2nd; seats 12A to 12F) unless they look like units.
        measured = len(units) == 1 or (len(units) <= 3 and units.total() >= 10)
        numeric = np.array([bool(n and (measured or not n.worded)) for n in numerals])
        if not numeric.all() and "" not in units and units.total() < 10:
            return "labels"
        if not _dominates(numeric, weights):
            return "labels"
        varied = (~numeric).sum() > 20 and weights[~numeric].sum() > 0.1 * weights.sum()
        return "codes" if varied else "numbers"

    def missing_spellings(self) -> set[str]:
        """Return the texts that stand for a missing value among its numbers or dates."""
        return {self.texts[i] for i in np.delete(np.arange(len(self.texts)), self.present)}

    def measurements(self, file_decimal: str | None) -> NDArray[Any]:
        """Convert to numbers or dates, or raise an error that names the first value in the way."""
        texts = [self.texts[i] for i in self.present]
        if self.kind == "numbers":
            return self._numbers(file_decimal)
        if self.kind == "clock":
            seconds = np.array([clock_seconds(text) for text in texts], dtype=np.float64)
            self._reject(np.isnan(seconds), "times", "is not a time")
            return self._spread(seconds, np.nan)
        dates = parse_dates(self.name, texts, self.options.date_format)
        remedy = f"give the dates' format, as in {spell('date_format', '%d/%m/%Y %H:%M')}; "
        self._reject(np.isnat(dates), "dates", "cannot be read as one", remedy)
        return self._spread(dates, np.datetime64("NaT", "us"))

    def labels(self, missing: Collection[str]) -> pd.Categorical:
        """Convert to a categorical, with one spelling of true and false."""
        texts = self.texts
        levels = sorted(set(texts).difference(missing))
        if levels and all(level.lower() in ("true", "false") for level in levels):
            texts = [text if text in missing else text.capitalize() for text in texts]
            levels = sorted(set(texts).difference(missing))
        code_of = {level: code for code, level in enumerate(levels)}
        codes = np.array([code_of.get(text, -1) for text in texts], dtype=np.intp)
        categories: pd.Index[Any] = pd.Index(levels)
        return pd.Categorical.from_codes(codes[self.codes], categories, validate=False)

    def _numbers(self, file_decimal: str | None) -> NDArray[Any]:
        self._reject([n is None for n in self.numerals], "numbers", "is not a number")
        numerals = [numeral for numeral in self.numerals if numeral]

        units = Counter(n.unit for n in numerals if n.unit or n.digits.strip("0.,"))
        usual = units.most_common(1)[0][0] if units else ""
        self._reject(
            [n.unit != usual and bool(n.digits.strip("0.,")) for n in numerals],
            f"numbers in {usual!r}" if usual else "plain numbers",
            "has another unit",
            "write the whole column in one unit; ",
        )

        decimal = self.options.decimal or self._decimal(numerals, file_decimal)
        other = "," if decimal == "." else "."
        self._reject(
            [decimal not in n.marks for n in numerals],
            f"numbers with the decimal mark {decimal!r}",
            f"uses {other!r}",
            f"use one mark throughout, and name it with {spell('decimal', other)}; ",
        )

        texts = [numeral.text(decimal) for numeral in numerals]
        values = np.array([float(text) for text in texts])
        spread = self._spread(values, np.nan)
        beyond_floats = 2**53 <= np.abs(values).max() < 2**63
        if beyond_floats and all(text.lstrip("+-").isdigit() for text in texts):
            exact = np.array([int(text) for text in texts], dtype=np.int64)
            return np.ma.masked_array(self._spread(exact, 0), np.isnan(spread))
        return spread

    def _decimal(self, numerals: list[Numeral], file_decimal: str | None) -> str:
        proven = Counter(numeral.marks for numeral in numerals if len(numeral.marks) == 1)
        if proven:
            return proven.most_common(1)[0][0]
        unclear = [numeral.digits for numeral in numerals if numeral.ambiguous]
        if unclear and file_decimal is None:
            raise ValueError(
                f"column {self.name!r} has numbers such as {unclear[0]!r}, where the mark could "
                "be a decimal mark or a thousands separator; name the decimal mark with "
                f"{spell('decimal', '.')} or {spell('decimal', ',')}"
            )
        return file_decimal or "."

    def _spread(self, values: NDArray[Any], blank: object) -> NDArray[Any]:
        distinct = np.full(len(self.texts), blank, dtype=values.dtype)
        distinct[self.present] = values
        return distinct[self.codes]

    def _reject(
        self, wrong: Sequence[bool] | NDArray[np.bool_], holds: str, fault: str, remedy: str = ""
    ) -> None:
        culprits = [self.present[i] for i in np.flatnonzero(wrong)]
        if not culprits:
            return
        rows = np.flatnonzero(np.isin(self.codes, culprits))
        text = self.texts[self.codes[rows[0]]]
        more = f" (like {len(rows) - 1:,} more)" if len(rows) > 1 else ""
        if rows[0] >= len(self.codes) - 3 and len(self.codes) > 6:
            lines = len(self.codes) - int(rows[0]) + (self.options.skip_footer or 0)
            remedy = f"if it belongs to a footer, pass {spell('skip_footer', lines)}; {remedy}"
        spellings = [*self.options.na_values, *(self.texts[i][:60] for i in culprits[:3])]
        raise ValueError(
            f"column {self.name!r} holds {holds}, but {text[:60]!r} in data row {rows[0] + 1:,}"
            f"{more} {fault}; {remedy}to treat it as missing, pass "
            f"{spell('na_values', spellings)}; to read the column as labels, pass "
            f"{spell('categorical', [self.name])}"
        )


def clean(text: str) -> str:
    """Remove differences that nobody can see: padding, no-break spaces, decomposed accents."""
    text = text.strip().strip("\0")
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", text.strip("\ufeff\u200b").replace("\xa0", " "))


def _dominates(fits: NDArray[np.bool_], weights: NDArray[np.intp]) -> bool:
    """Whether the values that fit fill half the rows, or all but a few words' worth of them."""
    fitting, others = int(fits.sum()), int((~fits).sum())
    return bool(2 * weights[fits].sum() >= weights.sum()) or fitting >= max(5, 3 * others)


def marks_of(columns: Iterable[TextColumn]) -> set[str]:
    """Return the decimal marks that the columns of numbers among `columns` prove."""
    return {m for c in columns if c.kind == "numbers" for m in proven_marks(c.numerals)}


def codes_remarks(columns: Iterable[TextColumn]) -> list[str]:
    """Name the columns that became labels although most of their values are numbers."""
    names = [column.name for column in columns if column.kind == "codes"]
    if not names:
        return []
    return [
        f"read {listing(names)} as labels, because many different words stand among the numbers; "
        f"{spell('categorical', names[:5])} does so without this warning"
    ]


def with_missing(values: NDArray[Any], options: ReadOptions) -> ParsedColumn:
    """Blank what is masked, and the numbers that `na_values` lists in any spelling (-999.0)."""
    missing, values = np.ma.getmask(values), np.ma.getdata(values)
    numerals = filter(None, map(parse_numeral, options.na_values))
    sentinels = [float(n.text(options.decimal or n.marks[0])) for n in numerals if not n.unit]
    if sentinels and values.dtype.kind in "iuf":
        missing = missing | np.isin(values, sentinels)
    if not missing.any():
        return values
    if values.dtype.kind in "iu" and (np.abs(values[~missing]) >= 2**53).any():
        return pd.arrays.IntegerArray(values, np.asarray(missing))  # NaN would round them
    return np.where(
        missing, np.datetime64("NaT", "us") if values.dtype.kind == "M" else np.nan, values
    )
