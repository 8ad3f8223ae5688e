"""The subject, firm or trial of each row."""

from collections.abc import Sequence

import numpy as np

from orbitmi._columns.values import Values


def as_groups(columns: Sequence[Values]) -> Values:
    """One label, coded 0, 1, 2, ..., for each combination of these columns' values.

    Rows that lack a value may belong together, so they count as one group.
    """
    codes = np.zeros(columns[0].array.size, dtype=np.int64)
    for column in columns:
        levels, own = np.unique(column.array, return_inverse=True)
        codes = own if len(columns) == 1 else np.unique_inverse(codes * levels.size + own)[1]
    return Values("groups", codes.astype(np.float64), "label")
