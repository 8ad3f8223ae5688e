"""Bins for a whole table, with edges that apply to new rows."""

import os
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orbitmi import _core
from orbitmi._choices import DiscretizeMethod, choice
from orbitmi._columns.bins import assign, quantile_cuts, sorted_present
from orbitmi._columns.inputs import ColumnKeys, TableLike
from orbitmi._columns.numerals import PLAIN
from orbitmi._columns.tables import Table, open_table
from orbitmi._columns.values import Floats, Values
from orbitmi._options import integer, thread_count

_MOST_BREAKS = 1000
_ALIASES = {"quantile": "equal_frequency", "interval": "equal_width", "uniform": "equal_width"}


@dataclass(frozen=True, eq=False)
class Discretization:
    """Bins fitted to a table.

    Attributes
    ----------
    codes : numpy.ndarray of shape (n, p)
        Each value's bin or label, counted from 0, with -1 for a missing value.
    edges : list
        For each numeric column, its least value, its cuts and its greatest value. Bins are closed
        on the right, and dates are seconds since 1970. None for a column of labels.
    labels : list
        For each column of labels, what its codes stand for. None for a numeric column.
    names : list
        The columns' names, or their positions if they have none.

    See Also
    --------
    discretize : Makes one.
    """

    codes: NDArray[np.int32] = field(repr=False)
    edges: list[Floats | None]
    labels: list[list[Any] | None]
    names: list[Hashable]

    def transform(self, new: TableLike) -> NDArray[np.int32]:
        """Code new rows. Values past the edges go to the end bins; an unseen label gives -1.

        Parameters
        ----------
        new : table or path
            Its columns are matched by name, or by position if either table has no names.

        Returns
        -------
        numpy.ndarray of shape (n, p)
            As `codes`, for the new rows.
        """
        texts = [
            name
            for name, labels in zip(self.names, self.labels, strict=True)
            if labels and isinstance(labels[0], str)
        ]
        table = open_table(new, texts if isinstance(new, str | os.PathLike) else None)
        positions = self._positions_in(table)
        for position, labels in zip(positions, self.labels, strict=True):
            if labels is None or any(isinstance(label, str) for label in labels):
                table.declare([position], "number" if labels is None else "label")
        codes = np.empty((len(positions), table.n_rows), np.int32)
        for out, column, edges, labels in zip(
            codes, table.read(positions), self.edges, self.labels, strict=True
        ):
            if labels is not None:
                out[:] = _label_codes(column, labels)
            elif _is_label(column):
                raise ValueError(f"{column.title} holds labels, but held numbers in the fit")
            elif edges is not None:
                out[:] = assign(column.unshifted().array, edges[1:-1])
        return codes.T

    def _positions_in(self, table: Table) -> list[int]:
        by_position = list(range(len(self.names)))
        if by_position not in (self.names, table.names) and table.names != list(
            range(len(table.names))
        ):
            return [table.position(name, "new: the fitted column") for name in self.names]
        if len(table.names) != len(self.names):
            raise ValueError(
                f"new has {len(table.names)} columns but the fit had {len(self.names)}"
            )
        return by_position


def discretize(
    data: TableLike,
    *,
    method: DiscretizeMethod = "hartemink",
    breaks: int = 4,
    ibreaks: int = 10,
    categorical: ColumnKeys | None = None,
    n_jobs: int | None = None,
) -> Discretization:
    """Cut each numeric column of a table into bins.

    Parameters
    ----------
    data : table or path
        As in `screen`.
    method : {"hartemink", "equal_frequency", "equal_width"}
        Hartemink's method starts from `ibreaks` equal-frequency bins and merges the neighbours
        that lose the least information about the other columns. "quantile" and "interval" are
        bnlearn's names for the other two.
    breaks : int
        Bins for each column. A column with heavy ties may get fewer.
    ibreaks : int
        Bins for each column before Hartemink's merging.
    categorical : list of names or positions, optional
        Numeric columns to keep as labels. Labels take part in the merging but do not change.
    n_jobs : int, optional
        Threads, as in `screen`.

    Returns
    -------
    Discretization
        Each value's bin, and the edges, which apply to new rows.

    See Also
    --------
    HarteminkChiSq : A valid test of independence on Hartemink's bins.
    mutual_info : Needs no bins.

    Notes
    -----
    Hartemink's bins are fitted to the dependence between the columns, so a chi-squared test on
    them finds it even in noise. `HarteminkChiSq` is the valid test.

    References
    ----------
    A. J. Hartemink, *Principled Computational Methods for the Validation and Discovery of Genetic
    Regulatory Networks*, PhD thesis, Massachusetts Institute of Technology, 2001.

    Examples
    --------
    >>> import orbitmi as om
    >>> fit = om.discretize({"a": [1, 2, 3, 4, 5, 60]}, method="equal_frequency", breaks=2)
    >>> fit.codes.ravel().tolist(), fit.transform({"a": [0, 99]}).ravel().tolist()
    ([0, 0, 0, 1, 1, 1], [0, 1])
    """
    spelled = method.replace("-", "_") if isinstance(method, str) else method
    rule = _ALIASES.get(choice("method", spelled, DiscretizeMethod), spelled)
    breaks, ibreaks = check_breaks(breaks, ibreaks if rule == "hartemink" else breaks)
    threads = thread_count(n_jobs)
    table = open_table(data, categorical)
    fit = first_bins(table, table.positions(categorical, "categorical"), ibreaks, rule)
    if rule != "hartemink":
        return fit

    levels = level_counts(fit)
    wanted = [count if labels else breaks for count, labels in zip(levels, fit.labels, strict=True)]
    kept = merge(fit.codes.T, levels, wanted, threads)
    for position, (edges, cuts) in enumerate(zip(fit.edges, kept, strict=True)):
        if edges is not None and edges.size:
            fit.edges[position] = edges[[0, *(cut + 1 for cut in cuts), -1]]
            fit.codes[:, position] = merged_codes(fit.codes[:, position], levels[position], cuts)
    return fit


