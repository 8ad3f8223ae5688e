"""Running a function over batches of columns, here or on an executor, with progress."""

import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from functools import partial

lazy from tqdm import auto

from orbitmi._screening.remote import check_executor, run_calls
from orbitmi._screening.study import Study

# How many values of an in-memory table may be on their way to workers at once.
_VALUES_IN_FLIGHT = 2**27
# Enough batches to keep a small cluster busy, without sending the target for every column.
_LEAST_BATCHES = 16


@contextmanager
def progress_bar(total: int, unit: str, progress: bool | None) -> Iterator[Callable[[int], object]]:
    """By default the bar appears after a second, and only on a terminal or in a notebook."""
    if progress not in (None, True, False):
        raise ValueError(f"progress={progress!r} is not an option; use True, False or None")
    if not (_is_watched() if progress is None else progress):
        yield lambda _: None
        return
    with auto.tqdm(total=total, unit=unit, delay=0 if progress else 1, leave=False) as bar:
        yield bar.update


def _is_watched() -> bool:
    ipython = sys.modules.get("IPython")
    in_notebook = ipython is not None and hasattr(ipython.get_ipython(), "kernel")
    return in_notebook or (sys.stderr is not None and sys.stderr.isatty())


def map_batches[Result](
    work: Callable[[Study, Sequence[int]], Result],
    study: Study,
    progress: bool | None = None,
    executor: Executor | None = None,
    positions: Sequence[int] | None = None,
) -> list[Result]:
    """Apply `work` to the study's columns, or to some, and return the results in their order."""
    check_executor(executor)
    positions = study.positions if positions is None else positions
    batches = list(study.table.batches(positions, study.settings.threads))
    with progress_bar(len(positions), " columns", progress) as advance:
        if executor is not None:
            return _map_remotely(work, study, _split(batches), executor, advance)
        results = []
        for batch in batches:
            results.append(work(study, batch))
            advance(len(batch))
        return results


def _split(batches: list[Sequence[int]]) -> list[Sequence[int]]:
    size = max(sum(map(len, batches)) // _LEAST_BATCHES, 1)
    return [batch[i : i + size] for batch in batches for i in range(0, len(batch), size)]


def _map_remotely[Result](
    work: Callable[[Study, Sequence[int]], Result],
    study: Study,
    batches: list[Sequence[int]],
    executor: Executor,
    advance: Callable[[int], object],
) -> list[Result]:
    widest = max(map(len, batches), default=1)
    most = len(batches)
    if not study.table.travels_light:
        most = max(_VALUES_IN_FLIGHT // (widest * study.table.n_rows), 2)
    calls = (partial(_on_worker, work, *study.carrying(batch)) for batch in batches)
    # Dask warns of a task graph that holds 10 MB.
    heavy = study.table.n_rows * (1 if study.table.travels_light else widest + 1) > 2**16
    results: dict[int, Result] = {}
    for number, result in run_calls(executor, calls, most, heavy=heavy):
        results[number] = result
        advance(len(batches[number]))
    return [results[number] for number in range(len(batches))]


def _on_worker[Result](
    work: Callable[[Study, Sequence[int]], Result], study: Study, positions: Sequence[int]
) -> Result:
    return work(study.on_this_machine(), positions)
