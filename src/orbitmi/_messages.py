"""Warnings that reach the caller, from however deep a call and from another process."""

import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

_PACKAGE = f"{Path(__file__).parent}{os.sep}"
_collector: ContextVar[list[str] | None] = ContextVar("collector", default=None)


def warn(message: str) -> None:
    """Warn at the line that called orbitmi."""
    if (messages := _collector.get()) is None:
        warnings.warn(message, skip_file_prefixes=(_PACKAGE,))
    else:
        messages.append(message)


@contextmanager
def collected() -> Iterator[list[str]]:
    """Gather this thread's warnings, for a worker to send back with its result."""
    messages: list[str] = []
    with _collector.set(messages):
        yield messages


def listing(values: Iterable[str], limit: int = 5) -> str:
    """Quote the first few values for a message."""
    values = list(values)
    rest = f" and {len(values) - limit:,} more" if len(values) > limit else ""
    return ", ".join(repr(value[:60]) for value in values[:limit]) + rest
