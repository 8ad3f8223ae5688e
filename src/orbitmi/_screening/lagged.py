"""`screen` over lags, and with the copula estimate."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from orbitmi import _core
from orbitmi._choices import Missing, RowOrder, TableMethod, Window, choice
from orbitmi._columns.inputs import ColumnKeys, Given, TableLike, Target
from orbitmi._columns.values import Floats
from orbitmi._options import Settings, nats_per_unit
from orbitmi._screening.batches import map_batches
from orbitmi._screening.features import Feature
from orbitmi._screening.gaps import Evidence, weigh
from orbitmi._screening.study import Study
from orbitmi._series.copula import Copula
from orbitmi._series.lags import Lags, checked_lags
from orbitmi._series.scan import Best, LagScan
from orbitmi._significance.dependence import Findings

_CORRELATIONS = ("pearson", "clipped_pearson", "spearman")


class Measure(NamedTuple):
    """Which estimate `screen` takes, and at which lags."""

    method: TableMethod = "auto"
    lags: tuple[int, ...] | None = None

    @classmethod
    def check(cls, method: TableMethod, lags: Lags | None) -> Measure:
        return cls(
            choice("method", method, TableMethod), None if lags is None else checked_lags(lags)
        )

    def weigh(
        self, study: Study, features: Sequence[Feature]
    ) -> tuple[Evidence, NDArray[np.int64]]:
        """The evidence at each feature's best lag, and that lag."""
        if self == PLAIN:
            return weigh(study.test, features), np.zeros(len(features), np.int64)
        scan = self._scan(study)
        chosen = []

        def test(variables: Sequence[Sequence[_core.Column]]) -> Findings:
            columns = [column for (column,) in variables]
            best = scan(columns) if self.method == "auto" else self._links(study, scan, columns)
            chosen.append(best.lag)
            return best.found

        evidence = weigh(test, features)
        # Values and gaps each have a best lag, and that of the greater part is shown.
        lag, *of_gaps = chosen
        if of_gaps:
            gapped = np.flatnonzero([feature.gaps is not None for feature in features])
            in_gaps = evidence.in_gaps[gapped] > evidence.mi[gapped] / 2
            lag[gapped[in_gaps]] = of_gaps[0][in_gaps]
        return evidence, lag

    def profile(self, study: Study, columns: Sequence[_core.Column]) -> Floats:
        """The estimates as [column, lag]."""
        if self.method == "auto":
            return self._scan(study).profile(columns)
        copula = self._copula(study)
        return copula.profile(copula.scores(columns), copula.scores(study.fixed_job.y))[:, :, 0].T

    def _scan(self, study: Study) -> LagScan:
        return LagScan(study.fixed_job, study.settings, self.lags or (0,))

    def _copula(self, study: Study) -> Copula:
        job = study.fixed_job
        if len(job.y) > 1:
            raise ValueError(
                f"method='copula' takes a target of one column, not {len(job.y)}; use 'auto'"
            )
        return Copula(study.n_rows, study.settings, self.lags or (0,), job.given, job.groups)

    def _links(self, study: Study, scan: LagScan, columns: Sequence[_core.Column]) -> Best:
        copula, settings = self._copula(study), study.settings
        links = copula.links(copula.scores(columns), copula.scores(study.fixed_job.y))
        lag = links.lag[:, 0]
        jobs = [scan.job._replace(x=[x]) for x in scan.at(columns, lag.tolist())]
        correlations = _core.correlate(jobs, settings.threads)
        found = Findings._make(np.full((len(Findings._fields), len(columns)), np.nan))._replace(
            mi=links.mi[:, 0],
            rows=links.rows[:, 0],
            pvalue=links.pvalue[:, 0],
            series=np.array(_core.are_series(jobs, settings.row_order, settings.threads)),
            **{name: correlations[name] for name in _CORRELATIONS},
        )
        return Best(lag, found)


PLAIN = Measure()


def lag_profile(
    data: TableLike,
    target: Target,
    lags: Lags,
    *,
    given: Given | None = None,
    method: TableMethod = "auto",
    categorical: ColumnKeys | None = None,
    continuous: ColumnKeys | None = None,
    exclude: ColumnKeys | None = None,
    missing: Missing = "informative",
    rows: RowOrder = "auto",
    groups: Given | None = None,
    window: Window = "auto",
    k: int = 5,
    base: float = math.e,
    progress: bool | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Estimate what each column at t - lag tells about the target at t, for every lag.

    Parameters
    ----------
    data, target
        As in `screen`, with a row for each step in time.
    lags : int or whole numbers
        0 to this number, or those listed. At a negative lag the column follows the target.
    given, method, categorical, continuous, exclude, missing, rows, groups, window, k, base
        As in `screen`.
    progress, seed, n_jobs
        Likewise.

    Returns
    -------
    pandas.DataFrame
        Mutual information, with a row for each lag and a column for each column that `screen`
        scores. ``attrs`` holds "target" and "base".

    See Also
    --------
    screen : With `lags`, each column's best lag and its p-value.
    plot_lags : Draws this table.

    Examples
    --------
    >>> import numpy as np
    >>> import orbitmi as om
    >>> x, noise = np.random.default_rng(0).normal(size=(2, 1000))
    >>> int(om.lag_profile({"x": x}, np.roll(x, 3) + noise, lags=10)["x"].idxmax())
    3
    """
    unit, measure = nats_per_unit(base), Measure.check(method, checked_lags(lags))
    if target is None:
        raise ValueError("target is None; name a column")
    study = Study.open(
        data,
        Settings.check(k, seed, n_jobs, rows, window),
        target=target,
        given=given,
        groups=groups,
        categorical=categorical,
        continuous=continuous,
        exclude=exclude,
        missing=missing,
        duplicates="keep",
    )
    study.check_target()
    parts = map_batches(partial(_profile_batch, measure=measure), study, progress)
    profiles = {position: mi / unit for part in parts for position, mi in part.items()}
    frame = pd.DataFrame(profiles, index=pd.Index(np.array(measure.lags), name="lag"))
    frame.columns = pd.Index([study.table.names[p] for p in profiles], tupleize_cols=False)
    names = [source.name for source in study.targets]
    frame.attrs = {
        "target": names[0] if len(names) == 1 else ", ".join(map(str, names)),
        "base": base,
    }
    return frame


def _profile_batch(study: Study, positions: Sequence[int], measure: Measure) -> dict[int, Floats]:
    features = dict(zip(positions, study.features(positions), strict=True))
    scored = {position: feature for position, feature in features.items() if feature.scored}
    if not scored:
        return {}
    parts = [part for f in scored.values() for part in (f.column, f.gaps) if part is not None]
    found = iter(measure.profile(study, parts))
    profiles = {}
    for position, feature in scored.items():
        profiles[position] = next(found)
        if feature.gaps is not None:
            present = 1 - feature.column.missing / feature.column.rows
            profiles[position] = next(found) + present * np.nan_to_num(profiles[position])
    return profiles
