"""scikit-learn's mutual information functions, and a feature selector for pipelines."""

import sys
from collections.abc import Iterable
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from orbitmi import _core
from orbitmi._choices import (
    Duplicates,
    Missing,
    RowOrder,
    SelectorMethod,
    Window,
    choice,
)
from orbitmi._columns.inputs import (
    ColumnKey,
    ColumnKeys,
    ColumnLike,
    Given,
    Variable,
)
from orbitmi._columns.tables import Table, open_table
from orbitmi._columns.values import Floats, library_of, to_array
from orbitmi._options import Settings, fraction, integer
from orbitmi._screening.scores import ModelStudy, check_classes, scores
from orbitmi._screening.study import Study
lazy from orbitmi._selection.choose import choose

try:
    from sklearn.base import BaseEstimator
    from sklearn.feature_selection import SelectorMixin
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "orbitmi.sklearn needs scikit-learn; install it, or the extra orbitmi[sklearn]"
    ) from error

__all__ = ["MutualInfoSelector", "mutual_info_classif", "mutual_info_regression"]

type DiscreteFeatures = Literal["auto"] | bool | Iterable[ColumnKey]
type RandomState = int | np.random.RandomState | np.random.Generator


def mutual_info_regression(
    X: Variable,
    y: ColumnLike,
    *,
    discrete_features: DiscreteFeatures = "auto",
    n_neighbors: int = 3,
    copy: bool = True,
    random_state: RandomState | None = None,
    n_jobs: int | None = None,
) -> Floats:
    """Estimate the mutual information of each column of X with a numeric target.

    Parameters
    ----------
    X : array, sparse matrix or data frame, of shape (n, p)
        Numbers, dates or labels. Being missing counts as one more state of a column.
    y : array of shape (n,)
    discrete_features : "auto", bool, mask, positions or names
        Which numeric columns are levels. "auto" takes those with few, well-filled values.
    n_neighbors : int
    copy : bool
        Has no effect, since X is never written to.
    random_state : int, RandomState or Generator, optional
        Decides how ties are broken. None means 0.
    n_jobs : int, optional
        Threads; by default the CPUs that the process may use.

    Returns
    -------
    numpy.ndarray of shape (p,)
        In nats, clipped at 0. A constant column, or one of unique labels, has 0. Copied rows
        count once, as in `orbitmi.screen`.

    See Also
    --------
    mutual_info_classif : For class labels.
    orbitmi.screen : The same scores, with p-values and notes.

    Examples
    --------
    >>> import numpy as np
    >>> from orbitmi.sklearn import mutual_info_regression
    >>> X = np.random.default_rng(0).normal(size=(5000, 3))
    >>> mutual_info_regression(X, X[:, 0] + X[:, 2]).round(1).astype(bool).tolist()
    [True, False, True]
    """
    study = _study(X, y, discrete_features, False, n_neighbors, random_state, n_jobs)
    return np.maximum(scores(study), 0)


def mutual_info_classif(
    X: Variable,
    y: ColumnLike,
    *,
    discrete_features: DiscreteFeatures = "auto",
    n_neighbors: int = 3,
    copy: bool = True,
    random_state: RandomState | None = None,
    n_jobs: int | None = None,
) -> Floats:
    """Estimate the mutual information of each column of X with class labels.

    Parameters
    ----------
    X
        As in `mutual_info_regression`.
    y : array of shape (n,)
        Taken as labels. Continuous values are refused.
    discrete_features, n_neighbors, copy, random_state, n_jobs
        As in `mutual_info_regression`.

    Returns
    -------
    numpy.ndarray of shape (p,)
        In nats, clipped at 0.

    See Also
    --------
    mutual_info_regression : For a numeric target.

    Examples
    --------
    >>> import numpy as np
    >>> from orbitmi.sklearn import mutual_info_classif
    >>> X = np.random.default_rng(0).normal(size=(5000, 3))
    >>> mutual_info_classif(X, X[:, 1] > 0).round(1).tolist()
    [0.0, 0.7, 0.0]
    """
    study = _study(X, y, discrete_features, True, n_neighbors, random_state, n_jobs)
    check_classes(study)
    return np.maximum(scores(study), 0)


