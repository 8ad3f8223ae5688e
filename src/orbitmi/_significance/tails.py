"""p-values that reach beyond what a few hundred permutations can count."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from orbitmi import _core
from orbitmi._columns.job import Job
from orbitmi._columns.values import Floats
from orbitmi._options import Settings

# Smaller p-values than this change no decision, even among a million columns.
BEYOND_DOUBT = 1e-10
# Larger ones are not worth refining.
_UNPROMISING = 0.15
_ROUNDS = (8, 24, 64, 256)
# From this many rows, the last round would only settle effects of a few thousandths of a nat.
_LONG = 50_000
_LEAST_SKEW = 1e-3


def gamma_tail(z: Any, skew: Any) -> Floats:
    """P(Z > z) for a gamma distribution with mean 0, variance 1 and this skewness."""
    shape = 4 / np.maximum(skew, _LEAST_SKEW) ** 2
    return np.asarray(special.gammaincc(shape, np.maximum(shape + z * np.sqrt(shape), 0)))


def gamma_quantile(probability: float, skew: Any) -> Floats:
    shape = 4 / np.maximum(skew, _LEAST_SKEW) ** 2
    return np.asarray((special.gammaincinv(shape, probability) - shape) / np.sqrt(shape))


def exceedances(draws: Floats, statistic: Any) -> Any:
    """Counts along the last axis. Equal tables may differ by rounding, and must count."""
    least = statistic - 1e-10 * np.abs(statistic) - 1e-14
    return (draws >= np.expand_dims(least, -1)).sum(axis=-1)


def moment_pvalues(estimates: NDArray[np.void]) -> Floats:
    """From the null moments that come with unconditional estimates."""
    spread = estimates["null_sd"] > 0
    z = estimates["value"] / np.where(spread, estimates["null_sd"], 1)
    return np.where(spread, gamma_tail(z, estimates["null_skew"]), 1.0)


def _fitted_pvalues(draws: Floats, statistics: Floats) -> Floats:
    count = draws.shape[1]
    exceeded = exceedances(draws, statistics)
    counted = (1 + exceeded) / (1 + count)
    mean, sd = draws.mean(axis=1), draws.std(axis=1, ddof=1)
    varies = sd > 1e-12
    sd = np.where(varies, sd, 1)
    # Student's t allows for the error in the mean and sd, and the skewness is rounded up by its
    # own standard error, where there are enough draws to know it at all.
    skew = (((draws - mean[:, None]) / sd[:, None]) ** 3).mean(axis=1)
    skew = np.maximum(skew, 0) + min(np.sqrt(6 / count), 0.3)
    z = (statistics - mean) / (sd * np.sqrt(1 + 1 / count))
    normal = -special.ndtri(np.maximum(gamma_tail(z, skew), 1e-300))
    fitted = np.maximum(special.stdtr(count - 1, -normal), exceeded / (1 + count))
    return np.asarray(np.where(varies & (exceeded < 10), fitted, counted))


def permutation_pvalues(
    jobs: Sequence[Job],
    estimates: NDArray[np.void],
    settings: Settings,
    clear_below: float = BEYOND_DOUBT,
) -> Floats:
    """Permute in rounds, leaving each job as soon as its answer is clear."""
    statistics = estimates["value"]
    # Where a few rows carry the estimate, the draws may all miss the coincidence that moves it.
    least = np.where(estimates["null_is_rough"], moment_pvalues(estimates), 0)
    long = (estimates["rows"] >= _LONG) & ~estimates["null_is_rough"]
    most = np.where(long, _ROUNDS[-2], _ROUNDS[-1])
    pvalues = np.ones(len(jobs))
    active = np.arange(len(jobs))
    draws = np.empty((len(jobs), 0))
    for total in _ROUNDS:
        if active.size == 0:
            break
        more = null_draws(
            [jobs[i] for i in active.tolist()], settings, total - draws.shape[1], draws.shape[1]
        )
        draws = np.hstack([draws, more])
        found = np.maximum(_fitted_pvalues(draws, statistics[active]), least[active])
        pvalues[active] = found
        # A threshold far above the estimate's own p-value is as good as out of reach.
        hopeless = _UNPROMISING if total < 64 or clear_below == BEYOND_DOUBT else 10 * clear_below
        unclear = (found > clear_below) & (found < min(hopeless, _UNPROMISING))
        unclear &= total < most[active]
        active, draws = active[unclear], draws[unclear]
    return pvalues


def null_draws(jobs: Sequence[Job], settings: Settings, count: int, first: int = 0) -> Floats:
    """One row of draws for each job."""
    draws = _core.null_draws(
        jobs, settings.options(), settings.seed, first, count, 1, settings.threads
    )
    return draws.reshape(len(jobs), count)


def rank_pvalues(correlations: NDArray[np.void]) -> Floats:
    """Spearman's two-sided test or Kruskal and Wallis's; NaN where neither applies."""
    statistic, df = correlations["rank_statistic"], correlations["rank_df"]
    skewed = np.minimum(2 * gamma_tail(np.sqrt(statistic), correlations["rank_skew"]), 1)
    return np.where(df > 0, np.where(df == 1, skewed, special.chdtrc(df, statistic)), np.nan)


def screening_pvalues(
    jobs: Sequence[Job],
    estimates: NDArray[np.void],
    correlations: NDArray[np.void],
    settings: Settings,
) -> Floats:
    """Mutual information and a rank test together, by Bonferroni's inequality.

    A k-NN estimate is weak on faint monotone signals, which is where a rank test is strong.
    """
    by_rank, by_information = rank_pvalues(correlations), moment_pvalues(estimates)
    rough = estimates["null_is_rough"] & (by_information < _UNPROMISING)
    if jobs and jobs[0].given:
        by_information[:], rough[:] = 1, True
        # Strata of a continuous condition leave a little of its effect for the rank test to find.
        if not all(column.is_label for column in jobs[0].given):
            by_rank[:] = np.nan
    refine = np.flatnonzero(rough & (np.fmin(by_rank, by_information) > BEYOND_DOUBT))
    by_information[refine] = permutation_pvalues(
        [jobs[i] for i in refine.tolist()], estimates[refine], settings
    )
    both = np.minimum(2 * np.fmin(by_rank, by_information), 1)
    return np.where(np.isnan(by_rank), by_information, both)


def qvalues(pvalues: Floats) -> Floats:
    """Benjamini and Hochberg's. scipy.stats has them too, but takes a second to import."""
    order = np.argsort(pvalues)[::-1]
    scaled = pvalues[order] * pvalues.size / np.arange(pvalues.size, 0, -1)
    adjusted = np.empty_like(pvalues)
    adjusted[order] = np.minimum.accumulate(scaled)
    return np.maximum(adjusted, pvalues)


def is_significant(job: Job, estimate: np.void, settings: Settings, level: float) -> bool:
    """A conditional test that permutes only as long as it takes to decide."""
    value, sd = float(estimate["value"]), float(estimate["null_sd"])
    if not value > 0:
        return False
    # Past any bias of the estimator by many standard deviations.
    if sd > 0 and value > 0.05 + 10 * sd and not estimate["null_is_rough"]:
        return True
    return bool(permutation_pvalues([job], np.array([estimate]), settings, level)[0] <= level)
