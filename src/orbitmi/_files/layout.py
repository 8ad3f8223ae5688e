"""Finding the separator and the header in the first lines of a text file."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

from orbitmi._files.options import ReadOptions, spell
from orbitmi._files.source import clean
from orbitmi._messages import listing
from orbitmi._names import ColumnNames

type CellKind = Callable[[str], Literal["missing", "number", "date", "word"]]
"""What a cell looks like, which is the caller's to say."""

_VALUES = ("number", "date")
# The comma is last, and loses ties, because it also turns up inside numbers and text.
_SEPARATORS = "\t;|,"
_R_HEADER = re.compile(r'"[^"]*"( "[^"]*")+\s*')
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.I)


class Row(NamedTuple):
    start: int
    """The number of lines above it."""
    end: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


class Layout(NamedTuple):
    """Where the table is in a text file."""

    sep: str
    names: list[str]
    """As written: possibly blank or repeated."""
    data_start: int
    """The number of lines above the first row of data."""
    remarks: list[str]


def find_layout(lines: list[str], options: ReadOptions, kind_of: CellKind) -> Layout:
    """Work out the layout from the file's first lines, or raise an error that names the doubt."""
    top = options.skip_rows or 0
    hint = _EXCEL_HINT.fullmatch(lines[0]) if lines else None
    if hint:
        top = max(top, 1)
    sep = options.sep or (hint[1] if hint else _find_separator(lines, top, kind_of))
    rows = _split(lines, top, sep)
    if not rows:
        raise ValueError(f"there is nothing below line {top}" if top else "the file is empty")

    first = 0 if options.skip_rows is not None else _count_titles(rows, options, kind_of)
    head, body = rows[first], rows[first + options.header + options.units_row :]
    if not body:
        raise ValueError(f"there are no rows of data below the header, {listing(head.cells)}")
    remarks = []
    if first:
        remarks.append(
            f"skipped {head.start} line(s) above the table, starting {rows[0].cells[0][:60]!r}; "
            f"{spell('skip_rows', head.start)} does so without this warning"
        )

    names = _align(head.cells, body, sep) if options.header else [""] * len(head.cells)
    sample = [row.cells for row in body if len(row.cells) == len(names)]
    if options.header and len(sample) > 1:
        _check_header(Row(head.start, head.end, names), body[0], sample[1:20], options, kind_of)
    return Layout(sep, names, body[0].start, remarks)


def _split(lines: list[str], top: int, sep: str) -> list[Row]:
    """Split the lines from `top` on into cells, leaving out empty rows."""
    text = lines[top:]
    if sep == " ":
        # Columns may be aligned with runs of spaces, and numpy.savetxt puts # before the header.
        text = [line.strip().removeprefix("# ").replace('\\"', '""') + "\n" for line in text]
    reader = csv.reader(text, delimiter=sep, skipinitialspace=True)
    rows, start = [], top
    with any_field_size():
        for cells in reader:
            row = Row(start, top + reader.line_num, [clean(cell) for cell in cells])
            start = row.end
            if any(row.cells):
                rows.append(row)
    return rows


@contextmanager
def any_field_size() -> Iterator[None]:
    """The limit belongs to the process, and its default is less than a long text's length."""
    limit = csv.field_size_limit(2**31 - 1)
    try:
        yield
    finally:
        csv.field_size_limit(limit)


def _usual_width(rows: list[Row]) -> tuple[int, int]:
    """Return the commonest number of fields, the larger in a tie, and how many rows have it."""
    counts = Counter(len(row.cells) for row in rows)
    return max(counts.items(), key=lambda item: item[::-1], default=(0, 0))


def _find_separator(lines: list[str], top: int, kind_of: CellKind) -> str:
    if _R_HEADER.fullmatch("".join(lines[top : top + 1])):
        return " "
    agreement = {}
    for sep in _SEPARATORS:
        if any(sep in line for line in lines[top:]):
            width, count = _usual_width(_split(lines, top, sep))
            if width > 1:
                agreement[sep] = count
    if agreement:
        return max(agreement, key=agreement.__getitem__)
    rows = _split(lines, top, " ")
    width, count = _usual_width(rows)
    if width < 2 or count <= 0.8 * len(rows):
        return ","
    # One column of "12 kg" or "31 Jan 2024" has a header of fewer words than its values.
    enough = any if len(rows[0].cells) >= width else all
    return " " if enough(kind_of(cell) == "number" for cell in rows[-1].cells) else ","


