"""Telling numbers that name rows from numbers that count something, such as years."""

import re
from collections.abc import Hashable

import numpy as np

from orbitmi._columns.values import Values

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|#")
_ID_WORD = re.compile("ids?|u?uid|guid|identifier|key|pk|row(id|names?)|unnamed")
# These mean a row number as the whole name, or where the values leave hardly a gap: an index may be
# of prices.
_ROW_WORD = re.compile(
    r"index|idx|ix|row|rownum|no|nr|num|number|#|serial|code|record|obs|observation|case|sample"
    r"|subject|subj|participant|respondent|patient|person|customer|user|item|entry|line|.+id"
)
_AMOUNT_WORD = re.compile("no|num|number|sample|.+id")  # such as "paid"
_COUNT_WORD = re.compile(
    r"(year|yr|quarter|month|week|day|date|hour|minute|second|sec|time|timestamp|t|x|period|age"
    r"|step|epoch|iteration|iter|trial|round|cycle|frame|tick|generation|count|counter|rank)s?"
)
_LEAST_ROWS = 20


def numbering(name: Hashable, values: Values, levels: int, present: int) -> str:
    """For whole numbers that do not repeat, what they are.

    "identifier" by their name, "unnamed" if they run on with hardly a gap and the name says
    nothing, and otherwise "".
    """
    if levels < 3 or levels <= present / 2:
        return ""
    words = [word.lower() for word in _WORD.findall(name)] if isinstance(name, str) else []
    if words and any(map(_ID_WORD.fullmatch, (words[0], words[-1]))):
        return "identifier" if values.is_whole() else ""
    if levels < 0.95 * present or not values.is_whole():
        return ""
    if len(words) == 1 and _ROW_WORD.fullmatch(words[0]) and not _AMOUNT_WORD.fullmatch(words[0]):
        return "identifier"
    span = np.nanmax(values.array) - np.nanmin(values.array)
    if present < _LEAST_ROWS or levels < present or span >= 1.25 * present:
        return ""
    if any(map(_COUNT_WORD.fullmatch, words)):
        return ""
    if any(map(_ROW_WORD.fullmatch, words)):
        return "identifier"
    is_years = np.nanmin(values.array) >= 1500 and np.nanmax(values.array) <= 2200
    return "" if is_years else "unnamed"


def is_sort_key(values: Values, target: Values) -> bool:
    """Whether the target is sorted along these numbers, as when rows were numbered after a sort."""
    both = ~(np.isnan(values.array) | np.isnan(target.array))
    along = target.array[both][np.argsort(values.array[both])]
    steps = np.diff(along)
    if (steps >= 0).all() or (steps <= 0).all():
        return True
    return np.count_nonzero(steps) + 1 == np.unique(along).size <= along.size // 2


def names_rows(name: Hashable, values: Values) -> bool:
    """Whether a column does no more than tell the rows apart."""
    present = values.array[~np.isnan(values.array)]
    levels = np.unique(present, return_counts=True)[0].size
    if values.dismissed:
        return True
    if values.nature == "label":
        return levels == present.size
    return bool(numbering(name, values, levels, present.size))
