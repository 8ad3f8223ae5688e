"""Reading a delimited text file into typed columns."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from orbitmi._files.cells import (
    ParsedColumn,
    TextColumn,
    codes_remarks,
    marks_of,
    with_missing,
)
from orbitmi._files.dates import PLAIN_DATE, looks_like_date
from orbitmi._files.fields import Plan, read_fields, read_head
from orbitmi._files.layout import Layout, find_layout
from orbitmi._files.missing import missing_among_labels, missing_among_numbers
from orbitmi._files.names import unique_names
from orbitmi._files.numerals import PLAIN, parse_numeral, proven_marks
from orbitmi._files.options import ReadOptions, listing, spell

_SUMMARY = re.compile(
    r"(?:(?:grand |sub-?)?totals?|sum|summe|gesamt|totale|totaal|average|mean)\W*", re.I
)


class DelimitedFile:
    """A CSV or TSV file, parsed once and held in memory."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        layout = find_layout(read_head(path, options), options)
        names, renamed = unique_names(layout.names)
        self.remarks = layout.remarks + renamed
        labelled = options.label_positions(names)

        plan, marks = _survey(layout, labelled, options)
        fields = read_fields(path, layout, options, plan)
        spellings = set(plan.missing)
        if not len(fields[0]):
            raise ValueError("there are no rows of data")

        texts = {
            i: TextColumn.from_cells(names[i], cells, options)
            for i, cells in enumerate(fields)
            if cells.dtype == object
        }
        measured = {
            i: column
            for i, column in texts.items()
            if i not in labelled and column.kind not in ("labels", "codes")
        }
        marks |= marks_of(measured.values())
        decimal = _sole(marks)
        for i, column in measured.items():
            fields[i] = column.measurements(decimal)
            spellings |= column.missing_spellings()
        labels = self._label({i: texts[i] for i in texts if i not in measured}, spellings, options)
        self.remarks += codes_remarks(texts[i] for i in labels if i not in labelled)

        columns = _without_empty_rows(
            [labels[i] if i in labels else with_missing(v, options) for i, v in enumerate(fields)]
        )
        self.n_rows = len(columns[0])
        # A separator at the end of each line makes a column with neither name nor values.
        kept = [i for i, name in enumerate(layout.names) if name or not pd.isna(columns[i]).all()]
        self.names = [names[i] for i in kept]
        self._columns = [_narrow(columns[i]) for i in kept]
        if options.skip_footer is None:
            _refuse_totals(self.names, self._columns)

    def read(self, positions: Sequence[int]) -> list[ParsedColumn]:
        return [self._columns[i].copy() for i in positions]

    def _label(
        self, columns: dict[int, TextColumn], spellings: set[str], options: ReadOptions
    ) -> dict[int, pd.Categorical]:
        """Convert the columns of labels, remarking on those that may not be what was meant."""
        labels, doubts, twins = {}, {}, {}
        for i, column in columns.items():
            missing, doubtful = missing_among_labels(column.texts, spellings, options)
            labels[i] = column.labels(missing)
            if doubtful:
                doubts[column.name] = min(doubtful)
            if pair := _twins(labels[i]):
                twins[column.name] = pair
        if doubts:
            words = sorted(set(doubts.values()))
            self.remarks.append(
                f"kept {listing(words)} as a label in {listing(doubts)}; pass "
                f"{spell('na_values', words)} if it means missing, or "
                f"{spell('keep_labels', words)} if not"
            )
        if twins:
            first, second = next(iter(twins.values()))
            self.remarks.append(
                f"labels in {listing(twins)} differ only in letter case, width or a final period, "
                f"such as {first!r} and {second!r}; they count as different labels"
            )
        return labels


