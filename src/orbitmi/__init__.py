"""Fast, exact mutual information for large, messy tables."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from orbitmi import datasets
    from orbitmi._estimators.entropy import entropy
    from orbitmi._estimators.information import linfoot, mutual_info
    from orbitmi._files import FileTable, open_file, read_table
    from orbitmi._orbits import OrbitSystem, orbits
    from orbitmi._screening.matrix import mutual_info_matrix, select_target
    from orbitmi._screening.screen import screen
    from orbitmi._screening.selection import select_features
    from orbitmi._significance.discretize import Discretization, discretize
    from orbitmi._significance.hartemink import HarteminkChiSq
    from orbitmi._significance.independence import IndependenceResult, independence_test
    from orbitmi._significance.interval import Interval, mutual_info_interval
    from orbitmi.plots import plot_matrix, plot_null

__version__ = "0.1.0"

__all__ = [
    "Discretization",
    "FileTable",
    "HarteminkChiSq",
    "IndependenceResult",
    "Interval",
    "OrbitSystem",
    "datasets",
    "discretize",
    "entropy",
    "independence_test",
    "linfoot",
    "mutual_info",
    "mutual_info_interval",
    "mutual_info_matrix",
    "open_file",
    "orbits",
    "plot_matrix",
    "plot_null",
    "read_table",
    "screen",
    "select_features",
    "select_target",
]

# Names load on first use, so that an estimate on arrays needs neither pandas nor Plotly.
_MODULES = {
    "_estimators.entropy": ("entropy",),
    "_estimators.information": ("linfoot", "mutual_info"),
    "_files": ("FileTable", "open_file", "read_table"),
    "_orbits": ("OrbitSystem", "orbits"),
    "_screening.matrix": ("mutual_info_matrix", "select_target"),
    "_screening.screen": ("screen",),
    "_screening.selection": ("select_features",),
    "_significance.discretize": ("Discretization", "discretize"),
    "_significance.hartemink": ("HarteminkChiSq",),
    "_significance.independence": ("IndependenceResult", "independence_test"),
    "_significance.interval": ("Interval", "mutual_info_interval"),
    "plots": ("plot_matrix", "plot_null"),
}
_SUBMODULES = ("causallearn", "datasets", "plots", "sklearn", "tigramite")


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        return importlib.import_module(f"{__name__}.{name}")
    for module, names in _MODULES.items():
        if name in names:
            globals()[name] = getattr(importlib.import_module(f"{__name__}.{module}"), name)
            return globals()[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
