"""What a causal search needs: many tests that draw on the same few columns."""

import hashlib
from collections import OrderedDict
from typing import Any

import numpy as np

from orbitmi import _core
from orbitmi._columns.values import Floats, Values, prepare
from orbitmi._options import Settings
from orbitmi._significance import tails

# About 200 MB of prepared columns.
_CACHED_VALUES = 2**23
_LEAST_COLUMN_VALUES = 64  # what a column costs however short it is


class ColumnCache:
    """Prepared columns, found by their values. Those unused for longest go when it is full.

    Masks and lags give each test its own rows, so only the values tell whether two are the same.
    """

    def __init__(self, capacity: int = _CACHED_VALUES) -> None:
        self._capacity = capacity
        self._held = 0
        self._columns: OrderedDict[tuple[bytes, _core.Kind, int], _core.Column] = OrderedDict()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._capacity,)

    def get(self, values: Values, kind: _core.Kind, settings: Settings) -> _core.Column:
        digest = hashlib.sha256(np.ascontiguousarray(values.array).data).digest()
        key = (digest, kind, settings.seed)
        column = self._columns.pop(key, None)
        if column is None:
            (column,) = prepare([values], [kind], settings.seed, settings.threads)
            self._held += column.rows + _LEAST_COLUMN_VALUES
        self._columns[key] = column
        while self._held > self._capacity:
            self._held -= self._columns.popitem(last=False)[1].rows + _LEAST_COLUMN_VALUES
        return column


def fitted_pvalue(statistic: float, null: Floats, skewed: bool) -> float:
    """The tail of a normal or a gamma distribution with the moments of the null draws."""
    if np.ptp(null) == 0:
        return 1.0
    zscore = (statistic - null.mean()) / null.std(ddof=1)
    skew = np.mean(((null - null.mean()) / null.std()) ** 3) if skewed else 0.0
    return float(tails.gamma_tail(zscore, skew))
