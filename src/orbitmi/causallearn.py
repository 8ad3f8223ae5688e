"""Conditional independence tests for causal-learn's searches."""

import hashlib
import json
import math
import os
import traceback
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

from numpy.typing import NDArray

from orbitmi import _core
from orbitmi._choices import RowOrder
from orbitmi._columns.inputs import ColumnKeys, Given
from orbitmi._columns.job import Job
from orbitmi._columns.tables import open_table
from orbitmi._options import Settings
from orbitmi._screening.study import Study
from orbitmi._significance.dependence import DependenceTest
from orbitmi._significance.hartemink import HarteminkChiSq
from orbitmi._significance.independence import knn_test
from orbitmi._significance.permutations import Permutations

try:
    from causallearn.utils.cit import CIT_Base, register_ci_test
except ImportError as error:
    raise ImportError(
        "orbitmi.causallearn needs causal-learn; install it, or the extra orbitmi[causallearn]"
    ) from error

__all__ = ["HarteminkTest", "KnnTest", "register"]

type CachePath = str | os.PathLike[str]

# Raise it with any change that moves p-values, so that cache files of the old ones are refused.
_TEST_VERSION = 2


def register() -> None:
    """Add the tests "orbitmi_knn" (`KnnTest`) and "orbitmi_hartemink" (`HarteminkTest`).

    A search passes its extra keywords on to the test.

    See Also
    --------
    orbitmi.independence_test : The test behind "orbitmi_knn".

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


def _cached_pvalues(path: Path, digest: str) -> dict[str, Any]:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        return {}
    try:
        cached = json.loads(path.read_bytes())
    except ValueError:
        cached = None
    if not isinstance(cached, dict) or cached.get("parameters_hash") != digest:
        raise ValueError(
            f"cache_path={str(path)!r} was written for other data, other options, another test or"
            " another version of it; choose a new path"
        )
    return cached


class _Test(CIT_Base):  # type: ignore[misc]
    """causal-learn's calling convention and its cache of p-values."""

    name: str
    pvalue_cache: dict[str, Any]

    def __init__(self, data: NDArray[Any], cache_path: CachePath | None, *options: Any) -> None:
        # causal-learn tells a test nothing of the search that it serves.
        if any(frame.f_code.co_name == "mvpc_alg" for frame, _ in traceback.walk_stack(None)):
            raise ValueError(
                f"mvpc=True retests each edge with Fisher's z, and so loses what only {self.name!r}"
                " finds; leave it out, since the test already skips the rows with a missing value"
            )
        super().__init__(data)
        # causal-learn's own hash covers only the corners of a large array, and its check lets
        # another test's cache file through.
        content = repr(data.tolist()).encode() if data.dtype.hasobject else data.tobytes()
        identity = repr((self.name, _TEST_VERSION, options)).encode()
        digest = hashlib.sha256(content + identity).hexdigest()
        if cache_path is not None:
            self.cache_path = str(Path(cache_path).absolute())
            self.pvalue_cache = _cached_pvalues(Path(cache_path), digest) or self.pvalue_cache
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
    """The test of `orbitmi.screen`, which finds relations of any shape.

    Parameters
    ----------
    data : numpy.ndarray of shape (n, p)
        Each test leaves out the rows with NaN in its own columns.
    k : int
        Neighbours.
    n_permutations : int, optional
        Use a permutation test of the mutual information instead, with this many.
    categorical, continuous, rows, groups, seed, n_jobs
        As in `orbitmi.screen`.
    cache_path : path, optional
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
        rows: RowOrder = "auto",
        groups: Given | None = None,
        seed: int = 0,
        n_jobs: int | None = None,
        cache_path: CachePath | None = None,
    ) -> None:
        settings = Settings.check(k, seed, n_jobs, rows)
        self._study = Study.open(
            data,
            settings,
            categorical=categorical,
            continuous=continuous,
            groups=groups,
            duplicates="keep",
        )
        self._permutations = (
            None if n_permutations is None else Permutations.check(n_permutations, None, len(data))
        )
        self._columns: dict[int, _core.Column] = {}
        declared = sorted((position, kind.name) for position, kind in self._study.declared.items())
        self._test = DependenceTest(Job([], []), settings)
        grouping = self._study.group_values
        options = (settings.k, settings.seed, rows, self._permutations, declared)
        super().__init__(data, cache_path, options, grouping and grouping.array.tobytes())

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_columns": {}}

    def _pvalue(self, x: int, y: int, given: list[int]) -> float:
        for position in {x, y, *given} - self._columns.keys():
            self._columns[position] = self._study.features([position])[0].column
        conditions = [self._columns[i] for i in given]
        job = Job([self._columns[x]], [self._columns[y]], conditions, self._study.groups)
        if self._permutations is None:
            return float(self._test.of_jobs([job]).pvalue[0])
        settings = self._study.settings
        # Too few complete rows give 1, so that one sparse column does not end a search.
        if math.isnan(_core.mutual_info(job, settings.options(), settings.threads)[0]):
            return 1.0
        return knn_test(job, settings, self._permutations.suited_to(job, settings)).pvalue


class HarteminkTest(_Test):
    """A chi-squared test on Hartemink's bins.

    Parameters
    ----------
    data : numpy.ndarray of shape (n, p)
    breaks, ibreaks, categorical, seed, n_jobs
        As in `orbitmi.HarteminkChiSq`.
    cache_path : path, optional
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
        cache_path: CachePath | None = None,
    ) -> None:
        labels = sorted(open_table(data).positions(categorical, "categorical"))
        self._test = HarteminkChiSq(
            data, breaks, ibreaks, categorical=labels, seed=seed, n_jobs=n_jobs
        )
        super().__init__(data, cache_path, int(breaks), int(ibreaks), labels, int(seed))

    def _pvalue(self, x: int, y: int, given: list[int]) -> float:
        return self._test(x, y, given)
