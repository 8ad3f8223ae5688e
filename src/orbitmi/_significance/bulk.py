"""What `DependenceTest` finds for complete, ordered columns on independent rows, a tile at once."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from orbitmi._columns.values import Floats
from orbitmi._significance import tails

# Up to here, sums of products of ranks are exact in any order. Beyond it, the cost of asking the
# test about each pair no longer shows.
MOST_ROWS = 2**17


class Ranks(NamedTuple):
    """Twice the mid-ranks about their mean, a row for each column, and their moments."""

    values: Floats
    squares: Floats
    skew: Floats
    kurtosis: Floats  # in excess of the normal

    @classmethod
    def of(cls, mid_ranks: Floats) -> Ranks:
        size = mid_ranks.shape[1]
        values = np.nan_to_num(2 * mid_ranks - (size + 1), copy=False)
        square = values * values
        total = np.maximum(square.sum(axis=1), 1)
        skew = np.einsum("it,it->i", square, values) * np.sqrt(size) / total**1.5
        return cls(values, total, skew, np.einsum("it,it->i", square, square) * size / total**2 - 3)


def product_skew(skews: Floats, kurtoses: Floats, rows: Any) -> Floats:
    """The skewness of a gamma tail that is as heavy as a correlation's over permutations.

    It takes the products of the two columns' moments, the first with the correlation's sign.
    """
    excess: Floats = np.maximum(kurtoses - 6, 0)
    by_kurtosis: Floats = (excess / (1.5 * rows)) ** 0.5
    by_skew: Floats = skews / rows**0.5
    return np.maximum(by_skew, by_kurtosis)


def least_pvalues(
    estimates: NDArray[np.void], x: Ranks, y: Ranks, level: float
) -> tuple[Floats, NDArray[np.bool_]]:
    """Each pair's p-value, or 1 if above `level`; and where it is only a lower bound.

    It is one where the estimate's null is rough, since the test then draws permutations too.
    """
    rows = x.values.shape[1]
    # Past one standard deviation, a gamma tail is heavier than the normal one.
    least = -special.ndtri(level / 2) if level < 0.25 else -np.inf

    by_information = np.ones(estimates.shape)
    value, sd = estimates["value"], estimates["null_sd"]
    near = np.nonzero((sd > 0) & (value >= least * np.maximum(sd, 1e-300)))
    by_information[near] = tails.gamma_tail(value[near] / sd[near], estimates["null_skew"][near])

    by_rank = np.ones(estimates.shape)
    z = (x.values @ y.values.T) * np.sqrt((rows - 1) / np.outer(x.squares, y.squares))
    i, j = np.nonzero(np.abs(z) >= least)
    skews = np.sign(z[i, j]) * x.skew[i] * y.skew[j]
    skew = product_skew(skews, x.kurtosis[i] * y.kurtosis[j], rows)
    by_rank[i, j] = 2 * tails.gamma_tail(np.abs(z[i, j]), skew)

    pvalue = np.minimum(2 * np.minimum(by_information, by_rank), 1)
    return pvalue, estimates["null_is_rough"] & (by_information < by_rank)
