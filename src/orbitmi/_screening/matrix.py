"""Mutual information between all pairs of columns."""

import math
from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from orbitmi import _core
from orbitmi._choices import Duplicates
from orbitmi._columns.inputs import ColumnKeys, TableLike
from orbitmi._columns.job import Job
from orbitmi._columns.values import Floats
from orbitmi._estimators.information import linfoot
from orbitmi._estimators.problem import too_few_rows
from orbitmi._options import Settings, nats_per_unit
from orbitmi._screening.batches import progress_bar
from orbitmi._screening.study import Feature, Study

MAX_COLUMNS = 10_000
# Rows times pairs in one call of the core: a fraction of a second, so that progress shows.
_WORK_PER_CALL = 2**23


def mutual_info_matrix(
    data: TableLike,
    *,
    categorical: ColumnKeys | None = None,
    continuous: ColumnKeys | None = None,
    k: int = 5,
    duplicates: Duplicates = "drop",
    base: float = math.e,
    progress: bool | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Estimate the mutual information of every pair of columns.

    The parameters are those of `screen`.

    Returns
    -------
    pandas.DataFrame
        Symmetric. The diagonal holds each column against itself: a label's entropy, or the most
        that the estimator can show on this many rows. Constant, empty and identifier columns
        have 0 throughout, and ``attrs["notes"]`` says which they are. A pair with too few
        complete rows has NaN.

    Examples
    --------
    >>> import orbitmi as om
    >>> matrix = om.mutual_info_matrix(om.datasets.load_tips())
    >>> matrix["tip"].drop("tip").idxmax()
    'total_bill'
    """
    unit = nats_per_unit(base)
    settings = Settings.check(k, seed, n_jobs)
    study = Study.open(
        data, settings, categorical=categorical, continuous=continuous, duplicates=duplicates
    )
    features = _all_features(study)
    names = pd.Index(study.table.names, tupleize_cols=False)
    frame = pd.DataFrame(pair_matrix(features, settings, progress) / unit, names, names.copy())
    notes = {name: f.note for name, f in zip(names, features, strict=True) if f.note}
    frame.attrs = study.attrs | {"notes": notes}
    return frame


def select_target(
    data: TableLike,
    *,
    categorical: ColumnKeys | None = None,
    continuous: ColumnKeys | None = None,
    k: int = 5,
    duplicates: Duplicates = "drop",
    progress: bool | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
) -> Hashable:
    """Name the column with the highest mean r_info with the others.

    The parameters are those of `screen`.
    """
    settings = Settings.check(k, seed, n_jobs)
    study = Study.open(
        data, settings, categorical=categorical, continuous=continuous, duplicates=duplicates
    )
    return study.table.names[central_position(study, progress)]


def central_position(study: Study, progress: bool | None) -> int:
    features = _all_features(study)
    scored = np.flatnonzero([feature.scored for feature in features])
    if scored.size < 2:
        raise ValueError(
            "data has fewer than two columns that are not constant, empty or identifiers;"
            " pass more columns"
        )
    r_info = linfoot(pair_matrix([features[i] for i in scored], study.settings, progress))
    np.fill_diagonal(r_info, 0)
    return study.positions[int(scored[np.nansum(r_info, axis=0).argmax()])]


def _all_features(study: Study) -> list[Feature]:
    if len(study.positions) > MAX_COLUMNS:
        raise ValueError(
            f"data has {len(study.positions):,} columns and the limit for all pairs is"
            f" {MAX_COLUMNS:,}; screen against a target and keep the strongest"
        )
    features = study.all_features(study.positions)
    if study.n_rows <= study.settings.k and not all(f.column.is_label for f in features):
        raise too_few_rows(study.settings.k, study.n_rows)
    return features


def pair_matrix(
    features: Sequence[Feature], settings: Settings, progress: bool | None = False
) -> Floats:
    matrix = np.zeros((len(features), len(features)))
    scored = np.flatnonzero([feature.scored for feature in features])
    if scored.size == 0:
        return matrix
    single = [(feature.column,) for feature in features]
    step = max(min(_WORK_PER_CALL // features[0].column.rows, 2**14), 4 * settings.threads)
    first, second = (scored.astype(np.int32)[side] for side in np.tril_indices(scored.size))
    with progress_bar(first.size, " pairs", progress) as advance:
        for start in range(0, first.size, step):
            a, b = first[start : start + step], second[start : start + step]
            jobs = [Job(single[i], single[j]) for i, j in zip(a.tolist(), b.tolist(), strict=True)]
            values = _core.estimates(jobs, settings.options(), settings.threads)["value"]
            matrix[a, b] = matrix[b, a] = values
            advance(len(jobs))
    return matrix
