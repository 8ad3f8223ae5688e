"""Two tables side by side, as one."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

from orbitmi._columns.arguments import check_aligned
from orbitmi._columns.inputs import ColumnKeys, TableLike
from orbitmi._columns.tables import Table, open_table


class TwoTables(Table):
    """A name may be that of a column in either table, but positions count the first's."""

    def __init__(self, data: TableLike, other: TableLike, categorical: ColumnKeys | None) -> None:
        check_aligned({"data": data, "other": other})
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
        if labels := self.positions(categorical, "categorical"):
            # A file must know its labels before it is read.
            own = [[position == at for at in range(len(self.names))] for position in labels]
            mask = list(map(any, zip(*own, strict=True)))
            self._tables = (
                open_table(data, mask[: self.split]),
                open_table(other, mask[self.split :]),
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
