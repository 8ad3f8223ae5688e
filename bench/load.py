"""Growth, hostile inputs, interruption, and a table larger than the memory that it may use."""

import os
import signal
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.random import Generator

import orbitmi as om
from bench import data, memory
from bench.report import Run, duration, heading, row, scratch
from bench.series import coupled
from bench.timing import Draw, seconds, verdict

_copula_network = partial(om.network, method="copula", lags=3)


def _series(rng: Generator, n: int) -> data.Pair:
    x, y, *_ = coupled(rng, n, 0.3)
    return x, y


def _lagged(x: data.Array, y: data.Array) -> object:
    return om.screen({"x": x}, y, lags=20)


def growth() -> None:
    heading(
        "Ten times the rows or the columns",
        "job",
        "from",
        "time",
        "memory",
        "grown",
        "time grows",
        "memory grows",
    )
    cases: list[tuple[str, Callable[..., object], Callable[..., Any], dict[str, int]]] = [
        ("one pair", om.mutual_info, data.gaussian, {"n": 1_000_000}),
        ("conditional", om.mutual_info, data.chain, {"n": 200_000}),
        ("`screen`", om.screen, data.table, {"n": 100_000, "columns": 50}),
        (
            "`mutual_info_matrix`",
            om.mutual_info_matrix,
            data.features,
            {"n": 10_000, "columns": 40},
        ),
        ("`select_features`", om.select_features, data.table, {"n": 20_000, "columns": 20}),
        ("`orbits`", om.orbits, data.table, {"n": 20_000, "columns": 20}),
        ("`discretize`", om.discretize, data.features, {"n": 100_000, "columns": 30}),
        ("conditional test", om.independence_test, data.chain, {"n": 100_000}),
        ("`transfer_entropy_test`", om.transfer_entropy_test, _series, {"n": 100_000}),
        ("`screen` with 20 lags", _lagged, _series, {"n": 50_000}),
        ("blocks, 12+12", om.mutual_info, partial(data.blocks, width=12), {"n": 50_000}),
        ("`network`", om.network, data.features, {"n": 2000, "columns": 40}),
        ("copula `network`", _copula_network, data.features, {"n": 20_000, "columns": 40}),
    ]
    for job, call, draw, shape in cases:
        usual = memory.peak(call, partial(draw, **shape))
        for side, size in shape.items():
            large = memory.peak(call, partial(draw, **shape | {side: 10 * size}))
            row(
                job,
                " × ".join(f"{size:,}" for size in shape.values()),
                duration(usual.seconds),
                f"{usual.bytes / 1e6:.0f} MB",
                "rows" if side == "n" else side,
                f"{large.seconds / usual.seconds:.1f}×",
                f"{large.bytes / usual.bytes:.1f}×",
            )


_HOSTILE: dict[str, Callable[[data.Array], data.Array]] = {
    "Gaussian": lambda v: v,
    "all equal": np.zeros_like,
    "two values": np.sign,
    "sorted": np.sort,
    "on a line": lambda v: v[:1] * np.array([[1], [2], [-3]]),
    "one tie cluster of 90%": lambda v: np.where(np.arange(v.shape[1]) % 10, 0, v),
    "near 1e300": lambda v: v * 1e300,
    "near 1e-300": lambda v: v * 1e-300,
    "from 1e-300 to 1e300": lambda v: v * 10 ** np.clip(100 * v[::-1, ::-1], -300, 300),
}


def hostile() -> None:
    n = 1_000_000
    calls: dict[str, Callable[..., float]] = {
        "pair": lambda x, y, _: om.mutual_info(x, y),
        "conditional": om.mutual_info,
        "raw KSG-1": lambda x, y, _: om.mutual_info(x, y, method="ksg1", transform="none"),
        "KSG-2": lambda x, y, _: om.mutual_info(x, y, method="ksg2"),
        "LNC": lambda x, y, _: om.mutual_info(x, y, method="lnc"),
    }
    heading(f"Inputs that hurt trees, n = {n:,}, in ns a row", "input", *calls)
    for name, shape in _HOSTILE.items():

        def draw(rng: Generator, shape: Any = shape) -> tuple[Any, ...]:
            return tuple(shape(np.array(data.chain(rng, n))))

        row(name, *(f"{1e9 * seconds(call, draw) / n:,.0f}" for call in calls.values()))


