"""One job timed beside its peer."""

import statistics
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from bench.report import Run, duration, heading, row
from orbitmi import _core

type Draw = Callable[[Generator], tuple[Any, ...]]

_BUDGET = 1.5  # seconds of repeats


@dataclass(frozen=True)
class Reported:
    """A peer's own timing, where it runs in another process or on a share of the job."""

    seconds: float
    value: Any = None


class MissingPeerError(Exception):
    """A program that pip does not install."""


def timed(call: Callable[..., object], arguments: tuple[Any, ...]) -> float:
    start = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - start


def seconds(call: Callable[..., object], draw: Draw) -> float:
    """The median over calls on new data each time, which no cache or branch predictor has seen.

    The first call loads and compiles, so it counts only if it is too slow to repeat.
    """
    rng = np.random.default_rng(0)
    times: list[float] = []
    deadline = time.perf_counter() + _BUDGET
    while len(times) < 4 or time.perf_counter() < deadline:
        arguments = draw(rng)
        start = time.perf_counter()
        result = call(*arguments)
        elapsed = time.perf_counter() - start
        times.append(result.seconds if isinstance(result, Reported) else elapsed)
        if elapsed > 10 or (elapsed > _BUDGET and len(times) > 1):
            break
    return statistics.median(times[1:] or times)


@contextmanager
def level(name: str) -> Iterator[None]:
    before = _core.simd_level()
    _core.set_simd_level(name)
    try:
        yield
    finally:
        _core.set_simd_level(before)


@dataclass(frozen=True)
class Race:
    """`draw` makes the arguments of both calls. A `target` of 1 / 8 means at most 8× slower."""

    job: str
    draw: Draw
    ours: Callable[..., object]
    peer_name: str
    peer: Callable[..., object]
    target: float | None = None


def compare(run: Run, title: str, races: Iterable[Race], all_levels: bool = False) -> None:
    """A target is judged at the fastest level, which is the default."""
    levels = _core.simd_levels()[::-1] if all_levels else [_core.simd_level()]
    races = [race for race in races if run.wants(race.job)]
    if not races:
        return
    targets = any(race.target for race in races)
    heading(title, "job", "peer", *levels, *["target"] * targets)
    for race in races:
        ours = []
        for name in levels:
            with level(name):
                ours.append(seconds(race.ours, race.draw))
        try:
            theirs = seconds(race.peer, race.draw)
        except MissingPeerError as error:
            row(race.job, error, *map(duration, ours), *["not judged"] * targets)
            continue
        cells = [f"{duration(own)}, {ratio(theirs / own)}" for own in ours]
        if targets:
            cells.append(verdict(theirs / ours[0], race.target))
        row(race.job, f"{race.peer_name}, {duration(theirs)}", *cells)


def ratio(value: float) -> str:
    if value < 1:
        return f"{ratio(1 / value)} slower"
    return f"{value:,.0f}×" if value >= 10 else f"{value:.2g}×"


def verdict(value: float, target: float | None) -> str:
    if target is None:
        return ""
    goal = f"{target:g}×" if target >= 1 else f"at most {1 / target:.3g}× slower"
    return goal + " MISSED" * (value < target)
