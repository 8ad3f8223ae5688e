"""Mutual information, and its scale of correlations."""

import math
from collections.abc import Sequence
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd

from orbitmi._choices import (
    BinRule,
    Duplicates,
    EstimatorMethod,
    NanPolicy,
    RowOrder,
    TransformName,
    Window,
)
from orbitmi._columns.inputs import (
    Discrete,
    Variable,
)
from orbitmi._columns.values import Floats
from orbitmi._estimators.problem import pose
from orbitmi._options import nats_per_unit


def mutual_info(
    x: Variable,
    y: Variable,
    given: Variable | None = None,
    *,
    k: int | None = None,
    method: EstimatorMethod = "auto",
    transform: TransformName = "auto",
    discrete: Discrete | None = None,
    bins: int | BinRule | None = None,
    alpha: float | Literal["auto"] = "auto",
    rows: RowOrder = "auto",
    groups: Variable | None = None,
    window: Window = "auto",
    duplicates: Duplicates | None = None,
    base: float = math.e,
    nan_policy: NanPolicy = "raise",
    seed: int = 0,
    n_jobs: int | None = None,
) -> float:
    """Estimate the mutual information of x and y, or their conditional one.

    Parameters
    ----------
    x, y, given : array, list, Series or data frame, of shape (n,) or (n, d)
        Numbers, dates, labels or a mix. Rows are matched by position; pandas indexes must agree.
    k : int, optional
        Neighbours: 5, or for LNC 10 or twice the number of columns.
    method : {"auto", "ksg1", "ksg2", "lnc", "copula", "plugin", "binned"}
        "auto" is KSG-1 with labels as strata, and for labels alone the plug-in value less its
        chance part. With several columns in x or y, or four or more continuous conditions, it
        first finds the few summaries that matter. "ksg1" and "ksg2" are the textbook formulas,
        and "lnc" corrects the second for very strong dependence. "copula" is the Gaussian formula
        on normal scores, which is steadier and faster but sees only monotone links. "plugin"
        counts equal values, and "binned" bins.
    transform : {"auto", "rank", "standardize", "none"}
        "auto" is "rank", but raw values for LNC.
    discrete : bool, str, sequence or dict, optional
        Which numbers are levels: all or none; the arguments named, as in ``"y"``; or a flag for
        each argument or each column. By default those with few, well-filled values.
    bins : int or str, optional
        For "binned", a number of equal-width bins or a rule of ``numpy.histogram``. By default
        equal-frequency bins.
    alpha : float or "auto"
        LNC's threshold.
    rows : {"auto", "independent", "series"}
        Whether the order of the rows carries dependence, as in a time series. "auto" looks.
    groups : array, list or Series, optional
        The subject, firm or trial of each row. Groups are independent, rows within one are not.
    window : int or "auto"
        Rows this close in order, within a group, are not each other's neighbours (the Theiler
        window); 0 for none. "auto" is what a series needs, or with ten or more `groups` a row's
        whole group. For "ksg1", "ksg2" and "lnc" it is 0.
    duplicates : {"drop", "keep"}, optional
        Rows that repeat the same measurements of x and y make them look dependent. "drop" counts
        each once, unless rounding or a smooth function explains them. By default method="auto"
        does so and warns, and the other methods keep them.
    base : float
        e for nats, 2 for bits.
    nan_policy : {"raise", "omit"}
        "omit" leaves out the rows with a missing value.
    seed : int
        Decides how ties are broken.
    n_jobs : int, optional
        Threads; by default the CPUs that the process may use. The result does not depend on it.

    Returns
    -------
    float
        Not clipped, so independent columns scatter around 0.

    See Also
    --------
    mutual_info_interval : The estimate with a confidence interval.
    independence_test : Whether it is more than chance.
    screen : One estimate and test for each column of a table.
    pointwise_mutual_info : What each row adds to it.
    linfoot : The estimate on the scale of a correlation.

    References
    ----------
    Kraskov, Stögbauer and Grassberger (2004). Estimating mutual information. Physical Review E 69,
    066138. https://doi.org/10.1103/PhysRevE.69.066138

    Frenzel and Pompe (2007). Partial mutual information for coupling analysis of multivariate time
    series. Physical Review Letters 99, 204101. https://doi.org/10.1103/PhysRevLett.99.204101

    Ross (2014). Mutual information between discrete and continuous data sets. PLoS ONE 9, e87357.
    https://doi.org/10.1371/journal.pone.0087357

    Ince and others (2017). A statistical framework for neuroimaging data analysis based on mutual
    information estimated via a Gaussian copula. Human Brain Mapping 38, 1541-1573.
    https://doi.org/10.1002/hbm.23471

    Examples
    --------
    >>> import numpy as np
    >>> import orbitmi as om
    >>> x, noise = np.random.default_rng(0).normal(size=(2, 100_000))
    >>> round(om.mutual_info(x, x + noise, base=2), 1)
    0.5
    """
    unit = nats_per_unit(base)
    problem = pose(
        x,
        y,
        given,
        k=k,
        method=method,
        transform=transform,
        discrete=discrete,
        bins=bins,
        alpha=alpha,
        nan_policy=nan_policy,
        seed=seed,
        n_jobs=n_jobs,
        rows=rows,
        groups=groups,
        window=window,
        duplicates=duplicates,
    )
    return problem.estimate() / unit


@overload
def linfoot(mi: float) -> float: ...
@overload
def linfoot[Labelled: (pd.Series, pd.DataFrame)](mi: Labelled) -> Labelled: ...
@overload
def linfoot(mi: Sequence[float] | NDArray[Any]) -> Floats: ...
def linfoot(mi: Any) -> Any:
    """Put mutual information in nats on the scale of a correlation: sqrt(1 - exp(-2 mi)).

    For a Gaussian pair this is the absolute correlation.

    Parameters
    ----------
    mi : float, array, Series or data frame
        In nats. Negative estimates give 0.

    Returns
    -------
    float, array, Series or data frame
        From 0 to 1, in the shape of `mi`.

    See Also
    --------
    mutual_info : The estimate in nats.
    screen : Reports this scale as `r_info`.

    References
    ----------
    Linfoot (1957). An informational measure of correlation. Information and Control 1, 85-89.
    https://doi.org/10.1016/S0019-9958(57)90116-X

    Examples
    --------
    >>> import orbitmi as om
    >>> round(om.linfoot(0.51), 2)
    0.8
    """
    try:
        r = np.sqrt(0.0 - np.expm1(-2.0 * np.maximum(mi, 0.0)))
    except TypeError:
        raise TypeError(f"mi must be numbers, not {type(mi).__name__}") from None
    return float(r) if np.ndim(r) == 0 else r
