"""A table in a file: `open_file` and `read_table`."""

import operator
import os
import shutil
import tempfile
import weakref
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Unpack

import numpy as np
lazy import pandas as pd

from orbitmi._columns.text import Reading
from orbitmi._columns.values import Values
from orbitmi._columns.whole_file import type_in_file, type_text_file
from orbitmi._files.formats import naming, open_parts, open_source
from orbitmi._files.options import ReadKeywords, ReadOptions, check_options
from orbitmi._files.paths import files_under, find_paths
from orbitmi._messages import collected, warn

type PathLike = str | os.PathLike[str]


class _Contents:
    """An open file. Text is typed at once, since its columns explain each other."""

    def __init__(
        self, paths: tuple[Path, ...], name: str, options: ReadOptions, strict: bool
    ) -> None:
        scratch = Path(tempfile.mkdtemp(prefix="orbitmi-"))
        remove_scratch = weakref.finalize(self, shutil.rmtree, scratch, ignore_errors=True)
        self.name = name
        self.reading = Reading(
            options, is_file=True, strict=strict, unproven="." if strict else ".,"
        )
        self.loaded: list[Values] = []
        with naming(name):
            if len(paths) == 1:
                source = open_source(paths[0], options, self.reading.cell_kind, scratch)
            else:
                source = open_parts(paths, options, self.reading.cell_kind, scratch)
            if not source.n_rows or not source.names:
                raise ValueError("there are no rows of data")
            self.names, self.n_rows, remarks = source.names, source.n_rows, source.remarks
            self.labelled = options.label_positions(self.names)
            self.row_names = None
            if source.sep:
                self.names, self.loaded = type_text_file(source, self.labelled, self.reading)
                self.n_rows = len(self.loaded[0].array)
                if (
                    not source.written[0]
                    and any(source.written)
                    and self.names[0] == source.names[0]
                ):
                    self.row_names = 0
            else:
                self._read = source.read
        if self.loaded or not any(scratch.iterdir()):
            remove_scratch()
        for remark in remarks:
            warn(f"{name}: {remark}")

    def values(self, positions: Sequence[int]) -> list[Values]:
        with naming(self.name):
            columns = (
                [self.loaded[i] for i in positions]
                if self.loaded
                else [
                    type_in_file(column, self.names[i], i in self.labelled, self.reading)
                    for i, column in zip(positions, self._read(positions), strict=True)
                ]
            )
        return [
            c._replace(warning=f"{self.name}: {c.warning}") if c.warning else c for c in columns
        ]


@lru_cache(maxsize=1)
def _reopened(arguments: tuple[Any, ...], stamp: object) -> _Contents:
    """Open a file once in a worker, which unpickles the same table for each batch of columns."""
    with collected():  # the caller had these warnings when it opened the file
        return _Contents(*arguments)


class FileTable:
    """The columns of a file, read on request. Made by `open_file`.

    A pickled table holds the path and the options but no data, so that a worker on another
    machine reads its own columns.

    Attributes
    ----------
    path : pathlib.Path
        The absolute path of the file or folder, or of the first of several files.
    names : list of str
        The columns' names, all different.
    n_rows : int
        The number of rows of data.

    Examples
    --------
    >>> import orbitmi as om
    >>> om.datasets.load_penguins().to_parquet("penguins.parquet")
    >>> om.open_file("penguins.parquet").names[:2]
    ['species', 'island']
    """

    def __init__(
        self, path: PathLike | Sequence[PathLike], options: ReadOptions, strict: bool = False
    ) -> None:
        given: Sequence[Any] = path if isinstance(path, list | tuple) and path else [path]
        if not all(isinstance(item, str | os.PathLike) for item in given):
            raise TypeError(f"path must be a file's path, not {type(path).__name__}")
        paths = tuple(dict.fromkeys(found for item in given for found in find_paths(item)))
        self.path = paths[0]
        name = Path(given[0]).name if len(given) == 1 else f"{len(paths)} files"
        self._arguments = paths, "stdin" if name == "-" else name or self.path.name, options, strict
        contents = _Contents(*self._arguments)
        self._contents: _Contents | None = contents
        self.n_rows = contents.n_rows
        self._row_names, self._is_loaded = contents.row_names, bool(contents.loaded)
        self._travels_light = all(p.is_absolute() and (p.is_file() or p.is_dir()) for p in paths)
        self._sizes = [status.st_size for status in self._statuses()]
        self._warned: set[str] = set()

    @property
    def names(self) -> list[str]:
        return self._opened().names

    def read(self, positions: Sequence[int]) -> list[pd.Series]:
        """Read some columns.

        Parameters
        ----------
        positions : list of int
            Their places in `names`.

        Returns
        -------
        list of pandas.Series
            Numbers, datetimes, booleans or categoricals. Lists and records stay as they are.
        """
        contents = self._opened()
        positions = [range(len(self.names))[operator.index(position)] for position in positions]
        found = []
        for position, values in zip(positions, contents.values(positions), strict=True):
            if values.warning and values.warning not in self._warned:
                self._warned.add(values.warning)
                warn(values.warning)
            if values.dismissed:
                column = contents._read([position])[0]
                column = column.to_pylist() if hasattr(column, "to_pylist") else column
            else:
                column = to_pandas(values, narrow=self._is_loaded)
            found.append(pd.Series(column, name=self.names[position], copy=False))
        return found

    def _values(self, positions: Sequence[int]) -> list[Values]:
        return self._opened().values(positions) if positions else []

    def _statuses(self) -> list[os.stat_result]:
        paths = self._arguments[0] if self._travels_light else ()
        return [file.stat() for path in paths for file in files_under(path)]

    def _opened(self) -> _Contents:
        if self._contents is None:
            statuses = self._statuses()
            if not statuses or [status.st_size for status in statuses] != self._sizes:
                raise ValueError(f"{self.path} has changed since it was opened; open it again")
            self._contents = _reopened(self._arguments, max(s.st_mtime_ns for s in statuses))
        return self._contents

    def __getstate__(self) -> dict[str, object]:
        return self.__dict__ | {"_contents": None}

    def __repr__(self) -> str:
        return f"<FileTable {str(self.path)!r}: {self.n_rows:,} rows>"


