"""All pairs"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

import orbitmi as om
from bench import peers
from bench.apart import apart
from bench.networks import genes
from bench.report import Run
from bench.timing import Race


def recording(rng: Generator, n: int = 20_000) -> tuple[Any, Any]:
    """100 calcium-like traces and 5 slow behaviours. Each of the first 20 follows one of those."""
    behaviour = lfilter([0.14], [1, -0.99], rng.normal(size=(n, 5)), axis=0)
    rate = np.full((n, 100), 0.01)
    rate[:, :20] *= np.exp(np.tile(behaviour, 4))
    calcium = lfilter([1], [1, -0.95], rng.random((n, 100)) < rate, axis=0)
    return calcium + 0.05 * rng.normal(size=calcium.shape), behaviour


@apart("driada", python="3.13")
def driada_fft(cells: Any, behaviour: Any) -> Any:
    """Its engine alone, without the objects and the fitted tails of its pipeline."""
    import numpy as np
    from driada.information.gcmi import copnorm
    from driada.information.info_fft import compute_mi_batch_fft

    shifts = np.r_[0, np.random.default_rng(0).integers(1, len(cells), 1000)]
    xs, ys = ([copnorm(column).ravel() for column in table.T] for table in (cells, behaviour))
    mi = np.array([[compute_mi_batch_fft(x, y, shifts) for y in ys] for x in xs])
    return (mi >= mi[..., :1]).mean(axis=-1).tolist()


@apart("driada", python="3.13")
def driada_scan(cells: Any, behaviour: Any) -> Any:
    """The same through the call that its pipeline makes, with the series' objects built first."""
    import numpy as np
    from driada.information.info_base import TimeSeries
    from driada.intense.intense_base import scan_pairs

    xs, ys = ([TimeSeries(column, discrete=False) for column in t.T] for t in (cells, behaviour))
    for number, series in enumerate([*xs, *ys]):
        series.name = str(number)
    delays = np.zeros((len(xs), len(ys)), int)
    _, mi = scan_pairs(xs, ys, "mi", 1000, delays, seed=0, enable_progressbar=False, engine="fft")
    return (mi >= mi[..., :1]).mean(axis=-1).tolist()


def races(run: Run) -> Iterator[Race]:
    copula = partial(om.network, method="copula")
    job = "copula `network`, 100 × 5 series of 20,000, with p-values"
    yield Race(job, recording, copula, "DRIADA's `scan_pairs`", driada_scan, 5)
    lagged = partial(copula, lags=range(-100, 101))
    for name, call in (("the same", copula), ("the same, 201 lags", lagged)):
        yield Race(f"copula `network`, {name}", recording, call, "its bare FFT routine", driada_fft)
    table = partial(genes, columns=2000)
    for name, call in (("mutual_info_matrix", om.mutual_info_matrix), ("network", om.network)):
        job = f"all pairs, `{name}`, 500 × 2,000"
        yield Race(job, table, call, "scikit-learn", peers.sklearn_matrix, 300)
