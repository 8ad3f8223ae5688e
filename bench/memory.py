"""The peak memory of a call, measured in a process of its own. Linux only."""

import multiprocessing
import re
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bench.timing import Draw


class Usage(NamedTuple):
    seconds: float
    bytes: int  # beyond what the process held before the call
    whole_process: int


def peak(call: Callable[..., object], draw: Draw) -> Usage:
    """Both arguments must be picklable."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measure, call, draw).result()


def _status(field: str) -> int:
    found = re.search(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())
    assert found
    return 1024 * int(found[1])


def _measure(call: Callable[..., object], draw: Draw) -> Usage:
    arguments = draw(np.random.default_rng(0))
    Path("/proc/self/clear_refs").write_text("5")  # resets the high-water mark
    before = _status("VmRSS")
    start = time.perf_counter()
    call(*arguments)
    return Usage(time.perf_counter() - start, _status("VmHWM") - before, _status("VmHWM"))
