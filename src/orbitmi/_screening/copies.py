"""Which rows of a table count: copies of a row once, and a joined record once in its columns."""

from collections.abc import Iterator, Sequence

import numpy as np

from orbitmi._columns.duplicates import first_copies, first_sparse_copies
from orbitmi._columns.records import Records, Rows, may_repeat, repeated_records
from orbitmi._columns.tables import Table
from orbitmi._columns.values import Values
from orbitmi._screening.identifiers import names_rows

_FIRST_COLUMNS = 24
# A join is looked for in this many columns, or in fewer that hold this many values.
_PROBED_COLUMNS = 64
_PROBED_VALUES = 2**24
# Fewer repeats than this are stray ones, such as prices that stand still over a holiday.
_JOINED_SHARE = 0.05


def find_copies(
    table: Table,
    positions: Sequence[int],
    targets: Sequence[Values],
    given: Sequence[Values],
    *,
    joins: bool,
) -> tuple[Rows | None, list[Records]]:
    """The rows to keep, or None for all, and the records that they repeat with the target."""

    def columns(among: Sequence[int]) -> Iterator[Values]:
        # The first few columns usually settle it.
        for part in (among[:1], among[1:_FIRST_COLUMNS], among[_FIRST_COLUMNS:]):
            for batch in table.batches(part):
                yield from table.read(batch)

    def everything() -> Iterator[Values]:
        yield from (*targets, *given)
        yield from columns(positions)

    if table.matrix is None or isinstance(table.matrix, np.ndarray):
        rows = first_copies(everything, table.n_rows)
    else:
        rows = first_sparse_copies([*targets, *given], table.matrix[:, positions])
    if not (joins and positions) or not all(may_repeat(target.take(rows)) for target in targets):
        return rows, []
    probed = [c.take(rows) for c in (*targets, *given, *columns(_ends(positions, table.n_rows)))]
    joined = repeated_records(probed, len(targets))
    if joined and all(
        joined[-1].hold(column.array) or names_rows(name, column)
        for name, column in zip(
            [""] * (len(targets) + len(given)) + [table.names[p] for p in positions],
            (column.take(rows) for column in everything()),
            strict=True,
        )
    ):
        # These differ in nothing but their identifiers.
        kept = joined.pop().first_rows
        rows = kept if rows is None else rows[kept]
        if joined:
            joined = repeated_records([column.take(kept) for column in probed], len(targets))
    return rows, [records for records in joined if records.is_copy.mean() > _JOINED_SHARE]


def _ends(positions: Sequence[int], n_rows: int) -> Sequence[int]:
    """A join puts one table's columns first and the other's last."""
    half = min(max(_PROBED_VALUES // n_rows, 8), _PROBED_COLUMNS) // 2
    return positions if len(positions) <= 2 * half else [*positions[:half], *positions[-half:]]
