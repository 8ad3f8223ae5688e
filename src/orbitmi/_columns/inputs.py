"""The types of what callers pass as tables and columns."""

import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, Protocol

from numpy.typing import ArrayLike

lazy from orbitmi._columns.files import FileTable


class Frame(Protocol):
    """A pandas, polars, Arrow or Dask table, or a DuckDB relation."""

    @property
    def columns(self) -> Any: ...


class SparseMatrix(Protocol):
    """A SciPy sparse matrix or array."""

    def tocsc(self) -> Any: ...


type ColumnLike = ArrayLike | Sequence[object]
"""A number, date or label for each row."""

type Variable = ColumnLike | Frame | Mapping[Any, ColumnLike] | SparseMatrix
"""One column, or several that are taken together."""

type TableLike = Variable | FileTable | str | os.PathLike[str]
"""A table in memory or in a file."""

type ColumnKey = Hashable
"""A column's name, or its position."""

type ColumnKeys = ColumnKey | Iterable[ColumnKey]
"""One key, several, or a mask with a boolean for each column."""

type Target = ColumnKey | Variable
"""A column of the table, or values beside it."""

type Given = ColumnKeys | Variable
"""Columns of the table, or values beside it."""

type _Flags = bool | Iterable[bool | None] | None
type Discrete = bool | str | Iterable[str] | Iterable[_Flags] | Mapping[str, _Flags]
"""Which of x, y and given, or which of their columns, hold levels."""
