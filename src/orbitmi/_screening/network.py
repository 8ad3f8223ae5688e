"""The significant pairs among many columns."""

import math
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from functools import partial

import numpy as np
import pandas as pd

from orbitmi._choices import Duplicates, Missing, RowOrder, TableMethod, Window, choice
from orbitmi._columns.arguments import check_aligned
from orbitmi._columns.inputs import ColumnKeys, Given, TableLike
from orbitmi._estimators.information import linfoot
from orbitmi._estimators.problem import too_few_rows
from orbitmi._options import Settings, fraction, nats_per_unit
from orbitmi._screening.checkpoint import Checkpoint
from orbitmi._screening.pairs import Edges, Pairing
from orbitmi._screening.pruning import direct_edges
from orbitmi._screening.remote import check_executor
from orbitmi._screening.study import Study
from orbitmi._screening.tiles import Runner, Task, cut
from orbitmi._screening.two_tables import TwoTables
from orbitmi._series.lags import Lags, checked_lags
from orbitmi._significance import tails

# Pairs that cannot become significant are dropped whenever more than this many are held.
_LEAST_HELD = 2**18


def network(
    data: TableLike,
    other: TableLike | None = None,
    *,
    fdr: float = 0.05,
    given: Given | None = None,
    lags: Lags | None = None,
    prune: bool = False,
    method: TableMethod = "auto",
    categorical: ColumnKeys | None = None,
    continuous: ColumnKeys | None = None,
    exclude: ColumnKeys | None = None,
    missing: Missing = "drop",
    rows: RowOrder = "auto",
    groups: Given | None = None,
    window: Window = "auto",
    k: int = 5,
    duplicates: Duplicates = "drop",
    base: float = math.e,
    progress: bool | None = None,
    executor: Executor | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Find the pairs of columns that depend on each other, within a table or between two.

    Every pair is tested, a tile at a time, and only those that may be significant are kept.

    Parameters
    ----------
    data : table or path
        As in `screen`.
    other : table or path, optional
        A second table with the same rows. Each pair then has its source in `data` and its target
        here. The options that name columns take the names of either table.
    fdr : float
        The false discovery rate: the share of the edges that may be due to chance, on average.
    given : names, positions or array, optional
        Held fixed in every pair.
    lags : int or sequence of int, optional
        Try the source at t - lag against the target at t, and keep the best lag. A number L means
        0 to L. Within one table both directions are tried, and the source is the one that leads.
    prune : bool
        Drop each edge that is no longer significant given a few columns linked to its ends.
    method : {"auto", "copula"}
        "auto" finds dependence of any shape. "copula" is much faster, and finds only what rises
        or falls.
    categorical, continuous, exclude : names or positions, optional
        As in `screen`.
    missing : {"drop", "informative"}
        "drop" leaves rows out pair by pair. "informative" takes being missing as one more state.
    rows, groups, window, k, duplicates, base, progress
        As in `screen`.
    executor : concurrent.futures.Executor or distributed.Client, optional
        Runs the tiles.
    checkpoint : path, optional
        A folder for finished tiles. The same call resumes from it, with the same result. Tiles that
        were written for other data or options are refused.
    seed, n_jobs
        As in `mutual_info`.

    Returns
    -------
    pandas.DataFrame
        A row for each significant pair, strongest first, with the columns source, target, n, mi,
        r_info, pvalue and qvalue, and lag with `lags`. Without lags or `other`, the source is just
        the earlier column. ``attrs`` holds "n_rows", "duplicate_rows", "two_tables", "pairs" (the
        number tested)
        and, with `prune`, "pruned" (the number dropped).

    See Also
    --------
    plot_network : Draw the result.
    mutual_info_matrix : The estimate for every pair, with no test.
    screen : Every column against one target.

    References
    ----------
    Benjamini, Y., Hochberg, Y. (1995). Controlling the false discovery rate. Journal of the Royal
    Statistical Society B 57, 289-300. https://doi.org/10.1111/j.2517-6161.1995.tb02031.x

    Examples
    --------
    >>> import orbitmi as om
    >>> edges = om.network(om.datasets.load_tips())
    >>> ["total_bill", "tip"] in edges[["source", "target"]].to_numpy().tolist()
    True
    """
    unit, fdr = nats_per_unit(base), fraction("fdr", fdr)
    if not isinstance(prune, bool | np.bool_):
        raise TypeError(f"prune={prune!r} is not an option; use True or False")
    check_executor(executor)
    settings = Settings.check(k, seed, n_jobs, rows, window)
    asked = None if lags is None else checked_lags(lags)
    tried = asked and other is None and tuple(sorted({*asked, *(-lag for lag in asked)}))
    pairing = Pairing(choice("method", method, TableMethod), tried or asked, fdr)

    if isinstance(categorical, Iterator):
        categorical = list(categorical)
    check_aligned({"data": data, "other": other, "given": given, "groups": groups})
    both = None if other is None else TwoTables(data, other, categorical)
    study = Study.open(
        both or data,
        settings,
        given=given,
        groups=groups,
        categorical=categorical,
        continuous=continuous,
        exclude=exclude,
        missing=missing,
        duplicates=duplicates,
    )
    sources, targets = _sides(study, both)
    side = pairing.side(study.n_rows, len(study.positions), conditional=bool(study.given))
    options = {"fdr": fdr, "method": method, "lags": pairing.lags, "duplicates": duplicates}
    options |= {"other": len(targets or ()), "tile size": side}
    folder = None if checkpoint is None else Checkpoint(checkpoint, study, options)
    runner = Runner(study, side, progress, executor, folder)

    edges, tested = _candidates(runner, pairing, sources, targets)
    edges = _settled(runner, pairing, edges)
    qvalue = np.maximum(
        tails.qvalues(edges["pvalue"]) * (tested / max(edges.size, 1)), edges["pvalue"]
    )
    edges, qvalue = edges[qvalue <= fdr], qvalue[qvalue <= fdr]
    attrs = study.attrs | {"pairs": tested, "two_tables": both is not None}
    if prune:
        direct = direct_edges(runner, pairing, edges, within=other is None)
        edges, qvalue, attrs["pruned"] = edges[direct], qvalue[direct], int((~direct).sum())
    if asked and other is None:
        _point_forwards(edges, asked)

    order = np.argsort(-edges["mi"], kind="stable")
    edges, names = edges[order], pd.Index(study.table.names, tupleize_cols=False)
    frame = pd.DataFrame(
        {
            "source": names.take(edges["source"]),
            "target": names.take(edges["target"]),
            "n": edges["n"].astype(np.int64),
            "mi": edges["mi"] / unit,
            "r_info": linfoot(edges["mi"]),
            "pvalue": edges["pvalue"],
            "qvalue": qvalue[order],
        }
    )
    if asked:
        frame["lag"] = edges["lag"].astype(np.int64)
    frame.attrs = attrs
    return frame


def _sides(study: Study, both: TwoTables | None) -> tuple[Sequence[int], Sequence[int] | None]:
    """The positions of the sources, and of the targets if they are others."""
    study.check_target()
    positions = study.positions
    if study.n_rows <= study.settings.k:
        raise too_few_rows(study.settings.k, study.n_rows)
    if both is None:
        if len(positions) < 2:
            raise ValueError("data has fewer than two columns to pair; pass more columns")
        return positions, None
    sources = [position for position in positions if position < both.split]
    if len(sources) in (0, len(positions)):
        raise ValueError(f"{'other' if sources else 'data'} has no column left to pair; pass more")
    return sources, positions[len(sources) :]


def _candidates(
    runner: Runner, pairing: Pairing, sources: Sequence[int], targets: Sequence[int] | None
) -> tuple[Edges, int]:
    """The edges that may be significant, by source and target; and the number of pairs tested."""
    across, down = cut(sources, runner.side), cut(targets or sources, runner.side)
    tasks = [
        Task(f"pairs-{i}-{j}", [first], pairing.tile, math.comb(len(first), 2))
        if targets is None and i == j
        else Task(f"pairs-{i}-{j}", [first, second], pairing.tile, len(first) * len(second))
        for i, first in enumerate(across)
        for j, second in enumerate(down)
        if targets is not None or i <= j
    ]
    unseen = sum(task.size for task in tasks)
    held: list[Edges] = []
    tested, count, room = 0, 0, _LEAST_HELD
    for task, found in runner.run(tasks, unseen, " pairs"):
        edges = found.records
        edges["source"] = np.take(task.blocks[0], edges["source"])
        edges["target"] = np.take(task.blocks[-1], edges["target"])
        held.append(edges)
        unseen, tested, count = unseen - task.size, tested + found.tested, count + edges.size
        if count > room:
            held = _in_reach(held, pairing.level, tested, unseen)
            count = sum(map(len, held))
            room = max(room, count + count // 4)
    edges = np.concatenate(_in_reach(held, pairing.level, tested, 0))
    return edges[np.lexsort((edges["target"], edges["source"]))], tested


def _in_reach(held: list[Edges], fdr: float, tested: int, unseen: int) -> list[Edges]:
    """The edges that Benjamini and Hochberg would keep, were all unseen pairs significant."""
    pvalues = np.sort(np.concatenate([edges["pvalue"] for edges in held]))
    limits = np.arange(unseen + 1, unseen + pvalues.size + 1) * (fdr / max(tested + unseen, 1))
    cutoff = pvalues[pvalues <= limits * (1 + 1e-9)].max(initial=-1)
    return [edges[edges["pvalue"] <= cutoff] for edges in held]


def _settled(runner: Runner, pairing: Pairing, edges: Edges) -> Edges:
    """Permutations are dear, so they are drawn only for the pairs that are still in the running."""
    open_ = np.flatnonzero(edges["is_bound"])
    if open_.size == 0:
        return edges
    tasks, places = [], {}
    for number, batch in enumerate(np.array_split(open_, -(-open_.size // runner.side))):
        own = edges[batch]
        positions, ends = np.unique_inverse([own["source"], own["target"]])
        own["source"], own["target"] = ends
        work = partial(pairing.settle, own)
        tasks.append(Task(f"tests-{number}", [positions.tolist()], work, batch.size))
        places[tasks[-1].name] = batch
    for task, found in runner.run(tasks, open_.size, " tests"):
        edges["pvalue"][places[task.name]] = found.records["pvalue"]
    return edges


def _point_forwards(edges: Edges, lags: tuple[int, ...]) -> None:
    """Exchange the ends of those edges whose best lag was found in the other direction."""
    lag = edges["lag"]
    turn = ~np.isin(lag, lags) | ((lag < 0) & np.isin(-lag, lags))
    edges["source"][turn], edges["target"][turn] = edges["target"][turn], edges["source"][turn]
    lag[turn] *= -1
