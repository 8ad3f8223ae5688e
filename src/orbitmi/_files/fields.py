"""Splitting a text file into columns of floats, dates or text, with DuckDB."""

import gzip
import io
import mmap
import re
import tempfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import duckdb
import numpy as np
from numpy.typing import NDArray

from orbitmi._files.dates import PLAIN_DATE
from orbitmi._files.engine import connect, first_line, literal
from orbitmi._files.layout import Layout
from orbitmi._files.missing import MARKERS
from orbitmi._files.options import ReadOptions, spell

_CHUNK = 1 << 22
_SCAN = """read_csv($path, columns = $columns, delim = $sep, decimal_separator = $decimal,
    nullstr = $missing, auto_detect = false, header = false, quote = '"', escape = '"',
    new_line = '\\n', compression = 'none', hive_partitioning = false, max_line_size = 8000000)"""


@contextmanager
def _open_text(path: Path, options: ReadOptions) -> Iterator[TextIO]:
    encoding = "utf-8-sig" if options.encoding == "utf-8" else options.encoding
    try:
        raw = gzip.GzipFile(path) if path.suffix.lower() == ".gz" else path.open("rb")
        with io.TextIOWrapper(raw, encoding=encoding) as stream:
            yield stream
    except UnicodeError:
        raise ValueError(
            f"the file is not {options.encoding} text; name its encoding, as in "
            f"{spell('encoding', 'cp1252')} or {spell('encoding', 'utf-16')}"
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"the file is not a complete gzip archive ({error})") from None


def read_head(path: Path, options: ReadOptions) -> list[str]:
    """Return enough lines to find the layout: 200, or fewer of a very wide file."""
    with _open_text(path, options) as stream:
        lines = list(islice(stream, (options.skip_rows or 0) + 12))
        size = sum(map(len, lines))
        for line in islice(stream, 188):
            if (size := size + len(line)) > 500_000:
                break
            lines.append(line)
    return lines


@dataclass
class Plan:
    """What the first rows suggest that DuckDB can convert, which is much faster than Python."""

    numbers: list[int]
    dates: list[int]
    decimal: str | None
    missing: set[str]
    """The spellings of a missing value in those columns."""


def read_fields(path: Path, layout: Layout, options: ReadOptions, plan: Plan) -> list[NDArray[Any]]:
    """Return every column: converted where the plan holds for all of its rows, else as text."""
    with tempfile.TemporaryDirectory(prefix="orbitmi-") as folder, connect() as connection:
        body = _Body(connection, Path(folder, "body.csv"), layout.sep, len(layout.names))
        _copy_body(path, body.path, layout, options)
        try:
            missing = {"", *MARKERS, *plan.missing, *options.na_values}
            columns = body.floats(plan.numbers, plan.decimal or ".", missing)
            if plan.decimal is None:
                # With no decimal mark in the first rows, a later 1.234 may be over a thousand.
                columns = {i: c for i, c in columns.items() if not (np.modf(c)[0] > 0).any()}
            columns |= body.dates(plan.dates, missing)
            columns |= body.texts([i for i in range(body.width) if i not in columns])
        except duckdb.OutOfMemoryException:
            raise MemoryError(f"{path} does not fit in memory; convert it to Parquet") from None
        except duckdb.Error as error:
            raise ValueError(_explain(error, layout, body.path)) from None
    return [columns[i] for i in range(body.width)]


