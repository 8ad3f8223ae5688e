"""Rank every column of a table by its mutual information with a target."""

import math
from collections.abc import Sequence
from concurrent.futures import Executor
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from orbitmi import _core
from orbitmi._choices import Duplicates, Missing, RowOrder, TableMethod, Window
from orbitmi._columns.inputs import ColumnKeys, Given, TableLike, Target
from orbitmi._columns.values import Floats
from orbitmi._estimators.information import linfoot
from orbitmi._options import Settings, nats_per_unit
from orbitmi._screening.batches import map_batches
from orbitmi._screening.features import joined
from orbitmi._screening.gaps import Evidence
from orbitmi._screening.lagged import PLAIN, Measure
from orbitmi._screening.notes import remarks
from orbitmi._screening.study import Study
from orbitmi._screening.tallied import Tallied, left_over, tally
from orbitmi._series.lags import Lags
from orbitmi._significance import tails
from orbitmi._significance.dependence import Findings

COLUMNS = "name kind n mi r_info pearson spearman nonlinearity pvalue qvalue note".split()  # noqa: SIM905
_LEVEL = 0.05


def screen(
    data: TableLike,
    target: Target,
    *,
    given: Given | None = None,
    lags: Lags | None = None,
    method: TableMethod = "auto",
    categorical: ColumnKeys | None = None,
    continuous: ColumnKeys | None = None,
    exclude: ColumnKeys | None = None,
    missing: Missing = "informative",
    rows: RowOrder = "auto",
    groups: Given | None = None,
    window: Window = "auto",
    k: int = 5,
    duplicates: Duplicates = "drop",
    base: float = math.e,
    progress: bool | None = None,
    executor: Executor | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Rank every column of a table by its mutual information with a target, on all rows.

    Parameters
    ----------
    data : table or path
        A pandas, polars or Arrow table, a dict of columns, a 2-D array or memory map, a SciPy
        sparse matrix, or the path of a file.
    target : names, positions or array
        Several columns are taken together, as one variable. Rows that lack it are left out.
    given : names, positions or array, optional
        Measure what each column adds to these. Correlations are then those within groups.
    lags : int or whole numbers, optional
        Take each column at t - lag against the target and `given` at t, for 0 to this number or
        for those listed. The result is that of the best lag, and its p-value allows for the choice.
        Copies of rows are kept, since each is a step in time.
    method : {"auto", "copula"}
        "copula" sees only monotone relations, and its cost hardly grows with the number of lags.
    categorical, continuous : names or positions, optional
        Numeric columns to take as labels, or as continuous whatever their values suggest.
    exclude : names or positions, optional
        Columns to leave out.
    missing : {"informative", "drop"}
        "informative" takes being missing as one more state of a column or a condition. "drop"
        leaves rows out pair by pair.
    rows : {"auto", "independent", "series"}
        Whether the order of the rows carries dependence, as in a time series. "auto" looks, for
        each column, and the note says where it does.
    groups : names, positions or array, optional
        The subject, firm or trial of each row. Groups are independent, rows within one are not.
    window : int or "auto"
        As in `mutual_info`.
    k : int
        Neighbours.
    duplicates : {"drop", "keep"}
        "drop" counts exact copies of a row once, unless chance explains them, and warns. After a
        one-to-many join it counts each record once in the columns that repeat it with the target.
    base : float
        e for nats, 2 for bits.
    progress : bool, optional
        By default a long call shows a bar on a terminal or in a notebook.
    executor : concurrent.futures.Executor, optional
        Runs batches of columns. With a path, its workers read their own columns.
    seed, n_jobs
        As in `mutual_info`.

    Returns
    -------
    pandas.DataFrame
        A row for each other column, with the columns name, kind, n, mi, r_info, pearson, spearman,
        nonlinearity, pvalue, qvalue and note, and with `lags` also lag. Significant columns come
        first, strongest first, and those that cannot be scored last. ``attrs`` holds "n_rows" and
        "duplicate_rows", and for a target of two labels "positive_class", towards
        which a positive correlation points.

    See Also
    --------
    select_features : The columns that add most to each other.
    orbits : The ranking as a figure.
    mutual_info_matrix : Every pair of columns.

    Examples
    --------
    >>> import orbitmi as om
    >>> om.screen(om.datasets.load_penguins(), "body_mass_g").name[0]
    'flipper_length_mm'
    """
    unit, how = nats_per_unit(base), Measure.check(method, lags)
    study = Study.open(
        data,
        Settings.check(k, seed, n_jobs, rows, window),
        target=required(target),
        given=given,
        groups=groups,
        categorical=categorical,
        continuous=continuous,
        exclude=exclude,
        missing=missing,
        duplicates="keep" if duplicates == "drop" and lags is not None else duplicates,
    )
    shown = COLUMNS if lags is None else [*COLUMNS[:3], "lag", *COLUMNS[3:]]
    frame = measure(study, progress, executor, how)[shown]
    frame = frame.assign(mi=frame["mi"] / unit)
    frame.attrs = study.attrs
    return frame


def required(target: Target | None) -> Target:
    if target is None:
        raise ValueError("target is None; name a column, or let select_target(data) choose one")
    return target


def measure(
    study: Study,
    progress: bool | None = None,
    executor: Executor | None = None,
    how: Measure = PLAIN,
) -> pd.DataFrame:
    """`screen`'s columns, with position, r_mono, each correlation's p-value and null moments."""
    study.check_target()
    if not study.positions:
        raise ValueError("data has no column besides the target and given; pass more columns")
    itself = study.fixed_job._replace(x=study.fixed_job.y)
    ceiling = _core.mutual_info(itself, study.settings.options(), study.settings.threads)
    tallied = tally(study, tests=True) if how == PLAIN else None
    work, rest = partial(_measure_batch, ceiling=ceiling[0], how=how), left_over(study, tallied)
    parts = map_batches(work, study, progress, executor, rest)
    positions = np.array(rest, dtype=np.intp)
    if tallied is not None:
        parts.append(_measure_tallied(tallied, ceiling[0]))
        positions = np.append(positions, tallied.positions)
    found = {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}

    tested = found.pop("tested")
    found["qvalue"] = np.ones(tested.size)
    found["qvalue"][tested] = tails.qvalues(found["pvalue"][tested])
    found["position"] = positions
    tier = np.where(tested, (found["pvalue"] > _LEVEL) + (found["qvalue"] > _LEVEL) * 2, 4)
    order = np.lexsort((positions, -found["mi"], tier))
    frame = pd.DataFrame({key: column[order] for key, column in found.items()})
    names = [study.table.names[position] for position in positions[order].tolist()]
    frame.insert(0, "name", pd.Index(names, tupleize_cols=False))
    return frame


def _measure_batch(
    study: Study, positions: Sequence[int], ceiling: float, how: Measure
) -> dict[str, Any]:
    features = study.features(positions)
    evidence, lag = how.weigh(study, features)
    is_label = np.array([feature.column.is_label for feature in features])
    flags = remarks(
        study, is_label, lambda some: [features[i] for i in some], evidence, ceiling, lag
    )
    kinds = np.array([feature.kind for feature in features], dtype=object)
    notes = np.array([feature.note for feature in features], dtype=object)
    scored = np.array([feature.scored for feature in features])
    return _columns(study, kinds, scored, notes, flags, evidence, lag)


def _measure_tallied(tallied: Tallied, ceiling: float) -> dict[str, Any]:
    study, evidence, kinds = tallied.study, tallied.evidence(), tallied.kinds()
    lag = np.zeros(kinds.size, np.int64)
    flags = remarks(study, tallied.is_label, tallied.features, evidence, ceiling, lag)
    scored = kinds != "constant"
    return _columns(study, kinds, scored, np.where(scored, "", kinds), flags, evidence, lag)


def _columns(
    study: Study,
    kinds: NDArray[np.object_],
    scored: NDArray[np.bool_],
    notes: NDArray[np.object_],
    flags: dict[str, NDArray[np.bool_]],
    evidence: Evidence,
    lag: NDArray[np.int64],
) -> dict[str, Any]:
    found = evidence.of_values
    tested = scored & ~np.isnan(evidence.mi)
    pvalue = np.where(tested, evidence.pvalue, 1.0)
    mi = np.where(tested, evidence.mi, 0.0)
    pearson, clipped, spearman = (
        np.where(tested, r, np.nan) for r in (found.pearson, found.clipped_pearson, found.spearman)
    )
    # One joint outlier can make Pearson's correlation anything, but not the clipped one.
    r_mono = np.fmax(np.minimum(np.abs(pearson), np.abs(clipped)), np.abs(spearman))
    flags = {f"too few rows for k={study.settings.k}": np.isnan(found.mi)} | flags
    for note, flagged in flags.items():
        for index in np.flatnonzero(flagged & scored):
            notes[index] = joined(notes[index], note)
    return {
        "kind": kinds,
        "n": found.rows,
        "lag": np.where(tested, lag, 0),
        "mi": mi,
        "r_info": linfoot(mi),
        "pearson": pearson,
        "spearman": spearman,
        "r_mono": r_mono,
        "nonlinearity": _nonlinearity(found.mi, r_mono, found, tested & (found.pvalue <= _LEVEL)),
        "pvalue": pvalue,
        "rank_pvalue": found.rank_pvalue,
        "pearson_pvalue": found.pearson_pvalue,
        "null_sd": found.null_sd * found.rows / np.maximum(evidence.rows, 1),
        "null_skew": found.null_skew,
        "note": notes,
        "tested": tested,
    }


def _nonlinearity(mi: Floats, r_mono: Floats, found: Findings, real: Any) -> Floats:
    """1 - (r_mono / r_info)^2, where the excess over a Gaussian pair's MI is more than noise."""
    excess = mi + 0.5 * np.log1p(-(np.minimum(r_mono, 1 - 1e-12) ** 2))
    beyond_noise = real & (excess > 0)
    sd, skew = found.null_sd[beyond_noise], found.null_skew[beyond_noise]
    beyond_noise[beyond_noise] = excess[beyond_noise] > sd * tails.gamma_quantile(0.975, skew)
    share = (r_mono / np.where(beyond_noise, linfoot(mi), 1)) ** 2
    curved = np.where(beyond_noise, np.clip(1 - share, 0, 1), 0)
    return np.asarray(np.where(np.isnan(r_mono), np.nan, curved))
