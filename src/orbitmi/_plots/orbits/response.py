"""The target as the page shows it, and how it responds to a column's groups."""

import numpy as np
from numpy.typing import NDArray

from orbitmi._columns.values import Floats, Values
from orbitmi._plots.orbits.grouping import Grouping, group, speller
from orbitmi._plots.orbits.profile import Profile
from orbitmi._plots.text import one_line, percent

MOST_COLOURS = 8
_MOST_LABELS = 30
_MOST_LEVELS = 15
_MOST_BINS = 10
_ROWS_PER_BIN = 30


class Response:
    """The rows that count, and the target on them: numbers, two classes or several."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self.rows = profile.usable_rows()
        target = profile.target_column
        self.name = one_line(target.name)
        self.values = _finite(target.values.take(self.rows))
        levels = np.unique(self.values.array).size
        self.classes: Grouping | None = None
        self.score: Floats | None = self.values.array  # what a group's mean is taken of
        self.quantity = f"mean {self.name}"
        if self.values.labels or levels <= (MOST_COLOURS if target.is_label else 2):
            self.classes = group(
                self.values, nominal=target.nominal, most=MOST_COLOURS, bins=MOST_COLOURS
            )
            self.score = self.classes.codes.astype(float) if levels == 2 else None
            self.quantity = f"share with {self.name} = {self.classes.names[-1]}"

    def spell(self, mean: float) -> str:
        return percent(mean) if self.classes else speller(self.values, trim=False)(float(mean))

    def column(self, row: int) -> tuple[Values, Grouping]:
        """A feature on these rows, and its groups, with unordered levels in order of effect."""
        column = self._profile.column(row)
        values = _finite(column.values.take(self.rows))
        bins = int(
            np.clip(np.count_nonzero(~np.isnan(values.array)) // _ROWS_PER_BIN, 4, _MOST_BINS)
        )
        most = _MOST_LABELS if values.labels or column.nominal else _MOST_LEVELS
        groups = group(values, nominal=column.nominal, most=most, bins=bins)
        return values, groups.sorted_by(self._effect(groups)) if groups.free else groups

    def colouring(self) -> Grouping | None:
        """A few groups of the first condition."""
        if not self._profile.given:
            return None
        column = self._profile.given_column
        values = _finite(column.values.take(self.rows))
        return group(values, nominal=column.nominal, most=MOST_COLOURS - 1, bins=4)

    def counts(self, groups: Grouping) -> NDArray[np.intp]:
        """A row for each group and a column for each class."""
        assert self.classes
        width = len(self.classes.names)
        cells = groups.codes * width + self.classes.codes
        return np.bincount(cells, minlength=len(groups.names) * width).reshape(-1, width)

    def _effect(self, groups: Grouping) -> Floats:
        if self.score is not None:
            return groups.means(self.score)
        # Levels gather under the class that each favours, the purest first.
        shares = self.counts(groups) / groups.sizes[:, None]
        return np.asarray(shares.max(axis=1) - shares.argmax(axis=1), float)


def _finite(values: Values) -> Values:
    """An infinity stands with the most extreme finite value, as in the ranks."""
    if not np.isinf(values.array).any():
        return values
    finite = values.array[np.isfinite(values.array)]
    low, high = (finite.min(), finite.max()) if finite.size else (-1, 1)
    return values._replace(array=np.clip(values.array, low, high))
