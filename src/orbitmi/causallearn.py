"""Conditional independence tests for causal-learn's searches."""

import hashlib
from collections.abc import Iterable
from typing import Any, Self

from numpy.typing import NDArray

from orbitmi import _core
from orbitmi._columns.inputs import (
    ColumnKeys,
)
from orbitmi._columns.job import Job
from orbitmi._columns.tables import open_table
from orbitmi._options import Settings
from orbitmi._screening.study import Study
from orbitmi._significance.hartemink import HarteminkChiSq
from orbitmi._significance.independence import Permutations
from orbitmi._significance.search import search_pvalue

try:
    from causallearn.utils.cit import CIT_Base, register_ci_test
except ImportError as error:
    raise ImportError(
        "orbitmi.causallearn needs causal-learn; install it, or the extra orbitmi[causallearn]"
    ) from error

__all__ = ["HarteminkTest", "KnnTest", "register"]


def register() -> None:
    """Add the tests "orbitmi_knn" (`KnnTest`) and "orbitmi_hartemink" (`HarteminkTest`).

    A search passes its extra keywords on to the test.

    Examples
    --------
    >>> import numpy as np
    >>> from causallearn.search.ConstraintBased.PC import pc
    >>> import orbitmi.causallearn
    >>> orbitmi.causallearn.register()
    >>> chain = np.random.default_rng(0).normal(size=(1000, 3)).cumsum(axis=1)
    >>> found = pc(chain, 0.01, "orbitmi_knn", show_progress=False)
    >>> (found.G.graph != 0).astype(int).tolist()
    [[0, 1, 0], [1, 0, 1], [0, 1, 0]]
    """
    for test in (KnnTest, HarteminkTest):
        register_ci_test(test.name, test)


class _Test(CIT_Base):  # type: ignore[misc]
    """causal-learn's calling convention and its cache of p-values."""

    name: str

    def __init__(self, data: NDArray[Any], cache_path: str | None, *options: Any) -> None:
        super().__init__(data, cache_path=cache_path)
        # causal-learn's own hash covers only the corners of a large array, and its check lets
        # another test's cache file through.
        content = repr(data.tolist()).encode() if data.dtype.hasobject else data.tobytes()
        digest = hashlib.sha256(content + repr((self.name, options)).encode()).hexdigest()
        if self.pvalue_cache.get("parameters_hash", digest) != digest:
            raise ValueError(
                f"cache_path={cache_path!r} was written for other data, another test or other"
                " options; choose a new path"
            )
        self.check_cache_method_consistent(self.name, digest)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        # pc copies its graph, test included, at each step. A copy would prepare every column anew.
        return self

    def __call__(self, X: int, Y: int, condition_set: Iterable[int] | None = None) -> float:
        """Return the p-value of columns X and Y given the columns in `condition_set`."""
        (x,), (y,), given, key = self.get_formatted_XYZ_and_cachekey(X, Y, condition_set)
        if key not in self.pvalue_cache:
            self.pvalue_cache[key] = self._pvalue(x, y, given)
        return float(self.pvalue_cache[key])

    def _pvalue(self, x: int, y: int, given: list[int]) -> float:
        raise NotImplementedError


class KnnTest(_Test):
    """Nearest-neighbour conditional mutual information against local permutations.

    Parameters
    ----------
    data : numpy.ndarray of shape (n, p)
        Each test leaves out the rows with NaN in its own columns.
    k : int
        Neighbours.
    n_permutations : int, optional
        Run this many for every test. By default the p-value is that of `orbitmi.screen`, which
        permutes only until the answer is clear.
    categorical, continuous, seed, n_jobs
        As in `orbitmi.screen`.
    cache_path : str, optional
        causal-learn's JSON file of p-values.
    """

    name = "orbitmi_knn"

    def __init__(
        self,
        data: NDArray[Any],
        *,
        k: int = 10,
        n_permutations: int | None = None,
        categorical: ColumnKeys | None = None,
        continuous: ColumnKeys | None = None,
        seed: int = 0,
        n_jobs: int | None = None,
        cache_path: str | None = None,
    ) -> None:
        settings = Settings.check(k, seed, n_jobs)
        self._study = Study.open(
            data, settings, categorical=categorical, continuous=continuous, duplicates="keep"
        )
        self._permutations = (
            None if n_permutations is None else Permutations.check(n_permutations, None, len(data))
        )
        self._columns: dict[int, _core.Column] = {}
        declared = sorted((position, kind.name) for position, kind in self._study.declared.items())
        super().__init__(data, cache_path, settings.k, settings.seed, self._permutations, declared)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_columns": {}}

    def _pvalue(self, x: int, y: int, given: list[int]) -> float:
        for position in {x, y, *given} - self._columns.keys():
            self._columns[position] = self._study.features([position])[0].column
        job = Job([self._columns[x]], [self._columns[y]], [self._columns[i] for i in given])
        return search_pvalue(job, self._study.settings, self._permutations)


class HarteminkTest(_Test):
    """A chi-squared test on Hartemink's bins.

    Parameters
    ----------
    data : numpy.ndarray of shape (n, p)
    breaks, ibreaks, categorical, seed, n_jobs
        As in `orbitmi.HarteminkChiSq`.
    cache_path : str, optional
        causal-learn's JSON file of p-values.
    """

    name = "orbitmi_hartemink"

    def __init__(
        self,
        data: NDArray[Any],
        *,
        breaks: int = 4,
        ibreaks: int = 10,
        categorical: ColumnKeys | None = None,
        seed: int = 0,
        n_jobs: int | None = None,
        cache_path: str | None = None,
    ) -> None:
        labels = sorted(open_table(data).positions(categorical, "categorical"))
        self._test = HarteminkChiSq(
            data, breaks, ibreaks, categorical=labels, seed=seed, n_jobs=n_jobs
        )
        super().__init__(data, cache_path, int(breaks), int(ibreaks), labels, int(seed))

    def _pvalue(self, x: int, y: int, given: list[int]) -> float:
        return self._test(x, y, given)
