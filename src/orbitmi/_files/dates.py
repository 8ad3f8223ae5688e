"""Dates and times of day in text."""

import re
from collections.abc import Sequence
from datetime import datetime

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from orbitmi._files.options import spell

Dates = NDArray[np.datetime64]

# What DuckDB can convert unaided. It is also valid in DuckDB's dialect, and free of braces.
PLAIN_DATE = re.compile(r"[12]\d\d\d-\d\d-\d\d(?:[T ]\d\d:\d\d:\d\d(?:\.\d+)?Z?)?", re.A)

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DAY = re.compile(
    r"(?:[a-z]{3,9},? )?(?:[12]\d{3}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2[12]\d{3}"
    r"|\d\d?([-/])\d\d?\3\d\d|\d\d\.\d\d\.\d\d|[12]\d{7}(?=T\d)"
    rf"|\d\d?[-/. ]*{_MONTH}[-/, ]*\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})(?:$|[T ,:]+\d)",
    re.I,
)
_WHOLE_MONTH = re.compile(rf"[12]\d{{3}}[-/](?:0[1-9]|1[0-2])|{_MONTH}[- ][12]\d{{3}}", re.I)
_CLOCK = re.compile(r"(\d{1,3}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))? ?([ap]m)?", re.I)

_NAMED = ["%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%d %b %y", "%d/%b/%Y", "%d%b%Y", "%d. %b %Y"]
_NAMED += ["%b %d, %Y", "%b %d %Y", "%a, %d %b %Y", "%a %d %b %Y", "%a, %b %d, %Y", "%a %b %d %Y"]
_NAMED += ["%b %Y", "%b-%Y"]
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


def looks_like_date(text: str, date_format: str | None) -> bool:
    """Whether `text` has the shape of a full date, be it a possible one or not."""
    return bool(_DAY.match(text)) or (date_format is not None and _fits(text, date_format))


def looks_like_month(text: str) -> bool:
    """Whether `text` is a year and month, such as 2024-03 or Mar 2024."""
    return bool(_WHOLE_MONTH.fullmatch(text))


def clock_seconds(text: str) -> float | None:
    """Return a time of day or a duration, such as 8:05:30, in seconds."""
    match = _CLOCK.fullmatch(text)
    if match is None:
        return None
    hours = int(match[1])
    if match[4]:
        hours = hours % 12 + (12 if match[4].lower() == "pm" else 0)
    return hours * 3600 + int(match[2]) * 60 + float(match[3] or 0)


def parse_dates(name: str, texts: Sequence[str], date_format: str | None) -> Dates:
    """Parse `texts`, giving NaT for those that are not dates. Times with an offset become UTC.

    The order of day and month is the one that reads the most values; a tie is an error.
    """
    values = np.array(texts, dtype=object)
    if date_format is not None:
        dates = _convert(values, date_format)
        if not np.isnat(dates).all():
            return _fill(values, dates, _UNAMBIGUOUS)[0]

    dates = np.full(len(values), np.datetime64("NaT", "us"))
    if any(text[:4].isdigit() for text in texts[:100]):
        dates = _convert(values, "ISO8601")
    dates, _ = _fill(values, dates, _UNAMBIGUOUS)
    readings = [_fill(values, dates, order) for order in _ORDERS]
    readings.sort(key=lambda reading: int(np.isnat(reading[0]).sum()))
    (best, best_format), (second, second_format) = readings[:2]
    if np.array_equal(np.isnat(best), np.isnat(second)):
        differ = np.flatnonzero((best != second) & ~np.isnat(best))
        if differ.size:
            raise ValueError(
                f"column {name!r} has dates such as {texts[int(differ[0])]!r} whose order of day and "
                f"month is ambiguous; pass {spell('date_format', best_format)} "
                f"or {spell('date_format', second_format)}"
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


def _fits(text: str, date_format: str) -> bool:
    try:
        datetime.strptime(text, date_format)
    except ValueError, re.error:
        return False
    return True


def _convert(values: NDArray[np.object_], date_format: str) -> Dates:
    stamps = pd.to_datetime(pd.Index(values), format=date_format, errors="coerce", utc=True)
    return np.asarray(stamps.tz_localize(None), "datetime64[us]")
