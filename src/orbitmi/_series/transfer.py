"""Transfer entropy and information storage: mutual information between a series and the past."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from orbitmi import _core
from orbitmi._choices import BinRule, EstimatorMethod, NanPolicy, RowOrder, TransformName, Window
from orbitmi._columns.arguments import Split, check_complete, read_arguments
from orbitmi._columns.inputs import Discrete, Variable
from orbitmi._estimators.information import mutual_info
from orbitmi._options import integer
from orbitmi._series.lags import Alignment
lazy from orbitmi._significance.independence import IndependenceResult, independence_test

# For each of x, y and given: the arguments that make it up, and the lags of each.
type Embedding = Mapping[str, Mapping[str, Sequence[int]]]


def transfer_entropy(
    source: Variable,
    target: Variable,
    given: Variable | None = None,
    *,
    history: int = 1,
    source_history: int | None = None,
    delay: int = 1,
    k: int | None = None,
    method: EstimatorMethod = "auto",
    transform: TransformName = "auto",
    discrete: Discrete | None = None,
    bins: int | BinRule | None = None,
    rows: RowOrder = "auto",
    groups: Variable | None = None,
    window: Window = "auto",
    base: float = math.e,
    nan_policy: NanPolicy = "raise",
    seed: int = 0,
    n_jobs: int | None = None,
) -> float:
    """Estimate what the source's past tells about the target, beyond the target's own past.

    Parameters
    ----------
    source, target : array, list, Series or data frame, of shape (n,) or (n, d)
        Series with a row for each step in time: numbers, labels or a mix.
    given : array, list, Series or data frame, optional
        Other series, such as a common driver. Their past is held fixed, at the lags of both the
        target and the source.
    history : int
        How many of the target's past rows to hold fixed.
    source_history : int, optional
        How many of the source's rows to use; by default `history`.
    delay : int
        How many rows the newest of those lies before the target. 0 is the same row.
    k, method, transform, discrete, bins, rows
        As in `mutual_info`. `discrete` names "source", "target" or "given".
    groups : array, list or Series, optional
        The trial or subject of each row. No lag crosses from one to another.
    window, base
        As in `mutual_info`.
    nan_policy : {"raise", "omit"}
        "omit" leaves out the steps that need a missing value. A gap keeps its place in time.
    seed, n_jobs
        As in `mutual_info`.

    Returns
    -------
    float
        Not clipped, so it scatters around 0 where nothing is transferred.

    See Also
    --------
    transfer_entropy_test : Whether it is more than chance.
    information_storage : What a series' own past tells about it.

    References
    ----------
    Schreiber (2000). Measuring information transfer. https://doi.org/10.1103/PhysRevLett.85.461

    Examples
    --------
    >>> import numpy as np
    >>> import orbitmi as om
    >>> x, noise = np.random.default_rng(0).normal(size=(2, 20_000))
    >>> y = np.roll(x, 1) + noise
    >>> round(om.transfer_entropy(x, y, base=2), 1), abs(round(om.transfer_entropy(y, x), 1))
    (0.5, 0.0)
    """
    series = {"source": source, "target": target, "given": given, "groups": groups}
    return mutual_info(
        **_embed(series, _transfer(history, source_history, delay), discrete, nan_policy),
        k=k,
        method=method,
        transform=transform,
        bins=bins,
        rows=rows,
        window=window,
        base=base,
        seed=seed,
        n_jobs=n_jobs,
    )


def transfer_entropy_test(
    source: Variable,
    target: Variable,
    given: Variable | None = None,
    *,
    history: int = 1,
    source_history: int | None = None,
    delay: int = 1,
    k: int | None = None,
    discrete: Discrete | None = None,
    rows: RowOrder = "auto",
    groups: Variable | None = None,
    window: Window = "auto",
    base: float = math.e,
    nan_policy: NanPolicy = "raise",
    seed: int = 0,
    n_jobs: int | None = None,
) -> IndependenceResult:
    """Test whether the source's past tells about the target, beyond the target's own past.

    This is `independence_test` on the lagged series, so it allows for their memory.

    Parameters
    ----------
    source, target, given, history, source_history, delay, k, discrete, rows, groups, window
        As in `transfer_entropy`.
    base, nan_policy, seed, n_jobs
        Likewise.

    Returns
    -------
    IndependenceResult
        Its `statistic` is the transfer entropy.

    See Also
    --------
    transfer_entropy : The estimate alone.

    Examples
    --------
    >>> import numpy as np
    >>> import orbitmi as om
    >>> x, noise = np.random.default_rng(0).normal(size=(2, 1000))
    >>> y = np.roll(x, 1) + noise
    >>> om.transfer_entropy_test(x, y).pvalue < 0.001 < om.transfer_entropy_test(y, x).pvalue
    True
    """
    series = {"source": source, "target": target, "given": given, "groups": groups}
    return independence_test(
        **_embed(series, _transfer(history, source_history, delay), discrete, nan_policy),
        k=k,
        rows=rows,
        window=window,
        base=base,
        seed=seed,
        n_jobs=n_jobs,
    )


def information_storage(
    x: Variable,
    *,
    history: int = 1,
    k: int | None = None,
    method: EstimatorMethod = "auto",
    transform: TransformName = "auto",
    discrete: Discrete | None = None,
    bins: int | BinRule | None = None,
    rows: RowOrder = "auto",
    groups: Variable | None = None,
    window: Window = "auto",
    base: float = math.e,
    nan_policy: NanPolicy = "raise",
    seed: int = 0,
    n_jobs: int | None = None,
) -> float:
    """Estimate what a series' own past tells about its next value.

    Parameters
    ----------
    x : array, list, Series or data frame, of shape (n,) or (n, d)
        A series with a row for each step in time.
    history : int
        How many past rows to use.
    k, method, transform, discrete, bins, rows, groups, window, base, nan_policy, seed, n_jobs
        As in `transfer_entropy`.

    Returns
    -------
    float
        The active information storage. Not clipped, so it scatters around 0 without memory.

    See Also
    --------
    transfer_entropy : What another series' past adds to this.

    References
    ----------
    Lizier, Prokopenko and Zomaya (2012). Local measures of information storage in complex
    distributed computation. https://doi.org/10.1016/j.ins.2012.04.016

    Examples
    --------
    >>> import numpy as np
    >>> import orbitmi as om
    >>> noise = np.random.default_rng(0).normal(size=20_001)
    >>> round(om.information_storage(noise[1:] + noise[:-1], base=2), 1)
    0.2
    """
    embedding: dict[str, dict[str, Sequence[int]]] = {
        "x": {"x": _past("history", history, 1)},
        "y": {"x": [0]},
    }
    return mutual_info(
        **_embed({"x": x, "groups": groups}, embedding, discrete, nan_policy),
        k=k,
        method=method,
        transform=transform,
        bins=bins,
        rows=rows,
        window=window,
        base=base,
        seed=seed,
        n_jobs=n_jobs,
    )


def _past(name: str, length: int, newest: int) -> range:
    return range(newest, newest + integer(name, length, 1, _core.MAX_DIMS - 1))


def _transfer(history: int, source_history: int | None, delay: int) -> Embedding:
    own = _past("history", history, 1)
    length = history if source_history is None else source_history
    other = _past("source_history", length, integer("delay", delay, 0, _core.MAX_ROWS))
    return {
        "x": {"source": other},
        "y": {"target": [0]},
        "given": {"target": own, "given": sorted({*own, *other})},
    }


def _embed(
    series: Mapping[str, Variable | None],
    embedding: Embedding,
    discrete: Discrete | None,
    nan_policy: NanPolicy,
) -> dict[str, Any]:
    """The keywords that put the lagged columns to `mutual_info` or `independence_test`."""
    # A row with a gap must stay until the lags are taken, or time would close up over it.
    arguments = read_arguments(series, discrete, "raise")
    if nan_policy == "raise":
        for argument in arguments:
            check_complete(argument.values)
    columns = {
        role: [(a, lag) for a in arguments for lag in parts.get(a.role, ())]
        for role, parts in embedding.items()
    }
    count = sum(map(len, columns.values()))
    if count > _core.MAX_DIMS:
        raise ValueError(
            f"the lags make {count:,} columns and the limit is {_core.MAX_DIMS}; lower history"
        )
    groups = next((a.values for a in arguments if a.role == "groups"), None)
    lags = sorted({lag for pairs in columns.values() for _, lag in pairs})
    alignment = Alignment.of(arguments[0].values.array.size, lags, groups and groups.array)
    lagged = {
        role: Split(
            [a.values._replace(array=alignment.shift(a.values.array, lag)) for a, lag in pairs]
        )
        for role, pairs in columns.items()
    }
    return {
        **lagged,
        "groups": groups and alignment.shift(groups.array, 0).astype(np.int64),
        "discrete": {role: [a.discrete for a, _ in pairs] for role, pairs in columns.items()},
        "nan_policy": nan_policy,
        "duplicates": "keep",
    }