class MutualInfoSelector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Keep the features that inform about the target, for regression or classification.

    Parameters
    ----------
    n_features : int, optional
        Keep this many, or all if there are fewer. By default those that pass the statistical
        stop, which may be none.
    method : {"cmi", "mrmr", "screen"}
        "cmi" and "mrmr" are as in `orbitmi.select_features`. "screen" judges each feature alone,
        and so keeps redundant ones.
    confidence : float
        Sets the statistical stop.
    discrete_target : bool
        Take a numeric y as labels. By default it is if it has few, well-filled values.
    exclude, missing, rows, window, duplicates
        As in `orbitmi.select_features`. An excluded feature is never kept, and scores 0.
    discrete_features, n_neighbors, random_state, n_jobs
        As in `mutual_info_regression`.

    Attributes
    ----------
    scores_ : numpy.ndarray of shape (n_features,)
        Each feature's mutual information with the target, in nats, clipped at 0.
    pvalues_, qvalues_ : numpy.ndarray of shape (n_features,)
        Of each feature alone, before and after Benjamini and Hochberg's adjustment.
    picks_ : numpy.ndarray
        The positions of the kept features, in the order of their choice.
    n_features_in_ : int
    feature_names_in_ : numpy.ndarray
        Only if X has column names that are all strings.

    See Also
    --------
    orbitmi.select_features : The same choice, with each pick's gain and each omission's reason.

    Examples
    --------
    >>> import numpy as np
    >>> from orbitmi.sklearn import MutualInfoSelector
    >>> X = np.random.default_rng(0).normal(size=(2000, 5))
    >>> MutualInfoSelector().fit(X, X[:, 1] ** 2 + X[:, 3]).get_feature_names_out().tolist()
    ['x1', 'x3']
    """

    # A pickle that was written before these parameters existed finds them here.
    exclude: ColumnKeys | None = None
    missing: Missing = "informative"
    rows: RowOrder = "auto"
    window: Window = "auto"

    def __init__(
        self,
        n_features: int | None = None,
        *,
        method: SelectorMethod = "cmi",
        confidence: float = 0.95,
        discrete_features: DiscreteFeatures = "auto",
        discrete_target: bool = False,
        exclude: ColumnKeys | None = None,
        missing: Missing = "informative",
        rows: RowOrder = "auto",
        window: Window = "auto",
        duplicates: Duplicates = "drop",
        n_neighbors: int = 5,
        random_state: RandomState | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_features = n_features
        self.method = method
        self.confidence = confidence
        self.discrete_features = discrete_features
        self.discrete_target = discrete_target
        self.exclude = exclude
        self.missing = missing
        self.rows = rows
        self.window = window
        self.duplicates = duplicates
        self.n_neighbors = n_neighbors
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Variable, y: Variable, groups: Given | None = None) -> Self:
        """Score and choose the features.

        Parameters
        ----------
        X : array, sparse matrix or data frame, of shape (n, p)
        y : array of shape (n,) or (n, outputs)
            Several columns are taken as one variable.
        groups : array of shape (n,), or names of columns, optional
            Each row's subject, firm or trial. A pick must hold on groups that it has not seen.

        Returns
        -------
        MutualInfoSelector
            This selector.
        """
        method = choice("method", self.method, SelectorMethod)
        confidence = fraction("confidence", self.confidence)
        count = self.n_features
        count = None if count is None else integer("n_features", count, 1, sys.maxsize)
        if not isinstance(self.discrete_target, bool | np.bool_):
            raise TypeError(f"discrete_target must be True or False, not {self.discrete_target!r}")
        X = validate_data(
            self,
            X,
            # One array for a whole frame would lose its columns' types.
            skip_check_array=hasattr(X, "columns"),
            accept_sparse="csc",
            dtype=None,
            ensure_all_finite=False,
            ensure_min_samples=2,
        )
        table = _table(X, y)
        study = ModelStudy.of(
            table,
            y,
            _settings(self.n_neighbors, self.random_state, self.n_jobs, self.rows, self.window),
            discrete=_discrete_flags(self.discrete_features, table),
            target_is_label=self.discrete_target,
            groups=np.asarray(groups) if library_of(groups) == "pandas" else groups,
            exclude=self.exclude,
            missing=self.missing,
            duplicates=self.duplicates,
        )
        screen, picks = choose(study, method, count, confidence)
        self.scores_ = np.maximum(screen["mi"].to_numpy(), 0)
        self.pvalues_ = screen["pvalue"].to_numpy(copy=True)
        self.qvalues_ = screen["qvalue"].to_numpy(copy=True)
        self.picks_ = np.array(picks, dtype=np.intp)
        return self

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self, "picks_")
        return np.isin(np.arange(self.scores_.size), self.picks_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _study(
    X: Any,
    y: Any,
    discrete_features: Any,
    discrete_target: bool,
    n_neighbors: int,
    random_state: Any,
    n_jobs: int | None,
) -> Study:
    table = _table(X, y)
    study = ModelStudy.of(
        table,
        y,
        _settings(n_neighbors, random_state, n_jobs),
        discrete=_discrete_flags(discrete_features, table),
        target_is_label=discrete_target,
    )
    if len(study.targets) > 1:
        raise ValueError(f"target has {len(study.targets)} columns; pass one")
    return study


def _table(X: Any, y: Any) -> Table:
    if y is None:
        raise ValueError("mutual information requires y to be passed, but the target y is None")
    if isinstance(X, list | tuple):
        X = to_array(X, "X")
    if getattr(X, "ndim", 2) != 2:
        raise ValueError(
            f"X has shape {X.shape}; pass a 2D array, such as X.reshape(-1, 1) for one feature"
        )
    return open_table(X)


def _settings(
    n_neighbors: int,
    random_state: Any,
    n_jobs: int | None,
    rows: RowOrder = "auto",
    window: Window = "auto",
) -> Settings:
    k = integer("n_neighbors", n_neighbors, 1, _core.MAX_K)
    return Settings.check(k, _seed(random_state), n_jobs, rows, window)


def _seed(random_state: Any) -> int:
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(random_state.bytes(8), "little")
    return 0 if random_state is None else integer("random_state", random_state, 0, 2**64 - 1)


def _discrete_flags(discrete_features: Any, table: Table) -> dict[int, bool]:
    count = len(table.names)
    if isinstance(discrete_features, str):
        choice("discrete_features", discrete_features, ("auto",))
        return {}
    if isinstance(discrete_features, bool | np.bool_):
        return dict.fromkeys(range(count), bool(discrete_features))
    listed = np.asarray(discrete_features)
    if listed.ndim != 1 or (listed.size and listed.dtype.kind not in "biuOUT"):
        raise ValueError(
            f"discrete_features={discrete_features!r} is not an option; use 'auto', True, False,"
            " a mask, or a list of positions or names"
        )
    if listed.dtype.kind == "b":
        if listed.size != count:
            raise ValueError(
                f"discrete_features has {listed.size} flags but X has {count} columns;"
                " pass one for each"
            )
        return dict(enumerate(listed.tolist()))
    # To scikit-learn a number is a position, even where the columns are named by numbers.
    columns = Table(range(count), table.n_rows) if listed.dtype.kind in "iu" else table
    marked = set(columns.positions(listed.tolist(), "discrete_features"))
    return {position: position in marked for position in range(count)}
