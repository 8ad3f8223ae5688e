"""Dates and times of day in text."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd

from orbitmi._files.options import spell

type Dates = NDArray[np.datetime64]

# What Arrow and NumPy convert unaided, once the Z is gone.
PLAIN_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?Z?)?", re.A)

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DAY = re.compile(
    r"(?:[a-z]{3,9},? )?(?:\d{4}-\d\d-\d\d|[12]\d{3}([-/.])\d\d?\1\d\d?"
    r"|\d\d?([-/.])\d\d?\2[12]\d{3}|\d\d?([-/])\d\d?\3\d\d|\d\d\.\d\d\.\d\d|[12]\d{7}(?=T\d)"
    rf"|\d\d?[-/. ]*{_MONTH}[-/, ]*\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})(?:$|[T ,:]+\d)",
    re.I,
)
_QUARTER = re.compile(r"([12]\d{3})[- ]?Q([1-4])|Q([1-4])[- ]([12]\d{3})")
_WHOLE_MONTH = re.compile(
    rf"[12]\d{{3}}(?:[-/](?:0[1-9]|1[0-2])| {_MONTH})|{_MONTH}[- ][12]\d{{3}}|{_QUARTER.pattern}",
    re.I,
)
_CLOCK = re.compile(
    r"(?:(-?\d{1,9}) days?,? \+?|(-))?(?:(\d{1,6}):)?(\d{1,6}):([0-5]\d(?:\.\d+)?) ?([ap]m)?", re.I
)
_ISO_DURATION = re.compile(r"-?P(?:\d+D)?T(?:[\d.]+[HMS]){1,3}")

_NAMED = ["%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%d %b %y", "%d/%b/%Y", "%d%b%Y", "%d. %b %Y"]
_NAMED += ["%b %d, %Y", "%b %d %Y", "%a, %d %b %Y", "%a %d %b %Y", "%a, %b %d, %Y", "%a %b %d %Y"]
_NAMED += ["%b %Y", "%b-%Y", "%Y %b"]
_UNAMBIGUOUS = [
    *(f"%Y{s}%m{s}%d" for s in "-/."),
    *_NAMED,
    *(day.replace("%b", "%B").replace("%a", "%A") for day in _NAMED),
    "%Y/%m",
]
_ORDERS = [
    [f"%d{s}%m{s}{year}" for s in "/.-" for year in ("%Y", "%y")],
    [f"%m{s}%d{s}{year}" for s in "/.-" for year in ("%Y", "%y")],
    ["%y-%m-%d"],
]
_TIMES = [""] + [
    gap + clock + zone
    for gap in (" ", ", ", "T", ":")
    for clock in ("%H:%M:%S", "%H:%M", "%H:%M:%S.%f", "%I:%M:%S %p", "%I:%M %p", "%I:%M%p")
    for zone in ("", "%z", " %z", " UTC", " GMT")
]


class AmbiguousError(ValueError):
    """Text that can be read in two ways. The arguments are the cause and a file's remedy."""


def looks_like_date(text: str, date_format: str | None) -> bool:
    """Whether `text` has the shape of a full date, be it a possible one or not."""
    return bool(_DAY.match(text)) or (date_format is not None and _fits(text, date_format))


def looks_like_month(text: str) -> bool:
    """Whether `text` is a month or a quarter, such as 2024-03, Mar 2024 or 2024 Q1."""
    return bool(_WHOLE_MONTH.fullmatch(text))


def looks_like_clock(text: str) -> bool:
    """Whether `text` is a time of day or a duration, such as 8:05:30 or 2 days 8:05:30."""
    return bool(_CLOCK.fullmatch(text) or _ISO_DURATION.fullmatch(text))


def parse_clocks(texts: Sequence[str]) -> NDArray[np.float64]:
    """Return seconds, or NaN for what is neither a time of day nor a duration."""
    parts = [match and match.groups("") for match in map(_CLOCK.fullmatch, texts)]
    pairs = [part for part in parts if part and not part[2]]
    # Two fields are hours and minutes, but for 0:34.9, and for 59:58 beside 1:02:03.
    has_triples = any(part and part[2] for part in parts)
    is_race = any("." in pair[4] or (has_triples and int(pair[3]) > 24) for pair in pairs)
    seconds = np.full(len(texts), np.nan)
    for i, part in enumerate(parts):
        if part:
            days, minus, *fields, half = part
            first, second, third = (float(field or 0) for field in fields)
            if not (fields[0] or is_race):
                first, second, third = second, third, 0
            hour = first % 12 + 12 * (half.lower() == "pm") if half else first
            total = int(days or 0) * 86400 + hour * 3600 + second * 60 + third
            seconds[i] = -total if minus else total
        elif _ISO_DURATION.fullmatch(texts[i]):
            with suppress(ValueError):
                seconds[i] = pd.Timedelta(texts[i]).total_seconds()
    return seconds


