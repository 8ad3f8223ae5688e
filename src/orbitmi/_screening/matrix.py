"""Mutual information between all pairs of columns."""

import math
from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from orbitmi import _core
from orbitmi._choices import Duplicates, Missing, RowOrder, TableMethod, Window, choice
from orbitmi._columns.inputs import ColumnKeys, Given, TableLike
from orbitmi._columns.values import Floats
from orbitmi._estimators.information import linfoot
from orbitmi._estimators.problem import too_few_rows
from orbitmi._options import Settings, nats_per_unit
from orbitmi._screening.batches import progress_bar
from orbitmi._screening.features import Feature
from orbitmi._screening.pairs import Pairing
from orbitmi._screening.study import Study
from orbitmi._screening.tiles import Block, cut

MAX_COLUMNS = 10_000


def mutual_info_matrix(
    data: TableLike,
    *,
    method: TableMethod = "auto",
    categorical: ColumnKeys | None = None,
    continuous: ColumnKeys | None = None,
    exclude: ColumnKeys | None = None,
    missing: Missing = "drop",
    rows: RowOrder = "auto",
    groups: Given | None = None,
    window: Window = "auto",
    k: int = 5,
    duplicates: Duplicates = "drop",
    base: float = math.e,
    progress: bool | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Estimate the mutual information of every pair of columns.

    Parameters
    ----------
    data : table or path
        As in `screen`, with up to 10,000 columns.
    method : {"auto", "copula"}
        "auto" measures dependence of any shape. "copula" is much faster, and measures only what
        rises or falls.
    categorical, continuous, exclude : names or positions, optional
        As in `screen`.
    missing : {"drop", "informative"}
        "drop" leaves rows out pair by pair. "informative" takes being missing as one more state.
    rows, groups, window, k, duplicates, base, progress
        As in `screen`.
    seed, n_jobs
        As in `mutual_info`.

    Returns
    -------
    pandas.DataFrame
        Symmetric. The diagonal holds each column against itself: a label's entropy, or the most
        that the estimator can show on this many rows. Constant, empty and identifier columns
        have 0 throughout, and ``attrs["notes"]`` says which they are. A pair with too few
        complete rows has NaN.

    See Also
    --------
    network : Only the significant pairs, for any number of columns.
    plot_matrix : Draw the result.

    Examples
    --------
    >>> import orbitmi as om
    >>> matrix = om.mutual_info_matrix(om.datasets.load_tips())
    >>> matrix["tip"].drop("tip").idxmax()
    'total_bill'
    """
    unit, method = nats_per_unit(base), choice("method", method, TableMethod)
    study = Study.open(
        data,
        Settings.check(k, seed, n_jobs, rows, window),
        groups=groups,
        categorical=categorical,
        continuous=continuous,
        exclude=exclude,
        missing=missing,
        duplicates=duplicates,
    )
    features = _all_features(study)
    matrix = pair_matrix(features, study.settings, progress, method=method, groups=study.groups)
    matrix /= unit
    names = pd.Index([study.table.names[p] for p in study.positions], tupleize_cols=False)
    frame = pd.DataFrame(matrix, names, names.copy(), copy=False)
    notes = {name: f.note for name, f in zip(names, features, strict=True) if f.note}
    frame.attrs = study.attrs | {"notes": notes, "base": base}
    return frame


def select_target(
    data: TableLike,
    *,
    categorical: ColumnKeys | None = None,
    continuous: ColumnKeys | None = None,
    exclude: ColumnKeys | None = None,
    k: int = 5,
    duplicates: Duplicates = "drop",
    progress: bool | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
) -> Hashable:
    """Name the column with the highest mean r_info with the others.

    Parameters
    ----------
    data, categorical, continuous, exclude, k, duplicates, progress, seed, n_jobs
        As in `mutual_info_matrix`.

    Returns
    -------
    hashable
        The column's name.

    See Also
    --------
    mutual_info_matrix : The estimates behind the choice.

    Examples
    --------
    >>> import orbitmi as om
    >>> om.select_target(om.datasets.load_penguins())
    'flipper_length_mm'
    """
    settings = Settings.check(k, seed, n_jobs)
    study = Study.open(
        data,
        settings,
        categorical=categorical,
        continuous=continuous,
        exclude=exclude,
        duplicates=duplicates,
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
            f" {MAX_COLUMNS:,}; use network, which keeps only the significant pairs"
        )
    if not study.positions:
        raise ValueError("every column of data is excluded; leave some in")
    features = study.all_features(study.positions)
    if study.n_rows <= study.settings.k and not all(f.column.is_label for f in features):
        raise too_few_rows(study.settings.k, study.n_rows)
    return features


def pair_matrix(
    features: Sequence[Feature],
    settings: Settings,
    progress: bool | None = False,
    *,
    method: TableMethod = "auto",
    groups: _core.Column | None = None,
) -> Floats:
    matrix = np.zeros((len(features), len(features)))
    scored = [i for i, feature in enumerate(features) if feature.scored]
    if not scored:
        return matrix
    pairing = Pairing(method)
    places = cut(scored, pairing.side(features[0].column.rows, len(scored)))
    blocks = [Block([features[i] for i in own]) for own in places]
    with progress_bar(math.comb(len(scored) + 1, 2), " pairs", progress) as advance:
        for i, first in enumerate(blocks):
            for j, second in enumerate(blocks[i:], i):
                wanted = np.ones((len(places[i]), len(places[j])), bool)
                wanted = np.triu(wanted) if i == j else wanted
                values = pairing.estimates(settings, groups, first, second, wanted)
                values = np.where(wanted, values, values.T) if i == j else values
                matrix[np.ix_(places[i], places[j])] = values
                matrix[np.ix_(places[j], places[i])] = values.T
                advance(int(wanted.sum()))
            first.scores = None
    return matrix
