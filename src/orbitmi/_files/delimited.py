"""Text files and spreadsheets, as columns of text."""

import csv
import mmap
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import batched, chain, islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np
lazy import pyarrow as pa
lazy import python_calamine as calamine
lazy from pyarrow import csv as arrow_csv

from orbitmi._files.layout import CellKind, Layout, any_field_size, find_layout
from orbitmi._files.options import ReadOptions, spell
from orbitmi._files.source import Source, clean
from orbitmi._messages import listing


@contextmanager
def open_text(path: Path, options: ReadOptions) -> Iterator[TextIO]:
    encoding = "utf-8-sig" if options.encoding == "utf-8" else options.encoding
    try:
        with path.open(encoding=encoding) as stream:
            yield stream
    except UnicodeError:
        raise ValueError(
            f"the file is not {options.encoding} text; name its encoding, as in "
            f"{spell('encoding', 'cp1252')} or {spell('encoding', 'utf-16')}"
        ) from None


def read_text(path: Path, options: ReadOptions, kind_of: CellKind) -> Source:
    with open_text(path, options) as stream:
        # Enough to find the layout: 200 lines, or fewer of a very wide file.
        head = list(islice(stream, (options.skip_rows or 0) + 12))
        head += stream.readlines(500_000)[:188]
    layout = find_layout(head, options, kind_of)
    if (columns := _read_regular(path, layout, options)) is not None:
        return Source.holding(layout.names, columns, remarks=layout.remarks, sep=layout.sep)
    with open_text(path, options) as stream, any_field_size():
        flat = chain.from_iterable(_rows(stream, layout, options.skip_footer or 0))
        blocks = [
            pa.array(block, pa.large_string()) for block in batched(flat, 2**16, strict=False)
        ]
    cells, width = pa.chunked_array(blocks, pa.large_string()).combine_chunks(), len(layout.names)

    def read(positions: Sequence[int]) -> list[Any]:
        return [cells.take(np.arange(position, len(cells), width)) for position in positions]

    return Source(layout.names, len(cells) // width, read, layout.remarks, layout.sep)


def _read_regular(path: Path, layout: Layout, options: ReadOptions) -> list[Any] | None:
    """Read with Arrow, which is fast, unless the file needs more leniency or more care."""
    if options.skip_footer or options.encoding != "utf-8" or layout.sep not in "\t;|,":
        return None
    if len(layout.names) > 2000:  # Arrow needs some 10 kB for each column
        return None
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
        has_quotes = text.find(b'"') >= 0
    names = [str(position) for position in range(len(layout.names))]
    reading = arrow_csv.ReadOptions(
        use_threads=False, block_size=2**23, skip_rows=layout.data_start, column_names=names
    )
    parsing = arrow_csv.ParseOptions(delimiter=layout.sep, newlines_in_values=has_quotes)
    as_text = arrow_csv.ConvertOptions(null_values=[], default_column_type=pa.string())
    with suppress(pa.ArrowInvalid), pa.OSFile(str(path)) as file:
        columns: list[Any] = arrow_csv.read_csv(file, reading, parsing, as_text).columns
        # Arrow lets an unclosed quote swallow the lines below it, and misses a quote after a space.
        texts = (bytes(part.buffers()[2] or b"") for column in columns for part in column.chunks)
        if not (has_quotes and any(b'"' in t or b"\n" in t or b"\r" in t for t in texts)):
            return columns
    return None


def _rows(stream: TextIO, layout: Layout, footer: int) -> Iterator[list[str]]:
    """The rows of data, or an error that names the line."""
    sep, width = layout.sep, len(layout.names)
    lines = _above_footer(islice(stream, layout.data_start, None), footer, sep)
    if sep == " ":  # R escapes a quote with a backslash
        lines = (line.strip().replace('\\"', '""') + "\n" for line in lines)
    else:
        padding = re.compile(rf'" +(?={re.escape(sep)}|$)')
        lines = (padding.sub('"', line) if '" ' in line else line for line in lines)
    reader = csv.reader(lines, delimiter=sep, skipinitialspace=True, strict=True)
    while True:
        number = layout.data_start + reader.line_num + 1
        try:
            cells = next(reader, None)
        except csv.Error:
            raise ValueError(
                f"line {number} has a quoted value that does not end at a separator; close the "
                'quote, and write a quote inside a value as ""'
            ) from None
        if cells is None:
            return
        if len(cells) == width:
            yield cells
        elif any(map(clean, cells[width:])):
            raise ValueError(
                f"line {number} has more fields than the header's {width} when split at {sep!r}; "
                "quote the values that hold the separator (such as 1,234), or name another with "
                f"{spell('sep', ';' if sep == ',' else ',')}; if the header is further down, "
                "pass skip_rows=N (--skip-rows N)"
            )
        elif len(cells) > width:
            yield cells[:width]
        elif any(map(clean, cells)):
            rest = footer + 1 + sum(_is_filled(line, sep) for line in islice(lines, 100))
            remedy = f", or if a footer starts there, pass {spell('skip_footer', rest)}"
            raise ValueError(
                f"line {number} has {len(cells)} field(s), but the header has {width}; complete "
                f"the row or remove it{remedy if rest <= 20 else ''}"
            )


def _is_filled(line: str, sep: str) -> bool:
    return bool(line.strip(f' \t\n"\x1a{sep}'))


def _above_footer(lines: Iterable[str], footer: int, sep: str) -> Iterator[str]:
    held: deque[str] = deque()
    filled = 0
    for line in lines:
        held.append(line)
        filled += _is_filled(line, sep)
        while filled > footer:
            filled -= _is_filled(held[0], sep)
            yield held.popleft()


def read_sheet(path: Path, options: ReadOptions, kind_of: CellKind, scratch: Path) -> Source:
    """A sheet has titles, units and totals as a text file does, so it is read as one."""
    has_merges = path.suffix.lower() != ".ods"
    try:
        with calamine.CalamineWorkbook.from_path(path) as book:
            visible = calamine.SheetVisibleEnum.Visible
            names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == visible]
            if options.sheet not in (None, *book.sheet_names):
                raise ValueError(f"sheet={options.sheet!r} is not one of {listing(names, 20)}")
            names = [options.sheet] if options.sheet else names
            sheets = (book.get_sheet_by_name(n, load_merged_cells=has_merges) for n in names)
            filled = [sheet for sheet in sheets if sheet.height]
    except calamine.CalamineError as error:
        raise ValueError(f"the file cannot be read as a spreadsheet: {error}") from None
    if not filled:
        raise ValueError("the sheet is empty")
    sheet = max(filled, key=lambda sheet: sheet.height * sheet.width)
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if has_merges else ():
        for row in rows[top + 1 : bottom + 1] if left < len(rows[0]) else ():
            row[left] = rows[top][left]
    margin = (sheet.start or (0, 0))[1]
    copy = scratch / "sheet.csv"
    with copy.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([_spelled(c, options) for c in row[margin:]] for row in rows)
    source = read_text(copy, replace(options, sep=","), kind_of)
    if others := [other.name for other in filled if other is not sheet]:
        source.remarks.append(
            f"read the largest sheet and not {listing(others)}; {spell('sheet', sheet.name)} "
            "does so without this warning"
        )
    return source


def _spelled(cell: object, options: ReadOptions) -> str:
    if not isinstance(cell, float):
        return str(cell)
    text = repr(cell).removesuffix(".0").replace(".", options.decimal or ".")
    # Without the exponent, three decimals could be a group of thousands.
    return f"{text}e0" if text[-4:-3] in (".", ",") else text
