"""`orbits`, and the object that it returns."""

import os
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import pandas as pd
lazy import plotly.graph_objects as go

from orbitmi._choices import (
    AngleLayout,
    Duplicates,
    MarkerSize,
    Missing,
    PageTheme,
    RadialScale,
    RowOrder,
    SelectionMethod,
    ThemeName,
    Window,
    choice,
)
from orbitmi._columns.inputs import ColumnKeys, Given, TableLike, Target
from orbitmi._files import write_atomically
from orbitmi._options import Settings, fraction, integer
from orbitmi._plots import text
from orbitmi._plots.orbits.geometry import OrbitOptions, orbit_table
from orbitmi._plots.orbits.profile import Profile
from orbitmi._plots.orbits.scene import build_scene
from orbitmi._plots.theme import THEMES, get_theme
from orbitmi._screening.matrix import central_position
from orbitmi._screening.study import Study
from orbitmi._selection.relevance import Candidates
from orbitmi._selection.select import COLUMNS
lazy from orbitmi._plots.orbits.figure import orbit_figure
lazy from orbitmi._plots.orbits.page import render_page

_MOST_FEATURES = 300


class OrbitSystem:
    """A target and its features, measured and placed. `orbits` makes one.

    As the last expression of a notebook cell, it shows its figure.

    See Also
    --------
    orbits : Makes one.
    """

    def __init__(self, measured: Profile, options: OrbitOptions) -> None:
        self._profile = measured
        self._options = options
        self._table = orbit_table(measured, options)
        self._table.attrs = measured.attrs

    @property
    def target(self) -> Hashable:
        """The name of the column at the centre, or a tuple of names if there are several."""
        names = self._profile.targets
        return names[0] if len(names) == 1 else names

    @property
    def given(self) -> tuple[Hashable, ...]:
        """The names of the columns that were held fixed."""
        return self._profile.given

    @property
    def n_rows(self) -> int:
        """The number of rows in the table."""
        return self._profile.n_rows

    def to_df(self) -> pd.DataFrame:
        """Return every quantity measured or drawn.

        Returns
        -------
        pandas.DataFrame
            One row for each feature, drawn or not, strongest first.
        """
        return self._table.copy()

    def table(self) -> list[dict[Hashable, Any]]:
        """Return the rows of `to_df` as plain Python values.

        Returns
        -------
        list of dict
            One for each feature.
        """
        return self._table.to_dict("records")

    def selection(self) -> pd.DataFrame:
        """Return the features in the order of their choice, as `select_features` does.

        Returns
        -------
        pandas.DataFrame
            In pick order, with columns ``pick name relevance redundancy gain selected reason``.
        """
        return self._table[COLUMNS].sort_values("pick", ignore_index=True)

    def figure(self, theme: ThemeName = "light") -> go.Figure:
        """Draw the orbit plot.

        Parameters
        ----------
        theme : {"light", "dark"}
            The colours.

        Returns
        -------
        plotly.graph_objects.Figure
            Labels are placed for the figure's own size, and can meet if you make it smaller.
        """
        palette = get_theme(theme)
        scene = build_scene(self._table, self._profile.subject, self._options)
        return orbit_figure(scene, self._table, self._profile, self._options, palette)

    def to_html(self, path: str | os.PathLike[str], *, theme: PageTheme = "auto") -> Path:
        """Write the report: findings, figure, table and plots, in one file that works offline.

        The page holds a sample of the table's raw values. Share it as you would the data.

        Parameters
        ----------
        path : str or path-like
            The file to write. An existing one is replaced only once the page is complete.
        theme : {"auto", "light", "dark"}
            The theme that the page opens in. "auto" follows the reader's system.

        Returns
        -------
        pathlib.Path
            The file written.
        """
        choice("theme", theme, PageTheme)
        figures = {name: self.figure(name) for name in THEMES}
        page = render_page(figures, self._table, self._profile, self._options, theme)
        with write_atomically(path) as temporary:
            temporary.write_text(page, encoding="utf-8")
        return Path(path)

    def __repr__(self) -> str:
        signals = int(self._table["significant"].sum())
        return (
            f"<OrbitSystem of {self.target!r}: {signals} significant of "
            f"{text.counted(len(self._table), 'feature')}, {text.counted(self.n_rows, 'row')}>"
        )

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> dict[str, Any]:
        return dict(self.figure()._repr_mimebundle_(include, exclude))


