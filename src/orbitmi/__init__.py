"""Fast, exact mutual information for large, messy tables."""

# Names load on first use, so that an estimate on arrays needs neither pandas nor Plotly.
lazy from orbitmi import causallearn as causallearn
lazy from orbitmi import datasets
lazy from orbitmi import plots as plots
lazy from orbitmi import sklearn as sklearn
lazy from orbitmi import tigramite as tigramite
lazy from orbitmi._columns.files import FileTable, open_file, read_table
lazy from orbitmi._estimators.entropy import entropy
lazy from orbitmi._estimators.information import linfoot, mutual_info
lazy from orbitmi._estimators.neighbors import ChebyshevTree, lnc_alpha
lazy from orbitmi._estimators.pointwise import pointwise_mutual_info
lazy from orbitmi._plots.lags import plot_lags
lazy from orbitmi._plots.matrix import plot_matrix
lazy from orbitmi._plots.network import plot_network
lazy from orbitmi._plots.null import plot_null
lazy from orbitmi._plots.orbits.system import OrbitSystem, orbits
lazy from orbitmi._screening.lagged import lag_profile
lazy from orbitmi._screening.matrix import mutual_info_matrix, select_target
lazy from orbitmi._screening.network import network
lazy from orbitmi._screening.screen import screen
lazy from orbitmi._selection.select import select_features
lazy from orbitmi._series.transfer import (
    information_storage,
    transfer_entropy,
    transfer_entropy_test,
)
lazy from orbitmi._significance.discretize import Discretization, discretize
lazy from orbitmi._significance.hartemink import HarteminkChiSq
lazy from orbitmi._significance.independence import IndependenceResult, independence_test
lazy from orbitmi._significance.interval import Interval, mutual_info_interval

__version__ = "0.2.0"

__all__ = [
    "ChebyshevTree",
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
    "information_storage",
    "lag_profile",
    "linfoot",
    "lnc_alpha",
    "mutual_info",
    "mutual_info_interval",
    "mutual_info_matrix",
    "network",
    "open_file",
    "orbits",
    "plot_lags",
    "plot_matrix",
    "plot_network",
    "plot_null",
    "pointwise_mutual_info",
    "read_table",
    "screen",
    "select_features",
    "select_target",
    "transfer_entropy",
    "transfer_entropy_test",
]


def __dir__() -> list[str]:
    # help() and editors fetch every name listed, and an adapter fails without its library.
    return sorted(globals().keys() - {"causallearn", "sklearn", "tigramite"})
