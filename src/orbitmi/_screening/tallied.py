"""The columns of a matrix that need no sorting: labels by counting, sparse ones as they are stored.

The figures are those that the prepared columns would get, and so are the p-values. This route only
spares a wide table the work that each column would otherwise cost, in the core and in Python.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orbitmi import _core
from orbitmi._columns.values import Floats
from orbitmi._screening.features import LEAST_POOLED, Feature
from orbitmi._screening.gaps import Evidence, of_findings, with_gaps
from orbitmi._screening.study import Study
from orbitmi._significance.dependence import Draw, Records

type Positions = NDArray[np.intp]

# On fewer values than this, preparing each column is as quick.
_LEAST_VALUES = 2**14


@dataclass(frozen=True)
class Tallied:
    """The columns that this route could take, with one record for each."""

    study: Study
    positions: Positions
    records: Records
    declared: NDArray[np.uint8]
    tallier: _core.Tallier
    matrix: Any

    @property
    def is_label(self) -> NDArray[np.bool_]:
        return self.records["is_label"]

    def kinds(self) -> NDArray[np.object_]:
        """As `Feature.kind`."""
        words = np.array(["continuous", "discrete", "categorical", "constant"], dtype=object)
        codes = self.is_label.astype(np.intp) + (self.declared == _core.Kind.nominal.value)
        codes[self.records["levels"] == 1] = 3
        kinds: NDArray[np.object_] = words[codes]
        return kinds

    def features(self, indices: Positions) -> list[Feature]:
        return self.study.all_features(self.positions[indices].tolist())

    def information(self) -> Floats:
        values, gaps = self.records["estimate"], self.records["gap_estimate"]
        own: Floats = values["value"]
        total: Floats = gaps["value"] + own * (values["rows"] / gaps["rows"].clip(1))
        return np.where(self._has_gaps, total, own)

    def evidence(self) -> Evidence:
        records, test = self.records, self.study.test
        every, gapped = np.arange(records.size), np.flatnonzero(self._has_gaps)
        found = test.of_pairs(records["estimate"], records["correlation"], self._draw(every, False))
        if not gapped.size:
            return of_findings(found)
        records = records[gapped]
        of_gaps = test.of_pairs(
            records["gap_estimate"], records["gap_correlation"], self._draw(gapped, True)
        )
        return with_gaps(of_findings(found), of_findings(of_gaps), gapped, records["levels"] > 1)

    @property
    def _has_gaps(self) -> NDArray[np.bool_]:
        return np.asarray(self.records["has_gaps"] & (self.study.missing == "informative"))

    def _draw(self, indices: Positions, of_gaps: bool) -> Draw:
        study = self.study

        @cache
        def column(position: int) -> _core.Column:
            (feature,) = study.features([position])
            return feature.gaps if of_gaps and feature.gaps is not None else feature.column

        def draw(chosen: Positions, shuffle: _core.Shuffle) -> Floats:
            chosen = indices[chosen]
            positions = self.positions[chosen]
            if isinstance(self.matrix, np.ndarray):
                return study.test.draws([study.job(column(p)) for p in positions.tolist()], shuffle)
            part = self.matrix[:, positions]
            return self.tallier.draws(part, self.declared[chosen], shuffle, study.settings.threads)

        return draw


def tally(study: Study, *, tests: bool) -> Tallied | None:
    """None if the table is no matrix, or if there is more to it than one plain target."""
    table, settings = study.table, study.settings
    matrix = table.matrix
    if matrix is None or table.n_rows * len(table.names) < _LEAST_VALUES:
        return None
    if len(study.targets) != 1 or study.given or study.grouping or study.records:
        return None
    target = study.target_feature.column
    dense = isinstance(matrix, np.ndarray)
    if dense and not target.is_label:
        return None
    matrix = matrix if study.rows is None else matrix[study.rows]

    wanted = np.zeros(len(table.names), bool)
    wanted[study.positions] = True
    declared = np.zeros(wanted.size, np.uint8)
    declared[list(study.declared)] = [kind.value for kind in study.declared.values()]
    tallier = _core.Tallier(target, settings.options(describe_null=tests))
    if dense:
        matrix = matrix.view(np.uint8) if matrix.dtype == bool else matrix
        records = tallier.dense(matrix, declared, settings.threads)
    else:
        records = tallier.sparse(matrix, declared, settings.threads)

    levels: NDArray[np.uint32] = records["levels"]
    wanted &= levels > records["has_gaps"]
    # Such labels may be rare, or name the rows.
    many = (levels > LEAST_POOLED) | (2 * levels > records["estimate"]["rows"])
    wanted &= ~many | (declared != _core.Kind.nominal.value)
    positions = np.flatnonzero(wanted)
    if not positions.size:
        return None
    return Tallied(study, positions, records[positions], declared[positions], tallier, matrix)


def left_over(study: Study, tallied: Tallied | None) -> list[int]:
    if tallied is None:
        return study.positions
    if tallied.positions.size == len(study.positions):
        return []
    return np.setdiff1d(study.positions, tallied.positions, assume_unique=True).tolist()
