"""An order of the columns that keeps similar ones together."""

import numpy as np
from numpy.typing import NDArray
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from orbitmi._columns.values import Floats


def dissimilarity(similarity: Floats) -> Floats:
    distance = 1 - np.nan_to_num(similarity + similarity.T).clip(0, 2) / 2
    np.fill_diagonal(distance, 0)
    return distance


def cluster_order(similarity: Floats) -> NDArray[np.intp]:
    """Order the features so that every cluster is one unbroken run.

    Sorting by MDS bearing does not: two dimensions cannot hold several unrelated groups apart.
    """
    if len(similarity) < 3:
        return np.arange(len(similarity))
    tree = hierarchy.linkage(
        squareform(dissimilarity(similarity)), method="average", optimal_ordering=True
    )
    order = np.asarray(hierarchy.leaves_list(tree), dtype=np.intp)
    # Read clockwise, the tour reaches the strongest feature early.
    return order if order.argmin() < len(order) / 2 else order[::-1]
