"""The `categorical` and `continuous` options of a table."""

from orbitmi import _core
from orbitmi._columns.inputs import ColumnKeys
from orbitmi._columns.tables import Table
from orbitmi._columns.values import Values


def declared_kinds(
    table: Table, categorical: ColumnKeys | None, continuous: ColumnKeys | None
) -> dict[int, _core.Kind]:
    """The kind of each column that either option names, by position. The table is told too."""
    declared = dict.fromkeys(table.positions(categorical, "categorical"), _core.Kind.nominal)
    for position in table.positions(continuous, "continuous"):
        if declared.setdefault(position, _core.Kind.continuous) != _core.Kind.continuous:
            name = table.names[position]
            raise ValueError(f"column {name!r} is in both categorical and continuous")
    for position, kind in declared.items():
        table.declare([position], "label" if kind == _core.Kind.nominal else "number")
    return declared


def checked_kind(column: Values, declared: _core.Kind | None) -> _core.Kind:
    """The declared kind if the values allow it, or else their own if none is declared."""
    if declared == _core.Kind.continuous and column.nature == "label":
        raise ValueError(f"{column.title} is in continuous but holds labels; convert it")
    return column.kind if declared is None else declared
