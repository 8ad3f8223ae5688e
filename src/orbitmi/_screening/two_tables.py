"""Two tables side by side, as one."""

import os
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orbitmi._columns.inputs import ColumnKeys, TableLike
from orbitmi._columns.tables import Table, open_table


class TwoTables(Table):
    """A name may be that of a column in either table, but positions count the first's."""

    def __init__(self, data: TableLike, other: TableLike, categorical: ColumnKeys | None) -> None:
        first = open_table(data)
        try:
            second = open_table(other)
        except ValueError as error:
            raise ValueError(f"in other: {error}") from None
        self._tables = first, second
        if first.n_rows != second.n_rows:
            raise ValueError(
                f"other has {second.n_rows:,} rows but data has {first.n_rows:,}; pass tables with"
                " the same rows"
            )
        super().__init__([*first.names, *second.names], first.n_rows)
        self.split = len(first.names)
        mask = np.zeros(len(self.names), bool)
        mask[self.positions(categorical, "categorical")] = True
        self._tables = (
            _with_labels(first, data, mask[: self.split]),
            _with_labels(second, other, mask[self.split :]),
        )

    def fetch(self, positions: Sequence[int]) -> list[Any]:
        first, second = self._tables
        left = iter(first.read([p for p in positions if p < self.split]))
        right = iter(second.read([p - self.split for p in positions if p >= self.split]))
        return [next(left if position < self.split else right) for position in positions]

    def positions(self, keys: Any, argument: str) -> list[int]:
        found = super().positions(keys, argument)
        if argument in ("given", "groups"):
            return found
        names = {self.names[p] for p in found if not isinstance(self.names[p], Integral)}
        alike = [p for p in range(self.split, len(self.names)) if self.names[p] in names]
        return list(dict.fromkeys([*found, *alike]))

    def position(self, key: object, argument: str) -> int:
        if isinstance(key, Integral) and key not in self.names:
            return self._tables[0].position(key, argument)
        return super().position(key, argument)


def _with_labels(table: Table, data: TableLike, mask: NDArray[np.bool_]) -> Table:
    if mask.any() and isinstance(data, str | os.PathLike):
        return open_table(data, mask)  # a file must know its labels before it is read
    table.declare(np.flatnonzero(mask).tolist(), "label")
    return table
