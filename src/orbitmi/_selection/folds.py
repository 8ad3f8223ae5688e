"""Which rows a model learns from, and on which it is judged."""

import numpy as np

from orbitmi._selection.sample import Indexes, Sample

type Folds = list[tuple[Indexes, Indexes]]

_MANY_ROWS = 5000
_BLOCKS = 5


def shuffled_folds(sample: Sample) -> Folds:
    """Whole groups at random, or else rows dealt so that each fold has the target's spread."""
    count = 3 if sample.size > _MANY_ROWS else 5
    if sample.groups is not None:
        fold = sample.random.permutation(sample.groups.max() + 1)[sample.groups] % count
    else:
        order = np.lexsort((sample.random.random(sample.size), sample.responses[0].values))
        fold = np.argsort(order) % count
    return [(np.flatnonzero(fold != i), np.flatnonzero(fold == i)) for i in np.unique(fold)]


def ordered_folds(sample: Sample) -> Folds:
    """Each block of rows is predicted from those before it, and the first from all the others."""
    rows = np.arange(sample.size)
    blocks = np.array_split(rows, min(_BLOCKS, sample.size))
    return [(rows[: block[0]] if block[0] else rows[block.size :], block) for block in blocks]
