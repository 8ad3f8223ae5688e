"""Other tools, each called as its users would, with k = 5 and on one thread."""

import functools
import shutil
import subprocess
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import cKDTree
from scipy.special import digamma
from sklearn.feature_selection import mutual_info_classif, mutual_info_regression
lazy import arbital
lazy import ennemi
lazy import npeet_plus

from bench.apart import apart
from bench.data import Array
from bench.report import scratch
from bench.timing import MissingPeerError, Reported

_TIMED_PAIRS = 60


def sklearn_pair(x: Array, y: Array, k: int = 5) -> float:
    return float(sklearn_table(x[:, None], y, k)[0])


def sklearn_table(table: Any, y: Array, k: int = 5) -> Array:
    return mutual_info_regression(table, y, n_neighbors=k, random_state=0)


def sklearn_labels(table: Array, y: Array) -> Array:
    return mutual_info_classif(table, y, n_neighbors=5, random_state=0)


def sklearn_matrix(table: Array) -> Reported:
    """Scaled up from a sample of the pairs, since all of them would take minutes."""
    first, second = np.triu_indices(table.shape[1], 1)
    sample = np.random.default_rng(0).choice(first.size, _TIMED_PAIRS)
    start = time.perf_counter()
    for pair in sample:
        sklearn_pair(table[:, first[pair]], table[:, second[pair]])
    return Reported((time.perf_counter() - start) * first.size / _TIMED_PAIRS)


def sklearn_frame(frame: pd.DataFrame, target: str) -> Array:
    """It takes neither text nor missing values, so those are coded and filled first."""
    labels = [not pd.api.types.is_numeric_dtype(dtype) for dtype in frame.dtypes]
    coded = frame.assign(**{name: frame[name].factorize()[0] for name in frame.columns[labels]})
    coded = coded.fillna(coded.median())
    discrete = np.delete(labels, frame.columns.get_loc(target))
    return mutual_info_regression(
        coded.drop(columns=target), coded[target], discrete_features=discrete, n_neighbors=5
    )


def ennemi_mi(x: Array, y: Array, z: Array | None = None) -> float:
    return float(ennemi.estimate_mi(y, x, k=5, cond=z, max_threads=1).item())


def ennemi_entropy(x: Array) -> float:
    return float(ennemi.estimate_entropy(x, k=5))


def ckdtree_blocks(x: Array, y: Array) -> float:
    joint = np.hstack([x, y])
    radius = np.nextafter(cKDTree(joint).query(joint, [6], p=np.inf)[0][:, 0], 0)
    counts = [cKDTree(v).query_ball_point(v, radius, p=np.inf, return_length=True) for v in (x, y)]
    return float(digamma(5) + digamma(len(x)) - digamma(counts).sum(axis=0).mean())


def npeet_lnc(x: Array, y: Array) -> float:
    return float(npeet_plus.mi(x.reshape(len(x), -1), y[:, None], k=5, base=np.e, alpha=0.25))


@apart("tigramite", "numba")
def tigramite_test(x: Array, y: Array, z: Array) -> float:
    from tigramite.independence_tests.cmiknn import CMIknn

    cmi = CMIknn(knn=10, sig_samples=200, workers=1)
    return float(cmi.run_test_raw(x[:, None], y[:, None], z[:, None])[1])


def arbital_orbits(frame: pd.DataFrame, target: str) -> object:
    return arbital.orbits(frame, target)


def _reported(command: list[Any], table: Array) -> Reported:
    """Run a program on a file of columns. It prints its seconds, without the reading."""
    path = scratch() / "columns.f64"
    table.T.tofile(path)
    arguments = [*map(str, command), str(path), *map(str, table.shape)]
    done = subprocess.run(arguments, check=True, capture_output=True, text=True)
    return Reported(float(done.stdout.split()[0]))


def bnlearn_hartemink(table: Array) -> Reported:
    if shutil.which("Rscript") is None:
        raise MissingPeerError("bnlearn needs Rscript on the PATH")
    return _reported(["Rscript", Path(__file__).with_name("hartemink.R")], table)


def praznik_scores(table: Array, classes: Array) -> Reported:
    if shutil.which("Rscript") is None:
        raise MissingPeerError("praznik needs Rscript on the PATH")
    columns = np.column_stack([table, classes]).astype(np.float64)
    return _reported(["Rscript", Path(__file__).with_name("praznik.R")], columns)


@functools.cache
def _nanoflann_program() -> Path:
    build = scratch() / "nanoflann"
    source = Path(__file__).with_name("nanoflann")
    try:
        for step in (["-S", source, "-B", build], ["--build", build]):
            subprocess.run(["cmake", *step], check=True, capture_output=True)
    except OSError, subprocess.CalledProcessError:
        raise MissingPeerError("needs CMake and nanoflann's header") from None
    return build / "ksg"


def nanoflann_ksg(x: Array, y: Array) -> Reported:
    return _reported([_nanoflann_program()], np.column_stack([x, y]))
