"""Deciding whether a column of text holds numbers, dates or labels, wherever it comes from."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
lazy import pyarrow as pa
lazy import pyarrow.compute as pc

from orbitmi._columns.dates import (
    PLAIN_DATE,
    AmbiguousError,
    looks_like_clock,
    looks_like_date,
    looks_like_month,
    parse_clocks,
    parse_dates,
)
from orbitmi._columns.missing import missing_among_numbers
from orbitmi._columns.numerals import EITHER_MARK, PLAIN, Numeral, parse_numeral
from orbitmi._files.options import ReadOptions, spell
from orbitmi._files.source import clean

_SAMPLE = 400
# Up to this many different values lose next to nothing as labels.
_FEW = 32
_CODE = re.compile(r"[A-Za-z]{0,2}\d+[A-Za-z]{0,2}")


@dataclass
class Reading:
    """What is known about a column's text besides the text. The defaults are those of memory."""

    options: ReadOptions = field(default_factory=ReadOptions)
    is_file: bool = False
    all_text: bool = False
    """Whether the source is a text file, whose options can settle what is ambiguous."""
    strict: bool = False
    """Whether a word among numbers is an error."""
    unproven: str = ".,"
    """The marks that are read as in English, if nothing proves what 1.234 or 1,234 means."""
    decimal: str | None = None
    """The decimal mark that the file's other columns prove."""
    marks: set[str] = field(default_factory=set)
    gaps: set[str] = field(default_factory=set)
    """The decimal marks, and spellings of a missing value, that columns have shown so far."""

    def cell_kind(self, cell: str) -> Literal["missing", "number", "date", "word"]:
        if missing_among_numbers(cell, self.options):
            return "missing"
        if (numeral := parse_numeral(cell)) and not numeral.worded:
            return "number"
        return "date" if looks_like_date(cell, None) else "word"

    def mark_for(self, example: str) -> str:
        """The decimal mark of a column whose numbers, like `example`, could have either."""
        if mark := self.options.decimal or self.decimal:
            return mark
        if ("." if "." in example else ",") in self.unproven:
            return "."
        raise AmbiguousError(
            f"has numbers such as {example!r}, where the mark could be a decimal mark or a "
            "thousands separator",
            f"name the decimal mark with {spell('decimal', '.')} or {spell('decimal', ',')}",
        )


def read_plain(cells: Any, reading: Reading) -> NDArray[Any] | None:
    """Convert an Arrow array of plain numbers or ISO dates at Arrow's speed, or return None.

    This is a short cut: what it returns, `Text.read` would return too.
    """
    options = reading.options
    head = [cell.strip() for cell in cells[:12].to_pylist() if cell]
    head = [cell for cell in head if not missing_among_numbers(cell, options)]
    if options.date_format and (not head or looks_like_date(head[0], options.date_format)):
        return None
    if head and all(map(PLAIN_DATE.fullmatch, head)):
        dates = _only(cells, PLAIN_DATE, reading)
        return None if dates is None else _cast(pc.utf8_rtrim(dates, "Z"), pa.timestamp("us"))
    mark = next((mark for mark, rule in PLAIN.items() if all(map(rule.fullmatch, head))), None)
    if mark is None:
        return None
    numbers = None if options.na_values or mark == "," else _cast(cells, pa.float64())
    if numbers is None:
        if (cells := _only(cells, PLAIN[mark], reading)) is None:
            return None
        numbers = _cast(pc.replace_substring(cells, ",", "."), pa.float64())
    assert numbers is not None
    ascending = np.sort(numbers)
    ascending = ascending[: ascending.searchsorted(np.nan)]
    if not ascending.size or max(-ascending[0], ascending[-1]) >= 2**53:
        return None
    repeats = np.count_nonzero(ascending[1:] == ascending[:-1])
    if repeats or ascending.size < len(cells) - cells.null_count:
        cells = cells.unique().drop_null()
        if len(cells) != ascending.size - repeats:
            return None  # some number has two spellings
    if all(mark not in cell or EITHER_MARK.fullmatch(cell) for cell in head):
        marked = cells.filter(pc.match_substring(cells, mark))
        if not len(marked):
            return numbers
        if pc.all(_matches(marked, EITHER_MARK)).as_py():
            return numbers if reading.mark_for(marked[0].as_py()) == mark else None
    reading.marks.add(mark)
    return numbers if options.decimal in (None, mark) else None


def _matches(cells: Any, pattern: re.Pattern[str]) -> Any:
    return pc.match_substring_regex(cells, f"^(?:{pattern.pattern})$")


def _only(cells: Any, pattern: re.Pattern[str], reading: Reading) -> Any:
    """The cells that match, with null for the missing ones, or None if there are others."""
    cells = pc.ascii_trim_whitespace(cells)
    listed = pc.is_in(cells, pa.array(reading.options.na_values, cells.type))
    fits = pc.and_not(_matches(cells, pattern), listed)
    others = cells.filter(pc.invert(fits)).unique()[:100].to_pylist()
    if len(others) == 100 or not all(missing_among_numbers(t, reading.options) for t in others):
        return None
    if pc.any(fits).as_py():
        reading.gaps.update(others)
    return pc.if_else(fits, cells, None)


