"""The report."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

import orbitmi as om
from bench.data import Array
from bench.report import Run
from bench.timing import Race


def races(run: Run) -> Iterator[Race]:
    yield Race("`orbits`, 100,000 × 50", table_t, om.orbits, "a plain `screen`", om.screen, 1 / 10)
