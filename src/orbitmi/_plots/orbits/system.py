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
    PageTheme,
    RadialScale,
    ThemeName,
    choice,
)
from orbitmi._columns.inputs import ColumnKeys, Given, TableLike, Target
from orbitmi._files import write_atomically
from orbitmi._options import integer
from orbitmi._plots import text
from orbitmi._plots.orbits.geometry import OrbitOptions, orbit_table
from orbitmi._plots.orbits.profile import Profile, profile
from orbitmi._plots.orbits.scene import build_scene
from orbitmi._plots.theme import THEMES, get_theme
lazy from orbitmi._plots.orbits.figure import orbit_figure
lazy from orbitmi._plots.orbits.page import render_page

_MOST_FEATURES = 300


class OrbitSystem:
    """A target and its features, measured and placed. `orbits` makes one.

    As the last expression of a notebook cell, it shows its figure.
    """

    def __init__(self, measured: Profile, options: OrbitOptions) -> None:
        self._profile = measured
        self._options = options
        self._table = orbit_table(measured, options)

    @property
    def target(self) -> Hashable:
        """The name of the column at the centre."""
        return self._profile.target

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
        """
        return self._table.to_dict("records")

    def selection(self) -> pd.DataFrame:
        """Return the mRMR walkthrough, as `select_features` does.

        Returns
        -------
        pandas.DataFrame
            In pick order, with columns ``pick name relevance redundancy gain selected``.
        """
        columns = ["pick", "name", "relevance", "redundancy", "gain", "selected"]
        return self._table[columns].sort_values("pick", ignore_index=True)

    def figure(self, theme: ThemeName = "light") -> go.Figure:
        """Draw the orbit plot.

        Parameters
        ----------
        theme : {"light", "dark"}

        Returns
        -------
        plotly.graph_objects.Figure
            Labels are placed for the figure's own size, and can meet if you make it smaller.
        """
        palette = get_theme(theme)
        scene = build_scene(self._table, self.target, self._options)
        return orbit_figure(scene, self._table, self._profile, self._options, palette)

    def to_html(self, path: str | os.PathLike[str], *, theme: PageTheme = "auto") -> Path:
        """Write one page that needs no network: figure, key, table and a plot of each feature.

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
        signals = int((self._table["status"] == "signal").sum())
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
    target : name, position or array, optional
        The column at the centre. By default `select_target` chooses it.
    angle_layout : {"spread", "ordered", "embed"}
        "spread" puts redundant features side by side, with gaps that grow with their
        dissimilarity. "ordered" has the same order and even gaps. "embed" takes directions
        straight from classical MDS, so near-copies can coincide.
    scale : {"info", "linear"}
        The radius: √(1 − r_info²), which is e^(−MI), or 1 − r_info.
    size : {"gain", "rinfo", "uniform"}
        What a marker's area shows. "gain" is the mRMR gain when the feature was picked.
    selection : bool
        Number the selected features in pick order.
    uncertainty : bool
        Estimate an interval for each feature, and draw it as a radial band.
    calibrate : bool
        Find the r_info that chance alone would reach, and draw that boundary.
    confidence : float
        The level of the chance boundary and of the intervals.
    max_features : int
        The most features to draw, up to 300: selected ones first, then the strongest of the rest.
    show_noise : bool
        Draw features that are not significant, faded, instead of counting them.
    given : name or list of names, optional
        Columns to hold fixed. A feature whose direction reverses within their groups is flagged.
    categorical, continuous, k, duplicates, progress, seed, n_jobs
        As in `screen`.

    Returns
    -------
    OrbitSystem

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
    measured = profile(
        data,
        target,
        given=given,
        categorical=categorical,
        continuous=continuous,
        k=k,
        duplicates=duplicates,
        calibrate=calibrate,
        confidence=confidence,
        uncertainty=uncertainty,
        progress=progress,
        seed=seed,
        n_jobs=n_jobs,
    )
    return OrbitSystem(measured, options)
