"""Files"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.random import Generator
from pyarrow import parquet

import orbitmi as om
from bench import data
from bench.report import Run, scratch
from bench.timing import Race


def saved(rng: Generator) -> tuple[Path, dict[str, Any]]:
    table, target = data.table(rng, 2_000_000, 30)
    columns = {f"x{i}": np.ascontiguousarray(x) for i, x in enumerate(table.T)} | {"y": target}
    path = scratch() / "race.parquet"
    parquet.write_table(pa.table(columns), path, row_group_size=200_000, use_dictionary=False)
    return path, columns


def races(run: Run) -> Iterator[Race]:
    yield Race(
        "`screen` of a Parquet file, 2,000,000 × 30",
        saved,
        lambda path, _: om.screen(path, "y"),
        "the same values in memory",
        lambda _, columns: om.screen(columns, "y"),
        1 / 1.2,
    )
