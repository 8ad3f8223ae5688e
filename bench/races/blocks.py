"""Blocks of columns."""

from collections.abc import Iterator
from functools import partial

import orbitmi as om
from bench import data, peers, tasks
from bench.report import Run
from bench.timing import Race

_PEER = "SciPy cKDTree"


def races(run: Run) -> Iterator[Race]:
    for width, n in ((2, 10_000), (3, 20_000), (5, 10_000), (10, 10_000), (25, 10_000)):
        draw = partial(data.blocks, n=n, width=width)
        job = f"blocks, {width}+{width} columns, n = {n:,}"
        yield Race(job, draw, om.mutual_info, _PEER, peers.ckdtree_blocks, 20)
    yield Race(
        'blocks, "ksg1", 3+3 columns, n = 20,000',
        partial(data.blocks, n=20_000, width=3),
        partial(om.mutual_info, method="ksg1"),
        _PEER,
        peers.ckdtree_blocks,
        30,
    )
    every = tasks.BEYOND_NORMAL | tasks.HARDER
    for name in ("Student 5+5, 3 df", "spiral 3+3", "spiral 25+25", "wave in 10+10"):
        draw = partial(every[name].sample, n=10_000)
        yield Race(
            f"blocks, {name}, n = 10,000", draw, om.mutual_info, _PEER, peers.ckdtree_blocks, 20
        )
