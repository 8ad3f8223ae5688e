"""What a file's options and its other columns say about a column."""

import re
import unicodedata
from contextlib import suppress
from typing import Any

import numpy as np

from orbitmi._columns.dates import AmbiguousError
from orbitmi._columns.missing import missing_among_labels
from orbitmi._columns.numerals import parse_numeral
from orbitmi._columns.text import Reading
from orbitmi._columns.values import Values, type_column
from orbitmi._files.options import spell
from orbitmi._files.source import Source, clean
from orbitmi._messages import listing

_SUMMARY = re.compile(
    r"(?:(?:grand |sub-?)?totals?|sum|summe|gesamt|totale|totaal|average|mean)\W*", re.I
)


def type_in_file(column: Any, name: str, is_label: bool, reading: Reading) -> Values:
    """Type a column, with `na_values` missing and with the reader's options in its messages."""
    title, options = f"column {name!r}", reading.options
    try:
        values = type_column(column, title, "label" if is_label else None, reading)
    except AmbiguousError as error:
        cause, remedy = error.args
        remedy += f"; to read the column as labels, pass {spell('categorical', [name])}"
        raise ValueError(f"{title} {cause}; {remedy}") from None
    if values.warning:
        quiet = f"{spell('categorical', [name])} reads it as labels without this warning"
        values = values._replace(warning=f"{values.warning}; {quiet}")
    if not options.na_values:
        return values
    if values.nature in ("label", "ordered"):
        return values.relabelled(
            [None if str(x) in options.na_values else x for x in values.labels]
        )
    # A number is missing in any spelling, such as -999.0.
    numerals = filter(None, map(parse_numeral, options.na_values))
    listed = [float(n.text(options.decimal or n.marks[0])) for n in numerals if not n.unit]
    missing = np.isin(values.unshifted().array, listed) & (values.nature == "number")
    return values._replace(array=np.where(missing, np.nan, values.array))


def type_text_file(
    source: Source, labelled: set[int], reading: Reading
) -> tuple[list[str], list[Values]]:
    """Type every column of a file that has only text, adding to the source's remarks."""
    options, names = reading.options, source.names

    def typed(i: int) -> Values:
        return type_in_file(source.read([i])[0], names[i], i in labelled, reading)

    reading.all_text, reading.unproven = True, ""
    first: dict[int, Values] = {}
    for i in range(len(names)):
        with suppress(ValueError):  # it may need the decimal mark that later columns prove
            first[i] = typed(i)
    reading.decimal = next(iter(reading.marks)) if len(reading.marks) == 1 else None
    reading.unproven = "." if source.sep == "," and not reading.marks else ""
    columns = [first.get(i) or typed(i) for i in range(len(names))]

    doubts, twins = {}, {}
    for i, column in enumerate(columns):
        if column.nature != "label":
            continue
        texts = list(map(clean, column.labels))
        missing, doubtful = missing_among_labels(texts, reading.gaps, options)
        column = column.relabelled([None if text in missing else text for text in texts])
        if (truth := column.booleans()) is not column and i in labelled:
            truth = column.relabelled([label.capitalize() for label in column.labels])
        columns[i] = truth
        if doubtful:
            doubts[names[i]] = min(doubtful)
        if truth is column and (pair := _twins(column)):
            twins[names[i]] = pair
    if doubts:
        words = sorted(set(doubts.values()))
        source.remarks.append(
            f"kept {listing(words)} as a label in {listing(doubts)}; pass "
            f"{spell('na_values', words)} if it means missing, or "
            f"{spell('keep_labels', words)} if not"
        )
    if twins:
        source.remarks.append(
            f"labels in {listing(twins)} differ only in letter case, width or a final period, "
            f"such as {next(iter(twins.values()))}; they count as different labels"
        )
    if options.date_format and all(column.nature != "datetime" for column in columns):
        source.remarks.append(f"{spell('date_format', options.date_format)} fits no column")

    # A separator at the end of each line makes a column with neither name nor values.
    kept = [i for i, c in enumerate(columns) if source.written[i] or not np.isnan(c.array).all()]
    names, columns = (
        [names[i] for i in kept],
        _without_empty_rows([columns[i] for i in kept], source.n_rows),
    )
    if options.skip_footer is None:
        _refuse_totals(names, columns)
    return names, columns


def _without_empty_rows(columns: list[Values], n_rows: int) -> list[Values]:
    """Leave out rows in which every value is missing, such as a rule of dashes."""
    empty = np.ones(n_rows, dtype=bool)
    for column in columns:
        empty &= np.isnan(column.array)
        if not empty.any():
            return columns
    if empty.all():
        raise ValueError("every value is missing")
    return [column.take(~empty) for column in columns]


def _twins(column: Values) -> str | None:
    """Find two labels that were probably meant as one. Short ones, like Aa and aa, were not."""
    seen: dict[str, str] = {}
    for label in column.labels[:1000]:
        key = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
        if len(key) > 3 and seen.setdefault(key, label) != label:
            return " and ".join(repr(twin[:60]) for twin in sorted([seen[key], label]))
    return None


def _refuse_totals(names: list[str], columns: list[Values]) -> None:
    """Refuse a last row that sums up the others: it would be an outlier in every column."""
    remedy = f"pass {spell('skip_footer', 1)} to leave it out, or {spell('skip_footer', 0)} if not"
    sums, others = [], 0
    for name, column in zip(names, columns, strict=True):
        last, above = column.array[-1], column.array[:-1]
        if column.nature == "label" and not np.isnan(last) and last not in above:
            if _SUMMARY.fullmatch(label := column.labels[int(last)]):
                raise ValueError(
                    f"the last row looks like a totals row: column {name!r} has {label!r}; {remedy}"
                )
        elif column.nature == "number" and not column.labels and 0 < abs(last) < 1e300:
            above = above[np.abs(above) < 1e300]
            if np.count_nonzero(above) >= 5:
                # The sum must stand out, or small integers of both signs would match by chance.
                if abs(last - above.sum()) <= 1e-4 * abs(last) and abs(last) > 2 * abs(above).max():
                    sums.append(name)
                else:
                    others += 1
    if sums and len(sums) >= others:
        raise ValueError(
            f"the last row looks like a totals row: it holds the sum of {listing(sums)}; {remedy}"
        )