def _survey(layout: Layout, labelled: set[int], options: ReadOptions) -> tuple[Plan, set[str]]:
    """Plan the reading from the first rows; also return the decimal marks that they prove."""
    plain: dict[str, list[int]] = {".": [], ",": []}
    dates = []
    marks: set[str] = set()
    spellings: set[str] = set()
    for position, cells in enumerate(zip(*layout.sample, strict=True)):
        distinct = set(cells)
        present = {cell for cell in distinct if not missing_among_numbers(cell, options)}
        if position in labelled or not present:
            continue
        if options.date_format and all(looks_like_date(c, options.date_format) for c in present):
            continue
        fitting = [mark for mark, rule in PLAIN.items() if all(map(rule.fullmatch, present))]
        for mark in fitting:
            plain[mark].append(position)
        dated = all(map(PLAIN_DATE.fullmatch, present))
        if dated:
            dates.append(position)
        if fitting or dated:
            spellings |= distinct - present
        if len(fitting) == 1 and fitting[0] not in marks:
            marks |= proven_marks(map(parse_numeral, present))
    decimal = options.decimal or _sole(marks)
    if decimal is None and not marks and layout.sep == ",":
        decimal = "."
    integers = sorted(set(plain["."]) & set(plain[","]))
    return Plan(plain[decimal] if decimal else integers, dates, decimal, spellings), marks


def _sole(marks: set[str]) -> str | None:
    return next(iter(marks)) if len(marks) == 1 else None


def _without_empty_rows(columns: list[ParsedColumn]) -> list[ParsedColumn]:
    """Leave out rows in which every value is missing, such as a rule of dashes."""
    empty = np.ones(len(columns[0]), dtype=bool)
    for column in columns:
        empty &= np.asarray(pd.isna(column))
        if not empty.any():
            return columns
    if empty.all():
        raise ValueError("every value is missing")
    return [column[~empty] for column in columns]


def _narrow(values: ParsedColumn) -> ParsedColumn:
    """Where nothing is missing, return whole numbers as integers and True and False as booleans."""
    if isinstance(values, pd.Categorical):
        if list(values.categories[:3]) == ["False", "True"] and values.codes.min() >= 0:
            return values.codes.astype(bool)
    elif values.dtype.kind == "f" and values[0].is_integer() and np.abs(values).max() < 2**53:
        integers = np.asarray(values, np.int64)
        return integers if np.array_equal(integers, values) else values
    return values


def _twins(labels: pd.Categorical) -> tuple[str, str] | None:
    """Find two labels that were probably meant as one. Short ones, like Aa and aa, were not."""
    seen: dict[str, str] = {}
    for label in map(str, labels.categories[:1000]):
        key = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
        if len(key) > 3 and seen.setdefault(key, label) != label:
            return seen[key], label
    return None


def _refuse_totals(names: list[str], columns: list[ParsedColumn]) -> None:
    """Refuse a last row that sums up the others: it would be an outlier in every column."""
    remedy = f"pass {spell('skip_footer', 1)} to leave it out, or {spell('skip_footer', 0)} if not"
    sums, others = [], 0
    for name, column in zip(names, columns, strict=True):
        if isinstance(column, pd.Categorical):
            code = column.codes[-1]
            label = str(column.categories[code]) if code >= 0 else ""
            if _SUMMARY.fullmatch(label) and (column.codes == code).sum() == 1:
                raise ValueError(
                    f"the last row looks like a totals row: column {name!r} has {label!r}; {remedy}"
                )
        elif (
            isinstance(column, np.ndarray) and column.dtype.kind in "if" and np.isfinite(column[-1])
        ):
            above = column[:-1][np.isfinite(column[:-1])].astype(np.float64)
            if np.count_nonzero(above) >= 5 and column[-1] != 0:
                # The sum must stand out, or small integers of both signs would match by chance.
                matches = abs(column[-1] - above.sum()) <= 1e-4 * abs(column[-1])
                if matches and abs(column[-1]) > 2 * np.abs(above).max():
                    sums.append(name)
                else:
                    others += 1
    if sums and len(sums) >= others:
        raise ValueError(
            f"the last row looks like a totals row: it holds the sum of {listing(sums)}; {remedy}"
        )