def orbits(
    data: TableLike,
    target: Target | None = None,
    *,
    method: SelectionMethod = "cmi",
    angle_layout: AngleLayout = "spread",
    scale: RadialScale = "info",
    size: MarkerSize = "gain",
    selection: bool = False,
    uncertainty: bool = False,
    calibrate: bool = True,
    confidence: float = 0.95,
    max_features: int = 30,
    show_noise: bool = False,
    given: Given | None = None,
    categorical: ColumnKeys | None = None,
    continuous: ColumnKeys | None = None,
    exclude: ColumnKeys | None = None,
    missing: Missing = "informative",
    rows: RowOrder = "auto",
    groups: Given | None = None,
    window: Window = "auto",
    k: int = 5,
    duplicates: Duplicates = "drop",
    progress: bool | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
) -> OrbitSystem:
    """Measure every column against a target, and place each in an orbit around it.

    Parameters
    ----------
    data : table
        Anything that `screen` takes.
    target : names, positions or array, optional
        The column at the centre, or several taken as one. By default `select_target` chooses it.
    method : {"cmi", "mrmr"}
        The selection that numbers and sizes the markers, as in `select_features`.
    angle_layout : {"spread", "ordered", "embed"}
        "spread" puts redundant features side by side, with gaps that grow with their
        dissimilarity. "ordered" has the same order and even gaps. "embed" takes directions
        straight from classical MDS, so near-copies can coincide.
    scale : {"info", "linear"}
        The radius: √(1 − r_info²), which is e^(−MI), or 1 − r_info.
    size : {"gain", "rinfo", "uniform"}
        What a marker's area shows. "gain" is what the feature added when it was picked.
    selection : bool
        Number the selected features in pick order.
    uncertainty : bool
        Estimate an interval for each feature, and draw it as a radial band.
    calibrate : bool
        Find the r_info that chance alone would reach, and draw that boundary.
    confidence : float
        The level of the chance boundary and of the intervals.
    max_features : int
        The most features to draw, up to 300: the selected in pick order, then the strongest.
    show_noise : bool
        Draw features that are not significant, faded, instead of counting them.
    given : name or list of names, optional
        Columns to hold fixed. A feature whose direction reverses within their groups is flagged.
    categorical, continuous, exclude, missing, rows, groups, window, k
        As in `screen`.
    duplicates, progress, seed, n_jobs
        As in `screen`.

    Returns
    -------
    OrbitSystem
        Has the numbers, draws the figure and writes the report.

    See Also
    --------
    screen : The strength of each column, without a figure.
    select_features : The selection alone.

    References
    ----------
    E. H. Linfoot, "An informational measure of correlation", *Information and Control* 1, 1957.
    https://doi.org/10.1016/S0019-9958(57)90116-X

    Examples
    --------
    >>> import orbitmi as om
    >>> system = om.orbits(om.datasets.load_mpg(), "mpg")
    >>> system.target
    'mpg'
    """
    choice("angle_layout", angle_layout, AngleLayout)
    choice("scale", scale, RadialScale)
    choice("size", size, MarkerSize)
    choice("method", method, SelectionMethod)
    confidence = fraction("confidence", confidence)
    options = OrbitOptions(
        angle_layout=angle_layout,
        scale=scale,
        size=size,
        selection=selection,
        calibrate=calibrate,
        confidence=confidence,
        max_features=integer("max_features", max_features, 1, _MOST_FEATURES),
        show_noise=show_noise,
    )
    study = Study.open(
        data,
        Settings.check(k, seed, n_jobs, rows, window),
        target=target,
        given=given,
        groups=groups,
        categorical=categorical,
        continuous=continuous,
        exclude=exclude,
        missing=missing,
        duplicates=duplicates,
    )
    if target is None:
        study = study.with_target(study.table.names[central_position(study, progress)])
    candidates = Candidates(study, confidence, calibrate, progress)
    measured = Profile(candidates, method, uncertainty=uncertainty, progress=progress)
    return OrbitSystem(measured, options)