def _longest_delay(call: Callable[[], object]) -> float:
    """Interrupt at several moments, from another process as a terminal does."""
    delays = []
    for after in (0.05, 0.2, 0.5, 0.9, 1.5, 2.5):
        sender = subprocess.Popen(["sh", "-c", f"sleep {after}; kill -INT {os.getpid()}"])
        start = time.perf_counter()
        try:
            while True:
                call()
        except KeyboardInterrupt:
            delays.append(time.perf_counter() - start - after)
        sender.wait()
    return max(delays)


def interruption() -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    pair = partial(data.gaussian, n=20_000_000)
    table = partial(data.table, n=2_000_000, columns=20)
    features = partial(data.features, n=2_000_000, columns=20)
    series = partial(_series, n=2_000_000)
    cases: dict[str, tuple[Callable[..., object], Draw]] = {
        "one pair, n = 20,000,000": (om.mutual_info, pair),
        "the same, rounded": (om.mutual_info, partial(data.rounded, n=20_000_000, digits=3)),
        "entropy, n = 20,000,000": (lambda x, _: om.entropy(x), pair),
        "conditional, n = 5,000,000": (om.mutual_info, partial(data.chain, n=5_000_000)),
        "blocks, 12+12, n = 500,000": (om.mutual_info, partial(data.blocks, n=500_000, width=12)),
        "LNC, k = 200": (
            partial(om.mutual_info, method="lnc", k=200),
            partial(data.blocks, n=200_000, width=4),
        ),
        "conditional test, n = 500,000": (om.independence_test, partial(data.chain, n=500_000)),
        "`screen`, 2,000,000 × 20": (om.screen, table),
        "`mutual_info_matrix`": (om.mutual_info_matrix, features),
        "`select_features`": (om.select_features, table),
        "`discretize`": (om.discretize, features),
        "`orbits`": (om.orbits, table),
        "`network`, pruned": (partial(om.network, prune=True), features),
        "copula `network` with lags": (_copula_network, features),
        "`transfer_entropy_test`, n = 2,000,000": (om.transfer_entropy_test, series),
        "`screen` with 20 lags": (_lagged, series),
    }
    heading("The longest wait after Ctrl-C", "call", "one thread", "two")
    for name, (call, draw) in cases.items():
        arguments = draw(np.random.default_rng(0))
        delays = []
        for threads in (1, 2):
            os.environ["OMP_NUM_THREADS"] = str(threads)
            delays.append(_longest_delay(partial(call, *arguments)))
        os.environ["OMP_NUM_THREADS"] = "1"
        row(name, *map(duration, delays))


def _screen_file(table: Any, threads: int) -> None:
    om.screen(table, "y", n_jobs=threads)


def _source(_: Generator, path: Path, threads: int, loaded: bool) -> tuple[Any, int]:
    if not loaded:
        return path, threads
    file = pq.ParquetFile(path)
    return {name: file.read([name])[name].to_numpy() for name in file.schema.names}, threads


def large_file() -> None:
    path = scratch() / "large.parquet"
    rng = np.random.default_rng(0)
    schema = pa.schema([(name, pa.float64()) for name in [*map("x{}".format, range(249)), "y"]])
    with pq.ParquetWriter(path, schema, use_dictionary=False) as writer:
        for _ in range(10):
            table, target = data.curved_table(rng, 200_000, 249)
            writer.write_table(pa.table([*table.T, target], schema=schema))
    size = path.stat().st_size / 1e9
    heading(
        f"`screen` on Parquet, 2,000,000 × 250, {size:.1f} GB",
        "threads",
        "time",
        "peak memory of the process",
        "the same values in memory",
        "target",
    )
    for threads in (1, 2):
        file, held = (
            memory.peak(_screen_file, partial(_source, path=path, threads=threads, loaded=loaded))
            for loaded in (False, True)
        )
        peak = f"{file.whole_process / 1e6:.0f} MB"
        goal = verdict(held.seconds / file.seconds, 1 / 1.2 if threads == 1 else None)
        row(threads, duration(file.seconds), peak, duration(held.seconds), goal)
    path.unlink()


def main(run: Run) -> None:
    for part in (growth, hostile, interruption, large_file):
        if run.wants(part.__name__):
            part()
