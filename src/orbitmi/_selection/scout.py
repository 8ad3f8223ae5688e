"""Which columns are worth a fit: those whose bins, alone or crossed, explain the model's errors."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from orbitmi._columns.values import Floats
from orbitmi._selection.forecast import Fit, Slopes
from orbitmi._selection.sample import Indexes, Sample

# Budgets, in rows times outputs times columns or pairs. A pair of bit strings costs 1/32 as much.
_SCAN_WORK = 2**20
_LEAST_SHORTLIST = 256
_PAIR_WORK = 2**24
_PARITY_WORK = 2**30
_PARITY_ROWS = 1024
_MOST_CONTEXTS = 4
_CELLS = 8
# What a crossing must promise beyond its column alone.
_COST_OF_CROSSING = 2


class Lead(NamedTuple):
    columns: tuple[int, ...]  # to add
    crossed: tuple[int, ...]  # if not empty, the columns whose joint cells the model should get
    promise: float
    rivals: int  # how many like it were looked at


class Scout:
    def __init__(self, sample: Sample, relevance: Floats, watched: Indexes) -> None:
        self.watched = watched  # the only columns that it will be asked about
        self._sample = sample
        self._relevance = relevance
        self._overlap = np.zeros(relevance.size)  # with the pick that it resembles most
        self.promise = np.zeros(relevance.size)
        self._partner = np.full(relevance.size, -1)
        self._met: list[int] = []
        # The picks' scores, made orthonormal, and the share of each column's that they leave.
        self._basis: list[NDArray[np.float32]] = []
        self._unexplained = np.ones(relevance.size)

    def shortlist(self, left: Indexes, fit: Fit) -> Indexes:
        """As many of the columns that promised most at their last look as one scan affords."""
        most = max(_SCAN_WORK // (fit.slopes.size // 2), _LEAST_SHORTLIST)
        return self.ranked(left)[:most]

    def ranked(self, columns: Indexes) -> Indexes:
        """Between like promises, a column that informs alone and resembles no pick goes first."""
        own = self._relevance[columns] * np.exp(-2 * self._overlap[columns])
        worth = self.promise[columns] + np.log1p(self._sample.size * own)
        return np.asarray(columns[np.argsort(-worth, kind="stable")])

    def singles(self, left: Indexes, fit: Fit, held: Sequence[int]) -> Iterator[Lead]:
        """The best of `left` first. The model has the columns `held`."""
        sample, slopes = self._sample, fit.slopes
        table, threads = sample.table, sample.threads
        fresh = [column for column in held if column not in self._met]
        if not set(self._met) <= set(held):
            self._met, self._basis, fresh = [], [], list(held)
            self._unexplained[:], self._overlap[:], self._partner[:] = 1, 0, -1
        for column in fresh:
            self._meet(column)

        self.promise[left] = table.promise(left, slopes, threads)
        if slopes.shape[2] == 1:
            related = left[self._unexplained[left] < 1]
            lines = self._partial_lines(related, slopes)
            self.promise[related] = np.maximum(self.promise[related], lines)
        near = self.shortlist(left, fit)
        joint = np.zeros(near.size)
        for partner in ([self._partner[near]] if self._partner.max() >= 0 else []) + fresh:
            partners = np.where(partner < 0, held[0], np.broadcast_to(partner, near.shape))
            found = table.joint_promise(near, partners, slopes, threads) - _COST_OF_CROSSING
            self._partner[near[found > joint]] = partners[found > joint]
            joint = np.maximum(joint, found)
        needs_partner = set(near[joint > 1.5 * self.promise[near]].tolist())
        self.promise[near] = np.maximum(self.promise[near], joint)
        if len(held) > 1:
            quartiles = np.full(near.size, sample.add(fit.predictions, nominal=False))
            found = table.joint_promise(near, quartiles, slopes, threads) - _COST_OF_CROSSING
            self.promise[near] = np.maximum(self.promise[near], found)
        for column in self.ranked(near).tolist():
            crossed = (int(self._partner[column]), column) if column in needs_partner else ()
            yield Lead((column,), crossed, self.promise[column], self.promise.size)

    def _meet(self, column: int) -> None:
        self._met.append(column)
        watched = self.watched
        shared = self._sample.shared_with(column, watched)
        self._overlap[watched] = np.maximum(self._overlap[watched], shared)
        rest = self._orthogonal(self._sample.table.scores(column))
        norm = np.square(rest).sum()
        if norm > 1e-3 * rest.size:
            self._basis.append(rest / np.sqrt(norm))
            related = watched[self._overlap[watched] > 0]
            self._unexplained[related] -= self._products(related, self._basis[-1]) ** 2 / rest.size

    def _orthogonal(self, values: NDArray[np.float32]) -> NDArray[np.float32]:
        for direction in self._basis:
            values = values - (values * direction).sum() * direction
        return values

    def _products(self, columns: Indexes, weights: NDArray[np.float32]) -> Floats:
        return self._sample.table.products(columns, weights, self._sample.threads)

    def _partial_lines(self, left: Indexes, slopes: Slopes) -> Floats:
        """The promise of the part of each column that is new, which bins miss in a near-copy."""
        products = self._products(left, self._orthogonal(slopes[:, 0, 0]))
        chi2 = products**2 / (np.maximum(self._unexplained[left], 1e-2) * slopes[:, 1].sum() + 1)
        chi2 = np.maximum(chi2, 1)
        return np.asarray((chi2 - 1 - np.log(chi2)) / 2)

    def pair(self, left: Indexes, fit: Fit, held: Sequence[int]) -> Lead | None:
        """The best two columns that inform only together, perhaps only beside a held one."""
        sample = self._sample
        columns = np.r_[np.array(held, np.intp), self.ranked(left)]
        contexts: list[tuple[int, ...]] = [(), *((column,) for column in held[:_MOST_CONTEXTS])]
        if len(held) > 1:
            contexts.append(tuple(held[:2]))
        leads = []
        for context in contexts if left.size else ():
            slopes = fit.slopes.copy()
            for column in context:
                slopes[sample.table.halves(column), 0] *= -1
            slopes[:, 0] -= slopes[:, 0].mean(axis=0)
            share = 2 * len(contexts) - 2 if context else 1
            first, second, rivals = self._pairs(columns, len(held), slopes, share)
            promise = sample.table.joint_promise(first, second, slopes, sample.threads)
            promise[np.isin(second, context)] = 0
            if promise.size:
                best = promise.argmax()
                both = (int(second[best]), int(first[best]))
                new = tuple(column for column in both if column not in held)
                leads.append(Lead(new, (*context, *both), promise[best], rivals * len(contexts)))
        return max(leads, key=lambda lead: lead.promise, default=None)

    def _pairs(
        self, columns: Indexes, held: int, slopes: Slopes, share: int
    ) -> tuple[Indexes, Indexes, int]:
        """Every pair of the first columns, and the best of a far quicker look at many more."""
        sample = self._sample
        budget = _PAIR_WORK // share // (slopes.size // 2 + 256)
        count = min(int(np.sqrt(2 * budget)) + 2, columns.size)
        first, second = np.tril_indices(count, -1)
        if count < columns.size:
            signs = slopes[:, 0, 0].copy()
            work = _PARITY_WORK // share
            rows = min(max(work // 8 // columns.size**2, _PARITY_ROWS), sample.size)
            if rows < sample.size:
                # The largest errors say most, which matters where a class is rare.
                signs[np.argsort(-np.abs(signs), kind="stable")[rows:]] = 0
            count = min(int(np.sqrt(2 * work / max(rows, 512))), columns.size)
            found = sample.table.parity_partners(columns[:count], signs, sample.threads)
            best = np.argsort(-found["chi2"], kind="stable")[: budget // 8 + 8]
            first, second = np.r_[first, best], np.r_[second, found["index"][best].astype(np.intp)]
        new = (first >= held) & (first != second)
        return columns[first[new]], columns[second[new]], count * (count - 1) // 2

    def crossing(self, columns: Sequence[int]) -> int:
        """Add a label for the joint cells of columns, coarser if the rows are too few."""
        table = self._sample.table
        fine, coarse = np.zeros((2, self._sample.size), np.intp)
        for column in columns:
            fine = fine * _CELLS + table.cells(column)
            coarse = coarse * 2 + table.halves(column)
        filled = np.count_nonzero(np.bincount(fine))
        return self._sample.add(fine if 8 * filled <= fine.size else coarse, nominal=True)
