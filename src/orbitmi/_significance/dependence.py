"""The one test behind every p-value."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from orbitmi import _core
from orbitmi._columns.job import Job
from orbitmi._columns.values import Floats
from orbitmi._options import Settings
from orbitmi._significance import tails


class Findings(NamedTuple):
    """One entry for each variable tested. `mi` is NaN, and `pvalue` 1, with too few rows."""

    mi: Floats
    rows: NDArray[np.int64]
    null_sd: Floats
    null_skew: Floats
    pvalue: Floats
    rank_pvalue: Floats  # of the monotone part alone; NaN where it has no meaning
    pearson: Floats
    clipped_pearson: Floats
    spearman: Floats


class DependenceTest:
    """Answers, for any variable, whether it tells about `job.y` given `job.given`.

    Build one for a target and keep it, since it holds what all variables share.
    """

    def __init__(self, job: Job, settings: Settings) -> None:
        self._job = job
        self._settings = settings

    def __call__(self, variables: Sequence[Sequence[_core.Column]]) -> Findings:
        settings = self._settings
        jobs = [self._job._replace(x=x) for x in variables]
        estimates = _core.estimates(jobs, settings.options(describe_null=True), settings.threads)
        correlations = _core.correlate(jobs, settings.threads)
        tested = np.flatnonzero(~np.isnan(estimates["value"]))
        pvalue = np.ones(len(jobs))
        pvalue[tested] = tails.screening_pvalues(
            [jobs[i] for i in tested], estimates[tested], correlations[tested], settings
        )
        return Findings(
            estimates["value"],
            estimates["rows"].astype(np.int64),
            estimates["null_sd"],
            estimates["null_skew"],
            pvalue,
            tails.rank_pvalues(correlations),
            correlations["pearson"],
            correlations["clipped_pearson"],
            correlations["spearman"],
        )
