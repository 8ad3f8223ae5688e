"""Work on all pairs, cut into tasks that run here or on an executor and may be kept on disk."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from functools import cached_property, partial
from itertools import islice
from typing import NamedTuple

from orbitmi import _core
from orbitmi._screening.batches import progress_bar
from orbitmi._screening.checkpoint import Checkpoint, Found
from orbitmi._screening.features import Feature
from orbitmi._screening.remote import run_calls
from orbitmi._screening.study import Study
from orbitmi._series.scores import Scores

# Rows times pairs in a tile of k-NN estimates, which then takes under a second.
_WORK = 2**26
# Prepared columns are kept for later tiles, up to this many values.
_KEPT_VALUES = 2**24
_VALUES_IN_FLIGHT = 2**26
_MOST_IN_FLIGHT = 1024
# The core searches this many pairs at once.
_BUNDLE = 16


class Block:
    """Some of a table's columns, prepared."""

    def __init__(self, features: Sequence[Feature]) -> None:
        self.features = features
        self.scores: Scores | None = None  # once the copula has made them, for all its tiles

    @cached_property
    def columns(self) -> list[_core.Column]:
        return [feature.column for feature in self.features]


class Task(NamedTuple):
    name: str  # of its file
    blocks: Sequence[Sequence[int]]  # positions in the table
    work: Callable[..., Found]  # takes the study, and a Block for each of those
    size: int  # for the progress bar


def tile_side(rows: int, columns: int, cost: float, lag_span: int = 1) -> int:
    """How many columns a tile has on each side, if a pair costs that many k-NN estimates.

    Tiles must be the same on any machine, so threads and memory have no say.
    """
    side = min(
        math.isqrt(int(_WORK / (rows * cost))),
        math.isqrt(2**20 // lag_span),
        2**22 // rows,
        max(columns // 6, 4 * _BUNDLE),  # enough tiles for a few workers
    )
    return max(side // _BUNDLE * _BUNDLE or side, 4)


def cut[Item](items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


class Runner:
    def __init__(
        self,
        study: Study,
        side: int,
        progress: bool | None,
        executor: Executor | None,
        checkpoint: Checkpoint | None,
    ) -> None:
        self.side = side
        self._study, self._progress = study, progress
        self._executor, self._checkpoint = executor, checkpoint
        self._kept: dict[tuple[int, ...], Block] = {}

    def run(self, tasks: Iterable[Task], total: int, unit: str) -> Iterator[tuple[Task, Found]]:
        """Yield the results in any order."""
        checkpoint = self._checkpoint
        with progress_bar(total, unit, self._progress) as advance:
            left = []
            for task in tasks:
                if checkpoint is None or (found := checkpoint.read(task.name)) is None:
                    left.append(task)
                else:
                    advance(task.size)
                    yield task, found
            for task, found in self._here(left) if self._executor is None else self._away(left):
                if checkpoint is not None:
                    checkpoint.write(task.name, found)
                advance(task.size)
                yield task, found
        self._kept.clear()

    def _here(self, tasks: list[Task]) -> Iterator[tuple[Task, Found]]:
        for task in tasks:
            yield task, task.work(self._study, *map(self._block, task.blocks))

    def _block(self, positions: Sequence[int]) -> Block:
        key = tuple(positions)
        block = self._kept.pop(key, None) or Block(self._study.all_features(positions))
        self._kept[key] = block
        most = _KEPT_VALUES // self._study.n_rows
        while len(self._kept) > 2 and sum(map(len, self._kept)) > most:
            del self._kept[next(iter(self._kept))]
        return block

    def _away(self, tasks: list[Task]) -> Iterator[tuple[Task, Found]]:
        assert self._executor is not None
        calls = (
            partial(
                _on_worker,
                task.work,
                list(map(len, task.blocks)),
                *self._study.carrying([position for block in task.blocks for position in block]),
            )
            for task in tasks
        )
        table = self._study.table
        values = table.n_rows * (1 if table.travels_light else 2 * self.side)
        most = min(max(_VALUES_IN_FLIGHT // values, 2), _MOST_IN_FLIGHT)
        for number, found in run_calls(self._executor, calls, most, heavy=values > 2**16):
            yield tasks[number], found


def _on_worker(
    work: Callable[..., Found], sizes: list[int], study: Study, positions: Sequence[int]
) -> Found:
    study = study.on_this_machine()
    features = iter(study.all_features(positions))
    return work(study, *(Block(list(islice(features, size))) for size in sizes))