def check_breaks(breaks: int, ibreaks: int) -> tuple[int, int]:
    breaks = integer("breaks", breaks, 2, _MOST_BREAKS)
    if integer("ibreaks", ibreaks, 2, _MOST_BREAKS) < breaks:
        raise ValueError(f"ibreaks={ibreaks} is below breaks={breaks}; raise ibreaks")
    return breaks, ibreaks


def first_bins(
    table: Table, categorical: Sequence[int], bins: int, method: str = "equal_frequency"
) -> Discretization:
    codes = np.empty((len(table.names), table.n_rows), np.int32)
    fit = Discretization(codes.T, [], [], table.names)
    for batch in table.batches(range(len(table.names))):
        for position, column in zip(batch, table.read(batch), strict=True):
            if _is_label(column) or position in categorical:
                labels = _sorted_labels(column)
                codes[position] = _label_codes(column, labels)
                fit.edges.append(None)
                fit.labels.append(labels)
                continue
            column = column._replace(array=np.ascontiguousarray(column.unshifted().array), offset=0)
            ascending = sorted_present(column)
            cuts = (_equal_width_cuts if method == "equal_width" else quantile_cuts)(
                ascending, bins
            )
            codes[position] = assign(column.array, cuts)
            fit.edges.append(np.concatenate([ascending[:1], cuts, ascending[-1:]]))
            fit.labels.append(None)
    return fit


def level_counts(fit: Discretization) -> list[int]:
    return [
        max(len(labels or ()) if edges is None else edges.size - 1, 1)
        for edges, labels in zip(fit.edges, fit.labels, strict=True)
    ]


def merge(
    codes: NDArray[np.int32], levels: list[int], wanted: list[int], threads: int
) -> list[list[int]]:
    """The cuts that Hartemink's merging keeps. `codes` has a row for each column."""
    sizes = np.array(levels, dtype=np.float64) + 1
    fixed = sizes[np.array(levels) <= wanted]
    cells = (sizes.sum() ** 2 - sizes @ sizes - fixed.sum() ** 2 + fixed @ fixed) / 2
    if cells > _core.MAX_TABLE_CELLS:
        raise ValueError(
            f"Hartemink's method would need {cells:,.0f} table cells and the limit is"
            f" {_core.MAX_TABLE_CELLS:,}; lower ibreaks, or leave out columns, identifiers first"
        )
    return _core.hartemink(codes, levels, wanted, threads)


def merged_codes(codes: NDArray[np.int32], levels: int, cuts: list[int]) -> NDArray[np.int32]:
    new_code = np.append(np.searchsorted(cuts, np.arange(levels)), -1).astype(np.int32)
    return new_code.take(codes)


def _is_label(column: Values) -> bool:
    return column.nature in ("label", "ordered")


def _equal_width_cuts(ascending: Floats, bins: int) -> Floats:
    if ascending.size == 0 or ascending[0] == ascending[-1]:
        return ascending[:0]
    share = np.arange(1, bins) / bins
    return np.unique(ascending[0] * (1 - share) + ascending[-1] * share)


def _labels_of(column: Values, levels: Floats) -> list[Any]:
    if _is_label(column):
        return [column.labels[int(code)] for code in levels]
    return [int(level) + column.offset if column.offset else level for level in levels.tolist()]


def _sorted_labels(column: Values) -> list[Any]:
    labels = _labels_of(column, np.unique(sorted_present(column)))
    try:
        return labels if column.nature == "ordered" else sorted(labels)
    except TypeError:
        return labels


def _label_codes(column: Values, labels: list[Any]) -> NDArray[np.int32]:
    present, inverse = np.unique(column.array, return_inverse=True)
    found = _labels_of(column, present[~np.isnan(present)])
    code_of = {label: code for code, label in enumerate(labels)}
    if column.nature == "number":  # a file gives its categorical columns as text
        texts = {label: code for label, code in code_of.items() if isinstance(label, str)}
        code_of |= {float(t): code for t, code in texts.items() if PLAIN["."].fullmatch(t)}
        code_of |= {t == "True": texts[t] for t in ("False", "True") if t in texts}
    return np.array([*(code_of.get(label, -1) for label in found), -1], np.int32)[inverse]
