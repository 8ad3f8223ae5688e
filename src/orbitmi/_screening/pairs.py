"""The estimates and p-values of a tile of pairs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orbitmi import _core
from orbitmi._choices import TableMethod
from orbitmi._columns.job import Job
from orbitmi._columns.values import Floats
from orbitmi._options import Settings
from orbitmi._screening.checkpoint import Found
from orbitmi._screening.features import Feature
from orbitmi._screening.gaps import information, weigh_both
from orbitmi._screening.study import Study
from orbitmi._screening.tiles import Block, tile_side
from orbitmi._series.copula import Copula
from orbitmi._series.scan import LagScan
from orbitmi._series.scores import Flags, Scores, both
from orbitmi._significance import bulk

type Edges = NDArray[np.void]

# What a pair costs, in k-NN estimates.
_COPULA_COST = 1 / 16
_CONDITIONAL_COST = 16

EDGE = np.dtype(
    [
        ("source", np.int32),
        ("target", np.int32),
        ("lag", np.int32),
        ("n", np.int32),
        ("mi", np.float64),
        ("pvalue", np.float64),
        ("is_bound", np.bool_),  # whether the p-value may yet be larger
    ]
)


@dataclass(frozen=True)
class Pairing:
    """How pairs are measured. Its methods number an edge's ends within their blocks."""

    method: TableMethod
    lags: tuple[int, ...] | None = None
    level: float = 1  # pairs with a larger p-value are only counted

    @property
    def estimator(self) -> _core.Method:
        return _core.Method.copula if self.method == "copula" else _core.Method.automatic

    def side(self, rows: int, columns: int, *, conditional: bool = False) -> int:
        """How many columns a tile has on each side."""
        lags = len(self.lags or (0,))
        if self.method == "copula":
            return tile_side(rows, columns, _COPULA_COST, lags)
        return tile_side(rows, columns, lags * (_CONDITIONAL_COST if conditional else 1))

    def estimates(
        self, settings: Settings, groups: _core.Column | None, x: Block, y: Block, wanted: Flags
    ) -> Floats:
        """The wanted pairs' estimates alone, with no test."""
        done = wanted & _without_gaps(x.features, y.features)
        if self.method == "copula":
            copula = Copula(x.columns[0].rows, settings)
            values = copula.information(_scores(copula, x), _scores(copula, y), done)
        else:
            done &= groups is None
            values = _estimate_tile(x, y, done, settings.options(), settings.threads)["value"]
        first, second = np.nonzero(wanted & ~done)
        if first.size:
            places = zip(first.tolist(), second.tolist(), strict=True)
            pairs = [(x.features[i], y.features[j]) for i, j in places]
            values[first, second] = information(
                pairs, settings, method=self.estimator, groups=groups
            )
        return values

    def tile(self, study: Study, sources: Block, targets: Block | None = None) -> Found:
        """The pairs between two blocks, or within one."""
        scored = both(
            (f.scored for f in sources.features), (f.scored for f in (targets or sources).features)
        )
        wanted = np.triu(scored, 1) if targets is None else scored
        targets = targets or sources
        edges = np.zeros(wanted.shape, EDGE)
        edges["source"] = np.arange(wanted.shape[0])[:, None]
        edges["target"] = np.arange(wanted.shape[1])

        in_bulk = self._by_copula if self.method == "copula" else self._by_neighbours
        left = wanted & ~in_bulk(study, sources, targets, wanted, edges)
        for j in np.flatnonzero(left.any(axis=0)).tolist():
            rest = np.flatnonzero(left[:, j])
            found = self.ask(
                study, [sources.features[i] for i in rest.tolist()], targets.features[j]
            )
            found["source"], found["target"] = rest, j
            edges[rest, j] = found
        tested = wanted & ~np.isnan(edges["mi"])
        return Found(edges[tested & (edges["pvalue"] <= self.level)], int(tested.sum()))

    def settle(self, edges: Edges, study: Study, block: Block) -> Found:
        """These edges, with the test's own p-values in place of bounds."""
        edges = edges.copy()
        for j in np.unique(edges["target"]):
            own = edges["target"] == j
            sources = [block.features[i] for i in edges["source"][own]]
            edges["pvalue"][own] = self.ask(study, sources, block.features[j])["pvalue"]
        edges["is_bound"] = False
        return Found(edges)

    def ask(
        self,
        study: Study,
        sources: Sequence[Feature],
        target: Feature,
        given: Sequence[_core.Column] | None = None,
    ) -> Edges:
        """Any sources against one target, one test at a time. `given` replaces the study's."""
        job = study.fixed_job if given is None else study.fixed_job._replace(given=given)
        lags: list[Any] = []

        def test_for(column: _core.Column) -> Any:
            def test(variables: Sequence[Sequence[_core.Column]]) -> Any:
                found, lag = self._test(job._replace(y=[column]), study, variables)
                lags.append(lag)
                return found

            return test

        evidence = weigh_both(test_for, target, sources)
        edges = np.zeros(len(sources), EDGE)
        # The first test is that of the values, and any others are those of the gaps.
        edges["lag"], edges["n"] = lags[0], evidence.of_values.rows
        edges["mi"], edges["pvalue"] = evidence.mi, evidence.pvalue
        return edges

    def _test(
        self, job: Job, study: Study, variables: Sequence[Sequence[_core.Column]]
    ) -> tuple[Any, Any]:
        settings, columns = study.settings, [column for (column,) in variables]
        if self.method == "copula":
            copula = self._copula(job, settings, job.y[0].rows)
            links = copula.links(copula.scores(columns), copula.scores(job.y))
            firsts: list[Any] = [field[:, 0] for field in links]
            links = type(links)(*firsts)
            return links, links.lag
        if self.lags is None:
            return study.test.of_jobs([job._replace(x=x) for x in variables]), 0
        best = LagScan(job, settings, self.lags)(columns)
        return best.found, best.lag

    def _copula(self, job: Job, settings: Settings, rows: int) -> Copula:
        return Copula(rows, settings, self.lags or (0,), job.given, job.groups)

    def _by_copula(
        self, study: Study, sources: Block, targets: Block, wanted: Flags, edges: Edges
    ) -> Flags:
        """Fill in what it can, and say which pairs those are."""
        copula = self._copula(study.fixed_job, study.settings, study.n_rows)
        done = wanted & _without_gaps(sources.features, targets.features)
        links = copula.links(_scores(copula, sources), _scores(copula, targets), self.level, done)
        edges["mi"], edges["n"], edges["lag"], edges["pvalue"] = links
        return done

    def _by_neighbours(
        self, study: Study, sources: Block, targets: Block, wanted: Flags, edges: Edges
    ) -> Flags:
        settings, rows = study.settings, study.n_rows
        has_structure = study.given or study.grouping or self.lags or settings.rows == "series"
        if has_structure or settings.window not in ("auto", 0) or rows > bulk.MOST_ROWS:
            return np.zeros_like(wanted)
        done: Flags = wanted & both(
            map(_is_ranked, sources.columns), map(_is_ranked, targets.columns)
        )
        if settings.rows == "auto":
            follow = (_core.follow_order(b.columns, settings.threads) for b in (sources, targets))
            done &= ~both(*follow)
        options = settings.options(describe_null=True)
        estimates = _estimate_tile(sources, targets, done, options, settings.threads)
        x, y = (
            bulk.Ranks.of(_core.mid_ranks(block.columns, rows, settings.threads))
            for block in (sources, targets)
        )
        edges["pvalue"], edges["is_bound"] = bulk.least_pvalues(estimates, x, y, self.level)
        edges["mi"], edges["n"] = estimates["value"], rows
        return done


def _scores(copula: Copula, block: Block) -> Scores:
    if block.scores is None:
        block.scores = copula.scores(block.columns)
    return block.scores


def _estimate_tile(
    x: Block, y: Block, wanted: Flags, options: _core.Options, threads: int
) -> NDArray[np.void]:
    # The core fills its lanes from the second list.
    if len(y.columns) < min(len(x.columns), 64):
        return _core.pair_estimates(y.columns, x.columns, wanted.T, options, threads).T
    return _core.pair_estimates(x.columns, y.columns, wanted, options, threads)


def _without_gaps(sources: Sequence[Feature], targets: Sequence[Feature]) -> Flags:
    """The pairs in which no missing value counts as information."""
    return both((f.gaps is None for f in sources), (f.gaps is None for f in targets))


def _is_ranked(column: _core.Column) -> bool:
    return not column.missing and (column.kind != _core.Kind.nominal or column.levels <= 2)