def parse_dates(texts: Sequence[str], date_format: str | None) -> Dates:
    """Parse `texts`, giving NaT for those that are not dates. Times with an offset become UTC."""
    if date_format is None and all(map(PLAIN_DATE.fullmatch, texts)):
        is_fine = max(map(len, texts)) > 27 and "1678" < min(texts) <= max(texts) < "2262"
        with suppress(ValueError):
            return np.array([t.removesuffix("Z") for t in texts], "M8[ns]" if is_fine else "M8[us]")
    if all(map(_QUARTER.fullmatch, texts)):
        found = (_QUARTER.findall(text)[0] for text in texts)
        return np.array([f"{a or d}-{3 * int(b or c) - 2:02}" for a, b, c, d in found], "M8[us]")
    dates = _parse(np.array(texts, dtype=object), date_format)
    years = dates.astype("M8[Y]").astype(np.int64) + 1970
    # strptime puts two-digit years from 1969 to 2068.
    short = (years >= 1969) & (years <= 2068)
    if "%y" not in (date_format or ""):
        short &= [str(year) not in text for year, text in zip(years.tolist(), texts, strict=True)]
    if short.any() and "%y" in (date_format or "%y"):
        shifts = _centuries(years[short], texts[int(short.argmax())])
        months = dates[short].astype("M8[M]")
        dates[short] = (months + (1200 * shifts).astype("m8[M]")) + (dates[short] - months)
    return dates


def _centuries(years: NDArray[np.int64], example: str) -> NDArray[np.int64]:
    """The centuries to add to two-digit years, so that their widest gap lies outside their span."""
    used = np.unique(years % 100)
    gaps = np.diff(used, append=used[0] + 100)
    if int(gaps.max()) < min(2 * int(np.sort(gaps)[-2:][0]), 34):
        raise AmbiguousError(
            f"has dates such as {example!r}, whose two-digit years leave no gap to show where a "
            "century starts",
            "write the years in full",
        )
    last = used[gaps.argmax()]
    return np.asarray((last + (2000 if last < 50 else 1900) - years) // 100)


def _parse(values: NDArray[np.object_], date_format: str | None) -> Dates:
    """The order of day and month is the one that reads the most values; a tie is an error."""
    if date_format is not None:
        dates = _convert(values, date_format)
        if not np.isnat(dates).all():
            return _fill(values, dates, _UNAMBIGUOUS)[0]

    dates = np.full(len(values), np.datetime64("NaT", "us"))
    if any(text[:4].isdigit() for text in values[:100]):
        dates = _convert(values, "ISO8601")
    dates, _ = _fill(values, dates, _UNAMBIGUOUS)
    readings = [_fill(values, dates, order) for order in _ORDERS]
    readings.sort(key=lambda reading: int(np.isnat(reading[0]).sum()))
    (best, best_format), (second, second_format) = readings[:2]
    if np.array_equal(np.isnat(best), np.isnat(second)):
        differ = np.flatnonzero((best != second) & ~np.isnat(best))
        if differ.size:
            raise AmbiguousError(
                f"has dates such as {values[differ[0]]!r}, whose day and month are ambiguous",
                "pass "
                + " or ".join(spell("date_format", f) for f in (best_format, second_format)),
            )
    return best


def _fill(values: NDArray[np.object_], dates: Dates, days: list[str]) -> tuple[Dates, str]:
    """Parse what is still NaT with the formats in `days`; also return the first that served."""
    dates = dates.copy()
    used: list[str] = []
    # Finding a value's format is slow and applying it is fast, so a few values stand for all.
    unread = np.flatnonzero(np.isnat(dates))
    for probe in [*unread[:1], *unread[:: len(unread) // 8 + 1], None, None, None]:
        unread = np.flatnonzero(np.isnat(dates))
        if not unread.size:
            break
        found = _format_of(values[unread[-1] if probe is None else probe], days)
        if found is not None and found not in used:
            dates[unread] = _convert(values[unread], found)
            used.append(found)
    return dates, used[0] if used else ""


def _format_of(text: str, days: list[str]) -> str | None:
    clock = re.search(r"(?:, |[ T:])\d\d?:\d\d.*", text)
    day = next((d for d in days if _fits(text[: clock.start()] if clock else text, d)), None)
    if day is None:
        return None
    return next((day + time for time in _TIMES if _fits(text, day + time)), None)


def _with_year(text: Any, date_format: str) -> tuple[Any, str]:
    """strptime takes no day without a year, so lend it a leap year."""
    if re.search("%[de]", date_format) and not re.search("%[YyGcxDF]", date_format):
        return text + " 2000", date_format + " %Y"
    return text, date_format


def _fits(text: str, date_format: str) -> bool:
    try:
        datetime.strptime(*_with_year(text, date_format))
    except ValueError, re.error:
        return False
    return True


def _convert(values: NDArray[np.object_], date_format: str) -> Dates:
    values, date_format = _with_year(values, date_format)
    stamps = pd.to_datetime(pd.Index(values), format=date_format, errors="coerce", utc=True)
    return np.asarray(stamps.tz_localize(None), "datetime64[us]")
