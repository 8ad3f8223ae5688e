"""Running calls on an executor or a Dask cluster."""

import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Executor, Future, wait
from itertools import islice
from typing import Any

from orbitmi._messages import collected, warn

# Data that was scattered is lost with its worker, and is sent again this many times at most.
_MOST_LOSSES = 8


def check_executor(executor: Executor | None) -> None:
    if executor is not None and not hasattr(executor, "submit"):
        raise TypeError(f"executor must be a concurrent.futures executor, not {executor!r}")


def run_calls[Result](
    executor: Executor, calls: Iterable[Callable[[], Result]], in_flight: int, *, heavy: bool
) -> Iterator[tuple[int, Result]]:
    """Yield each call's number and result as it finishes, and repeat its warnings here.

    `calls` is read only as places come free. `heavy` says that they carry data, which Dask then
    gets apart from its task graph.
    """
    client = _dask_client(executor)
    pool: Executor = getattr(executor, "get_executor", lambda: executor)()
    scatters = heavy and client is not None
    waiting = enumerate(calls)
    pending: dict[Future[tuple[Result, list[str]]], tuple[int, Callable[[], Result]]] = {}
    told: set[str] = set()
    losses = 0

    def submit(number: int, call: Callable[[], Result]) -> None:
        sent = client.scatter([call], hash=False)[0] if scatters else call
        pending[pool.submit(_with_warnings, sent)] = number, call

    try:
        while True:
            for number, call in islice(waiting, in_flight - len(pending)):
                submit(number, call)
            if not pending:
                return
            done = wait(pending, timeout=0.2, return_when=FIRST_COMPLETED).done
            losses += any(future.cancelled() for future in done)
            for future in done:
                number, call = pending.pop(future)
                try:
                    result, messages = future.result()
                except CancelledError:
                    if not scatters or losses > _MOST_LOSSES:
                        raise
                    submit(number, call)
                else:
                    for message in messages:
                        if message not in told:
                            told.add(message)
                            warn(message)
                    yield number, result
    finally:
        for future in pending:
            future.cancel()


def _with_warnings[Result](call: Callable[[], Result]) -> tuple[Result, list[str]]:
    with collected() as messages:
        return call(), messages


def _dask_client(executor: Executor) -> Any:
    """The executor itself if it is a Dask client, or the client that it came from, or None."""
    distributed = sys.modules.get("distributed")
    # Dask's executor has no public way back to its client.
    client = getattr(executor, "_client", executor)
    return client if distributed and isinstance(client, distributed.Client) else None
