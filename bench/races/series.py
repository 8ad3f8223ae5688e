"""Series"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

import orbitmi as om
from bench.apart import apart
from bench.data import Array, Pair
from bench.report import Run
from bench.series import autoregressive
from bench.timing import Race

_LAGS = range(1, 51)


def _driven(rng: Generator, n: int) -> Pair:
    """y follows x one step later."""
    x = autoregressive(rng, n, 0.5)
    return x, lfilter([1], [1, -0.5], rng.normal(size=n) + 0.5 * np.roll(x, 1))


@apart("idtxl-uv", "scikit-learn", python="3.13")
def _idtxl(x: Array, y: Array, history: int) -> float:
    import numpy as np
    from idtxl.estimators_python import PythonKraskovCMI

    source, past = (np.lib.stride_tricks.sliding_window_view(v[:-1], history) for v in (x, y))
    estimator = PythonKraskovCMI({"kraskov_k": 5, "num_threads": 1})
    return float(estimator.estimate(source.copy(), y[history:, None].copy(), past.copy()))


@apart("idtxl-uv", python="3.13")
def _jidt_test(x: Array, y: Array) -> float:
    from idtxl.estimators_jidt import JidtKraskovTE

    estimator = JidtKraskovTE({"history_target": 1, "kraskov_k": 5, "num_threads": 1})
    estimator.estimate(x, y)
    return float(estimator.calc.computeSignificance(200).pValue)


@apart("ennemi", python="3.13")
def _ennemi_lags(x: Array, y: Array, lags: list[int]) -> int:
    import ennemi

    return lags[int(ennemi.estimate_mi(y, x, lag=lags, k=5, max_threads=1).argmax())]


def races(run: Run) -> Iterator[Race]:
    long = partial(_driven, n=100_000)
    for history, target in ((1, 100), (3, 50)):
        yield Race(
            f"transfer entropy, n = 100,000, history {history}",
            long,
            partial(om.transfer_entropy, history=history, n_jobs=1),
            "IDTxl",
            partial(_idtxl, history=history),
            target,
        )
    yield Race(
        "transfer entropy test, n = 5,000",
        partial(_driven, n=5000),
        partial(om.transfer_entropy_test, n_jobs=1),
        "JIDT with 200 surrogates",
        _jidt_test,
        200,
    )
    yield Race(
        "50 lags, n = 100,000",
        long,
        lambda x, y: om.screen({"x": x}, y, lags=_LAGS, n_jobs=1),
        "ennemi",
        partial(_ennemi_lags, lags=list(_LAGS)),
        250,
    )
