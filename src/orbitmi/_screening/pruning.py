"""Dropping the edges that other columns explain."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from orbitmi import _core
from orbitmi._columns.job import Job
from orbitmi._screening.checkpoint import Found
from orbitmi._screening.features import Feature
from orbitmi._screening.pairs import Edges, Pairing
from orbitmi._screening.study import Study
from orbitmi._screening.tiles import Block, Runner, Task
from orbitmi._series.scores import Flags, Layout
from orbitmi._significance import tails

# The sets of suspects to hold fixed, in turn. Suspect 0 is the strongest.
_TRIES = ((0,), (1,), (0, 1, 2))
_SUSPECTS = 3
# A column passes on no more information than it has with either end. This share of the edge's is
# enough to suspect it, since estimates are noisy and several paths add up.
_LEAST_SHARE = 0.5
# Between two tables, this many neighbours of each end are measured against the other end.
_NEIGHBOURS = 8

_VERDICT = np.dtype([("pvalue", np.float64), ("held", np.int32, _SUSPECTS)])


class _Suspect(NamedTuple):
    column: int
    lag: int  # before the edge's target
    strength: float  # of its weaker link, as far as that is known
    unknown_end: int | None = None  # 0 or 1, if its link to the source or target is yet to be seen


class _Case(NamedTuple):
    source: int
    target: int
    lag: int
    mi: float
    suspects: list[_Suspect]


def direct_edges(runner: Runner, pairing: Pairing, edges: Edges, *, within: bool) -> Flags:
    """Whether each edge stays significant, at the same false discovery rate, given its suspects."""
    cases = [(number, case) for number, case in enumerate(_cases(edges, within)) if case.suspects]
    size = max(runner.side // (4 if within else 16), 1)
    tasks, places = [], {}
    for start in range(0, len(cases), size):
        numbers, batch = zip(*cases[start : start + size], strict=True)
        ends = {end for case in batch for end in (case.source, case.target)}
        positions = sorted(ends | {suspect.column for case in batch for suspect in case.suspects})
        work = partial(_try_cases, replace(pairing, lags=None), batch, positions)
        tasks.append(Task(f"prune-{start // size}", [positions], work, len(batch)))
        places[tasks[-1].name] = list(numbers)

    verdicts = np.zeros(edges.size, _VERDICT)
    for task, found in runner.run(tasks, len(cases), " edges"):
        verdicts[places[task.name]] = found.records
    tried = np.array([number for number, _ in cases], np.intp)
    explained = tried[tails.qvalues(verdicts["pvalue"][tried]) > pairing.level]

    # Two near-copies each explain the other's edge to a third column. Only the weaker edge goes.
    direct = np.ones(edges.size, bool)
    dropped: dict[frozenset[int], list[int]] = {}
    for number in explained[np.argsort(edges["mi"][explained], kind="stable")]:
        a, b = int(edges["source"][number]), int(edges["target"][number])
        held = [column for column in verdicts["held"][number].tolist() if column >= 0]
        legs = ((frozenset((end, c)), far) for c in held for end, far in ((a, b), (b, a)))
        if not any(far in dropped.get(leg, ()) for leg, far in legs):
            direct[number], dropped[frozenset((a, b))] = False, held
    return direct


def _cases(edges: Edges, within: bool) -> Iterator[_Case]:
    # Each edge once from either end, by end and then strongest first. `lead` is the neighbour's.
    end = np.concatenate([edges["target"], edges["source"]])
    mi = np.tile(edges["mi"], 2)
    order = np.lexsort((-mi, end))
    neighbour = np.concatenate([edges["source"], edges["target"]])[order]
    lead, mi = np.concatenate([edges["lag"], -edges["lag"]])[order], mi[order]
    first = np.searchsorted(end[order], np.arange(end.max(initial=0) + 2))

    def links(column: int, least: float) -> NDArray[np.intp]:
        own = mi[first[column] : first[column + 1]]
        return np.arange(first[column], first[column] + np.count_nonzero(own >= least))

    for source, target, lag, value in edges[["source", "target", "lag", "mi"]].tolist():
        least = value * _LEAST_SHARE if value > 0 else -np.inf
        of_source, of_target = links(source, least), links(target, least)
        found: list[tuple[int, int, float, int | None]]
        if within:
            _, i, j = np.intersect1d(neighbour[of_source], neighbour[of_target], True, True)
            strength = mi[of_source[i]].clip(max=mi[of_target[j]])
            best = np.argsort(-strength, kind="stable")[:_SUSPECTS]
            found = [
                (at, lead[at], s, None)
                for at, s in zip(of_target[j[best]], strength[best], strict=True)
            ]
        else:
            found = [(at, lead[at], mi[at], 0) for at in of_target[:_NEIGHBOURS]]
            found += [(at, lag + lead[at], mi[at], 1) for at in of_source[:_NEIGHBOURS]]
        suspects = [
            _Suspect(int(neighbour[at]), int(shift), float(weaker), unknown)
            for at, shift, weaker, unknown in found
            if neighbour[at] not in (source, target)
        ]
        yield _Case(source, target, lag, value, suspects)


def _try_cases(
    pairing: Pairing, cases: tuple[_Case, ...], positions: list[int], study: Study, block: Block
) -> Found:
    features = dict(zip(positions, block.features, strict=True))
    layout = Layout(study.n_rows, study.groups, 0)

    def at(column: int, lag: int) -> Feature:
        feature, seed = features[column], study.settings.seed
        gaps = feature.gaps and layout.moved(feature.gaps, lag, seed)
        return feature._replace(column=layout.moved(feature.column, lag, seed), gaps=gaps)

    verdicts = np.zeros(len(cases), _VERDICT)
    verdicts["held"] = -1
    for case, verdict in zip(cases, verdicts, strict=True):
        ends = at(case.source, case.lag), features[case.target]
        suspects = {suspect: at(suspect.column, suspect.lag) for suspect in case.suspects}
        ranked = _strongest(case, suspects, ends, pairing, study)
        tries = dict.fromkeys(tuple(ranked[i] for i in t if i < len(ranked)) for t in _TRIES)
        for held in filter(None, tries):
            given = [column for suspect in held for column in study.as_condition(suspects[suspect])]
            found = pairing.ask(study, ends[:1], ends[1], [*study.fixed_job.given, *given])[0]
            # With too few rows left to tell, nothing is explained.
            if found["pvalue"] > verdict["pvalue"] and not np.isnan(found["mi"]):
                verdict["pvalue"] = found["pvalue"]
                verdict["held"] = [*(s.column for s in held), *[-1] * (_SUSPECTS - len(held))]
            if verdict["pvalue"] > pairing.level:
                break
    return Found(verdicts)


def _strongest(
    case: _Case,
    suspects: dict[_Suspect, Feature],
    ends: tuple[Feature, Feature],
    pairing: Pairing,
    study: Study,
) -> list[_Suspect]:
    """The suspects in order, once the links within each of two tables are measured too."""
    strengths = {}
    options = study.settings.options(pairing.estimator)
    for suspect, feature in suspects.items():
        strengths[suspect] = suspect.strength
        if suspect.unknown_end is not None:
            end = ends[suspect.unknown_end].column
            job: Job = study.fixed_job._replace(x=[feature.column], y=[end])
            value = _core.mutual_info(job, options, study.settings.threads)[0]
            strengths[suspect] = min(suspect.strength, value)
            if not value >= _LEAST_SHARE * case.mi:
                del strengths[suspect]
    return sorted(strengths, key=strengths.__getitem__, reverse=True)
