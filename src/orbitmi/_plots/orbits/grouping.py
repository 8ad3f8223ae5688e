"""A column's rows in a few named groups: its levels, or bins of its numbers."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from orbitmi._columns.bins import assign, quantile_cuts
from orbitmi._columns.values import Floats, Values
from orbitmi._plots.text import one_line

MISSING = "(missing)"


class Grouping(NamedTuple):
    """Groups in the order of display. The pooled levels, then the missing rows, come last."""

    codes: NDArray[np.intp]
    names: list[str]
    free: int = 0  # this many groups, from the first, have no order of their own
    binned: bool = False
    pooled: int = 0  # levels in the pool
    gaps: bool = False

    @property
    def sizes(self) -> NDArray[np.intp]:
        return np.bincount(self.codes, minlength=len(self.names))

    def means(self, values: Floats) -> Floats:
        # Dividing first keeps the largest floats from overflowing.
        return np.asarray(np.bincount(self.codes, values / self.sizes[self.codes]), float)

    def sorted_by(self, effect: Floats) -> Grouping:
        """With the free groups from the greatest effect to the least."""
        order = np.arange(len(self.names))
        order[: self.free] = np.argsort(-effect[: self.free], kind="stable")
        names = [self.names[i] for i in order.tolist()]
        return self._replace(codes=np.argsort(order)[self.codes], names=names)


def group(values: Values, *, nominal: bool, most: int, bins: int) -> Grouping:
    """Past `most` levels, the rarest of nominal ones are pooled and others are cut into `bins`."""
    missing = np.isnan(values.array)
    ascending = np.sort(values.array[~missing])
    levels, counts = np.unique(ascending, return_counts=True)
    spell = speller(values)
    if nominal or len(levels) <= most:
        kept = np.arange(len(levels))
        if len(levels) > most:
            kept = np.sort(np.argsort(-counts, kind="stable")[: most - 1])
        pooled = len(levels) - len(kept)
        code_of = np.full(len(levels) + 1, len(kept))
        code_of[kept] = np.arange(len(kept))
        names = [*map(spell, levels[kept].tolist()), *[f"({pooled:,} others)"] * (pooled > 0)]
        codes = code_of[np.searchsorted(levels, values.array)]
        found = Grouping(codes, names, free=len(kept) * nominal, pooled=pooled)
    else:
        cuts = quantile_cuts(ascending, bins)
        starts = np.searchsorted(ascending, cuts, "right")
        lows, highs = ascending[np.append(0, starts)], ascending[np.append(starts, 0) - 1]
        ends = zip(map(spell, lows.tolist()), map(spell, highs.tolist()), strict=True)
        names = [low if low == high else f"{low} to {high}" for low, high in ends]
        found = Grouping(assign(values.array, cuts).astype(np.intp), names, binned=True)
    if not missing.any():
        return found
    codes = np.where(missing, len(found.names), found.codes)
    return found._replace(codes=codes, names=[*found.names, MISSING], gaps=True)


def decimals(array: Floats) -> int:
    """The decimal places that resolve a hundredth of the spread, whatever the offset."""
    present = array[~np.isnan(array)]
    if not present.size:
        return 0
    low, first, third, high = np.quantile(
        present[:: present.size // 10_000 + 1], [0, 0.25, 0.75, 1]
    )
    spread = third - first or high - low or abs(high)
    return 2 - int(np.floor(np.log10(spread))) if 0 < spread < np.inf else 0


def dates(seconds: Floats, unit: str = "us") -> list[str]:
    stamps = np.round(seconds * 1e6).astype("M8[us]").astype(f"M8[{unit}]")
    return [str(stamp).replace("T", " ") for stamp in stamps]


def speller(values: Values, *, trim: bool = True) -> Callable[[float], str]:
    """How to write this column's values for a reader. `trim` drops zeros after the point."""
    if values.labels:
        return lambda code: one_line(values.labels[int(code)])
    places = decimals(values.array)
    if values.nature == "datetime":
        unit = "D" if places < -3 else "m" if places < 0 else "ms"
        return lambda seconds: dates(np.array([seconds]), unit)[0]

    def spell(value: float) -> str:
        if values.offset and value.is_integer():
            return str(int(value) + values.offset)
        value += values.offset
        if places > 8 or abs(value) >= 1e15:
            return f"{value:.4g}".replace("-", "−")
        # Years take no comma.
        text = f"{value:z{',' * (abs(value) >= 10_000)}.{max(places, 0)}f}".replace("-", "−")
        return text.rstrip("0").removesuffix(".") if trim and places > 0 else text

    return spell
