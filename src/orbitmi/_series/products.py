"""Sums of products of many series at many lags, with the same bits on any number of threads."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
lazy from scipy import fft

from orbitmi import _core
from orbitmi._columns.values import Floats

type Series = NDArray[np.floating[Any]]
"""One series in each row."""

# Rows are rounded to whole numbers, as vectors of this length. The FFT's rounding errors then stay
# far below a half, so rounding removes them, however BLAS orders its additions.
_LENGTH = 2.0**22
# The FFT costs about as much as this many matrix products, and more where the lags are sparse.
_DIRECT_LAGS = 12
_SPAN_PER_LAG = 64


def lagged_products(
    sources: Series, targets: Series, lags: Sequence[int], threads: int = 1
) -> Floats:
    """At [l, i, j], the sum over t of ``sources[i, t - lags[l]] * targets[j, t]``.

    As a correlation, it is good to about seven digits.
    """
    if len(lags) <= _DIRECT_LAGS + (max(lags) - min(lags)) // _SPAN_PER_LAG:
        early, late = (np.ascontiguousarray(rows, np.float32) for rows in (sources, targets))
        return np.array([_core.lagged_products(early, late, lag, threads) for lag in lags])
    (x, x_unit), (y, y_unit) = _whole(sources), _whole(targets)
    sums = _by_fft(x, y, lags)
    sums *= np.outer(x_unit, y_unit)
    return sums


def overlap(size: int, lag: int) -> tuple[slice, slice]:
    """The rows of a source and of a target that meet at this lag."""
    count = max(size - abs(lag), 0)
    early, late = slice(0, count), slice(size - count, size)
    return (early, late) if lag >= 0 else (late, early)


def squares(rows: Series) -> Floats:
    return np.asarray(np.einsum("it,it->i", rows, rows, dtype=np.float64))


def of_unit_length[Rows: Series](rows: Rows) -> Rows:
    total: Series = (rows * rows).sum(axis=1, keepdims=True)
    rows[...] *= total.clip(1e-30) ** -0.5
    return rows


def _whole(rows: Series) -> tuple[Floats, Floats]:
    """Each row in whole multiples of a power of two, and that unit."""
    unit = np.ldexp(1 / _LENGTH, np.frexp(np.sqrt(squares(rows)))[1])
    scaled: Floats = np.asarray(rows * (1 / unit)[:, None])
    return np.rint(scaled, out=scaled), unit


def _by_fft(x: Floats, y: Floats, lags: Sequence[int]) -> Floats:
    """Overlap and save: pieces are summed in their spectra, so a pair needs one short inverse."""
    size, latest = x.shape[1], max(lags)
    reach = latest - min(lags)
    length = fft.next_fast_len(min(max(8 * reach, 256), size + reach), real=True)
    step = length - reach
    pieces = -(-size // step)

    early = np.zeros((len(x), pieces * step + reach))  # early[u] is x[u - latest]
    first, last = max(latest, 0), min(size + latest, early.shape[1])
    if first < last:
        early[:, first:last] = x[:, first - latest : last - latest]
    late = np.zeros((len(y), pieces * step))
    late[:, :size] = y
    of_x = fft.rfft(sliding_window_view(early, length, axis=1)[:, ::step])
    of_y = fft.rfft(late.reshape(len(y), pieces, step), length).conj()
    of_x, of_y = of_x.transpose(2, 0, 1), np.ascontiguousarray(of_y.transpose(2, 1, 0))

    sums = np.empty((len(lags), len(x), len(y)))
    places = latest - np.array(lags)
    few = max(2**20 // (length * len(y)), 1)
    for start in range(0, len(x), few):
        spectra = np.ascontiguousarray(of_x[:, start : start + few]) @ of_y
        sums[:, start : start + few] = fft.irfft(spectra, length, axis=0)[places]
    return np.rint(sums, out=sums) + 0.0  # a rounded -0.1 would keep its sign
