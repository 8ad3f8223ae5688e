"""A fixed number of shuffles, of the kind that the rows allow."""

from dataclasses import dataclass, replace
from typing import Literal

from orbitmi import _core
from orbitmi._columns.job import Job
from orbitmi._columns.values import Floats
from orbitmi._estimators.problem import Problem
from orbitmi._options import Settings, integer
from orbitmi._significance.tails import exceedances

type RowStructure = Literal["independent", "series", "groups"]

_MOST_PERMUTATIONS = 10_000_000


def row_structure(job: Job, series: bool) -> RowStructure:
    return "groups" if job.groups is not None else "series" if series else "independent"


@dataclass(frozen=True)
class Permutations:
    count: int = 999
    scheme: _core.Scheme = _core.Scheme.permute
    block_size: int = 1
    neighbours: int = 6
    rows: RowStructure = "independent"

    @classmethod
    def check(cls, count: int | None, block_size: int | None, rows: int) -> Permutations:
        checked = cls()
        if count is not None:
            checked = cls(integer("n_permutations", count, 1, _MOST_PERMUTATIONS))
        if block_size is None or integer("block_size", block_size, 1, max(rows // 2, 1)) == 1:
            return checked
        return cls(checked.count, _core.Scheme.blocks, int(block_size), rows="series")

    def suited_to(self, job: Job, settings: Settings) -> Permutations:
        """Rows that depend on each other are shifted, unless blocks were asked for."""
        if self.scheme == _core.Scheme.blocks:
            return self
        (series,) = _core.are_series([job], settings.row_order, settings.threads)
        rows = row_structure(job, series)
        return (
            self if rows == "independent" else replace(self, scheme=_core.Scheme.shift, rows=rows)
        )

    def draw(self, problem: Problem) -> tuple[float, Floats]:
        """The statistic, and its value on each shuffle."""
        settings = problem.settings
        shuffle = _core.Shuffle(
            self.scheme,
            settings.seed,
            draws=self.count,
            block_size=self.block_size,
            neighbours=self.neighbours,
        )
        values = _core.null_draws([problem.job], problem.options, shuffle, settings.threads)
        return float(values[0]), values[1:]


def counted_pvalue(null: Floats, statistic: float) -> float:
    return (1 + int(exceedances(null, statistic))) / (1 + null.size)