def _cast(cells: Any, kind: Any) -> NDArray[Any] | None:
    try:
        return np.asarray(cells.cast(kind))
    except pa.ArrowInvalid:
        return None


class _NotMeasuredError(ValueError):
    """Text that is better kept as labels. The arguments are the cause and a file's remedy."""


@dataclass
class Text:
    """A column of text, held as its distinct values so that each is examined once."""

    title: str
    written: Sequence[str]
    codes: NDArray[np.intp]
    """For each row its text's position, or -1."""
    reading: Reading
    is_measured: bool
    """Whether the user says that these are not labels."""
    note: str = ""
    warning: str = ""
    _is_quiet: bool = False

    def read(self) -> NDArray[Any] | None:
        """A number or date for each text that is `present`, or None for labels."""
        kind = self._kind()
        if kind == "labels":
            return None
        try:
            if kind == "codes" and not self.is_measured:
                raise _NotMeasuredError("has many different words among its numbers", "")
            values = {"dates": self._dates, "clock": self._clock}.get(kind, self._numbers)()
        except (AmbiguousError, _NotMeasuredError) as error:
            if isinstance(error, AmbiguousError) and (self.reading.all_text or self.reading.strict):
                raise
            cause, remedy = error.args
            self.note = self.warning = ""
            self._tell(f"read as labels: it {cause}", f"{cause}, so it was read as labels", remedy)
            return None
        self.reading.gaps.update(self.texts[i] for i in np.flatnonzero(self._is_missing))
        return values

    @cached_property
    def texts(self) -> list[str]:
        return list(map(clean, self.written))

    @cached_property
    def _is_missing(self) -> NDArray[np.bool_]:
        return np.array([missing_among_numbers(text, self.reading.options) for text in self.texts])

    @cached_property
    def present(self) -> NDArray[np.intp]:
        """The texts that are not missing, supposing that the column holds numbers or dates."""
        return np.flatnonzero(~self._is_missing)

    @cached_property
    def _weights(self) -> NDArray[np.intp]:
        return np.bincount(self.codes + 1, minlength=len(self.written) + 1)[1:]

    def _kind(self) -> Literal["numbers", "dates", "clock", "codes", "labels"]:
        """What most of the column is. "codes" are labels of which most look like numbers."""
        options, step = self.reading.options, len(self.written) // _SAMPLE + 1
        if not options.date_format and not any(map(re.compile(r"\d").search, self.written[::step])):
            return "labels"
        chosen = {i: clean(self.written[i][:500]) for i in range(0, len(self.written), step)}
        chosen = {i: text for i, text in chosen.items() if not missing_among_numbers(text, options)}
        if not chosen:
            return "labels"
        sample, weights = list(chosen.values()), self._weights[list(chosen)]

        def dominate(fits: Sequence[bool]) -> bool:
            """Whether these fill half the rows, or all but a few words' worth of them."""
            count = sum(fits)
            return count >= max(5, 3 * (len(fits) - count)) or 2 * (weights @ fits) >= weights.sum()

        if dominate([looks_like_date(text, options.date_format) for text in sample]):
            return "dates"
        if looks_like_month(sample[0]) and all(
            looks_like_month(self.texts[i]) for i in self.present
        ):
            return "dates"
        if dominate(list(map(looks_like_clock, sample))):
            return "clock"

        numerals = [parse_numeral(text) for text in sample]
        units = Counter(numeral.unit for numeral in numerals if numeral)
        # Several suffixes make labels (1st, 2nd; seats 12A to 12F) unless they look like units.
        measured = len(units) == 1 or (len(units) <= 3 and units.total() >= 10)
        numeric = [bool(n and (measured or not n.worded)) for n in numerals]
        if not dominate(numeric) or (not all(numeric) and "" not in units and units.total() < 10):
            return "labels"
        words = weights[~np.array(numeric)]
        return "codes" if words.size > 20 and words.sum() > 0.1 * weights.sum() else "numbers"

    def _clock(self) -> NDArray[Any]:
        seconds = parse_clocks([self.texts[i] for i in self.present])
        return seconds[self._without(np.isnan(seconds), "times", "is not a time")]

    def _dates(self) -> NDArray[Any]:
        dates = parse_dates([self.texts[i] for i in self.present], self.reading.options.date_format)
        remedy = f"give the dates' format, as in {spell('date_format', '%d/%m/%Y %H:%M')}; "
        return dates[self._without(np.isnat(dates), "dates", "cannot be read as one", remedy)]

    def _numbers(self) -> NDArray[Any]:
        parsed = [parse_numeral(self.texts[i]) for i in self.present]
        self._without([n is None for n in parsed], "numbers", "is not a number")
        numerals = [numeral for numeral in parsed if numeral]

        units = Counter(n.unit for n in numerals if n.unit or n.digits.strip("0.,"))
        usual = units.most_common(1)[0][0] if units else ""
        kept = self._without(
            [n.unit != usual and bool(n.digits.strip("0.,")) for n in numerals],
            f"numbers in {usual!r}" if usual else "plain numbers",
            "has another unit",
            "write the whole column in one unit; ",
        )
        numerals = list(compress(numerals, kept))

        decimal = self._decimal(numerals)
        other = "," if decimal == "." else "."
        kept = self._without(
            [decimal not in n.marks for n in numerals],
            f"numbers with the decimal mark {decimal!r}",
            f"uses {other!r}",
            f"use one mark throughout, and name it with {spell('decimal', other)}; ",
        )
        numerals = list(compress(numerals, kept))

        texts = [numeral.text(decimal).lstrip("+") for numeral in numerals]
        values = np.array(list(map(float, texts)))
        if np.abs(values).max() >= 2**53 and all(text.lstrip("-").isdigit() for text in texts):
            values = np.array(list(map(int, texts)), dtype=object)
        if not self.is_measured:
            self._check_spellings(texts, values.tolist())
        return values

    def _decimal(self, numerals: list[Numeral]) -> str:
        proven = Counter(numeral.marks for numeral in numerals if len(numeral.marks) == 1)
        self.reading.marks.update(proven)
        if mark := self.reading.options.decimal or (proven and proven.most_common(1)[0][0]):
            return mark
        unclear = sorted({n.digits for n in numerals if n.ambiguous}, key=lambda d: "," not in d)
        if unclear and "," in unclear[0] and not (self.reading.all_text or self.reading.decimal):
            self.note = f"the comma in {unclear[0]!r} was read as a thousands separator"
        return self.reading.mark_for(unclear[0]) if unclear else "."

    def _check_spellings(self, texts: list[str], values: list[Any]) -> None:
        """Are 410.1 and 410.10 one number, or two codes?"""
        if len(set(values)) == len(values):
            return
        spellings: dict[Any, Counter[str]] = {}
        for text, value, weight in zip(texts, values, self._weights[self.present], strict=True):
            # Rounding and formats leave 0, 0.0 and -0.0 in any column. But roulette has 00.
            key = text if value or text.startswith("00") else "0"
            spellings.setdefault(value, Counter())[key] += weight
        twins = [found.most_common(2) for found in spellings.values() if len(found) > 1]
        if not twins:
            return
        # A slip of the pen is rare, and mixed exports differ in 5 and 5.0. Codes recur.
        recurring = [
            (a, b) for (a, _), (b, count) in twins if count > 1 and f"{min(a, b)}.0" != max(a, b)
        ]
        first, second = recurring[0] if recurring else (text for text, _ in twins[0])
        cause = f"has both {first!r} and {second!r}, which could be one number"
        if len(spellings) <= _FEW or (recurring and len(spellings) <= len(self.codes) // 2):
            raise _NotMeasuredError(f"{cause} (if so, list it in continuous)", "")
        self._tell(
            f"{first!r} and {second!r} count as one number", f"{cause} and were read as one", ""
        )

    def _without(self, wrong: Any, holds: str, fault: str, remedy: str = "") -> NDArray[np.bool_]:
        """Count the `wrong` texts as missing, and return which of those present were not.

        With a `remedy` they are values spelled another way, of which only a few may be lost.
        """
        kept = ~np.asarray(wrong, bool)
        if kept.all():
            return kept
        options, culprits = self.reading.options, self.present[~kept]
        rows = np.flatnonzero(np.isin(self.codes, culprits))
        text = self.texts[self.codes[rows[0]]][:60]
        more = f" (like {len(rows) - 1:,} more)" if len(rows) > 1 else ""
        cause = f"holds {holds}, but {text!r} in data row {rows[0] + 1:,}{more} {fault}"
        too_many = remedy and len(rows) > 0.1 * self._weights[self.present].sum()
        if self.reading.all_text and rows[0] >= len(self.codes) - 3 > 3:
            lines = len(self.codes) - int(rows[0]) + (options.skip_footer or 0)
            remedy = f"if it belongs to a footer, pass {spell('skip_footer', lines)}; {remedy}"
        spellings = [*options.na_values, *(self.texts[i][:60] for i in culprits[:3])]
        remedy += f"if it means missing, pass {spell('na_values', spellings)}"
        if self.reading.strict:
            raise AmbiguousError(cause, remedy)
        repeats = len(self.written) <= len(self.codes) // 2 and not self.is_measured
        is_few = repeats and len(self.written) <= _FEW
        # Subjects 207, 207a and 208 are codes.
        if (
            too_many
            or is_few
            or (repeats and all(_CODE.fullmatch(self.texts[i]) for i in self.present))
        ):
            self._is_quiet = (is_few or not too_many) and not self.reading.is_file
            raise _NotMeasuredError(cause, remedy)
        note = f"{len(rows):,} value(s) such as {text!r} are not {holds} and count as missing"
        self._tell(note, f"{cause}, and counts as missing", remedy)
        self.present = self.present[kept]
        return kept

    def _tell(self, note: str, cause: str, remedy: str) -> None:
        advice = f"; {remedy}" if remedy and self.reading.is_file else ""
        self.note = f"{self.note}; {note}".removeprefix("; ")
        if not self._is_quiet:
            self.warning = f"{self.warning}; {self.title} {cause}{advice}".removeprefix("; ")
