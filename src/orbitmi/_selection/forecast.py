"""A cross-validated model of the target, and what one fit of it gains on another."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import special

from orbitmi import _core
from orbitmi._columns.values import Floats
from orbitmi._selection.folds import Folds
from orbitmi._selection.sample import Indexes, Response, Sample

type Slopes = NDArray[np.float32]  # by row: gradients, then curvatures, for each output

# Rows times classes. Beyond it, classes share an output, which can only lower a gain.
_MOST_OUTPUTS = 2**18
# Training ends when a round adds less than this share of what the model knows, or this many nats.
_TOLERANCE = 1e-3
_LEAST_NATS = 0.5
# Many codes in an arbitrary order seldom gain this many nats when they are taken as amounts.
_BEYOND_CODES = 0.25


class Outcome(NamedTuple):
    """One factor of the target's likelihood."""

    values: Floats
    classes: int  # 0 for numbers
    known: Sequence[int]  # columns that it is always predicted from


def as_numbers(values: Floats, known: Sequence[int]) -> Outcome:
    """Normal scores, so that neither units nor outliers matter."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    # The mean of a normal variable over each value's share of the rows.
    density = np.exp(-(special.ndtri(np.r_[0, np.cumsum(counts)] / values.size) ** 2) / 2)
    scores = (-np.diff(density) / counts)[codes]
    return Outcome(scores / (scores.std() or 1), 0, known)


def as_classes(values: Floats, known: Sequence[int]) -> Outcome:
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    classes = min(counts.size, _core.MAX_MODEL_CLASSES, max(_MOST_OUTPUTS // values.size, 16))
    merged = np.argsort(np.argsort(-counts, kind="stable")) % classes
    return Outcome(merged[codes].astype(np.float64), classes, known)


class Gain(NamedTuple):
    nats: float  # for each held-out row of the sample
    evidence: float  # the nats of all rows together, or less where they are unsteady


class Forecaster:
    """What all fits share. A target of several columns is predicted one column after another."""

    def __init__(
        self, sample: Sample, folds: Folds, outcomes: Sequence[Outcome], units: Indexes | None
    ) -> None:
        self.sample = sample
        self.folds = folds
        self.outcomes = outcomes
        self.units = units  # rows of one unit may depend on each other
        models = [_core.Model(outcome.values, outcome.classes, folds) for outcome in outcomes]
        self.blank = Fit(self, (), models)

    @classmethod
    def of_target(
        cls, sample: Sample, folds: Folds, units: Indexes | None, strongest: Sequence[int]
    ) -> Self:
        """`strongest` columns settle whether whole numbers are amounts or codes of classes."""

        def outcome_of(response: Response, known: Sequence[int]) -> Outcome:
            values = response.values
            numbers, classes = as_numbers(values, known), as_classes(values, known)
            if response.is_label and (classes.classes <= 2 or not response.is_ordered):
                return classes
            if not (response.is_label or _could_be_codes(values)):
                return numbers
            of_numbers, of_classes = (
                cls(sample, folds, [view], units).blank for view in (numbers, classes)
            )
            in_numbers = of_numbers.refitted(strongest).gain_on(of_numbers).nats
            if not response.is_label and in_numbers > _BEYOND_CODES:
                return numbers
            in_classes = of_classes.refitted(strongest).gain_on(of_classes).nats
            if not response.is_label:
                return classes if in_classes > 2 * max(in_numbers, 0.01) else numbers
            # A density's gain could pass the entropy of levels that are nearly certain.
            return numbers if in_classes < in_numbers < of_classes.nats.mean() / 2 else classes

        earlier = [response.column for response in sample.responses]
        outcomes = [
            outcome_of(response, [*sample.given, *earlier[:i]])
            for i, response in enumerate(sample.responses)
        ]
        return cls(sample, folds, outcomes, units)


class Fit:
    """The model on some columns, as its held-out rows see it."""

    def __init__(
        self, forecaster: Forecaster, columns: Sequence[int], models: Sequence[_core.Model]
    ) -> None:
        self.forecaster = forecaster
        self.columns = tuple(columns)
        self._models = models

    def extended(self, columns: Sequence[int]) -> Fit:
        """Trained further, with more columns. Sharing a start keeps noise out of its gain."""
        return self._trained(self, (*self.columns, *columns))

    def refitted(self, columns: Sequence[int]) -> Fit:
        """Trained from nothing, on these columns alone."""
        return self._trained(self.forecaster.blank, columns)

    def _trained(self, start: Fit, columns: Sequence[int]) -> Fit:
        sample, blank = self.forecaster.sample, self.forecaster.blank
        tolerance = max(_TOLERANCE * self.gain_on(blank).nats, _LEAST_NATS / sample.size)
        models = [
            model.extended(
                sample.table,
                [*outcome.known, *columns],
                0 if start is blank else len(outcome.known) + len(start.columns),
                tolerance,
                sample.threads,
            )
            for model, outcome in zip(start._models, self.forecaster.outcomes, strict=True)
        ]
        return Fit(self.forecaster, columns, models)

    @cached_property
    def _held_out(self) -> list[tuple[Outcome, Floats, Slopes]]:
        pairs = zip(self.forecaster.outcomes, self._models, strict=True)
        return [(outcome, *model.held_out()) for outcome, model in pairs]

    @cached_property
    def nats(self) -> Floats:
        """Minus each row's log-likelihood, up to a constant."""
        terms = [
            loss if outcome.classes else _normal_nats(loss, None)
            for outcome, loss, _ in self._held_out
        ]
        return np.asarray(np.sum(terms, axis=0))

    @cached_property
    def table_nats(self) -> float:
        """The mean of `nats` in the table, whose classes the sample may have thinned."""
        weights = self.forecaster.sample.weights
        if weights is None:
            return float(self.nats.mean())
        total = 0.0
        for number, (outcome, loss, slopes) in enumerate(self._held_out):
            if not outcome.classes:
                loss = _normal_nats(loss, weights)
            elif number == 0:
                loss = loss + _prior_shift(outcome, slopes, weights)
            total += np.average(loss, weights=weights)
        return total

    @cached_property
    def slopes(self) -> Slopes:
        parts = []
        for outcome, loss, slopes in self._held_out:
            gradient = slopes[:, 0] - slopes[:, 0].mean(axis=0)
            if not outcome.classes:
                gradient /= np.sqrt(loss.mean() + _core.LEAST_MODEL_VARIANCE)
            # Halfway to the observed variance, so that a few wild rows cannot carry a column.
            parts.append(np.stack([gradient, (slopes[:, 1] + gradient**2) / 2], axis=1))
        return np.concatenate(parts, axis=2)

    @property
    def errors(self) -> Floats:
        """Of the first outcome; for classes, of the most frequent."""
        return self._held_out[0][2][:, 0, 0].astype(np.float64)

    @property
    def predictions(self) -> Floats:
        outcome = self.forecaster.outcomes[0]
        return (outcome.values == 0 if outcome.classes > 2 else outcome.values) - self.errors

    def gain_on(self, other: Fit) -> Gain:
        gains = other.nats - self.nats
        mean, units = gains.mean(), self.forecaster.units
        if mean <= 0:
            return Gain(float(mean), float(mean * gains.size))
        spread = gains - mean if units is None else np.bincount(units, gains - mean)
        # A log-likelihood ratio of independent rows has a variance of twice its mean.
        total = mean * gains.size
        return Gain(float(mean), float(total * min(1, 2 * total / max((spread**2).sum(), 1e-300))))


def _could_be_codes(values: Floats) -> bool:
    return bool((values == np.floor(values)).all()) and 4 * np.unique(values).size <= values.size


def _normal_nats(squares: Floats, weights: Floats | None) -> Floats:
    mean = np.average(squares, weights=weights)
    variance = mean + _core.LEAST_MODEL_VARIANCE
    return np.asarray((np.log(variance) + (squares - mean) / variance) / 2)


def _prior_shift(outcome: Outcome, slopes: Slopes, weights: Floats) -> Floats:
    """What Bayes's rule adds to each row's loss when its classes regain their true shares."""
    codes = outcome.values.astype(np.intp)
    by_class = np.bincount(codes, weights, max(outcome.classes, 2))
    by_class /= np.maximum(np.bincount(codes, minlength=by_class.size), 1)
    # A gradient is a class's indicator less its probability.
    steps = by_class if outcome.classes > 2 else np.diff(by_class)
    expected = by_class[codes] - (slopes[:, 0] * steps).sum(axis=1)
    ratios: Floats = expected.clip(float(by_class.min()) or 1) / by_class[codes]
    return np.log(ratios)
