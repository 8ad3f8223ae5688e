"""What a causal search needs: many tests that draw on the same few columns."""

import hashlib
import math
from collections import OrderedDict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orbitmi import _core
from orbitmi._columns.job import Job
from orbitmi._columns.values import Floats, Values, prepare
from orbitmi._options import Settings
from orbitmi._significance import tails
from orbitmi._significance.independence import Permutations, knn_test

# About 200 MB of prepared columns.
_CACHED_VALUES = 2**23
_LEAST_COLUMN_VALUES = 64  # what a column costs however short it is
_LEAST_BLOCKS = 10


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


def search_pvalue(job: Job, settings: Settings, permutations: Permutations | None) -> float:
    """`screen`'s test of one column against another, or else a fixed number of permutations.

    Too few complete rows give 1, so that one sparse column does not end a search.
    """
    estimates = _core.estimates([job], settings.options(describe_null=True), settings.threads)
    if math.isnan(estimates["value"][0]):
        return 1.0
    if permutations is not None:
        return knn_test(job, settings, permutations).pvalue
    correlations = _core.correlate([job], settings.threads)
    return float(tails.screening_pvalues([job], estimates, correlations, settings)[0])


def fitted_pvalue(zscore: float, null: Floats, skewed: bool) -> float:
    """The tail of a normal or a gamma distribution with the moments of the null draws."""
    if np.ptp(null) == 0:
        return 1.0
    skew = np.mean(((null - null.mean()) / null.std()) ** 3) if skewed else 0.0
    return float(tails.gamma_tail(zscore, skew))


def block_size(series: NDArray[Any]) -> int:
    """Rows to permute together, from the longest autocorrelation in these series, one to a row."""
    rows = series.shape[1]
    # Signs about the median are proof against outliers.
    signs = np.sign(series - np.median(series, axis=1, keepdims=True))
    spectrum = np.fft.rfft(signs - signs.mean(axis=1, keepdims=True), 2 * rows)
    covariance = np.fft.irfft(np.abs(spectrum) ** 2)[:, :rows]
    within_noise = np.abs(covariance[:, 1:]) <= 2 / math.sqrt(rows) * covariance[:, :1]
    memory = int(np.cumprod(~within_noise, axis=1).sum(axis=1).max())
    # Only the rows near a block's ends lose their past, so a block spans several memories.
    return max(min(4 * memory, rows // _LEAST_BLOCKS), 1)