def _count_titles(rows: list[Row], options: ReadOptions, kind_of: CellKind) -> int:
    """Count the leading rows that are too short or too empty to be the header."""
    width, _ = _usual_width(rows)
    fullest = max(row.filled for row in rows if len(row.cells) == width)

    def is_title(row: Row) -> bool:
        if len(row.cells) < width:
            return True
        # pandas and R leave the name above the row labels blank.
        index_only = not row.cells[0] and all(row.cells[1:fullest])
        return options.header and 2 * row.filled <= fullest and not index_only

    first = next(i for i, row in enumerate(rows) if not is_title(row))
    if first and options.header:
        above, found = rows[first - 1], rows[first]
        is_data = _is_data([cell for cell in found.cells if kind_of(cell) in _VALUES])
        adjacent = above.end == found.start and 2 * len(above.cells) >= width
        if is_data and adjacent and not any(kind_of(cell) in _VALUES for cell in above.cells):
            return first - 1
    return first


def _align(names: list[str], body: list[Row], sep: str) -> list[str]:
    """Match the header to the data where they differ only by unnamed fields at either end."""
    width, _ = _usual_width(body)
    rows = [row.cells for row in body if len(row.cells) == width]
    if len(names) > width and not any(names[width:]):
        return names[:width]
    if len(names) < width and not any(any(cells[len(names) :]) for cells in rows):
        return names + [""] * (width - len(names))
    # R's write.table has no field above the row names. With commas, 1,234 would look the same.
    if len(names) == width - 1 and sep != "," and len({cells[0] for cells in rows}) == len(rows):
        return ["", *names]
    return names


def _check_header(
    head: Row, first: Row, below: list[list[str]], options: ReadOptions, kind_of: CellKind
) -> None:
    """Refuse a header that looks like data, and a first row of data that looks like a header."""
    numeric = []
    for position, cells in enumerate(zip(*below, strict=True)):
        kinds = set(map(kind_of, cells)) - {"missing"}
        if kinds and "word" not in kinds:
            numeric.append(position)
        if len(numeric) == 200:
            break

    names = [head.cells[i] for i in numeric if kind_of(head.cells[i]) != "missing"]
    if options.skip_rows is None and "word" not in map(kind_of, names) and _is_data(names):
        raise ValueError(
            f"line {head.start + 1} looks like data, not column names ({listing(head.cells)}); "
            f"if the file has no header, pass {spell('header', False)}; if these are the names, "
            f"pass {spell('skip_rows', head.start)}"
        )

    if len(first.cells) != len(head.cells):
        return
    keys = set(map(ColumnNames(head.cells).find, options.categorical))
    labelled = {i for i in numeric if {i, i - len(head.cells)} & keys}
    words = {
        i: first.cells[i]
        for i in numeric
        if i not in labelled and kind_of(first.cells[i]) != "missing"
    }
    if set(map(kind_of, words.values())) == {"word"} and len(below) > 1:
        position, word = next(iter(words.items()))
        raise ValueError(
            f"column {head.cells[position]!r} holds numbers or dates, but has {word[:60]!r} on "
            f"line {first.start + 1}; if that line gives units, pass {spell('units_row', True)}; "
            f"if it is the header, pass {spell('skip_rows', first.start)}; if the value is "
            f"missing, pass {spell('na_values', [word[:60]])}; to read the column as labels, "
            f"pass {spell('categorical', [head.cells[position]])}"
        )


def _is_data(values: list[str]) -> bool:
    """Whether a line's numbers and dates are data, and not names such as years or 0, 1, 2."""
    numbers = [int(cell) for cell in values if cell.isdecimal() and len(cell) < 10]
    steps = {after - before for before, after in itertools.pairwise(numbers)}
    if len(numbers) != len(values) or len(steps) != 1:
        return bool(values)
    if len(numbers) == 2:
        return not (numbers == [0, 1] or 1800 < numbers[0] < numbers[1] < 2200)
    return steps.pop() <= 0
