"""Selection by conditional mutual information, which a held-out gain bounds from below."""

from collections.abc import Callable

import numpy as np

from orbitmi import _core
from orbitmi._estimators.information import linfoot
from orbitmi._selection.folds import ordered_folds, shuffled_folds
from orbitmi._selection.forecast import Forecaster, as_numbers
from orbitmi._selection.relevance import Candidates, Pick
from orbitmi._selection.sample import Sample
from orbitmi._selection.search import NEAR_COPY, Search, Step, Stop

_STRONGEST = 8
_LEAST_ROWS = 8
# Blocks of ordered rows count as independent of each other.
_ORDERED_UNITS = 40
# A column that only widens the errors helps no model of the mean, so its nats count for less.
_SPREAD_WORTH = 1 / 4
_LEAST_SPREAD_SHARE = 0.1


def forward(
    candidates: Candidates, most: int, rest: bool, advance: Callable[[int], object]
) -> list[Pick]:
    """Up to `most` picks: those that pass the stop, and then the rest."""
    sample = Sample(candidates)
    rows = sample.candidate_rows
    steps: list[Step] = []
    selected = 0
    if rows.size and sample.size >= _LEAST_ROWS:
        steps, selected = _search(candidates, sample, most, rest, advance)
    picks = _described(candidates, sample, steps[:most], selected)
    unseen = np.setdiff1d(np.arange(len(candidates.frame)), [pick.row for pick in picks])
    unseen = unseen[np.argsort(~candidates.scored[unseen], kind="stable")][: most - len(picks)]
    return picks + [Pick(row, 0, 0, False) for row in unseen.tolist()]


def _search(
    candidates: Candidates, sample: Sample, most: int, rest: bool, advance: Callable[[int], object]
) -> tuple[list[Step], int]:
    """Every column in order, and how many of them pass the stop."""
    rows = sample.candidate_rows
    frame = candidates.frame.iloc[rows]
    relevance = np.maximum(frame["mi"].to_numpy(), 0)
    # Significant columns, other columns and pairs share the chance of a false pick.
    level = (1 - candidates.confidence) / 3
    significant = frame["qvalue"].to_numpy() <= level
    forecaster = _forecaster(candidates, sample)
    search = Search(forecaster, relevance, np.arange(rows.size), Stop(level, significant))
    search.run(most, advance)

    of_spread: list[Step] = []
    if forecaster.outcomes[0].classes == 0 and significant[search.left].any():
        outcome = as_numbers(np.abs(search.fit.errors), [*sample.given, *search.picks])
        widths = Forecaster(sample, forecaster.folds, [outcome], forecaster.units)
        least = _LEAST_SPREAD_SHARE * sum(step.gain for step in search.steps)
        stop = Stop(level, np.zeros_like(significant), least)
        second = Search(widths, relevance, search.left[significant[search.left]], stop)
        second.run(most, advance)
        of_spread = second.steps
        search.left = np.setdiff1d(search.left, second.picks)
    search.widen(most - len(of_spread))
    selected = _merged(search.steps, of_spread)
    passed = len(search.steps)
    if rest and len(selected) < most:
        search.rank_rest(most)
    return selected + search.steps[passed:], len(selected)


def _merged(of_mean: list[Step], of_spread: list[Step]) -> list[Step]:
    steps, waiting = [], list(of_spread)
    for index, step in enumerate(of_mean):
        while waiting and _SPREAD_WORTH * waiting[0].gain > max(s.gain for s in of_mean[index:]):
            steps.append(waiting.pop(0))
        steps.append(step)
    return steps + waiting


def _forecaster(candidates: Candidates, sample: Sample) -> Forecaster:
    """With folds that keep groups whole, and that follow the rows' order where it matters."""
    study = candidates.study
    strongest = np.argsort(sample.candidate_rows)[:_STRONGEST].tolist()
    grouped = sample.groups is not None
    if grouped or study.settings.rows != "series":
        shuffled = Forecaster.of_target(sample, shuffled_folds(sample), sample.groups, strongest)
        if grouped or not _errors_follow_order(candidates, shuffled, strongest):
            return shuffled
    blocks = np.arange(sample.size) * min(_ORDERED_UNITS, sample.size // 4) // sample.size
    return Forecaster.of_target(sample, ordered_folds(sample), blocks, strongest)


def _errors_follow_order(
    candidates: Candidates, shuffled: Forecaster, strongest: list[int]
) -> bool:
    """Whether rows are a series, and not just sorted by the target or by what explains it."""
    study, sample = candidates.study, shuffled.sample
    settings = study.settings
    if not any(_core.follow_order(study.fixed_job.y, settings.threads)):
        return False
    target = sample.responses[0]
    changes = np.diff(target.values)
    one_run_each = np.count_nonzero(changes) < np.unique(target.values).size
    if (one_run_each and target.is_label) or changes.min() >= 0 or changes.max() <= 0:
        return False
    jobs = [study.job(column) for column in candidates.columns(sample.candidate_rows[strongest])]
    if not any(_core.are_series(jobs, settings.row_order, settings.threads)):
        return False
    errors = shuffled.blank.refitted(strongest).errors
    products = errors[1:] * errors[:-1]
    return bool(products.sum() > 3 * float(products @ products) ** 0.5)


def _described(
    candidates: Candidates, sample: Sample, steps: list[Step], selected: int
) -> list[Pick]:
    """With each column's redundancy, and for those left out the pick that stands in for it."""
    columns = np.array([step.column for step in steps], np.intp)
    rows = sample.candidate_rows[columns]
    total, closest, summed = np.zeros((3, columns.size))
    stand_in = np.zeros(columns.size, np.intp)
    for index, pick in enumerate(columns[:selected].tolist()):
        later = slice(index + 1, None)
        shared = sample.shared_with(pick, columns[later])
        total[later] += shared
        summed[later] += linfoot(shared)
        stand_in[later][shared > closest[later]] = rows[index]
        closest[later] = np.maximum(closest[later], shared)
    redundancy = summed / np.clip(np.arange(columns.size), 1, max(selected, 1))
    # A column that adds nothing shares with the picks all that it tells about the target.
    frame = candidates.frame.iloc[rows]
    explained = (
        frame["significant"].to_numpy() & (closest > 0) & (total > frame["mi"].to_numpy() / 4)
    )
    explained |= linfoot(closest) > NEAR_COPY
    explained[:selected] = False
    listed = zip(
        rows.tolist(), redundancy.tolist(), steps, explained, stand_in.tolist(), strict=True
    )
    return [
        Pick(row, mean, step.gain, index < selected, rival if redundant else None)
        for index, (row, mean, step, redundant, rival) in enumerate(listed)
    ]