@dataclass
class _Body:
    """The rows of data, as a UTF-8 file. Queries name columns by position, never by header."""

    connection: duckdb.DuckDBPyConnection
    path: Path
    sep: str
    width: int

    def texts(self, positions: list[int]) -> dict[int, NDArray[Any]]:
        return self._select("{0}", positions, [], ".", [""])

    def dates(self, positions: list[int], missing: Collection[str]) -> dict[int, NDArray[Any]]:
        """Convert the columns, or none of them if one holds anything but plain ISO dates."""
        # The cast alone would also take an offset, or a word such as "epoch".
        cell = f"if(regexp_full_match({{0}}, '{PLAIN_DATE.pattern}'), {{0}}, '?' || {{0}})"
        try:
            columns = self._select(f"{cell}::TIMESTAMP", positions, [], ".", missing)
        except duckdb.ConversionException:
            return {}
        return {i: np.ma.filled(c, np.datetime64("NaT", "us")) for i, c in columns.items()}

    def floats(
        self, positions: list[int], decimal: str, missing: Collection[str]
    ) -> dict[int, NDArray[Any]]:
        """Convert those of the columns that hold nothing but plain numbers."""
        try:
            columns = self._select("{0}", positions, positions, decimal, missing)
        except duckdb.ConversionException:
            cell = "translate({0}, ',.', '.x')" if decimal == "," else "{0}"
            failures = f"count({{0}}) - count(TRY_CAST({cell} AS DOUBLE))"
            counts = self._select(failures, positions, [], decimal, missing)
            positions = [i for i in positions if not counts[i][0]]
            columns = self._select("{0}", positions, positions, decimal, missing)
        return {i: np.ma.filled(column, np.nan) for i, column in columns.items()}

    def _select(
        self,
        expression: str,
        positions: list[int],
        floats: list[int],
        decimal: str,
        missing: Collection[str],
    ) -> dict[int, NDArray[Any]]:
        if not positions:
            return {}
        types = {f"c{i}": "VARCHAR" for i in range(self.width)}
        # DuckDB refuses a spelling of null that holds the separator or the quote.
        nulls = {pad + text for text in missing for pad in ("", " ")}
        parameters = {
            "path": literal(self.path),
            "columns": types | {f"c{i}": "DOUBLE" for i in floats},
            "sep": self.sep,
            "decimal": decimal,
            "missing": [text for text in nulls if self.sep not in text and '"' not in text],
        }
        select = ", ".join(expression.format(f"c{i}") for i in positions)
        result = self.connection.execute(f"SELECT {select} FROM {_SCAN}", parameters).fetchnumpy()
        return dict(zip(positions, map(np.asanyarray, result.values()), strict=True))


def _copy_body(path: Path, body: Path, layout: Layout, options: ReadOptions) -> None:
    """Write the rows of data as UTF-8 with one kind of line end, which is what DuckDB needs."""
    empty_row = re.compile(rf'\n(?:[ \t\x1a{re.escape(layout.sep)}]|"")++(?=\n)')
    with (
        _open_text(path, options) as stream,
        body.open("w", encoding="utf-8", newline="\n") as copy,
    ):
        for _ in range(layout.data_start):
            stream.readline()
        while chunk := stream.read(_CHUNK) + stream.readline():
            # Empty rows become empty lines, which DuckDB skips but counts in its line numbers.
            chunk = empty_row.sub("\n", "\n" + chunk.removesuffix("\n") + "\n")
            if layout.sep == " ":
                chunk = re.sub(r"(?<=[\n ]) +| +(?=\n)", "", chunk)
            copy.write(chunk[1:])

    with body.open("rb+") as file:
        with mmap.mmap(file.fileno(), 0) as text:
            end = len(text)
            for _ in range(options.skip_footer or 0):
                while end and text[end - 1] == ord("\n"):
                    end -= 1
                end = text.rfind(b"\n", 0, end) + 1
        file.truncate(end)


def _explain(error: duckdb.Error, layout: Layout, body: Path) -> str:
    """Restate a parser error with the file's own line number and this library's options."""
    line = re.search(r"CSV Error on Line: (\d+)", str(error))
    if line is None:
        return f"the file cannot be parsed: {first_line(error)}"
    where = f"line {int(line[1]) + layout.data_start}"
    if "unterminated quote" in str(error):
        return (
            f"{where} has a quoted value that does not end at a separator; close the quote, "
            'and write a quote inside a value as ""'
        )
    found = re.search(r"Expected Number of Columns: \d+ Found: (\d+)", str(error))
    if found is None:
        return f"{where} cannot be parsed: {first_line(error)}"
    width = len(layout.names)
    if int(found[1]) > width:
        return (
            f"{where} has more fields than the header's {width} when split at {layout.sep!r}; "
            "quote the values that hold the separator (such as 1,234), or name another with "
            f"{spell('sep', ';' if layout.sep == ',' else ',')}; if the header is further down, "
            "pass skip_rows=N (--skip-rows N)"
        )
    with body.open("rb") as file:
        rest = sum(1 for text in islice(file, int(line[1]) - 1, None) if text.strip())
    remedy = "complete the row or remove it"
    if 0 < rest <= 20:
        remedy += f", or if a footer starts there, pass {spell('skip_footer', rest)}"
    return f"{where} has {found[1]} field(s), but the header has {width}; {remedy}"
