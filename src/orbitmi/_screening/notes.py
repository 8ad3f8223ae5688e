"""What `screen` tells about a significant column beyond its figures."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from orbitmi import _core
from orbitmi._columns.bins import equal_frequency_codes
from orbitmi._columns.values import Values
from orbitmi._screening.features import Feature, prepared
from orbitmi._screening.gaps import Evidence
from orbitmi._screening.study import Study

_LEAK = "may leak: it all but repeats the target"
_GAPS = "most of its information is in whether it is missing"
_SATURATED = "near the most that this many rows can show; the true value may be higher"
_SERIES = "rows taken as a series"
_EXACT = "its information lies in exact values only, not in how large they are"
# An r_info of 0.997.
_LEAK_NATS = 2.5
_MOST_BINS = 12


def remarks(
    study: Study,
    is_label: NDArray[np.bool_],
    features: Callable[[NDArray[np.intp]], Sequence[Feature]],
    evidence: Evidence,
    ceiling: float,
    lag: NDArray[np.int64],
) -> dict[str, NDArray[np.bool_]]:
    """Each note, with the columns that get it. `ceiling` is what the target tells about itself."""
    mi, found = evidence.mi, evidence.of_values
    real = evidence.pvalue <= 0.05
    leaks = (mi > min(0.9 * ceiling, _LEAK_NATS)) & (ceiling > 0.01)
    # A few rows that agree with the target do not make a column a copy of it.
    leaks |= (np.abs(found.spearman) > 0.999) & (found.pvalue < 1e-6)
    most = np.log(np.maximum(found.rows, 1) / study.settings.k)
    saturated = real & (found.mi > np.maximum(most - 1, most / 2))
    target_is_label = all(y.is_label for y in study.fixed_job.y)
    saturated &= (found.pvalue < 0.05) & ~(is_label | target_is_label)

    explained = (np.nan_to_num(found.spearman) ** 2).clip(max=1 - 1e-12)
    by_trend = -0.5 * np.log1p(-explained)
    exact = real & (found.mi > np.maximum(5 * np.maximum(found.null_sd, by_trend), 0.05))
    exact &= (evidence.in_gaps <= mi / 2) & (lag == 0) & ~(is_label & target_is_label)
    where = np.flatnonzero(exact)
    exact[where] = _coarse_information(study, features(where)) < 0.2 * found.mi[where]
    return {
        _LEAK: real & leaks,
        _GAPS: real & (evidence.in_gaps > np.maximum(mi / 2, 0)) & (evidence.gap_pvalue <= 0.05),
        _SATURATED: saturated,
        _EXACT: exact,
        _SERIES: found.series,
    }


def _coarse_information(study: Study, features: Sequence[Feature]) -> NDArray[np.float64]:
    """What is left once numbers are cut into a few bins, or infinity if few values repeat."""
    job, settings = study.fixed_job, study.settings

    def repeats(column: _core.Column) -> bool:
        return not column.is_label and column.levels < 0.5 * (column.rows - column.missing)

    def coarse(column: _core.Column) -> _core.Column:
        if not repeats(column):
            return column
        bins = min(max(round((column.rows - column.missing) ** (1 / 3)), 4), _MOST_BINS)
        codes = equal_frequency_codes(Values("", column.values), bins)
        return prepared(np.where(codes < 0, np.nan, codes), _core.Kind.discrete, settings)

    information = np.full(len(features), np.inf)
    target_repeats = any(map(repeats, job.y))
    where = [i for i, feature in enumerate(features) if target_repeats or repeats(feature.column)]
    if where:
        job = job._replace(y=[coarse(column) for column in job.y])
        jobs = [job._replace(x=[coarse(features[i].column)]) for i in where]
        information[where] = _core.estimates(jobs, settings.options(), settings.threads)["value"]
    return information
