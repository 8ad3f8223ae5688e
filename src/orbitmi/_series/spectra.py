"""Series with their trends, fixed cycles and much of their memory filtered out."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from scipy import fft

from orbitmi._columns.values import Floats
from orbitmi._series.products import of_unit_length

type Singles = NDArray[np.float32]

# The slowest cosines are a trend, which two series often share by chance.
_TREND_TERMS = 4
# The spectrum is a running mean of this many squared terms.
_SPECTRUM_TERMS = 17
# Two cycles of one period always correlate, so a peak this many times as high as the spectrum on
# both sides is cut out, with this many terms. Tapering this share of each end keeps it narrow.
_LINE_HEIGHT = 7
_LINE_WIDTH = 15
_TAPER = 0.1
# A few series at a time stay in the cache, and fill the vectors of the transforms.
_VALUES_AT_ONCE = 2**16
_LEAST_AT_ONCE = 4


class Filtered(NamedTuple):
    """Series of unit length, and each one's share of power at each frequency."""

    values: Singles
    power: Singles


def flattened(values: Floats, present: NDArray[np.bool_] | None) -> list[Filtered]:
    """Each series weighted by its own spectrum to the powers -1/4 and -1/2, with no shift in time.

    The first keeps most of a slow link, and the second, which whitens, a link between the steps.
    Gaps must be bridged, since a filter would turn a jump into a spike.
    """
    count, size = values.shape
    length: int = fft.next_fast_len(size, real=True)
    times = np.arange(0.5, size)
    ramp: Floats = np.minimum(times, size - times) / (_TAPER * size)
    taper: Singles = np.sin(np.pi / 2 * ramp.clip(max=1), dtype=np.float32) ** 2
    angles: Floats = np.outer(np.arange(min(_TREND_TERMS, 1 + size // 16)), np.pi / size * times)
    waves: Singles = of_unit_length(np.cos(angles, dtype=np.float32))

    found = [
        Filtered(np.empty((count, size), np.float32), np.empty((count, length), np.float32))
        for _ in range(2)
    ]
    step = max(_VALUES_AT_ONCE // size, _LEAST_AT_ONCE)
    for some in (slice(start, start + step) for start in range(0, count, step)):
        rows = values[some].astype(np.float32)
        trend: Singles = np.einsum("it,wt->iw", rows, waves)
        rows -= np.einsum("iw,wt->it", trend, waves)
        rows *= taper
        terms: Singles = fft.dct(rows, n=length, norm="ortho", overwrite_x=True)
        terms[_near_lines(terms * terms)] = 0
        power: Singles = terms * terms
        spectrum: Singles = _running(np.add, power, _SPECTRUM_TERMS) / _SPECTRUM_TERMS
        spectrum += 1e-7 * power.mean(axis=1, keepdims=True) + 1e-30
        # Neighbouring cosines together hold what the sine and cosine of one frequency would.
        power = _running(np.add, power, 3)
        weight: Singles = spectrum**0.5
        weight = 1 / weight**0.5
        for result in found:
            terms *= weight
            flat: Singles = fft.idct(terms, norm="ortho")[:, :size]
            if present is not None:
                flat *= present[some]
            result.values[some] = of_unit_length(flat)
            power *= weight * weight
            total: Singles = power.sum(axis=1, keepdims=True)
            np.divide(power, total.clip(1e-30), out=result.power[some])
    return found


def _near_lines(power: Singles) -> NDArray[np.bool_]:
    """The terms at and around each sharp peak of a spectrum, which a fixed cycle makes."""
    near: Singles = np.log(_running(np.add, power, 3) + 1e-30)
    level: Singles = _running(np.add, near, _SPECTRUM_TERMS) / _SPECTRUM_TERMS
    step = _SPECTRUM_TERMS // 2 + _LINE_WIDTH // 2
    level = np.pad(level, ((0, 0), (step, step)), "edge")
    level[:, :step] = np.inf  # the slowest terms are often the largest, and are no cycle
    near -= np.maximum(level[:, : -2 * step], level[:, 2 * step :])
    return _running(np.logical_or, near > float(np.log(_LINE_HEIGHT)), _LINE_WIDTH)


def _running(join: np.ufunc, rows: NDArray[Any], width: int) -> NDArray[Any]:
    """Join each entry with those around it, by doubling. The ends are mirrored."""
    size = rows.shape[1]
    spans: NDArray[Any] = np.pad(rows, ((0, 0), (width // 2, width // 2)), "symmetric")
    total, done, span = spans[:, :size], 1, 1
    while done < width:
        spans = join(spans[:, :-span], spans[:, span:])
        span *= 2
        if width & span:
            total = join(total, spans[:, done : done + size])
            done += span
    return total
