"""Being missing as one more state of a column.

With M for "x is missing", I(x; y | z) = I(M; y | z) + P(present) I(x; y | z, present). Where y has
gaps too, the same split applies to each term. A feature whose `gaps` is None is left as it is, so
these functions serve ``missing="drop"`` as well.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from orbitmi import _core
from orbitmi._columns.job import Job
from orbitmi._columns.values import Floats
from orbitmi._options import Settings
from orbitmi._screening.features import Feature
from orbitmi._significance.dependence import DependenceTest, Findings


class Evidence(NamedTuple):
    """One entry for each feature. `mi` is NaN, and `pvalue` 1, with too few rows."""

    mi: Floats
    pvalue: Floats
    in_gaps: Floats  # the part of `mi` that does not need both values
    gap_pvalue: Floats  # of that part
    rows: NDArray[np.int64]  # that `mi` speaks for, with or without a value
    of_values: Findings  # on the rows that have both values


def weigh(
    test: Callable[[Sequence[Sequence[_core.Column]]], Findings], features: Sequence[Feature]
) -> Evidence:
    """What each feature tells about the test's target, by its values and by its gaps."""
    evidence = of_findings(test([[feature.column] for feature in features]))
    gapped = [i for i, feature in enumerate(features) if feature.gaps is not None]
    if not gapped:
        return evidence
    of_gaps = of_findings(test([[f.gaps] for f in features if f.gaps is not None]))
    varies = np.array([features[i].column.levels > 1 for i in gapped])
    return with_gaps(evidence, of_gaps, np.array(gapped), varies)


def weigh_both(
    test_for: Callable[[_core.Column], DependenceTest], target: Feature, features: Sequence[Feature]
) -> Evidence:
    """`weigh`, with the target's gaps as information too."""
    evidence = weigh(test_for(target.column), features)
    if target.gaps is None:
        return evidence
    of_gaps = weigh(test_for(target.gaps), features)
    varies = np.full(len(features), target.column.levels > 1)
    return with_gaps(evidence, of_gaps, np.arange(len(features)), varies)


def information(
    pairs: Sequence[tuple[Feature, Feature]],
    settings: Settings,
    given: Sequence[_core.Column] = (),
    *,
    method: _core.Method = _core.Method.automatic,
    groups: _core.Column | None = None,
) -> Floats:
    """The estimate of `weigh_both` for each pair, without the cost of a test."""
    jobs, owners = [], []
    for number, (first, second) in enumerate(pairs):
        for x in (first.column, first.gaps):
            for y in (second.column, second.gaps):
                if x is not None and y is not None:
                    jobs.append(Job([x], [y], given, groups))
                    owners.append(number)
    found = _core.estimates(jobs, settings.options(method), settings.threads)
    if len(jobs) == len(pairs):
        return np.array(found["value"])
    starts = np.searchsorted(owners, np.arange(len(pairs)))
    counts: Floats = found["rows"].astype(np.float64)
    values: Floats = found["value"]
    rows: Floats = np.maximum.reduceat(counts, starts)
    terms: Floats = np.nan_to_num(values) * (counts / rows.clip(1)[owners])
    sums: Floats = np.add.reduceat(terms, starts)
    sums[np.logical_and.reduceat(np.isnan(values), starts)] = np.nan
    return sums


def of_findings(found: Findings) -> Evidence:
    return Evidence(
        found.mi, found.pvalue, np.zeros(found.mi.size), np.ones(found.mi.size), found.rows, found
    )


def with_gaps(
    values: Evidence, gaps: Evidence, where: NDArray[np.intp], varies: NDArray[np.bool_]
) -> Evidence:
    """Add the term of the gaps to the entries `where`."""
    mi, pvalue, in_gaps, gap_pvalue = (field.astype(np.float64) for field in values[:4])
    rows = values.rows.copy()
    present: Floats = rows[where] / gaps.rows.clip(1)
    # Bonferroni's inequality, with weights that do not depend on the target's values. A few gaps
    # can tell little, and so take little from the test of the values.
    weight = ((1 - present).clip(1e-12) ** 0.5).clip(max=0.5)
    testable = varies & ~np.isnan(mi[where])
    both = np.minimum(pvalue[where] / (1 - weight), gaps.pvalue / weight)
    pvalue[where] = np.where(testable, np.minimum(both, 1), gaps.pvalue)
    mi[where] = gaps.mi + present * np.nan_to_num(mi[where])
    in_gaps[where] = gaps.mi + present * in_gaps[where]
    gap_pvalue[where] = np.minimum(gap_pvalue[where], gaps.pvalue)
    rows[where] = gaps.rows
    return Evidence(mi, pvalue, in_gaps, gap_pvalue, rows, values.of_values)
