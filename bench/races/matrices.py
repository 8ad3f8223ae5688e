"""Wide, sparse and label tables"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import sparse, stats

import orbitmi as om
from bench.data import Array, curved_table
from bench.peers import praznik_scores
from bench.report import Run
from bench.timing import Race

_ROWS, _COLUMNS, _STORED = 100_000, 1000, 100
_screen = partial(om.screen, n_jobs=1)


def _genotypes(rng: Generator) -> tuple[Array, Array]:
    """Each column has a frequency of its own, so no two tables share their margins."""
    cuts = (256 * rng.uniform(0.1, 0.5, 10_000)).astype(np.uint8)
    alleles = rng.integers(256, size=(2, 5000, 10_000), dtype=np.uint8) < cuts
    return alleles.sum(axis=0, dtype=np.int8), rng.integers(2, size=5000)


def _sparse(rng: Generator, counts: bool, classes: bool) -> tuple[Any, ...]:
    """A sparse matrix and its target, and a dense table of as many values."""

    def table(rows: int) -> tuple[Array, Array]:
        shape = (_STORED, _COLUMNS)
        values = 1 + rng.poisson(1, shape) if counts else rng.normal(size=shape)
        return values, rng.integers(2, size=rows) if classes else rng.normal(size=rows)

    values, target = table(_ROWS)
    rows = np.concatenate([rng.choice(_ROWS, _STORED, replace=False) for _ in range(_COLUMNS)])
    columns = np.repeat(np.arange(_COLUMNS), _STORED)
    matrix = sparse.csc_array((values.T.ravel(), (rows, columns)), (_ROWS, _COLUMNS))
    return (matrix, target), table(_STORED)


def races(run: Run) -> Iterator[Race]:
    job = "`screen`, 5,000 × 10,000 three-level int8, two classes"
    yield Race(job, _genotypes, _screen, "praznik's miScores", praznik_scores, 2)
    for counts in (False, True):
        for classes in (False, True):
            yield Race(
                f"`screen`, sparse 100,000 × 1,000 with 100 {'counts' if counts else 'floats'}"
                f" a column, {'two classes' if classes else 'continuous target'}",
                partial(_sparse, counts=counts, classes=classes),
                lambda stored, _: _screen(*stored),
                "a dense 100 × 1,000 table",
                lambda _, dense: _screen(*dense),
                1 / 3,
            )
    yield Race(
        "χ², 6 × 6 levels, n = 100,000",
        lambda rng: tuple(rng.integers(0, 6, size=(2, 100_000))),
        partial(om.independence_test, method="chi2"),
        "SciPy",
        lambda x, y: stats.chi2_contingency(stats.contingency.crosstab(x, y).count),
        10,
    )
    yield Race(
        "`screen` of T",
        curved_table,
        _screen,
        "`np.argsort` of its columns",
        lambda x, _: np.argsort(x, axis=0),
        1 / 1.3,
    )