def to_pandas(values: Values, *, narrow: bool = False) -> Any:
    """A new array of the column. `narrow` makes integers of whole numbers that have no gaps."""
    array, stored, gaps = values.array, values.stored, np.isnan(values.array)
    if values.nature == "datetime" and stored is not None:
        dates = stored if stored.dtype == "M8[ns]" else stored.astype("M8[us]")
        return np.where(gaps, np.datetime64("NaT", "us"), dates)
    if values.nature == "number" and values.labels and not gaps.any():
        return array.astype(bool)
    if values.nature != "number" or values.labels:
        labels = list(map(str, values.labels)) if values.nature == "number" else values.labels
        index: pd.Index[Any] = pd.Index(labels, tupleize_cols=False)
        column = pd.Categorical.from_codes(values.codes, index, values.nature == "ordered")
        is_text = values.nature == "label" and index.dtype == "str"
        return column.reorder_categories(index.sort_values()) if is_text else column
    largest = 0 if stored is None else max(-int(stored.min()), int(stored.max()))
    if stored is not None and largest >= 2**63 and stored.dtype.kind == "O":
        return np.where(gaps, None, stored)  # type: ignore[call-overload]
    if stored is not None and (largest > 2**53 or not gaps.any()):
        exact = stored.astype(np.uint64 if largest >= 2**63 and stored.min() >= 0 else np.int64)
        return pd.arrays.IntegerArray(exact, gaps) if gaps.any() else exact
    if narrow and values.is_whole() and np.abs(array).max() < 2**53:
        return array.astype(np.int64)
    return array.copy()


def open_file(path: PathLike | Sequence[PathLike], **options: Unpack[ReadKeywords]) -> FileTable:
    """Open a table in a file, a folder or several files, to read a few columns at a time.

    Parameters
    ----------
    path : str, path-like or list of them
        As in `read_table`. Text is parsed at once; of Parquet, only the schema is read.
    **options
        The options of `read_table`.

    Returns
    -------
    FileTable
        What `screen` and the other table functions take as `data`.

    See Also
    --------
    read_table : The whole table as a DataFrame.

    Examples
    --------
    >>> import orbitmi as om
    >>> om.datasets.load_penguins().to_csv("penguins.csv", index=False, na_rep="lost")
    >>> om.screen(om.open_file("penguins.csv", na_values="lost"), "body_mass_g").name[0]
    'flipper_length_mm'
    """
    return FileTable(path, check_options(options))


def read_table(
    path: PathLike | Sequence[PathLike], **options: Unpack[ReadKeywords]
) -> pd.DataFrame:
    """Read a table from a file without ever mistaking a column of numbers for labels.

    The separator, the decimal mark, titles above the header, and the spellings of dates and of
    missing values are found from the file. Where it could be read in two ways, or has a word
    among numbers, the error names the value and the option that settles it.

    Parameters
    ----------
    path : str, path-like or list of them
        A local file of text, Parquet, Arrow, JSON Lines or .npy, or a workbook, which may be
        compressed; a folder, pattern or list of such files; or ``"-"`` for standard input.
    **options
        Those below.

    Returns
    -------
    pandas.DataFrame
        Numbers, datetimes, booleans and categoricals, with NaN or NaT where a value is missing.

    Other Parameters
    ----------------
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
    sheet : str, optional
        The sheet of a workbook. By default the largest, with a warning if there are several.
    categorical : list of str or int, optional
        Columns whose text is to stay labels, even if it looks like numbers or dates.

    Raises
    ------
    ValueError
        If the file is malformed or ambiguous.
    OSError
        If the file is missing or cannot be opened.

    See Also
    --------
    open_file : A few columns at a time.

    Examples
    --------
    >>> import orbitmi as om
    >>> om.datasets.load_penguins().to_csv("penguins.csv", sep=";", decimal=",", index=False)
    >>> float(om.read_table("penguins.csv").bill_length_mm[0])
    39.1
    """
    table = FileTable(path, check_options(options), strict=True)
    columns = table.read(range(len(table.names)))
    frame = pd.DataFrame(dict(zip(table.names, columns, strict=True)), copy=False)
    if table._row_names is not None:
        frame.attrs["row_names"] = table.names[table._row_names]
    return frame
