"""The report."""

from collections.abc import Iterator

import orbitmi as om
from bench.data import curved_table
from bench.report import Run
from bench.timing import Race


def races(run: Run) -> Iterator[Race]:
    yield Race("`orbits`, 100,000 × 50", curved_table, om.orbits, "`screen`", om.screen, 1 / 10)
