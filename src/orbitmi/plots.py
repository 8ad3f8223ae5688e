"""Plotly figures for a mutual information matrix, a network and a test's null distribution."""

lazy from orbitmi._plots.lags import plot_lags
lazy from orbitmi._plots.matrix import plot_matrix
lazy from orbitmi._plots.network import plot_network
lazy from orbitmi._plots.null import plot_null

__all__ = ["plot_lags", "plot_matrix", "plot_network", "plot_null"]
