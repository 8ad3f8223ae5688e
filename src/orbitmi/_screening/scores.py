"""Scores for the inputs of a model, where nobody reads a note."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from orbitmi import _core
from orbitmi._choices import Duplicates, Missing
from orbitmi._columns.arguments import Argument, inferred_kind
from orbitmi._columns.duplicates import FEW_LEVELS
from orbitmi._columns.inputs import ColumnKeys, Given
from orbitmi._columns.tables import Table, as_table
from orbitmi._columns.values import Floats, Values, library_of, to_array
from orbitmi._estimators.problem import too_few_rows
from orbitmi._options import Settings
from orbitmi._screening.batches import map_batches
from orbitmi._screening.gaps import information
from orbitmi._screening.study import Feature, Study
from orbitmi._screening.tallied import left_over, tally


@dataclass(frozen=True)
class ModelStudy(Study):
    """A study whose target lies beside the table, and which scores every numeric column."""

    target_is_label: bool = False
    # The functions have scikit-learn's signatures, and so no such option.
    remedy: ClassVar[str] = "MutualInfoSelector and screen count them all with duplicates='keep'"

    @classmethod
    def of(
        cls,
        table: Table,
        target: Any,
        settings: Settings,
        *,
        discrete: Mapping[int, bool],
        target_is_label: bool,
        groups: Given | None = None,
        exclude: ColumnKeys | None = None,
        duplicates: Duplicates = "drop",
        missing: Missing = "informative",
    ) -> Study:
        """`discrete` declares numeric columns by position; labels stay labels."""
        if table.matrix is None:
            declared = {
                position: inferred_kind(Argument("x", values, discrete[position]))
                for batch in table.batches(list(discrete))
                for position, values in zip(batch, table.read(batch), strict=True)
            }
        else:  # of numbers alone, which need not be read
            kinds = _core.Kind.continuous, _core.Kind.discrete
            declared = {position: kinds[flag] for position, flag in discrete.items()}
        if library_of(target) in ("pandas", "polars"):
            # Without its name, since y is never one of X's columns here, whatever it holds.
            beside = as_table(target, "y")
            target = dict(enumerate(beside.fetch(range(len(beside.names)))))
        elif isinstance(target, list | tuple) or not hasattr(target, "__iter__"):
            target = to_array(target, "y")  # which would be taken for names
        study = cls.open(
            table,
            settings,
            target=target,
            groups=groups,
            exclude=exclude,
            missing=missing,
            duplicates=duplicates,
        )
        assert isinstance(study, cls)
        return replace(study, declared=declared, target_is_label=target_is_label)

    def values(self, positions: Sequence[int], table: Table | None = None) -> list[Values]:
        values = super().values(positions, table)
        if not self.target_is_label or all(table is not target.table for target in self.targets):
            return values
        return [v if v.nature == "label" else v._replace(nature="ordered") for v in values]

    def features(self, positions: Sequence[int]) -> list[Feature]:
        return [
            feature._replace(kind="continuous", note="")
            if feature.kind == "identifier" and not feature.column.is_label
            else feature
            for feature in super().features(positions)
        ]


def check_classes(study: Study) -> None:
    """Refuse what scikit-learn refuses, and with its words, for which callers may look."""
    source = study.targets[0]
    values = source.table.read([source.position])[0]
    column = study.target_feature.column
    few = column.levels <= min(FEW_LEVELS, column.rows / 2)
    if values.nature == "number" and not values.is_whole() and not few:
        raise ValueError(
            "Unknown label type: continuous. y holds fractions, which are not classes; use"
            " mutual_info_regression, or convert y to text"
        )


def scores(study: Study) -> Floats:
    """Each column's mutual information with the target, and nothing else that costs time."""
    target = study.target_feature
    if target.kind == "empty":
        raise ValueError("every value of the target is missing; pass a target with values")
    present = target.column.rows - target.column.missing
    if target.column.levels > 1 and not target.column.is_label and present <= study.settings.k:
        raise too_few_rows(study.settings.k, present)
    mi = np.zeros(len(study.table.names))
    if (tallied := tally(study, tests=False)) is not None:
        mi[tallied.positions] = tallied.information()
    if rest := left_over(study, tallied):
        mi[rest] = np.concatenate(map_batches(_score_batch, study, False, positions=rest))
    return mi[study.positions]


def _score_batch(study: Study, positions: Sequence[int]) -> Floats:
    features, settings = study.features(positions), study.settings
    scored = [i for i, feature in enumerate(features) if feature.scored]
    target = study.target_feature
    mi = np.zeros(len(features))
    if target.column.levels > 1:
        mi[scored] = information([(features[i], target) for i in scored], settings)
    return np.nan_to_num(mi)
