"""Conditions"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
lazy from causallearn.search.ConstraintBased.PC import pc

import orbitmi as om
from bench import data, peers
from bench.apart import apart
from bench.report import Run
from bench.timing import Race


@apart("tigramite", "numba")
def _tigramite_default(x: Any, y: Any, z: Any) -> float:
    from tigramite.independence_tests.cmiknn import CMIknn

    cmi = CMIknn(sig_samples=50, workers=1)
    return float(cmi.run_test_raw(x[:, None], y[:, None], z[:, None])[1])


def _adapter_default(x: Any, y: Any, z: Any) -> float:
    cmi = om.tigramite.CMIknn(sig_samples=50, workers=1)
    return float(cmi.run_test_raw(x[:, None], y[:, None], z[:, None])[1])


def races(run: Run) -> Iterator[Race]:
    def table_with(rng: Generator, labels: bool) -> tuple[Any, Any, Any]:
        columns, target = data.curved_table(rng)
        z = columns[:, 0] + rng.normal(size=len(target))
        return columns, target, np.digitize(z, [-1.2, -0.4, 0.4, 1.2]) if labels else z

    for condition, labels, slower in (("one number", False, 8), ("a 5-level label", True, 3)):
        yield Race(
            f"`screen` of T given {condition}",
            partial(table_with, labels=labels),
            lambda columns, target, z: om.screen(columns, target, given=z),
            "plain `screen`",
            lambda columns, target, _: om.screen(columns, target),
            1 / slower,
        )
    yield Race(
        "`independence_test`, n = 100,000",
        partial(data.gaussian, n=100_000, rho=0.0),
        om.independence_test,
        "`mutual_info`",
        om.mutual_info,
        1 / 4,
    )
    yield Race(
        "`independence_test` given one column, n = 2,000",
        partial(data.chain, n=2000),
        om.independence_test,
        "tigramite, k = 10, 200 permutations",
        peers.tigramite_test,
        500,
    )
    yield Race(
        "`tigramite.CMIknn` at its default `knn=0.2`, n = 2,000, 50 permutations",
        partial(data.chain, n=2000),
        _adapter_default,
        "tigramite",
        _tigramite_default,
        15,
    )

    def search(table: Any, test: str) -> object:
        om.causallearn.register()
        return pc(table, indep_test=test, show_progress=False)

    yield Race(
        "causal-learn's `pc` with `orbitmi_knn`, 1,000 × 5",
        lambda rng: (np.tanh(rng.normal(size=(1000, 5)).cumsum(axis=1)),),
        partial(search, test="orbitmi_knn"),
        "its `kci`",
        partial(search, test="kci"),
        150,
    )
