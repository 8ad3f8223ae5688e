"""p-values that reach beyond what a few hundred permutations can count."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from orbitmi._columns.values import Floats

_LEAST_SKEW = 1e-3


def _gamma_shape(skew: Any) -> Floats:
    least: Floats = np.maximum(skew, _LEAST_SKEW)
    return 4 / least**2


def gamma_tail(z: Any, skew: Any) -> Floats:
    """P(Z > z) for a gamma distribution with mean 0, variance 1 and this skewness."""
    shape = _gamma_shape(skew)
    place: Floats = shape + z * shape**0.5
    return np.asarray(special.gammaincc(shape, place.clip(0)))


def gamma_quantile(probability: float, skew: Any) -> Floats:
    shape = _gamma_shape(skew)
    return np.asarray((special.gammaincinv(shape, probability) - shape) / np.sqrt(shape))


def exceedances(draws: Floats, statistic: Any) -> Any:
    """Counts along the last axis. Equal tables may differ by rounding, and must count."""
    least = statistic - 1e-10 * np.abs(statistic) - 1e-14
    return (draws >= np.expand_dims(least, -1)).sum(axis=-1)


def moment_pvalues(estimates: NDArray[np.void]) -> Floats:
    """From the null moments that come with unconditional estimates."""
    sd: Floats = estimates["null_sd"].copy()
    flat = ~(sd > 0)
    sd[flat] = 1
    pvalues = gamma_tail(estimates["value"] / sd, estimates["null_skew"])
    pvalues[flat] = 1
    return pvalues


def fitted_pvalues(draws: Floats, statistics: Floats, least_skew: float = 0.0) -> Floats:
    """Counted where many draws exceed the statistic, and otherwise from the draws' moments."""
    count = draws.shape[1]
    exceeded = exceedances(draws, statistics)
    counted = (1 + exceeded) / (1 + count)
    mean, sd = draws.mean(axis=1), draws.std(axis=1, ddof=1)
    varies = sd > 1e-12
    sd = np.where(varies, sd, 1)
    # Student's t allows for the error in the mean and sd, and the skewness is rounded up by its
    # own standard error, where there are enough draws to know it at all.
    skew = (((draws - mean[:, None]) / sd[:, None]) ** 3).mean(axis=1)
    skew = np.maximum(skew, least_skew) + min(np.sqrt(6 / count), 0.3)
    z = (statistics - mean) / (sd * np.sqrt(1 + 1 / count))
    normal = -special.ndtri(np.maximum(gamma_tail(z, skew), 1e-300))
    fitted = np.maximum(special.stdtr(count - 1, -normal), exceeded / (1 + count))
    return np.asarray(np.where(varies & (exceeded < 10), fitted, counted))


def rank_pvalues(correlations: NDArray[np.void]) -> Floats:
    """Spearman's two-sided test or Kruskal and Wallis's; NaN where neither applies."""
    statistic, df = correlations["rank_statistic"], correlations["rank_df"]
    skewed = np.minimum(2 * gamma_tail(np.sqrt(statistic), correlations["rank_skew"]), 1)
    pvalues = np.where(df == 1, skewed, np.nan)
    pvalues[df > 1] = special.chdtrc(df[df > 1], statistic[df > 1])
    return pvalues


def pearson_pvalues(correlations: NDArray[np.void], rows: Any) -> Floats:
    """One joint outlier can make Pearson's correlation anything, but not the clipped one."""
    least: Floats = np.minimum(correlations["pearson"] ** 2, correlations["clipped_pearson"] ** 2)
    return np.asarray(special.erfc((least * (rows - 1.0).clip(0) / 2) ** 0.5))


def qvalues(pvalues: Floats) -> Floats:
    """Benjamini and Hochberg's. scipy.stats has them too, but takes a second to import."""
    order = np.argsort(pvalues)[::-1]
    scaled = pvalues[order] * pvalues.size / np.arange(pvalues.size, 0, -1)
    adjusted = np.empty_like(pvalues)
    adjusted[order] = np.minimum.accumulate(scaled)
    return np.maximum(adjusted, pvalues)
