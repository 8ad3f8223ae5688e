"""The rows and columns that the model learns from, in bins."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from orbitmi import _core
from orbitmi._columns.values import Floats
from orbitmi._screening.study import Feature, Source
from orbitmi._selection.relevance import Candidates

type Indexes = NDArray[np.intp]

# The sample has this many rows, or enough for the strongest column to show this many nats.
_USUAL_ROWS = 2**14
_ENOUGH_NATS = 1000
_MOST_ROWS = 2**18
# Two bytes each. Of a table with more, the strongest columns are taken.
_MOST_CELLS = 2**27
# A column's tables take as much memory as this many of its rows.
_OVERHEAD_ROWS = 768


class Response(NamedTuple):
    """One column of the target, on the sample's rows."""

    values: Floats
    column: int  # in the sample's table
    is_label: bool
    is_ordered: bool


class Sample:
    """Column i of `table` is the candidate in row `candidate_rows[i]`. Other columns follow."""

    def __init__(self, candidates: Candidates) -> None:
        study = self._study = candidates.study
        self.threads = study.settings.threads
        self.random = np.random.default_rng([study.settings.seed, 0x5E1EC7])
        self.table = _core.BinnedTable()
        self._shared: dict[int, Floats] = {}
        targets = [study.values_of(source) for source in study.targets]
        features = [*study.target_features, *study.given_features]
        usable = np.logical_and.reduce([~np.isnan(target.array) for target in targets])
        if study.missing == "drop":
            for source in study.given:
                usable &= ~np.isnan(study.values_of(source).array)
        classes = targets[0].array if features[0].column.is_label else None
        self.rows, self.weights = self._draw(usable, classes, candidates.frame["mi"].max())
        self.groups = self._groups(targets[0].array)

        most = _MOST_CELLS // (self.size + _OVERHEAD_ROWS)
        rows = np.flatnonzero(candidates.scored)[:most]
        positions = candidates.frame["position"].to_numpy()[rows]
        self.candidate_rows: Indexes = rows[np.argsort(positions)]
        self._add_candidates(np.sort(positions).tolist(), candidates)
        fixed = [self._add_fixed(*pair) for pair in zip(study.fixed, features, strict=True)]
        self.given = fixed[len(targets) :]
        self.responses = [
            Response(
                target.array[self.rows],
                column,
                feature.column.is_label,
                feature.kind != "categorical" and target.nature == "number",
            )
            for target, column, feature in zip(targets, fixed, features, strict=False)
        ]

    @property
    def size(self) -> int:
        return self.rows.size

    def add(self, values: NDArray[np.generic], *, nominal: bool) -> int:
        """Bin one more column, and return its number."""
        return self.table.add([values.astype(np.float64)], [nominal], self.threads)

    def shared_with(self, column: int, candidates: Indexes) -> Floats:
        """The candidates' mutual information with a column, in coarse bins."""
        if column not in self._shared:
            self._shared[column] = np.full(self.candidate_rows.size, np.nan)
        known = self._shared[column]
        new = candidates[np.isnan(known[candidates])]
        known[new] = self.table.shared_information(new, column, self.threads)
        return known[candidates]

    def _draw(
        self, usable: NDArray[np.bool_], classes: Floats | None, strongest: float
    ) -> tuple[Indexes, Floats | None]:
        """Rows in their order. If classes are thinned unequally, how many each row stands for."""
        rows = np.flatnonzero(usable)
        size = int(np.clip(_ENOUGH_NATS / max(strongest, 1e-9), _USUAL_ROWS, _MOST_ROWS))
        if rows.size <= size:
            return rows, None
        if classes is None:
            return np.sort(self.random.choice(rows, size, replace=False)), None
        # Rare classes keep every row, and the others share what is left equally.
        _, codes, counts = np.unique(classes[rows], return_inverse=True, return_counts=True)
        ascending = np.sort(counts)
        left = size - (np.cumsum(ascending) - ascending)
        shares = (float((left / np.arange(counts.size, 0, -1)).max()) / counts).clip(max=1)[codes]
        kept = self.random.random(rows.size) < shares
        return rows[kept], 1 / shares[kept]

    def _groups(self, target: Floats) -> Indexes | None:
        """Codes of the declared groups, or of the records that a join has repeated."""
        study = self._study
        found: list[NDArray[Any]] = [
            records.stand_in for records in study.records if records.hold(target)
        ]
        if study.group_values is not None:
            found = [study.group_values.array]
        codes = np.unique_inverse(found[0][self.rows]).inverse_indices if found else None
        return codes if codes is not None and codes.any() else None

    def _add_candidates(self, positions: Sequence[int], candidates: Candidates) -> None:
        nominal = iter((candidates.frame["kind"] == "categorical").to_numpy()[self.candidate_rows])
        for batch in self._study.table.batches(positions, self.threads):
            arrays = [self._taken(values.array) for values in self._study.values(batch)]
            self.table.add(arrays, [bool(next(nominal)) for _ in arrays], self.threads)

    def _add_fixed(self, source: Source, feature: Feature) -> int:
        array = self._taken(self._study.values_of(source).array)
        return self.add(array, nominal=feature.kind == "categorical")

    def _taken(self, array: Floats) -> Floats:
        if self.size < array.size:
            array = array[self.rows]
        if self._study.missing == "drop" and 0 < (gaps := np.isnan(array)).sum() < array.size:
            # Other rows' values, at random, tell nothing and hide where the gaps were.
            array = array.copy()
            array[gaps] = self.random.choice(array[~gaps], gaps.sum())
        return array
