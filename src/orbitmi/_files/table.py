"""A table in a file, whatever its format."""

import operator
import os
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Protocol, Unpack

lazy import pandas as pd

from orbitmi._files.options import ReadKeywords, ReadOptions, check_options
from orbitmi._files.paths import user_path
lazy from orbitmi._files.cells import ParsedColumn
lazy from orbitmi._files.delimited import DelimitedFile

_OTHER_FORMATS = re.compile(
    r"\.(7z|arrow|bz2|db|dta|feather|h5|html|jsonl?|np[yz]|ods|pdf|pkl|rds|sav|sqlite|tar|xlsx?|xml"
    r"|xz|zip|zst)"
)


class _Source(Protocol):
    names: list[str]
    n_rows: int
    remarks: list[str]

    def read(self, positions: Sequence[int]) -> list[ParsedColumn]: ...


class FileTable:
    """The columns of a file, read on request. Made by `open_file`.

    A pickled table holds the path and the options but no data, so that a worker on another
    machine reads its own columns.

    Attributes
    ----------
    path : pathlib.Path
        The file's absolute path.
    names : list of str
        The columns' names, all different.
    n_rows : int
        The number of rows of data.
    """

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self.path = path
        self._options = options
        with _naming(path):
            source = _open_source(path, options)
        self._source: _Source | None = source
        self._size = path.stat().st_size
        self._warned: set[str] = set()
        self.n_rows = source.n_rows
        self._warn(source)

    @property
    def names(self) -> list[str]:
        return self._opened().names

    def read(self, positions: Sequence[int]) -> list[pd.Series]:
        """Return the columns at `positions`: numbers, datetimes, booleans or categoricals."""
        source = self._opened()
        every = range(len(source.names))
        positions = [every[operator.index(position)] for position in positions]
        with _naming(self.path):
            columns = source.read(positions)
        self._warn(source)
        return [
            pd.Series(values, name=source.names[position], copy=False)
            for position, values in zip(positions, columns, strict=True)
        ]

    def _opened(self) -> _Source:
        if self._source is None:
            status = self.path.stat()
            if status.st_size != self._size:
                raise ValueError(f"{self.path} has changed since it was opened; open it again")
            with _naming(self.path):
                self._source = _shared_source(self.path, self._options, status.st_mtime_ns)
        return self._source

    def _warn(self, source: _Source) -> None:
        for remark in source.remarks:
            if remark not in self._warned:
                self._warned.add(remark)
                warnings.warn(f"{self.path.name}: {remark}", stacklevel=4)

    def __getstate__(self) -> dict[str, object]:
        return self.__dict__ | {"_source": None}

    def __repr__(self) -> str:
        return f"<FileTable {str(self.path)!r}: {self.n_rows:,} rows>"


def open_file(path: str | os.PathLike[str], **options: Unpack[ReadKeywords]) -> FileTable:
    """Open a CSV, TSV or Parquet file, to read a few columns at a time.

    Parameters
    ----------
    path : str or path-like
        A local file. Text is parsed at once; of Parquet, only the schema is read.
    **options
        The options of `read_table`.

    Returns
    -------
    FileTable
        What `screen` and the other table functions take as `data`.
    """
    checked = check_options(options)
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"path must be a file's path, not {type(path).__name__}")
    file = user_path(path)
    if "://" in str(path) and not file.exists():
        raise ValueError(f"{path} is a URL; download the file and pass its path")
    if not file.exists():
        raise FileNotFoundError(f"there is no file {str(path)!r}")
    if file.is_dir():
        raise IsADirectoryError(f"{path} is a folder; name one CSV, TSV or Parquet file")
    if not file.is_file():
        raise ValueError(f"{path} is a pipe or a device; save the table to a file first")
    return FileTable(file, checked)


def read_table(path: str | os.PathLike[str], **options: Unpack[ReadKeywords]) -> pd.DataFrame:
    """Read a CSV, TSV or Parquet file without ever mistaking a column of numbers for labels.

    The separator, the decimal mark, titles above the header, and the spellings of dates and of
    missing values are found from the file. Where it could be read in two ways, the error names
    the value and the option that settles it.

    Parameters
    ----------
    path : str or path-like
        A local file. Text may be compressed with gzip, if its name ends in ``.gz``.
    sep : str, optional
        The separator: one character, ``"tab"`` or ``"space"``.
    decimal : {".", ","}, optional
        The decimal mark. The other of the two may then group thousands.
    header : bool, default True
        Whether a line names the columns. If not, they are ``column_0``, ``column_1`` and so on.
    skip_rows : int, optional
        The number of lines above the header.
    skip_footer : int, optional
        The number of lines below the data, not counting empty ones. 0 accepts a last row that
        looks like a total.
    units_row : bool, default False
        Whether the line below the header gives units, and is to be left out.
    na_values : list of str or float, optional
        More spellings of a missing value, in any column.
    keep_labels : list of str, optional
        Labels, such as ``"NA"``, that never mean a missing value in a column of labels.
    date_format : str, optional
        A `strptime` format for dates in text, such as ``"%d/%m/%Y"``.
    encoding : str, default "utf-8"
        The text's encoding.
    categorical : list of str or int, optional
        Columns whose text is to stay labels, even if it looks like numbers or dates.

    Returns
    -------
    pandas.DataFrame
        Numbers, datetimes, booleans and categoricals, with NaN or NaT where a value is missing.

    Raises
    ------
    ValueError
        If the file is malformed or ambiguous.
    OSError
        If the file is missing or cannot be opened.
    """
    table = open_file(path, **options)
    columns = table.read(range(len(table.names)))
    return pd.DataFrame(dict(zip(table.names, columns, strict=True)), copy=False)


def _open_source(path: Path, options: ReadOptions) -> _Source:
    with path.open("rb") as file:
        start = file.read(5)
    suffix = path.suffix.lower()
    # A header may start with PAR1 too, but not with a control byte after it.
    if suffix in (".parquet", ".pq") or start == b"PAR1\x15":
        from orbitmi._files.parquet import ParquetFile

        return ParquetFile(path, options)
    if _OTHER_FORMATS.fullmatch(suffix):
        raise ValueError(f"{suffix} files are not supported; save the table as CSV or Parquet")
    return DelimitedFile(path, options)


@lru_cache(maxsize=1)
def _shared_source(path: Path, options: ReadOptions, modified: int) -> _Source:
    """Open a file once in a worker, which unpickles the same table for each batch of columns."""
    return _open_source(path, options)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{path.name}: {error}") from None
