"""A conditional independence test for tigramite's searches."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orbitmi import _core
from orbitmi._choices import (
    RowOrder,
    TigramiteNullFit,
    TigramitePermute,
    TigramiteSignificance,
    TigramiteTransform,
    choice,
)
from orbitmi._columns.job import Job
from orbitmi._columns.values import to_values
from orbitmi._estimators.problem import Problem, too_few_rows
from orbitmi._options import Settings, integer
from orbitmi._screening.study import warn
from orbitmi._significance.interval import error_margin
from orbitmi._significance.permutations import Permutations, counted_pvalue
from orbitmi._significance.search import ColumnCache, fitted_pvalue

try:
    from tigramite.independence_tests.independence_tests_base import CondIndTest
except ImportError as error:
    raise ImportError(
        "orbitmi.tigramite needs tigramite; install it, or the extra orbitmi[tigramite]"
    ) from error

__all__ = ["CMIknn"]

_TRANSFORMS = {
    "ranks": _core.Transform.rank,
    "uniform": _core.Transform.rank,
    "standardize": _core.Transform.standardize,
    "none": _core.Transform.none,
}


class CMIknn(CondIndTest):  # type: ignore[misc]
    """Nearest-neighbour conditional mutual information, in place of tigramite's CMIknn.

    Parameters
    ----------
    knn : int or float
        Neighbours, or below 1 their share of the samples. More than 1,000 are cut to that, with a
        warning.
    shuffle_neighbors : int
        About how many rows that are close in the conditions trade places.
    significance : {"shuffle_test", "fixed_thres"}
    transform : {"ranks", "uniform", "standardize", "none", None}
        "uniform" is the same as "ranks".
    workers : int
        Threads; -1 for the CPUs that the process may use.
    null_fit : {None, "normal", "gamma"}
        Take the p-value from this distribution, with the moments of the shuffled estimates.
    model_selection_folds, permute
        Have no effect.
    rows : {"auto", "independent", "series"}
        As in `orbitmi.independence_test`: series are shifted, not permuted.
    seed : int or numpy.random.Generator, optional
    **kwargs
        Those of tigramite's CondIndTest, such as mask_type, sig_samples and sig_blocklength.

    Examples
    --------
    >>> import numpy as np
    >>> from orbitmi.tigramite import CMIknn
    >>> x, noise = np.random.default_rng(0).normal(size=(2, 500, 1))
    >>> value, pvalue = CMIknn(knn=10, sig_samples=99).run_test_raw(x, x**2 + noise)
    >>> pvalue
    0.01
    """

    measure = "cmi_knn"
    two_sided = False
    residual_based = False

    def __init__(
        self,
        knn: float = 0.2,
        shuffle_neighbors: int = 5,
        significance: TigramiteSignificance = "shuffle_test",
        transform: TigramiteTransform | None = "ranks",
        workers: int = -1,
        model_selection_folds: int = 3,
        null_fit: TigramiteNullFit | None = None,
        permute: TigramitePermute = "Y",
        *,
        rows: RowOrder = "auto",
        seed: int | np.random.Generator | None = 42,
        **kwargs: Any,
    ) -> None:
        if not isinstance(knn, float | int | np.number) or not 0 < knn < math.inf:
            raise ValueError(f"knn={knn!r} is out of range; use a count, or a share below 1")
        if kwargs.get("recycle_residuals"):
            raise ValueError("recycle_residuals=True has no use with CMIknn; leave it out")
        choice("significance", significance, TigramiteSignificance)
        self.knn = knn
        self.shuffle_neighbors = integer("shuffle_neighbors", shuffle_neighbors, 2, _core.MAX_K)
        self.transform = choice("transform", transform or "none", TigramiteTransform)
        self.workers = workers
        self.model_selection_folds = model_selection_folds
        self.null_fit = null_fit and choice("null_fit", null_fit, TigramiteNullFit)
        self.permute = choice("permute", permute, TigramitePermute)
        self.rows = choice("rows", rows, RowOrder)
        self._columns = ColumnCache()
        super().__init__(seed=seed, significance=significance, **kwargs)
        drawn = self.random_state.integers(2**63)
        self._seed = integer(
            "seed", seed if isinstance(seed, int | np.integer) else drawn, 0, 2**64 - 1
        )

    def get_dependence_measure(
        self, array: NDArray[Any], xyz: NDArray[Any], data_type: NDArray[Any] | None = None
    ) -> float:
        """Return I(X; Y | Z) in nats. `xyz` marks each row of `array` as 0, 1 or 2."""
        # The statistic of the shuffles, so that the two can be compared.
        return Permutations(0).draw(self._problem(array, xyz, data_type))[0]

    def get_shuffle_significance(
        self,
        array: NDArray[Any],
        xyz: NDArray[Any],
        value: float,
        return_null_dist: bool = False,
        data_type: NDArray[Any] | None = None,
    ) -> Any:
        """Return the p-value of the estimate `value`, and if asked the sorted null draws."""
        problem = self._problem(array, xyz, data_type)
        count = integer("sig_samples", self.sig_samples, 1, 10**7)
        # As in tigramite, blocks serve only where there is no condition to shuffle within.
        blocks = None if (xyz == 2).any() else self.sig_blocklength
        if blocks is not None:
            blocks = integer("sig_blocklength", blocks, 1, max(problem.rows // 2, 1))
        permutations = Permutations.check(count, blocks, problem.rows)
        if blocks is None:
            permutations = permutations.suited_to(problem.job, problem.settings)
        null = replace(permutations, neighbours=self.shuffle_neighbors).draw(problem)[1]
        pvalue = counted_pvalue(null, value)
        if self.null_fit:
            pvalue = fitted_pvalue(value, null, skewed=self.null_fit == "gamma")
        return (pvalue, np.sort(null)) if return_null_dist else pvalue

    def get_bootstrap_confidence(
        self, array: NDArray[Any], xyz: NDArray[Any], *, conf_lev: float = 0.95, **kwargs: Any
    ) -> tuple[float, float]:
        """Return an interval from disjoint subsamples: repeated rows would inflate the estimate."""
        problem = self._problem(array, xyz, kwargs.get("data_type"))
        value = Permutations(0).draw(problem)[0]
        margin = error_margin(problem, problem.rows, conf_lev)[1]
        return value - margin, value + margin

    def get_model_selection_criterion(
        self, j: int, parents: Sequence[tuple[int, int]], tau_max: int = 0
    ) -> float:
        """Return minus the information that `parents` hold about variable j; lower is better."""
        array, xyz, _, data_type = self._get_array([(j, 0)], [(j, 0)], parents, tau_max)
        if not (xyz == 2).any():
            return 0.0
        # The variable came as both X and Y. Its parents take the place of X.
        return -self.get_dependence_measure(array, np.array([-1, 1, 0])[xyz], data_type)

    def _problem(
        self, array: NDArray[Any], xyz: NDArray[Any], data_type: NDArray[Any] | None
    ) -> Problem:
        k = max(int(self.knn * array.shape[1] if self.knn < 1 else self.knn), 1)
        if k > _core.MAX_K:
            warn(
                f"knn={self.knn} asks for more than {_core.MAX_K:,} neighbours, and gets that many"
            )
        workers = None if self.workers == -1 else self.workers
        settings = Settings.check(min(k, _core.MAX_K), self._seed, workers, self.rows, 0)
        if array.shape[1] <= settings.k:
            raise too_few_rows(settings.k, array.shape[1])

        def column(row: np.intp) -> _core.Column:
            kind = _core.Kind.automatic
            if data_type is not None:
                kind = _core.Kind.discrete if data_type[row].all() else _core.Kind.continuous
            return self._columns.get(to_values(array[row], "a variable"), kind, settings)

        x, y, given = ([column(row) for row in np.flatnonzero(xyz == role)] for role in range(3))
        options = settings.options(transform=_TRANSFORMS[self.transform])
        return Problem(Job(x, y, given), options, settings)
